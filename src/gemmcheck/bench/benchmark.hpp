// Times implementations on the same case, each in its own worker. Rounds are interleaved, so that
// background load affects all implementations equally. The result of every timed call is verified.
#pragma once

#include <deque>

#include "case/io/case_file.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

struct TimingResult {
  Verdict verdict;     // the timings are valid only if the outcome is pass
  double seconds = 0;  // per call, until completion; the median over the rounds
  double spread = 0;   // (slowest round - fastest round) / median
};

// Sets the environment variables that stabilise CPU timings, unless they are already set: pins
// PoCL's threads, selects OpenBLAS's fastest kernels, and stops OpenBLAS and MKL threads from
// spinning into the next round. Call it before any worker starts. Returns the effective settings.
std::string prepare_benchmark_environment();

// The request handler that workers passed to run_benchmark() need.
RequestHandler make_timing_handler();

// Returns one timing per worker; workers[i] runs jobs[i]. Throws Interrupted.
std::vector<TimingResult> run_benchmark(std::deque<Worker>& workers,
                                        std::span<const WorkerJob> jobs, Index round_count);

// One case with m = n = k for each of `extents`, adjusted to the nearest supported sizes.
CaseFile make_square_cases(const Capabilities& capabilities, std::initializer_list<Index> extents);

double compute_flop_count(const Case& test_case);

// The minimum memory traffic: each operand is read once, and C is written once.
double compute_byte_count(const Case& test_case);

double compute_geometric_mean(std::span<const double> ratios);

}  // namespace gemmcheck
