#include "session/strict/profiles.hpp"

#include <algorithm>

#include "case/strict_profiles.hpp"
#include "plan/plan.hpp"
#include "session/strict/requests.hpp"
#include "support/errors.hpp"
#include "worker/fallback.hpp"

namespace gemmcheck {
namespace {

std::vector<StrictProfile> select_profiles(const JobRunner& runner) {
  const Worker& primary = runner.get_workers().front();
  const LoadedTarget& target = primary.get_target();
  if (target.is_strict && !runner.has_replaced_device()) {
    return {{.name = primary.get_setup().device, .role = ProfileRole::required}};
  }
  std::vector<StrictProfile> profiles;
  const auto add_profile = [&](std::string_view name, ProfileRole role) {
    if (!std::ranges::contains(profiles, name, &StrictProfile::name)) {
      profiles.push_back({.name = std::string(name), .role = role});
    }
  };
  for (const std::string& name : target.capabilities.hints.target_profiles) {
    add_profile(name, ProfileRole::required);
  }
  if (!profiles.empty()) {
    return profiles;
  }
  const bool is_real_gpu = !target.is_strict && !target.is_cpu;
  const std::optional<std::string> gpu_profile =
      is_real_gpu ? find_gpu_profile(target.device, target.platform) : std::nullopt;
  if (gpu_profile || target.is_strict) {
    add_profile(gpu_profile.value_or(primary.get_setup().device), ProfileRole::optional);
  }
  for (const std::string_view name : kStrictProfiles) {
    add_profile(name, gpu_profile ? ProfileRole::fallback : ProfileRole::optional);
  }
  return profiles;
}

}  // namespace

std::optional<std::string> explain_missing_strict_pass(const Worker& primary) {
  if (primary.get_target().device.empty()) {
    return kNoSourceNotice;
  }
  if (!primary.get_target().simulator.empty()) {
    return "no strict pass: the simulator checks the kernels instead\n";
  }
  // A process that has used OpenCL cannot fork a worker.
  if (primary.get_setup().in_process) {
    return "no strict pass: --in-process implies --no-strict\n";
  }
  if (kIsSmokeBuild) {
    return "no strict pass: this is a debug or sanitizer build\n";
  }
  return std::nullopt;
}

std::vector<StrictProfile> open_strict_profiles(JobRunner& runner) {
  std::vector<StrictProfile> profiles = select_profiles(runner);
  TargetConfig setup = runner.get_workers().front().get_setup();
  setup.worker_count = 1;
  setup.is_device_optional = false;
  for (StrictProfile& profile : profiles) {
    setup.device = profile.name;
    try {
      profile.worker_index = runner.add_auxiliary_worker(setup, make_coverage_handler());
    } catch (const MacroOverrideError&) {
      throw;
    } catch (const std::runtime_error& error) {  // an InputError or a SetupError
      profile.error = summarize_error(error);
    }
  }
  return profiles;
}

}  // namespace gemmcheck
