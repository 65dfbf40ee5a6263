// Runs SHORT's cases on simulated GEMMs: correct ones must pass, and faults that depend on the data
// must be detected.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "case/auxiliary_calls.hpp"
#include "case/directed_data.hpp"
#include "case/support_checks.hpp"
#include "check/compare.hpp"
#include "formats/blocks/registry.hpp"
#include "harness/cases.hpp"
#include "harness/errors.hpp"
#include "helpers.hpp"
#include "impl/kernel/declarations.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

// Maps the stored operands, with their scaling, to the result before it is stored.
using GemmSimulator = std::function<DenseMatrix(GemmValues)>;
using IntegerRounding = double (*)(double);

Capabilities parse_capabilities(const std::string& keys) {
  const DescriptionEntries entries = read_entries({"text", keys});
  Capabilities capabilities = read_declarations(entries, {}, {}).capabilities;
  capabilities.interface.supports_empty_sizes = false;
  validate_and_constrain_types(capabilities, entries);
  return capabilities;
}

double count_case_fmas(const Case& test_case) {
  return to_double(test_case.m * test_case.n * test_case.k * test_case.get_product_count());
}

// SHORT's cases that satisfy `predicate`, and are small enough to simulate.
std::vector<Case> select_short_cases(const Capabilities& capabilities,
                                     const std::function<bool(const Case&)>& predicate) {
  std::vector<Case> cases = plan_cases({}, capabilities);
  std::erase_if(cases, [&](const Case& test_case) {
    return count_case_fmas(test_case) > 1.5e5 || !test_case.reads_inputs() ||
           could_overflow(test_case, capabilities.get_arithmetic(test_case.type)) ||
           !predicate(test_case);
  });
  return cases;
}

// `corrupt` may change the buffers as the simulator reads them.
Verdict simulate_case(
    const Case& test_case, const Capabilities& capabilities, const GemmSimulator& simulate,
    const std::function<void(std::vector<HostBuffer>&)>& corrupt = [](auto&) {}) {
  const ArithmeticModel arithmetic = capabilities.get_arithmetic(test_case.type);
  GemmWorkload workload = make_workload(test_case, &capabilities);
  if (select_comparison_mode(test_case, arithmetic) != ComparisonMode::exact) {
    workload.exact.reset();
  }
  const WorkloadCall& call = workload.logical_call;
  std::vector<HostBuffer> buffers = workload.buffers;
  corrupt(buffers);
  GemmValues stored = workload.values;
  for (const OperandRole role : call.get_roles()) {
    stored.get_operand(role) = buffers[call.buffers[role]].load_matrix(get_geometry(call, role));
  }
  std::vector<HostBuffer> after = workload.buffers;
  after[call.buffers[OperandRole::c]].store_matrix(get_geometry(call, OperandRole::c),
                                                   simulate(stored));
  return verify_result(workload, std::move(after), arithmetic);
}

Index count_failures(std::span<const Case> cases, const Capabilities& capabilities,
                     const GemmSimulator& simulate) {
  return std::ranges::count_if(cases, [&](const Case& test_case) {
    return simulate_case(test_case, capabilities, simulate).has_failed();
  });
}

// The codes of `field_name` for which SHORT detects a GEMM that decodes only that code wrongly.
std::set<int> find_verified_codes(const std::string& keys, const std::string& field_name) {
  const Capabilities capabilities = parse_capabilities(keys);
  std::set<int> codes;
  for (const Case& test_case : select_short_cases(
           capabilities, [](const Case& planned) { return planned.data == DataKind::scales; })) {
    const ScaleSweep sweep = get_scale_sweep(test_case);
    const BlockField& field = sweep.scale->get_field();
    EXPECT_EQ(simulate_case(test_case, capabilities, compute_reference).outcome, TestOutcome::pass)
        << test_case;
    for (Index line = 0; line < kSweptCodeCount && field.name == field_name; ++line) {
      const int code = sweep.get_code(line);
      const auto replace_code = [&](std::vector<HostBuffer>& buffers) {
        HostBuffer& buffer = buffers[sweep.role == OperandRole::a ? 0 : 1];
        ByteVector& bytes = buffer.windows[0].bytes;
        for (Index start = field.offset; start < std::ssize(bytes);
             start += get_format_info(buffer.format).block_bytes) {
          std::ranges::replace(std::span(bytes).subspan(start, field.count),
                               static_cast<std::byte>(code), static_cast<std::byte>(code ^ 1));
        }
      };
      if (simulate_case(test_case, capabilities, compute_reference, replace_code).has_failed()) {
        codes.insert(code);
      }
    }
  }
  return codes;
}

