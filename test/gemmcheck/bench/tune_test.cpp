// No test depends on relative timings, unless one candidate does 1000 times the work of another.
#include <gmock/gmock.h>

#include "bench/candidates.hpp"
#include "bench/hill_climbing.hpp"
#include "case/io/text.hpp"
#include "harness/program.hpp"
#include "impl/clgemm_tuning.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kWriteTuning =
    R"(printf 'clgemm tuning 1\ndevice = %s\ns.cpu4.depth = 64\nend\n' )"
    R"x("$(gemmcheck devices | sed -n 's/^[0-9]*: \(.*\) (default)$/\1/p')" >t)x";

TEST(HillClimbingSearch, VisitsNeighboursFirstAndEachPointOnce) {
  HillClimbingSearch search({{"a", 1, 1, {1, 2, 3}}, {"b", 5, 5, {4, 5}}, {"c", 0, 0, {0, 1}}});
  const ParameterValues start = search.get_initial_values();
  std::set<ParameterValues> visited{start};
  while (const std::optional<ParameterValues> values = search.get_next_candidate(start)) {
    ASSERT_TRUE(visited.insert(*values).second);
    const bool is_neighbour = search.format_overrides(*values).find(',') == std::string::npos;
    EXPECT_EQ(is_neighbour, visited.size() <= 5);
  }
  EXPECT_EQ(visited.size(), 12U);
}

TEST(SlowTune, RejectsIncorrectCandidatesAndSelectsFastestCorrectOne) {
  const TemporaryDirectory directory;
  directory.write_text_file(
      "k.ini",
      "source = k.cl\nparameter way = 0, 1, 2, 3, 4, 5\noptions = -DWAY={way}\n"
      "require = m * n * k < 30000\nlaunch = k(m, n, k, a, b, c) global(m, n) group(1, 1)\n");
  directory.write_text_file("k.cl", R"(
    kernel void k(int m, int n, int k, global float* a, global float* b, global float* c) {
      const int i = get_global_id(0), j = get_global_id(1);
      volatile int idle = 0;
      while (idle < (WAY == 0 ? 100000 : WAY == 5 ? 10000 : 0) && m == 8 && n == 8) ++idle;
      float sum = 0;
      for (int p = 0; p < (WAY == 1 ? k / 2 * 2 : k); ++p) sum += a[p * m + i] * b[j * k + p];
      c[j * m + i + (WAY == 2 ? 1L << 40 : 0)] = WAY == 4 && k == 100 ? 0 : sum;
    }
    #if WAY == 3
    #error no such way
    #endif)");
  const ProcessResult output = directory.run_shell_command(
      "gemmcheck tune --impl kernel:k.ini --m 8 --n 8 --k 8 --budget 10m");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, testing::ContainsRegex("rejected way=1\n +wrong"));
  EXPECT_THAT(output.out, testing::ContainsRegex("rejected way=2\n +crash"));
  EXPECT_THAT(output.out, HasSubstr("rejected way=3\n"));
  EXPECT_THAT(output.out, HasSubstr("fails SHORT: way=4\n"));
  EXPECT_EQ(output.get_last_line(), "best: --override way=5");
}

// Tunes a kernel that lacks its second barrier unless `sync_condition` holds, and that is slower
// for a smaller `way`.
ProcessResult tune_staged_kernel(const std::string& sync_condition, const std::string& prefix = "",
                                 const std::string& flags = "") {
  const TemporaryDirectory directory;
  directory.write_text_file("k.ini", R"(source = k.cl
parameter way = 1, 0, 2
options = -DWAY={way}
require = m == 4 && n == 1 && k % 4 == 0 && k <= 64
launch = k(k, a, b, c) global(4) group(4))");
  directory.write_text_file("k.cl", "#define SYNC (" + sync_condition + R"()
    kernel void k(int k, global float* a, global float* b, global float* c) {
      local float staged[4];
      const int row = get_global_id(0);
      float sum = 0;
      for (int start = 0; start < k; start += 4) {
        staged[row] = b[start + row];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int p = 0; p < 4; ++p) sum += a[(start + p) * 4 + row] * staged[p];
        if (SYNC) barrier(CLK_LOCAL_MEM_FENCE);
      }
    #ifdef POCL_DEVICE_ADDRESS_BITS
      for (volatile int idle = 0; k == 60 && idle < (WAY == 0 ? 3000000 : WAY == 1 ? 300000 : 0);) ++idle;
    #endif
      c[row] = sum;
    })");
  return directory.run_shell_command(
      prefix + "gemmcheck tune --impl kernel:k.ini --m 4 --n 1 --k 60 --budget 10m " + flags);
}

TEST(SlowTune, RejectsFasterCandidateWithARace) {
  const ProcessResult output = tune_staged_kernel("WAY != 2");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("fails SHORT: way=2\n  rejected for finding: race"));
  EXPECT_EQ(output.get_last_line(), "nothing was found that is faster and right");
}

