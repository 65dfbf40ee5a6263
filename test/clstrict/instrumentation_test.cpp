// The instrumenter checks exactly the bytes that the source accesses, and rejects what it cannot
// check.
#include "host.hpp"

namespace clstrict_test {
namespace {

TEST(Instrumentation, RejectsUncheckedMemoryAccesses) {
  struct RejectedConstruct {
    const char* statement;
    const char* expected_message;
  };
  constexpr RejectedConstruct kConstructs[] = {
      {"__sync_fetch_and_add(out, 1);", "instruction `.*atomicrmw"},
      {"__sync_val_compare_and_swap(out, 0, 1);", "instruction `.*cmpxchg"},
      {"*out = __atomic_load_n(out, __ATOMIC_RELAXED) + 1;", "instruction `.*load atomic"},
      {"__atomic_store_n(out, 1, __ATOMIC_RELAXED);", "instruction `store atomic"},
      {"__sync_synchronize();", "instruction `fence"},
      {"*out = *(int*)__builtin_alloca(*out + 4);", "instruction `.*alloca"},
      {"*out = *load_relative((char*)(size_t)out, 0);", "intrinsic llvm.load.relative"},
      {"__builtin_trap();", "intrinsic llvm.trap"},
      {R"(asm("store %0" : "=m"(*out));)", "inline assembly with a memory operand"},
      {"*out = undefined;", "extern variable undefined"}};
  std::string source =
      "char* load_relative(char*, int) asm(\"llvm.load.relative.i32\"); "
      "extern constant int undefined;\n";
  for (std::size_t index = 0; index < std::size(kConstructs); ++index) {
    source += "kernel void k" + std::to_string(index) + "(global int* out) { " +
              kConstructs[index].statement + " }\n";
  }
  const OpenClTestContext host;
  const cl::Program program = host.build_program(source);
  const cl::Buffer out = host.create_buffer(std::vector<int>(4));
  for (std::size_t index = 0; index < std::size(kConstructs); ++index) {
    SCOPED_TRACE(kConstructs[index].statement);
    EXPECT_EQ(host.launch_kernel(program, ("k" + std::to_string(index)).c_str(), 1, 1, out),
              CL_OUT_OF_RESOURCES);
    EXPECT_THAT(drain_reports(),
                has_one_report("^cannot-run: <source>:" + std::to_string(index + 2) +
                               ": .*cannot instrument .*" + kConstructs[index].expected_message));
  }
  EXPECT_THAT(host.read_buffer<int>(out), testing::Each(0));
}

TEST(Instrumentation, Vec3StoresLeaveTheFourthElementUnchanged) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(kernel void store(global int* out, int x) {
    vstore3((int3)(x, 2, 3), 0, out);
    ((global int3*)out)[1] = (int3)(4, 5, 6);
    ((global int3*)out)[2] = ((global int3*)out)[1] + x;
    vstore3(vload3(0, out), 4, out);
  })");
  const cl::Buffer out = host.create_buffer(std::vector<int>(15, 9));
  host.launch_kernel(program, "store", 1, 1, out, 1);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_THAT(host.read_buffer<int>(out),
              testing::ElementsAre(1, 2, 3, 9, 4, 5, 6, 9, 5, 6, 7, 9, 1, 2, 3));
}

// Runs `statement` with i = 1, so that `tile + i` is aligned only for a float.
std::vector<std::string> run_with_misaligned_index(const std::string& statement) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    typedef float4 __attribute__((aligned(4))) UnalignedFloat4;
    typedef struct __attribute__((packed)) { char tag; float4 value; } Packed;
    typedef struct __attribute__((packed)) { float4 value; } PackedWrapper;
    typedef union __attribute__((packed)) { float4 value; float lanes[4]; } PackedUnion;
    typedef struct { UnalignedFloat4 value; } UnalignedWrapper;
    typedef struct { float4 first, second; } Pair;
    struct Block { float scale, values[15]; };
    kernel void store(int i) {
      local float tile[16] __attribute__((aligned(16)));
      local struct Block* block = (local struct Block*)tile; )" +
                                                     statement + "}",
                                                 "-Werror");
  host.launch_kernel(program, "store", 1, 1, 1);
  return drain_reports();
}

