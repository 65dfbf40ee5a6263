// Each experiment evaluates one dot product with few nonzero terms. All rows of A are equal, as are
// all columns of B, so every element of C computes it, whichever code path its tile takes.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <utility>

#include "case/exactness.hpp"
#include "probe/experiments.hpp"

namespace gemmcheck::probe {
namespace {

struct ProductTerm {
  Index index;
  double a;
  double b;
};

using ProductTerms = std::vector<ProductTerm>;

// The exponent of the large term, chosen so that a float's last bit is still a normal half.
constexpr int kBaseExponent = 10;
// The exponent of the small terms in a sum that cancels. It is normal in a half.
constexpr int kUnitExponent = -12;

double compute_exp2(int exponent) {
  return std::ldexp(1.0, exponent);
}

// Binary search for the largest value in [low, high] that satisfies the monotonic `predicate`.
// Returns low - 1 if there is none. `hint`, the result for most GEMMs, is tested first.
int find_max_satisfying(int low, int high, int hint, const std::function<bool(int)>& predicate) {
  int lower = low - 1;
  int upper = high + 1;
  for (int next = std::clamp(hint, low, high); upper - lower > 1;) {
    const bool was_hint = next == hint;
    (predicate(next) ? lower : upper) = next;
    next = was_hint && lower == next ? next + 1 : lower + (upper - lower) / 2;
  }
  return lower;
}

class DotProductProbe {
 public:
  DotProductProbe(const Case& test_case, const GemmFunction& multiply)
      : test_case_(test_case), type_(test_case.type), multiply_(multiply) {}

  // x - (x without its last bit), where x = 1.0101...1 has the number of bits that is being tried.
  // Alternating bits do not fit into fewer when they are split into a high and a low part.
  int measure_input_bits(OperandRole role) const {
    const int exponent = std::min(kBaseExponent, get_max_exponent(type_.get_format(role)));
    return find_max_satisfying(
        2, get_significand_bits(type_.get_format(role)),
        get_significand_bits(type_.get_format(role)), [&](int bits) {
          const double last_bit = compute_exp2(exponent + 1 - bits);
          const double head = 2 * last_bit * std::floor(4.0 / 3 * compute_exp2(bits - 2));
          return evaluates_to({make_single_operand_term(0, role, head + last_bit),
                               make_single_operand_term(1, role, -head)},
                              last_bit);
        });
  }

  // The first term is large and the last cancels it, with small terms at each power-of-two index.
  // For any summation order (serial, strided or tree), some small term is added to the large term
  // alone.
  int measure_accumulator_bits() const {
    constexpr int kMaxBits = 64;
    const int upper_limit = std::min(kMaxBits, get_max_product_exponent() - kUnitExponent + 1);
    return find_max_satisfying(
        2, upper_limit, get_significand_bits(type_.get_accumulator_format()), [&](int bits) {
          ProductTerms terms{make_term(0, 1, kUnitExponent + bits - 1),
                             make_term(test_case_.k - 1, -1, kUnitExponent + bits - 1)};
          for (Index index = 1; index < test_case_.k - 1; index *= 2) {
            terms.push_back(make_term(index, 1, kUnitExponent));
          }
          // Small terms that share a partial sum may add up to a value that needs fewer bits.
          return evaluates_to(terms,
                              to_double(std::ssize(terms) - 2) * compute_exp2(kUnitExponent)) &&
                 evaluates_to({terms[0], terms[1], terms[2]}, compute_exp2(kUnitExponent));
        });
  }

  // (1 + 2^-p) (1 + 2^-q), minus all but its last bit. Returns nullopt if no product is rounded.
  std::optional<int> measure_product_bits(int a_bits, int b_bits, int accumulator_bits) const {
    constexpr int kMinBits = 3;
    const int upper_limit = std::min(a_bits + b_bits - 1, accumulator_bits);
    const int found =
        find_max_satisfying(kMinBits, std::max(upper_limit, kMinBits), upper_limit, [&](int bits) {
          const int p = std::min(a_bits - 1, std::max(bits / 2, bits - b_bits));
          const int q = bits - 1 - p;
          const double unit = compute_exp2(kBaseExponent / 2);
          const double a = unit * (1 + compute_exp2(-p));
          return evaluates_to({{0, a, unit * (1 + compute_exp2(-q))},
                               {1, -a, unit},
                               {2, -unit, unit * compute_exp2(-q)}},
                              compute_exp2(kBaseExponent - p - q));
        });
    return found < upper_limit ? std::optional(found) : std::nullopt;
  }