std::set<int> make_code_range(int first, int last) {
  std::set<int> codes;
  for (int code = first; code <= last; ++code) {
    codes.insert(code);
  }
  return codes;
}

TEST(ScaleSweep, DetectsEachWrongExponent) {
  for (const char* keys :
       {"type = mxfp4:s:s", "type = s:mxfp4:s", "type = mxfp4:h:s", "type = mxfp4:s:h",
        "type = mxfp4:q8_1:s",
        ("format affine = block(8) fields(m: h, e: e8m0, q: i8[8]) value(e * q[i] + m)\n"
         "type = affine:s:s")}) {
    EXPECT_EQ(find_verified_codes(keys, "e"), make_code_range(0, 254)) << keys;
  }
}

TEST(ScaleSweep, DetectsEachWrongByteOfAnIntegerScale) {
  for (const char* keys :
       {"type = q6_k:s:s", "type = q2_k:s:s", "type = q6_k:s:s\ninputs = q8_1"}) {
    EXPECT_EQ(find_verified_codes(keys, "scales"), make_code_range(0, 255)) << keys;
  }
}

TEST(ScaleSweep, KeepsToTheDeclaredArithmeticAndRange) {
  const std::string type = "type = mxfp4:s:s\n";
  EXPECT_EQ(find_verified_codes(type + "range a.e = 101, 150", "e"), make_code_range(101, 150));
  EXPECT_EQ(find_verified_codes(type + "options = -cl-denorms-are-zero", "e"),
            make_code_range(2, 254));
  EXPECT_EQ(find_verified_codes(type + "inputs = q8_0", "e"), make_code_range(0, 248));
  // The elements are 0.5 to 6 times the scale, and a half ranges from 2^-24 to below 2^16.
  EXPECT_EQ(find_verified_codes(type + "inputs = h", "e"), make_code_range(104, 139));
  EXPECT_EQ(find_verified_codes(type + "inputs = h\nsubnormals = flush", "e"),
            make_code_range(114, 139));
}

TEST(ScaleSweep, MultipliesEachCodeInEachBlock) {
  for (const std::string keys : {"", "require = n == 1"}) {
    const Capabilities capabilities = parse_capabilities("type = mxfp4:s:s\n" + keys);
    std::map<std::pair<Index, Index>, std::set<int>> codes_by_k_and_block;
    for (const Case& test_case : select_short_cases(
             capabilities, [](const Case& planned) { return planned.data == DataKind::scales; })) {
      const DenseMatrix b = make_values(test_case).b;
      for (Index index = 0; index < b.size(); ++index) {
        for (Index line = 0; line < kSweptCodeCount && b.re[index] != 0; ++line) {
          codes_by_k_and_block[{test_case.k, index % b.rows / 32}].insert(
              get_scale_sweep(test_case).get_code(line));
        }
      }
    }
    for (const Index block_count : {1, 2, 11}) {
      for (Index block = 0; block < block_count; ++block) {
        EXPECT_EQ(codes_by_k_and_block[std::pair(32 * block_count, block)], make_code_range(0, 254))
            << keys << ": block " << block << " of " << block_count;
      }
    }
  }
}

