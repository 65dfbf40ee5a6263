// Races, invalid accesses and divergence.
#include <numeric>

#include "finding_cases.hpp"

namespace clstrict_test {
namespace {

const FindingCase kMemoryCases[] = {
    {"first_barrier",
     "tile[id] = id;\n if (!is_faulty) barrier(LOCAL);\n out[item] = tile[id ? 0 : id];",
     R"(^race: first_barrier:3: in kernel test_cases, work-item \(1\) of group \(0\) reads byte 0 of )"
     R"(tile \(local, 256 bytes\), which work-item \(0\) of group \(0\) wrote at line 1, with no )"
     "barrier between$"},
    {"barrier_between_iterations",
     "for (int k = 0; k < 2; ++k) {\n tile[id] = k; barrier(LOCAL);\n out[item] += tile[63];\n"
     "if (!is_faulty) barrier(LOCAL); }",
     "race: barrier_between_iterations:2.*writes byte 252 of tile.*read at line 3"},
    {"own_read_keeps_other_reader",
     "tile[id] = id; barrier(LOCAL);\n if (id == 0 || id == 9) out[item] = tile[9];\n"
     "if (!is_faulty) barrier(LOCAL);\n tile[id] = -1;",
     R"(race: .*:4.*work-item \(9\).*writes.*work-item \(0\).*read)"},
    {"local_fence",
     "tile[id] = id; barrier(is_faulty ? GLOBAL : LOCAL); out[item] = tile[63 - id];",
     "race: .*no barrier between that has CLK_LOCAL_MEM_FENCE"},
    {"global_fence",
     "out[item] = id; barrier(is_faulty ? LOCAL : GLOBAL); tile[id] = out[item ^ 1];",
     "race: .*of out \\(global.*no barrier between that has CLK_GLOBAL_MEM_FENCE"},
    {"fence_without_barrier",
     "tile[id] = id; if (is_faulty) mem_fence(LOCAL); else barrier(LOCAL); out[item] = tile[0];",
     "^race"},
    {"two_groups", "out[is_faulty ? id : item] = item; barrier(GLOBAL);",
     R"(race: .*group \(1\) writes.*group \(0\) wrote.*no synchronization between the work-groups)"},
    {"same_value",
     "tile[0] = is_faulty ? id : 5; out[0] = 7; out[1 + id] = is_faulty ? 5 : tile[0];",
     "race: .*writes byte 0 of tile.*wrote"},
    {"same_then_different_value", "if (id < 2) tile[0] = 5; if (id == 1) tile[0] = 5 + is_faulty;",
     R"(race: .*work-item \(0\) of group \(0\) wrote)"},
    {"neighbouring_bytes", "((local char*)tile)[is_faulty ? id / 2 : id] = id;", "race: .*byte 0 "},
    {"narrow_after_wide",
     "if (id == 0) ((local float4*)tile)[0] = 1; if (id == 1) ((local half*)tile)[8 - is_faulty] = "
     "2;",
     "race: .*byte 14 "},
    {"components",
     "local float4* v = (local float4*)tile + id / 4; global float4* w = (global float4*)out;\n"
     "if (id % 4 == 0) v->x += 1; if (id % 4 == 1) v->zw = (float2)(v->z, v->w) + 1;\n"
     "if (id % 4 == 2) { if (is_faulty) v->yz = 3; else v->y = 3; }\n"
     "w[item / 4][item % 4] = w[item / 4][item % 4] + 1;",
     "race: components:3.*byte 8 "},
    {"atomics",
     "if (id == 0) local_argument[0] = 0; barrier(LOCAL); atomic_add(local_argument, id); "
     "atomic_inc(counts);\n"
     "if (!is_faulty) barrier(LOCAL); if (id == 63) out[item] = local_argument[0];",
     "race: atomics:2.*atomically modified at line 1"},
    {"compare_exchange_float_add",
     "if (is_faulty && item == 100) out[0] = 2; float old;\n do old = out[0]; while "
     "(atomic_cmpxchg("
     "(global int*)out, as_int(old), as_int(old + 1)) != as_int(old));",
     "race: compare_exchange_float_add:1"},
    {"struct_copies",
     "Point p = {id, 1, 2}; if (id < 21) ((local Point*)tile)[id] = p; barrier(LOCAL);\n"
     "if (item < 42 + is_faulty) ((global Point*)out)[item] = ((local Point*)tile)[id % 21];",
     "out-of-bounds: .*writes 12 bytes at byte 504 of out"},
    {"buffer_overflow", "out[item] = ((global const char*)in)[511 + is_faulty];",
     R"(^out-of-bounds: buffer_overflow:1: .*reads 1 byte at byte 512 of in \(global, 512 bytes\), )"
     "past its end"},
    {"buffer_underflow", "out[item - is_faulty] = 1;",
     "writes 4 bytes at byte -4 of out.*before its"},
    {"large_offset", "out[item + ((size_t)is_faulty << 33)] = 1;", "at byte 34359738368 of out"},
    {"after_hints",
     "__builtin_assume(id < 64); __builtin_prefetch((const void*)(size_t)(in + 999));\n"
     "out[item] = in[item + is_faulty];",
     "out-of-bounds: after_hints:2.*byte 512 of in"},
    {"null_pointer", "global float* p = is_faulty ? 0 : out; p[item] = 1;",
     "out-of-bounds: .*null"},
    {"local_array_overflow", "tile[id + is_faulty] = 1;", "out-of-bounds: .*byte 256 of tile"},
    {"local_argument_overflow", "local_argument[id % (8 + is_faulty)] = 1;",
     R"(byte 32 of local_argument \(local, 32)"},
    {"private_array_overflow",
     "float accumulators[4] = {0}; accumulators[id % (4 + is_faulty)] = 1; out[item] = "
     "accumulators[0];",
     R"(out-of-bounds: .*byte 16 of accumulators \(private, 16 bytes)"},
    {"private_through_a_pointer",
     "float row[3] = {1, 2, 3}; out[item] = get_element(row, 2 + is_faulty);",
     R"(out-of-bounds: <source>:7.*byte 12 of row)"},
    {"struct_by_value", "Point p = {1, 2, 3}; out[item] = get_member(p, 2 + is_faulty);",
     "of point "},
    {"scalar_cast_to_vector", "float x ALIGNED = 1; out[item] = is_faulty ? (*(float2*)&x).y : x;",
     "out-of-bounds: .* of x "},
    {"constant_overflow", "out[item] = primes[3 + is_faulty];", R"(byte 16 of primes \(constant)"},
    {"lane_index_overflow", "float4 v = id; out[item] = v[3 + is_faulty];",
     "component 4 of a vector of 4"},
    {"vload", "out[item] = vload3(0, in + 125 + is_faulty).x + vload8(0, in + 1).s7;",
     "out-of-bounds: vload:1.*12 bytes at byte 504"},
    {"vstore_half",
     "if (item == 0) vstore_half4((float4)1, 0, (global half*)out + 252 + is_faulty);",
     "out-of-bounds: .*writes 8 bytes at byte 506"},
    {"component_at_the_end",
     "global int4* v = (global int4*)counts; if (item == 0) { v->x = v->y; v->xz = v->zy;\n"
     "*(global int3*)v = ((global int3*)v)->zyx; if (is_faulty) v->w = 1; }",
     "out-of-bounds: component_at_the_end:2.*4 bytes at byte 12 of counts"},
    {"misaligned_vector", "out[item] = dot(*(global const float4*)(in + 4 + 2 * is_faulty), 1.f);",
     "^misaligned: .*16 bytes at byte 24 of in.*not aligned to 16"},
    {"misaligned_component",
     "out[item] = ((global const half4*)in)[0].x;\n"
     "out[item] = ((global const half4*)(in + 2 + is_faulty))->x;",
     "misaligned: .*:2.*aligned to 8"},
    {"misaligned_scalar", "*(local int*)((local char*)tile + 4 - is_faulty) = 1;", "aligned to 4"},
    {"misaligned_private",
     "float r[8] ALIGNED = {0}; *(float4*)(r + 4 - is_faulty) = 1; out[item] = r[4];",
     "misaligned: .* of r "},
    {"private_array_without_alignment",
     "float plain[4], aligned[4] ALIGNED; if (is_faulty) *(float4*)plain = 1; else "
     "*(float4*)aligned = 1;",
     "^misaligned: .*at byte 0 of plain.*the declaration of plain aligns it to only 4$"},
    {"alignment_that_is_tested_at_run_time",
     "float r[8] = {0}; float* p = r + (is_faulty ? 0 : -(size_t)r % 16 / 4); *(float4*)p = 1;",
     "^misaligned: .*at byte 0 of r .*only 4$"},
    {"escaping_array_without_alignment",
     "float floats[4]; float4 vector; *(float4*)(is_faulty ? floats : (float*)&vector) = 1;",
     "^misaligned: .* of floats .*only 4$"},
    {"local_array_below_its_alignment",
     "if (id == 0) { if (is_faulty) *(local float8*)tile = 1; else vstore8(1.f, 0, tile); }",
     "^misaligned: .*aligned to 32.*only 16$"},
    {"local_argument_alignment",
     "if (id == 0) { if (is_faulty) ((local int2*)local_argument)->y = 1; else *(local "
     "short2*)local_argument = 1; }",
     "^misaligned: .* of local_argument .*only 4$"},
    {"constant_array_alignment",
     "out[item] = is_faulty ? (*(constant int4*)primes).x : vload4(0, primes).x;",
     "^misaligned: .* of primes"},
    {"row_overflow",
     "float rows[2][3] = {0}; rows[0][2 + is_faulty] = 1; out[item] = (&rows[0][0])[4 + id % 2];",
     R"(^out-of-bounds: .*index 3 of an array of 3 in rows \(private)"},
    {"row_underflow",
     "local float (*rows)[8] = (local float (*)[8])tile; rows[id / 8][id % 8 - (id == 8) * "
     "is_faulty] = 1;",
     "^out-of-bounds: .*index -1 of an array of 8 in tile"},
    {"member_overflow",
     "typedef struct { Point points[2]; float scale, rest[1]; } Block; global Block* block = "
     "(global Block*)in;"
     "Point point = block->points[1 + is_faulty]; out[item] = point.x + block->rest[id];",
     "^out-of-bounds: .*index 2 of an array of 2 in in "},
    {"uninitialized_local_memory",
     "if (id < 60) tile[id] = 1; barrier(LOCAL);\n const float sum = 2 * tile[id] + 1;\n"
     "if (id < 60 + is_faulty) out[item] = -sum;",
     "^uninitialized: .*:3.*byte 240 of out.*read byte 240 of tile .* at line 2"},
    {"vloada_half", "out[item] = vloada_half4(1, (global const half*)in + is_faulty).x;",
     "^misaligned"},
    {"read_only_buffer", "((global float*)(is_faulty ? in : out))[item] = 1;",
     "^read-only: .* of in .*CL_MEM_READ_ONLY"},
    {"constant_memory", "if (is_faulty) *(global int*)(size_t)primes = 1;", "^read-only: .*primes"},
    {"return_before_a_barrier", "if (id >= 64 - is_faulty) return;\n barrier(LOCAL);",
     R"(^divergence: return_before_a_barrier:2.*work-item \(63\) has returned)"},
    {"different_barriers", "if (id < 64 - is_faulty) barrier(LOCAL);\n else barrier(LOCAL);",
     "divergence: .*:1.*waits at line 2"},
    {"different_call_stacks", "if (id < 64 - is_faulty) call_barrier(); else call_barrier();",
     "divergence: .*different call stack"},
    {"non_uniform_trip_count", "for (int k = id; k < 128 + is_faulty; k += 64) barrier(LOCAL);",
     "^divergence"},
    {"endless_loop", "uint k = 0;\n while (k != 6 + is_faulty) k += 2;\n out[item] = k;",
     "^endless-loop: endless_loop:2"},
};

const FindingCase kSubGroupCases[] = {
    {"sub_group_barrier",
     "tile[id] = id; sub_group_barrier(LOCAL); out[item] = tile[id ^ (is_faulty ? 32 : 31)];",
     "^race"},
    {"lockstep",
     "tile[id] = id; if (is_faulty) sub_group_any(1); else sub_group_barrier(LOCAL);\n"
     "out[item] = tile[id ^ 1];",
     "^race"},
    {"reader_in_another_sub_group",
     "if (id == 0 || id == 1 || (is_faulty && id == 40)) out[item] = tile[0];\n barrier(0);\n"
     "if (id == 2) out[item] = tile[0]; sub_group_barrier(LOCAL);\n if (id == 3) tile[0] = 1;",
     R"(race: .*work-item \(40\))"},
    {"reduction_in_a_branch", "if (id < 32 + is_faulty) out[item] = sub_group_reduce_add(1.f);",
     R"(^divergence: .*work-item \(32\).*entire sub-group.*work-item \(33\) has returned)"},
    {"non_uniform_broadcast", "out[item] = sub_group_broadcast(1.f, is_faulty ? id % 2 : id / 32);",
     "divergence: .*different argument"},
};

TEST(Findings, DetectsMemoryAndBarrierFaults) {
  check_finding_cases(kMemoryCases);
}

TEST(Findings, DetectsSubGroupFaults) {
  check_finding_cases(kSubGroupCases, "-cl-std=CL3.0");
}

TEST(Findings, UninitializedMemoryReadsAsPoison) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    float get_first(float* array) { return array[0]; }
    kernel void read_uninitialized(global float* out) {
      local float tile[2];
      float scalar, escaping[1];
      out += 5 * get_group_id(0);
      if (get_group_id(0) == 0) tile[0] = scalar = escaping[0] = 1;
      const float unused = tile[1];
      out[0] = tile[0] * 0;
      out[1] = scalar * 0;
      out[2] = get_first(escaping) * 0;
      for (int iteration = 0; iteration < 2; ++iteration) {
        float loop_local;
        if (iteration == 0) loop_local = 0;
        out[3 + iteration] = loop_local;
      }
    })",
                                                 "-cl-fast-relaxed-math");
  const cl::Buffer out(host.context, CL_MEM_READ_WRITE, 10 * sizeof(float));
  host.launch_kernel(program, "read_uninitialized", 2, 1, out);
  const auto nan = testing::IsNan();
  EXPECT_THAT(host.read_buffer<float>(out),
              testing::ElementsAre(0, 0, 0, 0, nan, nan, nan, nan, 0, nan));
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

