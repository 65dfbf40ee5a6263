#include "impl/kernel/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>

#include "case/expression.hpp"
#include "impl/kernel/memories.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

using ArgumentKind = KernelArgument::ArgumentKind;

constexpr std::size_t kMaxDimensions = 3;

class LaunchParser {
 public:
  LaunchParser(const SourceText& text, const ConstantMap& parameters, Capabilities& capabilities)
      : scanner_(text.text, text.location), parameters_(parameters), capabilities_(capabilities) {}

  LaunchSpec parse_launch() {
    LaunchSpec launch{{std::string(scanner_.peek_word()), scanner_.get_location()}};
    if (scanner_.consume_characters(launch.kernel.text.size()).empty()) {
      throw scanner_.make_expected_error("KERNEL(ARGUMENTS) global(SIZES)");
    }
    launch.arguments = parse_list([&] { return parse_argument(); });
    while (!scanner_.get_remaining().empty() || launch.global.empty()) {
      const std::string_view word = scanner_.peek_word();
      std::vector<Expression>& sizes = word == "global" ? launch.global : launch.group;
      if ((word != "global" && word != "group") || !sizes.empty()) {
        throw scanner_.make_expected_error(launch.global.empty()  ? "global(SIZES)"
                                           : launch.group.empty() ? "group(SIZES) or the end"
                                                                  : "the end");
      }
      scanner_.consume_characters(word.size());
      sizes = parse_list([&] { return Expression(scanner_, parameters_); });
      if (sizes.size() > kMaxDimensions) {
        throw sizes[kMaxDimensions].get_location().make_error(fmt::format(
            "the launch has {} dimensions; the maximum is {}", sizes.size(), kMaxDimensions));
      }
    }
    if (!launch.group.empty() && launch.group.size() != launch.global.size()) {
      throw launch.group.front().get_location().make_error(
          fmt::format("global has {} and group has {}; the counts must be equal",
                      format_count(std::ssize(launch.global), "size"), launch.group.size()));
    }
    return launch;
  }

  KernelArgument parse_argument() {
    KernelArgument argument{{"", scanner_.get_location()}};
    const std::size_t start = scanner_.get_offset();
    const std::string_view word = scanner_.peek_word();
    // A parameter named expert_ids takes precedence, as in descriptions of earlier releases.
    const SourceText name{std::string(scanner_.peek_word(".")), scanner_.get_location()};
    if (const auto scratch =
            parameters_.contains(word) ? std::nullopt : find_scratch(name, capabilities_)) {
      consume_memory_argument(argument, ArgumentKind::scratch);
      argument.scratch_index = *scratch;
    } else if (const std::optional<OperandRole> role = find_operand(word)) {
      consume_memory_argument(argument, ArgumentKind::operand);
      argument.role = *role;
    } else if (boost::iequals(word, "null")) {
      consume_memory_argument(argument, ArgumentKind::null);
    } else if (boost::iequals(word, "local")) {
      argument.kind = ArgumentKind::local;
      scanner_.consume_characters(word.size());
      scanner_.expect_token("(", "the '(' of local(BYTES)");
      argument.components = {Expression(scanner_, parameters_)};
      scanner_.expect_token(")", "the ')' of local(BYTES)");
    } else {
      reject_unknown_name(word);
      argument.cast = parse_cast();
      argument.components = argument.cast && argument.cast->component_count > 1 && !peek_scalar()
                                ? parse_list([&] { return parse_component(); })
                                : std::vector{parse_component()};
    }
    argument.source_text.text = scanner_.get_text_since(start);
    reject_floating_point_division(argument);
    return argument;
  }

  void expect_end() {
    if (!scanner_.get_remaining().empty()) {
      throw scanner_.make_expected_error("the end of the argument");
    }
  }

 private:
  // Parses a non-empty, comma-separated list in parentheses.
  template <typename Parse>
  auto parse_list(Parse parse_item) -> std::vector<decltype(parse_item())> {
    scanner_.expect_token("(", "'('");
    std::vector<decltype(parse_item())> items{parse_item()};
    while (scanner_.try_consume_token(",")) {
      items.push_back(parse_item());
    }
    scanner_.expect_token(")", "',' or ')'");
    return items;
  }

  void consume_memory_argument(KernelArgument& argument, ArgumentKind kind) {
    argument.kind = kind;
    scanner_.consume_characters(scanner_.peek_word(".").size());
    if (scanner_.get_remaining().starts_with('+')) {
      throw scanner_.get_location().make_error(
          "a buffer argument cannot have an offset; pass the offset as a separate argument");
    }
  }

  // Expression also rejects an unknown name, but its message would not list the buffers.
  void reject_unknown_name(std::string_view word) const {
    if (word.empty() || word.find_first_of("0123456789") == 0 || is_reserved(word) ||
        parameters_.contains(word)) {
      return;
    }
    std::vector<std::string> known = get_canonical_names(kEnumNames<OperandRole>);
    std::ranges::transform(capabilities_.interface.scratch, std::back_inserter(known),
                           &ScratchSpec::name);
    for (const auto& [name, value] : parameters_) {
      known.push_back(name);
    }
    std::ranges::copy(get_variable_names(), std::back_inserter(known));
    known.insert(known.end(), std::ranges::contains(known, kExpertIdsName) ? 0 : 1,
                 std::string(kExpertIdsName));
    throw scanner_.get_location().make_error(
        fmt::format("{} is not one of {}, null and local(BYTES){}", quote_text(word),
                    join_strings(known, ", "), format_suggestion(word, known)));
  }

