// The strict pass alone, without output, for commands that recommend something: `tune` and `init`.
#pragma once

#include <optional>
#include <string>

#include "plan/plan.hpp"
#include "results/result.hpp"
#include "triage/known_failures.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

struct StrictCheckOptions {
  TargetConfig setup;
  CaseSelection selection{.tier = Tier::short_, .is_smoke = false};
  KnownFailures known_failures{};
  // If true, a failure other than a finding counts only if its case passes on the setup's device.
  bool ignores_ordinary_failures = false;
};

struct StrictCheckResult {
  std::optional<CaseResult> failure{};  // the first
  std::string device{};                 // of the failure, as for --device
  StrictGaps gaps{};
};

// Runs the strict pass of the selection until its first failure. Throws an InputError, a SetupError
// or Interrupted.
StrictCheckResult run_strict_check(const StrictCheckOptions& options);

}  // namespace gemmcheck
