#include "results/sweep/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "results/command.hpp"

namespace gemmcheck {
namespace {

// The summary and command are stored for this many baseline failures, to be listed if they are
// fixed. Further failures are only counted.
constexpr std::size_t kMaxDescribedFailures = 100'000;

std::uint64_t compute_case_key(Case test_case, bool is_planned) {
  test_case.seed = is_planned ? 0 : test_case.seed;
  return hash_case(test_case);
}

std::uint64_t hash_strings(std::initializer_list<std::string_view> texts) {
  std::uint64_t hash = 0;
  for (const std::string_view text : texts) {
    hash = 31 * hash + std::hash<std::string_view>()(text);
  }
  return hash;
}

std::uint64_t compute_device_key(std::uint64_t key, const TargetIdentity& target) {
  return key ^ hash_strings({target.implementation, target.device});
}

// Equal for all real devices, and distinct for each strict device and simulator.
std::uint64_t compute_checker_key(const CaseResult& result, const TargetIdentity& target) {
  const bool is_strict = result.is_strict || target.platform == "clstrict";
  return hash_strings({is_strict ? target.device : "", target.simulator});
}

// Hashes everything that can change a verdict, except the input data.
std::uint64_t hash_build(const TestTarget& test_target) {
  const TargetIdentity& target = test_target.target;
  return hash_strings({target.content_hash, test_target.options, target.device, target.driver});
}

// Whether other input data is likely to mask the failure. An incorrect sum of small integers equals
// the correct one with probability at most 1/2, and the maximum rounding error varies by a small
// factor.
bool is_marginal_failure(const Verdict& verdict) {
  constexpr Index kMarginalElementLimit = 16;
  constexpr double kMarginalRatioLimit = 8;
  const Index count = std::max(verdict.mismatch_count, std::ssize(verdict.samples));
  return (count > 0 && count < kMarginalElementLimit) ||
         (verdict.error_ratio > 1 && verdict.error_ratio < kMarginalRatioLimit);
}

// Whether `flip_count` exceeds `reverse_flip_count` by three standard deviations. The false
// positive rate is about 0.1%.
bool is_significantly_greater(Index flip_count, Index reverse_flip_count) {
  return to_double(flip_count - reverse_flip_count) >
         3 * std::sqrt(to_double(flip_count + reverse_flip_count));
}

}  // namespace

void FailureList::add_failure(const CaseResult& result, const TestTarget& test_target) {
  const Verdict& verdict = result.verdict;
  ++failure_count;
  ++counts_by_group[make_group_key(verdict)];
  if (listed_failures.size() < kMaxListedCount) {
    listed_failures.push_back({verdict.summary, make_result_command(result, test_target.command)});
  }
}

void FailureList::add_failure(const FailureList& other) {
  failure_count += other.failure_count;
  for (const auto& [group, member_count] : other.counts_by_group) {
    counts_by_group[group] += member_count;
  }
  std::copy_n(other.listed_failures.begin(),
              std::min(other.listed_failures.size(), kMaxListedCount - listed_failures.size()),
              std::back_inserter(listed_failures));
}

bool SweepBaseline::SortedHashSet::contains(std::uint64_t hash) {
  if (!std::exchange(is_sorted_, true)) {
    std::ranges::sort(hashes_);
  }
  return std::ranges::binary_search(hashes_, hash);
}

void SweepBaseline::add_result(const CaseResult& result, const TestTarget& test_target,
                               bool is_planned) {
  const Verdict& verdict = result.verdict;
  const std::uint64_t key = compute_case_key(result.test_case, is_planned);
  if (!test_target.target.content_hash.empty()) {
    builds_.insert(hash_build(test_target));
  }
  // Without a plan, several jobs share a case, and one job's pass does not imply the others'.
  if (verdict.outcome == TestOutcome::pass && is_planned) {
    passed_.add_hash(key);
    passed_with_seed_.add_hash(hash_case(result.test_case));
    passed_on_device_.add_hash(compute_device_key(key, test_target.target));
  }
  if (!verdict.has_failed()) {
    return;
  }
  failed_on_device_.add_hash(compute_device_key(key, test_target.target));
  if (result.is_new_failure()) {
    failure_kinds_.emplace(verdict.outcome, verdict.cause);
  }
  const BaselineFailure failure{result.test_case.seed, verdict.outcome == TestOutcome::wrong,
                                is_marginal_failure(verdict)};
  const auto [entry, is_new] = failures_.emplace(key, failure);
  entry->second.pending_checker_keys.insert(compute_checker_key(result, test_target.target));
  if (is_new && listed_failures_.size() < kMaxDescribedFailures) {
    listed_failures_.push_back(
        {key, {verdict.summary, make_result_command(result, test_target.command)}});
  }
}

FailureList& SweepBaseline::classify_failure(const CaseResult& result,
                                             const TestTarget& test_target, bool is_planned) {
  const Verdict& verdict = result.verdict;
  const std::uint64_t key = compute_case_key(result.test_case, is_planned);
  const std::uint64_t device_key = compute_device_key(key, test_target.target);
  if (failures_.contains(key) &&
      (failed_on_device_.contains(device_key) || !passed_on_device_.contains(device_key))) {
    return diff_.unchanged_failures;
  }
  const bool is_same_build = builds_.contains(hash_build(test_target));
  const bool has_similar_failure = std::ranges::any_of(failure_kinds_, [&](const auto& kind) {
    return kind.first == verdict.outcome &&
           (is_planned || is_same_build || are_causes_compatible(kind.second, verdict.cause));
  });
  if (!is_planned) {
    return has_similar_failure ? diff_.unchanged_failures : diff_.new_failures;
  }
  const bool had_other_data =
      passed_.contains(key) && !passed_with_seed_.contains(hash_case(result.test_case));
  const bool may_depend_on_data = verdict.outcome == TestOutcome::wrong && has_similar_failure &&
                                  had_other_data && (is_same_build || is_marginal_failure(verdict));
  return may_depend_on_data ? data_dependent_failures_ : diff_.new_failures;
}

void SweepBaseline::compare_result(const CaseResult& result, const TestTarget& test_target,
                                   bool is_planned) {
  const TestOutcome outcome = result.verdict.outcome;
  has_wrong_values_ = has_wrong_values_ || outcome == TestOutcome::wrong;
  if (const auto found = failures_.find(compute_case_key(result.test_case, is_planned));
      found != failures_.end()) {
    BaselineFailure& baseline_failure = found->second;
    baseline_failure.has_failed = baseline_failure.has_failed || is_failure(outcome);
    if (outcome == TestOutcome::pass) {
      baseline_failure.pending_checker_keys.erase(compute_checker_key(result, test_target.target));
    }
    baseline_failure.has_same_data =
        baseline_failure.has_same_data || baseline_failure.seed == result.test_case.seed;
    baseline_failure.is_same_build =
        baseline_failure.is_same_build || builds_.contains(hash_build(test_target));
  }
  if (result.is_new_failure()) {
    classify_failure(result, test_target, is_planned).add_failure(result, test_target);
  }
}

BaselineDiff SweepBaseline::compute_diff() const {
  const auto now_passes = [](const BaselineFailure& baseline_failure) {
    return baseline_failure.pending_checker_keys.empty() && !baseline_failure.has_failed;
  };
  const auto may_depend_on_data = [&](const BaselineFailure& baseline_failure) {
    return now_passes(baseline_failure) && baseline_failure.depends_on_data &&
           !baseline_failure.has_same_data &&
           (has_wrong_values_ ? baseline_failure.is_same_build || baseline_failure.is_marginal
                              : baseline_failure.is_same_build && baseline_failure.is_marginal);
  };
  const Index data_dependent_pass_count = std::ranges::count_if(
      failures_, [&](const auto& entry) { return may_depend_on_data(entry.second); });
  const auto is_fixed = [&](const BaselineFailure& baseline_failure) {
    return now_passes(baseline_failure) &&
           (!may_depend_on_data(baseline_failure) ||
            is_significantly_greater(data_dependent_pass_count,
                                     data_dependent_failures_.failure_count));
  };

  BaselineDiff diff = diff_;
  (is_significantly_greater(data_dependent_failures_.failure_count, data_dependent_pass_count)
       ? diff.new_failures
       : diff.unchanged_failures)
      .add_failure(data_dependent_failures_);
  for (const auto& [key, baseline_failure] : failures_) {
    diff.fixed_failures.failure_count += is_fixed(baseline_failure) ? 1 : 0;
    diff.not_run_count += is_fixed(baseline_failure) || baseline_failure.has_failed ? 0 : 1;
  }
  for (const auto& [key, entry] : listed_failures_) {
    if (is_fixed(failures_.at(key)) &&
        diff.fixed_failures.listed_failures.size() < FailureList::kMaxListedCount) {
      diff.fixed_failures.listed_failures.push_back(entry);
    }
  }
  return diff;
}

}  // namespace gemmcheck
