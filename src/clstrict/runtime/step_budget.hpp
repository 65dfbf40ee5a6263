// Counts the steps of a launch: its work-items, their waits, and their loop iterations. It aborts a
// launch that exceeds the budget, or that has an infinite loop.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/launch_state.hpp"

namespace clstrict {

class StepBudget {
 public:
  void start_launch(const KernelLaunch& launch);
  void start_group(std::size_t slot, std::size_t item_count);
  void switch_to_group(std::size_t slot) { item_steps_ = steps_by_slot_[slot].data(); }
  // The current work-item has returned or is suspended.
  void end_time_slice();
  // For an operation that takes as long as `count` loop iterations.
  void add_steps(std::uint64_t count) { steps_ += count; }
  // Returns only if the current work-item may continue its loop.
  void check_loop_limits(LocationId location_id);

  std::uint64_t get_step_count() const { return steps_; }
  bool is_exhausted() const { return steps_ > limit_; }
  // Whether extrapolating from the started groups gives far more steps than the budget.
  bool is_projected_over_budget(std::size_t started_group_count, std::size_t group_count) const;

 private:
  void flush_step_counter();

  std::uint64_t steps_ = 0, limit_ = 0;
  std::vector<std::vector<std::uint64_t>> steps_by_slot_;
  std::uint64_t* item_steps_ = nullptr;  // by work-item of the current group
  std::uint64_t max_item_steps_ = 0;
};

extern StepBudget step_budget;

// Also marks the launch as aborted.
void report_oversized_launch();

}  // namespace clstrict
