#include "case/constraint_solver.hpp"

#include <algorithm>
#include <bit>

#include "case/geometry.hpp"

namespace gemmcheck {
namespace {

using ConditionList = std::vector<const Expression*>;

// A condition with more disjuncts is treated as a list, and solved one disjunct at a time.
constexpr Index kMaxAlternatives = 4;

// Candidate replacements for `value`, derived from a condition's subexpression values. The nearest
// come first, and 0 last, since an empty size tests nothing.
std::vector<Index> generate_candidates(Index value, std::vector<Index> subexpression_values) {
  constexpr Index kNeighbourCount = 8;
  // More than a one-line condition has. Bounds the quadratic cost for a very long condition.
  constexpr std::size_t kMaxSubexpressions = 24;
  std::erase_if(subexpression_values,
                [](Index operand) { return operand < 1 || operand > kMaxIndex; });
  std::ranges::sort(subexpression_values, {},
                    [&](Index operand) { return std::pair(std::abs(operand - value), operand); });
  subexpression_values.resize(std::min(subexpression_values.size(), kMaxSubexpressions));

  std::vector<Index> values{0,
                            static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(value)))};
  for (Index step = 1; step <= kNeighbourCount; ++step) {
    values.insert(values.end(), {value + step, value >> step, (value << step) + 1});
  }
  for (const Index operand : subexpression_values) {
    const Index multiple = round_up(value, operand);
    values.insert(values.end(),
                  {operand - 1, operand, operand + 1, operand + value, multiple - operand, multiple,
                   multiple + operand, operand / std::max<Index>(value, 1)});
    // For a remainder, as in k % 64 == 33.
    for (const Index remainder : subexpression_values) {
      if (remainder < operand && operand > kNeighbourCount) {
        values.insert(values.end(), {multiple - operand + remainder, multiple + remainder});
      }
    }
  }
  std::erase_if(values,
                [&](Index other) { return other < 0 || other > kMaxIndex || other == value; });
  std::ranges::sort(values, {}, [&](Index other) {
    return std::tuple(other == 0, std::abs(other - value), -other);
  });
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

ConditionList append_conditions(ConditionList conditions, std::span<const Expression> additional) {
  for (const Expression& condition : additional) {
    conditions.push_back(&condition);
  }
  return conditions;
}

class ConstraintSolver {
 public:
  ConstraintSolver(const Capabilities& capabilities, RandomGenerator& random,
                   std::span<const FieldId> pinned)
      : capabilities_(capabilities),
        multiples_(capabilities.interface.get_size_multiples()),
        random_(random),
        assigned_fields_(pinned.begin(), pinned.end()) {}

  bool solve_conditions(Case& test_case, const ConditionList& conditions) {
    // Each condition may need one iteration, plus one for each repair that violates it again. An
    // iteration assigns a field, and there are about this many. A change alters the plans.
    constexpr std::size_t kMaxIterations = 25;
    const std::size_t max_iterations = std::min(3 * conditions.size() + 3, kMaxIterations);
    for (std::size_t iteration = 0; iteration <= max_iterations; ++iteration) {
      const Case call = apply_base_offsets(test_case);
      // A condition that divides by zero is skipped here and reported later.
      const auto violated = std::ranges::find_if(conditions, [&](const Expression* entry) {
        return entry->try_evaluate_integer(call) == 0;
      });
      if (violated == conditions.end()) {
        return true;
      }
      ConditionList satisfied = conditions;
      std::erase_if(satisfied, [&](const Expression* entry) { return !entry->is_satisfied(call); });
      if (!satisfy_condition(test_case, **violated, satisfied) &&
          !satisfy_alternative(test_case, **violated, satisfied) &&
          !shrink_largest_size(test_case, **violated)) {
        return false;
      }
    }
    return false;
  }

 private:
  struct CandidateChange {
    Case test_case;
    FieldId variable;
    // Lower is better, compared lexicographically: whether the move empties the product, changes an
    // assigned variable, or violates another condition, and then a random tie-breaker.
    std::tuple<bool, bool, bool, Index> cost;
  };

  // For a limit on several sizes, `m * n * k < 30000`, which one variable may be unable to satisfy.
  static bool shrink_largest_size(Case& test_case, const Expression& condition) {
    constexpr Index kFactor = 16;
    const auto get_referenced_size = [&](FieldId size) {
      return condition.has_variable(size) ? get_variable_value(test_case, size) : 0;
    };
    const FieldId largest = std::ranges::max(kSizes, {}, get_referenced_size);
    const bool can_shrink =
        condition.get_variables().size() > 1 && get_referenced_size(largest) >= kFactor;
    test_case = can_shrink ? set_field(test_case, largest, get_referenced_size(largest) / kFactor)
                           : test_case;
    return can_shrink;
  }

