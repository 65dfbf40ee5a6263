// Reads the fields of a block and evaluates its elements.
#pragma once

#include <string>
#include <vector>

#include "expression/syntax_tree.hpp"
#include "formats/formats.hpp"
#include "support/scanner.hpp"

namespace gemmcheck {

// Scales, then codes. An e8m0 is the exponent e of 2^(e - 127), as in the OCP's MX formats.
enum class FieldType : std::uint8_t { h, bf16, s, e8m0, u8, i8, u16, i16, u32, i32 };

constexpr std::string_view get_enum_names(FieldType type) {
  switch (type) {
    case FieldType::h: return "h|f16|fp16|half";
    case FieldType::bf16: return "bf16|bfloat16";
    case FieldType::s: return "s|f32|fp32|float";
    case FieldType::e8m0: return "e8m0";
    case FieldType::u8: return "u8|uint8|uchar";
    case FieldType::i8: return "i8|int8|char";
    case FieldType::u16: return "u16|uint16|ushort";
    case FieldType::i16: return "i16|int16|short";
    case FieldType::u32: return "u32|uint32|uint";
    case FieldType::i32: return "i32|int32|int";
  }
  return {};
}

struct BlockField {
  std::string name;
  FieldType type;
  Index offset;  // in the block, in bytes
  Index count = 1;
  bool is_array = false;

  bool is_scale() const { return type <= FieldType::e8m0; }
  Index get_byte_count() const;
  // The format of a scale in h, bf16 or s; i8 for every other field.
  ElementFormat get_format() const;

  Index get_code(const std::byte* block, Index index) const;
  // The field's type must represent `code`. For an e8m0, that is the stored byte.
  void set_code(std::byte* block, Index index, Index code) const;
  double get_scale(const std::byte* block, Index index) const;
  // For an e8m0, |scale| is rounded down to a power of two.
  void set_scale(std::byte* block, Index index, double scale) const;
};

// Evaluates the expression node by node, for all elements of a block at once. Most nodes compute
// indices and shifts from `i` alone, so the constructor precomputes them.
class BlockEvaluator {
 public:
  BlockEvaluator() = default;
  BlockEvaluator(std::vector<ExpressionNode> nodes, std::vector<BlockField> fields,
                 Index element_count);

  // Returns the magnitude bound; see BlockFormat::decode(). An out-of-range index or a division by
  // zero throws an InputError if the expression's `location` is given. Otherwise the bound is
  // infinite.
  double evaluate_block(const std::byte* block, std::span<double> values,
                        const SourceLocation* location = nullptr) const;

 private:
  class EvaluationPass;

  std::vector<ExpressionNode> nodes_;
  std::vector<BlockField> fields_;
  Index element_count_ = 0;
  std::vector<std::vector<Index>>
      constant_rows_;  // for each node; empty if the node reads the block
};

}  // namespace gemmcheck
