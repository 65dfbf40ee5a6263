#include "search/coverage_map.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "case/fields.hpp"

namespace gemmcheck {
namespace {

// Each trip count up to this one is a separate feature, for pipelines of up to four stages.
constexpr Index kMaxDistinctTripCount = 5;
constexpr int kMaxConditionAttempts = 4;

double compute_operand_distance(const ConditionCoverage& condition) {
  return std::abs(to_double(condition.left) - to_double(condition.right));
}

std::vector<FieldId> list_integer_fields(const Gemm& gemm) {
  std::vector<FieldId> fields(kVariables.begin(), kVariables.end());
  std::erase_if(fields, [&](FieldId field) { return find_integer_member(gemm, field) == nullptr; });
  return fields;
}

void keep_matching_fields(std::vector<FieldId>& fields, const Gemm& gemm, Index operand,
                          Index modulus) {
  std::erase_if(fields, [&](FieldId field) {
    const Index value = get_variable_value(gemm, field);
    return (modulus == 0 ? value : value % modulus) != operand;
  });
}

}  // namespace

void CoverageMap::add_sample(const Case& test_case, double seconds,
                             std::span<const LaunchCoverage> launches) {
  CoverageSample& sample = samples_[hash_case(test_case)];
  sample = {.test_case = test_case, .seconds = seconds, .loops = {}};
  bool adds_coverage = false;
  for (const LaunchCoverage& launch : launches) {
    const auto [kernel, is_new_kernel] =
        kernel_indices_.try_emplace(launch.code_digest, kernel_indices_.size());
    adds_coverage |= is_new_kernel;
    for (std::size_t index = 0; index < launch.conditions.size(); ++index) {
      adds_coverage |= add_condition({kernel->second, index}, launch.conditions[index], sample);
    }
    adds_coverage |= add_loops(kernel->second, launch, sample);
    add_depth(kernel->second, launch, sample);
  }
  if (adds_coverage) {
    corpus_.push_back(&sample);
  }
}

void CoverageMap::DeepestSample::offer_sample(const CoverageSample& candidate,
                                              Index candidate_depth) {
  if (candidate_depth > depth ||
      (candidate_depth == depth && candidate.seconds < sample->seconds)) {
    *this = {.sample = &candidate, .depth = candidate_depth};
  }
}

void CoverageMap::add_depth(std::size_t kernel_index, const LaunchCoverage& launch,
                            const CoverageSample& sample) {
  Index depth = 0;
  for (const LoopCoverage& loop : launch.loops) {
    depth += loop.is_cooperative ? std::clamp<Index>(loop.trip_count, 0, kTargetTripCount) : 0;
  }
  deepest_by_kernel_[kernel_index].offer_sample(sample, depth);
  for (std::size_t index = 0; index < launch.conditions.size(); ++index) {
    for (const bool outcome : {false, true}) {
      if (outcome ? launch.conditions[index].was_true : launch.conditions[index].was_false) {
        deepest_by_outcome_[{{kernel_index, index}, outcome}].offer_sample(sample, depth);
      }
    }
  }
}

bool CoverageMap::add_condition(CoverageSite site, const ConditionCoverage& condition,
                                const CoverageSample& sample) {
  if (!condition.was_false && !condition.was_true) {
    return false;
  }
  const auto [entry, is_new] = conditions_.try_emplace(site);
  auto& [goal, is_covered, is_pending, attempt_count] = entry->second;
  if (is_covered) {
    return false;
  }
  if (is_new) {
    const std::vector<FieldId> fields = list_integer_fields(sample.test_case);
    goal = {.site = site,
            .sample = &sample,
            .condition = condition,
            .left_fields = fields,
            .right_fields = fields};
  }
  is_covered = (condition.was_false || goal.condition.was_false) &&
               (condition.was_true || goal.condition.was_true);
  keep_matching_fields(goal.left_fields, sample.test_case, condition.left, condition.modulus);
  keep_matching_fields(goal.right_fields, sample.test_case, condition.right, condition.modulus);
  ++goal.sample_count;
  goal.has_varying_operands |=
      condition.left != goal.condition.left || condition.right != goal.condition.right;
  if (compute_operand_distance(condition) < compute_operand_distance(goal.condition)) {
    goal.sample = &sample;
    goal.condition = condition;
    is_pending = attempt_count < kMaxConditionAttempts;
  }
  return is_new || is_covered;
}

bool CoverageMap::add_loops(std::size_t kernel_index, const LaunchCoverage& launch,
                            CoverageSample& sample) {
  bool adds_coverage = false;
  std::vector<Index> cooperative_trip_counts;
  for (std::size_t index = 0; index < launch.loops.size(); ++index) {
    const auto& [trip_count, condition_index, is_cooperative] = launch.loops[index];
    if (is_cooperative) {
      cooperative_trip_counts.push_back(std::min(trip_count, kTargetTripCount));
    }
    if (trip_count < 0) {
      continue;
    }
    const CoverageSite site{kernel_index, index};
    LoopObservation observation{.trip_count = trip_count, .exit_operands = std::nullopt};
    if (condition_index >= 0 && launch.conditions[condition_index].was_false) {
      observation.exit_operands = {launch.conditions[condition_index].left,
                                   launch.conditions[condition_index].right};
    }
    sample.loops.try_emplace(site, observation);
    if (const auto state = loops_.find(site);
        state == loops_.end() || trip_count > state->second.trip_count) {
      loops_[site] = {
          .sample = &sample, .trip_count = trip_count, .is_cooperative = is_cooperative};
    }
    if (is_cooperative && trip_count > 1) {
      const CoverageSample*& cheapest = cheapest_repeating_samples_[site];
      cheapest = cheapest == nullptr || sample.seconds < cheapest->seconds ? &sample : cheapest;
    }
    adds_coverage |= trip_counts_.emplace(site, std::min(trip_count, kMaxDistinctTripCount)).second;
  }
  return trip_count_tuples_.emplace(kernel_index, cooperative_trip_counts).second || adds_coverage;
}

const CoverageSample* CoverageMap::find_sample(const Case& test_case) const {
  const auto entry = samples_.find(hash_case(test_case));
  return entry == samples_.end() ? nullptr : &entry->second;
}

std::optional<ConditionGoal> CoverageMap::take_condition_goal() {
  for (auto& [site, state] : conditions_) {
    if (!state.is_covered && std::exchange(state.is_pending, false)) {
      ++state.attempt_count;
      return state.goal;
    }
  }
  return std::nullopt;
}

std::optional<LoopGoal> CoverageMap::take_loop_goal() {
  for (auto& [site, state] : loops_) {
    if (state.trip_count < kTargetTripCount && std::exchange(state.is_pending, false)) {
      return find_loop_goal(site);
    }
  }
  return std::nullopt;
}

std::vector<const CoverageSample*> CoverageMap::list_cheapest_repeating_samples() const {
  return cheapest_repeating_samples_ | std::views::values | std::ranges::to<std::vector>();
}

std::vector<std::pair<const CoverageSample*, Index>> CoverageMap::list_shallow_samples() const {
  std::vector<std::pair<const CoverageSample*, Index>> samples;
  for (const auto& [outcome, deepest] : deepest_by_outcome_) {
    const DeepestSample& kernel = deepest_by_kernel_.at(outcome.first.first);
    const std::pair entry(deepest.sample, kernel.sample->test_case.k);
    if (deepest.depth < kernel.depth && deepest.sample->test_case.k < entry.second &&
        !std::ranges::contains(samples, entry)) {
      samples.push_back(entry);
    }
  }
  std::ranges::stable_sort(samples, {}, [](const auto& entry) { return entry.first->seconds; });
  return samples;
}

std::vector<CoverageSite> CoverageMap::list_uncovered_cooperative_loops() const {
  std::vector<CoverageSite> sites;
  for (const auto& [site, state] : loops_) {
    if (state.is_cooperative && state.trip_count < kTargetTripCount) {
      sites.push_back(site);
    }
  }
  return sites;
}

std::optional<LoopGoal> CoverageMap::find_loop_goal(CoverageSite site) const {
  const LoopState& state = loops_.at(site);
  return state.trip_count < kTargetTripCount
             ? std::optional(LoopGoal{.site = site, .sample = state.sample})
             : std::nullopt;
}

}  // namespace gemmcheck
