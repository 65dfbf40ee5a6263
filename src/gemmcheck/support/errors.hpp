// The errors that prevent a run from starting, and the exit statuses.
#pragma once

#include <fmt/core.h>
#include <stdexcept>
#include <string>
#include <utility>

namespace gemmcheck {

// A flag, value or file is invalid. The message names it and states what is allowed.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This device cannot build a kernel, or its program lacks the kernel. Another device may succeed.
struct KernelBuildError : InputError {
  explicit KernelBuildError(const std::string& message, std::string device = "")
      : InputError(message), suggested_device(std::move(device)) {}

  std::string suggested_device;  // the strict device that the kernel is written for, if any
};

// The input is valid, but no target is available: there is no device, or a library fails to load.
struct SetupError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A kernel's source overrides a -D option, so the requested build would not be the one under test.
struct MacroOverrideError : InputError {
  using InputError::InputError;
};

// Returns function(). If that throws an InputError, its message is prefixed with `context`, such as
// "--{}" with a flag's name. The context is formatted only on error.
template <typename Function, typename... Args>
auto add_error_context(Function function, fmt::format_string<const Args&...> context,
                       const Args&... args) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", fmt::format(context, args...), error.what()));
  }
}

// The exit statuses of all programs. Scripts depend on these values.
inline constexpr int kExitPassed = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitCannotRun = 3;
inline constexpr int kExitInterrupted = 130;

}  // namespace gemmcheck
