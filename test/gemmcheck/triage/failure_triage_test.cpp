// Failure triage, tested through the command line.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "case/io/text.hpp"
#include "check/diagnose.hpp"
#include "harness/program.hpp"
#include "triage/failure_predicate.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Triage, LabelsOrderDependentFailure) {
  const ProcessResult output = run_faulty_plugin("after", "--m 12..14 --n 9 --k 4 --offa 3");
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.out, HasSubstr("order-dependent"));
}

TEST(Triage, LabelsFlakyFailure) {
  const ProcessResult output = run_faulty_plugin("once", "--m 12..14 --n 9 --k 4 --offa 3");
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.out, HasSubstr("flaky"));
}

TEST(Triage, SummarizesThousandsOfFailuresInUnder50Lines) {
  const ProcessResult output =
      run_faulty_plugin("wrong", "--m 5..44 --n 1..25 --k 5..7,9..11,13..15,17");
  EXPECT_EQ(output.get_last_line(), "0 passed, 10000 failed, 0 skipped");
  EXPECT_LT(output.get_lines().size(), 50U) << output;
  EXPECT_THAT(output.out, HasSubstr("--m 1 --n 1 --k 5\n"));
  EXPECT_THAT(output.out, HasSubstr("likely cause: the tail of k is dropped"));
}

TEST(Triage, RejectsCauseThatMatchesByChance) {
  const std::string grid = "--m 2 --n 1 --k 1 --seed 0..199";
  ASSERT_THAT(run_faulty_plugin("skip", grid + " --no-shrink").out,
              HasSubstr("alpha is taken for 1"));
  const ProcessResult output = run_faulty_plugin("skip", grid);
  EXPECT_THAT(output.out, Not(HasSubstr("alpha is taken for 1")));
  EXPECT_EQ(output.out.find("FAILED"), output.out.rfind("FAILED")) << output;
  EXPECT_THAT(output.out, HasSubstr("likely cause: these elements of C are never written"));
}

TEST(Triage, DoesNotShrinkOneBugIntoAnother) {
  const ProcessResult output = run_faulty_plugin("two", "--m 4,40 --n 4 --k 8,9");
  EXPECT_THAT(output.out, HasSubstr("--m 32 --n 1 --k 1\n")) << output;
  EXPECT_THAT(output.out, HasSubstr("likely cause: alpha is applied twice"));
  EXPECT_THAT(output.out, HasSubstr("likely cause: the tail of k is dropped"));
}

TEST(SlowTriage, ReportsNoDroppedKRemainderForRaceOrWrongType) {
  const TemporaryDirectory directory;
  directory.run_shell_command(
      "sed 's/const float/const uchar/g' \"$SOURCE\"/docs/examples/tiled.cl >tiled.cl; cp "
      "\"$SOURCE\"/docs/examples/tiled.ini .");
  // Two work-items each sum half of k. The first adds the halves without waiting for the second.
  directory.write_text_file(
      "race.ini",
      "source = race.cl\nkernel = k\narguments = m n k a b c\nwork-group = 2, 1\ntile = 1, 1");
  directory.write_text_file(
      "race.cl",
      R"(kernel void k(int m, int n, int k, global float* a, global float* b, global float* c) {
    local float sums[2];
    const int i = get_group_id(0), j = get_global_id(1), me = get_local_id(0), share = (k + 1) / 2;
    float sum = 0;
    for (int p = me * share; p < min(k, (me + 1) * share); ++p) sum += a[p * m + i] * b[j * k + p];
    sums[me] = sum;
    if (me == 0) c[j * m + i] = sums[0] + sums[1]; else sums[1] = 0;
  })");
  for (const std::string name : {"tiled", "race"}) {
    const ProcessResult output =
        directory.run_shell_command("gemmcheck run --max-size 64 --impl kernel:" + name + ".ini");
    EXPECT_EQ(output.status, 1) << output;
    EXPECT_THAT(output.out, Not(HasSubstr("tail of k"))) << output;
  }
}

TEST(Triage, ReportsNoFalseConditionForEmptySizesOrSharedBuffers) {
  const ProcessResult output =
      run_faulty_plugin("early", "--m 1..40 --n 5 --k 0,3 --placement shared --no-shrink");
  EXPECT_THAT(output.out, HasSubstr("in common: k == 0;"));
  EXPECT_THAT(output.out, Not(HasSubstr("m == k")));
  // In a shared buffer, B and C never get the offset 0.
  const ProcessResult listed =
      run_program("gemmcheck list --offa 0 --offb 0 --offc 0 --placement shared");
  EXPECT_EQ(listed.status, 0) << listed;
  EXPECT_EQ(listed.out, "");
  const ProcessResult control = run_program("gemmcheck list --offa 0 --placement shared");
  EXPECT_THAT(control.out, HasSubstr("--placement shared")) << control;
}

