// The `gemmcheck tune` command.
#pragma once

#include "case/target.hpp"
#include "plan/plan.hpp"
#include "triage/known_failures.hpp"

namespace gemmcheck {

struct TuneOptions {
  TargetConfig setup;
  CaseSelection selection;  // without cases, one large square case
  KnownFailures known_failures;
  double budget_seconds;    // for the search
  std::string output_path;  // for clgemm's tuning file; empty for none
  bool has_strict_pass;     // for the best candidate
};

// Returns the exit status. Throws an InputError, a SetupError or Interrupted.
int run_tuning(const TuneOptions& options);

}  // namespace gemmcheck
