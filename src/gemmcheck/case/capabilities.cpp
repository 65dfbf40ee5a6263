#include "case/capabilities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "case/fields.hpp"
#include "case/geometry.hpp"

namespace gemmcheck {

bool GemmInterface::supports_experts() const {
  return std::ranges::any_of(scratch, &ScratchSpec::is_expert_ids);
}

bool GemmInterface::requires_experts() const {
  return supports_experts() && std::ranges::any_of(conditions, [](const Expression& condition) {
           return condition.get_variables().size() == 1 &&
                  condition.has_variable(FieldId::experts) && !condition.is_satisfied({});
         });
}

bool GemmInterface::can_vary_field(FieldId variable) const {
  if (variable == FieldId::experts) {
    return supports_experts();
  }
  if (std::ranges::contains(fixed_fields, variable)) {
    return false;
  }
  if (!std::ranges::contains(kGroupFields, variable)) {
    return true;
  }
  // A share or a stride has no effect in a batch dimension of size 1.
  return supports_grouped_batches &&
         !std::ranges::contains(fixed_fields,
                                variable == FieldId::share ? FieldId::batch : FieldId::batch2);
}

Shape GemmInterface::get_size_multiples() const {
  Shape result{1, 1, 1};
  for (const Expression& condition : conditions) {
    for (const auto& [size, multiple] :
         {std::pair{FieldId::m, &result.m}, {FieldId::n, &result.n}, {FieldId::k, &result.k}}) {
      // No case can satisfy a larger multiple, which the planner reports.
      constexpr Index kMaxMultiple = Index{1} << 30;
      const Index divisor = std::min(condition.get_required_divisor(size), kMaxMultiple);
      *multiple = std::min(std::lcm(*multiple, divisor), kMaxMultiple);
    }
  }
  return result;
}

BuildVariant PlannerHints::get_variant(const Gemm& call) const {
  BuildVariant values;
  values.reserve(build_options.size());
  for (const Expression& option : build_options) {
    values.push_back(option.evaluate_integer(call));
  }
  return values;
}

bool PlannerHints::has_variant(const Gemm& call) const {
  return variants.empty() || std::ranges::binary_search(variants, get_variant(call));
}

double GemmInterface::get_scratch_bytes(const Gemm& gemm) const {
  double total = 0;
  for (const ScratchSpec& entry : scratch) {
    total += entry.get_byte_count(gemm);
  }
  return total;
}

Index GemmInterface::get_tail_padding(std::string_view name, const Gemm& gemm) const {
  const auto found = tail_padding.find(name);
  const Index bytes = found == tail_padding.end() ? 0 : found->second.evaluate_integer(gemm);
  if (bytes < 0 || bytes > kMaxTailPadding) {
    throw found->second.get_location().make_error(
        fmt::format("the slack of {} is {} for m = {}, n = {}, k = {}; it must be from 0 to {}",
                    name, bytes, gemm.m, gemm.n, gemm.k, kMaxTailPadding));
  }
  return bytes;
}

Index GemmInterface::get_pixel_count(const ScratchSpec& view, const Gemm& gemm) const {
  const std::optional<OperandRole> role = find_operand(view.backing_name);
  const double bytes =
      role
          ? to_double(to_byte_count(gemm.type.get_format(*role),
                                    get_geometry(gemm, *role).get_buffer_length()))
          : std::ranges::find(scratch, view.backing_name, &ScratchSpec::name)->get_byte_count(gemm);
  return (static_cast<Index>(std::min(bytes, to_double(kMaxIndex))) +
          get_tail_padding(view.backing_name, gemm)) /
         get_pixel_bytes(view.pixel);
}

std::vector<GemmType> GemmInterface::get_available_types() const {
  std::vector<GemmType> available = types;
  std::erase_if(available, [&](GemmType type) { return unavailable_types.contains(type); });
  return available;
}

FieldValues get_default_fields(const Capabilities& capabilities) {
  Case default_case;
  const auto select_supported = [](auto& value, const auto& supported_values) {
    value = std::ranges::contains(supported_values, value) || supported_values.empty()
                ? value
                : supported_values.front();
  };
  select_supported(default_case.type, capabilities.interface.types);
  select_supported(default_case.layout, capabilities.interface.layouts);
  select_supported(default_case.a.transpose, capabilities.interface.transa);
  select_supported(default_case.b.transpose, capabilities.interface.transb);

  select_supported(default_case.bias, capabilities.interface.biases);
  select_supported(default_case.activation, capabilities.interface.activations);

  default_case.experts = capabilities.interface.requires_experts() ? 1 : 0;

  FieldValues settings;
  for (const FieldId id : {FieldId::type, FieldId::layout, FieldId::transa, FieldId::transb,
                           FieldId::experts, FieldId::bias, FieldId::activation}) {
    if (const FieldDescriptor& field = get_field(id); !field.is_default(default_case)) {
      settings[get_field_index(id)] = field.get(default_case);
    }
  }
  for (const auto& [id, fixed] : {std::pair{FieldId::alpha, capabilities.interface.fixed_alpha},
                                  {FieldId::beta, capabilities.interface.fixed_beta}}) {
    if (fixed) {
      settings[get_field_index(id)] = *fixed;
    }
  }
  return settings;
}

Index get_max_buffer_bytes(const Case& test_case) {
  Index max_bytes = 0;
  for (const OperandRole role : test_case.get_roles()) {
    const OperandGeometry operand_geometry = get_geometry(test_case, role);
    max_bytes = std::max(max_bytes, to_byte_count(operand_geometry.format,
                                                  get_base_offset(test_case, role) +
                                                      operand_geometry.get_buffer_length()));
  }
  return max_bytes;
}

}  // namespace gemmcheck
