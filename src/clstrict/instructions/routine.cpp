#include "instructions/routine.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "instructions/intel_functions.hpp"
#include "instructions/ptx_decoder.hpp"
#include "runtime/launch_state.hpp"
#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {

VendorRoutine decode_routine(const VendorCall& call) {
  return call.is_assembly ? decode_ptx(call)
                          : VendorRoutine{.operand_register_count = call.register_count,
                                          .operations = {decode_intel_function(call)}};
}

void report_lane_finding(const LaneState& lane, clstrict_kind kind, const std::string& predicate) {
  if (try_mark_reported(kind, lane.location_id)) {
    report_diagnostic(kind, lane.location_id,
                      concat_strings({describe_current_item(), " ", predicate}));
  }
}

std::uint64_t hash_arguments(std::initializer_list<std::uint64_t> arguments) {
  return std::ranges::fold_left(arguments, 0, add_to_hash);
}

std::span<LaneState* const> CollectiveInstruction::gather_lanes(
    LaneState& lane, std::uint64_t uniform_argument) const {
  lane.has_result = false;
  clstrict_synchronize(lane.location_id, SyncScope::sub_group, is_load ? kBufferFences : 0,
                       hash_arguments({lane.operation_index, uniform_argument}),
                       reinterpret_cast<std::uintptr_t>(&lane));
  if (lane.has_result || launch_state->is_termination_check) {
    return {};
  }
  auto& lanes = get_singleton<std::vector<LaneState*>>();
  lanes.clear();
  for (const WorkItem& item :
       current_group->get_scope_items(SyncScope::sub_group, launch_state->current_item)) {
    const std::uint64_t address =
        item.published_contributions[std::to_underlying(SyncScope::sub_group)];
    lanes.emplace_back(std::bit_cast<LaneState*>(address))->has_result = true;
  }
  if (lanes.size() != lane_count) {
    report_lane_finding(lane, CLSTRICT_DIVERGENCE,
                        concat_strings({"executes ", name, " in a sub-group of ", lanes.size(),
                                        " work-items, but it requires ", lane_count}));
    abort_launch();
  }
  return lanes;
}

// `operands` is the register block of the call, whose outputs this function overwrites.
CLSTRICT_RUNTIME_EXPORT void clstrict_run_routine(LocationId location_id, std::uint64_t index,
                                                  std::uint64_t* operands) {
  const VendorRoutine& routine = launch_state->launch.executable.get_routine(index);
  LaneState lane;
  lane.location_id = location_id;
  lane.lane_id = launch_state->current_item & (launch_state->range.sub_group_size - 1);
  std::ranges::copy(routine.constants_and_temporaries,
                    std::copy_n(operands, routine.operand_register_count, lane.registers.begin()));
  for (lane.operation_index = 0; lane.operation_index < routine.operations.size();
       ++lane.operation_index) {
    routine.operations[lane.operation_index](lane);
  }
  std::copy_n(lane.registers.begin(), routine.operand_register_count, operands);
}

}  // namespace clstrict
