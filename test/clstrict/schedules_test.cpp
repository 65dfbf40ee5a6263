// Seeded schedules, contention between work-items, and groups that wait for each other.
#include <numeric>
#include <set>

#include "host.hpp"

namespace clstrict_test {
namespace {

constexpr const char* kScheduleKernels = R"(
  kernel void take_tickets(global int* tickets, global int* counter) {
    tickets[get_global_id(0)] = atomic_inc(counter);
  }
  kernel void add_one(volatile global int* sum, int method) {
    int expected = *sum, previous;
    const int desired = expected + 1;
    if (method == 0) atomic_xchg(sum, desired);
    while (method > 0 &&
           (previous = atomic_cmpxchg(sum, expected, method == 1 ? desired : expected + 1)) != expected)
      expected = previous;
  }
  kernel void take_turns(global int* values, volatile global int* turn, int is_descending) {
    const int rank = is_descending ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
    if (get_local_id(0) == 0) {
      while (*turn != rank);
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      values[rank] = rank == 0 ? 0 : values[rank - 1] + 1;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      atomic_inc(turn);
    }
  })";

class SchedulesTest : public testing::Test {
 protected:
  ~SchedulesTest() override { set_schedule(0); }

  std::vector<int> take_tickets(cl_ulong seed) const {
    set_schedule(seed);
    const cl::Buffer tickets = host.create_buffer(std::vector<int>(200));
    host.launch_kernel(program, "take_tickets", 200, 50, tickets,
                       host.create_buffer(std::vector<int>(1)));
    return host.read_buffer<int>(tickets);
  }

  const clstrict_set_schedule_fn set_schedule =
      get_extension_function<clstrict_set_schedule_fn>("clstrict_set_schedule");
  const OpenClTestContext host;
  const cl::Program program = host.build_program(kScheduleKernels);
};

TEST_F(SchedulesTest, SeedDeterminesTheOrder) {
  std::vector<int> ascending(200);
  std::ranges::iota(ascending, 0);
  EXPECT_EQ(take_tickets(0), ascending);
  EXPECT_EQ(take_tickets(1), std::vector(ascending.rbegin(), ascending.rend()));
  std::set<std::vector<int>> orders;
  for (const cl_ulong seed : {2UL, 3UL, 4UL, UINT64_MAX}) {
    const std::vector<int> tickets = take_tickets(seed);
    EXPECT_TRUE(std::ranges::is_permutation(tickets, ascending));
    EXPECT_TRUE(orders.insert(tickets).second);
    const ScopedEnvironmentVariable schedule("CLSTRICT_SCHEDULE", std::to_string(seed));
    EXPECT_EQ(take_tickets(0), tickets);
  }
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  const ScopedEnvironmentVariable schedule("CLSTRICT_SCHEDULE", "2x");
  take_tickets(0);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: .*CLSTRICT_SCHEDULE=2x is not"));
}

TEST_F(SchedulesTest, ContentionLosesTheUpdatesOfBrokenAtomicAdditions) {
  for (const cl_ulong seed : {0, 1, 2, 3}) {
    set_schedule(seed);
    for (const int group_size : {1, 16}) {
      for (const int method : {0, 1, 2}) {
        const cl::Buffer sum = host.create_buffer(std::vector<int>(1));
        host.launch_kernel(program, "add_one", 16, group_size, sum, method);
        EXPECT_EQ(host.read_buffer<int>(sum)[0] == 16, method == 2)
            << "seed " << seed << ", group_size " << group_size << ", method " << method;
      }
    }
  }
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

TEST_F(SchedulesTest, ContentionTakesLinearlyManySteps) {
  const ScopedEnvironmentVariable budget("CLSTRICT_BUDGET", "400000");
  const cl::Buffer sum = host.create_buffer(std::vector<int>(1));
  EXPECT_EQ(host.launch_kernel(program, "add_one", 8192, 64, sum, 2), CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<int>(sum), testing::ElementsAre(8192));
}

// There are more groups than are resident at first.
TEST_F(SchedulesTest, GroupsWaitForEarlierAndLaterOnes) {
  constexpr int kGroupCount = 70;
  for (const cl_ulong seed : {0, 1, 2}) {
    set_schedule(seed);
    for (const int is_descending : {0, 1}) {
      const cl::Buffer values = host.create_buffer(std::vector<int>(kGroupCount));
      host.launch_kernel(program, "take_turns", std::size_t{kGroupCount} * 256, 256, values,
                         host.create_buffer(std::vector<int>(1)), is_descending);
      EXPECT_EQ(host.read_buffer<int>(values).back(), kGroupCount - 1);
    }
  }
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
}

}  // namespace
}  // namespace clstrict_test
