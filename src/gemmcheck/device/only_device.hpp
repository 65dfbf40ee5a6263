// Makes one device the only one that the ICD loader lists, in this process and in its children. The
// loader reads the environment once, so these functions must precede its first use.
#pragma once

#include <string>

#include "device/device.hpp"

namespace gemmcheck {

// `name` is one of kStrictProfiles.
void expose_only_strict_device(const std::string& name);

// Selects a device as select_device() does, and hides all others. Throws an InputError or a
// SetupError.
ComputeDevice open_as_only_device(const std::string& selector);

}  // namespace gemmcheck
