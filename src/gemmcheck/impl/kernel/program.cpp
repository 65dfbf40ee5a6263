#include "impl/kernel/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <regex>
#include <set>

#include "impl/kernel/macro_guard.hpp"
#include "impl/kernel/source_text.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// -1 has all bits set in an integer, and a zero lowest byte in a half, a float or a double. -1 / 2
// is 0 in a signed integer.
constexpr std::string_view kTypeProbe = R"(
__kernel void gemmcheck_probe(__global uchar* facts) {{
  union {{ {0} value; uchar lowest_byte; }} number;
  facts[0] = sizeof({0});
  facts[1] = vec_step({0});
  number.value = ({0})(-1);
  facts[2] = number.lowest_byte;
  number.value /= ({0})(2);
  facts[3] = number.lowest_byte;
}})";

// A line that lists the extensions that the directives of `source` name and `device` lacks, if any.
std::string describe_missing_extensions(std::string_view source, const cl::Device& device) {
  static const std::regex extension_pattern(R"(\bcl_[a-z]+_\w+)");
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  std::set<std::string> missing;
  for (const std::string_view line : split_string(source, '\n')) {
    const std::string_view directive = trim_whitespace(line);
    if (!directive.starts_with('#') || directive.starts_with("#line") ||
        directive.contains("include")) {
      continue;
    }
    for (std::cregex_iterator match(directive.begin(), directive.end(), extension_pattern);
         match != std::cregex_iterator(); ++match) {
      if (!std::ranges::contains(split_string(extensions, ' '), match->str())) {
        missing.insert(match->str());
      }
    }
  }
  return missing.empty()
             ? ""
             : fmt::format("\n{}{}.", kMissingExtensionsPrefix, join_strings(missing, ", "));
}

// A CPU driver accepts a GPU's inline assembly if the constraints are valid for the host, and
// generates wrong code for it. Makes each non-empty statement a compile error instead.
std::string reject_inline_assembly(const std::string& source, const cl::Device& device) {
  static const std::regex statement_pattern(R"(\b__asm(__)?\b(?!\s*\w*\s*\(\s*""\s*[:)]))");
  return source.contains("__asm") && (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0
             ? std::regex_replace(source, statement_pattern, "inline_assembly_needs_a_gpu")
             : source;
}

// Replaces each comment with spaces, and preserves all offsets.
std::string blank_comments(std::string source) {
  for (std::size_t begin = 0; (begin = source.find('/', begin)) != source.npos; ++begin) {
    const std::string_view text = std::string_view(source).substr(begin);
    const std::size_t length = text.starts_with("//") ? std::min(text.find('\n'), text.size())
                               : text.starts_with("/*")
                                   ? std::min(text.find("*/", 2), text.size() - 2) + 2
                                   : 0;
    source.replace(begin, length, length, ' ');
  }
  return source;
}

// An #undef that no code follows has no effect on the program, so it overrides no -D option.
// Replaces it with spaces, since the macro guard rejects every #undef of an option's macro.
std::string disable_trailing_undefs(std::string source) {
  const std::string code = blank_comments(source);
  for (const std::string_view raw_line : split_string(code, '\n') | std::views::reverse) {
    const std::string_view line = trim_whitespace(raw_line);
    if (line.empty()) {
      continue;
    }
    const std::string_view directive = trim_whitespace(line.substr(1));
    const std::string_view name = directive.substr(0, directive.find_first_of(" \t(!"));
    if (!line.starts_with('#') ||
        !is_one_of(name, "undef|if|ifdef|ifndef|elif|else|endif|pragma|line")) {
      break;
    }
    if (name == "undef") {
      source.replace(line.data() - code.data(), line.size(), line.size(), ' ');
    }
  }
  return source;
}

// Drivers handle quotes in options differently, so a directory is quoted only if it has a space.
std::string format_include_option(const std::filesystem::path& source) {
  const std::string directory = source.parent_path();
  return directory.contains(' ') ? fmt::format(R"(-I "{}" )", directory)
                                 : fmt::format("-I {} ", directory.empty() ? "." : directory);
}

// One cause, such as a missing macro, can produce hundreds of errors. The first few identify it.
std::string truncate_build_log(const std::string& log) {
  constexpr std::size_t kMaxErrorCount = 5;
  std::vector<std::size_t> errors;
  for (std::size_t offset = 0; (offset = log.find("error:", offset)) != log.npos;
       offset = log.find('\n', offset)) {
    errors.push_back(offset);
  }
  return errors.size() <= kMaxErrorCount
             ? log
             : fmt::format("{}\nand {}\n", log.substr(0, log.rfind('\n', errors[kMaxErrorCount])),
                           format_count(std::ssize(errors) - Index{kMaxErrorCount}, "more error"));
}

}  // namespace

