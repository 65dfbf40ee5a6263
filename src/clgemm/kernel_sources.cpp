#include "kernel_sources.hpp"

namespace clgemm {

constexpr std::string_view kCpuSource =
#include "cpu_source.inc"
    ;
constexpr std::string_view kCpuSkinnySource =
#include "cpu_skinny_source.inc"
    ;
constexpr std::string_view kGpuSource =
#include "gpu_source.inc"
    ;
constexpr std::string_view kGpuSkinnySource =
#include "gpu_skinny_source.inc"
    ;
constexpr std::string_view kGpuMmaSource =
#include "gpu_mma_source.inc"
    ;
constexpr std::string_view kGpuDpasSource =
#include "gpu_dpas_source.inc"
    ;
constexpr std::string_view kRepackSource =
#include "repack_source.inc"
    ;
constexpr std::string_view kPtxProbeSource =
#include "ptx_probe_source.inc"
    ;
constexpr std::string_view kSplitKReduceSource =
#include "split_k_reduce_source.inc"
    ;

}  // namespace clgemm
