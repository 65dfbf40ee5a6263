// The checks on each memory access of a kernel. These functions dominate a launch's time, so they
// have a fast path for valid accesses, and leave the rest to check_access().
//
// An out-of-bounds access does not abort the launch. Bytes outside the segment read as poison and
// are never written, so that the host also sees any later findings.
#include "runtime/access_checks.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

#include "addresses.hpp"
#include "runtime/access_messages.hpp"
#include "runtime/undefined_contents.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// A launch is aborted after this many out-of-bounds accesses. The kernel is then probably in a loop
// that on a GPU only a memory fault would end.
constexpr std::uint64_t kMaxOutOfBoundsAccesses = 1 << 22;

void check_alignment(const MemoryAccess& access) {
  const MemorySegment& segment = get_segment(access.pointer);
  if ((access.pointer & (access.alignment - 1)) == 0 || &segment == segment_table.segments.data() ||
      !try_mark_reported(CLSTRICT_MISALIGNED, access.location_id)) {
    return;
  }
  report_diagnostic(
      CLSTRICT_MISALIGNED, access.location_id,
      concat_strings({describe_access(access), ", which is not aligned to ", access.alignment,
                      " bytes as the type requires",
                      access.alignment <= segment.alignment
                          ? ""
                          : concat_strings({": the declaration of ", segment.name,
                                            " aligns it to only ", segment.alignment})}));
}

bool check_bounds(const MemoryAccess& access) {
  const MemorySegment& segment = get_segment(access.pointer);
  const std::uint64_t offset = get_segment_offset(access.pointer);
  if (segment.is_in_bounds(offset, access.size)) {
    return true;
  }
  if (try_mark_reported(CLSTRICT_OUT_OF_BOUNDS, access.location_id)) {
    report_diagnostic(
        CLSTRICT_OUT_OF_BOUNDS, access.location_id,
        describe_access(access) + (&segment == segment_table.segments.data() ? ""
                                   : static_cast<std::int64_t>(offset) < 0   ? ", before its start"
                                                                             : ", past its end"));
  }
  if (++segment_table.out_of_bounds_count > kMaxOutOfBoundsAccesses ||
      access.size > kMaxOutOfBoundsAccesses) {
    abort_launch();
  }
  return false;
}

void check_races(const MemoryAccess& access, const std::byte* old_bytes, const std::byte* value) {
  AccessRecord record = RaceDetector::make_access_record(access.location_id, access.flags);
  if (access.is_by_entire_group) {
    record.item = AccessRecord::kEntireGroup | access.flags;
  }
  const auto race = race_detector.check_access(
      get_shadow_range(access.pointer, access.size), {record, access.scope, access.pending_copy},
      access.pointer, old_bytes, access.flags == AccessRecord::kWrite ? value : nullptr);
  if (race && try_mark_reported(CLSTRICT_RACE, access.location_id)) {
    report_diagnostic(CLSTRICT_RACE, access.location_id, describe_race(access, *race));
  }
}

// Returns the host address, or null if the access must be suppressed. `value` is what a write
// stores.
std::byte* check_access(const MemoryAccess& access, const std::byte* value) {
  if (access.size == 0) {
    return nullptr;
  }
  check_alignment(access);
  if (!check_bounds(access)) {
    return nullptr;
  }
  const MemorySegment& segment = get_segment(access.pointer);
  if ((access.flags & AccessRecord::kWrite) != 0 && !segment.is_writable) {
    if (try_mark_reported(CLSTRICT_READ_ONLY, access.location_id)) {
      report_diagnostic(
          CLSTRICT_READ_ONLY, access.location_id,
          describe_access(access) + (segment.address_space == AddressSpace::constant
                                         ? ", which is constant"
                                         : ", which the host created with CL_MEM_READ_ONLY"));
    }
    return nullptr;
  }
  if ((access.flags & AccessRecord::kWrite) != 0 && segment.binding != nullptr &&
      segment.shadow == nullptr) {
    segment_table.enable_race_detection(*segment.binding);
  }
  std::byte* bytes = get_host_address(segment, get_segment_offset(access.pointer));
  if (segment.fast_path_size == 0) {
    check_buffer_state(access, bytes);
  }
  if (segment.shadow != nullptr) {
    check_races(access, bytes, value);
  }
  if ((access.flags & AccessRecord::kWrite) == 0 && segment.binding != nullptr) {
    race_detector.record_input(access.pointer);
  }
  return bytes;
}

