// D = A B + C, with the arithmetic of a GPU's matrix unit: docs/matrix-units.md has the sources.
//
// Products are exact. A block of them and the accumulator are aligned to the largest exponent among
// them, cut off at a fixed number of fraction bits, added exactly, and rounded once. The exponent
// of a product is the sum of its factors' exponents, so it is not normalized. Doubles are a chain
// of FMAs, and integers are exact.
#pragma once

#include <array>
#include <cstddef>

#include "instructions/element_types.hpp"

namespace clstrict {

// The parameters of one generation of GPUs.
struct MatrixUnit {
  int block_bits;                // of the elements of A in one block
  int aligned_fraction_bits;     // that a term keeps
  bool aligns_down = false;      // toward negative infinity, and not toward zero
  bool truncates_floats = true;  // a sum that is a half is always rounded to nearest
  int max_result_fraction_bits = 23;
  // An accumulator of 0 has the exponent of this multiple of the smallest normal number.
  double zero_scale = 0;
  // Blocks alternate between two accumulators. The second starts at 0, and is added last.
  bool has_two_chains = false;
  bool flushes_float_subnormals = false;
};

// From Turing to Ada.
inline constexpr MatrixUnit kAmpereUnit{
    .block_bits = 128, .aligned_fraction_bits = 24, .zero_scale = 0x1p-6};
// Ampere has no 8-bit floats.
inline constexpr MatrixUnit kAdaFp8Unit{.block_bits = 128,
                                        .aligned_fraction_bits = 13,
                                        .max_result_fraction_bits = 13,
                                        .zero_scale = 0x1p-6};
// As measured on a Data Center GPU Max 1550.
inline constexpr MatrixUnit kIntelXmxUnit{.block_bits = 32,
                                          .aligned_fraction_bits = 27,
                                          .aligns_down = true,
                                          .truncates_floats = false,
                                          .has_two_chains = true,
                                          .flushes_float_subnormals = true};

struct MatrixShape {
  std::size_t m, n, k;  // n is a multiple of 8
};

struct MatrixProduct {
  MatrixShape shape;
  const ElementType *a_type, *b_type, *c_type, *d_type;
  bool saturates = false;  // an integer result, which otherwise wraps around when it is encoded
};

// Row-major, with no padding.
using MatrixValues = std::array<double, 1024>;

// Replaces `c` by D. May flush subnormal elements of `a` and `b`.
void multiply_accumulate(const MatrixUnit& unit, const MatrixProduct& product, MatrixValues& a,
                         MatrixValues& b, MatrixValues& c);

}  // namespace clstrict
