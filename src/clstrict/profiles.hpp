// The GPUs that the device can emulate.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clstrict {

// CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, on a device with the features of OpenCL C 2.0.
inline constexpr std::uint64_t kMaxGlobalVariableBytes = 65536;

struct GpuProfile {
  const char* short_name;
  const char* platform;
  const char* name;
  const char* vendor;
  std::uint32_t vendor_id;
  const char* version;
  const char* language = "OpenCL C 1.2 ";
  const char* driver;
  std::uint32_t compute_units;
  std::vector<std::size_t> sub_group_sizes;  // the first is for kernels that require none
  std::size_t max_group_size;
  std::size_t max_required_group_size;  // with the attribute reqd_work_group_size
  std::array<std::size_t, 3> max_item_sizes;
  std::uint64_t max_global_size = SIZE_MAX;  // in each dimension
  bool has_non_uniform_groups = true;
  std::uint64_t local_bytes;
  std::uint64_t max_buffer_bytes;
  std::uint64_t max_constant_bytes = 65536;  // of one buffer or variable
  std::uint32_t max_constant_arguments = 8;
  std::uint32_t max_parameter_bytes = 1024;  // of all the arguments of a kernel
  std::uint32_t buffer_alignment = 128;      // in bytes
  std::uint32_t image_pitch_alignment = 1;   // in pixels; 0 without 2D images of buffers
  std::size_t max_image_extent = 16384;
  std::size_t max_image_buffer_pixels = std::size_t{1} << 27;
  bool has_inline_ptx = false;

  // The remaining members are space-separated lists.
  std::string extensions;
  const char* unlisted_extensions = "";  // enabled in the compiler, but without a macro
  const char* vendor_macros = "";        // each as NAME=VALUE
  // Prefixes of built-ins that the GPU has, and that the device may lack.
  const char* vendor_builtin_prefixes = "";
  // Whether OpenCL C 3.0 has the features that 2.0 requires, such as the generic address space.
  bool has_opencl_c_2_features = true;

  bool has_extension(std::string_view extension) const;
  // The major number in `version`.
  unsigned get_major_version() const;
};

const std::vector<GpuProfile>& get_profiles();

// The space-separated optional features of OpenCL C 3.0. With `is_opencl_c_2`, those that a program
// has under -cl-std=CL2.0, which NVIDIA's compiler accepts though its devices do not list them.
std::string get_language_features(const GpuProfile& profile, bool is_opencl_c_2 = false);

}  // namespace clstrict
