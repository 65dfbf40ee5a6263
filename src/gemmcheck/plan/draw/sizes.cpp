#include <algorithm>
#include <bit>

#include "case/geometry.hpp"
#include "plan/draw/context.hpp"

namespace gemmcheck {
namespace {

enum class TileRemainder { zero, plus_one, minus_one, arbitrary };

constexpr WeightedChoice<TileRemainder> kRemainderWeights[] = {{TileRemainder::zero, 3},
                                                               {TileRemainder::plus_one, 1},
                                                               {TileRemainder::minus_one, 1},
                                                               {TileRemainder::arbitrary, 3}};

// Fast paths require full tiles in m, n and k, which independent draws would rarely produce.
constexpr int kAllFullTilesPercent = 25;
// P(m = n) where the ranges allow it, and P(k = m given m = n).
constexpr int kSquarePercent = 12;
constexpr int kCubePercent = 50;

// Tile sizes of public kernels. The alternative is the largest power of two that fits, which is a
// multiple of most of these and therefore has the highest probability.
constexpr std::array<Index, 8> kCommonTileSizes{4, 8, 16, 24, 32, 48, 64, 96};
constexpr int kLargestPowerPercent = 65;
constexpr Index kMaxTileSize = 256;

Index floor_power_of_two(Index value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(value)));
}

// Dispatch thresholds are spread over orders of magnitude, so each octave is equally likely. Within
// an octave, smaller values are more likely, since they pass the same thresholds at lower cost.
Index draw_log_uniform(ClosedInterval range, RandomGenerator& random) {
  const auto doublings =
      std::countr_zero(static_cast<std::uint64_t>(floor_power_of_two(range.high / range.low)));
  const Index low = range.low << random.draw_integer(0, doublings);
  const Index high = std::min(range.high, 2 * low - 1);
  const Index first = random.draw_integer(low, high);
  return std::min(first, random.draw_integer(low, high));
}

Index draw_size(ClosedInterval range, TileRemainder remainder, RandomGenerator& random) {
  if (range.low == range.high) {
    return range.low;
  }
  const Index size = draw_log_uniform(range, random);
  const Index max_tile = std::min(floor_power_of_two(size), kMaxTileSize);
  const Index tile =
      random.draw_bool(kLargestPowerPercent) ? max_tile : random.choose_element(kCommonTileSizes);
  const Index delta = remainder == TileRemainder::plus_one    ? 1
                      : remainder == TileRemainder::minus_one ? -1
                                                              : 0;
  for (const Index tiles : {size / tile, size / tile + 1}) {
    if (const Index adjusted = tiles * tile + delta;
        remainder != TileRemainder::arbitrary && tiles > 0 && range.contains(adjusted)) {
      return adjusted;
    }
  }
  return size;
}

// The percentage of batches that are grouped, if the implementation supports groups.
constexpr int kGroupedPercent = 70;

BatchShape draw_batch_shape(Index batch, RandomGenerator& random) {
  // Models have 2 to 8 query heads per key head.
  const auto share = random.choose_element<Index>({1, 1, 2, 2, 3, 4, 8});
  const auto share2 = random.choose_element<Index>({1, 1, 1, 2, 3});
  const Index matrices = std::max(batch / share, random.draw_integer(1, 3));
  return {matrices * share, share, random.draw_integer(1, 3) * share2, share2};
}

// Unsupported counts stay 1. An unsupported share is also divided out of its batch count.
void set_batch_shape(Case& test_case, BatchShape requested, const Capabilities& capabilities) {
  const auto get_supported_count = [&](FieldId field, Index count) {
    return capabilities.interface.can_vary_field(field) ? count : 1;
  };
  test_case.share = get_supported_count(FieldId::share, requested.share);
  test_case.share2 = get_supported_count(FieldId::share2, requested.share2);
  test_case.batch =
      get_supported_count(FieldId::batch, requested.batch / requested.share * test_case.share);
  test_case.batch2 =
      get_supported_count(FieldId::batch2, requested.batch2 / requested.share2 * test_case.share2);
}

// Each expert adds to the cost of A, so a large A gets few. Three allow two ids and an unused
// expert.
Index draw_expert_count(DrawContext& context) {
  constexpr int kOptionalExpertsPercent = 30;
  constexpr Index kMaxSmallLength = 1 << 14;
  auto& [constraints, capabilities, random, test_case] = context;
  if (!capabilities.interface.requires_experts() &&
      (!capabilities.interface.supports_experts() || test_case.share * test_case.share2 > 1 ||
       !random.draw_bool(kOptionalExpertsPercent))) {
    return 0;
  }
  if (multiply_saturating(test_case.m, test_case.k) > kMaxSmallLength) {
    return test_case.get_product_count() > 1 ? 3 : random.draw_integer(1, 2);
  }
  return random.choose_element<Index>({1, 2, 3, 3, 4, 4, 5, 6, 8});
}

}  // namespace

void choose_sizes(DrawContext& context) {
  auto& [constraints, capabilities, random, test_case] = context;
  const bool has_full_tiles = random.draw_bool(kAllFullTilesPercent);
  std::array<Index, 3> sizes{};
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    sizes[index] = draw_size(
        constraints.sizes[index],
        has_full_tiles ? TileRemainder::zero : random.choose_weighted(kRemainderWeights), random);
  }
  if (constraints.sizes[1].contains(sizes[0]) && random.draw_bool(kSquarePercent)) {
    sizes[1] = sizes[0];
    sizes[2] = constraints.sizes[2].contains(sizes[0]) && random.draw_bool(kCubePercent) ? sizes[0]
                                                                                         : sizes[2];
  }
  // If full tiles are required, a small range would always round up to exactly one tile.
  constexpr Index kMaxTileCount = 4;
  const auto round_to_tiles = [&](std::size_t index, Index tile) {
    const ClosedInterval range = context.constraints.sizes[index];
    const bool is_coarse =
        range.low < range.high && range.high < kMaxTileCount * tile && tile > kMaxTileCount;
    return is_coarse ? tile * draw_log_uniform({1, kMaxTileCount}, context.random)
                     : round_up(sizes[index], tile);
  };
  const Shape multiples = capabilities.interface.get_size_multiples();
  test_case.m = round_to_tiles(0, multiples.m);
  test_case.n = round_to_tiles(1, multiples.n);
  test_case.k = round_to_tiles(2, multiples.k);
  test_case.batch = draw_log_uniform(constraints.batch, random);
  if (constraints.batch_shape) {
    set_batch_shape(test_case, *constraints.batch_shape, capabilities);
  } else if (capabilities.interface.supports_grouped_batches && test_case.batch > 1 &&
             constraints.batch.low < constraints.batch.high && random.draw_bool(kGroupedPercent)) {
    set_batch_shape(test_case, draw_batch_shape(test_case.batch, random), capabilities);
  } else if (!capabilities.interface.can_vary_field(FieldId::batch)) {
    std::swap(test_case.batch, test_case.batch2);
  }
  test_case.experts = constraints.experts ? *constraints.experts : draw_expert_count(context);
  if (test_case.experts > 0) {
    test_case.share = test_case.share2 = 1;
  }
}

}  // namespace gemmcheck
