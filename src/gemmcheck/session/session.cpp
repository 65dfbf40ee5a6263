#include "session/session.hpp"

#include <ranges>

#include "report/console.hpp"
#include "report/failure_text.hpp"
#include "results/command.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"
#include "triage/failure_triage.hpp"

namespace gemmcheck {
namespace {

// Timeouts for shrinking, per group and in total. Most failures shrink in well under a second.
constexpr double kShrinkSecondsPerGroup = 10;
constexpr double kShrinkSeconds = 30;

// The timeout for inferring the conditions of all groups. Only crashes and hangs approach it.
constexpr double kInferenceSeconds = 15;

}  // namespace

Session::Session(SessionOptions options)
    : options_(std::move(options)),
      recorder_(options_.record),
      runner_(options_.runner, [this](double seconds) { progress_.report_wait(seconds); }) {
  progress_.clear_line();
}

int Session::run_job_source(JobSource& source) {
  begin_run(source);
  run_jobs(source);
  return end_run(source);
}

void Session::begin_run(JobSource& source) {
  const RunMetadata metadata = source.get_metadata();
  header_ = metadata.header;
  result_summary_.add_skipped_rows(header_.plan.value_or(PlanSummary()).skipped_row_counts);
  std::string targets;
  const auto add_test_target = [&](const TargetConfig& setup, const LoadedTarget& target) {
    header_.test_targets.push_back(make_test_target(setup, target, options_.program));
    if (header_.test_targets.size() > runner_.get_primary_worker_count()) {
      header_.test_targets.back().strict_profile = setup.device;
    } else if (const std::string line = describe_target(target) + "\n"; !targets.contains(line)) {
      targets += line;
    }
  };
  for (const Worker& worker : runner_.get_workers()) {
    add_test_target(worker.get_setup(), worker.get_target());
  }
  for (const TargetConfig& setup : runner_.get_failed_setups()) {
    LoadedTarget target = runner_.get_workers().front().get_target();
    std::tie(target.device, target.platform, target.driver) = std::tuple(setup.device, "", "");
    add_test_target(setup, target);
  }
  progress_.start_reporting(runner_.get_primary_worker_count());
  source.prepare_jobs(recorder_.open_outputs(header_, result_summary_), progress_);
  is_resumed_ = result_summary_.get_case_count() > 0;

  progress_.clear_line();
  // Each strict profile has its own limits; those of the first are representative.
  for (const Worker& worker :
       runner_.get_workers() | std::views::take(runner_.get_primary_worker_count() + 1)) {
    const std::string& notices = worker.get_target().capabilities.limits.launch_notices;
    targets += targets.contains(notices) ? "" : notices;
  }
  fmt::print("{}{}{}", targets, runner_.get_fallback_notice(), metadata.heading);
  if (is_resumed_) {
    fmt::print("resumed after {}\n", format_count(result_summary_.get_case_count(), "case"));
  }
  std::fflush(stdout);
}

void Session::run_jobs(JobSource& source) {
  if (stop_reason_ != StopReason::none) {
    return;
  }
  const auto get_next_job = [&](std::size_t worker_index) -> std::optional<WorkerJob> {
    if (should_stop_early() || !recorder_.get_journal_error().empty()) {
      return std::nullopt;
    }
    return source.get_next_job(progress_, worker_index);
  };
  const auto on_result = [&](CaseResult& result) {
    if (source.process_result(result)) {
      record_result(result);
    }
  };
  stop_reason_ = run_until_stopped([&] { runner_.run_jobs(get_next_job, on_result); });
}

std::string Session::make_command(const CaseResult& result) const {
  return make_result_command(result, header_.test_targets[result.worker_index].command);
}

void Session::record_result(const CaseResult& result) {
  recorder_.write_result(result);
  result_summary_.add_case_result(result);
  result_samples_[get_sample_key(result)].sample_result(result);
  has_failed_ = has_failed_ || result.is_new_failure();
  progress_.print_new_failure_groups(
      result_summary_, [&](const CaseResult& example) { return make_command(example); });
  progress_.record_result(result, result_summary_.failed_count);
  if (!options_.keep_going &&
      failure_budget_.record_failure_cost(result, progress_.get_expected_seconds())) {
    is_failure_budget_exhausted_ = is_failure_budget_exhausted_ || result.known_reason.empty();
    runner_.get_known_failures().skip_crashes_and_hangs(result.known_reason);
  }
  if (options_.explains_passes && !result.is_new_failure()) {
    progress_.clear_line();
    fmt::print("{}", describe_outcome(result));
  }
}

void Session::record_result(const ShrunkFailure& shrunk_failure) {
  recorder_.write_result(shrunk_failure);
  result_summary_.add_triage_result(shrunk_failure.failure, shrunk_failure.triage_result);
}

// Shrinks the groups that a report lists, largest first.
void Session::shrink_groups(JobSource& source) {
  const Clock::time_point start = Clock::now();
  const auto shrink_until_timeout = [&] {
    for (auto index = result_summary_.find_next_unshrunk_group();
         index && get_elapsed_seconds(start) < kShrinkSeconds;
         index = result_summary_.find_next_unshrunk_group()) {
      const CaseResult failure = result_summary_.groups[*index].example;
      if (!has_worker(failure)) {
        break;
      }
      record_result(source.shrink_failure(failure, runner_.get_worker(failure.worker_index),
                                          runner_.get_known_failures(), kShrinkSecondsPerGroup));
    }
  };
  if (options_.shrink && stop_reason_ == StopReason::none) {
    stop_reason_ = run_until_stopped(shrink_until_timeout);
  }
  while (const std::optional<std::size_t> index = result_summary_.find_next_unshrunk_group()) {
    const std::optional<ShrunkFailure> saved_failure =
        source.save_unshrunk_failure(result_summary_.groups[*index].example);
    if (!saved_failure) {
      break;
    }
    record_result(*saved_failure);
  }
}

void Session::infer_conditions() {
  std::vector<FailingCondition> conditions;
  const Clock::time_point start = Clock::now();
  for (const std::size_t index : result_summary_.rank_groups()) {
    const FailureGroup& group = result_summary_.groups[index];
    if (group.has_replay_commands || group.profile.get_case_count() == 0 ||
        !has_worker(group.example)) {
      continue;
    }
    // A group that was not reproduced gets a timeout of 0, so it can only match an existing
    // condition.
    const bool is_reproducible =
        group.triage_result && group.triage_result->reproducibility == Reproducibility::always;
    Worker& worker = runner_.get_worker(group.example.worker_index);
    const auto run_case = [&](const Case& test_case, TestOutcome outcome) {
      FailureReplayer replayer(worker, outcome, kInferenceSeconds);
      replayer.reproduces_failure({test_case});
      return replayer.get_last_verdict();
    };
    ShrunkFailure annotated_failure{group.example, group.get_smallest_failure()};
    annotated_failure.triage_result.condition = infer_failing_condition(
        result_samples_[get_sample_key(group.example)],
        [&](const Verdict& verdict) {
          return result_summary_.find_verdict_group(verdict) == &group;
        },
        conditions, worker.get_target().capabilities, run_case, runner_.get_known_failures(),
        is_reproducible ? kInferenceSeconds - get_elapsed_seconds(start) : 0);
    if (annotated_failure.triage_result.condition) {
      conditions.push_back(*annotated_failure.triage_result.condition);
      record_result(annotated_failure);
    }
  }
}

TerminationReason Session::get_termination_reason(const JobSource& source) const {
  return stop_reason_ != StopReason::none || !recorder_.get_journal_error().empty()
             ? TerminationReason::interrupted
         : should_stop_early() && !is_plan_complete() ? TerminationReason::fail_fast
         : source.is_over_budget()                    ? TerminationReason::budget
                                                      : TerminationReason::finished;
}

std::string Session::describe_early_termination(bool was_stopped_early) const {
  const std::string progress_text =
      fmt::format("after {}{} cases", result_summary_.get_planned_case_count(),
                  header_.plan ? fmt::format(" of {}", header_.plan->case_count) : "");
  if (stop_reason_ != StopReason::none) {
    return was_stopped_early ? fmt::format("interrupted {}\n", progress_text)
                             : "interrupted while shrinking\n";
  }
  if (is_failure_budget_exhausted_ && !is_plan_complete()) {
    return fmt::format(
        "stopped {}, since the same crash or hang recurs; --keep-going runs the remaining cases\n",
        progress_text);
  }
  return recorder_.get_journal_error().empty() ? "" : fmt::format("stopped {}\n", progress_text);
}

int Session::end_run(JobSource& source) {
  progress_.stop_reporting();
  const bool was_stopped_early = stop_reason_ != StopReason::none;
  shrink_groups(source);
  if (options_.shrink && header_.plan && stop_reason_ == StopReason::none) {
    stop_reason_ = run_until_stopped([&] { infer_conditions(); });
  }

  const StyledText failures = describe_failures(result_summary_, header_.test_targets);
  const SourceReport source_report = source.make_report(result_summary_, stop_reason_);
  StrictGaps& strict_gaps = result_summary_.strict_gaps;
  strict_gaps.insert_range(source_report.strict_gaps);
  // Only a complete run can show that a known failure is stale.
  const bool is_complete =
      !is_resumed_ && get_termination_reason(source) == TerminationReason::finished;
  fmt::print(
      "{}{}{}{}{}{}{}", render_for_terminal(failures),
      options_.verbose ? source_report.details + describe_kernels_and_error_ratio(result_summary_)
                       : "",
      source_report.summary, describe_results(result_summary_),
      describe_early_termination(was_stopped_early),
      is_complete ? runner_.get_known_failures().describe_stale_entries() : "",
      render_for_terminal(describe_strict_gaps(strict_gaps) + describe_counts(result_summary_)));
  recorder_.close_outputs({get_termination_reason(source), strict_gaps}, failures.to_plain_text());
  if (const std::string& error = recorder_.get_journal_error(); !error.empty()) {
    print_error(error);
    stop_reason_ = stop_reason_ == StopReason::none ? StopReason::cannot_run : stop_reason_;
  }
  return stop_reason_ == StopReason::none && source.is_empty_shard() && strict_gaps.empty()
             ? kExitPassed
             : get_exit_status(result_summary_, stop_reason_);
}

}  // namespace gemmcheck
