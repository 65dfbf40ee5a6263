// A path is a kernel with one set of parameters, for one type on one device. It accepts any
// problem, and plans launches from values alone, without an OpenCL call.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device.hpp"
#include "element.hpp"
#include "error.hpp"
#include "gemm_arguments.hpp"

namespace clgemm {

using Shape = std::array<std::size_t, 3>;  // m, n, k

// The maximum min(m, n) of a skinny GEMM. The CPU limits were chosen empirically. On a GPU, up to
// two skinny tiles along n read A no more often than the tiled kernel would; a wider skinny tile
// raises the limit to its width.
constexpr std::size_t kCpuSkinnyLimit = 16;
constexpr std::size_t kCpuDotSkinnyLimit = 32;  // for a real type whose large operand is k-major
constexpr std::size_t kGpuSkinnyLimit = 8;

// Two neighbouring shapes that are treated differently.
struct DispatchThreshold {
  Shape below, above;
};

// A macro that the kernel source expects.
struct MacroDefinition {
  std::string_view name;
  std::size_t value;
};

// Values that replace the defaults, by "TYPE.PATH.NAME".
using TuningOverrides = std::map<std::string, std::size_t>;

struct TunableParameter {
  std::string name;  // as in TuningOverrides
  std::size_t value, default_value;
  std::vector<std::size_t> choices;
};

// The loop bounds of a CPU kernel. Mirrors BlockingParams in cpu/common.cl.
struct BlockingParams {
  cl_ulong partition_m, partition_n;
  cl_ulong mc, kc, nc;                                            // MC, KC and NC
  cl_ulong packed_b_offset, partial_sums_offset, workspace_size;  // in local memory, in vectors
  cl_ulong cached_b_size = 0;  // in a buffer, in vectors per work-group; 0 if B is not cached
};

// The launch configuration of one GEMM.
struct LaunchPlan {
  std::size_t groups;
  std::size_t group_size;
  std::size_t local_bytes;  // for each group
  // Only for the CPU kernels, which take the blocking and their local memory as arguments.
  std::optional<BlockingParams> blocking{};
  // Only for the packed CPU kernel, whose last argument is a buffer of this size, or null for 0.
  std::optional<std::size_t> buffer_bytes{};
};

// Whether each operand's buffer is contiguous along k.
struct MajorOrders {
  bool is_a_k_major = false, is_b_k_major = false;

  auto operator<=>(const MajorOrders&) const = default;
};

// The device, type and tuning that a path is constructed for.
struct PathContext {
  const DeviceTraits& device;
  ElementTraits element;
  const TuningOverrides& tuning;
};

// Success, or a message that names the violated constraint.
using SupportResult = std::expected<void, std::string>;

template <typename... Args>
SupportResult make_unsupported_result(const Args&... message) {
  return std::unexpected(concatenate_message(message...));
}

class KernelPath {
 public:
  KernelPath(const KernelPath&) = delete;
  KernelPath& operator=(const KernelPath&) = delete;
  virtual ~KernelPath() = default;

  const char* get_name() const { return name_; }
  ElementTraits get_element() const { return element_; }
  const std::vector<TunableParameter>& get_parameters() const { return parameters_; }
  // As "NAME=VALUE, NAME=VALUE", for messages.
  std::string format_parameters() const;

  // Checks the parameters against their constraints and the device's limits. The functions below
  // require success.
  virtual SupportResult check_support() const = 0;
  virtual std::string_view get_source() const = 0;
  virtual std::vector<MacroDefinition> get_definitions() const = 0;
  virtual std::string_view get_compiler_flags() const { return {}; }
  // Whether the path has a program for each MajorOrders, and not one that takes them at run time.
  virtual bool specializes_major_orders() const { return false; }
  // Whether each program must pass self_check.hpp before its first use.
  virtual bool needs_self_check() const { return false; }
  virtual bool uses_inline_ptx() const { return false; }
  // Whether a large misaligned operand goes through repacker.hpp first.
  virtual bool needs_aligned_operands() const { return false; }
  // Whether the problem should be transposed if that makes m >= n.
  virtual bool prefers_m_ge_n() const { return false; }
  virtual LaunchPlan plan_launch(const Problem& problem) const = 0;
  virtual std::vector<DispatchThreshold> get_thresholds() const = 0;
  // The maximum k range of one launch.
  virtual std::size_t get_max_k_per_launch() const { return SIZE_MAX; }

  // The k range of one split; k if split-K is not used. A small C cannot occupy a device, so a
  // large k is split into ranges that run in parallel and are reduced afterwards.
  std::size_t get_split_k_size(const Problem& problem) const;
  // Whether k takes several splits or launches. The partial sums then go to a workspace, and
  // split_k_reduce.cl updates C: a 16-bit C would round them, and C may be write-only at beta = 0.
  bool needs_workspace(const Problem& problem) const {
    return std::min(get_split_k_size(problem), get_max_k_per_launch()) < problem.k;
  }
  // The threshold in k at which an m x n C starts to use split-K; nullopt if it never does.
  std::optional<DispatchThreshold> find_split_k_threshold(std::size_t m, std::size_t n) const;

 protected:
  KernelPath(const char* name, const PathContext& path_context)
      : device_(path_context.device), element_(path_context.element), name_(name) {}

  // Declares a parameter, and returns its tuned value, or else `default_value`.
  std::size_t declare_parameter(const PathContext& path_context, std::string_view name,
                                std::size_t default_value, std::vector<std::size_t> choices);

  // The split-K factor for an unbatched problem. It must be non-decreasing in k.
  virtual std::size_t get_requested_split_count(const Problem& problem) const = 0;

  DeviceTraits device_;
  ElementTraits element_;

 private:
  const char* name_;
  std::vector<TunableParameter> parameters_;
};

// The threshold between `below` and the shape that is one larger in `dimension`.
constexpr DispatchThreshold make_threshold(Shape below, std::size_t dimension) {
  Shape above = below;
  ++above.at(dimension);
  return {below, above};
}

// An unbatched problem of that shape, for querying a path.
constexpr Problem make_problem(Shape shape) {
  return {shape[0], shape[1], shape[2], 1, shape[2], {}, {}, {}};
}

// Binary search for the smallest positive size that satisfies a monotonic predicate; nullopt if
// that exceeds kMaxSize, which bounds the cost of a test.
template <typename Predicate>
std::optional<std::size_t> find_min_size(const Predicate& predicate) {
  constexpr std::size_t kMaxSize = std::size_t{1} << 20;
  std::size_t max_failing_size = 0;
  for (std::size_t step = kMaxSize; step > 0; step /= 2) {
    max_failing_size += predicate(max_failing_size + step) ? 0 : step;
  }
  return max_failing_size < kMaxSize ? std::optional(max_failing_size + 1) : std::nullopt;
}

}  // namespace clgemm
