#include "instructions/ptx_address.hpp"

#include "addresses.hpp"
#include "runtime/segments.hpp"
#include "string_utils.hpp"

namespace clstrict {

PtxAddress::PtxAddress(const PtxStatement& statement, std::size_t operand_index,
                       std::string_view state_space)
    : instruction_name_(statement.get_name()),
      terms_(statement.get_address(operand_index)),
      is_shared_(state_space.starts_with("shared")),
      is_global_(state_space == "global") {}

std::uint64_t PtxAddress::resolve_pointer(const LaneState& lane) const {
  std::uint64_t pointer = 0;
  for (const RegisterIndex term : terms_) {
    pointer += lane.registers[term];
  }
  const MemorySegment& segment = get_segment(pointer);
  if (&segment == segment_table.segments.data()) {
    return is_shared_ ? segment_table.widen_local_address(pointer) : pointer;
  }
  const bool is_local = segment.address_space == AddressSpace::local;
  if (is_shared_ ? !is_local
                 : is_global_ && (is_local || segment.address_space == AddressSpace::private_)) {
    report_lane_finding(
        lane, CLSTRICT_OUT_OF_BOUNDS,
        concat_strings({"passes a pointer to ", segment.name, " to ", instruction_name_,
                        ", which requires ", is_shared_ ? "local" : "global", " memory"}));
  }
  return pointer;
}

}  // namespace clstrict
