// Behaviour that GPU drivers have and CPU runtimes lack; see mock_gpu.cpp.
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

const std::string kMockGpuCommand =
    " ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$LIB\"/libmock_gpu.so gemmcheck ";

TEST(MockGpu, SkipsDoubleTypesWithoutFp64) {
  const ProcessResult output =
      run_program("QUIRK=no-double" + kMockGpuCommand + "run --type s,d,z --m 3 --n 3 --k 3");
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 2 skipped") << output;
}

TEST(MockGpu, TiersForceNoSingleWorkItemPath) {
  const ProcessResult output = run_program(kMockGpuCommand + "list --type s");
  EXPECT_THAT(output.out, HasSubstr("--path gpu-thin"));
  EXPECT_THAT(output.out, testing::Not(HasSubstr("--path cpu")));
}

TEST(MockGpu, TriesARejectedPathOnceAndFallsBackToASmallerTile) {
  // A large batch saturates any device, so large tiles are selected.
  const std::string run =
      kMockGpuCommand + "run --m 100 --n 100 --k 3,4,5 --batch 512 --no-shrink --journal j";
  for (const std::string quirk : {"QUIRK=small-groups", "QUIRK=weak-compiler"}) {
    const TemporaryDirectory directory;
    const std::string command = quirk + run;
    EXPECT_EQ(directory.run_shell_command(command).get_last_line(), "3 passed, 0 failed, 0 skipped")
        << quirk;
    EXPECT_THAT(directory.read_text_file("j"), HasSubstr(R"("kernels":"gpu-small/gemm")"));
    EXPECT_EQ(directory.run_shell_command("wc -l <rejections").out, "2\n")
        << "gpu-large and gpu-medium";
  }
}

TEST(MockGpu, SkipsAForcedPathOnlyAboveTheKernelLimit) {
  const std::string run = kMockGpuCommand + "run --m 9 --n 9 --k 3 --no-shrink --path gpu-large";
  const ProcessResult over_limit = run_program("QUIRK=small-groups" + run);
  EXPECT_EQ(over_limit.get_last_line(), "0 passed, 0 failed, 1 skipped");
  EXPECT_THAT(over_limit.out, HasSubstr("CL_KERNEL_WORK_GROUP_SIZE is 64"));
  for (const std::string quirk : {"QUIRK=weak-compiler", "QUIRK=shortage"}) {
    EXPECT_EQ(run_program(quirk + run).get_last_line(), "0 passed, 1 failed, 0 skipped") << quirk;
  }
}

TEST(MockGpu, ConvertsIntelEuCountToCoreCount) {
  // Six 64 x 64 tiles give one tile per core for 96 EUs.
  const ProcessResult output = run_program(
      "gemmcheck run --device strict:intel --m 128 --n 192 --k 1 --journal j >&2 && cat j");
  EXPECT_THAT(output.out, HasSubstr(R"("kernels":"gpu-large/gemm")")) << output;
}

TEST(MockGpu, SkipsScenariosIfASecondContextIsRejected) {
  const ProcessResult output =
      run_program("QUIRK=exclusive" + kMockGpuCommand +
                  "run --m 3 --n 3 --k 3 --scenario plain,new-context,threads");
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 2 skipped") << output;
  EXPECT_THAT(output.out, HasSubstr("rejects a second context"));
}

TEST(MockGpu, KernelAdapterNeedsOnlyOneContext) {
  const TemporaryDirectory directory;
  const std::string run =
      "QUIRK=exclusive" + kMockGpuCommand + "run --impl kernel:strided.ini --m 3,4 --n 3 --k 3";
  const ProcessResult correct =
      directory.run_shell_command(R"(cp "$SOURCE"/docs/examples/strided.* . && )" + run);
  EXPECT_EQ(correct.get_last_line(), "2 passed, 0 failed, 0 skipped") << correct;
  const ProcessResult broken = directory.run_shell_command("echo oops >>strided.cl && " + run);
  EXPECT_THAT(broken.err, HasSubstr("strided.cl does not compile")) << broken;
}

