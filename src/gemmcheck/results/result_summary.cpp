#include "results/result_summary.hpp"

#include <algorithm>
#include <numeric>

#include "check/strict_skip.hpp"
#include "plan/cost.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

bool has_lower_cost(const Case& test_case, const Case& other) {
  return estimate_seconds(test_case) < estimate_seconds(other);
}

bool are_duplicate_groups(const FailureGroup& group, const FailureGroup& other) {
  if (!group.triage_result || !other.triage_result ||
      group.example.command != other.example.command) {
    return false;
  }
  const auto& [left, right] = std::tie(*group.triage_result, *other.triage_result);
  return (left.condition && left.condition == right.condition) ||
         (left.test_case == right.test_case && left.verdict.outcome == right.verdict.outcome &&
          are_causes_compatible(left.verdict.cause, right.verdict.cause));
}

// Prefers a failure on the user's device to one in the strict pass, then the cheaper case.
bool is_preferred_representative(const CaseResult& result, const CaseResult& other) {
  return result.is_strict != other.is_strict ? other.is_strict
                                             : has_lower_cost(result.test_case, other.test_case);
}

}  // namespace

GroupKey make_group_key(const Verdict& verdict) {
  return {verdict.outcome, verdict.summary, verdict.cause};
}

void ResultSummary::add_case_result(const CaseResult& result) {
  const Verdict& verdict = result.verdict;
  strict_case_count += result.is_strict ? 1 : 0;
  if (verdict.outcome == TestOutcome::skip) {
    ++skipped_count;
    ++skip_counts[verdict.summary];
    if (const std::optional<std::string> cause = get_strict_skip_cause(verdict)) {
      strict_gaps.insert(*cause);
    }
    return;
  }
  profile.add_case(result.test_case);
  for (const std::string_view kernel : split_string(verdict.kernels, ' ')) {
    if (!kernel.empty() && !kernels.contains(kernel)) {
      kernels.emplace(kernel);
    }
  }
  if (!result.agreement.empty()) {
    ++agreement_counts[result.agreement];
  }
  if (!verdict.has_failed()) {
    ++passed_count;
    max_error_ratio = std::max(max_error_ratio, verdict.error_ratio);
    return;
  }
  if (!result.known_reason.empty()) {
    ++known_failure_counts[result.known_reason];
    return;
  }
  ++failed_count;
  FailureGroup* group = find_verdict_group(verdict);
  if (group == nullptr) {
    group_indices_.emplace(make_group_key(verdict), groups.size());
    group = &groups.emplace_back(FailureGroup{result});
  } else if (!group->triage_result && is_preferred_representative(result, group->example)) {
    group->example = result;
  }
  group->profile.add_case(result.test_case);
  ++group->symptom_counts[{verdict.outcome, verdict.summary}];
  group->has_replay_commands = group->has_replay_commands || !result.command.empty();
}

void ResultSummary::add_skipped_rows(const std::map<std::string, Index>& rows) {
  for (const auto& [reason, count] : rows) {
    skip_counts[reason] += count;
    skipped_count += count;
    skipped_row_count += count;
  }
}

void ResultSummary::add_triage_result(const CaseResult& failure,
                                      const TriageResult& triage_result) {
  FailureGroup* group = find_verdict_group(failure.verdict);
  if (group == nullptr) {
    return;
  }
  const std::optional<FailingCondition> condition =
      triage_result.condition ? triage_result.condition : group->get_smallest_failure().condition;
  if (!group->triage_result ||
      has_lower_cost(triage_result.test_case, group->triage_result->test_case)) {
    group->example = failure;
    group->triage_result = triage_result;
  }
  group->triage_result->condition = condition;
  merge_duplicate_group(group - groups.data());
}

void ResultSummary::merge_duplicate_group(std::size_t index) {
  FailureGroup& group = groups[index];
  const auto duplicate = std::ranges::find_if(groups, [&](const FailureGroup& other) {
    return &other != &group && are_duplicate_groups(other, group);
  });
  if (duplicate == groups.end()) {
    return;
  }
  const auto condition = duplicate->triage_result->condition ? duplicate->triage_result->condition
                                                             : group.triage_result->condition;
  if (duplicate->triage_result->verdict.cause.empty() &&
      duplicate->triage_result->test_case == group.triage_result->test_case) {
    duplicate->triage_result = group.triage_result;
  }
  duplicate->triage_result->condition = condition;
  for (const auto& [symptom, count] : group.symptom_counts) {
    duplicate->symptom_counts[symptom] += count;
  }
  duplicate->profile.add_case(group.profile);
  duplicate->has_replay_commands = duplicate->has_replay_commands || group.has_replay_commands;
  duplicate->new_failure_count += group.new_failure_count;
  group = {};
  for (auto& [key, group_index] : group_indices_) {
    group_index = group_index == index ? duplicate - groups.begin() : group_index;
  }
}

FailureGroup* ResultSummary::find_group(const GroupKey& key) {
  const auto found = group_indices_.find(key);
  return found == group_indices_.end() ? nullptr : &groups[found->second];
}

std::vector<std::size_t> ResultSummary::rank_groups(std::size_t max_count) const {
  std::vector<std::size_t> indices(groups.size());
  std::ranges::iota(indices, 0);
  std::erase_if(indices,
                [&](std::size_t index) { return groups[index].profile.get_case_count() == 0; });
  std::ranges::stable_sort(indices, std::greater{}, [&](std::size_t index) {
    return std::pair(groups[index].new_failure_count > 0, groups[index].profile.get_case_count());
  });
  indices.resize(std::min(indices.size(), max_count));
  return indices;
}

std::optional<std::size_t> ResultSummary::find_next_unshrunk_group() const {
  for (const std::size_t index : rank_groups(kMaxListedGroups)) {
    if (!groups[index].triage_result) {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace gemmcheck
