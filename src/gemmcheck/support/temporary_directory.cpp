#include "support/temporary_directory.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {

TemporaryDirectory::TemporaryDirectory() {
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "gemmcheck-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw SetupError(fmt::format("cannot create {}: {}", quote_text(name), std::strerror(errno)));
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored_error;
  std::filesystem::remove_all(path_, ignored_error);
}

}  // namespace gemmcheck
