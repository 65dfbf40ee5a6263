#include "runtime/work_group.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "runtime/segments.hpp"
#include "runtime/step_budget.hpp"
#include "runtime/undefined_contents.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr std::uint64_t kPoisonedValue = UINT64_MAX;

// After this many periods, a work-item has read the current value of everything that it polls.
constexpr std::uint64_t kMinSpinRepeats = 2;

// A work-item that has failed this often then continues through a few atomics, enough to retry or
// to release a lock. Otherwise n contenders would take n * n steps.
constexpr unsigned kMaxFailures = 2;
constexpr unsigned kYieldWaivers = 3;

// In a kernel without atomics, a volatile read is seldom a poll. It yields once in so many periods.
constexpr std::uint64_t kRepeatsPerYield = 1024;

// builtins/common.cl has this enum too, with the members in the same order.
enum class WorkItemQuery : std::uint32_t {
  dimensions,
  global_size,
  global_offset,
  group_count,
  group_id,
  enqueued_local_size,
  local_size,
  local_id,
  local_linear_id,
  sub_group_size
};

// A fiber runs the work-item with the same local id in every group of its slot.
void run_fiber_loop() {
  for (;;) {
    launch_state->launch.executable.run_work_item(launch_state->arguments);
    ++launch_state->progress_epoch;
    current_group->get_current_item().state = WorkItemState::returned;
    launch_state->fibers->suspend_fiber();
  }
}

// Calls `visit` with each index below `count`, in the order of the schedule.
template <class Visit>
void for_each_scheduled_index(std::size_t count, Visit visit) {
  const std::size_t padded_count = std::bit_ceil(count);
  const std::size_t mask = launch_state->schedule.draw_order_mask() & (padded_count - 1);
  for (std::size_t step = 0; step < padded_count; ++step) {
    if ((step ^ mask) < count) {
      visit(step ^ mask);
    }
  }
}

}  // namespace

WorkGroup* current_group = nullptr;

WorkGroup::WorkGroup(std::size_t group_slot, FiberPool& fibers)
    : slot(group_slot), fibers_(fibers) {
  const Size3& max_size = launch_state->range.local;
  const std::size_t fiber_count = max_size[0] * max_size[1] * max_size[2];
  fibers.reserve_stacks(fiber_count, launch_state->launch.executable.get_metadata().stack_bytes,
                        segment_table.frame_bytes, slot == 0);
  for (std::size_t fiber_index = 0; fiber_index < fiber_count; ++fiber_index) {
    fibers.start_fiber(fiber_index, run_fiber_loop);
  }
}

void WorkGroup::start_group(std::size_t group_index) {
  index = group_index;
  id = delinearize_id(index, launch_state->group_count);
  if (const Size3 new_size = launch_state->get_group_size(id); new_size != size) {
    size = new_size;
    items.resize(size[0] * size[1] * size[2]);
    for (std::size_t item_index = 0; item_index < items.size(); ++item_index) {
      items[item_index].id = delinearize_id(item_index, size);
    }
  }
  for (WorkItem& item : items) {
    item.state = WorkItemState::ready;
    item.last_input = {};
  }
  contention_states_.clear();
  uninitialized_read.reset();
  poison_store.reset();
  last_sync_location = last_barrier_time = 0;
  step_budget.start_group(slot, items.size());
  segment_table.start_group(slot);
  happens_before.start_group(slot, index, items.size());
}

std::span<WorkItem> WorkGroup::get_scope_items(SyncScope scope, std::size_t item_index) {
  const std::size_t sub_group_size = launch_state->range.sub_group_size;
  const std::size_t first = item_index & ~(sub_group_size - 1);
  return scope == SyncScope::work_group
             ? items
             : std::span(items).subspan(first, std::min(sub_group_size, items.size() - first));
}

void WorkGroup::suspend_work_item(WorkItemState state, LocationId location_id) {
  if (!launch_state->is_termination_check) {
    get_current_item().state = state;
    get_current_item().location_id = location_id;
    yielded_count_ += state == WorkItemState::yielded ? 1 : 0;
    fibers_.suspend_fiber();
  }
}

