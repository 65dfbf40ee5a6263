#include "instructions/ptx_statement.hpp"

#include <algorithm>
#include <utility>

#include "string_utils.hpp"

namespace clstrict {

PtxStatement::PtxStatement(std::string_view name, std::vector<PtxOperand> operands, SourceLine line)
    : name_(name), operands_(std::move(operands)), line_(std::move(line)) {
  for (const std::string_view modifier : split_string(name, '.')) {
    modifiers_.emplace_back(modifier);
  }
}

void PtxStatement::reject_instruction(std::string_view reason) const {
  throw Diagnostic{CLSTRICT_CANNOT_RUN,
                   concat_strings({"the strict device does not support the assembly instruction ",
                                   name_, reason.empty() ? "" : ": ", reason}),
                   line_};
}

std::string PtxStatement::take_modifier(std::string_view words) {
  const auto match = std::ranges::find_if(
      modifiers_, [&](const std::string& modifier) { return has_word(words, modifier); });
  if (match == modifiers_.end()) {
    return "";
  }
  std::string modifier = std::move(*match);
  modifiers_.erase(match);
  return modifier;
}

std::string PtxStatement::require_modifier(std::string_view words) {
  std::string modifier = take_modifier(words);
  if (modifier.empty()) {
    reject_instruction(concat_strings({"expected one of the modifiers ", words}));
  }
  return modifier;
}

PackedType PtxStatement::take_packed_type() {
  for (const std::string& modifier : modifiers_) {
    const ElementType* type = find_element_type(remove_substring(modifier, "x2"));
    if (type != nullptr) {
      const int element_count = modifier.ends_with("x2") ? 2 : 1;
      take_modifier(std::string(modifier));
      return {type, element_count};
    }
  }
  reject_instruction("expected a type");
}

const ElementType& PtxStatement::take_type() {
  const PackedType type = take_packed_type();
  if (type.element_count != 1) {
    reject_instruction("expected a type that is not packed");
  }
  return *type.element;
}

void PtxStatement::require_no_modifiers() const {
  if (!modifiers_.empty()) {
    reject_instruction("unexpected modifier ." + modifiers_.front());
  }
}

void PtxStatement::require_operand_count(std::size_t count) const {
  if (operands_.size() != count) {
    reject_instruction(concat_strings({"expected ", count, " operands, found ", operands_.size()}));
  }
}

const PtxOperand& PtxStatement::get_operand(std::size_t index) const {
  if (index >= operands_.size()) {
    require_operand_count(index + 1);
  }
  return operands_[index];
}

RegisterIndex PtxStatement::get_scalar(std::size_t index) const {
  return get_vector(index, 1).front();
}

const RegisterList& PtxStatement::get_vector(std::size_t index, std::size_t register_count) const {
  using enum PtxOperand::OperandKind;
  const PtxOperand& operand = get_operand(index);
  if (operand.registers.size() != register_count || operand.kind == address ||
      (operand.kind == scalar && register_count > 1)) {
    reject_instruction(concat_strings({"operand ", index + 1, " must be ", register_count,
                                       register_count == 1 ? " register" : " registers"}));
  }
  return operand.registers;
}

const RegisterList& PtxStatement::get_address(std::size_t index) const {
  const PtxOperand& operand = get_operand(index);
  if (operand.kind != PtxOperand::OperandKind::address) {
    reject_instruction(concat_strings({"operand ", index + 1, " must be an address"}));
  }
  return operand.registers;
}

}  // namespace clstrict
