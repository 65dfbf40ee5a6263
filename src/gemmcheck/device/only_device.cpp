#include "device/only_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "case/strict_profiles.hpp"
#include "device/strict.hpp"
#include "impl/strict_proxy.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// See device_filter.c.
void enable_device_filter() {
  const std::string layer = std::filesystem::path(get_strict_library_path())
                                .replace_filename("libgemmcheck-device-filter.so");
  const char* const other_layers = std::getenv("OPENCL_LAYERS");
  setenv("OPENCL_LAYERS",
         (other_layers == nullptr ? layer : fmt::format("{}:{}", other_layers, layer)).c_str(), 1);
}

ComputeDevice expose_only_real_device(const std::string& selector) {
  enable_device_filter();
  const std::vector<ComputeDevice> devices = find_devices();
  const ComputeDevice& device = select_device(devices, selector);
  if (!device.strict_name.empty()) {
    throw InputError(fmt::format("--device: for a host function, write {} instead of the index {}",
                                 device.strict_name, selector));
  }
  const auto index = std::count_if(devices.data(), &device, [&](const ComputeDevice& other) {
    return other.platform == device.platform && other.name == device.name;
  });
  setenv("GEMMCHECK_ONLY_DEVICE",
         fmt::format("{} {}/{}", index, device.platform, device.name).c_str(), 1);
  return device;
}

}  // namespace

// ocl-icd accepts a library in OCL_ICD_VENDORS. Khronos's loader finds no directory there, and
// reads OCL_ICD_FILENAMES. Recent versions of ocl-icd read both, so the filter hides a duplicate.
void expose_only_strict_device(const std::string& name) {
  const std::string& library = get_strict_proxy().library_path = get_strict_library_path();
  setenv("OCL_ICD_VENDORS", library.c_str(), 1);
  setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
  setenv("CLSTRICT_DEVICE", name.c_str(), 1);
  enable_device_filter();
  setenv("GEMMCHECK_ONLY_DEVICE", "0", 1);
}

ComputeDevice open_as_only_device(const std::string& selector) {
  const auto* const profile =
      std::ranges::find(kStrictProfiles, normalize_name(selector), normalize_name);
  ComputeDevice device;
  if (profile == std::end(kStrictProfiles)) {
    device = expose_only_real_device(selector);
  } else {
    expose_only_strict_device(std::string(*profile));
    const std::vector<ComputeDevice> devices = find_strict_devices();
    device = select_device(devices, selector);
  }
  if (const std::vector<ComputeDevice> listed = find_loader_devices();
      listed.size() != 1 || listed.front().id != device.id) {
    throw SetupError(fmt::format(
        "the OpenCL loader lists {}, but a host function must see only {}. A plugin must not call "
        "OpenCL while it loads, and the loader must support layers, as ocl-icd 2.3 does",
        format_count(std::ssize(listed), "device"), quote_text(device.name)));
  }
  return device;
}

}  // namespace gemmcheck
