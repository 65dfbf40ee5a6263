// A strict pass that did not run, wholly or in part, gives exit status 3 in every output.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

// C = A B for 1 x 1 matrices. $MODE selects how: on the host, in a native kernel, from the binary
// in the file "binary", or from source. Mode "source" saves that binary.
constexpr const char* kScalarPluginSource = R"(
#include <clstrict.h>
#include <gemmcheck_plugin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int is_mode(const char* mode) { return strcmp(getenv("MODE"), mode) == 0; }
static void multiply(void* arguments) { float** x = arguments; *x[2] = *x[0] * *x[1]; }
static int gemm(const gemmcheck_call* call) {
  cl_mem memory[3] = {call->a->buffer, call->b->buffer, call->c->buffer};
  if (is_mode("host")) {
    float x[2];
    for (int i = 0; i < 2; ++i) clEnqueueReadBuffer(call->queue, memory[i], 1, 0, 4, x + i, 0, 0, 0);
    x[0] *= x[1];
    return clEnqueueWriteBuffer(call->queue, memory[2], 1, 0, 4, x, 0, 0, call->event);
  }
  if (is_mode("native")) {
    const void* locations[3] = {memory, memory + 1, memory + 2};
    return clEnqueueNativeKernel(call->queue, multiply, memory, sizeof memory, 3, memory, locations, 0, 0, call->event);
  }
  cl_context context;
  cl_device_id device;
  char name[256];
  clGetCommandQueueInfo(call->queue, CL_QUEUE_CONTEXT, sizeof context, &context, 0);
  clGetCommandQueueInfo(call->queue, CL_QUEUE_DEVICE, sizeof device, &device, 0);
  const int is_strict = clGetDeviceInfo(device, CLSTRICT_DEVICE_SHORT_NAME, sizeof name, name, 0) == 0;
  if (is_strict && is_mode("rejects")) return -1;
  if (is_strict && is_mode("crashes-device")) clEnqueueReadBuffer(call->queue, memory[0], 1, 0, 4, (void*)8, 0, 0, 0);
  if (is_strict && is_mode("crashes-host")) raise(SIGSEGV);
  static cl_kernel kernel;
  static unsigned char bytes[1 << 22];
  unsigned char* binary = bytes;
  size_t size = 0, one = 1;
  if (!kernel) {
    const char* source = "kernel void f(global float* a, global float* b, global float* c) { *c = *a * *b; }";
    if (is_mode("binary")) size = fread(bytes, 1, sizeof bytes, fopen("binary", "r"));
    cl_program program = size ? clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char**)&binary, 0, 0)
                              : clCreateProgramWithSource(context, 1, &source, 0, 0);
    if (!program || clBuildProgram(program, 0, 0, "", 0, 0) != 0) return -2;
    if (is_mode("source") && !is_strict) {
      clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, 0);
      clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, 0);
      FILE* file = fopen("binary", "w");
      fwrite(bytes, 1, size, file);
      fclose(file);
    }
    kernel = clCreateKernel(program, "f", 0);
  }
  for (int i = 0; i < 3; ++i) clSetKernelArg(kernel, i, sizeof(cl_mem), memory + i);
  return clEnqueueNDRangeKernel(call->queue, kernel, 1, 0, &one, &one, 0, 0, call->event);
}
const gemmcheck_plugin* gemmcheck_plugin_entry(void) {
  static const gemmcheck_plugin plugin = {3, "scalar", "s", 0, gemm};
  return &plugin;
}
const char* gemmcheck_plugin_description(void) {
  return "require = m == 1 && n == 1 && k == 1 && offa + offb + offc == 0\nalpha = 1\nbeta = 0\n";
}
)";

class StrictGapsTest : public testing::Test {
 protected:
  StrictGapsTest() { directory.run_shell_command(R"(cp "$SOURCE"/docs/examples/tiled.* .)"); }

  static std::string make_run_command(const std::string& flags = "") {
    return "gemmcheck run --impl kernel:tiled.ini --max-size 32 " + flags;
  }

  // Runs `command`, and then `report` on its journal.
  void expect_gap(const std::string& command, const std::string& cause) const {
    for (const std::string& step : {"rm -f j; " + command + " --journal j --junit xml",
                                    std::string("gemmcheck report j --junit xml --html html")}) {
      const ProcessResult output = directory.run_shell_command(step);
      EXPECT_EQ(output.status, 3) << step << output;
      EXPECT_THAT(output.out, AllOf(HasSubstr(cause), HasSubstr("--no-strict")));
      EXPECT_THAT(output.get_last_line(), HasSubstr("INCOMPLETE"));
      EXPECT_THAT(directory.read_text_file("xml"),
                  AllOf(HasSubstr(R"(type="not-checked")"), HasSubstr(cause)));
    }
    EXPECT_THAT(directory.read_text_file("html"),
                AllOf(HasSubstr("<h1>NOT CHECKED"), HasSubstr(cause)));
  }

