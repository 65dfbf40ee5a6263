#include "results/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "results/journal/reader.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> expand_directories(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (std::error_code ignored_error; !fs::is_directory(path, ignored_error)) {
      files.push_back(path);
      continue;
    }
    std::set<std::string> journal_paths;
    for (const fs::path& file : fs::directory_iterator(path)) {
      if (file.extension() == ".jsonl") {
        journal_paths.insert(file);
      }
    }
    if (journal_paths.empty()) {
      throw InputError(fmt::format("the directory {} has no *.jsonl journal", quote_text(path)));
    }
    files.insert(files.end(), journal_paths.begin(), journal_paths.end());
  }
  return files;
}

std::size_t get_size_band(const Case& test_case) {
  const auto [min_value, max_value] = std::minmax({test_case.m, test_case.n, test_case.k});
  return min_value == 0 ? 0
                        : std::ranges::lower_bound(kBandLimits, max_value) - kBandLimits.begin();
}

// Whether a sweep with another seed also contains the case.
bool is_seed_independent(const CaseResult& result, const JournalHeader& header) {
  return header.plan && !result.is_seed_dependent;
}

SweepBaseline read_baseline(const std::vector<std::string>& paths) {
  SweepBaseline baseline;
  for (const std::string& path : expand_directories(paths)) {
    for_each_result(path, [&](const CaseResult& result, const JournalHeader& header) {
      baseline.add_result(result, header.test_targets[result.worker_index],
                          is_seed_independent(result, header));
    });
  }
  return baseline;
}

void reject_duplicate_journal(const JournalSummary& journal, const SweepResults& sweep) {
  for (const JournalSummary& other : sweep.journals) {
    if (journal.is_duplicate_of(other)) {
      throw InputError(fmt::format(
          "{} and {} are both {} on one device, which would count its cases twice; to compare "
          "them, give one as --baseline",
          quote_text(other.path), quote_text(journal.path), quote_text(journal.format_title())));
    }
  }
}

void add_journal(const std::string& path, SweepResults& sweep,
                 std::optional<SweepBaseline>& baseline, const ResultSink& on_result) {
  const UniqueFile file = open_file(path, "r");
  JournalReader reader(file.get(), path);
  JournalSummary journal{path, reader.get_header()};
  const std::size_t first_target_index = sweep.test_targets.size();
  if (journal.header) {
    reject_duplicate_journal(journal, sweep);
    sweep.result_summary.add_skipped_rows(
        journal.header->plan.value_or(PlanSummary()).skipped_row_counts);
    std::ranges::copy(journal.header->test_targets, std::back_inserter(sweep.test_targets));
  }
  StrictGaps strict_gaps;  // of the last termination record, since a resumed run may close a gap
  while (std::optional<JournalRecord> record = reader.read_record()) {
    CaseResult* const result = get_record_result(*record);
    if (result == nullptr) {
      const auto& termination = std::get<TerminationRecord>(*record);
      journal.termination_reason = termination.reason;
      strict_gaps = termination.strict_gaps;
      continue;
    }
    journal.termination_reason.reset();  // the run was resumed
    result->worker_index += first_target_index;
    if (const auto* shrunk_failure = std::get_if<ShrunkFailure>(&*record)) {
      sweep.result_summary.add_triage_result(shrunk_failure->failure,
                                             shrunk_failure->triage_result);
      continue;
    }
    const TestTarget& test_target = sweep.test_targets[result->worker_index];
    ++journal.result_count;
    const bool is_searched =
        result->is_strict && journal.header->plan && journal.header->plan->has_strict_search;
    journal.planned_result_count += is_searched ? 0 : 1;
    journal.seconds += result->seconds;
    sweep.result_summary.add_case_result(*result);
    sweep.statistics.accumulate_result(*result);
    if (baseline) {
      baseline->compare_result(*result, test_target, is_seed_independent(*result, *journal.header));
    }
    on_result(*result, test_target);
  }
  sweep.result_summary.strict_gaps.merge(strict_gaps);
  sweep.journals.push_back(std::move(journal));
}

}  // namespace

void SweepStatistics::accumulate_result(const CaseResult& result) {
  const Case& test_case = result.test_case;
  const Verdict& verdict = result.verdict;
  if (verdict.outcome == TestOutcome::skip) {
    return;
  }
  HeatMapCell& cell = cells[test_case.type][{test_case.a.transpose, test_case.b.transpose}]
                           [get_size_band(test_case)];
  ++cell.run_count;
  cell.failed_count += result.is_new_failure() ? 1 : 0;
  cell.known_failure_count += result.known_reason.empty() ? 0 : 1;
  cell.seconds += result.seconds;
  if (!verdict.has_failed() && verdict.error_ratio > 0) {
    if (CaseResult& worst = worst_errors[test_case.type];
        verdict.error_ratio > worst.verdict.error_ratio) {
      worst = result;
    }
  }
  if (slowest_results.size() < kMaxSlowestCount ||
      result.seconds > slowest_results.back().seconds) {
    slowest_results.insert(std::ranges::upper_bound(slowest_results, result.seconds, std::greater{},
                                                    &CaseResult::seconds),
                           result);
    slowest_results.resize(std::min(slowest_results.size(), kMaxSlowestCount));
  }
}

int SweepResults::get_exit_status() const {
  return count_new_failures() > 0 || !gaps.empty() ? kExitFailed
         : result_summary.is_conclusive()          ? kExitPassed
                                                   : kExitCannotRun;
}

SweepResults merge_journals(const std::vector<std::string>& paths,
                            const std::vector<std::string>& baseline, const ResultSink& on_result) {
  auto loaded_baseline = baseline.empty() ? std::nullopt : std::optional(read_baseline(baseline));
  SweepResults sweep;
  for (const std::string& path : expand_directories(paths)) {
    add_journal(path, sweep, loaded_baseline, on_result);
  }
  sweep.gaps = find_incomplete_runs(sweep.journals);
  if (loaded_baseline) {
    sweep.baseline_diff = loaded_baseline->compute_diff();
    for (const auto& [key, count] : sweep.baseline_diff->new_failures.counts_by_group) {
      sweep.result_summary.find_group(key)->new_failure_count += count;
    }
  }
  return sweep;
}

}  // namespace gemmcheck
