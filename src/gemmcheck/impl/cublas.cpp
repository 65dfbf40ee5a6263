// Adapter for NVIDIA's cuBLAS, the peer of `bench` on NVIDIA's GPUs. It needs no CUDA headers.
//
// CUDA cannot access an OpenCL buffer, so to gemmcheck this is a host implementation. Each call
// copies its operands to the first CUDA device and C back, and reports its time without the copies.
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <tuple>
#include <utility>

#include "impl/adapters.hpp"
#include "impl/c_arguments.hpp"
#include "impl/library.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// The values of cuBLAS's enums.
constexpr int kComputeFloat = 68;  // CUBLAS_COMPUTE_32F, which excludes tf32
constexpr int kComputeDouble = 70;
constexpr int kDefaultAlgorithm = -1;
constexpr int kDisallowReducedPrecisionReduction = 16;  // split-K must not round to 16 bits

int to_cuda_data_type(ElementFormat format) {
  switch (format) {
    case ElementFormat::d: return 1;
    case ElementFormat::h: return 2;
    case ElementFormat::c: return 4;
    case ElementFormat::z: return 5;
    case ElementFormat::bf16: return 14;
    default: return 0;
  }
}

// Without a CUDA toolkit, only the versioned names exist.
SharedLibrary load_cublas_library(const std::string& file) {
  for (const int major_version : {13, 12, 11}) {
    try {
      return SharedLibrary(file == kCublasLibrary ? fmt::format("{}.{}", file, major_version)
                                                  : file);
    } catch (const SetupError&) {
      continue;
    }
  }
  return SharedLibrary(file);
}

// Throws a SetupError if the library lacks the function.
template <typename... Arguments>
int call_by_name(const SharedLibrary& library, const std::string& name, Arguments... arguments) {
  auto* const function = library.find_symbol<int(Arguments...)>(name);
  if (function == nullptr) {
    throw SetupError(fmt::format("{} has no {}", quote_text(library.get_file()), name));
  }
  return function(arguments...);
}

// Throws a SetupError unless the function returns 0.
template <typename... Arguments>
void call_checked(const SharedLibrary& library, const std::string& name, Arguments... arguments) {
  if (const int status = call_by_name(library, name, arguments...); status != 0) {
    throw SetupError(fmt::format("{} failed with status {}", name, status));
  }
}

// Device memory that grows to the largest operand so far. The process frees it when it exits.
struct CudaAllocation {
  std::uint64_t address = 0;
  std::size_t byte_count = 0;
};

std::size_t get_buffer_bytes(const Gemm& gemm, OperandRole role) {
  return to_size(
      to_byte_count(gemm.type.get_format(role), get_geometry(gemm, role).get_buffer_length()));
}

class CublasAdapter final : public GemmImplementation {
 public:
  explicit CublasAdapter(const AdapterOptions& options)
      : driver_("libcuda.so.1"), cublas_(load_cublas_library(options.file)) {}

  std::string get_description() const override {
    return fmt::format("{} on {}, with operands", cublas_.get_file(), device_name_);
  }

  // Hashing cuBLAS's dependencies, which have 500 MB, would delay every worker.
  std::vector<std::string> get_files() const override {
    return {find_containing_library(cublas_.find_symbol<void>("cublasGemmEx"))};
  }

  bool needs_device() const override { return false; }

  Capabilities prepare_device(cl_device_id /*device*/, cl_context /*context*/) override {
    int device = 0;
    void* context = nullptr;
    std::array<char, 256> name{};
    call_checked(driver_, "cuInit", 0U);
    call_checked(driver_, "cuDeviceGet", &device, 0);
    call_checked(driver_, "cuDeviceGetName", name.data(), static_cast<int>(name.size()), device);
    call_checked(driver_, "cuDevicePrimaryCtxRetain", &context, device);
    call_checked(driver_, "cuCtxSetCurrent", context);
    call_checked(cublas_, "cublasCreate_v2", &handle_);
    call_checked(cublas_, "cublasSetMathMode", handle_, kDisallowReducedPrecisionReduction);
    device_name_ = name.data();

    Capabilities capabilities;
    capabilities.interface.types =
        capabilities.interface.batched_types = {kGpuBlasTypes.begin(), kGpuBlasTypes.end()};
    capabilities.interface.layouts = {MatrixLayout::col};
    capabilities.interface.buffers = {BufferMode::read_write};
    using enum FieldId;
    for (const FieldId field : {m, n, k, batch, lda, ldb, ldc}) {
      capabilities.limits.max_arguments[field] = INT_MAX;
    }
    return capabilities;
  }

