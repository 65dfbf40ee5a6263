// The host side of the matrix paths, on any device: the self-check, the fallback and the
// repacking. The linker redirects two OpenCL calls here. The device then reports sm_90, and each
// test supplies a portable kernel in place of the one with matrix instructions.
#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <string>
#include <string_view>

#include "fixture.hpp"
#include "kernel_sources.hpp"

namespace clgemm::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// One work-item per group computes a tile. FAULT is a statement that may change
// `sum`.
constexpr std::string_view kPortableKernel = R"(
__kernel void gemm(Problem p, Scalar alpha, Scalar beta, const __global ElementAB* a,
                   const __global ElementAB* b, __global ElementC* c) {
  const WorkTile tile = get_work_tile(&p);
  for (int index = 0; get_local_id(0) == 0 && index < tile.extent_m * tile.extent_n; ++index) {
    const ulong row = tile.row + index % tile.extent_m, column = tile.column + index / tile.extent_m;
    ElementAccumulator sum = 0;
    for (ulong k = 0; k < tile.extent_k; ++k) {
      sum = multiply_add(load_element(a + get_op_offset(p.a, tile.batch_index, row, k), p.a.conjugated),
                         load_element(b + get_op_offset(p.b, tile.batch_index, k, column), false), sum);
    }
    FAULT;
    apply_element_epilogue(sum, alpha, beta, c + get_offset(p.c, tile.batch_index, row, column));
  }
})";

std::string injected_fault;
int mma_build_count = 0;
bool is_arc = false;  // the device reports Intel's matrix extension instead

