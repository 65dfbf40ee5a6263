#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

TEST(SlowProbeCommand, ReportsClgemmArithmeticAsJson) {
  const ProcessResult output = run_program(
      "gemmcheck probe --type h --m 9 --n 8 --k 7 --max-size 2 --layout col --transa n --transb n "
      "--json");
  ASSERT_EQ(output.status, 0) << output;
  const nlohmann::json half = nlohmann::json::parse(output.out)["types"][0];
  EXPECT_EQ(half["flags"], "");
  EXPECT_EQ(half["sizes"][0]["k"], 7);
  EXPECT_EQ(half["sizes"][0]["findings"]["bits_of_a"], 11);
  EXPECT_EQ(half["sizes"][0]["findings"]["bits_of_sums"], 24);
}

// Runs `command`, which ends with the arguments of `probe`, and checks its findings of a matrix
// unit.
void expect_matrix_unit(const std::string& command, int products_per_block, int extra_bits,
                        const std::string& rounding) {
  const ProcessResult output = run_program(command + " --json");
  ASSERT_EQ(output.status, 0) << output;
  const nlohmann::json type = nlohmann::json::parse(output.out)["types"][0];
  const nlohmann::json& findings = type["sizes"][0]["findings"];
  EXPECT_EQ(findings["products_per_block"], products_per_block) << command;
  EXPECT_EQ(findings["extra_alignment_bits"], extra_bits) << command;
  EXPECT_EQ(findings["alignment_rounding"], rounding) << command;
  EXPECT_EQ(type["flags"], "") << output;
}

TEST(ProbeCommand, MeasuresTheMatrixUnitsOfTheStrictDevices) {
  const std::string probe = R"(gemmcheck probe --impl kernel:"$SOURCE"/docs/examples/)";
  expect_matrix_unit(probe + "mma.ini --device strict:nvidia --max-size 8", 8, 1, "toward zero");
  expect_matrix_unit(probe + "dpas.ini --device strict:arc --max-size 32", 2, 4, "downward");
}

TEST(ProbeCommand, MeasuresModelsOfVoltaAmpereAndHopper) {
  for (const auto& [products_per_block, extra_bits] : {std::pair(4, 0), {8, 1}, {16, 2}}) {
    expect_matrix_unit(
        fmt::format(
            R"(cp "$SOURCE"/test/gemmcheck/probe/aligned_sums.* . && )"
            "echo 'options = -DBLOCK={} -DBITS={}' >>aligned_sums.ini && "
            "gemmcheck probe --impl kernel:aligned_sums.ini --m 4 --n 4 --k 32 --max-size 4",
            products_per_block, 23 + extra_bits),
        products_per_block, extra_bits, "toward zero");
  }
}

TEST(ProbeCommand, PrintsTheDeclarationUnderWhichShortPasses) {
  const TemporaryDirectory directory;
  directory.write_text_file(
      "k.ini", "source = k.cl\nkernel = k\narguments = m, n, k, a, b, c\nwork-group = 1, 1\n");
  directory.write_text_file("k.cl", R"(
    float narrow(float x, int k) { return k < 100 ? x : as_float(as_uint(x) & 0xFFFFE000); }
    kernel void k(int m, int n, int k, global float* a, global float* b, global float* c) {
      float sum = 0;
      for (int p = 0; p < k; ++p) sum += narrow(a[p * m + get_global_id(0)], k) * b[get_global_id(1) * k + p];
      c[get_global_id(1) * m + get_global_id(0)] = sum;
    })");
  const ProcessResult probed = directory.run_shell_command(
      "gemmcheck probe --impl kernel:k.ini --m 8 --n 8 --k 128 --max-size 20");
  EXPECT_EQ(probed.status, 0) << probed;
  EXPECT_THAT(probed.out, testing::ContainsRegex("bits of A +11\n  bits of B +24\n"));
  EXPECT_THAT(probed.out, HasSubstr("to declare: --inputs tf32 --rounding toward-zero\n"));
  EXPECT_THAT(probed.out, testing::Not(testing::ContainsRegex("per block|align")));
  const std::string run =
      "gemmcheck run --impl kernel:k.ini --m 1..9 --n 8 --k 128 --data real,wide,exact --no-shrink";
  EXPECT_EQ(directory.run_shell_command(run).status, 1);
  EXPECT_EQ(directory.run_shell_command(run + " --inputs tf32").status, 0);
  const std::string rounding_run =
      "gemmcheck run --impl kernel:k.ini --m 9 --n 8 --k 128 --data round-a --inputs tf32";
  EXPECT_THAT(directory.run_shell_command(rounding_run).out,
              HasSubstr("declare rounding = toward-zero"));
  EXPECT_EQ(directory.run_shell_command(rounding_run + " --rounding toward-zero").status, 0);
}

