// Directed data: the kinds whose values are constructed to reach one class of faults, which random
// values reach too rarely or hide within the error bound. C and the bias are 0.
//
//   runs      Along k, runs of zeros, of the most negative value and of large values of one sign.
//   scales    Line i of a block operand has the code (first + i % 8) in an 8-bit scale; in an
//             operand of 8-bit floats, each element has that code. The other input has one nonzero
//             per line, so each result is one decoded element.
//   round-a   A line of that input has x and -1, with x slightly above 1 and a full mantissa. The
//   round-b   other input is 1 or -1 along k, so each result shows how x was narrowed.
//   round-c   The inputs have 7 bits and their sums more, so only the result is narrowed.
//
// This file has their parameters and preconditions; check/directed_values.cpp generates them.
#pragma once

#include <optional>
#include <string>

#include "case/arithmetic.hpp"

namespace gemmcheck {

class ByteScale;

// The consecutive codes of a scale that one case of DataKind::scales has.
inline constexpr int kSweptCodeCount = 8;
// The seed is the first code, plus this multiple of the index of the scale.
inline constexpr Index kSweepSeedsPerScale = 256;

struct ScaleSweep {
  OperandRole role;
  ElementFormat format;
  const ByteScale* scale;  // null for an 8-bit float
  int first_code;

  int get_code(Index line) const { return first_code + static_cast<int>(line % kSweptCodeCount); }
  // The 8-bit float of the line's code, or 0 if that is not finite.
  double decode_element(Index line) const;
};

// The number of 8-bit scales in A and B. An 8-bit float counts as one.
Index count_byte_scales(GemmType type);

// For a valid case of DataKind::scales.
ScaleSweep get_scale_sweep(const Case& test_case);

// The input that has one or two nonzeros per line. DataKind::runs has none.
OperandRole get_directed_sparse_input(const Case& test_case);

MagnitudeBounds compute_directed_magnitudes(const Case& test_case);

// Returns the reason if the case's type, sizes or scalars cannot hold its data.
std::optional<std::string> validate_directed_data(const Case& test_case);

// Returns the reason if a correct GEMM with these traits could fail on the case's data.
std::optional<std::string> check_directed_support(const Case& test_case,
                                                  const NumericTraits& numerics);

}  // namespace gemmcheck
