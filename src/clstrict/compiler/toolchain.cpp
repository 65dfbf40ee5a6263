#include "compiler/toolchain.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>

#include "compiler/disk_cache.hpp"
#include "compiler/file_descriptor.hpp"
#include "compiler/serialization.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

namespace fs = std::filesystem;

// The instrumenter reads and writes the bitcode of this version of LLVM.
constexpr int kClangVersion = 22;

struct ProcessResult {
  std::optional<int> status;  // none if the host ignores SIGCHLD, or has reaped the child itself
  std::string output, errors;
};

ProcessResult run_process(std::vector<std::string> arguments, std::string_view input) {
  const FileDescriptor streams[] = {FileDescriptor::create_memory_file(),
                                    FileDescriptor::create_memory_file(),
                                    FileDescriptor::create_memory_file()};
  streams[STDIN_FILENO].write_all_bytes(input);
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) {
    argv.push_back(argument.data());
  }
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&actions, streams[stream].get_descriptor(), stream);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw make_system_error("start " + arguments[0], error);
  }
  int status = 0;
  pid_t reaped_child = 0;
  while ((reaped_child = waitpid(child, &status, 0)) < 0 && errno == EINTR) {
  }
  return {reaped_child == child ? std::optional(status) : std::nullopt,
          streams[STDOUT_FILENO].read_all_bytes(), streams[STDERR_FILENO].read_all_bytes()};
}

