// The limits of a device and of a kernel's integer arguments.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

struct LimitedKernel {
  std::string parameters{};  // after those of A, B, C and the sizes
  std::string arguments{};
  std::string launch = "global(m, n, batch)";
  std::string statements{};
  std::string keys{};
  std::string b_address_space = "global";
};

ProcessResult run_limited_kernel(const LimitedKernel& kernel, const std::string& command) {
  const TemporaryDirectory directory;
  directory.write_text_file(
      "k.cl", fmt::format(R"(
      kernel void g(global uchar* bytes, {} half* b, global half* c, uint m, uint n, uint k{}) {{
        global half* a = (global half*)bytes;
        const int i = get_global_id(0), j = get_global_id(1), p = get_global_id(2);
        float sum = 0;
        {};
        if (i >= m || j >= n) return;
        for (int t = 0; t < k; ++t) sum += vload_half(t * m + i, a) * vload_half((p * n + j) * k + t, b);
        vstore_half(sum, (p * n + j) * m + i, c);
      }})",
                          kernel.b_address_space, kernel.parameters, kernel.statements));
  directory.write_text_file(
      "k.ini", fmt::format("source = k.cl\ntype = h\n{}\nlaunch = g(a, b, c, m, n, k{}) {}",
                           kernel.keys, kernel.arguments, kernel.launch));
  return directory.run_shell_command(fmt::format("gemmcheck {} --impl kernel:k.ini", command));
}

TEST(DeviceLimits, AreNamedWithTheirValues) {
  const std::string local_array =
      "volatile local float tile[SIZE]; tile[get_local_id(0)] = 0; sum = tile[get_local_id(0)]";
  const std::tuple<LimitedKernel, const char*, int, const char*> examples[] = {
      {{.launch = "global(32, 16) group(32, 16)"},
       "strict",
       2,
       "the work-group size is 512, but CL_DEVICE_MAX_WORK_GROUP_SIZE is 256"},
      {{.launch = "global(1, 1, 128) group(1, 1, 128)"},
       "strict:nvidia",
       2,
       "dimension 2 is 128, but CL_DEVICE_MAX_WORK_ITEM_SIZES_2 is 64"},
      {{.launch = "global(m, n) group(m, n)"},
       "strict",
       3,
       "m * n <= CL_DEVICE_MAX_WORK_GROUP_SIZE (256)"},
      {{.launch = "global(m << 28, n)"}, "strict:amd", 3, "DEVICE_MAX_GLOBAL_SIZE (4294967295)"},
      {{.statements = local_array, .keys = "options = -DSIZE=8193"},
       "strict",
       2,
       "is 32772, but CL_DEVICE_LOCAL_MEM_SIZE is 32768"},
      {{.statements = local_array, .keys = "options = -DSIZE={m == 20 ? 1 << 24 : 4096}"},
       "0",
       1,
       "is 67108864, but CL_DEVICE_LOCAL_MEM_SIZE is "},
      {{.parameters = ", local float* tile", .arguments = ", local(2048 * m)"},
       "strict",
       3,
       "CL_DEVICE_LOCAL_MEM_SIZE (32768)"},
      {{.parameters = ", global float* sums",
        .arguments = ", sums",
        .keys = "buffer sums = m << 40"},
       "strict",
       3,
       "sums would exceed CL_DEVICE_MAX_MEM_ALLOC_SIZE ("},
      {{.parameters = ", image2d_t tiles",
        .arguments = ", tiles",
        .keys = "image tiles = float, 1, m << 16"},
       "strict",
       3,
       "tiles would exceed CL_DEVICE_IMAGE2D_MAX_HEIGHT ("}};
  for (const auto& [kernel, device, status, message] : examples) {
    const ProcessResult output = run_limited_kernel(
        kernel, fmt::format("case --no-shrink --m 20 --n 20 --k 2 --device {}", device));
    EXPECT_EQ(output.status, status) << message << output;
    EXPECT_THAT(output.out + output.err, testing::HasSubstr(message));
  }
}

TEST(DeviceLimits, OversizedConstantArgumentsAreSkipped) {
  const LimitedKernel kernel{.launch = "global(m, n)", .b_address_space = "constant"};
  const std::string reason =
      "the __constant argument b exceeds CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE (65536 bytes)";
  const ProcessResult output =
      run_limited_kernel(kernel, "run --device strict --m 1 --n 512,513 --k 64");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out,
              testing::EndsWith("skipped: 1 (" + reason + ")\n1 passed, 0 failed, 1 skipped\n"));
  // The default device allows more.
  const ProcessResult tier = run_limited_kernel(kernel, "run --max-size 4");
  EXPECT_EQ(tier.status, 0) << tier;
  EXPECT_THAT(tier.out, testing::HasSubstr("a case is skipped if " + reason));
}

LimitedKernel make_strided_kernel(const std::string& stride_type, const std::string& offset) {
  return {.parameters = fmt::format(", {} stride", stride_type),
          .arguments = ", stridea",
          .statements = "a += " + offset};
}

// The faulty kernels multiply as uint, since a compiler may widen a signed product that overflows.
TEST(IntegerLimits, SkipOnlyAnArgumentOrAMatrixThatDoesNotFit) {
  const std::tuple<const char*, const char*, const char*, int> examples[] = {
      {"int", "(int)((uint)p * stride)", "--batch 3 --stridea 1073741824", 1},
      {"int", "(long)p * stride", "--batch 3 --stridea 1073741824", 0},
      {"int", "(long)p * stride", "--batch 2 --stridea 2147483648", 3},
      {"uint", "(long)p * stride", "--batch 2 --stridea 2147483648", 0},
      {"long", "p * stride", "--batch 2 --stridea 2147483648", 0}};
  for (const auto& [type, offset, flags, status] : examples) {
    const ProcessResult output =
        run_limited_kernel(make_strided_kernel(type, offset),
                           fmt::format("case --no-shrink --m 2 --n 2 --k 2 {}", flags));
    if (output.err.contains("CL_DEVICE_MAX_MEM_ALLOC_SIZE")) {
      GTEST_SKIP() << "the device cannot allocate 4 GiB";
    }
    EXPECT_EQ(output.status, status) << type << offset << flags << output;
  }
  const ProcessResult output = run_limited_kernel({.parameters = ", int ld", .arguments = ", lda"},
                                                  "case --m 2 --n 2 --k 3 --lda 1073741824");
  EXPECT_THAT(output.out, testing::HasSubstr("one matrix is limited to 2147483647 elements"));
}

TEST(IntegerLimits, MediumOverflowsABatchOffsetInBytes) {
  for (const auto& [offset, status] :
       {std::pair{"(int)((uint)p * stride)", 1}, {"(long)p * stride", 0}}) {
    const ProcessResult output = run_limited_kernel(
        {.parameters = ", int stride",
         .arguments = ", 2 * stridea",
         .statements = fmt::format("a = (global half*)(bytes + {})", offset)},
        "run --tier medium --batch 5 --max-size 5 --no-strict --no-shrink --fail-fast");
    EXPECT_EQ(output.status, status) << output;
  }
}

}  // namespace
}  // namespace gemmcheck::test
