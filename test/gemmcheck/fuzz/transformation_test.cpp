#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "case/io/text.hpp"
#include "case/support_checks.hpp"
#include "check/reference.hpp"
#include "formats/formats.hpp"
#include "harness/capabilities.hpp"
#include "plan/generator.hpp"
#include "trials.hpp"

namespace gemmcheck::fuzz {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Computes one element in reverse k order, rounding every intermediate to the type. Applies alpha
// to each term if `scales_terms`, otherwise to the sum.
Complex compute_low_precision_element(const GemmWorkload& workload, Index product, Index row,
                                      Index column, bool scales_terms) {
  // Wide half-precision data is exact only with the type's default float accumulator.
  const GemmType type = workload.logical_call.type;
  const bool is_narrow = type == GemmType::h && workload.options.data != DataKind::wide;
  const ElementFormat accumulator = is_narrow ? ElementFormat::h : type.get_accumulator_format();
  const auto round_value = [&](Complex value) {
    return Complex(round_to_format(accumulator, value.real()),
                   round_to_format(accumulator, value.imag()));
  };
  const auto& [alpha, beta, a, b, c, bias, activation, blocks, magnitude_bounds, sharing,
               element_bounds, expert_ids] = workload.values;
  const Index a_matrix = workload.values.get_matrix_index(OperandRole::a, product);
  const Index b_matrix = workload.values.get_matrix_index(OperandRole::b, product);
  const Complex factor(alpha.re, alpha.im);
  const Complex old =
      beta.is_zero()
          ? 0
          : round_value(Complex(beta.re, beta.im) * c.at(c.get_index(product, row, column)));
  Complex sum = scales_terms ? old : 0;
  for (Index term = a.columns; term-- > 0 && !alpha.is_zero();) {
    const Complex left =
        round_value((scales_terms ? factor : 1) * a.at(a.get_index(a_matrix, row, term)));
    sum = round_value(sum + round_value(left * b.at(b.get_index(b_matrix, term, column))));
  }
  sum = scales_terms ? sum : round_value(round_value(factor * sum) + old);
  return apply_activation(
      activation, round_value(sum + get_bias(workload.values, c.get_index(product, row, column))));
}

testing::AssertionResult check_result_preserved(const MetamorphicVariant& variant) {
  const GemmWorkload workload = to_workload(variant);
  for (const WorkloadCall& call : workload.calls) {
    for (const OperandRole role : call.get_roles()) {
      if (get_geometry(call, role).get_buffer_length() >
          workload.buffers[call.buffers[role]].length) {
        return testing::AssertionFailure() << get_symbol(role) << " does not fit its buffer";
      }
    }
  }
  if (const Verdict verdict = run_on_reference(workload); verdict.has_failed()) {
    return testing::AssertionFailure() << verdict.summary << ": " << verdict.detail;
  }
  const DenseMatrix& expected = variant.expected;
  for (Index index = 0; index < expected.size(); index += expected.size() / 7 + 1) {
    const Index line = index / expected.rows;
    for (const bool scales_terms : {false, true}) {
      if (is_finite(expected.at(index)) &&
          compute_low_precision_element(workload, line / expected.columns, index % expected.rows,
                                        line % expected.columns,
                                        scales_terms) != expected.at(index)) {
        return testing::AssertionFailure() << "element " << index << " rounds";
      }
    }
  }
  return testing::AssertionSuccess();
}

using TransformationCounts = std::map<std::string_view, int>;

// Applies transformations in random order, not only in pass order.
void expect_chains_preserve_result(const Capabilities& capabilities, int chains,
                                   TransformationCounts& applied) {
  CaseGenerator generator(capabilities, 1);
  RandomGenerator& random = generator.get_random();
  for (int chain = 0; chain < chains; ++chain) {
    CaseConstraints constraints = generator.draw_small_constraints(16);
    constraints.data = chain % 2 == 0 ? std::optional(DataKind::exact) : std::nullopt;
    const std::optional<Case> base = generator.draw_constrained_case(
        chain % 8 == 0 ? generator.make_degenerate_constraints(constraints) : constraints);
    if (!base || !compute_exact_range(*base)) {
      continue;
    }
    FuzzTrial trial{*base};
    MetamorphicVariant variant(trial.base);
    for (int attempt = 0; attempt < 24; ++attempt) {
      const auto all = get_transformations();
      const TransformationDescriptor& chosen = all[random.draw_integer(0, std::ssize(all) - 1)];
      const TransformationStep step{&chosen, chosen.propose_arguments(variant, random)};
      if (!try_apply_step(step, variant)) {
        ++applied[chosen.name];
        trial.steps.push_back(step);
        ASSERT_TRUE(check_result_preserved(variant)) << format_replay_line(trial);
      }
    }
  }
}

TEST(Transformations, PreserveResultOfGroupedBatches) {
  Capabilities capabilities = make_full_capabilities();
  capabilities.interface.supports_grouped_batches = true;
  TransformationCounts applied;
  expect_chains_preserve_result(capabilities, 300, applied);
  EXPECT_GE(applied["unbatch"], 10);
}

TEST(Transformations, PreserveResultOfMixedTypesBlocksAndEpilogues) {
  for (const Capabilities& capabilities : make_capability_sets()) {
    TransformationCounts applied;
    expect_chains_preserve_result(capabilities, 24, applied);
    EXPECT_GE(applied.size(), 8U) << to_string(capabilities.interface.types.front());
  }
}

TEST(Transformations, PreserveExactResultAfterEveryStep) {
  TransformationCounts applied;
  expect_chains_preserve_result(make_full_capabilities(), 800, applied);
  for (const TransformationDescriptor& transformation : get_transformations()) {
    EXPECT_GE(applied[transformation.name], 10) << transformation.name;
  }
}

// A replay file may contain any arguments, not only those that a pass proposes.
void expect_random_arguments_preserve_result(const Capabilities& capabilities, int iterations) {
  TrialGenerator generator(capabilities, 2);
  RandomGenerator random(2);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    FuzzTrial trial = generator.generate_trials().back().trial;
    for (TransformationStep& step : trial.steps) {
      for (std::size_t index = 0; index < step.arguments.size(); ++index) {
        const ParameterDomain& domain = step.transformation->parameters[index].domain;
        const Index other = random.draw_integer(domain.low, std::min<Index>(domain.high, 20));
        const Index old = std::exchange(step.arguments[index], other);
        step.arguments[index] = random.draw_bool(30) && try_build_variant(trial) ? other : old;
      }
    }
    ASSERT_TRUE(check_result_preserved(build_variant(trial))) << format_replay_line(trial);
  }
}

