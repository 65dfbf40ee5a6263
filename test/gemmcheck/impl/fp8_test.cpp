// Kernels on 8-bit floats pass SHORT, and fail it with a fault in the decoding of a few codes.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

constexpr const char* kFp8Source = R"(
float decode_finite(uchar code, int fraction_bits, int bias) {
  const int exponent = (code & 127) >> fraction_bits, fraction = code & ((1 << fraction_bits) - 1);
  const int significand = fraction + (exponent == 0 ? 0 : 1 << fraction_bits);
  return significand * as_float((max(exponent, 1) - bias - fraction_bits + 127) << 23);
}
float decode_e4m3(uchar code) {
  const float magnitude = (code & 127) == 127 ? NAN : decode_finite(code, 3, 7);
  return code & 128 ? -magnitude : magnitude;
}
float decode_e5m2(uchar code) {
  const float magnitude =
      (code & 127) > 124 ? NAN : (code & 127) == 124 ? INFINITY : decode_finite(code, 2, 15);
  return code & 128 ? -magnitude : magnitude;
}
kernel void gemm(int m, int k, global const uchar* a, int lda, global const uchar* b,
                 global float* c) {
  const int row = get_global_id(0), column = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += decode_e4m3(a[i * lda + row]) * decode_e5m2(b[column * k + i]);
  c[column * m + row] = sum;
})";

class Fp8Kernel : public testing::Test {
 protected:
  Fp8Kernel() {
    directory_.write_text_file("k.cl", kFp8Source);
    directory_.write_text_file("k.ini",
                               "source = k.cl\ntype = e4m3:e5m2:s\n"
                               "launch = gemm(m, k, a, lda, b, c) global(m, n) group(1, 1)\n");
  }

  // Runs SHORT on a copy of the kernel to which the sed script `edit` is applied.
  ProcessResult run_edited_kernel(const std::string& edit, const std::string& flags = "") const {
    return directory_.run_shell_command(
        fmt::format("mkdir -p copy && cp k.* copy && sed -i '{}' copy/k.* && gemmcheck run --impl "
                    "kernel:copy/k.ini --max-size 32 --no-strict --fail-fast --no-shrink {}",
                    edit, flags));
  }

  TemporaryDirectory directory_;
};

constexpr const char* kFlushSubnormals =
    "s/return significand/return (exponent != 0) * significand/";

TEST_F(Fp8Kernel, PassesShort) {
  const ProcessResult output = run_edited_kernel("");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.get_last_line(), MatchesRegex("[0-9]{3,} passed, 0 failed, 0 skipped"));
}

TEST_F(Fp8Kernel, FailsShortWithEachDecodingFault) {
  for (const char* const edit : {
           kFlushSubnormals,
           "s/code, 3, 7/code, 3, 8/",                                   // a wrong bias
           "s/== 127 ?/>= 126 ?/",                                       // 448 as NaN
           "s/(code & 127) == 127/code == 127/",                         // the negative NaN as -480
           "s/INFINITY/57344/",                                          // a saturated Inf
           "s/INFINITY/NAN/",                                            // Inf as NaN
           "s/> 124 ?/> 124 || code == 0x81 ?/",                         // one subnormal of e5m2
           R"(s/a\[i \* lda + row]/i == 7 \&\& & == 0x7E ? 0x7D : &/)",  // at one k index
       }) {
    const ProcessResult output = run_edited_kernel(edit);
    EXPECT_EQ(output.status, 1) << edit << output;
    EXPECT_THAT(output.out, HasSubstr("wrong")) << edit;
  }
}

TEST_F(Fp8Kernel, NamesTheMisreadCodeAndAnOutOfBoundsRead) {
  const ProcessResult misread = run_edited_kernel("s/== 127 ?/>= 126 ?/");
  EXPECT_THAT(misread.out, HasSubstr("the first has the byte 126 in a"));
  EXPECT_THAT(misread.out, testing::Not(HasSubstr("likely cause")));
  const ProcessResult overread = directory_.run_shell_command(
      "sed -i 's/= sum;/= sum + 0 * decode_e4m3(a[m]);/' k.cl && "
      "gemmcheck case --impl kernel:k.ini --m 3 --n 2 --k 3 --lda +1");
  EXPECT_THAT(overread.out, testing::ContainsRegex("likely cause: .*outside")) << overread;
}

TEST_F(Fp8Kernel, HasItsTypeInferredByInit) {
  const ProcessResult output = directory_.run_shell_command(
      "rm k.ini && sed -i 's/decode_e4m3(a/decode_e5m2(a/' k.cl && gemmcheck init k.cl "
      "--no-strict");
  EXPECT_THAT(directory_.read_text_file("k.ini"), HasSubstr("type = e5m2:e5m2:s\n")) << output;
}

TEST_F(Fp8Kernel, MayFlushSubnormalsIfDeclared) {
  const ProcessResult output = run_edited_kernel(kFlushSubnormals, "--subnormals flush");
  EXPECT_EQ(output.status, 0) << output;
}

TEST_F(Fp8Kernel, RejectsInfinityInE4m3AndAnFp8Result) {
  const ProcessResult infinity = directory_.run_shell_command(
      "gemmcheck case --impl kernel:k.ini --m 2 --n 2 --k 2 --special inf-a");
  EXPECT_THAT(infinity.out + infinity.err, HasSubstr("e4m3 has no Inf"));
  const ProcessResult result = directory_.run_shell_command("gemmcheck list --type e5m2");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("only A or B can be an 8-bit float, as in e5m2:e5m2:s"));
}

// This definition has no NaN, and its values are 512 times those of the built-in format.
TEST_F(Fp8Kernel, UsesTheDefinitionOfItsOwnDescription) {
  const ProcessResult output = directory_.run_shell_command(
      "sed -i 's/(code & 127) == 127 ? NAN :/512 */' k.cl && "
      "echo 'format e4m3 = block(1) fields(q: u8) value((1 - 2 * (q >> 7)) * "
      "(((q & 7) + 8 * min(q >> 3 & 15, 1)) << max((q >> 3 & 15) - 1, 0)))' >>k.ini && "
      "gemmcheck case --type e4m3:e5m2:s --data codes --m 40 --n 3 --k 9 --impl kernel:k.ini");
  EXPECT_EQ(output.status, 0) << output;
}

}  // namespace
}  // namespace gemmcheck::test
