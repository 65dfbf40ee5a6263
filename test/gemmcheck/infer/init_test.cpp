// Tests `gemmcheck init` on tutorial-style kernels.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

const std::string kRun = "gemmcheck run --impl kernel:k.ini --max-size 40 --no-shrink";

// The inferred description, and the result of a run after its `question` lines are deleted.
struct InitResult {
  std::string text;
  ProcessResult run;
};

InitResult infer_and_run(const std::string& source) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", source);
  const ProcessResult init = directory.run_shell_command("gemmcheck init k.cl");
  EXPECT_EQ(init.status, 0) << init;
  const std::string text = directory.read_text_file("k.ini");
  if (text.contains("question")) {
    const ProcessResult rejected = directory.run_shell_command(kRun);
    EXPECT_EQ(rejected.status, 2) << rejected;
    EXPECT_THAT(rejected.err,
                testing::ContainsRegex("delete the `question` line.\nk.ini:[0-9]+: "));
  }
  return {text, directory.run_shell_command("sed -i /^question/d k.ini; " + kRun)};
}

// Returns the description.
std::string expect_inferred_description_passes(const std::string& source) {
  const auto [text, run] = infer_and_run(source);
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.get_last_line(), MatchesRegex("[0-9]{2,} passed, 0 failed, 0 skipped"));
  return text;
}

// A row-major kernel without bounds checks. `extra_arguments` ends its signature, `store` its body.
std::string make_kernel_source(const std::string& extra_arguments, const std::string& store) {
  return "kernel void k(global float* a, global float* b, global float* c, int m, int n, int k" +
         extra_arguments +
         ") { int j = get_global_id(0), i = get_global_id(1); float sum = 0;"
         "for (int p = 0; p < k; ++p) sum += a[i * k + p] * b[p * n + j];" +
         store + "; }";
}

std::string run_init(const std::string& source) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", source);
  return directory.run_shell_command("gemmcheck init k.cl").out;
}

TEST(Init, BindsConventionalNamesWithoutQuestions) {
  const std::string extra_arguments = ", int out_row_stride, int c_offset, float beta";
  const std::string store = "; if (beta == 0) *to = sum; else *to = sum + beta * *to";
  EXPECT_THAT(
      expect_inferred_description_passes(make_kernel_source(
          extra_arguments, "global float* to = c + c_offset + i * out_row_stride + j" + store)),
      Not(HasSubstr("question")));
  const auto [text, run] = infer_and_run(
      make_kernel_source(extra_arguments, "global float* to = c + c_offset + i * n + j" + store));
  EXPECT_THAT(text, HasSubstr("k(a, b, c, m, n, k, ldc, offc, beta)"));
  EXPECT_EQ(run.status, 1) << run;
}

TEST(Init, AddsQuestionForEachInferredArgument) {
  const std::string text = run_init(make_kernel_source(
      ", int pitch, int start, int c_width, int batch_stride_c, global int* extra"
      ", float gain",
      "c[i * n + j] = gain * sum"));
  for (const char* name : {"pitch", "start", "c_width", "batch_stride_c", "extra", "gain"}) {
    EXPECT_THAT(text,
                testing::ContainsRegex(fmt::format("question = Is argument [0-9]+, `{}`", name)));
  }
}

TEST(SlowInit, AddsQuestionWhenSizeBindingContradictsName) {
  EXPECT_THAT(run_init(R"(
    kernel void mm(global float* a, global float* b, global float* c, int m, int n, int k) {
      int j = get_global_id(0), i = get_global_id(1);
      float sum = 0;
      for (int p = 0; p < n; ++p) sum += a[i * n + p] * b[p * k + j];
      c[i * k + j] = sum;
    })"),
              HasSubstr("`k`, meant to be n? Its name says k"));
}

TEST(Init, RelaxesOnlyTheFailingZeroScalarAndAddsQuestion) {
  const auto infer_for_epilogue = [](const std::string& result) {
    return run_init(make_kernel_source(", float alpha, float beta", "c[i * n + j] = " + result));
  };
  EXPECT_THAT(infer_for_epilogue("alpha * sum + (beta == 0 ? 0 : beta * c[i * n + j])"),
              HasSubstr("line too.\nzero-scalars = multiply-alpha\n"));
  EXPECT_THAT(infer_for_epilogue("(alpha == 0 ? 0 : alpha * sum) + beta * c[i * n + j]"),
              HasSubstr("line too.\nzero-scalars = multiply-beta\n"));
}

