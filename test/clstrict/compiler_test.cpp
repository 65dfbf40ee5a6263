// Build options, the cache, binaries, and the records that the host can query.
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "host.hpp"

namespace clstrict_test {
namespace {

TEST(Compiler, RecompilesAfterHeaderChange) {
  const OpenClTestContext host;
  const TemporaryDirectory directory;
  const cl::Buffer out = host.create_buffer(std::vector<int>(1));
  for (const int value : {3, 4}) {
    std::ofstream(directory.path + "/value.h") << "#define VALUE " << value << "\n";
    const cl::Program program = host.build_program(
        "#include \"value.h\"\nkernel void store_value(global int* out) { *out = VALUE * FACTOR; }",
        "-I \"" + directory.path + "\" -D FACTOR=10 -cl-mad-enable -Werror");
    host.launch_kernel(program, "store_value", 1, 1, out);
    EXPECT_EQ(host.read_buffer<int>(out).front(), value * 10);
  }
}

TEST(Compiler, DistinguishesBuildErrorsFromUnsupportedFeatures) {
  const OpenClTestContext host(get_strict_device("strict:adreno"));
  const auto build = [&](const char* source, const char* options) {
    return get_status([&] { cl::Program(host.context, source).build(options); });
  };
  EXPECT_EQ(build("kernel void k(void) {}", "-Xclang -load"), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(build("kernel void k(global double* x) {}", ""), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_EQ(build("kernel void k(void) { intel_sub_group_shuffle(1, 1); }", ""),
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_EQ(build("kernel void k(qcom_weight_image_t weights) {}", ""), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(drain_reports(),
              has_one_report("^cannot-run: .*does not support qcom_weight_image_t"));
}

TEST(Compiler, AcceptsWhatGpuCompilersAccept) {
  const OpenClTestContext host;
  const auto build = [&](const std::string& body, const char* options) {
    return get_status([&] {
      cl::Program(host.context, "kernel void k(global int* out) {" + body + "}").build(options);
    });
  };
  EXPECT_EQ(build("const tile_size = 4; global float* values = out;", ""), CL_SUCCESS);
  EXPECT_EQ(build("struct { const int size; int flag; } s; s.flag = 1;", "-Werror"), CL_SUCCESS);
}

TEST(Compiler, KernelsShareTheGlobalVariablesOfTheirProgram) {
  const char* source = R"(
    global int totals[2] = {5, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE};
    global int* global pointer = totals;
    kernel void add(int index) { totals[index] += get_global_id(0) + 1; }
    kernel void load(global int* out) { static global int count; out[0] = totals[0], out[1] = totals[1], out[2] = ++count; }
    kernel void indirect(void) { *pointer = 1; })";
  const OpenClTestContext host;
  const cl::Program program = host.build_program(source, "-cl-std=CL3.0");
  const cl::Buffer out = host.create_buffer(std::vector<int>(3));
  for (int iteration = 0; iteration < 2; ++iteration) {
    host.launch_kernel(program, "add", 1, 1, 0);
    host.launch_kernel(program, "load", 1, 1, out);
  }
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(7, 65536, 2));
  host.launch_kernel(host.build_program(source, "-cl-std=CL3.0"), "load", 1, 1, out);
  EXPECT_THAT(host.read_buffer<int>(out), testing::ElementsAre(5, 65536, 1));
  EXPECT_THAT(drain_reports(), testing::IsEmpty());

  host.launch_kernel(program, "add", 2, 1, 0);
  EXPECT_THAT(drain_reports(),
              testing::Contains(testing::ContainsRegex("^race: <source>:4: .*totals")));
  host.launch_kernel(program, "add", 1, 1, 2);
  EXPECT_THAT(drain_reports(), has_one_report("^out-of-bounds: <source>:4"));
  host.launch_kernel(program, "indirect", 1, 1);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: .*pointer, which holds a pointer"));
}

constexpr const char* kBranchingSource = R"(#line 10 "branching.cl"
typedef struct { char tag; float3 v; short last; } Mixed;
float double_value(float x) {
  return 2 * x;
}
float never_called(float x) { return x; }
kernel void branch(global float* restrict out, const Mixed mixed) {
  if (mixed.tag)
    out[get_global_id(0)] = double_value(mixed.v.z + mixed.last);
})";

struct MixedFieldStruct {
  cl_char tag;
  cl_float3 v;
  cl_short last;
};

TEST(Compiler, LoadsOnlyBinariesOfTheSameDevice) {
  const OpenClTestContext host;
  const cl::Program::Binaries binaries =
      host.build_program(kBranchingSource).getInfo<CL_PROGRAM_BINARIES>();
  cl::Program reloaded(host.context, {host.device}, binaries);
  reloaded.build();
  const cl::Kernel kernel(reloaded, "branch");
  EXPECT_EQ(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(1), "mixed");
  EXPECT_EQ(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(0), "float*");
  EXPECT_EQ(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(0), CL_KERNEL_ARG_TYPE_RESTRICT);
  const cl::Buffer out = host.create_buffer(std::vector<float>(1));
  host.launch_kernel(reloaded, "branch", 1, 1, out, MixedFieldStruct{0, {}, 0});
  EXPECT_EQ(get_status([&] { host.launch_kernel(reloaded, "branch", 1, 1, out, 1); }),
            CL_INVALID_ARG_SIZE);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());

  const OpenClTestContext other(get_strict_device("strict:mali"));
  EXPECT_EQ(get_status([&] { return cl::Program(other.context, {other.device}, binaries); }),
            CL_INVALID_BINARY);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: .*binary"));
}

// Such as "16 17 -18", where an uncovered line is negative.
std::string format_line_coverage() {
  std::string lines;
  get_extension_function<clstrict_list_lines_fn>("clstrict_list_lines")(
      [](const clstrict_line* line, void* text) {
        if (std::string(line->file) == "covered.cl") {
          *static_cast<std::string*>(text) +=
              std::to_string(line->is_reached != 0 ? line->line : -line->line) + " ";
        }
      },
      &lines);
  return lines;
}

TEST(Records, ListLineCoverage) {
  const OpenClTestContext host;
  std::string source = kBranchingSource;
  const cl::Program program =
      host.build_program(source.replace(source.find("branching"), 9, "covered"));
  const cl::Buffer out = host.create_buffer(std::vector<float>(1));
  host.launch_kernel(program, "branch", 1, 1, out, MixedFieldStruct{0, {}, 0});
  EXPECT_EQ(format_line_coverage(), "-12 16 -17 18 ");
  host.launch_kernel(program, "branch", 1, 1, out, MixedFieldStruct{1, {{1, 2, 3}}, 4});
  EXPECT_EQ(host.read_buffer<float>(out).front(), 14);
  EXPECT_EQ(format_line_coverage(), "12 16 17 18 ");
}

TEST(Records, CountWorkGroupsPerLaunch) {
  const auto drain_launches = [] {
    std::vector<std::size_t> counts;
    get_extension_function<clstrict_take_launches_fn>("clstrict_take_launches")(
        [](const std::size_t* groups, void* user_data) {
          static_cast<std::vector<std::size_t>*>(user_data)->push_back(*groups);
        },
        &counts);
    return counts;
  };
  const OpenClTestContext host;
  const cl::Program program = host.build_program(kBranchingSource);
  const cl::Buffer out = host.create_buffer(std::vector<float>(6));
  drain_launches();
  host.launch_kernel(program, "branch", {6, 8}, {2, 2}, out, MixedFieldStruct{0, {}, 1});
  host.launch_kernel(program, "branch", 6, cl::NullRange, out, MixedFieldStruct{0, {}, 1});
  EXPECT_THAT(drain_launches(), testing::ElementsAre(12, 6));
}

TEST(Records, AreLoggedOnceButDrainedAfterEachLaunch) {
  const OpenClTestContext host;
  const TemporaryDirectory directory;
  const ScopedEnvironmentVariable log("CLSTRICT_LOG", directory.path + "/log");
  const cl::Program program = host.build_program(kBranchingSource);
  for (int iteration = 0; iteration < 2; ++iteration) {
    host.launch_kernel(program, "branch", 8, 1, host.create_buffer(std::vector<float>(1)),
                       MixedFieldStruct{1, {}, 1});
    EXPECT_THAT(drain_reports(), has_one_report("^out-of-bounds: branching.cl:17"));
  }
  std::ostringstream text;
  text << std::ifstream(directory.path + "/log").rdbuf();
  EXPECT_THAT(text.str(), testing::MatchesRegex("out-of-bounds\tbranching.cl:17: [^\n]*\n"));
}

// The library reads these variables once, so the test runs in a child process.
TEST(Environment, SelectsDeviceAndCompiler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        const ScopedEnvironmentVariable device("CLSTRICT_DEVICE", "strict:intel");
        const ScopedEnvironmentVariable clang("CLSTRICT_CLANG", "/no/such/clang");
        std::vector<cl::Device> devices;
        get_strict_platform().getDevices(CL_DEVICE_TYPE_GPU, &devices);
        const OpenClTestContext host(devices.front());
        get_status([&] { cl::Program(host.context, "kernel void k(void) {}").build(); });
        std::cerr << devices.size() << " of " << get_strict_platform().getInfo<CL_PLATFORM_NAME>()
                  << "; " << drain_reports().at(0);
        _exit(0);
      },
      testing::ExitedWithCode(0), "1 of Intel.*; cannot-run: .*needs clang 22");
}

}  // namespace
}  // namespace clstrict_test
