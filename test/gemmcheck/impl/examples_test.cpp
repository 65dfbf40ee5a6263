// The example descriptions pass unmodified, and fail with an injected fault.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

// Applies the sed script `edit` to a copy of the example `name`, and runs it.
ProcessResult run_edited_example(const std::string& name, const std::string& edit,
                                 const std::string& flags = "",
                                 const std::string& command = "run --max-size 100 --no-strict") {
  return run_program(fmt::format(R"(cp "$SOURCE"/docs/examples/* . && sed -i '{1}' {0}.* && )"
                                 "gemmcheck {2} --impl kernel:{0}.ini {3}",
                                 name, edit, command, flags));
}

ProcessResult run_integer_plugin(const std::string& edit, const std::string& flags = "") {
  return run_program(fmt::format(
      R"(sed '{}' "$SOURCE"/docs/examples/integer_plugin.c >p.c && cc -O2 -shared -fPIC )"
      R"(-DCL_TARGET_OPENCL_VERSION=120 -I "$SOURCE"/src/gemmcheck/include p.c -lOpenCL -o p.so && )"
      "gemmcheck run --max-size 100 --impl plugin:./p.so {}",
      edit, flags));
}

void expect_at_least_100_passes(const ProcessResult& output) {
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"));
}

void expect_failure(const ProcessResult& output, const std::string& expected_text) {
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr(expected_text));
}

TEST(StridedExample, Passes) {
  expect_at_least_100_passes(
      run_edited_example("strided", "", "--override width=4", "run --max-size 100"));
}

TEST(StridedExample, ReportsTheFailingTuningAndWritesRecordsPerTuning) {
  const ProcessResult output =
      run_edited_example("strided", "s/beta \\* \\*c/(get_local_size(0) == 64) + &/",
                         "--override width=all --lean --journal j.jsonl --junit j.xml; "
                         "echo status $?; ls j*; grep '<testsuite ' j.xml");
  EXPECT_THAT(output.out, HasSubstr("--override width=64 "));
  EXPECT_THAT(output.out, HasSubstr("tunings that passed: width=16 width=4\n"
                                    "tunings that failed: width=64\n"));
  EXPECT_THAT(output.out, HasSubstr(" skipped\nstatus 1\nj.width=16.jsonl\nj.width=4.jsonl\n"
                                    "j.width=64.jsonl\nj.xml\n"));
  EXPECT_THAT(output.out, testing::ContainsRegex(R"(width=4.. tests="[0-9]+" failures="0")"));
  EXPECT_THAT(output.out, testing::ContainsRegex(R"(width=64.. tests="[0-9]+" failures="[1-9])"));
}

TEST(StridedExample, UnrunnableTuningIsNotAPass) {
  const ProcessResult output = run_edited_example(
      "strided", "s/-DODD_K}/& {if width == 4: -Dsgemm=other}/", "--override all --lean");
  EXPECT_EQ(output.status, 2) << output;
  EXPECT_THAT(output.out,
              HasSubstr("passed: default width=64\ntunings that did not run: width=4\n"));
  EXPECT_THAT(
      run_edited_example("strided", "", "--override width=4,16", "case --m 1 --n 1 --k 1").err,
      HasSubstr("only `gemmcheck run` takes several values"));
}

TEST(StridedExample, DiagnosesAnIgnoredStride) {
  expect_failure(run_edited_example("strided", "s/b += (ulong)layer . k . n;//"),
                 "fails when batch != 1\n");
}

TEST(StridedExample, ZeroScalarsAreStillChecked) {
  expect_failure(run_edited_example("strided", "s/beta \\* \\*c/(beta == 0 ? 1 : beta) * *c/"),
                 "fails when beta == 0\n");
}

TEST(StridedExample, ZeroScalarExemptionsAreIndependent) {
  expect_failure(run_edited_example("strided", "s/= multiply/&-alpha/", "--fail-fast"),
                 "likely cause: C is read at beta = 0");
  expect_failure(run_edited_example("strided", "s/= multiply/&-beta/", "--fail-fast"),
                 "likely cause: A or B is read at alpha = 0");
  expect_at_least_100_passes(run_edited_example(
      "strided", "s/= multiply/&-alpha/; s/+ beta \\* \\*c/+ (beta == 0 ? 0 : beta * *c)/"));
}

ProcessResult run_matrix_example(const std::string& name, const std::string& edit) {
  return run_edited_example(name, edit, "--fail-fast --no-shrink", "run --max-size 100");
}

TEST(MmaExample, PassesOnNvidiasProfile) {
  const ProcessResult output = run_matrix_example("mma", "");
  expect_at_least_100_passes(output);
  EXPECT_THAT(output.out, HasSubstr("NVIDIA GeForce RTX 3060 (clstrict"));
}

TEST(MmaExample, DetectsAMissingWaitAndAMissingZeroFill) {
  expect_failure(run_matrix_example("mma", "/wait_all/d"), "FAILED (finding): race in hgemm");
  expect_failure(run_matrix_example("mma", "s/is_inside ? 16 : 0/16/"), "FAILED (wrong)");
}

TEST(DpasExample, PassesOnArcsProfile) {
  const ProcessResult output = run_matrix_example("dpas", "");
  expect_at_least_100_passes(output);
  EXPECT_THAT(output.out, HasSubstr("Arc(TM) B580 Graphics (clstrict"));
}

TEST(DpasExample, DetectsAMisalignedPitch) {
  expect_failure(run_matrix_example("dpas", "s/k % 8/k % 2/"),
                 "FAILED (finding): misaligned at dpas.cl");
}

TEST(AttentionExample, PassesWithAllBatchFieldsVarying) {
  const ProcessResult output = run_edited_example("attention", "", "", "run --max-size 100");
  expect_at_least_100_passes(output);
  EXPECT_THAT(output.out,
              HasSubstr("only with: type s, layout col, transa t, transb n, alpha 1, beta 0\n"));
}

TEST(AttentionExample, ReportsFixedAndUnpassedFields) {
  const ProcessResult output = run_edited_example(
      "attention", "s/, share2) global/, 1) global/; s/^transa.*/&\\nplain = stridec2/", "--lean");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, HasSubstr("share2 1, stridec2 +0\n"));
  EXPECT_THAT(run_edited_example("attention", "s/^transa.*/&\\nplain = batch2/", "--lean").out,
              HasSubstr("beta 0, batch2 1\n"));
}

