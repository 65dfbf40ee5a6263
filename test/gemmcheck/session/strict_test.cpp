// The strict device as the checker uses it: the pass in a tier, the fallback, and exec.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

// `edit` is a sed script, which is applied to a copy of the tiled example.
ProcessResult run_tiled_example(const std::string& edit, const std::string& flags = "") {
  return run_program(R"(cp "$SOURCE"/docs/examples/tiled.* . && sed -i ')" + edit +
                     "' tiled.cl && gemmcheck run --impl kernel:tiled.ini --max-size 32 " + flags);
}

const std::string kWithoutLastBarrier = "18d";

TEST(StrictPass, DetectsRaceThatPassesOnCpu) {
  EXPECT_EQ(run_tiled_example(kWithoutLastBarrier, "--no-strict").status, 0);
  const ProcessResult output = run_tiled_example(kWithoutLastBarrier, "--fail-fast");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("FAILED (finding): race in sgemm"));
  EXPECT_THAT(output.out, HasSubstr("\n  tiled.cl:1"));
  EXPECT_THAT(output.out, HasSubstr("--device strict --type s"));
}

TEST(StrictPass, ReachesSecondIterationOfLargeKTile) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", R"(
kernel void mul(int k, global const float* a, global const float* b, global float* c) {
  local float staged[1024];
  const int row = get_global_id(0);
  float sum = 0;
  for (int start = 0; start < k; start += 1024) {
    const int count = min(1024, k - start);
    for (int p = row; p < count; p += 2) staged[p] = b[start + p];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int p = 0; p < count; ++p) sum += a[(start + p) * 2 + row] * staged[p];
  }
  c[row] = sum;
})");
  directory.write_text_file(
      "k.ini",
      "source = k.cl\nrequire = m == 2 && n == 1\nlaunch = mul(k, a, b, c) global(2) group(2)");
  const ProcessResult output =
      directory.run_shell_command("gemmcheck run --impl kernel:k.ini --fail-fast --no-shrink");
  EXPECT_THAT(output.out, HasSubstr("FAILED (finding): race in mul")) << output;
}

TEST(StrictPass, ReportsUncoveredLines) {
  const ProcessResult output = run_tiled_example("18s/$/\\n if (k > 9999)\\n c[0] = 0;/");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr(" cases; passed on strict, "));
  EXPECT_THAT(output.out, HasSubstr("lines that never ran on the strict device: tiled.cl:20\n"));
}

TEST(StrictPass, IsJournalledAndResumed) {
  const TemporaryDirectory directory;
  const std::string run = R"(gemmcheck run --impl kernel:"$SOURCE"/docs/examples/tiled.ini )"
                          "--max-size 32 --journal j ";
  const ProcessResult complete_run = directory.run_shell_command(run);
  const ProcessResult resumed =
      directory.run_shell_command("head -n 100 j >part && mv part j && " + run + "--resume");
  EXPECT_THAT(resumed.out, HasSubstr("resumed after 99 cases"));
  EXPECT_EQ(resumed.get_last_line(), complete_run.get_last_line());
  EXPECT_THAT(directory.read_text_file("j"), HasSubstr(R"("strict":true,"subject":1)"));
  EXPECT_EQ(directory.run_shell_command("gemmcheck report j").status, 0);
}

TEST(StrictDevice, RunsAKernelThatTheDefaultDeviceCannotBuild) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void mul(int m, int k, global const half* a, global const float* b, global float* c) {
  const int row = get_global_id(1), column = get_global_id(2);
  float sum = 0;
  for (int p = get_sub_group_local_id(); p < k; p += STEP) sum += a[row * k + p] * b[column * k + p];
  sum = sub_group_reduce_add(sum);
  if (get_local_id(0) == 0) c[column * m + row] = sum;
})");
  directory.write_text_file("k.ini",
                            "source = k.cl\ntype = h:s:s\ntransa = t\nparameter step = 32, 64\n"
                            "targets = strict\noptions = -DSTEP={step}\nlaunch = mul(m, k, a, b, "
                            "c) global(32, m, n) group(32, 1, 1)");
  const std::string run = "gemmcheck run --impl kernel:k.ini --max-size 40 --fail-fast ";
  const ProcessResult output = directory.run_shell_command(run);
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"))
      << output;
  EXPECT_EQ(directory.run_shell_command(run + "--device strict --override step=64").status, 1);
}

