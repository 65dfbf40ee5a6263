// The terms of OpenCL's memory model, and the record of one access.
#pragma once

#include <array>
#include <cstdint>

namespace clstrict {

// What a fence orders. Each value is the index of a bit in the flags of barrier().
enum MemoryKind : std::uint8_t { kLocalMemory, kGlobalMemory, kImageMemory };
inline constexpr std::array kMemoryKinds{kLocalMemory, kGlobalMemory, kImageMemory};

template <class T>
using PerMemoryKind = std::array<T, kMemoryKinds.size()>;

constexpr bool has_fence(std::uint32_t fences, MemoryKind kind) {
  return (fences >> kind & 1) != 0;
}

// In ascending order. builtins/common.cl has this enum too.
enum MemoryScope : std::uint8_t { kWorkItemScope, kSubGroupScope, kWorkGroupScope, kDeviceScope };

// The values of clang's memory_order.
enum class MemoryOrder : std::uint8_t { relaxed, acquire = 2, release, acq_rel, seq_cst };

constexpr bool has_acquire(MemoryOrder order) {
  return order != MemoryOrder::relaxed && order != MemoryOrder::release;
}

constexpr bool has_release(MemoryOrder order) {
  return order >= MemoryOrder::release;
}

// One access, as stored in shadow memory.
struct alignas(8) AccessRecord {
  static constexpr std::uint16_t kAtomic = 1 << 15;  // or a volatile read
  static constexpr std::uint16_t kWrite = 1 << 14;
  static constexpr std::uint16_t kSilent = 1 << 13;  // a write that conflicts only as a read does
  static constexpr std::uint16_t kCompareExchange = 1 << 12;
  static constexpr std::uint16_t kCopy = 1 << 11;  // by an asynchronous copy
  static constexpr std::uint16_t kItemMask = kCopy - 1;
  // In place of a work-item, for a copy by the entire work-group. No group has more work-items.
  static constexpr std::uint16_t kEntireGroup = 1024;

  unsigned get_item() const { return item & kItemMask; }
  unsigned get_flags() const { return item & ~kItemMask; }
  bool has_flag(std::uint16_t flag) const { return (item & flag) != 0; }

  std::uint32_t time;  // 0 for never
  std::uint16_t item;  // with the flags above
  std::uint16_t line;
};

}  // namespace clstrict
