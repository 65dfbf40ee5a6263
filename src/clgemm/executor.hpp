// The cached state for one context, device and type: its paths, kernels and workspaces.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "dispatch.hpp"
#include "kernel.hpp"
#include "repacker.hpp"
#include "workspace_pool.hpp"

namespace clgemm {

// The results of clgemm_last_kernels() and clgemm_last_fallback().
struct CallReport {
  std::string kernels, fallback_reason;
};

class GemmExecutor {
 public:
  GemmExecutor(const QueueHandles& handles, ElementTraits element);

  const PathSelector& get_selector() const { return selector_; }

  // Enqueues the GEMM on `forced_path` or, if that is null, on the best path that the driver
  // accepts.
  void enqueue_gemm(const QueueHandles& handles, const GemmArguments& arguments,
                    const KernelPath* forced_path, EventDependencies dependencies,
                    CallReport& report);

 private:
  struct CompiledProgram {
    CompiledProgram(const KernelPath& path, MajorOrders orders, const DeviceTraits& device);

    Kernel kernel;
    std::mutex self_check_mutex;
    std::optional<EnqueueResult> self_check_result;
  };

  // The kernel of `path` for `problem`, once it has passed any self-check that it needs.
  std::expected<Kernel*, StatusException> get_kernel(const KernelPath& path,
                                                     const QueueHandles& handles,
                                                     const Problem& problem);
  // Each adds its own kernel if the problem needs it, and calls the next.
  EnqueueResult enqueue_repacked(const KernelPath& path, const QueueHandles& handles,
                                 const GemmArguments& arguments, EventDependencies dependencies,
                                 std::string& kernels);
  EnqueueResult enqueue_split_k(const KernelPath& path, const QueueHandles& handles,
                                const GemmArguments& arguments, EventDependencies dependencies);
  EnqueueResult enqueue_on_path(const KernelPath& path, const QueueHandles& handles,
                                const GemmArguments& arguments, EventDependencies dependencies);

  cl::Context context_;  // retained, so that no other context reuses the cache key's address
  DeviceTraits device_;
  PathSelector selector_;
  std::mutex programs_mutex_;
  std::map<std::pair<const KernelPath*, MajorOrders>, CompiledProgram> programs_;
  std::size_t reduction_group_size_;
  Kernel reduction_kernel_;
  WorkspacePool workspace_pool_;
  OperandRepacker repacker_;
};

// Creates the executor at the first request. The pointer keeps it alive past release_executors().
std::shared_ptr<GemmExecutor> get_cached_executor(const QueueHandles& handles, clgemm_type type);

// Releases the executors of one context, or of all contexts if `context` is null.
void release_executors(cl_context context);

}  // namespace clgemm
