#include "check/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "case/exactness.hpp"
#include "check/blocks.hpp"
#include "check/hash.hpp"

namespace gemmcheck {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Splits k into `term_limit` equal segments and keeps one nonzero per segment in each row of A.
// Half of the rows keep the first k index and half the last, where faults are most likely.
void sparsify_a(const Case& test_case, Index term_limit, DenseMatrix& a) {
  DenseMatrix sparse_matrix =
      DenseMatrix::make_zeros(a.rows, a.columns, a.matrix_count, !a.im.empty());
  for (Index segment = 0; segment < term_limit; ++segment) {
    const Index start = segment * test_case.k / term_limit;
    const Index end = (segment + 1) * test_case.k / term_limit;
    for (Index row = 0; row < a.rows; ++row) {
      const Index kept_index =
          end == test_case.k && row % 2 == 0 ? end - 1
          : start == 0 && row % 4 < 2
              ? 0
              : start + compute_bounded_hash(end - start, test_case.seed, row, segment);
      for (Index product = 0; product < a.matrix_count; ++product) {
        const Index index = a.get_index(product, row, kept_index);
        sparse_matrix.set_element_value(index, a.at(index));
      }
    }
  }
  a = std::move(sparse_matrix);
}

// Like sparsify_a(), but for the columns of B, used when A holds codes that cannot be zeroed. All
// rows of A then use the same k indices, so the seed cycles a single column through the first, the
// last and the interior indices. A B that is generated as bytes keeps complete blocks.
void sparsify_b(const Case& test_case, Index term_limit, GemmValues& values) {
  const OperandGeometry geometry = get_geometry(test_case, OperandRole::b);
  const Index run_length =
      is_generated_as_bytes(geometry.format) ? get_format_info(geometry.format).block_length : 1;
  const Index run_count = test_case.k / run_length;
  const Index segment_count = term_limit / run_length;
  const DenseMatrix& b = values.b;
  DenseMatrix sparse_matrix = DenseMatrix::make_zeros(b.rows, b.columns, b.matrix_count, false);
  const auto get_a_magnitude = [&](Index k_index) {
    return std::abs(
        values.a.re[values.a.get_index(values.get_matrix_index(OperandRole::a, 0), 0, k_index)]);
  };
  for (Index segment = 0; segment < segment_count; ++segment) {
    const Index start = segment * run_count / segment_count;
    const Index end = (segment + 1) * run_count / segment_count;
    for (Index column = 0; column < b.columns; ++column) {
      const Index phase = (column + test_case.seed / 2) % 4;
      Index kept_index = end == run_count && phase == 0 ? end - 1
                         : start == 0 && phase == 1
                             ? 0
                             : start + compute_bounded_hash(std::max<Index>(1, end - start),
                                                            test_case.seed, column, segment);
      // The first result element must be much larger than its error bound.
      constexpr double kMinMagnitudeFraction = 1.0 / 32;
      for (Index remaining = column == 0 && segment_count == 1 && run_length == 1 ? run_count : 0;
           remaining > 0 && get_a_magnitude(kept_index) <
                                kMinMagnitudeFraction * values.magnitude_bounds[OperandRole::a];
           --remaining) {
        kept_index = (kept_index + run_count - 1) % run_count;
      }
      for (Index matrix = 0; matrix < b.matrix_count; ++matrix) {
        const Index index = b.get_index(matrix, kept_index * run_length, column);
        std::copy_n(&b.re[index], run_length, &sparse_matrix.re[index]);
      }
    }
  }
  if (!values.blocks[OperandRole::b].empty()) {
    values.blocks[OperandRole::b] =
        BlockDictionary(test_case, values).encode_blocks(geometry, sparse_matrix);
    values.magnitude_bounds[OperandRole::b] = 0;
  }
  values.b = std::move(sparse_matrix);
}

// Makes the first result element maximal, positive, and independent of C and the bias. Sparse data
// then always detects a missing product, however small alpha is relative to beta.
void maximize_first_result(const Case& test_case, GemmValues& values) {
  const bool can_modify_a = values.blocks[OperandRole::a].empty();
  const bool can_modify_b = values.blocks[OperandRole::b].empty();
  const double sign = values.alpha.re < 0 ? -1 : 1;
  for (Index k_index = 0; k_index < values.a.columns; ++k_index) {
    const Index a_index =
        values.a.get_index(values.get_matrix_index(OperandRole::a, 0), 0, k_index);
    const Index b_index = values.b.get_index(0, k_index, 0);
    const double a = values.a.re[a_index];
    const double b = values.b.re[b_index];
    if (can_modify_a && can_modify_b && test_case.data == DataKind::sparse) {
      values.a.set_element_value(a_index, a == 0 ? 0 : 1);
      values.b.set_element_value(b_index, sign);
    } else if (sign * a * b < 0 && (can_modify_a || can_modify_b)) {
      (can_modify_a ? values.a.re[a_index] : values.b.re[b_index]) *= -1;
    }
  }
  values.c.set_element_value(0, 0);
  if (values.bias.size() > 0) {
    values.bias.set_element_value(0, 0);
  }
}

// Half precision represents all integers up to this value exactly.
constexpr double kMaxExactHalfInteger = 2048;

template <typename Matrix, typename Visit>
void for_each_peak_block(Matrix& b, Visit visit) {
  for (Index column = 0; column < b.columns * b.matrix_count; ++column) {
    for (Index first = 0; first < b.rows; first += kPeakBlockLength) {
      visit(std::span(b.re).subspan(column * b.rows + first,
                                    std::min(kPeakBlockLength, b.rows - first)),
            column, first);
    }
  }
}

// A quantiser's scale is a block's maximum magnitude divided by kPeakValue. This sets it to 1 or 2.
void insert_block_peaks(const Case& test_case, DenseMatrix& b) {
  const std::uint64_t seed =
      get_stream_seed(test_case, StreamPurpose::block_scales, OperandRole::b, 0);
  for_each_peak_block(b, [&](std::span<double> block, Index column, Index first) {
    const std::uint64_t bits = compute_hash(seed, column, first);
    std::size_t peak = bits / 2 % block.size();
    for (std::size_t remaining = block.size(); remaining > 0 && block[peak] == 0; --remaining) {
      peak = (peak + 1) % block.size();
    }
    const double sum = std::accumulate(block.begin(), block.end(), 0.0);
    const double divisor = std::abs(sum) + kPeakValue > kMaxExactHalfInteger ? 4 : 1;
    for (std::size_t index = 0; index < block.size(); ++index) {
      const double code = index == peak && block[index] != 0
                              ? std::copysign(kPeakValue, block[index])
                              : std::trunc(block[index] / divisor);
      block[index] = code * (bits % 2 == 0 ? 1 : 2);
    }
  });
}

// Kernels that skip zeros test an element, a line, a tile or an entire matrix. The seed selects the
// density of scattered zeros and the size of the zero blocks.
void insert_zeros(const Case& test_case, OperandRole role, Index product, DenseMatrix& matrix) {
  constexpr std::array kScatteredSixteenths{1U, 1U, 8U, 15U};
  constexpr std::array<Index, 4> kBlockSides{8, 16, 32, 64};
  // On average, one in this many lines, blocks and matrices is all zeros.
  constexpr Index kZeroLinePeriod = 6;
  constexpr Index kZeroBlockPeriod = 4;
  constexpr Index kZeroMatrixPeriod = 12;
  enum HashKey : Index { density = -1, side = -2, zero_matrix = -3, rows = -4, columns = -5 };

  const std::uint64_t seed = get_stream_seed(test_case, StreamPurpose::zeros, role, product);
  const std::uint64_t block_seed =
      get_stream_seed(test_case, StreamPurpose::zeros, role, product, 1);
  const unsigned scattered =
      kScatteredSixteenths[compute_bounded_hash(kScatteredSixteenths.size(), seed, density, 0)];
  const Index block = kBlockSides[compute_bounded_hash(kBlockSides.size(), seed, side, 0)];
  const bool is_all_zeros = compute_bounded_hash(kZeroMatrixPeriod, seed, zero_matrix, 0) == 0;
  std::vector<std::uint8_t> is_zero_row(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    is_zero_row[row] = compute_bounded_hash(kZeroLinePeriod, seed, rows, row) == 0 ? 1 : 0;
  }
  // One hash provides four bits for each of this many rows, which lie in the same block.
  constexpr Index kRowsPerHash = kBlockSides.front();
  for (Index column = 0; column < matrix.columns; ++column) {
    const bool is_zero_column =
        is_all_zeros || compute_bounded_hash(kZeroLinePeriod, seed, columns, column) == 0;
    for (Index first = 0; first < matrix.rows; first += kRowsPerHash) {
      const bool is_zero_run =
          is_zero_column ||
          compute_bounded_hash(kZeroBlockPeriod, block_seed, first / block, column / block) == 0;
      std::uint64_t bits = compute_hash(seed, first, column);
      for (Index row = first; row < std::min(first + kRowsPerHash, matrix.rows);
           ++row, bits >>= 4) {
        const Index index = matrix.get_index(product, row, column);
        const bool is_zero = is_zero_run | (is_zero_row[row] != 0) | (bits % 16 < scattered);
        matrix.set_element_value(index,
                                 static_cast<double>(!is_zero) * matrix.at(index) + Complex());
      }
    }
  }
}

// A row of A or column of B affects one line of the result. One such line is set to all NaN, so
// that reading any of its elements for an adjacent line is detected. Other lines get a single NaN
// or Inf, which must propagate. With fewer than kMinLineCount lines some injections are skipped, so
// that part of the result stays finite.
void inject_mixed_specials(const Case& test_case, OperandRole role, Index product,
                           DenseMatrix& matrix) {
  constexpr Index kMinLineCount = 6;
  const std::uint64_t seed = get_stream_seed(test_case, StreamPurpose::specials, role, product);
  const bool by_rows = role != OperandRole::b;
  const Index lines = by_rows ? matrix.rows : matrix.columns;
  const Index length = by_rows ? matrix.columns : matrix.rows;
  Index injection_count = 0;
  const auto inject_value = [&](double value, Index first, Index count) {
    const Index line =
        compute_bounded_hash(std::max(lines, kMinLineCount), seed, ++injection_count, 0);
    for (Index index = first; line < lines && index < first + count; ++index) {
      matrix.re[by_rows ? matrix.get_index(product, line, index)
                        : matrix.get_index(product, index, line)] = value;
    }
  };
  inject_value(kNan, compute_bounded_hash(length, seed, 0, 0), 1);
  if (role != OperandRole::c) {
    inject_value(kNan, 0, length);
  }
  const double infinity = seed % 2 == 0 ? kInfinity : -kInfinity;
  const bool has_infinity = test_case.type.get_format(role) != ElementFormat::e4m3;
  inject_value(has_infinity ? infinity : std::copysign(kNan, infinity), length - 1, 1);
}

void inject_specials(const Case& test_case, GemmValues& values) {
  const auto inject_value = [&](DenseMatrix& matrix, double value) {
    if (matrix.size() > 0) {
      matrix.re[compute_bounded_hash(matrix.size(), test_case.seed, matrix.rows, matrix.columns)] =
          value;
    }
  };
  switch (test_case.special) {
    case SpecialValue::none: return;
    case SpecialValue::nan_a: return inject_value(values.a, kNan);
    case SpecialValue::nan_b: return inject_value(values.b, kNan);
    case SpecialValue::nan_c: return inject_value(values.c, kNan);
    case SpecialValue::inf_a: return inject_value(values.a, kInfinity);
    case SpecialValue::inf_b: return inject_value(values.b, kInfinity);
    case SpecialValue::inf_c: return inject_value(values.c, kInfinity);
    case SpecialValue::mixed: break;
  }
  for (const OperandRole role : kMatrices) {
    DenseMatrix& matrix = values.get_operand(role);
    for (Index product = 0; product < matrix.matrix_count && matrix.size() > 0; ++product) {
      inject_mixed_specials(test_case, role, product, matrix);
    }
  }
}

}  // namespace

