#include "probe/experiments.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "case/exactness.hpp"
#include "case/geometry.hpp"
#include "check/reference.hpp"
#include "support/random.hpp"

namespace gemmcheck::probe {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Rows, columns and k indices are scaled by powers of two so that each dot product has k equal
// terms. An algorithm that combines rows first, or shares a scale among them, loses the small rows.
bool has_componentwise_accuracy(const Case& test_case, const GemmFunction& multiply,
                                const ArithmeticProperties& properties) {
  const int accumulation_bits = std::ilogb(to_double(test_case.k)) + 1;
  const int headroom =
      std::min(*properties.max_input_exponent - accumulation_bits, -*properties.min_input_exponent);
  const int spread =
      std::clamp(headroom / 2, 0, get_significand_bits(test_case.type.get_accumulator_format()));
  RandomGenerator random(1);
  const auto generate_scale_factors = [&](Index count) {
    std::vector<double> scales(count);
    std::ranges::generate(scales, [&] {
      return std::ldexp(1.0, static_cast<int>(random.draw_integer(-spread, spread)));
    });
    return scales;
  };
  const std::vector<double> rows = generate_scale_factors(test_case.m);
  const std::vector<double> columns = generate_scale_factors(test_case.n);
  const std::vector<double> k_scales = generate_scale_factors(test_case.k);
  GemmValues values = make_zero_operands(test_case);
  for (Index index = 0; index < values.a.size(); ++index) {
    values.a.re[index] = rows[index % test_case.m] * k_scales[index / test_case.m];
  }
  for (Index index = 0; index < values.b.size(); ++index) {
    values.b.re[index] = columns[index / test_case.k] / k_scales[index % test_case.k];
  }
  const DenseMatrix result = multiply(values).value();
  const double tolerance =
      std::ldexp(to_double(test_case.k + 2), 1 - *properties.accumulator_bits) +
      std::ldexp(1.0, 1 - *properties.result_bits);
  for (Index index = 0; index < result.size(); ++index) {
    const double expected =
        to_double(test_case.k) * rows[index % test_case.m] * columns[index / test_case.m];
    if (!(std::abs(result.re[index] - expected) <= tolerance * expected)) {
      return false;
    }
  }
  return true;
}

// A has a NaN in its first row and B an Inf, or in e4m3 a NaN, in its last column. All other
// elements are 1/sqrt(k).
bool propagates_non_finite(const Case& test_case, const GemmFunction& multiply) {
  GemmValues values = make_zero_operands(test_case);
  for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
    std::ranges::fill(values.get_operand(role).re, 1 / std::sqrt(to_double(test_case.k)));
  }
  values.a.re.front() = kNan;
  values.b.re.back() =
      round_to_format(test_case.type.b_format, std::numeric_limits<double>::infinity());
  const DenseMatrix result = multiply(values).value();
  for (Index index = 0; index < result.size(); ++index) {
    const Complex actual = result.at(index);
    const bool is_expected =
        index % test_case.m == 0 ? are_values_equal(kNan, actual, is_complex(test_case.type))
        : index / test_case.m == test_case.n - 1
            ? are_values_equal(values.b.re.back(), actual, is_complex(test_case.type))
            : is_finite(actual);
    if (!is_expected) {
      return false;
    }
  }
  return true;
}

// Whether NaNs in A or C are ignored when alpha or beta, respectively, is 0. Returns nullopt if a
// zero scalar is unsupported or the operand's format has no NaN.
std::optional<bool> skips_operand(const Case& test_case, const GemmFunction& multiply,
                                  OperandRole role) {
  GemmValues values = make_zero_operands(test_case);
  (role == OperandRole::a ? values.alpha : values.beta) = {};
  std::ranges::fill(values.get_operand(role).re, kNan);
  const std::optional<DenseMatrix> result =
      is_floating(test_case.type.get_format(role)) ? multiply(values) : std::nullopt;
  return result ? std::optional(std::ranges::count(result->re, 0) == result->size()) : std::nullopt;
}

// Row i of the result is row (first + i) % matrix.rows of `matrix`.
DenseMatrix copy_rows_cyclically(const DenseMatrix& matrix, Index first, Index count) {
  DenseMatrix part = DenseMatrix::make_zeros(count, matrix.columns, 1, !matrix.im.empty());
  for (Index index = 0; index < part.size(); ++index) {
    part.set_element_value(index, matrix.at(matrix.get_index(
                                      0, (first + index % count) % matrix.rows, index / count)));
  }
  return part;
}

