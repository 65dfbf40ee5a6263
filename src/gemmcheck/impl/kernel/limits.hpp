// The limits implied by a kernel's argument types and by the device. A description need not declare
// that a `uchar` is at most 255, or the size of local memory.
#pragma once

#include "impl/kernel/binding.hpp"

namespace gemmcheck {

// Adds the limits imposed by the argument types and by the device. Throws an InputError if a launch
// exceeds a limit in every case.
void add_kernel_limits(Capabilities& capabilities, std::span<const KernelBinding> bindings,
                       const cl::Device& device);

// The functions below check one launch, whose build variant may have other limits than the one that
// add_kernel_limits() saw. Each returns a message that names the exceeded limit, or nullopt.

// `memory` is the buffer of a __constant argument, or null.
std::optional<std::string> check_constant_buffer(const KernelArgument& argument, cl_mem memory,
                                                 const cl::Device& device);

// Counts the kernel's local variables, and those local arguments that have been set.
std::optional<std::string> check_local_memory(const KernelBinding& binding,
                                              const cl::Device& device);

// Call this only after the driver has rejected the launch, since some drivers exceed the limits
// that they report.
std::optional<std::string> check_launch_sizes(const KernelBinding& binding,
                                              std::span<const std::size_t> global,
                                              std::span<const std::size_t> group,
                                              const cl::Device& device);

}  // namespace gemmcheck
