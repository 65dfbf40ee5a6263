// Copies misaligned 16-bit operands into a workspace in which every column starts on 32 bytes, for
// a kernel that is much slower on other operands. The kernel is clkernels/gpu/repack.cl.
#pragma once

#include "kernel.hpp"
#include "workspace_pool.hpp"

namespace clgemm {

// The sizes at which a misaligned A starts to be repacked.
DispatchThreshold get_repack_threshold();

struct RepackedOperands {
  GemmArguments arguments;  // with the copies in place of the originals
  // For each copy; both empty if nothing was copied. The events follow the caller's wait list.
  std::vector<cl::Buffer> buffers;
  std::vector<cl::Event> events;
};

class OperandRepacker {
 public:
  OperandRepacker(const DeviceTraits& device, ElementTraits element);

  // An operand stays as it is if it is aligned, if a copy would cost more than it saves, or if
  // there is no memory for one.
  RepackedOperands enqueue_copies(const QueueHandles& handles, const GemmArguments& arguments,
                                  std::span<const cl_event> wait_list);

  // `last_use` is the event of the last command that reads the copies.
  void release_copies(const RepackedOperands& operands, const cl::Event& last_use);

 private:
  // `row_count` and `column_count` are those of op(matrix). `layout` and `buffer` are members of
  // `operands.arguments`.
  void enqueue_copy(const QueueHandles& handles, std::span<const cl_event> wait_list,
                    std::size_t row_count, std::size_t column_count, MatrixLayout& layout,
                    cl_mem& buffer, RepackedOperands& operands);

  Kernel kernel_;
  WorkspacePool pool_;
};

}  // namespace clgemm