// Measures whether a row of C depends on anything but the same row of A. The dot products are
// inexact, so a different summation order changes the result.
void measure_row_independence(const Case& test_case, const GemmFunction& multiply,
                              ArithmeticProperties& properties) {
  constexpr int kRepeatCount = 3;
  Case data_case = test_case;
  data_case.data =
      is_integer(test_case.type.c_format) ? get_default_data(test_case) : DataKind::real;
  GemmValues values = make_zero_operands(test_case);
  const GemmValues random = make_values(data_case);
  values.a = random.a;
  values.b = random.b;
  const DenseMatrix result = multiply(values).value();
  properties.is_deterministic = true;
  for (int repeat = 0; repeat < kRepeatCount; ++repeat) {
    properties.is_deterministic = *properties.is_deterministic && multiply(values) == result;
  }
  if (!*properties.is_deterministic || test_case.m == 1) {
    return;
  }
  // Whether `count` rows starting at `first` give the same result in a separate call.
  const auto are_rows_reproduced = [&](Index first, Index count) -> std::optional<bool> {
    Case smaller = test_case;
    smaller.m = count;
    GemmValues part = make_zero_operands(smaller);
    part.a = copy_rows_cyclically(values.a, first, count);
    part.b = values.b;
    const std::optional<DenseMatrix> partial_result = multiply(part);
    return partial_result
               ? std::optional(*partial_result == copy_rows_cyclically(result, first, count))
               : std::nullopt;
  };
  properties.is_row_independent_of_index = are_rows_reproduced(1, test_case.m);
  // Uses the smallest supported row count that is a power of two.
  for (Index count = 1;
       count < test_case.m && !properties.is_row_independent_of_row_count.has_value(); count *= 2) {
    properties.is_row_independent_of_row_count = are_rows_reproduced(0, count);
  }
  // Changes every row but the first. Floating-point rows are also scaled up, since a shared scale
  // factor would be determined by the largest row.
  const double factor = is_floating(test_case.type.a_format) ? -8 : 0;
  for (Index index = 0; index < values.a.size(); ++index) {
    values.a.set_element_value(index, (index % test_case.m == 0 ? 1 : factor) * values.a.at(index));
  }
  properties.is_row_independent_of_other_rows =
      copy_rows_cyclically(multiply(values).value(), 0, 1) == copy_rows_cyclically(result, 0, 1);
}

}  // namespace

GemmValues make_zero_operands(const Case& test_case) {
  GemmValues values{.alpha = {1, 0},
                    .beta = test_case.beta,
                    .a = {},
                    .b = {},
                    .c = {},
                    .activation = test_case.activation};
  for (const OperandRole role : test_case.get_roles()) {
    const OperandGeometry shape = get_geometry(test_case, role);
    values.get_operand(role) =
        DenseMatrix::make_zeros(shape.row_count, shape.column_count, 1, is_complex(test_case.type));
  }
  return values;
}

ArithmeticProperties measure_arithmetic(const Case& test_case, const GemmFunction& multiply) {
  ArithmeticProperties properties;
  measure_dot_products(test_case, multiply, properties);
  if (is_floating(test_case.type) && !properties.quantises_b) {
    properties.is_componentwise_accurate =
        has_componentwise_accuracy(test_case, multiply, properties);
  }
  // An activation may turn a NaN into 0.
  if (test_case.activation == ActivationFunction::none) {
    const auto skips_a = properties.skips_zero_alpha =
        skips_operand(test_case, multiply, OperandRole::a);
    const auto skips_c = properties.skips_zero_beta =
        skips_operand(test_case, multiply, OperandRole::c);
    if (skips_a.has_value() || skips_c.has_value()) {
      properties.skips_zero_scalars = skips_a != false && skips_c != false;
    }
    properties.propagates_non_finite =
        has_non_finite(test_case.type) ? std::optional(propagates_non_finite(test_case, multiply))
                                       : std::nullopt;
  }
  measure_row_independence(test_case, multiply, properties);
  return properties;
}

}  // namespace gemmcheck::probe
