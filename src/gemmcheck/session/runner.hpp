// Turns jobs into Results. A Runner owns the workers, marks the known failures, and compares with a
// second reference if there is one.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "results/result.hpp"
#include "triage/known_failures.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

struct RunnerOptions {
  std::vector<TargetConfig> workers{TargetConfig()};  // the plan is made for the first
  std::string reference{};  // as for --impl; empty to use only the CPU reference
  KnownFailures known_failures{};
  RequestHandler handler{};  // handles the requests in the source's jobs
  // False for --no-strict: no fallback to the strict device, and what it cannot check is no gap.
  bool allows_strict = true;
  bool allows_partitions = false;  // a single worker may be replicated, one per partition
};

class JobRunner {
 public:
  JobRunner(RunnerOptions options, WaitCallback on_wait);

  const std::deque<Worker>& get_workers() const { return workers_; }
  KnownFailures& get_known_failures() { return known_failures_; }

  // Each of the first get_partition_count() workers runs one partition of the plan. If there is one
  // partition, all workers take their cases from it.
  std::size_t get_partition_count() const { return partition_count_; }

  // The primary workers are those of the options, and run the user's cases. Auxiliary ones follow.
  std::size_t get_primary_worker_count() const { return primary_worker_count_; }
  // Returns the new worker's index. Throws an InputError or a SetupError.
  std::size_t add_auxiliary_worker(const TargetConfig& setup, RequestHandler handler);
  // The setups for which add_auxiliary_worker() threw.
  const std::vector<TargetConfig>& get_failed_setups() const { return failed_setups_; }

  // Applies detect_compiled_sizes() to all workers, including later ones, and returns its result.
  const std::vector<Expression>& apply_compiled_sizes();

  // Whether the strict device has replaced a default device that cannot build the kernel.
  bool has_replaced_device() const { return !fallback_notice_.empty(); }
  const std::string& get_fallback_notice() const { return fallback_notice_; }

  // For triage; `index` is the failure's CaseResult::worker_index.
  Worker& get_worker(std::size_t index) { return workers_[index]; }

  // Runs jobs on all workers until `get_next_job` has none for any of them, and passes each result
  // to `on_result`. `get_next_job` receives the index of an idle worker. Throws Interrupted.
  void run_jobs(const std::function<std::optional<WorkerJob>(std::size_t)>& get_next_job,
                const std::function<void(CaseResult&)>& on_result);

 private:
  void start_workers(const RunnerOptions& options);
  void add_partition_workers();
  CaseResult complete_job(std::size_t worker_index, const WorkerJob& job, Clock::time_point start);
  std::string compare_with_reference(const WorkerJob& job, const Verdict& verdict);

  WaitCallback on_wait_;
  std::deque<Worker> workers_;
  std::vector<TargetConfig> failed_setups_;
  std::size_t partition_count_ = 1;
  std::size_t primary_worker_count_ = 0;
  std::optional<Worker> reference_;
  KnownFailures known_failures_;
  std::vector<Expression> compiled_sizes_;
  std::string fallback_notice_;
  bool accepts_strict_gaps_;
};

}  // namespace gemmcheck
