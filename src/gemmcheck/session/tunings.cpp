#include "session/tunings.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "case/tunings.hpp"
#include "report/console.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

using PlannedTuning = std::pair<TuningConfig, PlanOptions>;

void set_overrides(RunnerOptions& options, const std::vector<std::string>& overrides) {
  for (TargetConfig& setup : options.workers) {
    setup.implementation.overrides = overrides;
  }
}

std::vector<TuningConfig> list_tunings(RunnerOptions options) {
  const std::vector<std::string> lists = options.workers.front().implementation.overrides;
  options.workers.resize(1);
  options.reference.clear();
  options.allows_partitions = false;
  set_overrides(options, {});
  const JobRunner default_runner(options, nullptr);
  return expand_tunings(lists, default_runner.get_workers().front().get_target().capabilities);
}

// Restricts `axes` to the type and path that `tuning` affects. Returns false if the user's flags
// exclude them.
bool restrict_axes_to_tuning(const TuningConfig& tuning, GridAxes& axes) {
  if (!tuning.type) {
    return true;
  }
  Case example;
  example.type = *tuning.type;
  example.path = PathName(tuning.path);
  for (const auto& [id, text] : {std::pair(FieldId::type, std::string(to_string(*tuning.type))),
                                 std::pair(FieldId::path, tuning.path)}) {
    if (!matches_axis(axes, id, example)) {
      return false;
    }
    axes[get_field_index(id)] = GridAxis(get_field(id), text);
  }
  return true;
}

std::string make_tuning_journal_path(const std::filesystem::path& journal,
                                     const TuningConfig& tuning) {
  std::error_code ignored_error;
  if (journal.empty() || std::filesystem::is_other(journal, ignored_error) ||
      is_standard_stream(journal)) {
    return journal;  // a pipe or a device takes every tuning's records
  }
  std::filesystem::path path = journal;
  return path.replace_extension("." + tuning.name + journal.extension().string());
}

// Rejects the whole list before its first tuning runs, if a journal could not be written.
void validate_journal_paths(const RecordOptions& record, std::span<const PlannedTuning> planned) {
  std::vector<std::string> paths;
  for (const auto& [tuning, plan] : planned) {
    const std::string path = make_tuning_journal_path(record.journal, tuning);
    if (path == record.journal) {
      return;
    }
    const auto reject_if = [&](bool is_invalid, std::string_view problem) {
      if (is_invalid) {
        throw InputError(fmt::format("--journal: {}, the journal of the tuning {}, {}",
                                     quote_text(path), tuning.name, problem));
      }
    };
    reject_if(!record.junit.empty() && is_same_file(record.junit, path),
              "is also the value of --junit; specify another output file");
    reject_if(std::ranges::any_of(paths, std::bind_front(is_same_file, path)),
              "is also that of another tuning");
    std::error_code ignored_error;
    reject_if(!record.resume && std::filesystem::is_regular_file(path, ignored_error) &&
                  !std::filesystem::is_empty(path, ignored_error),
              "exists; continue with `run --resume`, remove it or specify another --journal");
    paths.push_back(path);
  }
}

class TuningRunner {
 public:
  explicit TuningRunner(const SessionOptions& options) : options_(options) {}

  // Returns whether to continue with the next tuning.
  bool run_tuning_session(const TuningConfig& tuning, PlanOptions plan) {
    SessionOptions options = options_;
    set_overrides(options.runner, tuning.overrides);
    RecordOptions& record = options.record;
    record.journal = make_tuning_journal_path(record.journal, tuning);
    record.shared_junit = std::exchange(record.junit, "").empty() ? nullptr : &junit_;
    junit_.set_suite_suffix(tuning.name);
    fmt::print("== {}\n", tuning.name);
    try {
      Session session(std::move(options));
      PlanSource source(std::move(plan), session.get_runner());
      const int status = session.run_job_source(source);
      total_.passed_count += session.get_result_summary().passed_count;
      total_.failed_count += session.get_result_summary().failed_count;
      total_.skipped_count += session.get_result_summary().skipped_count;
      total_.strict_gaps.insert_range(session.get_result_summary().strict_gaps);
      names_by_status_[status].push_back(tuning.name);
    } catch (const InputError& error) {
      report_start_failure(tuning, error, kExitBadInput);
    } catch (const SetupError& error) {
      report_start_failure(tuning, error, kExitCannotRun);
    }
    fmt::print("\n");
    return !names_by_status_.contains(kExitInterrupted) &&
           !(options_.fail_fast && total_.failed_count > 0);
  }

  int finish_tunings() {
    for (const auto& [status, names] : names_by_status_) {
      const char* const outcome = status == kExitPassed        ? "passed"
                                  : status == kExitFailed      ? "failed"
                                  : status == kExitInterrupted ? "were interrupted"
                                  : total_.strict_gaps.empty() ? "did not run"
                                                               : "were not checked";
      fmt::print("tunings that {}: {}\n", outcome, join_strings(names, " "));
    }
    fmt::print("{}", render_for_terminal(describe_counts(total_)));
    if (names_by_status_.size() == 1 && names_by_status_.contains(kExitBadInput)) {
      throw InputError("--override: every tuning was rejected");
    }
    if (!options_.record.junit.empty()) {
      write_file(options_.record.junit, junit_.to_xml());
    }
    for (const int status : {kExitInterrupted, kExitFailed, kExitBadInput, kExitCannotRun}) {
      if (names_by_status_.contains(status)) {
        return status;
      }
    }
    return kExitPassed;
  }

 private:
  void report_start_failure(const TuningConfig& tuning, const std::exception& error, int status) {
    print_error(error.what());
    junit_.add_incomplete_run_error(fmt::format("{} did not run: {}", tuning.name, error.what()));
    names_by_status_[status].push_back(tuning.name);
  }

  const SessionOptions& options_;
  JunitReport junit_;
  ResultSummary total_;
  std::map<int, std::vector<std::string>> names_by_status_;  // tuning names, by exit status
};

}  // namespace

int run_each_tuning(const SessionOptions& options, const PlanOptions& plan) {
  std::vector<PlannedTuning> planned;
  for (const TuningConfig& tuning : list_tunings(options.runner)) {
    if (PlanOptions tuning_plan = plan;
        restrict_axes_to_tuning(tuning, tuning_plan.selection.axes)) {
      planned.emplace_back(tuning, tuning_plan);
    }
  }
  validate_journal_paths(options.record, planned);
  discard_file(options.record.junit);
  TuningRunner tuning_runner(options);
  for (auto& [tuning, tuning_plan] : planned) {
    if (tuning_plan.budget) {
      *tuning_plan.budget /= to_double(std::ssize(planned));
    }
    if (!tuning_runner.run_tuning_session(tuning, tuning_plan)) {
      break;
    }
  }
  return tuning_runner.finish_tunings();
}

}  // namespace gemmcheck
