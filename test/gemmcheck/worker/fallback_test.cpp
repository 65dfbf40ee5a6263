// A kernel that the default device cannot build runs on the first strict device that builds it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class FallbackTest : public testing::Test {
 protected:
  // Runs one case of a GEMM that executes `statement`, and is compiled only if `condition` holds.
  ProcessResult run_kernel(const std::string& condition, const std::string& statement,
                           const std::string& options = "-w", const std::string& flags = "") const {
    directory.write_text_file("k.cl", fmt::format(R"(#if {}
kernel void k(int m, int n, int k, global float* a, global float* b, global float* c) {{
  const int row = get_global_id(0), column = get_global_id(1);
  float sum = 0;
  for (int p = 0; p < k; ++p) sum += a[p * m + row] * b[column * k + p];
  {};
  c[column * m + row] = sum;
}}
#endif)",
                                                  condition, statement));
    directory.write_text_file(
        "k.ini",
        fmt::format("source = k.cl\noptions = {}\nlaunch = k(m, n, k, a, b, c) global(m, n)",
                    options));
    return directory.run_shell_command("gemmcheck case --impl kernel:k.ini --m 2 --n 3 --k 4 " +
                                       flags);
  }

  static void expect_fallback(const ProcessResult& output, const std::string& device_name) {
    EXPECT_EQ(output.status, 0) << output;
    EXPECT_THAT(output.out, AllOf(HasSubstr("The strict device runs"), HasSubstr(device_name)));
  }

  TemporaryDirectory directory;
};

TEST_F(FallbackTest, CoversLanguageFeatures) {
  const std::string statement = "float* pointer = c + column * m + row; *pointer = 0";
  expect_fallback(run_kernel("1", statement, "-cl-std=CL2.0"), "Strict GPU");
  EXPECT_EQ(run_kernel("1", statement, "-cl-std=CL2.0", "--device 0").status, 2);
}

TEST_F(FallbackTest, FindsTheProfileOfAVendorsConditionalBlock) {
  expect_fallback(run_kernel("defined(cl_intel_subgroups)", ""), "Iris");
  expect_fallback(run_kernel("defined(cl_nv_pragma_unroll)", ""), "GeForce");
  expect_fallback(run_kernel("defined(__AMDGCN__) && defined(__AMD__)", ""), "gfx908");
  expect_fallback(run_kernel("defined(cl_qcom_reqd_sub_group_size)", ""), "Adreno");
  const ProcessResult drafted = directory.run_shell_command("gemmcheck init k.cl --output o.ini");
  EXPECT_EQ(drafted.status, 0) << drafted;
}

TEST_F(FallbackTest, SelectsAProfileWhoseNameHasAHyphen) {
  const ProcessResult output = run_kernel("1", "", "-w", "--device strict:arc-a");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("A770"));
  EXPECT_THAT(directory.run_shell_command("gemmcheck exec --device strict:arc-a -- true").err,
              HasSubstr("0 findings on strict:arc-a"));
}

TEST_F(FallbackTest, FindsTheProfileOfAVendorsBuiltin) {
  expect_fallback(run_kernel("1", "sum += arm_dot((char4)0, (char4)1)"), "Mali");
}

TEST_F(FallbackTest, KeepsTheDefaultDevicesErrorIfNoProfileBuildsTheKernel) {
  const ProcessResult syntax_error = run_kernel("1", "sum += )");
  EXPECT_EQ(syntax_error.status, 2);
  EXPECT_THAT(syntax_error.err, HasSubstr("gemmcheck: k.cl does not compile"));
  const ProcessResult absent = run_kernel("0", "");
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.err, AllOf(HasSubstr("has no kernel"), Not(HasSubstr("On strict"))));
  const ProcessResult hidden_error = run_kernel("defined(cl_intel_subgroups)", "sum += misspelled");
  EXPECT_EQ(hidden_error.status, 2);
  EXPECT_THAT(hidden_error.err, HasSubstr("misspelled"));
}

TEST_F(FallbackTest, CoversAVariantOtherThanTheFirst) {
  const std::string statement = "\n#if TAIL\nsum += arm_dot((char4)0, (char4)1);\n#endif\n";
  const std::string options = "-DTAIL={m == 2 && n == 3}";
  expect_fallback(run_kernel("1", statement, options), "Mali");
  const std::string command = "gemmcheck run --impl kernel:k.ini --m 1,2 --n 3 --k 4 ";
  expect_fallback(directory.run_shell_command(command + "--journal j.jsonl"), "Mali");
  EXPECT_THAT(directory.run_shell_command("gemmcheck report j.jsonl").out, HasSubstr("2 passed"));
  EXPECT_EQ(directory.run_shell_command(command + "--no-strict").status, 2);
  EXPECT_EQ(run_kernel("1", "\n#if TAIL\nsum += );\n#endif\n", options).status, 2);
}

TEST_F(FallbackTest, NeverRunsInlinePtxOnACpuDriver) {
  const std::string statement = R"(uint lane; __asm__("mov.u32 %0, %%laneid;" : "=r"(lane)))";
  const ProcessResult output = run_kernel("1", statement, "-w", "--device 0");
  EXPECT_EQ(output.status, 2) << output;
  EXPECT_THAT(output.err, HasSubstr("inline_assembly_needs_a_gpu"));
  expect_fallback(run_kernel("1", statement), "GeForce");
  EXPECT_EQ(run_kernel("1", R"(__asm__ volatile("" ::: "memory"))", "-w", "--device 0").status, 0);
}

}  // namespace
}  // namespace gemmcheck::test
