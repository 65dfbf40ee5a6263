#include "check/blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/exactness.hpp"
#include "check/hash.hpp"
#include "formats/blocks/definition.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// Decoding dominates the cost of a check, so each input samples its blocks from a pool of this
// size. Each byte of a block still takes most of its values, and adjacent blocks rarely repeat.
constexpr Index kBlockPoolSize = 256;
// One in this many pool entries may have zero scales: frequent enough to occur in most dot products
// of a few blocks, and rare enough to mask few incorrect terms.
constexpr Index kZeroScalePeriod = 4;

struct DecodedBlock {
  std::vector<std::byte> bytes;
  std::vector<double> values;
};

// Visits each block in memory order, with its matrix index, line index and offset within the line.
// The last argument of `visit` maps element i of the block to its index in `dense`.
template <typename Visit>
void for_each_block(const OperandGeometry& geometry, const DenseMatrix& dense, Visit visit) {
  const Index length = get_format_info(geometry.format).block_length;
  const Index step = geometry.lines_are_columns ? 1 : dense.rows;
  for (Index matrix = 0; matrix < geometry.matrix_count && !geometry.is_empty(); ++matrix) {
    for (Index line = 0; line < geometry.get_line_count(); ++line) {
      for (Index line_offset = 0; line_offset < geometry.get_line_length(); line_offset += length) {
        const Index first = geometry.lines_are_columns ? dense.get_index(matrix, line_offset, line)
                                                       : dense.get_index(matrix, line, line_offset);
        visit(matrix, line, line_offset, [=](Index i) { return first + i * step; });
      }
    }
  }
}

template <typename Element>
std::vector<double> get_block_values(const DenseMatrix& dense, ElementFormat format,
                                     Element get_element_index) {
  std::vector<double> numbers(get_format_info(format).block_length);
  for (Index i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = dense.re[get_element_index(i)];
  }
  return numbers;
}

// Rejection sampling: redraws a block that exceeds the magnitude bound or whose sum field would
// round. An exact sum needs scales with few significant bits, so later draws use powers of two.
DecodedBlock draw_block(DataKind data, const BlockFormat& format, double max_scale,
                        std::uint64_t seed, bool may_be_zero, std::optional<std::byte> fill = {}) {
  constexpr Index kMaxFilledDraws = 16;
  constexpr Index kArbitraryScaleDraws = 4;
  constexpr Index kMaxDraws = 10'000;
  constexpr std::uint64_t kHalfMantissaCount = 1024;
  DecodedBlock block{std::vector<std::byte>(format.get_byte_count()),
                     std::vector<double>(format.get_element_count())};
  for (Index draw = 0; draw < kMaxDraws; ++draw) {
    fill_random_bytes(block.bytes, compute_hash(seed, draw, 0));
    if (fill && draw < kMaxFilledDraws) {
      std::ranges::fill(block.bytes, *fill);
    }
    Index count = 0;
    format.set_scales(block.bytes.data(), [&](const BlockField& field) {
      const std::uint64_t bits = compute_hash(seed, draw, ++count);
      const auto random_below = [&](std::uint64_t limit) {
        return static_cast<double>((bits >> 8) % limit);
      };
      // Real-data scales lie in [max_scale / 4, max_scale) and use the full half mantissa.
      const double size = data == DataKind::real
                              ? max_scale *
                                    (1 + random_below(kHalfMantissaCount) / kHalfMantissaCount) /
                                    (bits / 4 % 2 == 0 ? 2 : 4)
                              : 1 + random_below(static_cast<std::uint64_t>(max_scale));
      // The smallest e8m0 value is 2^-127, not 0, and makes every sum inexact.
      const bool allows_zero =
          field.type == FieldType::e8m0 ? data == DataKind::real : has_zeros(data);
      const bool is_zero = may_be_zero && allows_zero && bits / 2 % 2 == 0;
      return (bits % 2 == 0 ? 1 : -1) * (is_zero ? 0
                                         : draw < kArbitraryScaleDraws
                                             ? size
                                             : std::ldexp(1.0, std::ilogb(size)));
    });
    if (format.decode_values(block.bytes.data(), block.values) <=
            format.get_magnitude_bound(max_scale) &&
        format.set_sum(block.bytes.data(), block.values)) {
      return block;
    }
  }
  throw InputError(fmt::format(
      "the sum field of format {} needs more bits: none of {} random blocks has an exact sum",
      quote_text(format.get_text()), kMaxDraws));
}

}  // namespace

