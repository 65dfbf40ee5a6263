#include "report/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "case/geometry.hpp"
#include "case/io/text.hpp"
#include "check/strict_skip.hpp"
#include "report/failure_text.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// "LABEL: 12 (reason)" for each reason.
std::string describe_each_count(std::string_view label,
                                const std::map<std::string, Index>& counts) {
  std::string text;
  for (const auto& [reason, count] : counts) {
    text += fmt::format("{}: {} ({})\n", label, count, reason);
  }
  return text;
}

}  // namespace

std::string describe_total(std::string_view label, const std::map<std::string, Index>& counts) {
  Index total = 0;
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    total += count;
    parts.push_back(fmt::format("{} {}", name, count));
  }
  return counts.empty() ? ""
                        : fmt::format("{}: {} ({})\n", label, total, join_strings(parts, ", "));
}

std::string describe_target(const TargetIdentity& target) {
  if (target.device.empty()) {
    return target.implementation + " on the host";
  }
  return fmt::format("{} on {} ({}, driver {})", target.implementation, target.device,
                     target.platform, target.driver);
}

std::string describe_capabilities(const Capabilities& capabilities) {
  std::vector<std::string> types;
  std::ranges::transform(capabilities.interface.get_available_types(), std::back_inserter(types),
                         [](GemmType type) { return to_string(type); });
  std::set<std::string> paths;
  std::ranges::transform(capabilities.hints.paths, std::inserter(paths, paths.end()),
                         &KernelPath::name);
  return fmt::format("types {}{}{}", join_strings(types, " "), paths.empty() ? "" : "; paths ",
                     join_strings(paths, " "));
}

std::string describe_plan(const Plan& plan) {
  std::string text = describe_total("dropped by filters", plan.dropped) +
                     describe_each_count("left out", plan.unsupported) +
                     describe_total("rescued", plan.generated);
  if (const auto& coverage = plan.coverage) {
    text += fmt::format("pairs of conditions covered: {} before rescue, {} after\n",
                        coverage->before_generation, coverage->after_generation);
  }
  return text;
}

std::string describe_case(const Case& test_case) {
  std::string defaults;
  for (const FieldId id : {FieldId::lda, FieldId::ldb, FieldId::ldc, FieldId::alpha, FieldId::beta,
                           FieldId::data, FieldId::seed}) {
    if (const FieldDescriptor& field = get_field(id); field.is_default(test_case)) {
      defaults += fmt::format("{} {} {}", defaults.empty() ? "\nby default:" : ",", field.name,
                              field.format_value(test_case));
    }
  }
  if (test_case.placement == MemoryPlacement::shared) {
    const Case effective_case = apply_base_offsets(test_case);
    defaults +=
        fmt::format("\nin the shared buffer: offa {}, offb {}, offc {}", effective_case.a.offset,
                    effective_case.b.offset, effective_case.c.offset);
  }
  return format_case_line(test_case) + defaults;
}

std::string describe_outcome(const CaseResult& result) {
  const Verdict& verdict = result.verdict;
  std::string explanation = verdict.summary;
  if (verdict.outcome == TestOutcome::pass) {
    explanation = must_be_rejected(result.test_case.scenario)
                      ? "the call was rejected, and nothing changed"
                  : verdict.comparison_mode == ComparisonMode::needs_sparse
                      ? "the case's data could mask a wrong term, and sparse data also passes"
                  : verdict.comparison_mode == ComparisonMode::exact
                      ? "every element equals the reference, and nothing else changed"
                      : "every element is within its rounding bound, and nothing else changed";
  }
  return fmt::format("{}: {}\n{}", to_string(verdict.outcome), explanation,
                     describe_verdict(verdict).to_plain_text());
}

std::string describe_import(const Plan& plan) {
  return plan.assumptions + describe_each_count("skipped", plan.skipped_rows);
}

std::string describe_results(const ResultSummary& result_summary) {
  return describe_each_count("known failures", result_summary.known_failure_counts) +
         describe_each_count("skipped", result_summary.skip_counts) +
         describe_each_count("compared", result_summary.agreement_counts);
}

std::string describe_kernels_and_error_ratio(const ResultSummary& result_summary) {
  std::string text;
  if (!result_summary.kernels.empty()) {
    text += fmt::format("kernels that ran: {}\n", join_strings(result_summary.kernels, " "));
  }
  if (result_summary.max_error_ratio > 0) {
    text += fmt::format("maximum error among passes: {:.3g} of its bound\n",
                        result_summary.max_error_ratio);
  }
  return text;
}

std::string describe_missed_kernels(const ResultSummary& result_summary,
                                    const Capabilities& capabilities) {
  std::set<std::string_view> missed;
  for (const KernelPath& path : capabilities.hints.paths) {
    std::ranges::copy_if(
        path.kernels, std::inserter(missed, missed.end()),
        [&](const std::string& kernel) { return !result_summary.kernels.contains(kernel); });
  }
  return missed.empty() ? ""
                        : fmt::format("kernels that did not run: {}\n", join_strings(missed, " "));
}

StyledText describe_strict_gaps(const StrictGaps& gaps) {
  if (gaps.empty()) {
    return {};
  }
  std::string text;
  for (const std::string& cause : gaps | std::views::take(kMaxListedGroups)) {
    text += fmt::format("{}{}\n", kStrictSkipPrefix, cause);
  }
  if (gaps.size() > kMaxListedGroups) {
    text += fmt::format("and {} more causes\n", gaps.size() - kMaxListedGroups);
  }
  return StyledText(text, TextSeverity::warning) +
         std::string(
             "Races and out-of-bounds accesses may be undetected. Remove the cause, or accept that "
             "with --no-strict.\n");
}

StyledText describe_counts(const ResultSummary& result_summary) {
  const bool has_failed = result_summary.failed_count > 0;
  const bool is_unchecked = !has_failed && !result_summary.strict_gaps.empty();
  const TextSeverity severity = has_failed ? TextSeverity::error
                                : is_unchecked || result_summary.passed_count == 0
                                    ? TextSeverity::warning
                                    : TextSeverity::success;
  return {fmt::format("{} passed, {} failed, {} skipped{}\n", result_summary.passed_count,
                      result_summary.failed_count, result_summary.skipped_count,
                      is_unchecked ? "; INCOMPLETE: not checked on the strict device" : ""),
          severity};
}

}  // namespace gemmcheck