  void expect_status(const std::string& command, int expected_status) const {
    const ProcessResult output = directory.run_shell_command(command);
    EXPECT_EQ(output.status, expected_status) << command << "\n" << output;
  }

  // Returns a command that runs a tier on the scalar plugin.
  std::string build_plugin() const {
    directory.write_text_file("plugin.c", kScalarPluginSource);
    expect_status(
        R"(cc -shared -fPIC -DCL_TARGET_OPENCL_VERSION=120 -o plugin.so plugin.c )"
        R"(-I "$SOURCE"/src/gemmcheck/include -I "$SOURCE"/src/clstrict/include -lOpenCL)",
        0);
    return " gemmcheck run --impl plugin:./plugin.so --tier short --scenario plain --no-shrink "
           "--layout col --transa n --transb n --data exact --placement roomy --buffers read-write";
  }

  const std::string without_clang = "CLSTRICT_CLANG=absent ";
  TemporaryDirectory directory;
};

TEST_F(StrictGapsTest, MissingCompilerIsAGapUnlessAccepted) {
  expect_gap(without_clang + make_run_command(), "CLSTRICT_CLANG=absent is not an executable");
  expect_status(without_clang + make_run_command("--journal j --resume"), 3);
  expect_status("gemmcheck report j", 3);
  expect_status(without_clang + make_run_command("--journal j --resume --no-strict"), 0);
  expect_status("gemmcheck report j", 0);
}

TEST_F(StrictGapsTest, ResumedRunClosesOrOpensTheGap) {
  directory.run_shell_command("sed -i 18d tiled.cl");
  const std::string command = make_run_command("--no-shrink --journal j --resume");
  expect_status(without_clang + command, 3);
  expect_status(command, 1);
  expect_status(without_clang + command, 1);
  expect_status(command + " --no-strict", 2);
  const ProcessResult report = directory.run_shell_command("gemmcheck report j");
  EXPECT_EQ(report.status, 1) << report;
  EXPECT_THAT(report.out, HasSubstr("--device strict --type s"));
}

TEST_F(StrictGapsTest, ReplayOfAUsersCasesHasGapsToo) {
  const std::string flags = " --impl kernel:tiled.ini --m 16 --n 16 --k 16";
  expect_gap(without_clang + "gemmcheck run" + flags, "CLSTRICT_CLANG=absent");
  expect_status(without_clang + "gemmcheck case" + flags, 3);
  expect_status(without_clang + "gemmcheck case --no-strict" + flags, 0);
}

TEST_F(StrictGapsTest, MissingLibraryOrInstrumenterIsAGap) {
  directory.run_shell_command(
      R"(mkdir lib && cp -P "$LIB"/libclgemm.so* "$LIB"/libclstrict.so* lib)");
  const std::string preload = "LD_PRELOAD=$PWD/lib/libclgemm.so ";
  expect_gap(preload + make_run_command(), "clstrict-instrument");
  directory.run_shell_command("rm lib/libclstrict.so*");
  expect_gap(preload + make_run_command(), "libclstrict.so");
  expect_status(preload + make_run_command("--device strict"), 3);
}

TEST_F(StrictGapsTest, FailingLinkerIsAGap) {
  expect_status(make_run_command("--no-strict && echo 'exit 1' >ld.bfd && chmod +x ld.bfd"), 0);
  expect_gap("PATH=$PWD:$PATH " + make_run_command("--m 16 --tier short"), "/ld.bfd");
}

TEST_F(StrictGapsTest, ExceededStepBudgetInSomeCasesIsAGap) {
  const std::string grid =
      "CLSTRICT_BUDGET=100000 gemmcheck run --impl kernel:tiled.ini "
      "--device strict --m 16 --n 16 --k 16,4096 ";
  expect_gap(grid, "raise CLSTRICT_BUDGET");
  expect_status(grid + "--journal j --resume", 3);
  expect_status(grid + "--no-strict --journal accepted", 0);
  expect_status("gemmcheck report accepted", 0);
  expect_status(
      "CLSTRICT_BUDGET=1 gemmcheck case --impl kernel:tiled.ini --device strict --m 16 --n 16 --k "
      "4096",
      3);
}

TEST_F(StrictGapsTest, ExhaustedTimeBudgetLeavesTheStrictPassComplete) {
  const ProcessResult output =
      directory.run_shell_command(make_run_command("--budget 0.001 --journal j"));
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("passed on strict, "));
  expect_status(make_run_command("--budget 10m --journal j --resume"), 0);
  expect_status("gemmcheck report j", 0);
}

