// Queries the value of `sub_group_size` in a description's expressions. A device without
// sub-groups gives its preferred multiple of the work-group size instead.
#pragma once

#include <CL/opencl.hpp>

#include "support/index.hpp"

namespace gemmcheck {

// `context` has one device.
Index query_sub_group_size(const cl::Kernel& kernel, const cl::Context& context);

// The size for a kernel that requires none.
Index query_default_sub_group_size(const cl::Context& context);

}  // namespace gemmcheck