TEST(AttentionExample, DiagnosesEachBatchIndexingFault) {
  const std::pair<std::string, std::string> faults[] = {
      {"s|head / share|head % (heads / share)|",
       "product p takes matrix p % (batch / share) of A, and not p / share"},
      {"s|sequence / share2|sequence / share|; s|head / share |head / share2 |",
       "share and share2 are swapped"},
      {"s| + sequence . of_queries.w||", "strideb2 is taken for 0"},
      {"s|sequence . of_queries.w|sequence * heads * of_queries.z|",
       "strideb2 is taken to be packed"}};
  for (const auto& [edit, cause] : faults) {
    expect_failure(run_edited_example("attention", edit, "--placement tight,roomy --no-shrink",
                                      "run --max-size 32 --no-strict"),
                   "likely cause: " + cause);
  }
}

TEST(AttentionExample, DiagnosesAndShrinksAnIgnoredShareField) {
  const ProcessResult output =
      run_edited_example("attention", "s|head / share|min((int)head, heads / share - 1)|");
  expect_failure(output, "--m 1 --n 1 --k 1 --alpha 1 --beta 0 --batch 4 --share 2\n");
  expect_failure(output, "share > 1");
  EXPECT_THAT(output.out, Not(HasSubstr("stridec is ignored")));
}

// These faults appear only for n = 1, or only if the head stride is smaller than the ld.
TEST(AttentionExample, DetectsFaultsInSpecialCasePaths) {
  for (const char* edit : {"s|sequence / share2|(get_global_size(1) == 1 \\&\\& m >= 64 ? 0 : &)|",
                           "s|sequence . of_c.w|sequence * max(of_c.w, of_c.z)|",
                           "s|column . of_queries.y|column * (of_queries.w > 0 ? min(of_queries.y, "
                           "of_queries.w) : of_queries.y)|"}) {
    expect_failure(run_edited_example("attention", edit, "--fail-fast --no-shrink",
                                      "run --max-size 140 --no-strict"),
                   "--batch2 ");
  }
}

TEST(AttentionExample, SmokePlanStrictDeviceAndFuzzerCoverGroupedBatches) {
  for (const char* command :
       {"run --lean", "run --device strict --max-size 32", "fuzz --budget 60s"}) {
    expect_failure(run_edited_example("attention", "s|sequence / share2|0|",
                                      "--fail-fast --no-shrink", command),
                   "--batch2 ");
  }
}

