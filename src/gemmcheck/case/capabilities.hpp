// An implementation's capabilities on a device: the cases that it accepts, its arithmetic, its
// limits and hints for the planner. A plan is a pure function of these and the selection.
// Capabilities describe an interface, never a bug: every supported case must be correct.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "case/arithmetic.hpp"
#include "case/case.hpp"
#include "case/expression.hpp"
#include "case/fields.hpp"
#include "case/literals.hpp"
#include "case/parameters.hpp"
#include "case/scratch.hpp"

namespace gemmcheck {

struct Shape {
  Index m;
  Index n;
  Index k;
};

// A kernel path of the implementation that a case can force.
struct KernelPath {
  GemmType type;
  std::string name;
  bool is_automatic;  // selectable without forcing, so forcing it needs no extra compilation
  std::vector<std::string> kernels;  // the names that a call on this path reports, if any
  double weight = 1;  // the path's relative share of a tier's time budget for forced paths
};

// Two adjacent column-major shapes on either side of a dispatch boundary.
struct DispatchThreshold {
  GemmType type;
  Shape below;
  Shape above;
  std::string path;  // to force, or empty
};

// A value for each of PlannerHints::build_options.
using BuildVariant = std::vector<Index>;

// The maximum sizes that the implementation's integer types and the device allow.
struct SizeLimits {
  // The maximum value of each field that is passed in an integer narrower than 64 bits.
  std::map<FieldId, Index> max_arguments{};
  // The span of one matrix, which must fit the implementation's index type. Offsets and batch
  // strides are not included: adding them without overflow is up to the implementation.
  Index max_matrix_length = kMaxIndex;  // in elements
  Index max_matrix_bytes = kMaxIndex;
  Index max_buffer_length = kMaxIndex;  // in elements
  Index max_buffer_bytes = kMaxIndex;
  Index max_image_width = kMaxIndex;
  Index max_image_height = kMaxIndex;
  Index max_view_pixels = kMaxIndex;
  // A line for each limit that is checked at the launch, and skips the cases that exceed it.
  std::string launch_notices{};
};

inline constexpr Index kMaxTailPadding = Index{1} << 26;

// The calls that an implementation accepts, and the memory that they need besides the operands.
struct GemmInterface {
  std::vector<GemmType> types{};
  std::map<GemmType, std::string>
      unavailable_types{};  // the `types` that this device lacks, and why
  std::vector<GemmType> batched_types{};
  // Batches with a second dimension or a broadcast factor; see kGroupFields.
  bool supports_grouped_batches = false;
  std::vector<MatrixLayout> layouts{MatrixLayout::col, MatrixLayout::row};
  std::vector<TransposeMode> transa{TransposeMode::n, TransposeMode::t, TransposeMode::c};
  std::vector<TransposeMode> transb = transa;
  bool supports_empty_sizes = true;
  // The fields that cannot be passed. A fixed ld is minimal, an offset 0, a stride packed, and a
  // batch count 1.
  std::vector<FieldId> fixed_fields{};
  std::vector<Expression> conditions{};  // every case must satisfy these
  // Not stored as conditions, since expressions have no complex numbers and treat -0 as 0.
  std::optional<Scalar> fixed_alpha{};
  std::optional<Scalar> fixed_beta{};
  std::vector<BiasMode> biases{BiasMode::none};
  std::vector<ActivationFunction> activations{ActivationFunction::none};
  std::vector<BufferMode> buffers{kEnumValues<BufferMode>.begin(), kEnumValues<BufferMode>.end()};
  std::vector<CallScenario> scenarios{CallScenario::plain, CallScenario::reuse};
  bool supports_out_of_order = false;
  std::vector<ScratchSpec> scratch{};
  // The readable bytes past the end of an operand, a plane or a buffer, by name.
  std::map<std::string, Expression, std::less<>> tail_padding{};

  // The types that can run on this device.
  std::vector<GemmType> get_available_types() const;

  // Whether `scratch` has the expert ids.
  bool supports_experts() const;
  // Whether a condition, such as `experts > 0`, excludes every case without experts.
  bool requires_experts() const;

  // Whether `variable` may differ from its default value.
  bool can_vary_field(FieldId variable) const;
  // The divisors of m, n and k that conditions such as `k % 32 == 0` require.
  Shape get_size_multiples() const;
  double get_scratch_bytes(const Gemm& gemm) const;
  // In bytes. Throws an InputError if the padding is below 0 or above kMaxTailPadding.
  Index get_tail_padding(std::string_view name, const Gemm& gemm) const;
  // The complete pixels that fit in the view's backing memory, including its tail padding.
  Index get_pixel_count(const ScratchSpec& view, const Gemm& gemm) const;
};

// The dispatch, tuning and compilation structure from which the planner derives cases.
struct PlannerHints {
  std::vector<KernelPath> paths{};
  std::vector<DispatchThreshold> thresholds{};
  std::vector<TunableParameter> parameters{};
  // The strict devices that emulate the GPUs for which it is meant; empty if it declares none.
  std::vector<std::string> target_profiles{};
  // The value of `sub_group_size` in expressions; 0 until it has been queried.
  Index sub_group_size = 0;
  // The build options that depend on the case. Each tuple of their values is a variant, and needs
  // a separate compilation.
  std::vector<Expression> build_options{};
  // The variants that a plan is limited to, sorted; empty for no limit. See plan/variants.hpp.
  std::vector<BuildVariant> variants{};
  // The global size of each launch, if the implementation is a described kernel.
  std::vector<std::vector<Expression>> global_sizes{};

  BuildVariant get_variant(const Gemm& call) const;
  bool has_variant(const Gemm& call) const;
};

struct Capabilities {
  GemmInterface interface{};
  NumericTraits numerics{};
  SizeLimits limits{};
  PlannerHints hints{};

  ArithmeticModel get_arithmetic(GemmType type, double tolerance = 1) const {
    return numerics.get_arithmetic(type, tolerance);
  }
};

// The implementation's type, layout, transposes, scalars, epilogue and expert count, where they
// differ from the global defaults. The other fields are DefaultValue.
FieldValues get_default_fields(const Capabilities& capabilities);

Index get_max_buffer_bytes(const Case& test_case);

}  // namespace gemmcheck