  // For a list of shapes, `m == 64 && k == 32 || m == 8 && k == 512`, which needs several changes.
  bool satisfy_alternative(Case& test_case, const Expression& condition,
                           const ConditionList& satisfied) {
    const auto alternatives = condition.get_disjuncts();
    const Index count = std::ssize(alternatives);
    if (count == 0) {
      return false;
    }
    const Index first = random_.draw_integer(0, count - 1);
    for (Index attempt = 0; attempt < std::min(count, kMaxAlternatives); ++attempt) {
      if (Case changed = test_case; solve_conditions(
              changed, append_conditions(satisfied, alternatives[(first + attempt) % count]))) {
        test_case = changed;
        return true;
      }
    }
    return false;
  }

  bool satisfy_condition(Case& test_case, const Expression& condition,
                         const ConditionList& satisfied) {
    if (std::ssize(condition.get_disjuncts()) > kMaxAlternatives) {
      return false;
    }
    std::vector<FieldId> variables = condition.get_variables();
    const std::size_t referenced_count = variables.size();
    // A minimal ld or a packed stride depends on the sizes.
    if (std::ranges::any_of(variables, [](FieldId entry) {
          return std::ranges::contains(kLds, entry) || std::ranges::contains(kStrides, entry) ||
                 std::ranges::contains(kStrides2, entry);
        })) {
      variables.insert(variables.end(), kSizes.begin(), kSizes.end());
    }
    const std::vector<Index> subexpression_values =
        condition.evaluate_subexpressions(apply_base_offsets(test_case));
    std::optional<CandidateChange> best;
    for (std::size_t index = 0; index < variables.size() && !(best && index == referenced_count);
         ++index) {
      const FieldId variable = variables[index];
      // Sometimes skip the nearest solution. Otherwise every case that violates `m <= 64` would end
      // at exactly 64.
      int skip_count = random_.draw_bool(30) ? 1 : 0;
      const Index tie_breaker = random_.draw_integer(0, 999);
      for_each_candidate_case(
          test_case, variable, condition, subexpression_values, [&](const Case& changed) {
            const Case call = apply_base_offsets(changed);
            if (!condition.is_satisfied(call)) {
              return true;
            }
            const bool violates_others = !std::ranges::all_of(
                satisfied, [&](const Expression* entry) { return entry->is_satisfied(call); });
            const bool is_emptied = std::min({changed.m, changed.n, changed.k}) == 0 &&
                                    std::min({test_case.m, test_case.n, test_case.k}) > 0;
            const CandidateChange move{
                changed,
                variable,
                {is_emptied, std::ranges::contains(assigned_fields_, variable), violates_others,
                 tie_breaker}};
            if (!best || move.cost < best->cost || (move.cost == best->cost && !violates_others)) {
              best = move;
            }
            return violates_others || skip_count-- > 0;
          });
    }
    if (const bool is_emptied = best && std::get<0>(best->cost);
        is_emptied && shrink_largest_size(test_case, condition)) {
      return true;
    }
    if (best) {
      test_case = best->test_case;
      assigned_fields_.push_back(best->variable);
    }
    return best.has_value();
  }

  // Calls `visit` with the case for each candidate value of `variable`, until it returns false.
  template <typename Visit>
  void for_each_candidate_case(const Case& test_case, FieldId variable, const Expression& condition,
                               const std::vector<Index>& subexpression_values, Visit visit) {
    const auto visit_candidates = [&](const auto& values, auto to_field_value) {
      for (const auto& value : values) {
        const Case changed = set_field(test_case, variable, to_field_value(value));
        if (changed != test_case && is_callable(changed) && !visit(changed)) {
          return;
        }
      }
    };
    const auto to_index = [](auto word) { return static_cast<Index>(word); };
    if (const Index* const number = find_integer_member(test_case, variable)) {
      const Index multiple = variable == FieldId::m   ? multiples_.m
                             : variable == FieldId::n ? multiples_.n
                             : variable == FieldId::k ? multiples_.k
                                                      : 1;
      if (capabilities_.interface.can_vary_field(variable)) {
        visit_candidates(generate_candidates(*number, subexpression_values),
                         [&](Index value) { return round_up(value, multiple); });
      }
    } else if (variable == FieldId::layout) {
      visit_candidates(capabilities_.interface.layouts, to_index);
    } else if (variable == FieldId::transa || variable == FieldId::transb) {
      visit_candidates(variable == FieldId::transa ? capabilities_.interface.transa
                                                   : capabilities_.interface.transb,
                       to_index);
    } else if (variable != FieldId::type &&
               !(variable == FieldId::alpha ? capabilities_.interface.fixed_alpha
                                            : capabilities_.interface.fixed_beta)) {
      std::vector<Scalar> scalars = condition.get_scalar_literals();
      scalars.insert(scalars.end(), {{2, 0}, {-3, 0}, {1, 0}, test_case.alpha, test_case.beta});
      visit_candidates(scalars, std::identity());
    }
  }

