#include "device.hpp"

#include <CL/opencl.hpp>
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

namespace clgemm {
namespace {

// Intel's GPUs report each EU as a compute unit, but a work-group runs on a core of several.
std::size_t query_eus_per_core(cl_device_id device) {
  constexpr cl_device_info kEusPerSubSlice = 0x4254;  // of cl_intel_device_attribute_query
  constexpr cl_uint kXeEusPerCore = 16;
  cl_uint count = 0;
  clGetDeviceInfo(device, kEusPerSubSlice, sizeof count, &count, nullptr);
  return count != 0 ? count : kXeEusPerCore;
}

std::size_t query_compute_capability(const cl::Device& device) {
  if (!device.getInfo<CL_DEVICE_EXTENSIONS>().contains("cl_nv_device_attribute_query")) {
    return 0;
  }
  return 10 * std::size_t{device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>()} +
         device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
}

// The instructions are defined only at the device's minimum sub-group size, which is 8 or 16.
std::size_t query_dpas_sub_group_size(const cl::Device& device) {
  constexpr cl_device_info kSubGroupSizes = 0x4108;  // of cl_intel_required_subgroup_size
  // With the space, since other extensions have this name as a prefix.
  if (!(device.getInfo<CL_DEVICE_EXTENSIONS>() + " ")
           .contains("cl_intel_subgroup_matrix_multiply_accumulate ")) {
    return 0;
  }
  std::array<std::size_t, 8> sizes;
  sizes.fill(SIZE_MAX);
  clGetDeviceInfo(device(), kSubGroupSizes, sizeof sizes, sizes.data(), nullptr);
  const std::size_t min_size = std::ranges::min(sizes);
  return min_size == 8 || min_size == 16 ? min_size : 0;
}

}  // namespace

DeviceTraits query_device(cl_device_id id) {
  constexpr cl_uint kIntelVendorId = 0x8086;  // PCI
  const cl::Device device(id, true);
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  const bool is_intel = device.getInfo<CL_DEVICE_VENDOR_ID>() == kIntelVendorId;
  const std::size_t units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() /
                            (is_intel && !is_cpu ? query_eus_per_core(id) : 1);
  const std::size_t compute_capability = query_compute_capability(device);
  return {
      .is_cpu = is_cpu,
      // Intel's driver reports a vector width for doubles even on GPUs that have none.
      .has_double = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
      .vector_floats = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(),
      .compute_units = std::max<std::size_t>(units, 1),
      .max_group_size = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                 device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)),
      .local_bytes = static_cast<std::size_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
      .is_intel = is_intel,
      .is_simulator = is_cpu && (type & CL_DEVICE_TYPE_GPU) != 0,
      .has_loop_limit = device.getInfo<CL_DEVICE_NAME>().find("llvmpipe") != std::string::npos,
      .is_pocl = platform.getInfo<CL_PLATFORM_NAME>() == "Portable Computing Language",
      .compute_capability = compute_capability,
      .has_mma_sync = compute_capability >= 80,
      .global_bytes = static_cast<std::size_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
      .dpas_sub_group_size = query_dpas_sub_group_size(device),
  };
}

}  // namespace clgemm
