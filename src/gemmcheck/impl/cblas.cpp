// Adapter for a CPU library with a CBLAS or Fortran interface. It needs no OpenCL device.
//
// Integers are always passed as 64 bits. On little-endian machines, a library with 32-bit integers
// reads the lower half, whether by value or by pointer. The width therefore only limits the
// argument range, and a misdetected width cannot cause a false failure.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <map>

#include "case/geometry.hpp"
#include "impl/adapters.hpp"
#include "impl/c_arguments.hpp"
#include "impl/host_blas.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr GemmType kBfloat{ElementFormat::bf16};
constexpr GemmType kHalfToFloat{ElementFormat::h, ElementFormat::h, ElementFormat::s};
constexpr GemmType kBfloatToFloat{ElementFormat::bf16, ElementFormat::bf16, ElementFormat::s};

// The four standard routines, then MKL's extensions, then OpenBLAS's.
constexpr std::pair<std::string_view, GemmType> kRoutines[] = {{"sgemm", GemmType::s},
                                                               {"dgemm", GemmType::d},
                                                               {"cgemm", GemmType::c},
                                                               {"zgemm", GemmType::z},
                                                               {"hgemm", GemmType::h},
                                                               {"gemm_f16f16f32", kHalfToFloat},
                                                               {"gemm_bf16bf16f32", kBfloatToFloat},
                                                               {"bgemm", kBfloat},
                                                               {"shgemm", kHalfToFloat},
                                                               {"sbgemm", kBfloatToFloat}};

// By default a batch uses the strided routine, if that routine accepts its strides. This path
// forces the pointer-array routine for any case.
constexpr std::string_view kArrayPath = "array";

enum class BatchMode : std::uint8_t { single, strided, array };

struct BlasRoutine {
  std::string symbol;
  void* address;
};

