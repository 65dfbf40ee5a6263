// Detects data races: two accesses to one byte by different work-items, of which at least one is a
// write, that are not both atomic within each other's scope, and that happens_before.hpp does not
// order. A race is detected in whatever order the two ran, and whether or not it changed the
// result. Each granule of memory has a shadow cell with the accesses that a later one could race
// with.
//
// Two kinds of write are silent, and conflict only as reads do: one that duplicates a concurrent
// write, and a write-back of the value that is already there. A value that is loaded anew and
// happens to be equal is no write-back, so repeated or stale data hides no race.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "mapped_memory.hpp"
#include "runtime/happens_before.hpp"
#include "runtime/launch_state.hpp"

namespace clstrict {

// If a granule's accesses do not fit here, `write` is kOverflowMarker, and `read.time` is the index
// of their list.
struct ShadowCell {
  AccessRecord write;
  // If several work-items have read since a barrier, two reads are kept, from different sub-groups
  // if possible. The next write is then unordered with at least one of them.
  AccessRecord read, other_read;
};

// The shadow memory of one buffer or local array. A page's cells are allocated at its first access,
// each as wide as that access allows, and are split if a narrower access follows.
class ShadowMemory {
 public:
  static constexpr unsigned kPageShift = 9;
  static constexpr std::size_t kPageBytes = std::size_t{1} << kPageShift;
  static constexpr std::size_t kMaxCellBytes = 16;  // a float4

  struct ShadowPage {
    ShadowCell* cells;
    std::uint32_t cell_bytes;  // 0 while there are no cells
    std::uint32_t cell_shift;  // log2(cell_bytes)
  };

  explicit ShadowMemory(std::size_t bytes);

  ShadowPage* get_pages() {
    return pages_.empty() ? reinterpret_cast<ShadowPage*>(lazy_pages_.get_data()) : pages_.data();
  }

 private:
  std::vector<ShadowPage> pages_;
  MappedMemory lazy_pages_;  // instead, for a large buffer
};

// An access, with the attributes that a shadow cell has no space for.
struct TrackedAccess {
  AccessRecord record;
  MemoryScope scope = kDeviceScope;  // of an atomic
  std::uint64_t pending_copy = 0;    // the id of an asynchronous copy, until it is complete
};

struct ShadowRange {
  ShadowMemory::ShadowPage* pages;
  MemoryKind kind;
  std::size_t offset, size;
};

struct DataRace {
  TrackedAccess previous;
  std::size_t offset;  // in the shadow
};

// A work-item's last read of global or constant memory.
struct InputRead {
  std::uint64_t pointer = 0;
  std::uint32_t time = 0;
};

class RaceDetector {
 public:
  void start_launch(bool has_sub_group_barriers);
  void end_launch();
  // Call it after HappensBefore::switch_to_item().
  void switch_to_item(const InputRead& last_input) {
    last_input_ = last_input;
    fast_path_barrier_ =
        has_sub_group_barriers_ ? 0 : happens_before.get_barrier_time(kLocalMemory);
  }

  static AccessRecord make_access_record(LocationId location_id, std::uint16_t flags) {
    return {happens_before.get_time(),
            static_cast<std::uint16_t>(happens_before.get_item() | flags),
            static_cast<std::uint16_t>(location_id)};
  }

  const InputRead& get_last_input() const { return last_input_; }
  void record_input(std::uint64_t pointer) { last_input_ = {pointer, happens_before.get_time()}; }

  // Whether a store to `pointer` of the value that is already there is a write-back. The work-item
  // must have just read that value, or have read no input since its group's `last_write` there.
  bool is_write_back(AccessRecord last_write, std::uint64_t pointer) const {
    return last_input_.pointer == pointer ||
           (last_input_.time <= last_write.time &&
            last_write.time >= happens_before.get_group_start_time());
  }

  // The try_record functions are the inline fast path. They return false to leave
  // an access to check_access(), which may then record it in the same cells again.

