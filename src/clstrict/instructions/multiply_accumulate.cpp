#include "instructions/multiply_accumulate.hpp"

#include <limits>
#include <span>

namespace clstrict {
namespace {

// Each loop over this many adjacent columns is vectorized.
constexpr std::size_t kStripWidth = 8;
using ColumnStrip = std::array<double, kStripWidth>;

void multiply_with_fma(const MatrixProduct& product, const MatrixValues& a, const MatrixValues& b,
                       MatrixValues& c) {
  const auto [m, n, k] = product.shape;
  const bool is_float = product.d_type->is_float();
  for (std::size_t row = 0; row < m; ++row) {
    for (std::size_t column = 0; column < n; ++column) {
      double& sum = c[row * n + column];
      for (std::size_t index = 0; index < k; ++index) {
        const double left = a[row * k + index], right = b[index * n + column];
        sum = is_float ? std::fma(left, right, sum) : left * right + sum;
      }
      sum = product.saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum;
    }
  }
}

// Its loops are inlined into multiply_aligned(), which is compiled for each instruction set.
class AlignedMultiplier {
 public:
  AlignedMultiplier(const MatrixUnit& unit, const MatrixProduct& product, MatrixValues& a,
                    MatrixValues& b)
      : unit_(unit),
        shape_(product.shape),
        a_(a),
        b_(b),
        block_size_(std::min<std::size_t>(shape_.k, unit.block_bits / product.a_type->bit_count)),
        flush_threshold_(unit.flushes_float_subnormals ? std::numeric_limits<float>::min() : 0),
        c_min_normal_(product.c_type->get_min_normal()),
        d_min_normal_(product.d_type->get_min_normal()),
        d_max_finite_(product.d_type->get_max_finite()),
        d_epsilon_(
            std::ldexp(1, -std::min(product.d_type->fraction_bits, unit.max_result_fraction_bits))),
        alignment_epsilon_(std::ldexp(1, -unit.aligned_fraction_bits)) {
    prepare_factors(std::span(a).first(shape_.m * shape_.k), *product.a_type, a_scales_);
    prepare_factors(std::span(b).first(shape_.k * shape_.n), *product.b_type, b_scales_);
  }

  template <RoundingMode kAlignment, RoundingMode kRounding>
  [[gnu::always_inline]] void accumulate_products(MatrixValues& c) const {
    for (std::size_t row = 0; row < shape_.m; ++row) {
      for (std::size_t column = 0; column < shape_.n; column += kStripWidth) {
        double* const accumulators = &c[row * shape_.n + column];
        ColumnStrip chains[2] = {};
        for (std::size_t lane = 0; lane < kStripWidth; ++lane) {
          chains[0][lane] = flush_subnormal(accumulators[lane]);
        }
        for (std::size_t first = 0, chain = 0; first < shape_.k;
             first += block_size_, chain ^= unit_.has_two_chains ? 1 : 0) {
          chains[chain] =
              round_sums<kRounding>(add_block<kAlignment>(chains[chain], row, column, first));
        }
        if (unit_.has_two_chains) {
          for (std::size_t lane = 0; lane < kStripWidth; ++lane) {
            chains[0][lane] += chains[1][lane];
          }
          chains[0] = round_sums<kRounding>(chains[0]);
        }
        std::ranges::copy(chains[0], accumulators);
      }
    }
  }

 private:
  // Also replaces -0 by +0, as the hardware does.
  double flush_subnormal(double value) const {
    return std::abs(value) < flush_threshold_ ? 0 : value + 0.0;
  }

  // A scale is 2 to the power of an element's exponent, or 0 for a zero.
  void prepare_factors(std::span<double> values, const ElementType& type,
                       MatrixValues& scales) const {
    const double min_normal = type.get_min_normal();
    for (std::size_t index = 0; index < values.size(); ++index) {
      const double value = values[index] = flush_subnormal(values[index]);
      scales[index] = value == 0 ? 0 : get_exponent_scale(value, min_normal);
    }
  }

