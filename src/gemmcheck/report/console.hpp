// Formats the console output of a run. The caller chooses the stream.
#pragma once

#include <string>

#include "case/target.hpp"
#include "plan/plan.hpp"
#include "report/styled_text.hpp"
#include "results/result_summary.hpp"

namespace gemmcheck {

// "LABEL: 15 (first 12, second 3)", or an empty string if `counts` is empty.
std::string describe_total(std::string_view label, const std::map<std::string, Index>& counts);

// "clgemm on DEVICE (PLATFORM, driver VERSION)"
std::string describe_target(const TargetIdentity& target);

// "types s d; paths small large"
std::string describe_capabilities(const Capabilities& capabilities);

// Counts the cases that were dropped by filters, unsupported by the implementation, or generated.
std::string describe_plan(const Plan& plan);

// The case line, followed by the default values of the main fields that it omits.
std::string describe_case(const Case& test_case);

// Explains a pass, a skip or a known failure of one case.
std::string describe_outcome(const CaseResult& result);

// Counts the known failures and skips by reason, and the comparisons with the second reference.
std::string describe_results(const ResultSummary& result_summary);

// The kernels that ran, and the maximum error ratio among the passes.
std::string describe_kernels_and_error_ratio(const ResultSummary& result_summary);

// For commands without a ResultSummary: the defaults assumed when importing a case file, and its
// skipped rows.
std::string describe_import(const Plan& plan);

// The declared kernels that did not run, or an empty string if all ran.
std::string describe_missed_kernels(const ResultSummary& result_summary,
                                    const Capabilities& capabilities);

// The causes of the gaps, and the remedy. Empty if there is no gap.
StyledText describe_strict_gaps(const StrictGaps& gaps);

// "N passed, N failed, N skipped", the last line of every run. If there is a gap in the strict pass
// and no failure, it has a suffix, so that it does not read as a pass.
StyledText describe_counts(const ResultSummary& result_summary);

}  // namespace gemmcheck
