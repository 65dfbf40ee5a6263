#include "triage/failure_triage.hpp"

#include <cstdlib>
#include <map>
#include <set>

#include "case/fields.hpp"
#include "case/geometry.hpp"
#include "check/diagnose.hpp"
#include "plan/cost.hpp"

namespace gemmcheck {
namespace {

// The timeouts of a small job while a hang is shrunk. That of a new process is longer, since it
// includes compilation.
constexpr double kHangSeconds = 1;
constexpr double kNewProcessHangSeconds = 8;

// The line numbers in a finding, from the strict device's "FILE:16:" and "at line 13", or from
// Oclgrind's "At line 13". The summary of a race has none, and its two accesses may be in either
// order.
std::set<long> parse_finding_lines(const Verdict& verdict) {
  constexpr std::string_view kLinePrefix = "t line ";
  const bool is_from_oclgrind = verdict.summary.starts_with("Oclgrind");
  const std::string text =
      is_from_oclgrind ? verdict.output.substr(0, verdict.output.find("\n\n\n")) : verdict.detail;
  std::set<long> lines;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const bool follows_prefix = std::string_view(text).substr(0, offset).ends_with(kLinePrefix);
    if (follows_prefix || (!is_from_oclgrind && offset > 0 && text[offset - 1] == ':')) {
      char* end = nullptr;
      const long number = std::strtol(&text[offset], &end, 10);
      if (number > 0 && (follows_prefix || *end == ':')) {
        lines.insert(number);
      }
    }
  }
  return lines;
}

// An incorrect cause can match a few wrong integers by chance. So if few elements are wrong, the
// case is rerun with other seeds, and the cause is decided by majority vote.
std::string confirm_cause(FailureReplayer& replayer, const Case& test_case,
                          const Verdict& verdict) {
  constexpr std::size_t kMaxAmbiguousElements = 3;
  constexpr Index kExtraSeedCount = 5;
  if (verdict.samples.empty() || verdict.samples.size() > kMaxAmbiguousElements) {
    return verdict.cause;
  }
  std::map<std::string, int> votes;
  for (Index seed_mask = 1; seed_mask <= kExtraSeedCount; ++seed_mask) {
    Case other = test_case;
    other.seed ^= seed_mask;
    if (replayer.reproduces_failure({other}) &&
        ++votes[replayer.get_last_verdict().cause] > kExtraSeedCount / 2) {
      return replayer.get_last_verdict().cause;
    }
  }
  return "";
}

// A shrink step with another kind of failure or an incompatible cause exposes a different bug, and
// is rejected. So is one that resets the field which `cause` names.
TriageResult find_smallest_failure(FailureReplayer& replayer, const CaseResult& failure,
                                   const std::string& cause, const KnownFailures& known_failures) {
  const auto contradicts_cause = [&](const std::string& other) {
    return !are_causes_compatible(cause, other);
  };
  std::vector<Case> steps;
  const auto accept_step = [&](const Case& candidate) {
    if (known_failures.is_expected_failure(candidate, failure.verdict.outcome) ||
        (failure.verdict.outcome == TestOutcome::wrong &&
         is_cause_inapplicable(cause, apply_base_offsets(candidate))) ||
        !replayer.reproduces_failure({candidate})) {
      return false;
    }
    const Verdict verdict = replayer.get_last_verdict();
    if (!is_same_failure_kind(verdict, failure.verdict) ||
        (contradicts_cause(verdict.cause) &&
         contradicts_cause(confirm_cause(replayer, candidate, verdict)))) {
      return false;
    }
    steps.push_back(candidate);
    return true;
  };
  shrink_case(failure.test_case, accept_step, replayer.make_shrink_options());
  // The steps shared a process, so a failure may have depended on earlier steps.
  for (std::size_t count = steps.size(); count > 0; count /= 2) {
    if (replayer.reproduces_in_new_process({steps[count - 1]}) &&
        is_same_failure_kind(replayer.get_last_verdict(), failure.verdict)) {
      return {steps[count - 1], replayer.get_last_verdict()};
    }
  }
  return {failure.test_case, failure.verdict};
}

}  // namespace

