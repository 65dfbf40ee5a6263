// The runtime functions for builtins/atomics.cl, for fences, and for volatile reads.
#include <algorithm>
#include <cstring>

#include "runtime/access_checks.hpp"
#include "runtime/work_group.hpp"

namespace clstrict {
namespace {

// builtins/atomics.cl has this enum too, with the members in the same order.
enum class AtomicOperation : std::uint32_t {
  load,
  store,
  update,
  compare_exchange,
  failed_exchange
};

std::uint64_t load_low_bytes(const std::byte* bytes, std::size_t size) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes, std::min(size, sizeof value));
  return value;
}

// Null if the access is out of bounds.
const std::byte* find_object(std::uint64_t pointer, std::size_t size) {
  const MemorySegment& segment = get_segment(pointer);
  return segment.is_in_bounds(get_segment_offset(pointer), size)
             ? get_host_address(segment, get_segment_offset(pointer))
             : nullptr;
}

}  // namespace

// OpenCL C 1.2 has no atomic load. Kernels poll through a volatile pointer instead, so such a read
// counts as a relaxed atomic one.
CLSTRICT_RUNTIME_EXPORT const std::byte* clstrict_read_volatile(LocationId location_id,
                                                                std::uint64_t pointer,
                                                                std::size_t size,
                                                                std::size_t alignment) {
  if (get_segment(pointer).address_space == AddressSpace::private_) {
    return clstrict_read(location_id, pointer, size, alignment);
  }
  current_group->yield_before_poll(location_id);
  const std::byte* bytes =
      read_memory({location_id, pointer, size, alignment, AccessRecord::kAtomic});
  happens_before.record_atomic({.object = bytes,
                                .kind = get_segment(pointer).memory_kind,
                                .order = MemoryOrder::relaxed,
                                .scope = kDeviceScope,
                                .is_read = true,
                                .is_write = false});
  current_group->record_poll(pointer, load_low_bytes(bytes, size), false);
  return bytes;
}

// Returns the object's value. No other work-item runs until clstrict_end_atomic(), which checks the
// access.
CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_begin_atomic(LocationId location_id,
                                                            std::uint64_t pointer,
                                                            std::size_t size) {
  current_group->yield_before_poll(location_id);
  const std::byte* object = find_object(pointer, size);
  return object != nullptr ? load_low_bytes(object, size) : UINT64_MAX;
}

CLSTRICT_RUNTIME_EXPORT void clstrict_end_atomic(LocationId location_id, std::uint64_t pointer,
                                                 std::size_t size, std::uint64_t new_value,
                                                 AtomicOperation operation, std::uint32_t order,
                                                 std::uint32_t scope) {
  const std::byte* object = find_object(pointer, size);
  const std::uint64_t old_value = object != nullptr ? load_low_bytes(object, size) : new_value;
  const bool is_failed_exchange = operation == AtomicOperation::failed_exchange;
  const bool is_write = operation != AtomicOperation::load && !is_failed_exchange;
  MemoryAccess access{
      location_id, pointer, size, size, AccessRecord::kAtomic, static_cast<MemoryScope>(scope)};
  if (is_write) {
    access.flags |= AccessRecord::kWrite;
    access.flags |=
        operation == AtomicOperation::compare_exchange ? AccessRecord::kCompareExchange : 0;
  }
  const auto record_atomic = [&](bool is_release_half) {
    happens_before.record_atomic({.object = object,
                                  .kind = get_segment(pointer).memory_kind,
                                  .order = static_cast<MemoryOrder>(order),
                                  .scope = access.scope,
                                  .is_read = operation != AtomicOperation::store,
                                  .is_write = is_release_half});
  };
  // The access itself follows what it acquires, and precedes what it releases.
  if (operation != AtomicOperation::store && has_acquire(static_cast<MemoryOrder>(order))) {
    record_atomic(false);
  }
  if (is_write) {
    write_memory(access, reinterpret_cast<const std::byte*>(&new_value));
  } else {
    read_memory(access);
  }
  record_atomic(is_write);
  if (is_write && new_value != old_value) {
    current_group->record_modification();
  } else {
    current_group->record_poll(pointer, old_value, is_failed_exchange);
  }
}

CLSTRICT_RUNTIME_EXPORT void clstrict_fence(LocationId, std::uint32_t fences, std::uint32_t order,
                                            std::uint32_t scope) {
  happens_before.record_fence(fences, static_cast<MemoryOrder>(order),
                              static_cast<MemoryScope>(scope));
}

}  // namespace clstrict