TEST(AttentionExample, SavesOneAPerBatchIndex) {
  const ProcessResult output =
      run_edited_example("attention", "", "--save . && head -qn1 a.npy actual.npy",
                         "case --m 2 --n 1 --k 5 --batch 4 --share 2 --batch2 3");
  EXPECT_THAT(output.out, HasSubstr("'shape': (3, 4, 2, 5)"));
  EXPECT_THAT(output.out, HasSubstr("'shape': (3, 4, 2, 1)"));
}

TEST(ExpertsExample, PassesATierAndTheFuzzer) {
  const ProcessResult output = run_edited_example("experts", "", "", "run --max-size 32");
  expect_at_least_100_passes(output);
  EXPECT_THAT(output.out, HasSubstr("only with: experts > 0; type s,"));
  expect_at_least_100_passes(run_edited_example("experts", "", "", "fuzz --iterations 200"));
}

TEST(ExpertsExample, FindsAndShrinksEachIndexingFault) {
  const std::tuple<std::string, std::string, std::string> faults[] = {
      {"s/ids.slot + token . slots./0/", "--experts 2\n", "an unused expert, or memory outside"},
      {"s/slot + token . slots/slot/", "--batch2 2 --experts 3\n",
       "expert_ids is indexed by p alone"},
      {"s/expert . expert_stride/expert * min(expert_stride, (long)m * lda)/",
       "--experts 2 --stridea 2\n", "expert_ids is 1\n"},
      {"s/sum = 0/sum = 0 * weights[-expert * expert_stride]/", "--experts 2\n",
       "an unused expert, or memory outside"}};
  for (const auto& [edit, flags, explanation] : faults) {
    const ProcessResult output =
        run_edited_example("experts", edit, "--special none", "run --max-size 16 --no-strict");
    expect_failure(output, "--m 1 --n 1 --k 1 --alpha 1 --beta 0 " + flags);
    expect_failure(output, explanation);
    EXPECT_THAT(output.out, Not(HasSubstr("transa is ignored")));
  }
}

// These faults need over 32 products, or an id above 255.
TEST(ExpertsExample, TiersAndTheStrictPassReachLargeRoutings) {
  for (const char* edit :
       {"s/slot + token . slots/(&) % 32/", "s/const int expert =/const uchar expert =/"}) {
    expect_failure(run_edited_example("experts", edit, "--fail-fast --no-shrink"), "--experts ");
  }
  // The value is unused, so only the strict device sees this read.
  expect_failure(
      run_edited_example(
          "experts", "s/float sum = 0;/& volatile int next = token >= 20 ? ids[product + 1] : 0;/",
          "--placement tight --fail-fast --no-shrink", "run --max-size 8"),
      "of expert_ids");
}

TEST(ExpertsExample, IdsAreReadOnlyAndMustBePassed) {
  expect_failure(
      run_edited_example("experts",
                         "s/const int. ids/int* ids/; s/float sum = 0;/& ids[0] += row == 1;/", "",
                         "case --m 2 --n 1 --k 1 --experts 3 --no-shrink --no-strict"),
      "a write to expert_ids");
  const ProcessResult unpassed =
      run_edited_example("experts", "s/expert_ids, b/null, b/; s/k, batch)/k, experts)/");
  EXPECT_EQ(unpassed.status, 2) << unpassed;
  EXPECT_THAT(unpassed.err, HasSubstr("`experts` is used, but no argument passes expert_ids"));
}

TEST(ExpertsExample, SavesTheExpertsAndTheIds) {
  const ProcessResult output =
      run_edited_example("experts", "", "--save . && head -qn1 a.npy expert_ids.npy",
                         "case --m 2 --n 1 --k 5 --batch 4 --experts 7");
  EXPECT_THAT(output.out, HasSubstr("'shape': (7, 2, 5)"));
  EXPECT_THAT(output.out, HasSubstr("'shape': (4,)"));
}

// Descriptions of earlier releases may define the names `experts` and `expert_ids`.
TEST(AttentionExample, SkipsExpertsEvenIfItDefinesTheirNames) {
  const std::string edit =
      "s/^transa.*/&\\nparameter experts = 2\\nbuffer expert_ids = 4 * experts/";
  const ProcessResult output = run_edited_example("attention", edit, "--experts 0,1,4",
                                                  "run --m 2 --n 2 --k 2 --batch 4 --no-strict");
  EXPECT_THAT(output.out, HasSubstr("it takes no expert_ids"));
  EXPECT_EQ(output.get_last_line(), "1 passed, 0 failed, 2 skipped");
}

