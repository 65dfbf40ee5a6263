#include "triage/failure_predicate.hpp"

#include <algorithm>
#include <bit>
#include <boost/dynamic_bitset.hpp>
#include <numeric>
#include <set>

#include "support/strings.hpp"

namespace gemmcheck {
namespace {

using CaseSpan = std::span<const Case>;
using CaseSet = boost::dynamic_bitset<>;

constexpr std::size_t kMaxPredicateCount = 3;

// A wrong sum can be correct by chance, so one pass may satisfy a condition per this many failures.
constexpr std::size_t kFailuresPerMaskedPass = 50;

// The complexity costs of conditions whose constants are fitted to the cases, on the scale of
// `make_factors()`. Kernel limits tend to be multiples of a power of two, so each trailing zero bit
// of a bound lowers its cost.
constexpr int kCostOfOne = 2;
constexpr int kCostOfUnitBound = 5;
constexpr int kCostOfRemainder = 8;
constexpr int kCostOfOddBound = 13;
constexpr int kCostOfValue = 14;
constexpr int kMaxZeroBits = 10;

// The bounds, values and remainders that fit `values`. There are too many to list in a table.
std::vector<NamedCondition> fit_conditions(const CoverageFactor& factor,
                                           std::span<const Index> values) {
  using enum ComparisonOperator;
  std::vector<NamedCondition> all;
  const auto add_condition = [&](ComparisonOperator comparator, Index number, Index modulus,
                                 int complexity_cost) {
    all.push_back({.comparator = comparator,
                   .number = number,
                   .modulus = modulus,
                   .complexity_cost = complexity_cost});
  };
  const auto add_bound = [&](ComparisonOperator comparator, Index bound) {
    const int zero_bit_count =
        std::min(kMaxZeroBits, std::countr_zero(static_cast<std::uint64_t>(bound)));
    add_condition(comparator, bound, 0,
                  bound == 1 ? kCostOfUnitBound : kCostOfOddBound - zero_bit_count);
  };
  const auto [min_value, max_value] = std::ranges::minmax(values);
  add_condition(equal, min_value, 0, min_value == 1 ? kCostOfOne : kCostOfValue);
  for (Index step = 1; step <= 1 << kMaxZeroBits; step *= 2) {
    add_bound(greater_equal, min_value / step * step);
    add_bound(greater, std::max<Index>(min_value - 1, 0) / step * step);
    add_bound(less_equal, (max_value + step - 1) / step * step);
    add_bound(less, (max_value / step + 1) * step);
  }
  Index period = 0;
  for (const Index value : values) {
    period = std::gcd(period, value - min_value);
  }
  // A single distinct value does not determine a period.
  for (const NamedCondition& tile : factor.conditions) {
    if (tile.complexity_cost && tile.modulus != 0 && period != 0) {
      add_condition(equal, min_value % tile.modulus, tile.modulus, kCostOfRemainder);
    }
  }
  if (period > 1) {
    add_condition(equal, min_value % period, period, kCostOfValue);
  }
  return all;
}

std::vector<Index> get_factor_values(const CoverageFactor& factor, CaseSpan cases) {
  std::vector<Index> values(cases.size());
  std::ranges::transform(cases, values.begin(), std::cref(factor.get_value));
  return values;
}

CaseSet match_values(const NamedCondition& condition, std::span<const Index> values) {
  CaseSet bits(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    bits[index] = condition.is_satisfied_by(values[index]);
  }
  return bits;
}

// A fixed ld or stride follows from the sizes, and an unused stride or share from the batch counts.
// So they can separate the cases, but cannot be the cause.
std::set<std::string, std::less<>> find_unused_fields(CaseSpan failures,
                                                      std::span<const FieldId> fixed_fields) {
  std::set<std::string, std::less<>> names;
  const auto add_fields = [&](std::span<const FieldId> fields) {
    for (const FieldId field : fields) {
      names.emplace(to_string(field));
    }
  };
  add_fields(fixed_fields);
  if (std::ranges::max(failures, {}, &Case::batch).batch == 1) {
    // stridea also separates the experts.
    add_fields(std::span(kStrides).subspan(
        std::ranges::max(failures, {}, &Case::experts).experts > 0 ? 1 : 0));
    names.emplace(to_string(FieldId::share));
  }
  if (std::ranges::max(failures, {}, &Case::batch2).batch2 == 1) {
    add_fields(kStrides2);
    names.emplace(to_string(FieldId::share2));
  }
  return names;
}

// Searches for a conjunction of predicates that holds for all `positives` and for few `negatives`.
class PredicateSearch {
 public:
  PredicateSearch(std::span<const CoverageFactor> factors, CaseSpan positives, CaseSpan negatives,
                  CaseSpan other_failures, bool failures_are_positives)
      : positive_count_(positives.size()),
        failures_are_positives_(failures_are_positives),
        empty_conjunction_{{}, ~CaseSet(negatives.size()), ~CaseSet(other_failures.size())} {
    for (const CoverageFactor& factor : factors) {
      add_predicates(factor, get_factor_values(factor, positives),
                     get_factor_values(factor, negatives),
                     get_factor_values(factor, other_failures));
    }
    std::ranges::stable_sort(predicates_, {}, [](const EvaluatedPredicate& item) {
      return item.predicate.condition.complexity_cost;
    });
    std::set<std::pair<CaseSet, CaseSet>> seen;
    std::erase_if(predicates_, [&](const EvaluatedPredicate& item) {
      return item.negatives.all() || !seen.emplace(item.negatives, item.other_matches).second;
    });
  }

