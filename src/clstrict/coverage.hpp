// The control-flow coverage of each launch, which clstrict_take_coverage returns to the host.
#pragma once

#include "runtime/launch.hpp"

namespace clstrict {

// Records and clears the counters of a launch that has just run.
void record_launch_coverage(const KernelExecutable& executable, const NdRange& range,
                            cl_ulong source_digest);

void drain_coverage(void (*callback)(const clstrict_coverage*, void*), void* user_data);

}  // namespace clstrict
