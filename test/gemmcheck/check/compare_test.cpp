// Tests verification against an independent GEMM into which faults can be injected.
#include "check/compare.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "case/io/text.hpp"
#include "check/checksum.hpp"
#include "harness/cases.hpp"

namespace gemmcheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using CallMutation = std::function<void(WorkloadCall&)>;

// Computes the address from the definition of the storage orders, independently of OperandGeometry.
Complex read_stored_element(const GemmWorkload& workload, const WorkloadCall& call,
                            OperandRole role, Index product, Index row, Index column) {
  const OperandStorage& x = call.get_operand(role);
  if (x.transpose != TransposeMode::n) {
    std::swap(row, column);
  }
  const Index matrix_offset =
      call.layout == MatrixLayout::col ? row + column * x.ld : row * x.ld + column;
  const Index p = role == OperandRole::a && call.experts > 0
                      ? workload.values.expert_ids[product]
                      : product % call.batch / (role == OperandRole::a ? call.share : 1);
  const Index q = product / call.batch / (role == OperandRole::a ? call.share2 : 1);
  const Complex value = workload.buffers[call.buffers[role]].get_element(
      x.offset + p * x.stride + q * x.stride2 + matrix_offset);
  return x.transpose == TransposeMode::c ? std::conj(value) : value;
}

std::vector<HostBuffer> execute_gemm(
    const GemmWorkload& workload, const CallMutation& mutate = [](WorkloadCall&) {}) {
  WorkloadCall call = workload.logical_call;
  mutate(call);
  DenseMatrix result = workload.values.c;
  for (Index index = 0; index < result.size(); ++index) {
    const Index row = index % call.m;
    const Index column = index / call.m % call.n;
    const Index product = index / call.m / call.n;
    Complex sum = 0;
    for (Index step = call.k; step-- > 0 && !call.alpha.is_zero();) {
      sum += read_stored_element(workload, call, OperandRole::a, product, row, step) *
             read_stored_element(workload, call, OperandRole::b, product, step, column);
    }
    const Complex old = call.beta.is_zero() ? 0
                                            : read_stored_element(workload, call, OperandRole::c,
                                                                  product, row, column);
    const Complex bias = call.bias == BiasMode::none
                             ? 0
                             : workload.buffers[call.buffers[OperandRole::bias]].get_element(
                                   call.bias == BiasMode::m ? row : column);
    const Complex total = Complex(call.alpha.re, call.alpha.im) * sum +
                          Complex(call.beta.re, call.beta.im) * old + bias;
    result.set_element_value(
        index, call.activation == ActivationFunction::relu && total.real() < 0 ? 0 : total);
  }
  std::vector<HostBuffer> after = workload.buffers;
  after[call.buffers[OperandRole::c]].store_matrix(get_geometry(call, OperandRole::c), result);
  return after;
}

Verdict compute_verdict(const GemmWorkload& workload, std::vector<HostBuffer> after,
                        double tolerance = 1) {
  const GemmType type = workload.logical_call.type;
  return verify_result(workload, std::move(after),
                       {type.c_format, type.get_accumulator_format(), tolerance});
}

Verdict run_with_mutation(const std::string& line, const CallMutation& mutate) {
  const GemmWorkload workload = make_workload(parse_case_line(line));
  return compute_verdict(workload, execute_gemm(workload, mutate));
}

Verdict run_with_modified_result(const std::string& line,
                                 const std::function<void(DenseMatrix&)>& change,
                                 double tolerance = 1) {
  const GemmWorkload workload = make_workload(parse_case_line(line));
  std::vector<HostBuffer> after = execute_gemm(workload);
  const OperandGeometry geometry = get_geometry(workload.logical_call, OperandRole::c);
  DenseMatrix result = after[2].load_matrix(geometry);
  change(result);
  after[2].store_matrix(geometry, result);
  return compute_verdict(workload, after, tolerance);
}

Case make_default_scenario_case(Case test_case) {
  test_case.scenario = CallScenario::plain;
  test_case.special = SpecialValue::none;
  return test_case;
}

TEST(Reference, ComputesKnownProduct) {
  const DenseMatrix a{2, 2, 1, {1, 3, 2, 4}, {0, 0, 1, 0}};  // [1 2+i; 3 4]
  const DenseMatrix b{2, 1, 1, {5, 6}, {0, -1}};             // [5; 6-i]
  const DenseMatrix c{2, 1, 1, {1, 1}, {0, 0}};
  EXPECT_EQ(compute_reference({{0, 1}, {2, 0}, a, b, c}),
            (DenseMatrix{2, 1, 1, {-2, 6}, {18, 39}}));
}

