#include "case/support_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/directed_data.hpp"
#include "case/fields.hpp"
#include "case/geometry.hpp"

namespace gemmcheck {
namespace {

bool has_path(const Capabilities& capabilities, const Case& test_case) {
  return std::ranges::any_of(capabilities.hints.paths, [&](const KernelPath& path) {
    return path.type == test_case.type && path.name == test_case.path.to_string_view();
  });
}

// The name of the first field with an unsupported value, or an empty string.
std::string_view find_unsupported_field(const Case& test_case, const Capabilities& capabilities) {
  const std::pair<std::string_view, bool> choices[] = {
      {"type", std::ranges::contains(capabilities.interface.types, test_case.type)},
      {"layout", std::ranges::contains(capabilities.interface.layouts, test_case.layout)},
      {"transa", std::ranges::contains(capabilities.interface.transa, test_case.a.transpose)},
      {"transb", std::ranges::contains(capabilities.interface.transb, test_case.b.transpose)},
      {"bias", std::ranges::contains(capabilities.interface.biases, test_case.bias)},
      {"activation",
       std::ranges::contains(capabilities.interface.activations, test_case.activation)},
      {"buffers", std::ranges::contains(capabilities.interface.buffers, test_case.buffers)},
      {"scenario", std::ranges::contains(capabilities.interface.scenarios, test_case.scenario)},
      {"queue",
       capabilities.interface.supports_out_of_order || test_case.queue == QueueMode::in_order},
      {"path", test_case.path.empty() || has_path(capabilities, test_case)},
  };
  const auto* const missing =
      std::ranges::find_if(choices, [](auto& pair) { return !pair.second; });
  return missing == std::end(choices) ? "" : missing->first;
}

std::optional<std::string> check_storage_support(const Case& test_case,
                                                 const Capabilities& capabilities) {
  if (is_in_buffer_of_a(test_case.placement, OperandRole::b) &&
      (!capabilities.interface.tail_padding.empty() ||
       std::ranges::any_of(capabilities.interface.scratch, [](const ScratchSpec& entry) {
         return entry.get_operand_role().has_value();
       }))) {
    return "with planes, views or slack, each operand needs a buffer of its own";
  }
  for (const FieldId count : kBatchCounts) {
    if (get_variable_value(test_case, count) > 1 && !capabilities.interface.can_vary_field(count)) {
      return fmt::format("it cannot be told {}", to_string(count));
    }
  }
  for (const OperandRole role : kMatrices) {
    const OperandGeometry operand_geometry = get_geometry(test_case, role);
    const OperandStorage& operand = operand_geometry.operand;
    // Without a stride2, a kernel flattens the two batch dimensions into one. That addresses the
    // matrices correctly only if they are consecutive.
    const bool is_flat =
        !test_case.has_stride2(role) || (operand.stride >= operand_geometry.get_span() &&
                                         operand.stride2 == operand_geometry.get_packed_stride2());
    for (const auto& [operand_fields, has_default_value] :
         {std::pair{&kLds, operand.ld == operand_geometry.get_min_ld()},
          {&kOffsets, operand.offset + get_base_offset(test_case, role) == 0},
          {&kStrides,
           !test_case.has_stride(role) || operand.stride == operand_geometry.get_packed_stride()},
          {&kStrides2, is_flat}}) {
      if (const FieldId variable = get_operand_field(*operand_fields, role);
          !has_default_value && !capabilities.interface.can_vary_field(variable)) {
        return fmt::format("it cannot be told {}", to_string(variable));
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> check_size_limits(const Gemm& call, const SizeLimits& limits) {
  for (const auto& [field, max_value] : limits.max_arguments) {
    if (get_variable_value(call, field) > max_value) {
      return fmt::format("{} is limited to {} by its integer type", to_string(field), max_value);
    }
  }
  for (const OperandRole role : kMatrices) {
    const OperandGeometry geometry = get_geometry(call, role);
    if (geometry.get_span() > limits.max_matrix_length) {
      return fmt::format("one matrix is limited to {} elements by the index type",
                         limits.max_matrix_length);
    }
    if (geometry.get_span() > to_element_count(geometry.format, limits.max_matrix_bytes)) {
      return fmt::format("one matrix is limited to {} bytes by the index type",
                         limits.max_matrix_bytes);
    }
    if (geometry.get_buffer_length() > limits.max_buffer_length) {
      return fmt::format("a buffer is limited to {} elements", limits.max_buffer_length);
    }
    if (geometry.get_buffer_length() > to_element_count(geometry.format, limits.max_buffer_bytes)) {
      return fmt::format("a buffer would exceed CL_DEVICE_MAX_MEM_ALLOC_SIZE ({} bytes)",
                         limits.max_buffer_bytes);
    }
  }
  return std::nullopt;
}

std::optional<std::string> check_scratch_limits(const ScratchSpec& scratch, const Gemm& call,
                                                const Capabilities& capabilities) {
  const SizeLimits& limits = capabilities.limits;
  const auto describe_excess = [&](std::string_view name, Index limit, std::string_view unit) {
    return fmt::format("{} would exceed {} ({} {})", scratch.name, name, limit, unit);
  };
  if (scratch.is_view()) {
    const Index pixel_count = capabilities.interface.get_pixel_count(scratch, call);
    if (pixel_count == 0) {
      return fmt::format("{} would have no whole pixel", scratch.name);
    }
    if (pixel_count > limits.max_view_pixels) {
      return describe_excess("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", limits.max_view_pixels, "pixels");
    }
    return std::nullopt;
  }
  if (scratch.pixel != PixelFormat::none) {
    if (scratch.width.evaluate_integer(call) > limits.max_image_width) {
      return describe_excess("CL_DEVICE_IMAGE2D_MAX_WIDTH", limits.max_image_width, "pixels");
    }
    if (scratch.height.evaluate_integer(call) > limits.max_image_height) {
      return describe_excess("CL_DEVICE_IMAGE2D_MAX_HEIGHT", limits.max_image_height, "pixels");
    }
  }
  if (scratch.get_byte_count(call) > to_double(limits.max_buffer_bytes)) {
    return describe_excess("CL_DEVICE_MAX_MEM_ALLOC_SIZE", limits.max_buffer_bytes, "bytes");
  }
  return std::nullopt;
}

std::optional<std::string> check_value_support(const Case& test_case,
                                               const NumericTraits& numerics) {
  if (const auto scalar_format = numerics.scalar_formats.find(test_case.type);
      scalar_format != numerics.scalar_formats.end() &&
      (round_to_format(scalar_format->second, test_case.alpha.re) != test_case.alpha.re ||
       round_to_format(scalar_format->second, test_case.beta.re) != test_case.beta.re)) {
    return fmt::format("alpha and beta must be exact in type {}", to_string(scalar_format->second));
  }
  if (auto reason = is_directed(test_case.data) ? check_directed_support(test_case, numerics)
                                                : std::nullopt) {
    return reason;
  }
  if (auto reason = check_range_support(test_case, numerics.ranges)) {
    return reason;
  }
  // No useful error bound holds if a block mixes small and large values, or if A is mostly zeros.
  if (is_quantising(numerics.input_rounding) &&
      (test_case.data == DataKind::sparse || test_case.data == DataKind::wide ||
       test_case.data == DataKind::zeros || test_case.special != SpecialValue::none ||
       (test_case.scale == ScaleMode::subnormal &&
        find_subnormal_input(test_case) == OperandRole::b))) {
    return "it quantises B, which this data does not survive";
  }
  if (test_case.scale == ScaleMode::subnormal) {
    if (numerics.flushes_subnormals) {
      return "it flushes subnormal halves";
    }
  } else if (test_case.scale != ScaleMode::none &&
             numerics.get_arithmetic(test_case.type).has_narrower_range_than(test_case.type)) {
    return "scaled data could leave the declared range";
  }
  if (test_case.special == SpecialValue::none) {
    return std::nullopt;
  }
  if (numerics.non_finite == NonFinitePolicy::undefined) {
    return "it does not promise to propagate NaN and Inf";
  }
  if (!has_non_finite(test_case.type)) {
    return "not every format of this type has a NaN";
  }
  if ((test_case.special == SpecialValue::inf_a &&
       test_case.type.a_format == ElementFormat::e4m3) ||
      (test_case.special == SpecialValue::inf_b &&
       test_case.type.b_format == ElementFormat::e4m3)) {
    return "e4m3 has no Inf";
  }
  if (test_case.activation != ActivationFunction::none &&
      numerics.non_finite != NonFinitePolicy::through_activation) {
    return "an activation may lose a NaN, unless non-finite = through-activation";
  }
  if ((test_case.alpha.is_zero() && numerics.may_read_operand(test_case, OperandRole::a)) ||
      (test_case.beta.is_zero() && numerics.may_read_operand(test_case, OperandRole::c))) {
    return "it multiplies by zero scalars, so those need finite data";
  }
  return std::nullopt;
}

std::optional<std::string> check_conditions(const Gemm& call, const Capabilities& capabilities) {
  for (const Expression& condition : capabilities.interface.conditions) {
    if (condition.evaluate_integer(call) == 0) {
      return "it requires " + format_condition(condition);
    }
  }
  if (!capabilities.hints.has_variant(call)) {
    return "it would take one compilation too many";
  }
  for (const auto& [name, bytes] : capabilities.interface.tail_padding) {
    if (bytes.evaluate_integer(call) > kMaxTailPadding) {
      return fmt::format("the slack of {} would exceed the limit of 64 MiB", name);
    }
  }
  for (const ScratchSpec& scratch : capabilities.interface.scratch) {
    if (auto reason = check_scratch_limits(scratch, call, capabilities)) {
      return reason;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> check_support(const Case& test_case, const Capabilities& capabilities) {
  if (const auto index = find_field(find_unsupported_field(test_case, capabilities))) {
    const FieldDescriptor& field = get_fields()[*index];
    return fmt::format("{} {} is not supported{}", field.name, field.format_value(test_case),
                       field.kind == FieldDescriptor::ValueKind::path_name
                           ? "; `gemmcheck devices` lists the paths"
                           : "");
  }
  if (test_case.experts > 0 && !capabilities.interface.supports_experts()) {
    return "it takes no expert_ids";
  }
  if (test_case.get_product_count() > 1 &&
      !std::ranges::contains(capabilities.interface.batched_types, test_case.type)) {
    return "batches are not supported";
  }
  if (!capabilities.interface.supports_empty_sizes && (test_case.is_empty() || test_case.k == 0)) {
    return "empty sizes are not supported";
  }
  if (test_case.alpha != capabilities.interface.fixed_alpha.value_or(test_case.alpha)) {
    return "alpha is fixed at " + format_scalar(*capabilities.interface.fixed_alpha);
  }
  if (test_case.beta != capabilities.interface.fixed_beta.value_or(test_case.beta)) {
    return "beta is fixed at " + format_scalar(*capabilities.interface.fixed_beta);
  }
  if (auto reason = check_value_support(test_case, capabilities.numerics)) {
    return reason;
  }
  if (auto reason = check_storage_support(test_case, capabilities)) {
    return reason;
  }
  const Case call = apply_base_offsets(test_case);
  if (auto reason = check_size_limits(call, capabilities.limits)) {
    return reason;
  }
  return check_conditions(call, capabilities);
}

std::string format_condition(const Expression& condition) {
  std::string text = condition.get_text();
  for (const auto& [name, value] : condition.get_constants()) {
    if ((name.starts_with("CL_") || name.starts_with("DEVICE_")) && text.ends_with(name)) {
      text += fmt::format(" ({})", value);
    }
  }
  return text;
}

std::optional<std::string> get_skip_reason(const Case& test_case,
                                           const Capabilities& capabilities) {
  const auto unavailable = capabilities.interface.unavailable_types.find(test_case.type);
  return unavailable != capabilities.interface.unavailable_types.end()
             ? unavailable->second
             : check_support(test_case, capabilities);
}

}  // namespace gemmcheck