void make_blocks(const Case& test_case, OperandRole role, GemmValues& values) {
  const OperandGeometry geometry = get_geometry(test_case, role);
  const BlockFormat& format = *get_format_info(geometry.format).block_format;
  const double max_scale = get_max_block_scale(test_case, role);
  DenseMatrix& dense = values.get_operand(role) = DenseMatrix::make_zeros(
      geometry.row_count, geometry.column_count, geometry.matrix_count, false);
  std::vector<std::byte>& bytes = values.blocks[role];
  bytes.reserve(to_byte_count(geometry.format, geometry.get_element_count()));
  values.magnitude_bounds[role] = format.get_magnitude_bound(max_scale);

  std::vector<DecodedBlock> pool(kBlockPoolSize);
  const std::uint64_t pool_seed = get_stream_seed(test_case, StreamPurpose::block_scales, role, 0);
  for_each_block(
      geometry, dense, [&](Index matrix, Index line, Index line_offset, auto get_element_index) {
        // The first line has no zero scales, so even a single line gives a nonzero product.
        Index entry = compute_bounded_hash(
            kBlockPoolSize, get_stream_seed(test_case, StreamPurpose::values, role, matrix), line,
            line_offset);
        entry += line == 0 && entry % kZeroScalePeriod == 0 ? 1 : 0;
        DecodedBlock& block = pool[entry];
        if (block.bytes.empty()) {
          block = draw_block(test_case.data, format, max_scale, compute_hash(pool_seed, entry, 0),
                             entry % kZeroScalePeriod == 0);
        }
        bytes.insert(bytes.end(), block.bytes.begin(), block.bytes.end());
        for (Index i = 0; i < format.get_element_count(); ++i) {
          dense.re[get_element_index(i)] = block.values[i];
        }
      });
}

std::vector<std::byte> draw_real_block(const BlockFormat& format, std::optional<std::byte> fill,
                                       std::uint64_t seed) {
  return draw_block(DataKind::real, format, format.get_normalising_scale(), seed, false, fill)
      .bytes;
}

void assign_blocks(const Gemm& gemm, OperandRole role, GemmValues& values,
                   const std::function<std::span<const std::byte>(Index, Index)>& get_block) {
  const OperandGeometry geometry = get_geometry(gemm, role);
  const Index length = get_format_info(geometry.format).block_length;
  // Only blocks of one element may be stored across k.
  const bool is_k_contiguous = geometry.lines_are_columns == (role == OperandRole::b);
  std::vector<std::byte>& bytes = values.blocks[role];
  bytes.clear();
  for_each_block(
      geometry, values.get_operand(role), [&](Index, Index line, Index line_offset, auto) {
        const std::span<const std::byte> block =
            is_k_contiguous ? get_block(line, line_offset / length) : get_block(line_offset, line);
        bytes.insert(bytes.end(), block.begin(), block.end());
      });
  decode_operand(gemm, role, values);
}

void decode_operand(const Gemm& gemm, OperandRole role, GemmValues& values) {
  const OperandGeometry geometry = get_geometry(gemm, role);
  const BlockFormat& format = *get_format_info(geometry.format).block_format;
  DenseMatrix& dense = values.get_operand(role);
  std::vector<double>& bounds = values.element_bounds[role];
  bounds.resize(dense.size());
  std::vector<double> elements(format.get_element_count());
  const std::byte* next = values.blocks[role].data();
  for_each_block(geometry, dense, [&](Index, Index, Index, auto get_element_index) {
    const double bound = format.decode_values(next, elements);
    next += format.get_byte_count();
    for (Index i = 0; i < format.get_element_count(); ++i) {
      dense.re[get_element_index(i)] = elements[i];
      bounds[get_element_index(i)] = bound;
    }
  });
}

void encode_operand(const Gemm& gemm, OperandRole role, GemmValues& values) {
  if (has_blocks(gemm.type.get_format(role)) && values.blocks[role].empty()) {
    values.blocks[role] =
        BlockDictionary().encode_blocks(get_geometry(gemm, role), values.get_operand(role));
    decode_operand(gemm, role, values);
    values.element_bounds[role].clear();  // the chosen values bound themselves
  }
}

void multiply_scales(ElementFormat format, std::span<std::byte> blocks, double factor) {
  for (std::size_t byte_offset = 0; factor != 1 && byte_offset < blocks.size();
       byte_offset += get_format_info(format).block_bytes) {
    get_format_info(format).block_format->multiply_scales(&blocks[byte_offset], factor);
  }
}

BlockDictionary::BlockDictionary(const Gemm& gemm, const GemmValues& values) {
  for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
    if (values.blocks[role].empty()) {
      continue;
    }
    const OperandGeometry geometry = get_geometry(gemm, role);
    const DenseMatrix& dense = values.get_operand(role);
    const Index bytes = get_format_info(geometry.format).block_bytes;
    auto next = values.blocks[role].begin();
    for_each_block(geometry, dense, [&](Index, Index, Index, auto get_element_index) {
      bytes_by_values_.try_emplace(
          {geometry.format, get_block_values(dense, geometry.format, get_element_index)}, next,
          next + bytes);
      next += bytes;
    });
  }
}

std::vector<std::byte> BlockDictionary::encode_blocks(const OperandGeometry& geometry,
                                                      const DenseMatrix& matrix) const {
  std::vector<std::byte> bytes(to_byte_count(geometry.format, geometry.get_element_count()));
  std::byte* next = bytes.data();
  for_each_block(geometry, matrix, [&](Index, Index, Index, auto get_element_index) {
    const std::pair key(geometry.format,
                        get_block_values(matrix, geometry.format, get_element_index));
    if (const auto found = bytes_by_values_.find(key); found != bytes_by_values_.end()) {
      std::ranges::copy(found->second, next);
    } else {
      store_values(geometry.format, key.second, next);
    }
    next += get_format_info(geometry.format).block_bytes;
  });
  return bytes;
}

}  // namespace gemmcheck