// The linker's --wrap prescribes the symbols of these four.
extern "C" {
decltype(clGetDeviceInfo) get_real_device_info __asm__("__real_clGetDeviceInfo");
decltype(clGetDeviceInfo) get_mock_device_info __asm__("__wrap_clGetDeviceInfo");
decltype(clCreateProgramWithSource) create_real_program __asm__("__real_clCreateProgramWithSource");
decltype(clCreateProgramWithSource) create_mock_program __asm__("__wrap_clCreateProgramWithSource");

cl_int get_mock_device_info(cl_device_id device, cl_device_info name, std::size_t capacity,
                            void* value, std::size_t* size) {
  const auto return_value = [&](const auto& answer) {
    if (value != nullptr) {
      std::memcpy(value, &answer, sizeof answer);
    }
    if (size != nullptr) {
      *size = sizeof answer;
    }
    return CL_SUCCESS;
  };
  constexpr cl_device_info kSubGroupSizes = 0x4108;
  switch (name) {
    case kSubGroupSizes: return return_value(std::array<std::size_t, 2>{32, 16});
    case CL_DEVICE_TYPE: return return_value(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_VENDOR_ID: return return_value(cl_uint{0x10DE});
    case CL_DEVICE_EXTENSIONS:
      return is_arc ? return_value("cl_intel_subgroup_matrix_multiply_accumulate")
                    : return_value("cl_nv_device_attribute_query");
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return return_value(cl_uint{9});
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return return_value(cl_uint{0});
    default: return get_real_device_info(device, name, capacity, value, size);
  }
}

cl_program create_mock_program(cl_context context, cl_uint /*count*/, const char** strings,
                               const std::size_t* lengths, cl_int* error) {
  // clgemm passes one string, with its length.
  std::string source(strings[0], lengths[0]);
  if (source == kPtxProbeSource) {
    // Only the instruction is removed, so the rest must build with the probe's options.
    source.insert(source.find("asm volatile"), "// ");
  } else if (source == kGpuMmaSource || source == kGpuDpasSource) {
    ++mma_build_count;
    source.erase(source.find("// The predicated tile iterator"));
    // The reduction's program ends with element.cl and its kernel.
    const std::string_view element_source =
        kSplitKReduceSource.substr(kSplitKReduceSource.find("// Element-wise loads"));
    source.append(element_source.substr(0, element_source.find("// The split-K reduction")));
    source.append("\n#define FAULT ").append(injected_fault).append(kPortableKernel);
  }
  const char* text = source.c_str();
  return create_real_program(context, 1, &text, nullptr, error);
}
}

// bfloat16 operands of small random integers and a float C, at alpha = 1 and beta = 0.
struct IntegerGemm {
  IntegerGemm(const cl::Context& context, const clgemm_problem& layout) : problem(layout) {
    const auto get_index = [](const clgemm_matrix& matrix, std::size_t entry, std::size_t row,
                              std::size_t column) {
      return matrix.offset + entry * matrix.stride +
             (matrix.transpose == CLGEMM_NO_TRANSPOSE ? row + column * matrix.ld
                                                      : column + row * matrix.ld);
    };
    const auto make_values = [](std::size_t count) {
      std::mt19937 generator(count);
      std::vector<float> values(count);
      std::ranges::generate(values, [&] { return static_cast<float>(generator() % 8); });
      return values;
    };
    const auto upload_bfloats = [&](const std::vector<float>& values) {
      std::vector<cl_ushort> bits(values.size());
      std::ranges::transform(values, bits.begin(), [](float value) {
        return static_cast<cl_ushort>(std::bit_cast<cl_uint>(value) >> 16U);
      });
      return upload_buffer(context, bits);
    };
    const std::size_t m = problem.m, n = problem.n, k = problem.k, batch = problem.batch;
    const auto a_values = make_values(get_index(problem.a, batch - 1, m - 1, k - 1) + 1);
    const auto b_values = make_values(get_index(problem.b, batch - 1, k - 1, n - 1) + 1);
    expected.resize(m * n * batch);
    for (std::size_t index = 0; index < expected.size(); ++index) {
      for (std::size_t k_index = 0; k_index < k; ++k_index) {
        expected[index] += a_values[get_index(problem.a, index / (m * n), index % m, k_index)] *
                           b_values[get_index(problem.b, index / (m * n), k_index, index / m % n)];
      }
    }
    a = upload_bfloats(a_values);
    b = upload_bfloats(b_values);
    c = upload_buffer(context, std::vector<float>(expected.size(), -1));
    problem.a.buffer = a();
    problem.b.buffer = b();
    problem.c = {c(), 0, m, CLGEMM_NO_TRANSPOSE, m * n};
  }

  clgemm_problem problem;
  cl::Buffer a, b, c;
  std::vector<float> expected;
};

clgemm_problem make_layout(std::array<std::size_t, 3> shape, clgemm_matrix a, clgemm_matrix b,
                           std::size_t batch = 1) {
  const auto [m, n, k] = shape;
  return {CLGEMM_BFLOAT16_TO_FLOAT,
          CLGEMM_COLUMN_MAJOR,
          m,
          n,
          k,
          {1, 0},
          {0, 0},
          a,
          b,
          {},
          batch,
          nullptr};
}

class GpuMma : public DeviceTest {
 protected:
  GpuMma() {
    injected_fault.clear();
    is_arc = false;
    mma_build_count = 0;
  }

  void expect_exact_result(const IntegerGemm& checked_gemm) const {
    ASSERT_EQ(enqueue_gemm(checked_gemm.problem), CLGEMM_SUCCESS) << clgemm_last_error();
    EXPECT_EQ(download_buffer(queue, checked_gemm.c), checked_gemm.expected);
  }

  IntegerGemm gemm{context, make_layout({24, 24, 24}, {nullptr, 0, 24, CLGEMM_NO_TRANSPOSE, 0},
                                        {nullptr, 0, 24, CLGEMM_NO_TRANSPOSE, 0})};
};

TEST_F(GpuMma, CorrectKernelPassesSelfCheckInEveryType) {
  const cl::Buffer c = upload_buffer(context, std::vector<double>(2));
  for (const clgemm_type type :
       {CLGEMM_HALF, CLGEMM_BFLOAT16, CLGEMM_HALF_TO_FLOAT, CLGEMM_DOUBLE, CLGEMM_COMPLEX_DOUBLE}) {
    clgemm_problem problem = make_packed_batch({1, 1, 1}, 1, gemm.a, c, nullptr);
    problem.type = type;
    problem.a.transpose = type == CLGEMM_HALF ? CLGEMM_TRANSPOSE : CLGEMM_NO_TRANSPOSE;
    problem.b.transpose = type == CLGEMM_DOUBLE ? CLGEMM_TRANSPOSE : CLGEMM_NO_TRANSPOSE;
    EXPECT_EQ(enqueue_gemm(problem), CLGEMM_SUCCESS);
    EXPECT_STREQ(clgemm_last_fallback(), "");
    EXPECT_THAT(clgemm_last_kernels(), StartsWith("gpu-mma"));
  }
  queue.finish();
}

TEST_F(GpuMma, SelfCheckDoesNotWaitForCallersQueue) {
  cl::UserEvent user_event(context);
  const std::vector<cl::Event> wait_list{user_event};
  queue.enqueueBarrierWithWaitList(&wait_list);
  cl::Event completion;
  EXPECT_EQ(clgemm_enqueue(&gemm.problem, queue(), 0, nullptr, &completion()), CLGEMM_SUCCESS);
  EXPECT_THAT(clgemm_last_kernels(), StartsWith("gpu-mma"));
  EXPECT_FALSE(is_complete(completion));
  user_event.setStatus(CL_COMPLETE);
  EXPECT_EQ(download_buffer(queue, gemm.c), gemm.expected);
}

TEST_F(GpuMma, FaultyKernelFallsBackWithReasonAndIsBuiltOnce) {
  const std::pair<const char*, const char*> examples[] = {
      {"sum += row == 3 && column == 130", "failed its self-check: element (3, 130) of C is wrong"},
      {"sum += p.a.ld % 2", "failed its self-check: element (0, 0) of C is wrong"},
      {"beta.real = 0", "failed its self-check: element (0, 0) of C is wrong"},
      {"undeclared_identifier", "did not build"}};
  for (const auto& [fault, reason] : examples) {
    SCOPED_TRACE(fault);
    clgemm_release(nullptr);
    injected_fault = fault;
    mma_build_count = 0;
    for (int call = 0; call < 2; ++call) {
      expect_exact_result(gemm);
      EXPECT_THAT(clgemm_last_kernels(), Not(HasSubstr("gpu-mma")));
      EXPECT_THAT(clgemm_last_fallback(), HasSubstr(reason));
    }
    EXPECT_EQ(mma_build_count, 3) << "once each for the small, tall and wide tile";
  }
  EXPECT_EQ(enqueue_gemm(example.problem), CLGEMM_SUCCESS);
  EXPECT_STREQ(clgemm_last_fallback(), "");
  queue.finish();
}

TEST_F(GpuMma, ForcedFaultyKernelIsAnErrorAndLeavesCUnchanged) {
  injected_fault = "sum = -sum";
  gemm.problem.path = "gpu-mma";
  EXPECT_EQ(enqueue_gemm(gemm.problem), CLGEMM_BUILD_FAILED);
  EXPECT_THAT(clgemm_last_error(), HasSubstr("path gpu-mma failed its self-check"));
  EXPECT_THAT(download_buffer(queue, gemm.c), testing::Each(-1));
}

TEST_F(GpuMma, FaultyComplexKernelFailsSelfCheck) {
  const cl::Buffer c = upload_buffer(context, std::vector<double>(2));
  clgemm_problem problem = make_packed_batch({1, 1, 1}, 1, gemm.a, c, "gpu-mma-small");
  problem.type = CLGEMM_COMPLEX_DOUBLE;
  for (const char* fault : {"sum.y = -sum.y", "p.a.conjugated = false"}) {
    clgemm_release(nullptr);
    injected_fault = fault;
    EXPECT_EQ(enqueue_gemm(problem), CLGEMM_BUILD_FAILED) << fault;
    EXPECT_THAT(clgemm_last_error(), HasSubstr("failed its self-check"));
  }
}

TEST_F(GpuMma, TileBeyondTheDriversLocalMemoryIsAnInvalidPath) {
  injected_fault = "\n#error uses too much shared data\n";
  gemm.problem.path = "gpu-mma";
  EXPECT_EQ(enqueue_gemm(gemm.problem), CLGEMM_INVALID_PATH);
}

TEST_F(GpuMma, DpasIsSelectedOnlyAfterItsSelfCheck) {
  is_arc = true;
  expect_exact_result(gemm);
  EXPECT_STREQ(clgemm_last_kernels(), "gpu-dpas-small/gemm");
  clgemm_release(nullptr);
  injected_fault = "sum = -sum";
  expect_exact_result(gemm);
  EXPECT_THAT(clgemm_last_kernels(), Not(HasSubstr("gpu-dpas")));
  EXPECT_THAT(clgemm_last_fallback(), HasSubstr("path gpu-dpas-small failed its self-check"));
}

TEST_F(GpuMma, LargeMisalignedOperandsAreRepacked) {
  // Only the self-check, whose k is 325, may pass misaligned operands to the kernel.
  injected_fault =
      "sum += p.k != 325 && (p.a.offset | p.a.ld | p.a.stride | p.b.offset | p.b.ld | p.b.stride) "
      "% 8";
  constexpr auto kNormal = CLGEMM_NO_TRANSPOSE;
  constexpr auto kTransposed = CLGEMM_TRANSPOSE;
  const std::pair<clgemm_problem, bool> examples[] = {
      {make_layout({264, 256, 256}, {nullptr, 8, 264, kNormal, 0}, {nullptr, 0, 256, kNormal, 0}),
       false},
      {make_layout({257, 256, 259}, {nullptr, 0, 257, kNormal, 0}, {nullptr, 3, 264, kNormal, 0}),
       true},
      {make_layout({65, 67, 4001}, {nullptr, 0, 4001, kTransposed, 0},
                   {nullptr, 0, 67, kTransposed, 0}),
       true},
      {make_layout({128, 130, 400}, {nullptr, 0, 128, kNormal, 51201},
                   {nullptr, 1, 400, kNormal, 0}, 3),
       true}};
  for (const auto& [layout, is_repacked] : examples) {
    SCOPED_TRACE(layout.m);
    expect_exact_result({context, layout});
    EXPECT_THAT(clgemm_last_kernels(), StartsWith("gpu-mma"));
    EXPECT_EQ(std::string_view(clgemm_last_kernels()).ends_with("/repack"), is_repacked);
  }
}

}  // namespace
}  // namespace clgemm::test
