#include "impl/kernel/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <ranges>

#include "impl/c_arguments.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// PCI vendor ids.
constexpr cl_uint kAmdVendorId = 0x1002;
constexpr cl_uint kNvidiaVendorId = 0x10de;

struct DeviceLimit {
  std::string quantity;  // what is limited
  std::string name;      // an identifier; see format_condition()
  std::size_t value;

  std::optional<std::string> check_amount(const KernelBinding& binding, std::size_t amount) const {
    if (amount <= value) {
      return std::nullopt;
    }
    return fmt::format("in {}, {} is {}, but {} is {}", binding.launch.kernel.text, quantity,
                       amount, name, value);
  }
};

DeviceLimit get_device_group_limit(const cl::Device& device) {
  return {"the work-group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE",
          device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()};
}

DeviceLimit get_kernel_group_limit(const KernelBinding& binding, const cl::Device& device) {
  return {"the work-group size", "CL_KERNEL_WORK_GROUP_SIZE",
          binding.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device)};
}

DeviceLimit get_dimension_limit(std::size_t dimension, const cl::Device& device) {
  return {fmt::format("the work-group size in dimension {}", dimension),
          fmt::format("CL_DEVICE_MAX_WORK_ITEM_SIZES_{}", dimension),
          device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(dimension)};
}

DeviceLimit get_local_memory_limit(const cl::Device& device) {
  return {"the size of local memory in bytes", "CL_DEVICE_LOCAL_MEM_SIZE",
          device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()};
}

// Nullopt unless each global size must fit in 32 bits. ROCm's limit cannot be queried.
std::optional<DeviceLimit> find_global_size_limit(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_ADDRESS_BITS>() != 32 &&
      device.getInfo<CL_DEVICE_VENDOR_ID>() != kAmdVendorId) {
    return std::nullopt;
  }
  return DeviceLimit{"the global size", "DEVICE_MAX_GLOBAL_SIZE", UINT32_MAX};
}

// Requires that `parts`, joined by `operator_text`, do not exceed `limit`.
void require_within_limit(Capabilities& capabilities, const KernelBinding& binding,
                          std::span<const Expression> parts, std::string_view operator_text,
                          const DeviceLimit& limit) {
  if (parts.empty()) {
    return;
  }
  std::string text;
  for (const Expression& part : parts) {
    text += fmt::format("{}{}", text.empty() ? "" : operator_text,
                        part.substitute_into("{}").get_text());
  }
  const SourceLocation& location = parts[0].get_location();
  ConstantMap constants = parts[0].get_constants();
  if (const Expression total(text, location, constants); !total.get_variables().empty()) {
    constants[limit.name] = static_cast<Index>(limit.value);
    capabilities.interface.conditions.emplace_back(fmt::format("{} <= {}", text, limit.name),
                                                   location, constants);
  } else if (const Index value = total.evaluate_integer({}); value < 0) {
    throw location.make_error(fmt::format("{} is {}; it must be 0 or more", limit.quantity, value));
  } else if (const auto excess = limit.check_amount(binding, to_size(value))) {
    throw location.make_error(*excess);
  }
}

void add_local_memory_limit(Capabilities& capabilities, const KernelBinding& binding,
                            const cl::Device& device) {
  if (const auto excess = check_local_memory(binding, device)) {
    throw binding.launch.kernel.location.make_error(*excess);
  }
  std::vector<Expression> sizes;
  for (const KernelArgument& argument : binding.launch.arguments) {
    if (argument.kind == KernelArgument::ArgumentKind::local) {
      sizes.push_back(std::get<Expression>(argument.components.front()));
    }
  }
  if (const auto variable_bytes = binding.kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
      variable_bytes > 0 && !sizes.empty()) {
    sizes.emplace_back(std::to_string(variable_bytes));
  }
  require_within_limit(capabilities, binding, sizes, " + ", get_local_memory_limit(device));
}

