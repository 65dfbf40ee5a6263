#include "bench/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/candidates.hpp"
#include "bench/hill_climbing.hpp"
#include "case/constraint_solver.hpp"
#include "case/io/text.hpp"
#include "impl/clgemm_tuning.hpp"
#include "plan/grid.hpp"
#include "report/console.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr Index kDefaultExtent = 1024;  // m = n = k of the default benchmark case

// The best of many noisy timings is biased, so the top candidates are re-timed with more rounds.
constexpr Index kSearchRoundCount = 2;
constexpr Index kFinalRoundCount = 7;
constexpr std::size_t kFinalistCount = 3;
// A smaller speedup is within the measurement noise of an idle machine.
constexpr double kMinSpeedup = 1.02;

constexpr std::size_t kMaxPrintedCandidates = 10;

// Parameters that affect the same cases. Each group is searched independently.
struct ParameterGroup {
  std::vector<TunableParameter> parameters;
  std::vector<WorkerJob> jobs;
};

std::vector<PlannedCase> select_benchmark_cases(CaseSelection selection,
                                                const Capabilities& capabilities) {
  if (selection.is_tier_selection()) {
    selection.file = make_square_cases(capabilities, {kDefaultExtent});
  }
  const Plan plan = make_plan(selection, capabilities);
  fmt::print(stderr, "{}", describe_import(plan));
  return plan.cases;
}

std::vector<TunableParameter> select_tunable_parameters(const Case& test_case,
                                                        const Verdict& verdict,
                                                        const Capabilities& capabilities) {
  std::vector<TunableParameter> relevant;
  std::ranges::copy_if(
      capabilities.hints.parameters, std::back_inserter(relevant),
      [&](const TunableParameter& parameter) {
        return parameter.choices.size() > 1 &&
               parameter.type.value_or(test_case.type) == test_case.type &&
               (parameter.path.empty() || verdict.kernels.starts_with(parameter.path + "/"));
      });
  return relevant;
}

// Covers the edge tiles, transposes and scalars that the timed cases may lack, for the group's type
// and path.
CaseSelection make_smoke_selection(const ParameterGroup& group) {
  const TunableParameter& first_parameter = group.parameters.front();
  std::vector<CommandLineFlag> flags{{"scenario", "plain"}};
  if (first_parameter.type) {
    flags.push_back({"type", to_string(*first_parameter.type)});
  }
  if (!first_parameter.path.empty()) {
    flags.push_back({"path", first_parameter.path});
  }
  return {.axes = parse_axes(flags), .is_smoke = true};
}

std::string describe_candidate(const TuningCandidate& candidate) {
  return candidate.rejection_reason.empty()
             ? fmt::format("{:6.2f}x  {}", candidate.speedup, candidate.overrides)
             : fmt::format("rejected {}\n             {}", candidate.overrides,
                           candidate.rejection_reason);
}

void sort_by_speedup(std::vector<TuningCandidate>& candidates) {
  std::ranges::stable_sort(candidates, std::greater{}, &TuningCandidate::speedup);
}

std::vector<TuningCandidate> search_parameters(CandidateEvaluator& evaluator,
                                               const ParameterGroup& group, double seconds) {
  HillClimbingSearch hill_climber(group.parameters);
  ParameterValues best = hill_climber.get_initial_values();
  double best_speedup = 1;
  std::vector<TuningCandidate> evaluated;
  for (const Clock::time_point start = Clock::now();
       evaluated.empty() || get_elapsed_seconds(start) < seconds;) {
    const std::optional<ParameterValues> values = hill_climber.get_next_candidate(best);
    if (!values) {
      break;
    }
    const TuningCandidate& candidate = evaluated.emplace_back(
        evaluator.evaluate_candidate(hill_climber.format_overrides(*values),
                                     make_smoke_selection(group), group.jobs, kSearchRoundCount));
    fmt::print(stderr, "{:4.0f}% {}\n", std::min(100.0, 100 * get_elapsed_seconds(start) / seconds),
               describe_candidate(candidate));
    if (candidate.speedup > best_speedup) {
      std::tie(best, best_speedup) = std::tie(*values, candidate.speedup);
    }
  }
  sort_by_speedup(evaluated);
  return evaluated;
}

