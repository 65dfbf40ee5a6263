// A crash is attributed to the implementation only if its code was running.
#include "device/crash.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cerrno>
#include <csignal>

#include "case/io/text.hpp"
#include "support/errors.hpp"
#include "worker/worker.hpp"

namespace gemmcheck::test {
namespace {

// Runs a job in which the worker calls `crash` instead of checking the case.
Verdict run_crashing_job(void (*crash)()) {
  Worker worker({.implementation = {"cblas:libblas.so.3"}},
                [=](WorkloadChecker&, const WorkerJob&) {
                  crash();
                  return JobResult<nlohmann::json>{};
                });
  return worker.run_job({.test_case = parse_case_line("--m 1 --n 2 --k 3"), .request = true});
}

TEST(Crash, InOwnCodeIsAnInternalErrorAndNoVerdict) {
  void (*const crashes[])() = {[] { std::raise(SIGSEGV); }, [] { std::raise(SIGFPE); },
                               [] { throw std::out_of_range("index"); }};
  for (const auto crash : crashes) {
    EXPECT_THAT([&] { run_crashing_job(crash); },
                testing::ThrowsMessage<SetupError>(testing::AllOf(
                    testing::StartsWith("internal error"), testing::HasSubstr("--m 1 --n 2"))));
  }
}

TEST(Crash, InATailCallOfTheImplementationIsAFailure) {
  const Verdict verdict = run_crashing_job([] {
    const ScopedHostCall host_call(true);
    std::raise(SIGSEGV);
  });
  EXPECT_EQ(verdict.outcome, TestOutcome::crash);
  EXPECT_EQ(verdict.output, "");
}

TEST(Crash, IsAttributedByTheModulesOnTheStack) {
  const std::string self = program_invocation_name + std::string("(+0x1)");
  const std::string libc = "/lib/libc.so.6(+0x1)";
  const std::string strict = "/lib/libclstrict.so(+0x1)";
  const std::pair<std::vector<std::string>, bool> examples[] = {
      {{libc, self, libc}, true},
      {{strict, "/lib/libOpenCL.so.1(clFinish+0x1)", self, libc}, true},
      {{"/proc/self/fd/.//9(+0x1)"}, true},
      {{strict, "/proc/self/fd/9(clstrict_entry+0x1)"}, true},  // the stack of a work-item
      {{strict, "./libplugin.so(gemm+0x1)", self, libc}, false},
      {{"/cache/kernel.so(+0x1)", "/lib/libpocl.so.2(+0x1)", libc}, false},
      {{libc, "/lib/libc.so.6(malloc+0x1)", self, libc}, false},
      {{"", self, libc}, false},
      {{libc}, false}};
  for (const auto& [frames, is_internal] : examples) {
    std::string output(kCrashReportHeader);
    for (const std::string& frame : frames) {
      output += fmt::format("{}[0x10]\n", frame);
    }
    EXPECT_EQ(is_internal_crash(output), is_internal) << output;
  }
}

}  // namespace
}  // namespace gemmcheck::test
