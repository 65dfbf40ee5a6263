#include "case/comparison_mode.hpp"

#include <algorithm>

#include "case/geometry.hpp"
#include "case/validate.hpp"

namespace gemmcheck {
namespace {

Gemm drop_zero_terms(const Case& test_case) {
  Gemm gemm = test_case;
  gemm.k = compute_term_count(test_case, test_case);
  return gemm;
}

bool is_exact_in_arithmetic(const Case& test_case, const ArithmeticModel& arithmetic) {
  const std::optional<ExactRange> range = compute_exact_range(test_case);
  return range && arithmetic.preserves_exactness(test_case, *range);
}

// A GEMM that drops a term rounds too, so the term must exceed twice the bound.
bool can_bound_detect_term(const Case& test_case, const ArithmeticModel& arithmetic) {
  const Gemm full = drop_zero_terms(test_case);
  Gemm product = full;
  product.beta = {};
  product.bias = BiasMode::none;
  const MagnitudeBounds magnitudes = compute_magnitudes(test_case);
  const double products = compute_result_bound(product, magnitudes);
  // In sparse data, the first element of the result has neither a C nor a bias.
  const double addends =
      is_sparse(test_case.data) ? 0 : compute_result_bound(full, magnitudes) - products;
  // A dot product mixes codes of any magnitude, unless it has a single term.
  const bool is_single_block_term =
      full.k == 1 &&
      (test_case.data == DataKind::peaks || is_generated_as_bytes(test_case.type.a_format) ||
       is_generated_as_bytes(test_case.type.b_format));
  const double term =
      test_case.alpha.get_l1_norm() *
      (test_case.data == DataKind::real || is_directed(test_case.data) || is_single_block_term
           ? magnitudes.a * magnitudes.b
           : 1);
  const ErrorBound bound =
      arithmetic.specialize_for_data(test_case.data)
          .compute_error_bound(test_case.alpha, full.k, test_case.bias != BiasMode::none);
  return 2 * (bound.product_factor * products + bound.addend_factor * addends +
              bound.output_factor * (products + addends) + bound.underflow) <
         term;
}

// Returns nullopt if the case's data cannot verify the result.
std::optional<ComparisonMode> find_direct_comparison_mode(const Case& test_case,
                                                          const ArithmeticModel& arithmetic) {
  if (is_exact_in_arithmetic(test_case, arithmetic)) {
    return ComparisonMode::exact;
  }
  if (could_overflow(test_case, arithmetic)) {
    return std::nullopt;
  }
  // The other data kinds mix large and small values, and require exact arithmetic.
  const bool supports_error_bound =
      test_case.data == DataKind::real || is_sparse(test_case.data) || is_directed(test_case.data);
  return !test_case.reads_inputs() ||
                 (supports_error_bound && can_bound_detect_term(test_case, arithmetic))
             ? std::optional(ComparisonMode::bounded)
             : std::nullopt;
}

}  // namespace

DataKind select_widest_exact_data(GemmType type, const NumericTraits& numerics) {
  return is_quantising(numerics.input_rounding) ? DataKind::peaks
         : has_blocks(type)                     ? DataKind::codes
                                                : DataKind::wide;
}

ComparisonMode select_comparison_mode(const Case& test_case, const ArithmeticModel& arithmetic) {
  if (const auto direct_mode = find_direct_comparison_mode(test_case, arithmetic)) {
    return *direct_mode;
  }
  return make_sparse_case(test_case, arithmetic) ? ComparisonMode::needs_sparse
                                                 : ComparisonMode::cannot_judge;
}

bool could_overflow(const Case& test_case, const ArithmeticModel& arithmetic) {
  // A valid case cannot overflow C, but the declared input and accumulator may have less range.
  const double max_sum = get_precision(arithmetic.accumulator).max_value;
  const bool has_narrow_accumulator =
      max_sum < get_precision(arithmetic.storage).max_value ||
      max_sum < get_precision(test_case.type.get_accumulator_format()).max_value;
  const bool has_narrow_inputs = arithmetic.input_rounding == InputRounding::h;
  if ((!has_narrow_accumulator && !has_narrow_inputs) ||
      is_exact_in_arithmetic(test_case, arithmetic)) {
    return false;
  }
  const Gemm scaled = drop_zero_terms(test_case);
  Gemm unscaled = scaled;
  unscaled.alpha = {1, 0};
  MagnitudeBounds magnitudes = compute_magnitudes(test_case);
  magnitudes.wide = std::max(magnitudes.wide, magnitudes.cancelling);
  // The factors of 2 leave headroom for rounding.
  const double input = 2 * std::max({magnitudes.a, magnitudes.b, magnitudes.wide});
  const double sum = 2 * std::max(compute_result_bound(scaled, magnitudes),
                                  compute_result_bound(unscaled, magnitudes));
  return (has_narrow_inputs && input > get_precision(ElementFormat::h).max_value) ||
         (has_narrow_accumulator && sum > max_sum);
}

std::optional<Case> make_sparse_case(const Case& test_case, const ArithmeticModel& arithmetic) {
  const DataKind data =
      is_quantising(arithmetic.input_rounding) ? DataKind::peaks : DataKind::sparse;
  Case sparse = make_sparse_case(test_case, 0, data);
  while (validate_case(sparse) || !find_direct_comparison_mode(sparse, arithmetic)) {
    sparse.terms = (sparse.terms > 0 ? sparse.terms : compute_term_count(sparse, sparse)) / 2;
    if (sparse.terms == 0) {
      return std::nullopt;
    }
  }
  return sparse;
}

Case make_sparse_case(Case test_case, Index term_count, DataKind data) {
  test_case.data = data;
  test_case.terms = term_count;
  test_case.scale = ScaleMode::none;
  test_case.special = SpecialValue::none;
  if (has_overlapping_inputs(test_case)) {
    test_case.placement = MemoryPlacement::guarded;
    recompute_strides(test_case, Case(test_case));
  }
  return test_case;
}

}  // namespace gemmcheck