  bool is_callable(const Case& test_case) const {
    return (capabilities_.interface.supports_empty_sizes ||
            std::min({test_case.m, test_case.n, test_case.k}) > 0) &&
           std::min({test_case.batch, test_case.batch2, test_case.share, test_case.share2}) > 0 &&
           (test_case.get_product_count() == 1 || !capabilities_.interface.batched_types.empty()) &&
           !could_overflow_index(test_case) &&
           std::ranges::all_of(kMatrices, [&](OperandRole role) {
             const OperandGeometry operand_geometry = get_geometry(test_case, role);
             return operand_geometry.operand.ld >= operand_geometry.get_min_ld() &&
                    operand_geometry.has_disjoint_matrices();
           });
  }

  const Capabilities& capabilities_;
  Shape multiples_;
  RandomGenerator& random_;
  std::vector<FieldId> assigned_fields_;  // pinned, or changed already
};

// The conditions that select one of the allowed variants, preferring a variant that leaves the
// `pinned` fields unchanged.
std::vector<Expression> select_variant_conditions(const Gemm& call,
                                                  const Capabilities& capabilities,
                                                  RandomGenerator& random,
                                                  std::span<const FieldId> pinned) {
  const BuildVariant current = capabilities.hints.get_variant(call);
  std::vector<const BuildVariant*> candidates;
  std::ranges::transform(capabilities.hints.variants, std::back_inserter(candidates),
                         [](const BuildVariant& variant) { return &variant; });
  for (std::size_t index = 0; index < current.size(); ++index) {
    const auto is_referenced = [&](FieldId entry) {
      return capabilities.hints.build_options[index].has_variable(entry);
    };
    const auto differs = [&](const BuildVariant* variant) {
      return (*variant)[index] != current[index];
    };
    if (std::ranges::any_of(pinned, is_referenced) && !std::ranges::all_of(candidates, differs)) {
      std::erase_if(candidates, differs);
    }
  }
  const BuildVariant& chosen = *random.choose_element(candidates);
  std::vector<Expression> conditions;
  conditions.reserve(chosen.size());
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    conditions.push_back(capabilities.hints.build_options[index].make_equality(chosen[index]));
  }
  return conditions;
}

}  // namespace

bool satisfy_constraints(Case& test_case, const Capabilities& capabilities, RandomGenerator& random,
                         std::span<const FieldId> pinned) {
  if (capabilities.interface.conditions.empty() && capabilities.hints.variants.empty()) {
    return true;
  }
  const Case original = test_case;
  const ConditionList required = append_conditions({}, capabilities.interface.conditions);
  const auto solve = [&](std::span<const Expression> additional) {
    return ConstraintSolver(capabilities, random, pinned)
        .solve_conditions(test_case, append_conditions(required, additional));
  };
  if (!solve({}) || (!capabilities.hints.has_variant(apply_base_offsets(test_case)) &&
                     !solve(select_variant_conditions(apply_base_offsets(test_case), capabilities,
                                                      random, pinned)))) {
    return false;
  }
  if (test_case != original && test_case.data == DataKind::exact) {
    test_case.data = get_default_data(test_case);
  }
  return true;
}

Case make_simplest_case(const Capabilities& capabilities, Index size) {
  constexpr int kAttemptCount = 20;
  FieldValues settings = get_default_fields(capabilities);
  const Shape multiples = capabilities.interface.get_size_multiples();
  settings[get_field_index(FieldId::m)] = round_up(size, multiples.m);
  settings[get_field_index(FieldId::n)] = round_up(size, multiples.n);
  settings[get_field_index(FieldId::k)] = round_up(size, multiples.k);
  const Case default_case = resolve_case(settings);
  std::optional<Case> nearest;
  const auto compute_distance = [&](const Case& test_case) {
    return std::abs(test_case.m - size) + std::abs(test_case.n - size) +
           std::abs(test_case.k - size);
  };
  RandomGenerator random(0);
  for (int attempt = 0; attempt < kAttemptCount; ++attempt) {
    if (Case test_case = default_case;
        satisfy_constraints(test_case, capabilities, random) &&
        (!nearest || compute_distance(test_case) < compute_distance(*nearest))) {
      nearest = test_case;
    }
  }
  return nearest.value_or(default_case);
}

}  // namespace gemmcheck
