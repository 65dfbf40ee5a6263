#include "compiler/instrumenter/vendor_calls.hpp"

#include <algorithm>

#include "compiler/instrumenter/builtin_library.hpp"
#include "compiler/instrumenter/lowering.hpp"
#include "compiler/instrumenter/module_instrumenter.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

bool is_assembly_call(IrValue instruction) {
  return LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

// `get_string` is the C API's accessor for the text or the constraints.
std::string_view get_assembly_string(IrValue call, const char* (*get_string)(IrValue, size_t*)) {
  std::size_t length = 0;
  const char* text = get_string(LLVMGetCalledValue(call), &length);
  return {text, length};
}

// Stores a scalar as a full register. A constant may be a negative offset of an address.
IrValue extend_to_register(const IrBuilder& builder, IrValue value) {
  IrType type = LLVMTypeOf(value);
  const auto bit_count = LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(builder.get_module()), type);
  if (bit_count >= 64) {
    return value;
  }
  return LLVMBuildIntCast2(builder,
                           LLVMBuildBitCast(builder, value, get_integer_type(bit_count), ""),
                           get_integer_type(64), LLVMIsAConstantInt(value) != nullptr, "");
}

}  // namespace

bool is_vendor_call(IrValue instruction) {
  const std::string_view name = get_unmangled_name(get_callee_name(instruction));
  return is_assembly_call(instruction) ||
         (name.starts_with("intel_sub_group_") &&
          (name.contains("_matrix_mad_") || name.contains("_2d_block_")) &&
          LLVMIsDeclaration(LLVMGetCalledValue(instruction)));
}

bool has_inline_ptx(IrModule program) {
  return std::ranges::any_of(
      collect_list(LLVMGetFirstFunction(program), LLVMGetNextFunction), [](IrValue function) {
        return std::ranges::any_of(get_function_instructions(function), [](IrValue instruction) {
          return is_assembly_call(instruction) &&
                 get_assembly_string(instruction, LLVMGetInlineAsmAsmString).contains('.');
        });
      });
}

// An asm statement with several outputs returns a struct.
VendorCallInstrumenter::VendorCallInstrumenter(IrValue call, const SourceLine& line)
    : result_type_(lower_type(LLVMTypeOf(call))) {
  description_.is_assembly = is_assembly_call(call);
  description_.text = description_.is_assembly
                          ? get_assembly_string(call, LLVMGetInlineAsmAsmString)
                          : get_unmangled_name(get_callee_name(call));
  description_.line = line;
  if (LLVMGetTypeKind(result_type_) == LLVMStructTypeKind) {
    output_types_.resize(LLVMCountStructElementTypes(result_type_));
    LLVMGetStructElementTypes(result_type_, output_types_.data());
  } else if (LLVMGetTypeKind(result_type_) != LLVMVoidTypeKind) {
    output_types_.push_back(result_type_);
  }
  for (IrType type : output_types_) {
    add_operand(call, type);
  }
  const std::string_view constraint_list =
      description_.is_assembly ? get_assembly_string(call, LLVMGetInlineAsmConstraintString) : "";
  if (constraint_list.contains('*')) {
    reject_construct("inline assembly with a memory operand", line);
  }
  const std::vector<std::string_view> constraints = split_string(constraint_list, ',');
  for (IrValue argument : get_operands(call)) {
    const std::size_t index = description_.operands.size();
    // An input whose constraint is a number shares the register of that output.
    if (const auto output =
            index < constraints.size() ? parse_leading_integer(constraints[index]) : -1;
        output >= 0) {
      description_.operands.push_back(description_.operands.at(output));
    } else {
      add_operand(call, LLVMTypeOf(argument));
    }
  }
}

void VendorCallInstrumenter::add_operand(IrValue call, IrType type) {
  IrModule module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)));
  const std::size_t size = get_store_size(module, type);
  const std::size_t component_count = std::max(get_lane_count(type), 1U);
  description_.operands.push_back(
      {description_.register_count, size / component_count, component_count});
  description_.register_count += (size + 7) / 8;
}

// A predicate may leave an output unwritten, so it starts as poison.
IrValue VendorCallInstrumenter::emit_call(const IrBuilder& builder, IrValue location_id,
                                          std::size_t routine_index, IrValue registers,
                                          const std::vector<IrValue>& arguments) const {
  const auto get_address = [&](std::size_t operand) {
    return builder.create_element_pointer(
        get_integer_type(64), registers,
        make_integer(64, description_.operands[operand].first_register));
  };
  for (std::size_t index = 0; index < description_.operands.size(); ++index) {
    builder.create_unaligned_store(
        index < output_types_.size()
            ? make_integer(64, UINT64_MAX)
            : extend_to_register(builder, arguments[index - output_types_.size()]),
        get_address(index));
  }
  builder.create_runtime_call("clstrict_run_routine",
                              {location_id, make_integer(64, routine_index), registers});
  if (LLVMGetTypeKind(result_type_) != LLVMStructTypeKind) {
    return output_types_.empty() ? nullptr
                                 : builder.create_unaligned_load(result_type_, get_address(0));
  }
  IrValue result = LLVMGetPoison(result_type_);
  for (std::size_t index = 0; index < output_types_.size(); ++index) {
    result = LLVMBuildInsertValue(
        builder, result, builder.create_unaligned_load(output_types_[index], get_address(index)),
        index, "");
  }
  return result;
}

}  // namespace clstrict
