#include "self_check.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <ranges>
#include <span>
#include <vector>

#include "arithmetic.hpp"
#include "kernel_sources.hpp"

namespace clgemm {
namespace {

// A full tile and a partial one in every default configuration, and every stage reused.
// With random elements of -1 and 1, C is odd and well within +-256, where bfloat16 is exact.
constexpr std::size_t kSide = 139;
constexpr std::size_t kDepth = 325;

// A column-major matrix of integers, with 2 components if they are complex.
struct IntegerMatrix {
  std::size_t row_count, column_count, component_count;
  std::vector<int> values = std::vector<int>(row_count * column_count * component_count);

  std::size_t get_index(std::size_t row, std::size_t column, std::size_t component) const {
    return row + (column + component * column_count) * row_count;
  }
  std::span<const int> get_column(std::size_t column, std::size_t component) const {
    return std::span(values).subspan(get_index(0, column, component), row_count);
  }
};

IntegerMatrix make_random_signs(unsigned seed, std::size_t component_count) {
  IntegerMatrix matrix{kDepth, kSide, component_count};
  std::mt19937 generator(seed);
  std::ranges::generate(matrix.values, [&] { return generator() % 2 == 0 ? 1 : -1; });
  return matrix;
}

// From component 1 on, that is the conjugate.
IntegerMatrix negate_components(IntegerMatrix matrix, std::size_t first_component) {
  for (int& value : std::span(matrix.values).subspan(matrix.get_index(0, 0, first_component))) {
    value = -value;
  }
  return matrix;
}

// Both operands are stored K-major: C = A^T B.
struct ReferenceGemm {
  IntegerMatrix a, b, c;

