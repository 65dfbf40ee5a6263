#include "report/sweep/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/console.hpp"
#include "report/failure_text.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr std::size_t kMaxListedChanges = 10;

std::string describe_failure_list(std::string_view label, const FailureList& list) {
  std::string text = list.failure_count == 0 ? "" : fmt::format("{}:\n", label);
  const std::size_t shown_count = std::min(list.listed_failures.size(), kMaxListedChanges);
  for (std::size_t index = 0; index < shown_count; ++index) {
    text += fmt::format("  {}\n", list.listed_failures[index].command);
  }
  const Index omitted_count = list.failure_count - static_cast<Index>(shown_count);
  return text + (omitted_count > 0 ? fmt::format("  and {} more\n", omitted_count) : "");
}

}  // namespace

StyledText describe_status(const SweepResults& sweep) {
  const ResultSummary& result_summary = sweep.result_summary;
  const Index failure_count = sweep.count_new_failures();
  const std::string count =
      format_count(failure_count, sweep.baseline_diff ? "new failure" : "failure");
  if (!sweep.gaps.empty()) {
    return {fmt::format("INCOMPLETE: results are missing; {} in the rest", count),
            TextSeverity::error};
  }
  if (failure_count > 0) {
    return {"FAILED: " + count, TextSeverity::error};
  }
  if (!result_summary.strict_gaps.empty()) {
    return {"NOT CHECKED: the strict pass is incomplete", TextSeverity::warning};
  }
  if (result_summary.profile.get_case_count() == 0) {
    return {"NOTHING RAN", TextSeverity::warning};
  }
  return result_summary.failed_count > 0
             ? StyledText("NO NEW FAILURES: " +
                          format_count(result_summary.failed_count, "old one"))
             : StyledText("PASSED: " + format_count(result_summary.passed_count, "case"),
                          TextSeverity::success);
}

std::set<std::string> describe_targets(const SweepResults& sweep) {
  std::set<std::string> targets;
  for (const TestTarget& test_target : sweep.test_targets) {
    if (!test_target.is_unloaded_profile()) {
      targets.insert(describe_target(test_target.target));
    }
  }
  return targets;
}

std::string describe_baseline_diff(const BaselineDiff& changes) {
  return fmt::format(
      "Against the baseline: {} new, {} fixed, {} unchanged{}", changes.new_failures.failure_count,
      changes.fixed_failures.failure_count, changes.unchanged_failures.failure_count,
      changes.not_run_count > 0 ? fmt::format(", {} not run again", changes.not_run_count) : "");
}

StyledText describe_sweep(const SweepResults& sweep) {
  StyledText text = describe_status(sweep) + std::string("\n");
  for (const std::string& gap : sweep.gaps) {
    text += fmt::format("  {}\n", gap);
  }
  for (const std::string& target : describe_targets(sweep)) {
    text += target + "\n";
  }
  for (const JournalSummary& journal : sweep.journals) {
    if (journal.header) {
      text += fmt::format("{}: {}, seed {}\n", journal.format_title(),
                          format_count(journal.result_count, "case"), journal.header->seed);
    }
  }
  text += describe_failures(sweep.result_summary, sweep.test_targets);
  if (const auto& changes = sweep.baseline_diff) {
    text += describe_baseline_diff(*changes) + "\n" +
            describe_failure_list("new", changes->new_failures) +
            describe_failure_list("fixed", changes->fixed_failures) +
            describe_failure_list("unchanged", changes->unchanged_failures);
  }
  return text + describe_results(sweep.result_summary) +
         describe_strict_gaps(sweep.result_summary.strict_gaps) +
         describe_counts(sweep.result_summary);
}

}  // namespace gemmcheck