TEST(GroupedPlugin, ReceivesAllBatchFieldsFromVersion3) {
  const TemporaryDirectory directory;
  directory.write_text_file("p.c", R"(
#include <gemmcheck_plugin.h>
static int gemm(const gemmcheck_call* x) {
  const int is_right = x->batch == 4 && x->share == 2 && x->batch2 == 9 && x->share2 == 3 &&
                       x->a->stride2 == 2 && x->b->stride2 == 4 && x->c->stride2 == 7;
  return is_right ? 77 : 1;
}
const gemmcheck_plugin* gemmcheck_plugin_entry(void) {
  static const gemmcheck_plugin plugin = {VERSION, "p", "s", GEMMCHECK_GROUPS, gemm};
  return &plugin;
})");
  const auto run = [&](int version) {
    return directory
        .run_shell_command(fmt::format(
            R"(cc -shared -fPIC -DVERSION={} -DCL_TARGET_OPENCL_VERSION=120 -I "$SOURCE"/src/gemmcheck/include p.c -o p.so && )"
            "gemmcheck case --impl plugin:./p.so --no-shrink --m 1 --n 1 --k 1 --batch 4 --share 2 "
            "--batch2 9 --share2 3 --stridec2 7",
            version))
        .out;
  };
  EXPECT_THAT(run(3), HasSubstr("status 77"));
  EXPECT_THAT(run(2), HasSubstr("0 failed, 1 skipped"));
}

// A plugin that computes on the host, from mapped buffers or from host memory.
constexpr std::string_view kExpertsPlugin = R"(
#include <gemmcheck_plugin.h>
static void* map_buffer(const gemmcheck_call* x, cl_mem buffer, const void* host, cl_map_flags flags) {
  size_t size = 0;
  if (buffer == NULL) return (void*)host;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  return clEnqueueMapBuffer(x->queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, NULL);
}
static int gemm(const gemmcheck_call* x) {
  const cl_mem buffers[] = {x->a->buffer, x->b->buffer, x->c->buffer, x->expert_ids};
  float* a = map_buffer(x, buffers[0], x->a->host, CL_MAP_READ);
  float* b = map_buffer(x, buffers[1], x->b->host, CL_MAP_READ);
  float* c = map_buffer(x, buffers[2], x->c->host, CL_MAP_WRITE);
  cl_int* ids = map_buffer(x, buffers[3], x->host_expert_ids, CL_MAP_READ);
  if ((ids == NULL) != (x->experts == 0)) return 1;
  for (size_t p = 0; p < x->batch; ++p) {
    for (size_t i = 0; i < x->m; ++i) {
      const float* row = a + (ids ? ids[ID] : p) * x->a->stride + i * x->k;
      float sum = 0;
      for (size_t l = 0; l < x->k; ++l) sum += row[l] * b[p * x->b->stride + l];
      c[p * x->c->stride + i] = sum;
    }
  }
  void* pointers[] = {a, b, c, ids};
  for (int i = 0; i < 4; ++i) {
    if (buffers[i]) clEnqueueUnmapMemObject(x->queue, buffers[i], pointers[i], 0, NULL, NULL);
  }
  return x->queue ? clFinish(x->queue) : 0;
}
const char* gemmcheck_plugin_description(void) {
  return "layout = col\ntransa = t\ntransb = n\nalpha = 1\nbeta = 0\n"
         "plain = lda, ldb, ldc, offa, offb, offc\nrequire = n == 1 && m > 0 && k > 0\n";
}
const gemmcheck_plugin* gemmcheck_plugin_entry(void) {
  static const gemmcheck_plugin plugin = {VERSION, "p", "s", GEMMCHECK_BATCHES | GEMMCHECK_EXPERTS | FLAG, gemm};
  return &plugin;
})";

