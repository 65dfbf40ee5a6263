// Process-wide records that the host can query: diagnostics, launches and line coverage. clstrict.h
// documents the functions that return them.
#pragma once

#include <string>

#include "opencl.hpp"

namespace clstrict {

struct SourceLine {
  std::string file;
  int number = 0;  // 0 if there is no source location

  bool operator==(const SourceLine&) const = default;
  bool operator<(const SourceLine& other) const {
    return file != other.file ? file < other.file : number < other.number;
  }
};

// A finding, or the reason why a kernel was not checked. It is thrown as an exception if a program
// cannot be built or a kernel cannot start.
struct Diagnostic {
  clstrict_kind kind;
  std::string message;
  SourceLine line = {};
  const char* kind_name = nullptr;  // if more specific than that of `kind`, whose values are fixed
};

void record_diagnostic(const Diagnostic& diagnostic, const std::string& kernel);
void record_launch(std::size_t group_count);
void record_line_coverage(const SourceLine& line, bool is_covered);

void drain_reports(void (*callback)(const clstrict_report*, void*), void* user_data);
void drain_launches(void (*callback)(const std::size_t*, void*), void* user_data);
void list_lines(void (*callback)(const clstrict_line*, void*), void* user_data);

// The process-wide instance of T. It is never destroyed, since hosts call OpenCL from the
// destructors of their own static objects.
template <class T>
T& get_singleton() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace clstrict
