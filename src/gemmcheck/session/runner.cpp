#include "session/runner.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "check/strict_skip.hpp"
#include "device/strict.hpp"
#include "session/shape_variants.hpp"
#include "worker/fallback.hpp"
#include "worker/memory.hpp"

namespace gemmcheck {
namespace {

// A CPU runtime compiles on one core, and a small case uses at most one. A GPU driver may reject a
// second process or time-slice the two, and a host library's threads busy-wait.
std::size_t choose_partition_count(const LoadedTarget& target) {
  // Most implementations have at most this many types, and each type stays in one partition.
  constexpr double kMaxPartitions = 4;
  constexpr double kBytesPerPartition = 2e9;
  const Capabilities& capabilities = target.capabilities;
  const bool has_programs = capabilities.interface.get_available_types().size() > 1 ||
                            !capabilities.hints.build_options.empty();
  cpu_set_t cores;
  if (!target.is_cpu || target.is_strict || !target.simulator.empty() || !has_programs ||
      sched_getaffinity(0, sizeof cores, &cores) != 0) {
    return 1;
  }
  return static_cast<std::size_t>(
      std::clamp(std::min<double>(CPU_COUNT(&cores), get_host_memory_bytes() / kBytesPerPartition),
                 1.0, kMaxPartitions));
}

}  // namespace

JobRunner::JobRunner(RunnerOptions options, WaitCallback on_wait)
    : on_wait_(std::move(on_wait)),
      known_failures_(std::move(options.known_failures)),
      // The fuzzer, which has a handler, draws sizes regardless of the device's step budget.
      accepts_strict_gaps_(!options.allows_strict || options.handler) {
  start_workers(options);
  if (options.allows_partitions && workers_.size() == 1) {
    add_partition_workers();
  }
  primary_worker_count_ = workers_.size();
  if (!options.reference.empty()) {
    const TargetConfig& first = options.workers.front();
    reference_.emplace(TargetConfig{.implementation = {options.reference, {}},
                                    .device = first.device,
                                    .tolerance = first.tolerance,
                                    .in_process = first.in_process},
                       options.handler, on_wait_);
  }
}

void JobRunner::start_workers(const RunnerOptions& options) {
  const TargetConfig& first = options.workers.front();
  const auto start_on_device = [&](const std::string& device) {
    if (device != first.device) {
      TargetConfig setup = first;
      setup.worker_count = 1;
      setup.device = device;
      workers_.emplace_back(setup, nullptr, on_wait_);
      return;
    }
    for (const TargetConfig& setup : options.workers) {
      workers_.emplace_back(setup, options.handler, on_wait_);
    }
  };
  if (options.allows_strict && !first.in_process && !options.handler) {
    fallback_notice_ = open_device_with_fallback(first.device, start_on_device);
  } else {
    start_on_device(first.device);
  }
}

void JobRunner::add_partition_workers() {
  const Worker& first = workers_.front();
  for (const std::size_t requested_count = choose_partition_count(first.get_target());
       partition_count_ < requested_count; ++partition_count_) {
    workers_.emplace_back(first.get_setup(), nullptr, on_wait_);
  }
}

std::size_t JobRunner::add_auxiliary_worker(const TargetConfig& setup, RequestHandler handler) {
  failed_setups_.push_back(setup);
  workers_.emplace_back(setup, std::move(handler), on_wait_).add_compiled_sizes(compiled_sizes_);
  failed_setups_.pop_back();
  return workers_.size() - 1;
}

const std::vector<Expression>& JobRunner::apply_compiled_sizes() {
  compiled_sizes_ = detect_compiled_sizes(workers_.front());
  for (Worker& worker : workers_) {
    worker.add_compiled_sizes(compiled_sizes_);
  }
  return compiled_sizes_;
}

// Only the CPU reference determines the verdict. The second reference is informational.
std::string JobRunner::compare_with_reference(const WorkerJob& job, const Verdict& verdict) {
  if (verdict.outcome == TestOutcome::skip || must_be_rejected(job.test_case.scenario)) {
    return "";
  }
  WorkerJob reference_job = job;
  reference_job.test_case.scenario = CallScenario::plain;
  reference_job.test_case.path = {};
  reference_job.calls.clear();
  reference_job.budget_seconds.reset();
  reference_job.npy_directory.clear();
  const Verdict reference_verdict = reference_->run_job(reference_job);
  const std::string& tested_name = workers_.front().get_setup().implementation.name;
  const std::string& reference_name = reference_->get_setup().implementation.name;
  const auto has_result = [](const Verdict& candidate) {
    return !candidate.has_failed() || !candidate.samples.empty();
  };
  if (reference_verdict.outcome == TestOutcome::skip || !has_result(reference_verdict)) {
    return fmt::format("{} returned no result ({})", reference_name, reference_verdict.summary);
  }
  if (!reference_verdict.has_failed()) {
    return verdict.has_failed()
               ? fmt::format("{} and the CPU reference agree; {} differs", reference_name,
                             tested_name)
               : fmt::format("{}, {} and the CPU reference all agree", tested_name, reference_name);
  }
  if (!verdict.has_failed()) {
    return fmt::format("{} and the CPU reference agree; {} differs", tested_name, reference_name);
  }
  return verdict.samples == reference_verdict.samples &&
                 verdict.mismatch_map == reference_verdict.mismatch_map
             ? fmt::format("{} and {} agree; the CPU reference differs", tested_name,
                           reference_name)
             : fmt::format("{}, {} and the CPU reference all differ", tested_name, reference_name);
}

CaseResult JobRunner::complete_job(std::size_t worker_index, const WorkerJob& job,
                                   Clock::time_point start) {
  Worker& worker = workers_[worker_index];
  auto [verdict, response] = worker.finish_with_value();
  const double seconds = get_elapsed_seconds(start);
  if (worker.get_target().is_strict) {
    verdict =
        skip_if_device_failed(verdict, !is_described_kernel(worker.get_setup().implementation));
  }
  if (const auto cause = get_strict_skip_cause(verdict); cause && accepts_strict_gaps_) {
    verdict.summary = "not checked: " + *cause;
  }
  CaseResult result{.test_case = job.test_case,
                    .verdict = std::move(verdict),
                    .seconds = seconds,
                    .worker_index = worker_index,
                    .request = job.request,
                    .response = std::move(response)};
  for (const Case& call : job.get_cases()) {
    const std::string reason = known_failures_.match_verdict(call, result.verdict);
    result.known_reason = result.known_reason.empty() ? reason : result.known_reason;
  }
  if (const auto& history = worker.get_recent_cases();
      result.is_new_failure() && !history.empty()) {
    result.predecessors.assign(history.begin(), history.end() - 1);
  }
  if (reference_ && worker_index < primary_worker_count_) {
    result.agreement = compare_with_reference(job, result.verdict);
  }
  return result;
}

void JobRunner::run_jobs(const std::function<std::optional<WorkerJob>(std::size_t)>& get_next_job,
                         const std::function<void(CaseResult&)>& on_result) {
  struct AssignedJob {
    std::size_t worker_index;
    WorkerJob job;
    Clock::time_point start;
  };
  std::vector<AssignedJob> tasks;     // in progress, oldest first
  std::vector<Worker*> busy_workers;  // their workers
  const auto start_next_job = [&](std::size_t worker_index) {
    if (std::optional<WorkerJob> job = get_next_job(worker_index)) {
      for (const Case& call : job->get_cases()) {
        job->skip_reason =
            job->skip_reason.empty() ? known_failures_.get_skip_reason(call) : job->skip_reason;
      }
      tasks.push_back({worker_index, std::move(*job), Clock::now()});
      busy_workers.push_back(&workers_[worker_index]);
      busy_workers.back()->start_job(tasks.back().job);
    }
  };
  const auto start_idle_workers = [&] {
    for (std::size_t worker_index = 0; worker_index < workers_.size(); ++worker_index) {
      if (!std::ranges::contains(tasks, worker_index, &AssignedJob::worker_index)) {
        start_next_job(worker_index);
      }
    }
  };
  start_idle_workers();
  while (!tasks.empty()) {
    const auto index = static_cast<std::ptrdiff_t>(Worker::wait_for_any(busy_workers));
    const AssignedJob task = std::move(tasks[index]);
    tasks.erase(tasks.begin() + index);
    busy_workers.erase(busy_workers.begin() + index);
    CaseResult result = complete_job(task.worker_index, task.job, task.start);
    on_result(result);
    start_idle_workers();
  }
}

}  // namespace gemmcheck
