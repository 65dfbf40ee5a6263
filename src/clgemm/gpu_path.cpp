#include "gpu_path.hpp"

#include <algorithm>

#include "arithmetic.hpp"
#include "repacker.hpp"

namespace clgemm {

std::size_t get_gpu_split_count(const DeviceTraits& device, const Problem& problem,
                                std::size_t groups, std::size_t groups_per_unit) {
  // Amortises storing and reducing a split's partial sums.
  constexpr std::size_t kMinKPerSplit = 512;
  return std::min<std::size_t>(groups_per_unit * device.compute_units / groups,
                               problem.k / kMinKPerSplit);
}

std::size_t get_gpu_max_k_per_launch(const DeviceTraits& device, ElementTraits element,
                                     std::size_t threads_k) {
  return element.is_narrow_c && !device.has_loop_limit ? SIZE_MAX : threads_k * kMaxKPerLaunch;
}

SupportResult check_gpu_resources(const DeviceTraits& device, const KernelPath& path) {
  const LaunchPlan launch = path.plan_launch(make_problem({1, 1, 1}));
  if (launch.group_size > device.max_group_size) {
    return make_unsupported_result("the work-group size is ", launch.group_size, " with ",
                                   path.format_parameters(), "; the device's maximum is ",
                                   device.max_group_size);
  }
  if (launch.local_bytes > device.local_bytes) {
    return make_unsupported_result("the kernel needs ", launch.local_bytes,
                                   " bytes of local memory with ", path.format_parameters(),
                                   "; CL_DEVICE_LOCAL_MEM_SIZE is ", device.local_bytes);
  }
  return {};
}

SupportResult GpuPath::check_tiling() const {
  const std::size_t access_elements = instruction_.access_width / element_.get_component_count();
  for (const std::size_t tile_mn : {tile_.get_tile_m(), tile_.get_tile_n()}) {
    const std::size_t line_accesses = tile_mn / access_elements;
    if (line_accesses * tile_.tile_k % get_thread_count() != 0 ||
        get_thread_count() % line_accesses != 0) {
      return make_unsupported_result(
          "the work-group size is ", get_thread_count(), " with ", format_parameters(),
          ", but must divide the ", line_accesses * tile_.tile_k,
          " vectors of an operand's k-tile, and be a multiple of ", line_accesses);
    }
  }
  return check_gpu_resources(device_, *this);
}

std::vector<MacroDefinition> GpuPath::add_tiling_definitions(
    std::vector<MacroDefinition> definitions) const {
  definitions.insert(definitions.end(),
                     {{"VECTOR_WIDTH", instruction_.vector_width},
                      {"ACCESS_WIDTH", instruction_.access_width},
                      {"THREAD_COUNT", get_thread_count()},
                      {"TILE_M", tile_.get_tile_m()},
                      {"TILE_N", tile_.get_tile_n()},
                      {"TILE_K", tile_.tile_k},
                      {"STAGE_COUNT", tile_.stage_count},
                      {"PREFETCH_STEPS", mainloop_.prefetches_steps},
                      {"HAS_VECTORIZED_LOOP", mainloop_.has_vectorized_loop && !device_.is_cpu}});
  return definitions;
}

std::size_t GpuPath::get_requested_split_count(const Problem& problem) const {
  return get_gpu_split_count(device_, problem, plan_launch(problem).groups, groups_per_unit_);
}

// Models wave quantisation: the last wave of groups takes equally long however few compute units it
// occupies. A smaller tile fills that wave better, but has a lower arithmetic intensity.
double GpuPath::estimate_cost(const Problem& problem) const {
  // Per cycle, an NVIDIA SM executes 128 multiply-adds, and reads 32 scalars from local memory or
  // about 16 from the L2 cache.
  constexpr double kLocalReadCost = 4;
  constexpr double kGlobalReadCost = 8;
  // Low occupancy exposes latency, modelled as this many additional work-items.
  constexpr std::size_t kLatencyThreads = 64;
  // About 10 microseconds of such an SM, to launch and run split_k_reduce.cl.
  constexpr double kReductionLaunchCost = 1 << 21;

  const std::size_t split_k_size = std::max<std::size_t>(get_split_k_size(problem), 1);
  const std::size_t split_count = std::max<std::size_t>(ceil_div(problem.k, split_k_size), 1);
  const auto to_double = [](std::size_t count) { return static_cast<double>(count); };
  const double waves =
      to_double(ceil_div(plan_launch(problem).groups * split_count, device_.compute_units));
  const double read_scale =
      to_double(instruction_.local_element_bytes) / to_double(element_.get_accumulator_bytes());
  const double worker_cost_per_k =
      to_double(tile_.worker_tile_m * tile_.worker_tile_n) / instruction_.relative_throughput +
      read_scale * (kLocalReadCost * to_double(tile_.worker_tile_m + tile_.worker_tile_n) +
                    kGlobalReadCost * to_double(tile_.get_tile_m() + tile_.get_tile_n()) /
                        to_double(tile_.get_worker_count()));
  const double worker_count = waves * to_double(tile_.get_worker_count()) +
                              to_double(kLatencyThreads) / to_double(instruction_.worker_threads);
  return worker_count * worker_cost_per_k * to_double(split_k_size) +
         (split_count > 1 ? kReductionLaunchCost : 0);
}

LaunchPlan GpuPath::plan_launch(const Problem& problem) const {
  return {
      .groups = ceil_div(problem.m, tile_.get_tile_m()) * ceil_div(problem.n, tile_.get_tile_n()) *
                problem.batch,
      .group_size = get_thread_count(),
      .local_bytes = get_local_bytes(),
  };
}

std::vector<DispatchThreshold> GpuPath::get_thresholds() const {
  const std::size_t rows = tile_.get_tile_m();
  const std::size_t columns = tile_.get_tile_n();
  std::vector thresholds{
      make_threshold({rows, columns, tile_.tile_k}, 0),
      make_threshold({rows, columns, tile_.tile_k}, 1),
      make_threshold({rows, columns, tile_.tile_k}, 2),
      // The first k-tile that reuses a stage of local memory.
      make_threshold({rows, columns, tile_.stage_count * tile_.tile_k}, 2),
  };
  if (const auto split_threshold = find_split_k_threshold(2, 3)) {
    thresholds.push_back(*split_threshold);
  } else if (get_max_k_per_launch() == kMaxKPerLaunch) {
    thresholds.push_back(make_threshold({1, 1, kMaxKPerLaunch}, 2));
  }
  if (needs_aligned_operands()) {
    thresholds.push_back(get_repack_threshold());
  }
  return thresholds;
}

}  // namespace clgemm
