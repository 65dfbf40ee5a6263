#include "search/search.hpp"

#include <algorithm>
#include <ranges>

#include "plan/cost.hpp"

namespace gemmcheck {
namespace {

using std::ranges::elements_of;

// The fractions of the budget that each stage may use. The mutations get the rest, and at least
// their fraction.
constexpr double kLadderFraction = 0.2;
constexpr double kNeighbourFraction = 0.12;
constexpr double kThresholdFraction = 0.15;
constexpr double kGoalFraction = 0.25;
constexpr double kLargeLoopFraction = 0.5;
constexpr double kSpanFraction = 0.05;
constexpr double kLargeIndexFraction = 0.25;
constexpr double kDepthFraction = 0.15;
constexpr double kMinMutationFraction = 0.3;

// The fractions of the budget that one case may use.
constexpr double kCaseFraction = 1.0 / 32;
constexpr double kLargeLoopCaseFraction = 1.0 / 3;
constexpr double kLargeIndexCaseFraction = 1.0 / 8;
// Charged for a case without feedback, such as a crash, so that the search ends after a few.
constexpr double kLostCaseFraction = 1.0 / 50;

// The limits of SearchBudget::min_case_count, and of the budget that it results in.
constexpr double kMinRaisedCaseCount = 10;
constexpr double kMaxRaisedCaseCount = 32;
constexpr double kMaxRaisedSeconds = 8;
// Any case may take this factor of the time of the smallest, so that it can double m, n and k.
constexpr double kMinCaseFactor = 8.5;

// A longer launch may exceed the device's step budget.
constexpr double kMaxCaseSeconds = 2;

// For the worker's protocol and the device's API calls.
constexpr double kSecondsPerStrictCase = 300e-6;

constexpr Index kFirstLadderSize = 16;
constexpr Index kMaxLadderSize = 8192;
// A step that takes less than this factor of the time before it is still inside one tile.
constexpr double kPlateauFactor = 1.3;

// The search ends after this many consecutive candidates that cannot run.
constexpr int kMaxRejectedMutations = 200;

Shape offset_sizes(const Gemm& gemm, std::span<const FieldId> dimensions, Index delta) {
  const auto get_size = [&](FieldId field) {
    return std::max<Index>(1, get_variable_value(gemm, field) +
                                  (std::ranges::contains(dimensions, field) ? delta : 0));
  };
  return {.m = get_size(FieldId::m), .n = get_size(FieldId::n), .k = get_size(FieldId::k)};
}

// More experts for more products, more tokens for each expert, and all three counts.
std::vector<std::vector<FieldId>> list_expert_dimension_sets(const CaseMutator& mutator) {
  using enum FieldId;
  if (!mutator.get_capabilities().interface.supports_experts()) {
    return {};
  }
  return {{experts, mutator.get_batch_field()}, {batch2}, {experts, batch, batch2}};
}

}  // namespace

double CoverageSearch::get_used_fraction() const {
  return std::max(used_seconds_ / budget_.seconds,
                  to_double(std::ssize(executed_cases_)) / budget_.case_count);
}

double CoverageSearch::predict_seconds(const Case& test_case) const {
  return cost_predictor_.predict_seconds(test_case) +
         estimate_seconds(test_case, mutator_.get_capabilities());
}

bool CoverageSearch::should_run(const Case& test_case, double max_seconds) const {
  return has_stage_budget() && !executed_cases_.contains(hash_case(test_case)) &&
         predict_seconds(test_case) <= std::min(max_seconds, kMaxCaseSeconds);
}

void CoverageSearch::record_feedback(const Case& test_case, const SearchFeedback& feedback) {
  executed_cases_.insert(hash_case(test_case));
  if (!feedback.has_run) {
    used_seconds_ += kLostCaseFraction * budget_.seconds;
    return;
  }
  double device_seconds = 0;
  for (const LaunchCoverage& launch : feedback.launches) {
    device_seconds += launch.seconds;
  }
  // A finding may have aborted the launch.
  if (!feedback.has_failed || coverage_.get_corpus().empty()) {
    cost_predictor_.add_measurement(test_case, device_seconds);
  }
  const double seconds = device_seconds + estimate_seconds(test_case, mutator_.get_capabilities());
  used_seconds_ += seconds + kSecondsPerStrictCase;
  coverage_.add_sample(test_case, seconds, feedback.launches);
}

// Returns nullopt unless some dimension grows.
std::optional<Case> CoverageSearch::scale_dimensions(const Case& parent,
                                                     const DimensionSet& dimensions, Index factor,
                                                     Index min_size) {
  std::vector<FieldChange> changes;
  changes.reserve(dimensions.size());
  for (const FieldId field : dimensions) {
    changes.push_back({.field = field,
                       .value = std::max(get_variable_value(parent, field) * factor,
                                         std::ranges::contains(kSizes, field) ? min_size : 1)});
  }
  const std::optional<Case> scaled = mutator_.change_fields(parent, changes);
  const bool has_grown =
      scaled && std::ranges::any_of(dimensions, [&](FieldId field) {
        return get_variable_value(*scaled, field) > get_variable_value(parent, field);
      });
  return has_grown ? scaled : std::nullopt;
}

std::vector<CoverageSearch::DimensionSet> CoverageSearch::list_dimension_sets() const {
  using enum FieldId;
  std::vector<DimensionSet> sets{{k}, {m, n}, {m, n, k}, {m},
                                 {n}, {m, k}, {n, k},    {mutator_.get_batch_field()}};
  sets.append_range(list_expert_dimension_sets(mutator_));
  return sets;
}

std::generator<Case> CoverageSearch::generate_cases(std::vector<Case> seeds) {
  for (const Case& seed : seeds) {
    if (!executed_cases_.contains(hash_case(seed))) {
      co_yield seed;
    }
  }
  const auto first_executed = std::ranges::find_if(
      seeds, [&](const Case& seed) { return coverage_.find_sample(seed) != nullptr; });
  const Case smallest = first_executed == seeds.end() ? seeds.front() : *first_executed;
  min_case_seconds_ = predict_seconds(smallest);
  const double min_case_count =
      std::clamp(budget_.min_case_count, kMinRaisedCaseCount, kMaxRaisedCaseCount);
  budget_.seconds =
      std::max(budget_.seconds, std::min(min_case_count * min_case_seconds_, kMaxRaisedSeconds));
  max_case_seconds_ = std::max(kCaseFraction * budget_.seconds, kMinCaseFactor * min_case_seconds_);

  co_yield elements_of(generate_ladders(smallest));
  if (coverage_.get_corpus().empty()) {
    co_return;  // no kernel has run
  }
  co_yield elements_of(generate_threshold_cases(smallest));
  begin_stage(kGoalFraction);
  co_yield elements_of(generate_goal_cases());
  co_yield elements_of(generate_large_loop_cases());
  co_yield elements_of(generate_span_cases(smallest, 0));
  co_yield elements_of(generate_large_index_cases(smallest));
  co_yield elements_of(generate_depth_cases());
  co_yield elements_of(generate_mutations());
}

std::generator<Case> CoverageSearch::generate_listed_cases(std::vector<Case> cases) {
  for (const Case& test_case : cases) {
    if (should_run(test_case, kMaxCaseSeconds)) {
      co_yield test_case;
    }
  }
}

std::vector<Case> CoverageSearch::list_ladder_steps(const Case& smallest) {
  constexpr double kMaxStepSeconds = 0.25;
  std::vector<Case> steps;
  for (Index size = kFirstLadderSize; size <= kMaxLadderSize; size *= 2) {
    for (const DimensionSet& dimensions : list_dimension_sets()) {
      const std::optional<Case> step = scale_dimensions(smallest, dimensions, 1, size);
      if (step && predict_seconds(*step) <= kMaxStepSeconds) {
        steps.push_back(*step);
      }
    }
  }
  return steps;
}

// The ladders advance in turn, so that a small budget takes each of them equally far. A power of
// two is a full tile for most kernels, and its neighbours have partial tiles.
std::generator<Case> CoverageSearch::generate_ladders(Case smallest) {
  std::vector<SizeLadder> ladders;
  for (const DimensionSet& dimensions : list_dimension_sets()) {
    ladders.push_back({.dimensions = dimensions, .last_step = smallest});
  }
  std::vector<std::pair<const DimensionSet*, Case>> steps;
  begin_stage(kLadderFraction);
  for (Index size = kFirstLadderSize; size <= kMaxLadderSize; size *= 2) {
    for (auto& [dimensions, last_step] : ladders) {
      last_step = last_step ? scale_dimensions(*last_step, dimensions, 2, size) : std::nullopt;
      if (!last_step || !should_run(*last_step, max_case_seconds_)) {
        last_step = last_step && coverage_.find_sample(*last_step) ? last_step : std::nullopt;
        continue;
      }
      steps.emplace_back(&dimensions, *last_step);
      co_yield *last_step;
    }
  }
  begin_stage(coverage_.get_corpus().empty() ? 0 : kNeighbourFraction);
  for (const auto& [dimensions, step] : steps) {
    for (const Index delta : {1, -1}) {
      const std::optional<Case> neighbour = mutator_.redraw_fields(
          step, offset_sizes(step, *dimensions, delta),
          delta > 0 ? StorageConstraint::unaligned : StorageConstraint::simple);
      if (neighbour && should_run(*neighbour, max_case_seconds_ / 2)) {
        co_yield *neighbour;
      }
    }
  }
}

// Host code may launch other kernels beyond a threshold, which no coverage of the device reveals.
// The last thresholds of a path tend to be those, so they come first. An odd k splits unevenly.
std::generator<Case> CoverageSearch::generate_threshold_cases(Case smallest) {
  using enum FieldId;
  const double extra_fraction = std::ssize(kSizes) * budget_.single_size_seconds / budget_.seconds;
  begin_stage(kThresholdFraction + extra_fraction);
  const double max_seconds = std::max(kLargeLoopCaseFraction, extra_fraction) * budget_.seconds;
  for (const Index batch_count : {1, 2}) {
    for (const auto& [type, below, above, path] :
         mutator_.get_capabilities().hints.thresholds | std::views::reverse) {
      if (type != smallest.type || path != smallest.path.to_string_view()) {
        continue;
      }
      const std::optional<Case> candidate = mutator_.change_fields(
          smallest, std::to_array<FieldChange>(
                        {{m, above.m}, {n, above.n}, {k, above.k | 1}, {batch, batch_count}}));
      if (candidate && should_run(*candidate, max_seconds)) {
        co_yield *candidate;
      }
    }
  }
}

std::generator<Case> CoverageSearch::generate_goal_cases() {
  while (has_stage_budget()) {
    if (const std::optional<LoopGoal> loop = coverage_.take_loop_goal()) {
      co_yield elements_of(generate_loop_cases(loop->site, max_case_seconds_));
      continue;
    }
    const std::optional<ConditionGoal> goal = coverage_.take_condition_goal();
    if (!goal) {
      co_return;
    }
    for (const auto& [field, value] : mutator_.list_condition_changes(*goal)) {
      const std::optional<Case> candidate =
          mutator_.change_field(goal->sample->test_case, field, value);
      if (candidate && should_run(*candidate, 2 * max_case_seconds_)) {
        co_yield *candidate;
      }
      if (coverage_.is_condition_covered(goal->site)) {
        break;
      }
    }
  }
}

// Doubles each set of dimensions for as long as the loop responds, or the time does not.
std::generator<Case> CoverageSearch::generate_loop_cases(CoverageSite site, double max_seconds) {
  using enum FieldId;
  std::vector<DimensionSet> dimension_sets{{k}, {m}, {n}, {mutator_.get_batch_field()}, {m, n}};
  dimension_sets.append_range(list_expert_dimension_sets(mutator_));
  for (const DimensionSet& dimensions : dimension_sets) {
    const std::optional<LoopGoal> goal = coverage_.find_loop_goal(site);
    for (const CoverageSample* sample = goal ? goal->sample : nullptr;
         sample != nullptr && coverage_.find_loop_goal(site);) {
      const std::optional<Case> larger =
          scale_dimensions(sample->test_case, dimensions, 2, kFirstLadderSize);
      if (larger && should_run(*larger, max_seconds)) {
        co_yield *larger;
      }
      const CoverageSample* const next = larger ? coverage_.find_sample(*larger) : nullptr;
      if (next == nullptr || !next->loops.contains(site)) {
        break;
      }
      const LoopObservation& before = sample->loops.at(site);
      const LoopObservation& after = next->loops.at(site);
      const bool may_respond = after != before || !after.exit_operands ||
                               next->seconds < kPlateauFactor * sample->seconds;
      sample = may_respond && after.trip_count >= before.trip_count ? next : nullptr;
    }
  }
}

// A persistent kernel repeats its outer loop only if there are more tiles than work-groups, which
// may take far longer than other cases. The mutations cannot afford that size, so it is also
// combined here with more k-tiles and with partial tiles.
std::generator<Case> CoverageSearch::generate_large_loop_cases() {
  const double max_seconds = std::max(kLargeLoopCaseFraction * budget_.seconds, max_case_seconds_);
  begin_stage(kLargeLoopFraction);
  for (const CoverageSite& site : coverage_.list_uncovered_cooperative_loops()) {
    co_yield elements_of(generate_loop_cases(site, max_seconds));
  }
  for (const CoverageSample* sample : coverage_.list_cheapest_repeating_samples()) {
    const Case parent = sample->test_case;
    const std::vector<std::optional<Case>> candidates{
        scale_dimensions(parent, {FieldId::k}, 2, 2 * kFirstLadderSize),
        mutator_.redraw_fields(parent, offset_sizes(parent, kSizes, 1),
                               StorageConstraint::unaligned),
        scale_dimensions(parent, {FieldId::k}, 3, 3 * kFirstLadderSize),
        scale_dimensions(parent, {FieldId::k}, 4, 4 * kFirstLadderSize)};
    for (const std::optional<Case>& candidate : candidates) {
      if (candidate && sample->seconds > max_case_seconds_ / 16 &&
          should_run(*candidate, max_seconds / 2)) {
        co_yield *candidate;
      }
    }
  }
}

// The largest value of a field exceeds every smaller limit too. It is odd, so that a float cannot
// represent it. The device commits only the pages that are accessed.
std::generator<Case> CoverageSearch::generate_span_cases(Case smallest, Index min_buffer_bytes) {
  constexpr int kMaxExponent = 32;
  constexpr int kMinExponent = 8;
  const std::optional<Case> single =
      scale_dimensions(smallest, {FieldId::m, FieldId::n, FieldId::k}, 1, /*min_size=*/2);
  const Case parent = single.value_or(smallest);
  const std::optional<Case> batched =
      mutator_.change_field(parent, FieldId::batch, strided_matrix_count_);
  const std::optional<Case> grouped =
      mutator_.change_field(parent, FieldId::batch2, strided_matrix_count_);
  const std::vector<std::pair<std::array<FieldId, 3>, std::optional<Case>>> field_groups{
      {kLds, parent}, {kOffsets, parent}, {kStrides, batched}, {kStrides2, grouped}};
  begin_stage(1);
  const double max_seconds = std::max(kSpanFraction * budget_.seconds, 4 * predict_seconds(parent));
  for (const auto& [fields, base] : field_groups) {
    for (const FieldId field : fields) {
      for (int exponent = kMaxExponent; base && exponent >= kMinExponent; --exponent) {
        const Index value = (Index{1} << exponent) + 1;
        const std::optional<Case> candidate = mutator_.change_field(*base, field, value);
        if (!candidate || get_variable_value(*candidate, field) < value ||
            !should_run(*candidate, max_seconds)) {
          continue;
        }
        if (get_max_buffer_bytes(*candidate) > min_buffer_bytes) {
          co_yield *candidate;
        }
        break;
      }
    }
  }
}

// Takes each operand beyond 2^16 elements and then each size beyond 2^16, or else beyond 2^15.
std::generator<Case> CoverageSearch::generate_large_index_cases(Case smallest) {
  using enum FieldId;
  const std::vector<IndexTarget> targets{
      {.dimensions = {m, n}, .sizes = {257, 182}},
      {.dimensions = {m, k}, .sizes = {257, 182}},
      {.dimensions = {n, k}, .sizes = {257, 182}},
      {.dimensions = {m, n}, .sizes = {64, 46}, .batch_count = 17},
      {.dimensions = {m, k}, .sizes = {64, 46}, .batch_count = 17},
      {.dimensions = {n, k}, .sizes = {64, 46}, .batch_count = 17},
      {.dimensions = {k}, .sizes = {65'537, 32'769}},
      {.dimensions = {m}, .sizes = {65'537, 32'769}},
      {.dimensions = {n}, .sizes = {65'537, 32'769}},
      {.dimensions = {}, .sizes = {1, 1}, .batch_count = 65'537},
      {.dimensions = {experts}, .sizes = {65'537, 257}}};
  begin_stage(kLargeIndexFraction +
              std::ssize(kSizes) * budget_.single_size_seconds / budget_.seconds);
  for (const auto& [dimensions, sizes, batch_count] : targets) {
    const double max_seconds =
        std::max({kLargeIndexCaseFraction * budget_.seconds, max_case_seconds_,
                  dimensions.size() == 1 ? budget_.single_size_seconds : 0});
    for (const Index size : sizes) {
      std::vector<FieldChange> changes;
      for (const FieldId field : dimensions) {
        changes.push_back({.field = field, .value = size});
      }
      if (batch_count > 1) {
        changes.push_back({.field = mutator_.get_batch_field(), .value = batch_count});
      }
      const std::optional<Case> candidate = mutator_.change_fields(smallest, changes);
      if (candidate && should_run(*candidate, max_seconds)) {
        co_yield *candidate;
        break;
      }
    }
  }
}

std::generator<Case> CoverageSearch::generate_depth_cases() {
  begin_stage(kDepthFraction);
  for (const auto& [sample, k] : coverage_.list_shallow_samples()) {
    const std::optional<Case> candidate = mutator_.change_field(sample->test_case, FieldId::k, k);
    if (candidate &&
        should_run(*candidate, std::max(kDepthFraction * budget_.seconds, max_case_seconds_))) {
      co_yield *candidate;
    }
  }
}

// Most mutations are limited to a small part of max_case_seconds_, so that there are many.
std::generator<Case> CoverageSearch::generate_mutations() {
  constexpr WeightedChoice<double> kTimeLimitWeights[] = {{.choice = 1.0 / 32, .weight = 12},
                                                          {.choice = 1.0 / 8, .weight = 6},
                                                          {.choice = 1.0 / 2, .weight = 1}};
  // New goals are pursued after each round of this many mutations, for this fraction of the budget.
  constexpr int kMutationsPerRound = 16;
  constexpr double kRoundGoalFraction = 0.03;
  RandomGenerator& random = mutator_.get_random();
  const double end_fraction = std::max(1.0, get_used_fraction() + kMinMutationFraction);
  int rejected_count = 0;
  while (get_used_fraction() < end_fraction && rejected_count < kMaxRejectedMutations) {
    stage_end_ = end_fraction;
    for (int count = 0; count < kMutationsPerRound && has_stage_budget() &&
                        rejected_count < kMaxRejectedMutations;) {
      const CoverageSample& parent = *random.choose_element(coverage_.get_corpus());
      const double max_seconds =
          std::max(random.choose_weighted(kTimeLimitWeights) * max_case_seconds_,
                   random.choose_element({1.5, 1.5, 2.5, 4.5}) * min_case_seconds_);
      const std::optional<Case> candidate = mutator_.draw_mutation(parent.test_case);
      if (!candidate || !should_run(*candidate, max_seconds)) {
        ++rejected_count;
        continue;
      }
      co_yield *candidate;
      rejected_count = 0;
      ++count;
    }
    stage_end_ = std::min(end_fraction, get_used_fraction() + kRoundGoalFraction);
    co_yield elements_of(generate_goal_cases());
  }
}

}  // namespace gemmcheck
