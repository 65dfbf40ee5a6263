#include "gpu_mma_path.hpp"

#include "kernel_sources.hpp"

namespace clgemm {
namespace {

constexpr std::size_t kWarpSize = 32;

}  // namespace

GpuMmaPath::GpuMmaPath(const PathContext& path_context, const GpuConfig& config)
    : GpuPath(path_context, config,
              {.worker_threads = kWarpSize,
               .vector_width = kGpuVectorBytes / path_context.element.get_scalar_bytes(),
               .access_width = kGpuVectorBytes / path_context.element.get_ab_bytes() *
                               path_context.element.get_component_count(),
               .local_element_bytes = path_context.element.get_ab_bytes(),
               .relative_throughput = path_context.element.is_double ? 2.0 : 16.0}) {
  // A k-tile holds two steps of the instruction, or four.
  const std::size_t min_tile_k = element_.is_double ? 8 : 32;
  tile_ = {declare_parameter(path_context, "warps-m", tile_.workers_m, {1, 2, 4}),
           declare_parameter(path_context, "warps-n", tile_.workers_n, {1, 2, 4}),
           declare_parameter(path_context, "warp-tile-m", tile_.worker_tile_m, {16, 32, 64}),
           declare_parameter(path_context, "warp-tile-n", tile_.worker_tile_n, {16, 32, 64}),
           declare_parameter(path_context, "depth", tile_.tile_k, {min_tile_k, 2 * min_tile_k}),
           declare_parameter(path_context, "stages", tile_.stage_count, {2, 3, 4})};
}

std::size_t GpuMmaPath::get_local_bytes() const {
  return tile_.stage_count * tile_.tile_k * (tile_.get_tile_m() + tile_.get_tile_n()) *
         element_.get_ab_bytes();
}

std::string_view GpuMmaPath::get_source() const {
  return kGpuMmaSource;
}

std::vector<MacroDefinition> GpuMmaPath::get_definitions() const {
  return add_tiling_definitions({{"WARPS_M", tile_.workers_m},
                                 {"WARPS_N", tile_.workers_n},
                                 {"WRAPS_ACCESSES", 1},
                                 {"COMPUTE_CAPABILITY", device_.compute_capability}});
}

}  // namespace clgemm
