#include "compiler/instrumenter/subscripts.hpp"

namespace clstrict {
namespace {

// Null unless `pointer` is a variable.
IrType get_variable_type(IrValue pointer) {
  if (LLVMIsAAllocaInst(pointer)) {
    return LLVMGetAllocatedType(pointer);
  }
  return LLVMIsAGlobalVariable(pointer) ? LLVMGlobalGetValueType(pointer) : nullptr;
}

// clang selects an element or a member with `getelementptr TYPE, base, 0, index`.
bool is_selection(IrValue pointer) {
  return get_opcode(pointer) == LLVMGetElementPtr && LLVMGetNumOperands(pointer) == 3 &&
         get_constant_integer(LLVMGetOperand(pointer, 1)) == 0;
}

// A last member of one element may stand for a flexible array.
bool is_flexible_array(IrValue array, std::uint64_t length) {
  if (length != 1 || !is_selection(array)) {
    return length == 0;
  }
  IrType owner = LLVMGetGEPSourceElementType(array);
  return LLVMGetTypeKind(owner) == LLVMStructTypeKind &&
         get_constant_integer(LLVMGetOperand(array, 2)) == LLVMCountStructElementTypes(owner) - 1;
}

}  // namespace

std::vector<ArraySubscript> find_subscripts(IrModule program, IrValue pointer, std::uint64_t size) {
  std::vector<ArraySubscript> subscripts;
  for (; is_selection(pointer); pointer = LLVMGetOperand(pointer, 0)) {
    IrType type = LLVMGetGEPSourceElementType(pointer);
    IrValue base = LLVMGetOperand(pointer, 0);
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
      if (size > get_allocation_size(program, LLVMGetElementType(type))) {
        break;
      }
      if (const std::uint64_t length = LLVMGetArrayLength2(type);
          type != get_variable_type(base) && !is_flexible_array(base, length)) {
        subscripts.push_back({LLVMGetOperand(pointer, 2), length});
      }
    }
    size = get_allocation_size(program, type);
  }
  return subscripts;
}

}  // namespace clstrict