bool WorkGroup::join_work_items(LocationId location_id, std::uint64_t uniform_argument) {
  get_current_item().fences = 0;
  get_current_item().uniform_argument = uniform_argument;
  suspend_work_item(WorkItemState::at_group_barrier, location_id);
  return claim_release();
}

bool WorkGroup::claim_release() {
  return std::exchange(is_release_unclaimed_, false) && !launch_state->is_termination_check;
}

ContentionState& WorkGroup::get_contention_state() {
  contention_states_.resize(items.size());
  return contention_states_[launch_state->current_item];
}

void WorkGroup::yield_before_poll(LocationId location_id) {
  ContentionState& state = get_contention_state();
  const std::uint64_t repeat_count = get_repeat_count(get_current_item());
  if (launch_state->is_termination_check && repeat_count >= kMinSpinRepeats) {
    abort_launch();  // the work-item that it waits for will not run
  }
  if (!launch_state->launch.executable.get_metadata().has_atomics) {
    if (!state.polls.is_repeat() || repeat_count % kRepeatsPerYield != kRepeatsPerYield - 1) {
      return;
    }
  } else if (state.yield_waivers > 0 && !state.polls.is_repeat()) {
    --state.yield_waivers;
    return;
  }
  suspend_work_item(WorkItemState::yielded, location_id);
}

void WorkGroup::record_poll(std::uint64_t pointer, std::uint64_t value, bool is_failed_exchange) {
  ContentionState& state = get_contention_state();
  state.polls.record_poll(pointer, value, launch_state->progress_epoch);
  if ((is_failed_exchange || state.polls.is_repeat()) && ++state.failure_count >= kMaxFailures) {
    state.yield_waivers = kYieldWaivers;
  }
}

void WorkGroup::record_modification() {
  ++launch_state->progress_epoch;
  get_contention_state().polls = {};
  get_contention_state().failure_count = 0;
}

std::uint64_t WorkGroup::get_repeat_count(const WorkItem& item) const {
  return contention_states_[&item - items.data()].polls.get_repeat_count(
      launch_state->progress_epoch);
}

const WorkItem* WorkGroup::find_spinning_item() const {
  const WorkItem* first = nullptr;
  for (const WorkItem& item : items) {
    if (item.state == WorkItemState::yielded) {
      if (get_repeat_count(item) < kMinSpinRepeats) {
        return nullptr;
      }
      first = first != nullptr ? first : &item;
    }
  }
  return first;
}

void WorkGroup::resume_work_item(WorkItem& item) {
  const std::size_t item_index = launch_state->current_item = &item - items.data();
  launch_state->is_termination_check =
      step_budget.is_exhausted() || happens_before.is_at_capacity();
  segment_table.frame = fibers_.get_frame(item_index);
  happens_before.switch_to_item(item_index);
  race_detector.switch_to_item(item.last_input);
  fibers_.resume_fiber(item_index);
  item.last_input = race_detector.get_last_input();
  step_budget.end_time_slice();
  if (launch_state->is_termination_check && !launch_state->is_aborted) {
    report_oversized_launch();
  }
}

void WorkGroup::report_divergence(const WorkItem& waiting, const WorkItem& other,
                                  SyncScope scope) const {
  const bool is_at_other_location =
      other.location_id != waiting.location_id || other.state != waiting.state;
  const bool is_same_line =
      static_cast<std::uint32_t>(other.location_id ^ waiting.location_id) == 0;
  const std::string other_state =
      other.state == WorkItemState::returned ? "has returned"
      : !is_at_other_location                ? "is here with a different argument, where all must "
                                               "pass the same"
      : is_same_line                         ? "is at this line with a different call stack"
                     : "waits at " + describe_line(other.location_id, waiting.location_id);
  report_diagnostic(
      CLSTRICT_DIVERGENCE, waiting.location_id,
      concat_strings({describe_item(&waiting - items.data(), index), " waits for its entire ",
                      scope == SyncScope::work_group ? "work-group" : "sub-group",
                      ", but work-item (", join_dimensions(other.id, ", "), ") ", other_state}));
  launch_state->is_aborted = true;
}

