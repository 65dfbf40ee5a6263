// The state of a generation strategy: a seeded case generator, the tier's budget and the output.
#pragma once

#include <vector>

#include "plan/generator.hpp"
#include "plan/plan.hpp"

namespace gemmcheck {

// A tier's limits. Times are modelled seconds (see cost.hpp), chosen so that SHORT takes about 3 s,
// MEDIUM 30 s and FULL 10 minutes. Each limit is the maximum that fits in the tier's time.
struct TierBudget {
  double covering_seconds;  // time for the covering array
  double seeded_seconds;    // time for a second, seed-dependent covering array
  double max_case_seconds;  // does not apply to the large cubes
  Index max_doublings;      // of a region's large dimensions
  int draw_count;           // cases per point of a sweep
  Index max_swept_size;     // every size up to this is swept
  int max_size_log2;        // one dimension exceeds 2 to this power
  Index max_span_bytes;     // the span of an operand with a large ld or offset
  Index max_cube_size;      // m = n = k of the largest cube
  // Conditions can make every case large. These cap the tier's total at 1.5 times the total without
  // conditions.
  double max_fmas;
  double max_seconds;
  // Replaces max_fmas for block formats, whose kernels may decode an element for each FMA.
  double max_block_fmas;
};

constexpr TierBudget get_tier_budget(Tier tier) {
  // clang-format off
  switch (tier) {
    // In member order: covering, seeded and case seconds; doublings; draws; swept size; log2 size;
    // span bytes; cube size; total FMAs and seconds; total FMAs of block formats.
    case Tier::short_: return {1.2,   0,      0.03,     0,        1,    272,       20, 1LL << 27, 1024, 10e9,  4.5, 1.8e9};
    case Tier::medium: return {15,    0,      0.12,     1,        5,    520,       22, 1LL << 30, 2048, 180e9, 45,  180e9};
    case Tier::full:   return {160,   120,    1.5,      2,        24,   1040,      24, 1LL << 36, 4096, 3e12,  900, 3e12};
  }
  // clang-format on
  return {};
}

class GenerationStrategy {
 public:
  // The seed is a hash of `name` and the tier, so changing one strategy does not affect the others'
  // cases. Cases are appended to `added`, with `name` as their reason.
  GenerationStrategy(std::string_view name, Tier target_tier,
                     const Capabilities& target_capabilities, std::vector<PlannedCase>& added,
                     Index run_seed = 0);

  // Adjusts `test_case` to the implementation's conditions and adds it, unless it is invalid or
  // cannot run.
  void add_generated_case(Case test_case);

  // Adds `count` cases that satisfy `constraints`, if any exist. Types are assigned round-robin, so
  // that even a few cases cover several.
  void add_generated_case(const CaseConstraints& constraints, int count);

  // Returns the most common type, for cases too expensive to run in each; nullopt if none can run.
  std::optional<GemmType> get_primary_type() const {
    return types_.empty() ? std::nullopt : std::optional(types_.front());
  }

  const Tier tier;
  const TierBudget budget;
  const Capabilities& capabilities;
  CaseGenerator generator;
  RandomGenerator& random = generator.get_random();

 private:
  std::string_view name_;
  std::vector<PlannedCase>& added_;
  std::vector<GemmType> types_;
  std::size_t rotation_index_ = 0;
};

}  // namespace gemmcheck
