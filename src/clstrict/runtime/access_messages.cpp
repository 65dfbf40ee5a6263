#include "runtime/access_messages.hpp"

#include <algorithm>

#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

const char* get_access_verb(std::uint16_t flags, bool is_past_tense) {
  if ((flags & AccessRecord::kCopy) != 0) {
    return (flags & AccessRecord::kWrite) != 0
               ? (is_past_tense ? "asynchronously wrote" : "asynchronously writes")
               : (is_past_tense ? "asynchronously read" : "asynchronously reads");
  }
  if ((flags & AccessRecord::kWrite) == 0) {
    return is_past_tense ? "read" : "reads";
  }
  if ((flags & AccessRecord::kAtomic) != 0) {
    return is_past_tense ? "atomically modified" : "atomically modifies";
  }
  return is_past_tense ? "wrote" : "writes";
}

std::string describe_accessor(const MemoryAccess& access) {
  return access.is_by_entire_group
             ? describe_item(AccessRecord::kEntireGroup, launch_state->current_group)
             : describe_current_item();
}

std::string describe_missing_synchronization(const MemoryAccess& access,
                                             const TrackedAccess& previous, MemoryKind kind) {
  constexpr PerMemoryKind<const char*> kFenceNames{"CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE",
                                                   "CLK_IMAGE_MEM_FENCE"};
  if (previous.pending_copy != 0) {
    return "with no wait for that copy between";
  }
  if (previous.record.has_flag(access.flags & AccessRecord::kAtomic)) {
    return "and the memory scope of one of these atomics excludes the other work-item";
  }
  if (!happens_before.is_in_scope(previous.record, kWorkGroupScope)) {
    return concat_strings({"with no synchronization between the work-groups",
                           launch_state->launch.executable.get_metadata().has_atomics
                               ? " (that needs a fence, then atomics on one object, then a fence)"
                               : ""});
  }
  return previous.record.time >= current_group->last_barrier_time
             ? "with no barrier between"
             : concat_strings({"with no barrier between that has ", kFenceNames[kind]});
}

// Line indices are in program order, with each function at its first call. If both accesses follow
// a barrier, and only one of them does so in that order, the other is past the loop's back edge.
std::string describe_loop_iterations(const MemoryAccess& access, AccessRecord previous) {
  const auto barrier_line = static_cast<std::uint16_t>(current_group->last_sync_location);
  const auto current_line = static_cast<std::uint16_t>(access.location_id);
  const auto [first_line, last_line] = std::minmax(current_line, previous.line);
  if (first_line >= barrier_line || last_line <= barrier_line ||
      previous.time < current_group->last_sync_time ||
      !happens_before.is_in_scope(previous, kWorkGroupScope)) {
    return "";
  }
  return concat_strings({"; ", describe_line(first_line, access.location_id),
                         " runs in the next iteration of the loop, after ",
                         describe_line(last_line, access.location_id)});
}

}  // namespace

std::string describe_segment(const MemorySegment& segment) {
  constexpr const char* kAddressSpaceNames[] = {"private", "global", "constant", "local"};
  return concat_strings({segment.name, " (",
                         kAddressSpaceNames[static_cast<int>(segment.address_space)], ", ",
                         segment.size, segment.size == 1 ? " byte)" : " bytes)"});
}

std::string describe_access(const MemoryAccess& access) {
  const MemorySegment& segment = get_segment(access.pointer);
  const std::string start =
      concat_strings({describe_accessor(access), " ", get_access_verb(access.flags, false), " ",
                      access.size, access.size == 1 ? " byte " : " bytes "});
  if (&segment == segment_table.segments.data()) {
    return start + "through a pointer that is null, uninitialized or outside every allocation";
  }
  return concat_strings({start, "at byte ",
                         static_cast<std::int64_t>(get_segment_offset(access.pointer)), " of ",
                         describe_segment(segment)});
}

std::string describe_race(const MemoryAccess& access, const DataRace& race) {
  const MemorySegment& segment = get_segment(access.pointer);
  const AccessRecord previous = race.previous.record;
  return concat_strings(
      {describe_accessor(access), " ", get_access_verb(access.flags, false), " byte ",
       race.offset - segment.origin, " of ", describe_segment(segment), ", which ",
       describe_item(previous.get_item(), happens_before.find_group_index(previous)), " ",
       get_access_verb(previous.item, true), " at ",
       describe_line(previous.line, access.location_id), ", ",
       describe_missing_synchronization(access, race.previous, segment.memory_kind),
       describe_loop_iterations(access, previous)});
}

}  // namespace clstrict
