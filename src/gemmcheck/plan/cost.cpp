#include "plan/cost.hpp"

#include <algorithm>

#include "case/auxiliary_calls.hpp"
#include "case/geometry.hpp"

namespace gemmcheck {
namespace {

// Fitted to the journals of SHORT and MEDIUM, for clgemm on PoCL.
constexpr double kSecondsPerCase = 130e-6;
constexpr double kSecondsPerNumber = 2e-9;         // generate, encode and compare
constexpr double kSecondsPerRealNumber = 10e-9;    // the same, plus error bounds
constexpr double kSecondsPerPatternNumber = 1e-9;  // extra, for each of zeros, scale and specials
constexpr double kSecondsPerByte = 0.25e-9;        // to poison, copy and compare
constexpr double kSecondsPerLine = 15e-9;
constexpr double kSecondsPerWindow = 15e-6;         // of a buffer that is mostly gaps
constexpr double kSecondsPerFma = 0.03e-9;          // in the implementation
constexpr double kSecondsPerReferenceFma = 0.4e-9;  // in the reference
constexpr double kSecondsPerForcedFma = 0.4e-9;
constexpr double kSecondsPerWorkItem = 15e-9;
constexpr double kSecondsPerContext = 0.05;
constexpr double kSecondsPerThread = 100e-6;
constexpr double kSecondsPerBlockedWait = 2.5e-3;  // the delay that detects work starting too early

// A forced path is not tuned for the shape or device; model it as slow tiles of this size.
constexpr Index kForcedTile = 64;

struct OperationCounts {
  double scalar_count = 0;
  double byte_count = 0;
  double line_count = 0;
  double window_count = 0;
  double fma_count = 0;
};

OperationCounts count_operations(const Case& test_case) {
  const double parts = is_complex(test_case.type) ? 2 : 1;
  OperationCounts counts;
  for (const OperandRole role : test_case.get_roles()) {
    const OperandGeometry shape = get_geometry(test_case, role);
    const double elements = to_double(shape.get_element_count());
    counts.scalar_count += parts * elements * (role == OperandRole::c ? 2 : 1);
    counts.byte_count += to_double(get_format_info(shape.format).block_bytes) /
                         to_double(get_format_info(shape.format).block_length) *
                         (shape.is_sparse_buffer() ? kSparseBufferRatio * elements
                                                   : to_double(shape.get_buffer_length()));
    const double lines = to_double(shape.matrix_count) * to_double(shape.get_line_count());
    counts.line_count += lines;
    if (shape.is_sparse_buffer() && shape.operand.ld > shape.get_line_length() + kMaxCoalescedGap) {
      counts.window_count += lines;
    }
  }
  if (test_case.reads_inputs()) {
    counts.fma_count = parts * parts * to_double(test_case.get_product_count()) *
                       to_double(test_case.m) * to_double(test_case.n) * to_double(test_case.k);
  }
  return counts;
}

// A scenario's cost: a multiple of the cost of one call, plus a fixed time.
struct ScenarioOverhead {
  double calls;
  double seconds;
};

ScenarioOverhead get_scenario_overhead(CallScenario scenario) {
  switch (scenario) {
    case CallScenario::leaks: return {12, 0};
    case CallScenario::threads: return {20, kSecondsPerContext};
    case CallScenario::new_context: return {3, kSecondsPerContext};
    case CallScenario::wait_list: return {2, kSecondsPerBlockedWait};
    case CallScenario::reuse: return {2, 0};
    case CallScenario::queued: return {2.5, kSecondsPerThread + kSecondsPerCase};
    case CallScenario::concurrent: return {2.5, kScenarioThreadCount * kSecondsPerThread};
    default: return {1, 0};
  }
}

}  // namespace

double estimate_seconds(const Case& test_case) {
  const OperationCounts counts = count_operations(test_case);
  // Real data needs two reference products: the result and its error bound. Exact data uses the
  // checksum instead, unless there is an activation.
  const bool is_real = test_case.data == DataKind::real || is_directed(test_case.data);
  const double reference_fmas = is_real ? 2 * counts.fma_count
                                : test_case.activation != ActivationFunction::none
                                    ? counts.fma_count
                                    : 0;
  const auto patterns = std::ranges::count(
      std::array{test_case.data == DataKind::zeros, test_case.scale != ScaleMode::none,
                 test_case.special != SpecialValue::none},
      true);
  const double seconds_per_scalar = (is_real ? kSecondsPerRealNumber : kSecondsPerNumber) +
                                    to_double(patterns) * kSecondsPerPatternNumber;
  const double forced_fmas =
      test_case.path.empty() || !test_case.reads_inputs()
          ? 0
          : (is_complex(test_case.type) ? 2 : 1) * to_double(round_up(test_case.m, kForcedTile)) *
                to_double(round_up(test_case.n, kForcedTile)) * to_double(test_case.k) *
                to_double(test_case.get_product_count());
  const auto [calls, seconds] = get_scenario_overhead(test_case.scenario);
  return seconds +
         calls * (kSecondsPerCase + seconds_per_scalar * counts.scalar_count +
                  kSecondsPerByte * counts.byte_count + kSecondsPerLine * counts.line_count +
                  kSecondsPerWindow * counts.window_count + kSecondsPerFma * counts.fma_count +
                  kSecondsPerReferenceFma * reference_fmas + kSecondsPerForcedFma * forced_fmas);
}

double count_work_items(const Case& test_case, const PlannerHints& hints) {
  const Case call = apply_base_offsets(test_case);
  double count = 0;
  for (const std::vector<Expression>& global_size : hints.global_sizes) {
    count += std::ranges::fold_left(global_size, 1.0, [&](double product, const Expression& size) {
      return product * to_double(size.try_evaluate_integer(call).value_or(1));
    });
  }
  return count;
}

double estimate_seconds(const Case& test_case, const Capabilities& capabilities) {
  // The other costs cover a work-item for each element of C's tiles, but not a work-group.
  const double tile_element_count = to_double(round_up(test_case.m, kForcedTile)) *
                                    to_double(round_up(test_case.n, kForcedTile)) *
                                    to_double(test_case.get_product_count());
  const double surplus_item_count =
      std::max(0.0, count_work_items(test_case, capabilities.hints) - tile_element_count);
  // Poisoned, uploaded, and written and read by the implementation.
  constexpr double kScratchPassCount = 4;
  return estimate_seconds(test_case) + kSecondsPerWorkItem * surplus_item_count +
         (capabilities.interface.scratch.empty()
              ? 0
              : kScratchPassCount * kSecondsPerByte *
                    capabilities.interface.get_scratch_bytes(apply_base_offsets(test_case)));
}

double estimate_worst_case_seconds(const Case& test_case) {
  constexpr double kWorstFmaSeconds = 20e-9;
  constexpr double kWorstTileSeconds = 4e-3;  // minimum per work-group on an emulated GPU
  const auto count_tiles = [](Index size) { return to_double(round_up(size, 32)) / 32; };
  // A kernel may compute full tiles even if C has only a few rows or columns.
  constexpr double kWorstPaddedFmaSeconds = 2e-9;
  constexpr Index kMaxPaddedTile = 128;
  const double padded = to_double(round_up(test_case.m, kMaxPaddedTile)) *
                        to_double(round_up(test_case.n, kMaxPaddedTile)) * to_double(test_case.k) *
                        to_double(test_case.get_product_count());
  return 100 * estimate_seconds(test_case) + kWorstPaddedFmaSeconds * padded +
         kWorstFmaSeconds * count_operations(test_case).fma_count +
         kWorstTileSeconds * count_tiles(test_case.m) * count_tiles(test_case.n) *
             to_double(test_case.get_product_count());
}

double estimate_host_bytes(const Case& test_case) {
  // Each scalar is held as a double, twice if there are error bounds. Each buffer exists three
  // times: initial contents, device copy and read-back copy.
  const OperationCounts counts = count_operations(test_case);
  const double workloads = 1 + to_double(std::ssize(make_auxiliary_calls(test_case, nullptr)));
  return workloads * (2 * sizeof(double) * counts.scalar_count + 3 * counts.byte_count);
}

}  // namespace gemmcheck
