#include "device/device.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <CL/opencl.hpp>

#include <algorithm>
#include <array>

#include "device/oclgrind.hpp"
#include "device/pocl_cache.hpp"
#include "device/strict.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

ComputeDevice query_device(const cl::Platform& platform, const cl::Device& device) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  const bool has_images = device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE;
  std::size_t view_pixels = 0;
  device.getInfo(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, &view_pixels);
  return {
      .id = device(),
      .name = device.getInfo<CL_DEVICE_NAME>(),
      .platform = platform.getInfo<CL_PLATFORM_NAME>(),
      .driver = device.getInfo<CL_DRIVER_VERSION>(),
      .kind = is_gpu   ? "GPU"
              : is_cpu ? "CPU"
                       : "accelerator",
      .has_double = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
      .flushes_half_subnormals = device.getInfo<CL_DEVICE_EXTENSIONS>().contains("cl_khr_fp16") &&
                                 (device.getInfo<CL_DEVICE_HALF_FP_CONFIG>() & CL_FP_DENORM) == 0,
      .flushes_float_subnormals =
          (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) == 0,
      .has_out_of_order = (device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() &
                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
      .shares_host_memory =
          is_cpu && !is_gpu && device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE,
      .alignment = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8,
      .max_buffer_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
      .max_image_width =
          has_images ? static_cast<Index>(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>()) : 0,
      .max_image_height =
          has_images ? static_cast<Index>(device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>()) : 0,
      .max_view_pixels = has_images ? static_cast<Index>(view_pixels) : 0,
      .memory_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
      .is_integrated = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE,
      .compute_unit_count = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
      .simulator = get_oclgrind_command(platform.getInfo<CL_PLATFORM_NAME>()),
      .strict_name = platform() == get_strict_platform() ? get_strict_device_name(device()) : "",
      .needs_serial_warmup = platform.getInfo<CL_PLATFORM_NAME>() == "Portable Computing Language",
  };
}

// Containers often have NVIDIA's driver without the ICD file that registers it.
std::string get_driver_hint() {
  for (const char* library :
       {"libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"}) {
    if (dlopen(library, RTLD_LAZY | RTLD_LOCAL) != nullptr) {
      return fmt::format(
          "NVIDIA's driver is installed, but may not be registered; retry after\n"
          "  mkdir -p ~/.icd && echo {} >~/.icd/nvidia.icd && export OCL_ICD_VENDORS=~/.icd",
          library);
    }
  }
  return "Install your GPU's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: apt-get "
         "install pocl-opencl-icd). Drivers register in /etc/OpenCL/vendors, unless "
         "OCL_ICD_VENDORS names another directory.";
}

void add_devices(cl_platform_id platform, std::vector<ComputeDevice>& devices) {
  // A platform without devices reports an error.
  cl_uint count = 0;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> ids(count);
  if (count > 0 &&
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr) == CL_SUCCESS) {
    for (cl_device_id id : ids) {
      devices.push_back(query_device(cl::Platform(platform), cl::Device(id, true)));
    }
  }
}

}  // namespace

std::vector<ComputeDevice> find_loader_devices() {
  relocate_unusable_pocl_cache();
  // The loader reports "no platforms" as an error.
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<ComputeDevice> devices;
  for (cl_platform_id platform : platforms) {
    add_devices(platform, devices);
  }
  return devices;
}

std::vector<ComputeDevice> find_devices() {
  std::vector<ComputeDevice> devices = find_loader_devices();
  // Oclgrind interposes every OpenCL function, so it would misinterpret another driver's handles.
  const bool is_simulated = !devices.empty() && !devices.front().simulator.empty();
  if (!is_simulated && get_strict_platform() != nullptr &&
      std::ranges::all_of(devices, &std::string::empty, &ComputeDevice::strict_name)) {
    add_devices(get_strict_platform(), devices);
  }
  return devices;
}

std::vector<ComputeDevice> find_strict_devices() {
  require_strict_platform();
  std::vector<ComputeDevice> devices;
  add_devices(get_strict_platform(), devices);
  return devices;
}

void require_compiler(cl_context context) {
  const cl::Context retained_context(context, true);
  const cl::Program program(retained_context, "kernel void empty(global int* unused) {}");
  const cl_int status = clBuildProgram(program(), 0, nullptr, "", nullptr, nullptr);
  if (status != CL_BUILD_PROGRAM_FAILURE && status != CL_COMPILER_NOT_AVAILABLE) {
    return;
  }
  std::array<char, 4096> log{};  // remains empty if the driver returns no log
  clGetProgramBuildInfo(program(), retained_context.getInfo<CL_CONTEXT_DEVICES>().front()(),
                        CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
  const std::string_view build_log = trim_whitespace(log.data());
  throw SetupError(fmt::format(
      "the device's driver cannot build even an empty kernel (OpenCL error {}). {}", status,
      !build_log.empty()
          ? build_log
          : "The build log is empty, so the driver may not have found its compiler. NVIDIA's "
            "needs the directory of libnvidia-nvvm.so.4 in LD_LIBRARY_PATH."));
}

const ComputeDevice& select_device(const std::vector<ComputeDevice>& devices,
                                   const std::string& selector) {
  const auto is_real = [](const ComputeDevice& device) { return device.strict_name.empty(); };
  const auto get_strict_selector = [](const ComputeDevice& device) {
    return normalize_name(device.strict_name);
  };
  if (const auto strict = std::ranges::find(devices, normalize_name(selector), get_strict_selector);
      !selector.empty() && strict != devices.end()) {
    return *strict;
  }
  if (normalize_name(selector).starts_with("strict")) {
    require_strict_platform();
  }
  if (std::ranges::none_of(devices, is_real)) {
    throw SetupError(fmt::format("no OpenCL device was found. {}", get_driver_hint()));
  }
  if (selector.empty()) {
    const auto gpu = std::ranges::find_if(devices, [&](const ComputeDevice& device) {
      return device.kind == "GPU" && is_real(device);
    });
    return gpu != devices.end() ? *gpu : *std::ranges::find_if(devices, is_real);
  }
  // A longer number, such as "4090", is a name substring; no machine has that many devices.
  const bool is_index =
      selector.size() <= 2 && selector.find_first_not_of("0123456789") == selector.npos;
  std::string names;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const ComputeDevice& device = devices[index];
    // A strict device reports a GPU's name, and must not match in place of a missing real GPU.
    if (is_index ? selector == std::to_string(index)
                 : is_real(device) && normalize_name(device.name + "/" + device.platform)
                                          .contains(normalize_name(selector))) {
      return device;
    }
    names += fmt::format("\n  {}: {} ({})", index,
                         is_real(device) ? device.name : device.strict_name, device.platform);
  }
  throw InputError(fmt::format("--device: {} is not the index or a name substring of any of{}",
                               quote_text(selector), names));
}

}  // namespace gemmcheck
