// Each adapter against a real library, plugin or kernel.
#include <gmock/gmock.h>

#include <fmt/core.h>
#include <filesystem>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

const std::string kExamples = "\"$SOURCE\"/docs/examples/";

void expect_at_least_100_passes(const std::string& flags) {
  const ProcessResult output = run_program("gemmcheck run " + flags);
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"));
}

TEST(SlowCblas, NetlibPassesWithoutADevice) {
  if (!std::filesystem::exists(NETLIB_BLAS)) {
    GTEST_SKIP() << "Netlib's reference BLAS is not installed";
  }
  const ProcessResult output =
      run_program("OCL_ICD_VENDORS=$PWD gemmcheck run --impl cblas:" NETLIB_BLAS);
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"));
}

TEST(CblasAdapter, AtlasMayDivideBetaByAlpha) {
  if (!std::filesystem::exists(ATLAS_BLAS)) {
    GTEST_SKIP() << "ATLAS is not installed";
  }
  expect_at_least_100_passes("--impl cblas:" ATLAS_BLAS " --known-failures " + kExamples +
                             "atlas.known-failures");
}

TEST(Compat, PassesThroughTheClblastInterface) {
  expect_at_least_100_passes("--impl clblast:\"$LIB\"/libclgemm-compat.so --lean");
}

TEST(Compat, PassesThroughTheClblasInterface) {
  expect_at_least_100_passes("--impl clblas:\"$LIB\"/libclgemm-compat.so --lean");
}

// CLBlast's testers link the real CLBlast, and compare with the system BLAS.
TEST(SlowCompat, PassesClblastTestersWhenPreloaded) {
  if (run_program("command -v clblast_test_xgemm").status != 0) {
    GTEST_SKIP() << "Debian's clblast-tests is not installed";
  }
  for (const std::string tester : {"xgemm", "xgemmbatched", "xgemmstridedbatched"}) {
    const TemporaryDirectory directory;
    const ProcessResult output = directory.run_shell_command(
        "CLGEMM_LOG=calls LD_PRELOAD=\"$LIB\"/libclgemm-compat.so clblast_test_" + tester);
    EXPECT_EQ(output.status, 0) << tester << output;
    const ProcessResult replayed =
        directory.run_shell_command("gemmcheck run --cases calls --type s --alpha 2 --beta 3");
    EXPECT_THAT(replayed.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"))
        << replayed;
  }
}

TEST(Compat, LogsEachCallAsACaseLine) {
  const TemporaryDirectory directory;
  const std::string line =
      "--type c --layout row --transa c --transb n --m 3 --n 4 --k 5 --lda 7 --offb 2 --alpha "
      "0.1-2i --beta -0 --batch 2 --stridea 0";
  const std::string call =
      "gemmcheck case --no-strict --impl clblast:\"$LIB\"/libclgemm-compat.so " + line;
  EXPECT_EQ(directory.run_shell_command("CLGEMM_LOG=calls " + call + " --repeat 3; wc -l <calls")
                .get_last_line(),
            "3");
  EXPECT_EQ(directory.run_shell_command("gemmcheck list --cases calls").out, line + "\n");
  const ProcessResult unwritable =
      directory.run_shell_command("CLGEMM_LOG=no/directory " + call + " --in-process");
  EXPECT_EQ(unwritable.status, 0);
  EXPECT_THAT(unwritable.err, HasSubstr("cannot write to CLGEMM_LOG: No such file"));
}

TEST(PluginAdapter, ExamplePasses) {
  expect_at_least_100_passes("--impl plugin:\"$LIB\"/libexample-plugin.so --max-size 300");
}

TEST(PluginAdapter, RejectsALibraryWithoutAnEntryPoint) {
  const ProcessResult output = run_program("gemmcheck run --impl plugin:\"$LIB\"/libclgemm.so");
  EXPECT_EQ(output.status, 3);
  EXPECT_THAT(output.err, HasSubstr("no gemmcheck_plugin_entry"));
}

TEST(Kernel, CorrectExamplePasses) {
  expect_at_least_100_passes("--impl kernel:" + kExamples + "tiled.ini --max-size 300");
}

TEST(Kernel, FaultyExampleFailsAndIsShrunk) {
  const ProcessResult output =
      run_program("gemmcheck run --fail-fast --verbose --impl kernel:" + kExamples + "faulty.ini");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("--m 1 --n 1 --k 5 --alpha 1 --beta 0\n"));
  EXPECT_THAT(output.out, HasSubstr("left out: 56 (type d is not supported)"));
}

