#include "worker/fallback.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "case/strict_profiles.hpp"
#include "impl/kernel/program.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// The line of `error` that starts with kMissingExtensionsPrefix, or an empty string.
std::string_view find_missing_extensions(const KernelBuildError& error) {
  const std::vector<std::string_view> lines = split_string(error.what(), '\n');
  const auto line = std::ranges::find_if(
      lines, [](std::string_view text) { return text.starts_with(kMissingExtensionsPrefix); });
  return line == lines.end() ? "" : *line;
}

// Opens the first strict device that builds the kernel which caused `default_error`.
void open_first_capable_device(const DeviceOpener& open_device,
                               const KernelBuildError& default_error) {
  std::vector<std::string> devices;
  if (!default_error.suggested_device.empty()) {
    devices.push_back(default_error.suggested_device);
  }
  devices.insert(devices.end(), kStrictProfiles.begin(), kStrictProfiles.end());
  std::string message = default_error.what();
  std::string description_error;
  bool has_compiled = false;
  for (const std::string& device : devices) {
    std::string summary;
    try {
      return open_device(device);
    } catch (const KernelBuildError& error) {
      has_compiled = true;
      summary = summarize_error(error);
    } catch (const MacroOverrideError&) {
      throw;
    } catch (const InputError& error) {
      description_error = description_error.empty() ? error.what() : description_error;
    } catch (const SetupError& error) {
      summary = summarize_error(error);
    }
    message += message.contains(summary) ? "" : fmt::format("\nOn {}: {}", device, summary);
  }
  if (!description_error.empty()) {  // the kernel builds, so the default device's log is irrelevant
    throw InputError(description_error);
  }
  // No compiler that has the extensions has seen the kernel, so it may well be valid.
  if (!has_compiled && !find_missing_extensions(default_error).empty()) {
    throw SetupError(message);
  }
  throw InputError(message);
}

}  // namespace

std::string open_device_with_fallback(const std::string& requested_device,
                                      const DeviceOpener& open_device) {
  try {
    open_device(requested_device);
    return "";
  } catch (const KernelBuildError& error) {
    if (!requested_device.empty()) {
      throw;
    }
    open_first_capable_device(open_device, error);
    const std::string_view extensions = find_missing_extensions(error);
    return extensions.empty()
               ? fmt::format("{}\nThe strict device runs the kernel instead.\n",
                             summarize_error(error))
               : fmt::format("{} The strict device runs the kernel instead.\n", extensions);
  }
}

int run_timing_without_fallback(const std::function<int()>& run_timing) {
  try {
    return run_timing();
  } catch (const KernelBuildError& error) {
    if (find_missing_extensions(error).empty()) {
      throw;
    }
    throw InputError(
        fmt::format("{} Timing needs a device that has the extension; `gemmcheck run` can check "
                    "the kernel without one.",
                    error.what()));
  }
}

std::string summarize_error(const std::exception& error) {
  std::vector<std::string_view> lines = split_string(error.what(), '\n');
  lines.resize(std::min<std::size_t>(2, lines.size()));
  return join_strings(lines, " ");
}

}  // namespace gemmcheck
