// Variants of round-a, round-b and round-c data for declared ranges, accumulators and quantisers.
#pragma once

#include "case/arithmetic.hpp"
#include "check/values.hpp"

namespace gemmcheck {

// Rewrites the case's generated `values` so that they show biased rounding under `numerics`, and
// still do after clamp_values(). Other data kinds are unchanged.
void adapt_rounding_data(const Case& test_case, const NumericTraits& numerics, GemmValues& values);

}  // namespace gemmcheck
