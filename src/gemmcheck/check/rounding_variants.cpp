#include "check/rounding_variants.hpp"

#include <algorithm>
#include <cmath>

#include "case/directed_data.hpp"

namespace gemmcheck {
namespace {

// Replaces each real and imaginary part of an input by `transform(value, line, k_index)`.
void transform_input(GemmValues& values, OperandRole role,
                     std::invocable<double, Index, Index> auto transform) {
  DenseMatrix& matrix = values.get_operand(role);
  for (std::vector<double>* const part : {&matrix.re, &matrix.im}) {
    for (Index index = 0; index < std::ssize(*part); ++index) {
      const Index row = index % matrix.rows;
      const Index column = index / matrix.rows % matrix.columns;
      double& value = (*part)[index];
      value =
          role == OperandRole::a ? transform(value, row, column) : transform(value, column, row);
    }
  }
}

// Gives each column of B a peak and, next to it, a value of the other sign that is within 2^-10 of
// the code 1. A quantiser with a bias is off by one code for one of the two offsets.
void make_quantiser_terms(const Case& test_case, DenseMatrix& b) {
  for (Index line = 0; line < b.size() / b.rows; ++line) {
    const std::span column = std::span(b.re).subspan(line * b.rows, b.rows);
    const auto term = std::ranges::max_element(column, {}, [](double x) { return std::abs(x); });
    const double sign = std::copysign(1.0, *term);
    const bool is_above_code = (line % b.columns + test_case.seed) % 3 == 1;
    std::ranges::fill(column, 0);
    *term = -sign * (1 + (is_above_code ? 0x1p-10 : -0x1p-10));
    column[(term - column.begin()) ^ 1] = sign * kPeakValue;
  }
}

// Makes each result a single product of 11 bits, which a half accumulator holds exactly. In bf16,
// 9 * 127 is 7/8 of an ulp above a value, and 9 * 121 is 7/8 below one.
void make_half_exact_terms(OperandRole sparse_role, bool needs_peaks, GemmValues& values) {
  transform_input(values, get_other_input(sparse_role),
                  [](double value, Index, Index) { return std::copysign(9.0, value); });
  transform_input(values, sparse_role, [&](double value, Index line, Index) {
    const double magnitude = needs_peaks || line / 2 % 2 == 0 ? kPeakValue : 121;
    return std::abs(value) == kPeakValue ? std::copysign(magnitude, value) : 0;
  });
}

// The two terms of a sparse line lie in different halves of k, so they still cancel if the dense
// input has their signs.
void move_signs_to_dense_input(const Case& test_case, OperandRole sparse_role, GemmValues& values) {
  transform_input(values, sparse_role, [](double value, Index, Index) { return std::abs(value); });
  transform_input(values, get_other_input(sparse_role), [&](double value, Index, Index k_index) {
    return k_index < test_case.k / 2 ? value : -value;
  });
}

// Multiplies an input by the largest power of two, up to 1, that fits its magnitudes into `range`.
void scale_into_range(const ValueRange& range, GemmValues& values) {
  const double limit = range.min_value < 0
                           ? std::min(to_double(range.max_value), -to_double(range.min_value))
                           : to_double(range.max_value);
  double factor = 1;
  transform_input(values, range.role, [&](double value, Index, Index) {
    while (std::abs(value) * factor > limit) {
      factor /= 2;
    }
    return value;
  });
  transform_input(values, range.role, [&](double value, Index, Index) { return factor * value; });
}

}  // namespace

void adapt_rounding_data(const Case& test_case, const NumericTraits& numerics, GemmValues& values) {
  if (!is_rounding_data(test_case.data)) {
    return;
  }
  const GemmType type = test_case.type;
  const ArithmeticModel arithmetic = numerics.get_arithmetic(type);
  const OperandRole sparse_role = get_directed_sparse_input(test_case);
  const bool quantises = is_quantising(arithmetic.input_rounding);
  if (test_case.data == DataKind::round_b && quantises) {
    make_quantiser_terms(test_case, values.b);
  } else if (test_case.data == DataKind::round_c && arithmetic.narrows_result() &&
             is_narrower_than_float(arithmetic.accumulator)) {
    make_half_exact_terms(sparse_role, quantises, values);
  }
  for (const ValueRange& range : numerics.ranges) {
    if (!range.applies_to(type) || !is_floating(type.get_format(range.role))) {
      continue;
    }
    scale_into_range(range, values);
    if (range.role == sparse_role && range.min_value == 0 &&
        is_input_rounding_data(test_case.data) &&
        !has_blocks(type.get_format(get_other_input(sparse_role)))) {
      move_signs_to_dense_input(test_case, sparse_role, values);
    }
  }
}

}  // namespace gemmcheck
