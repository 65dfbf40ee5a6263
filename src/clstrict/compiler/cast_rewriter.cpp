#include "compiler/cast_rewriter.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <utility>

#include "records.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr std::string_view kPreprocessorFlags = " -E -dD";
constexpr std::string_view kCastWarningFlags =
    " -Wcast-align -fno-caret-diagnostics -fdiagnostics-print-source-range-info";

bool is_separator(unsigned char character) {
  return std::isalnum(character) == 0 && character != '_';
}

// Splits the output of `clang -E -dD` into lines. That output retains the macros, since pragmas and
// the declarations of built-ins depend on them. A macro whose name remains in the code, such as a
// self-referential one, is redefined as its own name, so that it is not expanded twice.
std::vector<std::string> split_preprocessed_text(std::string_view text) {
  std::vector<std::string> lines(1);
  std::string identifiers;
  for (const char character : text) {
    if (!lines.back().starts_with('#')) {
      identifiers += is_separator(character) ? ' ' : character;
    }
    if (character == '\n') {
      lines.emplace_back();
    } else {
      lines.back() += character;
    }
  }
  for (std::string& line : lines) {
    if (line.starts_with("#define ")) {
      const std::string_view definition = get_suffix_after(line, " ");
      const std::string name(definition.begin(), std::ranges::find_if(definition, is_separator));
      if (contains_substring(identifiers, concat_strings({" ", name, " "}))) {
        line = concat_strings({"#define ", name, " ", name});
      }
    }
  }
  return lines;
}

std::string join_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += line + '\n';
  }
  return text;
}

// Wraps the operand of each cast that `log` warns about. A warning contains the ranges of the cast
// and of its operand, as `{line:column-line:column}{line:column-line:column}: warning: cast`.
void wrap_cast_operands(std::vector<std::string>& lines, std::string_view log) {
  // In descending order, so that an insertion does not shift the remaining positions.
  std::map<std::pair<std::int64_t, std::int64_t>, std::string, std::greater<>> insertions;
  const auto add_insertion = [&](std::string_view position, const char* text) {
    insertions[{parse_leading_integer(position),
                parse_leading_integer(get_suffix_after(position, ":"))}] += text;
  };
  for (const std::string_view warning : split_string(log, '\n')) {
    if (warning.ends_with("[-Wcast-align]")) {
      const std::string_view operand_range = get_suffix_after(warning, "}{");
      add_insertion(operand_range, "(1 ? ");
      add_insertion(get_suffix_after(operand_range, "-"), " : 0)");
    }
  }
  for (const auto& [position, text] : insertions) {
    lines.at(position.first - 1).insert(position.second - 1, text);
  }
}

}  // namespace

std::optional<std::string> preprocess_program(std::string_view flags,
                                              const std::vector<std::string>& arguments,
                                              std::string_view text, bool may_include) {
  const ToolOutput output =
      run_clang(concat_strings({flags, kPreprocessorFlags}), arguments, text, may_include);
  if (output.bytes.empty()) {
    return std::nullopt;
  }
  return join_lines(split_preprocessed_text(output.bytes));
}

ToolOutput compile_with_rewritten_casts(std::string_view flags, std::vector<std::string> arguments,
                                        std::string_view text, bool may_include) {
  std::erase(arguments, "-w");
  std::erase(arguments, "-Werror");
  const auto run_pass = [&](std::string_view pass_flags, std::string_view input,
                            bool has_includes) {
    ToolOutput output =
        run_clang(concat_strings({flags, pass_flags}), arguments, input, has_includes);
    if (output.bytes.empty()) {
      throw Diagnostic{CLSTRICT_CANNOT_RUN,
                       "clang failed while the program's casts were rewritten: " + output.log};
    }
    return output;
  };
  std::vector<std::string> lines =
      split_preprocessed_text(run_pass(kPreprocessorFlags, text, may_include).bytes);
  const std::string cast_flags = concat_strings({kPreprocessedInputFlags, kCastWarningFlags});
  wrap_cast_operands(lines, run_pass(cast_flags, join_lines(lines), false).log);
  return run_pass(cast_flags, join_lines(lines), false);
}

}  // namespace clstrict
