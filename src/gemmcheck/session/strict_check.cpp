#include "session/strict_check.hpp"

#include "session/strict/pass.hpp"

namespace gemmcheck {

StrictCheckResult run_strict_check(const StrictCheckOptions& options) {
  JobRunner runner({.workers = {options.setup}, .known_failures = options.known_failures}, nullptr);
  Worker& primary = runner.get_worker(0);
  StrictCheckResult check;
  if (explain_missing_strict_pass(primary)) {
    return check;
  }
  StrictPass pass(runner, options.selection);
  const auto get_next_job = [&](std::size_t worker_index) {
    return check.failure ? std::nullopt : pass.get_next_job(worker_index);
  };
  const auto is_ordinary_failure = [&](const CaseResult& result) {
    Case test_case = result.test_case;
    test_case.schedule = 0;
    return result.verdict.outcome != TestOutcome::finding &&
           primary.run_job({test_case}).has_failed();
  };
  runner.run_jobs(get_next_job, [&](CaseResult& result) {
    if (pass.process_result(result) && result.is_new_failure() &&
        !(options.ignores_ordinary_failures && is_ordinary_failure(result))) {
      check.failure = result;
      check.device = runner.get_worker(result.worker_index).get_setup().device;
    }
  });
  check.gaps = pass.make_report(check.failure.has_value()).strict_gaps;
  return check;
}

}  // namespace gemmcheck
