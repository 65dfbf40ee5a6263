// Runs clang, the instrumenter and the linker. Their input and output pass through in-memory files,
// and a kernel is loaded from one, so no writable or executable directory is needed. Outputs are
// also kept in the disk cache.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace clstrict {

struct ToolOutput {
  std::string bytes;  // empty if the tool failed
  std::string log;
};

inline auto get_fields(ToolOutput& self) {
  return std::tie(self.bytes, self.log);
}

// Passes `input` to clang, unless the cache has the output for this input and this command line.
// `flags` are separated by spaces, and precede `arguments`. If the input `may_include` files, their
// text is part of the cache key. Throws a Diagnostic if clang 22 is not installed.
ToolOutput run_clang(std::string_view flags, std::vector<std::string> arguments,
                     std::string_view input, bool may_include);

// Returns the output of clstrict-instrument for a program's `bitcode`, from the cache if it is
// there. Throws a Diagnostic if the instrumenter fails.
std::string run_instrumenter(std::vector<std::string> arguments, std::string_view bitcode);

// Links an `object` file into a shared library, and returns the dlopen() handle of a new copy of
// it. Throws a Diagnostic if it cannot be linked or loaded.
void* link_and_load_kernel(std::string_view object);

}  // namespace clstrict
