#include <fmt/core.h>

#include "bench/tuning.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "impl/implementation.hpp"
#include "support/strings.hpp"
#include "worker/fallback.hpp"

namespace gemmcheck {
namespace {

constexpr double kDefaultBudget = 60;

int execute_tune_command(const ParsedArguments& arguments) {
  set_work_group_specialization(true);
  const RunnerOptions runner = read_runner_options(arguments);
  const TargetConfig& setup = runner.workers.front();
  if (arguments.has_option("output") && normalize_name(setup.implementation.name) != "clgemm") {
    throw InputError(
        "--output writes a tuning file for clgemm; others take the --override that is printed");
  }
  return run_timing_without_fallback([&] {
    return run_tuning(
        {.setup = setup,
         .selection = read_selection(arguments),
         .known_failures = runner.known_failures,
         .budget_seconds = arguments.parse_value("budget", parse_duration).value_or(kDefaultBudget),
         .output_path = arguments.get_value("output"),
         .has_strict_pass = runner.allows_strict});
  });
}

}  // namespace

Subcommand make_tune_command() {
  const OptionGroup tuning{
      "Tuning",
      {{"cases", "FILE", "the shapes to tune for: case lines, a table, or a log of calls"},
       make_column_option(),
       {"budget", "TIME",
        fmt::format("for the search, excluding verification of the best candidate (default {}s)",
                    kDefaultBudget)},
       {"output", "FILE", "merge the result into this tuning file of clgemm"},
       {"no-strict", "", "omit the strict pass of the best candidate"},
       {"known-failures", "FILE", "expected failures, which do not reject a candidate"}}};
  return {"tune",
          "search for an implementation's fastest correct parameters",
          "  gemmcheck tune --type s,d --budget 5m --output my.tuning     # clgemm at n = 1024\n"
          "  gemmcheck tune --impl kernel:gemm.ini --cases shapes.csv\n",
          {tuning, make_field_options(true), make_target_options()},
          execute_tune_command};
}

}  // namespace gemmcheck