TEST(Kernel, ReportsTheBuildLogOnACompileError) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.ini", "source = k.cl\nkernel = k\narguments = a, b, c\n");
  directory.write_text_file(
      "k.cl", "kernel void k(global float* a, global float* b, global float* c) { *c = oops; }");
  const ProcessResult output = directory.run_shell_command("gemmcheck run --impl kernel:k.ini");
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, HasSubstr("oops"));
}

TEST(Kernel, ResolvesRelativeIncludesAndTypedefs) {
  const TemporaryDirectory directory;
  directory.run_shell_command("mkdir mine && cp " + kExamples + "faulty.* mine");
  directory.write_text_file("mine/real.h", "typedef float doubled;");
  const ProcessResult output = directory.run_shell_command(
      "sed -i -e '1i #include \"real.h\"' -e 's/float/doubled/g' mine/faulty.cl && "
      "gemmcheck case --impl kernel:mine/faulty.ini --m 4 --n 4 --k 4 --alpha 1 --beta 0");
  EXPECT_EQ(output.status, 0) << output;
}

TEST(Kernel, ReportsASignatureMismatchOnce) {
  const std::pair<std::string, const char*> edits[] = {
      {"s/8, 8/4096, 4096/",
       "the work-group size is 16777216, but CL_DEVICE_MAX_WORK_GROUP_SIZE is "},
      {"s/m, n, k/m, n, alpha/", "argument 3 of sgemm is `int k`, but is given `alpha`"},
      {"s/n, k, a/n, a, k/", "argument 3 of sgemm is `int k`, but is given `a`"},
      {"/^source/a type = d", "is given `a`; it needs another precision, since `type` is d"},
      {"s/^__kernel/& __attribute__((reqd_work_group_size(4, 2, 1)))/", "must be 4, 2, 1"},
      {"s/faulty.cl/absent.cl/", "cannot read 'absent.cl'"},
  };
  for (const auto& [edit, message] : edits) {
    const ProcessResult output = run_program(fmt::format(
        "cp {}faulty.* . && sed -i '{}' faulty.* && gemmcheck run --impl kernel:faulty.ini",
        kExamples, edit));
    EXPECT_EQ(output.status, 2) << output;
    EXPECT_THAT(output.err, HasSubstr(message));
  }
}

TEST(Kernel, ExplicitCasesUseTheDescriptionDefaults) {
  const std::string run =
      "gemmcheck run --m 16 --n 32 --k 16 --impl kernel:" + kExamples + "tiled.ini";
  EXPECT_EQ(run_program(run).get_last_line(), "1 passed, 0 failed, 0 skipped");
  const ProcessResult output = run_program(run + " --alpha 2");
  EXPECT_EQ(output.status, 3) << output;
  EXPECT_THAT(output.out, HasSubstr("alpha is fixed at 1"));
}

// CLBlast compiles slowly, so these tests use only type s and a few of its kernels.
const std::string kBlasViolationCommand =
    "gemmcheck run --impl clblast --m 0,3 --n 2 --k 0,2 --alpha 0,2";