  struct ScoredPredicate {
    std::tuple<std::size_t, std::size_t, int>
        cost;  // exceptions, unexplained failures, complexity cost
    FailurePredicate failure_predicate;
  };

  // Tries every conjunction of `length` predicates that at most `max_exceptions` negatives satisfy.
  void update_best_predicate(std::optional<ScoredPredicate>& best, std::size_t length,
                             std::size_t max_exceptions) {
    std::vector<FieldPredicate> chosen;
    extend_conjunction(best, chosen, empty_conjunction_, 0, length, max_exceptions);
  }

 private:
  // A predicate, with the cases that satisfy it.
  struct EvaluatedPredicate {
    FieldPredicate predicate;
    CaseSet negatives;
    CaseSet other_matches;
  };

  void add_predicates(const CoverageFactor& factor, const std::vector<Index>& positives,
                      const std::vector<Index>& negatives, const std::vector<Index>& other_values) {
    std::vector<NamedCondition> conditions = factor.conditions;
    std::ranges::transform(factor.conditions, std::back_inserter(conditions),
                           &NamedCondition::make_negation);
    if (factor.is_numeric_field) {
      std::ranges::copy(fit_conditions(factor, positives), std::back_inserter(conditions));
    }
    // An ld or a stride often equals a size, and the size is then the more likely cause.
    const bool is_size = factor.name == "m" || factor.name == "n" || factor.name == "k";
    for (NamedCondition& condition : conditions) {
      if (condition.complexity_cost && std::ranges::all_of(positives, [&](Index value) {
            return condition.is_satisfied_by(value);
          })) {
        *condition.complexity_cost += factor.is_numeric_field && !is_size ? 1 : 0;
        predicates_.push_back({{factor.name, condition},
                               match_values(condition, negatives),
                               match_values(condition, other_values)});
      }
    }
  }

