#include "session/fuzzing/trial_triage.hpp"

#include <algorithm>

#include "device/checker.hpp"
#include "fuzz/reduce.hpp"
#include "triage/failure_triage.hpp"

namespace gemmcheck::fuzz {
namespace {

// Requests that a worker apply `steps` to the job's case and check the resulting calls.
struct TransformRequest {
  // Each step is its transformation's index in the table, and its arguments.
  std::vector<std::pair<std::size_t, StepArguments>> steps;

  FuzzTrial make_trial(const Case& base) const {
    FuzzTrial trial{base};
    for (const auto& [index, arguments] : steps) {
      trial.steps.push_back({&get_transformations()[index], arguments});
    }
    return trial;
  }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TransformRequest, steps)

}  // namespace

WorkerJob make_trial_job(const FuzzTrial& trial, std::vector<Case> calls) {
  TransformRequest transform_request;
  for (const TransformationStep& step : trial.steps) {
    transform_request.steps.emplace_back(step.transformation - get_transformations().data(),
                                         step.arguments);
  }
  return {.test_case = trial.base,
          .request = trial.steps.empty() ? nlohmann::json() : nlohmann::json(transform_request),
          .calls = std::move(calls)};
}

FuzzTrial get_result_trial(const CaseResult& result) {
  return result.request.is_null()
             ? FuzzTrial{result.test_case}
             : result.request.get<TransformRequest>().make_trial(result.test_case);
}

RequestHandler make_trial_handler() {
  return make_request_handler<TransformRequest>([](WorkloadChecker& checker, const Case& base,
                                                   const TransformRequest& transform_request) {
    return checker.check_workload(to_workload(build_variant(transform_request.make_trial(base))));
  });
}

TrialFailure triage_trial(Worker& worker, const TrialFailure& failure,
                          const KnownFailures& known_failures, double seconds) {
  const TestOutcome outcome = failure.verdict.outcome;
  FailureReplayer replayer(worker, outcome, seconds);
  if (!replayer.reproduces_in_new_process(make_trial_job(failure.trial))) {
    return {failure.trial, failure.verdict, false};
  }

  // Trials share a process, so a failure may depend on earlier trials. If the reduced trial passes
  // in a new process, reduction restarts, and each change is confirmed in a new process.
  for (const bool isolates_each_trial : {false, true}) {
    const auto still_fails = [&](const FuzzTrial& trial, const MetamorphicVariant& variant) {
      const auto is_known = [&](const Case& call) {
        return known_failures.is_expected_failure(call, outcome);
      };
      const WorkerJob job = make_trial_job(trial);
      return !check_variant_support(variant, worker.get_target().capabilities) &&
             std::ranges::none_of(variant.to_cases(), is_known) &&
             replayer.reproduces_failure(job) &&
             is_same_failure_kind(replayer.get_last_verdict(), failure.verdict) &&
             (!isolates_each_trial || replayer.reproduces_in_new_process(job));
    };
    const FuzzTrial reduced =
        reduce_trial(failure.trial, still_fails, replayer.make_shrink_options());
    if (replayer.reproduces_in_new_process(make_trial_job(reduced))) {
      Verdict verdict = replayer.get_last_verdict();
      verdict.cause = validate_cause(replayer, failure.trial.base, verdict.cause);
      return {reduced, verdict};
    }
  }
  return {failure.trial, failure.verdict, false};
}

}  // namespace gemmcheck::fuzz
