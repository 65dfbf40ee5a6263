#include "case/exactness.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "case/directed_data.hpp"
#include "formats/blocks/definition.hpp"

namespace gemmcheck {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The largest power of two that `value` is a multiple of.
double compute_quantum(double value) {
  if (value == 0) {
    return kInfinity;
  }
  int exponent = 0;
  const double fraction = std::frexp(std::abs(value), &exponent);
  const auto mantissa = static_cast<std::uint64_t>(std::ldexp(fraction, DBL_MANT_DIG));
  return std::ldexp(1.0, exponent - DBL_MANT_DIG + std::countr_zero(mantissa));
}

double compute_quantum(Scalar scalar) {
  return std::min(compute_quantum(scalar.re), compute_quantum(scalar.im));
}

double get_component_count(const Gemm& gemm) {
  return is_complex(gemm.type) ? 2 : 1;
}

// The bound on a dot product, excluding the large terms of wide data.
double compute_base_sum_bound(const Gemm& gemm, const MagnitudeBounds& magnitudes) {
  const double term =
      get_component_count(gemm) * magnitudes.a * get_component_count(gemm) * magnitudes.b;
  return gemm.reads_inputs() ? static_cast<double>(gemm.k) * term : 0;
}

// The maximum contribution of a 1 in A or B to a dot product of wide data.
double get_sum_weight(const Gemm& gemm) {
  return gemm.reads_inputs() ? get_component_count(gemm) * get_component_count(gemm) : 0;
}

// The maximum contribution of a 1 in A, B or C to the result.
double get_result_weight(const Gemm& gemm) {
  return std::max(gemm.alpha.get_l1_norm() * get_sum_weight(gemm),
                  gemm.beta.get_l1_norm() * get_component_count(gemm));
}

double get_max_exact_integer(ElementFormat format) {
  return 2 / get_precision(format).epsilon;
}

// The maximum result that is exact in `format` and leaves enough mantissa headroom for the
// tolerance of a rounded quotient.
double compute_max_safe_result(const Gemm& gemm, ElementFormat format) {
  const double tolerance_limit = kToleranceInQuanta / kQuotientRoundingCount /
                                 get_precision(gemm.type.get_accumulator_format()).epsilon;
  const double quantum_count = std::min(get_max_exact_integer(format),
                                        can_quotient_round(gemm) ? tolerance_limit : kInfinity);
  return std::min(quantum_count * compute_result_quantum(gemm), get_precision(format).max_value);
}

// An integer bias uses half of the range, and the wide values of the dot product and C the rest.
MagnitudeBounds make_unit_magnitudes(const Gemm& gemm) {
  const bool is_wide = gemm.bias != BiasMode::none && is_integer(gemm.type.c_format);
  return {
      .a = 1,
      .b = 1,
      .c = 1,
      .wide_bias = is_wide ? std::floor(compute_max_safe_result(gemm, gemm.type.c_format) / 2) : 0};
}

// The maximum value of one term among terms of 1 and -1, such that the sum is exact in `format`.
double compute_wide_headroom(const Gemm& gemm, ElementFormat format) {
  // This is computed in double precision, which rounds if `format` is also double.
  constexpr double kSafetyFactor = 1 - 0x1p-40;
  const MagnitudeBounds ones = make_unit_magnitudes(gemm);
  const double sum_headroom = (get_max_exact_integer(format) - compute_base_sum_bound(gemm, ones)) /
                              (get_component_count(gemm) * get_component_count(gemm));
  const double result_headroom =
      (compute_max_safe_result(gemm, format) - compute_result_bound(gemm, ones)) /
      get_result_weight(gemm);
  return std::floor(kSafetyFactor * std::min(sum_headroom, result_headroom));
}

Gemm set_term_count(Gemm gemm, Index term_count) {
  gemm.k = term_count;
  return gemm;
}

constexpr int kDefaultMagnitude = 4;
constexpr int kByteMagnitude = 128;

int clamp_magnitude(const Gemm& gemm, DataKind data, OperandRole role, int magnitude) {
  const ElementFormat format = gemm.type.get_format(role);
  const IntegerRange integer_range = get_format_info(format).integer_range;
  const int limit = role != OperandRole::a && role != OperandRole::b ? kDefaultMagnitude
                    : data == DataKind::one_sign
                        ? (is_floating(format) ? kByteMagnitude : integer_range.max_value)
                    : is_floating(format) ? kDefaultMagnitude
                                          : -integer_range.min_value;
  return std::min(
      {magnitude, limit, is_fp8(format) ? static_cast<int>(get_max_exact_integer(format)) : limit});
}

double get_block_magnitude_bound(const Gemm& gemm, OperandRole role, double max_scale) {
  return get_format_info(gemm.type.get_format(role)).block_format->get_magnitude_bound(max_scale);
}

// Blocks that are generated as bytes get scales up to `block_scale`.
MagnitudeBounds compute_scaled_magnitudes(const Gemm& gemm, DataKind data, int magnitude,
                                          int block_scale) {
  const auto get_magnitude = [&](OperandRole role) -> double {
    if (is_generated_as_bytes(gemm, data, role)) {
      return get_block_magnitude_bound(gemm, role, block_scale);
    }
    return data == DataKind::peaks && role == OperandRole::b
               ? 2 * kPeakValue
               : clamp_magnitude(gemm, data, role, magnitude) *
                     (has_blocks(gemm.type.get_format(role)) ? kMaxBlockScale : 1);
  };
  return {get_magnitude(OperandRole::a), get_magnitude(OperandRole::b),
          get_magnitude(OperandRole::c)};
}

// Even seeds maximise the headroom for codes in narrow accumulators. Odd seeds distinguish scales
// by magnitude.
int get_sparse_block_scale(Index seed) {
  return seed % 2 == 0 ? 1 : 3;
}

int get_integer_block_scale(const Case& test_case) {
  if (test_case.data != DataKind::codes) {
    return is_sparse(test_case.data)
               ? get_sparse_block_scale(test_case.seed)
               : std::min(find_exact_magnitude(test_case, test_case.data).value(), kMaxBlockScale);
  }
  // As many of a half's 11 bits as stay exact. The small limits suit narrow inputs or accumulators.
  constexpr std::array kScaleLimits{2047, 7, 1};
  int max_scale = kScaleLimits[test_case.seed % kScaleLimits.size()];
  while (max_scale > 1 && !is_exact(test_case, compute_scaled_magnitudes(test_case, DataKind::codes,
                                                                         1, max_scale))) {
    max_scale /= 2;
  }
  return max_scale;
}

// For sparse data whose elements are not all 1 or -1.
Index compute_block_term_count(const Gemm& gemm, const ExecutionOptions& options) {
  const MagnitudeBounds magnitudes =
      compute_scaled_magnitudes(gemm, options.data, 1, get_sparse_block_scale(options.seed));
  Index term_count = options.terms > 0 ? options.terms : gemm.k;
  while (options.terms == 0 && term_count > 1 &&
         !is_exact(set_term_count(gemm, term_count), magnitudes)) {
    term_count /= 2;
  }
  const OperandRole sparse_role = get_sparse_input(gemm, options.data);
  const Index block_length = is_generated_as_bytes(gemm.type.get_format(sparse_role))
                                 ? get_format_info(gemm.type.get_format(sparse_role)).block_length
                                 : 1;
  return std::min(gemm.k, std::max(block_length, term_count / block_length * block_length));
}

}  // namespace