// Calls `copy` with the index in the access, and the host address, of each byte that is in bounds.
template <class Copy>
void for_each_byte_in_bounds(const MemoryAccess& access, Copy copy) {
  const MemorySegment& segment = get_segment(access.pointer);
  for (std::size_t index = 0; index < access.size; ++index) {
    if (const std::uint64_t offset = get_segment_offset(access.pointer) + index;
        offset < segment.size) {
      copy(index, get_host_address(segment, offset));
    }
  }
}

[[gnu::noinline]] const std::byte* read_slow_path(LocationId location_id, std::uint64_t pointer,
                                                  std::size_t size, std::size_t alignment) {
  return read_memory({location_id, pointer, size, alignment, 0});
}

[[gnu::noinline]] void write_slow_path(LocationId location_id, std::uint64_t pointer,
                                       std::size_t size, std::size_t alignment,
                                       const std::byte* value) {
  write_memory({location_id, pointer, size, alignment, AccessRecord::kWrite}, value);
}

// Whether the fast path may handle an access at `offset`.
[[gnu::always_inline]] inline bool is_valid_access(const MemorySegment& segment,
                                                   std::uint64_t offset, std::size_t size,
                                                   std::size_t alignment) {
  return offset < segment.fast_path_size && size <= segment.fast_path_size - offset &&
         ((segment.address + offset) & (alignment - 1)) == 0;
}

// The `Size` of an access is std::size_t, or a FixedSize for the most common ones.
template <std::size_t kSize>
using FixedSize = std::integral_constant<std::size_t, kSize>;

// Whether `try_record` accepts all shadow cells of an access. The cells must exist and lie within
// the access, and a FixedSize must have exactly one.
template <class Size, class TryRecord>
[[gnu::always_inline]] inline bool try_record_cells(const MemorySegment& segment,
                                                    std::uint64_t offset, Size size,
                                                    TryRecord try_record) {
  const ShadowMemory::ShadowPage& page =
      segment.shadow[(segment.origin + offset) >> ShadowMemory::kPageShift];
  const std::size_t start = (segment.origin + offset) % ShadowMemory::kPageBytes;
  if constexpr (std::is_integral_v<Size>) {
    return ((start | size) & (page.cell_bytes - 1)) == 0 &&
           start + size <= ShadowMemory::kPageBytes &&
           std::ranges::all_of(
               std::span(page.cells + (start >> page.cell_shift), size >> page.cell_shift),
               try_record);
  } else {
    return page.cell_bytes == size && start % size == 0 && try_record(page.cells[start / size]);
  }
}

// For a valid read of a segment with shadow memory. It is a separate function so that its caller
// saves no registers.
template <class Size>
[[gnu::noinline, gnu::flatten]] const std::byte* read_shadowed(LocationId location_id,
                                                               std::uint64_t pointer,
                                                               const MemorySegment& segment,
                                                               std::uint64_t offset, Size size) {
  const auto try_record = [&](MemoryKind kind) {
    return try_record_cells(segment, offset, size, [&](ShadowCell& cell) {
      return (kind == kLocalMemory && race_detector.try_record_local_read(cell, location_id)) ||
             RaceDetector::try_record_read(cell, location_id, kind);
    });
  };
  if (segment.memory_kind != kLocalMemory) {
    race_detector.record_input(pointer);
  }
  if (segment.memory_kind == kGlobalMemory ? try_record(kGlobalMemory)
                                           : try_record(segment.memory_kind)) {
    return segment.bytes + offset;
  }
  return std::is_integral_v<Size>
             ? read_slow_path(location_id, pointer, size, 1)
             : read_shadowed<std::size_t>(location_id, pointer, segment, offset, size);
}