// The output of `probe` for a kernel that computes each term and its result by these expressions.
std::string probe_kernel(const std::string& keys, const std::string& a_type,
                         const std::string& k_index, const std::string& result = "sum") {
  const TemporaryDirectory directory;
  directory.write_text_file("k.ini",
                            "source = k.cl\nlaunch = k(m, n, k, a, b, c) global(m, n)\n"
                            "layout = row\ntransb = t\n" +
                                keys);
  directory.write_text_file("k.cl", fmt::format(R"(
    float cut(float x) {{ return isfinite(x) ? as_float(as_uint(x) & 0xFFFF0000) : x; }}
    float flush(float x) {{ return fabs(x) < 0x1p-14f ? 0 : x; }}
    kernel void k(int m, int n, int k, global {}* a, global float* b, global float* c) {{
      float sum = 0;
      for (int p = 0; p < k; ++p) {{
        const int at = get_global_id(0) * k + p;
        sum += {} * b[get_global_id(1) * k + p];
      }}
      c[get_global_id(0) * n + get_global_id(1)] = {};
    }})",
                                                a_type, k_index, result));
  return directory
      .run_shell_command("gemmcheck probe --impl kernel:k.ini --m 8 --n 8 --k 32 --max-size 32")
      .out;
}

TEST(SlowProbeCommand, RelaxesDeclarationForFailingCases) {
  EXPECT_THAT(probe_kernel("", "float", "a[at]", "k < 32 ? cut(sum) : sum"),
              HasSubstr("next line\n  to declare: --accumulate bf16\n"));
}

TEST(ProbeCommand, ReportsUndeclarableBehaviour) {
  EXPECT_THAT(probe_kernel("", "float", "a[at]", "k < 32 ? 2 * sum : sum"),
              HasSubstr("to declare: no key would help\n  no declaration covers this"));
}

TEST(SlowProbeCommand, FindsFlushedHalvesAndScales) {
  const auto expect_flush_detected = [](const char* type, const char* a_type,
                                        const std::string& half,
                                        const std::string& quantised_factor) {
    EXPECT_THAT(probe_kernel(type, a_type, half + quantised_factor),
                HasSubstr("to declare: nothing\n"));
    EXPECT_THAT(
        probe_kernel(type, a_type, "flush(" + half + ")" + quantised_factor),
        testing::ContainsRegex("subnormal halves +are lost.*declare: --subnormals flush\n"));
  };
  expect_flush_detected("type = h:s:s", "half", "vload_half(at, a)", "");
  const std::string scale = "vload_half(0, (global half*)(a + at / 32 * {}))";
  expect_flush_detected("type = q8_0:s:s", "char", fmt::format(fmt::runtime(scale), 34),
                        "* a[at / 32 * 34 + 2 + at % 32]");
  expect_flush_detected("type = q4_0:s:s", "uchar", fmt::format(fmt::runtime(scale), 18),
                        "* ((a[at / 32 * 18 + 2 + at % 16] >> at % 32 / 16 * 4 & 15) - 8)");
}

TEST(ProbeCommand, ReportsNoPropertiesForFaultyGemm) {
  for (const auto& [mode, message] :
       {std::pair{"never", "crash"}, {"wrong", "wrong result for a product of +1 and -1 values"}}) {
    const ProcessResult output = run_program(fmt::format(
        "PLUGIN_FAULT={} gemmcheck probe --m 5 --n 5 --k 7{}", mode, kFaultyPluginFlag));
    EXPECT_EQ(output.status, 1) << output;
    EXPECT_THAT(output.out, HasSubstr(message));
  }
  EXPECT_EQ(run_program("gemmcheck probe --type bf16" + kFaultyPluginFlag).status, 3);
  EXPECT_THAT(run_program("gemmcheck probe --m 4").err,
              HasSubstr("requires --m, --n, and --k of at least"));
}

}  // namespace
}  // namespace gemmcheck::test
