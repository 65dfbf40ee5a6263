#include "compiler/instrumenter/module_instrumenter.hpp"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>

#include <algorithm>

#include "addresses.hpp"
#include "compiler/instrumenter/function_instrumenter.hpp"
#include "compiler/instrumenter/lowering.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr std::string_view kChecksSource =
#include "checks.inc"
    ;

// clang emits a kernel as a stub that calls a function with this prefix, which has the body.
constexpr std::string_view kKernelBodyPrefix = "__clang_ocl_kern_imp_";

IrModule parse_checks() {
  IrModule module = nullptr;
  char* error = nullptr;
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(kChecksSource.data(), kChecksSource.size(), "");
  if (LLVMParseIRInContext(get_context(), buffer, &module, &error)) {
    throw Diagnostic{CLSTRICT_CANNOT_RUN, concat_strings({"cannot parse checks.ll: ", error})};
  }
  return module;
}

// The C API reads the body of a lazily loaded function only when a pass manager runs on it.
void materialize_function(IrValue function) {
  LLVMPassManagerRef passes = LLVMCreateFunctionPassManagerForModule(LLVMGetGlobalParent(function));
  LLVMRunFunctionPassManager(passes, function);
  LLVMDisposePassManager(passes);
}

IrValue add_nounwind_function(IrModule module, const std::string& name, IrType type) {
  IrValue function = LLVMAddFunction(module, name.c_str(), type);
  LLVMAddAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(get_context(), get_attribute_kind("nounwind"), 0));
  return function;
}

IrType lower_function_type(IrValue function, bool has_location_parameter) {
  std::vector<IrType> parameter_types(has_location_parameter ? 1 : 0, get_integer_type(64));
  for (IrValue parameter : get_parameters(function)) {
    parameter_types.push_back(lower_type(LLVMTypeOf(parameter)));
  }
  return get_function_type(lower_type(LLVMGetReturnType(LLVMGlobalGetValueType(function))),
                           std::move(parameter_types));
}

// Whether the function has the attribute memory(none).
bool has_no_memory_effects(IrValue function) {
  LLVMAttributeRef effects = LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                         get_attribute_kind("memory"));
  return effects != nullptr && LLVMGetEnumAttributeValue(effects) == 0;
}

bool has_pointer_parameter(IrValue function) {
  return std::ranges::any_of(get_parameters(function), [](IrValue parameter) {
    return lower_type(LLVMTypeOf(parameter)) == get_pointer_type();
  });
}

bool contains_pointer(IrType type) {
  switch (LLVMGetTypeKind(type)) {
    case LLVMArrayTypeKind: return contains_pointer(LLVMGetElementType(type));
    case LLVMStructTypeKind: {
      std::vector<IrType> members(LLVMCountStructElementTypes(type));
      LLVMGetStructElementTypes(type, members.data());
      return std::ranges::any_of(members, contains_pointer);
    }
    default: return lower_type(type) == get_pointer_type();
  }
}

}  // namespace

void reject_construct(std::string_view construct, const SourceLine& line) {
  throw Diagnostic{CLSTRICT_CANNOT_RUN,
                   concat_strings({"the strict device cannot instrument ", construct}), line};
}

ModuleInstrumenter::ModuleInstrumenter(IrModule program, IrModule builtins)
    : program_(program),
      builtins_(builtins),
      host_module_(parse_checks()),
      builder_(host_module_),
      coverage_placeholder_(LLVMAddGlobal(host_module_, get_integer_type(8), "")) {}

InstrumentedKernel ModuleInstrumenter::instrument_kernel(const std::string& name) {
  IrValue kernel =
      LLVMGetNamedFunction(program_, concat_strings({kKernelBodyPrefix, name}).c_str());
  if (kernel == nullptr) {
    reject_construct(concat_strings({"the kernel ", name, ", whose body is not in the program"}),
                     {});
  }
  add_entry_point(kernel);
  define_coverage_flags();
  metadata_.coverage = coverage_counters_.define_array();
  if (char* error = nullptr; LLVMVerifyModule(host_module_, LLVMReturnStatusAction, &error)) {
    throw Diagnostic{CLSTRICT_CANNOT_RUN,
                     concat_strings({"the instrumented kernel is invalid IR: ", error})};
  }
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(host_module_);
  return {std::nullopt, std::move(metadata_),
          std::string(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode))};
}

void ModuleInstrumenter::add_entry_point(IrValue kernel) {
  const ResolvedCallee callee = resolve_callee(kernel, get_source_line(kernel));
  metadata_.stack_bytes = callee.stack_bytes;
  IrValue entry_point = add_nounwind_function(
      host_module_, "clstrict_entry",
      get_function_type(LLVMVoidTypeInContext(get_context()), {get_pointer_type()}));
  builder_.start_function(entry_point);
  std::vector<IrValue> arguments{make_integer(64, 0)};
  for (unsigned index = 0; index < LLVMCountParams(kernel); ++index) {
    IrValue slot =
        builder_.create_element_pointer(get_integer_type(8), LLVMGetParam(entry_point, 0),
                                        make_integer(64, index * kArgumentSlotBytes));
    arguments.push_back(
        builder_.create_unaligned_load(lower_type(LLVMTypeOf(LLVMGetParam(kernel, index))), slot));
  }
  builder_.create_call(callee.function, std::move(arguments));
  LLVMBuildRetVoid(builder_);
}

