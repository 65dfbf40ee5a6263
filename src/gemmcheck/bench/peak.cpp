#include "bench/peak.hpp"

#include <fmt/core.h>

#include <CL/opencl.hpp>

#include <algorithm>
#include <bit>
#include <functional>

#include "device/device.hpp"
#include "support/clock.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PeakPerformance, float_flops, double_flops, launch_seconds,
                                   read_bytes_per_second)

namespace {

// Enough chains to hide the latency of two FMA units, and few enough for 16 registers.
constexpr int kChainCount = 12;

// The step count doubles until a launch takes this long: 100 times the launch overhead, far below
// any watchdog timeout, and short enough that some launches are not preempted on a loaded machine.
constexpr double kMinLaunchSeconds = 0.003;
constexpr cl_int kMinStepCount = 64;
constexpr cl_int kMaxStepCount = 1 << 24;
constexpr double kMeasurementSeconds = 0.4;  // total duration; the fastest launch is reported

constexpr const char* kSource =
#include "peak.cl.inc"
    ;
constexpr const char* kBandwidthSource =
#include "bandwidth.cl.inc"
    ;

double time_launch(const cl::CommandQueue& queue, const cl::Kernel& kernel, std::size_t global_size,
                   std::size_t local_size) {
  const Clock::time_point start = Clock::now();
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, global_size, local_size);
  queue.finish();
  return get_elapsed_seconds(start);
}

double find_min_seconds(const std::function<double()>& measure_seconds) {
  double min_seconds = measure_seconds();
  for (const Clock::time_point start = Clock::now();
       get_elapsed_seconds(start) < kMeasurementSeconds;) {
    min_seconds = std::min(min_seconds, measure_seconds());
  }
  return min_seconds;
}

double measure_flops(const ComputeDevice& device, bool use_double) {
  const cl::Device handle(device.id, true);
  const cl::Context context(handle);
  const cl::CommandQueue queue(context, handle);
  const cl_uint width = use_double ? handle.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE>()
                                   : handle.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>();
  const cl::Program program(context, kSource);
  program.build(fmt::format("-DVECTOR={}{} -DCHAINS={}", use_double ? "double" : "float",
                            width > 1 ? std::to_string(width) : "", kChainCount)
                    .c_str());
  const std::size_t local = device.kind == "GPU" ? 64 : 1;
  const std::size_t global = 32 * local * device.compute_unit_count;
  const cl::Buffer sums(context, CL_MEM_WRITE_ONLY, global * width * sizeof(double));
  cl::Kernel kernel(program, "multiply_add");
  kernel.setArg(0, sums);

  const auto time_kernel = [&](cl_int step_count) {
    kernel.setArg(1, step_count);
    return time_launch(queue, kernel, global, local);
  };
  cl_int step_count = kMinStepCount;
  time_kernel(step_count);  // warm-up, which may compile the kernel
  while (step_count < kMaxStepCount &&
         std::min(time_kernel(step_count), time_kernel(step_count)) < kMinLaunchSeconds) {
    step_count *= 2;
  }
  const double min_seconds = find_min_seconds([&] { return time_kernel(step_count); });
  return 2.0 * step_count * kChainCount * width * static_cast<double>(global) / min_seconds;
}

double measure_read_bandwidth(const ComputeDevice& device) {
  // Far larger than a cache. A discrete GPU needs more to amortise the launch.
  const Index byte_count = static_cast<Index>(std::bit_floor(
      static_cast<std::uint64_t>(std::min({device.is_integrated ? Index{256} << 20 : Index{2} << 30,
                                           device.max_buffer_bytes, device.memory_bytes / 4}))));
  const cl::Device handle(device.id, true);
  const cl::Context context(handle);
  const cl::CommandQueue queue(context, handle);
  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, byte_count);
  queue.enqueueFillBuffer(buffer, cl_uint{1}, 0, byte_count);
  const std::size_t local = device.kind == "GPU" ? 64 : 1;
  const std::size_t loads_per_item = device.kind == "GPU" ? 16 : 4096;
  const cl::Program program(context, kBandwidthSource);
  program.build(fmt::format("-DLOAD_COUNT={}", loads_per_item).c_str());
  cl::Kernel kernel(program, "read_buffer");
  kernel.setArg(0, buffer);
  const std::size_t global = byte_count / sizeof(cl_uint4) / loads_per_item;
  time_launch(queue, kernel, global, local);  // warm-up, which may compile the kernel
  return to_double(byte_count) /
         find_min_seconds([&] { return time_launch(queue, kernel, global, local); });
}

double measure_launch_latency(const ComputeDevice& device) {
  const cl::Device handle(device.id, true);
  const cl::Context context(handle);
  const cl::CommandQueue queue(context, handle);
  const cl::Kernel kernel(cl::Program(context, "__kernel void nothing() {}", true), "nothing");
  time_launch(queue, kernel, 1, 1);  // warm-up, which may compile the kernel
  double launch_count = 0;
  const Clock::time_point start = Clock::now();
  for (; get_elapsed_seconds(start) < kMeasurementSeconds; ++launch_count) {
    time_launch(queue, kernel, 1, 1);
  }
  return get_elapsed_seconds(start) / launch_count;
}

}  // namespace

PeakPerformance measure_peak(const std::string& device_name) {
  constexpr double kTimeoutSeconds = 120;
  const auto peak = compute_in_child(kTimeoutSeconds, [&] {
    const ComputeDevice device = select_device(find_devices(), device_name);
    const bool is_simulated = !device.simulator.empty() || !device.strict_name.empty();
    return PeakPerformance{
        measure_flops(device, false), device.has_double ? measure_flops(device, true) : 0,
        measure_launch_latency(device), is_simulated ? 0 : measure_read_bandwidth(device)};
  });
  return peak ? peak->get<PeakPerformance>() : PeakPerformance();
}

}  // namespace gemmcheck
