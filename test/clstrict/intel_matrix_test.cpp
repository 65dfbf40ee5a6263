// Intel's matrix multiply-accumulate and 2D block I/O.
#include <fmt/core.h>
#include <cmath>
#include <numeric>

#include "finding_cases.hpp"
#include "matrix_host.hpp"

namespace clstrict_test {
namespace {

// A row of A is spread over the lanes, but two rows of tf32 are. A lane has a column of B and of C.
MatrixKernel make_mad_kernel(int m, int n, const std::string& a_type, const std::string& b_type) {
  const bool is_tf32 = a_type == "tf32", is_float = is_tf32 || a_type.ends_with("f16");
  const int k = is_tf32 ? 8 : is_float ? 16 : a_type.ends_with('8') ? 32 : 64;
  const auto get_vector_type = [](const std::string& scalar, const std::string& type, int size) {
    return fmt::format("{}{}{}", type.starts_with('u') ? "u" : "", scalar,
                       size > 1 ? std::to_string(size) : "");
  };
  std::string name = fmt::format("{}_{}_matrix_mad_k{}", a_type, b_type, k);
  std::ranges::replace(name, 's', 'i');
  const std::string a_scalar = is_tf32 ? "float" : n == 8 ? "int" : "short";
  const int a_size = is_tf32 ? (m + 1) / 2 : m;
  const std::string c_scalar = is_float ? "float" : "int";
  return {name, m, n, k,
          fmt::format(
              R"(
    {0} x; {1} y; {2} z;
    for (int i = 0; i < {3}; ++i) {{
      const int offset = (i * N + lane) * {4};
      ((private {5}*)&x)[i] = {6};
    }}
    for (int i = 0; i < 8; ++i) ((private uint*)&y)[i] = pack_{7}(b + i * K / 8 * N + lane, N);
    for (int i = 0; i < M; ++i) ((private {8}*)&z)[i] = c[i * N + lane];
    z = intel_sub_group_{9}(x, y, z);
    for (int i = 0; i < M; ++i) d[i * N + lane] = ((private {8}*)&z)[i];)",
              get_vector_type(a_scalar, a_type, a_size),
              get_vector_type(is_tf32 ? "float" : "int", b_type, 8),
              get_vector_type(c_scalar, "", m), a_size, std::max(k / n, 1), a_scalar,
              is_tf32  ? "offset < M * K ? a[offset] : NAN"
              : n == 8 ? fmt::format("pack_{}(a + offset, 1)", a_type)
                       : fmt::format("pack_{}(a + offset - lane % 2 * K / N, 1) >> lane % 2 * 16",
                                     a_type),
              b_type, c_scalar, name)};
}

TEST(IntelMatrix, HasTheLayoutsOfTheSpecificationInSubGroupsOf8) {
  MatrixProgram("strict:arc-a", 8,
                {make_mad_kernel(8, 8, "f16", "f16"), make_mad_kernel(1, 8, "bf16", "bf16"),
                 make_mad_kernel(2, 8, "u8", "s8"), make_mad_kernel(4, 8, "s4", "u4")})
      .expect_exact_products();
}

class IntelMatrix16 : public testing::Test {
 protected:
  enum KernelIndex : std::uint8_t { kBfloat, kHalf, kTf32, kBytes };

  static const MatrixProgram& get_program() {
    static const auto* const program = new MatrixProgram(
        "strict:arc", 16,
        {make_mad_kernel(8, 16, "bf16", "bf16"), make_mad_kernel(2, 16, "f16", "f16"),
         make_mad_kernel(8, 16, "tf32", "tf32"), make_mad_kernel(4, 16, "s8", "u8"),
         make_mad_kernel(1, 16, "tf32", "tf32"), make_mad_kernel(1, 16, "u4", "s4")});
    return *program;
  }

