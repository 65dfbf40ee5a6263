// Block-format inputs, generated as bytes and then decoded. All code bits are random, so they cover
// encodings that no quantiser emits: a zero scale with nonzero codes, or -128 in q8_0.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "case/geometry.hpp"
#include "check/values.hpp"

namespace gemmcheck {

// Generates the encoded blocks, decoded elements and magnitude bound of operand `role` in `values`.
void make_blocks(const Case& test_case, OperandRole role, GemmValues& values);

// Returns a block with the scales of real data. Its other bytes are `fill`, or random.
std::vector<std::byte> draw_real_block(const BlockFormat& format, std::optional<std::byte> fill,
                                       std::uint64_t seed);

// Sets the blocks of input `role` to get_block(line, index of the block along k), where a line is a
// row of A or a column of B, and decodes them. The operand's matrix must have its final size.
void assign_blocks(const Gemm& gemm, OperandRole role, GemmValues& values,
                   const std::function<std::span<const std::byte>(Index, Index)>& get_block);

// Sets the elements and the element bounds of input `role` from its blocks.
void decode_operand(const Gemm& gemm, OperandRole role, GemmValues& values);

// If input `role` has a block format but no blocks yet, encodes its elements, and replaces them by
// the decoded ones.
void encode_operand(const Gemm& gemm, OperandRole role, GemmValues& values);

// Multiplies the scales of each block by `factor`, which must be a power of two.
void multiply_scales(ElementFormat format, std::span<std::byte> blocks, double factor);

// Maps the decoded values of a block back to its bytes, for matrices whose elements were
// rearranged.
class BlockDictionary {
 public:
  BlockDictionary() = default;
  BlockDictionary(const Gemm& gemm, const GemmValues& values);

  // Returns the blocks of `matrix` in the layout of GemmValues::blocks. A block that is not in the
  // dictionary is quantised, which may change its values.
  std::vector<std::byte> encode_blocks(const OperandGeometry& geometry,
                                       const DenseMatrix& matrix) const;

 private:
  std::map<std::pair<ElementFormat, std::vector<double>>, std::vector<std::byte>> bytes_by_values_;
};

}  // namespace gemmcheck
