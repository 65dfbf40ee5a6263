// The strict device's state belongs to the process that calls OpenCL. If that is a child of the
// worker, its adapter applies these settings there, and copies the device's records back.
#pragma once

#include <clstrict.h>

#include <string>
#include <vector>

#include "case/launch_coverage.hpp"

namespace gemmcheck {

// A clstrict_report that owns its strings.
struct StrictReport {
  clstrict_kind kind = CLSTRICT_CANNOT_RUN;
  std::string kind_name{};
  std::string kernel{};
  std::string file{};
  int line = 0;
  std::string message{};
};

struct StrictProxy {
  std::string library_path{};  // empty on a real device
  cl_ulong step_budget = 0;
  Index schedule = 0;
  std::vector<StrictReport> reports{};
  std::vector<LaunchCoverage> launches{};
};

inline StrictProxy& get_strict_proxy() {
  static StrictProxy proxy;
  return proxy;
}

}  // namespace gemmcheck
