#include "plan/partition.hpp"

#include <algorithm>
#include <map>

#include "case/geometry.hpp"
#include "plan/cost.hpp"
#include "plan/load_balancer.hpp"

namespace gemmcheck {
namespace {

// Between the time to load a program from a driver's cache and the time to compile one.
constexpr double kSecondsPerProgram = 0.2;
// Exceeds the memory use of the largest case in SHORT.
constexpr double kMaxConcurrentCaseBytes = 384e6;

struct ProgramCases {
  double seconds = kSecondsPerProgram;
  std::vector<std::size_t> case_indices{};
};

// A path that the implementation may select automatically shares a program with unforced cases.
ProgramKey get_partition_key(const Case& test_case, const Capabilities& capabilities) {
  ProgramKey key = get_program_key(test_case, capabilities);
  if (std::ranges::any_of(capabilities.hints.paths, [&](const KernelPath& path) {
        return path.is_automatic && path.type == test_case.type &&
               path.name == test_case.path.to_string_view();
      })) {
    std::get<std::string>(key).clear();
  }
  return key;
}

// Returns the groups in order of decreasing cost.
std::vector<ProgramCases> group_by_program(std::span<const PlannedCase> cases,
                                           const Capabilities& capabilities) {
  std::map<ProgramKey, std::size_t> program_indices;
  std::vector<ProgramCases> programs;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const Case& test_case = cases[index].test_case;
    if (estimate_host_bytes(test_case) > kMaxConcurrentCaseBytes) {
      continue;
    }
    const std::size_t program_index =
        program_indices
            .try_emplace(get_partition_key(test_case, capabilities), program_indices.size())
            .first->second;
    programs.resize(program_indices.size());
    programs[program_index].seconds += estimate_seconds(test_case);
    programs[program_index].case_indices.push_back(index);
  }
  std::ranges::stable_sort(programs, std::greater(), &ProgramCases::seconds);
  return programs;
}

}  // namespace

ProgramKey get_program_key(const Case& test_case, const Capabilities& capabilities) {
  return {test_case.type, std::string(test_case.path.to_string_view()),
          capabilities.hints.build_options.empty()
              ? BuildVariant()
              : capabilities.hints.get_variant(apply_base_offsets(test_case))};
}

std::vector<std::size_t> assign_partitions(std::span<const PlannedCase> cases,
                                           const Capabilities& capabilities,
                                           std::size_t worker_count) {
  std::vector<std::size_t> partitions(cases.size());
  if (worker_count == 1) {
    return partitions;
  }
  LoadBalancer balancer(worker_count);
  for (const ProgramCases& program : group_by_program(cases, capabilities)) {
    const std::size_t partition = balancer.assign_job(program.seconds);
    for (const std::size_t index : program.case_indices) {
      partitions[index] = partition;
    }
  }
  std::map<GemmType, std::size_t> last_index_by_type;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (const Case& test_case = cases[index].test_case; test_case.path.empty()) {
      last_index_by_type[test_case.type] = index;
    }
  }
  for (const auto& [type, index] : last_index_by_type) {
    partitions[index] = 0;
  }
  return partitions;
}

}  // namespace gemmcheck
