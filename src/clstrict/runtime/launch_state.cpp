#include "runtime/launch_state.hpp"

#include <algorithm>
#include <utility>

#include "runtime/fibers.hpp"
#include "runtime/memory_model.hpp"
#include "string_utils.hpp"

namespace clstrict {

LaunchState* launch_state = nullptr;

namespace {

const SourceLine& get_location_source_line(LocationId location_id) {
  return launch_state->launch.executable.get_metadata()
      .lines[static_cast<std::uint32_t>(location_id)];
}

}  // namespace

LaunchState::LaunchState(const KernelLaunch& kernel_launch)
    : launch(kernel_launch),
      range(kernel_launch.range),
      schedule(kernel_launch.schedule_seed),
      reported_kinds_by_line(kernel_launch.executable.get_metadata().lines.size()) {
  for (std::size_t dimension = 0; dimension < group_count.size(); ++dimension) {
    group_count[dimension] = (range.global[dimension] - 1) / range.local[dimension] + 1;
  }
}

Size3 LaunchState::get_group_size(const Size3& id) const {
  Size3 size{};
  for (std::size_t dimension = 0; dimension < size.size(); ++dimension) {
    size[dimension] = std::min(range.local[dimension],
                               range.global[dimension] - id[dimension] * range.local[dimension]);
  }
  return size;
}

Size3 delinearize_id(std::size_t linear_id, const Size3& size) {
  return {linear_id % size[0], linear_id / size[0] % size[1], linear_id / size[0] / size[1]};
}

std::string join_dimensions(const Size3& values, std::string_view separator) {
  std::string text;
  for (unsigned dimension = 0; dimension < launch_state->range.dimensions; ++dimension) {
    text += concat_strings({dimension == 0 ? "" : separator, values[dimension]});
  }
  return text;
}

bool try_mark_reported(clstrict_kind kind, LocationId location_id) {
  std::uint16_t& reported_kinds =
      launch_state->reported_kinds_by_line[static_cast<std::uint32_t>(location_id)];
  return !launch_state->is_termination_check &&
         (std::exchange(reported_kinds, reported_kinds | 1 << kind) >> kind & 1) == 0;
}

void report_diagnostic(clstrict_kind kind, LocationId location_id, const std::string& message,
                       const char* kind_name) {
  launch_state->is_checked = launch_state->is_checked && CLSTRICT_IS_FINDING(kind);
  record_diagnostic({kind, message, get_location_source_line(location_id), kind_name},
                    launch_state->launch.kernel.name);
}

// During a termination check the other work-items do not run, so an invalid access is not a
// finding.
void abort_launch() {
  launch_state->is_aborted = launch_state->is_aborted || !launch_state->is_termination_check;
  launch_state->fibers->suspend_fiber();
  __builtin_unreachable();
}

std::string describe_item(std::size_t item, std::size_t group) {
  const Size3 group_id = delinearize_id(group, launch_state->group_count);
  if (item == AccessRecord::kEntireGroup) {
    return concat_strings({"group (", join_dimensions(group_id, ", "), ")"});
  }
  return concat_strings(
      {"work-item (",
       join_dimensions(delinearize_id(item, launch_state->get_group_size(group_id)), ", "),
       ") of group (", join_dimensions(group_id, ", "), ")"});
}

std::string describe_current_item() {
  return describe_item(launch_state->current_item, launch_state->current_group);
}

std::string describe_line(LocationId location_id, LocationId reference_location) {
  const SourceLine& line = get_location_source_line(location_id);
  return concat_strings(
      {line.file == get_location_source_line(reference_location).file ? "line " : line.file + ":",
       line.number});
}

}  // namespace clstrict
