// The choices of a launch's schedule, as a pure function of the seed that clstrict.h documents.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace clstrict {

class Schedule {
 public:
  explicit Schedule(std::uint64_t seed) : seed_(seed), state_(seed) {}

  // The linear ids of the work-groups, last to start first. Empty for ascending order.
  std::vector<std::uint32_t> draw_group_stack(std::uint32_t group_count) {
    std::vector<std::uint32_t> stack(seed_ == kAscending ? 0 : group_count);
    for (std::uint32_t index = 0; index < stack.size(); ++index) {
      stack[index] = index;
      std::swap(stack[index], stack[is_random() ? draw_bits() % (index + 1) : index]);
    }
    return stack;
  }

  // Permutes the indices below a power of 2, by XOR with them.
  std::uint64_t draw_order_mask() {
    return is_random() ? draw_bits() : seed_ == kAscending ? 0 : UINT64_MAX;
  }

  // Whether a work-item that has yielded misses the next time slice.
  bool draw_delay() { return is_random() && draw_bits() % 2 == 0; }

 private:
  static constexpr std::uint64_t kAscending = 0;
  static constexpr std::uint64_t kDescending = 1;

  bool is_random() const { return seed_ > kDescending; }

  // SplitMix64.
  std::uint64_t draw_bits() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t seed_;
  std::uint64_t state_;
};

}  // namespace clstrict