  // Adds the products from index `first` of k to the accumulators from (`row`, `column`).
  template <RoundingMode kAlignment>
  [[gnu::always_inline]] ColumnStrip add_block(const ColumnStrip& accumulators, std::size_t row,
                                               std::size_t column, std::size_t first) const {
    const double min_normal = first == 0 ? c_min_normal_ : d_min_normal_;
    const double zero_scale = d_min_normal_ * unit_.zero_scale;
    ColumnStrip quanta, sums;
    for (std::size_t lane = 0; lane < kStripWidth; ++lane) {
      const double value = accumulators[lane];
      quanta[lane] = value == 0 ? zero_scale : get_exponent_scale(value, min_normal);
    }
    for (std::size_t index = first; index < first + block_size_; ++index) {
      const double left = a_scales_[row * shape_.k + index];
      const double* const right = &b_scales_[index * shape_.n + column];
      for (std::size_t lane = 0; lane < kStripWidth; ++lane) {
        const double scale = left * right[lane];
        quanta[lane] = quanta[lane] > scale ? quanta[lane] : scale;
      }
    }
    for (std::size_t lane = 0; lane < kStripWidth; ++lane) {
      quanta[lane] *= alignment_epsilon_;
      sums[lane] = round_to_multiple(accumulators[lane], quanta[lane], kAlignment);
    }
    for (std::size_t index = first; index < first + block_size_; ++index) {
      const double left = a_[row * shape_.k + index];
      const double* const right = &b_[index * shape_.n + column];
      for (std::size_t lane = 0; lane < kStripWidth; ++lane) {
        sums[lane] += round_to_multiple(left * right[lane], quanta[lane], kAlignment);
      }
    }
    return sums;
  }

  // Unlike IEEE 754's, this rounding toward zero overflows to infinity.
  template <RoundingMode kRounding>
  [[gnu::always_inline]] ColumnStrip round_sums(ColumnStrip sums) const {
    for (double& sum : sums) {
      const double rounded =
          round_to_multiple(sum, get_exponent_scale(sum, d_min_normal_) * d_epsilon_, kRounding);
      sum = flush_subnormal(std::abs(rounded) > d_max_finite_
                                ? rounded * std::numeric_limits<double>::infinity()
                                : rounded);
    }
    return sums;
  }

  const MatrixUnit& unit_;
  const MatrixShape shape_;
  const MatrixValues &a_, &b_;
  const std::size_t block_size_;
  const double flush_threshold_;
  const double c_min_normal_, d_min_normal_, d_max_finite_, d_epsilon_, alignment_epsilon_;
  MatrixValues a_scales_, b_scales_;
};

#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
void multiply_aligned(const MatrixUnit& unit, const MatrixProduct& product, MatrixValues& a,
                      MatrixValues& b, MatrixValues& c) {
  using enum RoundingMode;
  const AlignedMultiplier multiplier(unit, product, a, b);
  const bool truncates = unit.truncates_floats && product.d_type->bit_count == 32;
  if (unit.aligns_down) {
    truncates ? multiplier.accumulate_products<down, toward_zero>(c)
              : multiplier.accumulate_products<down, nearest_even>(c);
  } else {
    truncates ? multiplier.accumulate_products<toward_zero, toward_zero>(c)
              : multiplier.accumulate_products<toward_zero, nearest_even>(c);
  }
}

}  // namespace

void multiply_accumulate(const MatrixUnit& unit, const MatrixProduct& product, MatrixValues& a,
                         MatrixValues& b, MatrixValues& c) {
  if (product.a_type->is_float() && product.a_type->bit_count < 64) {
    multiply_aligned(unit, product, a, b, c);
  } else {
    multiply_with_fma(product, a, b, c);
  }
}

}  // namespace clstrict
