// The line syntax of a description, and its keys:
//
//   KEY = VALUE          KEY NAME = VALUE          # a comment
#pragma once

#include <string>
#include <vector>

#include "support/enum_names.hpp"
#include "support/scanner.hpp"
#include "support/text_file.hpp"

namespace gemmcheck {

enum class DescriptionKey : std::uint8_t {
  // clang-format off
  source, launch, options, parameter, format, buffer, image, view, slack, range, require, multiples,
  plain, type, layout, transa, transb, alpha, beta, bias, activation, zero_scalars, accumulate,
  inputs, non_finite, subnormals, rounding,
  kernel, arguments, work_group, tile, dimensions, integer,
  question, targets,
  // clang-format on
};

constexpr std::string_view get_enum_names(DescriptionKey key) {
  switch (key) {
    case DescriptionKey::source: return "source|sources|file";
    case DescriptionKey::launch: return "launch";
    case DescriptionKey::options: return "options|build-options";
    case DescriptionKey::parameter: return "parameter";
    case DescriptionKey::format: return "format";
    case DescriptionKey::buffer: return "buffer";
    case DescriptionKey::image: return "image";
    case DescriptionKey::view: return "view";
    case DescriptionKey::slack: return "slack";
    case DescriptionKey::range: return "range";
    case DescriptionKey::require: return "require|requires";
    case DescriptionKey::multiples: return "multiples";
    case DescriptionKey::plain: return "plain";
    case DescriptionKey::type: return "type";
    case DescriptionKey::layout: return "layout";
    case DescriptionKey::transa: return "transa";
    case DescriptionKey::transb: return "transb";
    case DescriptionKey::alpha: return "alpha";
    case DescriptionKey::beta: return "beta";
    case DescriptionKey::bias: return "bias";
    case DescriptionKey::activation: return "activation";
    case DescriptionKey::zero_scalars: return "zero-scalars";
    case DescriptionKey::accumulate: return "accumulate";
    case DescriptionKey::inputs: return "inputs";
    case DescriptionKey::non_finite: return "non-finite";
    case DescriptionKey::subnormals: return "subnormals";
    case DescriptionKey::rounding: return "rounding";
    case DescriptionKey::kernel: return "kernel|name";
    case DescriptionKey::arguments: return "arguments|args";
    case DescriptionKey::work_group: return "work-group|local";
    case DescriptionKey::tile: return "tile";
    case DescriptionKey::dimensions: return "dimensions";
    case DescriptionKey::integer: return "integer";
    case DescriptionKey::question: return "question";
    case DescriptionKey::targets: return "targets";
  }
  return {};
}

// Whether the key has the syntax KEY NAME = VALUE.
constexpr bool is_named_key(DescriptionKey key) {
  return key >= DescriptionKey::parameter && key <= DescriptionKey::range;
}

// The keys of the short form, which together are equivalent to one `launch`.
inline constexpr std::array kShortFormKeys{DescriptionKey::kernel, DescriptionKey::arguments,
                                           DescriptionKey::work_group, DescriptionKey::tile,
                                           DescriptionKey::dimensions};

// A fragment of user input, with its source location.
struct SourceText {
  std::string text;
  SourceLocation location;

  // Returns a substring, trimmed of whitespace.
  SourceText get_substring(std::size_t start, std::size_t length = std::string::npos) const;
  // Splits at any of `separators`, and omits empty items.
  std::vector<SourceText> split_items(std::string_view separators = ", \t") const;

  // Returns parse(text), and prefixes any error with the source location.
  template <typename Parse>
  auto apply_parser(Parse parse) const {
    return add_error_context([&] { return parse(text); }, "{}{}", location.prefix, location.column);
  }
};

// One KEY = VALUE of a description.
struct DescriptionEntry {
  DescriptionKey key;
  SourceLocation location;
  SourceText name;  // set if is_named_key(key)
  SourceText value;
};

struct DescriptionEntries : std::vector<DescriptionEntry> {
  static constexpr std::size_t kMaxCount = 1000;

  // The first entry with the key, or null.
  const DescriptionEntry* find_entry(DescriptionKey key) const;
};

DescriptionEntries read_entries(const TextFile& file);

}  // namespace gemmcheck
