#include <gmock/gmock.h>

#include "bench/benchmark.hpp"
#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

// The mock also serves as cuBLAS, under the name that a CUDA 13 runtime has.
const std::string kMockCudaSetup = R"(ln -s "$LIB"/mock-cuda/libcuda.so.1 libcublas.so.13 && )"
                                   R"(export LD_LIBRARY_PATH="$LIB/mock-cuda:$PWD" && )";

TEST(Bench, WritesARowForEachImplementation) {
  const TemporaryDirectory directory;
  const ProcessResult output = directory.run_shell_command(
      "gemmcheck bench --impl clgemm,openblas --m 8 --n 8 --k 8 --rounds 1 --csv b.csv");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("clgemm against openblas: "));
  EXPECT_THAT(
      directory.read_text_file("b.csv"),
      testing::MatchesRegex("type,.*,ratio\n.*,clgemm,pass,.*,\n.*,openblas,pass,.*[0-9]\n"));
}

TEST(Bench, ReportsTheMemoryBandwidth) {
  const ProcessResult output =
      run_program("gemmcheck bench --impl clgemm --m 8 --n 8 --k 8 --rounds 1");
  EXPECT_THAT(output.out,
              testing::ContainsRegex("measured read bandwidth: [0-9.]*[1-9][0-9.]* GB/s"));
}

TEST(Bench, CountsEachOperandOnceInTheMemoryTraffic) {
  Case test_case;
  test_case.type = {ElementFormat::h, ElementFormat::h, ElementFormat::s};
  test_case.m = 3;
  test_case.n = 5;
  test_case.k = 7;
  test_case.alpha = {1};
  EXPECT_EQ(compute_byte_count(test_case), 2 * 21 + 2 * 35 + 4 * 15);
  test_case.beta = {1};
  EXPECT_EQ(compute_byte_count(test_case), 2 * 21 + 2 * 35 + 2 * 4 * 15);
}

TEST(Bench, IncludesCublasWhereItIsInstalled) {
  const ProcessResult output =
      run_program(kMockCudaSetup + "gemmcheck bench --m 8 --n 8 --k 8 --rounds 1");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("libcublas.so.13 on Mock GPU"));
  EXPECT_THAT(output.out, HasSubstr("clgemm against cublas: "));
}

TEST(Bench, SkipsCublasWithoutAGpu) {
  const ProcessResult output = run_program(
      kMockCudaSetup + "MOCK_CUDA_NO_DEVICE=1 gemmcheck bench --m 8 --n 8 --k 8 --rounds 1");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.err, HasSubstr("skipping cublas: cuInit failed with status 100"));
}

TEST(Bench, PassesEveryArgumentToCublas) {
  const ProcessResult output = run_program(
      kMockCudaSetup +
      "gemmcheck run --impl cublas --type s,d,c,z,bf16:bf16:s --transa n,t,c --transb n,c "
      "--m 3,9 --n 4 --k 5 --lda +1 --ldb +2 --ldc +3 --offa 1 --offb 2 --offc 3 --alpha 2 "
      "--beta 0,3 --batch 1,3");
  EXPECT_EQ(output.status, 0) << output;
}

TEST(Bench, GpuReportTimesOnlyTheInstalledPeers) {
  const TemporaryDirectory directory;
  // The script runs the gemmcheck beside it. This mock has cuBLAS, but no CLBlast.
  directory.write_text_file("gemmcheck", "#!/bin/bash\necho \"ran $*\"\n[[ $* != *clblast* ]]\n");
  const ProcessResult output = directory.run_shell_command(
      "chmod +x gemmcheck && cp \"$(command -v gemmcheck-gpu-report)\" . && "
      "./gemmcheck-gpu-report report.txt");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(directory.read_text_file("report.txt"),
              HasSubstr("ran bench --impl clgemm,cublas --rounds 3 --type s,d,c,z,h,bf16"));
}

TEST(Bench, VerifiesEveryTimedCall) {
  const std::string bench = "gemmcheck bench --m 4 --n 4 --k 4 --rounds 1" + kFaultyPluginFlag;
  EXPECT_EQ(run_program(bench).status, 0);
  EXPECT_EQ(run_program("PLUGIN_FAULT=cached " + bench).status, 1);
}

TEST(Bench, FailsWhenAnImplementationRunsNoCase) {
  const ProcessResult output = run_program(
      "gemmcheck bench --type d --m 4 --n 4 --k 4 --rounds 1 --impl clgemm" + kFaultyPluginFlag);
  EXPECT_EQ(output.status, 3) << output;
}

}  // namespace
}  // namespace gemmcheck::test
