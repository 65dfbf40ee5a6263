#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "case/comparison_mode.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "harness/capabilities.hpp"
#include "harness/cases.hpp"
#include "helpers.hpp"
#include "impl/kernel/declarations.hpp"
#include "plan/cost.hpp"
#include "plan/coverage.hpp"
#include "plan/strategies/generate.hpp"

namespace gemmcheck::test {
namespace {

bool contains_match(const std::vector<Case>& cases, std::string_view pattern) {
  const GridAxes expected = parse_test_axes(pattern);
  return std::ranges::any_of(
      cases, [&](const Case& test_case) { return matches_axes(expected, test_case); });
}

TupleCoverage compute_coverage(const std::vector<Case>& cases, int strength) {
  TupleCoverage coverage(make_full_capabilities(), strength);
  for (const Case& test_case : cases) {
    coverage.add_case_tuples(test_case);
  }
  return coverage;
}

TEST(TupleCoverage, CountsEachTupleOnceAndDegenerateCasesSeparately) {
  const Case product = parse_case_line("--m 3 --n 2 --k 1");
  Index match_count = 0;
  for (const CoverageFactor& factor : make_factors(FactorLevels(make_full_capabilities()))) {
    match_count += std::ranges::count_if(factor.conditions, [&](const NamedCondition& condition) {
      return condition.is_in_covering_array && condition.is_satisfied_by(factor.get_value(product));
    });
  }
  TupleCoverage pairs(make_full_capabilities(), 2);
  EXPECT_EQ(pairs.compute_gain(product), match_count * (match_count - 1) / 2);
  EXPECT_EQ(TupleCoverage(make_full_capabilities(), 3).compute_gain(product),
            match_count * (match_count - 1) * (match_count - 2) / 6);
  pairs.add_case_tuples(parse_case_line("--m 3 --n 2 --k 0"));
  EXPECT_EQ(pairs.compute_gain(product), match_count * (match_count - 1) / 2);
  pairs.add_case_tuples(product);
  EXPECT_EQ(pairs.compute_gain(product), 0);
}

TEST(TupleCoverage, DistinguishesEverySupportedTypeAndEpilogue) {
  Capabilities capabilities;
  for (const std::string& a : get_format_names()) {
    for (const std::string& b : get_format_names()) {
      capabilities.interface.types.push_back({parse_format(a), parse_format(b), ElementFormat::s});
    }
  }
  TupleCoverage pairs(capabilities, 2);
  Case test_case = parse_case_line("--m 3 --n 2 --k 32");
  for (const GemmType type : capabilities.interface.types) {
    for (const BiasMode bias : kEnumValues<BiasMode>) {
      test_case.type = type;
      test_case.bias = bias;
      EXPECT_GT(pairs.compute_gain(test_case), 0) << format_case_line(test_case);
      pairs.add_case_tuples(test_case);
      EXPECT_EQ(pairs.compute_gain(test_case), 0) << format_case_line(test_case);
    }
  }
}

TEST(Tiers, ShortCoversEveryDataKindAndExecutionOption) {
  Capabilities capabilities = make_full_capabilities();
  capabilities.interface.supports_out_of_order = true;
  capabilities.interface.scenarios = {kEnumValues<CallScenario>.begin(),
                                      kEnumValues<CallScenario>.end()};
  const std::vector<Case> cases = plan_cases({}, capabilities);
  for (const std::string kind :
       {"--data wide", "--data zeros", "--data one-sign", "--scale up", "--scale down",
        "--scale graded", "--special mixed", "--placement aliased", "--placement blocks",
        "--buffers one-way", "--buffers sub", "--scenario queued", "--scenario concurrent",
        "--scenario no-event", "--queue out-of-order"}) {
    EXPECT_TRUE(contains_match(cases, kind + " --m 64..9999 --n 64..9999 --k 64..9999")) << kind;
    for (const char* type : {" --type s", " --type d", " --type c", " --type z", " --type h"}) {
      EXPECT_TRUE(contains_match(cases, kind + type)) << kind << type;
    }
  }
  EXPECT_TRUE(std::ranges::any_of(cases, [](const Case& test_case) {
    return get_geometry(test_case, OperandRole::c).is_interleaved();
  }));
  EXPECT_TRUE(std::ranges::any_of(cases, [](const Case& test_case) {
    return !get_geometry(test_case, OperandRole::a).has_disjoint_matrices();
  }));
}

TEST(Tiers, ShortCoversNeuralNetworkShapes) {
  const std::vector<Case> cases = plan_cases({});
  for (const char* shape :
       {"--m 1..32 --n 1024..9999 --k 1024..9999", "--m 1024..9999 --n 1..32 --k 1024..9999",
        "--m 1024..9999 --n 1024..9999 --k 1..32", "--m 64,128 --n 64,128 --k 2048..99999",
        "--m 128..999 --n 128..999 --k 128..999 --batch 2..9", "--batch 256..999 --k 2..99"}) {
    EXPECT_TRUE(contains_match(cases, shape)) << shape;
  }
}

TEST(Tiers, ShortCoversGemvWithLargeAndSharedWeights) {
  const std::vector<Case> cases = plan_cases({});
  for (const std::string type : {"--type s", "--type z", "--type h"}) {
    EXPECT_TRUE(contains_match(cases, type + " --m 513..1999:2 --n 1 --k 512..1024:128")) << type;
    EXPECT_TRUE(contains_match(cases, type + " --m 513..1999:2 --n 1 --k 513..1999:2")) << type;
    EXPECT_TRUE(contains_match(
        cases, type + " --m 64..256:64 --n 1 --k 64..256:64 --batch 2..8 --stridea 0"))
        << type;
  }
}

TEST(Tiers, ShortCoversGroupedBatchesInEveryStrideOrder) {
  Capabilities capabilities = make_full_capabilities();
  capabilities.interface.types = {GemmType::s};
  capabilities.interface.supports_grouped_batches = true;
  // Nearly every draw must be adjusted to satisfy these conditions.
  capabilities.interface.conditions = {Expression("k % 32 == 0"), Expression("lda % 4 == 0"),
                                       Expression("stridea % 4 == 0"),
                                       Expression("stridea2 % 4 == 0")};
  const std::vector<Case> cases = plan_cases({}, capabilities);
  EXPECT_TRUE(contains_match(cases, "--m 64..999 --n 1 --batch 4 --share 2 --batch2 9 --share2 3"));
  std::set<std::tuple<OperandRole, bool, bool, bool>> orders;
  for (const Case& test_case : cases) {
    ASSERT_FALSE(validate_case(test_case)) << test_case;
    for (const OperandRole role : kMatrices) {
      const OperandGeometry shape = get_geometry(test_case, role);
      const OperandStorage& steps = shape.operand;
      if (std::min({shape.get_line_count(), shape.matrix_count1, shape.matrix_count2}) > 1 &&
          shape.has_disjoint_matrices()) {
        orders.emplace(role, steps.ld < steps.stride, steps.stride < steps.stride2,
                       steps.ld < steps.stride2);
      }
    }
  }
  EXPECT_EQ(orders.size(), 3U * 6);
}

// Runs under each arithmetic, so the planner must check which cases are verifiable.
TEST(Tiers, CombineMixedTypesBlocksAndEpiloguesInValidCases) {
  for (const std::string arithmetic : {"", "accumulate = h", "inputs = bf16\nsubnormals = flush"}) {
    const DescriptionEntries entries =
        read_entries({"text",
                      "type = h:s:s, bf16, i8:i8:i32, q4_0:s:s, q8_0:q8_0:h\nbias = none, m, n\n"
                      "activation = none, relu\n" +
                          arithmetic});
    Capabilities capabilities = read_declarations(entries, {}, {}).capabilities;
    validate_and_constrain_types(capabilities, entries);
    capabilities.interface.batched_types = capabilities.interface.types;
    const std::vector<Case> cases = plan_cases({}, capabilities);
    std::set<std::tuple<GemmType, BiasMode, ActivationFunction>> crossed;
    for (const Case& test_case : cases) {
      ASSERT_FALSE(validate_case(test_case)) << test_case;
      ASSERT_EQ(get_skip_reason(test_case, capabilities), std::nullopt) << test_case;
      ASSERT_NE(select_comparison_mode(test_case, capabilities.get_arithmetic(test_case.type)),
                ComparisonMode::cannot_judge)
          << test_case;
      crossed.emplace(test_case.type, test_case.bias, test_case.activation);
    }
    EXPECT_EQ(crossed.size(), 5U * 3 * 2) << arithmetic;
    EXPECT_TRUE(contains_match(cases, "--type q4_0:s:s --data codes")) << arithmetic;
    EXPECT_EQ(contains_match(cases, "--type h:s:s --scale subnormal"),
              !capabilities.numerics.flushes_subnormals);
    EXPECT_TRUE(!arithmetic.empty() ||
                contains_match(cases, "--type i8:i8:i32 --data wide --bias m"));
  }
}

TEST(Tiers, OmitUnsupportedFeatures) {
  Capabilities capabilities = make_full_capabilities();
  capabilities.numerics.non_finite = NonFinitePolicy::undefined;
  const std::vector<Case> cases = plan_cases({}, capabilities);
  EXPECT_FALSE(contains_match(cases, "--special mixed"));
  EXPECT_FALSE(contains_match(cases, "--queue out-of-order"));
}

TEST(SlowGeneration, RunSeedChangesOnlySeedDependentCases) {
  const auto generate_with_seed = [](Index run_seed) {
    std::array<std::set<std::uint64_t>, 2> parts;
    for (const PlannedCase& planned :
         generate_cases(Tier::full, make_minimal_kernel_capabilities({1, 1, 1}), run_seed)) {
      const Case& test_case = planned.test_case;
      parts[planned.reason == kSeededStrategyName ? 1 : 0].insert(hash_case(test_case));
    }
    return parts;
  };
  const auto [fixed, first] = generate_with_seed(1);
  const auto [fixed_again, second] = generate_with_seed(2);
  EXPECT_EQ(fixed, fixed_again);
  EXPECT_GT(first.size(), 1000U);
  EXPECT_LT(
      std::ranges::count_if(second, [&known = first](auto key) { return known.contains(key); }),
      std::ssize(second) / 2);
}

TEST(Tiers, ContainLowerTierAndHaveNoDuplicates) {
  std::vector<Case> lower_tier_cases;
  for (const Tier tier : {Tier::short_, Tier::medium, Tier::full}) {
    std::vector<Case> cases = plan_cases({.tier = tier});
    std::unordered_set<std::uint64_t> present;
    for (const Case& test_case : cases) {
      ASSERT_TRUE(present.insert(hash_case(test_case)).second) << test_case;
      ASSERT_FALSE(validate_case(test_case)) << test_case;
      ASSERT_LT(estimate_host_bytes(test_case), 4e9) << test_case;
    }
    for (const Case& test_case : lower_tier_cases) {
      ASSERT_TRUE(present.contains(hash_case(test_case))) << test_case;
    }
    lower_tier_cases = std::move(cases);
  }
  EXPECT_GE(lower_tier_cases.size(), 250'000U);
  EXPECT_TRUE(contains_match(lower_tier_cases, "--offa 2147483648..9999999999"));
  EXPECT_TRUE(contains_match(lower_tier_cases, "--k 8457"));
}

TEST(Tiers, EqualFilteredGridsWithoutGeneratedCases) {
  // 26 variants without a real conjugate x (1x1x1 + 2 cubes x 3 storages) x 2 layouts
  EXPECT_EQ(plan_cases({.tier = Tier::short_, .generates_cases = false}).size(), 26U * 7 * 2);
  const std::vector<Case> medium = plan_cases({.tier = Tier::medium, .generates_cases = false});
  EXPECT_EQ(std::ranges::count(medium, 2801, &Case::m), 2);
  EXPECT_TRUE(contains_match(medium, "--type d --m 2801 --n 2903 --k 3005 --data exact"));
  EXPECT_TRUE(
      contains_match(medium, "--type z --layout row --transa c --m 67 --n 138 --k 220 --offc 700"));
}

TEST(Tiers, ShortCoversLowCostBoundaryValues) {
  const std::vector<Case> cases = plan_cases({});
  EXPECT_EQ(cases, plan_cases({}));
  for (const std::string size : {"--m ", "--n ", "--k "}) {
    for (Index value = 0; value <= 256; ++value) {
      ASSERT_TRUE(contains_match(cases, size + std::to_string(value))) << size << value;
    }
    for (const Index large_size : {4097, 32769, 65537, 1048577}) {
      EXPECT_TRUE(contains_match(cases, size + std::to_string(large_size))) << size << large_size;
    }
    EXPECT_TRUE(contains_match(cases, size + "1048577 --layout col")) << size;
  }
  for (const std::string field : {"--lda", "--ldb", "--ldc", "--offa", "--offb", "--offc"}) {
    EXPECT_TRUE(contains_match(cases, field + " 16777216..999999999")) << field;
  }
  EXPECT_TRUE(contains_match(
      cases,
      "--m 1025..2000 --n 1025..2000 --k 1025..2000 --transa t,c --lda +1..+99 --offc 1..99"));
  EXPECT_GT(std::ranges::count_if(
                cases,
                [](const Case& test_case) {
                  return test_case.placement == MemoryPlacement::guarded && test_case.m % 2 == 1 &&
                         to_byte_count(
                             test_case.type.a_format,
                             get_geometry(test_case, OperandRole::a).get_buffer_length()) %
                                 128 ==
                             0;
                }),
            100);
}

Capabilities make_capabilities_with_paths() {
  Capabilities capabilities = make_full_capabilities();
  capabilities.hints.paths = {{GemmType::s, "usual", true, {}},
                              {GemmType::s, "other", false, {}},
                              {GemmType::d, "other", false, {}}};
  capabilities.hints.thresholds = {{GemmType::d, {300, 301, 5}, {301, 301, 5}, ""}};
  return capabilities;
}

TEST(Tiers, CoverDeclaredPathsAndThresholds) {
  const std::vector<Case> cases = plan_cases({}, make_capabilities_with_paths());
  EXPECT_TRUE(contains_match(cases, "--type d --layout col --m 300 --n 301 --k 5"));
  EXPECT_TRUE(contains_match(cases, "--type d --layout col --m 301 --n 301 --k 5"));
  EXPECT_TRUE(contains_match(cases, "--path usual --data real --k 1..64"));
  EXPECT_TRUE(contains_match(cases, "--path other --data real --k 1..64"));
}

TEST(Tiers, CoverEverySpecialScalarOnEveryPath) {
  // Enough paths that the covering array has only a few cases for each.
  constexpr int kPaths = 40;
  Capabilities capabilities = make_full_capabilities();
  for (int path = 0; path < kPaths; ++path) {
    capabilities.hints.paths.push_back({GemmType::c, fmt::format("p{}", path), false, {}});
  }
  const std::vector<Case> cases = plan_cases({}, capabilities);
  for (const KernelPath& path : capabilities.hints.paths) {
    for (const char* scalar : {"0", "1", "2i", "1+2i"}) {
      for (const char* name : {"alpha", "beta"}) {
        const std::string pattern = fmt::format("--path {} --{} {}", path.name, name, scalar);
        EXPECT_TRUE(contains_match(cases, pattern)) << pattern;
      }
    }
  }
}

TEST(Tiers, SmokePlanIsSmallPaddedAndCrossesEachThreshold) {
  const std::vector<Case> cases =
      plan_cases({.tier = Tier::medium, .is_smoke = true}, make_capabilities_with_paths());
  EXPECT_LT(cases.size(), 300U);
  EXPECT_EQ(std::ranges::count(cases, 301, &Case::m), 1);
  EXPECT_TRUE(contains_match(cases, "--layout col --m 33 --n 9"));
  EXPECT_TRUE(contains_match(cases, "--layout row --m 9 --n 33"));
  EXPECT_TRUE(contains_match(cases, "--path other"));
  EXPECT_FALSE(contains_match(cases, "--lda +0..+15"));
}

TEST(Tiers, RespectCapabilitiesOfMinimalKernel) {
  const Capabilities capabilities = make_minimal_kernel_capabilities({64, 32, 8});
  const Plan plan = make_plan({}, capabilities);
  EXPECT_GT(plan.cases.size(), 300U);
  EXPECT_EQ(plan.unsupported.at("type d is not supported"), 56);
  for (const PlannedCase& planned : plan.cases) {
    ASSERT_EQ(get_skip_reason(planned.test_case, capabilities), std::nullopt) << planned.test_case;
  }
}

TEST(Budget, OrdersCasesByCoverageGain) {
  const std::vector<Case> default_case = plan_cases({});
  std::vector<Case> ordered = plan_cases({.orders_by_coverage = true});
  const auto get_fingerprints = [](const std::vector<Case>& cases) {
    std::multiset<std::uint64_t> all;
    std::ranges::transform(cases, std::inserter(all, all.end()), hash_case);
    return all;
  };
  ASSERT_EQ(get_fingerprints(ordered), get_fingerprints(default_case));
  ordered.resize(ordered.size() / 8);
  EXPECT_EQ(compute_coverage(ordered, 2).get_tuple_count(),
            compute_coverage(default_case, 2).get_tuple_count());
}

}  // namespace
}  // namespace gemmcheck::test
