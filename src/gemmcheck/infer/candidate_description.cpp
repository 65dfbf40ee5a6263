#include "infer/candidate_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "impl/kernel/launch.hpp"
#include "infer/signature.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

std::string format_key_line(std::string_view key, std::string_view value) {
  return fmt::format("{} = {}\n", key, value);
}

std::string format_elements_per_item(const LaunchAxis& axis) {
  return axis.elements_parameter.empty() ? std::to_string(axis.elements_per_item)
                                         : axis.elements_parameter;
}

std::string format_group_size(const LaunchAxis& axis) {
  return !axis.tile_parameter.empty()
             ? fmt::format("({} / {})", axis.tile_parameter, format_elements_per_item(axis))
         : !axis.group_parameter.empty() ? axis.group_parameter
                                         : std::to_string(std::max<Index>(axis.group_size, 1));
}

std::string format_tile_size(const LaunchAxis& axis) {
  return !axis.tile_parameter.empty()  ? axis.tile_parameter
         : axis.elements_per_item == 1 ? format_group_size(axis)
         : axis.group_size <= 1        ? format_elements_per_item(axis)
         : axis.group_parameter.empty() && axis.elements_parameter.empty()
             ? std::to_string(axis.get_tile_size())
             : fmt::format("({} * {})", format_group_size(axis), format_elements_per_item(axis));
}

std::string format_global_size(const LaunchAxis& axis) {
  if (axis.elements_per_item == 1) {
    return axis.group_size <= 1
               ? axis.extent
               : fmt::format("round_up({}, {})", axis.extent, format_group_size(axis));
  }
  return fmt::format("ceil_div({}, {}){}", axis.extent, format_tile_size(axis),
                     axis.group_size <= 1 ? "" : " * " + format_group_size(axis));
}

// Local memory for one tile, or for a full row or column if the launch is one-dimensional.
std::string format_local_memory(const CandidateDescription& candidate) {
  const Index bytes = get_format_info(candidate.gemm.type.c_format).block_bytes;
  return candidate.axes.size() == 1
             ? fmt::format("local({} * max(k, max(m, n)))", bytes)
             : fmt::format("local({} * {} * {})", bytes, format_tile_size(candidate.axes[0]),
                           format_tile_size(candidate.axes[1]));
}

// The keys common to the final and the trial description. `extra_options` is appended to the
// candidate's build options.
std::string format_common_keys(const CandidateDescription& candidate,
                               std::string_view extra_options) {
  std::string text;
  for (const auto& [name, value] : candidate.parameters) {
    text += format_key_line("parameter " + name, std::to_string(value));
  }
  const std::string options = candidate.options + std::string(extra_options);
  text += options.empty() ? "" : format_key_line("options", options);
  text += format_key_line("type", to_string(candidate.gemm.type));
  if (candidate.gemm.bias != BiasMode::none) {
    text += format_key_line("bias", to_string(candidate.gemm.bias));
  }
  if (candidate.gemm.activation != ActivationFunction::none) {
    text += format_key_line("activation", to_string(candidate.gemm.activation));
  }
  return text;
}

std::string format_size_condition(const CandidateDescription& candidate) {
  std::vector<std::string> conditions;
  if (candidate.is_square) {
    conditions.emplace_back("m == n && n == k");
  }
  for (std::size_t index = 0; index < candidate.size_multiples.size(); ++index) {
    if (const Index multiple = candidate.size_multiples[index]; multiple > 1) {
      const auto& parameters = candidate.parameters;
      conditions.push_back(
          fmt::format("{} % {} == 0", "mnk"[index],
                      std::ranges::count(parameters, multiple, &MacroParameter::value) == 1
                          ? std::ranges::find(parameters, multiple, &MacroParameter::value)->name
                          : std::to_string(multiple)));
    }
  }
  return join_strings(conditions, " && ");
}

std::string format_launch_key(const CandidateDescription& candidate) {
  std::vector<std::string> arguments = candidate.arguments;
  std::ranges::replace(arguments, std::string("local"), format_local_memory(candidate));
  std::vector<std::string> global;
  std::vector<std::string> group;
  for (const LaunchAxis& axis : candidate.axes) {
    global.push_back(format_global_size(axis));
    group.push_back(format_group_size(axis));
  }
  return format_key_line(
      "launch", fmt::format("{}({}) global({}){}", candidate.kernel, join_strings(arguments, ", "),
                            join_strings(global, ", "),
                            candidate.axes[0].group_size == 0
                                ? ""
                                : fmt::format(" group({})", join_strings(group, ", "))));
}

}  // namespace

