// End-to-end tests of crash and hang isolation and reporting, with a faulty plugin.
#include <gmock/gmock.h>

#include <csignal>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

const std::string kCasesAroundM13 = " --m 12..14 --n 9 --k 4 --offa 3";
const std::string kShrunkCase = "--type s --layout col --transa n --transb n --m 13 --n 3 --k 1\n";

TEST(Worker, IsolatesAndShrinksACrash) {
  const ProcessResult output = run_faulty_plugin("crash", kCasesAroundM13);
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("FAILED (crash): the worker ended with SIGSEGV"));
  EXPECT_THAT(output.out, HasSubstr(kShrunkCase));
  EXPECT_THAT(output.out, HasSubstr("| last words"));
  EXPECT_EQ(output.get_last_line(), "2 passed, 1 failed, 0 skipped");
}

TEST(Worker, ReportsExitStatus0AsACrash) {
  const ProcessResult output = run_faulty_plugin("exit", kCasesAroundM13 + " --no-shrink --jobs 2");
  EXPECT_THAT(output.out, HasSubstr("the worker ended with exit status 0"));
  EXPECT_EQ(output.get_last_line(), "2 passed, 1 failed, 0 skipped");
}

TEST(Worker, ReportsTheOutputTailAndABacktrace) {
  const TemporaryDirectory directory;
  const ProcessResult output =
      directory.run_shell_command("PLUGIN_FAULT=abort gemmcheck run --no-shrink --journal j" +
                                  kFaultyPluginFlag + kCasesAroundM13);
  EXPECT_THAT(output.out, HasSubstr("| Assertion `m != 13' failed"));
  EXPECT_THAT(output.out, testing::ContainsRegex("at .* in libfaulty_plugin.so"));
  EXPECT_LT(directory.read_text_file("j").size(), 20'000U);
}

TEST(Worker, DetectsACrashDespiteAnOrphanedDescendant) {
  const TemporaryDirectory directory;
  directory.run_shell_command("PLUGIN_FAULT=orphan gemmcheck run --no-shrink --journal j" +
                              kFaultyPluginFlag + kCasesAroundM13);
  EXPECT_THAT(directory.read_text_file("j"), HasSubstr(R"("outcome":"crash")"));
}

TEST(SlowWorker, ExcludesSuspendedTimeFromTheTimeout) {
  ASSERT_EQ(run_faulty_plugin("no", kCasesAroundM13).status, 0);  // which compiles the kernel
  const ProcessResult output = run_program(
      "PLUGIN_FAULT=stop gemmcheck run --no-strict --timeout 3" + kFaultyPluginFlag +
      kCasesAroundM13 +
      " & until [ -s stopped ]; do sleep 0.05; done; sleep 4; kill -CONT $(cat stopped); wait $!");
  EXPECT_EQ(output.status, 0) << output;
}

TEST(Worker, ReportsAnExternalSigkillAsASetupError) {
  const ProcessResult output = run_faulty_plugin("killed", kCasesAroundM13);
  EXPECT_EQ(output.status, 3) << output;
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 0 skipped");
}

TEST(Worker, ReleasesThePluginAndRunsItsExitHandlers) {
  const TemporaryDirectory directory;
  directory.run_shell_command("touch released; gemmcheck run --no-strict" + kFaultyPluginFlag +
                              kCasesAroundM13);
  EXPECT_EQ(directory.read_text_file("released"), "released\nexited\n");
}

TEST(SlowWorker, ShortensTheTimeoutOnceKernelsAreCompiled) {
  const TemporaryDirectory directory;
  directory.run_shell_command("PLUGIN_FAULT=hang gemmcheck run --no-shrink --journal j" +
                              kFaultyPluginFlag + kCasesAroundM13);
  EXPECT_THAT(directory.read_text_file("j"),
              testing::ContainsRegex(R"("detail":"stopped after [12][0-9][. ])"));
}

TEST(InProcess, ExitCallInTheImplementationFails) {
  for (const std::string command : {"gemmcheck run --in-process", "gemmcheck bench --rounds 1"}) {
    EXPECT_EQ(run_program(std::string("PLUGIN_FAULT=exit ")
                              .append(command)
                              .append(kFaultyPluginFlag)
                              .append(kCasesAroundM13))
                  .status,
              1)
        << command;
  }
}

TEST(InProcess, SignalTerminatesAHang) {
  EXPECT_EQ(run_program("PLUGIN_FAULT=hang gemmcheck run --in-process" + kFaultyPluginFlag +
                        kCasesAroundM13 +
                        " & until [ -s hanging ]; do sleep 0.05; done; kill $!; wait $!")
                .status,
            130);
}

TEST(Worker, PrintsTheReportIfARestartFails) {
  for (const std::string command :
       {"gemmcheck run --m 12..14 --n 9 --k 4", "gemmcheck case --m 13 --n 9 --k 4",
        "test-short --no-lean", "gemmcheck fuzz"}) {
    const ProcessResult output =
        run_program(std::string("PLUGIN_FAULT=wedge ").append(command).append(kFaultyPluginFlag));
    EXPECT_EQ(output.status, 1) << output;
    EXPECT_THAT(output.err, HasSubstr("returned NULL"));
    EXPECT_THAT(output.out, HasSubstr("FAILED (crash)"));
    EXPECT_THAT(output.get_last_line(), testing::EndsWith(" passed, 1 failed, 0 skipped"));
  }
}

TEST(SlowWorker, RecoversFromAHang) {
  // The first run compiles the kernel, so that the timeout need not include compilation.
  ASSERT_EQ(run_faulty_plugin("no", kCasesAroundM13).status, 0);
  const ProcessResult output =
      run_faulty_plugin("hang", kCasesAroundM13 + " --timeout 5 --no-shrink");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("FAILED (hang)"));
  EXPECT_THAT(output.err, testing::ContainsRegex("failures so far.*\nno result .* --m 13 "));
  EXPECT_EQ(output.get_last_line(), "2 passed, 1 failed, 0 skipped");
}

TEST(Worker, TerminatesEachHangAndContinues) {
  const ProcessResult output =
      run_faulty_plugin("stuck", "--m 1,2 --n 1 --k 1 --timeout 0.1 --no-shrink");
  EXPECT_THAT(output.out, HasSubstr("FAILED (hang)"));
  EXPECT_EQ(output.get_last_line(), "0 passed, 2 failed, 0 skipped");
}

TEST(Worker, TerminatesOnAnInterrupt) {
  const TemporaryDirectory directory;
  const ProcessResult output = directory.run_shell_command(
      "PLUGIN_FAULT=hang gemmcheck run" + kFaultyPluginFlag + kCasesAroundM13 +
      " & until [ -s hanging ]; do sleep 0.05; done; kill -INT $!; wait $!");
  EXPECT_EQ(output.status, 130) << output;
  EXPECT_THAT(output.out, HasSubstr("interrupted after 1 of 3 cases"));
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 0 skipped");
  EXPECT_NE(kill(std::stoi(directory.read_text_file("hanging")), 0), 0);
}

TEST(Worker, IsNotForkedWithInProcess) {
  EXPECT_EQ(run_faulty_plugin("no", kCasesAroundM13 + " --in-process").get_last_line(),
            "3 passed, 0 failed, 0 skipped");
  const ProcessResult output =
      run_program("ulimit -c 0; PLUGIN_FAULT=crash gemmcheck run" + kFaultyPluginFlag +
                  kCasesAroundM13 + " --in-process; echo $?");
  EXPECT_EQ(output.get_last_line(), std::to_string(128 + SIGSEGV));
}

}  // namespace
}  // namespace gemmcheck::test
