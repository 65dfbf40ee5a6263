#include "bench/candidates.hpp"

#include <fmt/core.h>

#include "case/io/text.hpp"
#include "support/errors.hpp"

namespace gemmcheck {
namespace {

std::string format_rejection(const Verdict& verdict, const Case& test_case) {
  return fmt::format("{}: {}, at {}", to_string(verdict.outcome), verdict.summary,
                     format_case_line(test_case));
}

std::string get_first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace

CandidateEvaluator::CandidateEvaluator(const TargetConfig& baseline_setup,
                                       KnownFailures known_failures)
    : known_failures_(std::move(known_failures)) {
  workers_.emplace_back(baseline_setup, make_timing_handler());
}

TargetConfig CandidateEvaluator::make_setup(const std::string& overrides) const {
  TargetConfig setup = workers_.front().get_setup();
  if (!overrides.empty()) {
    setup.implementation.overrides.push_back(overrides);
  }
  return setup;
}

TuningCandidate CandidateEvaluator::check_on_strict_device(const std::string& overrides,
                                                           const CaseSelection& checks) const {
  const auto [failure, device, gaps] = run_strict_check(
      {.setup = make_setup(overrides), .selection = checks, .known_failures = known_failures_});
  if (!failure) {
    return {.overrides = overrides, .strict_gaps = gaps};
  }
  return {.overrides = overrides,
          .rejection_reason = fmt::format(
              "{} --device {}", format_rejection(failure->verdict, failure->test_case), device)};
}

std::string CandidateEvaluator::find_first_failure(const CaseSelection& checks) {
  Worker& worker = workers_.back();
  for (const PlannedCase& planned : make_plan(checks, worker.get_target().capabilities).cases) {
    const Verdict verdict = worker.run_job({.test_case = planned.test_case});
    if (verdict.has_failed() &&
        !known_failures_.is_expected_failure(planned.test_case, verdict.outcome)) {
      return format_rejection(verdict, planned.test_case);
    }
  }
  return {};
}

TuningCandidate CandidateEvaluator::evaluate_candidate(const std::string& overrides,
                                                       const CaseSelection& checks,
                                                       std::span<const WorkerJob> jobs,
                                                       Index round_count) {
  TuningCandidate candidate{overrides};
  std::vector<double> speedups;
  try {
    workers_.emplace_back(make_setup(overrides), make_timing_handler());
    candidate.rejection_reason = find_first_failure(checks);
    for (auto job = jobs.begin(); job != jobs.end() && candidate.rejection_reason.empty(); ++job) {
      const std::vector<TimingResult> timings =
          run_benchmark(workers_, std::array{*job, *job}, round_count);
      for (const TimingResult& timing : timings) {
        if (timing.verdict.outcome != TestOutcome::pass) {
          candidate.rejection_reason = format_rejection(timing.verdict, job->test_case);
        }
      }
      speedups.push_back(timings[0].seconds / timings[1].seconds);
    }
  } catch (const MacroOverrideError&) {
    throw;  // the parameter has no effect, so no ranking of its values would be valid
  } catch (const InputError& error) {
    candidate.rejection_reason = get_first_line(error.what());
  } catch (const SetupError& error) {
    candidate.rejection_reason = get_first_line(error.what());
  }
  if (workers_.size() > 1) {
    workers_.pop_back();
  }
  candidate.speedup = candidate.rejection_reason.empty() && !speedups.empty()
                          ? compute_geometric_mean(speedups)
                          : 0;
  return candidate;
}

}  // namespace gemmcheck