TEST(SlowClblast, TwoBlasViolationsAreKnownFailures) {
  const ProcessResult output = run_program(kBlasViolationCommand);
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.out, HasSubstr("refused with status -1017, in 6 cases"));
  EXPECT_THAT(output.out, HasSubstr("likely cause: A or B is read at alpha = 0"));

  const ProcessResult with_known_failures = run_program(
      kBlasViolationCommand + " --known-failures " + kExamples + "clblast.known-failures");
  EXPECT_EQ(with_known_failures.status, 0) << with_known_failures;
  EXPECT_THAT(with_known_failures.out,
              HasSubstr("known failures: 6 (CLBlast refuses empty sizes)"));
  EXPECT_EQ(with_known_failures.get_last_line(), "1 passed, 0 failed, 0 skipped");

  const ProcessResult compared =
      run_program("gemmcheck run --reference clblast --m 3 --n 2 --k 2 --alpha 0,2");
  EXPECT_EQ(compared.status, 0);
  EXPECT_THAT(compared.out, HasSubstr("1 (clgemm, clblast and the CPU reference all agree)"));
  EXPECT_THAT(compared.out, HasSubstr("1 (clgemm and the CPU reference agree; clblast differs)"));

  const ProcessResult faulty =
      run_program("PLUGIN_FAULT=wrong gemmcheck case --reference clblast --m 3 --n 2 --k 7" +
                  kFaultyPluginFlag);
  EXPECT_THAT(faulty.out, HasSubstr("clblast and the CPU reference agree; plugin:"));
}

TEST(SlowClblast, AppliesATunerFileToItsType) {
  const TemporaryDirectory directory;
  const auto run_with_tuner_file = [&](std::string_view family, std::string_view precision) {
    directory.write_text_file(
        "t.json", fmt::format(R"({{"kernel_family": "{}", "precision": "{}", "best_kernel":
        "XgemmDirectTN", "best_parameters": "WGD=16 PRECISION=64 MDIMAD=4"}})",
                              family, precision));
    return directory.run_shell_command(
        "gemmcheck case --impl clblast --override t.json --m 2 --n 2 --k 2 "
        "--reproducer r.c");
  };
  EXPECT_THAT(run_with_tuner_file("xgemm_direct_1", "64").out, HasSubstr("--type d "));
  EXPECT_THAT(directory.read_text_file("r.c"),
              testing::AllOf(HasSubstr("\"XgemmDirect\""), HasSubstr("64,  // precision"),
                             HasSubstr("\"WGD\"},"), HasSubstr(", 16});")));
  EXPECT_THAT(run_with_tuner_file("xgemm_1", "32").err,
              HasSubstr("Xgemm has no parameter 'MDIMAD' (did you mean MDIMA?)"));
  EXPECT_THAT(run_with_tuner_file("xgemv", "32").err,
              HasSubstr("kernel_family 'xgemv' is not used by GEMM"));
  EXPECT_THAT(run_with_tuner_file("xgemm_1", "33").err, HasSubstr("precision 33 is not one of"));
  EXPECT_THAT(run_with_tuner_file("\"", "32").err, HasSubstr("--override 't.json': "));
}

TEST(SlowClblast, BatchesWithGemmk1AreKnownFailures) {
  const ProcessResult output = run_program(
      "gemmcheck run --impl clblast --type s --m 4 --n 5 --k 8,9 --batch 1,2 --path "
      "indirect,array-indirect --override Xgemm:GEMMK=1,KREG=4,KWG=1,KWI=1,MDIMA=4,MDIMC=4,NDIMB=4,"
      "NDIMC=4,SA=0,SB=0,STRM=0,STRN=0,VWM=1,VWN=1,MWG=16,NWG=16 --known-failures " +
      kExamples + "clblast.known-failures");
  EXPECT_THAT(output.out, HasSubstr("known failures: 3 (CLBlast's batches are wrong under GEMMK"));
  EXPECT_EQ(output.get_last_line(), "5 passed, 0 failed, 0 skipped") << output;
}

TEST(SlowClblast, InvalidTuningFailsAndIsShrunk) {
  const ProcessResult output = run_program(
      "gemmcheck run --tier short --type s --batch 1 --path indirect --fail-fast --impl clblast "
      "--override Xgemm:GEMMK=1,KREG=4,KWG=1,KWI=1,MDIMA=4,MDIMC=4,NDIMB=4,NDIMC=4,SA=0,SB=0,"
      "STRM=0,STRN=0,VWM=1,VWN=1,MWG=32,NWG=16");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out,
              testing::ContainsRegex("case --impl clblast --override .* --m [0-9]{1,2} --n "
                                     "[0-9]{1,2} --k [0-9]{1,2} --path indirect\n"));
}

}  // namespace
}  // namespace gemmcheck::test
