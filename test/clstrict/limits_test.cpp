// Kernels and launches that cannot run get a diagnostic, and leave the device usable.
#include <fstream>

#include "host.hpp"

namespace clstrict_test {
namespace {

constexpr const char* kLimitKernels = R"(
  int get_depth(int n) { return n == 0 ? 0 : 1 + get_depth(n + 1); }
  kernel void recursive(global int* out) { *out = get_depth(1); }
  kernel void large_private_array(global int* out) { int array[1 << 24]; array[*out] = 1; *out = array[0]; }
  kernel void unsupported_builtin(image3d_t volume, global int* out) { *out = get_image_depth(volume); }
  kernel void assembly(global int* out) { __asm__ volatile("s_nop 0"); }
  kernel void loops(global int* out, uint iteration_count, int wait_mode) {
    for (uint iteration = 0; iteration <= iteration_count; ++iteration) {
      if (wait_mode == 1) barrier(CLK_LOCAL_MEM_FENCE);
      if (wait_mode == 2 && atomic_or(out, 0) != 0) break;
    }
  })";

class LimitsTest : public testing::Test {
 protected:
  ~LimitsTest() override { set_budget(0); }

  const clstrict_set_budget_fn set_budget =
      get_extension_function<clstrict_set_budget_fn>("clstrict_set_budget");
  const OpenClTestContext host;
  const cl::Program program = host.build_program(kLimitKernels);
  const cl::Buffer out = host.create_buffer(std::vector<int>(4));
};

TEST_F(LimitsTest, StackOverflowIsAFinding) {
  EXPECT_EQ(host.launch_kernel(program, "recursive", 1, 1, out), CL_SUCCESS);
  EXPECT_THAT(drain_reports(),
              has_one_report("^stack-overflow: <source>:2: .*get_depth is recursive"));
  EXPECT_EQ(host.launch_kernel(program, "large_private_array", 1, 1, out), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), has_one_report("^stack-overflow: .*including 67108864 for array"));
}

