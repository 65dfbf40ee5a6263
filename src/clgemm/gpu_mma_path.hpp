// The tiled path for NVIDIA's matrix units, with the instruction layer clkernels/gpu/mma_sync.cl.
#pragma once

#include "gpu_path.hpp"

namespace clgemm {

class GpuMmaPath final : public GpuPath {
 public:
  GpuMmaPath(const PathContext& path_context, const GpuConfig& config);

  SupportResult check_support() const override { return check_tiling(); }
  std::string_view get_source() const override;
  std::vector<MacroDefinition> get_definitions() const override;
  bool needs_self_check() const override { return true; }
  bool uses_inline_ptx() const override { return true; }
  // cp.async can copy a single double, but not a 16-bit element.
  bool needs_aligned_operands() const override { return !element_.is_double; }

 private:
  std::size_t get_local_bytes() const override;
};

}  // namespace clgemm
