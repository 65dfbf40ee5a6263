#include "device/pocl_cache.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>

namespace gemmcheck {
namespace {

// A tier's kernels take a few MiB.
constexpr std::uint64_t kMinFreeCacheBytes = std::uint64_t{16} << 20;

std::filesystem::path get_pocl_cache_directory() {
  for (const auto& [variable, suffix] :
       {std::pair("POCL_CACHE_DIR", ""), std::pair("XDG_CACHE_HOME", "/pocl"),
        std::pair("HOME", "/.cache/pocl")}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') {
      return std::string(value) + suffix;
    }
  }
  return "/tmp/pocl";
}

// `directory` need not exist.
bool can_hold_executables(std::filesystem::path directory) {
  std::error_code error;
  for (directory = std::filesystem::absolute(directory, error);
       directory.has_relative_path() && !std::filesystem::exists(directory, error);) {
    directory = directory.parent_path();
  }
  struct statvfs file_system = {};
  return std::filesystem::is_directory(directory, error) && access(directory.c_str(), W_OK) == 0 &&
         statvfs(directory.c_str(), &file_system) == 0 && (file_system.f_flag & ST_NOEXEC) == 0 &&
         file_system.f_bavail * file_system.f_frsize >= kMinFreeCacheBytes;
}

}  // namespace

void relocate_unusable_pocl_cache() {
  if (can_hold_executables(get_pocl_cache_directory())) {
    return;
  }
  for (const std::string parent : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (!can_hold_executables(parent)) {
      continue;
    }
    // Other users can write to the parent, so the directory must be this user's own.
    const std::string directory = parent + "/gemmcheck-pocl-" + std::to_string(geteuid());
    mkdir(directory.c_str(), S_IRWXU);
    if (struct stat status = {}; lstat(directory.c_str(), &status) == 0 &&
                                 S_ISDIR(status.st_mode) && status.st_uid == geteuid()) {
      setenv("POCL_CACHE_DIR", directory.c_str(), 1);
      return;
    }
  }
}

bool may_be_pocl_cache_crash(std::string_view output) {
  return output.contains("pocl_llvm_build_program") ||
         output.contains("pocl_check_kernel_dlhandle_cache") ||
         (output.contains("_dl_catch_exception") && output.contains("/libpocl"));
}

void disable_pocl_cache() {
  setenv("POCL_KERNEL_CACHE", "0", 1);
}

}  // namespace gemmcheck
