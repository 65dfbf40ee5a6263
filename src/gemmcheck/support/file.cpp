#include "support/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <vector>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// The descriptor of the standard stream that `path` refers to, or -1.
int find_standard_stream(const std::string& path) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat path_status{};
    struct stat stream_status{};
    if (stat(path.c_str(), &path_status) == 0 && fstat(descriptor, &stream_status) == 0 &&
        path_status.st_dev == stream_status.st_dev && path_status.st_ino == stream_status.st_ino) {
      return descriptor;
    }
  }
  return -1;
}

}  // namespace

UniqueFile open_file(const std::string& path, const char* mode) {
  UniqueFile file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) {
    throw InputError(fmt::format("cannot open {}: {}", quote_text(path), std::strerror(errno)));
  }
  return file;
}

std::system_error make_write_error(const std::string& path) {
  const int error_number = errno;
  return {error_number, std::generic_category(), "cannot write to " + quote_text(path)};
}

std::string hash_files(std::span<const std::string> paths) {
  std::uint64_t digest = 0;
  std::vector<char> chunk(1 << 16);
  for (const std::string& path : paths) {
    const UniqueFile file = open_file(path, "r");
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
      digest = XXH3_64bits_withSeed(chunk.data(), count, digest);
    }
  }
  return fmt::format("{:016x}", digest);
}

bool is_standard_stream(const std::string& path) {
  return find_standard_stream(path) >= 0;
}

std::string resolve_links(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMaxLinkCount = 40;  // as in Linux's path resolution
  int link_count = 0;
  std::error_code ignored_error;
  const auto resolve_path = [&](this const auto& self, fs::path resolved,
                                const fs::path& remaining) -> fs::path {
    for (const fs::path& component : remaining) {
      if (component == "..") {
        resolved = resolved.parent_path();
      } else if (fs::is_symlink(resolved / component, ignored_error) &&
                 ++link_count <= kMaxLinkCount) {
        resolved = self(resolved, fs::read_symlink(resolved / component, ignored_error));
      } else if (!component.empty() && component != ".") {
        resolved /= component;
      }
    }
    return resolved;
  };
  return resolve_path(fs::current_path(ignored_error), path);
}

bool is_same_file(const std::string& path, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code ignored_error;
  return fs::exists(path, ignored_error)
             ? fs::is_regular_file(path) && fs::equivalent(path, other, ignored_error)
             : resolve_links(path) == resolve_links(other);
}

UniqueFile open_output(const std::string& path) {
  if (!is_standard_stream(path)) {
    return open_file(path, "we");
  }
  std::fflush(stdout);
  UniqueFile file(fdopen(fcntl(find_standard_stream(path), F_DUPFD_CLOEXEC, 0), "w"), std::fclose);
  if (!file) {
    throw make_write_error(path);
  }
  return file;
}

void discard_file(const std::string& path) {
  namespace fs = std::filesystem;
  if (std::error_code ignored; fs::is_regular_file(path, ignored) && !is_standard_stream(path)) {
    if (fs::is_symlink(path) || !fs::remove(path, ignored)) {
      fs::resize_file(path, 0);
    }
  }
}

void write_file(const std::string& path, std::string_view content) {
  UniqueFile file = open_output(path);
  if (std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
      std::fclose(file.release()) != 0) {
    throw make_write_error(path);
  }
}

}  // namespace gemmcheck
