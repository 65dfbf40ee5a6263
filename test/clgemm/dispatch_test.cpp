// Path selection and launch planning, for mock devices.
#include "dispatch.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>

#include "arithmetic.hpp"
#include "description.hpp"
#include "error.hpp"
#include "validate.hpp"
#include "workspace_pool.hpp"

namespace clgemm {
namespace {

constexpr std::size_t kKib = 1024;
constexpr ElementTraits kSingle(CLGEMM_FLOAT);

constexpr DeviceTraits make_cpu(std::size_t vector_floats, std::size_t cores,
                                std::size_t local_bytes) {
  return {true, true, vector_floats, cores, 4096, local_bytes};
}

constexpr DeviceTraits make_gpu(std::size_t max_group_size, std::size_t local_bytes) {
  return {false, true, 1, 80, max_group_size, local_bytes};
}

constexpr DeviceTraits make_nvidia_gpu(std::size_t compute_capability) {
  DeviceTraits device = make_gpu(1024, 48 * kKib);
  device.compute_units = 132;
  device.compute_capability = compute_capability;
  device.has_mma_sync = compute_capability >= 80;
  return device;
}

constexpr DeviceTraits make_arc_gpu(std::size_t sub_group_size) {
  DeviceTraits device = make_gpu(1024, 64 * kKib);
  device.compute_units = 20;
  device.is_intel = true;
  device.dpas_sub_group_size = sub_group_size;
  return device;
}

constexpr std::array kDevices{make_cpu(16, 64, 1024 * kKib),
                              make_cpu(8, 2, 512 * kKib),
                              make_cpu(8, 6, 256 * kKib),
                              make_cpu(4, 1, 65536 * kKib),
                              make_cpu(1, 1, 32 * kKib),
                              make_gpu(256, 32 * kKib),
                              make_nvidia_gpu(86),
                              make_nvidia_gpu(90),
                              make_arc_gpu(8),
                              make_arc_gpu(16)};

void for_each_device_and_type(
    const std::function<void(const DeviceTraits&, const PathSelector&)>& check) {
  for (std::size_t index = 0; index < kDevices.size(); ++index) {
    for (std::size_t type = 0; type < kTypeNames.size(); ++type) {
      SCOPED_TRACE(testing::Message() << "device " << index << ", type " << type);
      check(kDevices.at(index),
            PathSelector({kDevices.at(index), ElementTraits(static_cast<clgemm_type>(type)), {}}));
    }
  }
}

Problem make_batch(Shape shape, std::size_t batch) {
  Problem problem = make_problem(shape);
  problem.batch = batch;
  return problem;
}

std::string select_path_name(const DeviceTraits& device, Shape shape, std::size_t batch = 1) {
  return PathSelector({device, kSingle, {}}).select_best_path(make_batch(shape, batch)).get_name();
}

LaunchPlan plan_cpu8_launch(const DeviceTraits& device, Shape shape, std::size_t batch = 1) {
  return PathSelector({device, kSingle, {}}).get_path("cpu8").plan_launch(make_batch(shape, batch));
}

std::size_t get_split_count(const DeviceTraits& device, Shape shape, std::size_t batch = 1) {
  const Problem problem = make_batch(shape, batch);
  return ceil_div(
      problem.k,
      PathSelector({device, kSingle, {}}).select_best_path(problem).get_split_k_size(problem));
}

auto throws_status(clgemm_status status) {
  return testing::Throws<StatusException>(testing::Property(&StatusException::get_status, status));
}

TEST(Dispatch, CpuSelectsPathByVectorWidth) {
  EXPECT_EQ(select_path_name(make_cpu(16, 2, 512 * kKib), {64, 64, 64}), "cpu16");
  EXPECT_EQ(select_path_name(make_cpu(8, 2, 512 * kKib), {64, 64, 64}), "cpu8");
  EXPECT_EQ(select_path_name(make_cpu(4, 2, 512 * kKib), {64, 64, 64}), "cpu4");
  EXPECT_EQ(select_path_name(make_cpu(1, 2, 512 * kKib), {64, 64, 64}), "gpu-small");
}

TEST(Dispatch, ScalarCpuSupportsCpuPathsOnlyAsSimulator) {
  DeviceTraits device = make_cpu(1, 2, 512 * kKib);
  for (const bool is_simulator : {false, true}) {
    device.is_simulator = is_simulator;
    const PathSelector selector({device, kSingle, {}});
    EXPECT_EQ(selector.is_supported(selector.get_path("cpu16")), is_simulator);
    EXPECT_EQ(selector.is_supported(selector.get_path("cpu-thin")), is_simulator);
    EXPECT_TRUE(selector.is_supported(selector.get_path("gpu-large")));
  }
}

TEST(Dispatch, LoopLimitBoundsKPerLaunch) {
  DeviceTraits device = make_cpu(8, 8, 32 * kKib);
  device.has_loop_limit = true;
  for (std::size_t type = 0; type < kTypeNames.size(); ++type) {
    const PathSelector selector({device, ElementTraits(static_cast<clgemm_type>(type)), {}});
    for (const char* name : {"cpu16", "cpu8", "cpu4", "cpu-thin"}) {
      EXPECT_THAT([&] { selector.get_path(name); }, throws_status(CLGEMM_INVALID_PATH));
    }
    for (const Shape shape : {Shape{1, 1, 1U << 28}, Shape{512, 512, 1U << 20}}) {
      for (const KernelPath* path : selector.get_candidates(make_batch(shape, 2))) {
        EXPECT_TRUE(path->needs_workspace(make_batch(shape, 2)));
        EXPECT_LT(path->get_max_k_per_launch(), shape[2]);
      }
    }
  }
}

TEST(Dispatch, GpuSelectsLargeTileOnlyAtFullOccupancy) {
  const DeviceTraits device = make_gpu(1024, 48 * kKib);
  EXPECT_EQ(select_path_name(device, {4096, 4096, 1}), "gpu-large");
  EXPECT_EQ(select_path_name(device, {512, 512, 4096}), "gpu-medium");
  EXPECT_EQ(select_path_name(device, {512, 512, 4096}, 5), "gpu-large");
  EXPECT_EQ(select_path_name(device, {1000000, 16, 4096}), "gpu-small");
}

TEST(Dispatch, CpuCachesPackedBOfLargeGemmIfSupported) {
  const auto get_buffer_bytes = [](DeviceTraits device, bool is_pocl, Shape shape) {
    device.is_pocl = is_pocl;
    const Problem problem = make_problem(shape);
    return PathSelector({device, kSingle, {}})
        .select_best_path(problem)
        .plan_launch(problem)
        .buffer_bytes.value_or(0);
  };
  const DeviceTraits two_cores = make_cpu(8, 2, 512 * kKib);
  EXPECT_GT(get_buffer_bytes(two_cores, true, {2048, 2048, 2048}), 0);
  EXPECT_EQ(get_buffer_bytes(two_cores, false, {2048, 2048, 2048}), 0);
  EXPECT_EQ(get_buffer_bytes(two_cores, true, {512, 512, 512}), 0);
  for (const std::size_t cores : {1, 8, 64, 256}) {
    EXPECT_LE(get_buffer_bytes(make_cpu(8, cores, 512 * kKib), true, {30000, 30000, 512}),
              kMaxPooledBytes);
  }
}

TEST(Dispatch, H100TileMinimizesWaveQuantization) {
  const DeviceTraits h100 = make_nvidia_gpu(90);
  const auto select_for_cube = [&](std::size_t side) {
    return select_path_name(h100, {side, side, side});
  };
  EXPECT_EQ(select_for_cube(256), "gpu-small");
  EXPECT_EQ(select_for_cube(1024), "gpu-large-128");
  EXPECT_EQ(select_for_cube(1408), "gpu-large");  // 121 tiles
  EXPECT_EQ(select_for_cube(1536),
            "gpu-medium");  // 144 would leave 120 units idle for half the time
  EXPECT_EQ(select_for_cube(2048), "gpu-large");
  // No square leaves the units idle for a third of the time, once there is work for all.
  const PathSelector selector({h100, kSingle, {}});
  for (std::size_t side = 640; side <= 8192; side += 8) {
    const Problem problem = make_problem({side, side, 256});
    const std::size_t groups = selector.select_best_path(problem).plan_launch(problem).groups;
    EXPECT_GT(3 * groups, 2 * round_up(groups, h100.compute_units)) << side;
  }
}

std::vector<std::string> get_candidate_names(std::size_t compute_capability, clgemm_type type,
                                             Shape shape) {
  const PathSelector selector({make_nvidia_gpu(compute_capability), ElementTraits(type), {}});
  const std::vector<const KernelPath*> candidates = selector.get_candidates(make_problem(shape));
  return candidates | std::views::transform(&KernelPath::get_name) |
         std::ranges::to<std::vector<std::string>>();
}

TEST(Dispatch, MatrixUnitsFollowFromArchitectureAndType) {
  const auto uses_mma = [](std::size_t compute_capability, clgemm_type type) {
    return get_candidate_names(compute_capability, type, {4096, 4096, 4096}).front() == "gpu-mma";
  };
  for (const std::size_t compute_capability : {75, 80, 86, 89, 90, 100, 120}) {
    SCOPED_TRACE(compute_capability);
    for (const clgemm_type type :
         {CLGEMM_HALF, CLGEMM_BFLOAT16, CLGEMM_HALF_TO_FLOAT, CLGEMM_BFLOAT16_TO_FLOAT}) {
      EXPECT_EQ(uses_mma(compute_capability, type), compute_capability != 75);
    }
    for (const clgemm_type type : {CLGEMM_DOUBLE, CLGEMM_COMPLEX_DOUBLE}) {
      EXPECT_EQ(uses_mma(compute_capability, type),
                compute_capability == 80 || compute_capability == 90 || compute_capability == 100);
    }
    for (const clgemm_type type : {CLGEMM_FLOAT, CLGEMM_COMPLEX_FLOAT}) {
      EXPECT_FALSE(uses_mma(compute_capability, type));
    }
  }
}

TEST(Dispatch, ArcSelectsDpasFor16BitTypesOnly) {
  for (const std::size_t sub_group_size : {0, 8, 16}) {
    for (std::size_t type = 0; type < kTypeNames.size(); ++type) {
      const ElementTraits element(static_cast<clgemm_type>(type));
      const PathSelector selector({make_arc_gpu(sub_group_size), element, {}});
      const bool has_dpas = sub_group_size != 0 && element.get_ab_bytes() == 2;
      const KernelPath& path = selector.select_best_path(make_problem({4096, 4096, 4096}));
      EXPECT_STREQ(path.get_name(), has_dpas ? "gpu-dpas" : "gpu-large");
      EXPECT_EQ(path.needs_self_check(), has_dpas);
      EXPECT_STREQ(selector.select_best_path(make_problem({64, 64, 64})).get_name(),
                   has_dpas ? "gpu-dpas-small" : "gpu-small");
    }
  }
}

TEST(Dispatch, MatrixUnitsStayWithinLocalMemory) {
  // Three stages of 128 x 128 x 32 are exactly 48 KiB.
  const TuningOverrides tuning{{"h.gpu-mma.stages", 4}};
  const PathSelector selector({make_nvidia_gpu(90), ElementTraits(CLGEMM_HALF), tuning});
  EXPECT_THAT([&] { selector.get_path("gpu-mma"); }, throws_status(CLGEMM_INVALID_PATH));
}

TEST(Dispatch, SkinnyProductsSelectTheTileOfTheirShape) {
  for (const clgemm_type type : {CLGEMM_HALF, CLGEMM_DOUBLE, CLGEMM_COMPLEX_DOUBLE}) {
    EXPECT_EQ(get_candidate_names(90, type, {16384, 16, 8192}).front(), "gpu-mma-tall");
    EXPECT_EQ(get_candidate_names(90, type, {16, 16384, 8192}).front(), "gpu-mma-wide");
  }
}

TEST(Dispatch, MatrixUnitsFallBackToTheChoiceWithoutThem) {
  for (const Shape shape : {Shape{4096, 4096, 4096}, Shape{4096, 8, 4096}, Shape{40, 40, 40}}) {
    std::vector<std::string> names = get_candidate_names(90, CLGEMM_HALF, shape);
    EXPECT_THAT(names.front(), testing::StartsWith("gpu-mma"));
    std::erase_if(names, [](const std::string& name) { return name.starts_with("gpu-mma"); });
    EXPECT_EQ(names, get_candidate_names(75, CLGEMM_HALF, shape));
  }
  EXPECT_EQ(get_candidate_names(90, CLGEMM_HALF, {4096, 1, 4096}).front(), "gpu-thin");
}

TEST(Dispatch, SkinnyGemmSelectsSkinnyPathInBothOrientations) {
  for (const Shape shape : {Shape{4096, 1, 4096}, Shape{4, 4096, 4096}, Shape{8, 8, 100000}}) {
    EXPECT_EQ(select_path_name(make_cpu(16, 2, 512 * kKib), shape), "cpu-thin");
    EXPECT_EQ(select_path_name(make_gpu(1024, 48 * kKib), shape), "gpu-thin");
  }
  EXPECT_EQ(select_path_name(make_cpu(16, 2, 512 * kKib), {100000, 16, 16}), "cpu16");
}

TEST(Plan, SmallCWithLargeKUsesSplitK) {
  EXPECT_EQ(get_split_count(make_cpu(8, 64, 512 * kKib), {8, 8, 1000000}), 64);
  EXPECT_EQ(get_split_count(make_cpu(8, 4, 512 * kKib), {100, 100, 100000}), 4);
  EXPECT_EQ(get_split_count(make_cpu(8, 4, 512 * kKib), {4096, 4096, 100000}), 1);
  EXPECT_EQ(get_split_count(make_cpu(8, 4, 512 * kKib), {100, 100, 100000}, 2), 1);
  EXPECT_GE(get_split_count(make_gpu(1024, 48 * kKib), {64, 64, 100000}), 80);
  EXPECT_EQ(get_split_count(make_gpu(1024, 48 * kKib), {64, 64, 600}), 1);
}

TEST(Description, GpuListsNoSingleWorkItemPath) {
  const DeviceTraits device = make_gpu(1024, 48 * kKib);
  for (const clgemm_path& path : describe_paths(PathSelector({device, kSingle, {}})).paths) {
    EXPECT_THAT(path.name, testing::StartsWith("gpu-"));
  }
}

TEST(Dispatch, SelectionRespectsDeviceLimits) {
  EXPECT_EQ(select_path_name(make_gpu(64, 32 * kKib), {4096, 4096, 64}), "gpu-small");
  EXPECT_EQ(select_path_name(make_gpu(256, 16 * kKib), {4096, 4096, 64}), "gpu-medium");
  EXPECT_EQ(select_path_name(make_gpu(32, 32 * kKib), {4096, 4096, 64}), "cpu4");
  EXPECT_THAT([] { select_path_name(make_gpu(256, kKib), {1, 1, 1}); },
              throws_status(CLGEMM_INVALID_PATH));
  EXPECT_THAT([] { PathSelector({make_gpu(64, 32 * kKib), kSingle, {}}).get_path("gpu-large"); },
              throws_status(CLGEMM_INVALID_PATH));
}

TEST(Dispatch, DoubleTypesNeedDoublePrecision) {
  DeviceTraits device = make_gpu(256, 32 * kKib);
  device.has_double = false;
  EXPECT_NO_THROW(check_type_support(CLGEMM_COMPLEX_FLOAT, device));
  EXPECT_THAT([&] { check_type_support(CLGEMM_COMPLEX_DOUBLE, device); },
              throws_status(CLGEMM_UNSUPPORTED_TYPE));
}

TEST(Plan, EveryPathStaysWithinLocalMemoryAtAnySize) {
  for_each_device_and_type([](const DeviceTraits& device, const PathSelector& selector) {
    for (const auto& path : selector.get_paths()) {
      ASSERT_EQ(path->check_support(), SupportResult()) << path->get_name();
      for (const Shape shape : {Shape{1, 1, 0}, Shape{257, 300, 385}, Shape{1, 1U << 31, 1000},
                                Shape{1U << 31, 1, 1000}, Shape{1U << 20, 1U << 20, 1U << 20}}) {
        Problem problem = make_problem(shape);
        problem.b.transposed = 1;
        const LaunchPlan launch = path->plan_launch(problem);
        EXPECT_LE(launch.local_bytes, std::min(device.local_bytes, 2048 * kKib))
            << path->get_name();
        EXPECT_LE(launch.group_size, device.max_group_size) << path->get_name();
      }
    }
  });
}

TEST(Plan, CpuPartitionsTheLargerDimension) {
  const DeviceTraits device = make_cpu(8, 4, 512 * kKib);
  EXPECT_EQ(plan_cpu8_launch(device, {16, 16, 16}).groups, 1);
  EXPECT_EQ(plan_cpu8_launch(device, {1024, 1024, 1024}).groups, 4);
  EXPECT_EQ(plan_cpu8_launch(device, {4096, 1, 1024}).blocking->partition_m, 1024);
  EXPECT_EQ(plan_cpu8_launch(device, {1, 4800, 1024}).blocking->partition_n, 1200);
}

TEST(Plan, CpuPartitionsBatchEntriesOnlyForLoadBalance) {
  const DeviceTraits device = make_cpu(8, 4, 512 * kKib);
  EXPECT_EQ(plan_cpu8_launch(device, {32, 32, 32}, 1001).groups, 1001);
  EXPECT_EQ(plan_cpu8_launch(device, {256, 256, 256}, 4).groups, 4);
  EXPECT_EQ(plan_cpu8_launch(device, {256, 256, 256}, 6).groups, 12);
}

using TripCounts = std::array<std::size_t, 5>;

// The group count, and the trip counts of the loops that the host controls.
TripCounts get_trip_counts(const KernelPath& path, const std::size_t* sizes) {
  Problem problem = make_problem({sizes[0], sizes[1], sizes[2]});
  problem.b.transposed = 1;
  const LaunchPlan launch = path.plan_launch(problem);
  const BlockingParams& blocking = launch.blocking.value();
  return {launch.groups, ceil_div(problem.m, blocking.mc), ceil_div(problem.n, blocking.nc),
          ceil_div(problem.k, blocking.kc), ceil_div(problem.n, blocking.partition_n)};
}

TEST(Description, ThresholdsReachSecondIterationOfEveryCpuLoop) {
  const DeviceTraits device = make_cpu(8, 2, 512 * kKib);
  const PathSelector selector({device, ElementTraits(CLGEMM_HALF), {}});
  const KernelPath& path = selector.get_path("cpu8");
  std::array<bool, TripCounts().size()> is_covered{};
  for (const clgemm_threshold& threshold : describe_paths(selector).thresholds) {
    if (threshold.path == nullptr || std::string_view(threshold.path) == path.get_name()) {
      const TripCounts below = get_trip_counts(path, threshold.below);
      const TripCounts above = get_trip_counts(path, threshold.above);
      for (std::size_t loop = 0; loop < is_covered.size(); ++loop) {
        is_covered.at(loop) |= below.at(loop) == 1 && above.at(loop) == 2;
      }
    }
  }
  EXPECT_THAT(is_covered, testing::Each(true));
}

TEST(Description, UnforcedThresholdsReachExactlyTheAutomaticPaths) {
  for_each_device_and_type([](const DeviceTraits& /*device*/, const PathSelector& selector) {
    const DescriptionStorage description = describe_paths(selector);
    std::set<std::string> selected_paths;
    for (const clgemm_threshold& threshold : description.thresholds) {
      for (const std::size_t* sizes : {threshold.below, threshold.above}) {
        if (threshold.path == nullptr) {
          selected_paths.insert(
              selector.select_best_path(make_problem({sizes[0], sizes[1], sizes[2]})).get_name());
        }
      }
    }
    for (const clgemm_path& path : description.paths) {
      EXPECT_EQ(selected_paths.contains(path.name), path.automatic != 0) << path.name;
    }
  });
}

}  // namespace
}  // namespace clgemm
