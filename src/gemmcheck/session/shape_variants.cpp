#include "session/shape_variants.hpp"

#include <numeric>
#include <set>

#include "case/geometry.hpp"
#include "case/strict_profiles.hpp"
#include "plan/variants.hpp"
#include "search/mutator.hpp"
#include "session/strict/requests.hpp"
#include "support/errors.hpp"

namespace gemmcheck {
namespace {

constexpr std::size_t kProbeCount = 3;

// The probes of a size have equal remainders and lie between two powers of two, so that a choice
// among a few kernels does not distinguish them. The second series is for an upper limit on the
// size.
constexpr std::pair<Index, Index> kFirstSizesAndSteps[] = {{259, 64}, {17, 4}};

std::vector<Case> make_size_probes(CaseMutator& mutator, const Case& smallest, FieldId size) {
  const Index multiple = get_variable_value(smallest, size);
  for (const auto& [first, step] : kFirstSizesAndSteps) {
    std::vector<Case> probes;
    for (Index value = round_up(first, multiple); probes.size() < kProbeCount;
         value += std::lcm(step, multiple)) {
      const std::optional<Case> probe = mutator.change_field(smallest, size, value);
      if (!probe || get_variable_value(*probe, size) != value) {
        break;
      }
      probes.push_back(*probe);
    }
    if (probes.size() == kProbeCount) {
      return probes;
    }
  }
  return {};
}

// Returns nullopt if the function does not run on the worker's profile.
std::optional<std::vector<Expression>> probe_compiled_sizes(Worker& worker) {
  const Capabilities& capabilities = worker.get_target().capabilities;
  const std::vector<GemmType> types = capabilities.interface.get_available_types();
  if (types.empty()) {
    return std::nullopt;
  }
  const CaseSelection any_case;
  CaseMutator mutator(capabilities, {.type = types.front()}, any_case);
  const std::optional<Case> smallest = mutator.make_minimal_case();
  std::vector<Expression> sizes;
  bool has_run = false;
  for (const FieldId size : kSizes) {
    std::set<std::uint64_t> source_digests;
    std::size_t compiling_count = 0;
    for (const Case& probe :
         smallest ? make_size_probes(mutator, *smallest, size) : std::vector<Case>()) {
      worker.start_job(make_coverage_job(probe));
      const auto [verdict, response] = worker.finish_with_value();
      const std::size_t previous_count = source_digests.size();
      for (const LaunchCoverage& launch : decode_launch_coverage(response)) {
        source_digests.insert(launch.source_digest);
      }
      if (is_fatal(verdict.outcome)) {
        return sizes;  // the run itself reports this
      }
      has_run = has_run || !source_digests.empty() || verdict.outcome == TestOutcome::pass;
      if (source_digests.size() == previous_count) {
        break;
      }
      ++compiling_count;
    }
    if (compiling_count == kProbeCount) {
      sizes.push_back(make_shape_option(size));
    }
  }
  return has_run ? std::optional(sizes) : std::nullopt;
}

}  // namespace

std::vector<Expression> detect_compiled_sizes(const Worker& primary) {
  const LoadedTarget& target = primary.get_target();
  TargetConfig setup = primary.get_setup();
  // A process that has used OpenCL cannot fork a worker, and a simulator hides the strict device.
  if (!target.is_host_function || setup.in_process || !target.simulator.empty()) {
    return {};
  }
  std::vector<std::string> profiles = target.capabilities.hints.target_profiles;
  if (target.is_strict) {
    profiles = {setup.device};
  } else if (profiles.empty()) {
    profiles.assign(std::begin(kStrictProfiles), std::end(kStrictProfiles));
  }
  for (const std::string& profile : profiles) {
    setup.device = profile;
    try {
      Worker worker(setup, make_coverage_handler());
      if (std::optional<std::vector<Expression>> sizes = probe_compiled_sizes(worker)) {
        return std::move(*sizes);
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the strict pass reports these
    } catch (const SetupError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  return {};
}

}  // namespace gemmcheck
