// A Case is a value type that fully determines a run, including its data. A case can therefore be
// printed as a command, filtered at compile time, sent to a worker and shrunk.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "case/type.hpp"

namespace gemmcheck {

struct Scalar {
  double re = 0;
  double im = 0;

  constexpr bool is_zero() const { return re == 0 && im == 0; }
  // A bound on how much multiplying by this scalar can enlarge either part of a number.
  double get_l1_norm() const { return std::abs(re) + std::abs(im); }

  // Bitwise comparison: 0 and -0 give different cases.
  constexpr bool operator==(const Scalar& other) const {
    return std::bit_cast<std::uint64_t>(re) == std::bit_cast<std::uint64_t>(other.re) &&
           std::bit_cast<std::uint64_t>(im) == std::bit_cast<std::uint64_t>(other.im);
  }
};

// The kernel path to force; empty leaves the choice to the implementation. The name's length is
// fixed so that a Case stays trivially copyable.
class PathName {
 public:
  static constexpr std::size_t kMaxLength = 15;

  constexpr PathName() = default;
  constexpr explicit PathName(std::string_view name) {
    std::copy_n(name.begin(), std::min(name.size(), kMaxLength), characters_.begin());
  }

  constexpr bool empty() const { return characters_[0] == '\0'; }
  constexpr const char* c_str() const { return characters_.data(); }
  constexpr std::string_view to_string_view() const { return c_str(); }
  constexpr bool operator==(const PathName&) const = default;

 private:
  std::array<char, kMaxLength + 1> characters_{};
};

// The storage of a matrix in its buffer, in elements.
struct OperandStorage {
  TransposeMode transpose = TransposeMode::n;
  Index ld = 1;
  Index offset = 0;
  Index stride = 0;   // between the matrices of a batch; see Gemm::has_stride()
  Index stride2 = 0;  // the stride in the batch's second dimension

  constexpr bool operator==(const OperandStorage&) const = default;
};

// The settings of a case that are not GEMM arguments.
struct ExecutionOptions {
  MemoryPlacement placement = MemoryPlacement::guarded;
  BufferMode buffers = BufferMode::read_write;
  CallScenario scenario = CallScenario::plain;
  QueueMode queue = QueueMode::in_order;
  PathName path{};
  DataKind data = DataKind::exact;
  ScaleMode scale = ScaleMode::none;
  SpecialValue special = SpecialValue::none;
  Index seed = 0;
  Index terms = 0;     // nonzeros per dot product in sparse data; 0 selects the default
  Index schedule = 0;  // the seed of the strict device's order of work-items

  constexpr bool operator==(const ExecutionOptions&) const = default;
};

// For counts that have not been validated yet. Returns the maximum Index on overflow.
constexpr Index multiply_saturating(Index lhs, Index rhs) {
  Index product = 0;
  return __builtin_mul_overflow(lhs, rhs, &product) ? std::numeric_limits<Index>::max() : product;
}

// The arguments of C = activation(alpha op(A) op(B) + beta C + bias), except the buffers.
struct Gemm {
  GemmType type = GemmType::s;
  MatrixLayout layout = MatrixLayout::col;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  // The products are (p, q), with p < batch and q < batch2. Product (p, q) uses matrix
  // (p / share, q / share2) of A, and matrix (p, q) of B and of C.
  Index batch = 1;
  Index batch2 = 1;
  Index share = 1;
  Index share2 = 1;
  // Unless this is 0, A instead holds this many matrices, a.stride apart, and a buffer of ids
  // selects one for each product; see make_expert_ids().
  Index experts = 0;
  OperandStorage a{};
  OperandStorage b{};
  OperandStorage c{};
  Scalar alpha{};
  Scalar beta{};
  BiasMode bias = BiasMode::none;
  ActivationFunction activation = ActivationFunction::none;

  // The operands that this call has.
  constexpr std::span<const OperandRole> get_roles() const {
    return bias == BiasMode::none ? std::span<const OperandRole>(kMatrices) : kMatricesAndBias;
  }
  constexpr bool has_epilogue() const {
    return bias != BiasMode::none || activation != ActivationFunction::none;
  }

  constexpr const OperandStorage& get_operand(OperandRole role) const {
    switch (role) {
      case OperandRole::a: return a;
      case OperandRole::b: return b;
      case OperandRole::c: return c;
      case OperandRole::bias: break;
    }
    throw std::logic_error("the bias has no ld, offset or stride");
  }
  constexpr OperandStorage& get_operand(OperandRole role) {
    return const_cast<OperandStorage&>(std::as_const(*this).get_operand(role));
  }

  // The linear index of product (p, q) is p + q * batch.
  constexpr Index get_product_count() const { return multiply_saturating(batch, batch2); }
  // Whether the batch cannot be expressed as a BLAS strided batch.
  constexpr bool is_grouped() const { return batch2 > 1 || share > 1; }
  // Whether the expert ids select the operand's matrix.
  constexpr bool is_indexed(OperandRole role) const {
    return role == OperandRole::a && experts > 0;
  }
  // Whether the call uses the operand's stride, and its stride2. An unused one is 0.
  constexpr bool has_stride(OperandRole role) const {
    return get_product_count() > 1 || is_indexed(role);
  }
  constexpr bool has_stride2(OperandRole role) const { return batch2 > 1 && !is_indexed(role); }

  constexpr bool is_empty() const { return m == 0 || n == 0; }
  constexpr bool reads_inputs() const { return !is_empty() && k > 0 && !alpha.is_zero(); }
  // By the BLAS rules, whether the result depends on the operand's values.
  constexpr bool reads_operand(OperandRole role) const {
    return role == OperandRole::bias ||
           (role == OperandRole::c ? !is_empty() && !beta.is_zero() : reads_inputs());
  }
  constexpr bool operator==(const Gemm&) const = default;
};

struct Case : Gemm, ExecutionOptions {
  constexpr bool operator==(const Case&) const = default;
};

}  // namespace gemmcheck