  // A large term plus a small term at the last k index. Nothing cancels, so the result needs every
  // bit.
  int measure_result_bits() const {
    const int upper_limit = get_significand_bits(type_.c_format);
    return find_max_satisfying(2, upper_limit, upper_limit, [&](int bits) {
      return evaluates_to({make_term(0, 1, sum_exponent_),
                           make_term(test_case_.k - 1, 1, sum_exponent_ + 1 - bits)},
                          compute_exp2(sum_exponent_) + compute_exp2(sum_exponent_ + 1 - bits));
    });
  }

  // Identifies the rounding mode of a result with `bits` bits: adds 1/4, 1/2, 3/4 and 3/2 ulp to a
  // power of two, and observes the direction in which each sum is rounded.
  std::string detect_rounding_mode(int bits) const {
    const auto measure_ulp_offset = [&](int sign, int quarters) {
      const std::optional<double> sum =
          evaluate_terms({make_term(0, sign, sum_exponent_),
                          make_term(1, sign * quarters, sum_exponent_ - 1 - bits)});
      return sum ? (sign * *sum - compute_exp2(sum_exponent_)) /
                       compute_exp2(sum_exponent_ + 1 - bits)
                 : -1;
    };
    const double quarter_offset = measure_ulp_offset(1, 1);
    const double three_quarter_offset = measure_ulp_offset(1, 3);
    if (quarter_offset == 0 && three_quarter_offset == 1) {
      return measure_ulp_offset(1, 2) == 1   ? "to nearest, ties away"
             : measure_ulp_offset(1, 6) == 2 ? "to nearest even"
                                             : "to nearest, ties in";
    }
    if (quarter_offset != three_quarter_offset || (quarter_offset != 0 && quarter_offset != 1)) {
      return "in no usual way";
    }
    const bool rounds_negative_away = measure_ulp_offset(-1, 3) == 1;
    return quarter_offset == 1 ? (rounds_negative_away ? "away from zero" : "upward")
                               : (rounds_negative_away ? "downward" : "toward zero");
  }

  // Follows Fasi et al., "Numerical behavior of NVIDIA tensor cores". Of a large term, its negative
  // and a small term, any sequence of two-operand additions keeps the small term if it is at the
  // index that is added last. An adder that aligns all three loses it at each of their indices.
  void measure_matrix_unit(ArithmeticProperties& properties) const {
    constexpr int kMaxShift = 40;
    const int max_shift = std::min(kMaxShift, get_max_product_exponent() - kUnitExponent);
    // The last index has the small term, which is `shift` bits below the large ones.
    const auto sum_terms = [&](std::array<Index, 3> indices, int shift, int coefficient = 1) {
      return evaluate_terms({make_term(indices[0], 1, kUnitExponent + shift),
                             make_term(indices[1], -1, kUnitExponent + shift),
                             make_term(indices[2], coefficient, kUnitExponent)});
    };
    const auto are_aligned = [&](Index first, Index second, Index third) {
      return third < test_case_.k && sum_terms({first, second, third}, max_shift) == 0 &&
             sum_terms({first, third, second}, max_shift) == 0 &&
             sum_terms({second, third, first}, max_shift) == 0;
    };
    // With blocks of two products, index 0 is the accumulator of the next block of its chain.
    constexpr std::array<Index, 3> kPairIndices{1, 2, 4};
    const auto* const pair = std::ranges::find_if(
        kPairIndices, [&](Index index) { return are_aligned(0, index, index + 1); });
    if (pair == kPairIndices.end()) {
      return;
    }
    const auto k = static_cast<int>(std::min<Index>(test_case_.k, INT_MAX - 1));
    const int block_size =
        find_max_satisfying(3, k, 8, [&](int size) { return are_aligned(0, 1, size - 1); });
    const std::array<Index, 3> indices{*pair, *pair + 1, 0};
    const int fraction_bits = find_max_satisfying(0, max_shift, FLT_MANT_DIG, [&](int shift) {
      return sum_terms(indices, shift) == compute_exp2(kUnitExponent);
    });
    // A scale that all of k shares is no block.
    if (block_size == k || fraction_bits < 0 || fraction_bits + 2 > max_shift) {
      return;
    }
    const auto rounds_away = [&](int sign) {  // 3/4 of the last aligned bit
      return sum_terms(indices, fraction_bits + 2, 3 * sign) != 0;
    };
    properties.products_per_block = block_size;
    properties.extra_alignment_bits = fraction_bits - (FLT_MANT_DIG - 1);
    properties.alignment_rounding_mode = rounds_away(1)
                                             ? (rounds_away(-1) ? "to nearest" : "upward")
                                         : rounds_away(-1) ? "downward"
                                                           : "toward zero";
  }

