// The main loop that checks cases, and the termination of a run:
//
//   JobSource -> workers -> journal, JUnit, result summary, progress -> triage -> final report
//
// Every command that checks cases implements a JobSource for this loop.
#pragma once

#include "session/failure_budget.hpp"
#include "session/recorder.hpp"
#include "session/runner.hpp"
#include "session/source.hpp"
#include "session/termination.hpp"
#include "triage/condition.hpp"

namespace gemmcheck {

struct SessionOptions {
  std::string program;  // for the commands that are printed
  RunnerOptions runner{};
  bool fail_fast = false;
  bool keep_going = false;  // continue after repeated crashes or hangs
  bool shrink = true;
  bool verbose = false;
  bool explains_passes = false;  // for a run of one job
  RecordOptions record{};
};

class Session {
 public:
  // Starts the workers. Throws an InputError or a SetupError.
  explicit Session(SessionOptions options);

  JobRunner& get_runner() { return runner_; }
  // The worker whose capabilities determine the jobs.
  const Worker& get_first_worker() const { return runner_.get_workers().front(); }
  const ResultSummary& get_result_summary() const { return result_summary_; }

  // Calls begin(), run_jobs() and end(). Returns the exit status.
  int run_job_source(JobSource& source);

  // Opens the journal and prints the heading. Throws an InputError.
  void begin_run(JobSource& source);
  // Runs jobs until `source` is exhausted or the session is stopped.
  void run_jobs(JobSource& source);
  // Shrinks the failures, prints the summary and closes the reports. Returns the exit status.
  int end_run(JobSource& source);

  // The command that reruns the job of `result`.
  std::string make_command(const CaseResult& result) const;

 private:
  bool should_stop_early() const {
    return (options_.fail_fast && has_failed_) || is_failure_budget_exhausted_;
  }
  bool is_plan_complete() const {
    return header_.plan && !header_.plan->has_strict_search &&
           result_summary_.get_case_count() == header_.plan->case_count;
  }
  // False for a resumed result of a strict profile that no longer loads the implementation.
  bool has_worker(const CaseResult& result) const {
    return result.worker_index < runner_.get_workers().size();
  }
  // The primary workers share key 0.
  std::size_t get_sample_key(const CaseResult& result) const {
    return result.worker_index < runner_.get_primary_worker_count() ? 0 : result.worker_index;
  }
  std::string describe_early_termination(bool was_stopped_early) const;
  void record_result(const CaseResult& result);
  void record_result(const ShrunkFailure& shrunk_failure);
  void shrink_groups(JobSource& source);
  void infer_conditions();
  TerminationReason get_termination_reason(const JobSource& source) const;

  SessionOptions options_;
  ResultRecorder recorder_;
  ProgressReporter progress_;
  JobRunner runner_;
  JournalHeader header_;  // with one test target per worker
  bool is_resumed_ = false;
  bool has_failed_ = false;  // not counting the results of a resumed journal
  bool is_failure_budget_exhausted_ = false;
  FailureTimeBudget failure_budget_;
  StopReason stop_reason_ = StopReason::none;
  ResultSummary result_summary_;
  // By get_sample_key(), since a case may pass on one device and fail on another.
  std::map<std::size_t, ResultSample> result_samples_;
};

}  // namespace gemmcheck
