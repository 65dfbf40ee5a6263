// Infers the cause of an incorrect result. Each hypothesis is a mutated call; if evaluating it on
// the same buffers reproduces the observed values, it is reported as the likely cause.
#pragma once

#include <span>
#include <string>

#include "check/workload.hpp"

namespace gemmcheck {

struct ElementMismatch {
  Index product;
  Index row;
  Index column;
  double bound;  // error bound; 0 for exact data
};

inline constexpr std::string_view kDroppedTailCause = "the tail of k is dropped";

inline constexpr std::string_view kOutOfBoundsReadCause = "memory outside A or B is read";

// Whether `cause` names a fault that has no effect on `call`, as an ignored offset that is 0.
bool is_cause_inapplicable(std::string_view cause, const Gemm& call);

// Returns an empty string if no hypothesis reproduces all `mismatches`.
std::string diagnose_mismatches(const GemmWorkload& workload, const std::vector<HostBuffer>& after,
                                std::span<const ElementMismatch> mismatches);

}  // namespace gemmcheck
