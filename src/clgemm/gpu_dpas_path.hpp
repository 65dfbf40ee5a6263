// The tiled path for Intel's matrix units, with the instruction layer clkernels/gpu/mma_dpas.cl.
#pragma once

#include "gpu_path.hpp"

namespace clgemm {

class GpuDpasPath final : public GpuPath {
 public:
  GpuDpasPath(const PathContext& path_context, const GpuConfig& config);

  SupportResult check_support() const override { return check_tiling(); }
  std::string_view get_source() const override;
  std::vector<MacroDefinition> get_definitions() const override;
  std::string_view get_compiler_flags() const override;
  bool needs_self_check() const override { return true; }
  bool needs_aligned_operands() const override { return true; }

 private:
  std::size_t get_local_bytes() const override;
};

}  // namespace clgemm
