// Derives the strictest description keys under which the measured arithmetic should pass the tiers.
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "case/arithmetic.hpp"
#include "probe/properties.hpp"

namespace gemmcheck::probe {

InferredDeclaration derive_declaration(GemmType type,
                                       std::span<const ArithmeticProperties> measurements) {
  // Minimum of sign * member over all measurements.
  const auto find_minimum = [&](std::optional<int> ArithmeticProperties::* member, int sign = 1) {
    int value = INT_MAX;
    for (const ArithmeticProperties& properties : measurements) {
      value = (properties.*member) ? std::min(value, sign * *(properties.*member)) : value;
    }
    return value;
  };
  const auto is_any_false = [&](std::optional<bool> ArithmeticProperties::* member) {
    return std::ranges::any_of(measurements, [&](const ArithmeticProperties& properties) {
      return properties.*member == false;
    });
  };
  // Whether the measured input range is narrower than that of `format`. It must also be narrower
  // than the ranges of the type's own formats, which limit what the experiments can observe.
  const auto has_less_range_than = [&](ElementFormat format) {
    const auto has_narrower_range = [&](ElementFormat reference) {
      return find_minimum(&ArithmeticProperties::max_input_exponent) <
                 get_max_exponent(reference) ||
             find_minimum(&ArithmeticProperties::min_input_exponent, -1) <
                 -get_min_exponent(reference);
    };
    return has_narrower_range(format) && has_narrower_range(type.c_format) &&
           (!is_floating(type.a_format) || has_narrower_range(type.a_format)) &&
           (!is_floating(type.b_format) || has_narrower_range(type.b_format));
  };
  const bool has_reduced_range = has_less_range_than(ElementFormat::d);
  const bool has_half_range = has_less_range_than(ElementFormat::s);

  InferredDeclaration declaration;
  DescriptionKeys& keys = declaration.keys;
  std::vector<std::string>& undeclarable_properties = declaration.undeclarable_properties;
  const int default_bits = get_significand_bits(type.get_accumulator_format());
  // Only `accumulate` covers a rounding of each product or of the result to a narrower format.
  const int narrow_bits = get_significand_bits(
      default_bits > get_significand_bits(ElementFormat::s) ? ElementFormat::s : ElementFormat::h);
  const int product_bits = find_minimum(&ArithmeticProperties::product_bits);
  const int result_bits = find_minimum(&ArithmeticProperties::result_bits);
  const int accumulator_bits = std::min(
      {find_minimum(&ArithmeticProperties::accumulator_bits),
       product_bits <= narrow_bits ? product_bits : INT_MAX,
       result_bits < get_significand_bits(type.c_format) && result_bits <= narrow_bits ? result_bits
                                                                                       : INT_MAX});
  if (accumulator_bits < default_bits) {
    const bool fits_half =
        accumulator_bits >= get_significand_bits(ElementFormat::h) || has_half_range;
    keys["accumulate"] = accumulator_bits >= get_significand_bits(ElementFormat::s) ? "s"
                         : fits_half                                                ? "h"
                                                                                    : "bf16";
  }
  // A narrow accumulator also rounds each product, which the `accumulate` key covers.
  // An 8-bit float that keeps all its bits is no evidence of narrowing.
  const auto find_input_bits = [&](std::optional<int> ArithmeticProperties::* member,
                                   ElementFormat format) {
    const int bits = find_minimum(member);
    return is_fp8(format) && bits == get_significand_bits(format) ? INT_MAX : bits;
  };
  const int input_bits = std::min(find_input_bits(&ArithmeticProperties::a_bits, type.a_format),
                                  find_input_bits(&ArithmeticProperties::b_bits, type.b_format));
  const bool are_inputs_rounded =
      find_minimum(&ArithmeticProperties::a_bits) <
          std::min(accumulator_bits, get_significand_bits(type.a_format)) ||
      find_minimum(&ArithmeticProperties::b_bits) <
          std::min(accumulator_bits, get_significand_bits(type.b_format));
  if (are_inputs_rounded || (has_reduced_range && accumulator_bits >= default_bits)) {
    keys["inputs"] = input_bits < get_significand_bits(ElementFormat::h) ? "bf16"
                     : has_half_range                                    ? "h"
                     : are_inputs_rounded &&
                             std::ldexp(1.0, 1 - input_bits) <= get_epsilon(InputRounding::tf32x3)
                         ? "tf32x3"
                         : "tf32";
  }
  if (std::ranges::any_of(measurements, [](const ArithmeticProperties& entry) {
        return entry.quantises_b.has_value();
      })) {
    keys["inputs"] = "q8_1";
  } else if (is_any_false(&ArithmeticProperties::propagates_non_finite)) {
    keys["non-finite"] = "undefined";
  }
  const bool reads_inputs = is_any_false(&ArithmeticProperties::skips_zero_alpha);
  if (const bool reads_c = is_any_false(&ArithmeticProperties::skips_zero_beta);
      reads_inputs || reads_c) {
    keys["zero-scalars"] = !reads_c       ? "multiply-alpha"
                           : reads_inputs ? "multiply"
                                          : "multiply-beta";
  }
  if (is_any_false(&ArithmeticProperties::preserves_subnormal_halves)) {
    keys["subnormals"] = "flush";
  }
  if (const int min_bits = std::min(accumulator_bits, input_bits);
      min_bits < get_significand_bits(ElementFormat::bf16)) {
    undeclarable_properties.push_back(fmt::format("its precision is only {} bits", min_bits));
  }
  if (is_any_false(&ArithmeticProperties::is_componentwise_accurate)) {
    undeclarable_properties.emplace_back("its accuracy is normwise, not componentwise");
  }
  return declaration;
}

std::optional<DescriptionKeys> relax_declaration(
    GemmType type, const DescriptionKeys& keys,
    const std::function<bool(const DescriptionKeys&)>& is_sufficient) {
  // From the tightest error bound to the widest.
  const DescriptionKeys roundings[] = {{},
                                       {{"accumulate", "s"}},
                                       {{"inputs", "tf32x3"}},
                                       {{"inputs", "tf32"}},
                                       {{"inputs", "h"}},
                                       {{"inputs", "bf16"}},
                                       {{"accumulate", "h"}},
                                       {{"accumulate", "bf16"}}};
  // Each key exempts a class of data or of errors. The most permissive value comes first.
  const std::pair<std::string, std::vector<std::string>> relaxations[] = {
      {"non-finite", {"undefined"}},
      {"rounding", {"toward-zero"}},
      {"subnormals", {"flush"}},
      {"zero-scalars", {"multiply", "multiply-alpha", "multiply-beta"}}};
  for (DescriptionKeys relaxed : roundings) {
    if (relaxed == roundings[1] && get_significand_bits(type.get_accumulator_format()) ==
                                       get_significand_bits(ElementFormat::s)) {
      continue;
    }
    for (const auto& [key, values] : relaxations) {
      relaxed[key] = values.front();
    }
    relaxed.insert(keys.begin(), keys.end());
    if (!is_sufficient(relaxed)) {
      continue;
    }
    for (const auto& [key, values] : relaxations) {
      // Try the key's original value, then the stricter values that still cover the original.
      std::vector<DescriptionKeys> tighter(keys.contains(key) ? 1 : values.size(), relaxed);
      tighter[0].erase(key);
      tighter[0].insert(keys.begin(), keys.end());
      for (std::size_t index = 1; index < tighter.size(); ++index) {
        tighter[index][key] = values[index];
      }
      const auto found = std::ranges::find_if(tighter, is_sufficient);
      relaxed = found == tighter.end() ? relaxed : *found;
    }
    return relaxed;
  }
  return std::nullopt;
}

}  // namespace gemmcheck::probe
