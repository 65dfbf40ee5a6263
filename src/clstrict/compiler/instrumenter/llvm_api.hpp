// Helpers over LLVM's C API, which compiles far faster than the C++ API and does not depend on the
// libstdc++ that LLVM was built with. All modules share one context, and live until the process
// exits.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"

namespace clstrict {

using IrModule = LLVMModuleRef;
using IrType = LLVMTypeRef;
using IrValue = LLVMValueRef;

LLVMContextRef get_context();
IrType get_integer_type(unsigned bit_count);
IrType get_pointer_type();
IrType get_function_type(IrType return_type, std::vector<IrType> parameter_types);
IrValue make_integer(unsigned bit_count, std::uint64_t value);

// Walks one of LLVM's linked lists, such as collect_list(LLVMGetFirstUse(v), LLVMGetNextUse).
template <class Node>
std::vector<Node> collect_list(Node first, Node (*get_next)(Node)) {
  std::vector<Node> nodes;
  for (Node node = first; node != nullptr; node = get_next(node)) {
    nodes.push_back(node);
  }
  return nodes;
}

std::vector<IrValue> get_instructions(LLVMBasicBlockRef block);
std::vector<IrValue> get_function_instructions(IrValue function);
std::vector<IrValue> get_parameters(IrValue function);
std::vector<IrValue> get_users(IrValue value);
// For a call, only the arguments.
std::vector<IrValue> get_operands(IrValue value);
// Of a load or a store.
IrValue get_pointer_operand(IrValue access);
// Of an instruction or a constant expression. 0 for any other value.
LLVMOpcode get_opcode(IrValue value);

std::string_view get_name(IrValue value);
// The name of the function that `instruction` calls directly. Empty for any other value.
std::string_view get_callee_name(IrValue instruction);
// llvm.memcpy, llvm.memmove or llvm.memset.
bool is_memory_intrinsic(IrValue instruction);
// Of an instruction or a function. The line number is 0 if there is no debug location.
SourceLine get_source_line(IrValue value);
std::optional<std::uint64_t> get_constant_integer(IrValue value);
// For each lane of a shufflevector's result, the lane of its concatenated operands, or -1.
std::vector<int> get_shuffle_mask(IrValue shuffle);

std::vector<IrValue> get_metadata_operands(IrValue node);
std::string get_metadata_string(IrValue operand);

unsigned get_attribute_kind(std::string_view name);
// Of an `align` attribute. 1 if `attribute` is null.
std::uint64_t get_alignment_value(LLVMAttributeRef attribute);
// The struct type of a byval parameter, or null.
IrType get_byval_type(IrValue function, unsigned parameter_index);

// 0 for a type that is not a vector.
unsigned get_lane_count(IrType type);
// In the data layout of `module`. For a vector of 3, only the allocation size includes the padding.
std::uint64_t get_allocation_size(IrModule module, IrType type);
std::uint64_t get_store_size(IrModule module, IrType type);

// Owns an LLVMBuilderRef, and converts to it.
class IrBuilder {
 public:
  explicit IrBuilder(IrModule module);
  IrBuilder(const IrBuilder&) = delete;
  IrBuilder& operator=(const IrBuilder&) = delete;
  ~IrBuilder() { LLVMDisposeBuilder(builder_); }

  operator LLVMBuilderRef() const { return builder_; }

  IrModule get_module() const { return module_; }
  void start_function(IrValue function) const;
  IrValue create_call(IrValue function, std::vector<IrValue> arguments) const;
  // Calls a function of checks.ll.
  IrValue create_runtime_call(const char* name, std::vector<IrValue> arguments) const;
  IrValue create_unaligned_load(IrType type, IrValue pointer) const;
  void create_unaligned_store(IrValue value, IrValue pointer) const;
  IrValue create_element_pointer(IrType element_type, IrValue pointer, IrValue index) const;
  // Returns a scalar `value` unchanged, as if it were a splat.
  IrValue extract_lane(IrValue value, unsigned lane) const;

 private:
  IrModule module_;
  LLVMBuilderRef builder_;
};

}  // namespace clstrict
