// Tests the experiments on simulated arithmetic with known properties.
#include "probe/experiments.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cfloat>

#include "case/io/text.hpp"

namespace gemmcheck::probe {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using RoundingFunction = std::function<double(double)>;

RoundingFunction make_format_rounding(ElementFormat format) {
  return [=](double number) { return round_to_format(format, number); };
}

RoundingFunction make_bit_rounding(int bits, double (*round_to_integer)(double) = std::nearbyint) {
  return [=](double number) {
    int exponent = 0;
    const double fraction = std::frexp(number, &exponent);
    return round_to_format(
        ElementFormat::s,
        std::ldexp(round_to_integer(std::ldexp(fraction, bits)), exponent - bits));
  };
}

struct SimulatedGemm {
  RoundingFunction round_a = make_format_rounding(ElementFormat::s);
  RoundingFunction round_b = round_a;
  RoundingFunction round_accumulator = make_format_rounding(ElementFormat::s);
  RoundingFunction round_product = make_format_rounding(ElementFormat::d);
  RoundingFunction round_partial_sum = make_format_rounding(ElementFormat::d);
  RoundingFunction round_result = make_format_rounding(ElementFormat::s);
  // Each dot product is split into this many partial sums, which are reduced at the end.
  std::function<Index(const GemmValues&, Index row)> get_lane_count = [](auto&, Index) {
    return 1;
  };
  std::function<void(GemmValues&)> preprocess = [](GemmValues&) {};
  bool skips_zero_scalars = true;

