#include "device/strict.hpp"

#include <clstrict.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <utility>

#include "impl/library.hpp"
#include "impl/strict_proxy.hpp"
#include "support/errors.hpp"

namespace gemmcheck {
namespace {

// The file name that the device reports for a source without #line.
constexpr std::string_view kNoFile = "<source>";

constexpr std::string_view kTooLargeCause = "too large a launch; raise CLSTRICT_BUDGET";

template <typename Function>
Function get_extension_function(const char* name) {
  return reinterpret_cast<Function>(
      clGetExtensionFunctionAddressForPlatform(get_strict_platform(), name));
}

// Adapts a callable to the C functions that take a callback and a user data pointer.
template <typename Item, typename Visitor>
void call_visitor(const Item* item, void* visitor) {
  (*static_cast<Visitor*>(visitor))(*item);
}

}  // namespace

std::string get_strict_library_path() {
  return std::filesystem::absolute(find_containing_library(dlsym(RTLD_DEFAULT, "clgemm_enqueue")))
      .replace_filename("libclstrict.so");
}

cl_platform_id get_strict_platform() {
  static cl_platform_id platform = []() -> cl_platform_id {
    void* const library = dlopen(get_strict_library_path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      return nullptr;
    }
    // The same lookup as the ICD loader's.
    const auto find_function =
        reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
    cl_platform_id found = nullptr;
    reinterpret_cast<decltype(&clGetPlatformIDs)>(find_function("clIcdGetPlatformIDsKHR"))(
        1, &found, nullptr);
    return found;
  }();
  return platform;
}

std::string get_strict_device_name(cl_device_id device) {
  std::array<char, 64> name{};
  return clGetDeviceInfo(device, CLSTRICT_DEVICE_SHORT_NAME, name.size() - 1, name.data(),
                         nullptr) == CL_SUCCESS
             ? name.data()
             : "";
}

void require_strict_platform() {
  if (get_strict_platform() == nullptr &&
      dlopen(get_strict_library_path().c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw SetupError(
        fmt::format("the strict device does not load: {}; reinstall gemmcheck", dlerror()));
  }
}

bool is_missing_source(std::string_view message) {
  return message.contains(CLSTRICT_NO_SOURCE_PREFIX);
}

bool is_over_default_step_budget(std::string_view cause) {
  return cause == kTooLargeCause && std::getenv("CLSTRICT_BUDGET") == nullptr;
}

Verdict skip_if_device_failed(const Verdict& verdict, bool has_host_code) {
  if (verdict.outcome == TestOutcome::crash &&
      (!has_host_code || verdict.detail.contains(" in libclstrict.so"))) {
    return make_strict_skip_verdict(
        fmt::format("the device crashed ({}); report this as a bug in gemmcheck", verdict.summary));
  }
  return verdict.outcome == TestOutcome::hang && !has_host_code
             ? make_strict_skip_verdict("a case exceeded its timeout; raise --timeout")
             : verdict;
}

void set_default_strict_budget() {
  // The budget counts loop iterations. A naive kernel reaches this at about m = n = k = 640.
  constexpr cl_ulong kMaxSteps = 1 << 28;
  if (std::getenv("CLSTRICT_BUDGET") == nullptr) {
    get_extension_function<clstrict_set_budget_fn>("clstrict_set_budget")(kMaxSteps);
    get_strict_proxy().step_budget = kMaxSteps;
  }
}

void set_memory_label(cl_mem memory, const std::string& name) {
  get_extension_function<clstrict_name_memory_fn>("clstrict_name_memory")(memory, name.c_str());
}

Verdict apply_strict_reports(Verdict verdict) {
  bool has_finding = false;
  auto apply_report = [&](const clstrict_report& report) {
    // A kernel may store uninitialized values in a workspace, if they do not reach the result.
    if (has_finding || (verdict.outcome != TestOutcome::wrong &&
                        std::string_view(report.kind_name) == "uninitialized")) {
      return;
    }
    has_finding = CLSTRICT_IS_FINDING(report.kind);
    if (!has_finding) {
      verdict = make_strict_skip_verdict(report.kind == CLSTRICT_TOO_LARGE ? kTooLargeCause
                                                                           : report.message);
      return;
    }
    // A race can be reported at either of its two accesses, so including its source line would
    // split one failure group into two.
    const std::string location =
        report.line == 0 || report.kind == CLSTRICT_RACE ? ""
        : report.file == kNoFile
            ? fmt::format(" at line {}", report.line)
            : fmt::format(" at {}:{}", std::filesystem::path(report.file).filename().string(),
                          report.line);
    // Wrong values that accompany a finding are caused by it, and would only split its failure
    // group.
    verdict = {.outcome = TestOutcome::finding,
               .summary = fmt::format("{}{} in {}", report.kind_name, location, report.kernel),
               .detail = report.message,
               .kernels = verdict.kernels};
  };
  get_extension_function<clstrict_take_reports_fn>("clstrict_take_reports")(
      call_visitor<clstrict_report, decltype(apply_report)>, &apply_report);
  for (const auto& [kind, kind_name, kernel, file, line, message] :
       std::exchange(get_strict_proxy().reports, {})) {
    apply_report({.kind = kind,
                  .kind_name = kind_name.c_str(),
                  .kernel = kernel.c_str(),
                  .file = file.c_str(),
                  .line = line,
                  .message = message.c_str()});
  }
  return verdict;
}

void set_strict_schedule(Index seed) {
  get_extension_function<clstrict_set_schedule_fn>("clstrict_set_schedule")(seed);
  get_strict_proxy().schedule = seed;
}

std::vector<LaunchCoverage> drain_launch_coverage() {
  constexpr double kSecondsPerCostUnit = 1e-9;
  std::vector<LaunchCoverage> launches = std::exchange(get_strict_proxy().launches, {});
  auto add_launch = [&](const clstrict_coverage& coverage) {
    LaunchCoverage& launch = launches.emplace_back(
        LaunchCoverage{.code_digest = coverage.code_digest,
                       .sub_group_size = static_cast<Index>(coverage.sub_group_size),
                       .seconds = kSecondsPerCostUnit * static_cast<double>(coverage.cost),
                       .source_digest = coverage.source_digest});
    launch.range.append_range(coverage.global_size);
    launch.range.append_range(coverage.local_size);
    for (const clstrict_condition& condition :
         std::span(coverage.conditions, coverage.condition_count)) {
      launch.conditions.push_back({.was_false = condition.was_false != 0,
                                   .was_true = condition.was_true != 0,
                                   .left = condition.left,
                                   .right = condition.right,
                                   .modulus = condition.modulus});
    }
    for (const clstrict_loop& loop : std::span(coverage.loops, coverage.loop_count)) {
      launch.loops.push_back({.trip_count = loop.trip_count,
                              .condition_index = loop.condition_index,
                              .is_cooperative = loop.is_cooperative != 0});
    }
  };
  get_extension_function<clstrict_take_coverage_fn>("clstrict_take_coverage")(
      call_visitor<clstrict_coverage, decltype(add_launch)>, &add_launch);
  return launches;
}

std::map<std::pair<std::string, int>, bool> get_line_coverage() {
  std::map<std::pair<std::string, int>, bool> coverage;
  auto add_line = [&](const clstrict_line& line) {
    if (line.file != kNoFile) {
      coverage[{line.file, line.line}] = line.is_reached != 0;
    }
  };
  get_extension_function<clstrict_list_lines_fn>("clstrict_list_lines")(
      call_visitor<clstrict_line, decltype(add_line)>, &add_line);
  return coverage;
}

}  // namespace gemmcheck
