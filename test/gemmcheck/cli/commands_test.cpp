// The programs' interface: output, exit statuses and errors.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

TEST(EntryPoints, EachFailsWithStatus1OnAWrongGemm) {
  for (const char* command :
       {"test-short --fail-fast --max-size 20", "test-medium --fail-fast --max-size 20",
        "test-full --no-rescue --gtest_filter='*.s_col_nn_17x*'",
        "gemmcheck run --fail-fast --max-size 20", "gemmcheck case --m 2 --n 2 --k 7",
        "gemmcheck bench --m 2 --n 2 --k 7"}) {
    const ProcessResult output =
        run_program(std::string("PLUGIN_FAULT=wrong ").append(command).append(kFaultyPluginFlag));
    EXPECT_EQ(output.status, 1) << command << "\n" << output;
    EXPECT_THAT(output.get_last_line(),
                testing::MatchesRegex("[0-9]+ passed, [1-9][0-9]* failed, 0 skipped"));
  }
}

TEST(Run, PrintsCommandThatReproducesFailure) {
  const TemporaryDirectory directory;
  const ProcessResult first = directory.run_shell_command(
      "cp \"$LIB\"/libfaulty_plugin.so \"it's \\$x.so\"; PLUGIN_FAULT=wrong gemmcheck run "
      "--impl \"plugin:it's \\$x.so\" --m 9 --n 9 --k 8..9 --seed 5 | grep ' case --'");
  const ProcessResult again =
      directory.run_shell_command("PLUGIN_FAULT=wrong " + first.get_last_line());
  EXPECT_EQ(again.status, 1) << first << again;
}

TEST(Run, PassesTheReportedCases) {
  const ProcessResult output =
      run_program("gemmcheck run --cases - < \"$SOURCE\"/test/gemmcheck/cli/reported-cases.txt");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.get_lines().front(),
              testing::MatchesRegex("clgemm on .+ \\(.+, driver .+\\)"));
  EXPECT_EQ(output.get_last_line(), "6 passed, 0 failed, 0 skipped");
}

TEST(Run, CountsUnsupportedRowsAsSkipped) {
  const TemporaryDirectory directory;
  directory.write_text_file("t.csv", "m,n,k,type\n1,2,3,fp8\n1,2,3,s\n1,2,4,fp8\n");
  const ProcessResult output =
      directory.run_shell_command("gemmcheck run --cases t.csv --transb t --journal j");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_EQ(output.err,
            "t.csv: assuming --layout col --transa n --alpha 2 --beta 3 where it does not say\n");
  EXPECT_THAT(output.out, HasSubstr("skipped: 2 (t.csv:2,4: unsupported format 'fp8')\n"));
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 2 skipped");
  const ProcessResult report = directory.run_shell_command("gemmcheck report j");
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(report.get_last_line(), output.get_last_line());

  const ProcessResult none = directory.run_shell_command("head -2 t.csv | gemmcheck run --cases -");
  EXPECT_EQ(none.status, 3);
  EXPECT_EQ(none.get_last_line(), "0 passed, 0 failed, 1 skipped");
}

TEST(Run, PassingOutputIsShortUnlessVerbose) {
  using testing::StartsWith;
  const std::string run = "gemmcheck run --no-lean --max-size 8" + kFaultyPluginFlag;
  EXPECT_THAT(run_program(run).get_lines(),
              testing::ElementsAre(HasSubstr(" on "), StartsWith("tier short: "),
                                   StartsWith("covered: m 0..8, n 0..8, k 0..8"),
                                   StartsWith("only with: type s"), StartsWith("strict pass: "),
                                   HasSubstr(" passed, 0 failed")));
  EXPECT_THAT(run_program(run + "--verbose").out, HasSubstr("dropped by filters: "));
}

TEST(Run, UsesColorOnlyOnTerminalWithoutNoColor) {
  const std::string run = "gemmcheck case --m 1 --n 1 --k 1";
  const auto run_on_terminal = [&](const std::string& settings) {
    return run_program("env TERM=xterm " + settings + " script -qc '" + run + "' /dev/null").out;
  };
  EXPECT_THAT(run_on_terminal("NO_COLOR="),
              HasSubstr("\x1b[32m1 passed, 0 failed, 0 skipped\x1b[0m"));
  EXPECT_THAT(run_on_terminal("NO_COLOR=1"), HasSubstr("\n1 passed, 0 failed, 0 skipped\r\n"));
  EXPECT_EQ(run_program(run).out.find('\x1b'), std::string::npos);
}

