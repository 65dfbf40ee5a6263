#include "plan/smoke.hpp"

#include <algorithm>

#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "case/validate.hpp"
#include "plan/generator.hpp"
#include "plan/paths.hpp"
#include "plan/strategies/strategies.hpp"

namespace gemmcheck {
namespace {

// Each size is 2^i + 1, to give a full tile and a remainder. The largest is C's contiguous
// dimension, along which kernels vectorise.
constexpr Index kSmokeInnerSize = 33;
constexpr Index kSmokeOuterSize = 9;
constexpr Index kSmokeK = 17;
constexpr Index kSmokePadding = 16;

// Full and partial tiles of up to 64 x 64, 128 x 8 or 512 x 1, with at least two k-tiles.
constexpr Shape kSmokeTileShapes[] = {{.m = 32, .n = 32, .k = 64},  {.m = 33, .n = 33, .k = 33},
                                      {.m = 31, .n = 31, .k = 17},  {.m = 64, .n = 64, .k = 32},
                                      {.m = 128, .n = 8, .k = 128}, {.m = 512, .n = 1, .k = 64},
                                      {.m = 1, .n = 512, .k = 64}};

class SmokePlanBuilder {
 public:
  explicit SmokePlanBuilder(const Capabilities& capabilities)
      : capabilities_(capabilities), generator_(capabilities, 0) {}

  // Adds one case, with the smoke sizes for each dimension that `constraints` does not fix.
  void add_smoke_case(
      CaseConstraints constraints, const std::function<void(Case&)>& modify_case = [](Case&) {}) {
    constraints.layout = constraints.layout.value_or(
        capabilities_
            .interface.layouts[rotation_index_++ % capabilities_.interface.layouts.size()]);
    const bool by_columns = constraints.layout == MatrixLayout::col;
    const std::array sizes{by_columns ? kSmokeInnerSize : kSmokeOuterSize,
                           by_columns ? kSmokeOuterSize : kSmokeInnerSize, kSmokeK};
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      ClosedInterval& size = constraints.sizes[index];
      size = size.low == size.high ? size : ClosedInterval{sizes[index]};
    }
    if (std::optional<Case> test_case = generator_.draw_constrained_case(constraints)) {
      modify_case(*test_case);
      add_padded_case(*test_case);
    }
  }

  void add_directed_data_cases(Tier tier) {
    std::vector<PlannedCase> planned_cases;
    GenerationStrategy strategy(kDirectedStrategyName, tier, capabilities_, planned_cases);
    add_small_directed_cases(strategy);
    for (const PlannedCase& planned_case : planned_cases) {
      add_padded_case(planned_case.test_case);
    }
  }

  void add_transposes(CaseConstraints constraints) {
    for (const TransposeMode transa : capabilities_.interface.transa) {
      for (const TransposeMode transb : capabilities_.interface.transb) {
        std::tie(constraints.transa, constraints.transb) = std::tie(transa, transb);
        add_smoke_case(constraints);
      }
    }
  }

  // Adds real data, beta = 0, alpha = 0, batches and each empty size, for the type and path of
  // `constraints`.
  void add_special_cases(const CaseConstraints& constraints) {
    std::vector<CaseConstraints> specials{
        {.data = DataKind::real}, {.beta = Scalar{}}, {.alpha = Scalar{}}, {.batch = {2}}};
    for (std::size_t index = 0; index < kSizes.size(); ++index) {
      specials.emplace_back().sizes[index] = {0};
    }
    for (const BatchShape& batch_shape :
         std::span(kDistinctBatchShapes)
             .first(capabilities_.interface.supports_grouped_batches ? 2 : 0)) {
      specials.push_back({.batch_shape = batch_shape});
    }
    if (capabilities_.interface.supports_experts()) {
      specials.push_back({.batch_shape = kDistinctBatchShapes[2], .experts = 5});
    }
    for (CaseConstraints special : specials) {
      std::tie(special.type, special.path) = std::tie(constraints.type, constraints.path);
      add_smoke_case(special);
    }
  }

