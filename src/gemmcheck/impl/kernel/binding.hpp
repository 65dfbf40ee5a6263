// A launch, validated against its kernel's signature. A mismatch is thus reported once, instead of
// causing a crash or a wrong result in every case.
#pragma once

#include <CL/opencl.hpp>
#include <optional>
#include <string>
#include <vector>

#include "impl/implementation.hpp"
#include "impl/kernel/description.hpp"
#include "impl/kernel/program.hpp"

namespace gemmcheck {

struct KernelBinding {
  const LaunchSpec& launch;
  cl::Kernel kernel;
  std::vector<std::optional<ScalarType>> types{};  // set for by-value arguments
  std::vector<cl_uint> constant_indices{};         // of the __constant arguments

  // The result's event is null if the launch has no work-items.
  CallResult enqueue_launch(const GemmInvocation& call, std::span<const cl_event> wait_list);
  // Generates C statements for the launch. They refer to the variable `program` and the array
  // `scratch`.
  std::string generate_c_launch(const Gemm& gemm) const;
};

// A binding for each launch. `context` has one device. Throws an InputError.
std::vector<KernelBinding> bind_launches(const KernelDescription& description, ProgramMap& programs,
                                         const cl::Context& context, const std::string& options);

}  // namespace gemmcheck
