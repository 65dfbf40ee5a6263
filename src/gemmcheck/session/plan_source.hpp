// Supplies the cases of a plan, in order: all of them, those missing from a resumed journal, or as
// many as a budget allows. It also supplies the jobs of the strict pass.
#pragma once

#include <deque>
#include <limits>
#include <map>

#include "plan/plan.hpp"
#include "plan/scope.hpp"
#include "session/runner.hpp"
#include "session/source.hpp"
#include "session/strict/pass.hpp"

namespace gemmcheck {

struct PlanOptions {
  CaseSelection selection{};
  std::string seed = "0";          // for the heading
  std::optional<double> budget{};  // in seconds, of checking
  bool has_strict_pass = false;
  // The strict pass starts after the plan's last result, so that the first failure is
  // deterministic.
  bool defers_strict_pass = false;
};

// The value of CaseSelection::is_emulated for a run on `primary`, unless it has --no-strict.
bool is_emulated_tier(const CaseSelection& selection, const Worker& primary);

class PlanSource : public JobSource {
 public:
  // Builds the plan for the runner's workers. With a budget, the runner must have one partition.
  // Adds the workers of the strict pass. Throws an InputError.
  PlanSource(PlanOptions options, JobRunner& runner);

  const Plan& get_plan() const { return plan_; }
  // Null if the run has none.
  const StrictPass* get_strict_pass() const { return strict_pass_.get(); }

  RunMetadata get_metadata() const override;
  void prepare_jobs(RecordedCases recorded, ProgressReporter& progress) override;
  std::optional<WorkerJob> get_next_job(const ProgressReporter& progress,
                                        std::size_t worker_index) override;
  bool process_result(CaseResult& result) override;
  ShrunkFailure shrink_failure(const CaseResult& failure, Worker& worker,
                               const KnownFailures& known_failures, double seconds) override;
  bool is_over_budget() const override { return !over_budget_counts_.empty(); }
  bool is_empty_shard() const override;
  SourceReport make_report(const ResultSummary& result_summary,
                           StopReason stop_reason) const override;

 protected:
  bool is_strict_worker(std::size_t worker_index) const {
    return worker_index >= primary_worker_count_;
  }
  const std::string& get_strict_notice() const { return strict_notice_; }
  SourceReport make_strict_report(const ResultSummary& result_summary) const;

 private:
  std::optional<WorkerJob> get_next_planned_job(const ProgressReporter& progress,
                                                std::size_t worker_index);
  std::optional<WorkerJob> get_next_job_within_budget(double budget,
                                                      const ProgressReporter& progress);

  PlanOptions options_;
  const Capabilities& capabilities_;
  std::size_t primary_worker_count_;
  RunScope scope_;
  Plan plan_;
  std::vector<std::deque<PlannedCase>> partitions_;  // the pending cases of each worker partition
  Index running_job_count_ = 0;                      // of the plan
  std::unique_ptr<StrictPass> strict_pass_;
  std::string variant_notice_;
  std::string strict_notice_;  // why the run has no strict pass
  // The cases of the strict pass in a resumed journal. They run again for their coverage.
  RecordedCases recorded_strict_cases_;
  std::unordered_set<std::uint64_t>
      seed_dependent_cases_;  // fingerprints; see CaseResult::is_seed_dependent
  // Under a budget, the large cases deferred to the end of the run, keyed by estimated seconds.
  std::multimap<double, PlannedCase> deferred_;
  // A large case of at least this estimated cost is deferred, since a similar one was cancelled.
  double deferral_cost_threshold_ = std::numeric_limits<double>::infinity();
  std::map<std::string, Index> over_budget_counts_;  // by the reason for which they were planned
};

}  // namespace gemmcheck
