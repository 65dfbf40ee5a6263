// A minimal OpenCL host for the tests. It loads the library itself, so that the system's devices
// remain available too, and makes every other call through the ICD loader.
#pragma once

#include <clstrict.h>
#include <gmock/gmock.h>

#include <CL/opencl.hpp>

#include <optional>
#include <string>
#include <vector>

namespace clstrict_test {

cl::Platform get_strict_platform();
std::vector<cl::Device> get_strict_devices();
cl::Device get_strict_device(const std::string& short_name = "strict");

std::vector<std::string> get_device_extensions(const cl::Device& device);
std::vector<std::string> get_opencl_c_features(const cl::Device& device);

template <class Function>
Function get_extension_function(const char* name) {
  return reinterpret_cast<Function>(
      clGetExtensionFunctionAddressForPlatform(get_strict_platform()(), name));
}

// Each as "kind: message".
std::vector<std::string> drain_reports();

// The status that an OpenCL call threw, or CL_SUCCESS.
template <class Call>
cl_int get_status(Call call) {
  try {
    call();
    return CL_SUCCESS;
  } catch (const cl::Error& error) {
    return error.err();
  }
}

struct OpenClTestContext {
  explicit OpenClTestContext(const cl::Device& target_device = get_strict_device());

  // Fails the test, with the log, if the source does not build.
  cl::Program build_program(const std::string& source, const std::string& options = "") const;

  template <class T>
  cl::Buffer create_buffer(std::vector<T> values, cl_mem_flags flags = 0) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
  }

  template <class T>
  std::vector<T> read_buffer(const cl::Buffer& source) const {
    std::vector<T> values(source.getInfo<CL_MEM_SIZE>() / sizeof(T));
    queue.enqueueReadBuffer(source, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    return values;
  }

  template <class... Arguments>
  cl_int launch_kernel(const cl::Program& program, const char* name, const cl::NDRange& global,
                       const cl::NDRange& local, const Arguments&... arguments) const {
    cl::Kernel kernel(program, name);
    [[maybe_unused]] cl_uint index = 0;
    (kernel.setArg(index++, arguments), ...);
    return get_status([&] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local); });
  }

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
};

// Sets an environment variable until the end of the scope.
class ScopedEnvironmentVariable {
 public:
  ScopedEnvironmentVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* previous_value = getenv(name)) {
      previous_value_ = previous_value;
    }
    setenv(name, value.c_str(), 1);
  }
  ScopedEnvironmentVariable(const ScopedEnvironmentVariable&) = delete;
  ScopedEnvironmentVariable& operator=(const ScopedEnvironmentVariable&) = delete;
  ~ScopedEnvironmentVariable() {
    previous_value_ ? setenv(name_, previous_value_->c_str(), 1) : unsetenv(name_);
  }

 private:
  const char* name_;
  std::optional<std::string> previous_value_;
};

struct TemporaryDirectory {
  TemporaryDirectory();
  ~TemporaryDirectory();

  const std::string path;
};

struct CommandResult {
  int status;
  std::string output;  // of standard output and standard error
};

CommandResult run_shell_command(const std::string& command);

inline auto has_one_report(const std::string& pattern) {
  return testing::ElementsAre(testing::ContainsRegex(pattern));
}

}  // namespace clstrict_test
