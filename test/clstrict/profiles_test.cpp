// Each profile's macros, extensions, build options and queries, against those of its GPU.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "host.hpp"

namespace clstrict_test {
namespace {

using testing::ElementsAre;

cl_int get_build_status(const char* device, const std::string& source, const char* options = "") {
  const OpenClTestContext host(get_strict_device(device));
  return get_status([&] { cl::Program(host.context, source).build(options); });
}

TEST(Profiles, DefineTheMacrosOfTheSpecification) {
  for (const cl::Device& device : get_strict_devices()) {
    SCOPED_TRACE(device.getInfo<CL_DEVICE_NAME>());
    std::string condition =
        "__OPENCL_VERSION__ == " +
        device.getInfo<CL_DEVICE_VERSION>().substr(std::strlen("OpenCL "), 1) + "00" +
        " && CL_VERSION_1_0 == 100 && CL_VERSION_3_0 == 300 && __ENDIAN_LITTLE__ == 1 && "
        "__IMAGE_SUPPORT__ == 1"
        " && defined(__kernel_exec) && !defined(__EMBEDDED_PROFILE__)";
    for (const std::string& name : get_device_extensions(device)) {
      condition += " && " + name + " == 1";
    }
    const OpenClTestContext host(device);
    const auto expect_condition = [&](const std::string& extra_condition, const char* options) {
      host.build_program(
          fmt::format("#if !({} && {})\n#error\n#endif\n", condition, extra_condition), options);
    };
    expect_condition("__OPENCL_C_VERSION__ == 120 && !defined(__FAST_RELAXED_MATH__)", "-Werror");
    expect_condition("__OPENCL_C_VERSION__ == 110", "-cl-std=CL1.1");
    for (const std::string& feature : get_opencl_c_features(device)) {
      condition += " && " + feature + " == 1";
    }
    expect_condition("__OPENCL_C_VERSION__ == 300 && __FAST_RELAXED_MATH__ == 1",
                     "-cl-std=CL3.0 -cl-fast-relaxed-math -Werror");
  }
}

TEST(Profiles, AnswerEveryCoreDeviceQuery) {
  constexpr cl_device_info kLastCoreQuery = 0x1072;  // of OpenCL 3.0
  for (const cl::Device& device : get_strict_devices()) {
    for (cl_device_info name = CL_DEVICE_TYPE; name <= kLastCoreQuery; ++name) {
      // These numbers are reserved, or belong to extensions.
      if (name == 0x105F || (name >= 0x106A && name <= 0x106E)) {
        continue;
      }
      std::size_t size = 0;
      EXPECT_EQ(clGetDeviceInfo(device(), name, 0, nullptr, &size), CL_SUCCESS) << std::hex << name;
    }
  }
}

TEST(Profiles, LackTheBuiltinsThatTheirGpusLack) {
  const std::pair<const char*, const char*> cases[] = {
      {"strict:adreno", "sub_group_shuffle_xor(1, 1)"},
      {"strict:adreno", "sub_group_shuffle_up(1, 1)"},
      {"strict:adreno", "atom_add((global long*)out, 1L)"},
      {"strict:mali", "sub_group_shuffle(1, 1)"},
      {"strict:mali", "dot_4x8packed_ss_int(1, 1)"},
      {"strict:nvidia", "get_sub_group_local_id()"},
      {"strict:nvidia", "work_group_reduce_add(1)"},
      {"strict:nvidia", "*(int*)out"}};
  for (const auto& [device, expression] : cases) {
    const std::string source =
        std::string("kernel void k(global int* out) { *out = ") + expression + "; }";
    EXPECT_EQ(get_build_status("strict", source, "-cl-std=CL3.0"), CL_SUCCESS) << expression;
    EXPECT_EQ(get_build_status(device, source, "-cl-std=CL3.0"), CL_BUILD_PROGRAM_FAILURE)
        << expression;
    EXPECT_THAT(drain_reports(), testing::IsEmpty());
  }
}

// As the compiler of driver 535 does.
TEST(Profiles, NvidiaCompilesHalfArithmeticWithoutTheExtension) {
  const auto build = [](const std::string& statement, const char* options = "") {
    return get_build_status("strict:nvidia",
                            R"(
      #if defined(cl_khr_fp16) || __NV_CL_C_VERSION != __OPENCL_C_VERSION__
      #error
      #endif
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(global half4* x) {)" +
                                statement + "}",
                            options);
  };
  EXPECT_EQ(build("x[0] = x[1] * x[2]; vstore_half(1.f, 0, (global half*)x);"), CL_SUCCESS);
  EXPECT_EQ(build("x[0] = fma(x[0], x[1], x[2]);"), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(build("half4* generic_x = x; work_group_reduce_add(1);", "-cl-std=CL2.0"), CL_SUCCESS);
}

TEST(Profiles, IntelRejectsOtherSubGroupSizes) {
  const auto get_accepted_sizes = [](const char* device) {
    std::vector<int> sizes;
    for (const int size : {4, 8, 16, 32, 64}) {
      const std::string source = "__attribute__((intel_reqd_sub_group_size(" +
                                 std::to_string(size) + "))) kernel void k(void) {}";
      if (get_build_status(device, source) == CL_SUCCESS) {
        sizes.push_back(size);
      }
    }
    return sizes;
  };
  EXPECT_THAT(get_accepted_sizes("strict:intel"), ElementsAre(8, 16, 32));
  EXPECT_THAT(get_accepted_sizes("strict:arc"), ElementsAre(16, 32));
}

TEST(Profiles, IntelBlockAccessesCheckTheirPreconditions) {
  const OpenClTestContext host(get_strict_device("strict:intel"));
  const cl::Program program = host.build_program(R"(
    kernel void read_global(global uint* x) { intel_sub_group_block_read(x + 1); }
    kernel void read_local(local uint4* x, int offset) { intel_sub_group_block_read((local uint*)x + offset); }
    kernel void write_image(write_only image2d_t image, int x) { intel_sub_group_block_write(image, (int2)(x, 0), 1); })");
  const cl::Buffer buffer = host.create_buffer(std::vector<int>(32));
  const cl::Image2D image(host.context, 0, {CL_R, CL_UNSIGNED_INT32}, 32, 1);
  host.launch_kernel(program, "read_global", 32, 32, buffer);
  host.launch_kernel(program, "read_local", 16, 16, cl::Local(128), 4);
  host.launch_kernel(program, "write_image", 16, 16, image, 4);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  host.launch_kernel(program, "read_global", 24, 24, buffer);
  EXPECT_THAT(drain_reports(),
              has_one_report("^divergence: <source>:2: .*partial sub-group of 8 .* 16 lanes"));
  host.launch_kernel(program, "read_local", 16, 16, cl::Local(128), 1);
  EXPECT_THAT(drain_reports(), has_one_report("^misaligned: <source>:3"));
  host.launch_kernel(program, "write_image", 16, 16, image, 2);
  EXPECT_THAT(drain_reports(), has_one_report("^misaligned: <source>:4: .*x = 2"));
}

TEST(Profiles, MaliHonoursItsNonUniformOption) {
  constexpr const char* kSource =
      "kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }";
  constexpr const char* kOption = "-cl-arm-non-uniform-work-group-size";
  const OpenClTestContext host(get_strict_device("strict:mali"));
  const cl::Buffer out = host.create_buffer(std::vector<int>(3));
  EXPECT_EQ(host.launch_kernel(host.build_program(kSource), "k", 3, 2, out),
            CL_INVALID_WORK_GROUP_SIZE);
  cl::Program reloaded(host.context, {host.device},
                       host.build_program(kSource, kOption).getInfo<CL_PROGRAM_BINARIES>());
  reloaded.build();
  EXPECT_EQ(host.launch_kernel(reloaded, "k", 3, 2, out), CL_SUCCESS);
  EXPECT_THAT(host.read_buffer<int>(out), ElementsAre(2, 2, 1));
  EXPECT_EQ(get_build_status("strict:intel", kSource, kOption), CL_INVALID_BUILD_OPTIONS);
}

TEST(Profiles, EnforceConstantMemoryAndArgumentLimits) {
  const char* source = R"(
    typedef constant char* Table;
    constant char large_table[65537] = {1};
    typedef struct { char bytes[1025]; } LargeStruct;
    kernel void one(Table table) {}
    kernel void nine(Table a, Table b, Table c, Table d, Table e, Table f, Table g, Table h, Table i) {}
    kernel void variable(void) { char first = large_table[get_global_id(0)]; }
    kernel void by_value(LargeStruct value) {})";
  const auto launch_kernels = [&](const char* device) {
    const OpenClTestContext host(get_strict_device(device));
    const cl::Program program = host.build_program(source);
    const cl::Buffer full = host.create_buffer(std::vector<char>(65536));
    EXPECT_EQ(host.launch_kernel(program, "one", 1, 1, full), CL_SUCCESS);
    const std::vector statuses{
        host.launch_kernel(program, "one", 1, 1, host.create_buffer(std::vector<char>(65537))),
        host.launch_kernel(program, "nine", 1, 1, full, full, full, full, full, full, full, full,
                           full),
        host.launch_kernel(program, "variable", 1, 1),
        host.launch_kernel(program, "by_value", 1, 1, std::array<char, 1025>())};
    std::vector<std::string> reports = drain_reports();
    EXPECT_EQ(std::ranges::count(statuses, CL_OUT_OF_RESOURCES), reports.size());
    return reports;
  };
  using testing::HasSubstr;
  EXPECT_THAT(
      launch_kernels("strict"),
      ElementsAre(
          HasSubstr("__constant table is 65537, but CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE is 65536"),
          HasSubstr("is 9, but CL_DEVICE_MAX_CONSTANT_ARGS is 8"),
          HasSubstr("__constant large_table is 65537"),
          HasSubstr("is 1025, but CL_DEVICE_MAX_PARAMETER_SIZE is 1024")));
  EXPECT_THAT(launch_kernels("strict:intel"),
              ElementsAre(HasSubstr("CL_DEVICE_MAX_CONSTANT_ARGS")));
}

TEST(Profiles, EnforceTheImagePitchAlignment) {
  const auto create_image = [](const char* device, std::size_t width) {
    const OpenClTestContext host(get_strict_device(device));
    const cl::Buffer buffer = host.create_buffer(std::vector<float>(2 * width));
    const cl_image_format format{CL_R, CL_FLOAT};
    cl_image_desc descriptor{};
    descriptor.image_type = CL_MEM_OBJECT_IMAGE2D;
    descriptor.image_width = width;
    descriptor.image_height = 2;
    descriptor.buffer = buffer();
    cl_int status = CL_SUCCESS;
    const cl::Memory image(clCreateImage(host.context(), 0, &format, &descriptor, nullptr, &status),
                           false);
    return status;
  };
  for (const char* device : {"strict:adreno", "strict:mali"}) {
    EXPECT_EQ(create_image(device, 64), CL_SUCCESS);
    EXPECT_EQ(create_image(device, 96), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    EXPECT_THAT(drain_reports(),
                has_one_report("is 96 pixels, but CL_DEVICE_IMAGE_PITCH_ALIGNMENT is 64"));
  }
  EXPECT_EQ(create_image("strict:nvidia", 64), CL_INVALID_IMAGE_DESCRIPTOR);
}

TEST(Profiles, BuildProgramsThatNameUnsupportedFeaturesOfOpenClC2) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    kernel void spawning(void) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }
    kernel void piping(read_only pipe int values, global int* out) { read_pipe(values, out); }
    kernel void writing(write_only image3d_t volume) { write_imagef(volume, (int4)0, 0); }
    kernel void other(void) {})",
                                                 "-cl-std=CL2.0");
  EXPECT_EQ(host.launch_kernel(program, "other", 1, 1), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_EQ(host.launch_kernel(program, "spawning", 1, 1), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(), has_one_report("^cannot-run: <source>:2"));
}

TEST(Profiles, RejectOnlyTheKernelsThatCallAnUnsupportedBuiltin) {
  const OpenClTestContext host(get_strict_device("strict:adreno"));
  const cl::Program program = host.build_program(R"(
    kernel void calling(global float4* out) { *out = qcom_convolve_imagef(1, 2); qcom_sub_group_sync(); }
    kernel void other(global float4* out) { *out = 1; })");
  const cl::Buffer out = host.create_buffer(std::vector<float>(4));
  EXPECT_EQ(host.launch_kernel(program, "other", 1, 1, out), CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  EXPECT_EQ(host.launch_kernel(program, "calling", 1, 1, out), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(drain_reports(),
              has_one_report("^cannot-run: <source>:2: .*does not support qcom_convolve_imagef"));
}

}  // namespace
}  // namespace clstrict_test
