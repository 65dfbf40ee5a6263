// Triages a failure: checks whether it reproduces in a new process, and if so shrinks it to the
// smallest case that fails in the same way.
#pragma once

#include <span>

#include "results/result.hpp"
#include "triage/known_failures.hpp"
#include "triage/shrink.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

// Whether two verdicts have the same outcome and summary. Findings must also be on the same source
// lines, and crashes at the same operand.
bool is_same_failure_kind(const Verdict& verdict, const Verdict& other);

// Runs variations of a failing job, to determine which fail with the same outcome. The functions
// that run jobs throw Interrupted.
class FailureReplayer {
 public:
  // `seconds` is the timeout for one job that should not hang, and for one shrinking attempt.
  FailureReplayer(Worker& worker, TestOutcome outcome, double seconds)
      : worker_(worker), outcome_(outcome), seconds_(seconds) {}

  // Runs `job` in the worker's current process. That is fast, but the result may depend on earlier
  // jobs.
  bool reproduces_failure(const WorkerJob& job);

  // Runs `job` in a new process, after only `predecessors`.
  bool reproduces_in_new_process(const WorkerJob& job, std::span<const Case> predecessors = {});

  // The verdict of the last job that was run.
  const Verdict& get_last_verdict() const { return verdict_; }

  // The options for a shrinking attempt whose timeout starts now.
  ShrinkOptions make_shrink_options() const;

 private:
  bool reproduces_within_timeout(WorkerJob job, double hang_seconds);

  Worker& worker_;
  TestOutcome outcome_;
  double seconds_;
  Verdict verdict_;
};

// Returns `cause`, or an empty string if running another case refutes that cause. Throws
// Interrupted.
std::string validate_cause(FailureReplayer& replayer, const Case& test_case,
                           const std::string& cause);

// Shrinking stops after about `seconds`, and never shrinks to a known failure. Throws Interrupted.
TriageResult triage_failure(Worker& worker, const CaseResult& failure,
                            const KnownFailures& known_failures, double seconds);

}  // namespace gemmcheck
