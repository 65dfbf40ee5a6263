// Strategies that take one size, ld, offset or stride beyond the range of the covering array.
#include <algorithm>

#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "plan/strategies/strategies.hpp"

namespace gemmcheck {
namespace {

// A fixed layout, for a size that is tested only once in each dimension. Row-major swaps m and n,
// so with random layouts the kernel might get that size twice as m and never as n. Successive tiers
// alternate between the layouts.
MatrixLayout get_tier_layout(const GenerationStrategy& strategy) {
  return strategy.capabilities.interface.layouts[get_tier_index(strategy.tier) %
                                                 strategy.capabilities.interface.layouts.size()];
}

enum class AddressParameter { ld, offset, stride, stride2 };

// Increases `parameter` so that operand `role` extends beyond `length` elements.
void extend_operand(Case& test_case, OperandRole role, AddressParameter parameter, Index length,
                    RandomGenerator& random) {
  OperandStorage& operand = test_case.get_operand(role);
  const Index extent = length + random.choose_element({0, 1, 3, 16});
  if (parameter == AddressParameter::ld) {
    // Either the ld itself is that large, or only its product with the last line's index is.
    const Index last_line = std::max<Index>(1, get_geometry(test_case, role).get_line_count() - 1);
    operand.ld = std::max(operand.ld, last_line <= 2 ? extent : extent / last_line + 1);
  } else if (parameter == AddressParameter::offset) {
    operand.offset = extent;
  } else if (parameter == AddressParameter::stride) {
    const Gemm before = test_case;
    operand.stride = std::max(operand.stride, extent);
    recompute_stride2(test_case, before, role);
  } else {
    operand.stride2 = std::max(operand.stride2, extent);
  }
}

void add_large_stride_case(GenerationStrategy& strategy, OperandRole role,
                           AddressParameter parameter, Index length, Index max_size) {
  constexpr int kStrideAttempts = 16;  // wider types may exceed the span limit
  const ClosedInterval sides{2, max_size};
  CaseConstraints constraints{
      .sizes = {sides, sides, sides},
      .batch = parameter == AddressParameter::stride ? ClosedInterval{2, 3} : ClosedInterval{1}};
  if (parameter == AddressParameter::stride2) {
    if (!strategy.capabilities.interface.can_vary_field(get_operand_field(kStrides2, role))) {
      return;
    }
    constraints.batch_shape = {.batch = 2, .share = 1, .batch2 = 2, .share2 = 1};
  }
  for (int attempt = 0; attempt < kStrideAttempts; ++attempt) {
    std::optional<Case> test_case = strategy.generator.draw_constrained_case(constraints);
    if (!test_case) {
      return;
    }
    extend_operand(*test_case, role, parameter, length, strategy.random);
    if (satisfy_constraints(*test_case, strategy.capabilities, strategy.random) &&
        get_max_buffer_bytes(*test_case) <= strategy.budget.max_span_bytes &&
        !get_skip_reason(*test_case, strategy.capabilities)) {
      return strategy.add_generated_case(*test_case);
    }
  }
}

// Adds a batch whose last matrix of operand `role` starts at `length` elements or just beyond. Its
// stride is a quarter of that, so it fits an integer type in which index * stride overflows.
void add_batch_overflow_case(GenerationStrategy& strategy, OperandRole role,
                             AddressParameter parameter, Index length) {
  constexpr Index kBatch = 5;
  constexpr int kTypeAttempts = 16;  // wider types may exceed the span limit
  // Holds 2^31 floats. Only the pages around the matrices are written.
  constexpr Index kMinSpanLimit = Index{9} << 30;
  const bool is_first_dimension = parameter == AddressParameter::stride;
  if (!strategy.capabilities.interface.can_vary_field(
          get_operand_field(is_first_dimension ? kStrides : kStrides2, role))) {
    return;
  }
  const ClosedInterval sides{2, 5};
  CaseConstraints constraints{.sizes = {sides, sides, sides},
                              .batch = {is_first_dimension ? kBatch : 1},
                              .storage = StorageConstraint::packed};
  if (!is_first_dimension) {
    constraints.batch_shape = {.batch = 1, .share = 1, .batch2 = kBatch, .share2 = 1};
  }
  constraints.experts = strategy.capabilities.interface.requires_experts() ? kBatch : 0;
  for (int attempt = 0; attempt < kTypeAttempts; ++attempt) {
    std::optional<Case> test_case = strategy.generator.draw_constrained_case(constraints);
    if (!test_case) {
      return;
    }
    extend_operand(*test_case, role, parameter, length / (kBatch - 1), strategy.random);
    if (satisfy_constraints(*test_case, strategy.capabilities, strategy.random) &&
        get_geometry(*test_case, role).get_buffer_length() > length &&
        get_max_buffer_bytes(*test_case) <=
            std::max(strategy.budget.max_span_bytes, kMinSpanLimit) &&
        !get_skip_reason(*test_case, strategy.capabilities)) {
      return strategy.add_generated_case(*test_case);
    }
  }
}

}  // namespace

void add_remainder_cases(GenerationStrategy& strategy) {
  // Two tiles of 64, the largest in common use, and a vector of 8. Sizes up to half of this get one
  // extra case.
  constexpr Index kCommonSizes = 2 * 64 + 8;
  for (Index size = 1; size <= strategy.budget.max_swept_size; ++size) {
    for (std::size_t dimension = 0; dimension < kSizes.size(); ++dimension) {
      const ClosedInterval others{2, 24};
      CaseConstraints constraints{.sizes = {others, others, others}};
      constraints.sizes[dimension] = {size};
      constraints.layout =
          size <= kCommonSizes ? std::nullopt : std::optional(get_tier_layout(strategy));
      strategy.add_generated_case(constraints,
                                  strategy.budget.draw_count + (size <= kCommonSizes / 2 ? 1 : 0));
    }
  }
}

void add_large_stride_cases(GenerationStrategy& strategy) {
  // Powers of two at which indexing tends to fail: a page (12), a short (15, 16), launch limits
  // (16, 20), a float's mantissa (23, 24), and a 32-bit byte or element count (27 to 32).
  constexpr int kPowers[] = {12, 15, 16, 20, 23, 24, 27, 28, 29, 30, 31, 32};
  for (const int power : kPowers) {
    for (const OperandRole role : kMatrices) {
      for (const AddressParameter parameter :
           {AddressParameter::ld, AddressParameter::offset, AddressParameter::stride,
            AddressParameter::stride2}) {
        add_large_stride_case(strategy, role, parameter, Index{1} << power,
                              2);  // two lines allow the largest ld
        for (int draw = 0; draw < strategy.budget.draw_count; ++draw) {
          add_large_stride_case(strategy, role, parameter, Index{1} << power, 5);
        }
      }
    }
  }
  if (strategy.tier == Tier::short_) {
    return;
  }
  // A 32-bit offset, signed or unsigned, overflows at one of these, whether it counts elements or
  // bytes.
  for (const int power : {28, 29, 30, 31, 32}) {
    for (const OperandRole role : kMatrices) {
      for (const AddressParameter parameter :
           {AddressParameter::stride, AddressParameter::stride2}) {
        add_batch_overflow_case(strategy, role, parameter, Index{1} << power);
      }
    }
  }
}

void add_large_dimension_cases(GenerationStrategy& strategy) {
  // Each power of two from 2^12 to 2^16, where a 16-bit counter overflows. Then one far larger
  // size, which exceeds every limit in between at the cost of a single case.
  const int powers[] = {12, 13, 14, 15, 16, strategy.budget.max_size_log2};
  const int types = static_cast<int>(strategy.capabilities.interface.get_available_types().size());
  for (const int power : powers) {
    const Index size = (Index{1} << power) + 1;
    const bool is_last = power == strategy.budget.max_size_log2;
    const ClosedInterval tiny = is_last ? ClosedInterval{1} : ClosedInterval{2, 3};
    for (std::size_t dimension = 0; dimension < kSizes.size(); ++dimension) {
      CaseConstraints constraints{
          .sizes = {tiny, tiny, tiny},
          .layout = get_tier_layout(strategy),
          .storage = StorageConstraint::packed,
          .max_seconds = (is_last ? 1.5 : 0.2) * strategy.budget.max_case_seconds};
      constraints.sizes[dimension] = {size};
      constraints.type = is_last ? strategy.get_primary_type() : std::nullopt;
      // Each type may have its own counter, and a signed short is the most likely narrow one.
      strategy.add_generated_case(constraints, power == 15
                                                   ? std::max(types, strategy.budget.draw_count)
                                               : is_last ? 1
                                                         : strategy.budget.draw_count);
    }
    if (!is_last) {
      strategy.add_generated_case({.sizes = make_exact_sizes({2, 1, 2}),
                                   .batch = {size},
                                   .storage = StorageConstraint::packed,
                                   .max_seconds = strategy.budget.max_case_seconds},
                                  1);
      for (const BatchShape& batch_shape :
           {BatchShape{size, size, 1, 1}, BatchShape{1, 1, size, 1}}) {
        strategy.add_generated_case({.sizes = make_exact_sizes({2, 1, 2}),
                                     .batch_shape = batch_shape,
                                     .storage = StorageConstraint::packed,
                                     .max_seconds = strategy.budget.max_case_seconds},
                                    1);
      }
    }
  }
}

void add_large_square_cases(GenerationStrategy& strategy) {
  // Includes everything that a path could omit: remainders, transposes, conjugation, lds and
  // offsets.
  const auto make_unaligned_cube = [&](Index side) {
    return CaseConstraints{.sizes = make_exact_sizes({side + 5, side + 2, side + 3}),
                           .transa = strategy.capabilities.interface.transa.back(),
                           .transb = strategy.capabilities.interface.transb.back(),
                           .storage = StorageConstraint::unaligned};
  };
  // The covering array has too few cases of this size to test precision and scalars in each type.
  for (const GemmType type : strategy.capabilities.interface.get_available_types()) {
    CaseConstraints constraints = make_unaligned_cube(kLargeSizeThreshold);
    constraints.type = type;
    constraints.alpha = strategy.capabilities.interface.fixed_alpha.value_or(Scalar{2, 0});
    constraints.beta = strategy.capabilities.interface.fixed_beta.value_or(Scalar{-1, 0});
    constraints.data = has_blocks(type) ? std::nullopt : std::optional(DataKind::wide);
    strategy.add_generated_case(constraints, 1);
  }
  for (Index side = 2 * kLargeSizeThreshold; side <= strategy.budget.max_cube_size; side *= 2) {
    // A tier's largest cube is expensive, so it gets one case, in the primary type.
    const bool is_largest = side == strategy.budget.max_cube_size;
    CaseConstraints constraints = make_unaligned_cube(side);
    constraints.type = is_largest ? strategy.get_primary_type() : std::nullopt;
    strategy.add_generated_case(constraints, 1);
    const ClosedInterval sides{side, side + side / 8};
    strategy.add_generated_case({.sizes = {sides, sides, sides},
                                 .storage = StorageConstraint::unrestricted,
                                 .max_seconds = 4 * strategy.budget.max_case_seconds},
                                is_largest ? 0 : 2 * strategy.budget.draw_count);
  }
}

}  // namespace gemmcheck