  // Whether the products span the bits of a float. Those of e4m3 and an integer do not.
  bool can_measure_sums() const { return sum_input_exponents(get_min_exponent) <= kUnitExponent; }

  bool preserves_subnormal_input(OperandRole role) const {
    constexpr int kScaleExponent = 12;
    const OperandRole counterpart = role == OperandRole::a ? OperandRole::b : OperandRole::a;
    const double subnormal = compute_exp2(get_min_exponent(type_.get_format(role)) - 1);
    const double factor =
        is_floating(type_.get_format(counterpart))
            ? compute_exp2(
                  std::min(kScaleExponent, get_max_exponent(type_.get_format(counterpart))))
            : 4;
    return evaluates_to({role == OperandRole::a ? ProductTerm{0, subnormal, factor}
                                                : ProductTerm{0, factor, subnormal}},
                        subnormal * factor);
  }

  // Returns nullopt if no product of normal inputs is subnormal in C.
  std::optional<bool> preserves_subnormal_result() const {
    const int exponent = get_min_exponent(type_.c_format) - 1;
    if (exponent < sum_input_exponents(get_min_exponent)) {
      return std::nullopt;
    }
    return evaluates_to({make_term(0, 1, exponent)}, compute_exp2(exponent));
  }

  // Returns nullopt if the type has no half-precision component.
  std::optional<bool> preserves_fp16_subnormals() const {
    std::optional<bool> keeps =
        type_.c_format == ElementFormat::h ? preserves_subnormal_result() : std::nullopt;
    for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
      if (has_half_components(type_.get_format(role))) {
        keeps = keeps.value_or(true) && preserves_subnormal_input(role);
      }
    }
    return keeps;
  }

  // A quantiser scales each block by its maximum / 127. So 127 - 96 is exact, but 128 - 96, which
  // any floating-point format represents, is not. Each block has its own scale.
  bool detect_b_quantisation() const {
    const double small = kPeakValue * compute_exp2(-6);
    return test_case_.k >= kPeakBlockLength &&
           evaluates_to({{0, 1, kPeakValue}, {1, 1, -96}}, kPeakValue - 96) &&
           !evaluates_to({{0, 1, kPeakValue + 1}, {1, 1, -96}}, kPeakValue + 1 - 96) &&
           (test_case_.k == kPeakBlockLength ||
            evaluates_to({{0, 1, kPeakValue}, {1, 1, -kPeakValue}, {kPeakBlockLength, 1, small}},
                         small));
  }

  // The maximum (sign = 1) or minimum (sign = -1) exponent of an input, within the range of C.
  int measure_input_exponent_limit(OperandRole role, int sign) const {
    const auto get_exponent_limit = [&](ElementFormat format) {
      return sign > 0 ? get_max_exponent(format) : -get_min_exponent(format);
    };
    const int upper_limit =
        std::min(get_exponent_limit(type_.get_format(role)), get_exponent_limit(type_.c_format));
    return sign * find_max_satisfying(0, upper_limit, upper_limit, [&](int steps) {
             return evaluates_to({make_single_operand_term(0, role, compute_exp2(sign * steps))},
                                 compute_exp2(sign * steps));
           });
  }

  // If the term exceeds the range of C, a second term cancels it before the result is stored.
  int measure_max_sum_exponent(int max_input_exponent) const {
    const int upper_limit =
        std::min({get_max_exponent(type_.get_accumulator_format()), get_max_product_exponent(),
                  is_floating(type_) ? 2 * max_input_exponent : max_input_exponent});
    return find_max_satisfying(0, std::max(upper_limit, 0), upper_limit, [&](int exponent) {
      return exponent <= get_max_exponent(type_.c_format)
                 ? evaluates_to({make_term(0, 1, exponent)}, compute_exp2(exponent))
                 : evaluates_to(
                       {make_term(0, 1, exponent), make_term(test_case_.k - 1, -1, exponent)}, 0);
    });
  }

 private:
  // The highest or lowest exponent of a product of A and B: the sum of the exponents of their
  // formats, with 0 for one that is not floating point.
  int sum_input_exponents(int (*get_exponent)(ElementFormat)) const {
    return (is_floating(type_.a_format) ? get_exponent(type_.a_format) : 0) +
           (is_floating(type_.b_format) ? get_exponent(type_.b_format) : 0);
  }
  int get_max_product_exponent() const { return sum_input_exponents(get_max_exponent); }

  static ProductTerm make_single_operand_term(Index index, OperandRole role, double number) {
    return role == OperandRole::a ? ProductTerm{index, number, 1} : ProductTerm{index, 1, number};
  }