bool is_quantisation_exact(const DenseMatrix& b) {
  const PrecisionTraits half = get_precision(ElementFormat::h);
  bool is_exact = true;
  for_each_peak_block(b, [&](std::span<const double> block, Index, Index) {
    const double scale =
        std::abs(std::ranges::max(block, {}, [](double x) { return std::abs(x); })) / kPeakValue;
    const double sum = std::abs(std::accumulate(block.begin(), block.end(), 0.0));
    const auto is_multiple = [&](double number) { return std::fmod(number, scale) == 0; };
    is_exact = is_exact &&
               (scale == 0 ||
                (scale == std::ldexp(1.0, std::ilogb(scale)) && scale >= half.min_normal &&
                 scale * kMaxExactHalfInteger <= half.max_value &&
                 sum <= scale * kMaxExactHalfInteger && std::ranges::all_of(block, is_multiple)));
  });
  return is_exact;
}

void apply_patterns(const Case& test_case, GemmValues& values) {
  if (const Index term_limit = compute_term_count(test_case, test_case);
      term_limit < test_case.k && test_case.reads_inputs()) {
    if (get_sparse_input(test_case, test_case.data) == OperandRole::b) {
      sparsify_b(test_case, term_limit, values);
    } else {  // widening adds terms
      sparsify_a(test_case, test_case.data == DataKind::wide ? term_limit / 2 : term_limit,
                 values.a);
    }
  }
  if (is_sparse(test_case.data) && test_case.reads_inputs()) {
    maximize_first_result(test_case, values);
  }
  if (test_case.data == DataKind::peaks) {
    insert_block_peaks(test_case, values.b);
  }
  if (test_case.data == DataKind::wide && !test_case.is_empty()) {
    widen_values(test_case, values);
  }
  for (const OperandRole role : kMatrices) {
    DenseMatrix& matrix = values.get_operand(role);
    for (Index product = 0; product < matrix.matrix_count && test_case.data == DataKind::zeros &&
                            values.blocks[role].empty();
         ++product) {
      insert_zeros(test_case, role, product, matrix);
    }
  }
  inject_specials(test_case, values);
}

}  // namespace gemmcheck
