// clEnqueueNDRangeKernel: validates a launch against the GPU's limits, and passes it to the
// runtime.
#include <algorithm>
#include <charconv>

#include "api/launch_limits.hpp"
#include "api/objects.hpp"
#include "coverage.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// A step takes 5 to 20 ns, so the default allows a launch a few minutes. It is high because most
// hosts exit when a launch fails.
constexpr std::uint64_t kDefaultBudget = std::uint64_t{1} << 34;
constexpr std::uint64_t kMaxBudget = std::uint64_t{1} << 62;

// For a launch with a null local_work_size. Drivers choose 64 to 256.
constexpr std::size_t kDefaultGroupSize = 64;

std::uint64_t host_budget = 0;  // 0 if the host has set none
std::uint64_t host_schedule_seed = 0;

std::uint64_t get_step_budget() {
  const std::int64_t environment_budget =
      parse_leading_integer(get_environment_variable("CLSTRICT_BUDGET"));
  return std::min(kMaxBudget, host_budget > 0          ? host_budget
                              : environment_budget > 0 ? environment_budget
                                                       : kDefaultBudget);
}

std::uint64_t get_schedule_seed() {
  const std::string text = get_environment_variable("CLSTRICT_SCHEDULE");
  std::uint64_t seed = host_schedule_seed;
  if (seed == 0 && !text.empty()) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (error != std::errc() || *end != '\0') {
      throw Diagnostic{CLSTRICT_CANNOT_RUN,
                       concat_strings({"CLSTRICT_SCHEDULE=", text, " is not an integer from 0 to ",
                                       UINT64_MAX})};
    }
  }
  return seed;
}

Size3 pad_dimensions(const std::size_t* values, cl_uint dimensions, std::size_t default_value) {
  Size3 padded{default_value, default_value, default_value};
  std::copy_n(values, values == nullptr ? 0 : dimensions, padded.begin());
  return padded;
}

Size3 choose_group_size(const Size3& global) {
  Size3 local{};
  std::size_t remaining_size = kDefaultGroupSize;
  for (std::size_t dimension = 0; dimension < local.size(); ++dimension) {
    for (local[dimension] = remaining_size; global[dimension] % local[dimension] != 0;
         --local[dimension]) {
    }
    remaining_size /= local[dimension];
  }
  return local;
}

MemoryBinding get_named_binding(cl_mem buffer) {
  MemoryBinding binding = buffer->binding;
  for (; binding.name.empty() && buffer != nullptr; buffer = buffer->parent.get()) {
    binding.name = buffer->binding.name;
  }
  return binding;
}

// An enqueued launch, which retains its program and buffers until it has run.
struct EnqueuedLaunch {
  std::shared_ptr<DeviceBuild> build;
  const KernelSignature& signature;
  const GpuProfile& profile;
  NdRange range;
  bool has_local_size;
  std::vector<ArgumentBinding> arguments = {};
  std::vector<IntrusivePtr<_cl_mem>> buffers = {};

  // Compiles the kernel at its first launch. Returns whether the launch was checked.
  bool compile_and_run() const {
    try {
      KernelExecutable& executable =
          build->executables
              .try_emplace(signature.name, build->bitcode, signature, build->global_variables)
              .first->second;
      validate_variable_sizes(executable.get_metadata(), signature, profile);
      const bool is_checked = run_launch(
          {executable, signature, range, arguments, get_step_budget(), get_schedule_seed()});
      record_launch_coverage(executable, range, build->source_digest);
      return is_checked;
    } catch (const Diagnostic& diagnostic) {
      record_diagnostic(diagnostic, signature.name);
      return CLSTRICT_IS_FINDING(diagnostic.kind);
    }
  }

  void operator()() const {
    std::size_t group_count = 1;
    for (std::size_t dimension = 0; dimension < range.global.size(); ++dimension) {
      const std::size_t group_size = has_local_size ? range.local[dimension] : 1;
      group_count *= (range.global[dimension] + group_size - 1) / group_size;
    }
    record_launch(group_count);
    require_condition(std::ranges::count(range.global, 0) > 0 || compile_and_run(),
                      CL_OUT_OF_RESOURCES);
  }
};

void enqueue_kernel(const EnqueueArguments& enqueue_arguments, cl_kernel kernel, cl_uint dimensions,
                    const std::size_t* offset, const std::size_t* global,
                    const std::size_t* local) {
  cl_device_id device = validate_handle(enqueue_arguments.queue).device;
  require_condition(validate_handle(kernel).program->context == enqueue_arguments.queue->context,
                    CL_INVALID_CONTEXT);
  require_condition(kernel->builds.contains(device), CL_INVALID_PROGRAM_EXECUTABLE);
  require_condition(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  require_condition(global != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
  const KernelSignature& signature = kernel->get_signature(device);
  NdRange range{dimensions, pad_dimensions(offset, dimensions, 0),
                pad_dimensions(global, dimensions, 1), pad_dimensions(local, dimensions, 1),
                kernel->get_sub_group_size(device)};
  if (local == nullptr) {
    range.local = signature.required_group_size[0] != 0 ? signature.required_group_size
                                                        : choose_group_size(range.global);
  }
  validate_launch(range, kernel, device);

  EnqueuedLaunch launch{kernel->builds[device], signature, device->profile, range,
                        local != nullptr};
  for (const _cl_kernel::ArgumentSlot& slot : kernel->argument_slots) {
    require_condition(slot.is_set, CL_INVALID_KERNEL_ARGS);
    launch.arguments.push_back(slot.argument);
    if (slot.memory != nullptr) {
      require_condition(validate_handle(slot.memory).context == enqueue_arguments.queue->context,
                        CL_INVALID_CONTEXT);
      launch.buffers.emplace_back(slot.memory);
      launch.arguments.back().memory = get_named_binding(slot.memory);
    }
  }
  enqueue_command(enqueue_arguments, std::move(launch));
}

void enqueue_task(const EnqueueArguments& enqueue_arguments, cl_kernel kernel) {
  const std::size_t one = 1;
  enqueue_kernel(enqueue_arguments, kernel, 1, nullptr, &one, &one);
}

}  // namespace

void set_budget(cl_ulong steps) {
  host_budget = steps;
}

void set_schedule(cl_ulong seed) {
  host_schedule_seed = seed;
}

void register_launch_calls(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = kCommandEntryPoint<CL_COMMAND_NDRANGE_KERNEL, enqueue_kernel>;
  table.clEnqueueTask = kCommandEntryPoint<CL_COMMAND_TASK, enqueue_task>;
}

}  // namespace clstrict