std::uint16_t to_bfloat_bits(Scalar scalar) {
  std::uint16_t bits = 0;
  kBfloatCodec.store({&scalar.re, 1}, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

// Calls `function(alpha, beta)` with the scalars in the types that the routines take.
template <typename Function>
void visit_cblas_scalars(const Gemm& gemm, Function function) {
  gemm.type == kBfloat ? function(to_bfloat_bits(gemm.alpha), to_bfloat_bits(gemm.beta))
                       : visit_scalars(gemm, function);
}

// CBLAS takes real scalars by value and complex ones by address.
template <typename Number>
auto to_cblas_argument(const Number& scalar) {
  if constexpr (std::is_arithmetic_v<Number>) {
    return scalar;
  } else {
    return static_cast<const void*>(&scalar);
  }
}

std::vector<void*> get_batch_pointers(const GemmInvocation& call, OperandRole role) {
  std::vector<void*> pointers;
  std::ranges::transform(
      get_batch_offsets(call, role), std::back_inserter(pointers), [&](std::size_t start) {
        return call.memory[role].host +
               to_byte_count(call.type.get_format(role), static_cast<Index>(start));
      });
  return pointers;
}

void* get_first_element(const GemmInvocation& call, OperandRole role) {
  return call.memory[role].host +
         to_byte_count(call.type.get_format(role), call.get_operand(role).offset);
}

char to_fortran_transpose(TransposeMode transpose) {
  return "NTC"[to_kernel_code(transpose)];
}

class CblasAdapter final : public GemmImplementation {
 public:
  explicit CblasAdapter(const AdapterOptions& options)
      : blas_(options.file),
        integer_bits_(options.integer_bits != 0 ? options.integer_bits : blas_.get_integer_bits()) {
    if (const int reported_bits = blas_.get_integer_bits();
        reported_bits != 0 && reported_bits != integer_bits_) {
      throw InputError(fmt::format("--integer-bits is {}, but {} has {}-bit integers",
                                   integer_bits_, options.file, reported_bits));
    }
    for (const auto& [name, type] : kRoutines) {
      add_routine(type, BatchMode::single, std::string(name));
      if (!blas_.is_fortran() && has_routine(type, BatchMode::single)) {
        add_routine(type, BatchMode::strided, fmt::format("{}_batch_strided", name));
        add_routine(type, BatchMode::array, fmt::format("{}_batch", name));
      }
    }
  }

  std::string get_description() const override {
    return append_annotations(blas_.get_library().get_file(),
                              {blas_.get_version(), blas_.is_fortran() ? "through Fortran" : "",
                               integer_bits_ == 64 ? "64-bit integers" : ""});
  }

  std::vector<std::string> get_files() const override { return blas_.get_library().get_files(); }
  bool needs_device() const override { return false; }

  // CBLAS exits on an invalid argument, so argument validation cannot be tested.
  Capabilities prepare_device(cl_device_id /*device*/, cl_context /*context*/) override {
    Capabilities capabilities;
    for (const auto& [name, type] : kRoutines) {
      if (has_routine(type, BatchMode::single) &&
          !std::ranges::contains(capabilities.interface.types, type)) {
        capabilities.interface.types.push_back(type);
        add_batch_capabilities(type, capabilities);
      }
    }
    if (blas_.is_fortran()) {
      capabilities.interface.layouts = {MatrixLayout::col};
    }
    capabilities.interface.scenarios.insert(capabilities.interface.scenarios.end(),
                                            {CallScenario::threads, CallScenario::concurrent});
    std::erase(capabilities.interface.buffers, BufferMode::sub);
    // An offset is added to the pointer, and a larger stride selects the array routine.
    using enum FieldId;
    for (const FieldId field : {m, n, k, batch, lda, ldb, ldc}) {
      capabilities.limits.max_arguments[field] = get_max_integer();
    }
    capabilities.numerics.half_accumulator = ElementFormat::h;
    capabilities.numerics.scalar_formats[kBfloat] = ElementFormat::bf16;
    return capabilities;
  }

  CallResult call_gemm(const GemmInvocation& call) override {
    const BatchMode mode = select_batch_mode(call);
    void* const routine = routines_.at({call.type, mode}).address;
    void* const a = get_first_element(call, OperandRole::a);
    void* const b = get_first_element(call, OperandRole::b);
    void* const c = get_first_element(call, OperandRole::c);
    const int layout = to_cblas_enum(call.layout);
    const int transa = to_cblas_enum(call.a.transpose);
    const int transb = to_cblas_enum(call.b.transpose);
    visit_cblas_scalars(call, [&](auto alpha, auto beta) {
      if (blas_.is_fortran()) {
        const std::array transposes{to_fortran_transpose(call.a.transpose),
                                    to_fortran_transpose(call.b.transpose)};
        constexpr std::size_t kLength = 1;  // of each of those two strings
        call_c_function<void>(routine, &transposes[0], &transposes[1], &call.m, &call.n, &call.k,
                              &alpha, a, &call.a.ld, b, &call.b.ld, &beta, c, &call.c.ld, kLength,
                              kLength);
      } else if (mode == BatchMode::single) {
        call_c_function<void>(routine, layout, transa, transb, call.m, call.n, call.k,
                              to_cblas_argument(alpha), a, call.a.ld, b, call.b.ld,
                              to_cblas_argument(beta), c, call.c.ld);
      } else if (mode == BatchMode::strided) {
        call_c_function<void>(routine, layout, transa, transb, call.m, call.n, call.k,
                              to_cblas_argument(alpha), a, call.a.ld, call.a.stride, b, call.b.ld,
                              call.b.stride, to_cblas_argument(beta), c, call.c.ld, call.c.stride,
                              call.batch);
      } else {
        constexpr Index kGroupCount = 1;
        call_c_function<void>(routine, layout, &transa, &transb, &call.m, &call.n, &call.k, &alpha,
                              get_batch_pointers(call, OperandRole::a).data(), &call.a.ld,
                              get_batch_pointers(call, OperandRole::b).data(), &call.b.ld, &beta,
                              get_batch_pointers(call, OperandRole::c).data(), &call.c.ld,
                              kGroupCount, &call.batch);
      }
    });
    return {};
  }

  CSource generate_c_call(const GemmInvocation& call) override {
    const BatchMode mode = select_batch_mode(call);
    const bool by_address = blas_.is_fortran() || mode == BatchMode::array;
    const std::string integer = integer_bits_ == 32 ? "int" : "long";
    std::vector<CArgument> arguments;
    const auto add_argument = [&](const std::string& type, const auto& value, std::string_view name,
                                  bool is_pointer) {
      arguments.push_back(
          {is_pointer ? type + "*" : type,
           is_pointer ? fmt::format("({}[]){{{}}}", type, value) : fmt::format("{}", value),
           std::string(name)});
    };
    const auto add_scalar = [&](std::string_view name, Scalar scalar) {
      if (call.type == GemmType::h || call.type == kBfloat) {
        add_argument("unsigned short",
                     call.type == kBfloat ? to_bfloat_bits(scalar)
                                          : cl_half_from_double(scalar.re, CL_HALF_RTE),
                     fmt::format("{}, the bits of {}", name, scalar.re), by_address);
      } else {
        add_argument(is_double(call.type.c_format) ? "double" : "float",
                     format_c_number(scalar.re) +
                         (is_complex(call.type) ? ", " + format_c_number(scalar.im) : ""),
                     name, by_address || is_complex(call.type));
      }
    };
    const auto add_matrix = [&](OperandRole role) {
      const std::string name(to_string(role));
      const std::vector<std::size_t> starts =
          mode == BatchMode::array ? get_batch_offsets(call, role)
                                   : std::vector{to_size(call.get_operand(role).offset)};
      add_argument("void*",
                   fmt::format("{} + {}", name, join_strings(starts, fmt::format(", {} + ", name))),
                   get_symbol(role), mode == BatchMode::array);
      add_argument(integer, call.get_operand(role).ld, "ld" + name, by_address);
      if (mode == BatchMode::strided) {
        add_argument(integer, call.get_operand(role).stride, "stride" + name, false);
      }
    };

    if (!blas_.is_fortran()) {
      add_argument("int", to_cblas_enum(call.layout),
                   fmt::format("layout {}", to_string(call.layout)), false);
    }
    for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
      const TransposeMode transpose = call.get_operand(role).transpose;
      const std::string name = fmt::format("trans{} {}", to_string(role), to_string(transpose));
      blas_.is_fortran()
          ? add_argument("char", fmt::format("'{}'", to_fortran_transpose(transpose)), name, true)
          : add_argument("int", to_cblas_enum(transpose), name, by_address);
    }
    for (const auto& [name, size] : {std::pair{"m", call.m}, {"n", call.n}, {"k", call.k}}) {
      add_argument(integer, size, name, by_address);
    }
    add_scalar("alpha", call.alpha);
    add_matrix(OperandRole::a);
    add_matrix(OperandRole::b);
    add_scalar("beta", call.beta);
    add_matrix(OperandRole::c);
    if (blas_.is_fortran()) {
      add_argument("size_t", 1, "the length of transa", false);
      add_argument("size_t", 1, "the length of transb", false);
    }
    if (mode == BatchMode::array) {
      add_argument(integer, 1, "groups", false);
    }
    if (mode != BatchMode::single) {
      add_argument(integer, call.batch, "batch", by_address);
    }

    const BlasRoutine& routine = routines_.at({call.type, mode});
    CSource source{.libraries = {find_containing_library(routine.address)}};
    append_c_call(source, "void", routine.symbol, arguments);
    return source;
  }

 private:
  Index get_max_integer() const { return integer_bits_ == 64 ? INT64_MAX : INT_MAX; }

  bool has_routine(GemmType type, BatchMode mode) const { return routines_.contains({type, mode}); }

  void add_routine(GemmType type, BatchMode mode, const std::string& name) {
    if (void* const address = blas_.find_routine(name)) {
      routines_.try_emplace({type, mode}, BlasRoutine{blas_.get_symbol_name(name), address});
    }
  }

  // The strided routine need not support a stride smaller than the packed stride.
  void add_batch_capabilities(GemmType type, Capabilities& capabilities) const {
    if (has_routine(type, BatchMode::array)) {
      capabilities.interface.batched_types.push_back(type);
      capabilities.hints.paths.push_back(
          {type, std::string(kArrayPath), true, {}, kArrayPathWeight});
    } else if (has_routine(type, BatchMode::strided)) {
      capabilities.interface.batched_types.push_back(type);
      capabilities.interface.conditions.emplace_back(
          fmt::format("type != {} || batch == 1 || (stridea >= lda * ((layout == col) == (transa "
                      "== n) ? k : m) && "
                      "strideb >= ldb * ((layout == col) == (transb == n) ? n : k) && "
                      "stridec >= ldc * (layout == col ? n : m))",
                      to_string(type)));
      if (integer_bits_ != 64) {
        capabilities.interface.conditions.emplace_back(fmt::format(
            "type != {} || max(stridea, max(strideb, stridec)) <= {}", to_string(type), INT_MAX));
      }
    }
  }

  BatchMode select_batch_mode(const GemmInvocation& call) const {
    const bool are_strides_valid = std::ranges::all_of(kMatrices, [&](OperandRole role) {
      const Index stride = call.get_operand(role).stride;
      return stride >= get_geometry(call, role).get_packed_stride() && stride <= get_max_integer();
    });
    return call.path.to_string_view() == kArrayPath                          ? BatchMode::array
           : call.batch == 1                                                 ? BatchMode::single
           : are_strides_valid && has_routine(call.type, BatchMode::strided) ? BatchMode::strided
                                                                             : BatchMode::array;
  }

  HostBlas blas_;
  int integer_bits_;  // 0 if unknown, in which case arguments must fit in 32 bits
  std::map<std::pair<GemmType, BatchMode>, BlasRoutine> routines_;
};

}  // namespace

std::unique_ptr<GemmImplementation> load_cblas(const AdapterOptions& options) {
  return std::make_unique<CblasAdapter>(options);
}

}  // namespace gemmcheck
