#include "session/strict/requests.hpp"

#include <fmt/format.h>

#include "device/strict.hpp"
#include "json/bindings.hpp"
#include "support/errors.hpp"
#include "worker/fallback.hpp"

namespace gemmcheck {

namespace {

enum class CoverageRequest : std::uint8_t { launches, lines };

JobResult<nlohmann::json> handle_coverage_request(WorkloadChecker& checker, const WorkerJob& job) {
  if (job.request.get<CoverageRequest>() == CoverageRequest::lines) {
    return {.value = get_line_coverage()};
  }
  drain_launch_coverage();  // of any earlier job without a request
  try {
    const Verdict verdict = check_case(checker, job);
    return {.verdict = verdict, .value = drain_launch_coverage()};
  } catch (const MacroOverrideError&) {
    throw;
  } catch (const std::runtime_error& error) {  // an InputError or a SetupError
    return {.verdict = apply_strict_reports(make_strict_skip_verdict(summarize_error(error)))};
  }
}

}  // namespace

RequestHandler make_coverage_handler() {
  return handle_coverage_request;
}

WorkerJob make_coverage_job(const Case& test_case) {
  return {.test_case = test_case, .request = CoverageRequest::launches};
}

std::vector<LaunchCoverage> decode_launch_coverage(const nlohmann::json& response) {
  return response.is_null() ? std::vector<LaunchCoverage>()
                            : response.get<std::vector<LaunchCoverage>>();
}

void merge_line_coverage(Worker& worker, const Case& any_case, LineCoverage& coverage) {
  worker.start_job({.test_case = any_case, .request = CoverageRequest::lines});
  if (const nlohmann::json response = worker.finish_with_value().value; !response.is_null()) {
    for (const auto& [line, is_covered] : response.get<LineCoverage>()) {
      coverage[line] |= is_covered;
    }
  }
}

std::string format_uncovered_lines(const LineCoverage& coverage) {
  std::string text;
  std::string last_file;
  for (auto first = coverage.begin(); first != coverage.end(); ++first) {
    const auto& [file, number] = first->first;
    if (first->second) {
      continue;
    }
    text += std::exchange(last_file, file) == file
                ? fmt::format(",{}", number)
                : fmt::format("{}{}:{}", text.empty() ? "" : " ", file, number);
    const auto end = std::find_if(first, coverage.end(), [&](const auto& entry) {
      return entry.second || entry.first.first != last_file;
    });
    if (std::next(first) != end) {
      first = std::prev(end);
      text += fmt::format("-{}", first->first.second);
    }
  }
  return text;
}

}  // namespace gemmcheck
