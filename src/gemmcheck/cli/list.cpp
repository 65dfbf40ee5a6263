#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "report/console.hpp"
#include "session/shape_variants.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"
#include "worker/fallback.hpp"

namespace gemmcheck {
namespace {

// Prints a plan as text that `--cases` reads back: case lines, or CSV.
//
// With `explain`, each case has the reason why it was kept, and the dropped cases follow. Among
// case lines, the reasons and the dropped cases are comments. In CSV there are two more columns.
void print_listing(const Plan& plan, ListFormat format, bool explain) {
  const bool is_csv = format == ListFormat::csv;
  const ColumnSet columns = plan.get_required_columns();
  const auto print_case = [&](const Case& test_case, std::string_view decision,
                              std::string_view reason) {
    const std::string text =
        is_csv ? format_csv_row(test_case, columns) : format_case_line(test_case);
    if (!explain) {
      fmt::print("{}\n", text);
    } else if (is_csv) {
      fmt::print("{},{},{}\n", text, decision, escape_csv_cell(reason));
    } else {
      fmt::print("{}{}  # {}: {}\n", decision == "dropped" ? "# " : "", text, decision, reason);
    }
  };
  if (is_csv) {
    fmt::print("{}{}\n", format_csv_header(columns), explain ? ",decision,reason" : "");
  }
  for (const PlannedCase& planned : plan.cases) {
    print_case(planned.test_case, planned.is_generated ? "rescued" : "kept", planned.reason);
  }
  for (const DroppedCase& dropped : plan.dropped_cases) {
    print_case(dropped.test_case, "dropped", dropped.reason);
  }
}

int execute_list_command(const ParsedArguments& arguments) {
  const auto format =
      arguments.parse_value("format", parse_enum<ListFormat>).value_or(ListFormat::lines);
  CaseSelection selection = read_selection(arguments);
  selection.explain = arguments.has_option("explain");
  TargetConfig setup = read_setup(arguments);
  setup.is_device_optional = true;
  std::optional<Worker> worker;
  const auto open_device = [&](const std::string& device) {
    setup.device = device;
    worker.emplace(setup);
  };
  fmt::print(stderr, "{}", open_device_with_fallback(arguments.get_value("device"), open_device));
  selection.is_emulated =
      !arguments.has_option("no-strict") && is_emulated_tier(selection, *worker);
  if (selection.is_tier_selection()) {
    worker->add_compiled_sizes(detect_compiled_sizes(*worker));
  }
  const Plan plan = make_plan(selection, worker->get_target().capabilities);
  fmt::print(stderr, "{}", describe_import(plan));
  print_listing(plan, format, selection.explain);
  if (selection.explain) {
    std::fflush(stdout);
    fmt::print(stderr, "{}", describe_plan(plan));
  }
  return plan.total == 0 && !plan.skipped_rows.empty() ? kExitCannotRun : kExitPassed;
}

}  // namespace

Subcommand make_list_command() {
  const OptionGroup output{"Output",
                           {{"format", "FORMAT", "lines (the default) or csv"},
                            {"explain", "", "print why each case is kept, generated or dropped"}}};
  return {"list",
          "print the cases that `run` plans; needs no device",
          "  gemmcheck list --tier short --explain\n"
          "  gemmcheck list --m prime --n 8 --k 8 --max-size 100 --format csv\n",
          {output, make_source_options(), make_plan_options(), make_field_options(true),
           make_target_options()},
          execute_list_command};
}

}  // namespace gemmcheck
