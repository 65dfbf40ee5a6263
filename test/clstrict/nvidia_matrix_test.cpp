// mma.sync and wmma: their layouts and their arithmetic.
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <random>

#include "matrix_host.hpp"

namespace clstrict_test {
namespace {

int get_elements_per_register(const std::string& type) {
  const int bit_count =
      type.starts_with('e') ? 8 : std::stoi(type.substr(type.find_first_of("13468")));
  return std::max(32 / bit_count, 1);
}

// Declares the array `name`, and returns its asm operands.
std::string declare_registers(std::string& body, const std::string& name, const std::string& type,
                              int count, const std::string& modifier) {
  const bool is_double = type == "f64";
  body += fmt::format("{} {}[{}];\n", is_double ? "double" : "uint", name, count);
  return repeat_pattern(fmt::format("\"{}{}\"({}[#])", modifier, is_double ? 'd' : 'r', name),
                        count);
}

// The accumulators are the first operands, and are updated in place.
std::string format_register_lists(int a_count, int b_count, int c_count) {
  return fmt::format("{{{0}}}, {{{1}}}, {{{2}}}, {{{0}}}", repeat_pattern("%#", c_count),
                     repeat_pattern("%#", a_count, c_count),
                     repeat_pattern("%#", b_count, c_count + a_count));
}

// In the PTX manual, g is groupID and t is threadID_in_group.
MatrixKernel make_mma_kernel(int m, int k, const std::string& a_type, const std::string& b_type,
                             const std::string& c_type, const std::string& modifier = "") {
  const std::string name = fmt::format("mma.sync.aligned.m{}n8k{}.row.col{}.{}.{}.{}.{}", m, k,
                                       modifier, c_type, a_type, b_type, c_type);
  const int run = get_elements_per_register(a_type), c_run = get_elements_per_register(c_type);
  const int a_count = m * k / 32 / run, b_count = k / 4 / run, c_count = m / 4 / c_run;
  std::string body = "const int g = lane / 4, t = lane % 4;\n";
  const std::string a = declare_registers(body, "x", a_type, a_count, "");
  const std::string b = declare_registers(body, "y", b_type, b_count, "");
  const std::string c = declare_registers(body, "z", c_type, c_count, "+");
  body += fmt::format(R"(
    for (int i = 0; i < {0}; ++i) x[i] = pack_{3}(a + (g + i % 2 * 8) * K + (i / 2 * 4 + t) * {6}, 1);
    for (int i = 0; i < {1}; ++i) y[i] = pack_{4}(b + (i * 4 + t) * {6} * N + g, N);
    for (int i = 0; i < M / 4; i += {7}) z[i / {7}] = pack_{5}(c + (g + i / 2 * 8) * N + 2 * t + i % 2, 1);
    asm("{8} {2};" : {9} : {10}, {11});
    for (int i = 0; i < M / 4; ++i) d[(g + i / 2 * 8) * N + 2 * t + i % 2] = unpack_{5}(z[i / {7}], i % {7});)",
                      a_count, b_count, format_register_lists(a_count, b_count, c_count), a_type,
                      b_type, c_type, run, c_run, name, c, a, b);
  return {name, m, 8, k, body};
}

// A and B are packed into local memory in `layout`, and so is C. D is stored there row by row.
MatrixKernel make_wmma_kernel(int m, int n, int k, const std::string& type,
                              const std::string& c_type, const std::string& layout) {
  const std::string shape = fmt::format("m{}n{}k{}", m, n, k);
  std::string body;
  int counts[3] = {};
  std::string operands[3];
  for (int index = 0; index < 3; ++index) {
    const int rows = index == 1 ? k : m, columns = index == 0 ? k : n;
    const std::string& element = index == 2 ? c_type : type;
    const int run = get_elements_per_register(element);
    counts[index] = index < 2 && type == "f16" ? 8 : rows * columns / 32 / run;
    operands[index] =
        declare_registers(body, fmt::format("f{}", index), element, counts[index], "+");
    body += fmt::format(R"(
      for (int i = lane * {0}; i < {1} * {2}; i += 32 * {0}) ((local {3}*)scratch[{4}])[i / {0}] =
        {5} ? pack_{6}({7} + i, 1) : pack_{6}({7} + i % {1} * {2} + i / {1}, {2});
      barrier(CLK_LOCAL_MEM_FENCE);
      asm("wmma.load.{7}.sync.aligned.{8}.{9}.shared.{6} {{{10}}}, [%{11}];" : {12} : "l"(scratch[{4}]));
      )",
                        run, rows, columns, element == "f64" ? "double" : "uint", index,
                        layout == "row", element, "abc"[index], layout, shape,
                        repeat_pattern("%#", counts[index]), counts[index], operands[index]);
  }
  const std::string name =
      fmt::format("wmma.mma.sync.aligned.{0}.{0}.{1}.{2}{3}.{2}", layout, shape, c_type,
                  type == "f16" ? "" : fmt::format(".{0}.{0}", type));
  body += fmt::format(R"(
    asm("{0} {1};" : {2}, {3}, {4});
    barrier(CLK_LOCAL_MEM_FENCE);
    asm("wmma.store.d.sync.aligned.row.{5}.{6} [%{7}], {{{8}}}, %{9};" : {2} : "l"(scratch[2]), "r"(N));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; i < M * N; i += 32) d[i] = unpack_{6}(((local {10}*)scratch[2])[i / {11}], i % {11});)",
                      name, format_register_lists(counts[0], counts[1], counts[2]), operands[2],
                      operands[0], operands[1], shape, c_type, counts[2],
                      repeat_pattern("%#", counts[2]), counts[2] + 1,
                      c_type == "f64" ? "double" : "uint", get_elements_per_register(c_type));
  return {name, m, n, k, body};
}