TEST(Runs, DetectOverflowOfAPairInTheRemainderOfK) {
  const Capabilities capabilities = parse_capabilities("type = i8:i8:i32");
  const std::vector<Case> cases = select_short_cases(
      capabilities, [](const Case& planned) { return planned.data == DataKind::runs; });
  EXPECT_EQ(count_failures(cases, capabilities, compute_reference), 0);
  for (const Index vector_length : {4, 8, 16, 32, 64}) {
    // Only two products of -128 and -128 overflow 16 bits.
    const auto overflow_remainder = [&](const GemmValues& values) {
      DenseMatrix result = compute_reference(values);
      const Index start = values.a.columns / vector_length * vector_length;
      for (Index index = 0; start + 1 < values.a.columns && index < result.rows * result.columns;
           ++index) {
        const Complex pair_sum = compute_reference_element(
            values, 0, index % result.rows, index / result.rows, std::array{start, start + 1});
        result.re[index] -= pair_sum.real() == 0x1p15 ? 0x1p16 : 0;
      }
      return result;
    };
    EXPECT_GT(count_failures(cases, capabilities, overflow_remainder), 0) << vector_length;
  }
}

TEST(Runs, GiveAQuantisedBZeroAndOneSignBlocksAtOneBlock) {
  for (const std::string keys : {"", "require = n == 1", "accumulate = h"}) {
    const Capabilities capabilities = parse_capabilities("type = q8_0:s:s\ninputs = q8_1\n" + keys);
    std::set<double> block_sums;
    for (const Case& test_case : select_short_cases(capabilities, [](const Case& planned) {
           return planned.data == DataKind::runs && planned.k == kPeakBlockLength;
         })) {
      const DenseMatrix b = make_values(test_case).b;
      for (auto column = b.re.begin(); column != b.re.end(); column += b.rows) {
        const double sum = std::accumulate(column, column + b.rows, 0.0);
        EXPECT_EQ(round_to_format(ElementFormat::h, sum), sum) << test_case;
        block_sums.insert(sum);
      }
    }
    const double max_sum = keys == "accumulate = h" ? 32 * 127.0 / 128 : 32 * 127 * 16;
    EXPECT_THAT(block_sums, testing::IsSupersetOf({-max_sum, 0.0, max_sum})) << keys;
  }
}

TEST(Runs, DetectSaturationOfTheMostNegativeIntegers) {
  // Only four products of -128 and -128 reach 2^16.
  const auto saturate_groups_of_four = [](GemmValues values) {
    for (Index index = 0; index + 3 * values.a.rows < values.a.size(); ++index) {
      if (std::ranges::all_of(std::array{0, 1, 2, 3}, [&](Index step) {
            return values.a.re[index + step * values.a.rows] == -128;
          })) {
        values.a.re[index] = -127;
      }
    }
    return compute_reference(values);
  };
  for (const std::string type : {"i8:i8:i32", "i8:i8:s", "i8:s:s"}) {
    const auto count_runs_failures = [&](const std::string& keys) {
      const Capabilities capabilities = parse_capabilities(fmt::format("type = {}{}", type, keys));
      return count_failures(
          select_short_cases(capabilities,
                             [](const Case& planned) { return planned.data == DataKind::runs; }),
          capabilities, saturate_groups_of_four);
    };
    EXPECT_GT(count_runs_failures(""), 0) << type;
    EXPECT_EQ(count_runs_failures("\nrange a = -127, 127"), 0) << type;
  }
}

TEST(DeclaredRanges, LimitAllStoredValuesAndKeepCorrectGemmsPassing) {
  for (const char* keys :
       {"type = i8:i8:i32\nrange a = 0, 100\nrange b = -127, 127", "type = h\nrange b = -301, 2049",
        "type = q8_0:s:s\nrange a.qs = -100, 127\nrange a.d = 0, 50",
        "type = s:q8_1:s\nrange b.qs = -127, 127", "type = mxfp4:s:s\nrange a.e = 125, 129"}) {
    const Capabilities capabilities = parse_capabilities(keys);
    const auto expect_values_in_range = [&](const Case& test_case,
                                            const std::vector<HostBuffer>& buffers) {
      for (const ValueRange& range : capabilities.numerics.ranges) {
        const HostBuffer& buffer =
            buffers[is_in_buffer_of_a(test_case.placement, range.role) ? 0 : 1];
        const OperandGeometry geometry = get_geometry(apply_base_offsets(test_case), range.role);
        std::vector<double> values = buffer.load_matrix(geometry).re;
        if (const BlockField* const field = range.find_field(test_case.type); field != nullptr) {
          values.clear();
          const std::vector<std::byte> bytes = buffer.load_bytes(geometry);
          for (Index index = 0;
               index <
               std::ssize(bytes) / get_format_info(buffer.format).block_bytes * field->count;
               ++index) {
            const std::byte* const block =
                &bytes[index / field->count * get_format_info(buffer.format).block_bytes];
            values.push_back(field->type == FieldType::h
                                 ? field->get_scale(block, 0)
                                 : to_double(field->get_code(block, index % field->count)));
          }
        }
        EXPECT_GE(std::ranges::min(values), range.min_value) << test_case;
        EXPECT_LE(std::ranges::max(values), range.max_value) << test_case;
      }
    };
    const std::vector<Case> cases = select_short_cases(capabilities, [](const Case& planned) {
      return count_case_fmas(planned) < 1e4 && planned.scenario == CallScenario::plain;
    });
    EXPECT_GT(cases.size(), 300U) << keys;
    for (const Case& test_case : cases) {
      ASSERT_FALSE(simulate_case(test_case, capabilities, compute_reference,
                                 std::bind_front(expect_values_in_range, test_case))
                       .has_failed())
          << test_case;
    }
  }
}

