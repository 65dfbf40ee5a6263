// No output flag overwrites a user's file.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

const std::string kCase = " --m 2 --n 2 --k 2 ";
const std::string kReport = "gemmcheck report \"$SOURCE\"/test/release/0.2/plugin.jsonl ";

// Pairs of a command that takes an output path as its next argument, and a substring of the output.
const std::pair<std::string, std::string> kWriters[] = {
    {"gemmcheck run" + kCase + "--junit ", "<testsuites"},
    {"test-short --no-lean --gtest_filter='grid.s_col_nn_1x1x1*' --junit ", "<testsuites"},
    {kReport + "--junit ", "<testsuites"},
    {kReport + "--html ", "<html"},
    {"gemmcheck bench --impl cblas:libblas.so.3 --rounds 1" + kCase + "--csv ", "gflops"},
    {"gemmcheck case" + kCase + "--reproducer ", "int main"},
};

TEST(Outputs, NeverReplaceAUsersFile) {
  const char* const files[] = {
      "m,n,k\n1,2,3\n",
      "type,layout,m,n,k,ratio\ns,col,1,2,3,1\n",
      "source = k.cl\n",
      "<?xml version=\"1.0\"?>\n<testsuites name=\"mine\" tests=\"1\">gemmcheck</testsuites>\n",
      "<!DOCTYPE html>\n<html lang=\"en\"><head><title>gemmcheck: my notes</title></head></html>\n",
      "// It failed with\n// --type s --m 1 --n 1 --k 1\n#include <clgemm.h>\n",
      "clgemm tuning 1\ndevice = cut short\n",
      "\n"};
  std::vector<std::string> commands{"gemmcheck tune --output ", "gemmcheck init k.cl --output ",
                                    "gemmcheck case" + kCase + "--save "};
  for (const auto& [command, text] : kWriters) {
    commands.push_back(command);
  }
  const TemporaryDirectory directory;
  directory.run_shell_command("ln -s mine link");
  for (const char* content : files) {
    directory.write_text_file("mine", content);
    for (const std::string& command : commands) {
      const ProcessResult output =
          directory.run_shell_command(command + (content[0] == '<' ? "link" : "mine"));
      EXPECT_EQ(output.status, 2) << command << content;
      EXPECT_THAT(output.err, testing::ContainsRegex("exists already|is not a directory"));
      ASSERT_EQ(directory.read_text_file("mine"), content) << command;
    }
  }
}

TEST(Outputs, OverwriteEmptyOrOwnFileUnlessCommandIsRejected) {
  for (const auto& [command, text] : kWriters) {
    const TemporaryDirectory directory;
    directory.write_text_file("x", "");
    const std::string write = command + "x";
    ASSERT_EQ(directory.run_shell_command(write + " && echo old >>x").status, 0) << command;
    const std::string old = directory.read_text_file("x");
    EXPECT_EQ(
        directory
            .run_shell_command(write + (command.starts_with(kReport) ? " absent" : " --type none"))
            .status,
        2)
        << command;
    EXPECT_EQ(directory.read_text_file("x"), old) << command;
    EXPECT_EQ(directory.run_shell_command(write).status, 0) << command;
    EXPECT_THAT(directory.read_text_file("x"),
                testing::AllOf(HasSubstr(text), Not(testing::EndsWith("old\n"))));
  }
}

TEST(Outputs, AreNotCreatedForRejectedCommand) {
  const ProcessResult output = run_program(
      "ln -s absent link; gemmcheck run --tier long --junit link --journal j; gemmcheck case --m "
      "1000000 --n 1000000 --k 1 --save saved --reproducer r.c; ls");
  EXPECT_EQ(output.out, "link\n") << output;
}

TEST(Outputs, SupportPipesDevicesAndAppendingToStandardOutput) {
  for (const auto& [command, text] : kWriters) {
    const TemporaryDirectory directory;
    EXPECT_EQ(directory.run_shell_command(command + "/dev/null").status, 0) << command;
    EXPECT_THAT(directory.run_shell_command("mkfifo p; cat p & " + command + "p >&2; wait").out,
                HasSubstr(text));
    const ProcessResult appended =
        directory.run_shell_command("echo earlier; " + command + "/dev/stdout");
    EXPECT_THAT(appended.out, testing::AllOf(testing::StartsWith("earlier\n"), HasSubstr(text),
                                             HasSubstr(" passed, 0 failed, 0 skipped\n")));
  }
}

TEST(Outputs, StaleReportIsRemovedIfRunCannotStartOrIsKilled) {
  for (const std::string& command :
       {std::string("test-short --impl cblas:absent"),
        std::string("OCL_ICD_VENDORS=$PWD gemmcheck run"),
        "PLUGIN_FAULT=killed gemmcheck run --in-process --m 13 --n 3 --k 1" + kFaultyPluginFlag}) {
    const ProcessResult output = run_program("cp \"$SOURCE\"/test/release/0.2/junit.xml x && " +
                                             command + " --junit x; test -e x");
    EXPECT_EQ(output.status, 1) << command;
  }
}

TEST(Outputs, SavedArraysReplaceOnlySavedArrays) {
  const TemporaryDirectory directory;
  const std::string save = "gemmcheck case --save . --m 2 --n 2 --k ";
  ASSERT_EQ(directory.run_shell_command(save + "2 && cp b.npy users && " + save + "3").status, 0);
  EXPECT_EQ(directory.run_shell_command(save + "4 --scenario reuse; test -e actual.npy").status, 1);
  for (const std::string change : {"cp users a.npy; ", "rm .gemmcheck-digests; "}) {
    const ProcessResult output = directory.run_shell_command(change + save + "5");
    EXPECT_THAT(output.err, HasSubstr("a.npy' exists already"));
    EXPECT_EQ(directory.read_text_file("a.npy"), directory.read_text_file("users"));
  }
}

