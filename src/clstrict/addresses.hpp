// A kernel never sees a host address. Each buffer and variable is a segment, and a pointer is
// tagged with the segment's index above an offset:
//
//     63          40 39                         0
//     |   segment   |  origin + offset in bytes |
//
// So a pointer keeps its provenance through any arithmetic or cast, and every access is checked
// against the bounds of that segment only. Segment 0 is the null pointer's. A segment's
// address has exactly the alignment that the kernel declared, so code that inspects it sees that.
//
// The origin is 2^39 + 2^20 segment, plus that alignment. So the low 32 bits, which inline PTX
// takes as the address of local memory, identify the segment too.
#pragma once

#include <cstdint>

namespace clstrict {

// Enough for any positive or negative 32-bit index into an array of the widest type, of 128 bytes.
inline constexpr int kOffsetBits = 40;

inline constexpr int kLocalOffsetBits = 20;

constexpr std::uint64_t get_segment_address(std::uint64_t segment, std::uint64_t alignment) {
  return (segment << kOffsetBits) + (segment << kLocalOffsetBits) +
         (std::uint64_t{1} << (kOffsetBits - 1)) + alignment % (1 << (kLocalOffsetBits - 2));
}

constexpr std::uint64_t get_segment_index(std::uint64_t pointer) {
  return pointer >> kOffsetBits;
}

// Fills uninitialized memory: a NaN in every floating-point type, and -1 in an integer.
inline constexpr unsigned char kPoison = 0xFF;

// A kernel's entry point takes its arguments in an array of slots, each the size of a double16.
inline constexpr std::size_t kArgumentSlotBytes = 128;

}  // namespace clstrict
