// Encodes values as a block, for the few callers that must choose the values: the released data of
// q4_0 and q8_0, `probe`, directed data and zero blocks. The format's expression has no inverse, so
// the encoder derives one by probing the decoder:
//
//   1. One scale field is the block's scale. The others are 0, or 1 if that fails.
//   2. Flipping each bit of the codes shows which elements depend on that bit.
//   3. Bits that several elements share, such as packed scales, are set so that each element can
//      represent 1.
//   4. Each pattern of an element's private bits then gives a quantisation level, and an element
//      is level x scale.
#pragma once

#include "formats/blocks/definition.hpp"

namespace gemmcheck {

class BlockEncoder {
 public:
  // The format must outlive the encoder.
  explicit BlockEncoder(const BlockFormat& format);

  // Rounds each value to the nearest level times a common scale. The encoding is lossy if the
  // levels cannot represent `values`.
  void encode_values(std::span<const double> values, std::byte* block) const;

  // Whether every element has this quantisation level.
  bool has_level(double level) const;
  bool can_represent_ones() const { return has_level(1); }

 private:
  using BitIndices = std::vector<Index>;  // bit offsets in a block

  struct QuantisationLevel {
    double value;
    unsigned pattern;  // of the element's private bits
  };

  void set_scale(std::byte* block, double scale) const;
  std::vector<BitIndices> find_element_bits() const;
  void assign_shared_bits(const std::vector<BitIndices>& shared_bits);
  void build_level_table();
  // Returns whether the quantisation is exact.
  bool quantise_values(std::span<const double> values, double scale, std::byte* block) const;

  const BlockFormat& format_;
  const BlockField* scale_field_ = nullptr;
  double other_scales_ = 0;
  std::vector<std::byte> template_block_;  // with the shared bits set
  std::vector<BitIndices> private_bits_;
  std::vector<std::vector<QuantisationLevel>> levels_;  // per element, in ascending order
};

}  // namespace gemmcheck
