// A resident work-group. It runs its work-items, and suspends each at a barrier, a collective
// function or a shuffle until the others arrive. At such a synchronization point, each work-item
// contributes a value. A work-item also yields before each atomic, so that others can contend.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/async_copies.hpp"
#include "runtime/fibers.hpp"
#include "runtime/launch_state.hpp"
#include "runtime/poll_history.hpp"
#include "runtime/segments.hpp"

namespace clstrict {

// builtins/common.cl has this enum too, with the members in the same order.
enum class SyncScope : std::uint32_t { work_group, sub_group };

enum class WorkItemState : std::uint8_t {
  ready,
  yielded,
  at_group_barrier,
  at_sub_group_barrier,
  at_shuffle,
  returned
};

struct WorkItem {
  Size3 id;
  WorkItemState state;
  LocationId location_id;      // of the synchronization point
  std::uint64_t contribution;  // for the other work-items
  // Must be equal in all work-items. For a shuffle, it is the source lane instead.
  std::uint64_t uniform_argument;
  std::uint32_t fences;
  std::uint64_t shuffle_result;
  std::array<std::uint64_t, 2> published_contributions;  // by scope
  InputRead last_input;
};

// How a work-item has fared with its atomics and volatile reads.
struct ContentionState {
  PollHistory polls;
  unsigned failure_count = 0;  // since it last modified memory atomically
  unsigned yield_waivers = 0;  // how many more times it continues where it would yield
};

struct UninitializedRead {
  LocationId location_id;
  const MemorySegment* segment;
  std::size_t offset;
};

struct PoisonStore {
  LocationId location_id;
  std::string description;
};

class WorkGroup {
 public:
  // A slot identifies the fibers, the local memory and the other state of a resident group.
  WorkGroup(std::size_t group_slot, FiberPool& fibers);

  void start_group(std::size_t group_index);
  // Runs until each work-item has yielded, has returned, or waits for one that has yielded.
  void run_time_slice();
  bool is_finished() const { return yielded_count_ == 0; }
  // If all work-items that have yielded are spin-waiting, returns the first of them.
  const WorkItem* find_spinning_item() const;
  std::uint64_t get_repeat_count(const WorkItem& item) const;

  WorkItem& get_current_item() { return items[launch_state->current_item]; }
  std::span<WorkItem> get_scope_items(SyncScope scope, std::size_t item_index);
  void suspend_work_item(WorkItemState state, LocationId location_id);
  // Waits for all work-items of the group, which must pass the same `uniform_argument`. Returns
  // true in the first one that continues. It orders no accesses.
  bool join_work_items(LocationId location_id, std::uint64_t uniform_argument);
  // Returns true in the first work-item that continues after a barrier.
  bool claim_release();

  // Call these before and after an atomic or a volatile read of `pointer`, which gives `value`.
  void yield_before_poll(LocationId location_id);
  void record_poll(std::uint64_t pointer, std::uint64_t value, bool is_failed_exchange);
  // Call it instead of record_poll() if an atomic has changed memory.
  void record_modification();

  const std::size_t slot;
  std::size_t index = 0;  // the linear id
  Size3 id{}, size{};
  std::vector<WorkItem> items;
  AsyncCopies copies;
  // See undefined_contents.hpp.
  std::optional<UninitializedRead> uninitialized_read;  // of a buffer
  std::optional<PoisonStore> poison_store;
  // Where the work-items last waited for each other, and the time at which they continued.
  LocationId last_sync_location = 0;
  std::uint32_t last_sync_time = 0;
  std::uint32_t last_barrier_time = 0;  // of a barrier with any fence

 private:
  ContentionState& get_contention_state();
  void run_sub_group(std::span<WorkItem> lanes);
  void resume_work_item(WorkItem& item);
  bool try_release_barrier(std::span<WorkItem> waiting, SyncScope scope);
  bool try_release_shuffle(std::span<WorkItem> lanes);
  void report_divergence(const WorkItem& waiting, const WorkItem& other, SyncScope scope) const;

  FiberPool& fibers_;
  std::vector<ContentionState> contention_states_;  // by work-item; empty until one polls
  std::size_t yielded_count_ = 0;
  bool is_release_unclaimed_ = false;
};

// The group that is running.
extern WorkGroup* current_group;

// FNV-1a over 64-bit words, for the arguments that all work-items must pass alike.
inline std::uint64_t add_to_hash(std::uint64_t hash, std::uint64_t value) {
  return (hash ^ value) * 0x100000001b3;
}

// builtins/common.cl documents these two.
CLSTRICT_RUNTIME_EXPORT std::uint32_t clstrict_synchronize(LocationId location_id, SyncScope scope,
                                                           std::uint32_t fences,
                                                           std::uint64_t uniform_argument,
                                                           std::uint64_t contribution);
CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_shuffle(LocationId location_id,
                                                       std::uint64_t contribution,
                                                       std::uint32_t lane);

}  // namespace clstrict
