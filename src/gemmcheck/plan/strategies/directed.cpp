// The strategy for directed data; see case/directed_data.hpp.
#include <algorithm>
#include <set>

#include "case/comparison_mode.hpp"
#include "case/directed_data.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "plan/paths.hpp"
#include "plan/strategies/strategies.hpp"

namespace gemmcheck {
namespace {

// Plans the cases of one type and path.
class DirectedPlanner {
 public:
  DirectedPlanner(GenerationStrategy& strategy, const CaseConstraints& constraints, GemmType type)
      : strategy_(strategy),
        constraints_(constraints),
        type_(type),
        arithmetic_(strategy.capabilities.get_arithmetic(type)),
        k_multiple_(strategy.capabilities.interface.get_size_multiples().k),
        block_length_(std::max(kPeakBlockLength, k_multiple_)) {}

  void add_small_cases() {
    for (const Index block_count : {1, 2}) {
      add_scale_sweeps(block_count);
      add_runs({16, 16, block_count * block_length_});
    }
    add_runs({8, 1, 2 * block_length_});
    add_remainder_runs({16, 16, kPeakBlockLength + 2});
    add_remainder_runs({16, 16, 2 * kPeakBlockLength - k_multiple_});
    for (const Shape shape : {Shape{32, 32, 64}, Shape{19, 13, 21}}) {
      add_rounding_cases(shape);
    }
  }

  // Full and partial tiles, GEMV and split-K often have separate conversions.
  void add_large_cases() {
    add_scale_sweeps(8 + 2 + 1);  // for a loop that is unrolled up to 8 times, and its remainder
    add_runs({64, 64, 64});
    add_remainder_runs({19, 13, 256 - k_multiple_});
    add_runs({9, 9, 4096});
    for (const Shape shape : {Shape{128, 128, 64}, Shape{131, 67, 70}, Shape{512, 1, 512},
                              Shape{1, 512, 512}, Shape{16, 16, 4096}}) {
      add_rounding_cases(shape);
    }
  }

 private:
  std::optional<Case> draw_case(Shape shape, DataKind data) {
    CaseConstraints constraints = constraints_;
    constraints.sizes = make_exact_sizes(shape);
    constraints.alpha = strategy_.capabilities.interface.fixed_alpha.value_or(Scalar{1, 0});
    return strategy_.generator.draw_constrained_case(constraints).transform([&](Case test_case) {
      test_case.data = data;
      return test_case;
    });
  }

  bool can_run(Case test_case, Index seed) const {
    test_case.seed = seed;
    return !check_support(test_case, strategy_.capabilities) &&
           !could_overflow(test_case, arithmetic_);
  }

  void add_seeded_case(Case test_case, Index seed) {
    if (can_run(test_case, seed)) {
      test_case.seed = seed;
      strategy_.add_generated_case(test_case);
    }
  }

  // Covers every code in each of `block_count` blocks along k, which a kernel may decode
  // separately.
  void add_scale_sweeps(Index block_count) {
    const Index seeds_per_block = count_byte_scales(type_) * kSweepSeedsPerScale;
    for (Index scale = 0; scale < count_byte_scales(type_); ++scale) {
      Case first_case;
      first_case.type = type_;
      first_case.seed = scale * kSweepSeedsPerScale;
      const OperandRole role = get_scale_sweep(first_case).role;
      const Index format_length = get_format_info(type_.get_format(role)).block_length;
      Shape shape{16, 16, round_up(block_count * format_length, block_length_)};
      if (is_fp8(type_.get_format(role))) {
        // Leaves a remainder after vectors of any width, and has a sparse line for each k index.
        shape.k = round_up(13 * block_count, k_multiple_);
        (role == OperandRole::a ? shape.n : shape.m) = shape.k;
      }
      const std::optional<Case> test_case = draw_case(shape, DataKind::scales);
      if (!test_case || !planned_sweeps_.emplace(scale, test_case->k).second) {
        continue;
      }
      const Index swept_line_count = role == OperandRole::a ? test_case->m : test_case->n;
      const Index sparse_line_count = role == OperandRole::a ? test_case->n : test_case->m;
      // Each sparse line selects one block, so few lines need several sweeps.
      constexpr Index kMaxSweepCount = 16;
      const Index covered_block_count =
          std::min(test_case->k / format_length, kMaxSweepCount * sparse_line_count);
      for (Index block = 0; block < covered_block_count; block += sparse_line_count) {
        add_code_sweep(*test_case, first_case.seed + block * seeds_per_block,
                       std::min<Index>(kSweptCodeCount, swept_line_count));
      }
    }
  }

