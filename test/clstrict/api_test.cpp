// Queues, events, transfers and reference counts.
#include <numeric>
#include <thread>

#include "host.hpp"

namespace clstrict_test {
namespace {

using testing::ElementsAre;

constexpr const char* kAppendSource =
    "kernel void append(global int* x, int digit) { *x = *x * 10 + digit; }";

TEST(Platform, ListsDevicesInOrder) {
  std::vector<cl::Device> devices;
  get_strict_platform().getDevices(CL_DEVICE_TYPE_GPU, &devices);
  std::vector<std::string> names;
  for (const cl::Device& device : devices) {
    device.getInfo(CLSTRICT_DEVICE_SHORT_NAME, &names.emplace_back());
  }
  EXPECT_THAT(names, ElementsAre("strict", "strict:adreno", "strict:mali", "strict:intel",
                                 "strict:nvidia", "strict:amd", "strict:arc", "strict:arc-a"));
}

// Enqueues digit 1 after a user event, then 2, then 3 after a barrier, and only then sets the
// event's status. Returns the digits in execution order.
int get_execution_order(cl_command_queue_properties properties, cl_int event_status) {
  const OpenClTestContext host;
  const cl::CommandQueue queue(host.context, host.device, properties);
  const cl::Buffer digits = host.create_buffer(std::vector<int>(1));
  cl::UserEvent user_event(host.context);
  const std::vector<cl::Event> wait_list{user_event};
  cl::Kernel kernel(host.build_program(kAppendSource), "append");
  kernel.setArg(0, digits);
  for (const int digit : {1, 2, 3}) {
    if (digit == 3) {
      queue.enqueueBarrierWithWaitList();
    }
    kernel.setArg(1, digit);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, digit == 1 ? &wait_list : nullptr);
  }
  std::jthread signaler([&] { user_event.setStatus(event_status); });
  queue.finish();
  return host.read_buffer<int>(digits).front();
}

TEST(Queues, DeferCommandsUntilUserEventCompletes) {
  EXPECT_EQ(get_execution_order(0, CL_COMPLETE), 123);
  EXPECT_EQ(get_execution_order(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_COMPLETE), 213);
  EXPECT_EQ(get_execution_order(0, -1), 23);
}

TEST(Queues, AllowApiCallsFromCallbacks) {
  const OpenClTestContext host;
  const cl::CommandQueue queue(host.context, host.device, CL_QUEUE_PROFILING_ENABLE);
  cl::UserEvent first(host.context), second(host.context);
  const std::vector<cl::Event> wait_list{first};
  cl::Event marker;
  queue.enqueueMarkerWithWaitList(&wait_list, &marker);
  marker.setCallback(
      CL_COMPLETE,
      [](cl_event, cl_int, void* next) {
        static_cast<cl::UserEvent*>(next)->setStatus(CL_COMPLETE);
      },
      &second);
  EXPECT_EQ(second.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_SUBMITTED);
  first.setStatus(CL_COMPLETE);
  EXPECT_EQ(second.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
  EXPECT_GT(marker.getProfilingInfo<CL_PROFILING_COMMAND_END>(),
            marker.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>());
}

TEST(Queues, AreThreadSafe) {
  std::vector<int> results(4);
  std::vector<std::jthread> threads;
  threads.reserve(results.size());
  for (int& result : results) {
    threads.emplace_back([&result] {
      const OpenClTestContext host;
      const cl::Program program = host.build_program(kAppendSource);
      const cl::Buffer digits = host.create_buffer(std::vector<int>(1));
      for (int digit = 1; digit < 10; ++digit) {
        host.launch_kernel(program, "append", 1, 1, digits, digit);
      }
      result = host.read_buffer<int>(digits).front();
    });
  }
  threads.clear();
  EXPECT_THAT(results, testing::Each(123456789));
}

TEST(Objects, RetainContextUntilReleased) {
  const OpenClTestContext host;
  const auto get_reference_count = [&] {
    return host.context.getInfo<CL_CONTEXT_REFERENCE_COUNT>();
  };
  const cl_uint initial_count = get_reference_count();
  bool is_destroyed = false;
  {
    cl::Buffer digits = host.create_buffer(std::vector<int>(1));
    digits.setDestructorCallback([](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; },
                                 &is_destroyed);
    host.launch_kernel(host.build_program(kAppendSource), "append", 1, 1, digits, 1);
    EXPECT_EQ(get_reference_count(), initial_count + 1);
    EXPECT_FALSE(is_destroyed);
  }
  EXPECT_EQ(get_reference_count(), initial_count);
  EXPECT_TRUE(is_destroyed);
}

TEST(Objects, TolerateOverReleasedContext) {
  cl_device_id device = get_strict_device()();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, nullptr);
  EXPECT_EQ(clReleaseContext(context), CL_SUCCESS);
  EXPECT_EQ(clReleaseContext(context), CL_SUCCESS);
  EXPECT_EQ(clReleaseMemObject(buffer), CL_SUCCESS);
}

TEST(Transfers, ModifyOnlyTheRequestedRegion) {
  const OpenClTestContext host;
  std::vector<cl_uchar> values(12);
  std::ranges::iota(values, 0);
  const cl::Buffer source = host.create_buffer(values);
  const cl::Buffer destination(host.context, CL_MEM_READ_WRITE, 12);
  host.queue.enqueueFillBuffer(destination, cl_ushort{0x0908}, 2, 10);
  host.queue.enqueueCopyBufferRect(source, destination, {1, 1, 0}, {0, 2, 0}, {2, 2, 1}, 4, 0, 3,
                                   0);
  auto* mapped =
      static_cast<cl_uchar*>(host.queue.enqueueMapBuffer(destination, CL_TRUE, CL_MAP_WRITE, 1, 1));
  *mapped = 77;
  host.queue.enqueueUnmapMemObject(destination, mapped);
  EXPECT_THAT(host.read_buffer<cl_uchar>(destination),
              ElementsAre(255, 77, 8, 9, 8, 9, 5, 6, 8, 9, 10, 9));
  EXPECT_EQ(get_status([&] { host.queue.enqueueCopyBuffer(source, destination, 1, 0, 12); }),
            CL_INVALID_VALUE);
  EXPECT_EQ(get_status([&] { host.queue.enqueueCopyBuffer(destination, destination, 0, 3, 4); }),
            CL_MEM_COPY_OVERLAP);
}

}  // namespace
}  // namespace clstrict_test
