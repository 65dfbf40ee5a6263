// Translates inline assembly, and the calls to Intel's matrix and 2D block functions. The operands
// are stored in a block of 64-bit registers, and instructions/ does the rest at run time.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/instrumenter/llvm_api.hpp"
#include "compiler/vendor_call.hpp"

namespace clstrict {

bool is_vendor_call(IrValue instruction);

// Whether `program` has inline assembly in PTX's syntax, whose opcodes have modifiers.
bool has_inline_ptx(IrModule program);

class VendorCallInstrumenter {
 public:
  // Throws a Diagnostic for assembly with a memory operand.
  VendorCallInstrumenter(IrValue call, const SourceLine& line);

  const VendorCall& get_description() const { return description_; }

  // `registers` points to the register block. Returns the call's result, if it has one.
  IrValue emit_call(const IrBuilder& builder, IrValue location_id, std::size_t routine_index,
                    IrValue registers, const std::vector<IrValue>& arguments) const;

 private:
  void add_operand(IrValue call, IrType type);

  VendorCall description_;
  IrType result_type_;
  std::vector<IrType> output_types_;
};

}  // namespace clstrict
