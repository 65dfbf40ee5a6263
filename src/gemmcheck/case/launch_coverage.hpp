// The control flow of one launch on the strict device. clstrict.h defines the members.
#pragma once

#include <cstdint>
#include <vector>

#include "support/index.hpp"

namespace gemmcheck {

struct ConditionCoverage {
  bool was_false;
  bool was_true;
  Index left;
  Index right;
  Index modulus;
};

struct LoopCoverage {
  Index trip_count;       // -1 if the loop was not reached
  Index condition_index;  // -1 if its header has no condition
  bool is_cooperative;
};

struct LaunchCoverage {
  std::uint64_t code_digest = 0;
  Index sub_group_size = 0;    // 0 if the kernel calls no sub-group function
  std::vector<Index> range{};  // the global and local sizes
  double seconds = 0;          // a deterministic estimate
  std::vector<ConditionCoverage> conditions{};
  std::vector<LoopCoverage> loops{};
  std::uint64_t source_digest = 0;
};

}  // namespace gemmcheck
