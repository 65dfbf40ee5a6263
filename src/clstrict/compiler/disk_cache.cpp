// An entry is a file named by the digest of its key. It holds a checksum line and then the value.
// The checksum covers the name too, so an entry is not valid under another entry's name.
#include "compiler/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>

#include "compiler/file_descriptor.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// One store in kEvictionInterval evicts the entries that no process has used for kMaxUnusedAge.
constexpr unsigned kEvictionInterval = 64;
constexpr std::chrono::hours kMaxUnusedAge{14 * 24};

// A larger file is not read into memory. A kernel's entries have less than 1 MiB.
constexpr std::size_t kMaxEntryBytes = std::size_t{256} << 20;

std::string compute_digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return concat_strings({hash.high64, "-", hash.low64});
}

std::string encode_entry(std::string_view name, std::string_view value) {
  return concat_strings({name, " ", compute_digest(value), "\n", value});
}

// The last candidate is in the temporary directory, where other users can write. So a directory is
// accepted only if this user owns it.
std::optional<std::filesystem::path> find_cache_directory() {
  const std::string cache_home = get_environment_variable("XDG_CACHE_HOME");
  const std::string home = get_environment_variable("HOME");
  std::error_code error;
  const std::string temporary_directory = std::filesystem::temp_directory_path(error);
  for (const std::string& directory :
       {cache_home.empty() ? "" : cache_home + "/clstrict",
        home.empty() ? "" : home + "/.cache/clstrict",
        error ? "" : concat_strings({temporary_directory, "/clstrict-", geteuid()})}) {
    std::filesystem::create_directories(directory, error);
    struct stat file_status = {};
    if (stat(directory.c_str(), &file_status) == 0 && S_ISDIR(file_status.st_mode) &&
        file_status.st_uid == geteuid() && access(directory.c_str(), W_OK) == 0) {
      return directory;
    }
  }
  return std::nullopt;
}

void evict_cache_entries(const std::filesystem::path& directory) {
  const auto oldest_time = std::filesystem::file_time_type::clock::now() - kMaxUnusedAge;
  std::error_code error, ignored_error;  // another process may evict concurrently
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->last_write_time(ignored_error) < oldest_time) {
      std::filesystem::remove(*entry, ignored_error);
    }
  }
}

}  // namespace

std::optional<std::string> load_cache_entry(std::string_view key) {
  const std::optional<std::filesystem::path> directory = find_cache_directory();
  if (!directory) {
    return std::nullopt;
  }
  const std::string name = compute_digest(key);
  try {
    // Without O_NONBLOCK, opening a FIFO would block.
    const FileDescriptor file(
        open((*directory / name).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW), name);
    const std::string entry = file.get_size() <= kMaxEntryBytes ? file.read_all_bytes() : "";
    const std::string_view value = get_suffix_after(entry, "\n");
    if (entry != encode_entry(name, value)) {
      return std::nullopt;
    }
    futimens(file.get_descriptor(), nullptr);  // postpones the eviction
    return std::string(value);
  } catch (const Diagnostic&) {
    return std::nullopt;
  }
}

void store_cache_entry(std::string_view key, std::string_view value) {
  const std::optional<std::filesystem::path> directory = find_cache_directory();
  if (!directory) {
    return;
  }
  const std::string name = compute_digest(key);
  if (std::hash<std::string>()(name) % kEvictionInterval == 0) {
    evict_cache_entries(*directory);
  }
  // The rename is atomic, so concurrent processes read either complete entry.
  std::string temporary_path = *directory / (name + ".XXXXXX");
  std::error_code error;
  try {
    FileDescriptor(mkostemp(temporary_path.data(), O_CLOEXEC), name)
        .write_all_bytes(encode_entry(name, value));
    std::filesystem::rename(temporary_path, *directory / name, error);
  } catch (const Diagnostic&) {
    error = std::make_error_code(std::errc::io_error);
  }
  if (error) {
    std::filesystem::remove(temporary_path, error);
  }
}

}  // namespace clstrict
