// An owned file descriptor, of a cache entry or of an in-memory file.
#pragma once

#include <string>
#include <string_view>

#include "records.hpp"

namespace clstrict {

// The Diagnostic "cannot `operation`: " with the text of the errno value `error`.
Diagnostic make_system_error(std::string_view operation, int error);

// Every function throws a Diagnostic if its system call fails.
class FileDescriptor {
 public:
  // `descriptor` is the result of the call that opened the file `name`.
  FileDescriptor(int descriptor, std::string_view name);
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  static FileDescriptor create_memory_file();

  int get_descriptor() const { return descriptor_; }
  std::size_t get_size() const;
  std::string read_all_bytes() const;
  void write_all_bytes(std::string_view bytes) const;

 private:
  int descriptor_;
  std::string name_;
};

}  // namespace clstrict