void add_launch_size_limits(Capabilities& capabilities, const KernelBinding& binding,
                            const cl::Device& device) {
  const std::span group = binding.launch.group;
  // rusticl 22.3 reports a limit for the kernel that is far below what it launches. ROCm reports
  // 256 for the device, and launches up to 1024 for a kernel that requires as many.
  const DeviceLimit group_limit =
      std::ranges::max({get_device_group_limit(device), get_kernel_group_limit(binding, device)},
                       {}, &DeviceLimit::value);
  require_within_limit(capabilities, binding, group, " * ", group_limit);
  for (std::size_t dimension = 0; dimension < group.size(); ++dimension) {
    if (const DeviceLimit limit = get_dimension_limit(dimension, device);
        limit.value < group_limit.value) {
      require_within_limit(capabilities, binding, group.subspan(dimension, 1), "", limit);
    }
  }
  if (const std::optional<DeviceLimit> limit = find_global_size_limit(device)) {
    for (const Expression& size : binding.launch.global) {
      require_within_limit(capabilities, binding, {&size, 1}, "", *limit);
    }
  }
}

std::string describe_constant_excess(const KernelArgument& argument, const cl::Device& device) {
  return fmt::format(
      "the __constant argument {} exceeds CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE ({} bytes)",
      argument.source_text.text, device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>());
}

void add_constant_memory_limits(Capabilities& capabilities, const KernelBinding& binding,
                                const cl::Device& device) {
  const DeviceLimit count_limit{"the number of __constant arguments", "CL_DEVICE_MAX_CONSTANT_ARGS",
                                device.getInfo<CL_DEVICE_MAX_CONSTANT_ARGS>()};
  if (const auto excess = count_limit.check_amount(binding, binding.constant_indices.size())) {
    throw binding.launch.kernel.location.make_error(*excess);
  }
  std::string& notices = capabilities.limits.launch_notices;
  for (const cl_uint index : binding.constant_indices) {
    const KernelArgument& argument = binding.launch.arguments[index];
    const std::string notice =
        fmt::format("on {}, a case is skipped if {}\n", device.getInfo<CL_DEVICE_NAME>(),
                    describe_constant_excess(argument, device));
    if (argument.kind != KernelArgument::ArgumentKind::null && !notices.contains(notice)) {
      notices += notice;
    }
  }
}

bool is_single_field(const Expression& number) {
  return number.get_variables().size() == 1 &&
         normalize_name(number.get_text()) == to_string(number.get_variables()[0]);
}

// Restricts alpha and beta to the values that an argument of `type` can represent.
void narrow_scalar_format(Capabilities& capabilities, const ScalarType& type) {
  const GemmType gemm_type = capabilities.interface.types.front();
  const ElementFormat current_format = capabilities.numerics.scalar_formats.contains(gemm_type)
                                           ? capabilities.numerics.scalar_formats[gemm_type]
                                           : gemm_type.get_scalar_format();
  if ((is_integer(type.get_format()) ||
       get_precision(type.get_format()).epsilon > get_precision(current_format).epsilon) &&
      !is_integer(current_format)) {
    capabilities.numerics.scalar_formats[gemm_type] = type.get_format();
  }
}

// Restricts cases to the values of `number` that the integer type `type` can represent.
void add_integer_limits(Capabilities& capabilities, const Expression& number,
                        const ScalarType& type) {
  if (type.bytes == sizeof(cl_long)) {
    return;
  }
  const Index max_value = type.get_max_value();
  if (number.get_variables().empty()) {
    // C programs pass -1 for "all bits set".
    const Index min_value = std::min<Index>(type.get_min_value(), -1);
    if (const Index value = number.evaluate_integer({}); value < min_value || value > max_value) {
      throw number.get_location().make_error(
          fmt::format("the integer argument is {}; it must be at least {} and at most {}", value,
                      min_value, max_value));
    }
    return;
  }
  SizeLimits& limits = capabilities.limits;
  // A narrower type is promoted to int.
  const Index max_index = std::max<Index>(max_value, INT_MAX);
  limits.max_matrix_length = std::min(limits.max_matrix_length, max_index);
  if (type.bytes == sizeof(cl_int) && is_single_field(number)) {
    // Not a condition, which would make the planner reduce the field instead of dropping the case.
    if (const Gemm any; find_integer_member(any, number.get_variables()[0]) != nullptr) {
      Index& limit =
          limits.max_arguments.try_emplace(number.get_variables()[0], max_value).first->second;
      limit = std::min(limit, max_value);
    }
    return;
  }
  capabilities.interface.conditions.push_back(
      number.substitute_into(fmt::format("{{}} <= {}", max_value)));
  // An expression that exceeds its ld, as 4 * lda does, counts bytes. One such as lda / 32 does
  // not.
  Gemm sample;
  sample.a.ld = sample.b.ld = sample.c.ld = Index{1} << 20;
  if (std::ranges::any_of(kLds, [&](FieldId ld) { return number.has_variable(ld); }) &&
      number.try_evaluate_integer(sample) > sample.a.ld) {
    limits.max_matrix_bytes = std::min(limits.max_matrix_bytes, max_index);
  }
}

}  // namespace

