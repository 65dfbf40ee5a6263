// Partitions a plan among the workers of one device, so that they compile in parallel. All cases of
// a program go to one partition, in plan order. So no program is compiled twice, and a fault that
// depends on an earlier call of the same type is still triggered.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "plan/plan.hpp"

namespace gemmcheck {

// Identifies what an implementation probably compiles separately: type, forced path and variant.
using ProgramKey = std::tuple<GemmType, std::string, BuildVariant>;
ProgramKey get_program_key(const Case& test_case, const Capabilities& capabilities);

// Returns each case's partition index, below `worker_count`.
//
// Partition 0 also gets the cases with high memory use, so that no two run concurrently, and the
// last case of each type, so that one process exposes a program cache that confuses two types.
std::vector<std::size_t> assign_partitions(std::span<const PlannedCase> cases,
                                           const Capabilities& capabilities,
                                           std::size_t worker_count);

}  // namespace gemmcheck