TEST(SlowTune, SelectsSlowerCandidateIfTheBaselineHasARace) {
  const ProcessResult output = tune_staged_kernel("WAY == 0");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_EQ(output.get_last_line(), "best: --override way=0");
}

TEST(SlowTune, FailsIfEveryCandidateHasARace) {
  const ProcessResult output = tune_staged_kernel("0");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.get_last_line(), HasSubstr("every candidate was rejected"));
}

TEST(SlowTune, RecommendsNothingWithoutTheStrictPassUnlessAccepted) {
  const ProcessResult output = tune_staged_kernel("1", "CLSTRICT_CLANG=absent ");
  EXPECT_EQ(output.status, 3) << output;
  EXPECT_THAT(output.out, AllOf(HasSubstr("CLSTRICT_CLANG"), Not(HasSubstr("passes SHORT"))));
  EXPECT_EQ(tune_staged_kernel("1", "CLSTRICT_CLANG=absent ", "--no-strict").get_last_line(),
            "best: --override way=2");
}

TEST(ClgemmTuning, ForAnotherDeviceLeavesNoGapInTheStrictPass) {
  const std::string run =
      " gemmcheck run --tier short --type s --max-size 8 --override s.cpu8.depth=64";
  const ProcessResult output = run_program(kWriteTuning + " && CLGEMM_TUNING=t" + run);
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("strict"));
}

TEST(Tune, ChecksScenariosThatCreateAContext) {
  CandidateEvaluator evaluator({}, {});
  const CaseSelection checks{.file = read_case_lines({"", "--m 4 --n 4 --k 4 --scenario threads"})};
  EXPECT_EQ(evaluator.evaluate_candidate("s.cpu-thin.layer-kib=32", checks, {}, 0).rejection_reason,
            "");
}

TEST(Tune, RequiresTunableParameterAndCorrectBaseline) {
  const std::string tune = "gemmcheck tune --m 4 --n 4 --k 7" + kFaultyPluginFlag;
  EXPECT_THAT(run_program(tune).err, HasSubstr("there is nothing to tune"));
  EXPECT_EQ(run_program("PLUGIN_FAULT=wrong " + tune).status, 1);
}

TEST(ClgemmTuning, NonDefaultTilesAndBufferPackingAreCorrect) {
  for (const std::string overrides : {"s.cpu8.tile-numbers=12,s.cpu8.buffer-kib=512",
                                      "s.cpu8.tile-vectors=3,s.cpu8.tile-numbers=4"}) {
    const ProcessResult output = run_program(
        "gemmcheck run --path cpu8 --transb n,t --m 23,600 --n 11,50 --k 300 --batch 1,3 "
        "--override " +
        overrides);
    EXPECT_EQ(output.get_last_line(), "16 passed, 0 failed, 0 skipped") << output;
  }
}

TEST(ClgemmTuning, IsReadFromFlagOrEnvironment) {
  const TemporaryDirectory directory;
  const std::string run = "gemmcheck run --m 40 --n 40 --k 9 --path cpu4 ";
  const auto get_effective_depth = [](std::vector<std::string> overrides) {
    const Worker worker({.implementation = {.overrides = std::move(overrides)}});
    return std::ranges::find(worker.get_target().capabilities.hints.parameters, "s.cpu4.depth",
                             &TunableParameter::name)
        ->value;
  };
  EXPECT_EQ(get_effective_depth({}), 256);
  EXPECT_EQ(get_effective_depth({"s.cpu4.depth=64"}), 64);
  EXPECT_EQ(directory.run_shell_command(run + "--override s.cpu4.depth=64").status, 0);

  directory.run_shell_command(kWriteTuning);
  setenv("CLGEMM_TUNING", (directory.get_path() / "t").c_str(), 1);
  EXPECT_EQ(get_effective_depth({}), 64);
  EXPECT_EQ(directory.run_shell_command(run).status, 0);
  unsetenv("CLGEMM_TUNING");

  EXPECT_THAT(directory.run_shell_command("CLGEMM_TUNING=none " + run).err,
              HasSubstr("none: No such file"));
  EXPECT_THAT(directory.run_shell_command(run + "--override s.cpu4.deep=1").err,
              HasSubstr("s.cpu4.depth = 64, 128"));
  EXPECT_THAT(directory.run_shell_command(run + "--override s.gpu-small.item-rows=2").err,
              HasSubstr("must be multiples of the vector length"));
}

// Split-K is never used for a batch, so these values of k need two launches.
TEST(ClgemmLargeK, IsCorrectForBatchesInBothLayouts) {
  const std::string run =
      "gemmcheck run --m 3 --n 5 --batch 2 --ldc +1 --stridec +3 --offc 1 --layout col,row --beta "
      "0,3 ";
  for (const char* large_k_flags : {"--path gpu-small --k 16385", "--path gpu-thin --k 262145"}) {
    const ProcessResult output = run_program(run + large_k_flags);
    EXPECT_EQ(output.get_last_line(), "4 passed, 0 failed, 0 skipped") << output;
  }
}