void print_ranking(std::span<const TuningCandidate> evaluated) {
  std::size_t printed_count = 0;
  for (const TuningCandidate& candidate : evaluated) {
    if (!candidate.rejection_reason.empty() || printed_count++ < kMaxPrintedCandidates) {
      fmt::print("  {}\n", describe_candidate(candidate));
    }
  }
}

// SHORT's strict pass has only some pairs of type and path, and MEDIUM's has all.
CaseSelection make_strict_selection(const ParameterGroup& group) {
  if (group.parameters.front().path.empty()) {
    return {.tier = Tier::short_, .is_smoke = false};
  }
  return {.tier = Tier::medium, .axes = make_smoke_selection(group).axes, .is_smoke = false};
}

std::string format_candidate_name(const TuningCandidate& candidate) {
  return candidate.overrides.empty() ? "the baseline parameters" : candidate.overrides;
}

// Selects the fastest candidate of a group that is correct.
class WinnerSelector {
 public:
  WinnerSelector(CandidateEvaluator& evaluator, const ParameterGroup& group, bool has_strict_pass)
      : evaluator_(evaluator), group_(group), has_strict_pass_(has_strict_pass) {}

  // `ranked` is sorted by speedup. The baseline parameters win unless a correct candidate is
  // faster, or they are incorrect themselves. Returns nullopt if nothing is correct. The selection
  // ends at a candidate with a gap in its strict pass, since the next one is likely to have the
  // same.
  std::optional<TuningCandidate> select_winner(std::span<const TuningCandidate> ranked) {
    if (auto winner = select_faster_candidate(ranked)) {
      return winner;
    }
    if (auto baseline = verify_candidate("")) {
      return baseline;
    }
    for (const TuningCandidate& candidate : ranked) {
      if (!is_rejected(candidate)) {
        if (auto winner = verify_candidate(candidate.overrides)) {
          return winner;
        }
      }
    }
    return std::nullopt;
  }

  bool is_rejected(const TuningCandidate& candidate) const {
    return !candidate.rejection_reason.empty() || failed_overrides_.contains(candidate.overrides);
  }

 private:
  // The fastest correct candidate whose speedup is reproduced when re-timed.
  std::optional<TuningCandidate> select_faster_candidate(std::span<const TuningCandidate> ranked) {
    const CaseSelection checks = make_smoke_selection(group_);
    while (!ranked.empty() && ranked.front().speedup >= kMinSpeedup) {
      std::vector<TuningCandidate> finalists;
      for (; !ranked.empty() && ranked.front().speedup >= kMinSpeedup &&
             finalists.size() < kFinalistCount;
           ranked = ranked.subspan(1)) {
        finalists.push_back(evaluator_.evaluate_candidate(ranked.front().overrides, checks,
                                                          group_.jobs, kFinalRoundCount));
      }
      sort_by_speedup(finalists);
      fmt::print("timed again:\n");
      print_ranking(finalists);
      if (finalists.front().speedup < kMinSpeedup && finalists.front().rejection_reason.empty()) {
        break;
      }
      for (const TuningCandidate& finalist : finalists) {
        if (!finalist.rejection_reason.empty()) {
          failed_overrides_.insert(finalist.overrides);
        } else if (finalist.speedup >= kMinSpeedup) {
          if (auto winner = verify_candidate(finalist.overrides)) {
            return winner;
          }
        }
      }
    }
    return std::nullopt;
  }

  // Runs SHORT with its strict pass, and prints the outcome. Returns nullopt if a case fails.
  std::optional<TuningCandidate> verify_candidate(const std::string& overrides) {
    TuningCandidate candidate =
        evaluator_.evaluate_candidate(overrides, {.tier = Tier::short_, .is_smoke = false}, {}, 0);
    if (candidate.rejection_reason.empty() && has_strict_pass_) {
      candidate = evaluator_.check_on_strict_device(overrides, make_strict_selection(group_));
    }
    if (!candidate.rejection_reason.empty()) {
      fmt::print("fails SHORT: {}\n  rejected for {}\n", format_candidate_name(candidate),
                 candidate.rejection_reason);
      failed_overrides_.insert(overrides);
      return std::nullopt;
    }
    if (candidate.strict_gaps.empty()) {
      fmt::print("passes SHORT: {}\n", format_candidate_name(candidate));
    }
    return candidate;
  }

