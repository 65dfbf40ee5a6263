// Runs cases in a persistent child process. A crash or a hang there becomes that case's verdict,
// and the next case runs in a new process.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "support/clock.hpp"
#include "worker/child.hpp"
#include "worker/protocol.hpp"
#include "worker/timeout.hpp"

namespace gemmcheck {

class Worker {
 public:
  // Throws an InputError or a SetupError, as a WorkloadChecker does.
  explicit Worker(TargetConfig setup, RequestHandler handler = nullptr,
                  WaitCallback wait_callback = nullptr);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  const TargetConfig& get_setup() const { return setup_; }
  const LoadedTarget& get_target() const { return target_; }

  // Makes `sizes` build options of the target. Only planning uses them, so the child is not told.
  void add_compiled_sizes(std::span<const Expression> sizes);

  // Throws Interrupted, or a SetupError if no process can execute the job.
  Verdict run_job(const WorkerJob& job);

  // Runs a job with a request. The worker's handler must be for that type of request.
  template <typename Request, typename Value = typename Request::ResponseType>
  JobResult<Value> run_request(WorkerJob job, const Request& request) {
    job.request = request;
    start_job(job);
    const auto [verdict, value] = finish_with_value();
    return {verdict, verdict.outcome == TestOutcome::pass ? value.template get<Value>() : Value()};
  }

  // The asynchronous form of run(), for running several workers concurrently.
  void start_job(const WorkerJob& job);
  JobResult<nlohmann::json> finish_with_value();
  Verdict finish_job() { return finish_with_value().verdict; }

  // Returns the index of the started worker to finish() next.
  static std::size_t wait_for_any(std::span<Worker* const> workers);

  // The next job runs in a new process.
  void stop_process();

  // The most recent cases that this process has run, including the current one.
  const std::deque<Case>& get_recent_cases() const { return history_; }

 private:
  void start_process();
  double get_remaining_seconds() const {
    return timeout_.get_seconds() - child_->get_job_seconds();
  }
  JobResult<nlohmann::json> wait_for_result();
  // Returns whether to repeat what crashed with `output`, in a process without PoCL's cache.
  bool try_bypass_pocl_cache(std::string_view output);

  TargetConfig setup_;
  RequestHandler handler_;
  WaitCallback wait_callback_;
  LoadedTarget target_;
  std::unique_ptr<WorkloadChecker> in_process_;
  std::unique_ptr<ChildProcess> child_;
  std::optional<JobResult<nlohmann::json>> immediate_result_;  // of a job not sent to the child
  JobTimeout timeout_;
  WorkerJob current_job_;
  bool is_busy_ = false;
  bool bypasses_pocl_cache_ = false;
  std::deque<Case> history_;
};

// Returns compute(), evaluated in a child process, since a process that has used OpenCL cannot fork
// a worker. Returns nullopt if the child crashes or exceeds `timeout_seconds`. Rethrows an
// InputError or a SetupError from compute(), and throws Interrupted.
std::optional<nlohmann::json> compute_in_child(double timeout_seconds,
                                               const std::function<nlohmann::json()>& compute);

// Registers the block formats of `implementation`, if it has a description. A child process
// loads it without opening a device. Throws an InputError for an invalid description.
void register_implementation_formats(std::string_view implementation);

}  // namespace gemmcheck
