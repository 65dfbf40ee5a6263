#include "bench/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/io/text.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

void write_csv_row(const UniqueFile& file, const std::string& path, const std::string& row) {
  if (file && (std::fprintf(file.get(), "%s\n", row.c_str()) < 0 || std::fflush(file.get()) != 0)) {
    throw make_write_error(path);
  }
}

}  // namespace

BenchmarkTable::BenchmarkTable(std::vector<std::string> implementations, PeakPerformance peak,
                               const std::string& csv_path, ColumnSet columns)
    : implementations_(std::move(implementations)),
      peak_(peak),
      columns_(columns),
      csv_path_(csv_path),
      csv_(csv_path.empty() ? UniqueFile(nullptr, std::fclose) : open_output(csv_path)),
      ratios_(implementations_.size()) {
  write_csv_row(
      csv_, csv_path_,
      format_csv_header(columns) + ",impl,outcome,seconds,gflops,spread,share_of_peak,ratio");
  if (peak.float_flops > 0) {
    fmt::print("measured FMA peak: {:.1f} GFLOP/s in float, {:.1f} in double\n",
               peak.float_flops / 1e9, peak.double_flops / 1e9);
    fmt::print("launching and awaiting an empty kernel: {:.1f} us\n", peak.launch_seconds * 1e6);
  }
  if (peak.read_bytes_per_second > 0) {
    fmt::print("measured read bandwidth: {:.1f} GB/s\n", peak.read_bytes_per_second / 1e9);
  }
  fmt::print("ratio: how many times faster {} is\n\n", implementations_.front());
  fmt::print("  {:>12} {:>9} {:>7} {:>8} {:>8} {:>7}\n", "us per call", "GFLOP/s", "spread",
             "of peak", "GB/s", "ratio");
}

void BenchmarkTable::add_timing_row(const Case& test_case, std::span<const WorkerJob> jobs,
                                    const std::vector<TimingResult>& timings) {
  const double peak =
      is_double(test_case.type.get_accumulator_format()) ? peak_.double_flops : peak_.float_flops;
  fmt::print("{}\n", format_case_line(test_case));
  for (std::size_t index = 0; index < timings.size(); ++index) {
    const auto& [verdict, seconds, spread] = timings[index];
    const Case& adapted_case = jobs[index].test_case;
    const std::string name =
        implementations_[index] +
        (adapted_case == test_case
             ? ""
             : fmt::format(", with --layout {} --transa {} --transb {}",
                           to_string(adapted_case.layout), to_string(adapted_case.a.transpose),
                           to_string(adapted_case.b.transpose)));
    const std::string row =
        fmt::format("{},{},{}", format_csv_row(adapted_case, columns_),
                    escape_csv_cell(implementations_[index]), to_string(verdict.outcome));
    if (verdict.outcome != TestOutcome::pass) {
      fmt::print("  {:>56}  {}: {}\n", verdict.has_failed() ? "FAILED" : "skipped", name,
                 verdict.summary);
      write_csv_row(csv_, csv_path_, row + ",,,,,");
      continue;
    }
    const double rate = compute_flop_count(test_case) / seconds;
    const bool has_ratio = index > 0 && timings.front().seconds > 0;
    if (has_ratio) {
      ratios_[index].push_back(seconds / timings.front().seconds);
    }
    // A rate above the peak means that the machine was loaded while the peak was measured.
    const bool is_within_peak = rate <= peak;
    fmt::print("  {:>12.1f} {:>9.2f} {:>6.0f}% {:>8} {:>8.1f} {:>7}  {}\n", seconds * 1e6,
               rate / 1e9, 100 * spread,
               is_within_peak ? fmt::format("{:.0f}%", 100 * rate / peak) : "",
               compute_byte_count(test_case) / seconds / 1e9,
               has_ratio ? fmt::format("{:.2f}", ratios_[index].back()) : "", name);
    write_csv_row(csv_, csv_path_,
                  fmt::format("{},{:.4g},{:.4g},{:.3f},{},{}", row, seconds, rate / 1e9, spread,
                              is_within_peak ? fmt::format("{:.3f}", rate / peak) : "",
                              has_ratio ? fmt::format("{:.3f}", ratios_[index].back()) : ""));
  }
  std::fflush(stdout);
}

void BenchmarkTable::print_summary() const {
  fmt::print("\n");
  for (std::size_t index = 0; index < ratios_.size(); ++index) {
    if (const std::vector<double>& ratios = ratios_[index]; !ratios.empty()) {
      fmt::print("{} against {}: {:.2f}x as a geometric mean of {}, {:.2f}x at the least\n",
                 implementations_.front(), implementations_[index], compute_geometric_mean(ratios),
                 ratios.size(), std::ranges::min(ratios));
    }
  }
}

}  // namespace gemmcheck
