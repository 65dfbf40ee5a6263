#include "compiler/instrumenter/function_analysis.hpp"

#include <llvm-c/DebugInfo.h>

#include <algorithm>

#include "compiler/instrumenter/vendor_calls.hpp"

namespace clstrict {
namespace {

std::set<LLVMBasicBlockRef> find_loop_headers(IrValue function) {
  std::set<LLVMBasicBlockRef> visited, headers;
  for (auto* block : collect_list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)) {
    visited.insert(block);
    IrValue terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned index = 0; index < LLVMGetNumSuccessors(terminator); ++index) {
      if (auto* successor = LLVMGetSuccessor(terminator, index); visited.contains(successor)) {
        headers.insert(successor);
      }
    }
  }
  return headers;
}

// The C API has no accessor for a DIVariable's name, which is the operand after its scope.
std::string get_declared_name(LLVMDbgRecordRef declaration) {
  IrValue variable =
      LLVMMetadataAsValue(get_context(), LLVMDbgVariableRecordGetVariable(declaration));
  return get_metadata_string(get_metadata_operands(variable).at(1));
}

}  // namespace

FunctionAnalysis::FunctionAnalysis(IrValue function) : loop_headers(find_loop_headers(function)) {
  // Only a parameter's alloca is stored to before its declaration.
  std::set<IrValue> initialized;
  for (IrValue instruction : get_function_instructions(function)) {
    for (auto* record : collect_list(LLVMGetFirstDbgRecord(instruction), LLVMGetNextDbgRecord)) {
      if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare) {
        continue;
      }
      IrValue variable = LLVMDbgVariableRecordGetValue(record, 0);
      variable_names.emplace(variable, get_declared_name(record));
      if (LLVMIsAAllocaInst(variable) && !initialized.contains(variable)) {
        scope_entries.emplace(instruction, variable);
      }
    }
    if (is_vendor_call(instruction)) {
      const VendorCallInstrumenter call(instruction, get_source_line(instruction));
      max_store_size = std::max(max_store_size, call.get_description().register_count * 8);
    }
    if (LLVMIsAStoreInst(instruction)) {
      initialized.insert(LLVMGetOperand(instruction, 1));
      max_store_size =
          std::max(max_store_size, get_store_size(LLVMGetGlobalParent(function),
                                                  LLVMTypeOf(LLVMGetOperand(instruction, 0))));
    }
  }
}

bool is_pointer_derivation(IrValue instruction) {
  return LLVMIsAGetElementPtrInst(instruction) || LLVMIsAAddrSpaceCastInst(instruction);
}

bool may_escape(IrValue pointer) {
  return std::ranges::any_of(get_users(pointer), [&](IrValue user) {
    if (LLVMIsAStoreInst(user)) {
      return LLVMGetOperand(user, 0) == pointer;
    }
    return is_pointer_derivation(user) ? may_escape(user)
                                       : !LLVMIsALoadInst(user) && !is_memory_intrinsic(user);
  });
}

}  // namespace clstrict
