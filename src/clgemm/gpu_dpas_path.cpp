#include "gpu_dpas_path.hpp"

#include "kernel_sources.hpp"

namespace clgemm {
namespace {

constexpr std::size_t kResultRows = 8;  // of one instruction

}  // namespace

GpuDpasPath::GpuDpasPath(const PathContext& path_context, const GpuConfig& config)
    : GpuPath(path_context, config,
              {.worker_threads = path_context.device.dpas_sub_group_size,
               .vector_width = kResultRows,
               .access_width = kGpuVectorBytes / path_context.element.get_ab_bytes(),
               .local_element_bytes = path_context.element.get_ab_bytes(),
               .relative_throughput = 16}) {
  const std::size_t lanes = device_.dpas_sub_group_size;
  tile_ = {declare_parameter(path_context, "sub-groups-m", tile_.workers_m, {1, 2, 4, 8}),
           declare_parameter(path_context, "sub-groups-n", tile_.workers_n, {1, 2, 4, 8}),
           declare_parameter(path_context, "sub-group-tile-m", tile_.worker_tile_m, {8, 16, 32}),
           declare_parameter(path_context, "sub-group-tile-n", tile_.worker_tile_n,
                             {lanes, 2 * lanes, 4 * lanes}),
           declare_parameter(path_context, "depth", tile_.tile_k, {32, 64})};
}

// See LOCAL_TILE_SIZE.
std::size_t GpuDpasPath::get_local_bytes() const {
  return tile_.stage_count * element_.get_ab_bytes() *
         ((tile_.get_tile_m() + tile_.get_tile_n()) * (tile_.tile_k + 9) + tile_.tile_k * 2 * 8);
}

std::string_view GpuDpasPath::get_source() const {
  return kGpuDpasSource;
}

std::vector<MacroDefinition> GpuDpasPath::get_definitions() const {
  return add_tiling_definitions({{"SUB_GROUP_SIZE", device_.dpas_sub_group_size},
                                 {"SUB_GROUPS_M", tile_.workers_m},
                                 {"SUB_GROUPS_N", tile_.workers_n}});
}

// With the default 128 registers, more than 16 accumulators per work-item spill. The large register
// file halves the threads of a core.
std::string_view GpuDpasPath::get_compiler_flags() const {
  const std::size_t accumulator_count =
      tile_.worker_tile_m * tile_.worker_tile_n / device_.dpas_sub_group_size;
  return accumulator_count > 16 ? "-cl-intel-256-GRF-per-thread" : "";
}

}  // namespace clgemm
