// The search on modelled kernels, without a device.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>

#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "harness/capabilities.hpp"
#include "search/targets.hpp"

namespace gemmcheck::test {
namespace {

using KernelModel = std::function<LaunchCoverage(const Case&)>;

Index count_tiles(Index size, Index tile) {
  return round_up(size, tile) / tile;
}

// A kernel that computes full tiles of `tile` x `tile` x 16, and has no conditions or loops.
LaunchCoverage model_tiled_launch(const Case& test_case, Index tile, double seconds_per_fma) {
  return {.seconds = seconds_per_fma * to_double(round_up(test_case.m, tile)) *
                     to_double(round_up(test_case.n, tile)) * to_double(round_up(test_case.k, 16)) *
                     to_double(test_case.get_product_count())};
}

// Appends a condition, which is reached only if all earlier ones are true.
void add_nested_condition(LaunchCoverage& launch, bool outcome, Index left, Index right,
                          Index modulus = 0) {
  const bool is_reached = launch.conditions.empty() || launch.conditions.back().was_true;
  launch.conditions.push_back({.was_false = is_reached && !outcome,
                               .was_true = is_reached && outcome,
                               .left = left,
                               .right = right,
                               .modulus = modulus});
}

struct SearchRun {
  std::vector<Case> cases;
  std::vector<LaunchCoverage> launches;
};

SearchRun run_search(const KernelModel& model, const Capabilities& capabilities,
                     const CaseSelection& selection = {}) {
  CaseMutator mutator(capabilities, {.type = GemmType::s}, selection);
  CoverageSearch search(mutator, get_search_budget(selection, std::nullopt),
                        get_strided_matrix_count(selection));
  SearchRun run;
  for (const Case& test_case :
       search.generate_cases({mutator.make_minimal_case().value_or(Case())})) {
    run.cases.push_back(test_case);
    run.launches.push_back(model(test_case));
    search.record_feedback(test_case, {.has_run = true, .launches = {run.launches.back()}});
  }
  return run;
}

TEST(CoverageSearch, SatisfiesRandomNestedGuards) {
  RandomGenerator random(1);
  for (int iteration = 0; iteration < 30; ++iteration) {
    std::array fields = kSizes;
    random.shuffle_elements(fields);
    const auto modulus = random.choose_element<Index>({5, 12, 24, 32, 40, 64});
    const Index remainder = random.draw_bool(50) ? 0 : random.draw_integer(1, modulus - 1);
    const Index min_size = random.draw_integer(20, 200);
    const Index exact_size = random.draw_integer(2, 60);
    const auto model = [&](const Case& test_case) {
      LaunchCoverage launch = model_tiled_launch(test_case, 16, 30e-9);
      const Index first = get_variable_value(test_case, fields[0]);
      const Index second = get_variable_value(test_case, fields[1]);
      const Index third = get_variable_value(test_case, fields[2]);
      add_nested_condition(launch, first % modulus == remainder, first % modulus, remainder,
                           modulus);
      add_nested_condition(launch, second >= min_size, second, min_size);
      add_nested_condition(launch, third == exact_size, third, exact_size);
      add_nested_condition(launch, test_case.a.ld % 8 == 3, test_case.a.ld % 8, 3, 8);
      return launch;
    };
    EXPECT_TRUE(std::ranges::any_of(
        run_search(model, make_full_capabilities()).launches,
        [](const LaunchCoverage& launch) { return launch.conditions.back().was_true; }))
        << fmt::format("{} % {} == {} && {} >= {} && {} == {}", to_string(fields[0]), modulus,
                       remainder, to_string(fields[1]), min_size, to_string(fields[2]), exact_size);
  }
}

TEST(CoverageSearch, RepeatsTheOuterLoopOfPersistentKernels) {
  for (const auto& [tile, group_count] :
       {std::pair<Index, Index>{16, 64}, {16, 1024}, {32, 132}, {64, 108}, {64, 256}, {128, 64}}) {
    const auto model = [&](const Case& test_case) {
      LaunchCoverage launch = model_tiled_launch(test_case, tile, tile < 64 ? 30e-9 : 10e-9);
      const Index tile_count = count_tiles(test_case.m, tile) * count_tiles(test_case.n, tile);
      add_nested_condition(launch, false, round_up(tile_count, group_count), tile_count);
      launch.loops = {{.trip_count = count_tiles(tile_count, group_count),
                       .condition_index = 0,
                       .is_cooperative = true}};
      return launch;
    };
    EXPECT_TRUE(std::ranges::any_of(
        run_search(model, make_minimal_kernel_capabilities({.m = 1, .n = 1, .k = 1})).launches,
        [](const LaunchCoverage& launch) { return launch.loops.front().trip_count > 1; }))
        << group_count << " work-groups with tiles of " << tile;
  }
}

TEST(CoverageSearch, RepeatsTheLoopUnderAConditionThatNeedsLargeSizes) {
  for (const Index min_size : {100, 128, 200, 256}) {
    const auto model = [&](const Case& test_case) {
      LaunchCoverage launch = model_tiled_launch(test_case, 16, 30e-9);
      add_nested_condition(launch, test_case.m >= min_size, test_case.m, min_size);
      add_nested_condition(launch, test_case.n >= min_size, test_case.n, min_size);
      launch.loops = {{.trip_count = count_tiles(test_case.k, 16),
                       .condition_index = -1,
                       .is_cooperative = true}};
      return launch;
    };
    EXPECT_TRUE(std::ranges::any_of(
        run_search(model, make_minimal_kernel_capabilities({.m = 1, .n = 1, .k = 1})).launches,
        [](const LaunchCoverage& launch) {
          return launch.conditions.back().was_true && launch.loops.front().trip_count > 1;
        }))
        << min_size;
  }
}

TEST(CostPredictor, LearnsThatAKernelHasNoTiles) {
  CostPredictor predictor;
  const auto make_product = [](Index m, Index n) {
    Gemm gemm{.m = m, .n = n, .k = 1};
    gemm.alpha = {.re = 1};
    return gemm;
  };
  for (const auto& [m, n] : {std::pair<Index, Index>{1, 1}, {16, 1}, {32, 32}, {64, 1}}) {
    predictor.add_measurement(make_product(m, n), 1e-5 * to_double(m * n));
  }
  EXPECT_GE(predictor.predict_seconds(make_product(256, 256)), 0.99e-5 * 256 * 256);
  EXPECT_LE(predictor.predict_seconds(make_product(256, 1)), 2e-5 * 256);
}

LaunchCoverage model_small_tiles(const Case& test_case) {
  return model_tiled_launch(test_case, 16, 30e-9);
}

TEST(CoverageSearch, TakesEachOperandBeyond16And32Bits) {
  const std::vector<Case> cases = run_search(model_small_tiles, make_full_capabilities()).cases;
  for (const OperandRole role : kMatrices) {
    EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& test_case) {
      return get_geometry(test_case, role).get_element_count() > 1 << 16;
    }));
    for (const auto& fields : {kLds, kOffsets, kStrides}) {
      EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& test_case) {
        return get_variable_value(test_case, get_operand_field(fields, role)) > Index{1} << 32;
      })) << to_string(get_operand_field(fields, role));
    }
  }
}