ProgramSources::ProgramSources(const SourceText& names, const std::filesystem::path& directory) {
  std::error_code error;
  const bool is_single_file = std::filesystem::exists(directory / names.text, error);
  for (const SourceText& name : is_single_file ? std::vector{names} : names.split_items(",")) {
    const TextFile file = name.apply_parser(
        [&](const std::string& text) { return TextFile::read_from_path(directory / text); });
    // Makes the build log report the original file name and line number.
    text_ += fmt::format("{}#line 1 {:?}\n", paths_.empty() ? "" : "\n", name.text);
    text_ += unwrap_raw_strings(file);
    paths_.push_back(file.get_name());
  }
}

std::string ProgramSources::add_include_options(const std::string& options) const {
  std::string includes;
  for (const std::string& path : paths_) {
    includes += text_.contains("include") ? format_include_option(path) : "";
  }
  return includes + options;
}

BuiltProgram ProgramSources::build_program(const cl::Context& context, const std::string& options,
                                           const std::string& extra_source) const {
  // A driver may key its build cache on the source and options only, and miss an edited header.
  return build_with_macro_guard(
      context,
      fmt::format("{}{}\n\n// {}\n",
                  reject_inline_assembly(disable_trailing_undefs(text_),
                                         context.getInfo<CL_CONTEXT_DEVICES>().front()),
                  extra_source, hash_files(add_included_headers(paths_, options))),
      "-cl-kernel-arg-info " + add_include_options(options));
}

BuiltProgram ProgramSources::compile_program(const cl::Context& context,
                                             const std::string& options) {
  try {
    if (last_build_.context() != context() || last_build_.options != options) {
      last_build_ = {context, options, build_program(context, options, "")};
    }
    return last_build_.program;
  } catch (const cl::BuildError& error) {
    const auto logs = error.getBuildLog();
    const std::string log = logs.empty() ? "" : logs.front().second;
    throw make_build_error(
        fmt::format("{} does not compile{} (OpenCL error {}):\n{}", join_strings(paths_, ", "),
                    options.empty() ? "" : " with " + options, error.err(),
                    truncate_build_log(log)),
        context);
  }
}

KernelBuildError ProgramSources::make_build_error(std::string_view message,
                                                  const cl::Context& context) const {
  return KernelBuildError(fmt::format(
      "{}{}", trim_whitespace(message),
      describe_missing_extensions(text_, context.getInfo<CL_CONTEXT_DEVICES>().front())));
}

std::optional<ScalarType> ProgramSources::resolve_typedef(const std::string& name,
                                                          const cl::Context& context,
                                                          const std::string& options) {
  const auto [known, is_new] = typedefs_.emplace(std::pair(name, options), find_scalar_type(name));
  if (!is_new || known->second) {
    return known->second;
  }
  try {
    cl::Kernel probe(build_program(context, options, fmt::format(kTypeProbe, name)).program,
                     "gemmcheck_probe");
    std::array<cl_uchar, 4> probe_result{};
    const cl::Buffer buffer(context, CL_MEM_WRITE_ONLY, probe_result.size());
    const cl::CommandQueue queue(context);
    probe.setArg(0, buffer);
    queue.enqueueNDRangeKernel(probe, cl::NullRange, 1, 1);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, probe_result.size(), probe_result.data());
    const auto [bytes, components, minus_one_byte, halved_byte] = probe_result;
    using enum ScalarType::NumericCategory;
    known->second = {minus_one_byte == 0 ? floating_point
                     : halved_byte == 0  ? signed_integer
                                         : unsigned_integer,
                     std::size_t{bytes} / components, components};
  } catch (const cl::BuildError&) {
    return std::nullopt;  // a struct
  }
  return known->second;
}

std::string select_strict_device(const ProgramMap& programs) {
  bool matches_adreno = true;
  bool matches_intel = true;
  for (const auto& [names, sources] : programs) {
    const bool has_qualcomm_attribute = sources.get_text().contains("qcom_reqd_sub_group_size");
    const bool has_intel_attribute = sources.get_text().contains("intel_reqd_sub_group_size");
    matches_adreno = matches_adreno && (has_qualcomm_attribute || !has_intel_attribute);
    matches_intel = matches_intel && (has_intel_attribute || !has_qualcomm_attribute);
  }
  return matches_adreno == matches_intel ? "" : matches_adreno ? "strict:adreno" : "strict:intel";
}

}  // namespace gemmcheck
