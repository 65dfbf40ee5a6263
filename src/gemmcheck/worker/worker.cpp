#include "worker/worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <utility>

#include "case/io/text.hpp"
#include "case/support_checks.hpp"
#include "device/checker.hpp"
#include "device/crash.hpp"
#include "device/oclgrind.hpp"
#include "device/pocl_cache.hpp"
#include "json/bindings.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// Covers loading the implementation, opening the device and any initial compilation.
constexpr double kStartTimeoutSeconds = 120;
constexpr std::size_t kHistoryLength = 64;

// For --in-process. During a guard's lifetime, any exit() call comes from the implementation, so
// the process exits with the guard's status, which cannot be mistaken for a pass.
class ExitGuard {
 public:
  explicit ExitGuard(int status) {
    [[maybe_unused]] static const int registration =
        std::atexit(handle_exit) + std::at_quick_exit(handle_exit);
    status_ = status;
  }
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard() { status_ = kExitPassed; }

 private:
  static void handle_exit() {
    if (status_ != kExitPassed) {
      std::fflush(nullptr);
      std::fputs("gemmcheck: the implementation called exit()\n", stderr);
      _exit(status_);
    }
  }

  static inline std::atomic<int> status_ = kExitPassed;
};

WorkerReply read_reply(const SerializedMessage& message, ChildProcess& child) {
  try {
    return decode_reply(message);
  } catch (const SetupError& error) {
    const std::string text(
        trim_whitespace(fmt::format("{}\n{}", error.what(), child.drain_output())));
    throw SetupError(find_simulation_failure(text).value_or(text));
  }
}

bool wait_for_message(ChildProcess& child, double timeout_seconds) {
  return ChildProcess::wait_for_any_child(std::array{&child}, timeout_seconds).has_value();
}

}  // namespace

Worker::Worker(TargetConfig setup, RequestHandler handler, WaitCallback wait_callback)
    : setup_(std::move(setup)),
      handler_(std::move(handler)),
      wait_callback_(std::move(wait_callback)) {
  if (!setup_.in_process) {
    start_process();
    return;
  }
  const ExitGuard guard(kExitCannotRun);
  in_process_ = std::make_unique<WorkloadChecker>(setup_);
  target_ = in_process_->get_target();
  if (!target_.simulator.empty()) {
    throw InputError("Oclgrind's findings are parsed from a worker's output; omit --in-process");
  }
}

Worker::~Worker() {
  stop_process();
  const ExitGuard guard(kExitFailed);
  in_process_.reset();
}

void Worker::start_process() {
  is_busy_ = true;
  child_ = std::make_unique<ChildProcess>(
      [&](const IpcChannel& channel) { serve_jobs(channel, setup_, handler_); }, wait_callback_);
  history_.clear();
  const auto get_remaining_start_seconds = [&] {
    return kStartTimeoutSeconds -
           child_->get_activity().get_effective_seconds(child_->get_job_seconds());
  };
  while (get_remaining_start_seconds() > 0 &&
         !wait_for_message(*child_, get_remaining_start_seconds())) {
  }
  const std::optional<SerializedMessage> message = child_->receive_reply();
  if (!message) {
    const std::string exit_status = child_->terminate_process();
    const std::string output = child_->drain_output();
    if (try_bypass_pocl_cache(output)) {
      start_process();
      return;
    }
    throw SetupError(find_simulation_failure(output).value_or(
        fmt::format("the worker ended with {} while it loaded the implementation and "
                    "opened the device\n{}",
                    exit_status, output)));
  }
  LoadedTarget reported_target = read_reply(*message, *child_).result.value;
  if (!target_.content_hash.empty() && reported_target.content_hash != target_.content_hash) {
    throw SetupError(fmt::format("{} has been changed during the run", target_.implementation));
  }
  is_busy_ = false;
  // The first LoadedTarget is retained, since callers hold references into it.
  if (target_.content_hash.empty()) {
    target_ = std::move(reported_target);
  }
  child_->drain_output();
}

bool Worker::try_bypass_pocl_cache(std::string_view output) {
  if (!may_be_pocl_cache_crash(output) || std::exchange(bypasses_pocl_cache_, true)) {
    return false;
  }
  disable_pocl_cache();
  return true;
}

void Worker::add_compiled_sizes(std::span<const Expression> sizes) {
  target_.capabilities.hints.build_options.append_range(sizes);
}

void Worker::stop_process() {
  if (child_ && !std::exchange(is_busy_, false)) {
    child_->shut_down_process();
  }
  child_.reset();
}

void Worker::start_job(const WorkerJob& job) {
  throw_if_interrupted();
  if (!job.skip_reason.empty()) {
    immediate_result_ =
        JobResult<nlohmann::json>{{.outcome = TestOutcome::skip, .summary = job.skip_reason}};
    return;
  }
  for (const Case& call : job.get_cases()) {
    if (const auto reason = get_skip_reason(call, target_.capabilities)) {
      immediate_result_ =
          JobResult<nlohmann::json>{{.outcome = TestOutcome::skip, .summary = *reason}};
      return;
    }
  }
  if (in_process_) {
    const ExitGuard guard(kExitFailed);
    immediate_result_ = execute_job(*in_process_, job, handler_);
    return;
  }
  if (!child_) {
    start_process();
  }
  history_.push_back(job.test_case);
  if (history_.size() > kHistoryLength) {
    history_.pop_front();
  }
  current_job_ = job;
  timeout_.start_timer(job, setup_, target_);
  is_busy_ = true;
  child_->send_request(encode_job(job));
}

