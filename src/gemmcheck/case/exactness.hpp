// The conditions under which a product has no rounding error, so that a case can use exact data.
//
// If every operand is an integer, every partial result is a multiple of one power of two, the
// quantum. A format represents all such multiples up to 2 / epsilon quanta. Within that range, no
// order of summation rounds.
#pragma once

#include <cfloat>
#include <optional>

#include "case/case.hpp"

namespace gemmcheck {

// The largest |re| or |im| in A, in B, and in C and the bias.
struct MagnitudeBounds {
  double a;
  double b;
  double c;
  // Wide data also has larger values. Each output element depends on one value up to `wide`, or on
  // a pair of `cancelling` and its negative.
  double wide = 0;
  double cancelling = 0;
  double wide_bias = 0;  // only an integer bias is wide
};

// No result of the product exceeds this, in any order of summation.
double compute_result_bound(const Gemm& gemm, const MagnitudeBounds& magnitudes);

// With integer operands, every partial result is a multiple of this power of two. The quantum is
// infinite when the result is all zeros.
double compute_result_quantum(const Gemm& gemm);

// Whether integer operands of these magnitudes give a result without rounding, in any order of
// summation and wherever alpha is applied.
bool is_exact(const Gemm& gemm, const MagnitudeBounds& magnitudes);

// The results of an exact product: multiples of `quantum`, up to `max_result`.
struct ExactRange {
  double quantum;
  double max_result;
  double max_sum;  // of the integer dot products, before alpha
  double max_a;    // and of the operands themselves
  double max_b;
  double max_c;
};

// The range of the product's results, or nullopt unless is_exact().
std::optional<ExactRange> compute_exact_range(const Gemm& gemm, const MagnitudeBounds& magnitudes);
// The range for the case's data, before scaling.
std::optional<ExactRange> compute_exact_range(const Case& test_case);

// A matrix unit aligns the terms of a sum by their exponents, and truncates them to as few as 23
// fraction bits. The exponent of a product is the sum of its factors', and that of a subnormal half
// is -14. Returns whether no term is truncated, which can fail only with ScaleMode::subnormal.
bool is_exact_when_aligned(const Case& test_case, const ExactRange& range);
// For ScaleMode::subnormal: the smallest normal half, in the units of the unscaled input.
double get_unscaled_min_normal(const Case& test_case);

// Whether multiplying by `scalar` is exact.
bool is_power_of_two(Scalar scalar);

// ATLAS computes alpha (A B + (beta / alpha) C). That is legitimate, but unless alpha is a power of
// two the quotient may round, and so may its product with C, the running sum and the last product.
bool can_quotient_round(const Gemm& gemm);
inline constexpr double kQuotientRoundingCount = 4;
// The tolerance for those roundings, small enough that an incorrect term is still detected.
inline constexpr double kToleranceInQuanta = 0.25;
// Whether kToleranceInQuanta suffices for results near the maximum of `range`.
bool has_quotient_headroom(const Gemm& gemm, const ExactRange& range);

// The maximum number of nonzero terms per dot product: k, unless the data is sparsified.
Index compute_term_count(const Gemm& gemm, const ExecutionOptions& options);

// The maximum integer in `data`, excluding wide values. For exact data that is 4, or less if k is
// so large that sums would round; an integer or quantised A or B uses its full range if possible.
// Returns nullopt if sums would round at any magnitude.
std::optional<int> find_exact_magnitude(const Gemm& gemm, DataKind data = DataKind::exact);

// Whether an input's blocks are generated as bytes and decoded. Otherwise they are integers times
// a power of two up to kMaxBlockScale.
bool is_generated_as_bytes(const Gemm& gemm, DataKind data, OperandRole role);
inline constexpr int kMaxBlockScale = 4;

// The maximum scale of such blocks, in scale units. Scales are integers except in real data.
double get_max_block_scale(const Case& test_case, OperandRole role);

// The input that holds the zeros of sparse data: A, unless A is generated as bytes.
OperandRole get_sparse_input(const Gemm& gemm, DataKind data);

// DataKind::peaks divides B into blocks of kPeakBlockLength integers up to kPeakValue, times a
// scale of 1 or 2. GGUF's q8_0 and q8_1 represent those exactly.
inline constexpr Index kPeakBlockLength = 32;
inline constexpr int kPeakValue = 127;

// find_exact_magnitude() clamped for one operand: its maximum integer, before scaling.
int get_integer_magnitude(const Case& test_case, OperandRole role);

// The magnitude bounds of the case's data.
MagnitudeBounds compute_magnitudes(const Case& test_case);

// The input that ScaleMode::subnormal scales down: one with halves, or a floating-point input of 16
// or more bits if only C has halves. The seed breaks a tie. Returns nullopt if the type has no such
// input.
std::optional<OperandRole> find_subnormal_input(const Case& test_case);

// Exact data if feasible; otherwise real data, or sparse data for an integer C.
DataKind get_default_data(const Gemm& gemm);

}  // namespace gemmcheck
