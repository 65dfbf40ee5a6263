// The requests of the strict pass to its workers.
#pragma once

#include <map>

#include "case/launch_coverage.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

// Whether each source line with code has run, by file and line number.
using LineCoverage = std::map<std::pair<std::string, int>, bool>;

// The handler of a worker of the strict pass.
RequestHandler make_coverage_handler();

// A job that checks `test_case`, and responds with the coverage of its launches. If the kernel does
// not build, the verdict is that of make_strict_skip_verdict().
WorkerJob make_coverage_job(const Case& test_case);
std::vector<LaunchCoverage> decode_launch_coverage(const nlohmann::json& response);

// Adds the lines of the kernels that the worker's process has launched. The worker must support
// `any_case`.
void merge_line_coverage(Worker& worker, const Case& any_case, LineCoverage& coverage);

// Such as "a.cl:12-14,30 b.cl:7". A range of lines contains no covered line.
std::string format_uncovered_lines(const LineCoverage& coverage);

}  // namespace gemmcheck
