#include "triage/condition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "case/validate.hpp"
#include "plan/cost.hpp"
#include "plan/generator.hpp"
#include "plan/variants.hpp"
#include "support/clock.hpp"
#include "triage/failure_predicate.hpp"

namespace gemmcheck {
namespace {

// The number of random cases that must agree with a hypothesis on each side. A hypothesis that is
// wrong for one case in six passes all of them with a probability of 1%.
constexpr int kConfirmationCaseCount = 25;

// Exceeds the sizes of most runs, and the last dispatch threshold of most libraries.
constexpr Index kDistantValue = 1030;
// Adding 3 * 256 or 3 * 1024 to a size preserves its remainder modulo any likely tile size.
constexpr std::array<Index, 2> kPeriods{768, 3072};

// A value at which to test a predicate. If the implementation does not support `value`, or another
// predicate of the condition would determine the result there, `value` advances by `step`.
struct BoundaryValue {
  Index value;
  Index step = 1;
  // A distant value checks that the predicate keeps its result far from the boundary.
  bool is_distant = false;
};

// `number` is the right-hand side of `predicate`.
std::vector<BoundaryValue> make_boundary_values(const NamedCondition& predicate, Index number) {
  using enum ComparisonOperator;
  if (const Index tile = predicate.modulus; tile != 0) {
    const Index next = number + tile;
    const Index distant = number + round_up(kDistantValue, tile);
    return {{number, tile},
            {next, tile},
            {next + tile, tile},
            {next + 2 * tile, tile},
            {next + 1},
            {next - 1, -1},
            {next + tile / 2},
            {next + tile / 3},
            {1},
            {distant, tile, true},
            {distant + 1, 1, true}};
  }
  if (predicate.comparator == equal || predicate.comparator == not_equal) {
    return {{number},
            {number + 1},
            {number - 1, -1},
            {2 * number, 1, true},
            {number + kPeriods[0], 1, true},
            {number + kPeriods[1], 1, true}};
  }
  const Index last =
      predicate.comparator == less || predicate.comparator == greater_equal ? number - 1 : number;
  return {{last, -1},
          {last + 1},
          {1},
          {last / 2, -1, true},
          {2 * last + 1, 1, true},
          {last + kDistantValue, 1, true}};
}

Capabilities restrict_capabilities(Capabilities capabilities, const std::string& condition) {
  std::ranges::copy(Expression(condition).get_conjuncts(),
                    std::back_inserter(capabilities.interface.conditions));
  return capabilities;
}

// Returns `test_case` with `field` set to `value` and default data. Each ld and stride keeps its
// padding.
Case set_numeric_field(const Case& test_case, const std::string& field, Index value) {
  FieldValues settings = get_relative_values(test_case);
  settings[get_field_index(parse_enum<FieldId>(field))] = value;
  settings[get_field_index(FieldId::data)] = DefaultValue{};
  if (test_case.placement == MemoryPlacement::shared) {  // a shared buffer would add to the offsets
    settings[get_field_index(FieldId::placement)] = DefaultValue{};
  }
  return resolve_case(settings);
}

// The search for the condition of one group.
class ConditionSearch {
 public:
  ConditionSearch(const ResultSample& result_sample, const GroupPredicate& is_in_group,
                  Capabilities capabilities, const CaseRunner& run_case,
                  const KnownFailures& known_failures, double seconds)
      : is_in_group_(is_in_group),
        run_case_(run_case),
        known_failures_(known_failures),
        seconds_(seconds),
        capabilities_(std::move(capabilities)) {
    for (const auto& [test_case, verdict] : result_sample.get_failures()) {
      (is_in_group(verdict) ? failures_ : other_failures_).push_back(apply_base_offsets(test_case));
      outcome_ = is_in_group(verdict) ? verdict.outcome : outcome_;
    }
    // A call that is empty, or has k = 0 or alpha = 0, usually passes because it computes no
    // product. Such a pass is used only if the group has a failure with the same degeneracy.
    const auto get_degeneracy_flags = [](const Gemm& gemm) {
      return std::array{gemm.is_empty(), gemm.k == 0, gemm.alpha.is_zero()};
    };
    std::array<bool, 3> failure_degeneracy_flags{};
    for (const Gemm& failure : failures_) {
      std::ranges::transform(failure_degeneracy_flags, get_degeneracy_flags(failure),
                             failure_degeneracy_flags.begin(), std::logical_or{});
    }
    for (const Case& pass : result_sample.get_passing_cases()) {
      if (std::ranges::equal(failure_degeneracy_flags, get_degeneracy_flags(pass),
                             std::greater_equal{})) {
        passes_.push_back(apply_base_offsets(pass));
      }
    }
    // Types that are absent from the sample would need compilation, and have no known results.
    std::erase_if(capabilities_.interface.types, [&](GemmType type) {
      return std::ranges::count(passes_, type, &Gemm::type) +
                 std::ranges::count(failures_, type, &Gemm::type) ==
             0;
    });
  }

