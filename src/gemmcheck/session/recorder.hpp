// Writes a run's optional output files: its journal and its JUnit report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/junit.hpp"
#include "results/journal/writer.hpp"
#include "session/source.hpp"

namespace gemmcheck {

struct RecordOptions {
  std::string journal{};
  bool resume = false;
  std::string junit{};
  JunitReport* shared_junit = nullptr;  // instead of `junit`: a report that its owner writes
};

class ResultRecorder {
 public:
  explicit ResultRecorder(RecordOptions options) : options_(std::move(options)) {}

  // `header` has one test target per worker. Adds the results of a resumed journal to
  // `result_summary`, and returns their cases.
  RecordedCases open_outputs(const JournalHeader& header, ResultSummary& result_summary);

  void write_result(const CaseResult& result);
  void write_result(const ShrunkFailure& shrunk_failure) { write_record(shrunk_failure); }

  // The write error that disabled the journal, such as a full disk. Other reports are unaffected.
  const std::string& get_journal_error() const { return journal_error_; }

  // `output` is the console's failure report.
  void close_outputs(const TerminationRecord& termination, std::string_view output);

 private:
  void write_record(JournalRecord record);
  // Null if no JUnit report was requested.
  JunitReport* get_junit_report() {
    return options_.junit.empty() ? options_.shared_junit : &owned_junit_;
  }

  RecordOptions options_;
  std::string journal_error_;
  std::vector<TestTarget> test_targets_;  // for each worker
  std::optional<JournalWriter> journal_;
  JunitReport owned_junit_;
};

}  // namespace gemmcheck
