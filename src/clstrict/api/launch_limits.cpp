#include "api/launch_limits.hpp"

#include <algorithm>
#include <bit>

#include "string_utils.hpp"

namespace clstrict {
namespace {

struct LimitChecker {
  void require_within_limit(std::string_view quantity, std::uint64_t value,
                            std::string_view limit_name, std::uint64_t limit,
                            cl_int status = CL_OUT_OF_RESOURCES) const {
    if (value > limit) {
      record_diagnostic({CLSTRICT_CANNOT_RUN,
                         concat_strings({quantity, " is ", value, ", but ", limit_name, " is ",
                                         limit, " on ", profile.short_name}),
                         signature.line},
                        signature.name);
      throw ApiError{status};
    }
  }

  void check_constant_size(std::string_view name, std::size_t size) const {
    require_within_limit(concat_strings({"the size in bytes of __constant ", name}), size,
                         "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", profile.max_constant_bytes);
  }

  const KernelSignature& signature;
  const GpuProfile& profile;
};

void validate_nd_range(const LimitChecker& checker, const NdRange& range,
                       std::size_t max_group_size) {
  const auto& [signature, profile] = checker;
  const bool allows_non_uniform_groups =
      profile.has_non_uniform_groups && !signature.needs_uniform_groups;
  for (std::size_t dimension = 0; dimension < range.local.size(); ++dimension) {
    const std::size_t global = range.global[dimension], local = range.local[dimension];
    checker.require_within_limit(concat_strings({"the global size in dimension ", dimension}),
                                 global, "the maximum", profile.max_global_size,
                                 CL_INVALID_GLOBAL_WORK_SIZE);
    require_condition(range.offset[dimension] <= SIZE_MAX - global, CL_INVALID_GLOBAL_OFFSET);
    checker.require_within_limit(concat_strings({"the work-group size in dimension ", dimension}),
                                 local, "CL_DEVICE_MAX_WORK_ITEM_SIZES",
                                 profile.max_item_sizes[dimension], CL_INVALID_WORK_ITEM_SIZE);
    require_condition(local > 0 && (global % local == 0 || allows_non_uniform_groups),
                      CL_INVALID_WORK_GROUP_SIZE);
  }
  require_condition(
      signature.required_group_size[0] == 0 || signature.required_group_size == range.local,
      CL_INVALID_WORK_GROUP_SIZE);
  checker.require_within_limit(
      "the work-group size", range.local[0] * range.local[1] * range.local[2],
      "CL_KERNEL_WORK_GROUP_SIZE", max_group_size, CL_INVALID_WORK_GROUP_SIZE);
  if (!std::has_single_bit(range.sub_group_size) ||
      range.sub_group_size > profile.max_required_group_size) {
    reject_call(concat_strings({"the required sub-group size ", range.sub_group_size,
                                " is not a power of 2 up to ", profile.max_required_group_size}),
                CL_INVALID_OPERATION);
  }
}

void validate_arguments(const LimitChecker& checker,
                        const std::vector<_cl_kernel::ArgumentSlot>& slots) {
  std::size_t parameter_bytes = 0, constant_count = 0;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const KernelParameter& parameter = checker.signature.parameters[index];
    parameter_bytes += parameter.size;
    if (parameter.address_space == AddressSpace::constant) {
      ++constant_count;
      cl_mem buffer = slots[index].memory;
      checker.check_constant_size(parameter.name,
                                  buffer == nullptr ? 0 : validate_handle(buffer).binding.size);
    }
  }
  checker.require_within_limit("the number of __constant arguments", constant_count,
                               "CL_DEVICE_MAX_CONSTANT_ARGS",
                               checker.profile.max_constant_arguments);
  checker.require_within_limit("the size in bytes of the arguments", parameter_bytes,
                               "CL_DEVICE_MAX_PARAMETER_SIZE", checker.profile.max_parameter_bytes);
}

}  // namespace

void validate_launch(const NdRange& range, cl_kernel kernel, cl_device_id device) {
  const LimitChecker checker{kernel->get_signature(device), device->profile};
  validate_nd_range(checker, range, kernel->get_max_group_size(device));
  checker.require_within_limit("the size in bytes of local memory", kernel->get_local_bytes(device),
                               "CL_DEVICE_LOCAL_MEM_SIZE", device->profile.local_bytes);
  validate_arguments(checker, kernel->argument_slots);
}

void validate_variable_sizes(const KernelMetadata& metadata, const KernelSignature& signature,
                             const GpuProfile& profile) {
  for (const VariableMetadata& variable : metadata.variables) {
    if (variable.address_space == AddressSpace::constant) {
      LimitChecker{signature, profile}.check_constant_size(variable.name, variable.size);
    }
  }
}

}  // namespace clstrict
