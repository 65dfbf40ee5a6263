// A new directory in the system's temporary directory. The destructor removes it and its contents.
#pragma once

#include <filesystem>

namespace gemmcheck {

class TemporaryDirectory {
 public:
  // Throws a SetupError.
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  // An absolute path.
  const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace gemmcheck
