#include "case/arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace gemmcheck {
namespace {

// Bounds the error of alpha (x - 1), in units of |alpha| `epsilon`, where x is at most 1 + 2^-5 and
// within 1/8 ulp of a narrow value. alpha may be multiplied into either input, before or after it
// is narrowed, so alpha x and alpha may both round.
double compute_scaled_input_ulps(Scalar alpha, double epsilon) {
  double error = 0;
  for (const double part : {std::abs(alpha.re), std::abs(alpha.im)}) {
    if (part != 0) {
      const double product_ulp = std::ldexp(epsilon, std::ilogb(part * (1 + 0x1p-5)));
      error += epsilon * part / 8 + 9.0 / 16 * product_ulp +
               std::abs(std::remainder(part, std::ldexp(epsilon, std::ilogb(part))));
    }
  }
  return error / (epsilon * alpha.get_l1_norm());
}

}  // namespace

ArithmeticModel ArithmeticModel::specialize_for_data(DataKind kind) const {
  const bool is_invariant =
      is_quantising(input_rounding)
          ? kind == DataKind::peaks || (is_directed(kind) && kind != DataKind::round_b)
          : kind == DataKind::round_c;
  ArithmeticModel specialized = *this;
  specialized.input_rounding = is_invariant ? InputRounding::none : input_rounding;
  specialized.data = kind;
  return specialized;
}

bool ArithmeticModel::preserves_exactness(const Case& test_case, const ExactRange& range) const {
  const InputRounding inputs = specialize_for_data(test_case.data).input_rounding;
  const PrecisionTraits limits = get_precision(accumulator);
  const double max_exact_integer = 2 / limits.epsilon;
  return !is_quantising(inputs) && is_exact_when_aligned(test_case, range) &&
         std::max(range.max_a, range.max_b) * get_epsilon(inputs) <= 2 &&
         range.max_sum <= max_exact_integer &&
         (is_integer(accumulator) ||
          (range.max_result <= std::min(max_exact_integer * range.quantum, limits.max_value) &&
           range.quantum >= limits.min_normal));
}

double ArithmeticModel::get_input_epsilon() const {
  return std::max(get_epsilon(input_rounding),
                  is_narrower_than_float(accumulator) ? get_precision(accumulator).epsilon : 0);
}

bool ArithmeticModel::narrows_result() const {
  return is_narrower_than_float(storage) &&
         get_precision(storage).epsilon > get_precision(accumulator).epsilon;
}

bool ArithmeticModel::has_narrower_range_than(GemmType type) const {
  // The maximum bf16 is within one rounding of the maximum float, so their ranges count as equal.
  const auto has_narrower_range = [](ElementFormat declared, ElementFormat default_format) {
    return 2 * get_precision(declared).max_value < get_precision(default_format).max_value;
  };
  const ElementFormat input_format =
      input_rounding == InputRounding::h || is_quantising(input_rounding) ? ElementFormat::h
                                                                          : ElementFormat::s;
  return has_narrower_range(accumulator, type.get_accumulator_format()) ||
         (input_rounding != InputRounding::none &&
          (has_narrower_range(input_format, type.a_format) ||
           has_narrower_range(input_format, type.b_format)));
}

ErrorBound ArithmeticModel::compute_error_bound(Scalar alpha, Index term_count,
                                                bool has_bias) const {
  const PrecisionTraits output_precision = get_precision(storage);
  const PrecisionTraits accumulator_precision = get_precision(accumulator);
  const double narrowing_ulps = rounding == RoundingMode::nearest ? 9.0 / 16 : 1;
  // Another alpha may be applied to a value that is already narrowed, and so may a bias.
  const bool is_alpha_exact = is_power_of_two(alpha);
  const bool is_result_narrowed_once =
      narrows_result() && (is_rounding_data(data) || (is_alpha_exact && !has_bias));
  // Such data has one inexact input, which is half of sum |a||b|. Once it is narrowed, the sum is
  // exact in any accumulator.
  const bool has_one_narrowed_term = is_input_rounding_data(data) &&
                                     !is_quantising(input_rounding) &&
                                     (is_alpha_exact || rounding == RoundingMode::nearest) &&
                                     get_input_epsilon() >= get_precision(ElementFormat::h).epsilon;
  // For a half accumulator, round-c data has sums of 11 bits.
  const bool is_sum_exact =
      has_one_narrowed_term || (data == DataKind::round_c && is_alpha_exact && narrows_result());
  const double sum_epsilon = is_sum_exact ? FLT_EPSILON : accumulator_precision.epsilon;
  const double component_count = is_complex(storage) ? 2 : 1;
  const double rounding_count = component_count * to_double(term_count + (has_bias ? 3 : 2));
  // With an accumulator wider than the default, the epilogue may still run in the default format.
  const double default_epsilon = get_precision(get_format_info(storage).accumulator).epsilon;
  const double relative =
      rounding_count * (sum_epsilon + DBL_EPSILON) +
      (accumulator_precision.epsilon < default_epsilon ? 3 * component_count * default_epsilon : 0);
  double input_error = std::pow(1 + get_epsilon(input_rounding), 2) - 1;
  if (has_one_narrowed_term) {
    const double epsilon = get_input_epsilon();
    input_error =
        (is_alpha_exact ? narrowing_ulps : compute_scaled_input_ulps(alpha, epsilon)) * epsilon / 2;
  } else if (data == DataKind::round_b && is_quantising(input_rounding)) {
    // The terms are a peak and almost the code 1. A quarter of a code allows for a block sum of
    // unquantised values, and for a rounded scale.
    input_error = (rounding == RoundingMode::nearest ? 0.25 : 1.25) / (kPeakValue + 1);
  }
  // A device may flush any term, and the stored result, to zero.
  const double min_term = is_integer(accumulator) || (is_sum_exact && alpha.get_l1_norm() >= 1)
                              ? 0
                              : accumulator_precision.min_normal;
  const double underflow =
      component_count *
      (2 * rounding_count * min_term * (1 + alpha.get_l1_norm()) + output_precision.min_normal);
  return {tolerance * (relative + input_error), tolerance * relative,
          tolerance * (is_result_narrowed_once ? narrowing_ulps : 1) * output_precision.epsilon,
          tolerance * underflow};
}

ArithmeticModel NumericTraits::get_arithmetic(GemmType type, double tolerance) const {
  const ElementFormat default_format =
      type == GemmType::h ? half_accumulator : type.get_accumulator_format();
  const ElementFormat declared = accumulator.value_or(default_format);
  const bool is_representable =
      !is_integer(declared) || (is_integer(type.a_format) && is_integer(type.b_format));
  return {type.c_format, is_representable ? declared : default_format, tolerance, input_rounding,
          rounding};
}

bool NumericTraits::may_read_operand(const Gemm& gemm, OperandRole role) const {
  const ZeroScalarPolicy operand_policy =
      role == OperandRole::c ? ZeroScalarPolicy::multiply_beta : ZeroScalarPolicy::multiply_alpha;
  return gemm.reads_operand(role) || zero_scalars == ZeroScalarPolicy::multiply ||
         zero_scalars == operand_policy;
}

}  // namespace gemmcheck
