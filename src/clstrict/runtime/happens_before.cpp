#include "runtime/happens_before.hpp"

#include <algorithm>
#include <bit>

namespace clstrict {
namespace {

constexpr std::array kSharedScopes{kSubGroupScope, kWorkGroupScope, kDeviceScope};

}  // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a global keeps the fast path short
HappensBefore happens_before;

void HappensBefore::start_launch(std::size_t sub_group_size, bool has_atomics) {
  *this = {};
  sub_group_shift_ = std::countr_zero(sub_group_size);
  has_atomics_ = has_atomics;
}

void HappensBefore::start_group(std::size_t slot, std::size_t group_index, std::size_t item_count) {
  groups_.resize(std::max(groups_.size(), slot + 1));
  group_ = &groups_[slot];
  group_->index = group_index;
  advance_clock();
  time_slices_.push_back({time_, group_->index});
  group_->start_time = time_;
  advance_clock();  // leaves a time of this group that precedes all of its accesses
  group_->item_count = item_count;
  group_->barrier_times.fill(time_);
  group_->sub_group_barrier_times.assign(((item_count - 1) >> sub_group_shift_) + 1, {});
  group_->item_sets.assign(has_atomics_ ? item_count : 0, {});
  group_->unshared_kinds = 0;
  update_sync_times();
}

void HappensBefore::switch_to_group(std::size_t slot) {
  if (std::exchange(group_, &groups_[slot]) != &groups_[slot]) {
    advance_clock();
    time_slices_.push_back({time_, group_->index});
    update_sync_times();
  }
}

void HappensBefore::update_sync_times() {
  for (const MemoryKind kind : kMemoryKinds) {
    const std::uint32_t start_time = kind == kLocalMemory ? 0 : time_slices_.back().start_time;
    sync_times_[kind] = {start_time, std::max(start_time, group_->barrier_times[kind]), 0};
  }
}

void HappensBefore::switch_to_item(std::size_t item) {
  item_ = item;
  for (const MemoryKind kind : kMemoryKinds) {
    sync_times_[kind].sub_group_barrier =
        group_->sub_group_barrier_times[item >> sub_group_shift_][kind];
  }
}

void HappensBefore::record_barrier(std::uint32_t fences) {
  advance_clock();
  for (const MemoryKind kind : kMemoryKinds) {
    group_->barrier_times[kind] = has_fence(fences, kind) ? time_ : group_->barrier_times[kind];
  }
  update_sync_times();
  share_sets(0, group_->item_count, fences);
  group_->unshared_kinds &= ~fences;
}

void HappensBefore::record_sub_group_barrier(std::size_t first_item, std::uint32_t fences) {
  if (fences != 0) {  // a reduction has none, and must not advance the clock
    advance_clock();
  }
  for (const MemoryKind kind : kMemoryKinds) {
    if (has_fence(fences, kind)) {
      group_->sub_group_barrier_times[first_item >> sub_group_shift_][kind] = time_;
    }
  }
  share_sets(first_item,
             std::min<std::size_t>(get_sub_group_size(), group_->item_count - first_item), fences);
}

// What an atomic has observed passes through a barrier with any flags, as its value can.
void HappensBefore::share_sets(std::size_t first_item, std::size_t item_count,
                               std::uint32_t fences) {
  for (const MemoryKind kind : kMemoryKinds) {
    if (!has_fence(group_->unshared_kinds, kind)) {
      continue;
    }
    const auto share_set = [&](auto select_set) {
      const auto items = std::span(group_->item_sets).subspan(first_item, item_count);
      AccessSet shared_set = 0;
      for (auto& item : items) {
        shared_set = graph_.add_union(shared_set, select_set(item[kind]));
      }
      for (auto& item : items) {
        select_set(item[kind]) = shared_set;
      }
    };
    for (const MemoryScope scope : kSharedScopes) {
      share_set([&](ItemSets& sets) -> AccessSet& { return sets.observed[scope]; });
    }
    if (has_fence(fences, kind)) {
      share_set([&](ItemSets& sets) -> AccessSet& { return sets.acquired; });
      // Within the group, the barrier itself orders all that a fence before it has released.
      for (const MemoryScope scope : {kWorkGroupScope, kDeviceScope}) {
        if (scope == kDeviceScope ? kind != kLocalMemory : item_count < group_->item_count) {
          share_set([&](ItemSets& sets) -> AccessSet& {
            resolve_release(sets.released[scope]);
            return sets.released[scope].set;
          });
        }
      }
    }
  }
}

ReleasePoint HappensBefore::make_release_point(MemoryKind kind) const {
  return {.group = group_->index,
          .item = static_cast<std::uint16_t>(item_),
          .sub_group = static_cast<std::uint16_t>(item_ >> sub_group_shift_),
          .item_time = time_,
          .sub_group_time = sync_times_[kind].sub_group_barrier,
          .group_time = group_->barrier_times[kind]};
}

AccessSet HappensBefore::resolve_release(FenceRelease& release) {
  if (release.point) {
    release = {.set = graph_.add_release(release.set, *release.point), .point = std::nullopt};
  }
  return release.set;
}

void HappensBefore::record_fence(std::uint32_t fences, MemoryOrder order, MemoryScope scope) {
  if (!has_atomics_) {
    return;
  }
  advance_clock();
  group_->unshared_kinds |= fences;
  for (const MemoryKind kind : kMemoryKinds) {
    ItemSets& sets = group_->item_sets[item_][kind];
    const auto scopes = std::span(kSharedScopes).first(has_fence(fences, kind) ? scope : 0);
    for (const MemoryScope inner_scope : scopes.first(has_acquire(order) ? scopes.size() : 0)) {
      sets.acquired = graph_.add_union(sets.acquired, std::exchange(sets.observed[inner_scope], 0));
    }
    for (const MemoryScope inner_scope : scopes.first(has_release(order) ? scopes.size() : 0)) {
      sets.released[inner_scope] = {.set = sets.acquired, .point = make_release_point(kind)};
    }
  }
}

std::uint64_t HappensBefore::make_scope_key(MemoryScope scope) const {
  return make_agent_key(scope, group_->index, item_ >> sub_group_shift_, item_);
}

// An atomic's own order applies to the memory that holds its object, or to all if it is seq_cst.
// A read-modify-write continues the object's release sequence, and a store starts a new one.
void HappensBefore::record_atomic(const AtomicAccess& atomic) {
  if (!has_atomics_) {
    return;
  }
  advance_clock();
  const MemoryScope max_scope =
      std::min(atomic.scope, atomic.kind == kLocalMemory ? kWorkGroupScope : kDeviceScope);
  if (!atomic.is_read) {
    object_sets_.erase(object_sets_.lower_bound({atomic.object, 0}),
                       object_sets_.upper_bound({atomic.object, UINT64_MAX}));
  }
  PerMemoryKind<AccessSet> own_releases{};
  for (const MemoryScope scope : std::span(kSharedScopes).first(max_scope)) {
    const std::pair key(atomic.object, make_scope_key(scope));
    const auto entry = object_sets_.find(key);
    PerMemoryKind<AccessSet> object_sets{};
    if (entry != object_sets_.end()) {
      object_sets = entry->second;
    }
    for (const MemoryKind kind : kMemoryKinds) {
      ItemSets& sets = group_->item_sets[item_][kind];
      const bool has_order =
          kind == atomic.kind || (atomic.order == MemoryOrder::seq_cst && kind != kImageMemory);
      if (object_sets[kind] != 0) {
        AccessSet& target =
            has_order && has_acquire(atomic.order) ? sets.acquired : sets.observed[scope];
        target = graph_.add_union(target, object_sets[kind]);
        group_->unshared_kinds |= 1U << kind;
      }
      if (!atomic.is_write || (kind == kLocalMemory && scope == kDeviceScope)) {
        continue;
      }
      if (has_order && has_release(atomic.order) && own_releases[kind] == 0) {
        own_releases[kind] = graph_.add_release(sets.acquired, make_release_point(kind));
      }
      object_sets[kind] = graph_.add_union(
          object_sets[kind],
          own_releases[kind] != 0 ? own_releases[kind] : resolve_release(sets.released[scope]));
    }
    if (atomic.is_write && std::ranges::max(object_sets) != 0) {
      object_sets_[key] = object_sets;
    }
  }
}

std::size_t HappensBefore::find_group_index(AccessRecord record) const {
  return record.time >= time_slices_.back().start_time
             ? group_->index
             : std::ranges::upper_bound(time_slices_, record.time, {}, &TimeSlice::start_time)[-1]
                   .group_index;
}

bool HappensBefore::is_in_scope(AccessRecord previous, MemoryScope scope) const {
  return scope == kDeviceScope ||
         make_agent_key(scope, find_group_index(previous), previous.get_item() >> sub_group_shift_,
                        previous.get_item()) == make_scope_key(scope);
}

bool HappensBefore::is_ordered(AccessRecord previous, MemoryKind kind, unsigned item) {
  if (previous.time == 0 || (kind == kLocalMemory && previous.time < get_barrier_time(kind))) {
    return true;
  }
  const std::size_t group_index = find_group_index(previous);
  if (group_index == group_->index) {
    const bool is_same_sub_group = (previous.get_item() ^ item) >> sub_group_shift_ == 0 ||
                                   group_->item_count <= get_sub_group_size();
    if (previous.time < get_barrier_time(kind) || previous.get_item() == item ||
        previous.get_item() == AccessRecord::kEntireGroup || group_->item_count == 1 ||
        (is_same_sub_group && previous.time < sync_times_[kind].sub_group_barrier)) {
      return true;
    }
  }
  return has_atomics_ && graph_.has_access(group_->item_sets[item_][kind].acquired, previous,
                                           group_index, previous.get_item() >> sub_group_shift_);
}

}  // namespace clstrict
