#include "runtime/async_copies.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "runtime/access_checks.hpp"
#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// Unique among the resident groups. The ids of one owner are in the order of their tokens.
std::uint64_t make_copy_id(unsigned owner, std::uint32_t token) {
  return std::uint64_t{current_group->slot} << 44 | std::uint64_t{owner} << 32 | token;
}

unsigned get_copy_owner(std::uint64_t copy_id) {
  return copy_id >> 32 & AccessRecord::kItemMask;
}

// The event 0 stands for no copy.
void check_event(LocationId location_id, std::uint64_t event) {
  if (event > current_group->copies.get_token_count(AccessRecord::kEntireGroup)) {
    report_diagnostic(
        CLSTRICT_OUT_OF_BOUNDS, location_id,
        describe_current_item() +
            " passes an event that is uninitialized: no asynchronous copy returned it");
    abort_launch();
  }
}

}  // namespace

void AsyncCopies::begin_copy(LocationId location_id, unsigned owner, std::uint32_t token,
                             const CopyRange& range) {
  const std::uint64_t copy_id = make_copy_id(owner, token);
  MemoryAccess access{.location_id = location_id,
                      .pointer = range.source,
                      .size = std::min(range.source_size, range.size),
                      .alignment = range.alignment,
                      .flags = AccessRecord::kCopy,
                      .is_by_entire_group = owner == AccessRecord::kEntireGroup,
                      .pending_copy = copy_id};
  const std::byte* source_bytes = read_memory(access);
  staging_bytes_.assign(source_bytes, source_bytes + access.size);
  staging_bytes_.resize(range.size);
  access.pointer = range.destination;
  access.size = range.size;
  access.flags |= AccessRecord::kWrite;
  write_memory(access, staging_bytes_.data());
  pending_copies_[copy_id].push_back({location_id, range});
}

void AsyncCopies::complete_copies(unsigned owner, std::uint32_t first_token,
                                  std::uint32_t last_token) {
  const auto first = pending_copies_.lower_bound(make_copy_id(owner, first_token));
  const auto last = pending_copies_.upper_bound(make_copy_id(owner, last_token));
  for (const auto& [copy_id, copies] : std::ranges::subrange(first, last)) {
    for (const auto& [location_id, range] : copies) {
      complete_pending_access(range.source, std::min(range.source_size, range.size), copy_id);
      complete_pending_access(range.destination, range.size, copy_id);
    }
  }
  pending_copies_.erase(first, last);
}

// OpenCL requires a wait for each copy by the entire group. PTX lets a work-item return first.
void AsyncCopies::finish_group() {
  while (!pending_copies_.empty()) {
    const auto& [copy_id, copies] = *pending_copies_.begin();
    const unsigned owner = get_copy_owner(copy_id);
    const LocationId location_id = copies.front().location_id;
    if (owner == AccessRecord::kEntireGroup && try_mark_reported(CLSTRICT_RACE, location_id)) {
      report_diagnostic(CLSTRICT_RACE, location_id,
                        describe_item(owner, current_group->index) +
                            " returns with no wait_group_events for this asynchronous copy");
    }
    complete_copies(owner, 0, UINT32_MAX);
  }
  token_counts_.clear();
}

// async_work_group_strided_copy. `stride` applies to the operand in global memory. An event is a
// token.
CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_begin_group_copy(
    LocationId location_id, std::uint64_t destination, std::uint64_t source,
    std::size_t element_size, std::size_t count, std::size_t stride, std::uint64_t event) {
  const bool is_first = current_group->join_work_items(
      location_id, std::ranges::fold_left(std::array{destination, source, count, stride, event}, 0,
                                          add_to_hash));
  std::uint32_t& event_count = current_group->copies.get_token_count(AccessRecord::kEntireGroup);
  if (is_first) {
    check_event(location_id, event);
    event_count += event == 0 ? 1 : 0;
    const bool is_source_local = get_segment(source).address_space == AddressSpace::local;
    // One range for each element keeps the shadow cells as wide as the elements.
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t local_offset = index * element_size;
      current_group->copies.begin_copy(
          location_id, AccessRecord::kEntireGroup, event == 0 ? event_count : event,
          {.destination = destination + local_offset * (is_source_local ? stride : 1),
           .source = source + local_offset * (is_source_local ? 1 : stride),
           .size = element_size,
           .source_size = element_size,
           .alignment = element_size});
    }
  }
  return event == 0 ? event_count : event;
}

// wait_group_events. It completes the copies for every work-item, and orders no other access.
CLSTRICT_RUNTIME_EXPORT void clstrict_wait_for_events(LocationId location_id, int count,
                                                      std::uint64_t event_list) {
  const auto read_event = [&](int index) {
    std::uint64_t event = 0;
    std::memcpy(&event,
                clstrict_read(location_id, event_list + index * sizeof event, sizeof event, 1),
                sizeof event);
    return event;
  };
  const auto events = std::views::iota(0, std::max(count, 0)) | std::views::transform(read_event);
  if (current_group->join_work_items(location_id,
                                     std::ranges::fold_left(events, count, add_to_hash))) {
    for (const std::uint64_t event : events) {
      check_event(location_id, event);
      current_group->copies.complete_copies(AccessRecord::kEntireGroup, event, event);
    }
    current_group->last_sync_location = location_id;
    current_group->last_sync_time = happens_before.get_time();
  }
}

void begin_item_copy(LocationId location_id, std::uint64_t destination, std::uint64_t source,
                     std::size_t size, std::size_t source_size) {
  const unsigned item = launch_state->current_item;
  current_group->copies.begin_copy(location_id, item,
                                   current_group->copies.get_token_count(item) + 1,
                                   {destination, source, size, source_size, size});
}

void commit_item_copies() {
  ++current_group->copies.get_token_count(launch_state->current_item);
}

void wait_for_item_copies(std::uint32_t pending_count) {
  const unsigned item = launch_state->current_item;
  const std::uint32_t commit_count = current_group->copies.get_token_count(item);
  current_group->copies.complete_copies(item, 0,
                                        commit_count - std::min(commit_count, pending_count));
}

}  // namespace clstrict
