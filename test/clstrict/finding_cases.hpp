// Each finding must appear for a faulty kernel, and not for its correct variant. A test case is a
// few lines that have the fault if `is_faulty` is 1. All cases of a table form one kernel, which is
// compiled once. finding_cases.cpp declares the variables that a case can use.
#pragma once

#include <span>
#include <string>

#include "host.hpp"

namespace clstrict_test {

struct FindingCase {
  const char* name;
  const char* code;
  const char* expected_report;  // a pattern for the faulty variant's only report
};

// The correct variants run under several schedules, and the faulty ones under the default one.
// Under the others too if `is_schedule_independent`; they may then have further reports.
void check_finding_cases(std::span<const FindingCase> test_cases, const std::string& options = "",
                         bool is_schedule_independent = false,
                         const std::string& device = "strict");

}  // namespace clstrict_test
