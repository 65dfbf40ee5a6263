// What the strict pass searches: the types and paths of an implementation, and its budget for them.
#pragma once

#include <vector>

#include "search/search.hpp"

namespace gemmcheck {

Tier get_search_tier(const CaseSelection& selection);

// Returns the (type, path) pairs that `selection` compiles for a strict device. SHORT includes each
// type and each path once.
std::vector<CaseConstraints> select_search_targets(const CaseSelection& selection,
                                                   const Capabilities& capabilities);

// The budget of all targets together, on the first profile that runs them.
// The user's `max_seconds` reduces it, but not below that of SHORT.
SearchBudget get_search_budget(const CaseSelection& selection, std::optional<double> max_seconds);

// The number of matrices along a huge stride. With 3, the last offset overflows an int even though
// the stride does not.
Index get_strided_matrix_count(const CaseSelection& selection);

// The maximum number of kernels that are compiled for each further profile, to compare their code.
std::size_t get_max_probe_count(const CaseSelection& selection);

}  // namespace gemmcheck
