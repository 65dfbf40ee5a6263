// Faults that need a particular size, profile or schedule, through `gemmcheck run`.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// C = A B in tiles of 8 x 8, of which each work-group computes every get_num_groups(0)-th. It omits
// the barrier before a k-tile if RACE holds, and computes C's index in INDEX.
constexpr const char* kTileLoopSource = R"(
#ifndef INDEX
#define INDEX int
#endif
#ifdef HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
kernel void mul(int m, int n, int k, global const REAL* a, global const REAL* b, global REAL* c) {
  local REAL a_tile[8][PITCH], b_tile[8][8];
  const int x = get_local_id(0), y = get_local_id(1), rows = (m + 7) / 8;
  for (int tile = get_group_id(0); tile < rows * ((n + 7) / 8); tile += get_num_groups(0)) {
    const int row = tile % rows * 8 + x, column = tile / rows * 8 + y;
    SUM sum = 0;
    for (int start = 0; start < k; start += 8) {
      if (!(RACE)) barrier(CLK_LOCAL_MEM_FENCE);
      a_tile[y][x] = row < m && start + y < k ? a[(start + y) * m + row] : 0;
      b_tile[y][x] = column < n && start + x < k ? b[column * k + start + x] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int p = 0; p < 8; ++p) sum += (SUM)a_tile[p][x] * b_tile[y][p];
    }
    const INDEX index = column * m + row;
    if (row < m && column < n) c[index] = sum;
  }
})";

// A work-group of LANES work-items computes each element of C, and assumes that it is one
// sub-group.
constexpr const char* kReductionSource = R"(
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
ATTRIBUTE kernel void mul(int m, int k, global const float* a, global const float* b, global float* c) {
  const int row = get_global_id(1), column = get_global_id(2);
  float sum = 0;
  for (int p = get_local_id(0); p < k; p += LANES) sum += a[p * m + row] * b[column * k + p];
  sum = sub_group_reduce_add(sum);
  if (get_local_id(0) == 0) c[column * m + row] = sum;
})";

class StrictSearchTest : public testing::Test {
 protected:
  void write_kernel(const std::string& source, const std::string& description) const {
    directory.write_text_file("k.cl", source);
    directory.write_text_file("k.ini", "source = k.cl\n" + description);
  }

  void write_tile_loop(const std::string& race, const std::string& definitions = kFloatDefinitions,
                       const std::string& description = "",
                       const std::string& group_count = "ceil_div(m, 8) * ceil_div(n, 8)") const {
    write_kernel(fmt::format("#define RACE {}\n{}", race, kTileLoopSource),
                 fmt::format("options = {}\n{}\nlaunch = mul(m, n, k, a, b, c) global(8 * {}, 8) "
                             "group(8, 8)",
                             definitions, description, group_count));
  }

  void write_reduction(const std::string& lane_count, const std::string& description = "",
                       const std::string& attribute = "") const {
    write_kernel(fmt::format("#define ATTRIBUTE {}\n{}", attribute, kReductionSource),
                 fmt::format("options = -cl-std=CL2.0 -DLANES={{{0}}}\n{1}\n"
                             "launch = mul(m, k, a, b, c) global({0}, m, n) group({0}, 1, 1)",
                             lane_count, description));
  }

  // The plan has only the tier's grid, so that the strict pass takes most of the time.
  ProcessResult run_tier(const std::string& flags = "") const {
    return directory.run_shell_command("gemmcheck run --impl kernel:k.ini --no-rescue " + flags);
  }

  // Also checks that the first command in the report reproduces the failure.
  ProcessResult expect_failure(const std::string& pattern,
                               const std::string& flags = "--fail-fast") const {
    ProcessResult output = run_tier(flags);
    EXPECT_EQ(output.status, 1) << output;
    EXPECT_THAT(output.out, ContainsRegex(pattern));
    const std::size_t start = output.out.find("gemmcheck case ");
    const std::string command =
        start == std::string::npos ? ""
                                   : output.out.substr(start, output.out.find('\n', start) - start);
    EXPECT_EQ(directory.run_shell_command(command + " --no-shrink").status, 1) << command;
    return output;
  }

  static constexpr const char* kFloatDefinitions = "-DREAL=float -DSUM=float -DPITCH=8";
  TemporaryDirectory directory;
};

TEST_F(StrictSearchTest, CorrectKernelPassesOnEveryProfile) {
  write_tile_loop("0");
  const ProcessResult output = run_tier("--max-size 24");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out,
              HasSubstr(" cases; passed on strict, strict:nvidia, strict:intel, "
                        "strict:adreno, strict:mali, strict:amd, strict:arc, strict:arc-a\n"));
}

