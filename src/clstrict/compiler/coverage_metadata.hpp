// The layout of clstrict_coverage_counters, an array of 64-bit counters in an instrumented kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

namespace clstrict {

// The index of the counter that accumulates clstrict_coverage::cost.
inline constexpr std::size_t kCostCounterIndex = 0;

// A condition has these counters for the outcome false, followed by the same for true.
enum class OutcomeCounter : std::uint8_t { is_reached, left_operand, right_operand };
inline constexpr std::size_t kCountersPerOutcome = 3;

struct ConditionMetadata {
  std::size_t first_counter_index;
  std::int64_t modulus;  // as in clstrict_condition
};

struct LoopMetadata {
  std::size_t trip_counter_index;
  std::optional<std::size_t> condition_index;  // of the first condition in the loop's header
  bool is_cooperative;
};

struct CoverageMetadata {
  std::size_t counter_count = kCostCounterIndex + 1;
  std::vector<ConditionMetadata> conditions;
  std::vector<LoopMetadata> loops;
  bool uses_sub_groups = false;
};

inline auto get_fields(CoverageMetadata& self) {
  return std::tie(self.counter_count, self.conditions, self.loops, self.uses_sub_groups);
}

}  // namespace clstrict