TEST(Init, DraftGetsTheStrictPass) {
  const TemporaryDirectory directory;
  directory.write_text_file(
      "k.cl", make_kernel_source("", "local float last; last = sum; c[i * n + j] = last"));
  const ProcessResult racy = directory.run_shell_command("gemmcheck init k.cl");
  EXPECT_EQ(racy.status, 1) << racy;
  EXPECT_THAT(racy.out, HasSubstr("race in k"));
  EXPECT_THAT(directory.read_text_file("k.ini"), HasSubstr("launch = "));

  directory.write_text_file("k.cl", make_kernel_source("", "c[i * n + j] = sum"));
  const std::string init = "rm k.ini; CLSTRICT_CLANG=absent gemmcheck init k.cl";
  const ProcessResult unchecked = directory.run_shell_command(init);
  EXPECT_EQ(unchecked.status, 3) << unchecked;
  EXPECT_THAT(unchecked.out, HasSubstr("CLSTRICT_CLANG=absent"));
  EXPECT_EQ(directory.run_shell_command(init + " --no-strict").status, 0);
}

TEST(Init, TruncatesCompilerErrors) {
  const TemporaryDirectory directory;
  std::string statements;
  for (int count = 0; count < 12; ++count) {
    statements += fmt::format("sum += lost{};", count);
  }
  directory.write_text_file("k.cl", make_kernel_source("", statements));
  const std::string errors = directory.run_shell_command("gemmcheck init k.cl").err;
  EXPECT_THAT(errors, HasSubstr("lost0"));
  EXPECT_THAT(errors, Not(HasSubstr("lost9")));
  EXPECT_THAT(errors, HasSubstr("more errors"));
}

TEST(Init, InfersBindingsOfUnconventionalNames) {
  const std::string text = expect_inferred_description_passes(R"(
    kernel void product(global float* z, global const float* x, global const float* y, int u, int v) {
      const int column = get_global_id(0), row = get_global_id(1);
      for (int i = 0; i < u; ++i) z[row * v + column] += x[row * u + i] * y[column * u + i];
    })");
  EXPECT_THAT(text, HasSubstr("layout = row\ntransa = n\ntransb = t\n"));
  EXPECT_THAT(text, HasSubstr("line too.\nbeta = 1\n"));
  EXPECT_THAT(text, HasSubstr("launch = product(c, a, b, k, n) global(n, m)\n"));
  EXPECT_THAT(text, HasSubstr("question = Is argument 4, `u`, meant to be k?"));
}

TEST(SlowInit, ReportsUndefinedMacroAndRequiredSizeMultiples) {
  const TemporaryDirectory directory;
  directory.run_shell_command("cp \"$SOURCE\"/docs/examples/tiled.cl .");
  const std::string text = expect_inferred_description_passes(directory.read_text_file("tiled.cl"));
  EXPECT_THAT(text, HasSubstr("question = Nothing defines TILE"));
  EXPECT_THAT(text,
              HasSubstr("line too.\nrequire = m % TILE == 0 && n % TILE == 0 && k % TILE == 0\n"));
  EXPECT_THAT(text, HasSubstr("parameter TILE = 16\noptions = -DTILE={TILE}\n"));
  EXPECT_THAT(text, HasSubstr("group(TILE, TILE)"));
}

TEST(SlowInit, DraftsAParameterForEachIntegerMacroAndShowsProgress) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", R"(
    kernel __attribute__((reqd_work_group_size(TS / ROWS, TS, 1)))
    void k(int m, int n, int k, global T* a, global T* b, global T* c) {
      const int j = get_global_id(1);
      for (int row = 0; row < ROWS; ++row) {
        const int i = get_group_id(0) * TS + get_local_id(0) * ROWS + row;
        T sum = 0;
        for (int p = 0; p < k; ++p) sum += a[i + p * m] * b[p + j * k];
        c[i + j * m] = sum;
      }
    })");
  const ProcessResult init = directory.run_shell_command(
      "gemmcheck init k.cl --no-strict '--options=-DT=float -DROWS=2 -D TS=16 -DFAST -DK=-3 -w'");
  EXPECT_EQ(init.status, 0) << init;
  EXPECT_THAT(init.out, HasSubstr("parameter ROWS = 2\nparameter TS = 16\nparameter FAST = 1\n"
                                  "parameter K_ = -3\noptions = -DT=float -DROWS={ROWS} -DTS={TS} "
                                  "{if FAST: -DFAST} -DK={K_} -w\n"));
  EXPECT_THAT(init.err, HasSubstr("finding the order of m, n and k, after "));
  const ProcessResult run = directory.run_shell_command(
      "sed -i '/^question/d; s/TS = 16/&, 32/; s/ROWS = 2/&, 4/' k.ini; " + kRun +
      " --lean --no-strict --override TS=32,ROWS=4");
  EXPECT_EQ(run.status, 0) << init << run;
}

