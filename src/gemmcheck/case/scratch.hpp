// Memory objects that are passed to an implementation in addition to the operands.
#pragma once

#include <optional>
#include <string>

#include "case/expression.hpp"

namespace gemmcheck {

struct BlockField;

// The name of the buffer of `int` that holds the expert id of each product.
inline constexpr std::string_view kExpertIdsName = "expert_ids";

// One, two or four channels of each channel type.
enum class PixelFormat : std::uint8_t {
  // clang-format off
  none, float1, float2, float4, half1, half2, half4, int1, int2, int4, uint1, uint2, uint4
  // clang-format on
};

constexpr std::string_view get_enum_names(PixelFormat pixel) {
  constexpr std::array<std::string_view, 13> kNames{"buffer", "float", "float2", "float4", "half",
                                                    "half2",  "half4", "int",    "int2",   "int4",
                                                    "uint",   "uint2", "uint4"};
  return pixel <= PixelFormat::uint4 ? kNames[static_cast<std::size_t>(pixel)] : "";
}

// The single-channel format with the same channel type.
constexpr PixelFormat get_channel_format(PixelFormat pixel) {
  return static_cast<PixelFormat>((static_cast<int>(pixel) - 1) / 3 * 3 + 1);
}

constexpr Index get_channel_count(PixelFormat pixel) {
  return Index{1} << (static_cast<int>(pixel) - 1) % 3;
}

constexpr Index get_pixel_bytes(PixelFormat pixel) {
  return pixel == PixelFormat::none
             ? 1
             : get_channel_count(pixel) * (get_channel_format(pixel) == PixelFormat::half1 ? 2 : 4);
}

//                                          name     pixel   backing_name
//   a buffer: one row of bytes             "sums"   none
//   an image2d_t                           "tiles"  float4
//   a plane: one field of every block      "a.qs"   none    "a"
//   the expert ids, which count as a plane  "expert_ids"  none  "experts"
//   a view: an image1d_buffer_t            "codes"  uint    "a.qs", an operand or a buffer
struct ScratchSpec {
  std::string name;
  PixelFormat pixel;
  Expression width{};  // a plane or a view takes its size from `backing_name`
  Expression height{};
  std::string backing_name{};

  bool is_plane() const { return pixel == PixelFormat::none && !backing_name.empty(); }
  bool is_view() const { return pixel != PixelFormat::none && !backing_name.empty(); }
  bool is_expert_ids() const { return is_plane() && !get_operand_role(); }
  // The operand whose bytes this holds: as a plane, or as a view of the operand or of a plane.
  std::optional<OperandRole> get_operand_role() const;
  // The block field that a plane gathers.
  const BlockField& get_block_field(GemmType type) const;

  // The bytes allocated for this memory; 0 for a view. Throws an InputError if the width or height
  // is negative.
  double get_byte_count(const Gemm& gemm) const;
};

ScratchSpec make_expert_ids_spec();

// The operand that a description calls a, b, c or bias.
std::optional<OperandRole> find_operand(std::string_view name);

}  // namespace gemmcheck
