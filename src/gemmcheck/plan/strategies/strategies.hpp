// The generation strategies. A boundary-value strategy fixes one parameter and draws the others.
#pragma once

#include "plan/regions.hpp"
#include "plan/strategies/strategy.hpp"

namespace gemmcheck {

// Generates a covering array in `region`, using its percentage of `seconds`. Each case is the one
// of several random candidates that covers the most new condition triples. Declared paths get part
// of the time, and each is covered separately.
void add_covering_cases(GenerationStrategy& strategy, const SizeRegion& region, double seconds);

// Scenarios that are too expensive for the covering array, or that make invalid calls.
void add_api_contract_cases(GenerationStrategy& strategy);

// The special-cased values of alpha and beta on each declared path. A forced path gets too few
// covering-array cases to guarantee all of them.
void add_path_scalar_cases(GenerationStrategy& strategy);

// Small cases for each variant of a kernel whose build options depend on the case.
void add_variant_cases(GenerationStrategy& strategy, std::span<const Case> examples);

// Format-specific values that the covering array draws too rarely: subnormal halves, every code and
// scale of a block, and full-width integers.
void add_format_cases(GenerationStrategy& strategy);

// Directed data: every code of each 8-bit scale, runs of extreme values, and values that show how
// inputs and results are narrowed. The small cases force no path, and suit a smoke plan.
void add_directed_cases(GenerationStrategy& strategy);
void add_small_directed_cases(GenerationStrategy& strategy);
inline constexpr std::string_view kDirectedStrategyName = "directed";

// Precision and range in every type, on shapes for which libraries use faster arithmetic: cubes,
// large k, and a few columns times large weights. Also cases in which beta only scales C.
void add_precision_cases(GenerationStrategy& strategy);

// Per-token inference shapes: large weights times one column, and a batch of columns with shared
// weights. Kernels have dedicated paths for both, and for their transposes with one row.
void add_gemv_cases(GenerationStrategy& strategy);

// Grouped batches, if supported: each of kDistinctBatchShapes on one column, on small matrices and
// on matrices larger than a tile.
void add_grouped_batch_cases(GenerationStrategy& strategy);

// Experts, if supported: from one product to over a hundred for an expert, and up to 2^16 + 1
// experts.
inline constexpr std::string_view kExpertStrategyName = "experts";
void add_expert_cases(GenerationStrategy& strategy);

// Both sides of each declared threshold.
void add_threshold_cases(GenerationStrategy& strategy);

// Every size from 1 up, in each dimension: every remainder of every plausible tile.
void add_remainder_cases(GenerationStrategy& strategy);

// Tiny matrices with one huge ld, offset or batch stride, for narrow index arithmetic.
void add_large_stride_cases(GenerationStrategy& strategy);

// One size or the batch count just above each large power of two, with the others minimal, for
// narrow counters and launch limits.
void add_large_dimension_cases(GenerationStrategy& strategy);

// Cubes larger than the covering array's, with offsets, padding and transposes, for paths that only
// the largest products take.
void add_large_square_cases(GenerationStrategy& strategy);

// In FULL: every size of every family, in each dimension, with the family's strides and batches.
void add_size_family_cases(GenerationStrategy& strategy);

}  // namespace gemmcheck
