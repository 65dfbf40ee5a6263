#include "check/values.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "case/exactness.hpp"
#include "case/geometry.hpp"
#include "check/blocks.hpp"
#include "check/directed_values.hpp"
#include "check/hash.hpp"
#include "check/patterns.hpp"
#include "support/random.hpp"

namespace gemmcheck {
namespace {

// A non-zero integer up to `magnitude`, which is 1, 2 or 4.
double make_exact_value(std::uint64_t bits, int magnitude) {
  const int size = static_cast<int>(bits >> 1) & (magnitude - 1);
  return (size + 1) * (static_cast<int>(bits & 1) * 2 - 1);
}

// A number of either sign in [1/4, 1), with every bit of the type's mantissa random.
double make_real_value(std::uint64_t bits, std::uint64_t mantissa_mask) {
  const std::uint64_t sign = bits & (std::uint64_t{1} << 63);
  constexpr std::uint64_t kQuarterExponent = 1021;  // with a double's bias of 1023
  const std::uint64_t exponent = kQuarterExponent + (bits >> 62 & 1);
  return std::bit_cast<double>(sign | exponent << 52 | (bits & mantissa_mask));
}

// One hash supplies 64 / Rows bits to each of `Rows` adjacent rows.
template <Index Rows, typename MakeValue>
DenseMatrix generate_matrix(const Case& test_case, OperandRole role, MakeValue make_value) {
  const OperandGeometry shape = get_geometry(test_case, role);
  DenseMatrix matrix = DenseMatrix::make_zeros(shape.row_count, shape.column_count,
                                               shape.matrix_count, is_complex(test_case.type));
  const std::array parts{&matrix.re, &matrix.im};
  for (Index part = 0; part < 2 && !parts[part]->empty(); ++part) {
    double* out = parts[part]->data();
    for (Index product = 0; product < shape.matrix_count; ++product) {
      const std::uint64_t seed =
          get_stream_seed(test_case, StreamPurpose::values, role, product, part);
      for (Index column = 0; column < shape.column_count; ++column) {
        for (Index first = 0; first < shape.row_count; first += Rows) {
          const std::uint64_t bits = compute_hash(seed, first, column);
          for (Index row = 0; row < std::min(Rows, shape.row_count - first); ++row) {
            // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): row < Rows
            *out++ = make_value(bits >> (64 / Rows * row));
          }
        }
      }
    }
  }
  return matrix;
}

std::uint64_t get_mantissa_mask(ElementFormat format) {
  return (std::uint64_t{1} << 52) -
         static_cast<std::uint64_t>(get_precision(format).epsilon * 0x1p52);
}

// Multiplies each block of codes by its own scale. Real data stays below 1. For exact data the
// scales are powers of two, from two alternating sets so that adjacent blocks differ.
void scale_blocks(const Case& test_case, OperandRole role, DenseMatrix& matrix) {
  const NumberFormat& format = get_format_info(test_case.type.get_format(role));
  const auto range =
      static_cast<double>(std::bit_ceil(static_cast<unsigned>(format.integer_range.max_value)));
  const std::uint64_t mask = get_mantissa_mask(ElementFormat::h);
  const bool is_real = test_case.data == DataKind::real;
  for (Index product = 0; product < matrix.matrix_count; ++product) {
    const std::uint64_t seed =
        get_stream_seed(test_case, StreamPurpose::block_scales, role, product);
    for (Index column = 0; column < matrix.columns; ++column) {
      for (Index row = 0; row < matrix.rows; ++row) {
        const Index block = (role == OperandRole::a ? column : row) / format.block_length;
        const std::uint64_t bits = compute_hash(seed, role == OperandRole::a ? row : column, block);
        matrix.re[matrix.get_index(product, row, column)] *=
            is_real          ? make_real_value(bits, mask) / range
            : block % 2 == 1 ? 2
            : bits % 2 == 1  ? kMaxBlockScale
                             : 1;
      }
    }
  }
}

// Samples from the full integer code range of the operand's format.
DenseMatrix make_full_range_codes(const Case& test_case, OperandRole role) {
  const IntegerRange digits = get_format_info(test_case.type.get_format(role)).integer_range;
  const std::uint64_t count = digits.max_value - digits.min_value + 1;
  return generate_matrix<8>(test_case, role, [&](std::uint64_t bits) {
    return digits.min_value + static_cast<int>(bits % 256 % count);
  });
}

DenseMatrix make_integers(const Case& test_case, OperandRole role) {
  const int magnitude = get_integer_magnitude(test_case, role);
  if (test_case.data == DataKind::one_sign && (role == OperandRole::a || role == OperandRole::b)) {
    // Uses the upper half of the range. Every fourth seed makes the sums negative.
    const int sign = role == OperandRole::a && test_case.seed % 4 == 3 ? -1 : 1;
    const int mask = static_cast<int>(std::bit_ceil(static_cast<unsigned>(magnitude)) - 1) / 2;
    return generate_matrix<8>(test_case, role, [=](std::uint64_t bits) {
      return sign * (magnitude - (static_cast<int>(bits) & mask));
    });
  }
  std::array<double, 8> values{};
  if (Index{2} * magnitude > std::ssize(values)) {
    return make_full_range_codes(test_case, role);
  }
  for (std::size_t bits = 0; bits < values.size(); ++bits) {
    values[bits] = make_exact_value(bits, magnitude);
  }
  return generate_matrix<16>(test_case, role,
                             [&](std::uint64_t bits) { return values[bits % values.size()]; });
}

DenseMatrix make_operand(const Case& test_case, OperandRole role) {
  const ElementFormat format = test_case.type.get_format(role);
  if (test_case.data == DataKind::peaks && role == OperandRole::b) {
    return generate_matrix<4>(test_case, role, [](std::uint64_t bits) {
      return (1 + static_cast<int>(bits % 0x8000 % kPeakValue)) * (bits / 0x8000 % 2 == 0 ? 1 : -1);
    });
  }
  if (has_blocks(format)) {
    DenseMatrix matrix = test_case.data == DataKind::real ? make_full_range_codes(test_case, role)
                                                          : make_integers(test_case, role);
    scale_blocks(test_case, role, matrix);
    return matrix;
  }
  if (test_case.data != DataKind::real) {
    return make_integers(test_case, role);
  }
  if (is_integer(format)) {
    return make_full_range_codes(test_case, role);
  }
  const std::uint64_t mask = get_mantissa_mask(format);
  return generate_matrix<1>(test_case, role,
                            [=](std::uint64_t bits) { return make_real_value(bits, mask); });
}

}  // namespace

DenseMatrix DenseMatrix::make_zeros(Index rows, Index columns, Index batch_size, bool complex) {
  const auto count = static_cast<std::size_t>(rows * columns * batch_size);
  return {rows, columns, batch_size, std::vector<double>(count),
          std::vector<double>(complex ? count : 0)};
}

Scalar round_scalar(GemmType type, Scalar scalar) {
  return {round_to_format(type.get_scalar_format(), scalar.re),
          round_to_format(type.get_scalar_format(), scalar.im)};
}

std::vector<std::int32_t> make_expert_ids(const Case& test_case) {
  const Index count = test_case.experts;
  if (count == 0) {
    return {};
  }
  RandomGenerator random(
      get_stream_seed(test_case, StreamPurpose::expert_ids, OperandRole::a, count));
  std::vector<std::int32_t> experts(count - 1);  // in order of decreasing frequency
  std::ranges::iota(experts, 0);
  random.shuffle_elements(experts);
  // The last expert has the largest offset and ends the buffer, so it is usually the first id.
  // Otherwise it is unused, which leaves an empty last group after a sort by expert.
  experts.insert((test_case.seed % 3 + count) % 3 == 0 ? experts.end() : experts.begin(),
                 static_cast<std::int32_t>(count - 1));
  const Index used_count = std::max<Index>(1, 3 * count / 4);
  std::vector<std::int32_t> ids(test_case.get_product_count());
  for (Index product = 0; product < std::ssize(ids); ++product) {
    // A router's load is uneven.
    const Index max_rank = random.draw_bool(50) ? used_count - 1 : used_count / 4;
    const Index rank = random.draw_integer(0, max_rank);
    ids[product] = experts[product < 3 ? product % 2 % used_count : rank];
  }
  return ids;
}

void GemmValues::set_matrix_mapping(const Case& test_case) {
  sharing[OperandRole::a] = get_geometry(test_case, OperandRole::a).broadcast;
  sharing[OperandRole::b] = get_geometry(test_case, OperandRole::b).broadcast;
  expert_ids = make_expert_ids(test_case);
}

GemmValues make_values(const Case& test_case) {
  GemmValues values{.alpha = round_scalar(test_case.type, test_case.alpha),
                    .beta = round_scalar(test_case.type, test_case.beta),
                    .a = {},
                    .b = {},
                    .c = {},
                    .activation = test_case.activation};
  values.set_matrix_mapping(test_case);
  if (is_directed(test_case.data)) {
    make_directed_operands(test_case, values);
    return values;
  }
  for (const OperandRole role : test_case.get_roles()) {
    if (is_generated_as_bytes(test_case, test_case.data, role)) {
      make_blocks(test_case, role, values);
    } else {
      values.get_operand(role) = make_operand(test_case, role);
    }
  }
  apply_patterns(test_case, values);
  return values;
}

}  // namespace gemmcheck