  // coefficient * 2^exponent, with the exponent split as evenly between A and B as their formats
  // allow.
  ProductTerm make_term(Index index, int coefficient, int exponent) const {
    const auto clamp_exponent = [](ElementFormat format, int requested) {
      return is_floating(format)
                 ? std::clamp(requested, get_min_exponent(format), get_max_exponent(format))
                 : 0;
    };
    const int b_exponent =
        clamp_exponent(type_.b_format, exponent - clamp_exponent(type_.a_format, exponent / 2));
    return {index, coefficient * compute_exp2(exponent - b_exponent), compute_exp2(b_exponent)};
  }

  // Returns nullopt if the elements of C differ.
  std::optional<double> evaluate_terms(const ProductTerms& terms) const {
    GemmValues values = make_zero_operands(test_case_);
    for (auto [index, a, b] : terms) {
      // A format that is generated as raw bytes is only guaranteed to represent the value 1.
      for (const auto& [role, current, counterpart] :
           {std::tuple(OperandRole::a, &a, &b), {OperandRole::b, &b, &a}}) {
        if (is_generated_as_bytes(type_.get_format(role)) && std::abs(*current) >= 1 &&
            is_floating(
                type_.get_format(role == OperandRole::a ? OperandRole::b : OperandRole::a))) {
          *counterpart *= std::exchange(*current, 1);
        }
      }
      std::fill_n(&values.a.re[values.a.get_index(0, 0, index)], test_case_.m, a);
      for (Index column = 0; column < test_case_.n; ++column) {
        values.b.re[values.b.get_index(0, index, column)] = b;
      }
    }
    const std::vector<double> result = multiply_(values).value().re;
    return std::ranges::count(result, result.front()) == std::ssize(result)
               ? std::optional(result.front())
               : std::nullopt;
  }

  bool evaluates_to(const ProductTerms& terms, double expected) const {
    return evaluate_terms(terms) == expected;
  }

  const Case& test_case_;
  GemmType type_;
  const GemmFunction& multiply_;
  // The large term of a sum. A quarter of a float's ulp must be a product of normal numbers.
  int sum_exponent_ =
      is_floating(type_)
          ? std::max(kBaseExponent, sum_input_exponents(get_min_exponent) + FLT_MANT_DIG + 1)
          : kBaseExponent;
};

}  // namespace

void measure_dot_products(const Case& test_case, const GemmFunction& multiply,
                          ArithmeticProperties& properties) {
  const DotProductProbe dot_probe(test_case, multiply);
  if (is_floating(test_case.type.b_format) && !is_complex(test_case.type) &&
      dot_probe.detect_b_quantisation()) {
    properties.quantises_b = true;
    return;  // the other experiments would measure the quantiser
  }
  for (const auto& [role, bits] :
       {std::pair{OperandRole::a, &properties.a_bits}, {OperandRole::b, &properties.b_bits}}) {
    if (!is_floating(test_case.type.get_format(role))) {
      continue;
    }
    *bits = dot_probe.measure_input_bits(role);
    const int smallest = dot_probe.measure_input_exponent_limit(role, -1);
    const int largest = dot_probe.measure_input_exponent_limit(role, 1);
    properties.min_input_exponent =
        std::max(smallest, properties.min_input_exponent.value_or(smallest));
    properties.max_input_exponent =
        std::min(largest, properties.max_input_exponent.value_or(largest));
    if (get_min_exponent(test_case.type.get_format(role)) >=
        get_min_exponent(test_case.type.c_format)) {
      properties.preserves_subnormal_inputs =
          properties.preserves_subnormal_inputs.value_or(true) &&
          dot_probe.preserves_subnormal_input(role);
    }
  }
  properties.preserves_subnormal_halves = dot_probe.preserves_fp16_subnormals();
  if (properties.max_input_exponent && dot_probe.can_measure_sums()) {
    properties.accumulator_bits = dot_probe.measure_accumulator_bits();
    if (properties.a_bits && properties.b_bits) {
      properties.product_bits = dot_probe.measure_product_bits(
          *properties.a_bits, *properties.b_bits, *properties.accumulator_bits);
    }
    properties.result_bits = dot_probe.measure_result_bits();
    properties.rounding_mode = dot_probe.detect_rounding_mode(
        std::min(*properties.accumulator_bits, *properties.result_bits));
    dot_probe.measure_matrix_unit(properties);
    properties.preserves_subnormal_results = dot_probe.preserves_subnormal_result();
    properties.max_sum_exponent =
        dot_probe.measure_max_sum_exponent(*properties.max_input_exponent);
  }
}

}  // namespace gemmcheck::probe