TEST(ExpertsPlugin, ReceivesTheIdsInDeviceAndHostMemoryFromVersion4) {
  const TemporaryDirectory directory;
  directory.write_text_file("p.c", std::string(kExpertsPlugin));
  const auto run = [&](const std::string& macros, const std::string& command) {
    return directory.run_shell_command(fmt::format(
        R"(export CPATH="$SOURCE"/src/gemmcheck/include IMPL="--impl plugin:./p.so --no-strict" && )"
        "cc -shared -fPIC -DCL_TARGET_OPENCL_VERSION=120 {} p.c -lOpenCL -o p.so && {}",
        macros, command));
  };
  const std::string single_case = "gemmcheck case $IMPL --m 2 --n 1 --k 3 --batch 3 --experts 4";
  const std::string reproduce =
      "rm -f r.c; " + single_case +
      " --no-shrink --reproducer r.c >/dev/null; cc r.c ./p.so -lOpenCL -lm && ./a.out";
  for (const std::string flag : {"0", "GEMMCHECK_HOST_MEMORY"}) {
    const std::string macros = "-DVERSION=4 -DFLAG=" + flag;
    expect_at_least_100_passes(run(macros + " -DID=p", "gemmcheck run $IMPL --max-size 16"));
    EXPECT_EQ(run(macros + " -DID=p", reproduce).status, 0) << flag;
    expect_failure(run(macros + " -DID=0", "gemmcheck run $IMPL --max-size 16 --fail-fast"),
                   "--batch 2 --experts 3");
    expect_failure(run(macros + " -DID=0", reproduce), "C[1][0, 0] is");
  }
  EXPECT_THAT(run("-DVERSION=3 -DFLAG=0 -DID=p", single_case).out,
              HasSubstr("0 failed, 1 skipped"));
}

TEST(LayerExample, Passes) {
  expect_at_least_100_passes(run_edited_example("layer", "", "", "run --max-size 100"));
}

TEST(LayerExample, ReducedPrecisionMustBeDeclared) {
  EXPECT_EQ(run_edited_example("layer", "/^accumulate/d", "--fail-fast").status, 1);
  const std::string wide_accumulator = "/^accumulate/d; s/sums = through_half/sums = /";
  expect_at_least_100_passes(run_edited_example("layer", wide_accumulator));
  EXPECT_EQ(run_edited_example("layer", wide_accumulator + "; /^inputs/d", "--fail-fast").status,
            1);
}

TEST(LayerExample, DiagnosesAWrongEpilogue) {
  const std::string single_case = "case --m 8 --n 8 --k 4";
  expect_failure(run_edited_example("layer", "s/vload4(x, bias)/bias[row]/", "", single_case),
                 "likely cause: the bias runs along m, and not n");
  expect_failure(
      run_edited_example("layer", "s/= vload4(x, bias)/= 0/; s/fmax(sums, 0)/& + vload4(x, bias)/",
                         "", single_case),
      "likely cause: the activation comes before the bias");
}

TEST(LayerExample, DetectsADroppedKIndexWithANarrowAccumulator) {
  expect_failure(run_edited_example("layer", "s/bias, c, n, k)/bias, c, n, k - 1)/", "",
                                    "case --m 1 --n 8 --k 400 --data exact"),
                 "FAILED (wrong)");
}

TEST(LayerExample, UnwrittenPixelsArePoisoned) {
  expect_failure(
      run_edited_example("layer", "s|global(n / 4, k)|global(n / 4, k - 1)|", "--fail-fast"),
      "FAILED (wrong)");
}

TEST(QuantisedExample, Passes) {
  expect_at_least_100_passes(run_edited_example("quantised", "", "", "run --max-size 100"));
}

TEST(QuantisedExample, ScalesVaryBetweenBlocks) {
  expect_failure(
      run_edited_example("quantised", "s|half\\*)block)|half*)(blocks + row * lda / 32 * 18))|"),
      "fails when k ");
}

TEST(QuantisedExample, ZeroAndSubnormalScalesAreRead) {
  const std::string scale = "vload_half(0, (__global const half\\*)block)";
  const std::string flush = "s/" + scale + "/(block[1] \\& 0x7C ? & : 0)/";
  expect_failure(run_edited_example("quantised", flush, "--fail-fast"), "--scale subnormal");
  expect_at_least_100_passes(run_edited_example("quantised", flush, "--subnormals flush"));
  expect_failure(run_edited_example("quantised", "s/" + scale + "/(& != 0 ? & : 1)/",
                                    "--fail-fast --data codes"),
                 "--data codes");
}

