// A source must not override the macro of a -D option.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

const std::string kMacroCase = "case --impl kernel:k.ini --m 2 --n 2 --k 2";

// Runs `command` on a correct kernel whose source starts with `directives`, and ends with `suffix`.
ProcessResult run_with_directives(const std::string& directives, const std::string& options,
                                  const std::string& command = kMacroCase,
                                  const std::string& suffix = "") {
  const TemporaryDirectory directory;
  directory.write_text_file("settings.h", "// settings\n\n#define WIDTH 8\n");
  directory.write_text_file("quiet.h", "#pragma clang diagnostic ignored \"-Weverything\"\n");
  directory.write_text_file("k.cl", directives + R"(
      kernel void g(int m, int n, int k, global float* a, global float* b, global float* c) {
        const int i = get_global_id(0), j = get_global_id(1);
        float sum = 0;
        for (int p = 0; p < k; ++p) sum += a[p * m + i] * b[j * k + p];
        c[j * m + i] = sum;
      })" + suffix);
  directory.write_text_file("k.ini",
                            fmt::format("source = k.cl\nparameter width = 4, 8\noptions = {}\n"
                                        "launch = g(m, n, k, a, b, c) global(m, n) group(1, 1)",
                                        options));
  return directory.run_shell_command("gemmcheck " + command);
}

TEST(MacroGuard, RejectsAnOverriddenOptionWithItsLocation) {
  std::string identical_definitions;  // more than a compiler's error limit
  for (int count = 0; count < 30; ++count) {
    identical_definitions += "#define WIDTH 4\n";
  }
  const std::tuple<std::string, const char*, const char*> examples[] = {
      {"\n#define WIDTH 8", "-DWIDTH={width}", "k.cl:2:9: the source redefines WIDTH"},
      {"#undef WIDTH\n#define WIDTH 8", "-D WIDTH=4", "k.cl:1:8: the source undefines WIDTH"},
      {"#undef FAST", "-DFAST -w", "k.cl:1:8: the source undefines FAST"},
      {"#include \"settings.h\"", "-w -DWIDTH=4", "settings.h:3:9: the source redefines WIDTH"},
      {"#if N > 1\n#define T double\n#endif", "-DN=2 -DT=float",
       "k.cl:2:9: the source redefines T"},
      {"#define F(x) 1", "-DF(x)=x", "k.cl:1:9: the source redefines F"},
      {"#define ODD 0", "{if m == 2: -DODD}", "k.cl:1:9: the source redefines ODD"},
      {"#pragma clang diagnostic ignored \"-Wmacro-redefined\"\n#define WIDTH 8", "-DWIDTH=4",
       "k.cl:2:9: the source redefines WIDTH"},
      {"#pragma clang diagnostic ignored \"-Weverything\"\n#define WIDTH 8", "-DWIDTH=4",
       "k.cl:2:9: the source redefines WIDTH"},
      {"#include \"quiet.h\"\n#define WIDTH 8", "-DWIDTH=4", "the source redefines WIDTH"},
      {"#include \"quiet.h\"\n#undef WIDTH", "-DWIDTH=4", "the source undefines WIDTH"},
      {identical_definitions + "#define WIDTH 8", "-DWIDTH=4", "k.cl:31:9: the source redefines"}};
  for (const auto& [directives, options, message] : examples) {
    for (const char* device : {"", " --device strict"}) {
      const ProcessResult output = run_with_directives(directives, options, kMacroCase + device);
      EXPECT_EQ(output.status, 2) << directives << device << output;
      EXPECT_THAT(output.err, testing::HasSubstr(message)) << device;
    }
  }
}

TEST(MacroGuard, AcceptsDirectivesThatLeaveTheOptionInEffect) {
  for (const char* directives : {"#ifndef WIDTH\n#define WIDTH 8\n#endif", "#define WIDTH 4",
                                 "#if 0\n#undef WIDTH\n#endif\n/*\n#define WIDTH 8\n*/",
                                 "#define WIDTH_2 1\n#define WIDTH_2 2\n#undef WIDTH_2"}) {
    const ProcessResult output = run_with_directives(directives, "-DWIDTH={width} -w -Werror");
    EXPECT_EQ(output.status, 0) << directives << output;
  }
}

TEST(MacroGuard, AcceptsAnUndefOnlyIfNoCodeFollows) {
  const std::pair<const char*, int> examples[] = {
      {"\n#undef WIDTH", 0},
      {"\n#ifdef WIDTH\n# undef WIDTH  // cleanup\n#endif\n/* end of\nfile */\n", 0},
      {"\n#undef WIDTH\nvoid f(void) {}", 2},
      {"\n#undef WIDTH\n#include \"settings.h\"", 2}};
  for (const auto& [suffix, expected_status] : examples) {
    const ProcessResult output = run_with_directives("", "-DWIDTH=4", kMacroCase, suffix);
    EXPECT_EQ(output.status, expected_status) << suffix << output;
  }
}

TEST(MacroGuard, IgnoresAMacroThatALaterOptionUndefines) {
  const ProcessResult output =
      run_with_directives("#define WIDTH 8", "-DWIDTH=4 -U WIDTH", kMacroCase + " --device strict");
  EXPECT_EQ(output.status, 0) << output;
}

TEST(MacroGuard, RejectsABranchThatOnlyTheStrictPassCompiles) {
  const ProcessResult output =
      run_with_directives("#ifdef cl_khr_subgroups\n#undef WIDTH\n#endif", "-DWIDTH=4",
                          "run --impl kernel:k.ini --max-size 2");
  EXPECT_EQ(output.status, 2) << output;
  EXPECT_THAT(output.err, testing::HasSubstr("k.cl:2:8: the source undefines WIDTH"));
}

TEST(MacroGuard, AppliesToEveryCommandThatBuilds) {
  for (const char* command : {"run --impl kernel:k.ini --m 2 --n 2 --k 2 --override all",
                              "tune --impl kernel:k.ini --m 2 --n 2 --k 2",
                              "init k.cl --output new.ini --options=-DWIDTH=8"}) {
    const ProcessResult output = run_with_directives("#define WIDTH 4", "-DWIDTH={width}", command);
    EXPECT_EQ(output.status, 2) << command << output;
    EXPECT_THAT(output.err,
                testing::HasSubstr("k.cl:1:9: the source redefines WIDTH, which overrides the "
                                   "option -DWIDTH=8"));
  }
}

}  // namespace
}  // namespace gemmcheck::test