TEST(DeclaredRanges, AreValidated) {
  for (const auto& [keys, message] :
       {std::pair{"type = s\nrange c = 0, 1", "is not one of a, b"},
        {"type = s\nrange a = 5", "is not MIN, MAX"},
        {"type = s\nrange a = 0, k", "is not an integer constant"},
        {"type = s\nrange a = 0, 9\nrange A = 0, 8", "the range of a is given twice"},
        {"type = i8:i8:i32\nrange a = 2, 9", "it must contain 0"},
        {"type = mxfp4:s:s\nrange a = -6, 6", "matches no type"},
        {"type = mxfp4:s:s\nrange a.e = 0, 100", "it must contain 128"},
        {"type = q4_0:s:s\ninputs = q8_0\nrange b = -9, 9", "from -254 to 254"}}) {
    EXPECT_THAT(capture_error([&] { parse_capabilities(keys); }), HasSubstr(message));
  }
}

void narrow_matrix(DenseMatrix& matrix, int bits, IntegerRounding round_to_integer) {
  for (std::vector<double>* const part : {&matrix.re, &matrix.im}) {
    for (double& value : *part) {
      int exponent = 0;
      const double fraction = std::frexp(value, &exponent);
      value = std::ldexp(round_to_integer(std::ldexp(fraction, bits)), exponent - bits);
    }
  }
}

// Narrows operand `role` by `round_to_integer`, and the others to nearest. A result is first
// rounded to a float.
GemmSimulator make_narrowing_gemm(int input_bits, int result_bits, OperandRole role,
                                  IntegerRounding round_to_integer) {
  return [=](GemmValues values) {
    const auto select_rounding = [&](OperandRole narrowed) -> IntegerRounding {
      return narrowed == role ? round_to_integer : static_cast<IntegerRounding>(std::nearbyint);
    };
    narrow_matrix(values.a, input_bits, select_rounding(OperandRole::a));
    narrow_matrix(values.b, input_bits, select_rounding(OperandRole::b));
    DenseMatrix result = compute_reference(values);
    narrow_matrix(result, FLT_MANT_DIG, std::nearbyint);
    narrow_matrix(result, result_bits, select_rounding(OperandRole::c));
    return result;
  };
}