TEST(QuantisedExample, ScratchIsGuarded) {
  EXPECT_EQ(run_edited_example("quantised", "s/= 4 \\* m \\* k/& - 4/", "--fail-fast").status, 1);
}

const std::string kSmallTier = "run --max-size 200";

TEST(NibblesExample, Passes) {
  expect_at_least_100_passes(run_edited_example("nibbles", "", "", kSmallTier));
}

TEST(NibblesExample, DetectsAFaultInEachBlockField) {
  for (const char* edit : {"s/shifts.block./shifts[block \\& ~1]/",
                           "s/vload_half(block, scales)/fabs(&)/", "s/24, 28/28, 24/"}) {
    expect_failure(run_edited_example("nibbles", edit, "--fail-fast"), "FAILED (wrong)");
  }
}

// The example, modified to have exponent-only scales and no shifts.
TEST(NibblesExample, CoversTheExponentRange) {
  const auto run = [](const std::string& exponent, const std::string& filter = "") {
    return run_edited_example(
        "nibbles",
        "s/scale: h, shift: s/scale: e8m0, shift: u8/; s/ + shift)/)/; s/ + shifts.block.//; "
        "s/vload_half(block, scales)/ldexp(1.0f, " +
            exponent + " - 127)/; s/@/((global uchar*)scales)[block]/g",
        "--fail-fast --no-shrink " + filter);
  };
  expect_at_least_100_passes(run("@"));
  expect_failure(run("max((int)@, 100)", "--scale down"), "FAILED (wrong)");
  expect_failure(run("min((int)@, 150)", "--scale up"), "FAILED (wrong)");
  expect_failure(run("(@ == 0 ? 127 : @)", "--data real"), "FAILED (wrong)");
  expect_failure(run("(@ == 77 ? 78 : @)", "--data scales"), "the byte 77 in a.scale");
}

TEST(NibblesExample, TailPaddingIsReadableAndPoisoned) {
  const std::string single_case = "case --m 1 --n 1 --k 64 --device strict";
  EXPECT_EQ(run_edited_example("nibbles", "", "", single_case).status, 0);
  expect_failure(run_edited_example("nibbles", "s/slack b = 32/slack b = 31/", "", single_case),
                 "out-of-bounds");
  expect_failure(run_edited_example("nibbles", "s/= sum;/= sum + 0 * next.s0;/", "", single_case),
                 "NaN");
  expect_failure(
      run_edited_example("nibbles", "s/c.column.*/&((global float*)b)[k] = 0;/", "", single_case),
      "a write after B");
}

TEST(NibblesExample, PlanesAndViewsAreGuarded) {
  const std::string single_case = "case --m 2 --n 1 --k 64";
  expect_failure(
      run_edited_example("nibbles", "s/c.column.*/&((global float*)shifts)[row] = 9.5f;/", "",
                         single_case),
      "a write to a.shift");
  expect_failure(
      run_edited_example("nibbles", "s/c.column.*/&*c += 0 * read_imageui(codes, 16).x;/",
                         "--device strict", single_case),
      "image-range");
}

TEST(SlowNibblesExample, CustomFormatWorksInEveryCommand) {
  const TemporaryDirectory directory;
  const std::string kernel = " --impl kernel:nibbles.ini";
  directory.run_shell_command(R"(cp "$SOURCE"/docs/examples/nibbles.* .)");
  directory.write_text_file("shapes.csv", "m,n,k,type\n3,2,128,Nibbles:s:s\n");
  for (const char* command :
       {"run --cases shapes.csv", "case --type nibbles:s:s --m 3 --n 2 --k 64 --reproducer ok.c",
        "probe --max-size 64", "bench --rounds 1 --m 8 --n 8 --k 64", "fuzz --iterations 40"}) {
    const ProcessResult output =
        directory.run_shell_command(std::string("gemmcheck ") + command + kernel);
    EXPECT_EQ(output.status, 0) << output;
  }
  EXPECT_EQ(directory.run_shell_command("cc ok.c -lOpenCL -lm && ./a.out").status, 0);

  directory.run_shell_command("sed -i 's/step < k . 8/step < min(k, 128) >> 3/' nibbles.cl");
  expect_failure(
      directory.run_shell_command("gemmcheck run --max-size 200 --no-strict --journal j" + kernel),
      "fails when k ");
  directory.run_shell_command("gemmcheck case --m 3 --n 2 --k 192 --reproducer bug.c" + kernel);
  EXPECT_EQ(directory.run_shell_command("cc bug.c -lOpenCL -lm && ./a.out").status, 1);
  expect_failure(directory.run_shell_command("rm nibbles.* && gemmcheck report j"),
                 "--type nibbles:s:s");
}

