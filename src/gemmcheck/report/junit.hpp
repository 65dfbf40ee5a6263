// Results as JUnit XML, for CI servers: a suite for each implementation and device, and a test for
// each case. Servers reject very large files (GitLab at 30 MB), so beyond a limit one test
// represents all remaining cases of a status.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/journal/format.hpp"

namespace gemmcheck {

enum class JunitStatus : std::uint8_t { passed, skipped, failure, error };

// The names of the XML elements.
constexpr std::string_view get_enum_names(JunitStatus status) {
  switch (status) {
    case JunitStatus::passed: return "passed";
    case JunitStatus::skipped: return "skipped";
    case JunitStatus::failure: return "failure";
    case JunitStatus::error: return "error";
  }
  return {};
}

class JunitReport {
 public:
  static constexpr Index kMaxListedFailures = 5'000;
  static constexpr Index kMaxListedNonFailures =
      50'000;  // applies to passes and to skips separately

  void add_test_result(const CaseResult& result, const TestTarget& test_target);

  // Adds a test with an error, for a part of the run that is missing.
  void add_incomplete_run_error(const std::string& description);

  // Adds a test with an error for each gap.
  void add_strict_gaps(const StrictGaps& gaps);

  // Adds the console's failure report, which contains the commands of the shrunk cases.
  void add_output(std::string_view text) { output_ += text; }

  // Appends `name` to the suite names of subsequent results.
  void set_suite_suffix(std::string_view name) { suite_suffix_ = name; }

  std::string to_xml() const;

 private:
  struct JunitTestCase {
    std::string name;
    JunitStatus status;
    double seconds = 0;
    std::string type{};
    std::string message{};
    std::string text{};
  };

  std::string suite_suffix_;
  std::string output_;
  std::map<std::string, std::vector<JunitTestCase>> suites_;
  EnumMap<JunitStatus, Index> counts_{};  // of cases, listed or not
  EnumMap<JunitStatus, double> unlisted_seconds_{};
};

}  // namespace gemmcheck
