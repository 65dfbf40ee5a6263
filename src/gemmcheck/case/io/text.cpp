#include "case/io/text.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>

#include <algorithm>
#include <utility>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

std::string_view strip_comment(std::string_view line) {
  bool is_quoted = false;
  for (std::size_t offset = 0; offset < line.size(); ++offset) {
    is_quoted = is_quoted != (line[offset] == '"');
    if (line[offset] == '#' && !is_quoted) {
      return line.substr(0, offset);
    }
  }
  if (is_quoted) {
    throw InputError("a double quote is not closed");
  }
  return line;
}

std::vector<std::string> tokenize_line(std::string_view line) {
  const std::string text(strip_comment(line));
  const boost::escaped_list_separator<char> separator("", " \t", "\"");
  std::vector<std::string> words;
  for (const std::string& word : boost::tokenizer(text, separator)) {
    if (!word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

// m, n and k have no defaults.
bool has_sizes(const FieldValues& settings) {
  for (std::size_t index = 0; index < kFieldCount; ++index) {
    if (get_fields()[index].kind == FieldDescriptor::ValueKind::size &&
        std::holds_alternative<DefaultValue>(settings[index])) {
      return false;
    }
  }
  return true;
}

template <typename FormatCell>
std::string join_fields(ColumnSet columns, FormatCell format_cell) {
  std::string row;
  for (const ColumnSet set : {ColumnSet::basic, ColumnSet::extended, ColumnSet::grouped,
                              ColumnSet::scheduled, ColumnSet::experts}) {
    for (const FieldDescriptor& field : get_fields()) {
      if (field.column_set == set && set <= columns) {
        row += format_cell(field);
        row += ',';
      }
    }
  }
  row.pop_back();
  return row;
}

}  // namespace

std::string format_case_line(const Case& test_case) {
  std::string line;
  for (const FieldDescriptor& field : get_fields()) {
    if (field.is_always_shown || !field.is_default(test_case)) {
      line.append(line.empty() ? "--" : " --").append(field.name).append(" ");
      line.append(field.format_value(test_case));
    }
  }
  return line;
}

Case parse_case_line(std::string_view line) {
  return parse_case(parse_flags(line));
}

FieldValues parse_field_values(const std::vector<CommandLineFlag>& flags) {
  FieldValues settings;
  std::array<bool, kFieldCount> is_specified{};
  for (const CommandLineFlag& flag : flags) {
    const std::size_t index = resolve_flag(flag);
    if (std::exchange(is_specified[index], true)) {
      throw InputError(fmt::format("--{} is given twice", flag.name));
    }
    settings[index] =
        add_error_context([&] { return get_fields()[index].parse(flag.value); }, "--{}", flag.name);
  }
  if (!has_sizes(settings)) {
    throw InputError("a case needs --m, --n and --k");
  }
  return settings;
}

Case parse_case(const std::vector<CommandLineFlag>& flags) {
  const Case test_case = resolve_case(parse_field_values(flags));
  if (const auto validation_error = validate_case(test_case)) {
    throw InputError(validation_error->message);
  }
  return test_case;
}

std::string format_test_name(const Case& test_case) {
  std::string name =
      fmt::format("{}_{}_{}{}_{}x{}x{}", to_string(test_case.type), to_string(test_case.layout),
                  to_string(test_case.a.transpose), to_string(test_case.b.transpose), test_case.m,
                  test_case.n, test_case.k);
  std::ranges::replace(name, ':', '_');
  for (const FieldDescriptor& field : get_fields()) {
    // The seed is omitted, so that a test name is stable across runs.
    if (field.is_always_shown || field.name == "seed" || field.is_default(test_case)) {
      continue;
    }
    const bool is_text = field.kind == FieldDescriptor::ValueKind::enumeration ||
                         field.kind == FieldDescriptor::ValueKind::path_name;
    name.append("_").append(field.name).append(is_text ? "_" : "");
    for (const char character : field.format_value(test_case)) {
      const char minus = is_text ? '_' : 'm';
      name += character == '-'   ? minus
              : character == '+' ? 'p'
              : character == '.' ? '_'
                                 : character;
    }
  }
  return name;
}

ColumnSet get_required_columns(const Case& test_case) {
  ColumnSet required = ColumnSet::basic;
  for (const FieldDescriptor& field : get_fields()) {
    required =
        field.column_set > required && !field.is_default(test_case) ? field.column_set : required;
  }
  return required;
}

std::string format_csv_header(ColumnSet columns) {
  return join_fields(columns, [](const FieldDescriptor& field) { return field.name; });
}

std::string format_csv_row(const Case& test_case, ColumnSet columns) {
  return join_fields(columns,
                     [&](const FieldDescriptor& field) { return field.format_value(test_case); });
}

std::vector<CommandLineFlag> parse_flags(std::string_view line) {
  const std::vector<std::string> words = tokenize_line(line);
  std::vector<CommandLineFlag> flags;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with("--")) {
      throw InputError(fmt::format(
          "expected a flag such as --m, found {}; a value with spaces needs double quotes",
          quote_text(*word)));
    }
    const std::size_t equals = word->find('=');
    if (equals != std::string::npos) {
      flags.push_back({word->substr(2, equals - 2), word->substr(equals + 1)});
    } else if (word + 1 == words.end() || word[1].starts_with("--")) {
      throw InputError(fmt::format("{} has no value", quote_text(*word)));
    } else {
      flags.push_back({word->substr(2), word[1]});
      ++word;
    }
  }
  return flags;
}

std::size_t resolve_flag(const CommandLineFlag& flag) {
  if (const auto index = find_field(flag.name)) {
    return *index;
  }
  std::vector<std::string> names;
  std::ranges::transform(get_fields(), std::back_inserter(names), [](const FieldDescriptor& field) {
    return fmt::format("--{}", field.name);
  });
  throw InputError(fmt::format(
      "unknown flag {}{}; the fields are {}", quote_text("--" + flag.name),
      format_suggestion(flag.name, names),
      boost::algorithm::replace_all_copy(format_csv_header(ColumnSet::experts), ",", ", ")));
}

}  // namespace gemmcheck
