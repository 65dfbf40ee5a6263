#include "runtime/race_detector.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "string_utils.hpp"

namespace clstrict {
namespace {

// Blocks of 1.5 MiB: 24 MiB are retained for the next launch, and one launch may allocate 3 GiB.
constexpr std::size_t kCellsPerBlock = 1 << 16;
constexpr std::size_t kRetainedBlocks = 16;
constexpr std::size_t kMaxBlocks = 2048;

// A larger page table is committed only where the kernel accesses the buffer.
constexpr std::size_t kMaxEagerPageCount = 1 << 13;

bool is_modification(const TrackedAccess& access) {
  return access.record.has_flag(AccessRecord::kWrite) &&
         !access.record.has_flag(AccessRecord::kSilent);
}

bool is_atomic(const TrackedAccess& access) {
  return access.record.has_flag(AccessRecord::kAtomic);
}

bool is_completed_store(const TrackedAccess& access) {
  return is_modification(access) && !is_atomic(access) && access.pending_copy == 0;
}

bool is_ordered_before(const TrackedAccess& previous, const TrackedAccess& current,
                       MemoryKind kind) {
  return previous.pending_copy == 0 &&
         happens_before.is_ordered(previous.record, kind, current.record.get_item());
}

// A compare-and-swap loop starts with a non-atomic read, and is correct whatever that returns.
bool may_race(const TrackedAccess& previous, const TrackedAccess& current) {
  if (!is_modification(previous) && !is_modification(current)) {
    return false;
  }
  if (is_atomic(previous) && is_atomic(current)) {
    return !happens_before.is_in_scope(previous.record, std::min(previous.scope, current.scope));
  }
  return (previous.record.get_flags() != 0 && current.record.get_flags() != 0) ||
         ((previous.record.item | current.record.item) & AccessRecord::kCompareExchange) == 0;
}

}  // namespace

RaceDetector race_detector;

ShadowMemory::ShadowMemory(std::size_t bytes) {
  const std::size_t page_count = (bytes >> kPageShift) + 1;
  if (page_count <= kMaxEagerPageCount) {
    pages_.resize(page_count);
  } else {
    lazy_pages_ = MappedMemory(page_count * sizeof(ShadowPage));
  }
}

void RaceDetector::start_launch(bool has_sub_group_barriers) {
  has_sub_group_barriers_ = has_sub_group_barriers;
  allocated_cell_count_ = 0;
}

void RaceDetector::end_launch() {
  blocks_.resize(std::min(blocks_.size(), kRetainedBlocks));
  overflow_lists_.clear();
  free_list_indices_.clear();
}

// Omits the accesses of earlier groups to their own local memory.
void RaceDetector::load_accesses(const ShadowCell& cell, MemoryKind kind) {
  accesses_.clear();
  const std::uint32_t min_time = kind == kLocalMemory ? happens_before.get_group_start_time() : 1;
  const auto load_access = [&](const TrackedAccess& access) {
    if (access.record.time >= min_time) {
      accesses_.push_back(access);
    }
  };
  if (has_overflow(cell)) {
    std::ranges::for_each(overflow_lists_[cell.read.time], load_access);
  } else {
    for (const AccessRecord record : {cell.write, cell.read, cell.other_read}) {
      load_access({.record = record});
    }
  }
}

void RaceDetector::store_accesses(ShadowCell& cell) {
  ShadowCell compact_cell{};
  const bool is_compact = std::ranges::all_of(accesses_, [&](const TrackedAccess& access) {
    AccessRecord& slot = is_modification(access)       ? compact_cell.write
                         : compact_cell.read.time == 0 ? compact_cell.read
                                                       : compact_cell.other_read;
    return std::exchange(slot, access.record).time == 0 && access.scope == kDeviceScope &&
           access.pending_copy == 0;
  });
  if (is_compact) {
    if (has_overflow(cell)) {
      free_list_indices_.push_back(cell.read.time);
    }
    cell = compact_cell;
    return;
  }
  if (!has_overflow(cell)) {
    if (free_list_indices_.empty()) {
      free_list_indices_.push_back(overflow_lists_.size());
      overflow_lists_.emplace_back();
    }
    cell = {kOverflowMarker, {free_list_indices_.back(), 0, 0}, {}};
    free_list_indices_.pop_back();
  }
  overflow_lists_[cell.read.time] = accesses_;
}

// Drops the accesses that `current` supersedes, and keeps at most two of each type.
void RaceDetector::add_access(const TrackedAccess& current, MemoryKind kind) {
  const auto is_same_type = [&](const TrackedAccess& access) {
    return access.record.get_flags() == current.record.get_flags() &&
           access.scope == current.scope && access.pending_copy == 0 && current.pending_copy == 0;
  };
  const bool is_store = is_modification(current) && !is_atomic(current);
  std::erase_if(accesses_, [&](const TrackedAccess& access) {
    return is_store || (is_same_type(access) && is_ordered_before(access, current, kind));
  });
  if (std::ranges::count_if(accesses_, is_same_type) < 2) {
    return accesses_.push_back(current);
  }
  const auto first = std::ranges::find_if(accesses_, is_same_type);
  const auto second = std::ranges::find_if(first + 1, accesses_.end(), is_same_type);
  if (is_atomic(current) || is_second_record_replaceable(first->record, second->record, kind)) {
    *second = current;
  }
}

// The atomic writes to one object have a total order. So a store that is ordered after an atomic
// follows all earlier atomic writes too, as when the last work-group resets a counter.
std::optional<TrackedAccess> RaceDetector::find_conflict(const TrackedAccess& current,
                                                         MemoryKind kind) const {
  const auto is_overwritten_coherently = [&](const TrackedAccess& previous) {
    return is_completed_store(current) && is_atomic(previous) && is_modification(previous) &&
           std::ranges::any_of(accesses_, [&](const TrackedAccess& later) {
             return is_atomic(later) && later.record.time > previous.record.time &&
                    is_ordered_before(later, current, kind);
           });
  };
  for (const TrackedAccess& previous : accesses_) {
    if (may_race(previous, current) && !is_ordered_before(previous, current, kind) &&
        !is_overwritten_coherently(previous)) {
      return previous;
    }
  }
  return std::nullopt;
}

// For a store of the value that is already there.
bool RaceDetector::try_record_silent_write(TrackedAccess current, MemoryKind kind,
                                           std::uint64_t pointer) {
  if (std::ranges::any_of(accesses_, [&](const TrackedAccess& access) {
        return access.pending_copy != 0 || (is_modification(access) && is_atomic(access));
      })) {
    return false;
  }
  const auto last_write = std::ranges::find_if(accesses_, is_completed_store);
  if (last_write != accesses_.end() &&
      (!is_ordered_before(*last_write, current, kind) ||
       (last_write->record.time >= happens_before.get_barrier_time(kind) &&
        happens_before.is_in_scope(last_write->record, kWorkGroupScope)))) {
    // The duplicate takes the place of the first write, which becomes the silent one.
    std::swap(*last_write, current);
  } else if (!is_write_back(last_write != accesses_.end() ? last_write->record : AccessRecord{},
                            pointer)) {
    return false;
  }
  current.record.item |= AccessRecord::kSilent;
  add_access(current, kind);
  return true;
}

void RaceDetector::split_cells(ShadowMemory::ShadowPage& page, unsigned cell_shift) {
  const std::size_t count = ShadowMemory::kPageBytes >> cell_shift;
  if (allocated_cell_count_ % kCellsPerBlock + count > kCellsPerBlock) {
    allocated_cell_count_ += kCellsPerBlock - allocated_cell_count_ % kCellsPerBlock;
  }
  if (allocated_cell_count_ == blocks_.size() * kCellsPerBlock) {
    ShadowCell* block =
        blocks_.size() < kMaxBlocks ? new (std::nothrow) ShadowCell[kCellsPerBlock] : nullptr;
    if (block == nullptr) {
      report_diagnostic(CLSTRICT_TOO_LARGE, 0,
                        concat_strings({"the launch needs more than the maximum of ",
                                        kMaxBlocks * kCellsPerBlock * sizeof(ShadowCell),
                                        " bytes of shadow memory for race detection"}));
      abort_launch();
    }
    blocks_.emplace_back(block);
  }
  ShadowCell* cells =
      &blocks_[allocated_cell_count_ / kCellsPerBlock][allocated_cell_count_ % kCellsPerBlock];
  allocated_cell_count_ += count;
  for (std::size_t index = 0; index < count; ++index) {
    cells[index] =
        page.cells == nullptr ? ShadowCell{} : page.cells[index >> (page.cell_shift - cell_shift)];
    if (has_overflow(cells[index]) && index % (page.cell_bytes >> cell_shift) != 0) {
      accesses_ = overflow_lists_[cells[index].read.time];
      cells[index] = {};
      store_accesses(cells[index]);
    }
  }
  page = {cells, 1U << cell_shift, cell_shift};
}

// Calls `visit` with the offset in `range` and the size of each cell, to update `accesses_`.
template <class Visit>
void RaceDetector::for_each_cell(const ShadowRange& range, Visit visit) {
  const unsigned max_cell_shift =
      std::countr_zero(range.offset | range.size | ShadowMemory::kMaxCellBytes);
  for (std::size_t offset = 0; offset < range.size;) {
    ShadowMemory::ShadowPage& page =
        range.pages[(range.offset + offset) >> ShadowMemory::kPageShift];
    if (page.cells == nullptr || page.cell_shift > max_cell_shift) {
      split_cells(page, max_cell_shift);
    }
    ShadowCell& cell =
        page.cells[(range.offset + offset) % ShadowMemory::kPageBytes >> page.cell_shift];
    load_accesses(cell, range.kind);
    visit(offset, page.cell_bytes);
    store_accesses(cell);
    offset += page.cell_bytes;
  }
}

std::optional<DataRace> RaceDetector::check_access(const ShadowRange& range,
                                                   const TrackedAccess& current,
                                                   std::uint64_t pointer,
                                                   const std::byte* old_bytes,
                                                   const std::byte* new_bytes) {
  std::optional<DataRace> race;
  for_each_cell(range, [&](std::size_t offset, std::size_t size) {
    if (new_bytes != nullptr && std::memcmp(old_bytes + offset, new_bytes + offset, size) == 0 &&
        try_record_silent_write(current, range.kind, pointer)) {
      return;
    }
    const std::optional<TrackedAccess> conflict = find_conflict(current, range.kind);
    if (conflict && !race) {
      race = {*conflict, range.offset + offset};
    }
    // A write that races is not recorded, so that one fault gives one finding.
    if (!conflict || !is_modification(current)) {
      add_access(current, range.kind);
    }
  });
  return race;
}

const ShadowCell* RaceDetector::find_cell(const ShadowRange& range, std::size_t offset) {
  const std::size_t address = range.offset + offset;
  const ShadowMemory::ShadowPage& page = range.pages[address >> ShadowMemory::kPageShift];
  return page.cells == nullptr ? nullptr
                               : &page.cells[address % ShadowMemory::kPageBytes >> page.cell_shift];
}

bool RaceDetector::has_write(const ShadowRange& range) {
  const ShadowCell* cell = range.pages != nullptr ? find_cell(range, 0) : nullptr;
  return cell != nullptr && cell->write.time != 0;
}

std::optional<DataRace> RaceDetector::find_unwritten_read(const ShadowRange& range) {
  const std::uint32_t start_time = happens_before.get_group_start_time();
  for (std::size_t offset = 0; offset < range.size; ++offset) {
    const ShadowCell* cell = find_cell(range, offset);
    if (cell != nullptr && cell->write.time < start_time && cell->read.time >= start_time) {
      return DataRace{{.record = cell->read}, offset};
    }
  }
  return std::nullopt;
}

// All work-items have waited for a copy by the entire group. In local memory it is dated before the
// last barrier, so that their reads take the fast path.
void RaceDetector::complete_copy(const ShadowRange& range, std::uint64_t copy_id) {
  for_each_cell(range, [&](std::size_t, std::size_t) {
    const auto pending = std::ranges::find(accesses_, copy_id, &TrackedAccess::pending_copy);
    if (pending == accesses_.end()) {
      return;
    }
    AccessRecord record = pending->record;
    record.time = range.kind == kLocalMemory && record.get_item() == AccessRecord::kEntireGroup
                      ? happens_before.get_barrier_time(kLocalMemory) - 1
                      : happens_before.get_time();
    std::erase_if(accesses_,
                  [&](const TrackedAccess& access) { return access.pending_copy == copy_id; });
    add_access({.record = record}, range.kind);
  });
}

}  // namespace clstrict
