// Work-items, sub-groups and halves, against the specifications' own definitions.
#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "host.hpp"

namespace clstrict_test {
namespace {

TEST(SubGroups, CollectivesMatchTheSpecifications) {
  constexpr int kSubGroupSize = 8, kItemCount = 24, kResultCount = 16;
  const OpenClTestContext host(get_strict_device("strict:intel"));
  const cl::Program program = host.build_program(R"(
    __attribute__((intel_reqd_sub_group_size(8)))
    kernel void run_collectives(global const int* in, global int* out, global uint* blocks) {
      const int id = get_local_linear_id(), lane = get_sub_group_local_id(), x = in[id];
      out += 16 * id;
      *out++ = get_sub_group_id() * 100 + get_num_sub_groups() * 10 + get_sub_group_size();
      *out++ = sub_group_reduce_add((float)x);
      *out++ = sub_group_reduce_min((long)x);
      *out++ = sub_group_scan_inclusive_max((short)x);
      *out++ = sub_group_scan_exclusive_add(x);
      *out++ = sub_group_broadcast((float4)(0, 1, x, 2), 5).z;
      *out++ = sub_group_any(lane == 3) + 2 * sub_group_all(lane != 3) + 4 * sub_group_all(2);
      *out++ = sub_group_shuffle_xor(x, 3);
      *out++ = intel_sub_group_shuffle((int2)(0, x), 7 - lane).y;
      *out++ = intel_sub_group_shuffle_down(x, -x, 3);
      *out++ = intel_sub_group_shuffle_up(-x, x, 2);
      *out++ = work_group_scan_inclusive_add(x);
      *out++ = work_group_broadcast(x, 1, 2);
      int y = x;
      if (lane < 4) y = sub_group_shuffle_xor(y, 1);
      *out++ = sub_group_shuffle(y, 0);
      *out++ = lane < 4 ? sub_group_shuffle_down(x, 2) : 0;
      const uint2 block = intel_sub_group_block_read2((global const uint*)in + 4);
      *out++ = block.y;
      intel_sub_group_block_write2(blocks + 16 * get_sub_group_id(), block);
    })",
                                                 "-cl-std=CL2.0");
  std::mt19937 random(1);
  std::vector<int> in(kItemCount);
  std::ranges::generate(in, [&] { return static_cast<int>(random() % 2000) - 1000; });
  const cl::Buffer out =
      host.create_buffer(std::vector<int>(std::size_t{kItemCount} * kResultCount));
  const cl::Buffer blocks = host.create_buffer(std::vector<int>(std::size_t{2} * kItemCount));
  host.launch_kernel(program, "run_collectives", {6, 4}, {6, 4}, host.create_buffer(in), out,
                     blocks);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());

  std::vector<int> expected;
  for (int id = 0; id < kItemCount; ++id) {
    const int lane = id % kSubGroupSize;
    const int* x = &in[id - lane];
    expected.insert(expected.end(),
                    {id / kSubGroupSize * 100 + 38, std::reduce(x, x + kSubGroupSize),
                     *std::min_element(x, x + kSubGroupSize), *std::max_element(x, x + lane + 1),
                     std::reduce(x, x + lane), x[5], 5, x[lane ^ 3], x[7 - lane],
                     lane < 5 ? x[lane + 3] : -x[lane - 5], lane >= 2 ? x[lane - 2] : -x[lane + 6],
                     std::reduce(in.begin(), in.begin() + id + 1), in[13], x[1],
                     lane < 2   ? x[lane + 2]
                     : lane < 4 ? -1  // poison, from an inactive lane
                                : 0,
                     in[4 + kSubGroupSize + lane]});
  }
  EXPECT_EQ(host.read_buffer<int>(out), expected);
  EXPECT_TRUE(
      std::equal(in.begin() + 4, in.begin() + 20, host.read_buffer<int>(blocks).end() - 16));
}

TEST(SubGroups, SizeMatchesProfile) {
  const char* source = R"(
    #ifdef cl_qcom_reqd_sub_group_size
    __attribute__((qcom_reqd_sub_group_size("full")))
    #endif
    kernel void full(void) {}
    kernel void default_size(void) {})";
  const auto get_sub_group_size = [&](const char* device, const char* kernel) {
    const OpenClTestContext host(get_strict_device(device));
    return cl::Kernel(host.build_program(source), kernel)
        .getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(host.device);
  };
  EXPECT_EQ(get_sub_group_size("strict:adreno", "default_size"), 64);
  EXPECT_EQ(get_sub_group_size("strict:adreno", "full"), 128);
  EXPECT_EQ(get_sub_group_size("strict:mali", "full"), 16);
  EXPECT_EQ(get_sub_group_size("strict:nvidia", "default_size"), 32);
}

