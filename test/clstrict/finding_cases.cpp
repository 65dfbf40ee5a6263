#include "finding_cases.hpp"

namespace clstrict_test {
namespace {

// There are 2 groups of 64. `in` is read-only, and it and `out` hold 128 floats.
constexpr const char* kSharedSource = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
typedef struct { float x, y, z; } Point;
constant int primes[4] = {2, 3, 5, 7};
inline float get_element(const float* array, int i) { return array[i]; }
float get_member(Point point, int i) { return ((float*)&point)[i]; }
void call_barrier(void) { barrier(LOCAL); }
#define ALIGNED __attribute__((aligned(16)))
#define PARAMETERS int is_faulty, int id, int item, global float* out, global const float* in, \
  global int* counts, local float* tile, local int* local_argument
)";

}  // namespace

void check_finding_cases(std::span<const FindingCase> test_cases, const std::string& options,
                         bool is_schedule_independent, const std::string& device) {
  std::string source = kSharedSource;
  std::string calls;
  for (const FindingCase& test_case : test_cases) {
    const std::string case_index = std::to_string(&test_case - test_cases.data());
    source += "void test_case" + case_index + "(PARAMETERS) {\n#line 1 \"" + test_case.name +
              "\"\n" + test_case.code + "\n}\n";
    calls += "case " + case_index + ": test_case";
    calls += case_index +
             "(is_faulty, get_local_id(0), get_global_id(0), out, in, counts, tile, "
             "local_argument); break;\n";
  }
  source +=
      "kernel void test_cases(int case_index, int is_faulty, global float* out, global const "
      "float* in,\n"
      "global int* counts, local int* local_argument) { local float tile[64] ALIGNED; switch "
      "(case_index) "
      "{\n" +
      calls + "}}";
  const OpenClTestContext host(get_strict_device(device));
  const cl::Program program = host.build_program(source, options);
  for (const FindingCase& test_case : test_cases) {
    SCOPED_TRACE(test_case.name);
    const auto run_variant = [&](int is_faulty) {
      EXPECT_EQ(host.launch_kernel(program, "test_cases", 128, 64,
                                   static_cast<int>(&test_case - test_cases.data()), is_faulty,
                                   host.create_buffer(std::vector<float>(128)),
                                   host.create_buffer(std::vector<float>(128), CL_MEM_READ_ONLY),
                                   host.create_buffer(std::vector<int>(3)), cl::Local(32)),
                CL_SUCCESS);
      return drain_reports();
    };
    EXPECT_THAT(run_variant(1), has_one_report(test_case.expected_report));
    for (int seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(seed);
      const ScopedEnvironmentVariable schedule("CLSTRICT_SCHEDULE", std::to_string(seed));
      EXPECT_THAT(run_variant(0), testing::IsEmpty());
      if (is_schedule_independent && seed > 0) {
        EXPECT_THAT(run_variant(1), testing::Not(testing::IsEmpty()));
      }
    }
  }
}

}  // namespace clstrict_test