bool is_generated_as_bytes(const Gemm& gemm, DataKind data, OperandRole role) {
  const ElementFormat format = gemm.type.get_format(role);
  return is_generated_as_bytes(format) ||
         (has_blocks(format) && (data == DataKind::codes || data == DataKind::peaks));
}

double get_max_block_scale(const Case& test_case, OperandRole role) {
  return test_case.data == DataKind::real ? get_format_info(test_case.type.get_format(role))
                                                .block_format->get_normalising_scale()
                                          : get_integer_block_scale(test_case);
}

OperandRole get_sparse_input(const Gemm& gemm, DataKind data) {
  return is_generated_as_bytes(gemm, data, OperandRole::a) ? OperandRole::b : OperandRole::a;
}

int get_integer_magnitude(const Case& test_case, OperandRole role) {
  return clamp_magnitude(test_case, test_case.data, role,
                         find_exact_magnitude(test_case, test_case.data).value());
}

MagnitudeBounds compute_magnitudes(const Case& test_case) {
  if (is_directed(test_case.data)) {
    return compute_directed_magnitudes(test_case);
  }
  if (test_case.data == DataKind::real) {
    const auto get_magnitude = [&](OperandRole role) -> double {
      const ElementFormat format = test_case.type.get_format(role);
      return is_generated_as_bytes(format)
                 ? get_block_magnitude_bound(test_case, role, get_max_block_scale(test_case, role))
             : is_integer(format) ? kByteMagnitude
                                  : 1;
    };
    return {get_magnitude(OperandRole::a), get_magnitude(OperandRole::b), 1};
  }
  MagnitudeBounds magnitudes = compute_scaled_magnitudes(
      test_case, test_case.data, find_exact_magnitude(test_case, test_case.data).value(),
      has_blocks(test_case.type) ? get_integer_block_scale(test_case) : 1);
  if (test_case.data == DataKind::wide) {
    const Gemm sparse_gemm = set_term_count(test_case, compute_term_count(test_case, test_case));
    magnitudes.wide = compute_wide_headroom(sparse_gemm, test_case.type.c_format);
    magnitudes.wide_bias = make_unit_magnitudes(test_case).wide_bias;
    // The cancelling pair is never stored in C, so it need only be exact in the accumulator.
    const double limit =
        std::min(compute_wide_headroom(sparse_gemm, test_case.type.get_accumulator_format()),
                 get_precision(test_case.type.a_format).max_value);
    magnitudes.cancelling = std::ldexp(1.0, std::ilogb(limit));
  }
  return magnitudes;
}

