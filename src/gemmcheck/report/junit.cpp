#include "report/junit.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "case/io/text.hpp"
#include "check/strict_skip.hpp"
#include "report/console.hpp"
#include "report/failure_text.hpp"
#include "report/markup.hpp"
#include "results/command.hpp"

namespace gemmcheck {
namespace {

using enum JunitStatus;

Index get_max_listed_count(JunitStatus status) {
  return status == failure ? JunitReport::kMaxListedFailures : JunitReport::kMaxListedNonFailures;
}

// The suite of the tests that do not correspond to a single case.
constexpr const char* kSummarySuite = "gemmcheck";

std::string format_suite_name(const TargetIdentity& target) {
  return target.implementation + (target.device.empty() ? "" : " on " + target.device);
}

}  // namespace

void JunitReport::add_test_result(const CaseResult& result, const TestTarget& test_target) {
  const Verdict& verdict = result.verdict;
  const JunitStatus status = result.is_new_failure()                ? failure
                             : verdict.outcome == TestOutcome::pass ? passed
                                                                    : skipped;
  if (++counts_[status] > get_max_listed_count(status)) {
    unlisted_seconds_[status] += result.seconds;
    return;
  }
  JunitTestCase test_case{.name = format_test_name(result.test_case),
                          .status = status,
                          .seconds = result.seconds,
                          .message = result.known_reason.empty()
                                         ? verdict.summary
                                         : "known failure: " + result.known_reason};
  if (status == failure) {
    test_case.type = to_string(verdict.outcome);
    test_case.text = make_result_command(result, test_target.command) + "\n" +
                     describe_verdict(verdict).to_plain_text();
  }
  suites_[format_suite_name(test_target.target) +
          (suite_suffix_.empty() ? "" : " (" + suite_suffix_ + ")")]
      .push_back(std::move(test_case));
}

void JunitReport::add_incomplete_run_error(const std::string& description) {
  suites_[kSummarySuite].push_back(
      {.name = "complete", .status = error, .type = "incomplete", .message = description});
}

void JunitReport::add_strict_gaps(const StrictGaps& gaps) {
  for (const std::string& cause : gaps) {
    suites_[kSummarySuite].push_back(
        {.name = suite_suffix_.empty() ? "strict" : fmt::format("strict ({})", suite_suffix_),
         .status = error,
         .type = "not-checked",
         .message = make_strict_skip_verdict(cause).summary,
         .text = describe_strict_gaps({cause}).to_plain_text()});
  }
}

std::string JunitReport::to_xml() const {
  std::string_view output = output_;
  auto suites = suites_;
  for (const JunitStatus status : {passed, skipped, failure}) {
    if (const Index unlisted_count = counts_[status] - get_max_listed_count(status);
        unlisted_count > 0) {
      const auto name = fmt::format("{} more cases ({})", unlisted_count, to_string(status));
      suites[kSummarySuite].push_back({name, status, unlisted_seconds_[status], "unlisted", name});
    }
  }
  struct SuiteTotals {
    EnumMap<JunitStatus, Index> test_counts{};
    double seconds = 0;

    void write_attributes(MarkupNode element) const {
      element
          .set_attribute("tests",
                         std::to_string(std::reduce(test_counts.begin(), test_counts.end())))
          .set_attribute("failures", std::to_string(test_counts[failure]))
          .set_attribute("errors", std::to_string(test_counts[error]))
          .set_attribute("time", fmt::format("{:.3f}", seconds));
    }
  };
  pugi::xml_document document;
  const MarkupNode root =
      MarkupNode(document).add_child("testsuites").set_attribute("name", kSummarySuite);
  SuiteTotals report_totals;
  for (const auto& [name, tests] : suites) {
    const MarkupNode suite = root.add_child("testsuite").set_attribute("name", name);
    SuiteTotals suite_totals;
    std::map<std::string_view, int> name_counts;  // servers drop tests with duplicate names
    for (const JunitTestCase& test_case : tests) {
      const int occurrence = ++name_counts[test_case.name];
      const MarkupNode element =
          suite.add_child("testcase")
              .set_attribute("classname", name)
              .set_attribute("name", occurrence == 1
                                         ? test_case.name
                                         : fmt::format("{}_{}", test_case.name, occurrence))
              .set_attribute("time", fmt::format("{:.6f}", test_case.seconds));
      if (test_case.status != passed) {
        const MarkupNode reason =
            element.add_child(std::string(to_string(test_case.status)).c_str(), test_case.text);
        reason.set_attribute("message", test_case.message);
        if (test_case.status != skipped) {
          reason.set_attribute("type", test_case.type);
        }
      }
      for (SuiteTotals* totals : {&suite_totals, &report_totals}) {
        ++totals->test_counts[test_case.status];
        totals->seconds += test_case.seconds;
      }
    }
    suite_totals.write_attributes(suite);
    // The schema of Jenkins's xUnit plugin does not allow this attribute on the root.
    suite.set_attribute("skipped", std::to_string(suite_totals.test_counts[skipped]));
    if (!output.empty()) {
      suite.add_child("system-out", std::exchange(output, ""));
    }
  }
  report_totals.write_attributes(root);
  return serialize_document(document, pugi::format_default);
}

}  // namespace gemmcheck
