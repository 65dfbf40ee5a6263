#include "search/case_sample.hpp"

#include <algorithm>
#include <ranges>

#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "search/cost_predictor.hpp"

namespace gemmcheck {
namespace {

constexpr std::size_t kMaxSampleSize = 4096;
// About 256 x 256 x 256.
constexpr double kMaxSampledSeconds = 0.6;
constexpr Index kMaxSampledBufferBytes = Index{16} << 20;

double predict_unmeasured_seconds(const Case& test_case) {
  return CostPredictor().predict_seconds(test_case);
}

bool has_type_and_path(const CaseConstraints& target, const Case& test_case) {
  return target.type == test_case.type && target.path == test_case.path;
}

}  // namespace

void CaseSample::offer_case(const Case& test_case) {
  ++offered_count_;
  if (predict_unmeasured_seconds(test_case) <= kMaxSampledSeconds &&
      get_max_buffer_bytes(test_case) <= kMaxSampledBufferBytes) {
    cases_.emplace(hash_case(test_case), test_case);
  }
  if (cases_.size() > kMaxSampleSize) {
    cases_.erase(std::prev(cases_.end()));
  }
}

std::vector<CaseConstraints> CaseSample::list_targets() const {
  std::vector<CaseConstraints> targets;
  for (const Case& test_case : cases_ | std::views::values) {
    if (std::ranges::none_of(targets, [&](const CaseConstraints& target) {
          return has_type_and_path(target, test_case);
        })) {
      targets.push_back({.type = test_case.type, .path = test_case.path});
    }
  }
  return targets;
}

std::vector<Case> CaseSample::list_cases(const CaseConstraints& target,
                                         const Capabilities& capabilities) const {
  std::vector<Case> cases;
  std::ranges::copy_if(
      cases_ | std::views::values, std::back_inserter(cases), [&](const Case& test_case) {
        return has_type_and_path(target, test_case) && !get_skip_reason(test_case, capabilities);
      });
  if (!cases.empty()) {
    std::swap(cases.front(), *std::ranges::min_element(cases, {}, predict_unmeasured_seconds));
  }
  return cases;
}

}  // namespace gemmcheck
