#include "cli/variant_fallback.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>

#include "support/errors.hpp"
#include "support/file.hpp"
#include "worker/fallback.hpp"

namespace gemmcheck {
namespace {

// A restart discards the session's results, so they must hold no failure and no earlier run's case.
bool can_restart_session(const SessionOptions& options, Session& session) {
  const TargetConfig& setup = options.runner.workers.front();
  const std::string& journal = options.record.journal;
  return setup.device.empty() && !setup.in_process && options.runner.allows_strict &&
         session.get_result_summary().failed_count == 0 && !options.record.resume &&
         (journal.empty() ||
          (std::filesystem::is_regular_file(journal) && !is_standard_stream(journal)));
}

// Sets `setup.device` to the first device that builds the last case of each of `runner`'s primary
// workers. Returns a notice of the fallback, or an empty string if that is the default device.
std::string select_capable_device(TargetConfig& setup, const JobRunner& runner) {
  return open_device_with_fallback("", [&](const std::string& device) {
    setup.device = device;
    Worker candidate(setup);
    for (const Worker& worker :
         runner.get_workers() | std::views::take(runner.get_primary_worker_count())) {
      if (!worker.get_recent_cases().empty()) {
        candidate.run_job({.test_case = worker.get_recent_cases().back()});
      }
    }
  });
}

}  // namespace

int run_with_variant_fallback(SessionOptions options,
                              const std::function<int(Session&)>& run_session) {
  TargetConfig setup = options.runner.workers.front();
  setup.worker_count = 1;
  {
    Session session(options);
    try {
      return run_session(session);
    } catch (const KernelBuildError&) {
      const std::string notice = can_restart_session(options, session)
                                     ? select_capable_device(setup, session.get_runner())
                                     : "";
      if (notice.empty()) {
        throw;
      }
      fmt::print("{}", notice);
    }
  }
  if (!options.record.journal.empty()) {
    std::filesystem::resize_file(options.record.journal, 0);
  }
  options.runner.workers = {setup};
  Session session(std::move(options));
  return run_session(session);
}

}  // namespace gemmcheck
