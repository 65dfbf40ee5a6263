#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "report/junit.hpp"
#include "report/sweep/html.hpp"
#include "report/sweep/text.hpp"
#include "support/file.hpp"

namespace gemmcheck {
namespace {

int execute_report_command(const ParsedArguments& arguments) {
  if (!arguments.has_option("journal")) {
    throw InputError("no journal is given; `gemmcheck run --journal FILE` writes one");
  }
  const std::string junit_path = arguments.get_value("junit");
  const std::string html_path = arguments.get_value("html");
  JunitReport junit;
  const SweepResults sweep =
      merge_journals(arguments.get_values("journal"), arguments.get_values("baseline"),
                     [&](const CaseResult& result, const TestTarget& test_target) {
                       if (!junit_path.empty()) {
                         junit.add_test_result(result, test_target);
                       }
                     });
  for (const std::string& gap : sweep.gaps) {
    junit.add_incomplete_run_error(gap);
  }
  junit.add_strict_gaps(sweep.result_summary.strict_gaps);
  const StyledText text = describe_sweep(sweep);
  fmt::print("{}", render_for_terminal(text));
  if (!junit_path.empty()) {
    junit.add_output(text.to_plain_text());
    write_file(junit_path, junit.to_xml());
  }
  if (!html_path.empty()) {
    write_file(html_path, to_html(sweep));
  }
  return sweep.get_exit_status();
}

}  // namespace

Subcommand make_report_command() {
  const OptionGroup input{
      "Input, in addition to the journals or their directories",
      {{"baseline", "JOURNAL",
        "a journal or directory of an earlier sweep, whose failures do not affect the exit status; "
        "may be repeated",
        /*may_repeat=*/true}}};
  const OptionGroup output{
      "Output",
      {{"html", "FILE", "write a self-contained web page"}, {"junit", "FILE", "write JUnit XML"}}};
  return {"report",
          "merge journals, and report missing results and new failures",
          "  gemmcheck report shard-*.jsonl --html report.html\n"
          "  gemmcheck report tonight/ --baseline last-night/ --junit junit.xml\n",
          {input, output},
          execute_report_command,
          "journal"};
}

}  // namespace gemmcheck