  std::optional<DenseMatrix> operator()(GemmValues values) const {
    preprocess(values);
    const auto apply_scalar = [&](Scalar scalar, double number) {
      return scalar.is_zero() && skips_zero_scalars ? 0 : scalar.re * number;
    };
    DenseMatrix result = values.c;
    for (Index index = 0; index < result.size(); ++index) {
      const Index row = index % result.rows;
      std::vector<double> sums(get_lane_count(values, row));
      for (Index k_index = 0; k_index < values.a.columns; ++k_index) {
        double& sum = sums[k_index % std::ssize(sums)];
        sum = round_accumulator(
            sum + round_product(
                      round_a(values.a.re[values.a.get_index(0, row, k_index)]) *
                      round_b(values.b.re[values.b.get_index(0, k_index, index / result.rows)])));
      }
      double total = 0;
      for (const double sum : sums) {
        total = round_accumulator(total + round_partial_sum(sum));
      }
      result.re[index] = round_result(apply_scalar(values.alpha, total) +
                                      apply_scalar(values.beta, values.c.re[index]));
    }
    return result;
  }
};

ArithmeticProperties measure_simulator(const SimulatedGemm& simulator) {
  return measure_arithmetic(parse_case_line("--m 6 --n 4 --k 32 --alpha 1 --beta 0"), simulator);
}

InferredDeclaration derive_float_declaration(const ArithmeticProperties& properties) {
  return derive_declaration(GemmType::s, {&properties, 1});
}

TEST(Probe, DeclaresNoKeysForIeeeFloat) {
  const ArithmeticProperties measured = measure_simulator({});
  EXPECT_EQ(nlohmann::json(measured), nlohmann::json::parse(R"({
      "bits_of_a": 24, "bits_of_b": 24, "bits_of_sums": 24, "rounding": "to nearest even",
      "quantises_b": null,
      "products_per_block": null, "extra_alignment_bits": null, "alignment_rounding": null,
      "bits_of_products": null, "bits_of_results": 24, "keeps_subnormal_halves": null,
      "skips_zero_alpha": true, "skips_zero_beta": true,
      "keeps_subnormal_inputs": true, "keeps_subnormal_results": true,
      "smallest_input": -126, "largest_input": 127, "largest_sum": 127,
      "is_accurate_by_element": true, "propagates_non_finite": true, "skips_zero_scalars": true,
      "repeats_agree": true, "row_ignores_their_values": true, "row_ignores_its_position": true,
      "row_ignores_their_count": true})"));
  EXPECT_THAT(derive_float_declaration(measured).keys, IsEmpty());
  EXPECT_THAT(derive_float_declaration(measured).undeclarable_properties, IsEmpty());
}

TEST(Probe, FindsNoMatrixUnitInTwoOperandAdditions) {
  for (const Index lane_count : {1, 2, 3, 4, 8}) {
    for (const Index reversed_length : {1, 2, 4, 8, 32}) {
      const auto reverse_k_chunks = [=](GemmValues& values) {
        const GemmValues original = values;
        for (Index k_index = 0; k_index < values.b.rows; ++k_index) {
          const Index source = k_index ^ (reversed_length - 1);
          for (Index row = 0; row < values.a.rows; ++row) {
            values.a.re[values.a.get_index(0, row, k_index)] =
                original.a.re[values.a.get_index(0, row, source)];
          }
          for (Index column = 0; column < values.b.columns; ++column) {
            values.b.re[values.b.get_index(0, k_index, column)] =
                original.b.re[values.b.get_index(0, source, column)];
          }
        }
      };
      for (const RoundingFunction& rounding :
           {make_bit_rounding(24), make_bit_rounding(24, std::trunc), make_bit_rounding(11)}) {
        const SimulatedGemm simulator{.round_accumulator = rounding,
                                      .get_lane_count = [=](auto&, Index) { return lane_count; },
                                      .preprocess = reverse_k_chunks};
        EXPECT_EQ(measure_simulator(simulator).products_per_block, std::nullopt)
            << lane_count << " " << reversed_length;
      }
    }
  }
}

TEST(Probe, DeclaresNoKeysForFp8InputsWithFloatSums) {
  for (const std::string type :
       {"e4m3:e4m3:s", "e5m2:e4m3:s", "e5m2:e5m2:s", "e4m3:s:s", "i8:e4m3:s"}) {
    const Case test_case = parse_case_line("--m 6 --n 4 --k 32 --alpha 1 --beta 0 --type " + type);
    const ArithmeticProperties measured = measure_arithmetic(
        test_case, SimulatedGemm{.round_a = make_format_rounding(test_case.type.a_format),
                                 .round_b = make_format_rounding(test_case.type.b_format)});
    EXPECT_EQ(measured.b_bits, get_significand_bits(test_case.type.b_format)) << type;
    if (is_floating(test_case.type)) {
      EXPECT_EQ(std::tuple(measured.accumulator_bits, measured.result_bits, measured.rounding_mode,
                           measured.preserves_subnormal_inputs),
                std::tuple(24, 24, std::string("to nearest even"), true))
          << type;
    }
    const InferredDeclaration declaration = derive_declaration(test_case.type, {&measured, 1});
    EXPECT_THAT(declaration.keys, IsEmpty()) << type;
    EXPECT_THAT(declaration.undeclarable_properties, IsEmpty()) << type;
  }
}

TEST(Probe, MeasuresInputAndAccumulatorBitsForAnySummationOrder) {
  for (const int bits : {5, 11, 16, 23}) {
    const ArithmeticProperties narrow_b =
        measure_simulator({.round_b = make_bit_rounding(bits, std::trunc)});
    EXPECT_EQ(std::tuple(narrow_b.a_bits, narrow_b.b_bits, narrow_b.accumulator_bits),
              std::tuple(24, bits, 24));
    for (const Index lane_count : {1, 2, 8}) {
      const SimulatedGemm simulator{.round_accumulator = make_bit_rounding(bits),
                                    .get_lane_count = [=](auto&, Index) { return lane_count; }};
      EXPECT_EQ(measure_simulator(simulator).accumulator_bits, bits) << lane_count;
    }
  }
  EXPECT_EQ(measure_simulator({.round_accumulator = make_format_rounding(ElementFormat::d)})
                .accumulator_bits,
            53);
}

TEST(Probe, DistinguishesNarrowProductsPartialSumsAndResults) {
  for (const int bits : {8, 11}) {
    const auto format = ElementsAre(Pair("accumulate", bits == 8 ? "bf16" : "h"));
    const ArithmeticProperties narrow_products =
        measure_simulator({.round_product = make_bit_rounding(bits)});
    EXPECT_EQ(std::tuple(narrow_products.product_bits, narrow_products.accumulator_bits),
              std::tuple(bits, 24));
    const ArithmeticProperties narrow_results =
        measure_simulator({.round_result = make_bit_rounding(bits)});
    EXPECT_EQ(std::tuple(narrow_results.result_bits, narrow_results.accumulator_bits),
              std::tuple(bits, 24));
    EXPECT_EQ(narrow_results.rounding_mode, "to nearest even");
    const ArithmeticProperties narrow_partial_sums =
        measure_simulator({.round_partial_sum = make_bit_rounding(bits),
                           .get_lane_count = [](auto&, Index) { return 2; }});
    for (const ArithmeticProperties& properties :
         {narrow_products, narrow_results, narrow_partial_sums}) {
      EXPECT_THAT(derive_float_declaration(properties).keys, format);
    }
  }
}

TEST(Probe, RelaxesDeclarationMinimally) {
  const auto relax_until_satisfied = [](const DescriptionKeys& start,
                                        const DescriptionKeys& required) {
    return relax_declaration(GemmType::s, start, [&](const DescriptionKeys& keys) {
      return std::ranges::all_of(required, [&](const auto& entry) {
        const auto measured = keys.find(entry.first);
        return measured != keys.end() && entry.second.starts_with(measured->second);
      });
    });
  };
  for (const DescriptionKeys& required :
       {DescriptionKeys{{"inputs", "h"}}, DescriptionKeys{{"zero-scalars", "multiply-beta"}},
        DescriptionKeys{{"accumulate", "bf16"}, {"subnormals", "flush"}}}) {
    EXPECT_EQ(relax_until_satisfied({}, required), required);
  }
  EXPECT_EQ(relax_until_satisfied({{"non-finite", "undefined"}}, {{"inputs", "tf32"}}),
            (DescriptionKeys{{"inputs", "tf32"}, {"non-finite", "undefined"}}));
  EXPECT_EQ(relax_until_satisfied({}, {{"magic", "yes"}}), std::nullopt);
}

TEST(Probe, DetectsRoundingMode) {
  const auto detect_rounding = [](double (*round_to_integer)(double)) {
    return measure_simulator({.round_accumulator = make_bit_rounding(24, round_to_integer)})
        .rounding_mode;
  };
  EXPECT_EQ(detect_rounding(std::trunc), "toward zero");
  EXPECT_EQ(detect_rounding(std::ceil), "upward");
  EXPECT_EQ(detect_rounding(std::floor), "downward");
  EXPECT_EQ(detect_rounding(std::round), "to nearest, ties away");
}

TEST(Probe, DetectsFlushedSubnormals) {
  const auto flush_subnormal = [](double number) {
    return std::abs(number) < FLT_MIN ? 0 : round_to_format(ElementFormat::s, number);
  };
  const ArithmeticProperties flushed_inputs = measure_simulator({.round_a = flush_subnormal});
  EXPECT_EQ(flushed_inputs.preserves_subnormal_inputs, false);
  EXPECT_EQ(flushed_inputs.preserves_subnormal_results, true);
  const ArithmeticProperties narrow_accumulator =
      measure_simulator({.round_accumulator = flush_subnormal});
  EXPECT_EQ(narrow_accumulator.preserves_subnormal_inputs, true);
  EXPECT_EQ(narrow_accumulator.preserves_subnormal_results, false);
}

TEST(Probe, DerivesDeclarationForEachNarrowFormat) {
  const auto keys = [](const SimulatedGemm& simulator) {
    return derive_float_declaration(measure_simulator(simulator)).keys;
  };
  EXPECT_EQ(
      measure_simulator({.round_a = make_format_rounding(ElementFormat::h)}).max_input_exponent,
      15);
  EXPECT_THAT(keys({.round_a = make_format_rounding(ElementFormat::h)}),
              ElementsAre(Pair("inputs", "h")));
  EXPECT_THAT(keys({.round_a = make_format_rounding(ElementFormat::bf16)}),
              ElementsAre(Pair("inputs", "bf16")));
  EXPECT_THAT(keys({.round_a = make_bit_rounding(22)}), ElementsAre(Pair("inputs", "tf32x3")));
  EXPECT_THAT(keys({.round_a = make_bit_rounding(11)}), ElementsAre(Pair("inputs", "tf32")));
  EXPECT_THAT(keys({.round_accumulator = make_format_rounding(ElementFormat::h)}),
              ElementsAre(Pair("accumulate", "h")));
  EXPECT_THAT(keys({.round_accumulator = make_format_rounding(ElementFormat::bf16)}),
              ElementsAre(Pair("accumulate", "bf16")));
  EXPECT_THAT(keys({.skips_zero_scalars = false}), ElementsAre(Pair("zero-scalars", "multiply")));
  EXPECT_THAT(keys({.round_a = [](double number) { return std::isnan(number) ? 0 : number; }}),
              ElementsAre(Pair("non-finite", "undefined")));
  EXPECT_THAT(derive_float_declaration(measure_simulator({.round_a = make_bit_rounding(4)}))
                  .undeclarable_properties,
              ElementsAre("its precision is only 4 bits"));
}

TEST(Probe, DetectsPerMatrixScale) {
  const auto quantise_to_fixed_point = [](GemmValues& values) {
    const double largest =
        std::abs(std::ranges::max(values.a.re, {}, [](double entry) { return std::abs(entry); }));
    const double unit = largest > 0 ? std::ldexp(1.0, std::ilogb(largest) - 15) : 1;
    for (double& number : values.a.re) {
      number = std::round(number / unit) * unit;
    }
  };
  const ArithmeticProperties measured = measure_simulator({.preprocess = quantise_to_fixed_point});
  EXPECT_EQ(measured.a_bits, 16);
  EXPECT_EQ(measured.is_componentwise_accurate, false);
  EXPECT_EQ(measured.is_row_independent_of_other_rows, false);
  EXPECT_THAT(derive_float_declaration(measured).undeclarable_properties,
              ElementsAre("its accuracy is normwise, not componentwise"));
}

TEST(Probe, DetectsSummationOrderDependencies) {
  Index call_count = 0;
  EXPECT_EQ(measure_simulator({.get_lane_count = [&](auto&, Index) { return 1 + call_count % 2; },
                               .preprocess = [&](GemmValues&) { ++call_count; }})
                .is_deterministic,
            false);
  const ArithmeticProperties by_row =
      measure_simulator({.get_lane_count = [](auto&, Index row) { return row < 4 ? 1 : 2; }});
  EXPECT_EQ(by_row.is_row_independent_of_index, false);
  EXPECT_EQ(by_row.is_row_independent_of_row_count, true);
  const ArithmeticProperties by_count = measure_simulator(
      {.get_lane_count = [](auto& values, Index) { return values.a.rows == 1 ? 4 : 1; }});
  EXPECT_EQ(by_count.is_row_independent_of_index, true);
  EXPECT_EQ(by_count.is_row_independent_of_row_count, false);
}

}  // namespace
}  // namespace gemmcheck::probe
