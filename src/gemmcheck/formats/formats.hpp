// Storage formats. Each operand of a GEMM has its own format. A scalar format is one row of the
// table below, with a codec. A block format, built-in or user-defined, is a line of text: see
// blocks/definition.hpp.
#pragma once

#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "support/enum_names.hpp"
#include "support/index.hpp"

namespace gemmcheck {

class BlockFormat;

// The scalar formats. Block formats have greater values, which differ between processes.
enum class ElementFormat : std::uint8_t { s, d, c, z, h, bf16, i8, i32, e4m3, e5m2 };

// Converts doubles to and from contiguous stored values. A complex element is two values. Every
// stored value is representable as a double, so loading never rounds.
struct ElementCodec {
  void (*store)(std::span<const double> values, std::byte* destination);
  void (*load)(const std::byte* source, std::span<double> values);
};

extern const ElementCodec kHalfCodec;
extern const ElementCodec kFloatCodec;
extern const ElementCodec kDoubleCodec;
extern const ElementCodec kBfloatCodec;
extern const ElementCodec kInt8Codec;
extern const ElementCodec kInt32Codec;
extern const ElementCodec kE4m3Codec;
extern const ElementCodec kE5m2Codec;

// The numeric limits of one real component. Every format represents the integers up to
// 2 / epsilon, which defines epsilon for an integer format.
struct PrecisionTraits {
  double epsilon;  // the distance from 1 to the next number
  double min_normal;
  double max_value;
};

// The repeated pattern that fills memory that must not be read. It is a signalling NaN, which
// propagates to any result and is itself changed by any arithmetic, so that even `gap = 1 * gap` is
// detected. The bits remain a signalling NaN when a buffer's tag is added. A format without a NaN
// uses a large value instead. The NaN of an 8-bit float has no payload, and so no tag.
struct PoisonPattern {
  std::uint64_t bits;
  Index byte_count;
};

// The range of the integers in this format's data, before any block scale. Both limits are 0 for
// floating point, and for blocks that are generated as bytes.
struct IntegerRange {
  int min_value;
  int max_value;
};

enum class FormatKind : std::uint8_t { floating, blocks, integer };

struct NumberFormat {
  std::string_view names;
  Index block_bytes;          // of a block
  Index block_length;         // the elements in a block
  Index component_count;      // the real components of an element
  ElementFormat accumulator;  // the default accumulator format for a C of this format
  PrecisionTraits precision;
  PoisonPattern poison;
  const ElementCodec* codec;  // null for blocks
  FormatKind kind = FormatKind::floating;
  IntegerRange integer_range{};
  const BlockFormat* block_format = nullptr;
};

constexpr NumberFormat make_format_info(ElementFormat format) {
  constexpr PrecisionTraits kHalf{0x1p-10, 0x1p-14, 65504};
  constexpr PrecisionTraits kFloat{FLT_EPSILON, FLT_MIN, FLT_MAX};
  constexpr PrecisionTraits kDouble{DBL_EPSILON, DBL_MIN, DBL_MAX};
  constexpr PrecisionTraits kBfloat{0x1p-7, FLT_MIN, 0x1.FEp127};
  constexpr PrecisionTraits kInt8{0x1p-6, 1, INT8_MAX};
  constexpr PrecisionTraits kInt32{0x1p-30, 1, INT32_MAX};
  constexpr PoisonPattern kHalfNan{0x7DA0, 2};
  constexpr PoisonPattern kFloatNan{0x7FAD'0BA0, 4};
  constexpr PoisonPattern kDoubleNan{0x7FF4'DEAD'7FAD'0BA0, 8};
  using enum ElementFormat;
  // clang-format off
  switch (format) {
    // names, then block_bytes, block_length, component_count, accumulator
    case s: return {"s|sgemm|f32|fp32|float32|float|single|f32_r",
                    4,    1,    1,    s, kFloat, kFloatNan, &kFloatCodec};
    case d: return {"d|dgemm|f64|fp64|float64|double|f64_r",
                    8,    1,    1,    d, kDouble, kDoubleNan, &kDoubleCodec};
    case c: return {"c|cgemm|complex64|complex-float|complex-single|f32_c|cf32|cfloat",
                    8,    1,    2,    c, kFloat, kFloatNan, &kFloatCodec};
    case z: return {"z|zgemm|complex128|complex-double|f64_c|cf64|cdouble",
                    16,   1,    2,    z, kDouble, kDoubleNan, &kDoubleCodec};
    case h: return {"h|hgemm|f16|fp16|float16|half|f16_r|fp16_r",
                    2,    1,    1,    s, kHalf, kHalfNan, &kHalfCodec};
    case bf16: return {"bf16|bfloat16|bf16_r",
                    2,    1,    1,    s, kBfloat, {0x7F81, 2}, &kBfloatCodec};
    case i8: return {"i8|int8|s8|i8_r",
                    1,    1,    1,    s, kInt8, {0x53, 1}, &kInt8Codec,
                    FormatKind::integer, {-128, 127}};
    case i32: return {"i32|int32|s32|i32_r",
                    4,    1,    1,  i32, kInt32, {0x5A5A'5A53, 4}, &kInt32Codec,
                    FormatKind::integer, {-128, 127}};
    // The OCP's 8-bit floats. The names f8_r and float8_e4m3 also denote other encodings.
    case e4m3: return {"e4m3|f8_e4m3|fp8_e4m3|fe4m3|float8_e4m3fn",
                    1,    1,    1,    s, {0x1p-3, 0x1p-6, 448}, {0x7F, 1}, &kE4m3Codec};
    case e5m2: return {"e5m2|f8_e5m2|fp8_e5m2|fe5m2|float8_e5m2",
                    1,    1,    1,    s, {0x1p-2, 0x1p-14, 57344}, {0x7F, 1}, &kE5m2Codec};
  }
  // clang-format on
  return {};
}

constexpr std::string_view get_enum_names(ElementFormat format) {
  return make_format_info(format).names;
}

inline constexpr auto kFormats = make_enum_map<ElementFormat>(make_format_info);

const NumberFormat& get_block_format_info(ElementFormat format);

constexpr const NumberFormat& get_format_info(ElementFormat format) {
  return std::to_underlying(format) < kFormats.size() ? kFormats[format]
                                                      : get_block_format_info(format);
}

constexpr std::string_view to_string(ElementFormat format) {
  return get_format_info(format).names.substr(0, get_format_info(format).names.find('|'));
}

// The definition of each user-defined block format, by name.
using FormatDefinitions = std::map<std::string, std::string>;

// Formats by name, block formats included. A user-defined format takes precedence over an 8-bit
// float of the same name. parse_format() throws an InputError.
std::optional<ElementFormat> find_format(std::string_view name);
ElementFormat parse_format(std::string_view name);
std::vector<std::string> get_format_names();

constexpr PrecisionTraits get_precision(ElementFormat format) {
  return get_format_info(format).precision;
}

constexpr bool is_complex(ElementFormat format) {
  return get_format_info(format).component_count == 2;
}

constexpr bool is_double(ElementFormat format) {
  return get_precision(format).epsilon == DBL_EPSILON;
}

// A format is of one of three kinds: floating point, blocks of codes with a scale, or integers.
constexpr bool is_floating(ElementFormat format) {
  return get_format_info(format).kind == FormatKind::floating;
}

constexpr bool has_blocks(ElementFormat format) {
  return get_format_info(format).kind == FormatKind::blocks;
}

constexpr bool is_integer(ElementFormat format) {
  return get_format_info(format).kind == FormatKind::integer;
}

constexpr bool is_fp8(ElementFormat format) {
  return format == ElementFormat::e4m3 || format == ElementFormat::e5m2;
}

// Whether a single element can be NaN. In a block only the scale can, which affects all. Of those
// formats, only e4m3 has no Inf.
constexpr bool has_non_finite(ElementFormat format) {
  return is_floating(format);
}

// Whether all data in the format is generated as bytes and decoded. That holds for all block
// formats except q4_0 and q8_0, whose released case lines generate values and encode them.
constexpr bool is_generated_as_bytes(ElementFormat format) {
  return has_blocks(format) && get_format_info(format).integer_range.max_value == 0;
}

// Whether the format has halves: as elements, or as scales that multiply entire blocks.
bool has_half_components(ElementFormat format);

// Both conversions count complete blocks only.
constexpr Index to_byte_count(ElementFormat format, Index element_count) {
  return element_count / get_format_info(format).block_length * get_format_info(format).block_bytes;
}

constexpr Index to_element_count(ElementFormat format, Index bytes) {
  return bytes / get_format_info(format).block_bytes * get_format_info(format).block_length;
}

// ElementCodec::store and ElementCodec::load, for any format. A block format requires complete
// blocks, and stores the nearest values that BlockEncoder finds.
void store_values(ElementFormat format, std::span<const double> values, std::byte* destination);
void load_values(ElementFormat format, const std::byte* source, std::span<double> values);

// The nearest value that is representable in `format`, which must be a scalar format.
double round_to_format(ElementFormat format, double value);

}  // namespace gemmcheck