  explicit ReferenceGemm(std::size_t component_count)
      : a(make_random_signs(1, component_count)),
        b(make_random_signs(2, component_count)),
        c{kSide, kSide, component_count} {
    const auto indices = std::views::iota(std::size_t{0}, kSide);
    const auto components = std::views::iota(std::size_t{0}, component_count);
    for (const auto [row, column, a_component, b_component] :
         std::views::cartesian_product(indices, indices, components, components)) {
      const std::span<const int> a_column = a.get_column(row, a_component);
      const int sum = std::inner_product(a_column.begin(), a_column.end(),
                                         b.get_column(column, b_component).begin(), 0);
      c.values[c.get_index(row, column, a_component ^ b_component)] +=
          a_component + b_component == 2 ? -sum : sum;
    }
  }
};

// Stores an integer that is exact in the format of `byte_count` bytes. A half must not be 0.
void encode_integer(int value, ElementTraits element, std::size_t byte_count, std::byte* dst) {
  const auto store_bits = [dst](auto bits) { std::memcpy(dst, &bits, sizeof bits); };
  const auto float_bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (byte_count == sizeof(double)) {
    store_bits(static_cast<double>(value));
  } else if (byte_count == sizeof(float)) {
    store_bits(float_bits);
  } else if (element.is_bfloat) {
    store_bits(static_cast<std::uint16_t>(float_bits >> 16U));
  } else {
    constexpr std::uint32_t kSignBit = 0x80000000;
    constexpr std::uint32_t kBiasDifference = (127U - 15U) << 23U;
    store_bits(static_cast<std::uint16_t>((float_bits & kSignBit) >> 16U |
                                          ((float_bits & ~kSignBit) - kBiasDifference) >> 13U));
  }
}

struct EncodedMatrix {
  std::size_t ld;
  std::vector<std::byte> bytes;
};

constexpr std::byte kNanByte{0xFF};  // in every format

// The ld is `ld_excess` above a multiple of 8, and the padding is NaN.
EncodedMatrix encode_matrix(const IntegerMatrix& matrix, bool is_transposed, std::size_t ld_excess,
                            ElementTraits element, std::size_t element_bytes) {
  const std::size_t ld =
      round_up(is_transposed ? matrix.column_count : matrix.row_count, 8) + ld_excess;
  std::vector bytes(ld * (is_transposed ? matrix.row_count : matrix.column_count) * element_bytes,
                    kNanByte);
  const std::size_t scalar_bytes = element_bytes / matrix.component_count;
  for (std::size_t column = 0; column < matrix.column_count; ++column) {
    for (std::size_t row = 0; row < matrix.row_count; ++row) {
      const std::size_t index = is_transposed ? column + row * ld : row + column * ld;
      for (std::size_t component = 0; component < matrix.component_count; ++component) {
        encode_integer(matrix.values[matrix.get_index(row, column, component)], element,
                       scalar_bytes, &bytes[index * element_bytes + component * scalar_bytes]);
      }
    }
  }
  return {ld, std::move(bytes)};
}

// A general product has misaligned operands and a conjugated A, and computes 3 C + 2 (-C).
EnqueueResult check_product(const KernelPath& path, MajorOrders orders, Kernel& kernel,
                            const QueueHandles& handles, const ReferenceGemm& reference,
                            bool is_general) {
  const ElementTraits element = path.get_element();
  const std::size_t ld_excess = is_general ? 1 : 0;
  const bool conjugates_a = is_general && element.is_complex;
  EncodedMatrix a = encode_matrix(conjugates_a ? negate_components(reference.a, 1) : reference.a,
                                  !orders.is_a_k_major, ld_excess, element, element.get_ab_bytes());
  EncodedMatrix b =
      encode_matrix(reference.b, !orders.is_b_k_major, ld_excess, element, element.get_ab_bytes());
  const EncodedMatrix expected =
      encode_matrix(reference.c, false, ld_excess, element, element.get_c_bytes());
  std::vector actual = is_general ? encode_matrix(negate_components(reference.c, 0), false,
                                                  ld_excess, element, element.get_c_bytes())
                                        .bytes
                                  : std::vector(expected.bytes.size(), kNanByte);
  const auto upload_bytes = [&](std::vector<std::byte>& bytes) {
    return cl::Buffer(cl::Context(handles.context, true), CL_MEM_COPY_HOST_PTR, bytes.size(),
                      bytes.data());
  };
  const cl::Buffer a_buffer = upload_bytes(a.bytes);
  const cl::Buffer b_buffer = upload_bytes(b.bytes);
  const cl::Buffer c_buffer = upload_bytes(actual);

  Problem problem = make_problem({kSide, kSide, kDepth});
  problem.a = {0, a.ld, 0, orders.is_a_k_major, conjugates_a};
  problem.b = {0, b.ld, 0, !orders.is_b_k_major, 0};
  problem.c = {0, expected.ld, 0, 0, 0};
  const GemmArguments arguments{
      element.type, problem,   {is_general ? 3.0 : 1.0, 0}, {is_general ? 2.0 : 0.0, 0}, a_buffer(),
      b_buffer(),   c_buffer()};
  if (auto result = kernel.enqueue_launches(handles, arguments, path.plan_launch(problem), {});
      !result) {
    return result;
  }
  cl::CommandQueue(handles.queue, true)
      .enqueueReadBuffer(c_buffer, CL_TRUE, 0, actual.size(), actual.data());
  const auto mismatch = std::ranges::mismatch(actual, expected.bytes).in1;
  if (mismatch == actual.end()) {
    return {};
  }
  const auto index = static_cast<std::size_t>(mismatch - actual.begin()) / element.get_c_bytes();
  return std::unexpected(StatusException(
      CLGEMM_BUILD_FAILED, "path ", path.get_name(), " failed its self-check: element (",
      index % expected.ld, ", ", index / expected.ld,
      ") of C is wrong for type=", element.get_name(), ", m=", kSide, ", n=", kSide, ", k=", kDepth,
      ", lda=", a.ld, ", ldb=", b.ld));
}

struct ProbeCache {
  std::mutex mutex;
  std::map<cl_device_id, EnqueueResult> results;
};

}  // namespace

EnqueueResult check_inline_ptx(cl_device_id device, cl_context context) {
  // Never destroyed, since a call may come from an exit handler.
  static auto* const cache = new ProbeCache;
  const std::scoped_lock lock(cache->mutex);
  if (!cache->results.contains(device)) {
    const cl::Context probe_context =
        context != nullptr ? cl::Context(context, true) : cl::Context(cl::Device(device, true));
    const auto program =
        build_program(probe_context(), device, "a kernel with inline PTX", kPtxProbeSource, "-w");
    cache->results[device] =
        program ? EnqueueResult()
                : std::unexpected(StatusException(
                      CLGEMM_INVALID_PATH,
                      "the gpu-mma paths are unavailable: ", program.error().what()));
  }
  return cache->results.at(device);
}

EnqueueResult run_self_check(const KernelPath& path, MajorOrders orders, Kernel& kernel,
                             const QueueHandles& handles) {
  try {
    const EnqueueResult compiler_check = path.uses_inline_ptx()
                                             ? check_inline_ptx(handles.device, handles.context)
                                             : EnqueueResult();
    return compiler_check.and_then([&] {
      const cl::CommandQueue queue(cl::Context(handles.context, true),
                                   cl::Device(handles.device, true));
      const QueueHandles private_handles{queue(), handles.context, handles.device};
      const ReferenceGemm reference(path.get_element().get_component_count());
      const auto run_product = [&](bool is_general) {
        return check_product(path, orders, kernel, private_handles, reference, is_general);
      };
      return run_product(false).and_then([&] { return run_product(true); });
    });
  } catch (const cl::Error& failure) {
    StatusException error(CLGEMM_OPENCL_ERROR, "path ", path.get_name(),
                          " failed its self-check: ", failure.what(), " failed with error ",
                          failure.err());
    error.opencl_code = failure.err();
    return std::unexpected(error);
  }
}

}  // namespace clgemm
