// The gaps and the summary of a strict pass.

#include <fmt/format.h>

#include <algorithm>

#include "case/strict_profiles.hpp"
#include "device/strict.hpp"
#include "session/strict/pass.hpp"
#include "support/strings.hpp"

namespace gemmcheck {

void StrictPass::add_target_gap(const StrictProfile& profile, std::string_view cause) {
  gaps_.insert(fmt::format("on {}, which is in `targets`: {}", profile.name, cause));
}

void StrictPass::collect_gaps() {
  for (const SearchTarget& target : targets_) {
    for (const UncheckedCase& unchecked : target.unchecked_cases) {
      if (!is_missing_source(unchecked.cause)) {
        gaps_.insert(unchecked.cause);
      }
    }
    if (!target.has_run && target.unchecked_cases.empty() && !target.skip_reason.empty()) {
      gaps_.insert(target.skip_reason);
    }
    if (primary_target_.is_host_function && target.has_multiplied && !target.has_launched) {
      gaps_.insert(fmt::format("the function launched no kernel in type {}",
                               to_string(target.constraints.type.value_or(GemmType::s))));
    }
  }
  CaseSelection any_path = selection_;
  any_path.axes[get_field_index(FieldId::path)] = {};
  for (const CaseConstraints& required : select_targets(any_path, primary_target_.capabilities)) {
    if (std::ranges::none_of(profiles_, [&](const StrictProfile& profile) {
          return profile.worker_index && supports_target(profile, {.type = required.type});
        })) {
      gaps_.insert(fmt::format("no profile supports type {}",
                               to_string(required.type.value_or(GemmType::s))));
    }
  }
}

std::string StrictPass::describe_profiles() const {
  std::vector<std::string_view> passed, failed, unusable;
  for (const StrictProfile& profile : profiles_) {
    if (checked_profiles_.contains(&profile)) {
      (failed_profiles_.contains(&profile) ? failed : passed).push_back(profile.name);
    } else if (profile.role != ProfileRole::fallback) {
      unusable.push_back(profile.name);
    }
  }
  std::string text =
      replayed_cases_
          ? fmt::format("strict pass: {} of {}", checked_cases_.size(),
                        format_count(replayed_cases_->get_offered_count(), "passing case"))
          : fmt::format("strict pass: {}", format_count(std::ssize(checked_cases_), "case"));
  for (const auto& [label, names] :
       {std::pair("failed on", &failed), {"passed on", &passed}, {"did not run on", &unusable}}) {
    text += names->empty() ? "" : fmt::format("; {} {}", label, join_strings(*names, ", "));
  }
  if (!failed.empty() && !passed.empty()) {
    std::ranges::transform(passed, passed.begin(), get_target_name);
    text += fmt::format(
        "\nif it is meant only for the GPUs on which it passed, declare `targets = {}` or pass "
        "--targets {}",
        join_strings(passed, ", "), join_strings(passed, ","));
  }
  return text + "\n";
}

SourceReport StrictPass::make_report(bool has_run_failed) const {
  SourceReport report{.strict_gaps = gaps_};
  if (!has_ended_ || (checked_cases_.empty() && !gaps_.empty())) {
    return report;
  }
  if (checked_cases_.empty()) {
    const bool has_run_any_case = std::ranges::any_of(targets_, [](const SearchTarget& target) {
      return target.has_run || !target.unchecked_cases.empty();
    });
    if (has_run_any_case || !(replayed_cases_ || has_case_filter())) {
      report.summary = kNoSourceNotice;
    } else if (!replayed_cases_) {
      report.summary = "no strict pass: none of its cases has the requested fields\n";
    } else if (replayed_cases_->get_offered_count() > 0) {
      report.summary =
          "no strict pass: these sizes are too large to replay, or the path is not for GPUs; run a "
          "tier, or pass --device strict\n";
    }
    return report;
  }
  report.summary = describe_profiles();
  if (const std::string lines = format_uncovered_lines(line_coverage_);
      !lines.empty() && !replayed_cases_ && !has_run_failed && failed_profiles_.empty()) {
    report.summary += fmt::format("lines that never ran on the strict device: {}\n", lines);
  }
  for (const StrictProfile& profile : profiles_) {
    report.details +=
        profile.worker_index ? "" : fmt::format("{}: {}\n", profile.name, profile.error);
  }
  return report;
}

}  // namespace gemmcheck
