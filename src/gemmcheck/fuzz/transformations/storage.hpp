// Equivalent memory layouts of the same operands. A variant holds op(A) and op(B), so changing only
// the transpose flag stores them transposed or conjugated.
#pragma once

#include "fuzz/transformations/definition.hpp"

namespace gemmcheck::fuzz {

// C^T = op(B)^T op(A)^T, and a matrix's memory is its transpose's in the other layout.
struct SwapLayout : ParameterlessTransformation {
  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    return check_requirements({{variant.logical_call.share == 1 && variant.logical_call.share2 == 1,
                                "only A can be shared"},
                               {variant.logical_call.experts == 0, "only A can hold experts"}});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    Case& logical_call = variant.logical_call;
    logical_call.layout =
        logical_call.layout == MatrixLayout::col ? MatrixLayout::row : MatrixLayout::col;
    std::swap(logical_call.m, logical_call.n);
    std::swap(logical_call.a, logical_call.b);
    std::swap(logical_call.type.a_format, logical_call.type.b_format);
    std::swap(variant.magnitudes.a, variant.magnitudes.b);
    logical_call.bias = logical_call.bias == BiasMode::m   ? BiasMode::n
                        : logical_call.bias == BiasMode::n ? BiasMode::m
                                                           : BiasMode::none;
    std::swap(variant.get_operand(OperandRole::a), variant.get_operand(OperandRole::b));
    std::swap(variant.scales[OperandRole::a], variant.scales[OperandRole::b]);
    for (DenseMatrix& matrix : variant.operands) {
      matrix = transpose_matrix(matrix);
    }
    variant.expected = transpose_matrix(variant.expected);
  }
};

// The parameter of a transformation that changes how A or B is stored.
struct InputTransformation {
  OperandRole operand;

  void visit_parameters(auto visit) { visit("operand", operand, kAOrB); }

  static InputTransformation propose_arguments(const MetamorphicVariant& /*variant*/,
                                               RandomGenerator& random) {
    return {draw_argument<OperandRole>(kAOrB, random)};
  }
};

// n becomes t; t and c become n.
struct StoreTransposed : InputTransformation {
  void transform_variant(MetamorphicVariant& variant) const {
    const Gemm before = variant.logical_call;
    TransposeMode& flag = variant.logical_call.get_operand(operand).transpose;
    flag = flag == TransposeMode::n ? TransposeMode::t : TransposeMode::n;
    recompute_strides(variant.logical_call, before);
  }
};

// Swaps t and c. BLAS has no flag for conjugation without transposition.
struct StoreConjugated : InputTransformation {
  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    return check_requirements({{is_complex(variant.logical_call.type), "the type is real"},
                               require_transposed(variant.logical_call.get_operand(operand))});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    flip_conjugation(variant.logical_call.get_operand(operand));
  }
};

struct IncreaseLeadingDimension {
  OperandRole operand;
  Index increment;

  void visit_parameters(auto visit) {
    visit("operand", operand, kAnyOperand);
    visit("by", increment, ParameterDomain{1, 4096});
  }

  static IncreaseLeadingDimension propose_arguments(const MetamorphicVariant& variant,
                                                    RandomGenerator& random) {
    const auto operand = draw_argument<OperandRole>(kAnyOperand, random);
    return {operand, draw_size_increment(variant.logical_call.get_operand(operand).ld, random)};
  }

  void transform_variant(MetamorphicVariant& variant) const {
    const Gemm before = variant.logical_call;
    variant.logical_call.get_operand(operand).ld += increment;
    recompute_strides(variant.logical_call, before);
  }
};

struct ShiftOffset {
  OperandRole operand;
  Index offset;

  void visit_parameters(auto visit) {
    visit("operand", operand, kAnyOperand);
    visit("to", offset, ParameterDomain{0, 1 << 20});
  }

  static ShiftOffset propose_arguments(const MetamorphicVariant& variant, RandomGenerator& random) {
    const auto operand = draw_argument<OperandRole>(kAnyOperand, random);
    return {operand, random.choose_element<Index>(
                         {0, random.draw_integer(1, 40), 16 * random.draw_integer(1, 16),
                          get_guard_aligned_offset(variant.logical_call, operand)})};
  }

  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    return check_requirements({{variant.logical_call.get_operand(operand).offset != offset,
                                "the offset already equals `to`"}});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    variant.logical_call.get_operand(operand).offset = offset;
  }
};

// Moves A, B and C into one buffer.
struct ShareBuffer : ParameterlessTransformation {
  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    return check_requirements({{variant.logical_call.placement != MemoryPlacement::shared,
                                "the operands already share one buffer"}});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    variant.logical_call.placement = MemoryPlacement::shared;
  }
};

}  // namespace gemmcheck::fuzz
