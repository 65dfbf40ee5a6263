// Compiles and runs reproducers with the command in their first comment.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "catalogue.hpp"
#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

const std::string kBlas = "--impl cblas:\"$LIB\"/libblas-plain.so ";
const std::string kExamples = "--impl kernel:\"$SOURCE\"/docs/examples/";

class ReproducerTest : public testing::Test {
 protected:
  void write_reproducer(const std::string& flags, const std::string& fault = "") const {
    const ProcessResult output = directory.run_shell_command(
        fmt::format("FAULT={} gemmcheck case --no-shrink --reproducer bug.c {}", fault, flags));
    EXPECT_THAT(output.out, HasSubstr("wrote bug.c")) << flags << output;
  }

  ProcessResult run_reproducer(const std::string& fault = "") const {
    return directory.run_shell_command(fmt::format(
        R"(export FAULT={} CPATH="$SOURCE"/src/clgemm/include:"$SOURCE"/src/gemmcheck/include; )"
        R"sh(eval "$(sed -n 's|^//   cc|cc -Wall -Werror|p' bug.c)")sh",
        fault));
  }

  TemporaryDirectory directory;
};

TEST_F(ReproducerTest, FailsOnAFaultyLibraryAndPassesOnACorrectOne) {
  constexpr int kSegmentationFault = 128 + 11;
  const std::tuple<std::string, const char*, int, const char*> examples[] = {
      {kBlas + "--m 3 --n 2 --k 5 --transa t --offb 2", "wrong", 1, "6 of 6 elements are wrong"},
      {kBlas + "--m 90 --n 70 --k 50 --layout row --data real", "wrong", 1, "are wrong"},
      {kBlas + "--type bf16:bf16:s --m 3 --n 2 --k 5 --special nan-a", "wrong", 1, "are wrong"},
      {kBlas + "--m 3 --n 2 --k 5 --ldc +1", "stray-write", 1, "memory outside C has changed"},
      {kBlas + "--m 3 --n 2 --k 5", "over-read", kSegmentationFault, ""},
      {kBlas + "--m 3 --n 2 --k 5 --batch 3", "strided", 1, "C[0][0, 0] is"},
      {kBlas + "--m 3 --n 2 --k 5 --batch 3 --path array", "array", 1, "C[2][0, 0] is"},
      {"--impl cblas:\"$LIB\"/libblas-fortran.so --m 3 --n 2 --k 5", "wrong", 1, "6 of 6"},
  };
  for (const auto& [flags, fault, status, text] : examples) {
    write_reproducer(flags, fault);
    const ProcessResult faulty = run_reproducer(fault);
    EXPECT_EQ(faulty.status, status) << flags << faulty;
    EXPECT_THAT(faulty.out, HasSubstr(text)) << flags;
    EXPECT_EQ(run_reproducer().status, 0) << flags;
  }
}

TEST_F(ReproducerTest, FindsEachMatrixOfAGroupedBatch) {
  const std::string flags =
      "attention.ini --m 3 --n 2 --k 5 --batch 4 --share 2 --batch2 3 --ldc 36 --stridec 9 "
      "--stridec2 3 --stridea2 +1";
  write_reproducer(kExamples + flags);
  EXPECT_EQ(run_reproducer().status, 0);
  directory.run_shell_command(
      R"(cp "$SOURCE"/docs/examples/attention.* . && sed -i 's|sequence / share2|0|' attention.cl)");
  write_reproducer("--impl kernel:" + flags);
  EXPECT_THAT(run_reproducer().out, HasSubstr("C[4][0, 0] is"));
}

TEST_F(ReproducerTest, PassesTheExpertIds) {
  const std::string flags = "experts.ini --m 3 --n 2 --k 5 --batch 3 --batch2 2 --experts 5";
  write_reproducer(kExamples + flags);
  EXPECT_EQ(run_reproducer().status, 0);
  directory.run_shell_command(
      R"(cp "$SOURCE"/docs/examples/experts.* . && sed -i 's/slot + token . slots/slot/' experts.cl)");
  write_reproducer("--impl kernel:" + flags);
  EXPECT_THAT(run_reproducer().out, HasSubstr("[0, 0] is"));
}

TEST_F(ReproducerTest, CallsOpenClLibrariesAndKernels) {
  const std::string compat = "\"$LIB\"/libclgemm-compat.so --type c --m 4 --n 3 --k 5 --transb c ";
  for (const std::string& flags :
       {"--impl clblast:" + compat + "--batch 2",
        "--impl clblast:" + compat + "--batch 2 --path array",
        "--impl clblas:" + compat + "--alpha 0.3",
        std::string("--m 4 --n 3 --k 5 --placement shared"),
        std::string("--m 4 --n 3 --k 5 --type h --scale graded --buffers sub --queue out-of-order"),
        kExamples + "quantised.ini --m 3 --n 2 --k 64", kExamples + "layer.ini --m 5 --n 8 --k 8",
        kExamples + "faulty.ini --m 2 --n 2 --k 8"}) {
    write_reproducer(flags);
    const ProcessResult output = run_reproducer();
    EXPECT_EQ(output.status, 0) << flags << output;
    EXPECT_THAT(output.out, testing::StartsWith("0 of "));
  }
  write_reproducer(kExamples + "faulty.ini --m 1 --n 1 --k 5");
  EXPECT_THAT(run_reproducer().out, HasSubstr("C[0][0, 0] is 11, expected 3"));
  write_reproducer("--impl clblast --m 1 --n 1 --k 1 --alpha 0");
  EXPECT_THAT(run_reproducer().out, HasSubstr("nan, expected"));
}

