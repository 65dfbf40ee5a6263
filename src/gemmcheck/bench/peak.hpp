// Performance bounds for any GEMM on a device: the throughput of independent fused multiply-adds,
// the bandwidth of its memory, and the latency of an empty kernel.
#pragma once

#include <string>

namespace gemmcheck {

// Each member is 0 if it is not known.
struct PeakPerformance {
  double float_flops = 0;  // floating-point operations per second
  double double_flops = 0;
  double launch_seconds = 0;  // to launch an empty kernel and wait for it
  double read_bytes_per_second = 0;
};

// Measures in a child process. `device_name` is as for --device.
PeakPerformance measure_peak(const std::string& device_name);

}  // namespace gemmcheck