template <class Size>
[[gnu::always_inline]] inline const std::byte* read_bytes(LocationId location_id,
                                                          std::uint64_t pointer, Size size,
                                                          std::size_t alignment) {
  const MemorySegment& segment = get_segment(pointer);
  const std::uint64_t offset = pointer - segment.address;
  if (size == 0 || !is_valid_access(segment, offset, size, alignment)) {
    return read_slow_path(location_id, pointer, size, alignment);
  }
  if (segment.shadow == nullptr) {
    if (segment.address_space != AddressSpace::private_) {
      race_detector.record_input(pointer);
    }
    return get_host_address(segment, offset);
  }
  if (!std::is_integral_v<Size> && segment.memory_kind == kLocalMemory &&
      try_record_cells(segment, offset, size, [&](ShadowCell& cell) {
        return race_detector.try_record_local_read(cell, location_id);
      })) {
    return segment.bytes + offset;
  }
  return read_shadowed(location_id, pointer, segment, offset, size);
}

template <class Size>
[[gnu::noinline, gnu::flatten]] void write_bytes(LocationId location_id, std::uint64_t pointer,
                                                 Size size, std::size_t alignment,
                                                 const std::byte* value) {
  const MemorySegment& segment = get_segment(pointer);
  const std::uint64_t offset = pointer - segment.address;
  const auto try_record = [&] {
    if (segment.shadow == nullptr || !segment.is_writable) {
      return segment.address_space == AddressSpace::private_;
    }
    return try_record_cells(segment, offset, size, [&](ShadowCell& cell) {
      return !(race_detector.is_write_back(cell.write, pointer) &&
               std::memcmp(segment.bytes + offset, value, size) == 0) &&
             RaceDetector::try_record_write(cell, location_id, segment.memory_kind);
    });
  };
  if (size > 0 && is_valid_access(segment, offset, size, alignment) && try_record()) {
    std::memmove(get_host_address(segment, offset), value, size);
  } else if constexpr (std::is_integral_v<Size>) {
    write_slow_path(location_id, pointer, size, alignment, value);
  } else {
    write_bytes<std::size_t>(location_id, pointer, size, alignment, value);
  }
}

}  // namespace

const std::byte* read_memory(const MemoryAccess& access) {
  if (const std::byte* bytes = check_access(access, nullptr)) {
    return bytes;
  }
  auto& poisoned_copy = get_singleton<std::vector<std::byte>>();
  poisoned_copy.assign(access.size, std::byte{kPoison});
  for_each_byte_in_bounds(
      access, [&](std::size_t index, std::byte* byte) { poisoned_copy[index] = *byte; });
  return poisoned_copy.data();
}

void write_memory(const MemoryAccess& access, const std::byte* value) {
  if (std::byte* bytes = check_access(access, value)) {
    std::memmove(bytes, value, access.size);
  } else if (get_segment(access.pointer).is_writable) {
    for_each_byte_in_bounds(access,
                            [&](std::size_t index, std::byte* byte) { *byte = value[index]; });
  }
}

void complete_pending_access(std::uint64_t pointer, std::size_t size, std::uint64_t copy_id) {
  const MemorySegment& segment = get_segment(pointer);
  if (segment.shadow != nullptr && segment.is_in_bounds(get_segment_offset(pointer), size)) {
    race_detector.complete_copy(get_shadow_range(pointer, size), copy_id);
  }
}