TEST(NvidiaMatrix, MmaHasTheLayoutsOfTheManual) {
  MatrixProgram(
      "strict:nvidia", 32,
      {make_mma_kernel(16, 8, "f16", "f16", "f16"), make_mma_kernel(16, 16, "f16", "f16", "f32"),
       make_mma_kernel(16, 8, "bf16", "bf16", "f32"), make_mma_kernel(16, 4, "tf32", "tf32", "f32"),
       make_mma_kernel(16, 8, "tf32", "tf32", "f32"), make_mma_kernel(8, 4, "f64", "f64", "f64"),
       make_mma_kernel(16, 16, "f64", "f64", "f64"), make_mma_kernel(8, 16, "s8", "s8", "s32"),
       make_mma_kernel(16, 32, "u8", "s8", "s32"), make_mma_kernel(16, 64, "s4", "u4", "s32"),
       make_mma_kernel(16, 32, "e4m3", "e5m2", "f32")})
      .expect_exact_products();
}

TEST(NvidiaMatrix, WmmaLoadsMultipliesAndStoresEachShape) {
  MatrixProgram("strict:nvidia", 32,
                {make_wmma_kernel(16, 16, 16, "f16", "f32", "row"),
                 make_wmma_kernel(16, 16, 16, "f16", "f16", "col"),
                 make_wmma_kernel(32, 8, 16, "f16", "f16", "row"),
                 make_wmma_kernel(8, 32, 16, "f16", "f32", "col"),
                 make_wmma_kernel(32, 8, 16, "bf16", "f32", "col"),
                 make_wmma_kernel(8, 32, 16, "s8", "s32", "row"),
                 make_wmma_kernel(16, 16, 8, "tf32", "f32", "col"),
                 make_wmma_kernel(8, 8, 4, "f64", "f64", "row")})
      .expect_exact_products();
}

class NvidiaArithmetic : public testing::Test {
 protected:
  enum KernelIndex : std::uint8_t {
    kHalf,
    kHalfSum,
    kBfloat,
    kTf32,
    kFp8,
    kBytes,
    kSaturatedBytes
  };

  static const MatrixProgram& get_program() {
    static const auto* const program = new MatrixProgram(
        "strict:nvidia", 32,
        {make_mma_kernel(16, 16, "f16", "f16", "f32"), make_mma_kernel(16, 16, "f16", "f16", "f16"),
         make_mma_kernel(16, 16, "bf16", "bf16", "f32"),
         make_mma_kernel(16, 8, "tf32", "tf32", "f32"),
         make_mma_kernel(16, 32, "e4m3", "e5m2", "f32"), make_mma_kernel(8, 16, "s8", "u8", "s32"),
         make_mma_kernel(8, 16, "s8", "u8", "s32", ".satfinite")});
    return *program;
  }

  static float compute_dot(KernelIndex kernel, const std::vector<float>& row,
                           const std::vector<float>& column, float accumulator) {
    return get_program().compute_dot_product(kernel, row, column, accumulator);
  }
};

TEST_F(NvidiaArithmetic, KeepsOneExtraBitAndTruncates) {
  EXPECT_EQ(compute_dot(kBfloat, {0x1p-24, 0x1p-24}, {1, 1}, 1), 1 + 0x1p-23F);
  EXPECT_EQ(compute_dot(kBfloat, std::vector(4, 0x1p-25F), {1, 1, 1, 1}, 1), 1);
  EXPECT_EQ(compute_dot(kBfloat, {0x1.8p-23}, {-1}, -1), -1 - 0x1p-23F);
  EXPECT_EQ(compute_dot(kBfloat, {0x1p-30}, {-1}, 1), 1);
}

