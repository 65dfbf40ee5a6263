#include "matrix_host.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace clstrict_test {
namespace {

// pack_TYPE(x, step) encodes the elements x[0], x[step] and so on, until they fill a register.
constexpr const char* kPackingSource = R"(
#define DEFINE_PACK(type, bits, encoding)                   \
  uint pack_##type(global const float* source, int step) {  \
    uint result = 0;                                        \
    for (int i = 0; i < 32 / bits; ++i) {                   \
      const float x = source[i * step];                     \
      result |= ((encoding) & ~0u >> (32 - bits)) << (i * bits); \
    }                                                       \
    return result;                                          \
  }
uint encode_half(float x) { ushort bits; vstore_half(x, 0, (half*)&bits); return bits; }
float decode_half(uint bits) { return vload_half(0, (half*)&bits); }
DEFINE_PACK(f16, 16, encode_half(x))
DEFINE_PACK(bf16, 16, as_uint(x) >> 16)
DEFINE_PACK(tf32, 32, as_uint(x))
DEFINE_PACK(f32, 32, as_uint(x))
DEFINE_PACK(s32, 32, (int)x)
DEFINE_PACK(e5m2, 8, encode_half(x) >> 8)
DEFINE_PACK(e4m3, 8, encode_half(fabs(x) / 256) >> 7 | (x < 0) << 7)
DEFINE_PACK(s8, 8, (int)x)
DEFINE_PACK(u8, 8, (int)x)
DEFINE_PACK(s4, 4, (int)x)
DEFINE_PACK(u4, 4, (int)x)
double pack_f64(global const float* source, int step) { return *source; }
float unpack_f16(uint bits, int i) { return decode_half(bits >> 16 * i); }
float unpack_f32(uint bits, int i) { return as_float(bits); }
float unpack_s32(uint bits, int i) { return (int)bits; }
float unpack_f64(double value, int i) { return value; }
)";

}  // namespace

MatrixProgram::MatrixProgram(const std::string& device, int lane_count,
                             std::vector<MatrixKernel> kernels)
    : host_(get_strict_device(device)), lane_count_(lane_count), kernels_(std::move(kernels)) {
  std::string source = "#ifndef cl_khr_fp64\n#define double float\n#endif\n";
  source += kPackingSource;
  source +=
      "kernel void multiply(int index, global const float* a, global const float* b,\n"
      "global const float* c, global float* d) { local uint4 scratch[3][64];\n"
      "const int lane = get_local_id(0); switch (index) {\n";
  for (int index = 0; const MatrixKernel& kernel : kernels_) {
    source += "case " + std::to_string(index++) + ": { enum { M = " + std::to_string(kernel.m) +
              ", N = " + std::to_string(kernel.n) + ", K = " + std::to_string(kernel.k) + " };\n";
    source += kernel.body + "\nbreak; }\n";
  }
  program_ = host_.build_program(source + "}}");
}

std::vector<float> MatrixProgram::multiply_matrices(std::size_t kernel_index,
                                                    const MatrixOperands& operands) const {
  const cl::Buffer result = host_.create_buffer(std::vector<float>(operands.c.size(), -1));
  EXPECT_EQ(
      host_.launch_kernel(program_, "multiply", lane_count_, lane_count_,
                          static_cast<int>(kernel_index), host_.create_buffer(operands.a),
                          host_.create_buffer(operands.b), host_.create_buffer(operands.c), result),
      CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  return host_.read_buffer<float>(result);
}

float MatrixProgram::compute_dot_product(std::size_t kernel_index, const std::vector<float>& row,
                                         const std::vector<float>& column,
                                         float accumulator) const {
  const MatrixKernel& kernel = kernels_.at(kernel_index);
  const std::size_t m = kernel.m, n = kernel.n, k = kernel.k;
  MatrixOperands operands{row, std::vector<float>(k * n), {accumulator}};
  operands.a.resize(m * k);
  operands.c.resize(m * n);
  for (std::size_t index = 0; index < column.size(); ++index) {
    operands.b.at(index * n) = column[index];
  }
  return multiply_matrices(kernel_index, operands).front();
}

void MatrixProgram::expect_exact_products() const {
  std::mt19937 generator(1);
  const auto make_matrix = [&](std::size_t size) {
    std::vector<float> values(size);
    std::ranges::generate(values, [&] { return static_cast<float>(generator() % 8); });
    return values;
  };
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    SCOPED_TRACE(kernels_[index].name);
    const std::size_t m = kernels_[index].m, n = kernels_[index].n, k = kernels_[index].k;
    const MatrixOperands operands{make_matrix(m * k), make_matrix(k * n), make_matrix(m * n)};
    std::vector<float> expected = operands.c;
    for (std::size_t element = 0; element < m * n; ++element) {
      for (std::size_t term = 0; term < k; ++term) {
        expected[element] +=
            operands.a[element / n * k + term] * operands.b[term * n + element % n];
      }
    }
    EXPECT_EQ(multiply_matrices(index, operands), expected);
  }
}

std::string repeat_pattern(const std::string& pattern, int count, int first) {
  std::string text;
  for (int index = first; index < first + count; ++index) {
    text += index == first ? "" : ", ";
    for (const char character : pattern) {
      text += character == '#' ? std::to_string(index) : std::string(1, character);
    }
  }
  return text;
}

}  // namespace clstrict_test