TEST(Case, ClearsProgressLineBeforeTheVerdict) {
  const ProcessResult output =
      run_program("PLUGIN_FAULT=slow script -qc 'gemmcheck case --m 1 --n 1 --k 1" +
                  kFaultyPluginFlag + "' /dev/null");
  EXPECT_THAT(output.out, HasSubstr("\r\x1b[Kpass: ")) << output;
}

TEST(Run, PassesOptInChecks) {
  const ProcessResult output = run_program(
      "gemmcheck run --lean --type s,z --scenario plain,wait-list --repeat 2 "
      "--special nan-a,nan-b,nan-c,inf-a,inf-b,inf-c --queue out-of-order --path auto");
  EXPECT_EQ(output.status, 0) << output;
}

TEST(InvalidInput, IsRejectedWithItsCause) {
  const std::tuple<const char*, int, const char*> examples[] = {
      {"gemmcheck", 2, "no command"},
      {"gemmcheck jog", 2, "'jog' is not a command"},
      {"gemmcheck bnech", 2, "(did you mean bench?)"},
      {"gemmcheck run --tie short", 2, "unknown option '--tie' (did you mean --tier?)"},
      {"gemmcheck run --known=x", 2, "(did you mean --known-failures?)"},
      {"gemmcheck run --tier meduim", 2, "(did you mean medium?)"},
      {"gemmcheck run --impl clbalst", 2, "(did you mean clblast?)"},
      {"gemmcheck run --require 'btach > 1'", 2, "(did you mean batch?)"},
      {"echo 'luanch = k()' >k.ini; gemmcheck run --impl kernel:k.ini", 2,
       "(did you mean launch?)"},
      {"echo '--m 1 --aplha 2' | gemmcheck run --cases -", 2, "(did you mean --alpha?)"},
      {"gemmcheck run --column B=batch", 2, "--column needs --cases"},
      {"gemmcheck run --integer-bits 64", 2, "is for a CPU library"},
      {"gemmcheck run --tier long", 2, "--tier: 'long' is not one of short, medium, full"},
      {"gemmcheck run --m 1 2 --n 1 --k 1", 2, "unexpected positional argument '2'"},
      {"touch t.csv && gemmcheck list t.csv", 2, "a file of shapes follows --cases"},
      {"gemmcheck run --impl mine.ini", 2, "(did you mean kernel:mine.ini?)"},
      {"gemmcheck run --impl mine.cl", 2, "`gemmcheck init FILE.cl` writes"},
      {"gemmcheck run --m 1 --n 1", 2, "needs all of --m, --n and --k"},
      {"gemmcheck run --impl rocblas", 2, "'rocblas' is not one of clgemm, clblast[:LIB.so]"},
      {"gemmcheck run --device abacus", 2, "'abacus' is not the index or a name substring"},
      {"gemmcheck list --impl clgemm --impl clblast", 2, "--impl is given twice"},
      {"gemmcheck bench --device 0 --device 1", 2, "--device is given twice"},
      {"test-short --device 0 --device 1", 2, "--device is given twice"},
      {"gemmcheck bench --impl openblas --override Xgemm:MWG=8", 2, "needs --impl clgemm, clblast"},
      {"gemmcheck run --lean --no-lean", 2, "mutually exclusive"},
      {"gemmcheck run --timeout 0", 2, "--timeout: '0'"},
      {"gemmcheck run --repeat -1", 2, "--repeat: '-1'"},
      {"gemmcheck run --impl clblast --override Xgemm:MWH=1", 2, "no parameter 'MWH'"},
      {"gemmcheck case --m -3 --n 1 --k 1", 2, "--m: '-3'"},
      {"gemmcheck case --m 1000000 --n 1000000 --k 1", 2, "the device allows"},
      {"gemmcheck case --impl openblas --m 1000000 --n 1000000 --k 1", 2, "GB of memory"},
      {"test-short --colour", 2, "--colour"},
      {"gemmcheck run --impl clblas:libabsent.so", 3, "cannot load 'libabsent.so'"},
      {"gemmcheck run --alpha 7", 3, "no case of this tier has the fields"},
      {"OCL_ICD_VENDORS=$PWD gemmcheck run", 3, "pocl-opencl-icd"},
      {"OCL_ICD_VENDORS=$PWD test-short", 3, "no OpenCL device"},
  };
  for (const auto& [command, status, message] : examples) {
    const ProcessResult output = run_program(command);
    EXPECT_EQ(output.status, status) << command;
    EXPECT_THAT(output.err, HasSubstr(message)) << command;
  }
}

