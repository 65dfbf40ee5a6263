// The protocol between a worker and its parent. Every message is MessagePack:
//
//   worker: Target, once it has started          parent: Job
//   worker: Reply                                parent: Job, and so on
//
// A job checks its case, unless it carries a request. A request is a JSON-serializable struct,
// whose member type `Value` is returned with the verdict. The module that defines a request creates
// a RequestHandler with make_request_handler(), passes it to its workers, and calls
// Worker::run_request().
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "case/target.hpp"
#include "check/verdict.hpp"
#include "support/channel.hpp"

namespace gemmcheck {

class WorkloadChecker;

// Workloads are large, so a worker receives only the case, and generates the workload itself.
struct WorkerJob {
  Case test_case;
  nlohmann::json request{};     // null to check the case
  std::string npy_directory{};  // if not empty, receives the operands and the result

  // The members below are not sent to the worker.
  std::vector<Case> calls{};               // the request's calls, if not `test_case`
  std::optional<double> max_seconds{};     // exceeding this is a hang
  std::optional<double> budget_seconds{};  // exceeding this cancels the job, with no failure
  std::string skip_reason{};               // not empty if the job is skipped

  // The cases that are passed to the implementation.
  std::span<const Case> get_cases() const {
    return calls.empty() ? std::span(&test_case, 1) : calls;
  }
};

template <typename Value>
struct JobResult {
  Verdict verdict{};
  Value value{};  // valid only if the verdict is a pass
};

// Executes a job that has a request, in the worker.
using RequestHandler = std::function<JobResult<nlohmann::json>(WorkloadChecker&, const WorkerJob&)>;

// `handle` takes the WorkloadChecker, the job's Case and the Request. It returns a
// JobResult<Request::ResponseType>, or a Verdict if the request has no ResponseType.
template <typename Request, typename Handle>
RequestHandler make_request_handler(Handle handle) {
  return [handle](WorkloadChecker& checker,
                  const WorkerJob& job) mutable -> JobResult<nlohmann::json> {
    if constexpr (requires { typename Request::ResponseType; }) {
      const JobResult<typename Request::ResponseType> result =
          handle(checker, job.test_case, job.request.get<Request>());
      return {result.verdict, result.value};
    } else {
      return {handle(checker, job.test_case, job.request.get<Request>())};
    }
  };
}

struct WorkerReply {
  JobResult<nlohmann::json> result{};
  bool is_context_invalid = false;  // the worker must be restarted before another job
};

SerializedMessage encode_job(const WorkerJob& job);
WorkerJob decode_job(const SerializedMessage& message);

// Flushes stdio first, so that the parent receives all of the job's output.
void send_reply(const IpcChannel& channel, const WorkerReply& reply);
// If `message` is an error from run_and_report_errors(), throws that error.
WorkerReply decode_reply(const SerializedMessage& message);

// For a child process. Runs `operation`, and if it throws an InputError or a SetupError, sends that
// error instead of a reply.
void run_and_report_errors(const IpcChannel& channel, const std::function<void()>& operation);

// Checks the job's case, as a job without a request does.
Verdict check_case(WorkloadChecker& checker, const WorkerJob& job);

// Executes one job, in the worker or with --in-process.
JobResult<nlohmann::json> execute_job(WorkloadChecker& checker, const WorkerJob& job,
                                      const RequestHandler& handler);

// Executes jobs until the channel closes.
void serve_jobs(const IpcChannel& channel, const TargetConfig& setup,
                const RequestHandler& handler);

}  // namespace gemmcheck