[[gnu::flatten]] const std::byte* clstrict_read(LocationId location_id, std::uint64_t pointer,
                                                std::size_t size, std::size_t alignment) {
  return size == 4    ? read_bytes(location_id, pointer, FixedSize<4>(), alignment)
         : size == 16 ? read_bytes(location_id, pointer, FixedSize<16>(), alignment)
         : size == 2  ? read_bytes(location_id, pointer, FixedSize<2>(), alignment)
                      : read_bytes(location_id, pointer, size, alignment);
}

void clstrict_write(LocationId location_id, std::uint64_t pointer, std::size_t size,
                    std::size_t alignment, const std::byte* value) {
  return size == 4    ? write_bytes(location_id, pointer, FixedSize<4>(), alignment, value)
         : size == 16 ? write_bytes(location_id, pointer, FixedSize<16>(), alignment, value)
                      : write_bytes(location_id, pointer, size, alignment, value);
}

// A store of floating-point lanes that may be to a buffer.
CLSTRICT_RUNTIME_EXPORT void clstrict_write_floats(LocationId location_id, std::uint64_t pointer,
                                                   std::size_t size, std::size_t alignment,
                                                   const std::byte* value, std::size_t lane_size) {
  const MemorySegment& segment = get_segment(pointer);
  if (segment.binding != nullptr && segment.is_in_bounds(get_segment_offset(pointer), size)) {
    check_stored_lanes({location_id, pointer, size, alignment, AccessRecord::kWrite},
                       segment.bytes + get_segment_offset(pointer), value, lane_size);
  }
  clstrict_write(location_id, pointer, size, alignment, value);
}

CLSTRICT_RUNTIME_EXPORT void clstrict_memset(LocationId location_id, std::uint64_t pointer,
                                             std::size_t size, std::size_t alignment, int byte) {
  const MemorySegment& segment = get_segment(pointer);
  if (segment.address_space == AddressSpace::private_ &&
      segment.is_in_bounds(get_segment_offset(pointer), size)) {
    std::memset(get_host_address(segment, get_segment_offset(pointer)), byte, size);
  } else if (check_bounds({location_id, pointer, size, alignment, AccessRecord::kWrite})) {
    auto& value = get_singleton<std::vector<std::byte>>();
    value.assign(size, static_cast<std::byte>(byte));
    write_slow_path(location_id, pointer, size, alignment, value.data());
  }
}

CLSTRICT_RUNTIME_EXPORT void clstrict_check_alignment(LocationId location_id, std::uint64_t pointer,
                                                      std::size_t size, std::size_t alignment,
                                                      std::uint32_t is_write) {
  if ((pointer & (alignment - 1)) != 0) {
    check_alignment(
        {location_id, pointer, size, alignment, is_write != 0 ? AccessRecord::kWrite : uint16_t{}});
  }
}

// A non-escaping variable is on the host stack, so an invalid access to it must abort the launch.
CLSTRICT_RUNTIME_EXPORT void clstrict_abort_on_invalid_access(LocationId location_id,
                                                              std::uint64_t pointer,
                                                              std::size_t size,
                                                              std::size_t alignment,
                                                              std::uint32_t is_write) {
  const MemoryAccess access{location_id, pointer, size, alignment,
                            is_write != 0 ? AccessRecord::kWrite : uint16_t{}};
  check_alignment(access);
  check_bounds(access);
  abort_launch();
}

CLSTRICT_RUNTIME_EXPORT void clstrict_abort_on_invalid_index(LocationId location_id,
                                                             std::int64_t index,
                                                             std::int64_t length,
                                                             std::uint64_t array_pointer) {
  if (try_mark_reported(CLSTRICT_OUT_OF_BOUNDS, location_id)) {
    report_diagnostic(
        CLSTRICT_OUT_OF_BOUNDS, location_id,
        array_pointer == 0
            ? concat_strings(
                  {describe_current_item(), " uses component ", index, " of a vector of ", length})
            : concat_strings({describe_current_item(), " uses index ", index, " of an array of ",
                              length, " in ", describe_segment(get_segment(array_pointer))}));
  }
  abort_launch();
}

}  // namespace clstrict
