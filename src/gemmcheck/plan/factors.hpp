// The factors of a case, in the sense of combinatorial testing. A factor is a value that GEMM code
// is likely to branch on, and its conditions are the predicates that such code evaluates:
// `m >= 128`, `k % 32 == 0`, `beta == 0`, `type == h:s:s`, `data == real`.
//
// The planner builds covering arrays over the conditions, reports list the conditions that failures
// share, and triage combines conditions into a predicate that describes a group of failures.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "case/capabilities.hpp"

namespace gemmcheck {

// Each comparator is adjacent to its negation, so XOR with 1 negates it.
enum class ComparisonOperator : std::uint8_t {
  equal,
  not_equal,
  less,
  greater_equal,
  greater,
  less_equal
};

// Compares a factor's value, or its remainder modulo `modulus`, with `number`.
struct NamedCondition {
  ComparisonOperator comparator;
  Index number;
  Index modulus = 0;    // 0 compares the value itself
  std::string label{};  // displayed instead of `number`

  bool is_in_covering_array = false;
  bool is_reported = false;  // listed among the conditions that failures share
  // How much less likely this condition is to trigger a bug than the simplest one. A condition
  // without a cost never appears in a failure predicate.
  std::optional<int> complexity_cost{};

  bool is_satisfied_by(Index value) const {
    const Index left = modulus == 0 ? value : value % modulus;
    switch (comparator) {
      case ComparisonOperator::equal: return left == number;
      case ComparisonOperator::not_equal: return left != number;
      case ComparisonOperator::less: return left < number;
      case ComparisonOperator::greater_equal: return left >= number;
      case ComparisonOperator::greater: return left > number;
      case ComparisonOperator::less_equal: break;
    }
    return left <= number;
  }

  NamedCondition make_negation() const;
  std::string format_right_operand() const {
    return label.empty() ? std::to_string(number) : label;
  }
  // "k % 16 != 0", given "k".
  std::string to_string(std::string_view factor) const;
};

struct CoverageFactor {
  std::string name;
  std::function<Index(const Case&)> get_value;  // takes the result of apply_base_offsets()
  std::vector<NamedCondition> conditions{};
  bool is_numeric_field = false;  // the value is the size, ld, offset or stride called `name`
  bool is_prioritized = false;    // a run that may stop early should cover each value first
};

// The levels of the factors that have no fixed enumeration. All others come from fields().
struct FactorLevels {
  std::vector<GemmType> types{};
  std::vector<std::string> paths{};  // "" is automatic path selection
  bool has_groups = true;            // whether a case may be a grouped batch
  bool has_experts = true;

  FactorLevels() = default;
  explicit FactorLevels(const Capabilities& capabilities);
  // For reports on journals, which record only the cases that ran.
  void add_type_and_path(GemmType type, std::string_view path);
};

std::vector<CoverageFactor> make_factors(const FactorLevels& levels);

}  // namespace gemmcheck
