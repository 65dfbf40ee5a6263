#include "instructions/ptx_decoder.hpp"

#include <bitset>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <ranges>

#include "string_utils.hpp"

namespace clstrict {
namespace {

bool is_word_character(unsigned char character) {
  return std::isalnum(character) != 0 ||
         std::string_view("_.%$:").contains(static_cast<char>(character));
}

// A token is a word, or any other character but white space. Comments are dropped.
std::vector<std::string_view> tokenize_ptx(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    if (text.starts_with("//") || text.starts_with("/*")) {
      text = get_suffix_after(text.substr(2), text[1] == '/' ? "\n" : "*/");
      continue;
    }
    const std::size_t length =
        std::max<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin(), 1);
    if (std::isspace(static_cast<unsigned char>(text.front())) == 0) {
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

template <class Number, class... Format>
std::optional<Number> parse_number(std::string_view text, Format... format) {
  Number value{};
  const char* const end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, value, format...);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

// 0f and 0d introduce the bits of a float and a double.
std::optional<std::uint64_t> parse_literal(std::string_view text, bool is_negative,
                                           bool is_double) {
  if (text.contains('.')) {
    return parse_number<double>(text).transform([&](double magnitude) -> std::uint64_t {
      const double value = is_negative ? -magnitude : magnitude;
      return is_double ? std::bit_cast<std::uint64_t>(value)
                       : std::bit_cast<std::uint32_t>(static_cast<float>(value));
    });
  }
  text.remove_suffix(text.ends_with('U') ? 1 : 0);
  const std::string_view prefix = text.substr(0, 2);
  if (has_word("0f 0F 0d 0D", prefix)) {
    return is_negative ? std::nullopt : parse_number<std::uint64_t>(text.substr(2), 16);
  }
  return (has_word("0x 0X", prefix)   ? parse_number<std::uint64_t>(text.substr(2), 16)
          : has_word("0b 0B", prefix) ? parse_number<std::uint64_t>(text.substr(2), 2)
                                      : parse_number<std::uint64_t>(text, text[0] == '0' ? 8 : 10))
      .transform([&](std::uint64_t value) { return is_negative ? -value : value; });
}

const PtxOpcode* find_opcode(std::string_view name) {
  for (const auto opcodes : {get_arithmetic_opcodes(), get_memory_opcodes(), get_warp_opcodes()}) {
    for (const PtxOpcode& opcode : opcodes) {
      if (has_word(opcode.names, name)) {
        return &opcode;
      }
    }
  }
  return nullptr;
}

class PtxDecoder {
 public:
  explicit PtxDecoder(const VendorCall& call)
      : call_(call), tokens_(tokenize_ptx(call.text)), routine_{call.register_count} {
    check_register_count(call.register_count);
    // LLVM writes the operand %0 as $0.
    for (std::size_t index = 0; index < call.operands.size(); ++index) {
      scopes_.front()[concat_strings({"$", index})] = call.operands[index].first_register;
    }
  }

  VendorRoutine decode_statements() && {
    while (token_index_ < tokens_.size()) {
      if (accept_token("{")) {
        scopes_.emplace_back();
      } else if (scopes_.size() > 1 && accept_token("}")) {
        scopes_.pop_back();
      } else if (peek_token() == ".reg" || peek_token().starts_with(".reg.")) {
        decode_declaration();
      } else if (!accept_token(";")) {
        decode_instruction();
      }
    }
    return std::move(routine_);
  }

 private:
  [[noreturn]] void reject_text(const std::string& reason) const {
    throw Diagnostic{
        CLSTRICT_CANNOT_RUN,
        concat_strings({"the strict device cannot decode inline PTX",
                        instruction_name_.empty() ? "" : " at ", instruction_name_, ": ", reason}),
        call_.line};
  }

  std::string_view peek_token() const {
    return token_index_ < tokens_.size() ? tokens_[token_index_] : "the end of the text";
  }

  std::string_view take_token() {
    const std::string_view token = peek_token();
    ++token_index_;
    return token;
  }

  bool accept_token(std::string_view token) {
    const bool is_match = peek_token() == token;
    token_index_ += is_match ? 1 : 0;
    return is_match;
  }

  void expect_token(std::string_view token) {
    if (!accept_token(token)) {
      reject_text(concat_strings({"expected ", token, " before ", peek_token()}));
    }
  }

  void check_register_count(std::size_t count) const {
    if (count > kMaxRegisterCount) {
      reject_text(concat_strings(
          {"one asm statement may have at most ", kMaxRegisterCount, " registers and constants"}));
    }
  }

  RegisterIndex add_register(std::uint64_t value) {
    const std::size_t index = call_.register_count + routine_.constants_and_temporaries.size();
    check_register_count(index + 1);
    routine_.constants_and_temporaries.push_back(value);
    return index;
  }

  // `.reg .b32 a, b<2>;` declares a, b0 and b1.
  void decode_declaration() {
    bool is_predicate = false;
    while (peek_token().starts_with('.')) {
      is_predicate = take_token().ends_with(".pred");
    }
    const auto declare_register = [&](const std::string& name) {
      is_predicate_[scopes_.back()[name] = add_register(kPoisonedRegister)] = is_predicate;
    };
    do {
      const std::string name(take_token());
      if (accept_token("<")) {
        const std::int64_t count = parse_leading_integer(take_token());
        for (std::int64_t index = 0; index < count; ++index) {
          declare_register(concat_strings({name, index}));
        }
        expect_token(">");
      } else {
        declare_register(name);
      }
    } while (accept_token(","));
    expect_token(";");
  }

  RegisterIndex decode_value() {
    const bool is_negative = accept_token("-");
    const std::string_view token = take_token();
    if (const auto value = parse_literal(token, is_negative, instruction_name_.ends_with("f64"))) {
      return add_register(*value);
    }
    if (is_negative) {
      reject_text(concat_strings({"expected a number after -, found ", token}));
    }
    for (const auto& scope : std::views::reverse(scopes_)) {
      if (const auto entry = scope.find(token); entry != scope.end()) {
        return entry->second;
      }
    }
    if (!has_word("_ WARP_SZ %laneid", token)) {
      reject_text(concat_strings(
          {token, " is not an operand, %laneid, or a register that this asm statement declares"}));
    }
    const RegisterIndex index = add_register(kWarpSize);
    if (token == "%laneid") {
      routine_.operations.emplace_back(
          [index](LaneState& lane) { lane.registers[index] = lane.lane_id; });
    }
    return index;
  }

  PtxOperand decode_operand() {
    using enum PtxOperand::OperandKind;
    PtxOperand operand{accept_token("{") ? vector : accept_token("[") ? address : scalar};
    const std::string_view separator = operand.kind == vector    ? ","
                                       : operand.kind == address ? "+"
                                                                 : "|";
    do {
      operand.registers.push_back(decode_value());
    } while (accept_token(separator) || (operand.kind == address && peek_token() == "-"));
    if (operand.kind != scalar) {
      expect_token(operand.kind == vector ? "}" : "]");
    }
    operand.is_predicate = is_predicate_[operand.registers.front()];
    return operand;
  }

  void decode_instruction() {
    const bool is_predicated = accept_token("@");
    const bool is_negated = is_predicated && accept_token("!");
    const RegisterIndex predicate = is_predicated ? decode_value() : 0;
    instruction_name_ = take_token();
    const std::string_view opcode_name = get_prefix_before(instruction_name_, ".");
    const PtxOpcode* opcode = find_opcode(opcode_name);
    if (opcode == nullptr) {
      PtxStatement(instruction_name_, {}, call_.line).reject_instruction();
    }
    std::vector<PtxOperand> operands;
    if (!accept_token(";")) {
      do {
        operands.push_back(decode_operand());
      } while (accept_token(","));
      expect_token(";");
    }
    PtxStatement statement(instruction_name_, std::move(operands), call_.line);
    statement.take_modifier(opcode_name);
    LaneOperation operation = opcode->decode_statement(statement, opcode_name);
    statement.require_no_modifiers();
    if (is_predicated) {
      operation = [predicate, is_negated, body = std::move(operation)](LaneState& lane) {
        if (((lane.registers[predicate] & 1) != 0) != is_negated) {
          body(lane);
        }
      };
    }
    routine_.operations.push_back(std::move(operation));
    instruction_name_ = {};
  }

  const VendorCall& call_;
  const std::vector<std::string_view> tokens_;
  std::size_t token_index_ = 0;
  std::string_view instruction_name_;  // empty between instructions
  std::vector<std::map<std::string, RegisterIndex, std::less<>>> scopes_{1};
  std::bitset<kMaxRegisterCount> is_predicate_;
  VendorRoutine routine_;
};

}  // namespace

VendorRoutine decode_ptx(const VendorCall& call) {
  return PtxDecoder(call).decode_statements();
}

}  // namespace clstrict
