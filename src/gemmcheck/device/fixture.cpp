#include "device/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/crash.hpp"

namespace gemmcheck {

Verdict SubmissionResult::to_error_verdict() const {
  if (exceeds_device_limits) {
    return {.outcome = TestOutcome::skip, .summary = message};
  }
  return {.outcome = TestOutcome::error,
          .summary = summary.empty()
                         ? fmt::format("a valid call was refused with status {}", status)
                         : summary,
          .detail = message};
}

WorkloadFixture::WorkloadFixture(GemmImplementation& implementation,
                                 const Capabilities& capabilities, double tolerance,
                                 std::shared_ptr<DeviceBackend> backend)
    : implementation_(implementation),
      capabilities_(capabilities),
      tolerance_(tolerance),
      backend_(std::move(backend)),
      scratch_(*backend_, capabilities) {}

WorkloadFixture& WorkloadFixture::get_shared_queue_fixture(std::size_t index) {
  std::unique_ptr<WorkloadFixture>& fixture = shared_queue_fixtures_[index];
  if (!fixture) {
    fixture =
        std::make_unique<WorkloadFixture>(implementation_, capabilities_, tolerance_, backend_);
  }
  return *fixture;
}

WorkloadFixture& WorkloadFixture::get_private_queue_fixture(std::size_t index) {
  std::unique_ptr<WorkloadFixture>& fixture = private_queue_fixtures_[index];
  if (!fixture) {
    fixture = std::make_unique<WorkloadFixture>(implementation_, capabilities_, tolerance_,
                                                backend_->clone_with_new_queues());
  }
  return *fixture;
}

void WorkloadFixture::release_buffers() {
  scratch_.release_allocations();  // first, since a view retains its buffer
  std::ranges::for_each(storages_, &BufferStorage::release_storage);
}

BufferAccess WorkloadFixture::get_buffer_access(const GemmWorkload& workload,
                                                std::size_t buffer) const {
  const WorkloadCall& full_call = workload.logical_call;
  if (workload.options.buffers != BufferMode::one_way) {
    return BufferAccess::read_write;
  }
  if (buffer != full_call.buffers[OperandRole::c]) {
    return BufferAccess::read;
  }
  const bool is_read = buffer == full_call.buffers[OperandRole::a] ||
                       std::ranges::any_of(workload.calls, [&](const WorkloadCall& call) {
                         return !call.beta.is_zero() ||
                                capabilities_.numerics.may_read_operand(call, OperandRole::c);
                       });
  return is_read ? BufferAccess::read_write : BufferAccess::write;
}

void WorkloadFixture::allocate_buffers(const GemmWorkload& workload, bool initialize) {
  backend_->select_queue(workload.options.queue);
  release_buffers();
  for (std::size_t index = 0; index < workload.buffers.size(); ++index) {
    if (index == storages_.size()) {
      storages_.emplace_back(*backend_);
    }
    storages_[index].allocate_storage(workload.buffers[index], workload.options,
                                      get_buffer_access(workload, index), initialize,
                                      get_buffer_descriptor(index, capabilities_, workload));
  }
  scratch_.allocate_buffers(workload, storages_);
  if (initialize) {
    scratch_.upload_scratch_data(workload, QueueRole::compute);
  }
}

void WorkloadFixture::upload_buffers(const GemmWorkload& workload, QueueRole role) {
  scratch_.upload_scratch_data(workload, role);
  for (std::size_t index = 0; index < workload.buffers.size(); ++index) {
    storages_[index].upload_contents(workload.buffers[index], role);
  }
}

SubmissionResult WorkloadFixture::submit_calls(const GemmWorkload& workload,
                                               std::span<const cl_event> wait_list) {
  backend_->enqueue_barrier();
  return submit_unordered_calls(workload, wait_list);
}

SubmissionResult WorkloadFixture::submit_unordered_calls(const GemmWorkload& workload,
                                                         std::span<const cl_event> wait_list) {
  SubmissionResult submission;
  for (const WorkloadCall& call : workload.calls) {
    if (&call != workload.calls.data()) {
      backend_->enqueue_barrier();
    }
    GemmInvocation invocation{call,
                              {},
                              scratch_.get_handles(),
                              workload.options.path,
                              backend_->get_queue(QueueRole::compute)(),
                              wait_list,
                              workload.options.scenario != CallScenario::no_event};
    for (const OperandRole role : call.get_roles()) {
      invocation.memory[role] = storages_[call.buffers[role]].get_memory();
    }
    invocation.expert_ids = call.experts > 0 ? scratch_.get_expert_ids() : MemoryHandle{};
    CallResult response;
    try {
      const ScopedHostCall host_call(implementation_.has_host_code());
      response = implementation_.call_gemm(invocation);
    } catch (const std::bad_alloc&) {  // must not be reported as gemmcheck's own allocation failure
      response = {CL_OUT_OF_HOST_MEMORY, "the implementation threw std::bad_alloc"};
    }
    if (response.status != 0) {
      return {response.status,
              std::move(response.message),
              {},
              {},
              response.exceeds_device_limits,
              std::move(response.summary)};
    }
    // A no-op call may return no event. The previous call's event is then retained.
    if (response.event != nullptr) {
      submission.event = cl::Event(response.event);
    }
    submission.seconds_without_copies = response.seconds_without_copies;
    submission.kernels += (submission.kernels.empty() ? "" : " ") + response.kernels;
  }
  return submission;
}

std::vector<HostBuffer> WorkloadFixture::download_buffers(const GemmWorkload& workload,
                                                          const cl::Event& event) {
  std::vector<HostBuffer> buffers;
  std::ranges::transform(workload.buffers, std::back_inserter(buffers),
                         &HostBuffer::clone_uninitialized);
  backend_->enqueue_readback_barrier(event);
  // C is the last buffer. It is read first, to minimize the time for unsynchronized work to finish.
  for (std::size_t index = buffers.size(); index-- > 0;) {
    storages_[index].download_contents(buffers[index]);
  }
  backend_->finish_queues();
  return buffers;
}

void WorkloadFixture::restore_output(const GemmWorkload& workload) {
  const std::size_t index = workload.logical_call.buffers[OperandRole::c];
  storages_[index].upload_contents(workload.buffers[index], QueueRole::compute);
  backend_->finish_queues();
}

void WorkloadFixture::download_output(const GemmWorkload& workload, HostBuffer& destination) {
  storages_[workload.logical_call.buffers[OperandRole::c]].download_contents(destination);
  backend_->finish_queues();
}

Verdict WorkloadFixture::verify_rejection(const GemmWorkload& workload,
                                          const SubmissionResult& submission) {
  backend_->finish_queues();
  if (submission.exceeds_device_limits || !must_be_rejected(workload.options.scenario)) {
    return submission.to_error_verdict();
  }
  if (submission.status == 0) {
    return {.outcome = TestOutcome::accepted,
            .summary = has_undersized_buffer(workload.options.scenario)
                           ? "a buffer that is too short was accepted"
                           : "an ld below the minimum was accepted"};
  }
  return verify_buffers_unchanged(workload, download_buffers(workload, {}));
}

Verdict WorkloadFixture::verify_result(const GemmWorkload& workload,
                                       const SubmissionResult& submission) {
  if (submission.status != 0 || must_be_rejected(workload.options.scenario)) {
    return verify_rejection(workload, submission);
  }
  const ArithmeticModel arithmetic =
      capabilities_.get_arithmetic(workload.logical_call.type, tolerance_);
  Verdict verdict =
      gemmcheck::verify_result(workload, download_buffers(workload, submission.event), arithmetic);
  if (verdict.has_failed() &&
      !gemmcheck::verify_result(workload, download_buffers(workload, {}), arithmetic)
           .has_failed()) {
    verdict = {.outcome = TestOutcome::unordered,
               .summary = submission.event() == nullptr
                              ? "no event was returned for unfinished work"
                              : "the event completed before the work",
               .detail = "the result was correct only after the entire queue had finished"};
  }
  for (std::size_t index = 0; index < workload.buffers.size() && !verdict.has_failed(); ++index) {
    if (const std::optional<Index> element_index = storages_[index].find_out_of_bounds_write()) {
      verdict = make_out_of_bounds_write_verdict(workload, index, *element_index);
    }
  }
  if (const Verdict scratch_verdict = scratch_.verify_unmodified(); scratch_verdict.has_failed()) {
    verdict = scratch_verdict;
  }
  verdict.kernels = submission.kernels;
  return verdict;
}

Verdict WorkloadFixture::run_workload(const GemmWorkload& workload) {
  std::ranges::for_each(storages_, &BufferStorage::enforce_access);
  const SubmissionResult submission = submit_calls(workload);
  if (workload.options.scenario == CallScenario::no_event) {
    backend_->finish_queues();
  }
  return verify_result(workload, submission);
}

Index WorkloadFixture::get_reference_count() const {
  Index count = backend_->get_context().getInfo<CL_CONTEXT_REFERENCE_COUNT>();
  count += backend_->get_queue(QueueRole::compute).getInfo<CL_QUEUE_REFERENCE_COUNT>();
  for (const BufferStorage& storage : storages_) {
    count += storage.get_reference_count();
  }
  return count;
}

}  // namespace gemmcheck
