// The segments of the current launch, as addresses.hpp describes them. access_checks.cpp checks the
// accesses to them.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "addresses.hpp"
#include "runtime/launch.hpp"
#include "runtime/race_detector.hpp"

namespace clstrict {

// The alignment makes the size a power of two, so indexing the table is a shift.
struct alignas(64) MemorySegment {
  bool is_in_bounds(std::uint64_t offset, std::size_t access_size) const {
    return offset <= size && access_size <= size - offset;
  }

  std::uint64_t address = 0;   // of its start, as the kernel sees it
  std::byte* bytes = nullptr;  // null for a private variable, which is in each work-item's frame
  std::size_t size = 0;
  std::size_t fast_path_size = 0;  // `size`, or 0 if every access needs check_buffer_state()
  ShadowMemory::ShadowPage* shadow = nullptr;  // null while no access can race
  std::size_t origin = 0;                      // in the shadow, or in the frame
  AddressSpace address_space = AddressSpace::global;
  MemoryKind memory_kind = kGlobalMemory;
  bool is_writable = true;
  std::uint32_t alignment = kMaxAlignment;  // that the program may assume of the start
  const MemoryBinding* binding = nullptr;
  std::string name;
};

class SegmentTable {
 public:
  // Returns the arguments for the kernel's entry point.
  const std::byte* bind_arguments(const KernelLaunch& launch);
  // Each slot has the local memory of one resident work-group.
  void start_group(std::size_t slot);
  void switch_to_group(std::size_t slot);
  void end_launch() const;

  // Enables race detection for every segment that shares the storage of `binding`.
  void enable_race_detection(const MemoryBinding& binding);

  // The pointer whose low 32 bits are those of `address`, into the local segment that they
  // identify. Null if there is none.
  std::uint64_t widen_local_address(std::uint64_t address) const;

  std::vector<MemorySegment> segments;
  std::size_t segment_count = 0;
  std::byte* frame = nullptr;  // of the current work-item
  std::size_t frame_bytes = 0;
  std::uint64_t out_of_bounds_count = 0;

 private:
  struct LocalVariable {
    std::size_t segment_index;
    std::vector<std::byte> bytes;
    ShadowMemory shadow;
  };

  std::uint64_t add_segment(MemorySegment segment);
  std::uint64_t add_local_segment(const std::string& name, std::size_t size,
                                  std::uint32_t alignment);
  std::uint64_t add_buffer_segment(const KernelParameter& parameter, const MemoryBinding& binding,
                                   std::uint32_t alignment = kMaxAlignment);

  std::vector<std::byte> arguments_;
  std::deque<MemoryBinding> global_variables_;
  std::deque<std::vector<std::byte>> struct_arguments_;
  std::deque<std::vector<LocalVariable>> local_memories_;  // by slot
  std::map<const std::byte*, ShadowMemory> shadows_;       // by storage address
};

extern SegmentTable segment_table;

// An invalid pointer has the null pointer's segment.
inline MemorySegment& get_segment(std::uint64_t pointer) {
  return segment_table.segments[get_segment_index(pointer) < segment_table.segment_count
                                    ? get_segment_index(pointer)
                                    : 0];
}

// A negative offset wraps around, and so exceeds any size.
inline std::uint64_t get_segment_offset(std::uint64_t pointer) {
  return pointer - get_segment(pointer).address;
}

inline std::byte* get_host_address(const MemorySegment& segment, std::uint64_t offset) {
  return (segment.address_space == AddressSpace::private_ ? segment_table.frame + segment.origin
                                                          : segment.bytes) +
         offset;
}

inline ShadowRange get_shadow_range(std::uint64_t pointer, std::size_t size) {
  const MemorySegment& segment = get_segment(pointer);
  return {segment.shadow, segment.memory_kind, segment.origin + get_segment_offset(pointer), size};
}

// A checked read, which returns the host address of the bytes, and a checked write. Kernels call
// both, and so do the image functions and printf.
CLSTRICT_RUNTIME_EXPORT const std::byte* clstrict_read(LocationId location_id,
                                                       std::uint64_t pointer, std::size_t size,
                                                       std::size_t alignment);
CLSTRICT_RUNTIME_EXPORT void clstrict_write(LocationId location_id, std::uint64_t pointer,
                                            std::size_t size, std::size_t alignment,
                                            const std::byte* value);

}  // namespace clstrict