TEST(Rounding, BiasFailsUnlessDeclaredAndNearestPasses) {
  struct Narrowing {
    std::string keys;
    int input_bits;
    int result_bits;
    std::vector<OperandRole> roles;
  };
  using enum OperandRole;
  const Narrowing narrowings[] = {
      {"type = bf16", 24, 8, {c}},
      {"type = h\nbias = n\nactivation = relu\nrequire = n == 1 && k % 64 == 0", 24, 11, {c}},
      {"type = i8:i8:h\nbias = m", 24, 11, {c}},
      {"type = mxfp4:s:bf16\ninputs = q8_1", 24, 8, {c}},
      {"type = s\ninputs = tf32", 11, 24, {a, b}},
      {"type = c\ninputs = bf16", 8, 24, {a, b}},
      {"type = s:s:bf16\ninputs = h", 11, 8, {a, b, c}},
      {"type = h:s:s\ninputs = h\naccumulate = h\nrequire = n == 1", 11, 24, {b}},
      {"type = s\ninputs = bf16\nalpha = 3", 8, 24, {a, b}},
      {"type = s\ninputs = tf32\nrange a = -4, 4\nrange b = 0, 1000", 11, 24, {a, b}},
      {"type = s\ninputs = bf16\nrange a = 0, 1\nrange b = 0, 1", 8, 24, {a, b}},
      {"type = h:h:bf16\naccumulate = h", 24, 8, {c}},
      {"type = q4_k:s:s\ninputs = h", 11, 24, {b}}};
  const IntegerRounding round_ties_inward = [](double x) {
    return std::copysign(std::ceil(std::abs(x) - 0.5), x);
  };
  for (const auto& [keys, input_bits, result_bits, roles] : narrowings) {
    const Capabilities nearest = parse_capabilities(keys);
    const Capabilities declared = parse_capabilities(keys + "\nrounding = toward-zero");
    const std::vector<Case> cases = select_short_cases(nearest, [](const Case& planned) {
      return is_rounding_data(planned.data) ||
             (planned.data == DataKind::real && count_case_fmas(planned) < 2000);
    });
    for (const OperandRole role : roles) {
      const auto count_rounding_failures = [&](const Capabilities& capabilities,
                                               IntegerRounding round_to_integer) {
        return count_failures(cases, capabilities,
                              make_narrowing_gemm(input_bits, result_bits, role, round_to_integer));
      };
      SCOPED_TRACE(keys + ": " + std::string(to_string(role)));
      for (const IntegerRounding unbiased :
           std::array<IntegerRounding, 3>{std::nearbyint, std::round, round_ties_inward}) {
        EXPECT_EQ(count_rounding_failures(nearest, unbiased), 0);
      }
      for (const IntegerRounding biased :
           std::array<IntegerRounding, 3>{std::trunc, std::floor, std::ceil}) {
        EXPECT_GT(count_rounding_failures(nearest, biased), 0);
      }
      EXPECT_EQ(count_rounding_failures(declared, std::trunc), 0);
    }
  }
}

TEST(Rounding, AllowsAFixedAlphaInEitherNarrowedInput) {
  for (const std::string alpha : {"3", "1.25", "0.7", "1.99"}) {
    const Capabilities capabilities =
        parse_capabilities("type = s\ninputs = bf16\nalpha = " + alpha);
    const std::vector<Case> cases = select_short_cases(
        capabilities, [](const Case& planned) { return is_rounding_data(planned.data); });
    EXPECT_FALSE(cases.empty()) << alpha;
    for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
      const auto scale_narrowed_input = [&](GemmValues values) {
        DenseMatrix& input = values.get_operand(role);
        narrow_matrix(input, 8, std::nearbyint);
        for (double& value : input.re) {
          value *= values.alpha.re;
        }
        values.alpha.re = 1;
        return make_narrowing_gemm(8, 24, role, std::nearbyint)(values);
      };
      EXPECT_EQ(count_failures(cases, capabilities, scale_narrowed_input), 0) << alpha;
    }
  }
}

GemmSimulator make_quantising_gemm(IntegerRounding round_to_integer) {
  return [=](GemmValues values) {
    for (Index start = 0; start < values.b.size(); start += kPeakBlockLength) {
      const std::span block = std::span(values.b.re).subspan(start, kPeakBlockLength);
      const auto [min_value, max_value] = std::ranges::minmax(block);
      const double scale = std::max(-min_value, max_value) / kPeakValue;
      for (double& value : block) {
        value = scale == 0 ? 0 : scale * round_to_integer(value / scale);
      }
    }
    return compute_reference(values);
  };
}

