#include "gpu_simt_path.hpp"

#include "kernel_sources.hpp"

namespace clgemm {

GpuSimtPath::GpuSimtPath(const PathContext& path_context, const GpuConfig& config)
    : GpuPath(path_context, config,
              {.worker_threads = 1,
               .vector_width = kGpuVectorBytes / path_context.element.get_scalar_bytes(),
               .access_width = kGpuVectorBytes / path_context.element.get_scalar_bytes(),
               .local_element_bytes = path_context.element.get_accumulator_bytes(),
               .relative_throughput = 1}) {
  tile_ = {declare_parameter(path_context, "items-down", tile_.workers_m, {8, 16, 32}),
           declare_parameter(path_context, "items-across", tile_.workers_n, {8, 16, 32}),
           declare_parameter(path_context, "item-rows", tile_.worker_tile_m, {2, 4, 8, 16}),
           declare_parameter(path_context, "item-columns", tile_.worker_tile_n, {2, 4, 8}),
           declare_parameter(path_context, "depth", tile_.tile_k, {8, 16, 32})};
}

// A vector of padding follows each k index of each operand.
std::size_t GpuSimtPath::get_local_bytes() const {
  return tile_.stage_count * tile_.tile_k *
         ((tile_.get_tile_m() + tile_.get_tile_n()) * element_.get_accumulator_bytes() +
          2 * kGpuVectorBytes);
}

SupportResult GpuSimtPath::check_support() const {
  const std::size_t vector_elements = kGpuVectorBytes / element_.get_accumulator_bytes();
  if (tile_.worker_tile_m % vector_elements != 0 || tile_.worker_tile_n % vector_elements != 0) {
    return make_unsupported_result("item-rows=", tile_.worker_tile_m,
                                   " and item-columns=", tile_.worker_tile_n,
                                   " must be multiples of the vector length ", vector_elements);
  }
  return check_tiling();
}

std::string_view GpuSimtPath::get_source() const {
  return kGpuSource;
}

std::vector<MacroDefinition> GpuSimtPath::get_definitions() const {
  return add_tiling_definitions({{"THREADS_M", tile_.workers_m}, {"THREADS_N", tile_.workers_n}});
}

}  // namespace clgemm