constexpr const char* kShiftSource =
    R"(kernel void shift(global const int* input, global int* output) {
  output[get_global_id(0)] = input[get_global_id(0) + 1]; })";

TEST(Findings, SubBufferHasOwnBoundsAndRacesWithParent) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(kShiftSource);
  std::vector<int> values(96);
  std::ranges::iota(values, 0);
  cl::Buffer parent = host.create_buffer(values);
  const cl_buffer_region region{128, 128};
  const cl::Buffer sub_buffer = parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  host.launch_kernel(program, "shift", 31, 1, parent, sub_buffer);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  host.launch_kernel(program, "shift", 32, 1, parent, sub_buffer);
  EXPECT_THAT(drain_reports(), has_one_report("^race: .*byte 128 of input"));

  get_extension_function<clstrict_name_memory_fn>("clstrict_name_memory")(parent(), "A");
  const cl::Buffer out = host.create_buffer(std::vector<int>(32));
  host.launch_kernel(program, "shift", 32, 1, sub_buffer, out);
  EXPECT_THAT(drain_reports(),
              has_one_report(R"(byte 128 of A \(global, 128 bytes\), past its end)"));
  EXPECT_EQ(host.read_buffer<int>(out).back(), -1);
}

TEST(Findings, OutOfBoundsWriteDoesNotModifyHostMemory) {
  const OpenClTestContext host;
  std::vector<int> memory(8, 5);
  const cl::Buffer prefix_buffer(host.context, CL_MEM_USE_HOST_PTR, 4 * sizeof(int), memory.data());
  host.launch_kernel(host.build_program(kShiftSource), "shift", 8, 1,
                     host.create_buffer(std::vector<int>(9, 1)), prefix_buffer);
  EXPECT_THAT(drain_reports(), has_one_report("^out-of-bounds"));
  EXPECT_THAT(memory, testing::ElementsAre(1, 1, 1, 1, 5, 5, 5, 5));
}

}  // namespace
}  // namespace clstrict_test
