// The identifiers of a case's fields. fields.hpp defines how each is parsed, formatted and set.
#pragma once

#include <algorithm>
#include <utility>

#include "case/case.hpp"

namespace gemmcheck {

// In the order of case lines. A field's default may depend on the fields before it.
enum class FieldId : std::uint8_t {
  // clang-format off
  type, layout, transa, transb, m, n, k, lda, ldb, ldc, offa, offb, offc, alpha, beta,
  batch, batch2, share, share2, experts, stridea, strideb, stridec, stridea2, strideb2, stridec2,
  bias, activation,
  data, scale, placement, buffers, scenario, special, queue, path, seed, terms, schedule,
  // clang-format on
};

constexpr std::string_view get_enum_names(FieldId field) {
  switch (field) {
    case FieldId::type: return "type";
    case FieldId::layout: return "layout";
    case FieldId::transa: return "transa";
    case FieldId::transb: return "transb";
    case FieldId::m: return "m";
    case FieldId::n: return "n";
    case FieldId::k: return "k";
    case FieldId::lda: return "lda";
    case FieldId::ldb: return "ldb";
    case FieldId::ldc: return "ldc";
    case FieldId::offa: return "offa";
    case FieldId::offb: return "offb";
    case FieldId::offc: return "offc";
    case FieldId::alpha: return "alpha";
    case FieldId::beta: return "beta";
    case FieldId::batch: return "batch";
    case FieldId::batch2: return "batch2";
    case FieldId::share: return "share";
    case FieldId::share2: return "share2";
    case FieldId::experts: return "experts";
    case FieldId::stridea: return "stridea";
    case FieldId::strideb: return "strideb";
    case FieldId::stridec: return "stridec";
    case FieldId::stridea2: return "stridea2";
    case FieldId::strideb2: return "strideb2";
    case FieldId::stridec2: return "stridec2";
    case FieldId::bias: return "bias";
    case FieldId::activation: return "activation";
    case FieldId::data: return "data";
    case FieldId::scale: return "scale";
    case FieldId::placement: return "placement";
    case FieldId::buffers: return "buffers";
    case FieldId::scenario: return "scenario";
    case FieldId::special: return "special";
    case FieldId::queue: return "queue";
    case FieldId::path: return "path";
    case FieldId::seed: return "seed";
    case FieldId::terms: return "terms";
    case FieldId::schedule: return "schedule";
  }
  return {};
}

// The fields that an expression can reference. The last three can only be compared.
inline constexpr std::array kVariables = [] {
  using enum FieldId;
  return std::array{m,        n,       k,       batch,   lda,    ldb,   ldc,    offa,     offb,
                    offc,     stridea, strideb, stridec, batch2, share, share2, stridea2, strideb2,
                    stridec2, experts, layout,  transa,  transb, alpha, beta,   type};
}();

inline std::vector<std::string> get_variable_names() {
  std::vector<std::string> names;
  std::ranges::transform(kVariables, std::back_inserter(names),
                         [](FieldId field) { return std::string(to_string(field)); });
  return names;
}

inline constexpr std::array kSizes{FieldId::m, FieldId::n, FieldId::k};

// For A, B and C.
inline constexpr std::array kLds{FieldId::lda, FieldId::ldb, FieldId::ldc};
inline constexpr std::array kOffsets{FieldId::offa, FieldId::offb, FieldId::offc};
inline constexpr std::array kStrides{FieldId::stridea, FieldId::strideb, FieldId::stridec};
inline constexpr std::array kStrides2{FieldId::stridea2, FieldId::strideb2, FieldId::stridec2};

// The batch counts and broadcast factors, all 1 for a single product.
inline constexpr std::array kBatchCounts{FieldId::batch, FieldId::batch2, FieldId::share,
                                         FieldId::share2};

// The fields that a grouped batch adds to a strided batch.
inline constexpr std::array kGroupFields{FieldId::batch2,   FieldId::share,    FieldId::share2,
                                         FieldId::stridea2, FieldId::strideb2, FieldId::stridec2};

// The entry for `role` in kLds, kOffsets, kStrides or kStrides2.
constexpr FieldId get_operand_field(const std::array<FieldId, 3>& operand_fields,
                                    OperandRole role) {
  return operand_fields.at(std::to_underlying(role));
}

// A pointer to the member for `variable` in a const or mutable Gemm. Null unless the field is a
// size, one of kBatchCounts, `experts`, an ld, an offset or a stride.
template <typename AnyGemm>
constexpr auto find_integer_member(AnyGemm& gemm, FieldId variable) -> decltype(&gemm.m) {
  switch (variable) {
    case FieldId::m: return &gemm.m;
    case FieldId::n: return &gemm.n;
    case FieldId::k: return &gemm.k;
    case FieldId::batch: return &gemm.batch;
    case FieldId::batch2: return &gemm.batch2;
    case FieldId::share: return &gemm.share;
    case FieldId::share2: return &gemm.share2;
    case FieldId::experts: return &gemm.experts;
    case FieldId::lda: return &gemm.a.ld;
    case FieldId::ldb: return &gemm.b.ld;
    case FieldId::ldc: return &gemm.c.ld;
    case FieldId::offa: return &gemm.a.offset;
    case FieldId::offb: return &gemm.b.offset;
    case FieldId::offc: return &gemm.c.offset;
    case FieldId::stridea: return &gemm.a.stride;
    case FieldId::strideb: return &gemm.b.stride;
    case FieldId::stridec: return &gemm.c.stride;
    case FieldId::stridea2: return &gemm.a.stride2;
    case FieldId::strideb2: return &gemm.b.stride2;
    case FieldId::stridec2: return &gemm.c.stride2;
    default: return nullptr;
  }
}

// The value in an expression of a variable other than alpha, beta and type.
constexpr Index get_variable_value(const Gemm& gemm, FieldId variable) {
  if (const Index* const number = find_integer_member(gemm, variable)) {
    return *number;
  }
  return variable == FieldId::layout
             ? to_kernel_code(gemm.layout)
             : to_kernel_code(variable == FieldId::transa ? gemm.a.transpose : gemm.b.transpose);
}

}  // namespace gemmcheck
