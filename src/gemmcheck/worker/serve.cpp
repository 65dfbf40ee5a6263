#include "worker/protocol.hpp"

#include <algorithm>

#include "case/geometry.hpp"
#include "device/checker.hpp"
#include "device/oclgrind.hpp"
#include "json/bindings.hpp"
#include "worker/memory.hpp"

namespace gemmcheck {
namespace {

Verdict check_case_once(WorkloadChecker& checker, const WorkerJob& job) {
  return checker.check_workload(make_workload(job.test_case, &checker.get_target().capabilities),
                                job.npy_directory);
}

}  // namespace

// A failure on the case's own data is final. A pass is final only if that data is verifiable;
// otherwise the case is rerun on sparse data.
Verdict check_case(WorkloadChecker& checker, const WorkerJob& job) {
  const ArithmeticModel arithmetic = checker.get_target().capabilities.get_arithmetic(
      job.test_case.type, checker.get_setup().tolerance);
  const bool may_overflow = could_overflow(job.test_case, arithmetic);
  Verdict verdict = may_overflow ? make_unverifiable_verdict() : check_case_once(checker, job);
  const ComparisonMode comparison_mode = select_comparison_mode(job.test_case, arithmetic);
  const bool is_verifiable =
      comparison_mode == ComparisonMode::exact || comparison_mode == ComparisonMode::bounded;
  // Some unverifiable data is detected only by the comparison, such as data in which every product
  // happens to be zero.
  const bool is_inconclusive = verdict.comparison_mode == ComparisonMode::cannot_judge ||
                               (verdict.outcome == TestOutcome::pass && !is_verifiable);
  if (verdict.has_failed() || !is_inconclusive) {
    return verdict;
  }
  const std::optional<Case> sparse = make_sparse_case(job.test_case, arithmetic);
  if (!sparse) {
    return make_unverifiable_verdict();
  }
  const double original_ratio = verdict.error_ratio;
  verdict = check_case_once(checker, {*sparse});
  // Save the sparse operands instead of the original ones only if the original data did not run, or
  // does not expose the failure.
  if ((may_overflow || verdict.has_failed()) && !job.npy_directory.empty()) {
    check_case_once(checker, {.test_case = *sparse, .npy_directory = job.npy_directory});
  }
  verdict.error_ratio = std::max(verdict.error_ratio, original_ratio);
  verdict.comparison_mode = ComparisonMode::needs_sparse;
  verdict.sparse_term_count = sparse->terms;
  verdict.has_peaks = sparse->data == DataKind::peaks;
  return verdict;
}

JobResult<nlohmann::json> execute_job(WorkloadChecker& checker, const WorkerJob& job,
                                      const RequestHandler& handler) {
  const Capabilities& capabilities = checker.get_target().capabilities;
  if (const auto reason = check_available_memory(
          job.test_case, checker.get_device(), checker.get_setup().worker_count,
          capabilities.interface.get_scratch_bytes(apply_base_offsets(job.test_case)))) {
    checker.release_buffers();
    return {{.outcome = TestOutcome::skip, .summary = *reason}};
  }
  try {
    return job.request.is_null() ? JobResult<nlohmann::json>{check_case(checker, job)}
                                 : handler(checker, job);
  } catch (const std::bad_alloc&) {
    checker.invalidate_context();  // commands may be in flight on freed memory
    return {{.outcome = TestOutcome::skip, .summary = std::string(kOutOfMemory)}};
  }
}

void serve_jobs(const IpcChannel& channel, const TargetConfig& setup,
                const RequestHandler& handler) {
  configure_heap_retention();
  redirect_oclgrind_log_to_stderr();
  run_and_report_errors(channel, [&] {
    WorkloadChecker checker(setup);
    send_reply(channel, {.result = {.value = checker.get_target()}});
    while (const std::optional<SerializedMessage> job = channel.receive_message()) {
      send_reply(channel,
                 {execute_job(checker, decode_job(*job), handler), checker.is_context_invalid()});
    }
  });
}

}  // namespace gemmcheck
