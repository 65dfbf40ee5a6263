// OpenCL device enumeration and selection, and the device properties that the checks depend on.
#pragma once

#include <CL/cl.h>

#include <string>
#include <vector>

#include "case/literals.hpp"

namespace gemmcheck {

// A default-constructed ComputeDevice represents the host, on which a CPU library runs.
struct ComputeDevice {
  cl_device_id id = nullptr;
  std::string name{};
  std::string platform{};
  std::string driver{};
  std::string kind{};  // "GPU", "CPU" or "accelerator"
  bool has_double = true;
  bool flushes_half_subnormals = false;  // half-precision arithmetic flushes subnormals to zero
  bool flushes_float_subnormals = false;
  bool has_out_of_order = true;
  // Kernels access host pages directly, so an access to a guard page faults.
  bool shares_host_memory = true;
  Index alignment = 1;  // of a buffer's start, in bytes
  Index max_buffer_bytes = kMaxIndex;
  Index max_image_width = kMaxIndex;  // 0 without images
  Index max_image_height = kMaxIndex;
  Index max_view_pixels = kMaxIndex;
  Index memory_bytes = kMaxIndex;
  // The device allocates from host RAM, even if kernels access copies of the host pages.
  bool is_integrated = false;
  Index compute_unit_count = 0;
  std::string simulator{};    // see TargetIdentity::simulator
  std::string strict_name{};  // such as "strict:mali"; empty for a real device
  // PoCL 3.1 aborts if a kernel is launched on its widest grid so far while the same kernel is
  // still running on another grid.
  bool needs_serial_warmup = false;

  // Whether only poison can detect an out-of-bounds access, as on a real GPU.
  bool lacks_bounds_checking() const {
    return !shares_host_memory && simulator.empty() && strict_name.empty();
  }
};

// Returns the devices that the ICD loader lists.
std::vector<ComputeDevice> find_loader_devices();

// Returns the real devices, followed by the strict devices.
std::vector<ComputeDevice> find_devices();

// Returns only the strict devices, without loading any other driver. Throws a SetupError.
std::vector<ComputeDevice> find_strict_devices();

// Throws a SetupError if the driver cannot build even an empty kernel.
void require_compiler(cl_context context);

// `selector` is an index, or a substring of the device or platform name. An empty selector chooses
// the first GPU, or the first device if there is no GPU.
const ComputeDevice& select_device(const std::vector<ComputeDevice>& devices,
                                   const std::string& selector);

}  // namespace gemmcheck