  // Adds `terms`, each multiplied by `factor`, to `accumulator`.
  static float add_terms(KernelIndex kernel, float accumulator, const std::vector<float>& terms,
                         float factor = 1) {
    return get_program().compute_dot_product(kernel, terms, std::vector(terms.size(), factor),
                                             accumulator);
  }
};

TEST_F(IntelMatrix16, HasTheLayoutsOfTheSpecification) {
  get_program().expect_exact_products();
  EXPECT_EQ(add_terms(kBytes, 0, {-128}, 255), -32640);
}

TEST_F(IntelMatrix16, RoundsEachPairOfProductsToNearestInTwoChains) {
  constexpr float kHalfUlp = 0x1p-24;
  EXPECT_EQ(add_terms(kBfloat, 1, {1.5 * kHalfUlp}), 1 + 2 * kHalfUlp);
  EXPECT_EQ(add_terms(kBfloat, 1, {kHalfUlp, kHalfUlp}), 1 + 2 * kHalfUlp);
  EXPECT_EQ(add_terms(kBfloat, 1, {0, kHalfUlp, kHalfUlp}), 1);
  EXPECT_EQ(add_terms(kBfloat, 1, {kHalfUlp, 0, 0, 0, kHalfUlp}), 1);
  EXPECT_EQ(add_terms(kBfloat, 1, {0, 0, kHalfUlp, 0, 0, 0, kHalfUlp}), 1 + 2 * kHalfUlp);
  EXPECT_EQ(add_terms(kTf32, 1, {kHalfUlp, kHalfUlp}), 1);
  EXPECT_EQ(add_terms(kTf32, 1, {0, kHalfUlp, 0, kHalfUlp}), 1 + 2 * kHalfUlp);
}

TEST_F(IntelMatrix16, AlignsTermsDownward) {
  EXPECT_EQ(add_terms(kBfloat, 2, {-2, 0x1p-26}), 0x1p-26F);
  EXPECT_EQ(add_terms(kBfloat, 2, {-2, 0x1p-27}), 0);
  EXPECT_EQ(add_terms(kBfloat, 2, {-2, -0x1p-60}), -0x1p-26F);
}

TEST_F(IntelMatrix16, FlushesSubnormalsOtherThanHalves) {
  EXPECT_EQ(add_terms(kBfloat, 0, {0x1p-130}, 0x1p100), 0);
  EXPECT_EQ(add_terms(kBfloat, 0, {0x1p-64}, 0x1p-64), 0);
  EXPECT_EQ(add_terms(kHalf, 0x1p-130, {}), 0);
  EXPECT_EQ(add_terms(kHalf, 0, {0x1p-24}, 8), 0x1p-21F);
}

TEST(IntelMatrix, RejectsAnotherSubGroupSizeAndNarrowAccumulators) {
  const OpenClTestContext host(get_strict_device("strict:arc"));
  const cl::Program program = host.build_program(R"(
    #define MAD(accumulator) intel_sub_group_bf16_bf16_matrix_mad_k16((short)0, (int8)0, accumulator)
    __attribute__((intel_reqd_sub_group_size(32))) kernel void wide() { MAD(0.0f); }
    kernel void narrow() { MAD((short)0); })");
  EXPECT_EQ(host.launch_kernel(program, "wide", 32, 32), CL_SUCCESS);
  EXPECT_THAT(drain_reports(),
              has_one_report("^divergence: .*of 32 work-items, but it requires 16"));
  EXPECT_EQ(host.launch_kernel(program, "narrow", 16, 16), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: .*overload of intel_sub_group_bf16"));
}

TEST(IntelMatrix, ConvertsToTf32ToNearestEven) {
  const OpenClTestContext host(get_strict_device("strict:arc"));
  const cl::Buffer values =
      host.create_buffer(std::vector<float>{1 + 0x1p-11, -1 - 0x3p-11, 1 + 0x1.1p-11, NAN});
  EXPECT_EQ(
      host.launch_kernel(
          host.build_program(
              "kernel void run(global float4* x) { *x = intel_convert_tfloat324_as_float4(*x); }"),
          "run", 1, 1, values),
      CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<float>(values),
              testing::ElementsAre(1, -1 - 0x1p-9, 1 + 0x1p-10, testing::IsNan()));
}

// The row and the column of element `i` of `lane`, as OpenCL C expressions.
struct BlockLayoutCase {
  const char *name, *element_type, *register_type;
  int element_count;
  const char *row, *column;
};

constexpr BlockLayoutCase kBlockLayoutCases[] = {
    {"read_8b_2r32x2c", "uchar", "ushort", 8, "i / 2 % 2", "i / 4 * 32 + 2 * lane + i % 2"},
    {"read_8b_32r16x4c", "uchar", "uchar", 128, "i % 32", "i / 32 * 16 + lane"},
    {"read_16b_8r16x2c", "ushort", "ushort", 16, "i % 8", "i / 8 * 16 + lane"},
    {"read_32b_4r8x2c", "uint", "uint", 4, "i % 2 * 2 + lane / 8", "i / 2 * 8 + lane % 8"},
    {"read_transform_8b_32r16x2c", "uchar", "uint", 64, "i % 32", "i / 32 * 16 + lane"},
    {"read_transform_16b_16r16x1c", "ushort", "uint", 16, "i", "lane"},
    {"read_transpose_32b_16r8x1c", "uint", "uint", 8, "lane", "i"},
    {"read_transpose_32b_32r8x1c", "uint", "uint", 16, "2 * lane + i % 2", "i / 2"}};

// The region has 20 rows of 64 bytes, and a pitch of 80. Blocks cross each of its edges.
TEST(IntelBlockIo, ReadsEachLayoutWithZerosOutsideTheRegion) {
  std::string source =
      "kernel void run(global uchar* region, global int* mismatches, int x, int y) {\n"
      "const int lane = get_local_id(0);\n";
  for (const BlockLayoutCase& layout : kBlockLayoutCases) {
    source += fmt::format(R"({{
      {1} values[{3}];
      intel_sub_group_2d_block_{0}(region, 64, 20, 80, (int2)(x, y), (private {2}*)values);
      for (int i = 0; i < {3}; ++i) {{
        const uint row = y + {4}, column = x + {5};
        const bool is_inside = row < 20 && column < 64 / sizeof({1});
        atomic_add(mismatches, values[i] != (is_inside ? ((global {1}*)(region + row * 80))[column] : 0));
      }}
      ++mismatches;
    }})",
                          layout.name, layout.element_type, layout.register_type,
                          layout.element_count, layout.row, layout.column);
  }
  const OpenClTestContext host(get_strict_device("strict:arc"));
  const cl::Program program = host.build_program(source + "}");
  std::vector<std::uint8_t> region(1600);
  for (std::size_t index = 0; index < region.size(); ++index) {
    region[index] = 1 + index % 251;
  }
  for (const auto& [x, y] : {std::pair(0, 0), {-4, -1}, {12, 17}}) {
    const cl::Buffer mismatches =
        host.create_buffer(std::vector<int>(std::size(kBlockLayoutCases)));
    EXPECT_EQ(
        host.launch_kernel(program, "run", 16, 16, host.create_buffer(region), mismatches, x, y),
        CL_SUCCESS);
    EXPECT_THAT(host.read_buffer<int>(mismatches), testing::Each(0));
    EXPECT_THAT(drain_reports(), testing::IsEmpty());
  }
}