  std::optional<FailingCondition> search_condition(
      std::span<const FailingCondition> existing_conditions) {
    for (const FailingCondition& condition : existing_conditions) {
      const Expression expression(condition.text);
      const auto satisfies_condition = [&](const Case& test_case) {
        return expression.is_satisfied(test_case);
      };
      if (!failures_.empty() && std::ranges::all_of(failures_, satisfies_condition)) {
        return condition;
      }
    }
    std::optional<FailurePredicate> hypothesis =
        has_time_remaining() ? find_best_hypothesis() : std::nullopt;
    // The driver has probably cached the variants of a kernel that SHORT builds.
    cached_capabilities_ = capabilities_;
    if (hypothesis) {
      cached_capabilities_.hints.variants =
          VariantPool(capabilities_).select_variants(kTierVariantLimits.front()).variants;
    }
    while (hypothesis && has_time_remaining()) {
      FailingCondition condition = hypothesis->to_failing_condition();
      if (verify_at_boundaries(*hypothesis) && verify_with_random_cases(condition)) {
        return condition;
      }
      hypothesis = find_best_hypothesis();
      if (hypothesis && hypothesis->to_failing_condition() == condition) {
        break;
      }
    }
    return std::nullopt;
  }

 private:
  bool has_time_remaining() const { return get_elapsed_seconds(start_) < seconds_; }
  std::optional<FailurePredicate> find_best_hypothesis() const {
    return find_failure_predicate(failures_, passes_, other_failures_,
                                  capabilities_.interface.fixed_fields);
  }

  bool is_usable_case(const Case& test_case, const Capabilities& capabilities) const {
    return !validate_case(test_case) && !check_support(test_case, capabilities) &&
           !known_failures_.is_expected_failure(test_case, outcome_) &&
           !can_mask_wrong_term(test_case);
  }

  // Draws a case on the side of `hypothesis` given by `should_fail`. Half are drawn on the opposite
  // side and then moved minimally across, so that they lie near the boundary.
  std::optional<Case> draw_case(const FailingCondition& hypothesis, bool should_fail,
                                Index max_size) {
    constexpr int kMaxAttempts = 20;
    const Capabilities target_side = restrict_capabilities(
        cached_capabilities_, should_fail ? hypothesis.text : hypothesis.negation);
    const Capabilities opposite_side = restrict_capabilities(
        cached_capabilities_, should_fail ? hypothesis.negation : hypothesis.text);
    for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
      CaseGenerator generator(random_.draw_bool(50) ? opposite_side : target_side,
                              random_.draw_integer(1, kMaxIndex));
      CaseConstraints constraints = generator.draw_small_constraints(max_size);
      constraints.max_seconds = 1;
      std::optional<Case> test_case = generator.draw_constrained_case(constraints);
      if (test_case && satisfy_constraints(*test_case, target_side, random_) &&
          is_usable_case(*test_case, target_side)) {
        return test_case;
      }
    }
    return std::nullopt;
  }

