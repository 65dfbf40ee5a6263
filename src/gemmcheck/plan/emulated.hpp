// The plan of a tier that runs only on the strict device, which is about 1000 times slower than a
// CPU runtime. It has the smallest cases of each of the tier's strategies.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace gemmcheck {

// Removes cases until each PlannedCase::reason is within its share of the budget for `tier`.
void keep_smallest_cases(std::vector<PlannedCase>& cases, Tier tier, const PlannerHints& hints);

}  // namespace gemmcheck
