#include "case/directed_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "case/geometry.hpp"
#include "formats/blocks/registry.hpp"

namespace gemmcheck {
namespace {

// A result must exceed the smallest normal number by this factor, or the underflow term of the
// error bound would mask an error.
constexpr double kUnderflowMargin = 0x1p8;

Index count_format_scales(ElementFormat format) {
  return has_blocks(format) ? std::ssize(get_byte_scales(format)) : is_fp8(format) ? 1 : 0;
}

// The smallest and the largest nonzero magnitude of a sweep's elements.
std::pair<double, double> get_element_range(const ScaleSweep& sweep) {
  double min_element = DBL_MAX;
  double max_element = 0;
  for (Index line = 0; line < kSweptCodeCount; ++line) {
    const double magnitude = sweep.scale != nullptr
                                 ? sweep.scale->get_magnitude_bound(sweep.get_code(line))
                                 : std::abs(sweep.decode_element(line));
    min_element = magnitude == 0 ? min_element : std::min(min_element, magnitude);
    max_element = std::max(max_element, magnitude);
  }
  return {sweep.scale != nullptr ? sweep.scale->get_quantum(sweep.first_code) : min_element,
          max_element};
}

// Whether the format has the range for kPeakValue times any moderate power of two.
bool is_scalable(ElementFormat format) {
  const BlockFormat* const block_format = get_format_info(format).block_format;
  return block_format == nullptr
             ? is_floating(format)
             : block_format->has_half_scales() || block_format->has_float_range_scales();
}

// The magnitude of the sparse input: kPeakValue times a power of two that moves the results into
// the range of C. That power is a half if possible, so that narrowing and quantisation preserve it.
double compute_sweep_multiplier(const Case& test_case, const ScaleSweep& sweep) {
  const ElementFormat format = test_case.type.get_format(get_other_input(sweep.role));
  if (!is_scalable(format)) {
    return kPeakValue;
  }
  const auto [min_element, max_element] = get_element_range(sweep);
  const auto make_multiplier = [&](ElementFormat range_format) {
    constexpr int kTargetExponent = 6;  // so that results are below 2^14
    constexpr int kHeadroomBits = 8;
    const PrecisionTraits limits = get_precision(range_format);
    // An 8-bit float has so little range that its smallest normal numbers are needed too.
    const int min_exponent =
        std::ilogb(limits.min_normal) - (is_fp8(range_format) ? std::ilogb(kPeakValue) : 0);
    return std::ldexp(double{kPeakValue},
                      std::clamp(kTargetExponent - std::ilogb(max_element), min_exponent,
                                 std::ilogb(limits.max_value) - kHeadroomBits));
  };
  const double multiplier = make_multiplier(is_fp8(format) ? format : ElementFormat::h);
  const PrecisionTraits result_limits = get_precision(test_case.type.c_format);
  return min_element * multiplier >= kUnderflowMargin * result_limits.min_normal &&
                 2 * max_element * multiplier <= result_limits.max_value
             ? multiplier
             : make_multiplier(format);
}

// Odd seeds give a floating-point B the largest runs whose block sum is still a finite half.
double get_run_magnitude(const Case& test_case, OperandRole role) {
  const NumberFormat& format = get_format_info(test_case.type.get_format(role));
  switch (format.kind) {
    case FormatKind::blocks:
      return format.block_format->get_magnitude_bound(format.block_format->get_normalising_scale());
    case FormatKind::integer: return -format.integer_range.min_value;
    case FormatKind::floating: break;
  }
  const bool is_large =
      role == OperandRole::b && test_case.seed % 2 == 1 && !is_fp8(test_case.type.b_format);
  return kPeakValue * (is_large ? 0x1p4 : 0x1p-7);
}

bool can_encode_level(ElementFormat format, double level) {
  return !has_blocks(format) || get_encoder(format).has_level(level);
}

bool can_be_sparse_input(ElementFormat format) {
  return can_encode_level(format, 0) && can_encode_level(format, 1);
}

std::optional<std::string> validate_rounding_data(const Case& test_case) {
  const OperandRole sparse_role = get_directed_sparse_input(test_case);
  const ElementFormat sparse_format = test_case.type.get_format(sparse_role);
  if (test_case.k < 2) {
    return fmt::format("k of at least 2; k is {}", test_case.k);
  }
  if (test_case.data == DataKind::round_c) {
    if (!is_narrower_than_float(test_case.type.c_format)) {
      return "a C in h or bf16";
    }
  } else if (!is_floating(sparse_format) || sparse_format == ElementFormat::bf16 ||
             is_fp8(sparse_format)) {
    return fmt::format("a floating-point {} that is wider than bf16", get_symbol(sparse_role));
  }
  if (!can_be_sparse_input(sparse_format) ||
      !can_encode_level(test_case.type.get_format(get_other_input(sparse_role)), 1)) {
    return "block formats that can represent 0 and 1";
  }
  return std::nullopt;
}

// Returns what the data needs and the case lacks.
std::optional<std::string> find_unmet_requirement(const Case& test_case) {
  if (!test_case.reads_inputs()) {
    return "m, n, k and alpha other than 0";
  }
  if (test_case.scale != ScaleMode::none || test_case.special != SpecialValue::none ||
      has_overlapping_inputs(test_case)) {
    return "scale none, special none, and inputs that do not overlap";
  }
  if (is_rounding_data(test_case.data)) {
    return validate_rounding_data(test_case);
  }
  if (test_case.data == DataKind::scales && count_byte_scales(test_case.type) == 0) {
    return "a block format with an 8-bit scale, such as mxfp4, or an 8-bit float";
  }
  return std::nullopt;
}

// The factor of 2 leaves headroom for rounding.
bool could_overflow_result(const Case& test_case) {
  Gemm nonzero_terms = test_case;
  nonzero_terms.k = compute_term_count(test_case, test_case);
  return is_integer(test_case.type.c_format)
             ? !compute_exact_range(test_case)
             : 2 * compute_result_bound(nonzero_terms, compute_directed_magnitudes(test_case)) >
                   get_precision(test_case.type.c_format).max_value;
}

bool is_sweep_in_range(const Case& test_case, const NumericTraits& numerics) {
  const ScaleSweep sweep = get_scale_sweep(test_case);
  const ArithmeticModel arithmetic = numerics.get_arithmetic(test_case.type);
  const ElementFormat other_format = test_case.type.get_format(get_other_input(sweep.role));
  const auto [min_element, max_element] = get_element_range(sweep);
  const double multiplier = compute_sweep_multiplier(test_case, sweep);
  const bool quantises = is_quantising(numerics.input_rounding);
  if (!can_be_sparse_input(other_format) ||
      (is_fp8(sweep.format) && numerics.flushes_subnormals &&
       min_element < get_precision(sweep.format).min_normal) ||
      (quantises && multiplier != std::clamp(multiplier, kPeakValue * 0x1p-14, 0x1p15))) {
    return false;
  }
  // A kernel that narrows its inputs or sums may hold the decoded elements in that format.
  const bool has_half_elements =
      numerics.input_rounding == InputRounding::h || arithmetic.accumulator == ElementFormat::h;
  const PrecisionTraits element_limits =
      get_precision(has_half_elements ? ElementFormat::h : ElementFormat::s);
  const bool may_flush =
      numerics.flushes_subnormals ||
      (!has_half_elements && (numerics.flushes_float_subnormals ||
                              (numerics.input_rounding != InputRounding::none && !quantises)));
  // An integer dot product may be multiplied by the scale first.
  const double headroom = quantises || is_integer(other_format) ? 2 * kPeakValue : 1;
  const double min_result = min_element * multiplier * std::min(1.0, test_case.alpha.get_l1_norm());
  return headroom * max_element <= (has_half_elements ? headroom : 1) * element_limits.max_value &&
         min_element >= element_limits.min_normal * (may_flush ? 1 : element_limits.epsilon) &&
         (sweep.scale == nullptr || !sweep.scale->is_exponent() ||
          min_result >=
              kUnderflowMargin * std::max(get_precision(arithmetic.accumulator).min_normal,
                                          get_precision(arithmetic.storage).min_normal));
}

// A kernel may multiply the offset of encoded blocks separately, as in q4_0's d (q - 8). The error
// bound of data that is encoded from values does not include that cancellation.
bool could_cancellation_exceed_bound(const Case& test_case, const NumericTraits& numerics) {
  const bool has_encoded_blocks =
      test_case.data == DataKind::scales
          ? has_blocks(test_case.type.get_format(get_directed_sparse_input(test_case)))
          : is_rounding_data(test_case.data) && has_blocks(test_case.type);
  return has_encoded_blocks &&
         (is_narrower_than_float(numerics.get_arithmetic(test_case.type).accumulator) ||
          (is_input_rounding_data(test_case.data) &&
           get_epsilon(numerics.input_rounding) < get_epsilon(InputRounding::h)));
}

// Whether the two terms of round-a or round-b data can have opposite signs within the ranges.
bool can_terms_cancel(const Case& test_case, const NumericTraits& numerics) {
  const auto allows_negative_values = [&](OperandRole role) {
    return !has_blocks(test_case.type.get_format(role)) &&
           std::ranges::none_of(numerics.ranges, [&](const ValueRange& range) {
             return range.role == role && range.applies_to(test_case.type) && range.min_value >= 0;
           });
  };
  return allows_negative_values(OperandRole::a) || allows_negative_values(OperandRole::b);
}

// Whether a B that is quantised still gives the case's data its intended codes.
bool survives_quantisation(const Case& test_case) {
  switch (test_case.data) {
    case DataKind::round_a: return false;
    // A peak and its neighbour share a block. The factor of 2 leaves headroom for rounding.
    case DataKind::round_b:
      return test_case.k % 2 == 0 && !is_complex(test_case.type) &&
             2 * kPeakValue * test_case.alpha.get_l1_norm() <=
                 get_precision(ElementFormat::h).max_value;
    // The two terms must lie in different blocks.
    case DataKind::round_c: return test_case.k % (2 * kPeakBlockLength) == 0;
    default: return true;
  }
}

}  // namespace

double ScaleSweep::decode_element(Index line) const {
  const auto code = static_cast<std::byte>(get_code(line));
  double value = 0;
  load_values(format, &code, {&value, 1});
  return std::isfinite(value) ? value : 0;
}

Index count_byte_scales(GemmType type) {
  return count_format_scales(type.a_format) + count_format_scales(type.b_format);
}

ScaleSweep get_scale_sweep(const Case& test_case) {
  const Index index = test_case.seed / kSweepSeedsPerScale % count_byte_scales(test_case.type);
  const Index a_count = count_format_scales(test_case.type.a_format);
  const OperandRole role = index < a_count ? OperandRole::a : OperandRole::b;
  const ElementFormat format = test_case.type.get_format(role);
  const ByteScale* const scale =
      is_fp8(format) ? nullptr
                     : &get_byte_scales(format)[index < a_count ? index : index - a_count];
  const int max_code = scale == nullptr ? UINT8_MAX : scale->get_max_code();
  return {.role = role,
          .format = format,
          .scale = scale,
          .first_code = std::min(static_cast<int>(test_case.seed % kSweepSeedsPerScale),
                                 max_code + 1 - kSweptCodeCount)};
}

OperandRole get_directed_sparse_input(const Case& test_case) {
  if (test_case.data == DataKind::scales) {
    return get_other_input(get_scale_sweep(test_case).role);
  }
  const bool is_only_a_floating =
      is_floating(test_case.type.a_format) && !is_floating(test_case.type.b_format);
  return test_case.data == DataKind::round_a ||
                 (test_case.data == DataKind::round_c && is_only_a_floating)
             ? OperandRole::a
             : OperandRole::b;
}

MagnitudeBounds compute_directed_magnitudes(const Case& test_case) {
  const auto get_magnitude = [&](OperandRole role) -> double {
    constexpr double kMaxNarrowedInput = 1 + 0x1p-5;
    switch (test_case.data) {
      case DataKind::runs: return get_run_magnitude(test_case, role);
      case DataKind::round_c: return kPeakValue;
      case DataKind::scales: {
        const ScaleSweep sweep = get_scale_sweep(test_case);
        return role == sweep.role ? get_element_range(sweep).second
                                  : compute_sweep_multiplier(test_case, sweep);
      }
      default: return role == get_directed_sparse_input(test_case) ? kMaxNarrowedInput : 1;
    }
  };
  return {.a = get_magnitude(OperandRole::a), .b = get_magnitude(OperandRole::b), .c = 0};
}

std::optional<std::string> validate_directed_data(const Case& test_case) {
  if (const auto requirement = find_unmet_requirement(test_case)) {
    return fmt::format("{} data needs {}", to_string(test_case.data), *requirement);
  }
  if (could_overflow_result(test_case)) {
    return fmt::format("{} data could overflow C with k = {}, alpha = {} and seed = {}",
                       to_string(test_case.data), test_case.k, format_scalar(test_case.alpha),
                       test_case.seed);
  }
  return std::nullopt;
}

std::optional<std::string> check_directed_support(const Case& test_case,
                                                  const NumericTraits& numerics) {
  // Flags such as --seed override fields of a tier's cases, which are not validated again.
  if (auto reason = validate_directed_data(test_case)) {
    return reason;
  }
  if (is_quantising(numerics.input_rounding) && !survives_quantisation(test_case)) {
    return "it quantises B, which this data does not survive";
  }
  if (const ArithmeticModel arithmetic = numerics.get_arithmetic(test_case.type);
      is_input_rounding_data(test_case.data) && !can_terms_cancel(test_case, numerics) &&
      (is_narrower_than_float(arithmetic.accumulator) ||
       (arithmetic.narrows_result() && !is_power_of_two(test_case.alpha)))) {
    return "neither input may be negative, and a sum that does not cancel could round";
  }
  if (could_cancellation_exceed_bound(test_case, numerics)) {
    return "this data has no error bound for blocks in the declared arithmetic";
  }
  if (test_case.data == DataKind::scales && !is_sweep_in_range(test_case, numerics)) {
    return "these scales could leave the range of the type or of the declared arithmetic";
  }
  return std::nullopt;
}

}  // namespace gemmcheck