TEST_F(ReproducerTest, QuotesLibraryPath) {
  directory.run_shell_command(
      R"(cp "$LIB"/libblas-plain.so .; mkdir "it's \$x"; mv libblas-plain.so it*/)");
  write_reproducer(R"(--impl "cblas:it's \$x/libblas-plain.so" --m 1 --n 1 --k 2)");
  EXPECT_EQ(run_reproducer("wrong").status, 1);
}

TEST_F(ReproducerTest, HasTheCheckersPoisonBoundAndGuards) {
  const std::string start = R"(
      float h(float x) { ushort u; vstore_half(x, 0, (half*)&u); return vload_half(0, (half*)&u); }
      kernel void g(int m, int n, int k, global half* a, global half* b, global half* c, int ldc,
                    global char* w) {
        const int i = get_global_id(0), j = get_global_id(1);
        float sum = 0;
        for (int p = 0; p < k; ++p) {
          sum += vload_half(p * m + i, a) * vload_half(j * k + p, b);)";
  directory.write_text_file(
      "k.ini",
      "source = k.cl\ntype = h\nbuffer w = 5\nlaunch = g(m, n, k, a, b, c, ldc, w) global(m, n)");
  for (const auto& [statement, status] :
       {std::pair{"w[4] = 1", 0},
        {"w[5] = 1", 1},
        {"w[-1] = 1", 1},
        {"sum = h(sum)", 1},
        {"((global ushort*)c)[m] |= 0x200", 1}}) {  // which makes a signalling NaN quiet
    directory.write_text_file("k.cl",
                              start + statement + "; } vstore_half(sum, j * ldc + i, c); }");
    write_reproducer("--impl kernel:k.ini --m 8 --n 8 --k 32 --ldc 9 --data real");
    EXPECT_EQ(run_reproducer().status, status) << statement;
  }
}

TEST_F(ReproducerTest, IsRejectedForUnsupportedScenarioOrCommand) {
  for (const auto& [command, reason] :
       {std::pair{"case --scenario reuse", "requires plain or no-event"},
        {"run", "it belongs to `gemmcheck case`"}}) {
    const ProcessResult output = directory.run_shell_command(
        fmt::format("gemmcheck {} --m 1 --n 1 --k 1 --reproducer bug.c {}", command, kBlas));
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, HasSubstr(reason));
  }
}

// The reproducer for an injected fault's witness must fail with the fault, and pass without it.
void expect_reproduced(const faults::InjectedFault& fault) {
  const TemporaryDirectory directory;
  // The default timeout would expire three times.
  const std::string plugin =
      std::string(fault.name == "event-never-completes" ? "--timeout 15 " : "") +
      "--impl plugin:\"$LIB\"/libgemmcheck-faults.so";
  const bool is_mutation = std::holds_alternative<faults::KernelMutation>(fault.mechanism);
  const std::string fault_environment = fmt::format("export GEMMCHECK_FAULT={}; ", fault.name);
  // A witness may be a small grid, or need a seed.
  const ProcessResult failing = directory.run_shell_command(
      fmt::format("{}gemmcheck run --no-shrink {} {} | sed -n 's/^  gemmcheck case //p' | head -1",
                  fault_environment, plugin, fault.witness));
  ASSERT_NE(failing.out, "") << fault.name << failing;
  const ProcessResult written = directory.run_shell_command(
      fault_environment + "gemmcheck case --no-shrink --reproducer bug.c " + failing.out);
  ASSERT_EQ(written.status, 1) << fault.name << written;
  const ProcessResult control = directory.run_shell_command(
      fmt::format(R"(export GEMMCHECK_FAULT={} CPATH="$SOURCE"/src/gemmcheck/include; )"
                  R"sh(eval "$(sed -n 's|^//   cc|cc -Wall -Werror|p' bug.c)")sh",
                  is_mutation ? "unmutated" : "none"));
  EXPECT_EQ(control.status, 0) << fault.name << control;
  // Runs the command in the program's first comment, which uses the strict device for a finding.
  const ProcessResult faulty = directory.run_shell_command(
      fault_environment + R"sh(eval "$(sed -n 's|^//   cc.* -lm && ||p' bug.c)")sh");
  EXPECT_TRUE(faulty.status == 1 || faulty.status > 128) << fault.name << faulty;
}

// The faults that a single call triggers on this device.
std::vector<const faults::InjectedFault*> list_reproducible_faults() {
  // Their witnesses are grids whose failing case passes in isolation.
  constexpr std::string_view kAfterAnotherCall[] = {
      "plan-cache-omits-ldc", "offset-argument-left-over", "scratch-never-grows"};
  std::vector<const faults::InjectedFault*> all;
  for (const faults::FaultCategory& kind : faults::get_catalogue()) {
    for (const faults::InjectedFault& fault : kind.faults) {
      const auto witness_contains = [&](std::string_view text) {
        return fault.witness.contains(text);
      };
      if (fault.prerequisite == faults::DetectionPrerequisite::none &&
          !std::ranges::contains(kAfterAnotherCall, fault.name) &&
          (!witness_contains("--scenario") || witness_contains("no-event"))) {
        all.push_back(&fault);
      }
    }
  }
  return all;
}

TEST(InjectedFaults, SampleHasReproducers) {
  for (const char* name :
       {"whole-tiles-ignore-offa", "library-exits-with-success", "lda-through-mul24"}) {
    expect_reproduced(*faults::find_fault(name));
  }
}

class SlowInjectedFault : public testing::TestWithParam<const faults::InjectedFault*> {};

TEST_P(SlowInjectedFault, HasAReproducer) {
  expect_reproduced(*GetParam());
}

INSTANTIATE_TEST_SUITE_P(Slow, SlowInjectedFault, testing::ValuesIn(list_reproducible_faults()),
                         [](const auto& fault) {
                           std::string name(fault.param->name);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace gemmcheck::test
