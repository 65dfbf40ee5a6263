#include "runtime/undefined_contents.hpp"

#include <algorithm>
#include <span>

#include "runtime/access_messages.hpp"
#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// Arithmetic preserves the payload of a NaN, but not its sign.
bool is_poison(const std::byte* bytes, std::size_t size) {
  constexpr std::byte kSignBit{0x80};
  return (bytes[size - 1] | kSignBit) == std::byte{kPoison} &&
         std::ranges::all_of(std::span(bytes, size - 1),
                             [](std::byte byte) { return byte == std::byte{kPoison}; });
}

std::optional<UninitializedRead> find_uninitialized_local_read() {
  for (const MemorySegment& segment : segment_table.segments) {
    if (segment.address_space == AddressSpace::local) {
      if (const auto read =
              RaceDetector::find_unwritten_read({segment.shadow, kLocalMemory, 0, segment.size})) {
        return UninitializedRead{read->previous.record.line, &segment, read->offset};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_undefined_contents(const MemoryBinding& binding) {
  const StorageState& state = *binding.state;
  return !state.mapped_regions.empty() ||
         (!state.is_written_by_kernel && (binding.is_write_only || !state.is_written_by_host));
}

// A write-only buffer may hold a kernel's partial results, as with split-K, so only a read of what
// no kernel has written is reported.
void check_buffer_state(const MemoryAccess& access, const std::byte* bytes) {
  const MemorySegment& segment = get_segment(access.pointer);
  const StorageState& state = *segment.binding->state;
  const bool is_write = (access.flags & AccessRecord::kWrite) != 0;
  for (const MappedRegion& region : state.mapped_regions) {
    if ((is_write || region.is_for_writing) &&
        (region.has_byte(bytes) || region.has_byte(bytes + access.size - 1)) &&
        try_mark_reported(CLSTRICT_RACE, access.location_id)) {
      report_diagnostic(CLSTRICT_RACE, access.location_id,
                        concat_strings({describe_access(access), ", which the host has mapped for ",
                                        region.is_for_writing ? "writing" : "reading"}));
    }
  }
  if (is_write || state.is_written_by_kernel) {
    return;
  }
  if (segment.binding->is_write_only &&
      !RaceDetector::has_write(get_shadow_range(access.pointer, access.size)) &&
      try_mark_reported(CLSTRICT_READ_ONLY, access.location_id)) {
    report_diagnostic(CLSTRICT_READ_ONLY, access.location_id,
                      describe_access(access) + ", which the host created with CL_MEM_WRITE_ONLY",
                      "write-only");
  }
  if (!state.is_written_by_host && is_poison(bytes, access.size)) {
    current_group->uninitialized_read = {access.location_id, &segment,
                                         get_segment_offset(access.pointer)};
  }
}

void check_stored_lanes(const MemoryAccess& access, const std::byte* bytes, const std::byte* value,
                        std::size_t lane_size) {
  for (std::size_t offset = 0; offset < access.size; offset += lane_size) {
    if (is_poison(value + offset, lane_size) && !is_poison(bytes + offset, lane_size) &&
        !current_group->poison_store) {
      current_group->poison_store = {access.location_id, describe_access(access)};
    }
  }
}

// A race or an out-of-bounds read gives poison too, and is the better explanation.
void report_uninitialized_store() {
  const auto& store = current_group->poison_store;
  if (!store || std::ranges::max(launch_state->reported_kinds_by_line) != 0) {
    return;
  }
  const auto read = current_group->uninitialized_read.or_else(find_uninitialized_local_read);
  if (read && try_mark_reported(CLSTRICT_OUT_OF_BOUNDS, store->location_id)) {
    report_diagnostic(
        CLSTRICT_OUT_OF_BOUNDS, store->location_id,
        concat_strings({store->description, ", whose value is uninitialized: its group read byte ",
                        read->offset, " of ", describe_segment(*read->segment), " at ",
                        describe_line(read->location_id, store->location_id),
                        ", which nothing had written"}),
        "uninitialized");
  }
}

}  // namespace clstrict
