#include <gmock/gmock.h>

#include <set>

#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "case/io/text.hpp"
#include "harness/capabilities.hpp"
#include "harness/errors.hpp"
#include "plan/cost.hpp"
#include "plan/plan.hpp"
#include "plan/scope.hpp"
#include "plan/variants.hpp"

namespace gemmcheck::test {
namespace {

Capabilities make_constrained_capabilities(const char* text) {
  Capabilities capabilities = make_full_capabilities();
  capabilities.interface.types = capabilities.interface.batched_types = {GemmType::s};
  capabilities.interface.conditions = Expression(text, {"f:1:"}).get_conjuncts();
  return capabilities;
}

std::size_t count_distinct_values(const Plan& plan, const char* text) {
  const Expression expression(text);
  std::set<Index> values;
  for (const PlannedCase& planned : plan.cases) {
    values.insert(expression.evaluate_integer(apply_base_offsets(planned.test_case)));
  }
  return values.size();
}

TEST(Conditions, SquareKernelCoversEveryRemainder) {
  const Plan plan = make_plan({}, make_constrained_capabilities("m == n && n == k"));
  EXPECT_EQ(count_distinct_values(plan, "m == n && n == k"), 1);
  EXPECT_EQ(count_distinct_values(plan, "m % 32"), 32);
  EXPECT_GT(plan.cases.size(), 300);
}

TEST(Conditions, FixedSizeKernelCoversOtherParameters) {
  const Plan plan = make_plan({}, make_constrained_capabilities("m == 24 && n == 40 && k == 100"));
  EXPECT_EQ(count_distinct_values(plan, "m == 24 && n == 40 && k == 100"), 1);
  EXPECT_EQ(count_distinct_values(plan,
                                  "layout + 2 * !transa + 4 * !transb + 8 * (beta == 0) + "
                                  "16 * (batch > 1) + 32 * !offa"),
            64);
}

TEST(Conditions, ReportsConflictingConditions) {
  EXPECT_EQ(capture_error([] {
              make_plan({}, make_constrained_capabilities("k % 8 == 0 && m > 3 && k % 4 == 1"));
            }),
            "f:1:24: no case was found that satisfies `k % 4 == 1` together with `k % 8 == 0`");
}

TEST(Conditions, ShrinksCaseToSatisfySizeProductLimit) {
  const Capabilities capabilities = make_constrained_capabilities("m * n * k < 30000");
  RandomGenerator random(0);
  Case test_case = parse_case_line("--m 900 --n 800 --k 700");
  ASSERT_TRUE(satisfy_constraints(test_case, capabilities, random));
  EXPECT_THAT(test_case.m * test_case.n * test_case.k,
              testing::AllOf(testing::Gt(0), testing::Lt(30000)));
}

TEST(Conditions, CoversEveryListedShape) {
  std::string shapes = "0";
  for (int size = 10; size < 30; ++size) {
    shapes += fmt::format(" || m == {} && n == {} && k == {}", size, 2 * size, 3 * size);
  }
  EXPECT_EQ(
      count_distinct_values(make_plan({}, make_constrained_capabilities(shapes.c_str())), "m"), 20);
}

TEST(Conditions, ShortTierStaysInBudgetIfAllCasesAreLarge) {
  for (const char* text :
       {"m == 1024 && n == 1024 && k == 1024", "m >= 300 && n >= 300 && k >= 300",
        "k % 4096 == 0 && m % 256 == 0", "lda >= 200000 && k >= 16"}) {
    const Plan plan = make_plan({}, make_constrained_capabilities(text));
    double fmas = 0;
    double seconds = 0;
    for (const PlannedCase& planned : plan.cases) {
      const Case& test_case = planned.test_case;
      fmas += to_double(test_case.m * test_case.n * test_case.k * test_case.batch);
      seconds += estimate_seconds(test_case);
    }
    EXPECT_LE(fmas, 10e9) << text;
    EXPECT_LE(seconds, 5) << text;
    EXPECT_GE(plan.cases.size(), 8U) << text;
    EXPECT_EQ(count_distinct_values(plan, "beta == 0"), 2) << text;
  }
}

Capabilities make_capabilities_with_options(std::initializer_list<const char*> options,
                                            const char* condition = "1") {
  Capabilities capabilities = make_constrained_capabilities(condition);
  capabilities.interface.supports_empty_sizes = false;
  for (const char* option : options) {
    capabilities.hints.build_options.emplace_back(option);
  }
  return capabilities;
}

TEST(Variants, AreLimitedForSizeValuedOptions) {
  const Plan plan = make_plan({}, make_capabilities_with_options({"m", "k % 4"}));
  EXPECT_EQ(count_distinct_values(plan, "4 * m + k % 4"), 16);
  EXPECT_EQ(count_distinct_values(plan, "k % 4"), 4);
  EXPECT_GT(plan.cases.size(), 300);
  EXPECT_FALSE(plan.variants.is_exhaustive);
}

TEST(Variants, LimitTheShapesOfAHostFunction) {
  Capabilities capabilities = make_capabilities_with_options({});
  for (const FieldId size : kSizes) {
    capabilities.hints.build_options.push_back(make_shape_option(size));
  }
  const Plan plan = make_plan({}, capabilities);
  EXPECT_EQ(count_distinct_values(plan, "(m * 1024 + n) * 1024 + k"), 48);
  EXPECT_GT(plan.cases.size(), 300);
}

TEST(Variants, CoverEveryOptionValueBeyondLimit) {
  const Capabilities capabilities = make_capabilities_with_options(
      {"m % 40", "n", "k == 4096", "alpha == 0", "m == 700 && k == 900", "lda % 4"}, "n <= 20");
  for (const bool is_smoke : {false, true}) {
    const Plan plan = make_plan({.is_smoke = is_smoke}, capabilities);
    const std::vector<std::size_t> counts{40, 20, 2, 2, 2, 4};
    for (std::size_t index = 0; index < counts.size(); ++index) {
      const std::string& option = capabilities.hints.build_options[index].get_text();
      EXPECT_EQ(count_distinct_values(plan, option.c_str()), counts[index]) << option;
    }
  }
}

TEST(Variants, CoverEveryPairInMediumTier) {
  const Capabilities capabilities = make_capabilities_with_options({"m % 16", "n % 8", "k % 4"});
  const VariantPool pool(capabilities);
  EXPECT_EQ(pool.size(), 512);
  EXPECT_TRUE(pool.is_exhaustive());
  EXPECT_EQ(pool.select_variants(kTierVariantLimits[0]).variants.size(), 16);
  const std::vector<BuildVariant> variants = pool.select_variants(kTierVariantLimits[1]).variants;
  for (const auto& [first, second, count] : {std::tuple{0, 1, 128U}, {0, 2, 64U}, {1, 2, 32U}}) {
    std::set<std::pair<Index, Index>> pairs;
    for (const BuildVariant& variant : variants) {
      pairs.emplace(variant[first], variant[second]);
    }
    EXPECT_EQ(pairs.size(), count);
  }
  EXPECT_LT(variants.size(), 150);
}

TEST(RunScope, ListsFixedFields) {
  Capabilities capabilities = make_capabilities_with_options({"m % 8"}, "k % 4 == 0");
  capabilities.numerics.accumulator = ElementFormat::h;
  RunScope scope(capabilities);
  scope.add_executed_case(parse_case_line("--m 3 --n 1 --k 4 --lda +1 --offc 2 --beta 0"));
  EXPECT_EQ(scope.describe_scope(), "");
  scope.add_executed_case(
      parse_case_line("--m 9 --n 1 --k 8 --transb t --offa 1 --offb 1 --alpha 1 --beta 0"));
  EXPECT_EQ(scope.describe_scope({8, true}),
            "covered: m 3..9, n 1, k 4..8; 2 distinct shapes; 2 of 8 variants built\n"
            "only with: k % 4 == 0; type s, layout col, transa n, ldb +0, ldc +0, beta 0, batch 1; "
            "accumulate = h\n");
}

}  // namespace
}  // namespace gemmcheck::test
