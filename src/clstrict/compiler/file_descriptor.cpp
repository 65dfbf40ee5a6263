#include "compiler/file_descriptor.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "string_utils.hpp"

namespace clstrict {

Diagnostic make_system_error(std::string_view operation, int error) {
  return {CLSTRICT_CANNOT_RUN, concat_strings({"cannot ", operation, ": ", std::strerror(error)})};
}

FileDescriptor::FileDescriptor(int descriptor, std::string_view name)
    : descriptor_(descriptor), name_(name) {
  if (descriptor < 0) {
    throw make_system_error("open " + name_, errno);
  }
}

FileDescriptor::~FileDescriptor() {
  close(descriptor_);
}

FileDescriptor FileDescriptor::create_memory_file() {
  return {memfd_create("clstrict", MFD_CLOEXEC), "an in-memory file"};
}

std::size_t FileDescriptor::get_size() const {
  struct stat file_status = {};
  if (fstat(descriptor_, &file_status) != 0) {
    throw make_system_error("query the size of " + name_, errno);
  }
  return file_status.st_size;
}

std::string FileDescriptor::read_all_bytes() const {
  std::string bytes(get_size(), '\0');
  if (pread(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw make_system_error("read " + name_, errno);
  }
  return bytes;
}

void FileDescriptor::write_all_bytes(std::string_view bytes) const {
  if (pwrite(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw make_system_error("write " + name_, errno);
  }
}

}  // namespace clstrict