TEST_F(LimitsTest, UnsupportedFeatureIsNotAFinding) {
  const cl::Image2D image(host.context, 0, {CL_R, CL_FLOAT}, 1, 1);
  EXPECT_EQ(host.launch_kernel(program, "unsupported_builtin", 1, 1, image, out),
            CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(),
              has_one_report("^cannot-run: <source>:5: .*does not support get_image_depth"));
  EXPECT_EQ(host.launch_kernel(program, "assembly", 1, 1, out), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: .*assembly"));
  EXPECT_EQ(clEnqueueNativeKernel(
                host.queue(), [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: .*native kernels"));
}

TEST_F(LimitsTest, DistinguishesLongLaunchFromInfiniteLoop) {
  set_budget(20'000'000);
  EXPECT_EQ(host.launch_kernel(program, "loops", cl::NDRange(1UL << 40, 1UL << 40), cl::NullRange,
                               out, 0, 0),
            CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("^too-large"));
  EXPECT_EQ(host.launch_kernel(program, "loops", 1 << 20, 64, out, 1000, 0), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("^too-large"));

  set_budget(1'000'000);
  EXPECT_EQ(host.launch_kernel(program, "loops", 64, 64, out, 20'000, 1), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("^too-large"));
  EXPECT_EQ(host.launch_kernel(program, "loops", 64, 64, out, UINT32_MAX, 1), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), has_one_report("^endless-loop: <source>:8"));
  EXPECT_EQ(host.launch_kernel(program, "loops", 64, 64, out, 10, 1), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

TEST_F(LimitsTest, SpinWaitThatCannotEndIsAFinding) {
  EXPECT_EQ(host.launch_kernel(program, "loops", 2, 1, out, UINT32_MAX, 2), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), has_one_report("^endless-loop: .*waits for a change of memory"));
  EXPECT_EQ(host.launch_kernel(program, "loops", 2, 1, out, 50'000, 2), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

std::size_t read_resident_pages() {
  std::size_t total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages;
}

TEST(Buffers, LargeBufferIsPoisonedAndFilledLazily) {
  constexpr std::size_t kWordCount = (std::size_t{1} << 30) - 3;
  const OpenClTestContext host(get_strict_device("strict:amd"));
  const cl::Program program = host.build_program(R"(
    kernel void copy_words(global int* words, global int* out, ulong stride) {
      out[get_global_id(0)] = words[get_global_id(0) * stride]++;
    })");
  const std::size_t initial_pages = read_resident_pages();
  const cl::Buffer words(host.context, CL_MEM_READ_WRITE, kWordCount * sizeof(int));
  const cl::Buffer out = host.create_buffer(std::vector<int>(5));
  const auto read_and_increment = [&] {
    host.launch_kernel(program, "copy_words", 5, 1, words, out, cl_ulong{(kWordCount - 1) / 4});
    return host.read_buffer<int>(out);
  };
  int word = 0;
  host.queue.enqueueReadBuffer(words, CL_TRUE, kWordCount, sizeof word, &word);
  EXPECT_EQ(word, -1);
  host.queue.enqueueFillBuffer(words, 7, 0, kWordCount * sizeof(int));
  EXPECT_THAT(read_and_increment(), testing::Each(7));
  host.queue.enqueueFillBuffer(words, 3, sizeof(int), (kWordCount - 2) * sizeof(int));
  EXPECT_THAT(read_and_increment(), testing::ElementsAre(8, 3, 3, 3, 8));
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_LT(read_resident_pages(), initial_pages + 16384);
}

TEST(Profiles, EnforceLaunchLimits) {
  const char* source = R"(
    kernel void any_size(local char* scratch) {}
    kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void large(void) {})";
  const OpenClTestContext amd(get_strict_device("strict:amd"));
  const cl::Program amd_program = amd.build_program(source);
  EXPECT_EQ(amd.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), 256);
  EXPECT_EQ(amd.launch_kernel(amd_program, "large", 1024, 1024), CL_SUCCESS);
  EXPECT_EQ(amd.launch_kernel(amd_program, "large", 1024, 256), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(amd.launch_kernel(amd_program, "any_size", 512, 512, cl::Local(1)),
            CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(drain_reports(),
              has_one_report("^cannot-run: .*any_size, the work-group size is 512, but "
                             "CL_KERNEL_WORK_GROUP_SIZE is 256 on strict:amd"));
  EXPECT_EQ(amd.launch_kernel(amd_program, "any_size", 256, 256, cl::Local(65536)), CL_SUCCESS);
  // The device accepts this size, and only the budget aborts the launch.
  const ScopedEnvironmentVariable budget("CLSTRICT_BUDGET", "1000000");
  amd.launch_kernel(amd_program, "any_size", 1UL << 31, 256, cl::Local(1));
  EXPECT_THAT(drain_reports(), has_one_report("^too-large"));
  EXPECT_EQ(amd.launch_kernel(amd_program, "any_size", 1UL << 32, 256, cl::Local(1)),
            CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_THAT(drain_reports(),
              has_one_report("dimension 0 is 4294967296, but the maximum is 4294967295"));

  const OpenClTestContext default_host;
  const cl::Program default_program = default_host.build_program(source, "-cl-std=CL3.0");
  EXPECT_EQ(default_host.launch_kernel(default_program, "large", 1024, 1024),
            CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_THAT(drain_reports(), has_one_report("is 1024, but CL_DEVICE_MAX_WORK_ITEM_SIZES is 256"));
  EXPECT_EQ(default_host.launch_kernel(default_program, "any_size", 1, 1, cl::Local(32769)),
            CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("is 32769, but CL_DEVICE_LOCAL_MEM_SIZE is 32768"));
  EXPECT_EQ(default_host.launch_kernel(default_program, "any_size", 5, 2, cl::Local(1)),
            CL_INVALID_WORK_GROUP_SIZE);
}

}  // namespace
}  // namespace clstrict_test