TEST(Case, SkipsWithTheReasonAndStatus3) {
  const ProcessResult output =
      run_program("gemmcheck case --type d --m 1 --n 1 --k 1" + kFaultyPluginFlag);
  EXPECT_EQ(output.status, 3);
  EXPECT_THAT(output.out, HasSubstr("type d is not supported"));
  EXPECT_EQ(output.get_last_line(), "0 passed, 0 failed, 1 skipped");
}

TEST(Case, SavesItsOperands) {
  const TemporaryDirectory directory;
  ASSERT_EQ(
      directory.run_shell_command("gemmcheck case --m 1 --n 3 --k 1 --alpha 1 --beta 0 --save here")
          .status,
      0);
  const auto read_last_number = [&](const std::string& name) {
    const std::string file = directory.read_text_file("here/" + name + ".npy");
    double number = 0;
    std::memcpy(&number, &file.at(file.size() - sizeof number), sizeof number);
    return number;
  };
  EXPECT_THAT(directory.read_text_file("here/b.npy"),
              HasSubstr("'descr': '<f8', 'fortran_order': False, 'shape': (1, 3)"));
  EXPECT_NE(read_last_number("actual"), 0);
  EXPECT_EQ(read_last_number("actual"), read_last_number("a") * read_last_number("b"));
}

TEST(List, OutputRoundTripsWithoutADevice) {
  const TemporaryDirectory directory;
  const auto list = [&](const std::string& flags) {
    return directory.run_shell_command("export OCL_ICD_VENDORS=$PWD; gemmcheck list " + flags).out;
  };
  const std::string lines = list("--no-lean");
  EXPECT_GT(std::ranges::count(lines, '\n'), 1000);
  for (const std::string form : {"", "--format csv", "--explain", "--format csv --explain"}) {
    EXPECT_TRUE(list("--no-lean " + form + " | gemmcheck list --cases -") == lines) << form;
  }
}

TEST(List, AppliesFlagsBeforeValidatingFileRows) {
  for (const std::string file :
       {"m,n,k,lda,alpha\n4,1,100,100,1+2i", "--m 4 --n 1 --k 100 --lda 100 --alpha 1+2i"}) {
    EXPECT_EQ(
        run_program("echo '" + file + "' | gemmcheck list --cases - --type c --layout row").out,
        "--type c --layout row --transa n --transb n --m 4 --n 1 --k 100 --alpha 1+2i\n");
  }
}

TEST(List, AppliesBiasFlagOnlyToRowsWithBias) {
  const std::string list =
      "printf 'm,n,k,bias\\n1,2,3,True\\n1,2,3,False' | gemmcheck list --cases -";
  EXPECT_THAT(run_program(list + " --bias n").get_lines(),
              testing::ElementsAre(testing::EndsWith("--bias n"), testing::EndsWith("--k 3")));
  EXPECT_EQ(run_program(list).status, 2);
}

TEST(List, FailsWhenEveryRowIsSkipped) {
  EXPECT_EQ(run_program("printf 'm,n,k,type\\n1,2,3,fp8' | gemmcheck list --cases -").status, 3);
}

TEST(List, FlagsOverrideFileFields) {
  const std::string list = "printf 'type,m,n,k,lda\\ns,200,4,16,204' | gemmcheck list --cases - ";
  EXPECT_THAT(run_program(list + "--type c --alpha 1+2i --m 8 --ldc 9").out,
              HasSubstr("--m 8 --n 4 --k 16 --lda 12 --ldc 9 --alpha 1+2i"));
  EXPECT_THAT(run_program(list + "--transa t,n").get_lines(),
              testing::ElementsAre(testing::EndsWith("--lda 20"), testing::EndsWith("--lda 204")));
}

