// Equivalent call sequences on the same memory. A sub-call's operands are adjacent to live data
// instead of padding, and consecutive similar calls expose state that an implementation retains.
#pragma once

#include <algorithm>

#include "fuzz/transformations/definition.hpp"

namespace gemmcheck::fuzz {

inline Index draw_call_index(const MetamorphicVariant& variant, RandomGenerator& random) {
  return random.draw_integer(0, variant.get_call_count() - 1);
}

// Splits one call in two at `index` of `dimension`. When splitting k, the second call accumulates
// onto the result of the first.
struct SplitCall {
  Index call;
  GemmDimension dimension;
  Index index;

  void visit_parameters(auto visit) {
    visit("call", call, kAnyCall);
    visit("along", dimension, kAnyDimension);
    visit("at", index, ParameterDomain{1, kMaxIndex});
  }

  static SplitCall propose_arguments(const MetamorphicVariant& variant, RandomGenerator& random) {
    const Index call = draw_call_index(variant, random);
    const auto dimension = draw_argument<GemmDimension>(kAnyDimension, random);
    const Index size = variant.get_call(call).*get_size_member(dimension);
    const Index tile = random.choose_element({1, 1, 8, 16});
    return {call, dimension, tile * random.draw_integer(1, std::max<Index>(1, (size - 1) / tile))};
  }

  // A final call that is a no-op need not return an event that depends on the preceding calls.
  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    const Gemm& gemm = variant.get_call(call);
    return check_requirements(
        {{index < gemm.*get_size_member(dimension), "`at` must be less than the size of `along`"},
         {dimension != GemmDimension::k || gemm.reads_inputs(), "A and B are not read"}});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    Gemm first = variant.get_call(call);
    Gemm second = first;
    for (const OperandRole role : kMatrices) {
      second.get_operand(role).offset += index * get_dimension_stride(first, role, dimension);
    }
    first.*get_size_member(dimension) = index;
    second.*get_size_member(dimension) -= index;
    second.beta = dimension == GemmDimension::k ? Scalar{1, 0} : first.beta;
    variant.replace_call(call, {first, second});
  }
};

// Replaces a batched call with one call per product.
struct UnbatchCall {
  Index call;

  void visit_parameters(auto visit) { visit("call", call, kAnyCall); }

  static UnbatchCall propose_arguments(const MetamorphicVariant& variant, RandomGenerator& random) {
    return {draw_call_index(variant, random)};
  }

  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    return check_requirements(
        {{variant.get_call(call).get_product_count() > 1, "the call is not batched"},
         {variant.logical_call.experts == 0, "the ids belong to the entire batch"}});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    const Gemm& batch = variant.get_call(call);
    Gemm single = batch;
    single.batch = single.batch2 = single.share = single.share2 = 1;
    std::vector<Gemm> singles;
    for (Index product = 0; product < batch.get_product_count(); ++product) {
      for (const OperandRole role : kMatrices) {
        const OperandStorage& operand = batch.get_operand(role);
        single.get_operand(role) = {operand.transpose, operand.ld,
                                    get_geometry(batch, role).get_product_offset(product)};
      }
      singles.push_back(single);
    }
    variant.replace_call(call, singles);
  }
};

// Replaces a single call with a batch of `count` equal panels of C, which share the other input.
// Panels that split C's contiguous dimension are interleaved in memory.
struct BatchCall {
  Index call;
  GemmDimension dimension;
  Index count;

  void visit_parameters(auto visit) {
    visit("call", call, kAnyCall);
    visit("along", dimension, kMOrN);
    visit("count", count, ParameterDomain{2, kMaxCalls});
  }

  static BatchCall propose_arguments(const MetamorphicVariant& variant, RandomGenerator& random) {
    return {draw_call_index(variant, random), draw_argument<GemmDimension>(kMOrN, random),
            random.choose_element({2, 2, 3, 4})};
  }

  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    const Gemm& gemm = variant.get_call(call);
    return check_requirements({{gemm.get_product_count() == 1, "the call is already batched"},
                               {gemm.experts == 0, "the panels would need ids of their own"},
                               {!gemm.is_empty(), "the call is empty"},
                               {gemm.*get_size_member(dimension) % count == 0,
                                "`count` does not divide the size of `along`"}});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    Gemm batch = variant.get_call(call);
    batch.batch = count;
    const Index panel = batch.*get_size_member(dimension) /= count;
    for (const OperandRole role : kMatrices) {
      batch.get_operand(role).stride = panel * get_dimension_stride(batch, role, dimension);
    }
    variant.replace_call(call, {batch});
  }
};

// For real types, transposes t and c are equivalent.
struct ConjugateReal {
  Index call;
  OperandRole operand;

  void visit_parameters(auto visit) {
    visit("call", call, kAnyCall);
    visit("operand", operand, kAOrB);
  }

  static ConjugateReal propose_arguments(const MetamorphicVariant& variant,
                                         RandomGenerator& random) {
    return {draw_call_index(variant, random), draw_argument<OperandRole>(kAOrB, random)};
  }

  PreconditionError check_precondition(const MetamorphicVariant& variant) const {
    return check_requirements({{!is_complex(variant.logical_call.type), "the type is complex"},
                               require_transposed(variant.get_call(call).get_operand(operand))});
  }

  void transform_variant(MetamorphicVariant& variant) const {
    flip_conjugation(variant.get_call(call).get_operand(operand));
  }
};

}  // namespace gemmcheck::fuzz
