// The source of each program, concatenated from clkernels/ at build time, so that the installed
// library needs no data files.
#pragma once

#include <string_view>

namespace clgemm {

extern const std::string_view kCpuSource;
extern const std::string_view kCpuSkinnySource;
extern const std::string_view kGpuSource;
extern const std::string_view kGpuMmaSource;
extern const std::string_view kGpuDpasSource;
extern const std::string_view kGpuSkinnySource;
extern const std::string_view kRepackSource;
extern const std::string_view kPtxProbeSource;
extern const std::string_view kSplitKReduceSource;

}  // namespace clgemm