JobResult<nlohmann::json> Worker::wait_for_result() {
  while (!wait_for_message(*child_, get_remaining_seconds())) {
    if (timeout_.try_extend_deadline(child_->get_activity())) {
      continue;
    }
    child_->terminate_process();
    if (timeout_.is_budget_exhausted()) {
      return {{.outcome = TestOutcome::skip, .summary = "cut short", .is_over_budget = true}};
    }
    return {{.outcome = TestOutcome::hang,
             .summary = "no result within the time limit",
             .detail = fmt::format("stopped after {:.3g} s", timeout_.get_seconds())}};
  }
  is_busy_ = false;
  const std::optional<SerializedMessage> message = child_->receive_reply();
  if (!message && child_->was_killed()) {
    throw SetupError(fmt::format(
        "the worker was killed by an external SIGKILL, possibly from the OOM killer, in\n  {}",
        format_case_line(history_.back())));
  }
  if (!message) {
    return {{.outcome = TestOutcome::crash,
             .summary = "the worker ended with " + child_->terminate_process()}};
  }
  const WorkerReply reply = read_reply(*message, *child_);
  if (reply.is_context_invalid) {
    child_->terminate_process();
  }
  return reply.result;
}

JobResult<nlohmann::json> Worker::finish_with_value() {
  if (immediate_result_) {
    return *std::exchange(immediate_result_, std::nullopt);
  }
  JobResult<nlohmann::json> result = wait_for_result();
  Verdict& verdict = result.verdict;
  timeout_.record_verdict(verdict);
  verdict.output = child_->drain_output();
  if (verdict.outcome == TestOutcome::crash && try_bypass_pocl_cache(verdict.output)) {
    stop_process();
    start_job(WorkerJob(current_job_));
    return finish_with_value();
  }
  if (const auto reason =
          target_.simulator.empty() ? std::nullopt : find_simulation_failure(verdict.output)) {
    stop_process();
    return {{.outcome = TestOutcome::skip, .summary = *reason}};
  }
  if (verdict.outcome == TestOutcome::crash) {
    const bool is_internal = is_internal_crash(verdict.output);
    parse_crash_report(verdict);
    if (is_internal) {
      stop_process();
      throw SetupError(
          fmt::format("internal error: gemmcheck crashed in its own code, so this case has no "
                      "verdict\n  {}\n{}\n{}",
                      format_case_line(history_.back()), verdict.summary,
                      trim_whitespace(verdict.detail + verdict.output)));
    }
  }
  if (!target_.simulator.empty()) {
    add_oclgrind_finding(verdict);
  }
  // Oclgrind stops reporting after a maximum number of findings, so it is restarted after each.
  if (!child_->is_running() || (verdict.outcome == TestOutcome::finding && !target_.is_strict)) {
    stop_process();
  }
  return result;
}

Verdict Worker::run_job(const WorkerJob& job) {
  start_job(job);
  return finish_job();
}

std::size_t Worker::wait_for_any(std::span<Worker* const> workers) {
  std::vector<ChildProcess*> children;
  std::size_t earliest_deadline = 0;
  for (std::size_t index = 0; index < workers.size(); ++index) {
    if (workers[index]->immediate_result_ || workers.size() == 1) {
      return index;
    }
    children.push_back(workers[index]->child_.get());
    earliest_deadline = workers[index]->get_remaining_seconds() <
                                workers[earliest_deadline]->get_remaining_seconds()
                            ? index
                            : earliest_deadline;
  }
  const double timeout_seconds = workers[earliest_deadline]->get_remaining_seconds();
  return timeout_seconds <= 0 ? earliest_deadline
                              : ChildProcess::wait_for_any_child(children, timeout_seconds)
                                    .value_or(earliest_deadline);
}

std::optional<nlohmann::json> compute_in_child(double timeout_seconds,
                                               const std::function<nlohmann::json()>& compute) {
  ChildProcess child([&](const IpcChannel& channel) {
    run_and_report_errors(channel, [&] { send_reply(channel, {.result = {.value = compute()}}); });
  });
  const auto message =
      wait_for_message(child, timeout_seconds) ? child.receive_reply() : std::nullopt;
  if (!message) {
    return std::nullopt;
  }
  return std::make_optional(read_reply(*message, child).result.value);
}

void register_implementation_formats(std::string_view implementation) {
  if (!is_one_of(implementation.substr(0, implementation.find(':')), "kernel|plugin|python")) {
    return;
  }
  const auto identity_json = compute_in_child(kStartTimeoutSeconds, [&] {
    TargetIdentity identity;
    identity.formats = load_implementation({std::string(implementation)})->get_formats();
    return identity;
  });
  if (identity_json) {
    identity_json->get<TargetIdentity>();  // deserializing an Identity registers its formats
  }
}

}  // namespace gemmcheck
