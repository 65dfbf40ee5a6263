// The strict pass: a source of jobs for the workers of the strict profiles, one job at a time.
//
// Each target, a type with a path, is searched on the first profile that runs it. Every further
// profile reruns a few of its cases as probes, and has a search of its own only if their code,
// sub-group size or launch sizes differ, or if its limits admit other cases. It also retries the
// cases that no profile has run yet.
//
// A selection that is not a tier has no search: the pass replays a sample of its cases instead.
#pragma once

#include <deque>
#include <generator>
#include <map>
#include <set>

#include "plan/variants.hpp"
#include "search/case_sample.hpp"
#include "search/search.hpp"
#include "session/source.hpp"
#include "session/strict/profiles.hpp"
#include "session/strict/requests.hpp"

namespace gemmcheck {

class StrictPass {
 public:
  // Adds the workers to `runner`, whose first worker is the implementation under test. A `budget`
  // in seconds shortens the search of a longer tier. Only shard 0 of a tier has jobs.
  StrictPass(JobRunner& runner, const CaseSelection& selection, std::optional<double> budget = {});
  StrictPass(const StrictPass&) = delete;
  StrictPass& operator=(const StrictPass&) = delete;

  bool has_jobs() const { return selection_.shard.index == 0; }
  // If true, offer_case() must receive all cases before the first call of get_next_job().
  bool replays_cases() const { return replayed_cases_.has_value(); }
  // Takes a case that has passed on the device under test.
  void offer_case(const Case& test_case);

  // Returns nullopt unless the next job is for this worker, and the last one has been processed.
  std::optional<WorkerJob> get_next_job(std::size_t worker_index);
  // Returns whether to record `result`. A case that did not run is retried or becomes a gap, and a
  // replayed case is recorded only at its first failure.
  bool process_result(CaseResult& result);

  // The summary names the profiles that passed and failed. It is empty until the pass has ended.
  SourceReport make_report(bool has_run_failed) const;

 private:
  struct UncheckedCase {
    Case test_case;
    std::string cause;
  };
  struct ProbeCase {
    Case test_case;
    bool uses_sub_groups;
  };
  // The kernels, sub-group sizes and launch sizes of one case.
  using LaunchSignature = std::vector<std::tuple<std::uint64_t, Index, std::vector<Index>>>;

  struct SearchTarget {
    CaseConstraints constraints;
    bool has_launched = false;
    bool has_run = false;         // with or without a launch
    bool has_multiplied = false;  // a case that reads A and B has run
    std::set<std::uint64_t> code_digests{};
    std::vector<ProbeCase> probes{};  // the first case of each kernel
    std::vector<Case> failures{};     // the first of each summary
    std::set<std::string> failure_summaries{};
    std::vector<UncheckedCase> unchecked_cases{};
    std::string skip_reason{};  // of the last case that the implementation or the host skipped
    // The first profile on which each signature was searched.
    std::map<LaunchSignature, const StrictProfile*> searched_signatures{};
    std::set<const StrictProfile*> searched_profiles{};
    std::set<const StrictProfile*> failed_profiles{};
    CostPredictor cost_predictor{};  // of the first search
    Index max_buffer_bytes = 0;      // among the profiles of its searches
  };

  struct ProbeResults {
    std::vector<std::pair<Case, SearchFeedback>> differing_cases{};
    std::optional<Case> equivalent_case{};  // the first that ran as on an earlier profile
    bool has_new_case = false;              // one that no earlier profile ran
  };

  // The outcome of the last job.
  struct JobOutcome {
    SearchFeedback feedback{};
    std::optional<std::string> unchecked_cause{};
    std::string summary{};  // of a failure or of another skip
  };

  bool has_case_filter() const;
  bool supports_target(const StrictProfile& profile, const CaseConstraints& target) const;
  const Capabilities& get_capabilities(const StrictProfile& profile) const;
  std::vector<CaseConstraints> select_targets(const CaseSelection& selection,
                                              const Capabilities& capabilities) const;
  void add_targets(const StrictProfile& profile);
  std::vector<Case> list_seeds(const SearchTarget& target, CaseMutator& mutator) const;
  SearchBudget get_target_budget(const SearchTarget& target) const;

  std::generator<Case> generate_cases();
  std::generator<Case> generate_profile_cases(const StrictProfile& profile);
  std::generator<Case> search_first_profile(SearchTarget& target, const StrictProfile& profile);
  std::optional<Case> find_newly_admitted_case(const SearchTarget& target,
                                               CaseMutator& mutator) const;
  std::generator<Case> run_probes(SearchTarget& target, const StrictProfile& profile,
                                  std::size_t& remaining_probe_count, ProbeResults& results);
  std::generator<Case> search_further_profile(SearchTarget& target, const StrictProfile& profile,
                                              std::size_t& remaining_probe_count);
  // Yields `cases`, and passes the outcome of each to `search` and to `target`.
  std::generator<Case> run_search(std::generator<Case> cases, CoverageSearch& search,
                                  SearchTarget& target, bool is_first_search);
  const StrictProfile* find_equivalent_profile(SearchTarget& target) const;
  // Returns whether the case launched a kernel that is new to `target`.
  bool record_outcome(const Case& test_case, SearchTarget& target);
  void add_unchecked_case(const Case& test_case, SearchTarget& target) const;
  void add_target_gap(const StrictProfile& profile, std::string_view cause);
  void collect_gaps();
  std::string describe_profiles() const;

  JobRunner& runner_;
  const CaseSelection selection_;
  std::optional<CaseSample> replayed_cases_;  // nullopt for a tier
  const std::optional<double> budget_seconds_;
  const LoadedTarget& primary_target_;
  const std::vector<StrictProfile> profiles_;
  VariantSelection variants_;
  std::deque<SearchTarget> targets_;
  std::size_t initial_target_count_ = 0;  // on the first profile that has any

  std::generator<Case> cases_;
  std::optional<std::ranges::iterator_t<std::generator<Case>>> next_case_;
  const StrictProfile* current_profile_ = nullptr;
  bool is_job_running_ = false;
  bool is_repeating_case_ = false;
  JobOutcome outcome_;

  bool has_ended_ = false;
  std::unordered_set<std::uint64_t> checked_cases_;  // by hash_case()
  std::unordered_set<std::uint64_t> failed_cases_;   // among the replayed ones
  std::optional<Case> last_launched_case_;           // on the current profile
  std::set<const StrictProfile*> checked_profiles_;
  std::set<const StrictProfile*> failed_profiles_;
  LineCoverage line_coverage_;
  StrictGaps gaps_;
};

}  // namespace gemmcheck
