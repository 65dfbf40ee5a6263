// The cost model. It uses no measured time, so plans and shards are identical on every machine. The
// unit is roughly one second on two cores with a fast GEMM and a warm kernel cache.
#pragma once

#include "case/capabilities.hpp"

namespace gemmcheck {

double estimate_seconds(const Case& test_case);
// Of all launches of a described kernel; 0 for any other implementation.
double count_work_items(const Case& test_case, const PlannerHints& hints);

// Includes the cost of scratch memory and of surplus work-items. `capabilities` must support
// `test_case`.
double estimate_seconds(const Case& test_case, const Capabilities& capabilities);

// Returns the time that a very slow but correct implementation might take, excluding compilation.
double estimate_worst_case_seconds(const Case& test_case);

// Returns the peak host memory needed to check `test_case`.
double estimate_host_bytes(const Case& test_case);

}  // namespace gemmcheck
