// Recognizes a spin-wait from a work-item's polls: its atomics, and its volatile reads of shared
// memory. A work-item that waits reads the same values from the same addresses periodically, which
// Brent's cycle detection finds in constant space.
#pragma once

#include <cstdint>

namespace clstrict {

class PollHistory {
 public:
  // `epoch` counts the events of the launch that could end a wait.
  void record_poll(std::uint64_t pointer, std::uint64_t value, std::uint64_t epoch) {
    repeat_count_ = get_repeat_count(epoch);
    epoch_ = epoch;
    is_repeat_ = pointer == pointer_ && value == value_;
    if (is_repeat_) {
      ++repeat_count_;
      distance_ = 0;
    } else if (pointer == pointer_ || ++distance_ >= window_) {
      window_ = pointer == pointer_ ? window_ : 2 * window_ + 1;
      pointer_ = pointer;
      value_ = value;
      distance_ = repeat_count_ = 0;
    }
  }

  // The periods of the cycle that the work-item has completed in this `epoch`.
  std::uint64_t get_repeat_count(std::uint64_t epoch) const {
    return epoch == epoch_ ? repeat_count_ : 0;
  }
  // Whether the last poll completed a period.
  bool is_repeat() const { return is_repeat_; }

 private:
  std::uint64_t pointer_ = 0, value_ = 0;    // of the checkpoint
  std::uint64_t distance_ = 0, window_ = 0;  // in polls: since the checkpoint, and until it moves
  std::uint64_t repeat_count_ = 0, epoch_ = 0;
  bool is_repeat_ = false;
};

}  // namespace clstrict
