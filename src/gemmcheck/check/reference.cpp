#include "check/reference.hpp"

#include <algorithm>
#include <cmath>

namespace gemmcheck {
namespace {

// accumulators += sign * a * b, on real matrices. Blocks over k so that a panel of a stays in
// cache.
void accumulate_product(double* accumulators, const double* a, const double* b, double sign,
                        Index m, Index n, Index k) {
  constexpr Index kBlockElements = 32'768;  // 256 KiB, which most L2 caches hold
  const Index block = std::max<Index>(1, kBlockElements / m);
  for (Index start = 0; start < k; start += block) {
    for (Index column = 0; column < n; ++column) {
      for (Index step = start; step < std::min(start + block, k); ++step) {
        const double factor = sign * b[column * k + step];
        for (Index row = 0; row < m; ++row) {
          accumulators[column * m + row] += a[step * m + row] * factor;
        }
      }
    }
  }
}

void add_product(DenseMatrix& accumulators, const GemmValues& values) {
  const DenseMatrix& a = values.a;
  const DenseMatrix& b = values.b;
  for (Index product = 0; product < accumulators.matrix_count; ++product) {
    const Index a_index = a.get_index(values.get_matrix_index(OperandRole::a, product), 0, 0);
    const Index b_index = b.get_index(values.get_matrix_index(OperandRole::b, product), 0, 0);
    const auto accumulate_part = [&](std::vector<double>& to, const std::vector<double>& left,
                                     const std::vector<double>& right, double sign) {
      accumulate_product(&to[accumulators.get_index(product, 0, 0)], &left[a_index],
                         &right[b_index], sign, accumulators.rows, accumulators.columns, a.columns);
    };
    accumulate_part(accumulators.re, a.re, b.re, 1);
    if (!accumulators.im.empty()) {
      accumulate_part(accumulators.re, a.im, b.im, -1);
      accumulate_part(accumulators.im, a.re, b.im, 1);
      accumulate_part(accumulators.im, a.im, b.re, 1);
    }
  }
}

Complex scale_value(Scalar factor, Complex value, bool complex) {
  if (!complex) {
    return factor.re * value.real();
  }
  return {factor.re * value.real() - factor.im * value.imag(),
          factor.re * value.imag() + factor.im * value.real()};
}

// beta times an element of C, which is not read at beta = 0.
Complex compute_beta_c(const GemmValues& values, Index element_index) {
  return values.beta.is_zero()
             ? 0
             : scale_value(values.beta, values.c.at(element_index), !values.c.im.empty());
}

DenseMatrix compute_magnitudes(const DenseMatrix& matrix, double min_magnitude = 0) {
  DenseMatrix result =
      DenseMatrix::make_zeros(matrix.rows, matrix.columns, matrix.matrix_count, false);
  for (Index index = 0; index < matrix.size(); ++index) {
    result.re[index] = std::max(compute_l1_distance(matrix.at(index), 0), min_magnitude);
  }
  return result;
}

DenseMatrix compute_input_magnitudes(const GemmValues& values, OperandRole role) {
  DenseMatrix result = compute_magnitudes(values.get_operand(role), values.magnitude_bounds[role]);
  const std::vector<double>& bounds = values.element_bounds[role];
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    result.re[index] = std::max(result.re[index], bounds[index]);
  }
  return result;
}

DenseMatrix compute_linear_combination(const GemmValues& values) {
  const DenseMatrix& c = values.c;
  const bool complex = !c.im.empty();
  DenseMatrix result = DenseMatrix::make_zeros(c.rows, c.columns, c.matrix_count, complex);
  if (!values.alpha.is_zero() && values.a.size() > 0 && values.b.size() > 0) {
    add_product(result, values);
  }
  for (Index index = 0; index < result.size(); ++index) {
    result.set_element_value(index, scale_value(values.alpha, result.at(index), complex) +
                                        compute_beta_c(values, index));
  }
  return result;
}

}  // namespace

Complex compute_reference_element(const GemmValues& values, Index product, Index row, Index column,
                                  std::span<const Index> terms) {
  const bool complex = !values.c.im.empty();
  const DenseMatrix& a = values.a;
  const DenseMatrix& b = values.b;
  const Index a_matrix = values.get_matrix_index(OperandRole::a, product);
  const Index b_matrix = values.get_matrix_index(OperandRole::b, product);
  double re = 0;
  double im = 0;
  for (const Index k_index : terms) {
    const Index a_index = a.get_index(a_matrix, row, k_index);
    const Index b_index = b.get_index(b_matrix, k_index, column);
    re += a.re[a_index] * b.re[b_index] - (complex ? a.im[a_index] * b.im[b_index] : 0);
    im += complex ? a.re[a_index] * b.im[b_index] + a.im[a_index] * b.re[b_index] : 0;
  }
  return scale_value(values.alpha, {re, im}, complex) +
         compute_beta_c(values, values.c.get_index(product, row, column));
}

bool are_values_equal(Complex expected, Complex actual, bool complex) {
  if (complex && !is_finite(expected)) {
    return !is_finite(actual);
  }
  return std::isnan(expected.real()) ? std::isnan(actual.real()) : expected == actual;
}

Complex get_bias(const GemmValues& values, Index element_index) {
  const DenseMatrix& c = values.c;
  if (values.bias.size() == 0) {
    return 0;
  }
  return values.bias.at(values.bias.rows > 1      ? element_index % c.rows
                        : values.bias.columns > 1 ? element_index / c.rows % c.columns
                                                  : 0);
}

Complex apply_activation(ActivationFunction activation, Complex value) {
  return activation == ActivationFunction::relu && value.real() < 0 ? 0 : value;
}

DenseMatrix compute_reference(const GemmValues& values) {
  DenseMatrix result = compute_linear_combination(values);
  const bool has_epilogue = values.bias.size() > 0 || values.activation != ActivationFunction::none;
  for (Index index = 0; has_epilogue && index < result.size(); ++index) {
    result.set_element_value(
        index, apply_activation(values.activation, result.at(index) + get_bias(values, index)));
  }
  return result;
}

Complex compute_without_product(const GemmValues& values, Index element_index) {
  return apply_activation(values.activation,
                          compute_beta_c(values, element_index) + get_bias(values, element_index));
}

std::vector<double> compute_error_bounds(const GemmValues& values, Index terms,
                                         const DenseMatrix& expected,
                                         const ArithmeticModel& arithmetic) {
  const ErrorBound bound =
      arithmetic.compute_error_bound(values.alpha, terms, values.bias.size() > 0);
  const Scalar weighted_alpha{
      values.alpha.get_l1_norm() * bound.product_factor / bound.addend_factor, 0};
  std::vector<double> bounds =
      compute_reference({.alpha = weighted_alpha,
                         .beta = {values.beta.get_l1_norm(), 0},
                         .a = compute_input_magnitudes(values, OperandRole::a),
                         .b = compute_input_magnitudes(values, OperandRole::b),
                         .c = compute_magnitudes(values.c),
                         .bias = compute_magnitudes(values.bias),
                         .sharing = values.sharing,
                         .expert_ids = values.expert_ids})
          .re;
  const DenseMatrix results = compute_magnitudes(expected);
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    // A later launch may add the bias to a C that is already rounded.
    const double stored = results.re[index] + std::abs(get_bias(values, static_cast<Index>(index)));
    bounds[index] =
        bound.addend_factor * bounds[index] + bound.output_factor * stored + bound.underflow;
  }
  return bounds;
}

}  // namespace gemmcheck
