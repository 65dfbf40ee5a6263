// The default configurations of the GPU paths, by device and element size.
#pragma once

#include <vector>

#include "gpu_path.hpp"
#include "gpu_skinny_path.hpp"

namespace clgemm {

// Each by decreasing tile size. The last two are empty without such matrix units for the type.
std::vector<GpuConfig> get_simt_configs(const DeviceTraits& device, ElementTraits element);
std::vector<GpuConfig> get_mma_configs(const DeviceTraits& device, ElementTraits element);
std::vector<GpuConfig> get_dpas_configs(const DeviceTraits& device, ElementTraits element);

GpuSkinnyConfig get_skinny_config(const DeviceTraits& device, ElementTraits element);

}  // namespace clgemm
