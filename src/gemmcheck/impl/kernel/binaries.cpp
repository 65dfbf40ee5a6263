#include "impl/kernel/binaries.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>

namespace gemmcheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArgumentInfo, type, name, address_space, is_const)

namespace {

// The CBOR encoding of a program's binary and its KernelArgumentMap.
using SerializedProgram = std::vector<unsigned char>;

// An anonymous file, created before any worker is forked, so that all workers share it until the
// run ends. Each record is a single write, which Linux appends atomically.
class SharedBinaryCache {
 public:
  SharedBinaryCache() : file_(memfd_create("gemmcheck-binaries", MFD_CLOEXEC)) {
    fcntl(file_, F_SETFL, O_APPEND);
  }

  void add_binary(std::uint64_t key, SerializedProgram build) const {
    const RecordHeader header{key, build.size(), compute_checksum(build)};
    const auto* const bytes = reinterpret_cast<const unsigned char*>(&header);
    build.insert(build.begin(), bytes, bytes + sizeof header);
    // A failed write only causes a recompilation.
    [[maybe_unused]] const ssize_t written = write(file_, build.data(), build.size());
  }

  std::optional<SerializedProgram> find_binary(std::uint64_t key) const {
    RecordHeader header{};
    for (off_t offset = 0; pread(file_, &header, sizeof header, offset) == sizeof header;
         offset += static_cast<off_t>(sizeof header + header.size)) {
      if (SerializedProgram build(header.key == key ? header.size : 0);
          header.key == key &&
          pread(file_, build.data(), build.size(), offset + off_t{sizeof header}) ==
              std::ssize(build) &&
          compute_checksum(build) == header.checksum) {
        return build;
      }
    }
    return std::nullopt;
  }

 private:
  struct RecordHeader {
    std::uint64_t key;
    std::uint64_t size;
    std::uint64_t checksum;  // detects a partial write, which other records then follow
  };

  static std::uint64_t compute_checksum(const SerializedProgram& build) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(build.data()), build.size()});
  }

  int file_;
};

const SharedBinaryCache shared_binary_cache;

// PoCL and clstrict have their own build caches, and PoCL compiles every kernel of a program when
// its binary is queried. Oclgrind's findings need the source.
bool should_cache_binaries(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const std::string name = platform.getInfo<CL_PLATFORM_NAME>();
  return name != "Portable Computing Language" && name != "Oclgrind" &&
         !platform.getInfo<CL_PLATFORM_VERSION>().contains("clstrict");
}

// Returns nullopt if the driver provides no binary, or cannot create one of the kernels.
std::optional<SerializedProgram> serialize_program(BuiltProgram& built) {
  try {
    std::vector<cl::Kernel> kernels;
    built.program.createKernels(&kernels);
    KernelArgumentMap arguments;
    for (const cl::Kernel& kernel : kernels) {
      arguments[kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()] = built.get_argument_info(kernel);
    }
    return nlohmann::json::to_cbor(
        {{"binary", nlohmann::json::binary(built.program.getInfo<CL_PROGRAM_BINARIES>().front())},
         {"arguments", arguments}});
  } catch (const cl::Error&) {
    return std::nullopt;
  }
}

// Returns nullopt if the driver rejects the binary.
std::optional<BuiltProgram> deserialize_program(const cl::Context& context,
                                                const cl::Device& device,
                                                const SerializedProgram& build,
                                                const std::string& options) {
  const auto parts = nlohmann::json::from_cbor(build);
  try {
    const cl::Program program(context, {device}, {parts.at("binary").get_binary()});
    program.build(options.c_str());
    return BuiltProgram{program, parts.at("arguments").get<KernelArgumentMap>()};
  } catch (const cl::Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<ArgumentInfo> BuiltProgram::get_argument_info(const cl::Kernel& kernel) const {
  if (const auto saved = saved_arguments.find(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>());
      saved != saved_arguments.end()) {
    return saved->second;
  }
  std::vector<ArgumentInfo> arguments(kernel.getInfo<CL_KERNEL_NUM_ARGS>());
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    arguments[index] = {
        kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index),
        kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index),
        kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index),
        (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index) & CL_KERNEL_ARG_TYPE_CONST) != 0};
  }
  return arguments;
}

BuiltProgram build_cached_program(const cl::Context& context, const std::string& source,
                                  const std::string& options) {
  const cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>().front();
  const std::uint64_t key =
      std::hash<std::string>()(fmt::format("{}\n{}\n{}\n{}", device.getInfo<CL_DEVICE_NAME>(),
                                           device.getInfo<CL_DRIVER_VERSION>(), options, source));
  const std::optional<SerializedProgram> found = shared_binary_cache.find_binary(key);
  if (const auto loaded =
          found ? deserialize_program(context, device, *found, options) : std::nullopt) {
    return *loaded;
  }
  BuiltProgram built{cl::Program(context, source)};
  built.program.build(options.c_str());
  if (const auto saved =
          !found && should_cache_binaries(device) ? serialize_program(built) : std::nullopt) {
    shared_binary_cache.add_binary(key, *saved);
  }
  return built;
}

}  // namespace gemmcheck
