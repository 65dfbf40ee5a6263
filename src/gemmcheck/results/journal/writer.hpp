// Appends a run's results to a file. Records are not buffered, so a killed run loses only the cases
// in progress, and another run can resume from the file.
#pragma once

#include <functional>
#include <string>

#include "results/journal/reader.hpp"

namespace gemmcheck {

// `program` is the name or path that invokes gemmcheck.
TestTarget make_test_target(const TargetConfig& setup, const LoadedTarget& target,
                            const std::string& program);

class JournalWriter {
 public:
  using ReplayCallback = std::function<void(const JournalRecord&)>;

  // `header` has one test target per worker; its build, host and start time are set here.
  //
  // Without `replay` the file must be new or empty. With `replay`, the file may contain a prefix of
  // the same run, and `replay` receives each of those records. If the file contains anything else,
  // or another run is writing to it, this throws an InputError and leaves the file unchanged.
  JournalWriter(std::string path, JournalHeader header, const ReplayCallback& replay = nullptr);
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;
  // If an exception ends the run before its first record, a new journal is removed, since it would
  // block the corrected command.
  ~JournalWriter();

  // Takes a CaseResult, a ShrunkFailure or, last, a TerminationRecord. Result::worker_index indexes
  // the run's workers, here and in replayed records. Throws a std::system_error if the disk is
  // full.
  void add_record(JournalRecord record);

 private:
  void lock_file() const;
  bool resume_run(const JournalHeader& header, const ReplayCallback& replay);
  void append_line(std::string_view line) const;

  std::string path_;
  bool has_existed_;
  bool has_only_new_header_ = false;
  UniqueFile file_;
  // For each worker, the index of its test target in the header. A device's workers share one.
  std::vector<std::size_t> target_indices_;
};

}  // namespace gemmcheck