  // Runs random cases on alternating sides of `hypothesis`. A failure of another group is not a
  // counterexample on either side, nor is a pass that find_failure_predicate() treats as masked.
  bool verify_with_random_cases(const FailingCondition& hypothesis) {
    for (int confirmed_count = 0; confirmed_count < 2 * kConfirmationCaseCount;) {
      const bool should_fail = confirmed_count % 2 == 1;
      const std::optional<Case> test_case =
          draw_case(hypothesis, should_fail, random_.choose_element({16, 64, 64, 128}));
      if (!test_case || !has_time_remaining()) {
        return false;
      }
      const Verdict verdict = run_case_(*test_case, outcome_);
      if (verdict.outcome == TestOutcome::skip) {
        continue;
      }
      const bool is_group_failure = verdict.has_failed() && is_in_group_(verdict);
      (is_group_failure       ? failures_
       : verdict.has_failed() ? other_failures_
                              : passes_)
          .push_back(apply_base_offsets(*test_case));
      if (should_fail ? verdict.has_failed() : !is_group_failure) {
        ++confirmed_count;
      } else if (const auto next = find_best_hypothesis();
                 !next || next->to_failing_condition() != hypothesis) {
        return false;
      }
    }
    return true;
  }

  bool verify_at_boundaries(const FailurePredicate& hypothesis) {
    // The hypothesis implies that the other sizes are irrelevant, so they are tested at large
    // values.
    std::vector<FieldPredicate> predicates = hypothesis.predicates;
    for (const FieldId size : kSizes) {
      predicates.push_back({std::string(to_string(size)), {ComparisonOperator::greater_equal, 0}});
    }
    for (std::size_t index = 0; index < predicates.size(); ++index) {
      const Gemm default_gemm;
      if (find_integer_member(default_gemm, parse_enum<FieldId>(predicates[index].field)) ==
          nullptr) {
        continue;
      }
      // For a predicate such as m < n, boundary values are relative to the value of n.
      const NamedCondition& predicate = predicates[index].condition;
      const std::vector<BoundaryValue> boundaries =
          index >= hypothesis.predicates.size() ? std::vector{BoundaryValue{kDistantValue, 1, true}}
          : predicate.label.empty()             ? make_boundary_values(predicate, predicate.number)
                                                : std::vector<BoundaryValue>{{-1, -1}, {0}, {1}};
      for (const BoundaryValue& boundary : boundaries) {
        if (!verify_at_boundary(hypothesis, predicates[index], boundary) || !has_time_remaining()) {
          return false;
        }
      }
    }
    return true;
  }

  // A single result may be due to chance or to another bug. So `hypothesis` is rejected only if
  // every case tried at `boundary` contradicts it. Those cases are then added to the sample.
  bool verify_at_boundary(const FailurePredicate& hypothesis, const FieldPredicate& predicate,
                          const BoundaryValue& boundary) {
    constexpr std::size_t kCounterexampleCount = 3;
    const FailingCondition condition = hypothesis.to_failing_condition();
    const Expression failure_expression(condition.text);
    std::vector<Case> counterexamples;
    for (const Index max_size : {16, 4, 32, 16, 4, 32}) {
      const std::optional<Case> start =
          draw_case(condition, hypothesis.holds_for_failures, max_size);
      const std::optional<Case> moved =
          start ? move_to_boundary(*start, hypothesis, predicate, boundary) : std::nullopt;
      if (!moved) {
        continue;
      }
      const Verdict verdict = run_case_(*moved, outcome_);
      // Near a boundary, the same bug may have another summary or cause.
      const bool is_group_failure =
          verdict.has_failed() &&
          (is_in_group_(verdict) || (!boundary.is_distant && verdict.outcome == outcome_));
      if (verdict.outcome == TestOutcome::skip) {
        continue;
      }
      if (failure_expression.is_satisfied(*moved) ? verdict.has_failed() : !is_group_failure) {
        (is_group_failure       ? failures_
         : verdict.has_failed() ? other_failures_
                                : passes_)
            .push_back(*moved);
        return true;
      }
      counterexamples.push_back(*moved);
      if (counterexamples.size() == kCounterexampleCount || !has_time_remaining()) {
        break;
      }
    }
    for (const Case& counterexample : counterexamples) {
      (failure_expression.is_satisfied(counterexample) ? passes_ : failures_)
          .push_back(counterexample);
    }
    return counterexamples.empty();
  }