TEST(StrictDevice, IsFallbackForAllCommandsExceptTiming) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void mul(int m, int n, int k, global const half* a, global const half* b, global float* c) {
  const int row = get_global_id(0), column = get_global_id(1);
  float sum = 0;
  for (int p = 0; p < k; ++p) sum += (float)a[p * m + row] * b[column * k + p];
  c[column * m + row] = sum;
})");
  directory.write_text_file(
      "k.ini", "source = k.cl\ntype = h:h:s\nlaunch = mul(m, n, k, a, b, c) global(m, n)");
  if (directory.run_shell_command("gemmcheck list --impl kernel:k.ini --device 0 --lean").status ==
      0) {
    GTEST_SKIP() << "the device supports cl_khr_fp16";
  }
  const std::string notice = "This device lacks cl_khr_fp16. The strict device runs";
  const ProcessResult drafted =
      directory.run_shell_command("gemmcheck init k.cl --output draft.ini");
  EXPECT_THAT(drafted.err, HasSubstr(notice));
  EXPECT_THAT(drafted.out, HasSubstr("it computes a product")) << drafted;

  const ProcessResult listed =
      directory.run_shell_command("gemmcheck list --impl kernel:k.ini --max-size 9");
  EXPECT_THAT(listed.err, HasSubstr(notice));
  const ProcessResult checked =
      directory.run_shell_command("gemmcheck run --impl kernel:k.ini --max-size 9");
  EXPECT_THAT(checked.out,
              HasSubstr(fmt::format("tier short: {} cases", listed.get_lines().size())));
  EXPECT_THAT(checked.get_last_line(), MatchesRegex("[0-9]+ passed, 0 failed, 0 skipped"));

  const ProcessResult probed =
      directory.run_shell_command("gemmcheck probe --impl kernel:k.ini --max-size 9 --json");
  EXPECT_EQ(probed.status, 0) << probed;
  EXPECT_THAT(probed.out, testing::ContainsRegex(R"("bits_of_sums": ?24)"));

  EXPECT_EQ(directory
                .run_shell_command(
                    "gemmcheck case --impl kernel:k.ini --m 1 --n 1 --k 1 --reproducer r.c")
                .status,
            0);

  const ProcessResult timed = directory.run_shell_command("gemmcheck bench --impl kernel:k.ini");
  EXPECT_EQ(timed.status, 2);
  EXPECT_THAT(timed.err, HasSubstr("Timing needs a device that has the extension"));
}

// The kernel is correct only with Adreno's sub-group size of 64.
TEST(StrictDevice, SelectsProfileOfKernelTargetGpu) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.ini",
                            "source = k.cl\ntransa = t\nmultiples = 1, 1, 256\n"
                            "launch = dots(a, b, c, k) global(64, m, n) group(64, 1, 1)\n");
  directory.write_text_file("k.cl", R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef cl_qcom_reqd_sub_group_size
__attribute__((qcom_reqd_sub_group_size("half")))
#endif
kernel void dots(global float* a, global float* b, global float* c, int k) {
  const int row = get_global_id(1), column = get_global_id(2);
  half none = 0;
  float sum = none;
  for (int i = get_local_id(0); i < k; i += 64) sum += a[row * k + i] * b[column * k + i];
  sum = sub_group_reduce_add(sum);
  if (get_local_id(0) == 0) c[column * get_global_size(1) + row] = sum;
})");
  const std::string command = "gemmcheck case --impl kernel:k.ini --m 2 --n 1 --k 256";
  const ProcessResult output = directory.run_shell_command(command);
  if (!output.out.contains("instead") && output.status < 2) {
    GTEST_SKIP() << "the device supports cl_khr_fp16";
  }
  EXPECT_THAT(output.out, AllOf(HasSubstr("Adreno"), HasSubstr("\npass: every element"),
                                HasSubstr("declare `targets = adreno")));
  EXPECT_EQ(directory.run_shell_command(command + " --device strict").status, 1);
}

TEST(SmokePlan, CoversFullAndPartialTiles) {
  const ProcessResult output = run_program(
      R"(gemmcheck list --lean --impl kernel:"$SOURCE"/test/mutants/kernels/blocked.ini)");
  for (const char* sizes :
       {"--m 32 --n 32 --k 64 ", "--m 33 --n 33 --k 33 ", "--m 31 --n 31 --k 17 ",
        "--m 128 --n 8 --k 128 ", "--m 512 --n 1 --k 64 "}) {
    EXPECT_THAT(output.out, HasSubstr(sizes));
  }
}

// A wrong fence, a private array one too small and one too large, and two misaligned vectors.
TEST(SlowMutants, SampleVerdictsMatchLabels) {
  const ProcessResult output =
      run_program(R"(BUILD_DIR="$LIB"/.. MAX_SIZE=130 "$SOURCE"/scripts/mutants.sh )"
                  "--check 'guarded:16:13|blocked:14:18|halves:11:41'");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("| **All** | 4 | 4 |"));
}

// The parameters are a profile and a type. The smoke plan covers every path.
class ClgemmOnProfile : public testing::TestWithParam<std::pair<std::string, std::string>> {};

TEST_P(ClgemmOnProfile, HasNoFindings) {
  const auto& [device, type] = GetParam();
  const ProcessResult output = run_program(
      fmt::format("gemmcheck run --lean --max-size 65 --device {} --type {}", device, type));
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{2,} passed, 0 failed, 0 skipped"))
      << output;
}

INSTANTIATE_TEST_SUITE_P(Strict, ClgemmOnProfile,
                         testing::Values(std::pair("strict", "z"), std::pair("strict:adreno", "h"),
                                         std::pair("strict:mali", "bf16"),
                                         std::pair("strict:intel", "c"),
                                         std::pair("strict:nvidia", "s"),
                                         std::pair("strict:amd", "d")),
                         [](const auto& row) { return row.param.second; });

TEST(StrictDevice, IsNotSelectedByEmulatedGpuName) {
  const ProcessResult output = run_program("gemmcheck case --m 1 --n 1 --k 1 --device Mali-G610");
  EXPECT_EQ(output.status, 2) << output;
  EXPECT_THAT(output.err, HasSubstr("strict:mali"));
}

}  // namespace
}  // namespace gemmcheck::test