TEST(Transformations, PreserveResultForAllArgumentsThatSatisfyPreconditions) {
  for (const Capabilities& capabilities : make_capability_sets()) {
    expect_random_arguments_preserve_result(capabilities,
                                            capabilities.interface.types.size() > 1 ? 300 : 12);
  }
}

TEST(Transformations, ModifyWorkloadExceptForRecordSynonym) {
  const auto is_same = [](const GemmWorkload& left, const GemmWorkload& right) {
    const auto is_same_call = [](const Gemm& one, const Gemm& other) { return one == other; };
    const auto has_same_bytes = [](const HostBuffer& one, const HostBuffer& other) {
      return one.windows.front().bytes == other.windows.front().bytes;
    };
    return std::ranges::equal(left.calls, right.calls, is_same_call) &&
           std::ranges::equal(left.buffers, right.buffers, has_same_bytes);
  };
  TrialGenerator generator(make_full_capabilities(), 3);
  std::set<std::string_view> effective_steps;
  for (int iteration = 0; iteration < 300; ++iteration) {
    const FuzzTrial trial = generator.generate_trials().back().trial;
    MetamorphicVariant variant(trial.base);
    for (const TransformationStep& step : trial.steps) {
      const GemmWorkload before = to_workload(variant);
      ASSERT_EQ(try_apply_step(step, variant), std::nullopt);
      if (!is_same(before, to_workload(variant))) {
        effective_steps.insert(step.transformation->name);
      }
    }
  }
  for (const TransformationDescriptor& transformation : get_transformations()) {
    EXPECT_EQ(effective_steps.contains(transformation.name),
              transformation.name != "record-synonym")
        << transformation.name;
  }
}

TEST(Transformations, UseSynonymRequiresRecordingAndReplacesOneValue) {
  const std::string base = "--type c --m 2 --n 2 --k 2 --alpha 2 --beta 0";
  const std::string record = R"({"step": "record-synonym", "value": "+0", "synonym": "-0"},)";
  const std::string use =
      R"({"step": "use-synonym", "in": "beta", "at": 0, "part": "im", "synonym": "-0"})";
  EXPECT_THAT([&] { build_variant(parse_trial(base, use)); },
              ThrowsMessage<InputError>(HasSubstr("not a recorded synonym")));
  EXPECT_EQ(build_variant(parse_trial(base, record + use)).logical_call,
            parse_case_line("--type c --m 2 --n 2 --k 2 --alpha 2 --beta 0-0i"));
}

