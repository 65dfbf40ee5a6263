// One parsed PTX instruction. A decoder consumes the modifiers that it implements, and the
// instruction is rejected if any remains.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "instructions/element_types.hpp"
#include "instructions/routine.hpp"

namespace clstrict {

// Constants are in registers too.
struct PtxOperand {
  enum class OperandKind : std::uint8_t {
    scalar,   // one register, or two for `value|predicate`
    vector,   // {a, b}
    address,  // [a + b], the sum of its registers
  };

  OperandKind kind;
  RegisterList registers = {};
  bool is_predicate = false;
};

// A type modifier, such as f16x2.
struct PackedType {
  const ElementType* element;
  int element_count;
};

class PtxStatement {
 public:
  PtxStatement(std::string_view name, std::vector<PtxOperand> operands, SourceLine line);

  // With all its modifiers, such as "cvt.rn.f16.f32".
  const std::string& get_name() const { return name_; }
  // Throws the Diagnostic that names this instruction.
  [[noreturn]] void reject_instruction(std::string_view reason = "") const;

  // Consumes and returns the first modifier that is in the list `words`. Empty if there is none.
  std::string take_modifier(std::string_view words);
  bool take_flag(std::string_view words) { return !take_modifier(words).empty(); }
  // Rejects the instruction unless it has one of `words`.
  std::string require_modifier(std::string_view words);
  // These consume the first remaining type.
  PackedType take_packed_type();
  const ElementType& take_type();
  void require_no_modifiers() const;

  std::size_t count_operands() const { return operands_.size(); }
  void require_operand_count(std::size_t count) const;
  const PtxOperand& get_operand(std::size_t index) const;
  RegisterIndex get_scalar(std::size_t index) const;
  // A vector of one register needs no braces.
  const RegisterList& get_vector(std::size_t index, std::size_t register_count) const;
  const RegisterList& get_address(std::size_t index) const;

 private:
  std::string name_;
  std::vector<std::string> modifiers_;  // the opcode is the first
  std::vector<PtxOperand> operands_;
  SourceLine line_;
};

}  // namespace clstrict