TEST(SubGroups, QualcommShufflesReturnDefaultOutsideTheirWidth) {
  const OpenClTestContext host(get_strict_device("strict:adreno"));
  const cl::Program program = host.build_program(R"(kernel void shuffle_lanes(global int* out) {
    const int lane = get_sub_group_local_id(), width = CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM;
    out[lane] = qcom_sub_group_shuffle_xor((float)lane, 1, CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM, 9.f) * 10000 +
                qcom_sub_group_shuffle_up(lane, 1, width, 9) * 1000 + qcom_sub_group_shuffle_down(lane, 1, width, 9) * 100 +
                qcom_sub_group_shuffle_rotate_up(lane, 1, width, 9) * 10 + qcom_sub_group_shuffle_rotate_down(lane, 1, width, 9); })");
  const cl::Buffer out = host.create_buffer(std::vector<int>(5));
  host.launch_kernel(program, "shuffle_lanes", 5, 5, out);
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(19131, 202, 31313, 22920, 99999));
}

TEST(SubGroups, NonUniformFunctionsUseOnlyTheActiveLanes) {
  // Each is evaluated by lane 5, while lanes 2, 5, 8, 11 and 14 of 16 are active.
  const std::pair<const char*, int> cases[] = {
      {"sub_group_ballot(lane > 2).x", 0x4920},
      {"sub_group_elect()", 0},
      {"sub_group_broadcast_first(lane)", 2},
      {"sub_group_non_uniform_broadcast((int2)lane, 8).y", 8},
      {"sub_group_non_uniform_all(lane > 1)", 1},
      {"sub_group_non_uniform_any(lane == 3)", 0},
      {"sub_group_non_uniform_all_equal(lane % 3)", 1},
      {"sub_group_non_uniform_all_equal(lane)", 0},
      {"sub_group_ballot_bit_count((uint4)-1)", 16},
      {"sub_group_ballot_inclusive_scan(sub_group_ballot(1))", 2},
      {"sub_group_ballot_exclusive_scan(sub_group_ballot(1))", 1},
      {"sub_group_ballot_find_lsb(sub_group_ballot(1))", 2},
      {"sub_group_ballot_find_msb(sub_group_ballot(1))", 14},
      {"sub_group_inverse_ballot((uint4)0x20)", 1},
      {"get_sub_group_gt_mask().x", 0xFFC0},
      {"sub_group_non_uniform_reduce_add((float)lane)", 40},
      {"sub_group_non_uniform_scan_inclusive_mul(lane)", 10},
      {"sub_group_non_uniform_scan_exclusive_max(lane)", 2},
      {"sub_group_non_uniform_reduce_xor(lane)", 10},
      {"sub_group_non_uniform_reduce_logical_and(lane)", 1},
      {"sub_group_clustered_reduce_add(lane, 8)", 7}};
  std::string source = R"(kernel void run_in_branch(global int* out) {
    const int lane = get_sub_group_local_id();
    int value, index = 0;
    #define STORE(expression) value = expression; if (lane == 5) out[index++] = value;
    if (lane % 3 == 2) {)";
  std::vector<int> expected;
  for (const auto& [expression, value] : cases) {
    source += std::string("\nSTORE(") + expression + ")";
    expected.push_back(value);
  }
  source += R"(}
    STORE(sub_group_ballot(1).x)
    STORE(sub_group_rotate(lane, -7))
    STORE(sub_group_clustered_rotate(lane, 3, 4)) })";
  expected.insert(expected.end(), {0xFFFF, 14, 4});
  const OpenClTestContext host;
  const cl::Buffer out = host.create_buffer(std::vector<int>(expected.size()));
  host.launch_kernel(host.build_program("__attribute__((intel_reqd_sub_group_size(16)))" + source),
                     "run_in_branch", 16, 16, out);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_EQ(host.read_buffer<int>(out), expected);
}

TEST(SubGroups, IntelCollectivesAcceptShortsAndChars) {
  const OpenClTestContext host(get_strict_device("strict:intel"));
  const cl::Program program = host.build_program(R"(kernel void run_collectives(global int4* out) {
    const short lane = get_sub_group_local_id();
    out[lane] = (int4)(intel_sub_group_broadcast((short2)-lane, 2).y, intel_sub_group_reduce_add((uchar)(lane + 100)),
                       intel_sub_group_scan_exclusive_max((char)lane), intel_sub_group_scan_inclusive_add(lane)); })");
  const cl::Buffer out = host.create_buffer(std::vector<int>(12));
  host.launch_kernel(program, "run_collectives", 3, 3, out);
  EXPECT_THAT(host.read_buffer<int>(out),
              testing::ElementsAre(-2, 47, -128, 0, -2, 47, 0, 1, -2, 47, 1, 3));
}

TEST(WorkItems, GenericPointersKeepTheirAddressSpace) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    int classify_pointer(int* p) {
      return (to_global(p) == p) * 1000 + (to_local(p) == p) * 100 + (to_private(p) == p) * 10 + get_fence(p);
    }
    kernel void classify_pointers(global int* out) {
      local int shared;
      int own;
      out[0] = classify_pointer(out), out[1] = classify_pointer(&shared), out[2] = classify_pointer(&own);
      out[3] = to_local((int*)out) == NULL;
    })",
                                                 "-cl-std=CL2.0");
  const cl::Buffer out = host.create_buffer(std::vector<int>(4));
  host.launch_kernel(program, "classify_pointers", 1, 1, out);
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(1002, 101, 12, 1));
}

