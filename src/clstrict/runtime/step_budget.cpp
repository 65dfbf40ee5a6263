#include "runtime/step_budget.hpp"

#include <algorithm>

#include "string_utils.hpp"

extern "C" {
// Each loop iteration decrements this counter, and calls clstrict_check_step_budget() when it is
// negative.
__attribute__((visibility("default"))) std::int64_t clstrict_remaining_steps = 0;
}

namespace clstrict {
namespace {

constexpr std::int64_t kStepCheckInterval = 1 << 16;

// An infinite loop cannot be distinguished from a long one. The limit allows a work-item many
// iterations for each byte of the kernel's buffers: a single work-item that multiplies matrices of
// n x n floats needs n / 12. The base allowance takes a tenth of a second.
constexpr std::uint64_t kIterationsPerBufferByte = 64;
constexpr std::uint64_t kBaseIterationLimit = 1 << 24;

// The steps allowed beyond the budget, a second or two, to test whether a work-item terminates.
constexpr std::uint64_t kMaxTerminationCheckSteps = 1 << 28;

// After 1 / kSampleDivisor of the budget is spent, the started groups predict the cost of the
// rest.
constexpr std::uint64_t kSampleDivisor = 64;

}  // namespace

StepBudget step_budget;

void StepBudget::start_launch(const KernelLaunch& launch) {
  *this = {};
  limit_ = launch.budget;
  max_item_steps_ = kBaseIterationLimit;
  for (const ArgumentBinding& argument : launch.arguments) {
    max_item_steps_ += argument.memory ? kIterationsPerBufferByte * argument.memory->size : 0;
  }
  clstrict_remaining_steps = kStepCheckInterval;
}

void StepBudget::start_group(std::size_t slot, std::size_t item_count) {
  steps_by_slot_.resize(std::max(steps_by_slot_.size(), slot + 1));
  steps_by_slot_[slot].assign(item_count, 0);
}

void StepBudget::flush_step_counter() {
  const std::uint64_t elapsed_steps = kStepCheckInterval - clstrict_remaining_steps;
  clstrict_remaining_steps = kStepCheckInterval;
  item_steps_[launch_state->current_item] += elapsed_steps;
  steps_ += elapsed_steps;
}

void StepBudget::end_time_slice() {
  --clstrict_remaining_steps;
  flush_step_counter();
}

void StepBudget::check_loop_limits(LocationId location_id) {
  flush_step_counter();
  const std::uint64_t item_steps = item_steps_[launch_state->current_item];
  if (item_steps > max_item_steps_) {
    report_diagnostic(
        CLSTRICT_ENDLESS_LOOP, location_id,
        concat_strings({describe_current_item(), " is still looping after ", item_steps,
                        " iterations; the limit for this launch's buffer sizes is ",
                        max_item_steps_}));
  } else if (steps_ > limit_ + std::min(kMaxTerminationCheckSteps, 2 * max_item_steps_)) {
    report_oversized_launch();
  } else {
    return;
  }
  launch_state->is_aborted = true;
  abort_launch();
}

bool StepBudget::is_projected_over_budget(std::size_t started_group_count,
                                          std::size_t group_count) const {
  return started_group_count > 0 && steps_ > limit_ / kSampleDivisor &&
         static_cast<double>(steps_) / static_cast<double>(started_group_count) *
                 static_cast<double>(group_count) >
             2 * static_cast<double>(limit_);
}

void report_oversized_launch() {
  report_diagnostic(
      CLSTRICT_TOO_LARGE, 0,
      concat_strings({"a launch of ", join_dimensions(launch_state->range.global, " x "),
                      " work-items exceeds the strict device's budget of ",
                      launch_state->launch.budget, " steps"}));
  launch_state->is_aborted = true;
}

CLSTRICT_RUNTIME_EXPORT void clstrict_check_step_budget(LocationId location_id) {
  step_budget.check_loop_limits(location_id);
}

}  // namespace clstrict
