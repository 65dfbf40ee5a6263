// Runs the work-groups of a launch. A group whose work-items never yield runs to completion alone.
// Otherwise further groups become resident, as on a GPU, and they run in round-robin order.
#include <algorithm>
#include <deque>
#include <functional>
#include <set>
#include <vector>

#include "runtime/launch.hpp"
#include "runtime/segments.hpp"
#include "runtime/step_budget.hpp"
#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// So many work-items are resident, for contention between groups. A group counts as at least
// kMinResidentGroupSize. If all of them wait, the number doubles up to that of a large GPU.
constexpr std::size_t kInitialResidentItems = 1 << 14;
constexpr std::size_t kMaxResidentItems = 1 << 17;
constexpr std::size_t kMinResidentGroupSize = 16;

// A loop that has polled the same values this often, while nothing else can run, never ends.
constexpr std::uint64_t kMaxSpinRepeats = 1 << 17;
// Fewer suffice in a kernel with atomics, if they have taken so many steps of a large group.
constexpr std::uint64_t kMaxCostlySpinRepeats = 1 << 13;
constexpr std::uint64_t kMaxSpinSteps = 1 << 22;

double count_elements(const Size3& size) {
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
}

class GroupScheduler : public LaunchState {
 public:
  using LaunchState::LaunchState;

  bool run_all_groups();

 private:
  std::size_t count_resident_groups(std::size_t item_count) const {
    return item_count /
           std::max(kMinResidentGroupSize, static_cast<std::size_t>(count_elements(range.local)));
  }

  void start_next_group();
  bool run_resident_groups();
  void resolve_stall();
  void check_for_deadlock();

  // By slot. The stacks are reused by later launches.
  std::deque<FiberPool>& fiber_pools_ = get_singleton<std::deque<FiberPool>>();
  std::deque<WorkGroup> groups_;
  std::vector<WorkGroup*> resident_groups_, idle_groups_;
  std::vector<std::uint32_t> group_stack_;  // see Schedule::draw_group_stack()
  std::size_t total_count_ = 0, started_count_ = 0;
  std::size_t resident_item_limit_ = kInitialResidentItems;
};

void GroupScheduler::start_next_group() {
  if (step_budget.is_projected_over_budget(started_count_, total_count_)) {
    return report_oversized_launch();
  }
  if (idle_groups_.empty()) {
    const std::size_t slot = groups_.size();
    fiber_pools_.resize(std::max(fiber_pools_.size(), slot + 1));
    idle_groups_.push_back(&groups_.emplace_back(slot, fiber_pools_[slot]));
  }
  WorkGroup& group = *idle_groups_.back();
  ++started_count_;
  group.start_group(group_stack_.empty() ? started_count_ - 1
                                         : group_stack_[total_count_ - started_count_]);
  group.run_time_slice();
  if (!group.is_finished()) {
    resident_groups_.push_back(&group);
    idle_groups_.pop_back();
  }
}

// Gives each a time slice. Returns whether all were spin-waiting, both before and after it.
bool GroupScheduler::run_resident_groups() {
  const std::uint64_t start_epoch = progress_epoch;
  bool is_stalled = !resident_groups_.empty();
  for (WorkGroup* group : resident_groups_) {
    is_stalled = is_stalled && group->find_spinning_item() != nullptr;
    group->run_time_slice();
    is_stalled = is_stalled && group->find_spinning_item() != nullptr;
    if (group->is_finished()) {
      idle_groups_.push_back(group);
    }
  }
  std::erase_if(resident_groups_, std::mem_fn(&WorkGroup::is_finished));
  return is_stalled && progress_epoch == start_epoch && !is_aborted;
}

// GPUs start groups in ascending order, and serial split-K relies on it. So after a stall, every
// schedule continues in that order.
void GroupScheduler::resolve_stall() {
  if (started_count_ == total_count_ || resident_item_limit_ == kMaxResidentItems) {
    return check_for_deadlock();
  }
  resident_item_limit_ *= 2;
  group_stack_.resize(std::min(group_stack_.size(), total_count_ - started_count_));
  std::ranges::sort(group_stack_, std::greater());
}

// A loop may poll and still be bounded. So one group for each loop runs alone, until it leaves the
// loop or reaches the limit.
void GroupScheduler::check_for_deadlock() {
  std::set<LocationId> checked_locations;
  for (WorkGroup* group : resident_groups_) {
    const WorkItem* item = group->find_spinning_item();
    const bool is_new_loop = checked_locations.insert(item->location_id).second;
    const std::uint64_t start_step_count = step_budget.get_step_count();
    const auto get_repeat_limit = [&] {
      return launch.executable.get_metadata().has_atomics &&
                     step_budget.get_step_count() - start_step_count > kMaxSpinSteps
                 ? kMaxCostlySpinRepeats
                 : kMaxSpinRepeats;
    };
    while (is_new_loop && group->get_repeat_count(*item) < get_repeat_limit()) {
      group->run_time_slice();
      item = group->find_spinning_item();
      if (item == nullptr || is_aborted) {
        return;
      }
    }
  }
  const WorkGroup& group = *resident_groups_.front();
  const WorkItem* item = group.find_spinning_item();
  report_diagnostic(
      CLSTRICT_ENDLESS_LOOP, item->location_id,
      concat_strings(
          {describe_item(item - group.items.data(), group.index),
           " waits for a change of memory that cannot happen: every other work-item ",
           started_count_ == total_count_
               ? "has returned or waits too"
               : concat_strings({"of the ", resident_groups_.size(),
                                 " work-groups that a GPU can hold at once waits too"})}));
  is_aborted = true;
}

bool GroupScheduler::run_all_groups() {
  if (count_elements(range.global) > static_cast<double>(launch.budget) ||
      count_elements(group_count) > HappensBefore::kMaxEventCount) {
    report_oversized_launch();
    return false;
  }
  const KernelMetadata& metadata = launch.executable.get_metadata();
  happens_before.start_launch(range.sub_group_size, metadata.has_atomics);
  race_detector.start_launch(metadata.has_sub_group_barriers);
  arguments = segment_table.bind_arguments(launch);
  step_budget.start_launch(launch);
  total_count_ = static_cast<std::size_t>(count_elements(group_count));
  group_stack_ = schedule.draw_group_stack(total_count_);
  while (!is_aborted && (started_count_ < total_count_ || !resident_groups_.empty())) {
    if (started_count_ < total_count_ &&
        resident_groups_.size() < count_resident_groups(resident_item_limit_)) {
      start_next_group();
    } else if (run_resident_groups()) {
      resolve_stall();
    }
  }
  if (groups_.size() > 1) {
    fiber_pools_.resize(std::min(groups_.size(), count_resident_groups(kInitialResidentItems)));
  }
  race_detector.end_launch();
  segment_table.end_launch();
  launch.executable.record_coverage();
  return is_checked;
}

}  // namespace

bool run_launch(const KernelLaunch& launch) {
  GroupScheduler scheduler(launch);
  launch_state = &scheduler;
  const bool is_checked = scheduler.run_all_groups();
  launch_state = nullptr;
  return is_checked;
}

}  // namespace clstrict
