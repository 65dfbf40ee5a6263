#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <sstream>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <system_error>

#include "session/termination.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 100;

po::options_description to_description(std::span<const OptionGroup> groups) {
  po::options_description all(kHelpWidth);
  for (const OptionGroup& group : groups) {
    po::options_description group_description(group.title, kHelpWidth);
    for (const OptionSpec& option : group.options) {
      if (option.value_name.empty()) {
        group_description.add_options()(option.name.c_str(), option.help.c_str());
      } else {
        group_description.add_options()(option.name.c_str(),
                                        po::value<std::string>()->value_name(option.value_name),
                                        option.help.c_str());
      }
    }
    all.add(group_description);
  }
  return all;
}

std::vector<po::option> parse_command_line(const std::vector<std::string>& words,
                                           std::span<const OptionGroup> groups) {
  // Abbreviations would stop working when a later release adds a flag.
  namespace style = po::command_line_style;
  try {
    return po::command_line_parser(words)
        .options(to_description(groups))
        .style(style::unix_style & ~style::allow_guessing)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names = list_flags(groups);
    names.emplace_back("--help");
    const std::string option_name = error.get_option_name();
    throw InputError(
        fmt::format("unknown option {}{}; --help lists the options", quote_text(option_name),
                    format_suggestion(option_name.substr(0, option_name.find('=')), names)));
  } catch (const po::error& error) {
    throw InputError(fmt::format("{}; --help lists the options", error.what()));
  }
}

}  // namespace

std::vector<std::string> list_flags(std::span<const OptionGroup> groups) {
  std::vector<std::string> flags;
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options) {
      flags.push_back("--" + option.name);
    }
  }
  return flags;
}

ParsedArguments::ParsedArguments(std::string program, const std::vector<std::string>& words,
                                 std::span<const OptionGroup> groups, std::string_view operands)
    : program_(std::move(program)) {
  std::map<std::string, bool> is_repeatable;
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options) {
      is_repeatable[option.name] = option.is_repeatable;
    }
  }
  for (const po::option& parsed_option : parse_command_line(words, groups)) {
    const bool is_operand = parsed_option.string_key.empty();
    const std::string name(is_operand ? operands : parsed_option.string_key);
    if (name.empty()) {
      std::error_code ignored_error;
      throw InputError(fmt::format(
          "unexpected positional argument {}; {}", quote_text(parsed_option.value.front()),
          is_repeatable.contains("cases") &&
                  std::filesystem::is_regular_file(parsed_option.value.front(), ignored_error)
              ? "a file of shapes follows --cases, and a kernel's .ini follows --impl kernel:"
              : "--help lists the flags, and a list has no spaces: 1,2,3"));
    }
    if (has_option(name) && !is_operand && !is_repeatable[name]) {
      throw InputError(fmt::format("--{} is given twice", name));
    }
    values_[name].push_back(parsed_option.value.empty() ? "" : parsed_option.value.front());
  }
}

std::vector<std::string> ParsedArguments::get_values(const std::string& name) const {
  return has_option(name) ? values_.at(name) : std::vector<std::string>();
}

std::string ParsedArguments::get_value(const std::string& name, const std::string& fallback) const {
  return has_option(name) ? values_.at(name).front() : fallback;
}

std::string describe_options(std::span<const OptionGroup> groups) {
  std::ostringstream text;
  text << to_description(groups);
  return text.str();
}

int run_with_error_handling(const std::function<int()>& run_body) {
  // SIG_IGN is inherited across exec, and would make the kernel discard each child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    const int status = run_body();
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (const InterruptedException&) {
    return kExitInterrupted;
  } catch (const InputError& error) {
    print_error(error.what());
    return kExitBadInput;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kExitCannotRun;
  }
}

}  // namespace gemmcheck
