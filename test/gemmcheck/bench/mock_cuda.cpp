// A mock of both libcuda.so.1 and cuBLAS, with the signatures of CUDA 13's headers. Its device
// memory is on the heap. With MOCK_CUDA_NO_DEVICE set, cuInit fails as it does without a GPU.
#include <bit>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

namespace {

using Complex = std::complex<double>;

constexpr int kNotSupported = 15;
constexpr int kComputeFloat = 68;
constexpr int kComputeDouble = 70;
enum DataType : std::uint8_t {
  kFloat = 0,
  kDouble = 1,
  kComplexFloat = 4,
  kComplexDouble = 5,
  kBfloat = 14
};

// Calls `function` with `data` as a pointer to elements of `type`. A bfloat16 is a uint16_t.
template <typename Function>
void visit_elements(void* data, int type, Function function) {
  switch (type) {
    case kFloat: return function(static_cast<float*>(data));
    case kDouble: return function(static_cast<double*>(data));
    case kComplexFloat: return function(static_cast<std::complex<float>*>(data));
    case kComplexDouble: return function(static_cast<Complex*>(data));
    default: return function(static_cast<std::uint16_t*>(data));
  }
}

Complex load_element(void* data, int type, long long index) {
  Complex value;
  visit_elements(data, type, [&]<typename Element>(Element* elements) {
    if constexpr (std::is_integral_v<Element>) {
      value = std::bit_cast<float>(std::uint32_t{elements[index]} << 16U);
    } else {
      value = elements[index];
    }
  });
  return value;
}

// Element (row, column) of op(matrix), which starts at element `first`.
Complex load_op_element(void* data, int type, long long first, long long ld, int transpose, int row,
                        int column) {
  const Complex value =
      load_element(data, type, first + (transpose == 0 ? row + column * ld : column + row * ld));
  return transpose == 2 ? std::conj(value) : value;
}

void store_element(Complex value, void* data, int type, long long index) {
  visit_elements(data, type, [&]<typename Element>(Element* elements) {
    if constexpr (std::is_arithmetic_v<Element>) {
      elements[index] = static_cast<Element>(value.real());
    } else {
      elements[index] = Element(value);
    }
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names
extern "C" {

int cuInit(unsigned /*flags*/) {
  constexpr int kNoDevice = 100;
  return std::getenv("MOCK_CUDA_NO_DEVICE") != nullptr ? kNoDevice : 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int length, int /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(length), "Mock GPU");
  return 0;
}

int cuDevicePrimaryCtxRetain(void** /*context*/, int /*device*/) {
  return 0;
}

int cuCtxSetCurrent(void* /*context*/) {
  return 0;
}

int cuCtxSynchronize() {
  return 0;
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t byte_count) {
  *address = std::bit_cast<std::uint64_t>(std::malloc(byte_count));
  return 0;
}

int cuMemFree_v2(std::uint64_t address) {
  std::free(std::bit_cast<void*>(address));
  return 0;
}

int cuMemcpyHtoD_v2(std::uint64_t destination, const void* source, std::size_t byte_count) {
  std::memcpy(std::bit_cast<void*>(destination), source, byte_count);
  return 0;
}

int cuMemcpyDtoH_v2(void* destination, std::uint64_t source, std::size_t byte_count) {
  std::memcpy(destination, std::bit_cast<void*>(source), byte_count);
  return 0;
}

int cublasCreate_v2(void** /*handle*/) {
  return 0;
}

int cublasSetMathMode(void* /*handle*/, int /*mode*/) {
  return 0;
}

// It has no half, and no bfloat16 C.
int cublasGemmStridedBatchedEx(void* /*handle*/, int transa, int transb, int m, int n, int k,
                               void* alpha, void* a, int a_type, int lda, long long stride_a,
                               void* b, int b_type, int ldb, long long stride_b, void* beta,
                               void* c, int c_type, int ldc, long long stride_c, int batch_count,
                               int compute_type, int /*algorithm*/) {
  const bool is_double = c_type == kDouble || c_type == kComplexDouble;
  if (c_type == kBfloat || (a_type != c_type && a_type != kBfloat) ||
      compute_type != (is_double ? kComputeDouble : kComputeFloat)) {
    return kNotSupported;
  }
  const Complex alpha_value = load_element(alpha, c_type, 0);
  const Complex beta_value = load_element(beta, c_type, 0);
  for (int batch = 0; batch < batch_count; ++batch) {
    for (int index = 0; index < m * n; ++index) {
      const int row = index % m;
      const int column = index / m;
      Complex sum;
      for (int term = 0; term < k; ++term) {
        sum += load_op_element(a, a_type, batch * stride_a, lda, transa, row, term) *
               load_op_element(b, b_type, batch * stride_b, ldb, transb, term, column);
      }
      const long long offset = batch * stride_c + row + static_cast<long long>(column) * ldc;
      const Complex addend = beta_value == 0.0 ? 0.0 : beta_value * load_element(c, c_type, offset);
      store_element(alpha_value * sum + addend, c, c_type, offset);
    }
  }
  return 0;
}

int cublasGemmEx(void* handle, int transa, int transb, int m, int n, int k, void* alpha, void* a,
                 int a_type, int lda, void* b, int b_type, int ldb, void* beta, void* c, int c_type,
                 int ldc, int compute_type, int algorithm) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, compute_type,
                                    algorithm);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