// Only Oclgrind detects such a read. lanes=4 is the minimum, which minimises the k required.
TEST(ClgemmLargeK, NeverReadsWriteOnlyC) {
  const ProcessResult output = run_program(
      "oclgrind gemmcheck case --m 1 --n 1 --k 65537 --batch 2 --beta 0 --buffers one-way --path "
      "gpu-thin --override s.gpu-thin.lanes=4,s.gpu-thin.columns=1 --no-shrink");
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 0 skipped") << output;
}

// Small blocks of A enable reuse of packed B on any CPU. The case has two KC blocks, and more
// columns than one NC block.
TEST(ClgemmPackedBReuse, IsCorrectInLocalMemoryAndInABuffer) {
  const std::string run =
      "gemmcheck run --type z --path cpu4 --m 601 --n 2101 --k 260 --transb n,c --ldb +1 "
      "--override z.cpu4.block-percent=12,z.cpu4.buffer-kib=";
  for (const char* kib : {"0", "512"}) {
    const ProcessResult output = run_program(run + kib);
    EXPECT_EQ(output.get_last_line(), "2 passed, 0 failed, 0 skipped") << output;
  }
}

TEST(ClgemmTuning, FromEnvironmentIsRecordedInJournalAndCommands) {
  const TemporaryDirectory directory;
  directory.run_shell_command(kWriteTuning + " && sed s/64/128/ t >'an other' && cp t same");
  const std::string run = " gemmcheck run --m 4 --n 4 --k 7 --journal j --resume";
  ASSERT_EQ(directory.run_shell_command("CLGEMM_TUNING=t" + run).status, 0);
  EXPECT_EQ(directory.run_shell_command("CLGEMM_TUNING=same" + run).status, 0);
  for (const std::string other : {"CLGEMM_TUNING='an other'", ""}) {
    const ProcessResult output = directory.run_shell_command(other + run);
    EXPECT_EQ(output.status, 2);
    EXPECT_THAT(output.err, HasSubstr("CLGEMM_TUNING"));
  }
  const std::string tuned = "CLGEMM_TUNING='an other' gemmcheck case --m 4 --n 4 --k 7 ";
  EXPECT_THAT(
      directory.run_shell_command("PLUGIN_FAULT=wrong " + tuned + "--no-shrink" + kFaultyPluginFlag)
          .out,
      HasSubstr("  CLGEMM_TUNING='an other' gemmcheck case "));
  EXPECT_THAT(directory.run_shell_command(tuned + "--reproducer r.c && cat r.c").out,
              HasSubstr("CLGEMM_TUNING='an other' ./a.out"));
}

TEST(ClgemmTuning, IsMergedIntoItsFile) {
  const TemporaryDirectory directory;
  const auto save_tuning = [&](const char* device, Index effective_value,
                               const std::string& best_overrides) {
    save_clgemm_tuning(directory.get_path() / "link", device,
                       {{"s.cpu8.depth", effective_value, 256, {64, 128, 256}},
                        {"s.cpu8.run-bytes", 192, 192, {96, 192}},
                        {"d.cpu8.depth", 256, 256, {64, 128, 256}}},
                       std::array{best_overrides});
    return directory.read_text_file("t");
  };
  directory.run_shell_command("touch t; ln -s t link");
  EXPECT_EQ(save_tuning("A", 256, "s.cpu8.depth=64"),
            "clgemm tuning 1\ndevice = A\ns.cpu8.depth = 64\nend\n");
  directory.write_text_file(
      "t", "# mine\r\nclgemm tuning 1\r\ndevice=A # old\r\ns.cpu8.depth = 64\r\nend # all");
  const std::string start = "# mine\nclgemm tuning 1\ndevice=A # old\n";
  EXPECT_EQ(save_tuning("A", 256, "d.cpu8.depth=128"),
            start + "d.cpu8.depth = 128\ns.cpu8.depth = 64\nend # all\n");
  const std::string end = "device = B\ns.cpu8.depth = 128\nend # all\n";
  EXPECT_EQ(save_tuning("B", 256, "s.cpu8.depth=128"),
            start + "d.cpu8.depth = 128\ns.cpu8.depth = 64\n" + end);
  EXPECT_EQ(save_tuning("A", 256, "s.cpu8.run-bytes=96"),
            start + "s.cpu8.run-bytes = 96\nd.cpu8.depth = 128\n" + end);
  EXPECT_EQ(save_tuning("A", 64, "s.cpu8.depth=256"), start + "d.cpu8.depth = 128\n" + end);
}

}  // namespace
}  // namespace gemmcheck::test