TEST(MockGpu, SkipsTheLeakCheckIfLeaksAreUndetectable) {
  const std::string command = kMockGpuCommand + "case --m 2 --n 2 --k 2 --scenario leaks";
  EXPECT_EQ(run_program(command).get_last_line(), "1 passed, 0 failed, 0 skipped");
  EXPECT_EQ(run_program("QUIRK=opaque-counts" + command).get_last_line(),
            "0 passed, 0 failed, 1 skipped");
}

TEST(MockGpu, StrictPassMatchesTheSubGroupSize) {
  const ProcessResult output =
      run_program("QUIRK=wide-waves" + kMockGpuCommand +
                  R"(run --impl kernel:"$SOURCE"/docs/examples/tiled.ini --max-size 16)");
  EXPECT_THAT(output.out, HasSubstr(" cases; passed on strict:amd\n")) << output;
}

TEST(MockGpu, ReportsAMissingCompilerAsASetupError) {
  const std::string run = "QUIRK=no-compiler" + kMockGpuCommand + "run --m 3 --n 3 --k 3 --impl ";
  for (const char* implementation : {"clgemm", "kernel:\"$SOURCE\"/docs/examples/tiled.ini"}) {
    const ProcessResult output = run_program(run + implementation);
    EXPECT_EQ(output.status, 3) << output;
    EXPECT_THAT(output.err, HasSubstr("LD_LIBRARY_PATH"));
  }
}

TEST(MockGpu, ClgemmSplitsAGlobalSizeAbove32Bits) {
  const TemporaryDirectory directory;
  // 2^22 + 1 groups of 1024. Nothing runs, so the result is wrong.
  directory.run_shell_command(
      "QUIRK=narrow-grid" + kMockGpuCommand +
      "case --device strict:nvidia --m 1 --n 1 --k 1 --batch 4194305 --path gpu-thin "
      "--override s.gpu-thin.rows=32,s.gpu-thin.lanes=32 --no-shrink");
  EXPECT_EQ(directory.run_shell_command("head -n 2 launches").out, "4294966272\n2048\n");
}

// A correct kernel for a 1 x 1 C, which includes FACTOR from a header.
class SingleElementKernel : public testing::Test {
 protected:
  void write_kernel(const std::string& attribute, const std::string& statement,
                    const std::string& sizes) const {
    directory.write_text_file("factor.h", "#define FACTOR 1\n");
    directory.write_text_file("k.ini", "source = k.cl\nlaunch = k(m, k, a, b, c) " + sizes +
                                           "\nrequire = m == 1 && n == 1\n");
    directory.write_text_file("k.cl", "#include <factor.h>\nkernel " + attribute + R"(
      void k(int m, int k, global float* a, global float* b, global float* c) {
        if (get_global_id(0) != 0) return;
        float sum = 0;
        for (int p = 0; p < k; ++p) sum += a[p] * b[p];
        c[0] = FACTOR * sum;)" + statement +
                                          "}");
  }

  TemporaryDirectory directory;
  const std::string run_arguments = "run --impl kernel:k.ini --m 1 --n 1 --alpha 1 --beta 0 ";
};

TEST_F(SingleElementKernel, IsRebuiltAfterAHeaderChange) {
  write_kernel("", "", "global(1)");
  const std::string command =
      "QUIRK=stale-cache" + kMockGpuCommand + run_arguments + "--k 3 --no-shrink";
  EXPECT_EQ(directory.run_shell_command(command).status, 0);
  directory.write_text_file("factor.h", "#define FACTOR 2\n");
  EXPECT_EQ(directory.run_shell_command(command).status, 1);
}

TEST_F(SingleElementKernel, FailsOnBufferUnderflowOnAGpu) {
  write_kernel("", "if (k == 4) c[-2] = 0;", "global(1)");
  const ProcessResult output =
      directory.run_shell_command(kMockGpuCommand + run_arguments + "--k 3,4 --no-shrink");
  EXPECT_EQ(output.get_last_line(), "1 passed, 1 failed, 0 skipped") << output;
  EXPECT_THAT(output.out, HasSubstr("stray-write"));
  const std::string reproduce = kMockGpuCommand +
                                "case --impl kernel:k.ini --m 1 --n 1 --k 4 --alpha 1 --beta 0 "
                                "--reproducer bug.c >&2; cc bug.c -lOpenCL -lm && ./a.out";
  EXPECT_THAT(directory.run_shell_command(reproduce).out,
              HasSubstr("memory outside C has changed"));
}

