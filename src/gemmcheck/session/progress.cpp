#include "session/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "plan/cost.hpp"

namespace gemmcheck {

namespace {

constexpr double kSecondsBetweenRedraws = 0.2;
// A log gets a progress line every 10 s in the first minute, and then every 60 s.
constexpr double kSecondsBetweenFirstLines = 10;
constexpr double kSecondsBetweenLines = 60;
// The minimum wait for a worker that is reported: on a terminal, and in a log.
constexpr double kLongWaitSeconds = 2;
constexpr double kLongWaitLogSeconds = 5;

}  // namespace

ProgressReporter::ProgressReporter() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressReporter::start_reporting(std::size_t worker_count) {
  stage_ = RunPhase::checking;
  worker_count_ = static_cast<double>(worker_count);
  start_ = last_draw_time_ = Clock::now();
}

void ProgressReporter::add_expected_case(const Case& test_case, bool may_compile) {
  if (may_compile) {
    pending_program_cases_.insert(hash_case(test_case));
  }
  ++expected_count_;
  expected_cost_ += estimate_seconds(test_case);
  start_ = last_draw_time_ = Clock::now();
}

// At most kMaxExcludedSeconds of compile time is excluded. Otherwise an implementation that
// compiles for every case would never exhaust a budget.
double ProgressReporter::get_checking_seconds() const {
  constexpr double kMaxExcludedSeconds = 60;
  return std::max(0.0,
                  get_elapsed_seconds(start_) - std::min(compile_seconds_, kMaxExcludedSeconds));
}

// Drivers compile inside calls and launches without reporting it. A compilation is detected as an
// outlier: it takes at least tens of milliseconds, far longer than most small cases.
void ProgressReporter::update_compile_time(const CaseResult& result) {
  constexpr double kMinCompileSeconds = 0.03;
  constexpr double kOutlierFactor = 5;
  if (estimate_seconds(result.test_case) > kLargeCaseSeconds || is_fatal(result.verdict.outcome)) {
    return;
  }
  const double predicted_seconds = predict_seconds(result.test_case) * worker_count_;
  if (result.seconds > kMinCompileSeconds + kOutlierFactor * predicted_seconds) {
    auto sorted = recent_seconds_;
    std::ranges::sort(sorted);
    const double median = sorted[sorted.size() / 2];
    compile_seconds_ += result.seconds > kOutlierFactor * median
                            ? (result.seconds - predicted_seconds) / worker_count_
                            : 0;
  }
  recent_seconds_[completed_count_ % recent_seconds_.size()] = result.seconds;
}

// Measured seconds per second of the cost model. kPriorSeconds biases the ratio towards 1.
double ProgressReporter::get_cost_scale() const {
  constexpr double kPriorSeconds = 1;
  return (get_checking_seconds() + kPriorSeconds) / (completed_cost_ + kPriorSeconds);
}

double ProgressReporter::predict_seconds(const Case& test_case) const {
  return get_cost_scale() * estimate_seconds(test_case);
}

// Assumes that each remaining program takes the mean compile time so far.
std::optional<double> ProgressReporter::estimate_remaining_seconds() const {
  if (completed_count_ > expected_count_ ||
      (compiled_program_count_ == 0 && !pending_program_cases_.empty())) {
    return std::nullopt;
  }
  const double seconds_per_program =
      compile_seconds_ / to_double(std::max<Index>(compiled_program_count_, 1));
  return get_cost_scale() * (expected_cost_ - completed_cost_) +
         seconds_per_program * to_double(std::ssize(pending_program_cases_));
}

std::string ProgressReporter::describe_progress() const {
  // Compile time is reported only if it exceeds this fraction of the elapsed time.
  constexpr double kMinReportedFraction = 0.25;
  std::string text =
      fmt::format("{}{} cases, {} failed", completed_count_,
                  completed_count_ < expected_count_ ? fmt::format(" of {}", expected_count_) : "",
                  failure_count_);
  if (const std::optional<double> seconds = estimate_remaining_seconds();
      seconds && completed_count_ < expected_count_) {
    const auto remaining_seconds = static_cast<Index>(*seconds) + 1;
    text += fmt::format(", about {}:{:02} left", remaining_seconds / 60, remaining_seconds % 60);
  }
  const bool is_compile_bound =
      compile_seconds_ > std::max(1.0, kMinReportedFraction * get_elapsed_seconds(start_));
  return is_compile_bound ? fmt::format("{}; {:.0f} s spent compiling", text, compile_seconds_)
                          : text;
}

bool ProgressReporter::is_redraw_due() const {
  const double interval = is_terminal_ ? kSecondsBetweenRedraws
                          : get_elapsed_seconds(start_) < kSecondsBetweenLines
                              ? kSecondsBetweenFirstLines
                              : kSecondsBetweenLines;
  return get_elapsed_seconds(last_draw_time_) >= interval;
}

void ProgressReporter::draw_line(const std::string& text) {
  fmt::print(stderr, "{}{}{}", is_terminal_ ? "\r\x1b[K" : "", text, is_terminal_ ? "" : "\n");
  last_draw_time_ = Clock::now();
  is_drawn_ = is_terminal_;
}

void ProgressReporter::record_result(const CaseResult& result, Index failure_count) {
  if (result.is_strict) {
    ++expected_count_;  // the search does not know its cases in advance
  } else {
    update_compile_time(result);
    compiled_program_count_ +=
        pending_program_cases_.empty()
            ? 0
            : static_cast<Index>(pending_program_cases_.erase(hash_case(result.test_case)));
    completed_cost_ += estimate_seconds(result.test_case);
  }
  ++completed_count_;
  failure_count_ = failure_count;
  if (is_redraw_due()) {
    draw_line(describe_progress());
  }
}

void ProgressReporter::report_wait(double seconds) {
  // Startup consists of short waits, one for each worker, so report their total.
  seconds = stage_ == RunPhase::starting ? std::max(seconds, get_elapsed_seconds(start_)) : seconds;
  if (stage_ == RunPhase::ended ||
      seconds < (is_terminal_ ? kLongWaitSeconds : kLongWaitLogSeconds) ||
      (std::exchange(has_reported_wait_, true) && !is_redraw_due())) {
    return;
  }
  const bool may_compile = completed_count_ == 0 || !pending_program_cases_.empty();
  draw_line(fmt::format("{}waiting {:.0f} s for {}",
                        completed_count_ == 0 ? "" : describe_progress() + "; ", seconds,
                        may_compile ? "the driver, which may be compiling" : "a case"));
}

void ProgressReporter::stop_reporting() {
  clear_line();
  stage_ = RunPhase::ended;
}

void ProgressReporter::print_new_failure_groups(
    const ResultSummary& result_summary,
    const std::function<std::string(const CaseResult&)>& make_command) {
  constexpr double kLongRunSeconds = 5;
  const std::size_t announceable_count = std::min(result_summary.groups.size(), kMaxListedGroups);
  for (; announced_count_ < announceable_count && get_elapsed_seconds(start_) > kLongRunSeconds;
       ++announced_count_) {
    clear_line();
    if (announced_count_ == 0) {
      fmt::print(stderr, "failures so far (--fail-fast would stop at the first):\n");
    }
    // In a resumed run, a group may have been merged into another.
    if (const FailureGroup& group = result_summary.groups[announced_count_];
        group.profile.get_case_count() > 0) {
      fmt::print(stderr, "{}: {}\n", group.example.verdict.summary, make_command(group.example));
    }
  }
}

void ProgressReporter::clear_line() {
  if (std::exchange(is_drawn_, false)) {
    fmt::print(stderr, "\r\x1b[K");
  }
}

}  // namespace gemmcheck