TEST_F(NvidiaArithmetic, RoundsAfterEachBlockOfEightProducts) {
  const std::vector ones(16, 1.0F);
  EXPECT_EQ(compute_dot(kHalf, {0x1p-24, 0, 0, 0, 0, 0, 0, 0x1p-24}, ones, 1), 1 + 0x1p-23F);
  EXPECT_EQ(compute_dot(kHalf, {0x1p-24, 0, 0, 0, 0, 0, 0, 0, 0x1p-24}, ones, 1), 1);
}

TEST_F(NvidiaArithmetic, AlignsASubnormalHalfAsTheSmallestNormalOne) {
  EXPECT_EQ(compute_dot(kHalf, {0x1p-24}, {1}, 0x1p-38), 0x1p-24F + 0x1p-38F);
  EXPECT_EQ(compute_dot(kHalf, {0x1p-24}, {1}, 0x1p-39), 0x1p-24F);
}

TEST_F(NvidiaArithmetic, RoundsAHalfAccumulatorToNearest) {
  EXPECT_EQ(compute_dot(kHalfSum, {0x1.8p-11}, {1}, 1), 1 + 0x1p-10F);
  EXPECT_EQ(compute_dot(kHalfSum, {0x1p-11}, {1}, 1), 1);
  EXPECT_EQ(compute_dot(kHalfSum, {16}, {1}, 65504), INFINITY);
}

TEST_F(NvidiaArithmetic, TruncatesTf32InputsAndFp8Sums) {
  EXPECT_EQ(compute_dot(kTf32, {1 + 0x1.Fp-10}, {1}, 0), 1 + 0x1p-10F);
  EXPECT_EQ(compute_dot(kFp8, {-448}, {1}, 0x1p-5 + 0x1p-6), -448 + 0x1p-5F);
}

TEST_F(NvidiaArithmetic, PropagatesInfinitiesAndNans) {
  EXPECT_EQ(compute_dot(kHalf, {INFINITY, 1}, {-1, 1}, 1), -INFINITY);
  EXPECT_THAT(compute_dot(kHalf, {INFINITY}, {0}, 1), testing::IsNan());
  EXPECT_THAT(compute_dot(kHalf, {INFINITY}, {1}, -INFINITY), testing::IsNan());
  EXPECT_EQ(compute_dot(kBfloat, {0x1p100, 0x1p100}, {0x1p100, -0x1p100}, 0), 0);
  EXPECT_EQ(compute_dot(kBfloat, {0x1p100}, {0x1p100}, 0), INFINITY);
}

TEST_F(NvidiaArithmetic, IntegersWrapOrSaturate) {
  EXPECT_EQ(compute_dot(kBytes, {-128}, {255}, 0), -32640);
  EXPECT_EQ(compute_dot(kBytes, {-128}, {2}, -0x1p31), 0x1p31F - 256);
  EXPECT_EQ(compute_dot(kSaturatedBytes, {-128}, {2}, -0x1p31), -0x1p31F);
}

// One block of normal numbers, in integer arithmetic.
float add_ampere_block(const float* row, const float* column, std::size_t column_step,
                       float accumulator) {
  int exponent = accumulator == 0 ? INT_MIN : std::ilogb(accumulator);
  for (std::size_t index = 0; index < 8; ++index) {
    exponent = std::max(exponent, std::ilogb(row[index]) + std::ilogb(column[index * column_step]));
  }
  auto sum = static_cast<std::int64_t>(std::ldexp(accumulator, 24 - exponent));
  for (std::size_t index = 0; index < 8; ++index) {
    sum += static_cast<std::int64_t>(
        std::ldexp(row[index] * column[index * column_step], 24 - exponent));
  }
  for (; std::abs(sum) >= 1 << 24; sum /= 2) {
    ++exponent;
  }
  return std::ldexp(static_cast<float>(sum), exponent - 24);
}

TEST_F(NvidiaArithmetic, MatchesAnIntegerModelOnSeededHalves) {
  std::mt19937 generator(1);
  const auto make_matrix = [&](std::size_t size) {
    std::vector<float> values(size);
    for (float& value : values) {
      value = static_cast<float>(1024 + generator() % 1024);
      value = std::ldexp(value, static_cast<int>(generator() % 12) - 16);
      value *= generator() % 2 == 0 ? 1.0F : -1.0F;
    }
    return values;
  };
  for (int trial = 0; trial < 20; ++trial) {
    const MatrixOperands operands{make_matrix(256), make_matrix(128), make_matrix(128)};
    std::vector<float> expected = operands.c;
    for (std::size_t element = 0; element < expected.size(); ++element) {
      for (const std::size_t first : {0, 8}) {
        expected[element] =
            add_ampere_block(&operands.a[element / 8 * 16 + first],
                             &operands.b[first * 8 + element % 8], 8, expected[element]);
      }
    }
    EXPECT_EQ(get_program().multiply_matrices(kHalf, operands), expected);
  }
}

}  // namespace
}  // namespace clstrict_test
