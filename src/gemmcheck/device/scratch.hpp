// The scratch memory, planes and views that an implementation requests. They are poisoned and
// guarded like operands. The final contents of scratch memory are not checked, but a plane is an
// input and must not change.
#pragma once

#include <deque>

#include "check/verdict.hpp"
#include "check/workload.hpp"
#include "device/storage.hpp"

namespace gemmcheck {

// The initial contents and the descriptor of a scratch buffer, an image or a plane, but not a view.
// A buffer or an image is filled with poison, and sized for the workload's largest call.
std::pair<HostBuffer, BufferDescriptor> make_scratch_buffer(const ScratchSpec& scratch,
                                                            const Capabilities& capabilities,
                                                            const GemmWorkload& workload);

// The descriptor of GemmWorkload::buffers[buffer].
BufferDescriptor get_buffer_descriptor(std::size_t buffer, const Capabilities& capabilities,
                                       const GemmWorkload& workload);

// The memory that backs `view`, as an index into the concatenation of the workload's buffers and
// GemmInterface::scratch.
std::size_t find_backing_memory(const ScratchSpec& view, const Capabilities& capabilities,
                                const GemmWorkload& workload);

class ScratchMemory {
 public:
  // `capabilities` must outlive this object.
  ScratchMemory(DeviceBackend& backend, const Capabilities& capabilities);

  void release_allocations();
  // `operands` hold the workload's buffers.
  void allocate_buffers(const GemmWorkload& workload, const std::deque<BufferStorage>& operands);
  // `workload` must have the same shape as the allocated workload.
  void upload_scratch_data(const GemmWorkload& workload, QueueRole role);

  std::span<const cl_mem> get_handles() const { return handles_; }
  // The implementation must support experts.
  MemoryHandle get_expert_ids() const;

  // Detects out-of-bounds writes, and writes to planes. Blocks. No command may be in flight.
  Verdict verify_unmodified();

 private:
  DeviceBackend& backend_;
  const Capabilities& capabilities_;
  // The next three members are parallel to GemmInterface::scratch. A view's storage and contents
  // are empty.
  std::deque<BufferStorage> storages_;
  std::vector<HostBuffer> contents_;
  std::vector<cl_mem> handles_;
  std::vector<cl::Memory> views_;
  std::deque<HostBuffer> previous_planes_;  // retained, since their upload may be in flight
};

}  // namespace gemmcheck