TEST(Transformations, PoisonUnreadOperands) {
  const GemmWorkload workload = to_workload(build_variant(
      parse_trial("--m 2 --n 2 --k 0 --beta 0",
                  R"({"step": "clear-c"}, {"step": "poison-c"}, {"step": "zero-alpha", "k": 3})")));
  for (const HostBuffer& buffer : workload.buffers) {
    EXPECT_TRUE(std::isnan(buffer.get_element(0).real()));
  }
}

TEST(Transformations, RejectStepsThatCouldRound) {
  const std::string step = R"({"step": "move-power", "operand": "a", "exponent": 14})";
  EXPECT_TRUE(try_build_variant(parse_trial("--type s --m 1 --n 1 --k 1", step)));
  EXPECT_THAT([&] { build_variant(parse_trial("--type h --m 1 --n 1 --k 1", step)); },
              ThrowsMessage<InputError>(HasSubstr("could round")));
}

TEST(SynonymSets, AreSymmetricAndTransitive) {
  ValueEquivalenceClasses synonyms;
  synonyms.record_equivalence(1, 2);
  synonyms.record_equivalence(3, 2);
  EXPECT_TRUE(synonyms.are_equivalent_values(1, 3) && synonyms.are_equivalent_values(3, 1));
  EXPECT_FALSE(synonyms.are_equivalent_values(0.0, -0.0));
}

TEST(TrialGenerator, GeneratesOnlySupportedCalls) {
  Capabilities capabilities = test::make_minimal_kernel_capabilities({8, 8, 4});
  TrialGenerator generator(capabilities, 4);
  std::size_t steps = 0;
  for (int iteration = 0; iteration < 100; ++iteration) {
    for (const auto& [trial, calls] : generator.generate_trials()) {
      steps += trial.steps.size();
      const GemmWorkload workload =
          to_workload(build_variant(parse_replay({"", format_replay_line(trial)})));
      for (const WorkloadCall& call : workload.calls) {
        ASSERT_EQ(check_support(Case{call, workload.options}, capabilities), std::nullopt)
            << format_replay_line(trial);
      }
    }
  }
  EXPECT_GT(steps, 100U);

  capabilities.interface.fixed_alpha = Scalar{0.7, 0};
  EXPECT_THROW(TrialGenerator(capabilities, 4).generate_trials(), SetupError);
}

TEST(TrialGenerator, DependsOnTheSeedAndNotOnTheDevice) {
  const auto serialize_trials = [](const Capabilities& capabilities, std::uint64_t seed) {
    TrialGenerator generator(capabilities, seed);
    std::string all;
    for (int iteration = 0; iteration < 30; ++iteration) {
      all += format_replay_line(generator.generate_trials().back().trial);
    }
    return all;
  };
  Capabilities without_double = make_full_capabilities();
  without_double.interface.unavailable_types = {{GemmType::d, "no double"},
                                                {GemmType::z, "no double"}};
  EXPECT_EQ(serialize_trials(make_full_capabilities(), 5), serialize_trials(without_double, 5));
  EXPECT_NE(serialize_trials(make_full_capabilities(), 5),
            serialize_trials(make_full_capabilities(), 6));
}

// The checksum is compiler-independent. It changes only if a pass or a proposal changes.
TEST(TrialGenerator, DrawsTheSameStepsOnEveryMachine) {
  RandomGenerator random(7);
  std::uint64_t sum = 0;
  for (int round = 0; round < 200; ++round) {
    MetamorphicVariant variant(parse_case_line(round % 2 == 0
                                                   ? "--type c --m 6 --n 8 --k 9 --beta 0"
                                                   : "--m 4 --n 6 --k 3 --alpha 0 --batch 2"));
    for (const TransformationStep& step : run_passes(variant, make_full_capabilities(), random)) {
      for (const char character : format_step(step)) {
        sum = sum * 31 + character;
      }
    }
  }
  EXPECT_EQ(sum, 11979816112752616907U);
}

}  // namespace
}  // namespace gemmcheck::fuzz
