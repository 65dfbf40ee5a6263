#include "repacker.hpp"

#include <utility>

#include "arithmetic.hpp"
#include "kernel_sources.hpp"

namespace clgemm {
namespace {

constexpr std::size_t kElementBytes = 2;
constexpr std::size_t kAccessWidth = 8;
// In elements. On an H100, lines that straddle 32-byte sectors cost a third of the throughput.
constexpr std::size_t kSectorWidth = 16;
constexpr std::size_t kGroupSize = 256;
// The pool keeps no copy above this fraction of the device's memory.
constexpr std::size_t kPooledMemoryDivisor = 64;

// A copy saves time if the GEMM uses each element this often, and takes longer than a launch.
constexpr std::size_t kMinReuse = 64;
constexpr std::size_t kMinReuseToAlignSectors = 1536;
constexpr std::size_t kMinCubeSide = 256;

bool should_repack(const Problem& problem, const MatrixLayout& layout, std::size_t reuse_count) {
  const cl_ulong batch_stride = problem.batch > 1 ? layout.stride : 0;
  const double multiply_count =
      static_cast<double>(problem.m * problem.n * problem.batch) * static_cast<double>(problem.k);
  const std::size_t alignment =
      reuse_count >= kMinReuseToAlignSectors ? kSectorWidth : kAccessWidth;
  return (layout.offset | layout.ld | batch_stride) % alignment != 0 && reuse_count >= kMinReuse &&
         multiply_count >= kMinCubeSide * kMinCubeSide * kMinCubeSide;
}

}  // namespace

DispatchThreshold get_repack_threshold() {
  return make_threshold({kMinCubeSide + 1, kMinCubeSide, kMinCubeSide - 1}, 2);
}

OperandRepacker::OperandRepacker(const DeviceTraits& device, ElementTraits element)
    : kernel_(
          "repack", kRepackSource,
          make_build_options(
              {{"VECTOR_WIDTH", 4}, {"ACCESS_WIDTH", kAccessWidth}, {"THREAD_COUNT", kGroupSize}},
              element),
          device),
      pool_(device.global_bytes / kPooledMemoryDivisor) {}

RepackedOperands OperandRepacker::enqueue_copies(const QueueHandles& handles,
                                                 const GemmArguments& arguments,
                                                 std::span<const cl_event> wait_list) {
  RepackedOperands operands{arguments, {}, {}};
  Problem& problem = operands.arguments.problem;
  if (should_repack(problem, problem.a, problem.n)) {
    enqueue_copy(handles, wait_list, problem.m, problem.k, problem.a, operands.arguments.a,
                 operands);
  }
  if (should_repack(problem, problem.b, problem.m)) {
    enqueue_copy(handles, wait_list, problem.k, problem.n, problem.b, operands.arguments.b,
                 operands);
  }
  return operands;
}

void OperandRepacker::enqueue_copy(const QueueHandles& handles, std::span<const cl_event> wait_list,
                                   std::size_t row_count, std::size_t column_count,
                                   MatrixLayout& layout, cl_mem& buffer,
                                   RepackedOperands& operands) {
  if (layout.transposed != 0) {
    std::swap(row_count, column_count);
  }
  Problem problem = make_problem({row_count, column_count, 0});
  problem.batch = layout.stride != 0 ? operands.arguments.problem.batch : 1;
  problem.a = layout;
  problem.c = layout;
  problem.c.offset = 0;
  problem.c.ld = round_up(row_count, kSectorWidth);
  problem.c.stride = problem.batch > 1 ? problem.c.ld * column_count : 0;
  const std::size_t element_count = problem.c.ld * column_count * problem.batch;
  const LaunchPlan launch{.groups = ceil_div(element_count, kAccessWidth * kGroupSize),
                          .group_size = kGroupSize,
                          .local_bytes = 0};
  try {
    cl::Buffer copy = pool_.acquire_buffer(cl::Context(handles.context, true), handles.queue,
                                           element_count * kElementBytes);
    cl::Event event;
    if (kernel_.enqueue_launches(handles,
                                 {operands.arguments.type, problem, {}, {}, buffer, buffer, copy()},
                                 launch, {wait_list, &event()})) {
      layout = problem.c;
      buffer = copy();
      operands.buffers.push_back(std::move(copy));
      operands.events.push_back(std::move(event));
    }
  } catch (const cl::Error& error) {
    // A driver may allocate a buffer only at its first launch.
    if (error.err() != CL_MEM_OBJECT_ALLOCATION_FAILURE && error.err() != CL_INVALID_BUFFER_SIZE) {
      throw;
    }
  }
}

void OperandRepacker::release_copies(const RepackedOperands& operands, const cl::Event& last_use) {
  for (const cl::Buffer& buffer : operands.buffers) {
    pool_.release_buffer(buffer, last_use);
  }
}

}  // namespace clgemm