TEST(List, ExplainsEachDecision) {
  const ProcessResult output =
      run_program("gemmcheck list --tier short --m 2,3 --n 3 --k 3 --explain");
  EXPECT_THAT(output.get_lines(),
              testing::ElementsAre(testing::EndsWith("--m 3 --n 3 --k 3  # kept: equal-dims"),
                                   testing::MatchesRegex("# --type.*# dropped: equal-dims")));
}

TEST(TierProgram, AcceptsGoogleTestFlags) {
  const TemporaryDirectory directory;
  const std::string filtered_command =
      "test-short --no-lean --gtest_filter='grid.s_col_nn_*' --seed 3";
  const ProcessResult output =
      directory.run_shell_command(filtered_command + " --verbose --gtest_output=xml:out.xml");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("seed 3"));
  EXPECT_THAT(output.out, HasSubstr("(equal-dims 988, real-conjugate 520)"));
  EXPECT_EQ(output.get_last_line(), "7 passed, 0 failed, 0 skipped");
  EXPECT_THAT(directory.read_text_file("out.xml"),
              HasSubstr("name=\"s_col_nn_63x63x63_lda500_ldb501_ldc502\""));
  EXPECT_EQ(
      directory.run_shell_command("GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 " + filtered_command)
          .get_last_line(),
      "3 passed, 0 failed, 0 skipped");
  EXPECT_EQ(
      directory
          .run_shell_command("OCL_ICD_VENDORS=$PWD " + filtered_command + " --gtest_list_tests")
          .get_lines()
          .size(),
      1U + 7);
}

TEST(TierProgram, HasDistinctNamesForSeedsAndMayGetAnEmptyShard) {
  const std::string single_case_command =
      "test-short --no-lean --gtest_filter='grid.s_col_nn_1x1x1*' ";
  EXPECT_THAT(run_program(single_case_command + "--seed 1,2 --gtest_list_tests").get_lines(),
              testing::ElementsAre("grid.", "  s_col_nn_1x1x1_seed1", "  s_col_nn_1x1x1_seed2"));
  EXPECT_EQ(run_program("GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 " + single_case_command).status,
            0);
  EXPECT_EQ(run_program("test-short --gtest_filter=none").status, 3);
}

TEST(Help, BashCompletesCommandsFlagsAndWords) {
  const auto run_completion = [](const std::string& words) {
    return run_program("source \"$LIB\"/../gemmcheck.bash; COMP_WORDS=(gemmcheck " + words +
                       "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gemmcheck; echo ${COMPREPLY[*]}")
        .get_last_line();
  };
  EXPECT_EQ(run_completion("r"), "run report");
  EXPECT_EQ(run_completion("case --repr"), "--reproducer");
  EXPECT_EQ(run_completion("run --repr"), "");
  EXPECT_EQ(run_completion("run --tier m"), "medium");
}

TEST(Help, TheManPageHasEveryFlag) {
  const ProcessResult missing = run_program(
      R"(for command in $(gemmcheck --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do )"
      R"(gemmcheck $command --help; done | sed -n 's/^  \(--[a-z-]*\).*/\1/p' | sort -u >flags; )"
      R"(tr -d '\\' <"$LIB"/../gemmcheck.1 | grep -o -e '--[a-z-]*f' | sed 's/f$//' | sort -u | )"
      R"(comm -13 - flags; wc -l <flags)");
  EXPECT_THAT(missing.get_lines(), testing::ElementsAre(testing::MatchesRegex("[6-9][0-9]")));
}

TEST(Help, HasExamplesForEachCommand) {
  for (const std::string command : {"run", "case", "list", "devices", "fuzz", "report", "bench"}) {
    const ProcessResult output = run_program("gemmcheck " + command + " --help");
    EXPECT_EQ(output.status, 0);
    EXPECT_THAT(output.out, HasSubstr("Examples:\n  gemmcheck " + command));
  }
}

}  // namespace
}  // namespace gemmcheck::test