  CandidateEvaluator& evaluator_;
  const ParameterGroup& group_;
  bool has_strict_pass_;
  std::set<std::string> failed_overrides_;
};

}  // namespace

int run_tuning(const TuneOptions& options) {
  catch_interrupts();
  fmt::print("environment: {}\n", prepare_benchmark_environment());
  CandidateEvaluator evaluator(options.setup, options.known_failures);
  const LoadedTarget target = evaluator.get_target();
  fmt::print("{}\n", describe_target(target));

  std::map<std::string, ParameterGroup> groups;  // by the name of the first parameter
  for (const PlannedCase& planned :
       select_benchmark_cases(options.selection, target.capabilities)) {
    const WorkerJob job{.test_case = planned.test_case};
    const Verdict verdict = evaluator.check_baseline(job);
    if (verdict.outcome != TestOutcome::pass) {
      fmt::print("{} with the baseline parameters: {}: {}\n", format_case_line(job.test_case),
                 to_string(verdict.outcome), verdict.summary);
      if (verdict.has_failed()) {
        return kExitFailed;
      }
      continue;
    }
    if (const auto parameters =
            select_tunable_parameters(job.test_case, verdict, target.capabilities);
        !parameters.empty()) {
      groups.try_emplace(parameters.front().name, ParameterGroup{parameters, {}})
          .first->second.jobs.push_back(job);
    }
  }
  if (groups.empty()) {
    throw SetupError(
        "there is nothing to tune: no parameter that applies to the selected cases has more than "
        "one value");
  }

  std::vector<std::string> best_overrides;
  bool are_all_rejected = true;
  for (const auto& [name, group] : groups) {
    const std::vector<TuningCandidate> evaluated =
        search_parameters(evaluator, group, options.budget_seconds / to_double(std::ssize(groups)));
    fmt::print("\n{} on {}, with the speedup of each:\n",
               format_count(std::ssize(evaluated), "candidate"),
               format_count(std::ssize(group.jobs), "case"));
    print_ranking(evaluated);
    WinnerSelector selector(evaluator, group, options.has_strict_pass);
    const std::optional<TuningCandidate> winner = selector.select_winner(evaluated);
    if (!winner) {
      fmt::print("\nFAILED: every candidate was rejected, and so were the baseline parameters\n");
      return kExitFailed;
    }
    if (!winner->strict_gaps.empty()) {
      fmt::print(
          "\n{}INCOMPLETE: nothing is recommended, since the strict device did not check {}\n",
          render_for_terminal(describe_strict_gaps(winner->strict_gaps)),
          format_candidate_name(*winner));
      return kExitCannotRun;
    }
    if (!winner->overrides.empty()) {
      best_overrides.push_back(winner->overrides);
    }
    are_all_rejected =
        are_all_rejected && std::ranges::all_of(evaluated, [&](const TuningCandidate& candidate) {
          return selector.is_rejected(candidate);
        });
    std::fflush(stdout);
  }
  if (are_all_rejected) {
    fmt::print("\nnothing was found that is faster and right: every candidate was rejected\n");
    return kExitFailed;
  }
  if (!options.output_path.empty()) {
    save_clgemm_tuning(options.output_path, target.device, target.capabilities.hints.parameters,
                       best_overrides);
    fmt::print("\nwrote {}; set CLGEMM_TUNING to this path", options.output_path);
  }
  fmt::print("\n{}\n", best_overrides.empty()
                           ? "nothing was found that is faster and right"
                           : fmt::format("best: --override {}", join_strings(best_overrides, ",")));
  return kExitPassed;
}

}  // namespace gemmcheck
