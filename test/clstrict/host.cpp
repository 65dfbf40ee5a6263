#include "host.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <iterator>
#include <ranges>
#include <sstream>
#include <stdexcept>

namespace clstrict_test {

cl::Platform get_strict_platform() {
  void* library = dlopen(CLSTRICT_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(dlerror());
  }
  const auto get_function_address =
      reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  cl_platform_id platform = nullptr;
  reinterpret_cast<decltype(&clGetPlatformIDs)>(get_function_address("clIcdGetPlatformIDsKHR"))(
      1, &platform, nullptr);
  return cl::Platform(platform);
}

std::vector<cl::Device> get_strict_devices() {
  std::vector<cl::Device> devices;
  get_strict_platform().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

cl::Device get_strict_device(const std::string& short_name) {
  for (const cl::Device& device : get_strict_devices()) {
    std::string name;
    device.getInfo(CLSTRICT_DEVICE_SHORT_NAME, &name);
    if (name == short_name) {
      return device;
    }
  }
  throw std::runtime_error("there is no device " + short_name);
}

std::vector<std::string> get_device_extensions(const cl::Device& device) {
  std::istringstream names(device.getInfo<CL_DEVICE_EXTENSIONS>());
  return {std::istream_iterator<std::string>(names), {}};
}

std::vector<std::string> get_opencl_c_features(const cl::Device& device) {
  constexpr cl_device_info kOpenClCFeatures = 0x106F;  // the tests have the headers of OpenCL 1.2
  std::vector<cl_name_version_khr> features;
  device.getInfo(kOpenClCFeatures, &features);
  return std::ranges::to<std::vector<std::string>>(
      std::views::transform(features, &cl_name_version_khr::name));
}

std::vector<std::string> drain_reports() {
  std::vector<std::string> reports;
  get_extension_function<clstrict_take_reports_fn>("clstrict_take_reports")(
      [](const clstrict_report* report, void* user_data) {
        static_cast<std::vector<std::string>*>(user_data)->push_back(
            std::string(report->kind_name) + ": " + report->message);
      },
      &reports);
  return reports;
}

OpenClTestContext::OpenClTestContext(const cl::Device& target_device)
    : device(target_device), context(target_device), queue(context, target_device) {
  drain_reports();
}

cl::Program OpenClTestContext::build_program(const std::string& source,
                                             const std::string& options) const {
  cl::Program program(context, source);
  EXPECT_EQ(get_status([&] { program.build(options.c_str()); }), CL_SUCCESS)
      << program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
  return program;
}

// A shell would misinterpret this name.
TemporaryDirectory::TemporaryDirectory()
    : path(testing::TempDir() + "clstrict $(exit); '" + std::to_string(getpid())) {
  std::filesystem::create_directories(path);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::filesystem::remove_all(path);
}

CommandResult run_shell_command(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own
  std::FILE* pipe = popen(("exec 2>&1; " + command).c_str(), "r");
  if (pipe == nullptr) {
    throw std::runtime_error("cannot start " + command);
  }
  std::string output;
  for (int character = 0; (character = getc_unlocked(pipe)) != EOF;) {
    output += static_cast<char>(character);
  }
  return {.status = pclose(pipe), .output = std::move(output)};
}

}  // namespace clstrict_test
