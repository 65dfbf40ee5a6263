// clstrict_take_coverage.
#include "host.hpp"

namespace clstrict_test {
namespace {

struct RecordedCoverage {
  clstrict_coverage launch;  // its pointers are dangling
  std::vector<clstrict_condition> conditions;
  std::vector<clstrict_loop> loops;
};

// Launches the kernel `run` of `source` on 4 work-items, with `count` as its second argument.
RecordedCoverage measure_coverage(const std::string& source, int count,
                                  const std::string& device = "strict") {
  const OpenClTestContext host(get_strict_device(device));
  const auto take_coverage =
      get_extension_function<clstrict_take_coverage_fn>("clstrict_take_coverage");
  take_coverage([](const clstrict_coverage*, void*) {}, nullptr);
  EXPECT_EQ(host.launch_kernel(host.build_program(source), "run", 4, 4,
                               host.create_buffer(std::vector<int>(4)), count),
            CL_SUCCESS);
  RecordedCoverage recorded{};
  take_coverage(
      [](const clstrict_coverage* launch, void* result) {
        *static_cast<RecordedCoverage*>(result) = {
            .launch = *launch,
            .conditions = {launch->conditions, launch->conditions + launch->condition_count},
            .loops = {launch->loops, launch->loops + launch->loop_count}};
      },
      &recorded);
  return recorded;
}

TEST(Coverage, ReportsOutcomesAndOperandsOfConditions) {
  const RecordedCoverage coverage = measure_coverage(R"(
kernel void run(global int* out, int count) {
  const int item = get_global_id(0);
  if (count % 24 == 5 && count > 100) out[item] = 1;
  if (item < 2) out[item] = 2;
})",
                                                     31);
  using testing::_;
  using testing::FieldsAre;
  EXPECT_THAT(coverage.conditions,
              testing::ElementsAre(FieldsAre(1, 0, 7, 5, 24), FieldsAre(0, 0, _, _, 0),
                                   FieldsAre(1, 1, _, 2, 0)));
}

TEST(Coverage, ReportsMaximumTripCountOfEachLoop) {
  const std::string source = R"(
void synchronize(void) { barrier(CLK_LOCAL_MEM_FENCE); }
kernel void run(global int* out, int count) {
  const int item = get_global_id(0);
  for (int outer = 0; outer < count; ++outer) {
    synchronize();
    for (int inner = 0; inner < item; ++inner) ++out[item];
    for (int fixed = 0; fixed < 8; ++fixed) ++out[item];
  }
})";
  using testing::FieldsAre;
  const RecordedCoverage five = measure_coverage(source, 5);
  EXPECT_THAT(five.loops, testing::ElementsAre(FieldsAre(5, 0, 1), FieldsAre(3, 1, 0)));
  const RecordedCoverage none = measure_coverage(source, 0);
  EXPECT_THAT(none.loops, testing::ElementsAre(FieldsAre(0, 0, 1), FieldsAre(-1, 1, 0)));
  EXPECT_GT(five.launch.cost, none.launch.cost);
}

TEST(Coverage, DistinguishesDevicesOnlyByCodeAndSubGroupSize) {
  const std::string source = R"(
kernel void run(global int* out, int count) {
#ifdef cl_intel_subgroups
  out[get_global_id(0)] = get_sub_group_local_id();
#else
  out[get_global_id(0)] = count;
#endif
})";
  const clstrict_coverage generic = measure_coverage(source, 1).launch;
  const clstrict_coverage mali = measure_coverage(source, 1, "strict:mali").launch;
  const clstrict_coverage intel = measure_coverage(source, 1, "strict:intel").launch;
  EXPECT_EQ(mali.code_digest, generic.code_digest);
  EXPECT_EQ(mali.sub_group_size, 0);
  EXPECT_NE(intel.code_digest, generic.code_digest);
  EXPECT_EQ(intel.sub_group_size, 16);
}

TEST(Coverage, SourceDigestDiffersEvenIfTheCodeDoesNot) {
  const std::string source = "kernel void run(global int* out, int count) { *out = count; }\n";
  const clstrict_coverage original = measure_coverage(source, 1).launch;
  const clstrict_coverage edited = measure_coverage(source + "#define UNUSED\n", 1).launch;
  EXPECT_EQ(measure_coverage(source, 2).launch.source_digest, original.source_digest);
  EXPECT_NE(edited.source_digest, original.source_digest);
}

}  // namespace
}  // namespace clstrict_test
