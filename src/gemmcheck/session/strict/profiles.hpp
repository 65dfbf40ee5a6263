// Selects the profiles of a strict pass, and starts a worker for each.
#pragma once

#include <string>
#include <vector>

#include "session/runner.hpp"

namespace gemmcheck {

inline constexpr const char* kNoSourceNotice =
    "no strict pass: the implementation builds no OpenCL source\n";

// Returns a line for the report if the implementation on `primary` can have no strict pass.
std::optional<std::string> explain_missing_strict_pass(const Worker& primary);

enum class ProfileRole : std::uint8_t {
  required,  // the user declared or selected it, so it must run the implementation
  optional,  // it checks the implementation if it can run it
  fallback,  // it runs only what the profile of the real GPU cannot
};

struct StrictProfile {
  std::string name;  // as for --device
  ProfileRole role;
  std::optional<std::size_t> worker_index{};  // nullopt if the worker did not start
  std::string error{};                        // why it did not
};

// Adds a worker to `runner` for each profile on which its implementation loads. Returns the
// profiles in the order in which they are searched.
std::vector<StrictProfile> open_strict_profiles(JobRunner& runner);

}  // namespace gemmcheck
