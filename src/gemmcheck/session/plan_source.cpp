#include "session/plan_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "plan/cost.hpp"
#include "plan/partition.hpp"
#include "plan/strategies/generate.hpp"
#include "report/console.hpp"
#include "support/strings.hpp"
#include "triage/failure_triage.hpp"
#include "worker/memory.hpp"

namespace gemmcheck {
namespace {

std::string format_plan_title(const CaseSelection& selection) {
  if (!selection.is_tier_selection()) {
    return selection.tier ? fmt::format("your cases, filtered as {}", to_string(*selection.tier))
                          : "your cases";
  }
  const char* const smoke_suffix =
      kIsSmokeBuild ? ", lean because this is a debug or sanitizer build" : ", lean";
  return fmt::format("tier {}{}", to_string(selection.tier.value_or(Tier::short_)),
                     selection.is_smoke ? smoke_suffix : "");
}

std::string describe_compiled_sizes(std::span<const Expression> sizes) {
  return sizes.empty() ? ""
                       : fmt::format(
                             "the function compiles a program for each {}, so the number of shapes "
                             "is limited\n",
                             fmt::join(sizes | std::views::transform(&Expression::get_text), ", "));
}

PlanSummary summarize_plan(const Plan& plan, const CaseSelection& selection) {
  return {.title = format_plan_title(selection),
          .digest = fmt::format("{:016x}", plan.digest),
          .total_case_count = plan.total,
          .shard = selection.shard,
          .case_count = std::ssize(plan.cases),
          .dropped_counts = plan.dropped,
          .unsupported_counts = plan.unsupported,
          .generated_counts = plan.generated,
          .skipped_row_counts = plan.skipped_rows};
}

}  // namespace

bool is_emulated_tier(const CaseSelection& selection, const Worker& primary) {
  return primary.get_target().is_strict && selection.is_tier_selection() && !selection.is_smoke &&
         !explain_missing_strict_pass(primary);
}

PlanSource::PlanSource(PlanOptions options, JobRunner& runner)
    : options_(std::move(options)),
      capabilities_(runner.get_workers().front().get_target().capabilities),
      primary_worker_count_(runner.get_primary_worker_count()),
      scope_(capabilities_),
      partitions_(runner.get_partition_count()) {
  const Worker& primary = runner.get_workers().front();
  CaseSelection& selection = options_.selection;
  selection.is_emulated = options_.has_strict_pass && is_emulated_tier(selection, primary);
  if (selection.is_tier_selection()) {
    variant_notice_ = describe_compiled_sizes(runner.apply_compiled_sizes());
  }
  plan_ = make_plan(selection, capabilities_);
  fmt::print(stderr, "{}", plan_.assumptions);
  for (const PlannedCase& planned : plan_.cases) {
    if (selection.is_manually_authored()) {
      require_host_memory(planned.test_case);
    }
  }
  // The strict pass alone must not pass a run that has no case for the device under test.
  const bool tests_device = plan_.total > 0 || primary.get_target().is_strict;
  // Only the strict pass notices that a host function launches no kernel.
  const bool has_nothing_to_replay =
      !selection.is_tier_selection() &&
      (plan_.cases.empty() || (primary.get_target().is_strict && !runner.has_replaced_device() &&
                               !primary.get_target().is_host_function));
  if (options_.has_strict_pass && tests_device && !has_nothing_to_replay) {
    strict_notice_ = explain_missing_strict_pass(primary).value_or("");
    if (strict_notice_.empty()) {
      strict_pass_ = std::make_unique<StrictPass>(runner, selection, options_.budget);
    }
  }
}

RunMetadata PlanSource::get_metadata() const {
  PlanSummary plan = summarize_plan(plan_, options_.selection);
  plan.has_strict_search = strict_pass_ != nullptr && strict_pass_->has_jobs();
  std::string heading = strict_notice_ + variant_notice_;
  for (const auto& [type, reason] : capabilities_.interface.unavailable_types) {
    heading += fmt::format("no type {}: {}\n", to_string(type), reason);
  }
  heading += fmt::format("{}: {}, seed {}\n", plan.format_shard_title(),
                         format_count(plan.case_count, "case"), options_.seed);
  return {{.seed = options_.seed, .plan = plan}, heading};
}

void PlanSource::prepare_jobs(RecordedCases recorded, ProgressReporter& progress) {
  const std::vector<std::size_t> partition_indices =
      assign_partitions(plan_.cases, capabilities_, partitions_.size());
  std::set<ProgramKey> programs;
  for (std::size_t index = 0; index < plan_.cases.size(); ++index) {
    const PlannedCase& planned = plan_.cases[index];
    if (recorded.empty() || recorded.extract(hash_case(planned.test_case)).empty()) {
      partitions_[partition_indices[index]].push_back(planned);
      progress.add_expected_case(
          planned.test_case,
          programs.insert(get_program_key(planned.test_case, capabilities_)).second);
    } else {
      scope_.add_executed_case(planned.test_case);
      if (strict_pass_) {
        strict_pass_->offer_case(planned.test_case);
      }
    }
    if (planned.reason == kSeededStrategyName) {
      seed_dependent_cases_.insert(hash_case(planned.test_case));
    }
  }
  recorded_strict_cases_ = std::move(recorded);
}

std::optional<WorkerJob> PlanSource::get_next_job(const ProgressReporter& progress,
                                                  std::size_t worker_index) {
  if (is_strict_worker(worker_index)) {
    const bool is_deferred =
        (options_.defers_strict_pass || strict_pass_->replays_cases()) && running_job_count_ > 0;
    return is_deferred ? std::nullopt : strict_pass_->get_next_job(worker_index);
  }
  std::optional<WorkerJob> job = get_next_planned_job(progress, worker_index);
  running_job_count_ += job ? 1 : 0;
  return job;
}

std::optional<WorkerJob> PlanSource::get_next_planned_job(const ProgressReporter& progress,
                                                          std::size_t worker_index) {
  if (options_.budget) {
    return get_next_job_within_budget(*options_.budget, progress);
  }
  std::deque<PlannedCase>& pending = partitions_[worker_index % partitions_.size()];
  if (pending.empty()) {
    return std::nullopt;
  }
  WorkerJob job{pending.front().test_case};
  pending.pop_front();
  return job;
}

// A large case must not starve the others, and the cost model may be inaccurate for it. So it runs
// in plan order only if its predicted time is below kMaxPredictedFraction of `budget`, and is
// cancelled after kMaxElapsedFraction. Otherwise it is deferred to the end of the run.
std::optional<WorkerJob> PlanSource::get_next_job_within_budget(double budget,
                                                                const ProgressReporter& progress) {
  constexpr double kMaxPredictedFraction = 0.05;
  constexpr double kMaxElapsedFraction = 0.25;
  std::deque<PlannedCase>& pending = partitions_.front();
  while (!pending.empty() || !deferred_.empty()) {
    if (pending.empty()) {
      pending.push_back(deferred_.extract(deferred_.begin()).mapped());
    }
    const PlannedCase planned = pending.front();
    pending.pop_front();
    const double remaining_seconds = budget - progress.get_checking_seconds();
    const double cost = estimate_seconds(planned.test_case);
    const double predicted = progress.predict_seconds(planned.test_case);
    WorkerJob job{planned.test_case};
    if (predicted >= remaining_seconds) {
      ++over_budget_counts_[std::string(planned.reason)];
    } else if (cost <= kLargeCaseSeconds) {
      return job;
    } else if (pending.empty() ||
               (predicted < kMaxPredictedFraction * budget && cost < deferral_cost_threshold_)) {
      job.budget_seconds = pending.empty()
                               ? remaining_seconds
                               : std::min(remaining_seconds, kMaxElapsedFraction * budget);
      return job;
    } else {
      deferred_.emplace(cost, planned);
    }
  }
  return std::nullopt;
}

bool PlanSource::process_result(CaseResult& result) {
  if (is_strict_worker(result.worker_index)) {
    if (!strict_pass_->process_result(result)) {
      return false;
    }
    scope_.add_executed_case(result.test_case);
    return recorded_strict_cases_.extract(hash_case(result.test_case)).empty();
  }
  --running_job_count_;
  if (result.verdict.outcome != TestOutcome::skip) {
    scope_.add_executed_case(result.test_case);
  }
  if (result.verdict.outcome == TestOutcome::pass && strict_pass_) {
    strict_pass_->offer_case(result.test_case);
  }
  result.is_seed_dependent = seed_dependent_cases_.contains(hash_case(result.test_case));
  if (!result.verdict.is_over_budget) {
    return true;
  }
  // A case that is up to kMargin times cheaper is also likely to be cancelled.
  constexpr double kMargin = 4;
  deferral_cost_threshold_ =
      std::min(deferral_cost_threshold_, estimate_seconds(result.test_case) / kMargin);
  ++over_budget_counts_[result.verdict.summary];
  return false;
}

bool PlanSource::is_empty_shard() const {
  return plan_.cases.empty() && plan_.total > 0;
}

ShrunkFailure PlanSource::shrink_failure(const CaseResult& failure, Worker& worker,
                                         const KnownFailures& known_failures, double seconds) {
  return {failure, triage_failure(worker, failure, known_failures, seconds)};
}

SourceReport PlanSource::make_strict_report(const ResultSummary& result_summary) const {
  return strict_pass_ ? strict_pass_->make_report(result_summary.failed_count > 0) : SourceReport();
}

SourceReport PlanSource::make_report(const ResultSummary& result_summary,
                                     StopReason stop_reason) const {
  if (stop_reason == StopReason::none && plan_.total == 0 && result_summary.get_case_count() == 0 &&
      options_.selection.is_tier_selection()) {
    fmt::print(stderr, "no case of this tier has the fields and sizes that were requested\n");
  }
  const std::string budget_note =
      fmt::format("the budget allowed {} of {} cases ({:.3g}%)\n",
                  result_summary.get_planned_case_count(), plan_.cases.size(),
                  100 * to_double(result_summary.get_planned_case_count()) /
                      to_double(std::ssize(plan_.cases)));
  const std::string summary =
      (is_over_budget() ? budget_note : "") + scope_.describe_scope(plan_.variants);
  const std::string over_budget = describe_total("left out for the budget", over_budget_counts_);
  SourceReport report = make_strict_report(result_summary);
  report.summary = summary + report.summary;
  if (options_.selection.is_tier_selection()) {
    report.details +=
        describe_plan(plan_) + over_budget + describe_missed_kernels(result_summary, capabilities_);
  } else {  // a user-supplied case is never omitted silently
    report.summary = describe_plan(plan_) + report.summary;
    report.details += over_budget;
  }
  return report;
}

}  // namespace gemmcheck