// Runs `command` after `setup`, and expects that it is rejected and changes no file or directory.
void expect_rejection_without_change(const std::string& setup, const std::string& command,
                                     const std::string& message) {
  const TemporaryDirectory directory;
  ASSERT_EQ(directory.run_shell_command("mkdir w && cd w && " + setup).status, 0) << setup;
  const std::string list =
      "find w -type f -printf '%p %m %T@ ' -exec cksum {} ';' -o -print | sort";
  const std::string before = directory.run_shell_command(list).out;
  const ProcessResult output = directory.run_shell_command("cd w && " + command);
  EXPECT_EQ(output.status, 2) << command << output;
  EXPECT_THAT(output.err, HasSubstr(message)) << command;
  EXPECT_EQ(directory.run_shell_command(list).out, before) << command;
}

// The launch is valid only if m is a multiple of `group`, which shows when a case is launched.
const std::string kLateErrorSetup =
    R"(cp "$SOURCE"/test/release/0.2/junit.xml old.xml && chmod 600 old.xml && )"
    "echo 'kernel void g(global float* a, global float* b, global float* c) "
    "{ if (get_global_id(0) == 0) *c = *a * *b; }' >k.cl && "
    R"(printf 'source = k.cl\nparameter size = 1, 2, 4\n)"
    R"(launch = g(a, b, c) global(m) group(size)' >k.ini)";
const std::string kLateErrorFlags = " --impl kernel:k.ini --m 1 --n 1 --k 1 ";

TEST(Outputs, AreRestoredAfterAnErrorAtTheFirstLaunch) {
  const std::string run = "gemmcheck run --junit old.xml --journal j" + kLateErrorFlags;
  const std::string save = "gemmcheck case --reproducer r.c" + kLateErrorFlags;
  for (const std::string& command :
       {run + "--override size=2", run + "--override size=2,4",
        save + "--save saved --override size=2", save + "--save new/saved --override size=2"}) {
    expect_rejection_without_change(fmt::format("{} && {} --save saved", kLateErrorSetup, save),
                                    command, "not a multiple of the group size");
  }
}

TEST(Outputs, JournalsOfTuningsAreValidatedBeforeTheFirstRuns) {
  const std::string run = "gemmcheck run --override size=all --journal j.jsonl" + kLateErrorFlags;
  const std::tuple<const char*, const char*, const char*> examples[] = {
      {"true", "--junit j.size=1.jsonl", "is also the value of --junit"},
      {"ln -s ./j.size=4.jsonl link", "--junit link", "is also the value of --junit"},
      {"ln -s j.size=1.jsonl j.size=2.jsonl", "", "is also that of another tuning"},
      {"echo mine >j.size=4.jsonl", "--junit old.xml", "exists"}};
  for (const auto& [setup, flags, message] : examples) {
    expect_rejection_without_change(kLateErrorSetup + " && " + setup, run + flags, message);
  }
}

TEST(Outputs, NeverShareAFileWithAnInputOrAnotherOutput) {
  const std::string bench = "gemmcheck bench --impl cblas:libblas.so.3 --rounds 1 --csv t.csv";
  const std::pair<std::string, std::string> examples[] = {
      {"ln -s j link", "gemmcheck run --journal j --junit link" + kCase},
      {"mkdir d && ln -s d e", "gemmcheck run --journal d/j --junit e/../e/j" + kCase},
      {"touch known && ln known j", "gemmcheck run --known-failures known --journal j" + kCase},
      {"ln -s page link", kReport + "--html page --junit link"},
      {"mkdir d", "gemmcheck case --save d --reproducer d/expected.npy" + kCase},
      {"true", "gemmcheck case --save d --reproducer d" + kCase},
      {"ln -s a.npy b.npy", "gemmcheck case --save ." + kCase},
      {"true", "gemmcheck fuzz --findings d --journal d"},
      {bench + kCase, bench + " --cases - <t.csv"}};
  for (const auto& [setup, command] : examples) {
    expect_rejection_without_change(setup, command, "is also ");
  }
}

TEST(Outputs, SaveRejectsFilesThatItsDigestsDoNotList) {
  const std::string save = "gemmcheck case --save ." + kCase;
  for (const std::string& setup : {save + "&& rm .gemmcheck-digests",
                                   std::string("echo mine >f && ln -s f .gemmcheck-digests")}) {
    expect_rejection_without_change(setup, save, "exists already");
  }
}

TEST(Outputs, FuzzKeepsAnEditedReplayFile) {
  const TemporaryDirectory directory;
  const std::string fuzz = "PLUGIN_FAULT=zeros gemmcheck fuzz --iterations 3" + kFaultyPluginFlag;
  const ProcessResult output =
      directory.run_shell_command(fuzz + ">&2; for f in fuzz-*.json; do echo mine >$f; done; " +
                                  fuzz + ">&2; sort -u fuzz-*.json");
  EXPECT_EQ(output.out, "mine\n");
  EXPECT_THAT(output.err, testing::AllOf(HasSubstr("saved as"), HasSubstr("not saved")));
}

TEST(Outputs, GpuReportDoesNotOverwriteUserFile) {
  const TemporaryDirectory directory;
  directory.write_text_file("mine", "gemmcheck is what I use\n");
  EXPECT_EQ(directory.run_shell_command("gemmcheck-gpu-report mine").status, 2);
  EXPECT_EQ(directory.read_text_file("mine"), "gemmcheck is what I use\n");
}

}  // namespace
}  // namespace gemmcheck::test
