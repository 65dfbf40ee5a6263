// The target that cases run on: its requested configuration, and its resolved identity.
#pragma once

#include <optional>
#include <string>

#include "case/capabilities.hpp"
#include "support/strings.hpp"

namespace gemmcheck {

struct ImplementationSpec {
  std::string name = "clgemm";           // "KIND" or "KIND:FILE"
  std::vector<std::string> overrides{};  // "NAME=VALUE,...", or for CLBlast "KERNEL:NAME=VALUE,..."
  int integer_bits = 0;                  // of a CPU library, if the user specifies the width
  // Description keys and values that the user supplies as flags.
  std::vector<std::pair<std::string, std::string>> declarations{};
  std::string types{};  // from --type, for a Python function whose description has no `type`
};

// Whether the implementation is a kernel with a description, and so has no host code.
inline bool is_described_kernel(const ImplementationSpec& implementation) {
  return normalize_name(implementation.name).starts_with("kernel:");
}

struct TargetConfig {
  ImplementationSpec implementation{};
  std::string device{};             // as for select_device()
  bool is_device_optional = false;  // for planning only
  Index repeat_count = 1;
  double tolerance = 1;
  std::optional<double> timeout{};  // for one case, in seconds
  bool in_process = false;
  Index worker_count = 1;  // the workers that share the device
};

// Identifies an implementation and a device. Stored in journals.
struct TargetIdentity {
  std::string implementation;
  std::string device;  // device, platform and driver are empty without a device
  std::string platform;
  std::string driver;
  // The command that the device runs under, such as "oclgrind --data-races". Empty for a real one.
  std::string simulator{};
  // A digest of the implementation's code. Empty in a journal of release 0.1.
  std::string content_hash{};
  FormatDefinitions formats{};  // the block formats that the implementation defines
};

struct LoadedTarget : TargetIdentity {
  Capabilities capabilities;
  bool is_strict = false;  // whether the device is a strict one
  bool is_cpu = false;     // whether the device type is CPU
  bool is_host_function = false;
};

}  // namespace gemmcheck