TEST_F(StrictGapsTest, KernelThatBuildsOnlyOnTheDefaultDeviceIsAGap) {
  directory.run_shell_command(
      R"(printf '#ifndef POCL_DEVICE_ADDRESS_BITS\n#error only for PoCL\n#endif\n' >>tiled.cl)");
  expect_gap(make_run_command(), "only for PoCL");
}

TEST_F(StrictGapsTest, FailureTakesPrecedence) {
  const ProcessResult output = directory.run_shell_command(
      without_clang + R"(gemmcheck run --impl kernel:"$SOURCE"/docs/examples/faulty.ini )"
                      "--max-size 20 --no-shrink --journal j");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("not checked on the strict device: "));
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]+ passed, [0-9]+ failed, 0 skipped"));
  expect_status("gemmcheck report j", 1);
  expect_status("gemmcheck report j --baseline j", 3);
}

TEST_F(StrictGapsTest, ShardsKeepTheGap) {
  for (const char* shard : {"0/2 --journal 0.jsonl", "1/2 --journal 1.jsonl"}) {
    expect_status(without_clang + make_run_command("--shard ") + shard, 3);
  }
  expect_status("gemmcheck report .", 3);
}

TEST_F(StrictGapsTest, RaceIsFixedOnlyByAPassOnTheSameStrictDevice) {
  const std::string grid =
      "gemmcheck run --impl kernel:tiled.ini --m 16 --n 16 --k 32 --no-shrink ";
  const auto compare_with_baseline = [&](const std::string& command) {
    return directory
        .run_shell_command(
            fmt::format("rm -f j; {} --journal j >&2; gemmcheck report j --baseline old", command))
        .out;
  };
  expect_status("sed -i 18d tiled.cl && " + grid + "--device strict --journal old", 1);
  EXPECT_THAT(compare_with_baseline(grid + "--no-strict"),
              HasSubstr("0 fixed, 0 unchanged, 1 not run again"));
  EXPECT_THAT(compare_with_baseline(grid), HasSubstr("0 fixed, 1 unchanged"));
  EXPECT_THAT(compare_with_baseline("CLSTRICT_BUDGET=1 " + grid + "--device strict"),
              HasSubstr("0 fixed"));
  directory.run_shell_command(R"(cp "$SOURCE"/docs/examples/tiled.cl .)");
  EXPECT_THAT(compare_with_baseline(grid + "--device strict:mali"), HasSubstr("0 fixed"));
  EXPECT_THAT(compare_with_baseline(grid + "--device strict"), HasSubstr("1 fixed"));
}

TEST_F(StrictGapsTest, ImplementationWithoutSourceHasNoStrictPass) {
  const std::string command = build_plugin();
  const ProcessResult source_run = directory.run_shell_command("MODE=source" + command);
  EXPECT_EQ(source_run.status, 0) << source_run;
  EXPECT_THAT(source_run.out, Not(HasSubstr("no strict pass")));
  for (const char* mode : {"MODE=host", "MODE=native", "MODE=binary"}) {
    const ProcessResult output = directory.run_shell_command(without_clang + mode + command);
    EXPECT_EQ(output.status, 0) << mode << output;
    EXPECT_THAT(output.out,
                HasSubstr("no strict pass: the implementation builds no OpenCL source"));
  }
}

TEST_F(StrictGapsTest, LibraryThatCannotRunOnTheStrictDeviceIsAGap) {
  const std::string command = build_plugin();
  expect_gap(without_clang + "MODE=source" + command, "CLSTRICT_CLANG=absent");
  expect_gap("MODE=rejects" + command, "status -1");
  expect_gap("MODE=crashes-device" + command, "the device crashed");
  expect_status("MODE=crashes-host" + command, 1);
}

TEST_F(StrictGapsTest, TierProgramReportsTheGap) {
  const std::string command = without_clang + "test-short --impl kernel:tiled.ini --max-size 16 ";
  expect_status(command + "--gtest_output=xml:gtest.xml", 3);
  EXPECT_THAT(directory.read_text_file("gtest.xml"), HasSubstr("CLSTRICT_CLANG=absent"));
  expect_status(command + "--no-strict", 0);
}

TEST_F(StrictGapsTest, NightlyRunReportsTheGapAndRestartsOnceItIsClosed) {
  const std::string command =
      R"("$SOURCE"/scripts/nightly.sh --gemmcheck gemmcheck --output n --impl kernel:tiled.ini )"
      "--tier short --fuzz 0 --date 2030-01-01 -- --max-size 16";
  expect_status("CLSTRICT_BUDGET=1 " + command, 3);
  EXPECT_THAT(directory.read_text_file("n/2030-01-01/summary.txt"), HasSubstr("CLSTRICT_BUDGET"));
  expect_status(command, 0);
}

}  // namespace
}  // namespace gemmcheck::test