  // Returns `start` with the field of `predicate` at `boundary`, and all other predicates
  // satisfied.
  std::optional<Case> move_to_boundary(const Case& start, const FailurePredicate& hypothesis,
                                       const FieldPredicate& predicate, BoundaryValue boundary) {
    constexpr int kMaxSteps = 512;  // the largest plausible tile
    constexpr int kMaxConstraintSolveSteps =
        32;  // these also call satisfy_constraints(), which is slow
    constexpr double kMaxDistantSeconds = 0.05;
    std::string other_predicates = "1";
    for (const FieldPredicate& other : hypothesis.predicates) {
      other_predicates +=
          other.to_string() == predicate.to_string() ? "" : " && " + other.to_string();
    }
    // A distant value does not justify a compilation, so it is restricted to cached variants.
    const Capabilities capabilities = restrict_capabilities(
        boundary.is_distant ? cached_capabilities_ : capabilities_, other_predicates);
    const auto variable = parse_enum<FieldId>(predicate.field);
    boundary.value += predicate.condition.label.empty()
                          ? 0
                          : Expression(predicate.condition.label).evaluate_integer(start);
    const Index min_value = std::ranges::contains(kOffsets, variable) ? 0 : 1;
    for (int step = 0; step < kMaxSteps && boundary.value <= kMaxIndex; ++step) {
      const Index value = boundary.value + step * boundary.step;
      if (value < min_value) {
        continue;
      }
      Case moved = set_numeric_field(start, predicate.field, value);
      if (!is_usable_case(moved, capabilities) && step < kMaxConstraintSolveSteps) {
        // Dependent fields must also change, as under `require = m == n`, or for a small ld.
        moved = set_numeric_field(start, predicate.field, get_variable_value(start, variable));
        satisfy_constraints(
            moved,
            restrict_capabilities(capabilities, fmt::format("{} == {}", predicate.field, value)),
            random_);
      }
      if (get_variable_value(moved, variable) == value && is_usable_case(moved, capabilities)) {
        // With data other than DataKind::exact, a long sum can mask a wrong term.
        const bool is_conclusive =
            moved.data == DataKind::exact && estimate_seconds(moved) < kMaxDistantSeconds;
        return !boundary.is_distant || is_conclusive ? std::optional(moved) : std::nullopt;
      }
    }
    return std::nullopt;
  }

  const GroupPredicate& is_in_group_;
  const CaseRunner& run_case_;
  const KnownFailures& known_failures_;
  double seconds_;
  Clock::time_point start_ = Clock::now();
  RandomGenerator random_{1};
  Capabilities capabilities_;
  Capabilities cached_capabilities_;  // the part of offered_ that needs no further compilation
  TestOutcome outcome_ = TestOutcome::wrong;
  // The sample, with each case converted by apply_base_offsets().
  std::vector<Case> failures_;        // of this group
  std::vector<Case> other_failures_;  // the failures of other groups
  std::vector<Case> passes_;
};

}  // namespace

std::optional<FailingCondition> infer_failing_condition(
    const ResultSample& result_sample, const GroupPredicate& is_in_group,
    std::span<const FailingCondition> existing_conditions, const Capabilities& capabilities,
    const CaseRunner& run_case, const KnownFailures& known_failures, double seconds) {
  return ConditionSearch(result_sample, is_in_group, capabilities, run_case, known_failures,
                         seconds)
      .search_condition(existing_conditions);
}

}  // namespace gemmcheck