// Returns whether these work-items were waiting at a barrier of `scope`, and are now ready.
bool WorkGroup::try_release_barrier(std::span<WorkItem> waiting, SyncScope scope) {
  const WorkItemState state = scope == SyncScope::work_group ? WorkItemState::at_group_barrier
                                                             : WorkItemState::at_sub_group_barrier;
  const auto first = std::ranges::find(waiting, state, &WorkItem::state);
  if (first == waiting.end() || launch_state->is_aborted) {
    return false;
  }
  for (const WorkItem& item : waiting) {
    if (item.state != state || item.location_id != first->location_id ||
        item.uniform_argument != first->uniform_argument || item.fences != first->fences) {
      report_divergence(*first, item, scope);
      return false;
    }
  }
  for (WorkItem& item : waiting) {
    item.published_contributions[static_cast<std::size_t>(scope)] = item.contribution;
    item.state = WorkItemState::ready;
  }
  is_release_unclaimed_ = true;
  if (scope == SyncScope::work_group) {
    happens_before.record_barrier(first->fences);
    if (first->fences != 0) {
      last_sync_location = first->location_id;
      last_barrier_time = last_sync_time = happens_before.get_time();
    }
  } else {
    happens_before.record_sub_group_barrier(waiting.data() - items.data(), first->fences);
  }
  return true;
}

// A shuffle need not be reached by the entire sub-group, but returns poison from an inactive lane.
// On a GPU the lanes in a branch complete it before reconverging. So if lanes wait at several
// shuffles, the first to be released is one whose lanes read only each other, or else the earliest
// in the source.
bool WorkGroup::try_release_shuffle(std::span<WorkItem> lanes) {
  const auto is_at_shuffle = [](const WorkItem& lane, LocationId location_id) {
    return lane.state == WorkItemState::at_shuffle && lane.location_id == location_id;
  };
  const auto get_release_order = [&](LocationId location_id) {
    const bool reads_inactive_lane = std::ranges::any_of(lanes, [&](const WorkItem& lane) {
      return is_at_shuffle(lane, location_id) && lane.uniform_argument < lanes.size() &&
             !is_at_shuffle(lanes[lane.uniform_argument], location_id);
    });
    return std::pair(reads_inactive_lane, static_cast<std::uint32_t>(location_id));
  };
  std::optional<LocationId> next;
  for (const WorkItem& lane : lanes) {
    if (lane.state == WorkItemState::at_shuffle &&
        (!next || (lane.location_id != *next &&
                   get_release_order(lane.location_id) < get_release_order(*next)))) {
      next = lane.location_id;
    }
  }
  if (!next || launch_state->is_aborted) {
    return false;
  }
  for (WorkItem& lane : lanes) {
    const bool has_source =
        lane.uniform_argument < lanes.size() && is_at_shuffle(lanes[lane.uniform_argument], *next);
    lane.shuffle_result = has_source ? lanes[lane.uniform_argument].contribution : kPoisonedValue;
  }
  for (WorkItem& lane : lanes) {
    lane.state = is_at_shuffle(lane, *next) ? WorkItemState::ready : lane.state;
  }
  return true;
}

void WorkGroup::run_sub_group(std::span<WorkItem> lanes) {
  do {
    for_each_scheduled_index(lanes.size(), [&](std::size_t lane) {
      if (lanes[lane].state == WorkItemState::ready && !launch_state->is_aborted) {
        resume_work_item(lanes[lane]);
      }
    });
    if (yielded_count_ > 0 &&
        std::ranges::contains(lanes, WorkItemState::yielded, &WorkItem::state)) {
      return;
    }
  } while (try_release_shuffle(lanes) || try_release_barrier(lanes, SyncScope::sub_group));
}

