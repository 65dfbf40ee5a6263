// Finds the shortest condition that holds for one set of cases and for none of another: up to three
// single-field predicates, joined all by && or all by ||.
#pragma once

#include <optional>
#include <span>

#include "plan/factors.hpp"
#include "results/result.hpp"

namespace gemmcheck {

struct FieldPredicate {
  std::string field;
  NamedCondition condition;

  std::string to_string() const { return condition.to_string(field); }
};

struct FailurePredicate {
  std::vector<FieldPredicate> predicates;
  // If true, a case fails when all predicates hold. If false, a case passes when they all hold.
  bool holds_for_failures;

  FailingCondition to_failing_condition() const;
};

// The cases must be converted by apply_base_offsets(). If no exact condition exists, a few passes
// may satisfy the result, since a wrong sum can be correct by chance. Among conditions of equal
// length, the one that holds for the most `other_failures` is chosen. The result names no field
// that is in `fixed_fields`, or that no failure uses, as a stride without a batch.
std::optional<FailurePredicate> find_failure_predicate(std::span<const Case> failures,
                                                       std::span<const Case> passes,
                                                       std::span<const Case> other_failures = {},
                                                       std::span<const FieldId> fixed_fields = {});

}  // namespace gemmcheck
