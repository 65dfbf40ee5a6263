// The addressing of an operand's elements. Layouts and transposes are resolved only here: in memory
// a matrix is a sequence of contiguous lines (rows or columns) whose starts are ld elements apart.
#pragma once

#include <algorithm>
#include <numeric>

#include "case/case.hpp"
#include "case/literals.hpp"

namespace gemmcheck {

constexpr Index round_up(Index value, Index multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// A buffer up to this many elements is always poisoned and checked in full, which takes well under
// a millisecond.
inline constexpr Index kMaxFilledBufferLength = 1 << 18;
// A longer buffer is sparse if its length exceeds this multiple of its operand's element count.
inline constexpr Index kSparseBufferRatio = 16;
// In a sparse buffer, a gap up to this many elements is filled too, since a separate transfer
// would cost more.
inline constexpr Index kMaxCoalescedGap = 1024;

// Maps each product of a batch to one of an operand's matrices. Matrices and products are both
// indexed with the first dimension varying fastest.
struct BatchBroadcast {
  Index batch = 1;
  // The broadcast factor in each dimension: the consecutive products that use one matrix. With a
  // stride of 0, all products use the same matrix.
  Index share = 1;
  Index share2 = 1;

  constexpr std::pair<Index, Index> get_coordinates(Index product) const {
    return {product % batch / share, product / batch / share2};
  }
  constexpr Index get_matrix_index(Index product) const {
    const auto [first, second] = get_coordinates(product);
    return first + second * (batch / share);
  }
};

struct OperandGeometry {
  Index row_count;     // of op(X)
  Index column_count;  // of op(X)
  Index matrix_count;  // the distinct matrices of a batch
  bool lines_are_columns;
  OperandStorage operand;
  ElementFormat format;
  Index matrix_count1 = matrix_count;  // in the batch's first dimension
  Index matrix_count2 = 1;             // and in its second
  BatchBroadcast broadcast{};

  constexpr Index get_line_length() const { return lines_are_columns ? row_count : column_count; }
  constexpr Index get_line_count() const { return lines_are_columns ? column_count : row_count; }
  constexpr Index get_min_ld() const {
    return std::max(get_format_info(format).block_length, get_line_length());
  }
  constexpr Index get_packed_stride() const { return operand.ld * get_line_count(); }
  constexpr bool is_empty() const { return row_count == 0 || column_count == 0; }

  // From the first element of one matrix to just past its last.
  constexpr Index get_span() const {
    return is_empty() ? 0 : operand.ld * (get_line_count() - 1) + get_line_length();
  }

  // The stride2 at which the second dimension continues from the end of the first. Matrices that
  // interleave, overlap or coincide in the first dimension end with their last line.
  constexpr Index get_packed_stride2() const {
    const Index extent = std::min(multiply_saturating(operand.stride, matrix_count1), kMaxIndex);
    return operand.stride >= get_span()
               ? extent
               : round_up(extent - operand.stride + get_span(), std::max<Index>(1, operand.ld));
  }

  // The length of the shortest buffer that holds the operand. OpenCL has no empty buffers.
  constexpr Index get_buffer_length() const {
    return std::max(get_format_info(format).block_length,
                    get_matrix_offset(matrix_count - 1) + get_span());
  }

  // Whether the buffer is large and mostly gaps. Only the regions around its lines are then filled
  // and checked, so that a huge ld or offset commits no memory.
  constexpr bool is_sparse_buffer() const {
    return get_buffer_length() > kMaxFilledBufferLength &&
           get_buffer_length() / kSparseBufferRatio > get_element_count();
  }

  // Whether the matrices of a batch are interleaved within each ld, like attention heads.
  constexpr bool is_interleaved() const {
    return matrix_count1 > 1 && operand.stride >= get_line_length() &&
           operand.stride < get_span() &&
           (matrix_count1 - 1) * operand.stride + get_line_length() <= operand.ld;
  }

  // False if the matrices of a batch may overlap. They are disjoint if ld, stride and stride2 nest
  // in some order: each is at least the extent that the smaller ones cover.
  constexpr bool has_disjoint_matrices() const {
    if (matrix_count == 1 || is_empty()) {
      return true;
    }
    std::array steps{std::pair(operand.ld, get_line_count()),
                     std::pair(operand.stride, matrix_count1),
                     std::pair(operand.stride2, matrix_count2)};
    std::ranges::sort(steps);
    double extent = to_double(get_line_length());
    for (const auto& [step, count] : steps) {
      if (count > 1 && to_double(step) < extent) {
        return false;
      }
      extent += to_double(step) * to_double(count - 1);
    }
    return true;
  }

  constexpr Index get_element_count() const { return row_count * column_count * matrix_count; }

  // The offset of the matrix at `coordinates` in the two batch dimensions. This is the only
  // conversion from strides to offsets.
  constexpr Index get_offset_at(std::pair<Index, Index> coordinates) const {
    return operand.offset + coordinates.first * operand.stride +
           coordinates.second * operand.stride2;
  }
  // The offset of one of the operand's distinct matrices.
  constexpr Index get_matrix_offset(Index matrix) const {
    return get_offset_at(matrix_count2 > 1
                             ? std::pair(matrix % matrix_count1, matrix / matrix_count1)
                             : std::pair(matrix, Index{0}));
  }
  constexpr Index get_line_offset(Index matrix, Index line) const {
    return get_matrix_offset(matrix) + line * operand.ld;
  }
  // The offset of the matrix that `product` uses. For experts, pass the product's expert id.
  constexpr Index get_product_offset(Index product) const {
    return get_offset_at(broadcast.get_coordinates(product));
  }

  // Whether `offset` in the buffer addresses one of the operand's elements.
  constexpr bool contains_offset(Index offset) const {
    for (Index matrix = 0; matrix < matrix_count; ++matrix) {
      const Index relative_offset = offset - get_matrix_offset(matrix);
      if (relative_offset >= 0 && relative_offset < get_span() &&
          relative_offset % operand.ld < get_line_length()) {
        return true;
      }
    }
    return false;
  }
};

constexpr OperandGeometry get_geometry(const Gemm& gemm, OperandRole role) {
  if (role == OperandRole::bias) {
    const bool is_column = gemm.bias == BiasMode::m;
    return {is_column ? gemm.m : 1,
            is_column ? 1 : gemm.n,
            1,
            is_column,
            {.ld = is_column ? gemm.m : gemm.n},
            gemm.type.get_format(role)};
  }
  const OperandStorage& operand = gemm.get_operand(role);
  const auto get_broadcast_factor = [&](Index product_count, Index a_share, Index stride) {
    return stride == 0 && role != OperandRole::c ? product_count
           : role == OperandRole::a              ? a_share
                                                 : 1;
  };
  // A share of 0 fails validation later.
  const auto count_matrices = [](Index product_count, Index share) {
    return share == product_count ? 1 : share > 1 ? product_count / share : product_count;
  };
  const bool is_indexed = gemm.is_indexed(role);
  const BatchBroadcast broadcast =
      is_indexed
          ? BatchBroadcast{.batch = kMaxIndex}
          : BatchBroadcast{gemm.batch, get_broadcast_factor(gemm.batch, gemm.share, operand.stride),
                           get_broadcast_factor(gemm.batch2, gemm.share2, operand.stride2)};
  const Index matrix_count1 =
      is_indexed ? gemm.experts : count_matrices(gemm.batch, broadcast.share);
  const Index matrix_count2 = is_indexed ? 1 : count_matrices(gemm.batch2, broadcast.share2);
  return {
      .row_count = role == OperandRole::b ? gemm.k : gemm.m,
      .column_count = role == OperandRole::a ? gemm.k : gemm.n,
      .matrix_count = multiply_saturating(matrix_count1, matrix_count2),
      .lines_are_columns =
          (gemm.layout == MatrixLayout::col) == (operand.transpose == TransposeMode::n),
      .operand = operand,
      .format = gemm.type.get_format(role),
      .matrix_count1 = matrix_count1,
      .matrix_count2 = matrix_count2,
      .broadcast = broadcast,
  };
}

// Whether two operands in one buffer are provably disjoint: one ends before the other starts, or
// they occupy different ranges of each ld.
constexpr bool are_disjoint(const OperandGeometry& lhs, const OperandGeometry& rhs) {
  if (lhs.is_empty() || rhs.is_empty() || lhs.get_buffer_length() <= rhs.operand.offset ||
      rhs.get_buffer_length() <= lhs.operand.offset) {
    return true;
  }
  const Index ld = lhs.operand.ld;
  const Index line_offset = ((rhs.operand.offset - lhs.operand.offset) % ld + ld) % ld;
  const auto has_line_aligned_strides = [&](const OperandStorage& operand) {
    return operand.ld == ld && operand.stride % ld == 0 && operand.stride2 % ld == 0;
  };
  return has_line_aligned_strides(lhs.operand) && has_line_aligned_strides(rhs.operand) &&
         line_offset >= lhs.get_line_length() && line_offset + rhs.get_line_length() <= ld;
}

// Whether A or B overlaps itself or the other input.
constexpr bool has_overlapping_inputs(const Case& test_case) {
  const OperandGeometry a = get_geometry(test_case, OperandRole::a);
  const OperandGeometry b = get_geometry(test_case, OperandRole::b);
  const bool may_alias = test_case.placement == MemoryPlacement::aliased ||
                         test_case.placement == MemoryPlacement::blocks;
  return !a.has_disjoint_matrices() || !b.has_disjoint_matrices() ||
         (may_alias && !are_disjoint(a, b));
}

// Whether a matrix is so large that recompute_strides() could overflow. Such a case fails
// validation.
constexpr bool could_overflow_index(const Gemm& gemm) {
  return std::ranges::any_of(kMatrices, [&](OperandRole role) {
    const OperandGeometry operand_geometry = get_geometry(gemm, role);
    return to_double(operand_geometry.operand.ld + operand_geometry.get_line_length()) *
               to_double(operand_geometry.get_line_count()) >
           to_double(kMaxIndex);
  });
}

// Restores the stride2 padding that the operand had in `original`. A stride of 0 means broadcast,
// so a 0 is preserved and no other stride becomes 0.
constexpr void recompute_stride2(Gemm& gemm, const Gemm& original, OperandRole role) {
  Index& stride2 = gemm.get_operand(role).stride2;
  const Index old = original.get_operand(role).stride2;
  if (!gemm.has_stride2(role) ||
      (original.has_stride2(role) && old == 0 && role != OperandRole::c)) {
    stride2 = 0;
  } else {
    const Index padding =
        std::max<Index>(0, old - get_geometry(original, role).get_packed_stride2());
    stride2 = std::max<Index>(1, get_geometry(gemm, role).get_packed_stride2() + padding);
  }
}

// After a change to sizes or transposes, restores the padding that each ld and stride had in
// `original`. To change one field of a Case, see set_field().
constexpr void recompute_strides(Gemm& gemm, const Gemm& original) {
  for (const OperandRole role : kMatrices) {
    const OperandGeometry old = get_geometry(original, role);
    OperandStorage& operand = gemm.get_operand(role);
    operand.ld += get_geometry(gemm, role).get_min_ld() - old.get_min_ld();
    if (original.has_stride(role) &&
        (old.operand.stride != 0 || role == OperandRole::c || gemm.is_indexed(role))) {
      // A stride of 0 would mean that the batch shares one matrix.
      const Index padding = std::max<Index>(0, old.operand.stride - old.get_packed_stride());
      operand.stride = std::max<Index>(1, get_geometry(gemm, role).get_packed_stride() + padding);
    }
    recompute_stride2(gemm, original, role);
  }
}

// What the placement adds to an operand's offset. In a shared buffer each operand starts at the
// next multiple of 16 elements, which keeps the alignment that its own offset gives it.
constexpr Index get_base_offset(const Case& test_case, OperandRole role) {
  constexpr Index kAlignment = 16;
  Index start = 0;
  for (const OperandRole preceding : kMatrices) {
    if (preceding == role) {
      return test_case.placement == MemoryPlacement::shared ? start : 0;
    }
    start += round_up(get_geometry(test_case, preceding).get_buffer_length(), kAlignment);
  }
  return 0;
}

// The case with the offsets that are passed to the implementation.
constexpr Case apply_base_offsets(const Case& test_case) {
  Case call = test_case;
  for (const OperandRole role : kMatrices) {
    call.get_operand(role).offset += get_base_offset(test_case, role);
  }
  return call;
}

// The minimum offset at which the operand ends exactly at a guard page, so that a one-element
// overread faults. A buffer's start must stay aligned, to 128 bytes on CPU runtimes, so the
// buffer's length has to be a multiple of that alignment.
constexpr Index get_guard_aligned_offset(const Gemm& gemm, OperandRole role) {
  const Index length = get_geometry(gemm, role).get_buffer_length() - gemm.get_operand(role).offset;
  const NumberFormat& format = get_format_info(gemm.type.get_format(role));
  return round_up(length, format.block_length * (128 / std::gcd(128, format.block_bytes))) - length;
}

}  // namespace gemmcheck