std::optional<OperandRole> find_subnormal_input(const Case& test_case) {
  const GemmType type = test_case.type;
  const bool has_no_half_inputs =
      !has_half_components(type.a_format) && !has_half_components(type.b_format);
  const auto is_eligible = [&](OperandRole role) {
    return has_no_half_inputs
               ? has_half_components(type.c_format) && is_floating(type.get_format(role)) &&
                     !is_fp8(type.get_format(role))
               : has_half_components(type.get_format(role));
  };
  const auto [first, second] = test_case.seed % 2 == 0 ? std::pair(OperandRole::a, OperandRole::b)
                                                       : std::pair(OperandRole::b, OperandRole::a);
  return is_eligible(first)    ? std::optional(first)
         : is_eligible(second) ? std::optional(second)
                               : std::nullopt;
}

DataKind get_default_data(const Gemm& gemm) {
  return find_exact_magnitude(gemm)       ? DataKind::exact
         : is_integer(gemm.type.c_format) ? DataKind::sparse
                                          : DataKind::real;
}

double compute_result_bound(const Gemm& gemm, const MagnitudeBounds& magnitudes) {
  return gemm.alpha.get_l1_norm() * compute_base_sum_bound(gemm, magnitudes) +
         get_result_weight(gemm) * magnitudes.wide + magnitudes.wide_bias +
         (gemm.beta.get_l1_norm() + (gemm.bias == BiasMode::none ? 0 : 1)) *
             get_component_count(gemm) * magnitudes.c;
}

double compute_result_quantum(const Gemm& gemm) {
  return std::min({compute_quantum(gemm.reads_inputs() ? gemm.alpha : Scalar{}),
                   compute_quantum(gemm.beta), gemm.bias == BiasMode::none ? kInfinity : 1});
}

bool is_exact(const Gemm& gemm, const MagnitudeBounds& magnitudes) {
  const auto is_representable = [&](ElementFormat format, double wide) {
    const MagnitudeBounds wide_magnitudes{magnitudes.a,        magnitudes.b, magnitudes.c, wide, 0,
                                          magnitudes.wide_bias};
    const double quantum = compute_result_quantum(gemm);
    return compute_base_sum_bound(gemm, magnitudes) + get_sum_weight(gemm) * wide <=
               get_max_exact_integer(format) &&
           quantum >= get_precision(format).min_normal &&
           compute_result_bound(gemm, wide_magnitudes) <=
               std::min(get_max_exact_integer(format) * quantum, get_precision(format).max_value);
  };
  return is_representable(gemm.type.c_format, magnitudes.wide) &&
         (magnitudes.cancelling == 0 ||
          is_representable(gemm.type.get_accumulator_format(), magnitudes.cancelling));
}

std::optional<ExactRange> compute_exact_range(const Gemm& gemm, const MagnitudeBounds& magnitudes) {
  if (!is_exact(gemm, magnitudes)) {
    return std::nullopt;
  }
  const double max_wide = std::max(magnitudes.wide, magnitudes.cancelling);
  return {{compute_result_quantum(gemm), compute_result_bound(gemm, magnitudes),
           compute_base_sum_bound(gemm, magnitudes) + get_sum_weight(gemm) * max_wide,
           std::max(magnitudes.a, max_wide), std::max(magnitudes.b, magnitudes.wide),
           std::max(magnitudes.c, gemm.beta.is_zero() ? 0 : magnitudes.wide)}};
}

std::optional<ExactRange> compute_exact_range(const Case& test_case) {
  const bool has_integer_runs = test_case.data == DataKind::runs &&
                                is_integer(test_case.type.a_format) &&
                                is_integer(test_case.type.b_format);
  if (test_case.data == DataKind::real || (is_directed(test_case.data) && !has_integer_runs)) {
    return std::nullopt;
  }
  return compute_exact_range(set_term_count(test_case, compute_term_count(test_case, test_case)),
                             compute_magnitudes(test_case));
}

double get_unscaled_min_normal(const Case& test_case) {
  // The seed shifts the values up by at most 7 of the 10 bits of a subnormal half.
  constexpr Index kShiftCount = 8;
  return std::ldexp(1.0, 10 - static_cast<int>(test_case.seed / 2 % kShiftCount));
}

