#include "dispatch.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "arithmetic.hpp"
#include "cpu_path.hpp"
#include "cpu_skinny_path.hpp"
#include "error.hpp"
#include "gpu_configs.hpp"
#include "gpu_dpas_path.hpp"
#include "gpu_mma_path.hpp"
#include "gpu_simt_path.hpp"
#include "gpu_skinny_path.hpp"

namespace clgemm {
namespace {

// The skinny kernels' epilogue is scalar, so k must be at least this multiple of min(m, n).
constexpr std::size_t kSkinnyKRatio = 16;
// Below this many elements of A, launch overhead dominates, so a second program is not worth
// building.
constexpr std::size_t kMinSkinnyElements = 4096;

bool is_single_work_item(const KernelPath& path) {
  return path.plan_launch(make_problem({1, 1, 1})).group_size == 1;
}

// NVIDIA's data center GPUs: sm_80, sm_90 and sm_100. The others have few double-precision units.
bool has_fast_double_mma(const DeviceTraits& device) {
  return device.compute_capability % 10 == 0 && device.compute_capability <= 100;
}

// The paths from the one with the lowest estimated cost on.
std::span<const GpuPath* const> skip_slower_tile_paths(std::span<const GpuPath* const> paths,
                                                       const Problem& problem) {
  const auto estimate_cost = [&](const GpuPath* path) { return path->estimate_cost(problem); };
  return {std::ranges::min_element(paths, {}, estimate_cost), paths.end()};
}

}  // namespace

// The CPU paths need SIMD within a work-item. A CPU runtime that reports no vectors (llvmpipe,
// Oclgrind) parallelises across work-items instead, as a GPU does.
PathSelector::PathSelector(const PathContext& path_context)
    : device_(path_context.device),
      element_(path_context.element),
      has_vectors_(device_.is_cpu && device_.vector_floats >= 4 && !device_.has_loop_limit) {
  paths_.push_back(std::make_unique<CpuPath>("cpu16", path_context, 16));
  paths_.push_back(std::make_unique<CpuPath>("cpu8", path_context, 8));
  paths_.push_back(std::make_unique<CpuPath>("cpu4", path_context, 4));
  const auto add_tiled_path = [&](std::unique_ptr<GpuPath> path, bool is_selectable,
                                  std::vector<const GpuPath*>& selectable_paths) {
    if (is_selectable && can_run(*path)) {
      selectable_paths.push_back(path.get());
    }
    paths_.push_back(std::move(path));
  };
  for (const GpuConfig& config : get_simt_configs(device_, element_)) {
    add_tiled_path(std::make_unique<GpuSimtPath>(path_context, config),
                   !has_vectors_ && config.is_automatic, simt_paths_);
  }
  for (const GpuConfig& config : get_mma_configs(device_, element_)) {
    add_tiled_path(std::make_unique<GpuMmaPath>(path_context, config),
                   !element_.is_double || has_fast_double_mma(device_), mma_paths_);
  }
  for (const GpuConfig& config : get_dpas_configs(device_, element_)) {
    add_tiled_path(std::make_unique<GpuDpasPath>(path_context, config), true, mma_paths_);
  }
  paths_.push_back(std::make_unique<CpuSkinnyPath>("cpu-thin", path_context));
  auto gpu_skinny = std::make_unique<GpuSkinnyPath>("gpu-thin", path_context,
                                                    get_skinny_config(device_, element_));
  skinny_tile_n_ = gpu_skinny->get_tile_n();
  paths_.push_back(std::move(gpu_skinny));

  skinny_ = find_runnable_path(has_vectors_ ? "cpu-thin" : "gpu-thin");
  fallback_ = find_runnable_path("cpu4");
  packed_ = !has_vectors_ ? nullptr
                          : find_runnable_path(device_.vector_floats >= 16  ? "cpu16"
                                               : device_.vector_floats >= 8 ? "cpu8"
                                                                            : "cpu4");
  packed_ = packed_ == nullptr && simt_paths_.empty() ? fallback_ : packed_;
  if (packed_ == nullptr && simt_paths_.empty()) {
    throw StatusException(CLGEMM_INVALID_PATH,
                          "no path supports a device whose CL_DEVICE_LOCAL_MEM_SIZE is ",
                          device_.local_bytes);
  }
}

// A single work-item's iteration count grows with m, n and k, so it cannot respect a loop limit.
bool PathSelector::can_run(const KernelPath& path) const {
  return path.check_support() && !(device_.has_loop_limit && is_single_work_item(path));
}

const KernelPath* PathSelector::find_runnable_path(std::string_view name) const {
  const auto found =
      std::ranges::find_if(paths_, [&](const auto& path) { return path->get_name() == name; });
  return found == paths_.end() || !can_run(**found) ? nullptr : found->get();
}

std::size_t PathSelector::get_skinny_limit(bool is_k_major) const {
  return !has_vectors_                        ? std::max(kGpuSkinnyLimit, skinny_tile_n_)
         : is_k_major && !element_.is_complex ? kCpuDotSkinnyLimit
                                              : kCpuSkinnyLimit;
}

bool PathSelector::is_skinny(const Problem& problem) const {
  const auto [short_side, long_side] = std::minmax(problem.m, problem.n);
  const bool is_k_major =
      problem.m >= problem.n ? problem.a.transposed != 0 : problem.b.transposed == 0;
  return skinny_ != nullptr && short_side <= get_skinny_limit(is_k_major) &&
         problem.k >= kSkinnyKRatio * short_side &&
         static_cast<double>(long_side) * static_cast<double>(problem.k) >= kMinSkinnyElements;
}

std::vector<const KernelPath*> PathSelector::get_candidates(const Problem& problem) const {
  std::vector<const KernelPath*> candidates;
  const bool uses_skinny = is_skinny(problem);
  // Matrix units are faster than a second pass of the skinny kernel over A.
  if (!uses_skinny || std::min(problem.m, problem.n) > skinny_tile_n_) {
    candidates.append_range(skip_slower_tile_paths(mma_paths_, problem));
  }
  candidates.insert(candidates.end(), {uses_skinny ? skinny_ : nullptr, packed_});
  candidates.append_range(skip_slower_tile_paths(simt_paths_, problem));
  candidates.push_back(fallback_ != packed_ ? fallback_ : nullptr);
  std::erase(candidates, nullptr);
  return candidates;
}

const KernelPath& PathSelector::select_best_path(const Problem& problem) const {
  return *get_candidates(problem).front();
}

bool PathSelector::is_automatic(const KernelPath& path) const {
  return &path == skinny_ || &path == packed_ ||
         std::ranges::contains(mma_paths_.empty() ? simt_paths_ : mma_paths_, &path);
}

// Groups of one work-item would trigger a GPU's watchdog. A simulator supports every path, in order
// to check it.
bool PathSelector::is_supported(const KernelPath& path) const {
  const bool allows_single_work_item = has_vectors_ || device_.is_simulator;
  return is_automatic(path) ||
         (can_run(path) && (allows_single_work_item || !is_single_work_item(path)));
}

std::vector<DispatchThreshold> PathSelector::get_thresholds() const {
  std::vector<DispatchThreshold> thresholds;
  // The selected tile alternates as C grows, so only its first selection is listed.
  constexpr std::size_t k = 9;  // too small for split-K
  constexpr std::size_t kMinTileSide = 16;
  constexpr std::size_t kMaxSide = 8192;  // bounds the cost of a test
  std::set<const KernelPath*> selected_paths;
  // Square, tall and wide.
  for (const auto& [max_m, max_n] :
       {std::pair(kMaxSide, kMaxSide), std::pair(kMaxSide, kMinTileSide),
        std::pair(kMinTileSide, kMaxSide)}) {
    const auto make_shape = [&](std::size_t side) {
      return Shape{std::min(side, max_m), std::min(side, max_n), k};
    };
    for (std::size_t side = 0; side < kMaxSide && !simt_paths_.empty(); side += kMinTileSide) {
      const DispatchThreshold step{make_shape(side), make_shape(side + 1)};
      if (selected_paths.insert(&select_best_path(make_problem(step.above))).second && side > 0) {
        thresholds.push_back(step);
      }
    }
  }
  if (skinny_ != nullptr) {
    const std::size_t short_side = get_skinny_limit(false);
    const std::size_t min_k = kSkinnyKRatio * short_side;
    const std::size_t long_side = std::max(2 * short_side, kMinSkinnyElements / min_k);
    thresholds.push_back(make_threshold({long_side, short_side, min_k + kSkinnyKRatio}, 1));
    thresholds.push_back(make_threshold({short_side, long_side, min_k - 1}, 2));
    thresholds.push_back(make_threshold({kMinSkinnyElements / min_k - 1, 1, min_k}, 0));
    if (const std::size_t k_major_limit = get_skinny_limit(true); k_major_limit != short_side) {
      thresholds.push_back(make_threshold(
          {k_major_limit, 2 * k_major_limit, kSkinnyKRatio * (k_major_limit + 1)}, 0));
    }
  }
  return thresholds;
}

const KernelPath& PathSelector::get_path(std::string_view name) const {
  if (const KernelPath* path = find_runnable_path(name)) {
    return *path;
  }
  std::string supported_names;
  for (const auto& path : paths_) {
    if (can_run(*path)) {
      supported_names.append(" ").append(path->get_name());
    }
  }
  throw StatusException(CLGEMM_INVALID_PATH, "path is '", name,
                        "', but on this device must be one of", supported_names);
}

}  // namespace clgemm