  // Covers every code that some supported case has, with few cases of `code_count` codes each.
  void add_code_sweep(const Case& test_case, Index first_seed, Index code_count) {
    // `next` is the seed of the first code that no case has yet.
    for (Index next = first_seed; next < first_seed + kSweepSeedsPerScale; ++next) {
      for (Index seed = next; seed > next - code_count && seed >= first_seed; --seed) {
        if (can_run(test_case, seed)) {
          add_seeded_case(test_case, seed);
          next = seed + code_count - 1;
          break;
        }
      }
    }
  }

  // The remainder of a vectorised loop over k often has narrower sums. Blocks have no remainder.
  void add_remainder_runs(Shape shape) {
    if (k_multiple_ < kPeakBlockLength && !has_blocks(type_) &&
        !is_quantising(arithmetic_.input_rounding)) {
      add_runs(shape);
    }
  }

  void add_runs(Shape shape) {
    if (is_floating(type_) && !is_quantising(arithmetic_.input_rounding)) {
      return;
    }
    std::optional<Case> test_case = draw_case(shape, DataKind::runs);
    if (!test_case) {
      return;
    }
    if (!can_run(*test_case, 0) && !strategy_.capabilities.interface.fixed_alpha) {
      test_case->alpha = {0x1p-8, 0};  // so that integer sums fit a half C
    }
    // Few lines have few of the patterns, and the seed selects which.
    constexpr Index kPatternCount = 8;
    const bool has_all_patterns = std::min(test_case->m, test_case->n) >= kPatternCount;
    const bool has_conditions_on_size = test_case->n < shape.n || test_case->m < shape.m;
    const Index seed_count =
        has_all_patterns ? 2 : (has_conditions_on_size ? 4 : 2) * kPatternCount;
    // Odd seeds differ only in the magnitude of a floating-point B.
    for (Index seed = 0; seed < seed_count; seed += is_floating(type_.b_format) ? 1 : 2) {
      add_seeded_case(*test_case, seed);
    }
  }

  void add_rounding_cases(Shape shape) {
    if (arithmetic_.rounding != RoundingMode::nearest) {
      return;
    }
    const auto is_narrowed = [&](ElementFormat format) {
      return is_floating(format) && get_precision(format).epsilon < arithmetic_.get_input_epsilon();
    };
    for (const auto& [data, is_needed] : {std::pair{DataKind::round_a, is_narrowed(type_.a_format)},
                                          {DataKind::round_b, is_narrowed(type_.b_format)},
                                          {DataKind::round_c, arithmetic_.narrows_result()}}) {
      if (const std::optional<Case> test_case = is_needed ? draw_case(shape, data) : std::nullopt) {
        // Six lines or seeds have each kind of value with both signs.
        constexpr Index kValueKindCount = 6;
        const Index line_count =
            get_directed_sparse_input(*test_case) == OperandRole::a ? test_case->m : test_case->n;
        const bool is_small = test_case->m * test_case->n * test_case->k <= kMaxRepeatedFmas;
        for (Index seed = 0;
             seed < (line_count < kValueKindCount && is_small ? kValueKindCount : 1); ++seed) {
          add_seeded_case(*test_case, seed);
        }
      }
    }
  }

  static constexpr Index kMaxRepeatedFmas = 1 << 17;

  GenerationStrategy& strategy_;
  CaseConstraints constraints_;
  GemmType type_;
  ArithmeticModel arithmetic_;
  Index k_multiple_;
  Index block_length_;
  std::set<std::pair<Index, Index>> planned_sweeps_;  // the scale index and k of each
};

}  // namespace

void add_small_directed_cases(GenerationStrategy& strategy) {
  for (const GemmType type : strategy.capabilities.interface.get_available_types()) {
    DirectedPlanner(strategy, {.type = type}, type).add_small_cases();
  }
}

void add_directed_cases(GenerationStrategy& strategy) {
  for (const GemmType type : strategy.capabilities.interface.get_available_types()) {
    DirectedPlanner planner(strategy, {.type = type}, type);
    planner.add_small_cases();
    planner.add_large_cases();
  }
  const ForcedPathSet paths(strategy.capabilities, strategy.tier != Tier::short_);
  for (const CaseConstraints& path : paths.get_constraint_sets()) {
    DirectedPlanner(strategy, path, path.type.value_or(GemmType::s)).add_small_cases();
  }
}

}  // namespace gemmcheck
