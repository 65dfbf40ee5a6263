// The operand values of a case, independent of storage. A double represents every value of every
// format exactly, so code that uses these values does not depend on the element type.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "case/geometry.hpp"

namespace gemmcheck {

using Complex = std::complex<double>;

// Returns the distance in the norm that the error bounds use: |re| + |im|.
inline double compute_l1_distance(Complex left, Complex right) {
  return std::abs(left.real() - right.real()) + std::abs(left.imag() - right.imag());
}

// A batch of contiguous column-major matrices, with planar real and imaginary parts.
struct DenseMatrix {
  Index rows = 0;
  Index columns = 0;
  Index matrix_count = 0;
  std::vector<double> re;
  std::vector<double> im;  // empty for a real matrix

  static DenseMatrix make_zeros(Index rows, Index columns, Index batch_size, bool complex);

  // A single matrix is broadcast to every product of a batch. To map a product to its matrix of A
  // or B, see GemmValues::get_matrix_index().
  Index get_index(Index matrix, Index row, Index column) const {
    return ((matrix_count == 1 ? 0 : matrix) * columns + column) * rows + row;
  }

  Index size() const { return std::ssize(re); }
  Complex at(Index element_index) const {
    return {re[element_index], im.empty() ? 0 : im[element_index]};
  }

  void set_element_value(Index element_index, Complex value) {
    re[element_index] = value.real();
    if (!im.empty()) {
      im[element_index] = value.imag();
    }
  }

  bool operator==(const DenseMatrix&) const = default;
};

// activation(alpha a b + beta c + bias). `a` and `b` are op(A) and op(B), already transposed and
// conjugated.
struct GemmValues {
  Scalar alpha;
  Scalar beta;
  DenseMatrix a;
  DenseMatrix b;
  DenseMatrix c;
  DenseMatrix bias{};  // a column or a row; empty if there is none
  ActivationFunction activation = ActivationFunction::none;
  // The encoded blocks of A or B, contiguous and in memory order. If empty, the values of a block
  // format are encoded when they are stored.
  OperandArray<std::vector<std::byte>> blocks{};
  // The minimum magnitude that the error bound assumes for each element of such an input; see
  // BlockFormat::decode().
  OperandArray<double> magnitude_bounds{};
  OperandArray<BatchBroadcast> sharing{};
  // If not empty, a further minimum for each element: the magnitude bound of its own block.
  OperandArray<std::vector<double>> element_bounds{};
  std::vector<std::int32_t> expert_ids{};  // empty without experts

  // Sets the product-to-matrix mapping of A and B, `sharing` and `expert_ids`.
  void set_matrix_mapping(const Case& test_case);
  Index get_matrix_index(OperandRole role, Index product) const {
    return role == OperandRole::a && !expert_ids.empty() ? expert_ids[product]
                                                         : sharing[role].get_matrix_index(product);
  }

  const DenseMatrix& get_operand(OperandRole role) const {
    switch (role) {
      case OperandRole::a: return a;
      case OperandRole::b: return b;
      case OperandRole::bias: return bias;
      case OperandRole::c: break;
    }
    return c;
  }
  DenseMatrix& get_operand(OperandRole role) {
    return const_cast<DenseMatrix&>(std::as_const(*this).get_operand(role));
  }
};

// Returns the expert of each product, or nothing without experts. An id depends only on the seed,
// the expert count and the product's index. At least a quarter of several experts are unused, and
// of three or more products, two have the same id.
std::vector<std::int32_t> make_expert_ids(const Case& test_case);

// Generates the unscaled data of a case. Each value is a hash of the seed, operand, batch index,
// row and column, so shrinking a case or changing its storage preserves its data. The scalars are
// rounded to the type.
GemmValues make_values(const Case& test_case);

// Returns `scalar` rounded to the scalar format of `type`.
Scalar round_scalar(GemmType type, Scalar scalar);

}  // namespace gemmcheck
