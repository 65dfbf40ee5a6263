// The supplier of a session's jobs: a plan, the remainder of a resumed plan, GoogleTest, or the
// fuzzer. A JobSource selects the next job and shrinks its own failures. The session handles
// everything else, from the journal to the exit status.
#pragma once

#include <unordered_set>

#include "results/journal/format.hpp"
#include "results/result_summary.hpp"
#include "session/progress.hpp"
#include "session/termination.hpp"
#include "triage/known_failures.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

// The description of a run that is available before it starts.
struct RunMetadata {
  JournalHeader header;  // only its seed, plan and kind
  std::string heading;   // for the console
};

// The fingerprints of the cases in a resumed journal. A case file may contain duplicates.
using RecordedCases = std::unordered_multiset<std::uint64_t>;

// Text for the end of a run, about the jobs that a source supplied and omitted.
struct SourceReport {
  std::string summary{};
  std::string details{};  // for --verbose
  // Added to those of the results from make_strict_skip_verdict(), for gaps that have no case.
  StrictGaps strict_gaps{};
};

class JobSource {
 public:
  virtual ~JobSource() = default;

  virtual RunMetadata get_metadata() const = 0;

  // Called once, before any job, with the cases in a resumed journal.
  virtual void prepare_jobs(RecordedCases /*recorded*/, ProgressReporter& /*progress*/) {}

  // Returns nullopt if there is no job for the worker at `worker_index`. An idle worker is offered
  // again after each result.
  virtual std::optional<WorkerJob> get_next_job(const ProgressReporter& progress,
                                                std::size_t worker_index) = 0;

  // Receives each result before the reports do, and returns whether to record it.
  virtual bool process_result(CaseResult& /*result*/) { return true; }

  // Shrinks `failure` for at most about `seconds`. Throws Interrupted.
  virtual ShrunkFailure shrink_failure(const CaseResult& failure, Worker& worker,
                                       const KnownFailures& known_failures, double seconds) = 0;

  // Receives each listed failure that was not shrunk. The fuzzer saves such a failure unreduced.
  virtual std::optional<ShrunkFailure> save_unshrunk_failure(const CaseResult& /*failure*/) {
    return std::nullopt;
  }

  // Whether the source has omitted jobs because its budget was exhausted.
  virtual bool is_over_budget() const { return false; }

  // Whether the source is an empty shard of a non-empty plan. Running no job is then not an error.
  virtual bool is_empty_shard() const { return false; }

  virtual SourceReport make_report(const ResultSummary& result_summary,
                                   StopReason stop_reason) const = 0;
};

}  // namespace gemmcheck
