// Every function that clang's opencl-c.h declares for a profile must build, resolve to a
// definition, and be instrumented.
#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <sstream>

#include "host.hpp"

namespace clstrict_test {
namespace {

// docs/strict.md lists these as unsupported.
constexpr std::string_view kUnsupportedTypes[] = {"image3d_t", "_array_t", "_depth_t"};

// The calls in one kernel, whose built-ins must fit the limit on private memory.
constexpr std::size_t kCallsPerKernel = 4096;

std::string preprocess_header(const cl::Device& device, const std::string& standard) {
  std::string extension_flag = "-cl-ext=-all", macros;
  for (const std::string& name : get_device_extensions(device)) {
    extension_flag += ",+" + name;
    macros += " -D" + name;
  }
  for (const std::string& feature : get_opencl_c_features(device)) {
    extension_flag += ",+" + feature;
  }
  const CommandResult result = run_shell_command(
      CLSTRICT_CLANG_EXECUTABLE
      " -x cl -target spir64 -E -P -w -cl-no-stdinc -include opencl-c.h /dev/null " +
      standard + macros + " -Xclang " + extension_flag);
  EXPECT_EQ(result.status, 0) << result.output;
  return result.output;
}

// Splits a parameter into words and asterisks, and drops its name.
std::string get_parameter_type(const std::string& parameter) {
  static const std::set<std::string> kQualifiers{
      "const",      "volatile",  "unsigned",  "__global",   "__local",
      "__constant", "__private", "read_only", "write_only", "read_write"};
  const bool is_pointer = parameter.contains('*');
  std::istringstream words(parameter.substr(0, parameter.find('*')));
  std::string type;
  for (std::string word; words >> word;) {
    type += word + " ";
    if (!is_pointer && !kQualifiers.contains(word)) {
      break;
    }
  }
  return is_pointer ? type + "*" : type;
}

struct CallGenerator {
  // A zero of each type selects the overload. Images and samplers are parameters of the kernel.
  std::string make_argument(const std::string& type) {
    if (!type.contains("image") && !type.contains("sampler_t")) {
      return "(" + type + ")0";
    }
    return opaque_parameters.try_emplace(type, "opaque" + std::to_string(opaque_parameters.size()))
        .first->second;
  }

  // `declaration` ends with its parameter list.
  std::string make_call(std::string_view declaration) {
    const std::size_t open = declaration.rfind('('),
                      name_end = declaration.find_last_not_of(" \n", open - 1) + 1;
    const std::size_t name_start = declaration.find_last_of(" \n)", name_end - 1) + 1;
    std::string arguments;
    for (const auto parameter :
         std::views::split(declaration.substr(open + 1, declaration.rfind(')') - open - 1), ',')) {
      if (const std::string type = get_parameter_type(std::string(std::string_view(parameter)));
          type != "void ") {
        arguments += (arguments.empty() ? "" : ", ") + make_argument(type);
      }
    }
    return std::string(declaration.substr(name_start, name_end - name_start)) + "(" + arguments +
           ");\n";
  }

  // The calls that no earlier header has declared.
  std::vector<std::string> make_new_calls(const std::string& header) {
    std::vector<std::string> calls;
    for (const auto statement : std::views::split(header, ';')) {
      const std::string_view declaration(statement);
      // The header wrongly declares block writes to read-only images.
      if (declaration.contains("overloadable") &&
          !(declaration.contains("block_write") && declaration.contains("read_only")) &&
          std::ranges::none_of(kUnsupportedTypes,
                               [&](std::string_view type) { return declaration.contains(type); })) {
        if (const auto [call, is_new] = all_calls.insert(make_call(declaration)); is_new) {
          calls.push_back(*call);
        }
      }
    }
    return calls;
  }

  std::map<std::string, std::string> opaque_parameters;  // names by type
  std::set<std::string> all_calls;
};

// The calls are in a branch that is not taken, since their arguments are null pointers.
void expect_calls_to_be_supported(const OpenClTestContext& host, const std::string& standard,
                                  const std::string& calls, const CallGenerator& generator) {
  std::string parameters;
  std::vector<std::string> types;
  for (const auto& [type, name] : generator.opaque_parameters) {
    if (calls.contains(name + ",") || calls.contains(name + ")")) {
      parameters.append(types.empty() ? "" : ", ").append(type).append(name);
      types.push_back(type);
    }
  }
  cl::Kernel kernel(host.build_program(
                        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void call_all(" +
                            parameters + ") {\nint is_taken = 0;\nif (is_taken) {\n" + calls + "}}",
                        standard + " -w"),
                    "call_all");
  const cl::Image2D image(host.context, 0, {CL_R, CL_FLOAT}, 1, 1);
  const cl::Sampler sampler(host.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
  for (cl_uint index = 0; index < types.size(); ++index) {
    if (types[index].contains("sampler_t")) {
      kernel.setArg(index, sampler);
    } else {
      kernel.setArg(index, image);
    }
  }
  EXPECT_EQ(get_status([&] { host.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1); }),
            CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

TEST(BuiltinDeclarations, AreAllSupported) {
  CallGenerator generator;
  for (const cl::Device& device : get_strict_devices()) {
    SCOPED_TRACE(device.getInfo<CL_DEVICE_NAME>());
    const OpenClTestContext host(device);
    // OpenCL C 1.2 has an overload for each address space, in place of a generic one.
    for (const char* standard : {"-cl-std=CL3.0", "-cl-std=CL1.2"}) {
      const std::vector<std::string> calls =
          generator.make_new_calls(preprocess_header(device, standard));
      for (const auto chunk : std::views::chunk(calls, kCallsPerKernel)) {
        expect_calls_to_be_supported(
            host, standard, std::ranges::to<std::string>(std::views::join(chunk)), generator);
      }
    }
  }
  EXPECT_GT(generator.all_calls.size(), 12000);
}

}  // namespace
}  // namespace clstrict_test
