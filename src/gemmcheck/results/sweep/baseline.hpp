// Compares a sweep with an earlier one. Cases are matched by hash, so that millions fit in memory.
//
// A case is *planned* if a sweep with any seed contains it, and such cases are matched regardless
// of their seeds. The failure of a planned case is new unless the case also fails in the baseline.
// Shards are assigned to different devices in each sweep, so the device is ignored, with one
// exception: a failure is also new if the case passed, and never failed, on the same device in the
// baseline.
//
// A failure is fixed only by a pass under the same checks. A real device does not detect what a
// strict device or a simulator does, so a pass on one is no evidence about a failure on the other.
//
// A verdict can change for two reasons without a change to the implementation:
//
// - With other input data, an incorrect sum can equal the correct one. Chance turns as many passes
//   into failures as failures into passes, and a regression does not. So data-dependent changes
//   count only if one direction is significantly more frequent than the other (McNemar's test).
// - The fuzzer's cases depend on the seed, and so does a part of FULL. The failure of such an
//   unplanned case is new only if no failure of the baseline has its outcome and a matching cause.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "results/journal/format.hpp"
#include "results/result_summary.hpp"

namespace gemmcheck {

// Counts failures, and stores the first kMaxListedCount for a report to list.
struct FailureList {
  static constexpr std::size_t kMaxListedCount = 200;

  struct ListedFailure {
    std::string summary;
    std::string command;
  };

  Index failure_count = 0;
  std::vector<ListedFailure> listed_failures;
  std::map<GroupKey, Index> counts_by_group;

  void add_failure(const CaseResult& result, const TestTarget& test_target);
  void add_failure(const FailureList& other);
};

struct BaselineDiff {
  FailureList new_failures;
  FailureList fixed_failures;
  FailureList unchanged_failures;
  // Baseline failures whose cases were skipped or absent, or may have passed due to other data.
  Index not_run_count = 0;
};

class SweepBaseline {
 public:
  // Call add_result() for every result of the earlier sweep, then compare() for the current one's.
  void add_result(const CaseResult& result, const TestTarget& test_target, bool is_planned);
  void compare_result(const CaseResult& result, const TestTarget& test_target, bool is_planned);

  BaselineDiff compute_diff() const;

 private:
  // A set of hashes that is sorted on the first lookup. All insertions must precede that lookup.
  class SortedHashSet {
   public:
    void add_hash(std::uint64_t hash) { hashes_.push_back(hash); }
    bool contains(std::uint64_t hash);

   private:
    std::vector<std::uint64_t> hashes_;
    bool is_sorted_ = false;
  };

  // A case that fails in the baseline.
  struct BaselineFailure {
    Index seed;
    bool depends_on_data;
    bool is_marginal;  // other input data is likely to mask the failure
    // Where it failed, and has not passed in the current sweep; see compute_checker_key().
    std::set<std::uint64_t> pending_checker_keys{};
    // The case's results in the current sweep:
    bool has_failed = false;
    bool has_same_data = false;
    bool is_same_build = false;
  };

  // Returns the list to which a failure of the current sweep belongs.
  FailureList& classify_failure(const CaseResult& result, const TestTarget& test_target,
                                bool is_planned);

  // State of the baseline. The keys are case hashes.
  std::unordered_map<std::uint64_t, BaselineFailure> failures_;
  std::vector<std::pair<std::uint64_t, FailureList::ListedFailure>>
      listed_failures_;  // first failures
  std::set<std::pair<TestOutcome, std::string>>
      failure_kinds_;  // outcomes and causes, without known failures
  std::set<std::uint64_t> builds_;
  SortedHashSet passed_;
  SortedHashSet passed_with_seed_;
  SortedHashSet passed_on_device_;
  SortedHashSet failed_on_device_;

  // State of the current sweep.
  BaselineDiff diff_;
  FailureList data_dependent_failures_;  // failures that the baseline's input data may have masked
  bool has_wrong_values_ = false;
};

}  // namespace gemmcheck
