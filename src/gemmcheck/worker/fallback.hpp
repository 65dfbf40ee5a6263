// Fallback to the strict device when the default device cannot build a kernel.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gemmcheck {

// Opens a device, given a --device value. Throws an InputError or a SetupError.
using DeviceOpener = std::function<void(const std::string& device)>;

// Opens `requested_device`. If it is empty, and the default device throws a KernelBuildError, opens
// the first strict device that builds the kernel, and returns a notice of the fallback. If none
// does, throws the default device's error.
std::string open_device_with_fallback(const std::string& requested_device,
                                      const DeviceOpener& open_device);

// Returns run_timing(). Timings on the strict device do not predict a GPU's, so a
// KernelBuildError is rethrown as an InputError instead of causing a fallback.
int run_timing_without_fallback(const std::function<int()>& run_timing);

// Joins the first two lines of `error`, since a compiler's first diagnostic is on the second.
std::string summarize_error(const std::exception& error);

}  // namespace gemmcheck
