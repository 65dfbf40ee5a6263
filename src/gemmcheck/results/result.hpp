// The result of one case, as input to the reports.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "case/case.hpp"
#include "check/verdict.hpp"

namespace gemmcheck {

// The causes for which the strict device did not check what it should have, one line each. A run
// with a gap cannot pass.
using StrictGaps = std::set<std::string>;

struct CaseResult {
  Case test_case;
  Verdict verdict;
  double seconds = 0;
  std::string known_reason{};        // the reason, if this is a known failure
  std::string agreement{};           // with the second reference, if there is one
  std::size_t worker_index = 0;      // the worker that ran the case
  std::vector<Case> predecessors{};  // of a failure: the preceding cases in its process
  // The next two are set only if the case does not fully specify the job, as for a fuzz trial.
  nlohmann::json request{};  // as in WorkerJob
  std::string command{};     // the shell command that reproduces the failure

  bool is_seed_dependent = false;  // a plan with another seed would not contain the case
  bool is_strict = false;          // the case belongs to the strict pass
  nlohmann::json response{};       // the worker's response to `request`

  bool is_new_failure() const { return verdict.has_failed() && known_reason.empty(); }
};

// Whether a failure reproduces in a new process: always, only after its predecessors
// (order_dependent), or not reliably (flaky).
enum class Reproducibility : std::uint8_t { always, flaky, order_dependent };

constexpr std::string_view get_enum_names(Reproducibility reproducibility) {
  switch (reproducibility) {
    case Reproducibility::always: return "always";
    case Reproducibility::flaky: return "flaky";
    case Reproducibility::order_dependent: return "order-dependent";
  }
  return {};
}

// An expression that holds for the failing cases of a group, and its negation.
struct FailingCondition {
  std::string text;
  std::string negation;

  bool operator==(const FailingCondition&) const = default;
};

// The result of shrinking and rerunning a failure.
struct TriageResult {
  Case test_case;  // the smallest case that fails in the same way
  Verdict verdict;
  Reproducibility reproducibility = Reproducibility::always;
  std::string notes{};  // indented text, for the console
  std::optional<FailingCondition> condition{};
};

// An original failure and the result of its triage.
struct ShrunkFailure {
  CaseResult failure;
  TriageResult triage_result;
};

}  // namespace gemmcheck
