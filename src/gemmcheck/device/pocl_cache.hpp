// PoCL compiles each kernel into its cache directory, and loads it from there. If that directory is
// full, read-only, noexec or damaged, PoCL fails the build or crashes, which would look like the
// kernel's fault.
#pragma once

#include <string_view>

namespace gemmcheck {

// Sets POCL_CACHE_DIR to a private directory on another file system, if PoCL's own is unusable and
// there is one. Call it before the first OpenCL call.
void relocate_unusable_pocl_cache();

// Whether a process's last output shows a crash while PoCL built or loaded a kernel.
bool may_be_pocl_cache_crash(std::string_view output);

// For the processes that start after this call.
void disable_pocl_cache();

}  // namespace gemmcheck
