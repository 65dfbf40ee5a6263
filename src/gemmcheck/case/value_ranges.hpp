// The ranges that an implementation declares for its inputs, narrower than those of their formats.
// Generated values are clamped to them; see check/clamping.hpp.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "case/case.hpp"

namespace gemmcheck {

struct BlockField;

// A closed interval of stored values. Those of an e8m0 are its bytes.
struct ValueRange {
  OperandRole role = OperandRole::a;
  std::string field{};  // of a block format; empty for the elements of any other format
  Index min_value = 0;
  Index max_value = 0;

  // Such as "a" or "a.qs".
  std::string get_name() const;
  // Returns null unless the operand's format in `type` has the field.
  const BlockField* find_field(GemmType type) const;
  bool applies_to(GemmType type) const;
};

// Returns the reason if clamping to `range` would make exact data of `type` inexact.
std::optional<std::string> validate_range(const ValueRange& range, GemmType type);

// Returns the reason if the case's data depends on values that clamping would change.
std::optional<std::string> check_range_support(const Case& test_case,
                                               std::span<const ValueRange> ranges);

}  // namespace gemmcheck
