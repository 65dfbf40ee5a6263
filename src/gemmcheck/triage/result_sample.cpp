#include "triage/result_sample.hpp"

#include <utility>

namespace gemmcheck {
namespace {

constexpr Index kSampleSize = 4096;

// Reservoir sampling.
template <typename Item>
void add_to_sample(std::vector<Item>& sample, Index& count, RandomGenerator& random, Item item) {
  if (count < kSampleSize) {
    sample.push_back(std::move(item));
  } else if (const Index slot = random.draw_integer(0, count); slot < kSampleSize) {
    sample[slot] = std::move(item);
  }
  ++count;
}

}  // namespace

bool can_mask_wrong_term(const Case& test_case) {
  constexpr Index kMinElementCount = 16;
  return test_case.data == DataKind::zeros || test_case.data == DataKind::wide ||
         is_directed(test_case.data) || test_case.scale != ScaleMode::none ||
         (test_case.activation != ActivationFunction::none &&
          (test_case.m * test_case.n < kMinElementCount || test_case.data == DataKind::one_sign));
}

void ResultSample::sample_result(const CaseResult& result) {
  const auto& [test_case, verdict] = std::tie(result.test_case, result.verdict);
  if (test_case.scenario == CallScenario::queued ||
      test_case.scenario == CallScenario::concurrent) {
    return;  // the failing call may have had other sizes
  }
  if (result.is_new_failure()) {
    add_to_sample(
        failures_, failure_count_, random_,
        {test_case,
         {.outcome = verdict.outcome, .summary = verdict.summary, .cause = verdict.cause}});
  } else if (verdict.outcome == TestOutcome::pass && test_case.scenario == CallScenario::plain &&
             test_case.path.empty() && test_case.special == SpecialValue::none &&
             !can_mask_wrong_term(test_case)) {
    // Only passes with the default scenario, path and special values are kept. A condition cannot
    // refer to a scenario, a path or a data kind, so it could not explain a pass that is due to
    // one.
    add_to_sample(passes_, pass_count_, random_, test_case);
  }
}

}  // namespace gemmcheck
