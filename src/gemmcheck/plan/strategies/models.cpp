// Strategies for neural-network workloads: narrow formats, reduced-precision arithmetic and GEMV.
#include "case/comparison_mode.hpp"
#include "case/geometry.hpp"
#include "plan/paths.hpp"
#include "plan/strategies/strategies.hpp"

namespace gemmcheck {
namespace {

// The seed selects the input and exponent of subnormal data, and the scales of codes.
constexpr Index kFormatSeeds = 16;

// Adds `test_case` with `data`, `scale` and `seed` if it is then valid and exact; returns whether
// so.
bool try_add_exact_case(GenerationStrategy& strategy, Case test_case, DataKind data,
                        ScaleMode scale, Index seed) {
  std::tie(test_case.data, test_case.scale, test_case.seed) = std::tie(data, scale, seed);
  const ArithmeticModel arithmetic = strategy.capabilities.get_arithmetic(test_case.type);
  const auto is_compared_exactly = [&] {
    return !validate_case(test_case) &&
           select_comparison_mode(test_case, arithmetic) == ComparisonMode::exact;
  };
  // With large codes, only a few terms may fit in the exact range.
  if (is_generated_as_bytes(test_case, data, OperandRole::a) && !is_compared_exactly()) {
    test_case = make_sparse_case(test_case, arithmetic).value_or(test_case);
    test_case.scale = scale;
  }
  const bool is_exact = is_compared_exactly();
  if (is_exact) {
    strategy.add_generated_case(test_case);
  }
  return is_exact;
}

// Adds one small exact case with `data`, `scale` and `seed`, if one of kDrawsPerCase draws
// succeeds.
void add_exact_case(GenerationStrategy& strategy, CaseConstraints constraints, DataKind data,
                    ScaleMode scale, Index seed) {
  constexpr int kDrawsPerCase = 8;
  for (int attempt = 0; attempt < kDrawsPerCase; ++attempt) {
    // A small k leaves the most mantissa bits for the data.
    constraints.sizes = {{{4, 40}, {4, 40}, {1, attempt % 2 == 0 ? 64 : 8}}};
    const std::optional<Case> test_case = strategy.generator.draw_constrained_case(constraints);
    if (!test_case || try_add_exact_case(strategy, *test_case, data, scale, seed)) {
      return;
    }
  }
}

}  // namespace

void add_format_cases(GenerationStrategy& strategy) {
  std::vector<CaseConstraints> constraint_sets =
      ForcedPathSet(strategy.capabilities, strategy.tier != Tier::short_).get_constraint_sets();
  for (const GemmType type : strategy.capabilities.interface.get_available_types()) {
    constraint_sets.push_back({.type = type});
  }
  for (const CaseConstraints& constraints : constraint_sets) {
    const GemmType type = *constraints.type;
    const DataKind full_range_data = select_widest_exact_data(type, strategy.capabilities.numerics);
    // A forced path shares most of its conversion code with the other paths.
    for (Index seed = 0; seed < (constraints.path.empty() ? kFormatSeeds : 2); ++seed) {
      if (find_subnormal_input({{.type = type}, {}})) {
        add_exact_case(strategy, constraints, DataKind::exact, ScaleMode::subnormal, seed);
        add_exact_case(strategy, constraints, full_range_data, ScaleMode::subnormal, seed);
      }
      if (!is_floating(type)) {
        add_exact_case(strategy, constraints, full_range_data, ScaleMode::none, seed);
      }
    }
  }
}

void add_precision_cases(GenerationStrategy& strategy) {
  const ClosedInterval cube{128, 144};
  const ClosedInterval tiles{64, 72};
  const ClosedInterval large_k{2048, 2112};
  const ClosedInterval weights{1024, 1056};
  const ClosedInterval columns{1, 4};
  for (const GemmType type : strategy.capabilities.interface.get_available_types()) {
    // Returns the untransposed and the transposed flag. Real-type kernels usually support t but not
    // c.
    const auto select_transposes = [&](const std::vector<TransposeMode>& supported) {
      const bool supports_t =
          !is_complex(type) && std::ranges::contains(supported, TransposeMode::t);
      return std::array{supported.front(), supports_t ? TransposeMode::t : supported.back()};
    };
    const std::array a_transposes = select_transposes(strategy.capabilities.interface.transa);
    const std::array b_transposes = select_transposes(strategy.capabilities.interface.transb);
    const auto add = [&](CaseConstraints constraints, DataKind data, ScaleMode scale) {
      constraints.type = type;
      constraints.alpha = strategy.capabilities.interface.fixed_alpha.value_or(
          Scalar{1, 0});  // leaves the most mantissa bits
      if (const std::optional<Case> test_case =
              strategy.generator.draw_constrained_case(constraints)) {
        try_add_exact_case(strategy, *test_case, data, scale,
                           strategy.random.draw_integer(0, kFormatSeeds - 1));
      }
    };
    const DataKind full_range_data = select_widest_exact_data(type, strategy.capabilities.numerics);
    for (std::size_t choice = 0; choice < 2; ++choice) {
      for (const ScaleMode scale : {ScaleMode::up, ScaleMode::down, ScaleMode::graded}) {
        // In a narrow type, wide data has no headroom for scaling, and exact data none for this k.
        add({.sizes = {cube, cube, cube},
             .transa = a_transposes[choice],
             .transb = b_transposes[choice]},
            get_precision(type.c_format).epsilon > FLT_EPSILON ? DataKind::sparse : full_range_data,
            scale);
      }
      if (is_complex(type)) {
        continue;  // complex types cost four times as much, and models do not use them
      }
      for (const TransposeMode transb : b_transposes) {
        add({.sizes = {tiles, tiles, large_k},
             .layout = strategy.capabilities.interface.layouts.front(),
             .transa = a_transposes[choice],
             .transb = transb},
            full_range_data, ScaleMode::none);
      }
      add({.sizes = choice == 0 ? SizeRanges{weights, columns, weights}
                                : SizeRanges{columns, weights, weights},
           .layout = strategy.capabilities.interface.layouts.front()},
          full_range_data, ScaleMode::none);
    }
    const Scalar inexact{0.1, is_complex(type) ? -0.9 : 0};
    strategy.add_generated_case({.sizes = make_exact_sizes({5, 4, 0}),
                                 .type = type,
                                 .beta = inexact,
                                 .data = DataKind::real},
                                1);
    strategy.add_generated_case({.sizes = make_exact_sizes({5, 4, 3}),
                                 .type = type,
                                 .alpha = Scalar{},
                                 .beta = inexact,
                                 .data = DataKind::real},
                                1);
  }
}

void add_gemv_cases(GenerationStrategy& strategy) {
  // Dispatch code treats weights as large from kLargeSizeThreshold. No tile divides an odd size.
  const auto draw_odd_size = [&] {
    return strategy.random.draw_integer(kLargeSizeThreshold, 2 * kLargeSizeThreshold + 64) | 1;
  };
  const auto draw_aligned_size = [&] {
    return kLargeSizeThreshold + 128 * strategy.random.draw_integer(0, 4);
  };
  const auto draw_small_aligned_size = [&] { return 64 * strategy.random.draw_integer(1, 4); };
  const std::vector<GemmType> types = strategy.capabilities.interface.get_available_types();
  const auto count =
      std::max<std::size_t>(12, 3 * types.size()) * (1 + get_tier_index(strategy.tier));
  for (std::size_t iteration = 0; iteration < count && !types.empty(); ++iteration) {
    const GemmType type = types[iteration % types.size()];
    const std::size_t round = iteration / types.size();
    const bool is_column = round % 3 != 2;
    const auto make_gemv_sizes = [&](Index rows, Index k) {
      return make_exact_sizes(is_column ? Shape{rows, 1, k} : Shape{1, rows, k});
    };
    strategy.add_generated_case(
        {.sizes = make_gemv_sizes(draw_odd_size(),
                                  round % 2 == 0 ? draw_aligned_size() : draw_odd_size()),
         .type = type,
         .storage = round % 4 < 2 ? StorageConstraint::packed : StorageConstraint::simple},
        1);
    std::optional<Case> batch = strategy.generator.draw_constrained_case(
        {.sizes = make_gemv_sizes(draw_small_aligned_size(), draw_small_aligned_size()),
         .batch = {2, 8},
         .type = type,
         .storage = round % 2 == 0 ? StorageConstraint::packed : StorageConstraint::simple});
    if (batch) {
      OperandStorage& weights = batch->get_operand(is_column ? OperandRole::a : OperandRole::b);
      weights.stride = weights.stride2 = 0;
      strategy.add_generated_case(*batch);
    }
  }
}

void add_grouped_batch_cases(GenerationStrategy& strategy) {
  const ClosedInterval small{2, 24};
  const ClosedInterval tiles{64, 136};
  const std::array<SizeRanges, 4> shapes{
      {{small, {1}, small}, {tiles, {1}, tiles}, {small, small, small}, {tiles, tiles, small}}};
  for (const BatchShape& batch_shape : kDistinctBatchShapes) {
    for (const SizeRanges& sizes : shapes) {
      for (const StorageConstraint storage : {StorageConstraint::packed, StorageConstraint::simple,
                                              StorageConstraint::unrestricted}) {
        strategy.add_generated_case({.sizes = sizes,
                                     .batch_shape = batch_shape,
                                     .storage = storage,
                                     .max_seconds = strategy.budget.max_case_seconds},
                                    strategy.budget.draw_count);
      }
    }
  }
}

void add_expert_cases(GenerationStrategy& strategy) {
  const GemmInterface& interface = strategy.capabilities.interface;
  if (!interface.supports_experts()) {
    return;
  }
  // The experts, those that a token uses, and the tokens. Kernels group an expert's products in
  // tiles of up to 64, and may keep an id in 8 or 16 bits.
  constexpr std::array<Index, 3> kRoutings[] = {
      {3, 1, 2},  {4, 2, 1},  {5, 2, 3},   {8, 2, 7},  {1, 1, 33},  {2, 1, 64},  {2, 1, 65},
      {3, 2, 67}, {16, 4, 5}, {32, 4, 33}, {64, 8, 1}, {128, 8, 3}, {257, 3, 2}, {65'537, 3, 2}};
  const ClosedInterval small{2, 24};
  const ClosedInterval tiles{64, 136};
  const std::array<SizeRanges, 4> shapes{{make_exact_sizes({2, 1, 2}),
                                          {small, {1}, small},
                                          {tiles, {1}, tiles},
                                          {small, small, small}}};
  const bool has_two_dimensions =
      interface.can_vary_field(FieldId::batch) && interface.can_vary_field(FieldId::batch2);
  for (const auto& [experts, batch, batch2] : kRoutings) {
    for (const SizeRanges& sizes : shapes) {
      for (const StorageConstraint storage :
           {StorageConstraint::packed, StorageConstraint::unrestricted}) {
        CaseConstraints constraints{.sizes = sizes,
                                    .batch = {interface.batched_types.empty() ? 1 : batch * batch2},
                                    .experts = experts,
                                    .storage = storage,
                                    .max_seconds = strategy.budget.max_case_seconds};
        if (has_two_dimensions) {
          constraints.batch_shape = {.batch = batch, .share = 1, .batch2 = batch2, .share2 = 1};
        }
        strategy.add_generated_case(constraints, strategy.budget.draw_count);
      }
    }
  }
}

}  // namespace gemmcheck
