// Checks for memory whose contents are undefined for a kernel: what nothing has written, a
// write-only buffer, and a region that the host has mapped.
//
// A read of uninitialized memory is no fault, since edge tiles compute with such values and discard
// the results. It is one if the poison then replaces a defined floating-point value in a buffer.
#pragma once

#include <cstddef>

#include "runtime/access_checks.hpp"

namespace clstrict {

// Whether the accesses to this buffer need check_buffer_state().
bool has_undefined_contents(const MemoryBinding& binding);
// For an access to `bytes` of a buffer, before it is recorded.
void check_buffer_state(const MemoryAccess& access, const std::byte* bytes);
// For a store of `value` to `bytes` of a buffer. Its floating-point lanes have `lane_size` bytes.
void check_stored_lanes(const MemoryAccess& access, const std::byte* bytes, const std::byte* value,
                        std::size_t lane_size);
// Call it when the current group has finished.
void report_uninitialized_store();

}  // namespace clstrict
