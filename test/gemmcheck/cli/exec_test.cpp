// `gemmcheck exec`: its report, its exit status and its handling of the child process.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Builds ./a.out, which runs the tiled example after the sed script `edit`.
std::string make_build_command(const std::string& edit) {
  return R"(cp "$SOURCE"/docs/examples/tiled.* . && sed -i ')" + edit +
         "' tiled.cl && gemmcheck case --impl kernel:tiled.ini --m 16 --n 16 --k 32 --reproducer "
         "r.c --no-strict "
         "&& cc -DCL_TARGET_OPENCL_VERSION=120 r.c -lOpenCL -lm && ";
}

TEST(Exec, ForwardsFlagsThatGemmcheckAlsoDefines) {
  EXPECT_EQ(run_program("gemmcheck exec -- echo --m 64 --verbose").out, "--m 64 --verbose\n");
}

TEST(Exec, ReturnsProgramStatusUnlessThereIsAFinding) {
  EXPECT_EQ(run_program("gemmcheck exec -- sh -c 'exit 7' --help").status, 7);
  EXPECT_EQ(run_program("gemmcheck exec --device 0 -- true").status, 2);
  EXPECT_EQ(run_program("gemmcheck exec -- ./absent").status, 2);
  const ProcessResult correct_run =
      run_program("gemmcheck exec --device strict:intel -- example-multiply");
  EXPECT_EQ(correct_run.status, 0) << correct_run;
  EXPECT_THAT(correct_run.err, Not(HasSubstr("not checked")));
  EXPECT_THAT(correct_run.err, Not(HasSubstr("launched no kernel")));
}

TEST(Exec, PrintsEachFindingOnceThoughTheOutputIsCaptured) {
  const ProcessResult output = run_program(
      make_build_command("18d") + "gemmcheck exec -- bash -c '(./a.out; ./a.out; true) &>log'");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.err, HasSubstr("gemmcheck: race: tiled.cl:"));
  const std::string first_line = output.err.substr(output.err.find("gemmcheck: race"));
  const std::string finding = first_line.substr(0, first_line.find('\n'));
  EXPECT_EQ(output.err.find(finding), output.err.rfind(finding));
}

TEST(Exec, ExitsWithStatus3IfNothingWasChecked) {
  const ProcessResult output = run_program("gemmcheck exec -- true");
  EXPECT_EQ(output.status, 3);
  EXPECT_THAT(output.err, HasSubstr("launched no kernel"));
}

TEST(Exec, ExitsWithStatus3IfOneProgramFailsToBuild) {
  const ProcessResult output =
      run_program(make_build_command("") +
                  "mv a.out valid && sed 's/barrier(/misspelled(/' r.c >invalid.c && "
                  "cc -DCL_TARGET_OPENCL_VERSION=120 invalid.c -lOpenCL -lm && "
                  "gemmcheck exec -- bash -c './valid; ./a.out &>log; true'");
  EXPECT_EQ(output.status, 3) << output;
  EXPECT_THAT(output.err, AllOf(HasSubstr("a program failed to build"), HasSubstr("misspelled")));
}

TEST(Exec, ExitsWithStatus3IfOneKernelWasNotChecked) {
  const TemporaryDirectory directory;
  ASSERT_EQ(
      directory.run_shell_command(make_build_command("") + "gemmcheck exec -- ./a.out").status, 0);
  for (const std::string ending : {"true", "false"}) {
    const ProcessResult output = directory.run_shell_command(
        "gemmcheck exec -- bash -c './a.out; CLSTRICT_CLANG=absent ./a.out &>log; " + ending + "'");
    EXPECT_EQ(output.status, 3) << output;
    EXPECT_THAT(output.err, HasSubstr("CLSTRICT_CLANG=absent"));
  }
}

TEST(Exec, ForwardsSignalsAndRemovesItsFiles) {
  for (const std::string signal : {"INT", "TERM", "HUP", "QUIT", "USR1"}) {
    const TemporaryDirectory directory;
    directory.write_text_file(
        "program",
        fmt::format("trap 'exit 9' {0}; kill -{0} $PPID; for _ in {{1..600}}; do sleep 0.05; done",
                    signal));
    const ProcessResult output = directory.run_shell_command(
        "mkdir tmp && TMPDIR=tmp env --default-signal gemmcheck exec -- bash program");
    EXPECT_EQ(output.status, 9) << signal << output;
    EXPECT_TRUE(std::filesystem::is_empty(directory.get_path() / "tmp"));
  }
  EXPECT_EQ(run_program("gemmcheck exec -- bash -c 'kill $PPID; exec sleep 30'").status, 143);
}

TEST(IgnoredSigchld, DoesNotHideTheStatusOfAProgramOrAWorker) {
  const std::string gemmcheck = "env --ignore-signal=CHLD gemmcheck ";
  EXPECT_EQ(run_program(gemmcheck + "exec -- sh -c 'exit 7'").status, 7);
  const std::string trigger = "case --m 13 --n 3 --k 1 --no-shrink" + kFaultyPluginFlag;
  EXPECT_THAT(run_program("PLUGIN_FAULT=crash " + gemmcheck + trigger).out, HasSubstr("SIGSEGV"));
  EXPECT_EQ(run_program("PLUGIN_FAULT=killed " + gemmcheck + trigger).status, 3);
}

}  // namespace
}  // namespace gemmcheck::test
