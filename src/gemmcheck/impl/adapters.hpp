// The adapters, one per file, and their shared helpers. A new adapter needs a function here and a
// row in implementation.cpp.
#pragma once

#include "impl/implementation.hpp"

namespace gemmcheck {

struct AdapterOptions {
  std::string file;
  std::vector<std::string> overrides;
  int integer_bits = 0;  // from --integer-bits; 0 without that flag
  std::string types;     // see ImplementationSpec
};

std::unique_ptr<GemmImplementation> load_clgemm(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_clblast(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_clblas(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_cublas(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_cblas(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_plugin(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_python(const AdapterOptions& options);
std::unique_ptr<GemmImplementation> load_kernel(const AdapterOptions& options);

// The types of clgemm and cuBLAS, in the order of clgemm_type.
inline constexpr std::array kGpuBlasTypes{
    GemmType::s,
    GemmType::d,
    GemmType::c,
    GemmType::z,
    GemmType::h,
    GemmType{ElementFormat::bf16},
    GemmType{ElementFormat::h, ElementFormat::h, ElementFormat::s},
    GemmType{ElementFormat::bf16, ElementFormat::bf16, ElementFormat::s}};

// The default file of --impl cublas.
inline constexpr std::string_view kCublasLibrary = "libcublas.so";

// The KernelPath::weight of an array-batched routine, which mostly runs the same kernels as the
// other routines.
inline constexpr double kArrayPathWeight = 0.125;

// The optional API guarantees of an OpenCL library.
struct ApiContract {
  bool supports_wait_lists;
  bool validates_arguments;
  bool supports_multiple_contexts;
  bool is_thread_safe;
  bool supports_null_event = true;
};

// The scenarios that test the contract's guarantees, and those that apply to any OpenCL library.
std::vector<CallScenario> get_contract_scenarios(const ApiContract& contract);

// Converts a threshold from the C representation of clgemm and plugins. `path` may be null.
DispatchThreshold make_threshold(GemmType type, const std::size_t below[3],
                                 const std::size_t above[3], const char* path);

}  // namespace gemmcheck
