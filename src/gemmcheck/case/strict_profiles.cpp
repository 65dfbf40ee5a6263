#include "case/strict_profiles.hpp"

#include <algorithm>

#include "support/enum_names.hpp"

namespace gemmcheck {

std::string_view get_target_name(std::string_view profile) {
  constexpr std::string_view kPrefix = "strict:";
  return profile.substr(profile.starts_with(kPrefix) ? kPrefix.size() : 0);
}

std::string parse_target_profile(std::string_view text) {
  std::array<std::string_view, kStrictProfiles.size()> names;
  std::ranges::transform(kStrictProfiles, names.begin(), get_target_name);
  return std::string(kStrictProfiles[parse_enum_index(get_target_name(text), names)]);
}

std::optional<std::string> find_gpu_profile(std::string_view device, std::string_view platform) {
  // The first match applies. AMD's GPUs since gfx10 have sub-groups of 32, as `strict` does.
  constexpr std::pair<std::string_view, const char*> kProfilesByName[] = {
      {"Adreno", "strict:adreno"}, {"Mali", "strict:mali"},       {"Immortalis", "strict:mali"},
      {"gfx8", "strict:amd"},      {"gfx9", "strict:amd"},        {"gfx1", "strict"},
      {"Arc(TM) B", "strict:arc"}, {"Arc(TM) A", "strict:arc-a"}, {"Intel", "strict:intel"},
      {"NVIDIA", "strict:nvidia"}};
  for (const auto& [name, profile] : kProfilesByName) {
    if (device.contains(name) || platform.contains(name)) {
      return profile;
    }
  }
  return std::nullopt;
}

}  // namespace gemmcheck
