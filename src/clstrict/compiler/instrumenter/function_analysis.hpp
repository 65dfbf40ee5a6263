// Analyses of one SPIR function that must precede its instrumentation.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/instrumenter/llvm_api.hpp"

namespace clstrict {

struct FunctionAnalysis {
  explicit FunctionAnalysis(IrValue function);

  // The targets of back edges. Every cycle of the control-flow graph contains one.
  std::set<LLVMBasicBlockRef> loop_headers;
  // The source names of allocas and byval parameters. A temporary has none.
  std::map<IrValue, std::string> variable_names;
  // By instruction, the variables that come into scope just before it, except for parameters.
  std::multimap<IrValue, IrValue> scope_entries;
  // The size of the widest store or of the register block of a vendor call, in bytes.
  std::uint64_t max_store_size = 0;
};

// Whether `instruction` computes a pointer into the same object as its first operand.
bool is_pointer_derivation(IrValue instruction);

// Whether `pointer`, or a pointer derived from it, has any use but as the address of an access.
bool may_escape(IrValue pointer);

}  // namespace clstrict
