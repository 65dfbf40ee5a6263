// The source of all test data. Stored case lines depend on its values.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "case/case.hpp"

namespace gemmcheck {

inline std::uint64_t compute_hash(std::uint64_t seed, Index first, Index second) {
  const Index key[] = {first, second};
  return XXH3_64bits_withSeed(key, sizeof key, seed);
}

// Returns a hash in [0, count).
inline Index compute_bounded_hash(Index count, std::uint64_t seed, Index first, Index second) {
  return static_cast<Index>(compute_hash(seed, first, second) % static_cast<std::uint64_t>(count));
}

// Selects an independent hash stream. Each purpose has one stream per operand;
// StreamPurpose::values has separate streams for the real and imaginary parts.
enum class StreamPurpose : std::uint8_t {
  values = 0,
  block_scales = 100,
  wide = 110,
  zeros = 120,
  specials = 130,
  scale = 140,
  expert_ids = 150
};

// Returns the seed of the stream for `purpose` and `role` in one product of a batch.
inline std::uint64_t get_stream_seed(const Case& test_case, StreamPurpose purpose, OperandRole role,
                                     Index product, Index part = 0) {
  const Index role_offset = role == OperandRole::a   ? 0
                            : role == OperandRole::b ? 2
                            : role == OperandRole::c ? 4
                                                     : 6;
  return compute_hash(test_case.seed, static_cast<Index>(purpose) + role_offset + part, product);
}

}  // namespace gemmcheck
