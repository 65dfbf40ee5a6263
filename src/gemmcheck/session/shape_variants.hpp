// A host function may generate a program for each shape, as tinygrad does. Its sizes are then build
// options, and a plan limits their values like those of any other (see plan/variants.hpp).
#pragma once

#include <vector>

#include "worker/worker.hpp"

namespace gemmcheck {

// Returns those of m, n and k for which similar values all launch different programs on a strict
// device. No time is measured, so the result is the same on every machine. It is empty unless the
// worker's implementation is a host function.
std::vector<Expression> detect_compiled_sizes(const Worker& primary);

}  // namespace gemmcheck