void ModuleInstrumenter::define_coverage_flags() {
  IrType type = LLVMArrayType2(get_integer_type(8), metadata_.block_lines.size());
  IrValue flags = LLVMAddGlobal(host_module_, type, "clstrict_covered_blocks");
  LLVMSetInitializer(flags, LLVMConstNull(type));
  LLVMSetVisibility(flags, LLVMProtectedVisibility);
  LLVMReplaceAllUsesWith(coverage_placeholder_, flags);
  LLVMDeleteGlobal(coverage_placeholder_);
}

std::size_t ModuleInstrumenter::get_line_index(const SourceLine& line) {
  const auto [entry, is_new] = line_indices_.emplace(line, metadata_.lines.size());
  if (is_new) {
    metadata_.lines.push_back(line);
  }
  return entry->second;
}

std::size_t ModuleInstrumenter::add_block() {
  metadata_.block_lines.emplace_back();
  return metadata_.block_lines.size() - 1;
}

void ModuleInstrumenter::add_block_line(std::size_t block_index, const SourceLine& line) {
  const std::size_t line_index = get_line_index(line);
  if (auto& lines = metadata_.block_lines[block_index]; !std::ranges::contains(lines, line_index)) {
    lines.push_back(line_index);
  }
}

IrValue ModuleInstrumenter::get_coverage_flag(std::size_t block_index) const {
  return builder_.create_element_pointer(get_integer_type(8), coverage_placeholder_,
                                         make_integer(64, block_index));
}

IrValue ModuleInstrumenter::add_variable(VariableMetadata variable) {
  metadata_.variables.push_back(std::move(variable));
  const std::uint64_t address =
      get_segment_address(metadata_.variables.size(), metadata_.variables.back().alignment);
  return LLVMConstIntToPtr(make_integer(64, address), get_pointer_type());
}

std::size_t ModuleInstrumenter::add_vendor_call(const VendorCall& call) {
  metadata_.has_sub_group_barriers |= call.is_assembly;  // as ldmatrix is one
  metadata_.vendor_calls.push_back(call);
  return metadata_.vendor_calls.size() - 1;
}

IrValue ModuleInstrumenter::lower_global(IrValue global, const SourceLine& line) {
  if (const auto entry = global_addresses_.find(global); entry != global_addresses_.end()) {
    return entry->second;
  }
  // clang names a function's variable "function.variable".
  const std::string_view symbol = get_name(global);
  const std::string name(contains_substring(symbol, ".")
                             ? get_prefix_before(get_suffix_after(symbol, "."), ".")
                             : symbol);
  auto address_space = static_cast<AddressSpace>(LLVMGetPointerAddressSpace(LLVMTypeOf(global)));
  IrType type = LLVMGlobalGetValueType(global);
  // Kernels share a global variable, but each numbers its segments differently.
  const bool is_global = address_space == AddressSpace::global;
  if (is_global && contains_pointer(type)) {
    reject_construct(concat_strings({"the global variable ", name, ", which holds a pointer"}),
                     line);
  }
  if (LLVMIsDeclaration(global)) {
    reject_construct(concat_strings({"the extern variable ", name, ", which has no definition"}),
                     line);
  }
  if (address_space != AddressSpace::local && !is_global) {
    address_space = AddressSpace::constant;
  }
  const std::size_t index = metadata_.variables.size();
  IrValue address = add_variable(
      {is_global ? std::string(symbol) : name, address_space, get_allocation_size(program_, type),
       false,
       LLVMGetLinkage(global) == LLVMPrivateLinkage ? kMaxAlignment : LLVMGetAlignment(global)});
  global_addresses_[global] = address;
  if (address_space != AddressSpace::local) {
    IrValue storage = LLVMAddGlobal(host_module_, lower_type(type),
                                    concat_strings({"clstrict_constant_", index}).c_str());
    LLVMSetGlobalConstant(storage, 1);
    LLVMSetInitializer(storage, lower_constant(LLVMGetInitializer(global), line));
  }
  return address;
}

