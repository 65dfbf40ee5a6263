// The happens-before relation of the current launch. A logical clock advances at each barrier,
// fence and atomic, and whenever another work-group runs, so a time also identifies a group.
//
// An earlier access happens before the current work-item's if it is that work-item's own; or
// precedes a barrier that both passed with a fence for that memory; or was released to an atomic
// object that the work-item has since acquired, with scopes that include both.
//
// OpenCL C 1.2 has only relaxed atomics. Its idiom is that each work-item has a fence and then a
// barrier, and one of them modifies the flag. So a barrier passes on what a fence has released, and
// likewise what an atomic has read for a later fence to acquire.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/memory_model.hpp"
#include "runtime/release_graph.hpp"

namespace clstrict {

// An atomic or a volatile read, as far as it synchronizes.
struct AtomicAccess {
  const std::byte* object;
  MemoryKind kind;  // of the object
  MemoryOrder order;
  MemoryScope scope;
  bool is_read, is_write;
};

class HappensBefore {
 public:
  void start_launch(std::size_t sub_group_size, bool has_atomics);
  // A slot holds the state of one resident work-group. start_group() also switches to it.
  void start_group(std::size_t slot, std::size_t group_index, std::size_t item_count);
  void switch_to_group(std::size_t slot);
  void switch_to_item(std::size_t item);

  void record_barrier(std::uint32_t fences);
  void record_sub_group_barrier(std::size_t first_item, std::uint32_t fences);
  void record_fence(std::uint32_t fences, MemoryOrder order, MemoryScope scope);
  void record_atomic(const AtomicAccess& atomic);

  // The clock has 32 bits, and each time slice and each release takes memory.
  bool is_at_capacity() const {
    return time_ == UINT32_MAX || time_slices_.size() + graph_.get_node_count() > kMaxEventCount;
  }

  std::uint32_t get_time() const { return time_; }
  unsigned get_item() const { return item_; }
  unsigned get_sub_group_size() const { return 1U << sub_group_shift_; }
  // Of the group's last barrier with a fence for `kind`, or else of its start.
  std::uint32_t get_barrier_time(MemoryKind kind) const { return group_->barrier_times[kind]; }
  std::uint32_t get_group_start_time() const { return group_->start_time; }
  std::size_t find_group_index(AccessRecord record) const;

  // The inline test for the common cases. It may return false for an access that is ordered.
  bool is_trivially_ordered(AccessRecord previous, MemoryKind kind) const {
    const SyncTimes& times = sync_times_[kind];
    if (previous.time < times.barrier) {
      return previous.time >= times.time_slice_start || previous.time == 0;
    }
    const unsigned item_id_xor = previous.get_item() ^ item_;
    return item_id_xor == 0 ||
           (previous.time < times.sub_group_barrier && item_id_xor >> sub_group_shift_ == 0);
  }
  // Whether `previous` happens before an access by `item`: the current work-item, or kEntireGroup.
  bool is_ordered(AccessRecord previous, MemoryKind kind, unsigned item);
  // Whether `previous` was made by a work-item that shares `scope` with the current one.
  bool is_in_scope(AccessRecord previous, MemoryScope scope) const;

  static constexpr std::size_t kMaxEventCount = 1 << 25;

 private:
  template <class T>
  using PerScope = std::array<T, kDeviceScope + 1>;

  // What a work-item's relaxed atomic writes release. A fence only sets `point`, so that it costs
  // no node unless a write follows.
  struct FenceRelease {
    AccessSet set = 0;
    std::optional<ReleasePoint> point;
  };

  // Of one work-item and one kind of memory.
  struct ItemSets {
    AccessSet acquired = 0;
    PerScope<AccessSet> observed{};  // by relaxed atomic reads, for a fence to acquire
    PerScope<FenceRelease> released{};
  };

  struct GroupState {
    std::uint32_t index = 0;
    std::size_t item_count = 0;
    std::uint32_t start_time = 0;
    PerMemoryKind<std::uint32_t> barrier_times{};
    std::vector<PerMemoryKind<std::uint32_t>> sub_group_barrier_times;
    std::vector<PerMemoryKind<ItemSets>> item_sets;  // empty if the kernel has no atomics
    std::uint32_t unshared_kinds = 0;  // as fence flags: where the work-items' sets may differ
  };

  struct SyncTimes {
    std::uint32_t time_slice_start;   // earlier accesses may be other groups'; 0 for local memory
    std::uint32_t barrier;            // at least `time_slice_start`
    std::uint32_t sub_group_barrier;  // of the current work-item
  };

  struct TimeSlice {
    std::uint32_t start_time, group_index;
  };

  void advance_clock() { time_ += time_ < UINT32_MAX ? 1 : 0; }
  void update_sync_times();
  ReleasePoint make_release_point(MemoryKind kind) const;
  AccessSet resolve_release(FenceRelease& release);
  void share_sets(std::size_t first_item, std::size_t item_count, std::uint32_t fences);
  std::uint64_t make_scope_key(MemoryScope scope) const;

  std::uint32_t time_ = 0;
  unsigned item_ = 0;
  unsigned sub_group_shift_ = 0;
  PerMemoryKind<SyncTimes> sync_times_{};
  GroupState* group_ = nullptr;
  bool has_atomics_ = false;
  std::deque<GroupState> groups_;  // by slot
  std::vector<TimeSlice> time_slices_;
  ReleaseGraph graph_;
  // What the release sequence of each atomic object holds, for each scope's work-items.
  std::map<std::pair<const std::byte*, std::uint64_t>, PerMemoryKind<AccessSet>> object_sets_;
};

extern HappensBefore happens_before;

}  // namespace clstrict
