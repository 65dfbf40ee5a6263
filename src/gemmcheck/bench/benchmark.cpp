#include "bench/benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <set>

#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "device/checker.hpp"
#include "device/fixture.hpp"
#include "support/clock.hpp"

namespace gemmcheck {
namespace {

// Minimum duration of a timing round, including the verification between calls.
constexpr double kMinRoundSeconds = 0.1;

// The request to time one round of the job's case.
struct TimingRequest {
  using ResponseType = double;  // seconds per call
  bool is_first = false;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingRequest, is_first)

// OpenBLAS selects kernels by CPU model number, and falls back to slow kernels for a model that it
// does not recognise.
const char* detect_openblas_core_type() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) {
    return "SkylakeX";
  }
  if (__builtin_cpu_supports("avx2")) {
    return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
  }
#endif
  return nullptr;
}

// Runs in the worker process, and caches a case's workload across rounds.
class CallTimer {
 public:
  JobResult<double> operator()(WorkloadChecker& checker, const Case& test_case,
                               const TimingRequest& round) {
    JobResult<double> answer;
    if (round.is_first) {
      workload_ = make_workload(test_case, &checker.get_target().capabilities);
      verified_output_.reset();
      answer.verdict = checker.check_workload(workload_);
    }
    if (!answer.verdict.has_failed()) {
      answer.verdict = checker.run_with_error_capture(
          [&] { return measure_round(checker.get_fixture(), answer.value); });
    }
    return answer;
  }

 private:
  // C is restored before each call. Otherwise beta = 3 would soon overflow C.
  Verdict measure_round(WorkloadFixture& fixture, double& seconds_per_call) {
    if (!verified_output_) {
      verified_output_ = workload_.buffers[workload_.logical_call.buffers[OperandRole::c]];
      fixture.download_output(workload_, *verified_output_);
    }
    HostBuffer result = *verified_output_;
    double seconds = 0;
    Index call_count = 0;
    for (const Clock::time_point start = Clock::now();
         call_count == 0 || get_elapsed_seconds(start) < kMinRoundSeconds; ++call_count) {
      fixture.restore_output(workload_);
      const Clock::time_point call_start = Clock::now();
      const SubmissionResult submission = fixture.submit_calls(workload_);
      fixture.get_backend().finish_queues();
      seconds += submission.seconds_without_copies.value_or(get_elapsed_seconds(call_start));

      fixture.download_output(workload_, result);
      if (submission.status == 0 && are_bitwise_equal(result, *verified_output_)) {
        continue;
      }
      if (Verdict verdict = fixture.verify_result(workload_, submission); verdict.has_failed()) {
        verdict.summary += " when the call is repeated";
        return verdict;
      }
    }
    seconds_per_call = seconds / to_double(call_count);
    return {};
  }

  static bool are_bitwise_equal(const HostBuffer& left, const HostBuffer& right) {
    return std::ranges::equal(
        left.windows, right.windows, [](const BufferWindow& first, const BufferWindow& second) {
          return std::memcmp(first.bytes.data(), second.bytes.data(), first.bytes.size()) == 0;
        });
  }

  GemmWorkload workload_;
  std::optional<HostBuffer> verified_output_;  // C after the verified first call
};

}  // namespace

RequestHandler make_timing_handler() {
  return make_request_handler<TimingRequest>(CallTimer());
}

std::string prepare_benchmark_environment() {
  const std::pair<const char*, const char*> settings[] = {
      {"POCL_AFFINITY", "1"},
      {"OPENBLAS_CORETYPE", detect_openblas_core_type()},
      {"OPENBLAS_THREAD_TIMEOUT", "20"},
      {"KMP_BLOCKTIME", "1"}};
  std::string text;
  for (const auto& [name, value] : settings) {
    if (value != nullptr) {
      setenv(name, value, 0);
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, std::getenv(name));
    }
  }
  return text;
}

std::vector<TimingResult> run_benchmark(std::deque<Worker>& workers,
                                        std::span<const WorkerJob> jobs, Index round_count) {
  std::vector<TimingResult> timings(workers.size());
  std::vector<std::vector<double>> seconds(workers.size());
  // Round 0 is untimed: it compiles the kernels and verifies the result.
  for (Index round = 0; round <= round_count; ++round) {
    for (std::size_t index = 0; index < workers.size(); ++index) {
      if (timings[index].verdict.outcome != TestOutcome::pass) {
        continue;
      }
      // MemoryPlacement::tight aligns buffers to a page, like an application's large allocations.
      WorkerJob job = jobs[index];
      job.test_case.placement = MemoryPlacement::tight;
      job.test_case.scenario = CallScenario::plain;
      if (round == 0) {
        timings[index].verdict = workers[index].run_job(job);
        continue;
      }
      const JobResult<double> answer = workers[index].run_request(job, TimingRequest{round == 1});
      timings[index].verdict = answer.verdict;
      seconds[index].push_back(answer.value);
    }
  }
  for (std::size_t index = 0; index < workers.size(); ++index) {
    if (std::vector<double>& times = seconds[index];
        timings[index].verdict.outcome == TestOutcome::pass) {
      std::ranges::sort(times);
      timings[index].seconds = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
      timings[index].spread = (times.back() - times.front()) / timings[index].seconds;
    }
  }
  return timings;
}

CaseFile make_square_cases(const Capabilities& capabilities, std::initializer_list<Index> extents) {
  CaseFile file;
  FieldValues previous_sizes;
  for (const Index extent : extents) {
    const Case test_case = make_simplest_case(capabilities, extent);
    FieldValues sizes;
    sizes[get_field_index(FieldId::m)] = test_case.m;
    sizes[get_field_index(FieldId::n)] = test_case.n;
    sizes[get_field_index(FieldId::k)] = test_case.k;
    if (std::exchange(previous_sizes, sizes) != sizes) {
      file.rows.emplace_back(file.rows.size() + 1, sizes);
    }
  }
  return file;
}

double compute_flop_count(const Case& test_case) {
  // A complex multiply-add is four real ones.
  return (is_complex(test_case.type) ? 8 : 2) * to_double(test_case.m) * to_double(test_case.n) *
         to_double(test_case.k) * to_double(test_case.get_product_count());
}

double compute_byte_count(const Case& test_case) {
  double byte_count = 0;
  for (const OperandRole role : kMatrices) {
    const int pass_count =
        (test_case.reads_operand(role) ? 1 : 0) + (role == OperandRole::c ? 1 : 0);
    OperandGeometry geometry = get_geometry(test_case, role);
    if (test_case.is_indexed(role)) {
      geometry.matrix_count = std::ssize(std::set(std::from_range, make_expert_ids(test_case)));
    }
    byte_count +=
        pass_count * to_double(to_byte_count(geometry.format, geometry.get_element_count()));
  }
  return byte_count;
}

double compute_geometric_mean(std::span<const double> ratios) {
  double log_sum = 0;
  for (const double ratio : ratios) {
    log_sum += std::log(ratio);
  }
  return std::exp(log_sum / to_double(std::ssize(ratios)));
}

}  // namespace gemmcheck