TEST(Rounding, BiasOfAQuantiserFailsUnlessDeclared) {
  for (const std::string type : {"q4_0:s:s", "q8_0:h:h", "mxfp4:s:bf16"}) {
    const std::string keys = "inputs = q8_1\ntype = " + type;
    const Capabilities nearest = parse_capabilities(keys);
    const std::vector<Case> cases = select_short_cases(
        nearest, [](const Case& planned) { return planned.data == DataKind::round_b; });
    EXPECT_EQ(count_failures(cases, nearest, make_quantising_gemm(std::round)), 0) << type;
    for (const IntegerRounding biased :
         std::array<IntegerRounding, 3>{std::trunc, std::floor, std::ceil}) {
      EXPECT_GT(count_failures(cases, nearest, make_quantising_gemm(biased)), 0) << type;
    }
    EXPECT_EQ(count_failures(cases, parse_capabilities(keys + "\nrounding = toward-zero"),
                             make_quantising_gemm(std::trunc)),
              0)
        << type;
  }
}

// A matrix unit for halves: it aligns `block_length` products and the accumulator to the largest
// exponent, truncates them to `fraction_bits`, and truncates their sum to a float.
GemmSimulator make_matrix_unit(Index block_length, int fraction_bits) {
  return [=](GemmValues values) {
    const auto get_half_exponent = [](double x) { return std::max(std::ilogb(x), -14); };
    const auto truncate_at = [](double x, int exponent) {
      return std::ldexp(std::trunc(std::ldexp(x, -exponent)), exponent);
    };
    DenseMatrix result = values.c;
    for (Index index = 0; index < result.size(); ++index) {
      const Index row = index % result.rows;
      const Index column = index / result.rows;
      double sum = 0;
      for (Index start = 0; start < values.a.columns; start += block_length) {
        int exponent = sum == 0 ? -200 : std::ilogb(sum);
        std::vector<double> terms{sum};
        for (Index k = start; k < std::min(start + block_length, values.a.columns); ++k) {
          const double a = values.a.re[values.a.get_index(0, row, k)];
          const double b = values.b.re[values.b.get_index(0, k, column)];
          terms.push_back(a * b);
          exponent = a * b == 0 ? exponent
                                : std::max(exponent, get_half_exponent(a) + get_half_exponent(b));
        }
        sum = 0;
        for (const double term : terms) {
          sum += truncate_at(term, exponent - fraction_bits);
        }
        sum = sum == 0 ? 0 : truncate_at(sum, std::ilogb(sum) - 23);
      }
      result.re[index] =
          values.alpha.re * sum + (values.beta.is_zero() ? 0 : values.beta.re * values.c.re[index]);
    }
    return result;
  };
}

TEST(MatrixUnits, PassInEveryGeneration) {
  for (const std::string type : {"h:h:s", "h"}) {
    const Capabilities capabilities = parse_capabilities("type = " + type);
    std::vector<Case> cases = select_short_cases(capabilities, [](const Case& planned) {
      return planned.special == SpecialValue::none && count_case_fmas(planned) < 3000;
    });
    for (int seed = 0; seed < 16; ++seed) {
      cases.push_back(parse_case_line(fmt::format(
          "--type {} --m 8 --n 3 --k 11 --alpha 1 --beta 0 --data wide --scale subnormal --seed {}",
          type, seed)));
    }
    for (const auto& [block_length, fraction_bits] : {std::pair{4, 23}, {8, 24}, {16, 25}}) {
      EXPECT_EQ(count_failures(cases, capabilities, make_matrix_unit(block_length, fraction_bits)),
                0)
          << type << " with " << fraction_bits;
    }
    EXPECT_GT(count_failures(cases, capabilities, make_matrix_unit(8, 13)), 0) << type;
  }
}

TEST(AuxiliaryCalls, ObeyTheDeclaredArithmeticInEveryScenario) {
  for (const char* keys :
       {"type = q8_0:s:s\ninputs = q8_0\naccumulate = h", "type = q6_k:s:s\naccumulate = h",
        "type = q4_0:h:s\ninputs = q8_1", "type = s\ninputs = h\naccumulate = h"}) {
    Capabilities capabilities = parse_capabilities(keys);
    capabilities.interface.scenarios = {kEnumValues<CallScenario>.begin(),
                                        kEnumValues<CallScenario>.end()};
    const ArithmeticModel arithmetic = capabilities.get_arithmetic(capabilities.interface.types[0]);
    for (const Case& planned : select_short_cases(capabilities, [](const Case&) { return true; })) {
      Case test_case = make_sparse_case(planned, arithmetic).value_or(planned);
      for (const CallScenario scenario : {CallScenario::reuse, CallScenario::queued}) {
        test_case.scenario = scenario;
        for (const Case& call : make_auxiliary_calls(test_case, &capabilities)) {
          ASSERT_FALSE(could_overflow(call, arithmetic)) << call;
          ASSERT_EQ(check_support(call, capabilities), std::nullopt) << call;
          ASSERT_NE(call.seed, test_case.seed) << call;
        }
      }
    }
  }
}

