// Evaluates an implementation with overridden parameters. Each candidate runs in its own worker, so
// a crash or a hang only rejects that candidate.
#pragma once

#include "bench/benchmark.hpp"
#include "plan/plan.hpp"
#include "session/strict_check.hpp"
#include "triage/known_failures.hpp"

namespace gemmcheck {

struct TuningCandidate {
  std::string overrides;
  // Speedup over the baseline parameters, as a geometric mean over the jobs.
  double speedup = 0;
  std::string rejection_reason{};  // if not empty, the speedup is 0
  StrictGaps strict_gaps{};
};

class CandidateEvaluator {
 public:
  // Throws an InputError or a SetupError.
  CandidateEvaluator(const TargetConfig& baseline_setup, KnownFailures known_failures);

  const LoadedTarget& get_target() const { return workers_.front().get_target(); }

  // Verifies `job` with the baseline parameters.
  Verdict check_baseline(const WorkerJob& job) { return workers_.front().run_job(job); }

  // Verifies the cases of `checks`. If they pass, times `jobs`, interleaved with the baseline.
  TuningCandidate evaluate_candidate(const std::string& overrides, const CaseSelection& checks,
                                     std::span<const WorkerJob> jobs, Index round_count);

  // Verifies the strict pass of `checks`, which is a tier.
  TuningCandidate check_on_strict_device(const std::string& overrides,
                                         const CaseSelection& checks) const;

 private:
  // Empty `overrides` denote the baseline parameters.
  TargetConfig make_setup(const std::string& overrides) const;
  // Describes the candidate's first failure among the checks. Empty if there is none.
  std::string find_first_failure(const CaseSelection& checks);

  // workers_[0] has the baseline parameters. During run(), workers_[1] has the candidate's.
  std::deque<Worker> workers_;
  KnownFailures known_failures_;
};

}  // namespace gemmcheck
