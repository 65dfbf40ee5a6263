// Validates a launch against the limits of the emulated GPU. A launch that exceeds one fails with
// the status that the GPU would return, and with a CLSTRICT_CANNOT_RUN that names the limit.
#pragma once

#include "api/objects.hpp"

namespace clstrict {

// Checks `range` and the kernel's arguments that are set.
void validate_launch(const NdRange& range, cl_kernel kernel, cl_device_id device);

// Checks the variables of a compiled kernel.
void validate_variable_sizes(const KernelMetadata& metadata, const KernelSignature& signature,
                             const GpuProfile& profile);

}  // namespace clstrict
