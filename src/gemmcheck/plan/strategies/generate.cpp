#include "plan/strategies/generate.hpp"

#include "plan/cost.hpp"
#include "plan/coverage.hpp"
#include "plan/strategies/strategies.hpp"

namespace gemmcheck {
namespace {

double count_fmas(const Case& test_case) {
  return to_double(test_case.m) * to_double(test_case.n) * to_double(test_case.k) *
         to_double(test_case.get_product_count());
}

// The coverage gain does not count values, block codes, routings or individual sizes, which
// directed data, the boundary strategies and the smallest cases sweep.
bool is_sweep_case(const PlannedCase& planned_case) {
  constexpr double kMaxCoveringFmas = 1e5;
  constexpr double kMaxBoundaryFmas = 1e7;
  const Case& test_case = planned_case.test_case;
  const bool is_covering_case =
      std::ranges::contains(get_size_regions(), planned_case.reason, &SizeRegion::name);
  return is_directed(test_case.data) || planned_case.reason == kExpertStrategyName ||
         (has_blocks(test_case.type) &&
          count_fmas(test_case) <= (is_covering_case ? kMaxCoveringFmas : kMaxBoundaryFmas));
}

// Conditions such as `m >= 1024` make every case large, and many work-items slow. If `cases` then
// exceed `budget`, keeps those with the highest coverage gain per cost that fit.
void trim_to_budget(const TierBudget& budget, const Capabilities& capabilities,
                    std::vector<PlannedCase>& cases) {
  // Kept regardless of cost, so that some combinations are covered.
  constexpr std::size_t kMinKeptCases = 4;
  const auto get_budget_fractions = [&](const PlannedCase& planned_case) {
    const Case& test_case = planned_case.test_case;
    return std::pair(count_fmas(test_case) /
                         (has_blocks(test_case.type) ? budget.max_block_fmas : budget.max_fmas),
                     estimate_seconds(test_case, capabilities) / budget.max_seconds);
  };
  double fma_fraction = 0;
  double time_fraction = 0;
  const auto try_reserve_budget = [&](const PlannedCase& planned_case, double limit = 1) {
    const auto [fmas, seconds] = get_budget_fractions(planned_case);
    const bool is_within_budget = fma_fraction + fmas <= limit && time_fraction + seconds <= limit;
    fma_fraction += is_within_budget ? fmas : 0;
    time_fraction += is_within_budget ? seconds : 0;
    return is_within_budget;
  };
  if (std::ranges::all_of(cases, try_reserve_budget)) {
    return;
  }
  fma_fraction = time_fraction = 0;
  sort_by_coverage_gain(cases, capabilities);
  // Degenerate cases are the cheapest, and must not displace the others.
  std::ranges::stable_partition(
      cases, [](const PlannedCase& planned_case) { return planned_case.test_case.reads_inputs(); });
  std::vector<PlannedCase> kept;
  // Sweeps get a part of the budget first, directed data and routings before the others.
  constexpr double kMaxSweepFraction = 0.45;
  std::vector<bool> is_reserved(cases.size());
  for (const bool is_first_pass : {true, false}) {
    for (std::size_t index = 0; index < cases.size(); ++index) {
      if (is_sweep_case(cases[index]) &&
          (is_directed(cases[index].test_case.data) ||
           cases[index].reason == kExpertStrategyName) == is_first_pass) {
        is_reserved[index] = try_reserve_budget(cases[index], kMaxSweepFraction);
      }
    }
  }
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (is_reserved[index] || try_reserve_budget(cases[index]) || kept.size() < kMinKeptCases) {
      kept.push_back(cases[index]);
    }
  }
  cases = std::move(kept);
}

}  // namespace

std::vector<PlannedCase> generate_cases(Tier tier, const Capabilities& capabilities, Index run_seed,
                                        std::span<const Case> examples) {
  using NamedStrategy = std::pair<std::string_view, void (*)(GenerationStrategy&)>;
  constexpr NamedStrategy kBoundaryStrategies[] = {{"contract", add_api_contract_cases},
                                                   {"remainders", add_remainder_cases},
                                                   {"thresholds", add_threshold_cases},
                                                   {"huge-strides", add_large_stride_cases},
                                                   {"far-sizes", add_large_dimension_cases},
                                                   {"cubes", add_large_square_cases},
                                                   {"families", add_size_family_cases},
                                                   {"path-scalars", add_path_scalar_cases},
                                                   {"formats", add_format_cases},
                                                   {"precision", add_precision_cases},
                                                   {"vectors", add_gemv_cases},
                                                   {"groups", add_grouped_batch_cases},
                                                   {kExpertStrategyName, add_expert_cases},
                                                   {kDirectedStrategyName, add_directed_cases}};
  std::vector<PlannedCase> added;
  const TierBudget budget = get_tier_budget(tier);
  for (const SizeRegion& region : get_size_regions()) {
    GenerationStrategy strategy(region.name, tier, capabilities, added);
    add_covering_cases(strategy, region, budget.covering_seconds);
  }
  for (const auto& [name, add] : kBoundaryStrategies) {
    GenerationStrategy strategy(name, tier, capabilities, added);
    add(strategy);
  }
  GenerationStrategy strategy(kSeededStrategyName, tier, capabilities, added, run_seed);
  for (const SizeRegion& region : get_size_regions()) {
    add_covering_cases(strategy, region, budget.seeded_seconds);
  }
  constexpr std::string_view kVariantStrategyName = "variants";
  GenerationStrategy variant_strategy(kVariantStrategyName, tier, capabilities, added);
  add_variant_cases(variant_strategy, examples);
  if (!capabilities.interface.conditions.empty() || !capabilities.hints.variants.empty() ||
      !capabilities.hints.global_sizes.empty()) {
    trim_to_budget(budget, capabilities, added);
  }
  for (const Case& example : examples) {
    added.push_back({example, kVariantStrategyName, true});
  }
  return added;
}

}  // namespace gemmcheck
