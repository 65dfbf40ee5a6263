#include "session/recorder.hpp"

namespace gemmcheck {

RecordedCases ResultRecorder::open_outputs(const JournalHeader& header,
                                           ResultSummary& result_summary) {
  test_targets_ = header.test_targets;
  RecordedCases recorded;
  const JournalWriter::ReplayCallback replay = [&](const JournalRecord& record) {
    if (const auto* result = std::get_if<CaseResult>(&record)) {
      recorded.insert(hash_case(result->test_case));
      result_summary.add_case_result(*result);
      if (get_junit_report() != nullptr) {
        get_junit_report()->add_test_result(*result, test_targets_[result->worker_index]);
      }
    } else if (const auto* shrunk_failure = std::get_if<ShrunkFailure>(&record)) {
      result_summary.add_triage_result(shrunk_failure->failure, shrunk_failure->triage_result);
    }
  };
  if (!options_.journal.empty()) {
    journal_.emplace(options_.journal, header, options_.resume ? replay : nullptr);
  }
  // A run that is killed must not leave a stale report from an earlier run.
  discard_file(options_.junit);
  return recorded;
}

void ResultRecorder::write_record(JournalRecord record) {
  try {
    if (journal_) {
      journal_->add_record(std::move(record));
    }
  } catch (const std::system_error& error) {
    journal_error_ = error.what();
    journal_.reset();
  }
}

void ResultRecorder::write_result(const CaseResult& result) {
  if (journal_) {
    write_record(result);
  }
  if (get_junit_report() != nullptr) {
    get_junit_report()->add_test_result(result, test_targets_[result.worker_index]);
  }
}

void ResultRecorder::close_outputs(const TerminationRecord& termination, std::string_view output) {
  write_record(termination);
  if (get_junit_report() != nullptr) {
    if (termination.reason == TerminationReason::interrupted) {
      get_junit_report()->add_incomplete_run_error("the run was interrupted");
    }
    get_junit_report()->add_strict_gaps(termination.strict_gaps);
    get_junit_report()->add_output(output);
  }
  if (!options_.junit.empty()) {
    write_file(options_.junit, owned_junit_.to_xml());
  }
}

}  // namespace gemmcheck
