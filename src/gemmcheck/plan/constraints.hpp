// Constraints on a drawn case. Unconstrained fields are drawn at random.
#pragma once

#include <array>
#include <limits>
#include <optional>

#include "case/capabilities.hpp"

namespace gemmcheck {

// The closed interval [low, high].
struct ClosedInterval {
  Index low;
  Index high = low;

  bool contains(Index value) const { return low <= value && value <= high; }
  bool operator==(const ClosedInterval&) const = default;
};

// Ranges for m, n and k. A drawn size is rounded up to the multiple that the implementation
// requires.
using SizeRanges = std::array<ClosedInterval, 3>;

constexpr SizeRanges make_size_ranges(Index max_size) {
  return {{{1, max_size}, {1, max_size}, {1, max_size}}};
}

constexpr SizeRanges make_exact_sizes(Shape shape) {
  return {{{shape.m}, {shape.n}, {shape.k}}};
}

// How far a drawn case may deviate from contiguous operands with default data.
enum class StorageConstraint : std::uint8_t {
  simple,        // exact or real data, with no overlapping operands
  unaligned,     // like simple, with odd lds and offsets, which a fast path might ignore
  packed,        // like simple, without padding or offsets, for very large operands
  unrestricted,  // every kind of data, placement, buffer and queue
};

// The counts of a grouped batch, as in a Gemm.
struct BatchShape {
  Index batch;
  Index share;
  Index batch2;
  Index share2;
};

// Batch shapes whose counts, including A's matrix count in each dimension, are distinct so that
// swaps are detected; and single-feature shapes for kernels that support only that feature.
inline constexpr std::array<BatchShape, 6> kDistinctBatchShapes{
    {{6, 2, 1, 1}, {4, 2, 9, 3}, {3, 1, 2, 1}, {4, 4, 1, 1}, {1, 1, 6, 3}, {8, 4, 3, 1}}};

struct CaseConstraints {
  SizeRanges sizes = make_size_ranges(64);
  ClosedInterval batch{1};  // a multi-value range may become a grouped batch, with more products
  std::optional<BatchShape> batch_shape{};  // overrides `batch`; unsupported counts become 1
  std::optional<Index> experts{};
  std::optional<GemmType> type{};
  std::optional<MatrixLayout> layout{};
  std::optional<TransposeMode> transa{};
  std::optional<TransposeMode> transb{};
  std::optional<Scalar> alpha{};  // 0 is drawn only if specified here
  std::optional<Scalar> beta{};
  std::optional<DataKind> data{};
  PathName path{};
  // nullopt selects any scenario that costs at most a few calls.
  std::optional<CallScenario> scenario = CallScenario::plain;
  StorageConstraint storage = StorageConstraint::simple;
  double max_seconds = std::numeric_limits<double>::infinity();
};

}  // namespace gemmcheck
