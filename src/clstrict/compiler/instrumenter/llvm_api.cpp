#include "compiler/instrumenter/llvm_api.hpp"

namespace clstrict {

LLVMContextRef get_context() {
  static LLVMContextRef context = LLVMContextCreate();
  return context;
}

IrType get_integer_type(unsigned bit_count) {
  return LLVMIntTypeInContext(get_context(), bit_count);
}

IrType get_pointer_type() {
  return LLVMPointerTypeInContext(get_context(), 0);
}

IrType get_function_type(IrType return_type, std::vector<IrType> parameter_types) {
  return LLVMFunctionType(return_type, parameter_types.data(), parameter_types.size(), 0);
}

IrValue make_integer(unsigned bit_count, std::uint64_t value) {
  return LLVMConstInt(get_integer_type(bit_count), value, 0);
}

std::vector<IrValue> get_instructions(LLVMBasicBlockRef block) {
  return collect_list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction);
}

std::vector<IrValue> get_function_instructions(IrValue function) {
  std::vector<IrValue> instructions;
  for (auto* block : collect_list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)) {
    for (IrValue instruction : get_instructions(block)) {
      instructions.push_back(instruction);
    }
  }
  return instructions;
}

std::vector<IrValue> get_parameters(IrValue function) {
  return collect_list(LLVMGetFirstParam(function), LLVMGetNextParam);
}

std::vector<IrValue> get_users(IrValue value) {
  std::vector<IrValue> users;
  for (LLVMUseRef use = LLVMGetFirstUse(value); use != nullptr; use = LLVMGetNextUse(use)) {
    users.push_back(LLVMGetUser(use));
  }
  return users;
}

std::vector<IrValue> get_operands(IrValue value) {
  std::vector<IrValue> operands(LLVMIsACallInst(value) ? LLVMGetNumArgOperands(value)
                                                       : LLVMGetNumOperands(value));
  for (unsigned index = 0; index < operands.size(); ++index) {
    operands[index] = LLVMGetOperand(value, index);
  }
  return operands;
}

IrValue get_pointer_operand(IrValue access) {
  return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0);
}

LLVMOpcode get_opcode(IrValue value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

std::string_view get_name(IrValue value) {
  std::size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

std::string_view get_callee_name(IrValue instruction) {
  return LLVMIsACallInst(instruction) && LLVMIsAFunction(LLVMGetCalledValue(instruction))
             ? get_name(LLVMGetCalledValue(instruction))
             : "";
}

bool is_memory_intrinsic(IrValue instruction) {
  return LLVMIsAMemIntrinsic(instruction) != nullptr;
}

SourceLine get_source_line(IrValue value) {
  const auto number = static_cast<int>(LLVMGetDebugLocLine(value));
  if (number <= 0) {
    return {};
  }
  unsigned length = 0;
  const char* file = LLVMGetDebugLocFilename(value, &length);
  return {{file, length}, number};
}

std::optional<std::uint64_t> get_constant_integer(IrValue value) {
  if (!LLVMIsAConstantInt(value) || get_lane_count(LLVMTypeOf(value)) > 0 ||
      LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64) {
    return std::nullopt;
  }
  return LLVMConstIntGetZExtValue(value);
}

std::vector<int> get_shuffle_mask(IrValue shuffle) {
  std::vector<int> mask(LLVMGetNumMaskElements(shuffle));
  for (unsigned lane = 0; lane < mask.size(); ++lane) {
    mask[lane] = LLVMGetMaskValue(shuffle, lane);
  }
  return mask;
}

std::vector<IrValue> get_metadata_operands(IrValue node) {
  std::vector<IrValue> operands(LLVMGetMDNodeNumOperands(node));
  LLVMGetMDNodeOperands(node, operands.data());
  return operands;
}

std::string get_metadata_string(IrValue operand) {
  unsigned length = 0;
  const char* text = operand == nullptr ? "" : LLVMGetMDString(operand, &length);
  return {text, length};
}

unsigned get_attribute_kind(std::string_view name) {
  return LLVMGetEnumAttributeKindForName(name.data(), name.size());
}

std::uint64_t get_alignment_value(LLVMAttributeRef attribute) {
  return attribute == nullptr ? 1 : LLVMGetEnumAttributeValue(attribute);
}

IrType get_byval_type(IrValue function, unsigned parameter_index) {
  LLVMAttributeRef byval =
      LLVMGetEnumAttributeAtIndex(function, parameter_index + 1, get_attribute_kind("byval"));
  return byval == nullptr ? nullptr : LLVMGetTypeAttributeValue(byval);
}

unsigned get_lane_count(IrType type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

std::uint64_t get_allocation_size(IrModule module, IrType type) {
  return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

std::uint64_t get_store_size(IrModule module, IrType type) {
  return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module), type);
}

IrBuilder::IrBuilder(IrModule module)
    : module_(module), builder_(LLVMCreateBuilderInContext(get_context())) {}

void IrBuilder::start_function(IrValue function) const {
  LLVMPositionBuilderAtEnd(builder_, LLVMAppendBasicBlockInContext(get_context(), function, ""));
}

IrValue IrBuilder::create_call(IrValue function, std::vector<IrValue> arguments) const {
  return LLVMBuildCall2(builder_, LLVMGlobalGetValueType(function), function, arguments.data(),
                        arguments.size(), "");
}

IrValue IrBuilder::create_runtime_call(const char* name, std::vector<IrValue> arguments) const {
  return create_call(LLVMGetNamedFunction(module_, name), std::move(arguments));
}

IrValue IrBuilder::create_unaligned_load(IrType type, IrValue pointer) const {
  IrValue load = LLVMBuildLoad2(builder_, type, pointer, "");
  LLVMSetAlignment(load, 1);
  return load;
}

void IrBuilder::create_unaligned_store(IrValue value, IrValue pointer) const {
  LLVMSetAlignment(LLVMBuildStore(builder_, value, pointer), 1);
}

IrValue IrBuilder::create_element_pointer(IrType element_type, IrValue pointer,
                                          IrValue index) const {
  return LLVMBuildGEP2(builder_, element_type, pointer, &index, 1, "");
}

IrValue IrBuilder::extract_lane(IrValue value, unsigned lane) const {
  return get_lane_count(LLVMTypeOf(value)) == 0
             ? value
             : LLVMBuildExtractElement(builder_, value, make_integer(64, lane), "");
}

}  // namespace clstrict
