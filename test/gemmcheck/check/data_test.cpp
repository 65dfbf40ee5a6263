// Tests the invariants of each data kind.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "case/io/text.hpp"
#include "case/validate.hpp"
#include "check/buffer.hpp"
#include "check/checksum.hpp"
#include "check/reference.hpp"
#include "harness/cases.hpp"

namespace gemmcheck::test {
namespace {

DenseMatrix round_to_bits(DenseMatrix matrix, int bits) {
  for (double& number : matrix.re) {
    int exponent = 0;
    const double fraction = std::frexp(number, &exponent);
    number = std::ldexp(std::round(std::ldexp(fraction, bits)), exponent - bits);
  }
  return matrix;
}

DenseMatrix load_stored_operand(const GemmWorkload& workload, OperandRole role) {
  return workload.buffers[workload.logical_call.buffers[role]].load_matrix(
      get_geometry(workload.logical_call, role));
}

TEST(ExpertIds, RepeatAndLeaveExpertsOut) {
  for (Index index = 0; index < 400; ++index) {
    Case test_case = parse_case_line("--m 1 --n 1 --k 1 --batch 3 --batch2 7");
    test_case.experts = 1 + index % 40;
    test_case.seed = index / 40;
    const std::vector<std::int32_t> ids = make_expert_ids(test_case);
    ASSERT_EQ(ids.size(), 21U);
    const std::set used(std::from_range, ids);
    EXPECT_TRUE(*used.begin() >= 0 && *used.rbegin() < test_case.experts) << test_case;
    EXPECT_LE(std::ssize(used), std::max<Index>(1, 3 * test_case.experts / 4)) << test_case;
    EXPECT_EQ(ids[0], ids[2]) << test_case;
    EXPECT_EQ(ids[0] != ids[1], test_case.experts >= 3) << test_case;
    test_case.batch2 = 2;
    EXPECT_TRUE(std::ranges::starts_with(ids, make_expert_ids(test_case))) << test_case;
  }
}

// A case line determines its data, also in later releases.
TEST(ExpertIds, AreStable) {
  EXPECT_EQ(make_expert_ids(parse_case_line("--m 1 --n 1 --k 1 --batch 12 --experts 8 --seed 3")),
            (std::vector{7, 3, 7, 3, 7, 4, 7, 7, 3, 0, 4, 3}));
}

TEST(ExpertIds, SelectTheReferenceMatrixAndOnlyUnusedExpertsHoldPoison) {
  const Case test_case = parse_case_line(
      "--m 1 --n 1 --k 1 --alpha 1 --beta 0 --batch 2 --batch2 3 --experts 8 --stridea +3");
  const GemmWorkload workload = make_workload(test_case);
  const std::vector<std::int32_t> ids = make_expert_ids(test_case);
  const DenseMatrix a = load_stored_operand(workload, OperandRole::a);
  for (Index expert = 0; expert < test_case.experts; ++expert) {
    EXPECT_EQ(is_poison(ElementFormat::s, 0, a.at(expert)), !std::ranges::contains(ids, expert));
  }
  const DenseMatrix expected = compute_reference(workload.values);
  for (Index product = 0; product < test_case.get_product_count(); ++product) {
    EXPECT_EQ(expected.at(product), a.at(ids[product]) * workload.values.b.at(product));
  }
}

TEST(WideData, DetectsLostMantissaBitsInEachOperandForAnyK) {
  for (const auto& [type, bits] : {std::pair{"h", 8}, {"s", 21}, {"d", 50}}) {
    for (const Index k : {2, 33, 5000}) {
      const GemmValues values = make_values(parse_case_line(
          fmt::format("--type {} --m 8 --n 9 --k {} --alpha 1 --beta 1 --data wide", type, k)));
      for (const OperandRole role : kMatrices) {
        GemmValues narrow = values;
        narrow.get_operand(role) = round_to_bits(values.get_operand(role), bits);
        EXPECT_NE(compute_reference(narrow), compute_reference(values))
            << type << k << to_string(role);
      }
    }
  }
}

TEST(WideData, UsesFullWidthOfIntegerCAndBias) {
  const auto bits = [](const std::string& flags, OperandRole role) {
    const Case test_case =
        parse_case_line("--type i8:i8:i32 --m 8 --n 9 --k 50 --alpha 1 --data wide " + flags);
    EXPECT_TRUE(compute_exact_range(test_case)) << flags;
    return 1 + std::ilogb(std::ranges::max(make_values(test_case).get_operand(role).re));
  };
  EXPECT_EQ(bits("--beta 1", OperandRole::c), 31);
  EXPECT_EQ(bits("--beta 1 --bias m", OperandRole::c), 30);
  EXPECT_EQ(bits("--beta 1 --bias m", OperandRole::bias), 30);
}

TEST(CodeData, CoversAllByteValuesAndScaleClasses) {
  const GemmWorkload workload = make_workload(
      parse_case_line("--type q8_0:s:s --transa t --m 200 --n 2 --k 32 --alpha 1 --data codes"));
  const ByteVector& bytes = workload.buffers[0].windows[0].bytes;
  std::set<std::byte> codes;
  std::set<double> scales;
  for (auto block = bytes.begin(); block != bytes.end();
       block += get_format_info(parse_format("q8_0")).block_bytes) {
    double scale = 0;
    get_format_info(ElementFormat::h).codec->load(&*block, {&scale, 1});
    scales.insert(scale);
    codes.insert(block + 2, block + get_format_info(parse_format("q8_0")).block_bytes);
  }
  EXPECT_EQ(codes.size(), 256U);
  EXPECT_TRUE(scales.contains(0));
  EXPECT_LT(*scales.begin(), -1024);
  EXPECT_TRUE(
      std::ranges::any_of(scales, [](double d) { return d > 1024 && std::fmod(d, 2) == 1; }));
  EXPECT_EQ(load_stored_operand(workload, OperandRole::a), workload.values.a);
}

TEST(Scaling, ProducesSubnormalHalvesWithoutRounding) {
  for (const std::string flags : {"--type h", "--type h --seed 1", "--type s:h:s", "--type s:s:h",
                                  "--type q4_0:s:s", "--type q4_0:q8_0:s --data codes --seed 1"}) {
    const Case test_case =
        parse_case_line("--transa t --m 5 --n 6 --k 32 --alpha 1 --scale subnormal " + flags);
    const GemmWorkload workload = make_workload(test_case);
    EXPECT_EQ(workload.scaling.get_common_factor(*find_subnormal_input(test_case)), 0x1p-24)
        << flags;
    for (const OperandRole role : kMatrices) {
      EXPECT_EQ(load_stored_operand(workload, role),
                workload.scaling.scale_operand(role, workload.values.get_operand(role)))
          << flags;
    }
  }
}

TEST(ExactData, StaysInRangeAndRoundTripsThroughScaling) {
  check_property(1500, 12, [](Case test_case) {
    test_case.special = SpecialValue::none;
    test_case.scenario = CallScenario::plain;
    const GemmWorkload workload = make_workload(test_case);
    if (!workload.exact || !test_case.reads_inputs()) {
      return true;
    }
    const DenseMatrix result = compute_reference(workload.values);
    DenseMatrix scaled = workload.scaling.scale_operand(OperandRole::c, result);
    for (double& number : scaled.re) {
      number = round_to_format(test_case.type.c_format, number);
    }
    workload.scaling.unscale_result(scaled);
    return scaled == result && std::ranges::all_of(result.re, [&](double number) {
             return std::abs(number) <= workload.exact->max_result;
           });
  });
}

TEST(Scaling, ApproachesBothExponentLimits) {
  const auto get_exponent_range = [](const std::string& scale) {
    const GemmWorkload workload =
        make_workload(parse_case_line("--m 40 --n 40 --k 9 --scale " + scale));
    const auto [min_value, max_value] =
        std::ranges::minmax(load_stored_operand(workload, OperandRole::c).re, {},
                            [](double number) { return std::abs(number); });
    return std::pair(std::ilogb(min_value), std::ilogb(max_value));
  };
  EXPECT_GT(get_exponent_range("up").first, 110);
  EXPECT_LT(get_exponent_range("down").second, -120);
  EXPECT_LT(get_exponent_range("graded").first, -80);
  EXPECT_GT(get_exponent_range("graded").second, 80);
}

TEST(ZeroData, HasScatteredZerosAndZeroColumns) {
  const DenseMatrix b = make_values(parse_case_line("--m 1 --n 90 --k 200 --data zeros")).b;
  std::vector<Index> counts;
  for (auto column = b.re.begin(); column != b.re.end(); column += b.rows) {
    counts.push_back(std::count(column, column + b.rows, 0));
  }
  EXPECT_GT(std::ranges::min(counts), 0);
  EXPECT_LT(std::ranges::min(counts), b.rows);
  EXPECT_EQ(std::ranges::max(counts), b.rows);
}

TEST(OneSignData, SumsGrowWithK) {
  const DenseMatrix result = compute_reference(
      make_values(parse_case_line("--m 5 --n 5 --k 900 --alpha 1 --beta 0 --data one-sign")));
  EXPECT_TRUE(std::ranges::all_of(result.re, [](double sum) { return std::abs(sum) >= 900; }));
}

TEST(Checksum, AcceptsEachDataKindAndRejectsAnySingleError) {
  for (const std::string kind : {"--data wide", "--data wide --type d", "--data zeros --type z",
                                 "--data one-sign --batch 2", "--special mixed"}) {
    const GemmWorkload workload =
        make_workload(parse_case_line("--m 17 --n 18 --k 19 --alpha 2 " + kind));
    const DenseMatrix correct = compute_reference(workload.values);
    EXPECT_TRUE(verify_checksum(workload, correct)) << kind;
    for (Index index = 0; index < correct.size(); ++index) {
      DenseMatrix wrong = correct;
      wrong.set_element_value(
          index, is_finite(correct.at(index)) ? correct.at(index) + workload.exact->quantum : 0);
      ASSERT_FALSE(verify_checksum(workload, wrong)) << kind << " " << index;
    }
  }
}

TEST(AliasedInputs, ShareOneMatrix) {
  const GemmWorkload workload =
      make_workload(parse_case_line("--m 6 --n 6 --k 5 --transb t --beta 0 --placement aliased"));
  EXPECT_EQ(workload.logical_call.buffers[OperandRole::a],
            workload.logical_call.buffers[OperandRole::b]);
  const DenseMatrix result = compute_reference(workload.values);
  EXPECT_EQ(result.at(result.get_index(0, 1, 4)), result.at(result.get_index(0, 4, 1)));
  EXPECT_EQ(load_stored_operand(workload, OperandRole::a), workload.values.a);
  EXPECT_EQ(load_stored_operand(workload, OperandRole::b), workload.values.b);
}

TEST(Fp8Data, IsStoredWithoutRounding) {
  int checked_count = 0;
  for (const std::string type : {"e4m3:e5m2:s", "e5m2:e4m3:h", "e4m3:e4m3:bf16", "e5m2:h:h",
                                 "s:e4m3:s", "i8:e4m3:s", "mxfp4:e4m3:s", "q6_k:e5m2:h"}) {
    Case test_case =
        parse_case_line("--transa t --m 9 --n 9 --k 256 --alpha 0.5 --beta 0 --type " + type);
    for (const DataKind data : kEnumValues<DataKind>) {
      for (const ScaleMode scale : kEnumValues<ScaleMode>) {
        for (const Index seed : {0, 1, 3, 122, 248, 256, 379}) {
          std::tie(test_case.data, test_case.scale, test_case.seed) = std::tie(data, scale, seed);
          if (validate_case(test_case)) {
            continue;
          }
          ++checked_count;
          const GemmWorkload workload = make_workload(test_case);
          for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
            ASSERT_TRUE(!is_fp8(test_case.type.get_format(role)) ||
                        load_stored_operand(workload, role) ==
                            workload.scaling.scale_operand(role, workload.values.get_operand(role)))
                << format_case_line(test_case);
          }
        }
      }
    }
  }
  EXPECT_GT(checked_count, 500);
}

TEST(PoisonPattern, IsDistinctNanForEachTag) {
  for (const ElementFormat format : kEnumValues<ElementFormat>) {
    if (!is_floating(format)) {
      continue;
    }
    const Index block = get_format_info(format).block_length;
    for (std::size_t tag = 0; tag <= kGuardTag; ++tag) {
      const Complex value =
          HostBuffer{format, block, 0, {{0, make_poison(format, tag, block)}}}.get_element(0);
      EXPECT_TRUE(std::isnan(value.real())) << to_string(format) << tag;
      // The NaN of an 8-bit float has no payload, so no result is attributed to its poison.
      EXPECT_EQ(is_poison(format, tag, value), !is_fp8(format)) << to_string(format) << tag;
      EXPECT_FALSE(is_poison(format, tag + 1, value)) << to_string(format) << tag;
    }
  }
}

}  // namespace
}  // namespace gemmcheck::test
