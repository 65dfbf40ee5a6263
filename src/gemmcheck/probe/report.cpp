// Formats the probe's results as a table and as JSON.
#include <fmt/core.h>

#include <algorithm>

#include "probe/probe.hpp"

namespace gemmcheck::probe {
namespace {

using LabelledCells = std::vector<std::pair<std::string_view, std::string>>;

constexpr std::string_view kNone = "-";

LabelledCells format_cells(const ArithmeticProperties& measured) {
  const auto format_integer = [](std::optional<int> value, std::string_view prefix = "") {
    return value ? fmt::format("{}{}", prefix, *value) : std::string(kNone);
  };
  const auto format_boolean = [](std::optional<bool> value, std::string_view true_text,
                                 std::string_view false_text) {
    return std::string(!value.has_value() ? kNone : *value ? true_text : false_text);
  };
  return {
      {"bits of A", format_integer(measured.a_bits)},
      {"bits of B", format_integer(measured.b_bits)},
      {"B is quantised", format_boolean(measured.quantises_b, "to blocks of bytes", "")},
      {"bits of the sums", format_integer(measured.accumulator_bits)},
      {"bits of the products", format_integer(measured.product_bits)},
      {"bits of the results", format_integer(measured.result_bits)},
      {"results are rounded", measured.rounding_mode.value_or(std::string(kNone))},
      {"products per block", format_integer(measured.products_per_block)},
      {"extra alignment bits", format_integer(measured.extra_alignment_bits)},
      {"aligned terms are rounded", measured.alignment_rounding_mode.value_or(std::string(kNone))},
      {"subnormal inputs",
       format_boolean(measured.preserves_subnormal_inputs, "survive", "are lost")},
      {"subnormal results",
       format_boolean(measured.preserves_subnormal_results, "survive", "are lost")},
      {"subnormal halves",
       format_boolean(measured.preserves_subnormal_halves, "survive", "are lost")},
      {"smallest normal input", format_integer(measured.min_input_exponent, "2^")},
      {"largest input", format_integer(measured.max_input_exponent, "2^")},
      {"largest sum", format_integer(measured.max_sum_exponent, "2^")},
      {"accuracy holds",
       format_boolean(measured.is_componentwise_accurate, "for each element", "only by norm")},
      {"NaN and Inf",
       format_boolean(measured.propagates_non_finite, "propagate", "are lost, or spread")},
      {"A and B at alpha = 0",
       format_boolean(measured.skips_zero_alpha, "are skipped", "are multiplied")},
      {"C at beta = 0", format_boolean(measured.skips_zero_beta, "is skipped", "is multiplied")},
      {"repeats", format_boolean(measured.is_deterministic, "agree bit for bit", "differ")},
      {"a row beside other values",
       format_boolean(measured.is_row_independent_of_other_rows, "is the same", "differs")},
      {"a row at another position",
       format_boolean(measured.is_row_independent_of_index, "is the same", "differs")},
      {"a row among fewer",
       format_boolean(measured.is_row_independent_of_row_count, "is the same", "differs")},
  };
}

std::string to_string(Shape shape) {
  return fmt::format("{} x {} x {}", shape.m, shape.n, shape.k);
}

std::string format_declaration_flags(const InferredDeclaration& declaration) {
  std::string flags;
  for (const auto& [key, value] : declaration.keys) {
    flags += fmt::format("{}--{} {}", flags.empty() ? "" : " ", key, value);
  }
  return flags;
}

}  // namespace

std::string format_probe_table(const TypeProbeResult& probed) {
  const std::string type = fmt::format("type {}", gemmcheck::to_string(probed.type));
  std::vector<LabelledCells> columns;
  std::string notes;
  for (const auto& [shape, verdict, properties] : probed.sizes) {
    if (verdict.outcome == TestOutcome::pass) {
      LabelledCells& cells = columns.emplace_back(format_cells(properties));
      cells.emplace(cells.begin(), type, to_string(shape));
    } else {
      notes += fmt::format("{} at {}: {}: {}\n", type, to_string(shape),
                           gemmcheck::to_string(verdict.outcome), verdict.summary);
    }
  }
  if (!probed.declaration) {
    return notes;
  }
  std::string text;
  for (std::size_t row = 0; row < columns.front().size(); ++row) {
    std::string line =
        fmt::format("{:29}", fmt::format("{}{}", row == 0 ? "" : "  ", columns.front()[row].first));
    for (const LabelledCells& cells : columns) {
      line += fmt::format("{:23}", cells[row].second);
    }
    if (std::ranges::any_of(
            columns, [&](const LabelledCells& cells) { return cells[row].second != kNone; })) {
      text += line.substr(0, line.find_last_not_of(' ') + 1);
      text += '\n';
    }
  }
  const std::string flags = format_declaration_flags(*probed.declaration);
  if (const Index count = probed.declaration->passed_case_count; count > 0) {
    text += fmt::format("  {} cases pass under the next line\n", count);
  }
  const char* const no_keys_text =
      probed.declaration->undeclarable_properties.empty() ? "nothing" : "no key would help";
  text += fmt::format("  to declare: {}\n", flags.empty() ? no_keys_text : flags);
  for (const std::string& cause : probed.declaration->undeclarable_properties) {
    text += fmt::format("  no declaration covers this, so the tiers may fail: {}\n", cause);
  }
  return text + notes;
}

std::string format_probe_json(const LoadedTarget& target,
                              std::span<const TypeProbeResult> results) {
  using nlohmann::json;
  json types = json::array();
  for (const auto& [type, sizes, declaration] : results) {
    json& entry = types.emplace_back(json{{"type", gemmcheck::to_string(type)}});
    for (const auto& [shape, verdict, properties] : sizes) {
      json& size_entry =
          entry["sizes"].emplace_back(json{{"m", shape.m}, {"n", shape.n}, {"k", shape.k}});
      if (verdict.outcome == TestOutcome::pass) {
        size_entry["findings"] = properties;
      } else {
        size_entry.update({{"outcome", verdict.outcome}, {"reason", verdict.summary}});
      }
    }
    if (declaration) {
      entry.update({{"declaration", declaration->keys},
                    {"flags", format_declaration_flags(*declaration)},
                    {"beyond", declaration->undeclarable_properties},
                    {"cases_passed", declaration->passed_case_count}});
    }
  }
  const json document{
      {"implementation", target.implementation}, {"device", target.device}, {"types", types}};
  return document.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace gemmcheck::probe