  void extend_conjunction(std::optional<ScoredPredicate>& best, std::vector<FieldPredicate>& chosen,
                          const EvaluatedPredicate& partial, std::size_t first_index,
                          std::size_t length, std::size_t max_exceptions) const {
    for (std::size_t index = first_index; index < predicates_.size(); ++index) {
      const CaseSet negatives = partial.negatives & predicates_[index].negatives;
      const bool is_last = chosen.size() + 1 == length;
      if (negatives == partial.negatives || (is_last && negatives.count() > max_exceptions)) {
        continue;
      }
      const EvaluatedPredicate conjunction{
          {}, negatives, partial.other_matches & predicates_[index].other_matches};
      chosen.push_back(predicates_[index].predicate);
      if (is_last) {
        score_conjunction(best, chosen, conjunction);
      } else {
        extend_conjunction(best, chosen, conjunction, index + 1, length, max_exceptions);
      }
      chosen.pop_back();
    }
  }

  void score_conjunction(std::optional<ScoredPredicate>& best,
                         const std::vector<FieldPredicate>& predicates,
                         const EvaluatedPredicate& all) const {
    int complexity_cost = 0;
    for (const FieldPredicate& predicate : predicates) {
      complexity_cost += predicate.condition.complexity_cost.value_or(0);
    }
    const std::tuple cost{
        all.negatives.count(),
        (failures_are_positives_ ? ~all.other_matches : all.other_matches).count(),
        complexity_cost};
    const std::size_t explained_count = positive_count_ + all.other_matches.count();
    if (all.negatives.count() * kFailuresPerMaskedPass <= explained_count &&
        (!best || cost < best->cost)) {
      best = {cost, {predicates, failures_are_positives_}};
    }
  }

  std::size_t positive_count_;
  bool failures_are_positives_;
  EvaluatedPredicate empty_conjunction_;
  std::vector<EvaluatedPredicate> predicates_;
};

}  // namespace

FailingCondition FailurePredicate::to_failing_condition() const {
  std::vector<std::string> texts;
  std::vector<std::string> negations;
  for (const FieldPredicate& predicate : predicates) {
    texts.push_back(predicate.to_string());
    negations.push_back(predicate.condition.make_negation().to_string(predicate.field));
  }
  const std::string conjunction_text = join_strings(texts, " && ");
  const std::string negation_text = join_strings(negations, " || ");
  return holds_for_failures ? FailingCondition{conjunction_text, negation_text}
                            : FailingCondition{negation_text, conjunction_text};
}

std::optional<FailurePredicate> find_failure_predicate(CaseSpan failures, CaseSpan passes,
                                                       CaseSpan other_failures,
                                                       std::span<const FieldId> fixed_fields) {
  if (failures.empty() || passes.empty()) {
    return std::nullopt;
  }
  FactorLevels choices;
  for (const CaseSpan cases : {failures, passes, other_failures}) {
    std::ranges::for_each(
        cases, [&](const Case& test_case) { choices.add_type_and_path(test_case.type, ""); });
  }
  std::vector<CoverageFactor> factors = make_factors(choices);
  const auto unused_fields = find_unused_fields(failures, fixed_fields);
  std::erase_if(factors,
                [&](const CoverageFactor& factor) { return unused_fields.contains(factor.name); });
  for (CoverageFactor& factor : factors) {
    std::erase_if(factor.conditions, [&](const NamedCondition& condition) {
      return unused_fields.contains(condition.label);
    });
  }
  PredicateSearch conjunction_search(factors, failures, passes, other_failures, true);
  PredicateSearch disjunction_search(factors, passes, failures, other_failures, false);
  for (const std::size_t max_masked_passes :
       {std::size_t{0}, (failures.size() + other_failures.size()) / kFailuresPerMaskedPass}) {
    for (std::size_t length = 1; length <= kMaxPredicateCount; ++length) {
      std::optional<PredicateSearch::ScoredPredicate> best;
      conjunction_search.update_best_predicate(best, length, max_masked_passes);
      disjunction_search.update_best_predicate(best, length, 0);
      if (best) {
        return best->failure_predicate;
      }
    }
  }
  return std::nullopt;
}

}  // namespace gemmcheck
