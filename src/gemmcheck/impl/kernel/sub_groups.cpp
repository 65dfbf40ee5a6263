#include "impl/kernel/sub_groups.hpp"

#include <array>

namespace gemmcheck {

Index query_sub_group_size(const cl::Kernel& kernel, const cl::Context& context) {
  const cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>().front();
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const auto get_sub_group_info = reinterpret_cast<clGetKernelSubGroupInfoKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(platform(), "clGetKernelSubGroupInfoKHR"));
  auto group_size = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  if (group_size[0] == 0) {
    group_size = {kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device), 1, 1};
  }
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  std::size_t size = 0;
  if ((!extensions.contains("cl_khr_subgroups") && !extensions.contains("cl_intel_subgroups")) ||
      get_sub_group_info == nullptr ||
      get_sub_group_info(kernel(), device(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE_KHR,
                         sizeof group_size, group_size.data(), sizeof size, &size,
                         nullptr) != CL_SUCCESS) {
    size = kernel.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(device);
  }
  return static_cast<Index>(size);
}

Index query_default_sub_group_size(const cl::Context& context) {
  const cl::Program program(context, "kernel void empty(global int* unused) {}", /*build=*/true);
  return query_sub_group_size({program, "empty"}, context);
}

}  // namespace gemmcheck