void CandidateDescription::set_build_options(std::string text) {
  boost::replace_all(text, "{", "{{");
  boost::replace_all(text, "}", "}}");
  for (const std::string& macro : macros) {
    text += fmt::format("{}-D{}={}", text.empty() ? "" : " ", macro, kDefaultTileSize);
  }
  static const std::regex definition(
      R"((^|\s)-D\s*([A-Za-z_]\w*)(?:=(0|-?[1-9]\d{0,17}))?(?=\s|$))");
  for (std::smatch found; std::regex_search(text, found, definition); text = found.suffix()) {
    const std::string macro = found.str(2);
    std::string name = macro;
    while (is_reserved(name) || is_launch_keyword(name) ||
           std::ranges::contains(parameters, name, &MacroParameter::name)) {
      name += '_';
    }
    const bool has_value = found[3].matched;
    parameters.push_back({.name = name, .value = has_value ? std::stoll(found.str(3)) : 1});
    options += found.prefix().str() + found.str(1) +
               (has_value ? fmt::format("-D{}={{{}}}", macro, name)
                          : fmt::format("{{if {}: -D{}}}", name, macro));
  }
  options += text;
}

bool CandidateDescription::has_argument(std::string_view field) const {
  return std::ranges::contains(arguments, field);
}

DescriptionText CandidateDescription::format_description() const {
  DescriptionText text{format_key_line("source", sources)};
  const auto add_question = [&](std::string_view question) {
    text.lines += format_key_line("question", question);
    ++text.question_count;
  };
  // A key that suppresses a failure may mask a kernel bug, so the user must confirm it.
  const auto add_relaxation = [&](std::string_view failure, std::string_view key,
                                  std::string_view value) {
    add_question(fmt::format("{}. Is that by design? If not, delete the next line too.", failure));
    text.lines += format_key_line(key, value);
  };
  for (const std::string& macro : macros) {
    add_question(
        fmt::format("Nothing defines {}. Does your host code make it {}, as its `parameter` does?",
                    macro, kDefaultTileSize));
  }
  text.lines += format_common_keys(*this, "");
  text.lines +=
      format_key_line("layout", has_argument("layout") ? "col, row" : to_string(gemm.layout));
  text.lines +=
      format_key_line("transa", has_argument("transa") ? "n, t" : to_string(gemm.a.transpose));
  text.lines +=
      format_key_line("transb", has_argument("transb") ? "n, t" : to_string(gemm.b.transpose));
  if (!has_argument("beta") && !gemm.beta.is_zero()) {
    add_relaxation("It adds the product to the old C", "beta", "1");
  }
  if (zero_scalars != ZeroScalarPolicy::skip) {
    add_relaxation(
        fmt::format("Unlike a BLAS, it reads {}", zero_scalars == ZeroScalarPolicy::multiply_alpha
                                                      ? "A or B at alpha = 0"
                                                  : zero_scalars == ZeroScalarPolicy::multiply_beta
                                                      ? "C at beta = 0"
                                                      : "A or B at alpha = 0, and C at beta = 0"),
        "zero-scalars", to_string(zero_scalars));
  }
  if (const std::string condition = format_size_condition(*this); !condition.empty()) {
    add_relaxation("Other sizes failed" + (size_failure.empty() ? "" : ", " + size_failure),
                   "require", condition);
  }
  std::ranges::for_each(ambiguities, add_question);
  text.lines += format_launch_key(*this);
  return text;
}

std::string CandidateDescription::format_confirmed_description() const {
  const DescriptionText text = format_description();
  std::vector<std::string_view> lines = split_string(text.lines, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.starts_with("question = "); });
  return join_strings(lines, "\n");
}

std::string CandidateDescription::format_trial_description() const {
  // A description may list several layouts or transposes only if the kernel receives those fields.
  // Referencing a field in the build options satisfies that rule, and this `{if ...:}` expands to
  // an empty string.
  return format_key_line("source", sources) +
         format_common_keys(*this, "{if layout + transa + transb + (beta == 0):}") +
         "layout = col, row\ntransa = n, t\ntransb = n, t\n" +
         format_key_line("zero-scalars", to_string(zero_scalars)) + format_launch_key(*this);
}

}  // namespace gemmcheck
