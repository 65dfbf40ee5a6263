// An implementation's arithmetic: its intermediate formats, its handling of zeros, NaNs and
// subnormal numbers, and the resulting bound on rounding errors.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "case/exactness.hpp"
#include "case/value_ranges.hpp"

namespace gemmcheck {

// The format that an implementation rounds A and B to, or the block format that it quantises B to.
enum class InputRounding : std::uint8_t { none, h, bf16, tf32, tf32x3, q8_0, q8_1 };

constexpr std::string_view get_enum_names(InputRounding rounding) {
  switch (rounding) {
    case InputRounding::none: return "none";
    case InputRounding::h: return "h|f16|fp16|half";
    case InputRounding::bf16: return "bf16|bfloat16";
    case InputRounding::tf32: return "tf32";
    case InputRounding::tf32x3: return "tf32x3|3xtf32";
    case InputRounding::q8_0: return "q8_0";
    case InputRounding::q8_1: return "q8_1";
  }
  return {};
}

constexpr bool is_quantising(InputRounding rounding) {
  return rounding == InputRounding::q8_0 || rounding == InputRounding::q8_1;
}

// TF32 has a float's range and a half's mantissa. A product that is built from three TF32 products
// omits that of the two low parts, each below 2^-10. Quantisation changes a value by up to 1/254 of
// its block's maximum, and the data used with it has no value below a quarter of that maximum.
constexpr double get_epsilon(InputRounding rounding) {
  switch (rounding) {
    case InputRounding::h:
    case InputRounding::tf32: return get_precision(ElementFormat::h).epsilon;
    case InputRounding::tf32x3: return 0x1p-20;
    case InputRounding::bf16: return get_precision(ElementFormat::bf16).epsilon;
    case InputRounding::q8_0:
    case InputRounding::q8_1: return 4.0 / 254 + get_precision(ElementFormat::h).epsilon;
    case InputRounding::none: break;
  }
  return 0;
}

// How an implementation narrows its inputs and results. Its accumulators may always truncate.
enum class RoundingMode : std::uint8_t { nearest, toward_zero };

constexpr std::string_view get_enum_names(RoundingMode mode) {
  switch (mode) {
    case RoundingMode::nearest: return "nearest";
    case RoundingMode::toward_zero: return "toward-zero|truncate|rtz";
  }
  return {};
}

// Whether NaN and Inf propagate to exactly the results that depend on them.
enum class NonFinitePolicy : std::uint8_t { propagate, undefined, through_activation };

constexpr std::string_view get_enum_names(NonFinitePolicy policy) {
  switch (policy) {
    case NonFinitePolicy::propagate: return "propagate";
    case NonFinitePolicy::undefined: return "undefined";
    case NonFinitePolicy::through_activation: return "through-activation";
  }
  return {};
}

constexpr bool is_narrower_than_float(ElementFormat format) {
  return is_floating(format) && get_precision(format).epsilon > FLT_EPSILON;
}

// BLAS skips A and B at alpha = 0, and C at beta = 0. Many kernels read those operands regardless,
// and multiply by the zero.
enum class ZeroScalarPolicy : std::uint8_t { skip, multiply, multiply_alpha, multiply_beta };

constexpr std::string_view get_enum_names(ZeroScalarPolicy policy) {
  switch (policy) {
    case ZeroScalarPolicy::skip: return "skip";
    case ZeroScalarPolicy::multiply: return "multiply";
    case ZeroScalarPolicy::multiply_alpha: return "multiply-alpha";
    case ZeroScalarPolicy::multiply_beta: return "multiply-beta";
  }
  return {};
}

// A bound on |re| + |im| of the error in an element of the result, for any order of summation:
//
//   c (terms + 2) (eps_accumulator + eps_double) (|alpha| sum |a||b| + |beta||c| + |bias|)
//     + 2 eps_inputs |alpha| sum |a||b| + eps_storage (|result| + |bias|) + underflow
//
// Adding a zero is exact, so `terms` counts the nonzero terms of a dot product. A real term is
// rounded at most terms + 2 times, each time by at most eps / 2, so c = 1 leaves a factor of two
// for second-order terms and for rounding towards zero. A complex component sums twice as many
// products, so c = 2. eps_double is the error of the reference. A bias is one more term, and ReLU
// does not increase the error.
//
// Under RoundingMode::nearest, a result or an input that is known to be narrowed only once gets
// 9/16 of its eps: half an ulp, and a margin for double rounding.
struct ErrorBound {
  double product_factor;  // the factor on |alpha| sum |a||b|
  double addend_factor;   // on |beta||c| + |bias|
  double output_factor;   // on |result| + |bias|
  double underflow;
};

// The arithmetic of one type.
struct ArithmeticModel {
  ElementFormat storage;  // of C
  ElementFormat accumulator;
  double tolerance = 1;  // the user's factor on the bound
  InputRounding input_rounding = InputRounding::none;
  RoundingMode rounding = RoundingMode::nearest;
  DataKind data = DataKind::real;  // set by specialize_for_data()

  // The effective arithmetic for `kind`. Data that is invariant under the declared narrowing or
  // quantisation has no input error.
  ArithmeticModel specialize_for_data(DataKind kind) const;

  // Whether the case's product, which is exact in C's format with results in `range`, is also exact
  // with these inputs and accumulator, and on a matrix unit.
  bool preserves_exactness(const Case& test_case, const ExactRange& range) const;

  // The epsilon of the narrowest format that an input is rounded to, possibly within a product.
  double get_input_epsilon() const;
  // Whether storing a result in h or bf16 drops bits of the accumulator.
  bool narrows_result() const;

  // Whether the input or accumulator format has less range than the corresponding format of `type`.
  bool has_narrower_range_than(GemmType type) const;

  ErrorBound compute_error_bound(Scalar alpha, Index term_count, bool has_bias) const;
};

// The arithmetic that an implementation declares, for all of its types.
struct NumericTraits {
  ElementFormat half_accumulator = ElementFormat::s;  // for type h
  std::optional<ElementFormat> accumulator{};         // for every type
  InputRounding input_rounding = InputRounding::none;
  // For the types in which alpha and beta are passed in a narrower format than the default.
  std::map<GemmType, ElementFormat> scalar_formats{};
  ZeroScalarPolicy zero_scalars = ZeroScalarPolicy::skip;
  NonFinitePolicy non_finite = NonFinitePolicy::propagate;
  bool flushes_subnormals = false;        // subnormal halves and 8-bit floats may become 0
  bool flushes_float_subnormals = false;  // as the device or a build option allows
  RoundingMode rounding = RoundingMode::nearest;
  std::vector<ValueRange> ranges{};

  ArithmeticModel get_arithmetic(GemmType type, double tolerance = 1) const;

  // Whether the implementation may read an operand, though perhaps only to multiply it by zero.
  bool may_read_operand(const Gemm& gemm, OperandRole role) const;
};

}  // namespace gemmcheck
