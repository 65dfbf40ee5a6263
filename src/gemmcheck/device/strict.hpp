// The checker's interface to the strict device (docs/strict.md), which runs kernels on the host
// under a GPU's rules. Its library is in the same directory as clgemm's. It is loaded directly, not
// through the ICD loader, so that other programs on the machine do not see the emulated devices.
#pragma once

#include <CL/cl.h>

#include <map>
#include <string>
#include <vector>

#include "case/launch_coverage.hpp"
#include "check/strict_skip.hpp"

namespace gemmcheck {

// The path of libclstrict.so.
std::string get_strict_library_path();

// Null if the library does not load.
cl_platform_id get_strict_platform();

// "strict", "strict:mali" and so on; empty for any other device.
std::string get_strict_device_name(cl_device_id device);

// Throws a SetupError, with the dynamic loader's message, unless the library loads.
void require_strict_platform();

// Whether `message` contains the device's report that the host supplied a program without source:
// a binary, SPIR-V, or a built-in or native kernel.
bool is_missing_source(std::string_view message);

// Whether `cause` is a launch over the step budget, which the user has not set.
bool is_over_default_step_budget(std::string_view cause);

// Replaces a crash or a timeout of the strict device itself with a skip. The device checks each
// access and bounds each loop of a kernel, so only host code can cause either.
Verdict skip_if_device_failed(const Verdict& verdict, bool has_host_code);

// The functions below require an open strict device.

// Skips subsequent launches that would take more than a few seconds, unless the user has set
// CLSTRICT_BUDGET.
void set_default_strict_budget();

// Sets the name by which findings refer to `memory`.
void set_memory_label(cl_mem memory, const std::string& name);

// Updates `verdict` with the device's reports since the last call. A finding makes it a failure,
// and a launch that the device could not run makes it a skip.
Verdict apply_strict_reports(Verdict verdict);

// Sets the order in which subsequent launches run their work-items.
void set_strict_schedule(Index seed);

// The coverage of each launch since the last call.
std::vector<LaunchCoverage> drain_launch_coverage();

// Whether each line has run, by file and line number, in the kernels that this process has launched
// from named files.
std::map<std::pair<std::string, int>, bool> get_line_coverage();

}  // namespace gemmcheck
