// Programs. Building runs only clang's front end, and a program's binary is the resulting bitcode.
#include <algorithm>
#include <charconv>

#include "api/objects.hpp"
#include "compiler/front_end.hpp"
#include "string_utils.hpp"

const clstrict::DeviceBuild& _cl_program::get_first_build() const {
  for (cl_device_id device : devices) {
    if (builds.at(device)->status == CL_BUILD_SUCCESS) {
      return *builds.at(device);
    }
  }
  throw clstrict::ApiError{CL_INVALID_PROGRAM_EXECUTABLE};
}

namespace clstrict {
namespace {

// Hosts cache binaries under the device's name, which a real GPU has too. This header distinguishes
// the strict device's binaries from that GPU's.
std::string get_binary_header(cl_device_id device) {
  return concat_strings(
      {"; clstrict " CLSTRICT_VERSION " program for ", device->profile.short_name, "\n"});
}

std::string get_binary(cl_program program, cl_device_id device) {
  const DeviceBuild& build = *program->builds.at(device);
  return build.bitcode.empty()
             ? ""
             : concat_strings({get_binary_header(device), std::to_string(build.source_digest), "\n",
                               build.bitcode});
}

void load_bitcode(DeviceBuild& build, std::string bitcode) {
  build.kernels = read_kernel_signatures(bitcode);
  build.bitcode = std::move(bitcode);
}

std::unique_ptr<_cl_program> create_program(cl_context context, std::vector<cl_device_id> devices) {
  auto program = std::make_unique<_cl_program>();
  program->context = context;
  program->devices = std::move(devices);
  for (cl_device_id device : program->devices) {
    require_condition(context->has_device(device), CL_INVALID_DEVICE);
    program->builds[device] = std::make_shared<DeviceBuild>();
  }
  return program;
}

cl_program create_from_source(cl_context context, cl_uint count, const char** strings,
                              const std::size_t* lengths) {
  require_condition(count > 0 && strings != nullptr, CL_INVALID_VALUE);
  std::unique_ptr<_cl_program> program = create_program(context, validate_handle(context).devices);
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    require_condition(strings[index] != nullptr, CL_INVALID_VALUE);
    const bool has_length = lengths != nullptr && lengths[index] != 0;
    source.append(strings[index],
                  strnlen(strings[index], has_length ? lengths[index] : SIZE_MAX / 2));
  }
  program->source = std::move(source);
  return program.release();
}

cl_program create_from_binaries(cl_context context, cl_uint count, const cl_device_id* devices,
                                const std::size_t* lengths, const unsigned char** binaries,
                                cl_int* statuses) {
  require_condition(count > 0 && devices != nullptr && lengths != nullptr && binaries != nullptr,
                    CL_INVALID_VALUE);
  std::unique_ptr<_cl_program> program =
      create_program(&validate_handle(context), {devices, devices + count});
  for (cl_uint index = 0; index < count; ++index) {
    require_condition(binaries[index] != nullptr && lengths[index] > 0, CL_INVALID_VALUE);
    const std::string_view binary(reinterpret_cast<const char*>(binaries[index]), lengths[index]);
    const bool is_compatible = binary.starts_with(get_binary_header(devices[index]));
    if (statuses != nullptr) {
      statuses[index] = is_compatible ? CL_SUCCESS : CL_INVALID_BINARY;
    }
    if (!is_compatible) {
      reject_call(
          concat_strings({CLSTRICT_NO_SOURCE_PREFIX
                          "the program binary was not built by clstrict " CLSTRICT_VERSION
                          " for the device ",
                          devices[index]->profile.short_name, "; build the program from source"}),
          CL_INVALID_BINARY);
    }
    DeviceBuild& build = *program->builds[devices[index]];
    const std::string_view contents = get_suffix_after(binary, "\n");
    std::from_chars(contents.data(), contents.data() + contents.size(), build.source_digest);
    load_bitcode(build, std::string(get_suffix_after(contents, "\n")));
  }
  return program.release();
}

// A host may ignore a failed build and skip its kernels, so the log must show that they were not
// checked. Without CLSTRICT_LOG, only the status and the build log report the error.
void log_build_failure(std::string_view build_log) {
  if (get_environment_variable("CLSTRICT_LOG").empty()) {
    return;
  }
  const std::vector<std::string_view> lines = split_string(build_log, '\n');
  const auto error_line = std::ranges::find_if(
      lines, [](std::string_view line) { return contains_substring(line, "error: "); });
  record_diagnostic(
      {.kind = CLSTRICT_CANNOT_RUN,
       .message = concat_strings(
           {"a program failed to build: ",
            error_line == lines.end() ? get_prefix_before(build_log, "\n") : *error_line})},
      "");
}

cl_int build_for_device(cl_program program, cl_device_id device, const std::string& options) {
  std::shared_ptr<DeviceBuild>& build = program->builds.at(device);
  if (!program->source) {
    build->options = options;
    build->status = CL_BUILD_SUCCESS;
    return CL_SUCCESS;
  }
  build = std::make_shared<DeviceBuild>();
  build->options = options;
  build->source_digest = std::hash<std::string>()(options + "\n" + *program->source);
  build->status = CL_BUILD_ERROR;
  try {
    CompileResult result = compile_program(*program->source, options, device->profile);
    build->log = std::move(result.log);
    if (result.status != CL_SUCCESS) {
      log_build_failure(build->log);
      return result.status;
    }
    load_bitcode(*build, std::move(result.bitcode));
  } catch (const Diagnostic& diagnostic) {
    record_diagnostic(diagnostic, "");
    build->log = diagnostic.message + "\n";
    return CL_BUILD_PROGRAM_FAILURE;
  }
  build->status = CL_BUILD_SUCCESS;
  return CL_SUCCESS;
}

void build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                   const char* options, void (*callback)(cl_program, void*), void* user_data) {
  require_condition((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
  validate_handle(program);
  cl_int status = CL_SUCCESS;
  for (cl_device_id device :
       count == 0 ? program->devices : std::vector(devices, devices + count)) {
    require_condition(program->builds.contains(device), CL_INVALID_DEVICE);
    status = std::min(status, build_for_device(program, device, options == nullptr ? "" : options));
  }
  if (callback != nullptr) {
    ApiLock::defer_callback([=] { callback(program, user_data); });
  }
  require_condition(status == CL_SUCCESS, status);
}

// The host passes an array of pointers, each to a buffer for one device's binary.
void write_binaries(const InfoWriter& writer, cl_program program) {
  std::vector<char*> destinations(program->devices.size());
  if (writer.destination != nullptr && writer.capacity >= destinations.size() * sizeof(char*)) {
    std::copy_n(static_cast<char**>(writer.destination), destinations.size(), destinations.begin());
  }
  for (std::size_t index = 0; index < destinations.size(); ++index) {
    if (destinations[index] != nullptr) {
      std::ranges::copy(get_binary(program, program->devices[index]), destinations[index]);
    }
  }
  writer.write_array(destinations);
}

void get_program_info(const InfoWriter& writer, cl_program program, cl_program_info name) {
  validate_handle(program);
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return writer.write_value<cl_uint>(program->reference_count);
    case CL_PROGRAM_CONTEXT: return writer.write_value<cl_context>(program->context.get());
    case CL_PROGRAM_NUM_DEVICES: return writer.write_value<cl_uint>(program->devices.size());
    case CL_PROGRAM_DEVICES: return writer.write_array(program->devices);
    case CL_PROGRAM_SOURCE: return writer.write_string(program->source.value_or(""));
    case CL_PROGRAM_BINARIES: return write_binaries(writer, program);
    case CL_PROGRAM_BINARY_SIZES: {
      std::vector<std::size_t> sizes;
      sizes.reserve(program->devices.size());
      for (cl_device_id device : program->devices) {
        sizes.push_back(get_binary(program, device).size());
      }
      return writer.write_array(sizes);
    }
    case CL_PROGRAM_NUM_KERNELS:
      return writer.write_value<std::size_t>(program->get_first_build().kernels.size());
    case CL_PROGRAM_KERNEL_NAMES: {
      std::string names;
      for (const KernelSignature& kernel : program->get_first_build().kernels) {
        names += (names.empty() ? "" : ";") + kernel.name;
      }
      return writer.write_string(names);
    }
    default: throw ApiError{CL_INVALID_VALUE};
  }
}

void get_build_info(const InfoWriter& writer, cl_program program, cl_device_id device,
                    cl_program_build_info name) {
  require_condition(validate_handle(program).builds.contains(device), CL_INVALID_DEVICE);
  const DeviceBuild& build = *program->builds[device];
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return writer.write_value<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return writer.write_string(build.options);
    case CL_PROGRAM_BUILD_LOG: return writer.write_string(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return writer.write_value<cl_program_binary_type>(
          build.bitcode.empty() ? CL_PROGRAM_BINARY_TYPE_NONE : CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    default: throw ApiError{CL_INVALID_VALUE};
  }
}

}  // namespace

void register_program_calls(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = kEntryPoint<create_from_source>;
  table.clCreateProgramWithBinary = kEntryPoint<create_from_binaries>;
  table.clBuildProgram = kEntryPoint<build_program>;
  table.clRetainProgram = kEntryPoint<retain_object<_cl_program>>;
  table.clReleaseProgram = kEntryPoint<release_object<_cl_program>>;
  table.clGetProgramInfo = kQueryEntryPoint<get_program_info>;
  table.clGetProgramBuildInfo = kQueryEntryPoint<get_build_info>;
}

}  // namespace clstrict
