// The strict devices, each of which emulates the profile of one GPU.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace gemmcheck {

// As for --device, in the order in which they are tried. `strict` has the limits common to most
// GPUs.
inline constexpr std::array<std::string_view, 8> kStrictProfiles{
    "strict",      "strict:nvidia", "strict:intel", "strict:adreno",
    "strict:mali", "strict:amd",    "strict:arc",   "strict:arc-a"};

// The name of `profile` in the key `targets`: "mali" for "strict:mali".
std::string_view get_target_name(std::string_view profile);

// Returns the profile for a value of `targets`, with or without "strict:". Throws an InputError.
std::string parse_target_profile(std::string_view text);

// The profile that emulates a real GPU, given its device name and platform name.
std::optional<std::string> find_gpu_profile(std::string_view device, std::string_view platform);

}  // namespace gemmcheck