TEST(VerifyResult, AcceptsCorrectGemm) {
  check_property(400, 20, [](const Case& test_case) {
    const GemmWorkload workload = make_workload(make_default_scenario_case(test_case));
    return !compute_verdict(workload, execute_gemm(workload)).has_failed();
  });
}

TEST(VerifyResult, AcceptsCorrectAndRejectsIncorrectMixedFormatResults) {
  for (const char* type : {"bf16", "h:s:s", "s:s:h", "bf16:bf16:s", "d:s:d", "i8:i8:i32", "i8:i8:s",
                           "i8:h:h", "q8_0:s:s", "s:q4_0:bf16", "q4_0:q8_0:s", "q5_1:s:s",
                           "s:mxfp4:s", "iq4_nl:q8_1:s", "e4m3:e5m2:s", "e5m2:h:h"}) {
    for (const char* data : {"", "--data sparse"}) {
      const std::string line = fmt::format(
          "--type {} --transa t --m 17 --n 18 --k 64 --lda +32 --offb 64 --batch 2 --bias n {}",
          type, data);
      EXPECT_EQ(run_with_mutation(line, [](WorkloadCall&) {}).outcome, TestOutcome::pass) << line;
      EXPECT_EQ(
          run_with_modified_result(line, [](DenseMatrix& c) { c.re[40] = 1.25 * c.re[40] + 50; })
              .outcome,
          TestOutcome::wrong)
          << line;
    }
  }
}

TEST(VerifyResult, DiagnosesGroupedBatchFaults) {
  const std::string line =
      "--m 5 --n 4 --k 6 --batch 6 --share 2 --batch2 6 --share2 3 --stridea2 +7";
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.share = 1; }).cause,
            "share is ignored");
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.share2 = 1; }).cause,
            "share2 is ignored");
  const Verdict swapped =
      run_with_mutation(line, [](WorkloadCall& call) { std::swap(call.b.stride, call.b.stride2); });
  EXPECT_EQ(swapped.cause, "strideb and strideb2 are swapped");
  EXPECT_THAT(swapped.samples.front(), testing::StartsWith("C[1, 0]["));
}

// For any order of ld, stride and stride2, the elements of a valid C have distinct offsets.
TEST(CaseValidation, RejectsOverlappingOutputElements) {
  Case test_case = parse_case_line("--m 2 --n 2 --k 1 --batch 2 --batch2 2");
  int accepted_count = 0;
  for (Index steps = 0; steps < 1000; ++steps) {
    test_case.c = {TransposeMode::n, steps % 10, 0, steps / 10 % 10, steps / 100};
    std::set<Index> offsets;
    for (Index bits = 0; bits < 16; ++bits) {
      offsets.insert(bits % 2 + bits / 2 % 2 * test_case.c.ld + bits / 4 % 2 * test_case.c.stride +
                     bits / 8 * test_case.c.stride2);
    }
    if (!validate_case(test_case)) {
      ++accepted_count;
      EXPECT_EQ(offsets.size(), 16U) << test_case;
    }
  }
  // Strides (2, 4, 8), (2, 4, 9) and (2, 5, 9), each in six orders.
  EXPECT_EQ(accepted_count, 18);
}

TEST(VerifyResult, AcceptsBiasAddedAfterRoundingC) {
  const GemmWorkload workload =
      make_workload(parse_case_line("--type h --m 40 --n 40 --k 2 --bias n --data real"));
  std::vector<HostBuffer> after =
      execute_gemm(workload, [](WorkloadCall& call) { call.bias = BiasMode::none; });
  const OperandGeometry geometry = get_geometry(workload.logical_call, OperandRole::c);
  DenseMatrix result = after[2].load_matrix(geometry);
  for (Index index = 0; index < result.size(); ++index) {
    result.set_element_value(index, result.at(index) + get_bias(workload.values, index));
  }
  after[2].store_matrix(geometry, result);
  EXPECT_EQ(compute_verdict(workload, after).outcome, TestOutcome::pass);
}

