// Aggregates a run's results. Memory use is independent of the number of results.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "results/profile.hpp"
#include "results/result.hpp"

namespace gemmcheck {

// The maximum number of failure groups that are shrunk and listed on the console.
inline constexpr std::size_t kMaxListedGroups = 10;

// Failures are grouped by their outcome, summary and likely cause.
using GroupKey = std::tuple<TestOutcome, std::string, std::string>;
GroupKey make_group_key(const Verdict& verdict);

// The failures with one key, and those of other keys that triage attributes to the same bug.
struct FailureGroup {
  CaseResult example;  // the cheapest to run
  CaseProfile profile{};
  std::optional<TriageResult> triage_result{};  // set once the example has been triaged
  Index new_failure_count = 0;                  // failures that are not in the baseline
  bool has_replay_commands = false;             // some failures have a CaseResult::command
  std::map<std::pair<TestOutcome, std::string>, Index>
      symptom_counts{};  // counts by outcome and summary

  // The smallest known case, with its verdict.
  TriageResult get_smallest_failure() const {
    return triage_result.value_or(TriageResult{example.test_case, example.verdict});
  }
};

struct ResultSummary {
  Index passed_count = 0;
  Index failed_count = 0;  // excluding known failures
  Index skipped_count = 0;
  Index skipped_row_count = 0;  // included in skipped_count: file rows that yielded no case
  std::map<std::string, Index> known_failure_counts;  // by reason
  std::map<std::string, Index> skip_counts;           // by reason
  std::map<std::string, Index> agreement_counts;      // with the second reference
  Index strict_case_count = 0;                        // of the strict pass
  StrictGaps strict_gaps;
  std::set<std::string, std::less<>> kernels;
  double max_error_ratio = 0;  // of error to bound, among the passes
  CaseProfile profile;         // of all cases that ran
  // In order of first occurrence. A group that has been merged into another remains, with no cases.
  std::vector<FailureGroup> groups;

  // The number of cases, whether they ran or were skipped.
  Index get_case_count() const {
    return profile.get_case_count() + skipped_count - skipped_row_count;
  }

  Index get_planned_case_count() const { return get_case_count() - strict_case_count; }

  // Whether the absence of failures is evidence: some case ran, and the strict pass has no gap.
  bool is_conclusive() const { return profile.get_case_count() > 0 && strict_gaps.empty(); }

  void add_case_result(const CaseResult& result);
  // `rows` is as in `Plan::skipped_rows`.
  void add_skipped_rows(const std::map<std::string, Index>& rows);

  // If several shards triage a group, the smallest result is kept. Two groups are merged if they
  // fail under the same condition, or shrink to the same command and cause.
  void add_triage_result(const CaseResult& failure, const TriageResult& triage_result);

  // Null if no such failure has been added.
  FailureGroup* find_group(const GroupKey& key);
  FailureGroup* find_verdict_group(const Verdict& verdict) {
    return find_group(make_group_key(verdict));
  }

  // The indices of up to `max_count` groups: first those with failures that are not in the
  // baseline, then by descending size.
  std::vector<std::size_t> rank_groups(std::size_t max_count = SIZE_MAX) const;

  // The index of the first listed group that has no triage result.
  std::optional<std::size_t> find_next_unshrunk_group() const;

 private:
  void merge_duplicate_group(std::size_t index);

  std::map<GroupKey, std::size_t> group_indices_;  // into `groups`
};

}  // namespace gemmcheck
