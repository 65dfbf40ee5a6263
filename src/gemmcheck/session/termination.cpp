#include "session/termination.hpp"

#include <cstdio>

#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace gemmcheck {

void print_error(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "gemmcheck: %s\n", message.c_str());
}

StopReason run_until_stopped(const std::function<void()>& run_task) {
  try {
    run_task();
    return StopReason::none;
  } catch (const InterruptedException&) {
    return StopReason::interrupted;
  } catch (const SetupError& error) {
    print_error(error.what());
    return StopReason::cannot_run;
  }
}

int get_exit_status(const ResultSummary& result_summary, StopReason stop_reason) {
  if (stop_reason == StopReason::interrupted) {
    return kExitInterrupted;
  }
  if (result_summary.failed_count > 0) {
    return kExitFailed;
  }
  return stop_reason == StopReason::cannot_run || !result_summary.is_conclusive() ? kExitCannotRun
                                                                                  : kExitPassed;
}

}  // namespace gemmcheck