TEST(IntelBlockIo, WritesOnlyInsideTheRegion) {
  const OpenClTestContext host(get_strict_device("strict:arc"));
  const cl::Program program = host.build_program(R"(kernel void run(global uint* region) {
    uint2 values = (uint2)(100, 200) + (uint)get_local_id(0);
    intel_sub_group_2d_block_write_32b_2r16x1c(region, 64, 1, 80, (int2)(13, -1), (private uint*)&values);
  })");
  std::vector<int> expected(40);
  const cl::Buffer region = host.create_buffer(expected);
  EXPECT_EQ(host.launch_kernel(program, "run", 16, 16, region), CL_SUCCESS);
  std::iota(&expected[13], &expected[16], 200);
  EXPECT_EQ(host.read_buffer<int>(region), expected);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

#define INTEL_READ_BLOCK(base, region, coordinate)                                         \
  "ushort2 x; intel_sub_group_2d_block_read_16b_2r16x1c((global void*)(" base "), " region \
  ", (int2)(" coordinate "), (private ushort*)&x);"

constexpr FindingCase kIntelFindingCases[] = {
    {"skipped_mad",
     "if (!is_faulty || id != 3) intel_sub_group_f16_f16_matrix_mad_k16((short)0, (int8)0, 0.0f);",
     "^divergence: .*work-item \\(3\\) has returned"},
    {"lane_coordinate", INTEL_READ_BLOCK("in", "64, 4, 64", "0, is_faulty * id"),
     "^divergence: .*different argument"},
    {"base", INTEL_READ_BLOCK("in + 16 - 8 * is_faulty", "64, 4, 64", "0, 0"),
     "^misaligned: .*base address at byte 32, which must be a multiple of 64"},
    {"odd_width", INTEL_READ_BLOCK("in", "68 - 2 * is_faulty, 4, 80", "0, 0"),
     "^misaligned: .*width 66"},
    {"pitch", INTEL_READ_BLOCK("in", "64, 4, 80 - 8 * is_faulty", "0, 0"),
     "^misaligned: .*pitch 72"},
    {"odd_x", INTEL_READ_BLOCK("in", "64, 4, 64", "2 - is_faulty, 0"),
     "^misaligned: .*x coordinate 1,"},
    {"narrow_width", INTEL_READ_BLOCK("in", "64 - 32 * is_faulty, 4, 64", "0, 0"),
     "^out-of-bounds: .*width 32, which must be from 64"},
    {"zero_height", INTEL_READ_BLOCK("in", "64, 1 - is_faulty, 64", "0, 0"),
     "^out-of-bounds: .*height 0"},
    {"small_pitch", INTEL_READ_BLOCK("in", "80, 4, 80 - 16 * is_faulty", "0, 0"),
     "^out-of-bounds: .*pitch 64"},
    {"region_past_end", INTEL_READ_BLOCK("in", "64, 8 + is_faulty, 64", "0, 7"),
     "^out-of-bounds: .*at byte 512 of in"},
    {"small_destination",
     "ushort x[2]; intel_sub_group_2d_block_read_16b_2r16x1c(out, 64, 4, 64, (int2)0, x + "
     "is_faulty);",
     "^out-of-bounds: .*writes 4 bytes at byte 2 of x"},
    {"overlapping_writes",
     "uint x = item; intel_sub_group_2d_block_write_32b_1r16x1c(out, 64, 8, 64, "
     "(int2)(0, item / 16 >> is_faulty), &x);",
     "^race: .* of out"}};

TEST(IntelMatrix, ReportsEachFinding) {
  check_finding_cases(kIntelFindingCases, "", false, "strict:arc");
}

}  // namespace
}  // namespace clstrict_test
