#include "impl/kernel/macro_guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <regex>
#include <utility>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// The file name of the directives that follow the source.
constexpr std::string_view kEpilogueFile = "gemmcheck-epilogue";

// The value of each macro's last -D option, such as "TILE=16" or "MIN(a,b)=min(a,b)", by name.
using MacroOptions = std::map<std::string, std::string>;

MacroOptions parse_macro_options(const std::string& options) {
  MacroOptions macros;
  std::string pending_flag;  // a -D or -U whose value is the next word
  for (const std::string& word :
       boost::tokenizer(options, boost::escaped_list_separator<char>("", " \t", "\""))) {
    const std::string option = std::exchange(pending_flag, "") + word;
    if (option == "-D" || option == "-U") {
      pending_flag = option;
    } else if (option.starts_with("-D")) {
      const std::string definition = option.substr(2);
      macros[definition.substr(0, definition.find_first_of("=("))] = definition;
    } else if (option.starts_with("-U")) {
      macros.erase(option.substr(2));
    }
  }
  return macros;
}

// Removes -w, which overrides every diagnostic pragma, and -Werror.
std::string strip_warning_options(std::string options) {
  std::ranges::replace(options, '\t', ' ');
  std::vector<std::string_view> words = split_string(options, ' ');
  std::erase_if(words, [](std::string_view word) { return word == "-w" || word == "-Werror"; });
  return join_strings(words, " ");
}

// `#pragma clang final` needs clang 14. An older compiler ignores it, and reports only a #define
// that no #undef precedes.
std::string make_guard_prologue(const MacroOptions& macros, std::string_view severity) {
  std::string text = fmt::format(
      "#pragma clang diagnostic {0} \"-Wmacro-redefined\"\n"
      "#pragma clang diagnostic {0} \"-Wfinal-macro\"\n",
      severity);
  for (const auto& [name, definition] : macros) {
    text += fmt::format("#ifdef {0}\n#pragma clang final({0})\n#endif\n", name);
  }
  return text;
}

// `definition` is the value of a -D option.
std::string make_define_directive(const std::string& definition) {
  const std::size_t equals = definition.find('=');
  return fmt::format("#define {} {}\n", definition.substr(0, equals),
                     equals == std::string::npos ? "1" : definition.substr(equals + 1));
}

// Repeats the definitions, which reveals a change even if the source disables the diagnostics. All
// reports have one severity, since PoCL's log lists errors before warnings.
std::string make_guard_epilogue(const MacroOptions& macros, std::string_view severity) {
  std::string text = fmt::format(
      "\n#line 1 \"{0}\"\n#pragma clang diagnostic {1} \"-Wmacro-redefined\"\n"
      "#pragma clang diagnostic {1} \"-W#warnings\"\n"
      "#pragma clang diagnostic ignored \"-Wfinal-macro\"\n",
      kEpilogueFile, severity);
  for (const auto& [name, definition] : macros) {
    text += fmt::format("#ifndef {0}\n#{1} macro {0} is undefined\n#endif\n{2}", name, severity,
                        make_define_directive(definition));
  }
  return text;
}

// Returns a program that fails to build, and whose log lists each directive for `macros`.
std::string make_diagnostic_source(const MacroOptions& macros, const std::string& source) {
  static const std::regex suppression_pattern(R"(diagnostic\s+ignored)");
  // A driver may parse an option's quotes differently, which the epilogue would report as a change.
  std::string text;
  for (const auto& [name, definition] : macros) {
    text += fmt::format("#undef {}\n{}", name, make_define_directive(definition));
  }
  // The #error ends the build early, and keeps a driver's cache from omitting the log.
  return text + make_guard_prologue(macros, "warning") +
         std::regex_replace(source, suppression_pattern, "unknown_pragma") +
         make_guard_epilogue(macros, "warning") + "#error\n";
}

std::string get_first_build_log(const cl::BuildError& error) {
  const auto logs = error.getBuildLog();
  return logs.empty() ? "" : logs.front().second;
}

// Returns "FILE:LINE:COLUMN" from a diagnostic. PoCL prints the severity before it, and other
// compilers after it.
std::string parse_diagnostic_location(std::string_view line) {
  for (const std::string_view severity : {"warning: ", "error: "}) {
    line.remove_prefix(line.starts_with(severity) ? severity.size() : 0);
  }
  return std::string(line.substr(0, line.find(": ")));
}

void reject_overridden_macro(std::string_view log, const std::string& name,
                             const std::string& definition) {
  const std::string final_prefix =
      fmt::format("'{}' has been marked as final and should not be", name);
  std::string last_definition;  // the location of the source's last #define of the macro
  for (const std::string_view line : split_string(log, '\n')) {
    const bool is_in_epilogue = line.contains(kEpilogueFile);
    const bool is_undefined =
        line.contains(final_prefix + " undefined") ||
        (is_in_epilogue && line.contains(fmt::format("macro {} is undefined", name)));
    const bool is_changed = line.contains(fmt::format("'{}' macro redefined", name));
    if (!is_in_epilogue && (is_changed || line.contains(final_prefix))) {
      last_definition = parse_diagnostic_location(line);
    }
    if (is_undefined || is_changed) {
      // There is no location if an included header disables the diagnostics.
      throw MacroOverrideError(fmt::format(
          "{}the source {} {}, which overrides the option -D{}; {}",
          last_definition.empty() ? "" : last_definition + ": ",
          is_undefined ? "undefines" : "redefines", name, definition,
          is_undefined
              ? "remove the #undef or the option"
              : fmt::format("put the #define under #ifndef {}, or remove the option", name)));
    }
  }
}

}  // namespace

BuiltProgram build_with_macro_guard(const cl::Context& context, const std::string& source,
                                    const std::string& options) {
  const MacroOptions macros = parse_macro_options(options);
  if (macros.empty()) {
    return build_cached_program(context, source, options);
  }
  // Most sources contain no directive for these macros, and need only this build.
  const std::string guard_options = strip_warning_options(options);
  std::string log;
  try {
    return build_cached_program(
        context,
        make_guard_prologue(macros, "error") + source + make_guard_epilogue(macros, "error"),
        guard_options);
  } catch (const cl::BuildError& error) {
    log = get_first_build_log(error);
  }
  // An identical redefinition is valid, but has failed that build too. Such errors could have
  // exhausted the compiler's error limit, so the directives are listed again as warnings.
  if (log.contains("macro")) {
    try {
      build_cached_program(context, make_diagnostic_source(macros, source), guard_options);
    } catch (const cl::BuildError& error) {
      log = get_first_build_log(error);
    }
    for (const auto& [name, definition] : macros) {
      reject_overridden_macro(log, name, definition);
    }
  }
  return build_cached_program(context, source, options);
}

}  // namespace gemmcheck