TEST(NonFiniteData, MeetsAReluOnlyOnRequest) {
  const auto count_lost_nans = [](const std::string& keys) {
    const Capabilities capabilities = parse_capabilities("type = s\nactivation = relu\n" + keys);
    const std::vector<Case> cases = select_short_cases(
        capabilities, [](const Case& planned) { return planned.special != SpecialValue::none; });
    EXPECT_EQ(count_failures(cases, capabilities, compute_reference), 0);
    return count_failures(cases, capabilities, [](const GemmValues& values) {
      DenseMatrix result = compute_reference(values);
      std::ranges::transform(result.re, result.re.begin(),
                             [](double x) { return std::fmax(x, 0); });
      return result;
    });
  };
  EXPECT_EQ(count_lost_nans(""), 0);
  EXPECT_GT(count_lost_nans("non-finite = through-activation"), 0);
}

TEST(DegenerateBlocks, AreGeneratedVerifiedAndDiagnosed) {
  for (const std::string definition :
       {"block(1) fields(q: u8) value(q - 128)", "block(1) fields(d: h) value(d)",
        "block(1) fields(e: e8m0) value(e)", "block(3) fields(d: bf16) value(d * (i + 1))",
        "block(1) fields(d: h, s: s, q: i8) value(d * q) sum(s)",
        "block(2) fields(unused: u8[3]) value(1 + i)"}) {
    for (const std::string type : {"tiny:s:s", "s:tiny:h"}) {
      const Capabilities capabilities =
          parse_capabilities(fmt::format("format tiny = {}\ntype = {}", definition, type));
      const std::vector<Case> cases = select_short_cases(capabilities, [](const Case& planned) {
        return count_case_fmas(planned) < 40 || is_directed(planned.data);
      });
      EXPECT_EQ(count_failures(cases, capabilities, compute_reference), 0) << definition;
      const auto negate_product = [](GemmValues values) {
        values.alpha.re = -values.alpha.re;
        return compute_reference(values);
      };
      EXPECT_GT(count_failures(cases, capabilities, negate_product), std::ssize(cases) / 2)
          << definition;
    }
  }
}

TEST(BlockFormats, ShortIsCheapAndStillHasLargeSizes) {
  for (const std::string type : {"q4_k:s:s", "q4_0:s:s"}) {
    double fmas = 0;
    std::set<Index> row_counts;
    const std::vector<Case> cases = plan_cases({}, parse_capabilities("type = " + type));
    for (const Case& test_case : cases) {
      fmas += test_case.reads_inputs() ? count_case_fmas(test_case) : 0;
      row_counts.insert(test_case.m);
    }
    EXPECT_LE(fmas, 1.8e9) << type;
    for (Index m = 1; m <= 272; ++m) {
      EXPECT_TRUE(row_counts.contains(m)) << type << " " << m;
    }
    for (const char* pattern : {"--m 257..9999 --n 257..9999", "--m 1024..99999 --k 1024..99999",
                                "--n 1024..99999 --k 1024..99999", "--m 1024..9999 --n 1024..9999",
                                "--m 512..999 --n 512..999 --k 512..999",
                                "--m 513..1999 --n 1 --k 512..1999", "--k 65537..9999999"}) {
      const GridAxes axes = parse_test_axes(pattern);
      EXPECT_TRUE(std::ranges::any_of(cases,
                                      [&](const Case& test_case) {
                                        return test_case.reads_inputs() &&
                                               matches_axes(axes, test_case);
                                      }))
          << type << " " << pattern;
    }
  }
}

}  // namespace
}  // namespace gemmcheck::test