bool is_same_failure_kind(const Verdict& verdict, const Verdict& other) {
  return verdict.outcome == other.outcome && verdict.summary == other.summary &&
         (verdict.outcome != TestOutcome::crash || verdict.cause == other.cause) &&
         (verdict.outcome != TestOutcome::finding ||
          parse_finding_lines(verdict) == parse_finding_lines(other));
}

bool FailureReplayer::reproduces_failure(const WorkerJob& job) {
  return reproduces_within_timeout(job, kHangSeconds);
}

bool FailureReplayer::reproduces_in_new_process(const WorkerJob& job,
                                                std::span<const Case> predecessors) {
  worker_.stop_process();
  const Clock::time_point start = Clock::now();
  for (const Case& test_case : predecessors) {
    if (get_elapsed_seconds(start) < seconds_) {
      worker_.run_job({.test_case = test_case, .max_seconds = seconds_});
    }
  }
  return reproduces_within_timeout(job, kNewProcessHangSeconds);
}

bool FailureReplayer::reproduces_within_timeout(WorkerJob job, double hang_seconds) {
  const double limit = outcome_ == TestOutcome::hang ? hang_seconds : seconds_;
  job.max_seconds = limit + estimate_worst_case_seconds(job.test_case);
  verdict_ = worker_.run_job(job);
  return verdict_.outcome == outcome_;
}

ShrinkOptions FailureReplayer::make_shrink_options() const {
  return {.keeps_guard_page_adjacency = outcome_ == TestOutcome::crash,
          .has_time_remaining = [start = Clock::now(), limit = seconds_] {
            return get_elapsed_seconds(start) < limit;
          }};
}

// Validates the cause "the tail of k is dropped", which a race can mimic in a small case, by
// rerunning the case with k a multiple of the tile size. A kernel that omits the k remainder then
// passes, or omits terms again. Any other failure with the same outcome refutes the cause.
std::string validate_cause(FailureReplayer& replayer, const Case& test_case,
                           const std::string& cause) {
  constexpr Index kTileMultipleK = 768;  // a multiple of every 2^n and 3 * 2^n up to 384
  if (cause != kDroppedTailCause) {
    return cause;
  }
  FieldValues settings = get_relative_values(test_case);
  settings[get_field_index(FieldId::k)] = kTileMultipleK;
  const Case full_tile_case = resolve_case(settings);
  const bool is_refuted = !validate_case(full_tile_case) &&
                          replayer.reproduces_failure({full_tile_case}) &&
                          replayer.get_last_verdict().cause != kDroppedTailCause;
  return is_refuted ? "" : cause;
}

TriageResult triage_failure(Worker& worker, const CaseResult& failure,
                            const KnownFailures& known_failures, double seconds) {
  FailureReplayer replayer(worker, failure.verdict.outcome, seconds);
  if (!replayer.reproduces_in_new_process({failure.test_case})) {
    // Twice, since a flaky case can fail after its predecessors by chance.
    const bool needs_predecessors =
        !failure.predecessors.empty() &&
        replayer.reproduces_in_new_process({failure.test_case}, failure.predecessors) &&
        replayer.reproduces_in_new_process({failure.test_case}, failure.predecessors);
    return {failure.test_case, failure.verdict,
            needs_predecessors ? Reproducibility::order_dependent : Reproducibility::flaky};
  }

  const std::string cause = validate_cause(
      replayer, failure.test_case, confirm_cause(replayer, failure.test_case, failure.verdict));
  TriageResult triage_result = find_smallest_failure(replayer, failure, cause, known_failures);
  const Verdict verdict = triage_result.verdict;
  triage_result.verdict.cause = cause;
  // A stray write is shrunk regardless of the cause of the wrong values that accompany it.
  const bool is_cause_stale =
      verdict.outcome == TestOutcome::stray_write &&
      is_cause_inapplicable(cause, apply_base_offsets(triage_result.test_case));
  if ((cause.empty() || is_cause_stale) && triage_result.test_case != failure.test_case) {
    triage_result.verdict.cause = validate_cause(
        replayer, failure.test_case, confirm_cause(replayer, triage_result.test_case, verdict));
  }
  return triage_result;
}

}  // namespace gemmcheck
