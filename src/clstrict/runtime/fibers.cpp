#include "runtime/fibers.hpp"

#include <utility>

namespace clstrict {
namespace {

// Stack space beyond the kernel's own variables: for spilled registers, and for the checks and
// their messages.
constexpr std::size_t kStackHeadroomBytes = std::size_t{256} << 10;

// Stacks whose distance is a multiple of the page size would map to the same cache sets.
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kCacheColoringBytes = std::size_t{5} * 64;

std::size_t round_up_to_page_size(std::size_t bytes) {
  return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
}

// Gives Boost a stack that FiberPool owns.
struct BorrowedStackAllocator {
  boost::context::stack_context allocate() const { return stack; }
  void deallocate(boost::context::stack_context&) const {}

  boost::context::stack_context stack;
};

}  // namespace

void FiberPool::reserve_stacks(std::size_t fiber_count, std::size_t stack_bytes,
                               std::size_t frame_bytes, bool reuses_any_layout) {
  stack_bytes_ = round_up_to_page_size(stack_bytes + kStackHeadroomBytes);
  const std::size_t previous_stride = std::exchange(
      stride_, stack_bytes_ + round_up_to_page_size(frame_bytes) + kCacheColoringBytes);
  contexts_ = std::make_unique<FiberContext[]>(fiber_count);
  if (fiber_count * stride_ > memory_.get_size() ||
      (stride_ != previous_stride && !reuses_any_layout)) {
    memory_ = MappedMemory(fiber_count * stride_);
  }
}

void FiberPool::start_fiber(std::size_t fiber_index, void (*body)()) {
  BorrowedStackAllocator allocator;
  allocator.stack.sp = get_frame(fiber_index);
  allocator.stack.size = stack_bytes_;
  std::construct_at(&contexts_[fiber_index].fiber, std::allocator_arg, allocator,
                    [this, body](boost::context::fiber&& scheduler) {
                      std::construct_at(&scheduler_.fiber, std::move(scheduler));
                      body();
                      return boost::context::fiber();
                    });
}

}  // namespace clstrict
