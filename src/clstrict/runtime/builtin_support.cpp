// The runtime functions for the address space queries of builtins/work_items.cl, and for the
// preconditions of builtins/block_io.cl.
#include <utility>

#include "addresses.hpp"
#include "runtime/launch_state.hpp"
#include "runtime/segments.hpp"
#include "string_utils.hpp"

namespace clstrict {

// An invalid pointer counts as global, so that an access through it is reported.
CLSTRICT_RUNTIME_EXPORT std::uint32_t clstrict_get_address_space(LocationId,
                                                                 std::uint64_t pointer) {
  const std::uint64_t index = get_segment_index(pointer);
  return std::to_underlying(index < segment_table.segments.size()
                                ? segment_table.segments[index].address_space
                                : AddressSpace::global);
}

// `image_write_x` is the byte coordinate of a block write to an image, and 0 for any other access.
CLSTRICT_RUNTIME_EXPORT void clstrict_check_block_access(LocationId location_id,
                                                         std::uint32_t lane_count,
                                                         std::int32_t image_write_x) {
  constexpr int kImageWriteAlignment = 4;
  const std::size_t sub_group_size = launch_state->range.sub_group_size;
  if (lane_count != sub_group_size && try_mark_reported(CLSTRICT_DIVERGENCE, location_id)) {
    report_diagnostic(
        CLSTRICT_DIVERGENCE, location_id,
        concat_strings({describe_current_item(),
                        " calls a block read or write in a partial sub-group of ", lane_count,
                        " work-items, but all ", sub_group_size, " lanes must call it"}));
  }
  if (image_write_x % kImageWriteAlignment != 0 &&
      try_mark_reported(CLSTRICT_MISALIGNED, location_id)) {
    report_diagnostic(CLSTRICT_MISALIGNED, location_id,
                      concat_strings({describe_current_item(),
                                      " writes a block to an image at byte x = ", image_write_x,
                                      ", which is not a multiple of ", kImageWriteAlignment}));
  }
}

}  // namespace clstrict