// Writes a kernel that is correct except for `statement`.
void write_kernel(const TemporaryDirectory& directory, const std::string& statement) {
  directory.write_text_file("k.ini", "source = k.cl\nlaunch = g(m, n, k, a, b, c) global(m * n)");
  directory.write_text_file("k.cl", R"(
      kernel void g(int m, int n, int k, global float* a, global float* b, global float* c) {
        const int id = get_global_id(0), i = id % m, j = id / m;
        float sum = 0;
        for (int p = 0; p < k; ++p) sum += a[p * m + i] * b[j * k + p];
        )" + statement + "; c[j * m + i] = sum; }");
}

TEST(Triage, GroupsOneBugAndInfersItsExactBoundary) {
  const TemporaryDirectory directory;
  write_kernel(directory, "if (k <= 400) sum = m % 2 ? NAN : n % 2 ? 0 : sum + 1");
  const ProcessResult output = directory.run_shell_command(
      "gemmcheck run --impl kernel:k.ini --m 1..4 --n 1..4 --k 4,9,600,999");
  EXPECT_THAT(output.out, HasSubstr("in 32 cases\n  fails when k <= 400\n")) << output;
  EXPECT_EQ(output.out.find("FAILED"), output.out.rfind("FAILED")) << output;
}

// Returns the output of `gemmcheck case` for a kernel with `statements` and a padded A.
std::string run_case_with_statements(const std::string& statements, const std::string& flags) {
  const TemporaryDirectory directory;
  directory.write_text_file(
      "k.ini", "source = k.cl\nlaunch = g(m, n, k, a, lda, b, c) global(2 * m * n) group(2)");
  directory.write_text_file("k.cl", R"(kernel void g(int m, int n, int k, global float* a, int lda,
                                                     global float* b, global float* c) {
        local float shared[2];
        const int i = get_group_id(0) % m, j = get_group_id(0) / m, lane = get_local_id(0);
        float sum = 0;
        )" + statements + R"(
        for (int p = 0; p < k; ++p) sum += a[p * lda + i] * b[j * k + p];
        if (lane == 0) c[j * m + i] = sum; })");
  return directory.run_shell_command("gemmcheck case --impl kernel:k.ini " + flags).out;
}

TEST(Triage, ShrinkingKeepsTheFindingAndItsLine) {
  const std::pair<const char*, const char*> faults[] = {
      {"sum += 0 * b[n * k];", "sum += 0 * a[-1];"},
      {"sum += 0 * ((global float2*)(b + 1))->x;", "sum += 0 * a[-1];"},
      {"shared[0] = lane;", "shared[1] = lane;"}};
  for (const auto& [large_fault, small_fault] : faults) {
    const std::string output = run_case_with_statements(
        fmt::format("if (m > 4) {}\nif (m <= 4) {}", large_fault, small_fault),
        "--device strict --m 9 --n 3 --k 4");
    EXPECT_THAT(output, testing::AllOf(HasSubstr(" --m 5 --n 1 "), HasSubstr("k.cl:6:"),
                                       Not(HasSubstr("k.cl:7"))));
  }
}

TEST(Triage, ShrinkingKeepsTheKindOfFailure) {
  EXPECT_THAT(run_case_with_statements("sum = m > 4 ? NAN : 0.25f;", "--m 9 --n 3 --k 4"),
              testing::AllOf(HasSubstr("NaN or Inf"), HasSubstr(" --m 5 --n 1 --k 1 ")));
}

TEST(Triage, ShrinkingKeepsTheFieldThatTheCauseNames) {
  // The second fault has no diagnosis, and needs no padding.
  const std::string output =
      run_case_with_statements("if (k == 1) sum = NAN; lda = m;", "--m 5 --n 3 --k 4 --lda 8");
  EXPECT_THAT(output, HasSubstr("likely cause: lda is taken to be minimal"));
  EXPECT_THAT(output, testing::ContainsRegex("gemmcheck case .* --k 2 .*--lda "));
}