TEST(NibblesExample, SavesBlocksAsBytes) {
  const ProcessResult output =
      run_edited_example("nibbles", "", "--save . && head -n1 raw_a.npy && wc -c <raw_a.npy",
                         "case --m 3 --n 1 --k 128 --lda +64");
  EXPECT_THAT(output.out, HasSubstr("'|u1', 'fortran_order': False, 'shape': (3, 76)"));
  EXPECT_EQ(output.get_last_line(), std::to_string(128 + 3 * 76));
}

TEST(BytesExample, Passes) {
  expect_at_least_100_passes(run_edited_example("bytes", "", "", kSmallTier));
  const ProcessResult fuzzed = run_edited_example("bytes", "", "", "fuzz --iterations 40");
  EXPECT_EQ(fuzzed.status, 0) << fuzzed;
}

TEST(BytesExample, QuantiserMustBeDeclaredAndProbeReportsIt) {
  EXPECT_EQ(run_edited_example("bytes", "/^inputs/d", "--fail-fast").status, 1);
  EXPECT_THAT(run_edited_example("bytes", "/^inputs/d", "", "probe --max-size 64").out,
              HasSubstr("to declare: --inputs q8_1\n"));
}

TEST(BytesExample, DetectsADivisionByTheScaleOfAZeroBlock) {
  expect_failure(
      run_program(R"(cp "$SOURCE"/docs/examples/bytes* . && )"
                  R"(sed -i 's|scale . sum)|scale * sum * (scale / scale))|' bytes_quantise.cl && )"
                  "gemmcheck run --impl kernel:bytes.ini --max-size 32 --no-strict --no-shrink"),
      "NaN or Inf in the result");
}

TEST(BytesExample, DetectsOneWrongCodeDespiteTheErrorBound) {
  expect_failure(run_edited_example("bytes", "s/x.16 + i./(& \\& ~(i == 7))/", "",
                                    "case --m 1 --n 1 --k 1024 --data real"),
                 "--data peaks");
}

TEST(BytesExample, CompileErrorReportsFileAndLine) {
  const ProcessResult output = run_program(
      R"(cp "$SOURCE"/docs/examples/bytes* . && sed -i 's/int sum/itn sum/' bytes_quantise.cl && )"
      "gemmcheck run --impl kernel:bytes.ini");
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, HasSubstr("bytes_quantise.cl:9:"));
}

TEST(Kernel, ReportsAnUnsupportedArgumentType) {
  EXPECT_THAT(
      run_edited_example("nibbles", "s/int k)/sampler_t k_)/; s/^  b += col/int k = 64; &/").err,
      HasSubstr("is `sampler_t k_`, and that type is not supported"));
}

// The driver is PoCL under another name, so that gemmcheck does not rely on PoCL's cache.
TEST(Kernel, IsCompiledOnceAcrossWorkerRestarts) {
  const ProcessResult output = run_program(
      R"(cp "$SOURCE"/docs/examples/strided.* . && sed -i 's/\*c = alpha/c[1L << 40] = alpha/' strided.cl && )"
      R"(LD_PRELOAD="$LIB"/libcounted_builds.so gemmcheck run --impl kernel:strided.ini --m 1..4 --n 4 --k 4 )"
      "--no-shrink --no-strict; cat builds");
  EXPECT_THAT(output.out, HasSubstr("0 passed, 4 failed"));
  // The program, and the probe that resolves its typedef.
  EXPECT_EQ(output.get_last_line(), "source source ") << output;
}

TEST(IntegerPlugin, Passes) {
  expect_at_least_100_passes(run_integer_plugin("", "--override step=16"));
}

