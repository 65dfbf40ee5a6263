#include "search/targets.hpp"

#include <algorithm>
#include <map>

#include "plan/paths.hpp"

namespace gemmcheck {
namespace {

// For SHORT, MEDIUM and FULL.
constexpr std::array<SearchBudget, 3> kTierSearchBudgets{
    {{.seconds = 2, .case_count = 800, .min_case_count = 32},
     {.seconds = 20, .case_count = 4000, .min_case_count = 320},
     {.seconds = 200, .case_count = 30'000, .min_case_count = 3200}}};
constexpr std::array<std::size_t, 3> kTierProbeCounts{2, 16, 1024};
constexpr double kSmokeBudgetFactor = 1.0 / 8;

bool is_target_selected(const CaseSelection& selection, const CaseConstraints& target) {
  Case test_case;
  test_case.type = target.type.value_or(GemmType::s);
  test_case.path = target.path;
  return matches_axis(selection.axes, FieldId::type, test_case) &&
         matches_axis(selection.axes, FieldId::path, test_case);
}

}  // namespace

Tier get_search_tier(const CaseSelection& selection) {
  return selection.is_smoke ? Tier::short_ : selection.tier.value_or(Tier::short_);
}

std::vector<CaseConstraints> select_search_targets(const CaseSelection& selection,
                                                   const Capabilities& capabilities) {
  const ForcedPathSet paths(capabilities, /*uses_all_types=*/true);
  std::vector<CaseConstraints> targets;
  std::map<std::string, int> use_counts;  // of each path
  const auto get_use_count = [&](const CaseConstraints& target) -> int& {
    return use_counts[target.path.c_str()];
  };
  for (const GemmType type : capabilities.interface.get_available_types()) {
    const auto is_excluded = [&](const CaseConstraints& target) {
      return target.type != type || !is_target_selected(selection, target);
    };
    std::vector<CaseConstraints> candidates = paths.get_constraint_sets();
    std::erase_if(candidates, is_excluded);
    if (const CaseConstraints unforced{.type = type};
        candidates.empty() && !is_excluded(unforced)) {
      candidates.push_back(unforced);
    }
    std::ranges::stable_sort(candidates, {}, get_use_count);
    for (const CaseConstraints& candidate : candidates) {
      if (get_search_tier(selection) != Tier::short_ || &candidate == candidates.data() ||
          get_use_count(candidate) == 0) {
        targets.push_back(candidate);
        ++get_use_count(candidate);
      }
    }
  }
  return targets;
}

SearchBudget get_search_budget(const CaseSelection& selection, std::optional<double> max_seconds) {
  const SearchBudget budget = kTierSearchBudgets[get_tier_index(get_search_tier(selection))];
  const double seconds = std::clamp(max_seconds.value_or(budget.seconds * 2) / 2,
                                    kTierSearchBudgets.front().seconds, budget.seconds);
  return budget.scale_by(selection.is_smoke ? kSmokeBudgetFactor : seconds / budget.seconds);
}

Index get_strided_matrix_count(const CaseSelection& selection) {
  return get_search_tier(selection) == Tier::short_ ? 2 : 3;
}

std::size_t get_max_probe_count(const CaseSelection& selection) {
  return kTierProbeCounts[get_tier_index(get_search_tier(selection))];
}

}  // namespace gemmcheck
