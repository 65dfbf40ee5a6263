// Limits generated values to the ranges that an implementation declares.
#pragma once

#include "case/value_ranges.hpp"
#include "check/values.hpp"

namespace gemmcheck {

// Clamps the inputs of `gemm` in `values`. In a range without negative values, a negative value is
// negated first, so that the data stays varied. Returns whether any value changed.
bool clamp_values(const Gemm& gemm, std::span<const ValueRange> ranges, GemmValues& values);

}  // namespace gemmcheck
