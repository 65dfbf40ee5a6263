// Executes Workloads in one thread: holds an implementation and its buffers, and provides the
// allocate, upload, submit and verify operations that the scenarios compose.
#pragma once

#include <CL/opencl.hpp>
#include <deque>
#include <map>

#include "check/compare.hpp"
#include "device/scratch.hpp"
#include "impl/implementation.hpp"

namespace gemmcheck {

// The result of a GemmWorkload's calls: the first error status, or else the last event.
struct SubmissionResult {
  int status = 0;
  std::string message;
  cl::Event event;
  std::string kernels;
  bool exceeds_device_limits = false;              // see CallResult
  std::string summary{};                           // likewise
  std::optional<double> seconds_without_copies{};  // likewise

  // The verdict for a nonzero status, assuming that the calls were valid.
  Verdict to_error_verdict() const;
};

class WorkloadFixture {
 public:
  // `tolerance` multiplies the rounding error bound. `capabilities` must outlive the fixture.
  WorkloadFixture(GemmImplementation& implementation, const Capabilities& capabilities,
                  double tolerance, std::shared_ptr<DeviceBackend> backend);

  // Creates another fixture for this implementation, on `backend`.
  WorkloadFixture clone_on_backend(std::shared_ptr<DeviceBackend> backend) const {
    return {implementation_, capabilities_, tolerance_, std::move(backend)};
  }

  // Additional fixtures by index. The first kind shares this fixture's queues, and the second only
  // its context. Both are cached between cases, since faulting in new pages costs more than the
  // check.
  WorkloadFixture& get_shared_queue_fixture(std::size_t index);
  WorkloadFixture& get_private_queue_fixture(std::size_t index);

  DeviceBackend& get_backend() const { return *backend_; }
  const GemmImplementation& get_implementation() const { return implementation_; }

  // Tells the implementation that no further call will use this context.
  void release_context() const { implementation_.release_context(backend_->get_context()()); }

  // Allocates the workload's buffers. Their contents are undefined unless `initialize` is set.
  void allocate_buffers(const GemmWorkload& workload, bool initialize = true);
  void release_buffers();

  // Fills the buffers. `workload` must have the same buffer layout as the allocated workload.
  void upload_buffers(const GemmWorkload& workload, QueueRole role = QueueRole::compute);

  // The workload's calls start after all previously enqueued commands.
  SubmissionResult submit_calls(const GemmWorkload& workload,
                                std::span<const cl_event> wait_list = {});
  // Like submit_calls(), but an out-of-order queue may start the first call immediately.
  SubmissionResult submit_unordered_calls(const GemmWorkload& workload,
                                          std::span<const cl_event> wait_list = {});

  // Reads the buffers through QueueRole::readback, waiting only for the submission's event, and
  // verifies them. All commands have completed on return.
  Verdict verify_result(const GemmWorkload& workload, const SubmissionResult& submission);

  // Calls submit_calls() and verify_result(). The buffers must be initialized.
  Verdict run_workload(const GemmWorkload& workload);

  // Reads the buffers after `event`, which may be null, has completed.
  std::vector<HostBuffer> download_buffers(const GemmWorkload& workload, const cl::Event& event);

  // Blocking upload and download of C's buffer only. No command may be in flight.
  void restore_output(const GemmWorkload& workload);
  void download_output(const GemmWorkload& workload, HostBuffer& destination);

  // The sum of the reference counts of the context, the queue and the buffers. Leaked objects
  // increase the sum, since each holds a reference to its context.
  Index get_reference_count() const;

  BufferAccess get_buffer_access(const GemmWorkload& workload, std::size_t buffer) const;

 private:
  Verdict verify_rejection(const GemmWorkload& workload, const SubmissionResult& submission);

  GemmImplementation& implementation_;
  const Capabilities& capabilities_;
  double tolerance_;
  std::shared_ptr<DeviceBackend> backend_;
  std::deque<BufferStorage> storages_;
  ScratchMemory scratch_;
  std::map<std::size_t, std::unique_ptr<WorkloadFixture>> shared_queue_fixtures_;
  std::map<std::size_t, std::unique_ptr<WorkloadFixture>> private_queue_fixtures_;
};

// Runs and verifies the workload according to its CallScenario. `fixture` is in the default
// context, which most cases share.
Verdict run_scenario(WorkloadFixture& fixture, const GemmWorkload& workload);

}  // namespace gemmcheck