  CallResult call_gemm(const GemmInvocation& call) override {
    for (const OperandRole role : kMatrices) {
      upload_operand(call, role);
    }
    // On an H100, the first call after a long copy takes about 50 microseconds more than the next.
    enqueue_gemm(call);
    upload_operand(call, OperandRole::c);
    CallResult result;
    call_checked(driver_, "cuCtxSynchronize");
    const Clock::time_point start = Clock::now();
    result.status = enqueue_gemm(call);
    call_checked(driver_, "cuCtxSynchronize");
    result.seconds_without_copies = get_elapsed_seconds(start);
    call_checked(driver_, "cuMemcpyDtoH_v2", call.memory[OperandRole::c].host,
                 allocations_[OperandRole::c].address, get_buffer_bytes(call, OperandRole::c));
    return result;
  }

  CSource generate_c_call(const GemmInvocation& /*call*/) override {
    throw InputError("a C reproducer is not available for --impl cublas");
  }

 private:
  void upload_operand(const GemmInvocation& call, OperandRole role) {
    CudaAllocation& allocation = allocations_[role];
    const std::size_t byte_count = get_buffer_bytes(call, role);
    if (allocation.byte_count < byte_count) {
      if (allocation.byte_count != 0) {
        call_checked(driver_, "cuMemFree_v2", std::exchange(allocation, {}).address);
      }
      call_checked(driver_, "cuMemAlloc_v2", &allocation.address, byte_count);
      allocation.byte_count = byte_count;
    }
    call_checked(driver_, "cuMemcpyHtoD_v2", allocation.address, call.memory[role].host,
                 byte_count);
  }

  int enqueue_gemm(const GemmInvocation& call) const {
    // Alpha and beta have the accumulator's type.
    Gemm scalars = call;
    scalars.type = GemmType{call.type.get_accumulator_format()};
    const int compute_type = is_double(call.type.c_format) ? kComputeDouble : kComputeFloat;
    return visit_scalars(scalars, [&](auto alpha, auto beta) {
      // `get_stride` returns a tuple of the operand's stride, or an empty one.
      const auto call_routine = [&](const char* name, auto get_stride, auto... batch) {
        const auto get_operand = [&](OperandRole role) {
          const OperandStorage& operand = call.get_operand(role);
          const ElementFormat format = call.type.get_format(role);
          return std::tuple_cat(
              std::tuple(allocations_[role].address + to_byte_count(format, operand.offset),
                         to_cuda_data_type(format), static_cast<int>(operand.ld)),
              get_stride(operand));
        };
        return std::apply(
            [&](auto... operands) {
              return call_by_name(cublas_, name, handle_, to_kernel_code(call.a.transpose),
                                  to_kernel_code(call.b.transpose), static_cast<int>(call.m),
                                  static_cast<int>(call.n), static_cast<int>(call.k), &alpha,
                                  operands..., batch..., compute_type, kDefaultAlgorithm);
            },
            std::tuple_cat(get_operand(OperandRole::a), get_operand(OperandRole::b),
                           std::tuple(&beta), get_operand(OperandRole::c)));
      };
      return call.batch == 1
                 ? call_routine("cublasGemmEx", [](const OperandStorage&) { return std::tuple(); })
                 : call_routine(
                       "cublasGemmStridedBatchedEx",
                       [](const OperandStorage& operand) { return std::tuple(operand.stride); },
                       static_cast<int>(call.batch));
    });
  }

  SharedLibrary driver_;  // first: it is absent without a GPU, and cuBLAS is slow to load
  SharedLibrary cublas_;
  void* handle_ = nullptr;
  std::string device_name_;
  OperandArray<CudaAllocation> allocations_{};
};

}  // namespace

std::unique_ptr<GemmImplementation> load_cublas(const AdapterOptions& options) {
  return std::make_unique<CublasAdapter>(options);
}

}  // namespace gemmcheck
