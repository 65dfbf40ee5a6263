// A bounded sample of a user's cases, for the strict pass to replay. It depends only on the set of
// cases, and not on their order.
#pragma once

#include <map>
#include <vector>

#include "plan/generator.hpp"

namespace gemmcheck {

class CaseSample {
 public:
  // Ignores a case that is too large for the strict device.
  void offer_case(const Case& test_case);
  Index get_offered_count() const { return offered_count_; }

  // The distinct pairs of a type and a path.
  std::vector<CaseConstraints> list_targets() const;

  // The supported cases of `target`: the cheapest, and then the others in a pseudorandom order.
  std::vector<Case> list_cases(const CaseConstraints& target,
                               const Capabilities& capabilities) const;

 private:
  std::map<std::uint64_t, Case> cases_;  // those with the smallest hash_case()
  Index offered_count_ = 0;
};

}  // namespace gemmcheck