TEST_F(SingleElementKernel, RetainsSubBufferParents) {
  write_kernel("", "", "global(1)");
  const ProcessResult output =
      directory.run_shell_command("QUIRK=disowning" + kMockGpuCommand + run_arguments + "--k 3");
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 0 skipped") << output;
}

TEST_F(SingleElementKernel, UsesItsRequiredGroupSizeOnRocm) {
  const std::string command = "gemmcheck " + run_arguments + "--k 3 --device strict:amd";
  write_kernel("__attribute__((reqd_work_group_size(1024, 1, 1)))", "", "global(1024) group(1024)");
  EXPECT_EQ(directory.run_shell_command(command).get_last_line(), "1 passed, 0 failed, 0 skipped");
  write_kernel("", "", "global(1024) group(1024)");
  EXPECT_THAT(directory.run_shell_command(command).err,
              HasSubstr("is 1024, but CL_DEVICE_MAX_WORK_GROUP_SIZE is 256"));
}

TEST_F(SingleElementKernel, SkipsAGlobalSizeThatRocmRejects) {
  write_kernel("", "", "global(k == 3 ? 1 : 65536 * 65536)");
  const ProcessResult output =
      directory.run_shell_command("gemmcheck " + run_arguments + "--k 3,4 --device strict:amd");
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 1 skipped") << output;
  EXPECT_THAT(output.out, HasSubstr("<= DEVICE_MAX_GLOBAL_SIZE (4294967295)"));
}

TEST(MockGpu, TransientResourceErrorChangesThePathOfOnlyOneCall) {
  const ProcessResult output =
      run_program("QUIRK=shortage" + kMockGpuCommand +
                  "run --m 100 --n 100 --k 3,4 --batch 512 --journal j >&2 && grep '^{\"case' j");
  EXPECT_THAT(output.get_lines(),
              testing::ElementsAre(HasSubstr("gpu-medium/gemm"), HasSubstr("gpu-large/gemm")))
      << output;
}

TEST(NoDevice, DetectsAnUnregisteredDriver) {
  const ProcessResult output = run_program(
      "mkdir none && cp \"$LIB\"/libmock_gpu.so libnvidia-opencl.so.1 && "
      "LD_LIBRARY_PATH=. OCL_ICD_VENDORS=none gemmcheck devices");
  EXPECT_EQ(output.status, 3);
  EXPECT_THAT(output.err, HasSubstr("echo libnvidia-opencl.so.1 >"));
}

TEST(Scripts, RegisterNvidiaDriverInAdditionToExistingIcds) {
  const std::string start =
      "export XDG_CACHE_HOME=$PWD LD_LIBRARY_PATH=$PWD; unset OCL_ICD_VENDORS; ";
  // grep adds a trailing newline, which PoCL's .icd file lacks.
  const std::string list =
      R"(source "$SOURCE"/scripts/nvidia.sh; grep -hs . "${OCL_ICD_VENDORS-none}"/*)";
  if (run_program("grep -qs nvidia /etc/OpenCL/vendors/* || /sbin/ldconfig -p | grep nvidia-opencl "
                  "|| ls /usr/local/nvidia/lib64/libnvidia-opencl.so.1")
          .status == 0) {
    GTEST_SKIP() << "NVIDIA's driver is installed";
  }
  EXPECT_EQ(run_program(start + list).out, "");
  auto drivers = run_program("grep -hs . /etc/OpenCL/vendors/*.icd").get_lines();
  drivers.emplace_back("libnvidia-opencl.so.1");
  const ProcessResult output = run_program(start + "touch libnvidia-opencl.so.1; " + list);
  EXPECT_THAT(output.get_lines(), testing::UnorderedElementsAreArray(drivers)) << output;
}

}  // namespace
}  // namespace gemmcheck::test