bool is_exact_when_aligned(const Case& test_case, const ExactRange& range) {
  const std::optional<OperandRole> role =
      test_case.scale == ScaleMode::subnormal ? find_subnormal_input(test_case) : std::nullopt;
  if (!role) {
    return true;
  }
  // Inputs that are narrowed to halves have at most 11 bits, which leaves enough.
  if (const ElementFormat other_format = test_case.type.get_format(get_other_input(*role));
      other_format != ElementFormat::h && !is_fp8(other_format)) {
    return true;
  }
  const double max_factor = role == OperandRole::a ? range.max_b : range.max_a;
  return std::ilogb(std::min(max_factor, get_precision(ElementFormat::h).max_value) *
                    get_unscaled_min_normal(test_case)) < FLT_MANT_DIG;
}

bool is_power_of_two(Scalar scalar) {
  return scalar.im == 0 && std::abs(scalar.re) == compute_quantum(scalar.re);
}

bool can_quotient_round(const Gemm& gemm) {
  return gemm.reads_inputs() && !gemm.beta.is_zero() && !is_power_of_two(gemm.alpha);
}

bool has_quotient_headroom(const Gemm& gemm, const ExactRange& range) {
  return range.max_result <= compute_max_safe_result(gemm, gemm.type.c_format);
}

Index compute_term_count(const Gemm& gemm, const ExecutionOptions& options) {
  const DataKind data = options.data;
  if (data == DataKind::scales || is_rounding_data(data)) {
    return std::min<Index>(gemm.k, data == DataKind::scales ? 1 : 2);
  }
  if (data == DataKind::peaks ||
      (data == DataKind::sparse &&
       (is_generated_as_bytes(gemm.type.a_format) || is_generated_as_bytes(gemm.type.b_format)))) {
    return compute_block_term_count(gemm, options);
  }
  if (data == DataKind::sparse && options.terms > 0) {
    return std::min(gemm.k, options.terms);
  }
  // The nonzero terms per dot product, in formats narrower than float and in the others. Times a
  // small alpha, a sum of 16 ones is still exact in a bfloat16's 8 bits, and a sum of 256 in a
  // half's 11.
  constexpr Index kNarrowTermCount = 16;
  constexpr Index kWideTermCount = 256;
  // Wide data keeps all k terms as long as they use less than half of the wide value's range.
  const bool is_sparsified = data == DataKind::sparse ||
                             (data == DataKind::wide &&
                              compute_wide_headroom(gemm, gemm.type.c_format) < to_double(gemm.k));
  const bool is_narrow = std::ranges::any_of(kMatrices, [&](OperandRole role) {
    return get_precision(gemm.type.get_format(role)).epsilon > FLT_EPSILON;
  });
  return is_sparsified ? std::min(gemm.k, is_narrow ? kNarrowTermCount : kWideTermCount) : gemm.k;
}

std::optional<int> find_exact_magnitude(const Gemm& gemm, DataKind data) {
  if (is_sparse(data)) {
    return 1;
  }
  if (data == DataKind::codes) {
    return is_exact(gemm, compute_scaled_magnitudes(gemm, data, 1, 1)) ? std::optional(1)
                                                                       : std::nullopt;
  }
  if (data == DataKind::wide) {
    const Gemm sparse_gemm = set_term_count(gemm, compute_term_count(gemm, {.data = data}));
    const bool is_feasible =
        !has_blocks(gemm.type) && is_exact(sparse_gemm, {1, 1, 1}) &&
        compute_wide_headroom(sparse_gemm, gemm.type.c_format) > 2 * kDefaultMagnitude;
    return is_feasible ? std::optional(1) : std::nullopt;
  }
  const bool has_integer_inputs =
      !is_floating(gemm.type.a_format) || !is_floating(gemm.type.b_format);
  const bool is_one_sign = data == DataKind::one_sign;
  // Sums of mixed signs stay far below their bound, but those of one sign come close to it.
  for (int magnitude = is_one_sign || has_integer_inputs ? kByteMagnitude : kDefaultMagnitude;
       magnitude > 0;
       magnitude = is_one_sign ? magnitude / 2 : std::min(magnitude / 2, kDefaultMagnitude)) {
    const MagnitudeBounds magnitudes =
        compute_scaled_magnitudes(gemm, data, magnitude, std::min(magnitude, kMaxBlockScale));
    if (is_exact(gemm, magnitudes) &&
        (!is_one_sign || compute_result_bound(gemm, magnitudes) <=
                             compute_max_safe_result(gemm, gemm.type.c_format))) {
      return magnitude;
    }
  }
  return std::nullopt;
}

}  // namespace gemmcheck
