// The .ini file that replaces a kernel's host code: how to build and launch the kernels, and which
// cases they support. See docs/descriptions.md for the keys.
#pragma once

#include <string>
#include <vector>

#include "impl/kernel/declarations.hpp"
#include "impl/kernel/launch.hpp"

namespace gemmcheck {

struct KernelDescription : CapabilityDeclarations {
  std::vector<LaunchSpec> launches{};
  // Written with `kernel` and `arguments` instead of `launch`.
  bool is_short_form = false;
  // The value of the key `integer`, for arguments whose type cannot be determined.
  bool has_64_bit_integers = false;
};

KernelDescription read_description(const TextFile& file,
                                   std::span<const std::string> overrides = {},
                                   Index sub_group_size = 0);

}  // namespace gemmcheck
