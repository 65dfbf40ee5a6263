// A deterministic search for the cases of one type and path on one strict device, guided by the
// device's coverage. Its stages are:
//
//   ladders     double the sizes of the smallest case, alone and together, and try their neighbours
//   thresholds  cross the dispatch thresholds that the implementation declares for the path
//   goals       give each condition its other outcome, and each loop kTargetTripCount iterations
//   widths      take indices beyond 16 bits, and lds, offsets and strides as far as they can go
//   depths      repeat the loops under each outcome that has occurred only at a small k
//   mutations   change the sizes, storage, scalars, data and schedule of the corpus at random
//
// All times are modelled, so the same kernel gets the same cases on every machine.
#pragma once

#include <generator>
#include <unordered_set>

#include "search/cost_predictor.hpp"
#include "search/coverage_map.hpp"
#include "search/mutator.hpp"

namespace gemmcheck {

struct SearchBudget {
  double seconds;
  double case_count;
  // A kernel with a large tile computes all of it for the smallest case. So `seconds` is raised to
  // the time of this many such cases.
  double min_case_count;
  double single_size_seconds = 0;  // extra, for each case that takes one size beyond 2^15

  SearchBudget scale_by(double factor) const {
    return {.seconds = seconds * factor,
            .case_count = case_count * factor,
            .min_case_count = min_case_count * factor,
            .single_size_seconds = single_size_seconds * factor};
  }
};

struct SearchFeedback {
  bool has_run = false;  // false if the case was skipped or rejected, or ended its process
  bool has_failed = false;
  std::vector<LaunchCoverage> launches{};
};

// The consumer of a generator must call record_feedback() for each case before it takes the next.
class CoverageSearch {
 public:
  // `mutator` must outlive the search. `cost_predictor` may come from a search of a similar kernel.
  CoverageSearch(CaseMutator& mutator, SearchBudget budget, Index strided_matrix_count,
                 CostPredictor cost_predictor = {})
      : mutator_(mutator),
        budget_(budget),
        strided_matrix_count_(strided_matrix_count),
        cost_predictor_(std::move(cost_predictor)) {}

  const CostPredictor& get_cost_predictor() const { return cost_predictor_; }

  // Yields `seeds` regardless of their cost, and then the cases of all stages. The first seed is
  // the smallest case.
  std::generator<Case> generate_cases(std::vector<Case> seeds);

  // Yields those of `cases` that fit the budget, and no others.
  std::generator<Case> generate_listed_cases(std::vector<Case> cases);

  // The cheap steps of the ladders that start at `smallest`. They are not run.
  std::vector<Case> list_ladder_steps(const Case& smallest);

  // Yields only the large lds, offsets and strides whose buffer exceeds `min_buffer_bytes`.
  std::generator<Case> generate_span_cases(Case smallest, Index min_buffer_bytes);

  void record_feedback(const Case& test_case, const SearchFeedback& feedback);

 private:
  using DimensionSet = std::vector<FieldId>;
  struct SizeLadder {
    DimensionSet dimensions;
    std::optional<Case> last_step;  // nullopt once the ladder has ended
  };
  struct IndexTarget {
    DimensionSet dimensions;
    std::array<Index, 2> sizes;  // the second applies if the first takes too long
    Index batch_count = 1;
  };

  double get_used_fraction() const;
  void begin_stage(double budget_fraction) { stage_end_ = get_used_fraction() + budget_fraction; }
  bool has_stage_budget() const { return get_used_fraction() < stage_end_; }
  double predict_seconds(const Case& test_case) const;
  bool should_run(const Case& test_case, double max_seconds) const;
  std::optional<Case> scale_dimensions(const Case& parent, const DimensionSet& dimensions,
                                       Index factor, Index min_size = 1);
  std::vector<DimensionSet> list_dimension_sets() const;

  std::generator<Case> generate_ladders(Case smallest);
  std::generator<Case> generate_threshold_cases(Case smallest);
  std::generator<Case> generate_goal_cases();
  std::generator<Case> generate_loop_cases(CoverageSite site, double max_seconds);
  std::generator<Case> generate_large_loop_cases();
  std::generator<Case> generate_large_index_cases(Case smallest);
  std::generator<Case> generate_depth_cases();
  std::generator<Case> generate_mutations();

  CaseMutator& mutator_;
  SearchBudget budget_;
  Index strided_matrix_count_;  // the batch count of a case with a huge stride
  CoverageMap coverage_;
  CostPredictor cost_predictor_;
  std::unordered_set<std::uint64_t> executed_cases_;  // by hash_case()
  double used_seconds_ = 0;
  double stage_end_ = 1;         // as a fraction of the budget
  double min_case_seconds_ = 0;  // of the smallest case
  double max_case_seconds_ = 0;  // for any case but the few that need a large size
};

}  // namespace gemmcheck