TEST(WorkItems, IdsAreCorrectInNonUniformGroups) {
  const OpenClTestContext host(get_strict_device("strict:mali"));
  cl::Kernel kernel(host.build_program(R"(kernel void write_ids(global int* out) {
      out[get_global_linear_id()] = get_global_id(0) * 1000 + get_global_id(1) * 100 +
                                    get_local_size(0) * 10 + work_group_reduce_add(1); })",
                                       "-cl-std=CL2.0"),
                    "write_ids");
  const cl::Buffer out = host.create_buffer(std::vector<int>(6));
  kernel.setArg(0, out);
  host.queue.enqueueNDRangeKernel(kernel, {4, 7}, {3, 2}, {2, 2});
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(4724, 5724, 6712, 4824, 5824, 6812));
}

TEST(HalfPrecision, ConversionsAndInt8DotProductsMatchTheSpecifications) {
  constexpr std::size_t kItemCount = 2048;
  const OpenClTestContext host;
  // Only strict:mali declares Arm's function, and it lacks the Khronos ones.
  const cl::Program program = host.build_program(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    __attribute__((overloadable)) uint arm_dot_acc(uchar4, uchar4, uint);
    kernel void convert_and_dot(global const uint2* in, global half8* halves, global int4* dots) {
      const uint2 bits = in[get_global_id(0)];
      const float x = (int)bits.x / 16384.f / (1 << bits.y % 30);
      const half a = x, b = (char)bits.y / 8.f;
      halves[get_global_id(0)] = (half8)(a, convert_half2_rtz((float2)x).y, convert_half_rtp(x),
                                         convert_half_rtn(x), a * b, a + b, fabs(a), fmax(a, b));
      dots[get_global_id(0)] = (int4)(dot_4x8packed_ss_int(bits.x, bits.y),
                                      dot(as_uchar4(bits.x), as_char4(bits.y)),
                                      arm_dot_acc(as_uchar4(bits.x), as_uchar4(bits.y), 5u),
                                      dot_acc_sat_4x8packed_ss_int(bits.x, bits.y, INT_MAX - 9));
    })");
  std::mt19937 random(2);
  std::vector<std::uint32_t> in(2 * kItemCount);
  std::ranges::generate(in, random);
  const cl::Buffer halves = host.create_buffer(std::vector<cl_half>(8 * kItemCount));
  const cl::Buffer dots = host.create_buffer(std::vector<int>(4 * kItemCount));
  host.launch_kernel(program, "convert_and_dot", kItemCount, 64, host.create_buffer(in), halves,
                     dots);

  std::vector<cl_half> expected_halves;
  std::vector<int> expected_dots;
  for (std::size_t item = 0; item < kItemCount; ++item) {
    const std::uint32_t first = in[2 * item], second = in[2 * item + 1];
    const float x = std::ldexp(static_cast<float>(static_cast<int>(first)),
                               -14 - static_cast<int>(second % 30));
    const auto round_to_half = [](double value) { return cl_half_from_double(value, CL_HALF_RTE); };
    const double a = cl_half_to_float(round_to_half(x)), b = static_cast<std::int8_t>(second) / 8.0;
    const cl_half product = round_to_half(a * b);
    expected_halves.insert(
        expected_halves.end(),
        {round_to_half(x), cl_half_from_float(x, CL_HALF_RTZ), cl_half_from_float(x, CL_HALF_RTP),
         cl_half_from_float(x, CL_HALF_RTN), product, round_to_half(a + b),
         round_to_half(std::abs(a)), round_to_half(std::fmax(a, b))});
    int both_signed = 0, one_signed = 0, none_signed = 0;
    for (int shift = 0; shift < 32; shift += 8) {
      const std::uint8_t p = first >> shift, q = second >> shift;
      both_signed += static_cast<std::int8_t>(p) * static_cast<std::int8_t>(q);
      one_signed += p * static_cast<std::int8_t>(q);
      none_signed += p * q;
    }
    expected_dots.insert(expected_dots.end(), {both_signed, one_signed, none_signed + 5,
                                               INT32_MAX - 9 + std::min(both_signed, 9)});
  }
  const std::vector<cl_half> actual = host.read_buffer<cl_half>(halves);
  for (std::size_t index = 0; index < actual.size(); ++index) {
    ASSERT_THAT(cl_half_to_float(actual[index]),
                testing::NanSensitiveFloatEq(cl_half_to_float(expected_halves[index])))
        << "item " << index / 8 << ", lane " << index % 8;
  }
  EXPECT_EQ(host.read_buffer<int>(dots), expected_dots);
}

}  // namespace
}  // namespace clstrict_test
