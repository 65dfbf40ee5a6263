// The option groups that commands share, each declared with the function that reads it.
#pragma once

#include "case/io/text.hpp"
#include "cli/arguments.hpp"
#include "session/plan_source.hpp"
#include "session/session.hpp"

namespace gemmcheck {

// One flag for each field of a Case.
OptionGroup make_field_options(bool accepts_lists);
std::vector<CommandLineFlag> read_field_flags(const ParsedArguments& arguments);

// The fields and the next two groups define a Selection. A tier program, such as test-short, has a
// `fixed_tier` and omits make_source_options().
OptionSpec make_column_option();
OptionGroup make_source_options();
OptionSpec make_no_strict_option();
OptionGroup make_plan_options();
CaseSelection read_selection(const ParsedArguments& arguments,
                             std::optional<Tier> fixed_tier = std::nullopt);

PlanOptions read_plan_options(const ParsedArguments& arguments,
                              std::optional<Tier> fixed_tier = std::nullopt);

// Which of --device and --impl a command accepts more than once.
enum class RepeatableOption { none, devices, implementations };

// The next two groups define a Setup.
OptionGroup make_target_options(RepeatableOption repeatable_option = RepeatableOption::none);
OptionGroup make_check_options();
TargetConfig read_setup(const ParsedArguments& arguments);

// A Setup and the next group define the RunnerOptions.
OptionGroup make_verification_options();
RunnerOptions read_runner_options(const ParsedArguments& arguments);

// The RunnerOptions and the next two groups define the SessionOptions.
OptionGroup make_failure_options();
OptionGroup make_record_options();
SessionOptions read_session_options(const ParsedArguments& arguments);

OptionSpec make_dry_run_option();
// Returns whether --dry-run is set. Call this after reading all other options, so that a dry run
// validates them.
bool handle_dry_run(const ParsedArguments& arguments);

// The values of `list --format`.
enum class ListFormat { lines, csv };

constexpr std::string_view get_enum_names(ListFormat format) {
  switch (format) {
    case ListFormat::lines: return "lines";
    case ListFormat::csv: return "csv";
  }
  return {};
}

// Parses a positive integer.
Index parse_count(std::string_view text);

}  // namespace gemmcheck
