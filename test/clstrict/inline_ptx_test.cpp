// Inline PTX other than the matrix products: its syntax, its results and its findings.
#include <fmt/core.h>

#include "finding_cases.hpp"

namespace clstrict_test {
namespace {

// The text has the operands %0 to %3, which are 32-bit registers, and runs in lane 5 of a warp.
struct PtxExample {
  const char* text;
  std::uint32_t expected;
  std::uint32_t first = 0, second = 0, third = 0;
};

constexpr PtxExample kPtxExamples[] = {
    {"mov.u32 %0, %%laneid;", 5},
    {"mov.b32 %0, 0f3F800000; // a comment\\n /* another */", 0x3F800000},
    {"mov.f32 %0, -1.5;", 0xBFC00000},
    {"{ .reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0}; }", 0x56781234, 0x12345678},
    {"{ .reg .b32 t; mov.b32 t, 1; { .reg .b32 t; mov.b32 t, 2; } mov.b32 %0, t; }", 1},
    {"{ .reg .pred p; setp.lt.s32 p, %1, 0; @p mov.b32 %0, 7; @!p mov.b32 %0, 8; }", 7, ~0U},
    {"{ .reg .pred p; setp.lt.u32 p, %1, 0; selp.b32 %0, 7, 8, p; }", 8, ~0U},
    {"{ .reg .pred p; setp.gtu.f32 p, %1, 0.0; selp.b32 %0, 7, 8, p; }", 7, 0x7FC00000},
    {"{ .reg .pred p; setp.ne.f32 p, %1, 0.0; selp.b32 %0, 7, 8, p; }", 8, 0x7FC00000},
    {"{ .reg .pred p; setp.ne.b32 p, %1, 0; @p mov.b32 %0, 7; }", ~0U},
    {"cvt.rn.f16x2.f32 %0, %1, %2;", 0x3C007C00, 0x3F801000, 0x477FF000},
    {"cvt.rz.f16x2.f32 %0, %1, %2;", 0xBC007BFF, 0xBF801FFF, 0x7F000000},
    {"cvt.rn.bf16x2.f32 %0, %1, %2;", 0x3F827FFF, 0x3F818000, 0x7F800001},
    {"cvt.rna.tf32.f32 %0, %1;", 0xBF802000, 0xBF801000},
    {"cvt.f32.f16 %0, %1;", 0x33800000, 1},
    {"cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;", 0x7E81, 0x7F000000, 0xBB000000},
    {"cvt.rn.f16x2.e5m2x2 %0, %1;", 0x3C00C100, 0x3CC1},
    {"cvt.rni.s32.f32 %0, %1;", 2, 0x40200000},
    {"cvt.rmi.s32.f32 %0, %1;", ~0U, 0xBE000000},
    {"cvt.rzi.u8.f32 %0, %1;", 255, 0x44000000},
    {"cvt.rn.f32.s32 %0, %1;", 0xC0400000, ~2U},
    {"cvt.s32.s8 %0, %1;", 0xFFFFFF80, 0x180},
    {"cvt.sat.s8.s32 %0, %1;", 127, 0x180},
    {"fma.rn.f16x2 %0, %1, %2, %3;", 0x47004200, 0x40003C00, 0x42004000, 0x3C003C00},
    // 1.0078125 * 1.5 is a tie in bf16, which the tiny addend breaks.
    {"fma.rn.bf16 %0, %1, %2, %3;", 0x3FC1, 0x3F81, 0x3FC0, 0x8080},
    {"sub.f32 %0, %1, %2;", 0xBF800000, 0x3F800000, 0x40000000},
    {"mul.f32 %0, %1, %2;", 0x80000000, 0xBF800000, 0},
    {"add.s32 %0, %1, -3;", 7, 10},
    {"mul.hi.s32 %0, %1, %2;", ~1U, 0x80000000, 4},
    {"mad.lo.u32 %0, %1, %2, %3;", 23, 4, 5, 3},
    {"shr.s32 %0, %1, %2;", ~0U, 0x80000000, 40},
    {"shr.u32 %0, %1, 4;", 0x08000000, 0x80000000},
    {"shl.b32 %0, %1, %2;", 0, 1, 32},
    {"bfe.s32 %0, %1, 4, 4;", ~5U, 0xA0},
    {"prmt.b32 %0, %1, %2, 0xF470;", 0xFF558811, 0x44332211, 0x88776655},
    {"lop3.b32 %0, %1, %2, %3, 0xEA;", 0x6400000D, 0xABCD, 0xF, 0x64000000},
    {"dp4a.s32.u32 %0, %1, %2, %3;", 751, 0xFF000002, 0xFF000003, 1000},
    {"dp2a.hi.s32.s32 %0, %1, %2, %3;", 997, 0xFFFF0002, 0x07020000, 1000},
    {"shfl.sync.bfly.b32 %0, %%laneid, 3, 31, -1;", 6},
    {"{ .reg .pred p; setp.lt.u32 p, %%laneid, 16; @p shfl.sync.bfly.b32 %0, %%laneid, 16, 31, -1; "
     "@!p shfl.sync.bfly.b32 %0, %%laneid, 16, 31, -1; }",
     21},
    {"shfl.sync.idx.b32 %0, %%laneid, 2, 0x1C1F, -1;", 6},
    {"shfl.sync.up.b32 %0, %%laneid, 2, 0, -1;", 3},
    {"shfl.sync.up.b32 %0, %%laneid, 2, 0x1C00, -1;", 5},
    {"{ .reg .pred p; shfl.sync.down.b32 %0|p, %%laneid, 3, 0x181F, -1; @!p add.u32 %0, %0, 64; }",
     69}};

TEST(InlinePtx, ComputesEachExample) {
  std::string source = "kernel void run(global uint* out) { uint result;\n";
  for (const PtxExample& example : kPtxExamples) {
    source += fmt::format(
        "asm(\"{}\" : \"=r\"(result) : \"r\"({}u), \"r\"({}u), \"r\"({}u));\n"
        "if (get_local_id(0) == 5) *out++ = result;\n",
        example.text, example.first, example.second, example.third);
  }
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Buffer out = host.create_buffer(std::vector<std::uint32_t>(std::size(kPtxExamples)));
  EXPECT_EQ(host.launch_kernel(host.build_program(source + "}"), "run", 32, 32, out), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  const std::vector<std::uint32_t> results = host.read_buffer<std::uint32_t>(out);
  for (std::size_t index = 0; index < results.size(); ++index) {
    EXPECT_EQ(results[index], kPtxExamples[index].expected) << kPtxExamples[index].text;
  }
}

constexpr const char* kConstraintSource = R"(
  #define OUTPUT "=d"
  kernel void run(global double* out, global const float* in) {
    ushort narrow; ulong wide; float sum = 1; double result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(2.0f));
    asm("{ .reg .f32 t; cvt.f32.f16 t, %1; add.f32 %0, %0, t; }" : "+f"(sum) : "h"(narrow));
    asm("add.u64 %0, %1, 8;" : "=l" (wide) : "l"(in));
    asm("{ .reg .f32 t; ld.global.nc.f32 t, [%2+%3]; add.f32 %0, %1, t; }"
        : "=f"(sum) : "0"(sum), "l"(wide), "n"(-4));
    asm volatile("" : "+f"(sum) : : "memory");
    asm("cvt.f64.f32 %0, %1;" : OUTPUT(result) : "f"(sum));
    *out = result;
  })";

TEST(InlinePtx, AcceptsNvidiasConstraints) {
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Buffer out = host.create_buffer(std::vector<double>(1));
  EXPECT_EQ(host.launch_kernel(host.build_program(kConstraintSource, "-Werror"), "run", 1, 1, out,
                               host.create_buffer(std::vector<float>{10, 20, 30})),
            CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<double>(out), testing::ElementsAre(23));
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

TEST(InlinePtx, ShufflePairsLanesAcrossStatements) {
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Buffer out = host.create_buffer(std::vector<std::uint32_t>(1));
  const cl::Program program = host.build_program(R"(
    kernel void run(global uint* out) {
      uint other;
      if (get_local_id(0) % 2 == 0) asm("shfl.sync.bfly.b32 %0, %%laneid, 1, 31, -1;" : "=r"(other));
      else asm("shfl.sync.bfly.b32 %0, 70, 1, 31, -1;" : "=r"(other));
      if (get_local_id(0) == 4) *out = other;
    })");
  EXPECT_EQ(host.launch_kernel(program, "run", 32, 32, out), CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<std::uint32_t>(out), testing::ElementsAre(70));
}

TEST(InlinePtx, DoesNotBuildOnOtherProfiles) {
  const OpenClTestContext host;
  for (const char* source : {kConstraintSource, R"(kernel void run() { asm("bar.sync 0;"); })"}) {
    EXPECT_EQ(get_status([&] { cl::Program(host.context, source).build(); }),
              CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(drain_reports(),
                has_one_report("^cannot-run: .*inline PTX.*requires strict:nvidia"));
  }
}

TEST(InlinePtx, NamesWhatItDoesNotSupport) {
  const std::pair<std::string, std::string> rejections[] = {
      {"wgmma.fence.sync.aligned;", "instruction wgmma.fence.sync.aligned$"},
      {"add.sat.s32 %0, %0, 1;", "add.sat.s32: unexpected modifier .sat"},
      {"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 %0, %0, %0, %0;",
       "mma.sync.aligned.m8n8k4"},
      {"ldmatrix.sync.aligned.m8n8.x2.b16 {%0}, [%0];", "operand 1 must be 2 registers"},
      {"mov.u32 %0, %%clock;", "%clock is not an operand"},
      {"mov.u32 %0, 1", "expected ; before the end"},
      {"{ .reg .b32 r<999>; }", "at most 256 registers"}};
  std::string source;
  for (const auto& [text, message] : rejections) {
    source += fmt::format("kernel void k{}(global uint* out) {{ asm(\"{}\" : \"+r\"(*out)); }}\n",
                          std::ranges::count(source, '\n'), text);
  }
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Program program = host.build_program(source);
  for (int index = 0; const auto& [text, message] : rejections) {
    EXPECT_EQ(host.launch_kernel(program, fmt::format("k{}", index++).c_str(), 32, 32,
                                 host.create_buffer(std::vector<int>(1))),
              CL_OUT_OF_RESOURCES);
    EXPECT_THAT(drain_reports(),
                has_one_report(fmt::format("^cannot-run: <source>:{}: .*{}", index, message)));
  }
}

constexpr const char* kTransferSource = R"(
  kernel void load_matrices(global uint4* out) {
    local ushort rows[32][8] __attribute__((aligned(16)));
    const int lane = get_local_id(0);
    for (int i = 0; i < 8; ++i) rows[lane][i] = lane * 8 + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint a, b, c, d;
    asm("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%4];"
        "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%2, %3}, [%4 + 256];"
        : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"((uint)(size_t)rows[lane]));
    out[lane] = (uint4)(a, b, c, d);
  }
  kernel void copy(global uint4* out, global const uint* in) {
    local uint4 tile[2];
    asm("cp.async.cg.shared.global [%0], [%1], 16, 6;"
        "{ .reg .pred p; setp.eq.b32 p, 0, 0; cp.async.ca.shared.global [%0 + 16], [%1], 8, p;"
        "  not.pred p, p; cp.async.ca.shared.global [%0 + 24], [%1], 8, p; }"
        "cp.async.wait_all;" : : "r"((uint)(size_t)tile), "l"(in));
    out[0] = tile[0];
    out[1] = tile[1];
  })";

TEST(InlinePtx, LdmatrixDistributesRowsAndColumns) {
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Program program = host.build_program(kTransferSource);
  const cl::Buffer out = host.create_buffer(std::vector<std::uint16_t>(256));
  EXPECT_EQ(host.launch_kernel(program, "load_matrices", 32, 32, out), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  std::vector<std::uint16_t> expected;
  for (int lane = 0; lane < 32; ++lane) {
    const int in_row = 2 * lane, in_column = 128 + lane % 4 * 16 + lane / 4;
    expected.append_range(std::array{in_row, in_row + 1, in_row + 64, in_row + 65, in_column,
                                     in_column + 8, in_column + 64, in_column + 72});
  }
  EXPECT_EQ(host.read_buffer<std::uint16_t>(out), expected);

  EXPECT_EQ(host.launch_kernel(program, "load_matrices", 8, 8, out), CL_SUCCESS);
  EXPECT_THAT(drain_reports(),
              has_one_report("^divergence: .*of 8 work-items, but it requires 32"));
}

TEST(InlinePtx, CpAsyncFillsWithZeros) {
  const OpenClTestContext host(get_strict_device("strict:nvidia"));
  const cl::Buffer out = host.create_buffer(std::vector<std::uint32_t>(8));
  EXPECT_EQ(host.launch_kernel(host.build_program(kTransferSource), "copy", 1, 1, out,
                               host.create_buffer(std::vector<std::uint32_t>{1, 0x22223333})),
            CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<std::uint32_t>(out),
              testing::ElementsAre(1, 0x3333, 0, 0, 0, 0, 1, 0x22223333));
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

#define PTX_COPY_TO_TILE                                                    \
  "asm(\"cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;\"" \
  ": : \"r\"((uint)(size_t)&tile[id]), \"l\"(in + id));\n"
#define PTX_LOAD_ROWS(address) \
  "uint x; asm(\"ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];\" : \"=r\"(x) : " address ");"
#define PTX_LOAD_FRAGMENT(pointer, stride)                                              \
  "double x; asm(\"wmma.load.a.sync.aligned.row.m8n8k4.global.f64 {%0}, [%1], %2;\" : " \
  "\"=d\"(x) : \"l\"(" pointer "), \"r\"(" stride "));"

constexpr FindingCase kPtxFindingCases[] = {
    {"skipped_mma",
     "uint x = 0; if (!is_faulty || id != 37) asm(\"mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 "
     "{%0, %0}, {%0}, {%0}, {%0, %0};\" : \"+r\"(x));",
     "^divergence: .*work-item \\(37\\) has returned"},
    {"predicated_ldmatrix",
     "uint x; asm(\"{ .reg .pred p; setp.ne.b32 p, %2, 0; "
     "@p ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1]; }\" "
     ": \"=r\"(x) : \"l\"(tile), \"r\"(is_faulty ? id : id / 32));",
     "^divergence: "},
    {"misaligned_row",
     PTX_LOAD_ROWS("\"r\"((uint)(size_t)tile + id % 32 * 16 + 8 * is_faulty * (id == 1)) "),
     "^misaligned: .*16 bytes at byte 24 of tile"},
    {"row_past_end", PTX_LOAD_ROWS("\"r\"((uint)(size_t)tile + 240 + 16 * is_faulty)"),
     "^out-of-bounds: .*at byte 256 of tile"},
    {"row_before_start", PTX_LOAD_ROWS("\"r\"((uint)(size_t)tile - 16 * is_faulty)"),
     "^out-of-bounds: .*at byte -16 of tile"},
    {"global_row", PTX_LOAD_ROWS("\"l\"(is_faulty ? (size_t)in : (size_t)tile)"),
     "^out-of-bounds: .*pointer to in to ldmatrix.*requires local memory"},
    {"wmma_base", PTX_LOAD_FRAGMENT("in + 4 - 2 * is_faulty", "4"),
     "^misaligned: .*at byte 8 with"},
    {"wmma_stride", PTX_LOAD_FRAGMENT("in", "6 - is_faulty"), "^misaligned: .*stride of 40 bytes"},
    {"wmma_past_end", PTX_LOAD_FRAGMENT("in", "8 + 2 * is_faulty"), "^out-of-bounds: .* of in "},
    {"wmma_lane_pointer", PTX_LOAD_FRAGMENT("in + 4 * is_faulty * (id % 2)", "4"),
     "^divergence: .*different argument"},
    {"copy_without_wait",
     PTX_COPY_TO_TILE "if (!is_faulty) asm(\"cp.async.wait_group 0;\");\nout[item] = tile[id];",
     "^race: .* of tile"},
    {"copy_without_barrier",
     PTX_COPY_TO_TILE "asm(\"cp.async.wait_all;\"); if (!is_faulty) asm(\"bar.sync 0;\");\n"
                      "if (id == 63) out[item] = tile[0];",
     "^race: .* of tile"},
    {"copy_in_pending_group",
     PTX_COPY_TO_TILE
     "asm(\"cp.async.commit_group; cp.async.wait_group %0;\" : : \"n\"(1 + is_faulty));"
     "barrier(LOCAL);\nout[item] = tile[63 - id];",
     "^race: .* of tile"},
    {"copy_source_size",
     "asm(\"cp.async.ca.shared.global [%0], [%1], 4, %2;\" : : \"l\"(tile + id), \"l\"(in), "
     "\"r\"(-is_faulty));",
     "^out-of-bounds: .*source size of -1 bytes"},
    {"copy_misaligned_source",
     "if (id == 0) asm(\"cp.async.cg.shared.global [%0], [%1], 16;\" : : \"l\"(tile), "
     "\"l\"(in + 4 + is_faulty));",
     "^misaligned: .*at byte 20 of in"},
    {"store_past_end",
     R"(if (item == 0) asm("st.global.v2.b32 [%0 + 504], {1, 2};" : : "l"(out + 2 * is_faulty));)",
     "^out-of-bounds: .*writes 8 bytes at byte 512 of out"},
    {"warp_barrier",
     "tile[id] = 1; if (!is_faulty) asm(\"bar.warp.sync 0xFFFFFFFF;\");\n"
     "if (id == 31) out[item] = tile[0];",
     "^race: "},
    {"refill_after_ldmatrix",
     "tile[id] = 0; barrier(LOCAL);\n" PTX_LOAD_ROWS(
         "\"l\"(tile + id % 8 * 4 + (id / 32 ^ is_faulty) * 32)") "\nif (id == 31) tile[0] = 1;",
     R"(^race: .*work-item \((31|32)\).*work-item \((31|32)\))"},
    {"shuffle_mask",
     "uint x = 0; asm(\"shfl.sync.idx.b32 %0, %0, 0, 31, %1;\" : \"+r\"(x) : \"r\"(~0u >> "
     "is_faulty));",
     "^divergence: .*lacks its lane 31"}};

TEST(InlinePtx, ReportsEachFinding) {
  check_finding_cases(kPtxFindingCases, "", false, "strict:nvidia");
}

}  // namespace
}  // namespace clstrict_test
