// Infers a kernel's description by running candidates on small cases, each in a worker.
//
// At m = n = k the binding of the size arguments is irrelevant, so a square case first determines
// the launch, the layout and the transposes. Unequal sizes then distinguish m, n and k. The size
// multiples and the handling of zero scalars follow, and then the launch's dependence on each
// macro. The result gets the strict pass. Progress is printed to stderr.
#pragma once

#include <string>

#include "infer/candidate_description.hpp"
#include "session/strict_check.hpp"

namespace gemmcheck {

struct InferenceOptions {
  std::string sources;  // comma-separated paths
  std::string kernel{};
  std::string options{};  // for the compiler
  std::string device{};
  double budget_seconds = 0;  // applies separately to the square and the unequal-size search
  bool has_strict_pass = true;
};

struct InferenceResult {
  CandidateDescription candidate;
  bool is_verified = false;
  Index trial_count = 0;
  std::vector<std::string> other_kernels{};
  StrictCheckResult strict_check{};  // of a verified candidate
};

// Throws an InputError, a SetupError or Interrupted.
InferenceResult infer_description(InferenceOptions options);

}  // namespace gemmcheck
