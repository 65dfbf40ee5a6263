// The state of the current launch, and the functions with which a check reports a finding or aborts
// the launch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/launch.hpp"
#include "runtime/schedule.hpp"

// Exports a function to compiled kernels, for compiler/instrumenter/ or builtins/.
#define CLSTRICT_RUNTIME_EXPORT extern "C" __attribute__((visibility("default")))

namespace clstrict {

// A source line and a call stack hash, as compiler/instrumenter/module_instrumenter.hpp describes.
using LocationId = std::uint64_t;

class FiberPool;

struct LaunchState {
  explicit LaunchState(const KernelLaunch& kernel_launch);

  // The last group in a dimension may be smaller than the others.
  Size3 get_group_size(const Size3& id) const;

  const KernelLaunch& launch;
  const NdRange& range;
  Schedule schedule;
  Size3 group_count{};
  const std::byte* arguments = nullptr;  // for the kernel's entry point
  FiberPool* fibers = nullptr;           // of the current group
  // Counts the events that could end a spin-wait: atomic modifications, and returns.
  std::uint64_t progress_epoch = 0;
  std::size_t current_group = 0;                      // linear id
  std::size_t current_item = 0;                       // linear id in the group
  std::vector<std::uint16_t> reported_kinds_by_line;  // a bit for each clstrict_kind
  bool is_aborted = false;
  bool is_checked = true;
  // The budget is exhausted, and one work-item continues without synchronizing, to test whether it
  // terminates.
  bool is_termination_check = false;
};

// Null between launches.
extern LaunchState* launch_state;

// The id of a work-item or a work-group, from its linear id.
Size3 delinearize_id(std::size_t linear_id, const Size3& size);

// Marks `kind` as reported at this line in this launch. Returns false if it already was, since a
// faulty line may run millions of times.
bool try_mark_reported(clstrict_kind kind, LocationId location_id);
void report_diagnostic(clstrict_kind kind, LocationId location_id, const std::string& message,
                       const char* kind_name = nullptr);

// Suspends the current work-item's fiber permanently, and ends the launch. No destructor runs.
[[noreturn]] void abort_launch();

// Joins one value for each dimension of the launch.
std::string join_dimensions(const Size3& values, std::string_view separator);
// Such as "work-item (3, 0) of group (1, 0)". `item` and `group` are linear ids; `item` may be
// AccessRecord::kEntireGroup.
std::string describe_item(std::size_t item, std::size_t group);
std::string describe_current_item();
// Such as "line 12", or "file:12" if the file differs from that of `reference_location`.
std::string describe_line(LocationId location_id, LocationId reference_location);

}  // namespace clstrict
