#include "impl/clgemm_tuning.hpp"

#include <clgemm.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <CL/opencl.hpp>
#include <filesystem>
#include <set>
#include <utility>

#include "support/errors.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"
#include "support/text_file.hpp"

namespace gemmcheck {
namespace {

// Formats the parameters that differ from their defaults as tuning file lines.
std::string format_tuning_settings(std::span<const TunableParameter> parameters) {
  std::string text;
  for (const TunableParameter& parameter : parameters) {
    text += parameter.value == parameter.default_value
                ? ""
                : fmt::format("{} = {}\n", parameter.name, parameter.value);
  }
  return text;
}

std::string format_tuning_file(std::string_view device,
                               std::span<const TunableParameter> parameters) {
  return fmt::format("clgemm tuning 1\ndevice = {}\n{}end\n", device,
                     format_tuning_settings(parameters));
}

// Converts "TYPE.PATH.NAME" to "TYPE.PATH".
std::string_view strip_parameter_name(std::string_view parameter) {
  return parameter.substr(0, parameter.rfind('.'));
}

}  // namespace

// clgemm loads a tuning only from a file, so this creates an in-memory file.
void load_clgemm_tuning(cl_device_id device, std::span<const TunableParameter> parameters) {
  const UniqueFile file(fdopen(memfd_create("tuning", MFD_CLOEXEC), "r"), std::fclose);
  const std::string path = fmt::format("/proc/self/fd/{}", file ? fileno(file.get()) : -1);
  write_file(path,
             format_tuning_file(cl::Device(device, true).getInfo<CL_DEVICE_NAME>(), parameters));
  if (clgemm_load_tuning(device, path.c_str()) != CLGEMM_SUCCESS) {
    throw InputError(
        fmt::format("--override{}", std::string_view(clgemm_last_error()).substr(path.size())));
  }
}

void ignore_foreign_clgemm_tuning(cl_device_id device) {
  const char* const file = std::getenv("CLGEMM_TUNING");
  if (file != nullptr && clgemm_load_tuning(device, file) != CLGEMM_SUCCESS &&
      std::string_view(clgemm_last_error()).contains("the file has sections for")) {
    clgemm_load_tuning(device, nullptr);
  }
}

void save_clgemm_tuning(const std::string& file, std::string_view device,
                        std::vector<TunableParameter> parameters,
                        std::span<const std::string> best_overrides) {
  namespace fs = std::filesystem;
  const std::vector<TunableParameter> before = parameters;
  apply_overrides(parameters, best_overrides);
  if (!fs::is_regular_file(file) || fs::is_empty(file) || is_standard_stream(file)) {
    return write_file(file, format_tuning_file(device, parameters));
  }
  // A path's values were validated together, so they are replaced together.
  std::set<std::string_view> replaced;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (const TunableParameter& parameter = parameters[index];
        parameter.value != parameter.default_value || parameter.value != before[index].value) {
      replaced.insert(strip_parameter_name(parameter.name));
    }
  }
  std::string text;
  bool is_in_section = false;
  bool has_section = false;
  TextFile::read_from_path(file).parse_all_lines([&](const NumberedLine& line) {
    const std::string_view content = split_string(line.text, '#').front();
    const std::string_view key = split_string(content, '=').front();
    if (key == "device") {
      is_in_section = trim_whitespace(content.substr(content.find('=') + 1)) ==
                      split_string(device, '#').front();
    } else if (key == "end" && !has_section) {
      text += fmt::format("device = {}\n{}", device, format_tuning_settings(parameters));
    }
    if (!is_in_section || !replaced.contains(strip_parameter_name(key))) {
      text += fmt::format("{}\n", line.text);
    }
    if (is_in_section && !std::exchange(has_section, true)) {
      text += format_tuning_settings(parameters);
    }
  });
  // Replace the file atomically, so that a full disk cannot destroy the old settings.
  const fs::path old_file = fs::canonical(file);
  const std::string new_file = fmt::format("{}.{}.new", old_file.string(), getpid());
  write_file(new_file, text);
  fs::permissions(new_file, fs::status(old_file).permissions());
  fs::rename(new_file, old_file);
}

}  // namespace gemmcheck
