#include "check/directed_values.hpp"

#include <algorithm>
#include <cmath>

#include "case/directed_data.hpp"
#include "check/blocks.hpp"
#include "check/hash.hpp"
#include "formats/blocks/byte_scales.hpp"

namespace gemmcheck {
namespace {

// A line is a row of A or a column of B. Every matrix of a batch has the same values.
class DirectedGenerator {
 public:
  DirectedGenerator(const Case& test_case, GemmValues& values)
      : test_case_(test_case),
        values_(values),
        magnitudes_(compute_directed_magnitudes(test_case)) {}

  void generate_runs(OperandRole role) {
    const ElementFormat format = test_case_.type.get_format(role);
    if (has_blocks(format)) {
      return generate_block_runs(role, *get_format_info(format).block_format);
    }
    enum RunPattern : std::uint8_t { minimum, zero, maximum, large, pattern_count };
    const double unit = is_integer(format) ? 1 : get_magnitude(role) / kPeakValue;
    for (Index line = 0; line < get_line_count(role); ++line) {
      for (Index k_index = 0; k_index < test_case_.k; ++k_index) {
        const Index pattern = select_run_pattern(line, k_index / kPeakBlockLength, pattern_count);
        // Values come in pairs, so that the sum of a block is even, and hence exact in a half.
        const bool is_peak = pattern == maximum || k_index % kPeakBlockLength < 2;
        const Index code = kPeakValue - (is_peak ? 0 : draw_index(32, role, line, k_index / 2));
        set_element(role, line, k_index,
                    pattern == minimum ? -get_magnitude(role)
                    : pattern == zero  ? 0
                                       : unit * to_double(code));
      }
    }
  }

  void generate_scale_sweep() {
    const ScaleSweep sweep = get_scale_sweep(test_case_);
    const OperandRole sparse_role = get_other_input(sweep.role);
    // Consecutive sparse lines select the same element of consecutive blocks. The part of the seed
    // above the code and the scale index is the first block.
    const Index length = get_format_info(sweep.format).block_length;
    const Index block_count = test_case_.k / length;
    const Index first_block =
        test_case_.seed / (kSweepSeedsPerScale * count_byte_scales(test_case_.type));
    const auto get_k_index = [&](Index line) {
      return (first_block + line) % block_count * length +
             draw_index(length, sparse_role, line / block_count, 0);
    };
    for (Index line = 0; line < get_line_count(sparse_role); ++line) {
      set_element(
          sparse_role, line, get_k_index(line),
          get_alternating_sign(sparse_role, line / block_count) * get_magnitude(sparse_role));
    }
    encode_operand(test_case_, sparse_role, values_);
    if (is_fp8(sweep.format)) {
      for (Index line = 0; line < get_line_count(sweep.role); ++line) {
        for (Index k_index = 0; k_index < test_case_.k; ++k_index) {
          set_element(sweep.role, line, k_index, sweep.decode_element(line));
        }
      }
      return;
    }

    // The element that the first sparse line selects is positive if possible, so that even one
    // line and a ReLU show each code.
    constexpr Index kMaxDraws = 64;
    constexpr Index kDistinctLineCount = Index{2} * kSweptCodeCount;
    const BlockFormat& format = *get_format_info(sweep.format).block_format;
    std::vector<std::vector<std::byte>> blocks(kDistinctLineCount,
                                               std::vector<std::byte>(format.get_byte_count()));
    std::vector<double> elements(format.get_element_count());
    for (Index line = 0; line < kDistinctLineCount; ++line) {
      for (Index draw = 0; draw < kMaxDraws; ++draw) {
        sweep.scale->fill_block(blocks[line], sweep.get_code(line),
                                draw_bits(sweep.role, line, draw));
        format.decode_values(blocks[line].data(), elements);
        const double selected = elements[get_k_index(0) % format.get_element_count()];
        if (format.set_sum(blocks[line].data(), elements) &&
            (draw < kMaxDraws / 2 ? selected > 0 : selected != 0)) {
          break;
        }
      }
    }
    assign_blocks(test_case_, sweep.role, values_,
                  [&](Index line, Index) { return std::span(blocks[line % kDistinctLineCount]); });
  }

  void generate_rounding_data() {
    const OperandRole sparse_role = get_directed_sparse_input(test_case_);
    const OperandRole dense_role = get_other_input(sparse_role);
    for (Index line = 0; line < get_line_count(dense_role); ++line) {
      const double magnitude = test_case_.data == DataKind::round_c
                                   ? to_double(kPeakValue - 2 * draw_index(32, dense_role, line, 0))
                                   : 1;
      for (Index k_index = 0; k_index < test_case_.k; ++k_index) {
        set_element(dense_role, line, k_index, get_alternating_sign(dense_role, line) * magnitude);
      }
    }
    for (Index line = 0; line < get_line_count(sparse_role); ++line) {
      // One term lies in each half of k, and often at its end, where a kernel has separate code.
      const Index half = test_case_.k / 2;
      const std::uint64_t bits = draw_bits(sparse_role, line, 0);
      const bool is_at_ends = bits % 2 == 0;
      std::array k_indices{
          is_at_ends ? 0 : draw_index(half, sparse_role, line, 1),
          test_case_.k - 1 - (is_at_ends ? 0 : draw_index(half, sparse_role, line, 2))};
      if (bits / 2 % 2 == 0) {
        std::ranges::reverse(k_indices);
      }
      const Complex factor =
          get_alternating_sign(sparse_role, line + test_case_.seed) *
          (is_complex(test_case_.type) && bits / 4 % 2 == 0 ? Complex(0, 1) : Complex(1));
      const auto [first, second] = make_rounding_terms(sparse_role, line);
      set_element(sparse_role, line, k_indices[0], factor * first);
      set_element(sparse_role, line, k_indices[1], factor * second);
    }
    encode_operand(test_case_, OperandRole::a, values_);
    encode_operand(test_case_, OperandRole::b, values_);
  }

