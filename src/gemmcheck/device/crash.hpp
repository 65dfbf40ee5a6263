// Crash reports. The crashing process prints the fault location and a backtrace, and its parent
// parses them from the output, since little else is async-signal-safe.
#pragma once

#include <span>

#include "check/verdict.hpp"

namespace gemmcheck {

// The signal handler prints this header, then the fault location, then the backtrace.
inline constexpr std::string_view kCrashReportHeader = "\ngemmcheck caught a fatal signal\n";

// The address range of one buffer in its guarded pages. The signal handler reads this, so the names
// are fixed-size arrays.
struct BufferExtent {
  std::span<const std::byte> mapping;   // including the guard pages
  std::span<const std::byte> elements;  // from the operands' first element to their last
  ElementFormat format;
  // Operand names, such as "A" or "A or B", for an access before, after and within the elements.
  std::array<char, 32> first_name{};
  std::array<char, 32> last_name{};
  std::array<char, 32> any_name{};
};

// During this object's lifetime, a fault in the extent's mapping is reported with its distance from
// the elements.
class ScopedExtentRegistration {
 public:
  explicit ScopedExtentRegistration(const BufferExtent& extent);
  ScopedExtentRegistration(const ScopedExtentRegistration&) = delete;
  ScopedExtentRegistration& operator=(const ScopedExtentRegistration&) = delete;
  ~ScopedExtentRegistration();

 private:
  BufferExtent extent_;
};

// During this object's lifetime, the calling thread runs the implementation's host code if
// `has_host_code`. A backtrace cannot show that after a tail call into the C library.
class ScopedHostCall {
 public:
  explicit ScopedHostCall(bool has_host_code);
  ScopedHostCall(const ScopedHostCall&) = delete;
  ScopedHostCall& operator=(const ScopedHostCall&) = delete;
  ~ScopedHostCall();
};

// Installs the signal handler. Call this before a driver loads, and again before each case: LLVM,
// which many drivers embed, installs its own handlers, and ignores a signal that comes from raise()
// rather than from a faulting instruction.
void install_crash_handler();

// Whether `output` reports a crash in gemmcheck or in the strict device, with no code of the
// implementation or of another driver on the stack.
bool is_internal_crash(std::string_view output);

// Moves the signal handler's report from `verdict.output` to `verdict.cause` and `verdict.detail`.
void parse_crash_report(Verdict& verdict);

}  // namespace gemmcheck
