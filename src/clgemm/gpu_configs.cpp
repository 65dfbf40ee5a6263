#include "gpu_configs.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <string_view>

namespace clgemm {
namespace {

// Bits of a set of device classes.
constexpr unsigned kCpu = 1;
constexpr unsigned kIntel = 2;  // its GPUs run SIMD16 only with at most 64 registers per work-item
constexpr unsigned kNvidia = 4;
constexpr unsigned kOther = 8;
constexpr unsigned kAny = kCpu | kIntel | kNvidia | kOther;

unsigned get_device_class(const DeviceTraits& device) {
  if (device.is_cpu) {
    return kCpu;
  }
  return device.is_intel ? kIntel : device.compute_capability != 0 ? kNvidia : kOther;
}

// Of the rows that match and have the same name, the first applies.
struct ConfigRow {
  std::size_t element_bytes;  // of A and B, or of the accumulator
  unsigned device_classes;
  GpuConfig config;
};

constexpr MainloopOptions kSpecialized{.fixes_major_orders = true, .prefetches_steps = true};
constexpr MainloopOptions kSingleLoop{.has_vectorized_loop = false};
constexpr MainloopOptions kPrefetchingSingleLoop{.prefetches_steps = true,
                                                 .has_vectorized_loop = false};

// Large tiles have 64 accumulator registers per work-item, within the 32 KiB of local memory that
// OpenCL guarantees. Medium ones have groups of 128, of which about four saturate a compute unit.
// Any tile occupies a CPU's few cores, and Intel's large tile is already of that size, so neither
// has a medium one. Small tiles have groups of 64, so that a small C still yields many.
//
// NVIDIA's rows are the fastest of a sweep on an H100. A single loop keeps the 8 x 8 tile within
// 128 registers, above which a unit runs one group of 256 in place of two. With 8-byte elements no
// mainloop does, so gpu-large-128, the same thread tile in groups of 128, takes over.
//
// A tuning file lists only the values that differ from these defaults, so a released row must not
// change its sizes.
constexpr auto kSimtRows = std::to_array<ConfigRow>({
    {2, kNvidia, {"gpu-large", {16, 16, 8, 8, 8}, 0, kPrefetchingSingleLoop}},
    {4, kIntel, {"gpu-large", {16, 16, 4, 4, 16}, 0}},
    {4, kNvidia, {"gpu-large", {16, 16, 8, 8, 8}, 0, kSingleLoop}},
    {4, kAny, {"gpu-large", {16, 16, 8, 8, 8}, 0}},
    {4, kNvidia, {"gpu-large-128", {16, 8, 8, 8, 16}, 2, kSingleLoop}},
    {4, kNvidia | kOther, {"gpu-medium", {16, 8, 4, 8, 8}, 4}},
    {4, kAny, {"gpu-small", {8, 8, 4, 4, 8}, 8}},

    {8, kIntel, {"gpu-large", {16, 16, 4, 4, 8}, 0}},
    {8, kNvidia, {"gpu-large", {16, 16, 8, 4, 8}, 0, {}, false}},
    {8, kAny, {"gpu-large", {16, 16, 8, 4, 8}, 0}},
    {8, kNvidia, {"gpu-large-128", {16, 8, 4, 8, 8}, 2}},
    {8, kNvidia | kOther, {"gpu-medium", {16, 8, 4, 4, 8}, 4}},
    {8, kAny, {"gpu-small", {8, 8, 4, 4, 8}, 8}},

    {16, kAny, {"gpu-large", {16, 8, 4, 4, 8}, 0}},
    {16, kNvidia | kOther, {"gpu-medium", {16, 8, 2, 4, 8}, 4}},
    {16, kAny, {"gpu-small", {8, 8, 2, 2, 8}, 8}},
});

// The fastest of a sweep on an H100. The large 16-bit tile fills all 48 KiB of local memory; where
// a driver reserves some, it fails to build and the medium tile takes over. The tall and wide tiles
// stream the large operand of a skinny product. In complex double, a warp tile of 32 x 32 would
// spill.
constexpr auto kMmaRows = std::to_array<ConfigRow>({
    {2, kNvidia, {"gpu-mma", {2, 2, 64, 64, 32, 3}, 2, kSpecialized}},
    {2, kNvidia, {"gpu-mma-medium", {2, 2, 64, 32, 32, 3}, 2, kSpecialized}},
    {2, kNvidia, {"gpu-mma-small", {2, 2, 16, 16, 64, 4}, 2, kSpecialized}},
    {2, kNvidia, {"gpu-mma-tall", {4, 1, 16, 16, 64, 4}, 2, kSpecialized}},
    {2, kNvidia, {"gpu-mma-wide", {1, 4, 16, 16, 64, 4}, 2, kSpecialized}},

    {8, kNvidia, {"gpu-mma", {2, 2, 64, 32, 8, 3}, 2, kSpecialized}},
    {8, kNvidia, {"gpu-mma-medium", {2, 2, 32, 32, 16, 2}, 2, kSpecialized}},
    {8, kNvidia, {"gpu-mma-small", {2, 2, 16, 16, 16, 4}, 4, kSpecialized}},
    {8, kNvidia, {"gpu-mma-tall", {4, 1, 16, 16, 16, 4}, 2, kSpecialized}},
    {8, kNvidia, {"gpu-mma-wide", {1, 4, 16, 16, 16, 4}, 2, kSpecialized}},

    {16, kNvidia, {"gpu-mma", {2, 2, 32, 16, 8, 3}, 2, kSpecialized}},
    {16, kNvidia, {"gpu-mma-small", {2, 2, 16, 16, 8, 4}, 4, kSpecialized}},
    {16, kNvidia, {"gpu-mma-tall", {4, 1, 16, 16, 8, 4}, 2, kSpecialized}},
    {16, kNvidia, {"gpu-mma-wide", {1, 4, 16, 16, 8, 4}, 2, kSpecialized}},
});

// By sub-group size. The large tile has 64 accumulators per work-item, and the small one 16.
constexpr MainloopOptions kFixedOrders{.fixes_major_orders = true};
constexpr auto kDpas8Configs = std::to_array<GpuConfig>({
    {"gpu-dpas", {4, 8, 32, 16, 32}, 0, kFixedOrders},
    {"gpu-dpas-small", {2, 4, 16, 8, 32}, 4, kFixedOrders},
});
constexpr auto kDpas16Configs = std::to_array<GpuConfig>({
    {"gpu-dpas", {4, 4, 32, 32, 32}, 0, kFixedOrders},
    {"gpu-dpas-small", {2, 2, 16, 16, 32}, 4, kFixedOrders},
});

std::vector<GpuConfig> select_configs(std::span<const ConfigRow> rows, const DeviceTraits& device,
                                      ElementTraits element) {
  std::vector<GpuConfig> configs;
  for (const ConfigRow& row : rows) {
    if ((row.element_bytes == element.get_ab_bytes() ||
         row.element_bytes == element.get_accumulator_bytes()) &&
        (row.device_classes & get_device_class(device)) != 0 &&
        !std::ranges::contains(configs, std::string_view(row.config.name), &GpuConfig::name)) {
      configs.push_back(row.config);
    }
  }
  return configs;
}

}  // namespace

std::vector<GpuConfig> get_simt_configs(const DeviceTraits& device, ElementTraits element) {
  return select_configs(kSimtRows, device, element);
}

std::vector<GpuConfig> get_mma_configs(const DeviceTraits& device, ElementTraits element) {
  if (!device.has_mma_sync || element.type == CLGEMM_COMPLEX_FLOAT) {
    return {};
  }
  return select_configs(kMmaRows, device, element);
}

std::vector<GpuConfig> get_dpas_configs(const DeviceTraits& device, ElementTraits element) {
  if (device.dpas_sub_group_size == 0 || !(element.is_half || element.is_bfloat)) {
    return {};
  }
  return std::ranges::to<std::vector>(device.dpas_sub_group_size == 8 ? kDpas8Configs
                                                                      : kDpas16Configs);
}

// 16 accesses along either dimension coalesce into 256 contiguous bytes. On NVIDIA's GPUs, the tile
// is as wide as 128 registers allow.
GpuSkinnyConfig get_skinny_config(const DeviceTraits& device, ElementTraits element) {
  const unsigned device_class = get_device_class(device);
  if (device_class == kNvidia && element.get_ab_bytes() > 2) {
    return {16, 16, element.type == CLGEMM_FLOAT ? 16U : 8U, 4};
  }
  return {16, 16, 4, (device_class & (kCpu | kIntel)) != 0 ? 4U : 8U};
}

}  // namespace clgemm