TEST_F(StrictSearchTest, FindsRaceBehindGuard) {
  for (const char* guard : {"m % 24 == 0 && n % 8 == 5 && k >= 96", "k / 8 == 37 && m * n > 300"}) {
    write_tile_loop(guard);
    expect_failure("race in mul");
  }
}

TEST_F(StrictSearchTest, FindsRaceBetweenTilesOfPersistentKernel) {
  write_tile_loop("start == 0", kFloatDefinitions, "", "500");
  expect_failure("race in mul", "--fail-fast --no-shrink");
}

TEST_F(StrictSearchTest, FindsNarrowIndexInKernelThatRunsOnlyThere) {
  write_tile_loop("0", "-DHALF -DREAL=half -DSUM=float -DPITCH=8 -DINDEX=ushort", "type = h");
  expect_failure("FAILED", "--fail-fast --no-shrink");
}

TEST_F(StrictSearchTest, FindsOverflowOfByteOffset) {
  write_kernel(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void mul(int k, int lda, global const char* a, global const half* b, global float* c) {
  float sum = 0;
  for (int p = 0; p < k; ++p) sum += (float)*(global const half*)(a + p * lda * 2) * b[p];
  *c = sum;
})",
               "type = h:h:s\nrequire = m == 1 && n == 1\nlaunch = mul(k, lda, a, b, c) global(1)");
  expect_failure("out-of-bounds", "--fail-fast --no-shrink");
}

TEST_F(StrictSearchTest, RunsKernelOnTheOnlyProfileThatFitsIt) {
  write_tile_loop("start > 0", "-DREAL=double -DSUM=double -DPITCH=900", "type = d");
  expect_failure("--device strict:amd ");
}

TEST_F(StrictSearchTest, SearchesSizesThatOnlyALaterProfileAdmits) {
  write_kernel(R"(
kernel void mul(int m, int n, int k, global const float* a, global const float* b, global float* c,
                local float* column) {
  const int row = get_global_id(0), j = get_global_id(1);
  for (int p = get_local_id(0); p < k; p += 8) column[p] = b[j * k + p];
  barrier(k > 32 ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int p = 0; p < k && row < m; ++p) sum += a[p * m + row] * column[p];
  if (row < m) c[j * m + row] = sum;
})",
               "launch = mul(m, n, k, a, b, c, local(k > 32 ? 40000 : 128)) "
               "global(round_up(m, 8), n) group(8, 1)");
  expect_failure("--device strict:nvidia", "--fail-fast --max-size 64");
  expect_failure("--device strict:nvidia", "--m 8 --n 1 --k 8,64");
}

TEST_F(StrictSearchTest, ReplaysTheCasesOfAGridAFileOrASingleCase) {
  write_tile_loop("k > 8");
  directory.write_text_file("cases.csv", "m,n,k\n8,8,8\n8,8,9\n");
  for (const std::string command : {"run --m 8 --n 8 --k 8,9", "run --cases cases.csv"}) {
    const ProcessResult output =
        directory.run_shell_command("gemmcheck " + command + " --impl kernel:k.ini");
    EXPECT_EQ(output.get_last_line(), "2 passed, 1 failed, 0 skipped") << output;
    EXPECT_THAT(output.out, HasSubstr("race in mul"));
  }
  const std::string single = "gemmcheck case --impl kernel:k.ini --m 8 --n 8 ";
  EXPECT_EQ(directory.run_shell_command(single + "--k 9").status, 1);
  EXPECT_EQ(directory.run_shell_command(single + "--k 9 --no-strict").status, 0);
  const ProcessResult passing = directory.run_shell_command(single + "--k 8");
  EXPECT_EQ(passing.get_last_line(), "1 passed, 0 failed, 0 skipped");
  EXPECT_THAT(passing.out, HasSubstr("strict pass: 1 of 1 passing case; passed on strict,"));
}

TEST_F(StrictSearchTest, SaysThatACaseIsTooLargeToReplay) {
  write_tile_loop("0");
  const ProcessResult output = run_tier("--m 300 --n 300 --k 300");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("no strict pass: these sizes"));
}

TEST_F(StrictSearchTest, FindsRaceInCodeForOneVendor) {
  write_tile_loop(
      "VENDOR\n#ifdef cl_arm_integer_dot_product_int8\n#define VENDOR 1\n#else\n"
      "#define VENDOR 0\n#endif");
  expect_failure("failed on strict:mali; passed on strict, ", "--max-size 24");
}