void WorkGroup::run_time_slice() {
  current_group = this;
  launch_state->current_group = index;
  launch_state->fibers = &fibers_;
  step_budget.switch_to_group(slot);
  segment_table.switch_to_group(slot);
  happens_before.switch_to_group(slot);
  for (WorkItem& item : std::span(items).first(yielded_count_ > 0 ? items.size() : 0)) {
    if (item.state == WorkItemState::yielded && !launch_state->schedule.draw_delay()) {
      item.state = WorkItemState::ready;
      --yielded_count_;
    }
  }
  const std::size_t sub_group_size = launch_state->range.sub_group_size;
  do {
    for_each_scheduled_index((items.size() - 1) / sub_group_size + 1, [&](std::size_t sub_group) {
      run_sub_group(get_scope_items(SyncScope::sub_group, sub_group * sub_group_size));
    });
  } while (yielded_count_ == 0 && try_release_barrier(items, SyncScope::work_group));
  if (is_finished() && !launch_state->is_aborted) {
    copies.finish_group();
    report_uninitialized_store();
  }
}

CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_query_work_item(LocationId, WorkItemQuery query,
                                                               std::uint32_t dimension) {
  const auto get_component = [&](const Size3& values, std::size_t default_value) {
    return dimension < values.size() ? values[dimension] : default_value;
  };
  switch (query) {
    case WorkItemQuery::dimensions: return launch_state->range.dimensions;
    case WorkItemQuery::global_size: return get_component(launch_state->range.global, 1);
    case WorkItemQuery::global_offset: return get_component(launch_state->range.offset, 0);
    case WorkItemQuery::group_count: return get_component(launch_state->group_count, 1);
    case WorkItemQuery::group_id: return get_component(current_group->id, 0);
    case WorkItemQuery::enqueued_local_size: return get_component(launch_state->range.local, 1);
    case WorkItemQuery::local_size: return get_component(current_group->size, 1);
    case WorkItemQuery::local_id: return get_component(current_group->get_current_item().id, 0);
    case WorkItemQuery::local_linear_id: return launch_state->current_item;
    case WorkItemQuery::sub_group_size: break;
  }
  return launch_state->range.sub_group_size;
}

CLSTRICT_RUNTIME_EXPORT std::uint32_t clstrict_synchronize(LocationId location_id, SyncScope scope,
                                                           std::uint32_t fences,
                                                           std::uint64_t uniform_argument,
                                                           std::uint64_t contribution) {
  WorkItem& item = current_group->get_current_item();
  item.fences = fences;
  item.uniform_argument = uniform_argument;
  item.contribution = contribution;
  current_group->suspend_work_item(scope == SyncScope::work_group
                                       ? WorkItemState::at_group_barrier
                                       : WorkItemState::at_sub_group_barrier,
                                   location_id);
  return current_group->claim_release() ? 1 : 0;
}

CLSTRICT_RUNTIME_EXPORT void clstrict_set_contribution(LocationId, SyncScope scope,
                                                       std::uint64_t item_index,
                                                       std::uint64_t contribution) {
  current_group->get_scope_items(scope, launch_state->current_item)[item_index]
      .published_contributions[static_cast<std::size_t>(scope)] = contribution;
}

CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_get_contribution(LocationId, SyncScope scope,
                                                                std::uint64_t item_index) {
  const std::span<WorkItem> scope_items =
      current_group->get_scope_items(scope, launch_state->current_item);
  return item_index < scope_items.size()
             ? scope_items[item_index].published_contributions[static_cast<std::size_t>(scope)]
             : kPoisonedValue;
}

CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_shuffle(LocationId location_id,
                                                       std::uint64_t contribution,
                                                       std::uint32_t lane) {
  WorkItem& item = current_group->get_current_item();
  item.contribution = contribution;
  item.uniform_argument = lane;
  current_group->suspend_work_item(WorkItemState::at_shuffle, location_id);
  return item.shuffle_result;
}

}  // namespace clstrict
