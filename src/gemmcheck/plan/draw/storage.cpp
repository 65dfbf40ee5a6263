#include <algorithm>
#include <bit>

#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "plan/draw/context.hpp"

namespace gemmcheck {
namespace {

// The alignment of an ld or offset. The widest vectors in public kernels have 8 or 16 elements.
enum class AlignmentClass { minimal, odd, even, aligned, power_of_two };
constexpr Index kVectorWidth = 8;

// Fast paths require all lds or all offsets to be aligned, so A, B and C sometimes share one class.
constexpr int kCommonAlignmentPercent = 40;
constexpr WeightedChoice<AlignmentClass> kCommonAlignmentWeights[] = {
    {AlignmentClass::minimal, 6},
    {AlignmentClass::aligned, 2},
    {AlignmentClass::power_of_two, 1},
    {AlignmentClass::odd, 1}};
constexpr WeightedChoice<AlignmentClass> kOperandAlignmentWeights[] = {
    {AlignmentClass::minimal, 3},
    {AlignmentClass::odd, 4},
    {AlignmentClass::even, 1},
    {AlignmentClass::aligned, 1},
    {AlignmentClass::power_of_two, 1}};

// The maximum padding of an ld or stride, and the maximum of a small offset.
constexpr Index kMaxPadding = 9;
constexpr Index kMaxSmallOffset = 41;

// The percentage of offsets in guarded buffers that make the operand end at the guard page.
constexpr int kPageEndPercent = 60;

enum class BatchLayout { packed, padded, broadcast, interleaved, overlapping };

constexpr WeightedChoice<BatchLayout> kSimpleBatchLayouts[] = {
    {BatchLayout::packed, 1}, {BatchLayout::padded, 1}, {BatchLayout::broadcast, 1}};
constexpr WeightedChoice<BatchLayout> kUnrestrictedBatchLayouts[] = {{BatchLayout::packed, 5},
                                                                     {BatchLayout::padded, 5},
                                                                     {BatchLayout::broadcast, 4},
                                                                     {BatchLayout::interleaved, 4},
                                                                     {BatchLayout::overlapping, 2}};

constexpr WeightedChoice<MemoryPlacement> kSimplePlacements[] = {{MemoryPlacement::guarded, 3},
                                                                 {MemoryPlacement::tight, 1},
                                                                 {MemoryPlacement::roomy, 1},
                                                                 {MemoryPlacement::shared, 1}};
constexpr WeightedChoice<MemoryPlacement> kUnrestrictedPlacements[] = {
    {MemoryPlacement::guarded, 9}, {MemoryPlacement::tight, 3},   {MemoryPlacement::roomy, 2},
    {MemoryPlacement::shared, 2},  {MemoryPlacement::aliased, 2}, {MemoryPlacement::blocks, 2}};

// The percentage of cases in which A and B alias one matrix, where the ranges allow m = n.
constexpr int kSameMatrixPercent = 12;

// Returns `minimum` for AlignmentClass::minimal, and otherwise a slightly larger random value with
// that alignment. At most `max_padding` is added before rounding up.
Index draw_aligned_value(Index minimum, Index max_padding, AlignmentClass alignment,
                         RandomGenerator& random) {
  const Index start = minimum + random.draw_integer(1, max_padding);
  switch (alignment) {
    case AlignmentClass::minimal: break;
    case AlignmentClass::odd: return start | 1;
    case AlignmentClass::even:
      return round_up(start, 2) + (round_up(start, 2) % kVectorWidth == 0 ? 2 : 0);
    case AlignmentClass::aligned:
      return round_up(minimum + 1, kVectorWidth << random.draw_integer(0, 2));
    case AlignmentClass::power_of_two:
      return static_cast<Index>(
          std::bit_ceil(static_cast<std::uint64_t>(std::max(start, kVectorWidth))));
  }
  return minimum;
}

std::array<AlignmentClass, 3> choose_alignments(DrawContext& context,
                                                const std::array<FieldId, 3>& variables) {
  auto& [constraints, capabilities, random, test_case] = context;
  const bool is_common = random.draw_bool(kCommonAlignmentPercent);
  const AlignmentClass common = random.choose_weighted(kCommonAlignmentWeights);
  std::array<AlignmentClass, 3> alignments{};
  for (std::size_t index = 0; index < alignments.size(); ++index) {
    alignments[index] = !capabilities.interface.can_vary_field(variables[index]) ||
                                constraints.storage == StorageConstraint::packed
                            ? AlignmentClass::minimal
                        : constraints.storage == StorageConstraint::unaligned ? AlignmentClass::odd
                        : is_common ? common
                                    : random.choose_weighted(kOperandAlignmentWeights);
  }
  return alignments;
}

void choose_lds_and_offsets(DrawContext& context) {
  // Large power-of-two lds cause cache aliasing, so some kernels special-case them. They are cheap
  // to test when there are few lines.
  constexpr Index kMaxLinesForLargeLd = 32;
  constexpr std::array<Index, 5> kMinPowerOfTwoLds{0, 0, 0, 256, 1024};
  auto& [constraints, capabilities, random, test_case] = context;
  const auto lds = choose_alignments(context, kLds);
  const auto offsets = choose_alignments(context, kOffsets);
  for (std::size_t index = 0; index < kMatrices.size(); ++index) {
    const OperandGeometry shape = get_geometry(test_case, kMatrices[index]);
    OperandStorage& operand = test_case.get_operand(kMatrices[index]);
    operand.ld = draw_aligned_value(shape.get_min_ld(), kMaxPadding, lds[index], random);
    if (lds[index] == AlignmentClass::power_of_two &&
        shape.get_line_count() <= kMaxLinesForLargeLd) {
      operand.ld = std::max(operand.ld, random.choose_element(kMinPowerOfTwoLds));
    }
    operand.offset = draw_aligned_value(0, kMaxSmallOffset, offsets[index], random);
  }
}

void choose_stride(DrawContext& context, OperandRole role, BatchLayout batch_layout) {
  auto& [constraints, capabilities, random, test_case] = context;
  const OperandGeometry shape = get_geometry(test_case, role);
  OperandStorage& operand = test_case.get_operand(role);
  const Index padding = random.draw_bool(50) ? random.draw_integer(1, kMaxPadding) : 0;
  const bool can_overlap = role != OperandRole::c && !test_case.is_indexed(role);
  operand.stride = shape.get_packed_stride();
  if (batch_layout == BatchLayout::padded) {
    operand.stride += random.draw_integer(1, kMaxPadding);
  } else if (batch_layout == BatchLayout::broadcast) {
    operand.stride = can_overlap ? 0 : operand.stride + padding;
  } else if (batch_layout == BatchLayout::interleaved &&
             capabilities.interface.can_vary_field(get_operand_field(kLds, role))) {
    operand.stride = shape.get_min_ld() + padding;
    operand.ld += (get_geometry(test_case, role).matrix_count1 - 1) * operand.stride;
  } else if (batch_layout == BatchLayout::overlapping && can_overlap) {
    // A sliding window that advances by one element, one line or half of its span.
    operand.stride = random.choose_element({Index{1}, operand.ld, (shape.get_span() + 1) / 2});
  }
}

void choose_stride2(DrawContext& context, OperandRole role) {
  auto& [constraints, capabilities, random, test_case] = context;
  const OperandGeometry shape = get_geometry(test_case, role);
  const bool can_vary = capabilities.interface.can_vary_field(get_operand_field(kStrides2, role)) &&
                        constraints.storage != StorageConstraint::packed;
  const BatchLayout batch_layout =
      can_vary ? random.choose_weighted(kSimpleBatchLayouts) : BatchLayout::packed;
  // A gap of complete lines preserves the alignment of the ld.
  const Index gap =
      batch_layout == BatchLayout::packed
          ? 0
          : random.choose_element({shape.operand.ld, random.draw_integer(1, kMaxPadding)});
  test_case.get_operand(role).stride2 =
      batch_layout == BatchLayout::broadcast && role != OperandRole::c
          ? 0
          : shape.get_packed_stride2() + gap;
}

// Draws one batch layout for the case. Each operand then either uses it or stays packed.
void choose_strides(DrawContext& context) {
  constexpr int kUseLayoutPercent = 67;
  auto& [constraints, capabilities, random, test_case] = context;
  const BatchLayout batch_layout =
      constraints.storage == StorageConstraint::packed ? BatchLayout::packed
      : context.is_unrestricted() ? random.choose_weighted(kUnrestrictedBatchLayouts)
                                  : random.choose_weighted(kSimpleBatchLayouts);
  for (const OperandRole role : kMatrices) {
    if (!test_case.has_stride(role)) {
      continue;
    }
    const bool uses_layout =
        capabilities.interface.can_vary_field(get_operand_field(kStrides, role)) &&
        random.draw_bool(kUseLayoutPercent);
    // Without stride2, the second batch dimension requires consecutive matrices in the first.
    const bool is_flat = test_case.has_stride2(role) &&
                         !capabilities.interface.can_vary_field(get_operand_field(kStrides2, role));
    const bool is_possible = !is_flat || batch_layout == BatchLayout::padded;
    choose_stride(context, role, uses_layout && is_possible ? batch_layout : BatchLayout::packed);
    if (test_case.has_stride2(role)) {
      choose_stride2(context, role);
    }
  }
}

// Arranges A, B and C as blocks of one matrix, as in an LU trailing update. One input occupies the
// lines before C's, and the other the start of C's lines. With lines as columns:
//
//   .           top_input
//   left_input  C
void arrange_blocks(DrawContext& context) {
  auto& [constraints, capabilities, random, test_case] = context;
  const auto [top_input, left_input] = random.draw_bool(50)
                                           ? std::pair(OperandRole::a, OperandRole::b)
                                           : std::pair(OperandRole::b, OperandRole::a);
  const auto get_line_length = [&](OperandRole role) {
    return get_geometry(context.test_case, role).get_min_ld();
  };
  const Index padding = test_case.c.ld - get_line_length(OperandRole::c);
  const Index ld = get_line_length(top_input) +
                   std::max(get_line_length(left_input), get_line_length(OperandRole::c)) + padding;
  const Index start = test_case.a.offset;
  const Index skipped = ld * get_geometry(test_case, left_input).get_line_count();
  test_case.a.ld = test_case.b.ld = test_case.c.ld = ld;
  test_case.get_operand(left_input).offset = start + get_line_length(top_input);
  test_case.get_operand(top_input).offset = start + skipped;
  test_case.c.offset = start + skipped + get_line_length(top_input);
}

// Sets up A A^T or A^T A, or A A for a square A. Returns false if the constraints exclude it.
bool try_match_input_shapes(DrawContext& context) {
  auto& [constraints, capabilities, random, test_case] = context;
  const bool is_untransposed = test_case.a.transpose == TransposeMode::n;
  const TransposeMode opposite =
      is_untransposed
          ? random.choose_element({TransposeMode::t, capabilities.interface.transb.back()})
          : TransposeMode::n;
  const TransposeMode transb = test_case.k == test_case.m ? test_case.b.transpose : opposite;
  if (!constraints.sizes[1].contains(test_case.m) || constraints.transb ||
      !std::ranges::contains(capabilities.interface.transb, transb)) {
    return false;
  }
  test_case.n = test_case.m;
  test_case.b.transpose = transb;
  return true;
}

}  // namespace

void choose_storage(DrawContext& context) {
  auto& [constraints, capabilities, random, test_case] = context;
  const bool can_alias = context.is_unrestricted() && test_case.experts == 0;
  const bool is_same_matrix = can_alias && test_case.type.a_format == test_case.type.b_format &&
                              random.draw_bool(kSameMatrixPercent) &&
                              try_match_input_shapes(context);
  test_case.placement = is_same_matrix ? MemoryPlacement::aliased
                        : can_alias    ? random.choose_weighted(kUnrestrictedPlacements)
                                       : random.choose_weighted(kSimplePlacements);
  choose_lds_and_offsets(context);
  if (test_case.has_stride(OperandRole::a)) {
    choose_strides(context);
  }
  if (is_same_matrix) {
    test_case.b = {test_case.b.transpose, test_case.a.ld, test_case.a.offset, test_case.a.stride,
                   test_case.a.stride2};
  }
  if (test_case.placement == MemoryPlacement::blocks) {
    if (test_case.get_product_count() > 1) {
      test_case.placement = MemoryPlacement::guarded;
    } else {
      arrange_blocks(context);
    }
  }
  for (const OperandRole role : kMatrices) {
    Index& offset = test_case.get_operand(role).offset;
    if (test_case.placement == MemoryPlacement::guarded &&
        constraints.storage != StorageConstraint::unaligned && offset != 0 &&
        random.draw_bool(kPageEndPercent)) {
      offset = get_guard_aligned_offset(test_case, role);
    }
  }
}

void permute_batch(DrawContext& context) {
  constexpr int kPermutedPercent = 30;  // of the operands
  auto& [constraints, capabilities, random, test_case] = context;
  if (!capabilities.interface.supports_grouped_batches || test_case.get_product_count() == 1 ||
      constraints.storage == StorageConstraint::packed) {
    return;
  }
  for (const OperandRole role : kMatrices) {
    const OperandGeometry shape = get_geometry(test_case, role);
    if (!random.draw_bool(kPermutedPercent) || shape.is_empty() || !shape.has_disjoint_matrices() ||
        shape.is_interleaved()) {
      continue;
    }
    Case permuted = test_case;
    OperandStorage& operand = permuted.get_operand(role);
    std::array axes{std::pair(&operand.ld, shape.get_line_count()),
                    std::pair(&operand.stride, shape.matrix_count1),
                    std::pair(&operand.stride2, shape.matrix_count2)};
    random.shuffle_elements(axes);
    // Every stride is a multiple of the original ld, and so preserves its alignment.
    Index next = shape.operand.ld;
    for (const auto& [step, count] : axes) {
      *step = *step == 0 ? 0 : next;
      next *= count;
    }
    if (operand.offset != 0 && operand.offset == get_guard_aligned_offset(test_case, role)) {
      operand.offset = get_guard_aligned_offset(permuted, role);
    }
    test_case = check_support(permuted, capabilities) ? test_case : permuted;
  }
}

}  // namespace gemmcheck
