// The adapter for CPU libraries, on the builds of small_blas.c.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

ProcessResult run_with_blas(std::string_view build, std::string_view flags,
                            std::string_view fault = "") {
  return run_program(
      fmt::format("FAULT={} gemmcheck run --impl cblas:\"$LIB\"/libblas-{}.so --no-shrink {}",
                  fault, build, flags));
}

TEST(HostBlas, PassesWithAnySymbolNamingAndIntegerWidth) {
  for (const auto& [build, annotation] : {std::pair{"plain", ".so on the host"},
                                          {"renamed", "(64-bit integers)"},
                                          {"fortran", "(through Fortran)"}}) {
    const ProcessResult output = run_with_blas(build, "--max-size 40");
    EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"))
        << output;
    EXPECT_THAT(output.get_lines().front(), HasSubstr(annotation));
    EXPECT_EQ(run_with_blas(build, "--max-size 40 --fail-fast", "wrong").status, 1) << build;
  }
}

TEST(HostBlas, TiersCoverBothBatchedRoutinesAndBfloat16) {
  EXPECT_EQ(run_with_blas("plain", "--max-size 40 --fail-fast", "strided").status, 1);
  EXPECT_EQ(run_with_blas("plain", "--max-size 40 --fail-fast", "array").status, 1);
  EXPECT_EQ(run_with_blas("renamed", "--max-size 40 --fail-fast", "strided").status, 1);
  EXPECT_EQ(
      run_with_blas("plain", "--max-size 40 --fail-fast --tier short --type bf16:bf16:s", "wrong")
          .status,
      1);
}

TEST(HostBlas, PassesLargeArgumentsOnlyWith64BitIntegers) {
  const std::string large_ldc = "--m 1 --n 2 --k 1 --ldc 3000000000";
  EXPECT_THAT(run_with_blas("fortran", large_ldc).out, HasSubstr("limited to 2147483647"));
  EXPECT_EQ(run_with_blas("fortran", large_ldc + " --integer-bits 64").status, 0);
  EXPECT_EQ(run_with_blas("renamed", large_ldc).status, 0);
  EXPECT_THAT(run_with_blas("renamed", "--integer-bits 32").err, HasSubstr("has 64-bit integers"));
}

TEST(HostBlas, LargeOffsetsAndStridesNeedNoIntegerArgument) {
  for (const char* flag : {"--offa 3000000000", "--stridec 3000000000", "--strideb 1073741824"}) {
    const ProcessResult output =
        run_with_blas("plain", std::string("--m 2 --n 2 --k 2 --batch 3 ") + flag);
    EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 0 skipped") << output;
  }
}

TEST(HostBlas, OpenBlasReportsItsVersionAndPassesWithKnownFailures) {
  const ProcessResult output = run_program(
      "gemmcheck run --impl openblas --max-size 300 "
      "--known-failures \"$SOURCE\"/docs/examples/openblas.known-failures");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.get_lines().front(),
              testing::ContainsRegex(R"(\(OpenBLAS [0-9.]+, \w+ kernels)"));
}

}  // namespace
}  // namespace gemmcheck::test
