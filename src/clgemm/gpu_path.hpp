// What the tiled GPU paths share: one work-group per tile of C, with k-tiles of A and B staged in
// local memory. The kernel is clkernels/gpu/tiled_gemm.cl, and a subclass selects its instruction.
#pragma once

#include "path.hpp"

namespace clgemm {

// The widest load that GPUs have.
constexpr std::size_t kGpuVectorBytes = 16;

// A worker executes the multiply instruction: a work-item for SIMT, and otherwise a warp or
// sub-group.
struct GpuTile {
  // The work-group's shape.
  std::size_t workers_m, workers_n;
  // A worker's accumulator tile. A larger one reads less local memory per multiply-add, but lowers
  // occupancy.
  std::size_t worker_tile_m, worker_tile_n;
  std::size_t tile_k;
  std::size_t stage_count = 2;

  constexpr std::size_t get_worker_count() const { return workers_m * workers_n; }
  constexpr std::size_t get_tile_m() const { return workers_m * worker_tile_m; }
  constexpr std::size_t get_tile_n() const { return workers_n * worker_tile_n; }
};

// See clkernels/gpu/mainloop.cl for the last two.
struct MainloopOptions {
  bool fixes_major_orders = false;  // see KernelPath; mma.sync requires it
  bool prefetches_steps = false;
  bool has_vectorized_loop = true;  // but never on a CPU, where compilation is slow
};

// A path's defaults.
struct GpuConfig {
  const char* name;
  GpuTile tile;
  std::size_t groups_per_unit;  // that split-K aims for; 0 disables it
  MainloopOptions mainloop{};
  bool is_automatic = true;  // or else it runs only when it is forced
};

struct GpuInstruction {
  std::size_t worker_threads;
  std::size_t vector_width;         // scalars per vector of accumulators
  std::size_t access_width;         // scalars per load of A or B
  std::size_t local_element_bytes;  // of A and B in local memory
  double relative_throughput;       // 1 for 128 multiply-adds per cycle and compute unit
};

// A work-group's run time grows only with k, and drivers stop long kernels: a display's watchdog by
// time, llvmpipe by loop iterations. So a work-item accumulates at most this many k indices per
// launch.
constexpr std::size_t kMaxKPerLaunch = 16384;

// For a kernel that distributes k over `threads_k` work-items. The workspace for a 16-bit C is
// twice the size of C and may exceed the maximum buffer size, so that type takes several launches
// only under a loop limit.
std::size_t get_gpu_max_k_per_launch(const DeviceTraits& device, ElementTraits element,
                                     std::size_t threads_k);

// The split-K factor that raises a launch of `groups` to `groups_per_unit` per compute unit.
std::size_t get_gpu_split_count(const DeviceTraits& device, const Problem& problem,
                                std::size_t groups, std::size_t groups_per_unit);

// Checks the path's work-group size and local memory against the device's limits.
SupportResult check_gpu_resources(const DeviceTraits& device, const KernelPath& path);

class GpuPath : public KernelPath {
 public:
  // The run time of the busiest compute unit, in multiply-adds of one work-item. It is a model,
  // only for comparing the tiles of one instruction.
  double estimate_cost(const Problem& problem) const;

  bool specializes_major_orders() const override { return mainloop_.fixes_major_orders; }
  LaunchPlan plan_launch(const Problem& problem) const override;
  std::vector<DispatchThreshold> get_thresholds() const override;
  std::size_t get_max_k_per_launch() const override {
    return get_gpu_max_k_per_launch(device_, element_, 1);
  }

 protected:
  GpuPath(const PathContext& path_context, const GpuConfig& config, GpuInstruction instruction)
      : KernelPath(config.name, path_context),
        tile_(config.tile),
        instruction_(instruction),
        groups_per_unit_(config.groups_per_unit),
        mainloop_(config.mainloop) {}

  // The constraints of the shared layers, and the device's limits.
  SupportResult check_tiling() const;
  // Appends the macros of the shared layers to `definitions`.
  std::vector<MacroDefinition> add_tiling_definitions(
      std::vector<MacroDefinition> definitions) const;

  GpuTile tile_;

 private:
  virtual std::size_t get_local_bytes() const = 0;
  std::size_t get_requested_split_count(const Problem& problem) const override;
  std::size_t get_thread_count() const {
    return tile_.get_worker_count() * instruction_.worker_threads;
  }

  GpuInstruction instruction_;
  std::size_t groups_per_unit_;
  MainloopOptions mainloop_;
};

}  // namespace clgemm