TEST(CoverageSearch, IsDeterministicAndWithinItsBudget) {
  const Capabilities capabilities = make_minimal_kernel_capabilities({.m = 16, .n = 16, .k = 16});
  const SearchRun run = run_search(model_small_tiles, capabilities);
  EXPECT_TRUE(run.cases == run_search(model_small_tiles, capabilities).cases);
  double seconds = 0;
  for (std::size_t index = 0; index < run.cases.size(); ++index) {
    EXPECT_EQ(check_support(run.cases[index], capabilities), std::nullopt);
    seconds += run.launches[index].seconds;
  }
  EXPECT_LT(seconds, 1.5 * get_search_budget({}, std::nullopt).seconds);
  EXPECT_TRUE(std::ranges::any_of(run.cases, &Case::schedule));
}

TEST(CoverageSearch, KeepsToTheSelectedFields) {
  CaseSelection selection{.max_size = 40};
  selection.axes[get_field_index(FieldId::n)] = GridAxis(get_field(FieldId::n), "3,7");
  selection.axes[get_field_index(FieldId::transa)] = GridAxis(get_field(FieldId::transa), "t");
  const std::vector<Case> cases =
      run_search(model_small_tiles, make_full_capabilities(), selection).cases;
  EXPECT_GT(cases.size(), 100);
  for (const Case& test_case : cases) {
    EXPECT_TRUE(matches_axes(selection.axes, test_case));
    EXPECT_LE(std::max(test_case.m, test_case.k), 40);
  }
}

}  // namespace
}  // namespace gemmcheck::test
