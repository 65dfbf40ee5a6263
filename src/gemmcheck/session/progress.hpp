// Reports a run's progress, compile time and estimated remaining time on standard error. On a
// terminal one line is redrawn in place. In a log, a line is appended periodically.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_set>

#include "results/result_summary.hpp"
#include "support/clock.hpp"

namespace gemmcheck {

// A threshold on the cost model's estimate. A long run time is attributed to compilation for a
// case below it, but not for a case above it.
inline constexpr double kLargeCaseSeconds = 0.01;

class ProgressReporter {
 public:
  ProgressReporter();
  ProgressReporter(const ProgressReporter&) = delete;
  ProgressReporter& operator=(const ProgressReporter&) = delete;
  ~ProgressReporter() { clear_line(); }

  // Call this once the workers have started. Only the primary workers are counted.
  void start_reporting(std::size_t worker_count);
  // `may_compile` is true if no earlier case uses the same program.
  void add_expected_case(const Case& test_case, bool may_compile);
  void record_result(const CaseResult& result, Index failure_count);
  // Reports that a worker has not responded for `seconds`, as when a driver compiles.
  void report_wait(double seconds);
  // Disables further output.
  void stop_reporting();

  // Returns nullopt until the compile time of one program has been measured.
  std::optional<double> estimate_remaining_seconds() const;

  // The cost model's estimate for all cases passed to add_expected_case().
  double get_expected_seconds() const { return expected_cost_; }

  // The time since the first case, excluding compile time.
  double get_checking_seconds() const;

  // The cost model's estimate, scaled by the ratio of measured to estimated time so far.
  double predict_seconds(const Case& test_case) const;

  // Once a run has lasted a few seconds, prints each of the first kMaxListedGroups failure groups
  // as it appears, with the command that `make_command` returns for its example.
  void print_new_failure_groups(const ResultSummary& result_summary,
                                const std::function<std::string(const CaseResult&)>& make_command);

  // Erases the progress line from the terminal, so that other text can be printed.
  void clear_line();

 private:
  double get_cost_scale() const;
  void update_compile_time(const CaseResult& result);
  std::string describe_progress() const;
  bool is_redraw_due() const;
  void draw_line(const std::string& text);

  enum class RunPhase : std::uint8_t { starting, checking, ended };
  RunPhase stage_ = RunPhase::starting;
  double worker_count_ = 1;
  bool is_terminal_;
  bool is_drawn_ = false;
  bool has_reported_wait_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_draw_time_ = start_;
  std::size_t announced_count_ = 0;
  Index expected_count_ = 0;
  Index completed_count_ = 0;
  Index failure_count_ = 0;
  std::unordered_set<std::uint64_t>
      pending_program_cases_;  // fingerprints, one per uncompiled program
  Index compiled_program_count_ = 0;
  double expected_cost_ = 0;
  double completed_cost_ = 0;
  double compile_seconds_ = 0;
  std::array<double, 15> recent_seconds_{};  // a ring buffer, for the latest small cases
};

}  // namespace gemmcheck