TEST(VerifyResult, DetectsChangeToAnyBufferByte) {
  const GemmWorkload workload = make_workload(parse_case_line(
      "--m 2 --n 2 --k 2 --lda +1 --ldc +1 --offb 1 --offc 1 --batch 2 --stridec +1"));
  std::map<std::string, int> counts;
  for (std::size_t buffer = 0; buffer < 3; ++buffer) {
    for (std::size_t byte = 0; byte < workload.buffers[buffer].windows[0].bytes.size(); ++byte) {
      std::vector<HostBuffer> after = execute_gemm(workload);
      after[buffer].windows[0].bytes[byte] ^= std::byte{1};
      ++counts[compute_verdict(workload, after).summary];
    }
  }
  EXPECT_EQ(counts, (std::map<std::string, int>{{"a write before B", 4},
                                                {"a write before C", 4},
                                                {"a write in the gaps of A", 3 * 4},
                                                {"a write in the gaps of C", 4 * 4},
                                                {"a write to A", 8 * 4},
                                                {"a write to B", 8 * 4},
                                                {"wrong values", 8 * 4}}));
}

TEST(VerifyResult, DetectsSingleMismatchInLargeExactResult) {
  const std::string line = "--type d --m 40 --n 50 --k 30";
  const GemmWorkload workload = make_workload(parse_case_line(line));
  EXPECT_TRUE(verify_checksum(workload, compute_reference(workload.values)));
  for (const double error : {1.0, 1e-13, 1e300, std::nan("")}) {
    const Verdict verdict = run_with_modified_result(
        line, [&](DenseMatrix& c) { c.re[c.get_index(0, 39, 7)] += error; });
    EXPECT_EQ(verdict.outcome, TestOutcome::wrong) << error;
    EXPECT_THAT(verdict.samples, ElementsAre(HasSubstr("C[39, 7] is ")));
  }
}

TEST(VerifyResult, ToleratesOnlyRoundingOfBetaOverAlpha) {
  const auto is_error_tolerated = [](const std::string& flags, double error) {
    return !run_with_modified_result("--type d --m 20 --n 20 --k 20 " + flags, [&](DenseMatrix& c) {
              c.re[7] += error;
            }).has_failed();
  };
  EXPECT_TRUE(is_error_tolerated("--alpha -1.5 --beta -1", 1e-13));
  EXPECT_FALSE(is_error_tolerated("--alpha -1.5 --beta -1", 1e-11));
  EXPECT_FALSE(is_error_tolerated("--alpha -1.5 --beta -1", 0.5));
  EXPECT_FALSE(is_error_tolerated("--alpha -1.5 --beta 0", 1e-13));
  EXPECT_FALSE(is_error_tolerated("--alpha -2 --beta -1", 1e-13));
}

TEST(VerifyResult, NeverAcceptsResultWithMissingProduct) {
  check_property(400, 6, [](const Case& test_case) {
    const auto get_outcome = [](const Case& source_case) {
      const GemmWorkload workload = make_workload(source_case);
      return compute_verdict(workload,
                             execute_gemm(workload, [](WorkloadCall& call) { call.alpha = {}; }))
          .outcome;
    };
    return !test_case.reads_inputs() ||
           (get_outcome(make_default_scenario_case(test_case)) != TestOutcome::pass &&
            get_outcome(make_sparse_case(make_default_scenario_case(test_case), 0)) ==
                TestOutcome::wrong);
  });
}

TEST(VerifyResult, TreatsNegativeZeroAsZero) {
  EXPECT_FALSE(run_with_modified_result("--m 1 --n 1 --k 0 --beta 0", [](DenseMatrix& c) {
                 c.re[0] = -0.0;
               }).has_failed());
}

TEST(VerifyResult, DetectsPrecisionLossUnlessToleranceIsRaised) {
  const auto to_float = [](DenseMatrix& c) {
    std::ranges::transform(c.re, c.re.begin(),
                           [](double value) { return static_cast<float>(value); });
  };
  const std::string line = "--type d --m 8 --n 8 --k 64 --data real";
  EXPECT_GT(run_with_modified_result(line, to_float).error_ratio, 1e4);
  EXPECT_TRUE(run_with_modified_result(line, to_float).has_failed());
  EXPECT_FALSE(run_with_modified_result(line, to_float, 1e9).has_failed());
  EXPECT_TRUE(run_with_modified_result("--m 8 --n 8 --k 64 --data real", [](DenseMatrix& c) {
                c.re[0] *= 1.004;
              }).has_failed());
}

TEST(VerifyResult, RequiresExactNanPropagation) {
  const std::string line = "--m 4 --n 3 --k 2 --special nan-a";
  const auto is_nan = [](double value) { return std::isnan(value); };
  EXPECT_FALSE(run_with_modified_result(line, [&](DenseMatrix& c) {
                 EXPECT_EQ(std::ranges::count_if(c.re, is_nan), 3);
               }).has_failed());
  EXPECT_TRUE(run_with_modified_result(line, [&](DenseMatrix& c) {
                *std::ranges::find_if(c.re, is_nan) = 0;
              }).has_failed());
  EXPECT_TRUE(run_with_modified_result(line, [&](DenseMatrix& c) {
                *std::ranges::find_if_not(c.re, is_nan) = NAN;
              }).has_failed());
}

