#include "fuzz/variant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "case/exactness.hpp"
#include "case/support_checks.hpp"
#include "case/validate.hpp"
#include "check/clamping.hpp"
#include "check/patterns.hpp"
#include "check/reference.hpp"

namespace gemmcheck::fuzz {
namespace {

// An implementation may multiply alpha, A and B in any order, so each product of some of them must
// lie in the type's normal range.
bool is_in_normal_range(const MetamorphicVariant& variant) {
  Gemm product = variant.logical_call;
  product.beta = {};
  double smallest = std::min(1.0, compute_result_quantum(product));
  double largest = std::max(1.0, product.alpha.get_l1_norm()) * static_cast<double>(product.k);
  for (const auto& [role, magnitude] :
       {std::pair{OperandRole::a, variant.magnitudes.a}, {OperandRole::b, variant.magnitudes.b}}) {
    smallest *= std::min(1.0, variant.scales[role]);
    largest *= std::max(1.0, variant.scales[role] * magnitude * (is_complex(product.type) ? 2 : 1));
  }
  const bool is_scaled = variant.scales != kUnitScales;
  return std::ranges::all_of(kMatrices, [&](OperandRole role) {
    const PrecisionTraits limits = get_precision(product.type.get_format(role));
    return (role != OperandRole::c && !is_scaled) ||
           (smallest >= limits.min_normal && largest <= limits.max_value);
  });
}

// With the operand scales folded into alpha, the operands are integers. A sub-call writes a partial
// result of the logical call to C, so sub-calls need no separate check.
std::optional<ExactRange> compute_variant_range(const MetamorphicVariant& variant) {
  Gemm integer_gemm = variant.logical_call;
  integer_gemm.k = std::min(integer_gemm.k, variant.max_term_count);
  const double unit = variant.scales[OperandRole::a] * variant.scales[OperandRole::b];
  integer_gemm.alpha = {integer_gemm.alpha.re * unit, integer_gemm.alpha.im * unit};
  std::optional<ExactRange> range = compute_exact_range(integer_gemm, variant.magnitudes);
  if (range) {  // A and B may have been swapped
    range->max_a = range->max_b = std::max(range->max_a, range->max_b);
  }
  return range;
}

// Whether the applied steps could make the result round. Wide, one-sign and scaled data already use
// the full exact range, so no power of two may be moved into an operand. Wide and one-sign data
// also exclude split-K, which stores partial sums in C, and scalars whose quotient could exceed the
// rounding tolerance.
bool lacks_headroom(const MetamorphicVariant& variant) {
  const Case& logical_call = variant.logical_call;
  const bool uses_full_range =
      logical_call.data == DataKind::wide || logical_call.data == DataKind::one_sign;
  const auto is_k_split = [&](const Gemm& part) { return part.k != logical_call.k; };
  return ((uses_full_range || logical_call.scale != ScaleMode::none) &&
          variant.scales != kUnitScales) ||
         (uses_full_range &&
          (std::ranges::any_of(variant.sub_calls, is_k_split) ||
           !has_quotient_headroom(logical_call, *compute_variant_range(variant))));
}

bool is_variant_exact(const MetamorphicVariant& variant) {
  return compute_variant_range(variant) && !lacks_headroom(variant) &&
         (!variant.logical_call.reads_inputs() || is_in_normal_range(variant));
}

// Whether the operand's format represents its values exactly. All codes of a block share one scale,
// and codes, integers and 8-bit floats have a small range.
bool is_representable(const MetamorphicVariant& variant, OperandRole role) {
  const OperandGeometry shape = get_geometry(variant.logical_call, role);
  if (is_floating(shape.format) && !is_fp8(shape.format)) {
    return true;
  }
  HostBuffer buffer = HostBuffer::create_operand_buffer(0, {&shape, 1});
  if (has_blocks(shape.format)) {
    buffer.store_matrix(shape, variant.blocks->encode_blocks(shape, variant.get_operand(role)));
  } else {
    buffer.store_matrix(shape, variant.get_operand(role));
  }
  return buffer.load_matrix(shape) == variant.get_operand(role);
}

// Moves the operands out of `variant`.
GemmValues take_values(MetamorphicVariant& variant) {
  const Case& logical_call = variant.logical_call;
  GemmValues values{round_scalar(logical_call.type, logical_call.alpha),
                    round_scalar(logical_call.type, logical_call.beta),
                    {},
                    {},
                    {},
                    {},
                    logical_call.activation};
  for (const OperandRole role : logical_call.get_roles()) {
    values.get_operand(role) = std::move(variant.get_operand(role));
    if (has_blocks(logical_call.type.get_format(role))) {
      values.blocks[role] =
          variant.blocks->encode_blocks(get_geometry(logical_call, role), values.get_operand(role));
    }
  }
  return values;
}

}  // namespace

MetamorphicVariant::MetamorphicVariant(const Case& base)
    : logical_call(base),
      magnitudes(compute_magnitudes(base)),
      max_term_count(compute_term_count(base, base) < base.k ? compute_term_count(base, base)
                                                             : kMaxIndex) {
  GemmValues original =
      has_overlapping_inputs(base) ? make_workload(base).values : make_values(base);
  expected = compute_reference(original);
  if (has_overlapping_inputs(base)) {
    original.blocks = {};  // some blocks were overwritten
  }
  blocks = std::make_shared<BlockDictionary>(base, original);
  for (const OperandRole role : base.get_roles()) {
    operands[role] = std::move(original.get_operand(role));
  }
}

void MetamorphicVariant::replace_call(Index index, const std::vector<Gemm>& replacements) {
  if (sub_calls.empty()) {
    sub_calls = replacements;
  } else {
    sub_calls.insert(sub_calls.erase(sub_calls.begin() + index), replacements.begin(),
                     replacements.end());
  }
}

std::vector<Case> MetamorphicVariant::to_cases() const {
  std::vector<Case> call_cases(get_call_count(), logical_call);
  for (Index index = 0; index < get_call_count(); ++index) {
    static_cast<Gemm&>(call_cases[index]) = get_call(index);
  }
  return call_cases;
}

std::optional<std::string> validate_variant(const MetamorphicVariant& variant) {
  if (has_overlapping_inputs(variant.logical_call)) {
    return "A and B overlap, so their values depend on their offsets";
  }
  if (variant.get_call_count() > kMaxCalls) {
    return fmt::format("call count {} exceeds the maximum of {}", variant.get_call_count(),
                       kMaxCalls);
  }
  if (!is_variant_exact(variant)) {
    return "the result could round in this type";
  }
  for (const Case& call : variant.to_cases()) {
    if (const std::optional<ValidationError> error = validate_case(call)) {
      return error->message;
    }
  }
  if (!variant.sub_calls.empty() && variant.logical_call.has_epilogue()) {
    return "a call with a bias or an activation cannot be split";
  }
  if (!is_representable(variant, OperandRole::a) || !is_representable(variant, OperandRole::b)) {
    return "the format of A or B cannot represent the transformed values";
  }
  return std::nullopt;
}

std::optional<std::string> check_variant_support(const MetamorphicVariant& variant,
                                                 const Capabilities& capabilities) {
  // Steps keep a variant within the range of its type, but ignore a narrower declared arithmetic.
  const ArithmeticModel arithmetic = capabilities.get_arithmetic(variant.logical_call.type);
  const auto splits_block = [](const Gemm& part) { return part.k % kPeakBlockLength != 0; };
  if (is_quantising(capabilities.numerics.input_rounding) &&
      (!is_quantisation_exact(variant.get_operand(OperandRole::b)) ||
       std::ranges::any_of(variant.sub_calls, splits_block))) {
    return "quantisation would change the values of B";
  }
  if (variant.scales != kUnitScales &&
      arithmetic.has_narrower_range_than(variant.logical_call.type)) {
    return "scaled operands could leave the declared range";
  }
  if (const auto range = compute_variant_range(variant);
      range && !arithmetic.preserves_exactness(variant.logical_call, *range)) {
    return "the result could round in the declared arithmetic";
  }
  if (!capabilities.numerics.ranges.empty()) {
    MetamorphicVariant copy = variant;
    if (GemmValues values = take_values(copy);
        clamp_values(variant.logical_call, capabilities.numerics.ranges, values)) {
      return "an operand would leave its declared range";
    }
  }
  for (const Case& call : variant.to_cases()) {
    if (auto reason = check_support(call, capabilities)) {
      return reason;
    }
  }
  // The logical call determines the buffer sizes, so it must be supported too.
  return check_support(variant.logical_call, capabilities);
}

GemmWorkload to_workload(MetamorphicVariant variant) {
  const Case& logical_call = variant.logical_call;
  GemmValues values = take_values(variant);
  GemmWorkload workload =
      make_workload(logical_call, std::move(values), compute_variant_range(variant));
  workload.expected = std::move(variant.expected);
  if (!variant.sub_calls.empty()) {
    workload.calls.clear();
  }
  for (Gemm part : variant.sub_calls) {
    for (const OperandRole role : kMatrices) {
      part.get_operand(role).offset += get_base_offset(logical_call, role);
    }
    workload.calls.push_back({part, workload.logical_call.buffers});
  }
  return workload;
}

}  // namespace gemmcheck::fuzz
