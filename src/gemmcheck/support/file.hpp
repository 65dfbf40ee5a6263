// File I/O for reports, with errors that include the path.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace gemmcheck {

using UniqueFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// As std::fopen, but throws an InputError.
UniqueFile open_file(const std::string& path, const char* mode);

// The error for a failed write to the path, with the cause that errno gives.
std::system_error make_write_error(const std::string& path);

// A hash of the files' contents, in order. Their names are not hashed.
std::string hash_files(std::span<const std::string> paths);

// Whether `path` refers to the same file as this process's standard output or standard error.
bool is_standard_stream(const std::string& path);

// The absolute path without symbolic links, also for a link whose target does not exist.
std::string resolve_links(const std::string& path);

// Whether writing to `path` would change the regular file `other`. Neither need exist, and either
// may be a link.
bool is_same_file(const std::string& path, const std::string& other);

// Truncates the file, unless it is a standard stream, which may hold earlier output.
UniqueFile open_output(const std::string& path);

// Removes a regular file unless it is a standard stream. A symbolic link's target is truncated.
void discard_file(const std::string& path);

void write_file(const std::string& path, std::string_view content);

}  // namespace gemmcheck