  // Covers kernels whose tiles are larger than the smoke sizes.
  void add_tile_cases(GemmType type) {
    CaseConstraints constraints{.type = type, .layout = capabilities_.interface.layouts.front()};
    for (const Shape& shape : kSmokeTileShapes) {
      constraints.sizes = make_exact_sizes(shape);
      add_smoke_case(constraints);
    }
  }

  // Write-only buffers are omitted: a simulator would report any kernel that accumulates in C.
  void add_execution_option_cases(GemmType type) {
    for (const CallScenario scenario : capabilities_.interface.scenarios) {
      add_smoke_case({.type = type, .scenario = scenario});
    }
    for (const DataKind data :
         {DataKind::wide, DataKind::zeros, DataKind::one_sign, DataKind::codes}) {
      add_smoke_case({.type = type, .data = data});
    }
    const CaseConstraints exact{.type = type, .data = DataKind::exact};
    add_smoke_case(exact, [](Case& test_case) { test_case.scale = ScaleMode::graded; });
    add_smoke_case(exact, [](Case& test_case) { test_case.special = SpecialValue::mixed; });
    add_smoke_case(exact, [](Case& test_case) { test_case.placement = MemoryPlacement::aliased; });
  }

  std::vector<Case> release_cases() && { return std::move(cases_); }

 private:
  void add_padded_case(Case test_case) {
    add_padding(test_case);
    if (satisfy_constraints(test_case, capabilities_, generator_.get_random()) &&
        !validate_case(test_case) && !get_skip_reason(test_case, capabilities_)) {
      cases_.push_back(test_case);
    }
  }

  Index get_padding(FieldId variable) const {
    return capabilities_.interface.can_vary_field(variable) ? kSmokePadding : 0;
  }

  void add_padding(Case& test_case) const {
    for (const OperandRole role : kMatrices) {
      OperandStorage& operand = test_case.get_operand(role);
      operand.ld =
          get_geometry(test_case, role).get_min_ld() + (get_padding(get_operand_field(kLds, role)));
      operand.stride = test_case.has_stride(role)
                           ? get_geometry(test_case, role).get_packed_stride() +
                                 get_padding(get_operand_field(kStrides, role))
                           : 0;
      operand.stride2 = test_case.has_stride2(role)
                            ? get_geometry(test_case, role).get_packed_stride2() +
                                  get_padding(get_operand_field(kStrides2, role))
                            : 0;
    }
  }

  const Capabilities& capabilities_;
  CaseGenerator generator_;
  std::size_t rotation_index_ = 0;
  std::vector<Case> cases_;
};

}  // namespace

std::vector<Case> make_smoke_cases(Tier tier, const Capabilities& capabilities) {
  SmokePlanBuilder plan(capabilities);
  const std::vector<GemmType> types = capabilities.interface.get_available_types();
  for (const GemmType type : types) {
    const CaseConstraints constraints{.type = type};
    for (const MatrixLayout layout : capabilities.interface.layouts) {
      plan.add_transposes({.type = type, .layout = layout});
    }
    plan.add_special_cases(constraints);
  }
  const ForcedPathSet paths(capabilities, tier == Tier::full);
  for (const CaseConstraints& constraints : paths.get_constraint_sets()) {
    plan.add_transposes(constraints);
    plan.add_special_cases(constraints);
  }
  for (const DispatchThreshold& threshold : capabilities.hints.thresholds) {
    if (std::optional<CaseConstraints> constraints =
            paths.make_threshold_constraints(threshold, threshold.above)) {
      constraints->max_seconds = tier == Tier::short_ ? 0.05 : 0.5;
      plan.add_smoke_case(*constraints);
    }
  }
  if (!types.empty()) {
    plan.add_execution_option_cases(types.front());
    plan.add_tile_cases(types.front());
  }
  plan.add_directed_data_cases(tier);
  return std::move(plan).release_cases();
}

}  // namespace gemmcheck