void add_kernel_limits(Capabilities& capabilities, std::span<const KernelBinding> bindings,
                       const cl::Device& device) {
  capabilities.limits.max_arguments.clear();
  capabilities.limits.max_matrix_length = kMaxIndex;
  bool has_field_argument = false;
  for (const KernelBinding& binding : bindings) {
    for (const auto& [argument, type] : std::views::zip(binding.launch.arguments, binding.types)) {
      if (!type) {
        continue;
      }
      for (const ScalarComponent& number : argument.components) {
        if (std::holds_alternative<FieldId>(number)) {
          narrow_scalar_format(capabilities, *type);
        } else if (const auto* const expression = std::get_if<Expression>(&number);
                   expression != nullptr &&
                   type->category != ScalarType::NumericCategory::floating_point) {
          add_integer_limits(capabilities, *expression, *type);
          has_field_argument = has_field_argument || !expression->get_variables().empty();
        }
      }
    }
    add_local_memory_limit(capabilities, binding, device);
    add_launch_size_limits(capabilities, binding, device);
    add_constant_memory_limits(capabilities, binding, device);
  }
  // Without an argument that shows its index type, a kernel is assumed to use int.
  if (!has_field_argument) {
    capabilities.limits.max_matrix_length = INT_MAX;
  }
}

std::optional<std::string> check_constant_buffer(const KernelArgument& argument, cl_mem memory,
                                                 const cl::Device& device) {
  if (memory == nullptr || cl::Memory(memory, true).getInfo<CL_MEM_SIZE>() <=
                               device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>()) {
    return std::nullopt;
  }
  return describe_constant_excess(argument, device);
}

std::optional<std::string> check_local_memory(const KernelBinding& binding,
                                              const cl::Device& device) {
  // The reported size may include local memory that the implementation needs for itself. On
  // NVIDIA's GPUs, the launch decides whether such a small excess is an error.
  constexpr std::size_t kNvidiaToleranceBytes = 16;
  const std::size_t bytes = binding.kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
  const DeviceLimit limit = get_local_memory_limit(device);
  const bool is_tolerated = device.getInfo<CL_DEVICE_VENDOR_ID>() == kNvidiaVendorId &&
                            bytes <= limit.value + kNvidiaToleranceBytes;
  return is_tolerated ? std::nullopt : limit.check_amount(binding, bytes);
}

std::optional<std::string> check_launch_sizes(const KernelBinding& binding,
                                              std::span<const std::size_t> global,
                                              std::span<const std::size_t> group,
                                              const cl::Device& device) {
  const std::size_t group_size = std::ranges::fold_left(group, std::size_t{1}, std::multiplies{});
  std::vector<std::pair<DeviceLimit, std::size_t>> amounts{
      {get_kernel_group_limit(binding, device), group_size},
      {get_local_memory_limit(device),
       binding.kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)}};
  for (std::size_t dimension = 0; dimension < group.size(); ++dimension) {
    amounts.emplace_back(get_dimension_limit(dimension, device), group[dimension]);
  }
  if (const std::optional<DeviceLimit> limit = find_global_size_limit(device)) {
    amounts.emplace_back(*limit, std::ranges::max(global));
  }
  for (const auto& [limit, amount] : amounts) {
    if (auto excess = limit.check_amount(binding, amount)) {
      return excess;
    }
  }
  const auto required = binding.kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  if (required[0] != 0 && std::ranges::mismatch(group, required).in1 != group.end()) {
    return fmt::format("in {}, the work-group is {}, but reqd_work_group_size is {}",
                       binding.launch.kernel.text, join_strings(group, ", "),
                       join_strings(required, ", "));
  }
  return std::nullopt;
}

}  // namespace gemmcheck