  bool try_record_local_read(ShadowCell& cell, LocationId location_id) const {
    if (cell.write.time >= fast_path_barrier_) {
      return false;
    }
    const bool is_second_reader =
        cell.read.time >= fast_path_barrier_ && cell.read.get_item() != happens_before.get_item();
    (is_second_reader ? cell.other_read : cell.read) = make_access_record(location_id, 0);
    return true;
  }

  static bool try_record_read(ShadowCell& cell, LocationId location_id, MemoryKind kind) {
    const AccessRecord current = make_access_record(location_id, 0);
    if (!happens_before.is_trivially_ordered(cell.write, kind)) {
      return false;
    }
    if (happens_before.is_trivially_ordered(cell.read, kind)) {
      cell.read = current;
    } else if (is_second_record_replaceable(cell.read, cell.other_read, kind)) {
      cell.other_read = current;
    }
    return true;
  }

  static bool try_record_write(ShadowCell& cell, LocationId location_id, MemoryKind kind) {
    const bool is_safe = happens_before.is_trivially_ordered(cell.write, kind) &&
                         happens_before.is_trivially_ordered(cell.read, kind) &&
                         happens_before.is_trivially_ordered(cell.other_read, kind);
    cell.write = is_safe ? make_access_record(location_id, AccessRecord::kWrite) : cell.write;
    return is_safe;
  }

  // Checks and records any access through `pointer`. `new_bytes` is null, except for a store that
  // may be silent.
  std::optional<DataRace> check_access(const ShadowRange& range, const TrackedAccess& current,
                                       std::uint64_t pointer, const std::byte* old_bytes,
                                       const std::byte* new_bytes);
  // The accesses of that copy in `range` become ordinary ones, made at the current time.
  void complete_copy(const ShadowRange& range, std::uint64_t copy_id);

  // Whether this launch has written the first byte of `range`.
  static bool has_write(const ShadowRange& range);
  // A read by the current group of local memory that the group has not written.
  static std::optional<DataRace> find_unwritten_read(const ShadowRange& range);

 private:
  using AccessList = std::vector<TrackedAccess>;

  // No access is trivially ordered after it, so the fast path needs no test for it.
  static constexpr AccessRecord kOverflowMarker{UINT32_MAX, AccessRecord::kItemMask, 0};

  static bool is_second_record_replaceable(AccessRecord first, AccessRecord second,
                                           MemoryKind kind) {
    return (first.get_item() ^ second.get_item()) < happens_before.get_sub_group_size() ||
           second.time < happens_before.get_barrier_time(kind);
  }

  static bool has_overflow(const ShadowCell& cell) {
    return cell.write.item == kOverflowMarker.item;
  }

  static const ShadowCell* find_cell(const ShadowRange& range, std::size_t offset);
  template <class Visit>
  void for_each_cell(const ShadowRange& range, Visit visit);
  void load_accesses(const ShadowCell& cell, MemoryKind kind);
  void store_accesses(ShadowCell& cell);
  void add_access(const TrackedAccess& current, MemoryKind kind);
  std::optional<TrackedAccess> find_conflict(const TrackedAccess& current, MemoryKind kind) const;
  bool try_record_silent_write(TrackedAccess current, MemoryKind kind, std::uint64_t pointer);
  void split_cells(ShadowMemory::ShadowPage& page, unsigned cell_shift);

  // Without sub-group barriers, a cell of local memory may keep any two of its readers, which is
  // faster. This is then the time of the last barrier for local memory, and otherwise 0.
  std::uint32_t fast_path_barrier_ = 0;
  bool has_sub_group_barriers_ = false;
  InputRead last_input_;  // of the current work-item
  AccessList accesses_;   // of the cell that is being checked
  std::vector<AccessList> overflow_lists_;
  std::vector<std::uint32_t> free_list_indices_;
  std::vector<std::unique_ptr<ShadowCell[]>> blocks_;  // the arena for the pages' cells
  std::size_t allocated_cell_count_ = 0;
};

extern RaceDetector race_detector;

}  // namespace clstrict
