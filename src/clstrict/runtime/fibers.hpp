// A stack and a fiber for each work-item of a group.
#pragma once

#include <boost/context/fiber.hpp>

#include <cstddef>
#include <memory>

#include "mapped_memory.hpp"

namespace clstrict {

class FiberPool {
 public:
  // Discards all fibers. Each new one gets a stack, and above that a frame for its private arrays.
  // Unless `reuses_any_layout`, memory with another layout is freed, since its committed pages
  // would accumulate.
  void reserve_stacks(std::size_t fiber_count, std::size_t stack_bytes, std::size_t frame_bytes,
                      bool reuses_any_layout);

  std::byte* get_frame(std::size_t fiber_index) const {
    return memory_.get_data() + fiber_index * stride_ + stack_bytes_;
  }

  // `body` must never return.
  void start_fiber(std::size_t fiber_index, void (*body)());
  // Returns when the fiber calls suspend_fiber().
  void resume_fiber(std::size_t fiber_index) { switch_context(contexts_[fiber_index]); }
  void suspend_fiber() { switch_context(scheduler_); }

 private:
  // The destructor of a suspended boost::context::fiber unwinds its stack with an exception, which
  // a kernel's frames cannot propagate. This union never runs that destructor. Nothing leaks, since
  // Boost keeps a fiber's state on its stack.
  union FiberContext {
    FiberContext() : fiber() {}
    ~FiberContext() {}  // NOLINT(modernize-use-equals-default): the default would be deleted
    boost::context::fiber fiber;
  };

  static void switch_context(FiberContext& target) {
    std::construct_at(&target.fiber, std::move(target.fiber).resume());
  }

  MappedMemory memory_;  // reused by later launches
  std::size_t stride_ = 0;
  std::size_t stack_bytes_ = 0;
  FiberContext scheduler_;
  std::unique_ptr<FiberContext[]> contexts_;
};

}  // namespace clstrict