TEST(Triage, CauseAppliesOnlyIfTheCaseUsesItsField) {
  const std::tuple<const char*, const char*, const char*> examples[] = {
      {"offa is ignored", "--k 2 --offa 1", "--k 2 --offb 1"},
      {"lda is taken to be minimal", "--k 2 --lda +1", "--k 1 --lda +1"},
      {"strideb is ignored", "--k 2 --batch 2 --strideb +1", "--k 2"},
      {"the conjugate of A is taken", "--k 2 --transa t --type c", "--k 2 --transa t"},
      {"C is read at beta = 0", "--k 2 --beta 0", "--k 2"},
      {"the bias is not added", "--k 2 --bias m", "--k 2"}};
  for (const auto& [cause, using_flags, other_flags] : examples) {
    const std::string sizes = "--m 3 --n 3 ";
    EXPECT_FALSE(is_cause_inapplicable(cause, parse_case_line(sizes + using_flags))) << cause;
    EXPECT_TRUE(is_cause_inapplicable(cause, parse_case_line(sizes + other_flags))) << cause;
  }
}

TEST(Triage, ConditionNamesNoFieldThatTheKernelIsNotPassed) {
  std::vector<Case> failures;
  std::vector<Case> passes;
  // lda is m or k, depending on transa.
  for (const char* transpose : {"n", "t"}) {
    for (int size = 0; size < 64; ++size) {
      const Case test_case = parse_case_line(
          fmt::format("--transa {} --m {} --n 3 --k {}", transpose, 1 + size % 8, 1 + size / 8));
      (test_case.a.ld % 4 == 0 ? passes : failures).push_back(test_case);
    }
  }
  const auto get_text = [&](std::span<const FieldId> fixed_fields) {
    const auto predicate = find_failure_predicate(failures, passes, {}, fixed_fields);
    return predicate ? predicate->to_failing_condition().text : "";
  };
  EXPECT_EQ(get_text({}), "lda % 4 != 0");
  EXPECT_THAT(get_text(kLds), Not(HasSubstr("ld")));
}

TEST(Triage, AttributesOverreadToAliasedOperandThatEndsLast) {
  const TemporaryDirectory directory;
  const auto run_with_read = [&](const std::string& read, const std::string& sizes) {
    write_kernel(directory, "sum += 0 * " + read);
    return directory
        .run_shell_command("gemmcheck case --no-shrink --impl kernel:k.ini --placement aliased " +
                           sizes)
        .out;
  };
  EXPECT_THAT(run_with_read("a[m * k]", "--m 32 --n 2 --k 4"),
              HasSubstr("past the end of A, by 1 "));
  EXPECT_THAT(run_with_read("b[n * k]", "--m 2 --n 32 --k 4"),
              HasSubstr("past the end of B, by 1 "));
  EXPECT_THAT(run_with_read("b[n * k]", "--m 32 --n 32 --k 4"),
              HasSubstr("past the end of A or B, by 1 "));
}

TEST(Triage, OclgrindLimitationsAreNotKernelFailures) {
  if (run_program("command -v oclgrind").status != 0) {
    GTEST_SKIP() << "Oclgrind is not installed";
  }
  const std::tuple<const char*, int, const char*> examples[] = {
      {"", 0, "2 passed"},
      {"c[0] = sum", 1, "data race"},
      {"sum += 0 * __builtin_fabsf(sum)", 3, "not checked: Oclgrind cannot simulate"},
      {"sum += 0 * get_sub_group_size()", 3, "(Undefined external function: get_sub_group_size)"},
      {R"(__asm__ volatile(""))", 3, "not checked: Oclgrind itself crashed"}};
  const TemporaryDirectory directory;
  for (const auto& [statement, status, text] : examples) {
    write_kernel(directory, statement);
    const ProcessResult output = directory.run_shell_command(
        "oclgrind --data-races --uninitialized --build-options -cl-opt-disable "
        "gemmcheck run --no-shrink --impl kernel:k.ini --m 2,3 --n 2 --k 2");
    EXPECT_EQ(output.status, status) << statement << output;
    EXPECT_THAT(output.out + output.err, HasSubstr(text)) << statement;
  }
}

TEST(Triage, ReportsConditionsCommonToFailures) {
  const ProcessResult output =
      run_faulty_plugin("wrong", "--m 1..30 --n 2 --k 8,9,16,17 --no-shrink");
  EXPECT_THAT(output.out, HasSubstr("in common: k % 8 == 1;"));
  EXPECT_THAT(output.out, Not(HasSubstr("shrunk")));
}

}  // namespace
}  // namespace gemmcheck::test
