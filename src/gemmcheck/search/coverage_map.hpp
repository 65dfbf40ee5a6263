// The accumulated coverage of a search. It keeps a corpus of the cases that added coverage, and for
// each condition and loop the case that came closest to covering it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "case/field_id.hpp"
#include "case/launch_coverage.hpp"

namespace gemmcheck {

// A loop is covered at this trip count. A missing barrier needs the second iteration, and a wrong
// one between two buffers needs the third.
inline constexpr Index kTargetTripCount = 3;

// The index of a kernel, in order of first launch, and the index of a condition or loop in it.
using CoverageSite = std::pair<std::size_t, std::size_t>;

// A loop's trip count in one case, and the operands of its exit condition if it has one.
struct LoopObservation {
  Index trip_count;
  std::optional<std::pair<Index, Index>> exit_operands;

  bool operator==(const LoopObservation&) const = default;
};

struct CoverageSample {
  Case test_case;
  double seconds;
  std::map<CoverageSite, LoopObservation> loops;  // those that were reached
};

// A condition that has had only one outcome.
struct ConditionGoal {
  CoverageSite site;
  const CoverageSample* sample;  // the one whose operands were closest
  ConditionCoverage condition;   // in that sample
  // The fields whose value, or its remainder, was the left or right operand in every sample.
  std::vector<FieldId> left_fields;
  std::vector<FieldId> right_fields;
  int sample_count = 0;
  bool has_varying_operands = false;
};

// A loop that has had fewer than kTargetTripCount iterations.
struct LoopGoal {
  CoverageSite site;
  const CoverageSample* sample;  // the first with the highest trip count
};

class CoverageMap {
 public:
  void add_sample(const Case& test_case, double seconds, std::span<const LaunchCoverage> launches);

  // Null if the case has no sample. Samples remain valid for the lifetime of the map.
  const CoverageSample* find_sample(const Case& test_case) const;
  const std::vector<const CoverageSample*>& get_corpus() const { return corpus_; }

  // Each goal is returned once, and again if a later sample is closer to it.
  std::optional<ConditionGoal> take_condition_goal();
  std::optional<LoopGoal> take_loop_goal();

  bool is_condition_covered(CoverageSite site) const { return conditions_.at(site).is_covered; }

  // The cheapest sample in which each cooperative loop has repeated.
  std::vector<const CoverageSample*> list_cheapest_repeating_samples() const;
  // The samples of the outcomes that have never occurred together with all iterations of the
  // cooperative loops, cheapest first. Each is paired with a k that has had those iterations.
  std::vector<std::pair<const CoverageSample*, Index>> list_shallow_samples() const;
  // The uncovered loops with a barrier or a local store, whether or not they have been taken.
  std::vector<CoverageSite> list_uncovered_cooperative_loops() const;
  // Returns nullopt if the loop at `site` is covered.
  std::optional<LoopGoal> find_loop_goal(CoverageSite site) const;

 private:
  struct ConditionState {
    ConditionGoal goal;
    bool is_covered = false;
    bool is_pending = true;
    int attempt_count = 0;
  };
  struct LoopState {
    const CoverageSample* sample;
    Index trip_count;
    bool is_cooperative;
    bool is_pending = true;
  };

  // The cheapest sample with the highest sum of the trip counts of the cooperative loops.
  struct DeepestSample {
    const CoverageSample* sample = nullptr;
    Index depth = -1;

    void offer_sample(const CoverageSample& candidate, Index candidate_depth);
  };

  void add_depth(std::size_t kernel_index, const LaunchCoverage& launch,
                 const CoverageSample& sample);
  // These return whether the sample adds coverage.
  bool add_condition(CoverageSite site, const ConditionCoverage& condition,
                     const CoverageSample& sample);
  bool add_loops(std::size_t kernel_index, const LaunchCoverage& launch, CoverageSample& sample);

  std::unordered_map<std::uint64_t, CoverageSample> samples_;  // by hash_case()
  std::vector<const CoverageSample*> corpus_;
  std::map<std::uint64_t, std::size_t> kernel_indices_;  // by code digest
  std::map<CoverageSite, ConditionState> conditions_;
  std::map<CoverageSite, LoopState> loops_;
  std::map<CoverageSite, const CoverageSample*> cheapest_repeating_samples_;
  std::map<std::size_t, DeepestSample> deepest_by_kernel_;
  std::map<std::pair<CoverageSite, bool>, DeepestSample> deepest_by_outcome_;
  std::set<std::pair<CoverageSite, Index>> trip_counts_;
  // For each kernel, the combinations of the trip counts of its cooperative loops.
  std::set<std::pair<std::size_t, std::vector<Index>>> trip_count_tuples_;
};

}  // namespace gemmcheck
