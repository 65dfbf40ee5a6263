#include "kernel.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "arithmetic.hpp"
#include "error.hpp"

namespace clgemm {
namespace {

// PoCL 3.1 caches a kernel's code once for each new greatest width of its grid. When a launch ends,
// PoCL releases whichever of those entries was used last, and aborts if that one is idle. So a
// kernel must never have two entries. PoCL leaves the groups along dimension 2 out of the width, so
// there all groups lie along that dimension. The code for a narrow grid assumes fewer than 65,535
// groups each way, so any more take further launches.
constexpr std::size_t kMaxPoclGroups = 65534;

// ROCm rejects a larger global size, and a device with 32-bit addresses must.
constexpr std::size_t kMaxGlobalSize = UINT32_MAX;

void set_scalar(cl::Kernel& kernel, cl_uint index, clgemm_scalar scalar, ElementTraits element) {
  if (element.is_double) {
    kernel.setArg(index, scalar);
  } else {
    kernel.setArg(index,
                  std::array{static_cast<float>(scalar.real), static_cast<float>(scalar.imag)});
  }
}

// A driver that failed to start its compiler may have no build log.
std::string get_build_log(const cl::Program& program, cl_device_id device) {
  std::string log;
  try {
    log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(cl::Device(device, true));
  } catch (const cl::Error&) {
    log.clear();
  }
  return log.find_first_not_of(" \n") != log.npos
             ? log
             : "the log is empty, so the driver may not have found its compiler";
}

}  // namespace

std::string make_build_options(std::vector<MacroDefinition> definitions, ElementTraits element) {
  definitions.insert(definitions.end(), {{"IS_DOUBLE", element.is_double},
                                         {"IS_COMPLEX", element.is_complex},
                                         {"IS_HALF", element.is_half},
                                         {"IS_BFLOAT", element.is_bfloat},
                                         {"IS_NARROW_C", element.is_narrow_c}});
  // Some runtimes print a count of warnings, such as those on vectors wider than the machine's.
  std::string options = "-cl-std=CL1.2 -w";
  for (const auto& [name, value] : definitions) {
    options.append(" -D").append(name).append("=").append(std::to_string(value));
  }
  return options;
}

std::string make_build_options(const KernelPath& path, MajorOrders orders) {
  std::vector<MacroDefinition> definitions = path.get_definitions();
  if (path.specializes_major_orders()) {
    definitions.insert(definitions.end(), {{"A_IS_K_MAJOR", orders.is_a_k_major},
                                           {"B_IS_K_MAJOR", orders.is_b_k_major}});
  }
  std::string options = make_build_options(std::move(definitions), path.get_element());
  if (const std::string_view flags = path.get_compiler_flags(); !flags.empty()) {
    options.append(" ").append(flags);
  }
  return options;
}

std::expected<cl::Program, StatusException> build_program(cl_context context, cl_device_id device,
                                                          std::string_view name,
                                                          std::string_view source,
                                                          const std::string& options) {
  cl::Program program(cl::Context(context, true), std::string(source));
  const cl_int code = clBuildProgram(program(), 1, &device, options.c_str(), nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILER_NOT_AVAILABLE ||
      code == CL_INVALID_BUILD_OPTIONS) {
    const std::string log = get_build_log(program, device);
    // NVIDIA's drivers may reserve a part of CL_DEVICE_LOCAL_MEM_SIZE.
    StatusException error(
        log.contains("uses too much shared data") ? CLGEMM_INVALID_PATH : CLGEMM_BUILD_FAILED, name,
        " did not build with ", options, ":\n", log);
    error.opencl_code = code;
    return std::unexpected(error);
  }
  check_call(code, "clBuildProgram");
  return program;
}

EnqueueResult Kernel::enqueue_launches(const QueueHandles& handles, const GemmArguments& arguments,
                                       const LaunchPlan& launch, EventDependencies dependencies,
                                       const cl::Buffer& buffer) {
  const std::scoped_lock lock(mutex_);
  if (kernel_() == nullptr && !permanent_rejection_) {
    if (const auto program =
            build_program(handles.context, handles.device, concatenate_message("path ", name_),
                          source_, options_)) {
      kernel_ = cl::Kernel(*program, "gemm");
    } else {
      permanent_rejection_ = program.error();
    }
  }
  if (permanent_rejection_) {
    return std::unexpected(*permanent_rejection_);
  }
  const std::size_t max_groups = is_on_pocl_ ? kMaxPoclGroups : kMaxGlobalSize / launch.group_size;
  const std::size_t launches_per_k_range = ceil_div(launch.groups, max_groups);
  const std::size_t launch_count =
      launches_per_k_range *
      std::max<std::size_t>(ceil_div(arguments.problem.k, max_k_per_launch_), 1);
  cl::Event previous_event;
  for (std::size_t index = 0; index < launch_count; ++index) {
    GemmArguments launch_arguments =
        arguments.get_k_range(index / launches_per_k_range * max_k_per_launch_, max_k_per_launch_);
    launch_arguments.problem.first_group = index % launches_per_k_range * max_groups;
    set_arguments(launch_arguments, launch, buffer);
    cl::Event launch_event;
    const cl_int code = launch_groups(
        handles.queue, std::min(max_groups, launch.groups - launch_arguments.problem.first_group),
        launch.group_size,
        {dependencies.wait_list, index + 1 < launch_count ? &launch_event() : dependencies.event});
    // A kernel with high register use may have a lower work-group limit than the device. Some
    // drivers report that as CL_OUT_OF_RESOURCES, which may also be transient.
    if (index == 0 && (code == CL_INVALID_WORK_GROUP_SIZE || code == CL_OUT_OF_RESOURCES)) {
      const StatusException error = explain_rejected_launch(handles, launch.group_size, code);
      if (code == CL_INVALID_WORK_GROUP_SIZE) {
        permanent_rejection_ = error;
      }
      return std::unexpected(error);
    }
    check_call(code, "clEnqueueNDRangeKernel");
    std::swap(previous_event(), launch_event());
    dependencies.wait_list = {&previous_event(), 1};
  }
  return {};
}

cl_int Kernel::launch_groups(cl_command_queue queue, std::size_t groups, std::size_t group_size,
                             EventDependencies dependencies) {
  const std::array<std::size_t, 3> local{group_size, 1, 1};
  const std::array<std::size_t, 3> global{is_on_pocl_ ? group_size : group_size * groups, 1,
                                          groups};
  return clEnqueueNDRangeKernel(queue, kernel_(), is_on_pocl_ ? 3 : 1, nullptr, global.data(),
                                local.data(), static_cast<cl_uint>(dependencies.wait_list.size()),
                                dependencies.wait_list.data(), dependencies.event);
}

// The kernel's limit is queried only now: rusticl 22.3 reports one far below what it launches.
StatusException Kernel::explain_rejected_launch(const QueueHandles& handles, std::size_t group_size,
                                                cl_int error_code) const {
  const auto max_group_size =
      kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(cl::Device(handles.device, true));
  StatusException error =
      group_size > max_group_size
          ? StatusException(CLGEMM_INVALID_PATH, "path ", name_, " has work-group size ",
                            group_size, "; CL_KERNEL_WORK_GROUP_SIZE is ", max_group_size)
          : StatusException(CLGEMM_OPENCL_ERROR, "clEnqueueNDRangeKernel failed with error ",
                            error_code, " on path ", name_);
  error.opencl_code = error_code;
  return error;
}

void Kernel::set_arguments(const GemmArguments& arguments, const LaunchPlan& launch,
                           const cl::Buffer& buffer) {
  const ElementTraits element(arguments.type);
  kernel_.setArg(0, arguments.problem);
  set_scalar(kernel_, 1, arguments.alpha, element);
  set_scalar(kernel_, 2, arguments.beta, element);
  kernel_.setArg(3, sizeof(cl_mem), &arguments.a);
  kernel_.setArg(4, sizeof(cl_mem), &arguments.b);
  kernel_.setArg(5, sizeof(cl_mem), &arguments.c);
  if (launch.blocking) {
    kernel_.setArg(6, *launch.blocking);
    kernel_.setArg(7, cl::Local(launch.local_bytes));
  }
  if (launch.buffer_bytes) {
    kernel_.setArg(8, buffer);
  }
}

}  // namespace clgemm