TEST(Instrumentation, RequiresTheAlignmentOfThePointeeTypeOfACast) {
  for (const char* statement :
       {"*(local float4*)(tile + i) = 1;", "*(local float4*)(tile + 1) = 1;",
        "*(local float4*)&tile[i] = 1;", "((local float4*)(tile + i))[i].x = 1;",
        "*(local float4*)(block->values + 2 * i - 2) = 1;",
        "((local float4*)(&block->scale + i))[i] = 1;", "((local Pair*)(tile + i))->second = 1;",
        "Pair pair = *(local Pair*)(tile + i);",
        "*(local UnalignedFloat4*)(tile + i) = 1; *(local int4*)(tile + i) = 1;"}) {
    EXPECT_THAT(run_with_misaligned_index(statement),
                has_one_report("^misaligned: .*aligned to 16"))
        << statement;
  }
}

TEST(Instrumentation, DistinguishesTypesThatDifferOnlyInAlignment) {
  // Each statement uses an under-aligned type at `i`, and a type of the same size at OFFSET.
  for (const std::string statement :
       {"*CAST(UnalignedFloat4, i) = 1; *CAST(float4, OFFSET) = 1;",
        "CAST(Packed, i)->value = 1; CAST(float4, OFFSET)->y = 1;",
        "CAST(PackedUnion, i)->value = 1; CAST(Pair, OFFSET)->second = 1;",
        "struct Row { float lanes[8]; } row = *CAST(struct Row, i); Pair p = *CAST(Pair, OFFSET);",
        "*CAST(UnalignedFloat4, i) = 1; *(local float4*)(local char*)\nCAST(float2, OFFSET) = 1;",
        // Expanding `i` twice would change the offset.
        ("i -= 4096;\n#define i (i + 4096)\n#define COUNT 2\n  #pragma unroll COUNT\n"
         "for (int j = 0; j < COUNT; ++j) *CAST(UnalignedFloat4, i) = sqrt(M_PI_F);"
         "*CAST(float4, OFFSET) = 1;")}) {
    const auto run_with_offset = [&](const std::string& offset) {
      std::string source =
          "\n#define CAST(type, offset) ((local type*)(tile + (offset)))\n#define OFFSET ";
      return run_with_misaligned_index(source.append(offset).append("\n").append(statement));
    };
    EXPECT_THAT(run_with_offset("i"), has_one_report("^misaligned: .*aligned to 16")) << statement;
    EXPECT_THAT(run_with_offset("1"), has_one_report("^misaligned: .*aligned to 16")) << statement;
    EXPECT_THAT(run_with_offset("4 * i"), testing::IsEmpty()) << statement;
  }
}

TEST(Instrumentation, AcceptsAccessesThroughUnderalignedTypes) {
  for (const char* statement :
       {"*(local UnalignedFloat4*)(tile + i) = 1;",
        "local UnalignedFloat4* pointer = (local void*)(tile + i); *pointer = (float4)(1);",
        "local Packed packed; packed.value = 1;", "((local Packed*)(tile + 1))->value = 1;",
        "((local PackedWrapper*)(tile + i))->value = 1;",
        "((local PackedUnion*)(tile + i))->value = 1;",
        "((local UnalignedWrapper*)(tile + i))->value = 1;",
        "Pair pair; __builtin_memcpy(&pair, tile + i, sizeof pair);",
        R"(struct { int word; } same_size; struct { char tag, text[4]; } name = {i, "abc"};)"}) {
    EXPECT_THAT(run_with_misaligned_index(statement), testing::IsEmpty()) << statement;
  }
}

TEST(Instrumentation, ChecksVectorsWiderThanOpenClTypes) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    typedef int Wide __attribute__((ext_vector_type(256)));
    kernel void increment(global Wide* values) { *values += 1; })");
  const cl::Buffer values = host.create_buffer(std::vector<int>(256, 1));
  host.launch_kernel(program, "increment", 1, 1, values);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_THAT(host.read_buffer<int>(values), testing::Each(2));
}

TEST(Instrumentation, ResolvesPointersInConstantInitializers) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    typedef struct { char tag; constant int* row; } Entry;
    constant int table[3] = {2, 3, 5};
    constant Entry entries[2] = {{0, table}, {1, table + 2}};
    kernel void look_up(global int* out, int index) { *out = entries[1].row[index]; })");
  const cl::Buffer out = host.create_buffer(std::vector<int>(1));
  host.launch_kernel(program, "look_up", 1, 1, out, 0);
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(5));
  host.launch_kernel(program, "look_up", 1, 1, out, 1);
  EXPECT_THAT(drain_reports(), has_one_report("^out-of-bounds: .*byte 12 of table"));
}

}  // namespace
}  // namespace clstrict_test
