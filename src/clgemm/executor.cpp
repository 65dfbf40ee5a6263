#include "executor.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "arithmetic.hpp"
#include "description.hpp"
#include "kernel_sources.hpp"
#include "self_check.hpp"
#include "tuning.hpp"
#include "validate.hpp"

namespace clgemm {
namespace {

// For split_k_reduce.cl. Its cost is small, so these sizes only need to be valid on every device.
constexpr std::size_t kReductionGroupSize = 64;
constexpr std::size_t kMaxReductionGroups = 4096;

struct ExecutorCache {
  std::mutex mutex;
  std::map<std::tuple<cl_context, cl_device_id, clgemm_type>, std::shared_ptr<GemmExecutor>>
      executors;
};

// Never destroyed: at exit the OpenCL runtime may already be gone.
ExecutorCache& get_cache() {
  static auto* const instance = new ExecutorCache;
  return *instance;
}

DeviceTraits query_supported_device(cl_device_id id, ElementTraits element) {
  const DeviceTraits device = query_device(id);
  check_type_support(element.type, device);
  return device;
}

void throw_if_rejected(const EnqueueResult& result) {
  if (!result) {
    throw StatusException(result.error());
  }
}

void transfer_event(cl::Event last_event, EventDependencies dependencies) {
  if (dependencies.event != nullptr) {
    *dependencies.event = std::exchange(last_event(), nullptr);
  }
}

}  // namespace

GemmExecutor::GemmExecutor(const QueueHandles& handles, ElementTraits element)
    : context_(handles.context, true),
      device_(query_supported_device(handles.device, element)),
      selector_({device_, element, get_tuning(handles.device)}),
      reduction_group_size_(std::min(kReductionGroupSize, device_.max_group_size)),
      reduction_kernel_("add-slices", kSplitKReduceSource,
                        make_build_options({{"THREAD_COUNT", reduction_group_size_}}, element),
                        device_),
      repacker_(device_, element) {}

GemmExecutor::CompiledProgram::CompiledProgram(const KernelPath& path, MajorOrders orders,
                                               const DeviceTraits& device)
    : kernel(path.get_name(), path.get_source(), make_build_options(path, orders), device,
             path.get_max_k_per_launch()) {}

std::expected<Kernel*, StatusException> GemmExecutor::get_kernel(const KernelPath& path,
                                                                 const QueueHandles& handles,
                                                                 const Problem& problem) {
  const MajorOrders orders = path.specializes_major_orders()
                                 ? MajorOrders{problem.a.transposed != 0, problem.b.transposed == 0}
                                 : MajorOrders{};
  std::unique_lock lock(programs_mutex_);
  CompiledProgram& program =
      programs_.try_emplace({&path, orders}, path, orders, device_).first->second;
  lock.unlock();
  if (!path.needs_self_check()) {
    return &program.kernel;
  }
  const std::scoped_lock self_check_lock(program.self_check_mutex);
  // A shortage of resources may be over by now.
  if (std::optional<EnqueueResult>& result = program.self_check_result;
      !result || (!*result && result->error().get_status() == CLGEMM_OPENCL_ERROR)) {
    result = run_self_check(path, orders, program.kernel, handles);
  }
  return program.self_check_result.value().transform([&] { return &program.kernel; });
}

void GemmExecutor::enqueue_gemm(const QueueHandles& handles, const GemmArguments& arguments,
                                const KernelPath* forced_path, EventDependencies dependencies,
                                CallReport& report) {
  EnqueueResult result;
  for (const KernelPath* path : forced_path != nullptr
                                    ? std::vector{forced_path}
                                    : selector_.get_candidates(arguments.problem)) {
    if (!result && report.fallback_reason.empty()) {
      report.fallback_reason = result.error().what();
    }
    result = enqueue_repacked(*path, handles, arguments, dependencies, report.kernels);
    if (result) {
      break;
    }
  }
  throw_if_rejected(result);
}

EnqueueResult GemmExecutor::enqueue_repacked(const KernelPath& path, const QueueHandles& handles,
                                             const GemmArguments& arguments,
                                             EventDependencies dependencies, std::string& kernels) {
  RepackedOperands operands{arguments, {}, {}};
  if (path.needs_aligned_operands()) {
    // Nothing is copied for a path that fails its self-check.
    if (const auto kernel = get_kernel(path, handles, arguments.problem); !kernel) {
      return std::unexpected(kernel.error());
    }
    operands = repacker_.enqueue_copies(handles, arguments, dependencies.wait_list);
  }
  const bool uses_repack = !operands.events.empty();
  const auto copy_events = operands.events |
                           std::views::transform([](const cl::Event& event) { return event(); }) |
                           std::ranges::to<std::vector>();
  cl::Event completion;
  if (auto result = enqueue_split_k(
          path, handles, operands.arguments,
          uses_repack ? EventDependencies{copy_events, &completion()} : dependencies);
      !result) {
    return result;
  }
  if (uses_repack) {
    repacker_.release_copies(operands, completion);
    transfer_event(std::move(completion), dependencies);
  }
  format_kernel_names(path, path.needs_workspace(arguments.problem), uses_repack, kernels);
  return {};
}

EnqueueResult GemmExecutor::enqueue_split_k(const KernelPath& path, const QueueHandles& handles,
                                            const GemmArguments& arguments,
                                            EventDependencies dependencies) {
  if (!path.needs_workspace(arguments.problem)) {
    return enqueue_on_path(path, handles, arguments, dependencies);
  }
  const Problem& problem = arguments.problem;
  const std::size_t split_k_size = path.get_split_k_size(problem);
  const std::size_t elements = problem.m * problem.n * problem.batch;
  const cl::Buffer workspace = workspace_pool_.acquire_buffer(
      context_, handles.queue,
      ceil_div(problem.k, split_k_size) * elements * path.get_element().get_accumulator_bytes());
  const auto [partial_gemms, reduction] = arguments.split_k(split_k_size, workspace());
  const std::shared_ptr<GemmExecutor> wide_executor =
      get_cached_executor(handles, partial_gemms.type);
  cl::Event gemm_event;
  if (auto result = wide_executor->enqueue_on_path(
          wide_executor->selector_.get_path(path.get_name()), handles, partial_gemms,
          {dependencies.wait_list, &gemm_event()});
      !result) {
    return result;
  }
  const LaunchPlan launch{
      .groups = std::min(ceil_div(elements, reduction_group_size_), kMaxReductionGroups),
      .group_size = reduction_group_size_,
      .local_bytes = 0};
  cl::Event reduction_event;
  throw_if_rejected(reduction_kernel_.enqueue_launches(handles, reduction, launch,
                                                       {{&gemm_event(), 1}, &reduction_event()}));
  workspace_pool_.release_buffer(workspace, reduction_event);
  transfer_event(std::move(reduction_event), dependencies);
  return {};
}

EnqueueResult GemmExecutor::enqueue_on_path(const KernelPath& path, const QueueHandles& handles,
                                            const GemmArguments& arguments,
                                            EventDependencies dependencies) {
  const GemmArguments oriented = path.prefers_m_ge_n() && arguments.problem.n > arguments.problem.m
                                     ? arguments.transpose_problem()
                                     : arguments;
  const LaunchPlan launch = path.plan_launch(oriented.problem);
  return get_kernel(path, handles, oriented.problem).and_then([&](Kernel* kernel) {
    if (launch.buffer_bytes.value_or(0) == 0) {
      return kernel->enqueue_launches(handles, oriented, launch, dependencies);
    }
    const cl::Buffer buffer =
        workspace_pool_.acquire_buffer(context_, handles.queue, *launch.buffer_bytes);
    cl::Event completion;
    EnqueueResult result = kernel->enqueue_launches(
        handles, oriented, launch, {dependencies.wait_list, &completion()}, buffer);
    if (result) {
      workspace_pool_.release_buffer(buffer, completion);
      transfer_event(std::move(completion), dependencies);
    }
    return result;
  });
}

std::shared_ptr<GemmExecutor> get_cached_executor(const QueueHandles& handles, clgemm_type type) {
  const std::scoped_lock lock(get_cache().mutex);
  const std::tuple key{handles.context, handles.device, type};
  auto& executors = get_cache().executors;
  const auto found = executors.find(key);
  return found != executors.end()
             ? found->second
             : executors.emplace(key, std::make_shared<GemmExecutor>(handles, ElementTraits(type)))
                   .first->second;
}

void release_executors(cl_context context) {
  const std::scoped_lock lock(get_cache().mutex);
  std::erase_if(get_cache().executors, [context](const auto& entry) {
    return context == nullptr || std::get<cl_context>(entry.first) == context;
  });
}

}  // namespace clgemm
