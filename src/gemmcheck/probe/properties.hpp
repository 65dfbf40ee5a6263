// The measured arithmetic properties of a GEMM, and the declarations that describe them.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "json/bindings.hpp"
#include "json/stable_keys.hpp"

namespace gemmcheck::probe {

// The measurements for one type and shape. A member is empty if it does not apply to the type; for
// example, integers have no subnormals.
struct ArithmeticProperties {
  // Significand bits, including the implicit bit: 24 for float.
  std::optional<int> a_bits{};
  std::optional<int> b_bits{};
  std::optional<bool> quantises_b{};  // set only if B is quantised to 8 bits in blocks of 32
  std::optional<int> accumulator_bits{};
  std::optional<int> product_bits{};  // empty unless they are rounded before they are added
  std::optional<int> result_bits{};
  std::optional<std::string> rounding_mode{};
  // Set only for a matrix unit, which aligns a block of products and the accumulator to their
  // largest exponent, and adds them in one operation.
  std::optional<int> products_per_block{};
  std::optional<int> extra_alignment_bits{};  // beyond a float's 23 fraction bits; may be negative
  std::optional<std::string> alignment_rounding_mode{};
  std::optional<bool> preserves_subnormal_inputs{};
  std::optional<bool> preserves_subnormal_results{};
  std::optional<bool> preserves_subnormal_halves{};  // as elements, and as the scales of blocks
  // Base-2 exponents, limited to the type's normal range.
  std::optional<int> min_input_exponent{};
  std::optional<int> max_input_exponent{};
  std::optional<int> max_sum_exponent{};
  std::optional<bool> is_componentwise_accurate{};
  std::optional<bool> propagates_non_finite{};
  std::optional<bool> skips_zero_scalars{};  // both of the next two
  std::optional<bool> skips_zero_alpha{};
  std::optional<bool> skips_zero_beta{};
  std::optional<bool> is_deterministic{};
  // Whether a row's result is bitwise identical when the other rows change.
  std::optional<bool> is_row_independent_of_other_rows{};
  std::optional<bool> is_row_independent_of_index{};
  std::optional<bool> is_row_independent_of_row_count{};
};

GEMMCHECK_STABLE_JSON(
    ArithmeticProperties, JsonKey{"bits_of_a", &ArithmeticProperties::a_bits},
    JsonKey{"bits_of_b", &ArithmeticProperties::b_bits},
    JsonKey{"quantises_b", &ArithmeticProperties::quantises_b},
    JsonKey{"bits_of_sums", &ArithmeticProperties::accumulator_bits},
    JsonKey{"bits_of_products", &ArithmeticProperties::product_bits},
    JsonKey{"bits_of_results", &ArithmeticProperties::result_bits},
    JsonKey{"rounding", &ArithmeticProperties::rounding_mode},
    JsonKey{"products_per_block", &ArithmeticProperties::products_per_block},
    JsonKey{"extra_alignment_bits", &ArithmeticProperties::extra_alignment_bits},
    JsonKey{"alignment_rounding", &ArithmeticProperties::alignment_rounding_mode},
    JsonKey{"keeps_subnormal_inputs", &ArithmeticProperties::preserves_subnormal_inputs},
    JsonKey{"keeps_subnormal_results", &ArithmeticProperties::preserves_subnormal_results},
    JsonKey{"keeps_subnormal_halves", &ArithmeticProperties::preserves_subnormal_halves},
    JsonKey{"smallest_input", &ArithmeticProperties::min_input_exponent},
    JsonKey{"largest_input", &ArithmeticProperties::max_input_exponent},
    JsonKey{"largest_sum", &ArithmeticProperties::max_sum_exponent},
    JsonKey{"is_accurate_by_element", &ArithmeticProperties::is_componentwise_accurate},
    JsonKey{"propagates_non_finite", &ArithmeticProperties::propagates_non_finite},
    JsonKey{"skips_zero_scalars", &ArithmeticProperties::skips_zero_scalars},
    JsonKey{"skips_zero_alpha", &ArithmeticProperties::skips_zero_alpha},
    JsonKey{"skips_zero_beta", &ArithmeticProperties::skips_zero_beta},
    JsonKey{"repeats_agree", &ArithmeticProperties::is_deterministic},
    JsonKey{"row_ignores_their_values", &ArithmeticProperties::is_row_independent_of_other_rows},
    JsonKey{"row_ignores_its_position", &ArithmeticProperties::is_row_independent_of_index},
    JsonKey{"row_ignores_their_count", &ArithmeticProperties::is_row_independent_of_row_count})

// The significand bits and exponent range of a format, in the units of ArithmeticProperties.
inline int get_significand_bits(ElementFormat format) {
  return 1 - std::ilogb(get_precision(format).epsilon);
}

inline int get_min_exponent(ElementFormat format) {
  return std::ilogb(get_precision(format).min_normal);
}

inline int get_max_exponent(ElementFormat format) {
  return std::ilogb(get_precision(format).max_value);
}

// Description keys and their values. Each key is also a command-line flag.
using DescriptionKeys = std::map<std::string, std::string>;

struct InferredDeclaration {
  DescriptionKeys keys{};                              // empty if the defaults apply
  std::vector<std::string> undeclarable_properties{};  // no key covers these, so the tiers may fail
  Index passed_case_count = 0;                         // with `keys` applied; 0 if any case failed
};

// The declaration that covers the least accurate of the measurements, which are of `type` at
// several shapes.
InferredDeclaration derive_declaration(GemmType type,
                                       std::span<const ArithmeticProperties> measurements);

// The minimal relaxation of `keys` that satisfies `is_sufficient`, or nullopt if there is none.
std::optional<DescriptionKeys> relax_declaration(
    GemmType type, const DescriptionKeys& keys,
    const std::function<bool(const DescriptionKeys&)>& is_sufficient);

}  // namespace gemmcheck::probe