TEST(VerifyResult, RendersMismatchMap) {
  const Verdict verdict = run_with_modified_result(
      "--m 3 --n 4 --k 2", [](DenseMatrix& c) { c.re[c.get_index(0, 2, 1)] += 1; });
  EXPECT_THAT(verdict.mismatch_map, ElementsAre("....", "....", ".X.."));
}

TEST(Diagnosis, ReportsCause) {
  const std::string line = "--type c --transb c --m 9 --n 7 --k 19 --offa 2";
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.k = 16; }).cause,
            "the tail of k is dropped");
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.b.transpose = TransposeMode::t; })
                .cause,
            "the conjugate of B is missed");
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.beta = {5, -12}; }).cause,
            "beta is applied twice");
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.a.offset = 0; }).cause,
            "offa is ignored");
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.alpha = {7, 7}; }).cause, "");
  EXPECT_EQ(run_with_mutation(line, [](WorkloadCall& call) { call.k = 0; }).cause, "");
  const GemmWorkload workload = make_workload(parse_case_line(line + " --beta 0"));
  EXPECT_EQ(compute_verdict(workload, workload.buffers).cause,
            "these elements of C are never written");
}

TEST(Diagnosis, IdentifiesPoisonOrigin) {
  for (const std::string type : {"s", "z", "h"}) {
    const auto get_cause = [&](const std::string& flags, std::size_t tag) {
      const GemmWorkload workload =
          make_workload(parse_case_line(flags + " --m 1 --n 1 --k 2 --beta 0"));
      const ElementFormat element = workload.logical_call.type.c_format;
      const HostBuffer source{element, 1, 0, {{0, make_poison(element, tag, 1)}}};
      DenseMatrix result = workload.values.c;
      result.set_element_value(0, -source.get_element(0));
      std::vector<HostBuffer> after = workload.buffers;
      after[2].store_matrix(get_geometry(workload.logical_call, OperandRole::c), result);
      return compute_verdict(workload, after).cause;
    };
    EXPECT_EQ(get_cause("--type " + type, kGuardTag), "memory outside A or B is read") << type;
    EXPECT_EQ(get_cause("--offa 2 --type " + type, 0), "offa is ignored") << type;
    EXPECT_EQ(get_cause("--offa 2 --type " + type, 2), "C is read at beta = 0") << type;
  }
}

TEST(Workload, PoisonsUnreadOperands) {
  const GemmWorkload workload =
      make_workload(parse_case_line("--m 1 --n 1 --k 1 --alpha -0 --beta 0"));
  for (const HostBuffer& buffer : workload.buffers) {
    EXPECT_TRUE(std::isnan(buffer.get_element(0).real()));
  }
}

TEST(Workload, PreservesDataAcrossShrinkingAndLayoutChanges) {
  const GemmValues large = make_values(parse_case_line("--type z --m 40 --n 9 --k 30 --seed 5"));
  const GemmValues small =
      make_values(parse_case_line("--type z --layout row --transa c --m 20 --n 2 --k 3 --seed 5"));
  EXPECT_EQ(large.a.at(large.a.get_index(0, 19, 2)), small.a.at(small.a.get_index(0, 19, 2)));
  EXPECT_NE(small.a, make_values(parse_case_line("--type z --m 20 --n 2 --k 3 --seed 6")).a);
  EXPECT_EQ(std::ranges::count(large.a.re, 0), 0);
}

TEST(Workload, AllocatesOnlyWindowsOfLargeBuffer) {
  const GemmWorkload workload =
      make_workload(parse_case_line("--m 3 --n 2 --k 4 --lda 3000000000 --offc 5000000000"));
  std::size_t bytes = 0;
  for (const HostBuffer& buffer : workload.buffers) {
    for (const BufferWindow& window : buffer.windows) {
      bytes += window.bytes.size();
    }
  }
  EXPECT_LT(bytes, 10'000U);
  EXPECT_FALSE(compute_verdict(workload, execute_gemm(workload)).has_failed());
  EXPECT_TRUE(
      compute_verdict(workload,
                      execute_gemm(workload, [](WorkloadCall& call) { call.a.ld %= 1 << 30; }))
          .has_failed());
}

}  // namespace
}  // namespace gemmcheck::test
