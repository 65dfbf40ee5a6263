#include "plan/emulated.hpp"

#include <algorithm>
#include <map>

#include "case/geometry.hpp"
#include "plan/cost.hpp"

namespace gemmcheck {
namespace {

// For SHORT, MEDIUM and FULL. The strict device runs about 30 million FMAs per second.
constexpr std::array kEmulatedFmaBudgets{60e6, 600e6, 6e9};
constexpr std::array kEmulatedCaseBudgets{800.0, 5000.0, 40'000.0};

// The search of the strict pass has the large lds, offsets and strides.
constexpr Index kMaxEmulatedBufferBytes = Index{16} << 20;

// Assumes a tile of 16 x 16 x 16.
double count_padded_fmas(const Case& test_case) {
  const auto pad_size = [](Index size) { return to_double(round_up(size + 1, 16)); };
  return pad_size(test_case.m) * pad_size(test_case.n) * pad_size(test_case.k) *
         to_double(test_case.get_product_count()) * (is_complex(test_case.type) ? 4 : 1);
}

// A kernel with a work-group for each element of C spends most of its time on starting and
// synchronizing work-items.
double count_equivalent_fmas(const Case& test_case, const PlannerHints& hints) {
  constexpr double kFmasPerWorkItem = 16;
  return count_padded_fmas(test_case) + kFmasPerWorkItem * count_work_items(test_case, hints);
}

}  // namespace

void keep_smallest_cases(std::vector<PlannedCase>& cases, Tier tier, const PlannerHints& hints) {
  struct CaseUsage {
    double fraction;  // of the budget
    std::size_t index;
  };
  std::map<std::string_view, std::vector<CaseUsage>> usages_by_reason;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (const Case& test_case = cases[index].test_case;
        get_max_buffer_bytes(test_case) <= kMaxEmulatedBufferBytes) {
      usages_by_reason[cases[index].reason].push_back(
          {.fraction = std::max(
               count_equivalent_fmas(test_case, hints) / kEmulatedFmaBudgets[get_tier_index(tier)],
               1 / kEmulatedCaseBudgets[get_tier_index(tier)]),
           .index = index});
    }
  }
  // Max-min fairness: the next case is that of the reason which would then have used the least.
  struct RankedCase {
    double reason_fraction;
    CaseUsage usage;
  };
  std::vector<RankedCase> ranked_cases;
  for (auto& [reason, usages] : usages_by_reason) {
    std::ranges::stable_sort(usages, {}, &CaseUsage::fraction);
    double reason_fraction = 0;
    for (const CaseUsage& usage : usages) {
      reason_fraction += usage.fraction;
      ranked_cases.push_back({.reason_fraction = reason_fraction, .usage = usage});
    }
  }
  std::ranges::stable_sort(ranked_cases, {}, &RankedCase::reason_fraction);
  std::vector<std::size_t> kept_indices;
  double total_fraction = 0;
  for (const RankedCase& ranked_case : ranked_cases) {
    total_fraction += ranked_case.usage.fraction;
    if (total_fraction <= 1) {
      kept_indices.push_back(ranked_case.usage.index);
    }
  }
  std::ranges::sort(kept_indices);
  for (std::size_t index = 0; index < kept_indices.size(); ++index) {
    cases[index] = cases[kept_indices[index]];
  }
  cases.resize(kept_indices.size());
}

}  // namespace gemmcheck
