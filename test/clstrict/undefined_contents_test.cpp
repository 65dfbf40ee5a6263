// Uninitialized values, write-only buffers and mapped regions.
#include "host.hpp"

namespace clstrict_test {
namespace {

class UndefinedContentsTest : public testing::Test {
 protected:
  // Adds element `index` of `in` to the same element of `out`.
  std::vector<std::string> add_element(const cl::Buffer& in, const cl::Buffer& out,
                                       int index = 0) const {
    host.launch_kernel(program, "add", 1, 1, in, out, index);
    return drain_reports();
  }

  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    kernel void add(global const float* in, global float* out, int i) { out[i] += in[i]; }
    kernel void clear_and_add(global float* out) { out[0] = 0; out[0] += 1; })");
  const cl::Buffer ones = host.create_buffer(std::vector<float>(4, 1));
  const cl::Buffer sums = host.create_buffer(std::vector<float>(4));
};

TEST_F(UndefinedContentsTest, UnwrittenBufferMustNotReachDefinedValues) {
  const cl::Buffer unwritten(host.context, CL_MEM_READ_WRITE, 4 * sizeof(float));
  const cl::Buffer workspace(host.context, CL_MEM_READ_WRITE, 4 * sizeof(float));
  EXPECT_THAT(add_element(unwritten, workspace), testing::IsEmpty());
  EXPECT_THAT(add_element(unwritten, sums),
              has_one_report("^uninitialized: .*byte 0 of out.*read byte 0 of in"));
  // The host's own NaNs may have the bits of poison.
  host.queue.enqueueFillBuffer(unwritten, -1, 0, 4 * sizeof(float));
  EXPECT_THAT(add_element(unwritten, sums, 1), testing::IsEmpty());
}

TEST_F(UndefinedContentsTest, WriteOnlyBufferHoldsOnlyWhatKernelsWrote) {
  const auto create_buffer = [&] {
    return host.create_buffer(std::vector<float>(4), CL_MEM_WRITE_ONLY);
  };
  EXPECT_THAT(add_element(ones, create_buffer()),
              has_one_report("^write-only: .*reads 4 bytes at byte 0 of out.*CL_MEM_WRITE_ONLY"));
  const cl::Buffer partial_sums = create_buffer();
  host.launch_kernel(program, "clear_and_add", 1, 1, partial_sums);
  EXPECT_THAT(add_element(ones, partial_sums), testing::IsEmpty());
}

TEST_F(UndefinedContentsTest, MappedRegionRacesWithTheHost) {
  const auto map_second_element = [&](const cl::Buffer& buffer, cl_map_flags flags) {
    return host.queue.enqueueMapBuffer(buffer, CL_TRUE, flags, sizeof(float), sizeof(float));
  };
  void* pointer = map_second_element(ones, CL_MAP_READ);
  EXPECT_THAT(add_element(ones, sums, 1), testing::IsEmpty());
  EXPECT_THAT(add_element(sums, ones, 1), has_one_report("^race: .*writes.*mapped for reading"));
  host.queue.enqueueUnmapMemObject(ones, pointer);
  pointer = map_second_element(ones, CL_MAP_WRITE);
  EXPECT_THAT(add_element(ones, sums, 0), testing::IsEmpty());
  EXPECT_THAT(add_element(ones, sums, 2), testing::IsEmpty());
  EXPECT_THAT(add_element(ones, sums, 1), has_one_report("^race: .*reads.*mapped for writing"));
  host.queue.enqueueUnmapMemObject(ones, pointer);
  EXPECT_THAT(add_element(sums, ones, 1), testing::IsEmpty());
}

}  // namespace
}  // namespace clstrict_test
