#include "check/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "check/hash.hpp"
#include "formats/blocks/definition.hpp"
#include "support/vectorised.hpp"

namespace gemmcheck {
namespace {

// The closed range of binary exponents by which values may be scaled. Always contains 0.
struct ExponentRange {
  int min = 0;
  int max = 0;

  ExponentRange intersect_range(ExponentRange other) const {
    return {std::max(min, other.min), std::min(max, other.max)};
  }
  ExponentRange halve_bounds() const { return {min / 2, max / 2}; }
};

// Reserves one bit at each end for the sum of two values or a rounded quotient.
ExponentRange compute_exponent_range(PrecisionTraits limits, double smallest, double largest) {
  return {std::min(0, std::ilogb(limits.min_normal) - std::ilogb(smallest) + 1),
          std::max(0, std::ilogb(limits.max_value) - std::ilogb(largest) - 2)};
}

ExponentRange compute_format_exponent_range(ElementFormat format, double smallest, double largest) {
  return is_floating(format) ? compute_exponent_range(get_precision(format), smallest, largest)
                             : ExponentRange();
}

// A block format allows only one factor for the entire operand. A kernel may use a code unshifted
// within a 16-bit word, and divide the scale or the other input to compensate.
ExponentRange compute_input_exponent_range(const Case& test_case, OperandRole role, double smallest,
                                           double largest) {
  constexpr double kShiftInWord = 0x1p16;
  const ElementFormat format = test_case.type.get_format(role);
  return has_blocks(format) && get_format_info(format).block_format->has_float_range_scales() &&
                 test_case.scale != ScaleMode::graded
             ? compute_exponent_range(get_precision(format), smallest / kShiftInWord,
                                      largest * kShiftInWord)
             : compute_format_exponent_range(format, smallest, largest);
}

struct OperandExponentRanges {
  ExponentRange a;
  ExponentRange b;
  ExponentRange c;
};

// An implementation may apply alpha to A, B or the accumulators, or divide C by it.
OperandExponentRanges compute_operand_exponent_ranges(const Case& test_case,
                                                      const ExactRange& range) {
  const double alpha = test_case.reads_inputs() ? test_case.alpha.get_l1_norm() : 1;
  const double growth = std::max(1.0, alpha);
  const double smallest = std::min(1.0, range.quantum);
  const double largest = std::max(range.max_result, range.max_c);
  const ExponentRange accumulator_range =
      compute_format_exponent_range(test_case.type.get_accumulator_format(), smallest / growth,
                                    std::max({largest, largest / alpha, growth * range.max_sum}));
  return {compute_input_exponent_range(test_case, OperandRole::a, smallest, growth * range.max_a),
          compute_input_exponent_range(test_case, OperandRole::b, smallest, growth * range.max_b),
          compute_format_exponent_range(test_case.type.c_format, smallest, largest)
              .intersect_range(accumulator_range)};
}

// Returns the exponents of A and B that scale C to the limit of its range. The seed selects whether
// A, B or both equally use that headroom.
std::pair<int, int> choose_uniform_exponents(const Case& test_case,
                                             const OperandExponentRanges& exponent_ranges) {
  const int sign = test_case.scale == ScaleMode::up ? 1 : -1;
  const auto get_headroom = [&](ExponentRange exponent_range) {
    return sign > 0 ? exponent_range.max : -exponent_range.min;
  };
  const int requested_a_exponent =
      get_headroom(exponent_ranges.c) * static_cast<int>((test_case.seed + 1) % 3) / 2;
  const int b = std::min(get_headroom(exponent_ranges.b),
                         get_headroom(exponent_ranges.c) -
                             std::min(get_headroom(exponent_ranges.a), requested_a_exponent));
  return {sign * std::min(get_headroom(exponent_ranges.a), get_headroom(exponent_ranges.c) - b),
          sign * b};
}

// Every partial result stays a multiple of the smallest half, so no format rounds.
std::pair<int, int> choose_subnormal_exponents(const Case& test_case, const ExactRange& range) {
  const double factor =
      get_precision(ElementFormat::h).min_normal / get_unscaled_min_normal(test_case);
  const int exponent = std::min(0, std::ilogb(factor) - std::ilogb(std::min(1.0, range.quantum)));
  return find_subnormal_input(test_case) == OperandRole::a ? std::pair(exponent, 0)
                                                           : std::pair(0, exponent);
}

std::vector<double> make_graded_factors(const Case& test_case, OperandRole role, Index count,
                                        ExponentRange exponent_range) {
  std::vector<double> factors(count);
  const std::uint64_t seed = get_stream_seed(test_case, StreamPurpose::scale, role, 0);
  for (Index index = 0; index < count; ++index) {
    const auto step = static_cast<int>(
        compute_bounded_hash(exponent_range.max - exponent_range.min + 1, seed, index, 0));
    factors[index] = std::ldexp(1.0, exponent_range.min + step);
  }
  return factors;
}

// Multiplies the row and column factors first, since either alone could overflow or underflow.
GEMMCHECK_VECTORISED void scale_matrix(DenseMatrix& matrix, std::span<const double> row_factors,
                                       std::span<const double> column_factors) {
  for (std::vector<double>* part : {&matrix.re, &matrix.im}) {
    for (Index start = 0; start < std::ssize(*part); start += matrix.rows) {
      const double column_factor = column_factors[start / matrix.rows % matrix.columns];
      double* const column = &(*part)[start];
      for (Index row = 0; row < matrix.rows; ++row) {
        column[row] *= row_factors[row] * column_factor;
      }
    }
  }
}

std::vector<double> compute_reciprocals(std::vector<double> factors) {
  for (double& factor : factors) {
    factor = 1 / factor;
  }
  return factors;
}

}  // namespace

OperandScaling::OperandScaling(const Case& test_case, const ExactRange& range) {
  if (test_case.scale == ScaleMode::none || test_case.is_empty()) {
    return;
  }
  const OperandExponentRanges exponent_ranges = compute_operand_exponent_ranges(test_case, range);
  if (test_case.scale != ScaleMode::graded) {
    const auto [a_exponent, b_exponent] =
        test_case.scale == ScaleMode::subnormal
            ? choose_subnormal_exponents(test_case, range)
            : choose_uniform_exponents(test_case, exponent_ranges);
    row_factors_.assign(test_case.m, std::ldexp(1.0, a_exponent));
    column_factors_.assign(test_case.n, std::ldexp(1.0, b_exponent));
    k_factors_.assign(test_case.k, 1);
    return;
  }
  // Each element has two factors, so each factor gets half of the exponent range. The bias is
  // constant along a row or column, so the factors along that dimension must be too.
  const ExponentRange input_range =
      exponent_ranges.a.intersect_range(exponent_ranges.b).halve_bounds();
  const int max_k_exponent = std::min(input_range.max, -input_range.min);
  row_factors_ = make_graded_factors(
      test_case, OperandRole::a, test_case.m,
      test_case.bias == BiasMode::n
          ? ExponentRange()
          : exponent_ranges.a.intersect_range(exponent_ranges.c).halve_bounds());
  column_factors_ = make_graded_factors(
      test_case, OperandRole::b, test_case.n,
      test_case.bias == BiasMode::m
          ? ExponentRange()
          : exponent_ranges.b.intersect_range(exponent_ranges.c).halve_bounds());
  k_factors_ = make_graded_factors(test_case, OperandRole::c, test_case.k,
                                   {-max_k_exponent, max_k_exponent});
}

DenseMatrix OperandScaling::scale_operand(OperandRole role, DenseMatrix matrix) const {
  if (!empty()) {
    scale_matrix(matrix, role == OperandRole::b ? compute_reciprocals(k_factors_) : row_factors_,
                 role == OperandRole::a ? k_factors_ : column_factors_);
  }
  return matrix;
}

void OperandScaling::unscale_result(DenseMatrix& result) const {
  if (!empty()) {
    scale_matrix(result, compute_reciprocals(row_factors_), compute_reciprocals(column_factors_));
  }
}

}  // namespace gemmcheck
