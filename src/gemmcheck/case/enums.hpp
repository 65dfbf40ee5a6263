// The enum-valued fields of a case, with their accepted names.
#pragma once

#include <cstdint>
#include <optional>

#include "support/enum_names.hpp"

namespace gemmcheck {

enum class OperandRole : std::uint8_t { a, b, c, bias };

constexpr std::string_view get_enum_names(OperandRole role) {
  switch (role) {
    case OperandRole::a: return "a|A";
    case OperandRole::b: return "b|B";
    case OperandRole::c: return "c|C";
    case OperandRole::bias: return "bias|the bias";
  }
  return {};
}

// The mathematical symbol, such as "A".
constexpr std::string_view get_symbol(OperandRole role) {
  return get_enum_names(role).substr(get_enum_names(role).find('|') + 1);
}

// The operands that have an ld, an offset and a stride. For all operands, see Gemm::get_roles().
inline constexpr std::array kMatrices{OperandRole::a, OperandRole::b, OperandRole::c};

inline constexpr std::array kMatricesAndBias{OperandRole::a, OperandRole::b, OperandRole::c,
                                             OperandRole::bias};

// B for A, and A for B.
constexpr OperandRole get_other_input(OperandRole role) {
  return role == OperandRole::a ? OperandRole::b : OperandRole::a;
}

template <typename Element>
using OperandArray = EnumMap<OperandRole, Element>;

enum class MatrixLayout : std::uint8_t { col, row };

constexpr std::string_view get_enum_names(MatrixLayout layout) {
  switch (layout) {
    case MatrixLayout::col: return "col|column|col-major|column-major|CblasColMajor|102";
    case MatrixLayout::row: return "row|row-major|CblasRowMajor|101";
  }
  return {};
}

enum class TransposeMode : std::uint8_t { n, t, c };

constexpr std::string_view get_enum_names(TransposeMode transpose) {
  switch (transpose) {
    case TransposeMode::n: return "n|no|false|0|no-trans|no-transpose|CblasNoTrans|111";
    case TransposeMode::t: return "t|yes|true|1|trans|transpose|CblasTrans|112";
    case TransposeMode::c:
      return "c|conj|conjugate|conj-trans|conjugate-transpose|CblasConjTrans|113";
  }
  return {};
}

// The integer codes of a layout and a transpose in kernel descriptions.
constexpr int to_kernel_code(MatrixLayout layout) {
  return layout == MatrixLayout::row ? 1 : 0;
}

constexpr int to_kernel_code(TransposeMode transpose) {
  return transpose == TransposeMode::n ? 0 : transpose == TransposeMode::t ? 1 : 2;
}

// The length of the bias vector, which has C's format and is broadcast across the batch.
enum class BiasMode : std::uint8_t { none, m, n };

constexpr std::string_view get_enum_names(BiasMode bias) {
  switch (bias) {
    case BiasMode::none: return "none|no|false|0";
    case BiasMode::m: return "m";
    case BiasMode::n: return "n";
  }
  return {};
}

// The last operation of the epilogue.
enum class ActivationFunction : std::uint8_t { none, relu };

constexpr std::string_view get_enum_names(ActivationFunction activation) {
  switch (activation) {
    case ActivationFunction::none: return "none|no|false|0|identity|linear";
    case ActivationFunction::relu: return "relu";
  }
  return {};
}

enum class DataKind : std::uint8_t {
  exact,     // small integers, so that no operation rounds
  real,      // full mantissas, to detect lost precision
  sparse,    // 1, -1 and mostly 0, so that sums stay small at any k
  wide,      // 1 and -1, and in each dot product one integer that needs the full mantissa
  zeros,     // as exact, with zeros: scattered, and as entire rows, columns and blocks
  one_sign,  // integers whose sums never cancel, at the maximum exact magnitude
  codes,     // blocks with every code, and scales that are zero, negative or use the full mantissa
  peaks,     // as sparse, with a B invariant under quantisation: bytes, and 127 in each block
  // The others are directed data; see case/directed_data.hpp.
  runs,     // runs of zeros, of the most negative value, and of large values of one sign
  scales,   // consecutive codes of an 8-bit scale
  round_a,  // only the narrowing of A rounds
  round_b,
  round_c,
};

constexpr std::string_view get_enum_names(DataKind data) {
  switch (data) {
    case DataKind::exact: return "exact";
    case DataKind::real: return "real";
    case DataKind::sparse: return "sparse";
    case DataKind::wide: return "wide";
    case DataKind::zeros: return "zeros";
    case DataKind::one_sign: return "one-sign";
    case DataKind::codes: return "codes";
    case DataKind::peaks: return "peaks";
    case DataKind::runs: return "runs";
    case DataKind::scales: return "scales";
    case DataKind::round_a: return "round-a";
    case DataKind::round_b: return "round-b";
    case DataKind::round_c: return "round-c";
  }
  return {};
}

// Whether ExecutionOptions::terms sets the number of nonzero terms per dot product.
constexpr bool is_sparse(DataKind data) {
  return data == DataKind::sparse || data == DataKind::peaks;
}

constexpr bool is_input_rounding_data(DataKind data) {
  return data == DataKind::round_a || data == DataKind::round_b;
}

constexpr bool is_rounding_data(DataKind data) {
  return is_input_rounding_data(data) || data == DataKind::round_c;
}

constexpr bool is_directed(DataKind data) {
  return data == DataKind::runs || data == DataKind::scales || is_rounding_data(data);
}

// BLAS implementations may skip a term with a zero factor, even if the other is NaN, so plans put
// no NaN or Inf in such data.
constexpr bool has_zeros(DataKind data) {
  return is_sparse(data) || data == DataKind::wide || data == DataKind::zeros ||
         data == DataKind::codes || is_directed(data);
}

// Powers of two that exact data is multiplied by. They do not change the result's mantissa.
enum class ScaleMode : std::uint8_t {
  none,
  up,         // uniformly, toward the maximum of the type
  down,       // toward its smallest normal number
  graded,     // each row, column and k index by a separate power
  subnormal,  // one input and C, so that their halves are subnormal
};

constexpr std::string_view get_enum_names(ScaleMode scale) {
  switch (scale) {
    case ScaleMode::none: return "none";
    case ScaleMode::up: return "up";
    case ScaleMode::down: return "down";
    case ScaleMode::graded: return "graded";
    case ScaleMode::subnormal: return "subnormal";
  }
  return {};
}

// The memory placement of the operands. Guard pages need a device that shares host memory.
enum class MemoryPlacement : std::uint8_t {
  guarded,  // each buffer ends at a guard page or, as a fallback, with poisoned padding
  tight,    // each buffer ends at its last element, and starts at a guard page
  roomy,    // each buffer ends with poisoned padding
  shared,   // one guarded buffer holds A, B and C, one after another
  aliased,  // one buffer holds A and B, each at its own offset, so they may be the same matrix
  blocks,   // one buffer holds all three, each at its own offset, as blocks of one matrix
};

constexpr std::string_view get_enum_names(MemoryPlacement placement) {
  switch (placement) {
    case MemoryPlacement::guarded: return "guarded";
    case MemoryPlacement::tight: return "tight";
    case MemoryPlacement::roomy: return "roomy";
    case MemoryPlacement::shared: return "shared";
    case MemoryPlacement::aliased: return "aliased";
    case MemoryPlacement::blocks: return "blocks";
  }
  return {};
}

// Whether the operand is stored in the buffer of A.
constexpr bool is_in_buffer_of_a(MemoryPlacement placement, OperandRole role) {
  const bool has_single_buffer =
      placement == MemoryPlacement::shared || placement == MemoryPlacement::blocks;
  return role == OperandRole::a ||
         (role == OperandRole::b && placement == MemoryPlacement::aliased) ||
         (role != OperandRole::bias && has_single_buffer);
}

// How the buffers are created.
enum class BufferMode : std::uint8_t {
  read_write,
  one_way,  // inputs are read-only, and C is write-only if it is not read
  sub,      // each is a sub-buffer, from inside a larger one
};

constexpr std::string_view get_enum_names(BufferMode buffers) {
  switch (buffers) {
    case BufferMode::read_write: return "read-write";
    case BufferMode::one_way: return "one-way";
    case BufferMode::sub: return "sub|sub-buffers";
  }
  return {};
}

// How the implementation is called.
enum class CallScenario : std::uint8_t {
  plain,
  reuse,        // after a call on the same buffers with other data
  wait_list,    // the operands are uploaded after an event that is not yet signalled
  new_context,  // in a new context, after a call in the default context
  threads,      // from several threads at once, in a new context
  concurrent,   // from several threads at once, each with a different product
  queued,       // among other calls, all queued before any may start
  no_event,     // without requesting an event
  leaks,        // repeatedly, checking reference counts
  short_lda,    // this and the following must be rejected: an ld is one too small,
  short_ldb,
  short_ldc,
  short_a,  // or a buffer is one element too short
  short_b,
  short_c,
};

constexpr std::string_view get_enum_names(CallScenario scenario) {
  switch (scenario) {
    case CallScenario::plain: return "plain";
    case CallScenario::reuse: return "reuse";
    case CallScenario::wait_list: return "wait-list";
    case CallScenario::new_context: return "new-context";
    case CallScenario::threads: return "threads";
    case CallScenario::concurrent: return "concurrent";
    case CallScenario::queued: return "queued";
    case CallScenario::no_event: return "no-event";
    case CallScenario::leaks: return "leaks";
    case CallScenario::short_lda: return "short-lda";
    case CallScenario::short_ldb: return "short-ldb";
    case CallScenario::short_ldc: return "short-ldc";
    case CallScenario::short_a: return "short-a";
    case CallScenario::short_b: return "short-b";
    case CallScenario::short_c: return "short-c";
  }
  return {};
}

// The thread count of CallScenario::threads and CallScenario::concurrent.
inline constexpr int kScenarioThreadCount = 4;

// The argument that makes a call deliberately invalid.
struct UndersizedArgument {
  OperandRole role;
  bool is_buffer;  // true if the buffer is too short, false if the ld is too small
};

constexpr std::optional<UndersizedArgument> get_undersized_argument(CallScenario scenario) {
  switch (scenario) {
    case CallScenario::short_lda: return {{OperandRole::a, false}};
    case CallScenario::short_ldb: return {{OperandRole::b, false}};
    case CallScenario::short_ldc: return {{OperandRole::c, false}};
    case CallScenario::short_a: return {{OperandRole::a, true}};
    case CallScenario::short_b: return {{OperandRole::b, true}};
    case CallScenario::short_c: return {{OperandRole::c, true}};
    case CallScenario::plain:
    case CallScenario::reuse:
    case CallScenario::wait_list:
    case CallScenario::new_context:
    case CallScenario::threads:
    case CallScenario::concurrent:
    case CallScenario::queued:
    case CallScenario::no_event:
    case CallScenario::leaks: break;
  }
  return std::nullopt;
}

constexpr bool must_be_rejected(CallScenario scenario) {
  return get_undersized_argument(scenario).has_value();
}

constexpr bool has_undersized_buffer(CallScenario scenario) {
  return must_be_rejected(scenario) && get_undersized_argument(scenario)->is_buffer;
}

// One element of an operand is NaN or infinite. With `mixed`, a few elements of each operand are.
enum class SpecialValue : std::uint8_t { none, nan_a, nan_b, nan_c, inf_a, inf_b, inf_c, mixed };

constexpr std::string_view get_enum_names(SpecialValue special) {
  switch (special) {
    case SpecialValue::none: return "none";
    case SpecialValue::nan_a: return "nan-a";
    case SpecialValue::nan_b: return "nan-b";
    case SpecialValue::nan_c: return "nan-c";
    case SpecialValue::inf_a: return "inf-a";
    case SpecialValue::inf_b: return "inf-b";
    case SpecialValue::inf_c: return "inf-c";
    case SpecialValue::mixed: return "mixed";
  }
  return {};
}

enum class QueueMode : std::uint8_t { in_order, out_of_order };

constexpr std::string_view get_enum_names(QueueMode queue) {
  switch (queue) {
    case QueueMode::in_order: return "in-order";
    case QueueMode::out_of_order: return "out-of-order";
  }
  return {};
}

}  // namespace gemmcheck