 private:
  Index get_line_count(OperandRole role) const {
    return role == OperandRole::a ? test_case_.m : test_case_.n;
  }
  double get_magnitude(OperandRole role) const {
    return role == OperandRole::a ? magnitudes_.a : magnitudes_.b;
  }
  // Not every block format can represent negative values.
  double get_alternating_sign(OperandRole role, Index line) const {
    return line % 2 == 0 || has_blocks(test_case_.type.get_format(role)) ? 1 : -1;
  }

  std::uint64_t draw_bits(OperandRole role, Index line, Index key) const {
    return compute_hash(get_stream_seed(test_case_, StreamPurpose::values, role, 0), line, key);
  }
  Index draw_index(Index count, OperandRole role, Index line, Index key) const {
    return static_cast<Index>(draw_bits(role, line, key) % static_cast<std::uint64_t>(count));
  }

  void set_element(OperandRole role, Index line, Index k_index, Complex value) {
    DenseMatrix& matrix = values_.get_operand(role);
    for (Index product = 0; product < matrix.matrix_count; ++product) {
      matrix.set_element_value(role == OperandRole::a ? matrix.get_index(product, line, k_index)
                                                      : matrix.get_index(product, k_index, line),
                               value);
    }
  }

  // The first `count` lines have one pattern each, and later lines cycle through the patterns along
  // k. The seed shifts the lines, so that a single line can have any sequence.
  Index select_run_pattern(Index line, Index block, Index count) const {
    const Index sequence = (line + test_case_.seed / 2) % (count * count);
    return (sequence + block * (sequence / count)) % count;
  }

  void generate_block_runs(OperandRole role, const BlockFormat& format) {
    // The extreme codes of signed and unsigned bytes and nibbles, and random codes.
    constexpr std::array<std::optional<std::byte>, 8> kFills{
        std::byte{0x80}, std::byte{0x00}, std::byte{0x7F}, std::byte{0xFF},
        std::byte{0x88}, std::byte{0x77}, std::nullopt,    std::nullopt};
    std::vector<std::vector<std::byte>> blocks;
    blocks.reserve(kFills.size());
    for (const std::optional<std::byte> fill : kFills) {
      blocks.push_back(draw_real_block(format, fill, draw_bits(role, std::ssize(blocks), 0)));
    }
    assign_blocks(test_case_, role, values_, [&](Index line, Index block) {
      return std::span(blocks[select_run_pattern(line, block, std::ssize(kFills))]);
    });
    values_.magnitude_bounds[role] = get_magnitude(role);
  }

  // The two nonzeros of a sparse line.
  std::pair<double, double> make_rounding_terms(OperandRole role, Index line) const {
    const ElementFormat format = test_case_.type.get_format(role);
    if (test_case_.data == DataKind::round_c) {
      const int shift = 5 + static_cast<int>(draw_index(5, role, line, 3));
      return {kPeakValue, is_floating(format) ? std::ldexp(double{kPeakValue}, -shift) : 0};
    }
    // The bits beyond those of a bf16 are all ones, only the last one, or random. Directed rounding
    // to any narrower format is then off by almost an ulp in one of the first two.
    const double epsilon = get_precision(format).epsilon;
    const auto tail_count = static_cast<Index>(0x1p-7 / epsilon);
    // An alpha that is no power of two may be multiplied into x, and its rounding then needs the
    // part of the bound that random bits would.
    const std::array tails{
        tail_count - 1, Index{1},
        is_power_of_two(test_case_.alpha) ? draw_index(tail_count, role, line, 3) : tail_count - 1};
    const double head = 1 + 0x1p-6 + 0x1p-7 * to_double(draw_index(2, role, line, 4));
    return {head + epsilon * to_double(tails[(line + test_case_.seed) % std::ssize(tails)]), -1};
  }

  const Case& test_case_;
  GemmValues& values_;
  MagnitudeBounds magnitudes_;
};

}  // namespace

void make_directed_operands(const Case& test_case, GemmValues& values) {
  for (const OperandRole role : test_case.get_roles()) {
    const OperandGeometry shape = get_geometry(test_case, role);
    values.get_operand(role) = DenseMatrix::make_zeros(
        shape.row_count, shape.column_count, shape.matrix_count, is_complex(test_case.type));
  }
  DirectedGenerator generator(test_case, values);
  if (test_case.data == DataKind::runs) {
    generator.generate_runs(OperandRole::a);
    generator.generate_runs(OperandRole::b);
  } else if (test_case.data == DataKind::scales) {
    generator.generate_scale_sweep();
  } else {
    generator.generate_rounding_data();
  }
}

}  // namespace gemmcheck