IrValue ModuleInstrumenter::lower_constant(IrValue constant, const SourceLine& line) {
  IrType type = lower_type(LLVMTypeOf(constant));
  const LLVMValueKind kind = LLVMGetValueKind(constant);
  switch (kind) {
    case LLVMConstantIntValueKind:
    case LLVMConstantFPValueKind:
    case LLVMConstantDataArrayValueKind:
    case LLVMConstantDataVectorValueKind: return constant;
    case LLVMConstantAggregateZeroValueKind:
    case LLVMConstantPointerNullValueKind:
    case LLVMConstantTargetNoneValueKind: return LLVMConstNull(type);
    case LLVMUndefValueValueKind: return LLVMGetUndef(type);
    case LLVMPoisonValueValueKind: return LLVMGetPoison(type);
    case LLVMGlobalVariableValueKind: return lower_global(constant, line);
    case LLVMConstantArrayValueKind:
    case LLVMConstantStructValueKind:
    case LLVMConstantVectorValueKind:
    case LLVMConstantExprValueKind: break;
    default:
      reject_construct(concat_strings({"the operand ", LLVMPrintValueToString(constant)}), line);
  }
  std::vector<IrValue> operands = get_operands(constant);
  for (IrValue& operand : operands) {
    operand = lower_constant(operand, line);
  }
  switch (kind) {
    case LLVMConstantArrayValueKind:
      return LLVMConstArray2(LLVMGetElementType(type), operands.data(), operands.size());
    case LLVMConstantStructValueKind:
      return LLVMConstNamedStruct(type, operands.data(), operands.size());
    case LLVMConstantVectorValueKind: return LLVMConstVector(operands.data(), operands.size());
    default: break;
  }
  // The builder folds an operation on constants.
  IrValue folded = lower_pure_operation(builder_, constant, std::move(operands));
  if (!LLVMIsAConstant(folded)) {
    reject_construct(concat_strings({"the constant ", LLVMPrintValueToString(constant)}), line);
  }
  return folded;
}

ResolvedCallee ModuleInstrumenter::resolve_callee(IrValue function, const SourceLine& call_line) {
  coverage_counters_.get_metadata().uses_sub_groups |=
      !is_builtin(function) && LLVMIsDeclaration(function) &&
      contains_substring(get_name(function), "sub_group");
  if (const auto entry = callees_.find(function); entry != callees_.end()) {
    return entry->second;
  }
  const ResolvedCallee callee = LLVMIsDeclaration(function)
                                    ? resolve_declaration(function, call_line)
                                    : define_function(function, call_line);
  return callees_[function] = callee;
}

ResolvedCallee ModuleInstrumenter::resolve_declaration(IrValue declaration,
                                                       const SourceLine& call_line) {
  const std::string_view symbol = get_name(declaration);
  if (symbol.starts_with("llvm.")) {
    if (!has_no_memory_effects(declaration)) {
      reject_construct(concat_strings({"the intrinsic ", symbol, ", which may access memory"}),
                       call_line);
    }
    return declare_external(declaration, false);
  }
  // Only built-ins may call the runtime, or the host's math library.
  if (is_builtin(declaration) && !symbol.starts_with("_Z")) {
    const bool is_runtime_function = symbol.starts_with("clstrict_");
    if (!is_runtime_function && has_pointer_parameter(declaration)) {
      reject_construct(concat_strings({"the host function ", symbol, ", which may access memory"}),
                       call_line);
    }
    metadata_.has_atomics |= symbol == "clstrict_begin_atomic";
    return declare_external(declaration, is_runtime_function);
  }
  const BuiltinOverload overload = builtins_.resolve_overload(declaration);
  if (overload.function == nullptr) {
    throw Diagnostic{CLSTRICT_CANNOT_RUN,
                     "the strict device does not support " + overload.signature, call_line};
  }
  metadata_.has_sub_group_barriers |= overload.signature.starts_with("sub_group_barrier(");
  const ResolvedCallee definition = resolve_callee(overload.function, call_line);
  if (!overload.is_per_lane) {
    return definition;
  }
  IrValue wrapper = add_internal_function(declaration);
  scalarize_function(wrapper, definition.function);
  const unsigned lane_count = get_lane_count(LLVMGetReturnType(LLVMGlobalGetValueType(wrapper)));
  return {wrapper, true, definition.stack_bytes * lane_count};
}

ResolvedCallee ModuleInstrumenter::declare_external(IrValue declaration,
                                                    bool has_location_parameter) {
  const std::string symbol(get_name(declaration));
  IrValue function = LLVMGetNamedFunction(host_module_, symbol.c_str());
  if (function == nullptr) {
    function = add_nounwind_function(host_module_, symbol,
                                     lower_function_type(declaration, has_location_parameter));
  }
  return {function, has_location_parameter};
}

// The function is unnamed, so that it cannot collide with a symbol of the host.
IrValue ModuleInstrumenter::add_internal_function(IrValue function) {
  IrValue host_function =
      add_nounwind_function(host_module_, "", lower_function_type(function, true));
  LLVMSetLinkage(host_function, LLVMInternalLinkage);
  return host_function;
}

ResolvedCallee ModuleInstrumenter::define_function(IrValue function, const SourceLine& call_line) {
  if (!call_stack_.insert(function).second) {
    throw Diagnostic{
        CLSTRICT_STACK_OVERFLOW,
        concat_strings({"the function ",
                        remove_substring(std::string(get_name(function)), kKernelBodyPrefix),
                        " is recursive, which OpenCL C forbids"}),
        call_line};
  }
  materialize_function(function);
  IrValue host_function = add_internal_function(function);
  const std::size_t stack_bytes = instrument_function(*this, function, host_function);
  call_stack_.erase(function);
  return {host_function, true, stack_bytes};
}

}  // namespace clstrict