  // In C, (float) 1 / k is a floating-point division, whereas expressions divide integers.
  static void reject_floating_point_division(const KernelArgument& argument) {
    if (!argument.cast || argument.cast->category != ScalarType::NumericCategory::floating_point) {
      return;
    }
    const auto* const expression = std::get_if<Expression>(&argument.components.front());
    if (expression != nullptr &&
        expression->get_text().find('/') < expression->get_text().find('(')) {
      throw expression->get_location().make_error(
          "expressions divide integers; if that is intended, put the division in parentheses");
    }
  }

  std::optional<ScalarType> parse_cast() {
    TextScanner lookahead = scanner_;
    if (!lookahead.try_consume_token("(")) {
      return std::nullopt;
    }
    const std::optional<ScalarType> type =
        find_scalar_type(lookahead.consume_characters(lookahead.peek_word().size()));
    if (type) {
      lookahead.expect_token(")", "the ')' of the cast");
      scanner_ = lookahead;
    }
    return type;
  }

  bool is_argument_end(std::size_t length_to_skip) const {
    const std::string_view remaining =
        trim_whitespace(scanner_.get_remaining().substr(length_to_skip));
    return remaining.empty() || remaining[0] == ',' || remaining[0] == ')';
  }

  // Returns alpha or beta, if the next component consists of only that name.
  std::optional<FieldId> peek_scalar() const {
    for (const FieldId field : {FieldId::alpha, FieldId::beta}) {
      if (boost::iequals(scanner_.peek_word(), to_string(field)) &&
          is_argument_end(to_string(field).size())) {
        return field;
      }
    }
    return std::nullopt;
  }

  ScalarComponent parse_component() {
    if (const std::optional<FieldId> field = peek_scalar()) {
      scanner_.consume_characters(to_string(*field).size());
      return *field;
    }
    const std::string_view remaining = scanner_.get_remaining();
    double real = 0;
    const auto [end, error] = std::from_chars(remaining.begin(), remaining.end(), real);
    const std::string_view digits(remaining.begin(), end);
    const std::size_t length =
        digits.size() + (remaining.substr(digits.size()).starts_with('f') ? 1 : 0);
    if (error == std::errc{} && digits.find_first_of(".eE") != digits.npos &&
        is_argument_end(length)) {
      scanner_.consume_characters(length);
      return real;
    }
    return Expression(scanner_, parameters_);
  }

  TextScanner scanner_;
  const ConstantMap& parameters_;
  Capabilities& capabilities_;
};

}  // namespace

bool LaunchSpec::passes_argument(FieldId variable) const {
  const auto references_field = [&](const ScalarComponent& number) {
    const auto* const expression = std::get_if<Expression>(&number);
    const auto* const scalar = std::get_if<FieldId>(&number);
    return expression != nullptr ? expression->has_variable(variable)
                                 : scalar != nullptr && *scalar == variable;
  };
  return std::ranges::any_of(global, references_field) ||
         std::ranges::any_of(group, references_field) ||
         std::ranges::any_of(arguments, [&](const KernelArgument& argument) {
           return std::ranges::any_of(argument.components, references_field);
         });
}

bool LaunchSpec::passes_argument(OperandRole role, std::span<const ScratchSpec> scratch) const {
  return std::ranges::any_of(arguments, [&](const KernelArgument& argument) {
    return argument.kind == ArgumentKind::scratch
               ? scratch[argument.scratch_index].get_operand_role() == role
               : argument.kind == ArgumentKind::operand && argument.role == role;
  });
}

LaunchSpec parse_launch(const SourceText& text, const ConstantMap& parameters,
                        Capabilities& capabilities) {
  const std::size_t colon = text.text.rfind(':', text.text.find('('));
  const bool has_sources = colon != std::string::npos;
  if (has_sources && text.get_substring(0, colon).text.empty()) {
    throw text.location.make_error("expected a file before the ':'");
  }
  const SourceText call = has_sources ? text.get_substring(colon + 1) : text;
  LaunchSpec launch = LaunchParser(call, parameters, capabilities).parse_launch();
  launch.sources = has_sources ? text.get_substring(0, colon) : SourceText();
  return launch;
}

KernelArgument parse_kernel_argument(const SourceText& text, const ConstantMap& parameters,
                                     Capabilities& capabilities) {
  LaunchParser parser(text, parameters, capabilities);
  KernelArgument argument = parser.parse_argument();
  parser.expect_end();
  return argument;
}

bool is_launch_keyword(std::string_view name) {
  return find_operand(name) || find_scalar_type(name) || boost::iequals(name, "null") ||
         boost::iequals(name, "local") || name == "if";
}

}  // namespace gemmcheck