TEST(SlowInit, SupportsSquareKernelWithOneDimensionalLaunch) {
  const std::string text = expect_inferred_description_passes(R"(
    typedef double real;
    kernel void square(int N, real alpha, global real* A, global real* B, real beta, global real* C) {
      const int row = get_global_id(0) % N, column = get_global_id(0) / N;
      real sum = 0;
      for (int i = 0; i < N; ++i) sum += A[row + i * N] * B[i + column * N];
      C[row + column * N] = alpha * sum + beta * C[row + column * N];
    })");
  EXPECT_THAT(text, HasSubstr("type = d\n"));
  EXPECT_THAT(text, HasSubstr("line too.\nrequire = m == n && n == k\n"));
  EXPECT_THAT(text, HasSubstr("zero-scalars = multiply\n"));
}

TEST(SlowInit, MinimizesGlobalSize) {
  const std::string text = expect_inferred_description_passes(R"(
    kernel void k(int m, int n, int k, global float* a, global float* b, global float* c) {
      const int first = 4 * get_global_id(0), j = get_global_id(1);
      if (j >= n) return;
      for (int i = first; i < min(first + 4, m); ++i) {
        float sum = 0;
        for (int p = 0; p < k; ++p) sum += a[i + p * m] * b[p + j * k];
        c[i + j * m] = sum;
      }
    })");
  EXPECT_THAT(text, HasSubstr("global(ceil_div(m, 64) * 16, round_up(n, 16))"));
}

TEST(SlowInit, LaunchExercisesBoundsChecksAndBarriers) {
  const auto infer_for_prologue = [](const std::string& prologue) {
    return run_init(
        "kernel void k(int m, int n, int k, global float* a, global float* b, global float* c) {"
        "int i = get_global_id(0), j = get_global_id(1); float sum = 0;" +
        prologue +
        "for (int p = 0; p < k; ++p) sum += a[i + p * m] * b[p + j * k]; c[i + j * m] = sum; }");
  };
  EXPECT_THAT(infer_for_prologue("if (i >= m || j >= n) return;"),
              HasSubstr("global(round_up(m, 16), round_up(n, 16))"));
  EXPECT_THAT(infer_for_prologue("bool is_in = i <= m && j <= n; if (!is_in) return;"),
              HasSubstr("question = A launch that is rounded up"));
  EXPECT_THAT(infer_for_prologue("i = get_group_id(0) * get_local_size(0) + get_local_id(0);"),
              HasSubstr("group(16, 16)"));
}

TEST(Init, ReportsNonGemmKernelAndNeverOverwritesOutput) {
  const TemporaryDirectory directory;
  directory.write_text_file(
      "k.cl",
      "kernel void add(global float* a, global float* b, global float* c, int n) {"
      "  c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)]; }");
  EXPECT_EQ(directory.run_shell_command("gemmcheck init k.cl --budget 0.01s").status, 1);
  EXPECT_THAT(directory.read_text_file("k.ini"),
              HasSubstr("question = No guess computed a product"));

  directory.write_text_file("k.ini", "mine");
  const ProcessResult repeated = directory.run_shell_command("gemmcheck init k.cl");
  EXPECT_EQ(repeated.status, 2);
  EXPECT_THAT(repeated.err, HasSubstr("'k.ini' exists already"));
  EXPECT_EQ(directory.read_text_file("k.ini"), "mine");
  EXPECT_THAT(directory.run_shell_command("gemmcheck init k.cl --output o.ini --kernel gemm").err,
              HasSubstr("no kernel named 'gemm' takes three buffers"));
}

}  // namespace
}  // namespace gemmcheck::test