TEST_F(StrictSearchTest, NamesTheProfilesOnWhichAnAssumedSubGroupSizeFails) {
  write_reduction("32");
  const ProcessResult output = expect_failure(
      "failed on strict:intel, strict:mali, strict:arc, strict:arc-a; passed", "--max-size 20");
  EXPECT_THAT(output.out, HasSubstr("`targets = strict, adreno, amd`"));
  const ProcessResult restricted = run_tier("--max-size 20 --lean --targets adreno,strict:amd");
  EXPECT_EQ(restricted.status, 0) << restricted;
  EXPECT_THAT(restricted.out, HasSubstr("passed on strict:adreno, strict:amd\n"));
}

TEST_F(StrictSearchTest, TargetsSelectTheDeviceOfASingleCase) {
  write_reduction("64", "targets = amd");
  const std::string command = "gemmcheck case --impl kernel:k.ini --m 2 --n 1 --k 70";
  const ProcessResult output = directory.run_shell_command(command);
  EXPECT_EQ(output.status, 0) << output;
  const ProcessResult misspelled = directory.run_shell_command(command + " --targets nvidai");
  EXPECT_EQ(misspelled.status, 2);
  EXPECT_THAT(misspelled.err, HasSubstr("nvidia"));
}

TEST_F(StrictSearchTest, TargetThatCannotRunTheKernelIsAGap) {
  write_tile_loop("0", "-DREAL=double -DSUM=double -DPITCH=8", "type = d\ntargets = nvidia, mali");
  const ProcessResult output = run_tier("--max-size 8");
  EXPECT_EQ(output.status, 3) << output;
  EXPECT_THAT(output.out, HasSubstr("on strict:mali, which is in `targets`: "));
}

TEST_F(StrictSearchTest, SubGroupSizeIsThatOfTheKernelOnEachDevice) {
  write_reduction("sub_group_size");
  const ProcessResult output = run_tier("--lean --max-size 70");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("passed on strict, strict:intel, strict:adreno, strict:mali"));
  write_reduction("sub_group_size", "", "__attribute__((intel_reqd_sub_group_size(8)))");
  const ProcessResult required = directory.run_shell_command(
      "gemmcheck case --impl kernel:k.ini --device strict:intel --m 1 --n 1 --k 40 "
      "--require 'sub_group_size == 8'");
  EXPECT_EQ(required.get_last_line(), "1 passed, 0 failed, 0 skipped") << required;
}

// The last work-group to finish should add the partial sums, but the one with the highest id does.
TEST_F(StrictSearchTest, CaseLineNamesTheScheduleThatItNeeds) {
  write_kernel(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void clear(global int* sum) { half unused = 0; *sum = 0; }
kernel void mul(int k, global const char* a, global const char* b, global int* c, global int* sum) {
  for (int p = get_group_id(0); p < k; p += 2) atomic_add(sum, a[p] * b[p]);
  if (get_group_id(0) == 1) *c = atomic_add(sum, 0);
})",
               "type = i8:i8:i32\nrequire = m == 1 && n == 1\nbuffer sum = 4\n"
               "launch = clear(sum) global(1)\nlaunch = mul(k, a, b, c, sum) global(2) group(1)");
  expect_failure("--device strict .* --k 1 .*--schedule 1\n");
}

TEST_F(StrictSearchTest, ShardsAndRepeatedRunsHaveTheSameCases) {
  write_tile_loop("0");
  const ProcessResult output = directory.run_shell_command(R"(
      run() { gemmcheck run --impl kernel:k.ini --lean --max-size 40 "$@" >&2; }
      list_cases() { grep -h '"strict":true' "$@" | cut -d, -f1; }
      run --journal all && run --shard 0/2 --journal 0 && run --shard 1/2 --journal 1 &&
        cmp <(list_cases all) <(list_cases 0 1) && list_cases all | wc -l &&
        gemmcheck report 0 1 >&2)");
  ASSERT_EQ(output.status, 0) << output;
  EXPECT_GT(std::stoi(output.out), 20);
}

TEST_F(StrictSearchTest, SmokePlanHasAStrictPassAndInProcessSaysThatItHasNone) {
  write_tile_loop("start > 0");
  expect_failure("race in mul", "--lean --no-shrink");
  EXPECT_THAT(run_tier("--lean --in-process").out,
              HasSubstr("no strict pass: --in-process implies --no-strict"));
}

}  // namespace
}  // namespace gemmcheck::test