std::string find_on_path(const std::string& name) {
  const std::string directories = get_environment_variable("PATH") + ":/usr/bin";
  for (const std::string_view directory : split_string(directories, ':')) {
    const fs::path path =
        contains_substring(name, "/") ? fs::path(name) : fs::path(directory) / name;
    if (access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return "";
}

struct ExternalTool {
  std::string path;
  std::string identity;  // for the cache key: changes when the tool is upgraded
};

ExternalTool identify_tool(const std::string& path) {
  return {path, concat_strings({fs::canonical(path).native(), " ",
                                fs::last_write_time(path).time_since_epoch().count()})};
}

ExternalTool find_clang() {
  const std::string versioned_name = concat_strings({"clang-", kClangVersion});
  const std::string requested = get_environment_variable("CLSTRICT_CLANG");
  if (const std::string path = find_on_path(versioned_name); requested.empty() && !path.empty()) {
    return identify_tool(path);
  }
  const std::string path = find_on_path(requested.empty() ? "clang" : requested);
  const auto version =
      path.empty() ? 0 : parse_leading_integer(run_process({path, "-dumpversion"}, "").output);
  if (version != kClangVersion) {
    throw Diagnostic{
        CLSTRICT_CANNOT_RUN,
        concat_strings(
            {"the strict device needs clang ", kClangVersion, ", but ",
             requested.empty()
                 ? concat_strings({"it is not on PATH (apt-get install ", versioned_name, ")"})
                 : concat_strings({"CLSTRICT_CLANG=", requested,
                                   path.empty() ? " is not an executable"
                                                : concat_strings({" has version ", version})})})};
  }
  return identify_tool(path);
}

// Other linkers create a temporary file beside their output, and so cannot write to a descriptor.
ExternalTool find_linker() {
  const std::string path = find_on_path("ld.bfd");
  if (path.empty()) {
    throw Diagnostic{
        CLSTRICT_CANNOT_RUN,
        "the strict device needs ld.bfd, but it is not on PATH (apt-get install binutils)"};
  }
  return identify_tool(path);
}

// The path of libclstrict.so.
const std::string& get_library_path() {
  static const std::string* const path = [] {
    Dl_info library{};
    dladdr(&kClangVersion, &library);
    return new std::string(fs::canonical(library.dli_fname));
  }();
  return *path;
}

ExternalTool find_instrumenter() {
  const fs::path path = fs::path(get_library_path()).replace_filename(CLSTRICT_INSTRUMENTER_PATH);
  if (access(path.c_str(), X_OK) != 0) {
    throw make_system_error("run " + path.native(), errno);
  }
  return identify_tool(path);
}

// The tool reads `input` from standard input, and writes its result to standard output.
ToolOutput run_tool_cached(const ExternalTool& tool, std::vector<std::string> arguments,
                           std::string_view input, bool may_include) {
  arguments.insert(arguments.begin(), tool.path);
  std::string key = concat_strings({tool.identity, input});
  for (const std::string& argument : arguments) {
    key += '\0' + argument;
  }
  if (may_include) {
    std::vector<std::string> preprocessor_arguments = arguments;
    preprocessor_arguments.emplace_back("-E");
    const ProcessResult preprocessed = run_process(std::move(preprocessor_arguments), input);
    key += preprocessed.output + preprocessed.errors;
  }
  if (const std::optional<std::string> entry = load_cache_entry(key)) {
    return deserialize_value<ToolOutput>(*entry);
  }
  // Without a status, only an empty output shows a failure. Such an output is not cached, since the
  // tool may have been killed while it was writing.
  const ProcessResult result = run_process(std::move(arguments), input);
  ToolOutput output{result.status.value_or(0) == 0 ? result.output : "", result.errors};
  if (result.status && !output.bytes.empty()) {
    store_cache_entry(key, serialize_value(output));
  }
  return output;
}

std::string run_tool_cached_or_throw(const ExternalTool& tool, std::vector<std::string> arguments,
                                     std::string_view input) {
  ToolOutput output = run_tool_cached(tool, std::move(arguments), input, false);
  if (output.bytes.empty()) {
    throw Diagnostic{CLSTRICT_CANNOT_RUN, concat_strings({tool.path, " failed: ", output.log})};
  }
  return std::move(output.bytes);
}

// Linking through clang's driver would load LLVM once more, and take ten times as long. The kernel
// depends only on this library, whose soname resolves to the copy that is already in the process.
// Functions of libm, libc and libgcc_s are found at load time, among this library's dependencies.
//
// The output is not named /dev/stdout, since ld unlinks its output path if it fails.
std::string link_kernel(std::string_view object) {
  static const ExternalTool* const linker = new ExternalTool(find_linker());
  return run_tool_cached_or_throw(
      *linker, {"-shared", "-s", "/proc/self/fd/0", get_library_path(), "-o", "/proc/self/fd/1"},
      object);
}

// dlopen() returns an already loaded library that has the same path, and descriptor numbers are
// reused. So the path also encodes a counter, each bit as a redundant "./" or "/".
std::string make_unique_path(const FileDescriptor& file) {
  static std::uint64_t path_count = 0;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = ++path_count; bits != 0; bits >>= 1) {
    path += (bits & 1) != 0 ? "./" : "/";
  }
  return concat_strings({path, file.get_descriptor()});
}

}  // namespace

ToolOutput run_clang(std::string_view flags, std::vector<std::string> arguments,
                     std::string_view input, bool may_include) {
  static const ExternalTool* const clang = new ExternalTool(find_clang());
  const std::vector<std::string_view> words = split_string(flags, ' ');
  arguments.insert(arguments.begin(), words.begin(), words.end());
  arguments.insert(arguments.end(), {"-o", "-"});
  return run_tool_cached(*clang, std::move(arguments), input, may_include);
}

std::string run_instrumenter(std::vector<std::string> arguments, std::string_view bitcode) {
  static const ExternalTool* const instrumenter = new ExternalTool(find_instrumenter());
  return run_tool_cached_or_throw(*instrumenter, std::move(arguments), bitcode);
}

void* link_and_load_kernel(std::string_view object) {
  const FileDescriptor file = FileDescriptor::create_memory_file();
  file.write_all_bytes(link_kernel(object));
  void* library = dlopen(make_unique_path(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw Diagnostic{CLSTRICT_CANNOT_RUN,
                     concat_strings({"cannot load the compiled kernel: ", dlerror()})};
  }
  return library;
}

}  // namespace clstrict
