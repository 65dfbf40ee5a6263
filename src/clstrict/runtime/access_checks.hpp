// The checked accesses of access_checks.cpp, for atomics and asynchronous copies.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/segments.hpp"

namespace clstrict {

struct MemoryAccess {
  LocationId location_id;
  std::uint64_t pointer;
  std::size_t size;
  std::size_t alignment;
  std::uint16_t flags;  // those of an AccessRecord
  MemoryScope scope = kDeviceScope;
  bool is_by_entire_group = false;
  std::uint64_t pending_copy = 0;
};

// Returns the bytes, which last until the next access. Those that are out of bounds are poison.
const std::byte* read_memory(const MemoryAccess& access);
void write_memory(const MemoryAccess& access, const std::byte* value);
// Ends an access whose `pending_copy` was `copy_id`.
void complete_pending_access(std::uint64_t pointer, std::size_t size, std::uint64_t copy_id);

}  // namespace clstrict
