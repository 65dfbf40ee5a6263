#include "compiler/instrumenter/signatures.hpp"

#include <map>

#include "string_utils.hpp"

namespace clstrict {
namespace {

// The sizes of a "half" and a "full" wave on an Adreno. The prelude turns Qualcomm's attribute into
// a section name.
constexpr std::size_t kHalfWaveSize = 64;
constexpr std::size_t kFullWaveSize = 128;

// The operands of the node attached to `kernel` as !`name`. Empty if there is no such node.
std::vector<IrValue> get_attachment(IrValue kernel, std::string_view name) {
  const unsigned kind = LLVMGetMDKindIDInContext(get_context(), name.data(), name.size());
  std::size_t entry_count = 0;
  LLVMValueMetadataEntry* entries = LLVMGlobalCopyAllMetadata(kernel, &entry_count);
  std::vector<IrValue> operands;
  for (unsigned index = 0; index < entry_count; ++index) {
    if (LLVMValueMetadataEntriesGetKind(entries, index) == kind) {
      operands = get_metadata_operands(
          LLVMMetadataAsValue(get_context(), LLVMValueMetadataEntriesGetMetadata(entries, index)));
    }
  }
  LLVMDisposeValueMetadataEntries(entries);
  return operands;
}

KernelParameter::ParameterKind classify_parameter(AddressSpace address_space,
                                                  std::string_view base_type, bool is_byval) {
  using enum KernelParameter::ParameterKind;
  if (base_type == "sampler_t") {
    return sampler;
  }
  if (has_word("image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t",
               base_type)) {
    return image;
  }
  if (address_space != AddressSpace::private_) {
    return address_space == AddressSpace::local ? local : buffer;
  }
  return is_byval ? structure : by_value;
}

KernelParameter read_parameter(IrValue kernel, unsigned index) {
  const auto get_string = [&](std::string_view name) {
    return get_metadata_string(get_attachment(kernel, name).at(index));
  };
  const auto address_space = static_cast<AddressSpace>(
      LLVMConstIntGetZExtValue(get_attachment(kernel, "kernel_arg_addr_space").at(index)));
  IrType byval_type = get_byval_type(kernel, index);
  IrType type = byval_type != nullptr ? byval_type : LLVMTypeOf(LLVMGetParam(kernel, index));
  // OpenCL aligns a local argument for its pointee type. A `void*` or a `char*` is untyped memory.
  const auto pointee_alignment = static_cast<std::uint32_t>(get_alignment_value(
      LLVMGetEnumAttributeAtIndex(kernel, index + 1, get_attribute_kind("align"))));
  return {
      classify_parameter(address_space, get_string("kernel_arg_base_type"), byval_type != nullptr),
      address_space,
      get_allocation_size(LLVMGetGlobalParent(kernel), type),
      get_string("kernel_arg_name"),
      get_string("kernel_arg_type"),
      get_string("kernel_arg_type_qual"),
      get_string("kernel_arg_access_qual"),
      pointee_alignment > 1 ? pointee_alignment : kMaxAlignment};
}

std::size_t get_required_sub_group_size(IrValue kernel) {
  if (const auto size = get_attachment(kernel, "intel_reqd_sub_group_size"); !size.empty()) {
    return LLVMConstIntGetZExtValue(size.front());
  }
  const std::string_view section = LLVMGetSection(kernel) ? LLVMGetSection(kernel) : "";
  return section == "half" ? kHalfWaveSize : section == "full" ? kFullWaveSize : 0;
}

// clang names a kernel's __local variable "kernel.variable".
std::size_t count_local_bytes(IrValue kernel) {
  IrModule program = LLVMGetGlobalParent(kernel);
  std::size_t bytes = 0;
  for (IrValue global : collect_list(LLVMGetFirstGlobal(program), LLVMGetNextGlobal)) {
    if (static_cast<AddressSpace>(LLVMGetPointerAddressSpace(LLVMTypeOf(global))) ==
            AddressSpace::local &&
        get_prefix_before(get_name(global), ".") == get_name(kernel)) {
      bytes += get_allocation_size(program, LLVMGlobalGetValueType(global));
    }
  }
  return bytes;
}

bool needs_uniform_groups(IrValue kernel) {
  constexpr std::string_view kName = "uniform-work-group-size";
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, kName.data(), kName.size());
  unsigned length = 0;
  const char* value = attribute == nullptr ? "" : LLVMGetStringAttributeValue(attribute, &length);
  return std::string_view(value, length) == "true" &&
         LLVMGetNamedGlobal(LLVMGetGlobalParent(kernel), "clstrict_allows_non_uniform_groups") ==
             nullptr;
}

KernelSignature read_signature(IrValue kernel) {
  KernelSignature signature{.name = std::string(get_name(kernel)),
                            .line = get_source_line(kernel),
                            .parameters = {},
                            .required_sub_group_size = get_required_sub_group_size(kernel),
                            .local_bytes = count_local_bytes(kernel),
                            .needs_uniform_groups = needs_uniform_groups(kernel)};
  for (unsigned index = 0; index < LLVMCountParams(kernel); ++index) {
    signature.parameters.push_back(read_parameter(kernel, index));
  }
  const std::vector<IrValue> group_size = get_attachment(kernel, "reqd_work_group_size");
  for (std::size_t dimension = 0; dimension < group_size.size(); ++dimension) {
    signature.required_group_size.at(dimension) = LLVMConstIntGetZExtValue(group_size[dimension]);
  }
  return signature;
}

}  // namespace

std::vector<KernelSignature> read_signatures(IrModule program) {
  std::map<std::string_view, IrValue> kernels;
  for (IrValue function : collect_list(LLVMGetFirstFunction(program), LLVMGetNextFunction)) {
    // The kernel that clang generates for the block of an enqueue_kernel() has no argument names.
    if (!LLVMIsDeclaration(function) &&
        LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv &&
        get_attachment(function, "kernel_arg_name").size() == LLVMCountParams(function)) {
      kernels[get_name(function)] = function;
    }
  }
  std::vector<KernelSignature> signatures;
  signatures.reserve(kernels.size());
  for (const auto& [name, kernel] : kernels) {
    signatures.push_back(read_signature(kernel));
  }
  return signatures;
}

}  // namespace clstrict