TEST(IntegerKernel, DetectsTruncatedBiasAndC) {
  const TemporaryDirectory directory;
  directory.write_text_file("k.cl", R"(
kernel void mul(int m, int k, global const char* a, global const char* b, int beta, global int* c,
                global const int* bias) {
  const int row = get_global_id(0), column = get_global_id(1);
  int sum = CUT == 1 ? (int)(float)bias[row] : bias[row];
  for (int p = 0; p < k; ++p) sum += a[p * m + row] * b[column * k + p];
  c += column * m + row;
  *c = sum + (beta == 0 ? 0 : beta * (CUT == 2 ? *c << 4 >> 4 : *c));
})");
  directory.write_text_file(
      "k.ini",
      "source = k.cl\ntype = i8:i8:i32\nbias = m\nparameter cut = 0, 1, 2\n"
      "options = -DCUT={cut}\nlaunch = mul(m, k, a, b, beta, c, bias) global(m, n)");
  const std::string run = "gemmcheck run --max-size 64 --fail-fast --impl kernel:k.ini";
  expect_at_least_100_passes(directory.run_shell_command(run));
  expect_failure(directory.run_shell_command(run + " --override cut=1"), "--data wide");
  expect_failure(directory.run_shell_command(run + " --override cut=2"), "--data wide");
}

TEST(IntegerPlugin, DetectsAnOutOfBoundsReadWithoutNans) {
  const ProcessResult output = run_integer_plugin(
      R"(s/k % step == 0/k % 2 == 0 \&\& lda > k + 3 \&\& ldb > k + 3/)", "--placement roomy");
  expect_failure(output, "fails when k % 4 != 0\n");
  EXPECT_THAT(output.out, HasSubstr("likely cause: memory outside A or B is read"));
}

TEST(Conditions, SuggestedFlagsExcludeTheFailure) {
  const std::string run =
      R"(gemmcheck run --max-size 40 --impl kernel:"$SOURCE"/docs/examples/faulty.ini)";
  const TemporaryDirectory directory;
  const ProcessResult output =
      directory.run_shell_command(run + " --journal j && false || gemmcheck report j");
  EXPECT_THAT(output.out, HasSubstr("require = "));
  const auto get_suggestion = [&](const std::string& flag) {
    const std::size_t start = output.out.find(flag);
    return output.out.substr(start, output.out.find('\n', start) - start);
  };
  EXPECT_THAT(directory.run_shell_command("gemmcheck report j").out,
              HasSubstr(get_suggestion("fails when ")));
  expect_at_least_100_passes(directory.run_shell_command(run + " " + get_suggestion("--require ")));
  directory.write_text_file("known", get_suggestion("--when "));
  expect_at_least_100_passes(directory.run_shell_command(run + " --known-failures known"));
}

TEST(Conditions, NoneIsReportedIfNoPredicateMatches) {
  const ProcessResult output =
      run_edited_example("strided", "s/\\*c = alpha/*c = ((m * 7 + n * 3 + k) % 11 == 0) + alpha/");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, Not(HasSubstr("fails when")));
}

TEST(Kernel, ReportsACaseDependentDescriptionErrorOnce) {
  const std::pair<std::string, const char*> edits[] = {
      {"s/round_up(n, width)/n/", "strided.ini:9:107: for m = "},
      {"s/4 \\* offa/offa \\/ (k - 1)/", "strided.ini:9:24: in 'offa / (k - 1)', division by zero"},
      {"s/(int3)(m, n, k)/m/", "is `int3 sizes`, but is given `m`; it needs 3 numbers"}};
  for (const auto& [edit, message] : edits) {
    const ProcessResult output = run_edited_example("strided", edit, "--m 1..3 --n 5 --k 1,2");
    EXPECT_EQ(output.status, 2) << output;
    EXPECT_THAT(output.err, HasSubstr(message));
  }
}

TEST(Kernel, TierReportsDivisionByZeroUnlessExcluded) {
  const std::string edit = "s|bias, c, n, k)|bias, c, n, k + 0 / (k - 5))|";
  EXPECT_THAT(run_edited_example("layer", edit).err, HasSubstr("division by zero when k = 5"));
  expect_at_least_100_passes(run_edited_example("layer", edit, "--require 'k != 5'"));
}

TEST(Kernel, PlansRespectTheRangeOfANarrowArgument) {
  expect_at_least_100_passes(run_edited_example(
      "strided", "s/int ldc/image_ld ldc/; s/^typedef float/typedef uchar image_ld; &/", "",
      "run --max-size 300"));
}

TEST(Bench, TimesKernelsOfDifferentLayoutsOnOneProblem) {
  const ProcessResult output = run_edited_example("strided", "", "--impl kernel:tiled.ini",
                                                  "bench --rounds 1 --m 32 --n 48 --k 16");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, Not(HasSubstr("not supported")));
}

}  // namespace
}  // namespace gemmcheck::test
