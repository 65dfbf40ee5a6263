// The number formats of vendors' instructions. Every value but a 64-bit integer is exactly
// representable as a double, so all arithmetic on them is done in doubles.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace clstrict {

struct ElementType {
  enum class TypeKind { unsigned_integer, signed_integer, floating_point };

  std::string_view name;  // as in PTX
  TypeKind kind;
  int bit_count;
  int exponent_bits = 0;
  int fraction_bits = 0;  // tf32 ignores the bits below these
  bool has_infinity = true;

  bool is_float() const { return kind == TypeKind::floating_point; }
  bool is_signed() const { return kind == TypeKind::signed_integer; }
  std::uint64_t get_mask() const { return UINT64_MAX >> (64 - bit_count); }
  // Of a floating-point type.
  double get_min_normal() const;
  double get_max_finite() const;
};

// Null if there is no type with this name.
const ElementType* find_element_type(std::string_view name);

// Extends the low `type.bit_count` bits of `bits` to 64, with their sign if the type is signed.
inline std::uint64_t extend_bits(std::uint64_t bits, const ElementType& type) {
  const int shift = 64 - type.bit_count;
  return type.is_signed() ? static_cast<std::int64_t>(bits << shift) >> shift
                          : bits << shift >> shift;
}

// Ignores the bits above the type's.
double decode_element(std::uint64_t bits, const ElementType& type);
// A floating-point `value` must be representable, and an integer wraps around. A NaN narrower than
// a double becomes NVIDIA's canonical one, which has every bit set but the sign.
std::uint64_t encode_element(double value, const ElementType& type);

enum class RoundingMode : std::uint8_t { nearest_even, nearest_away, toward_zero, down, up };

// The largest power of 2 that does not exceed |value|, clamped to [min_scale, 2^127].
inline double get_exponent_scale(double value, double min_scale) {
  constexpr std::uint64_t kExponentMask = std::uint64_t{0x7FF} << 52;
  const auto scale = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & kExponentMask);
  return std::min(std::max(scale, min_scale), 0x1p127);
}

// Rounds to a multiple of `quantum`, a power of 2 above |value| / 2^51. Infinities and NaNs are
// unchanged. With a constant `mode` it has no branch, so loops that call it are vectorized.
[[gnu::always_inline]] inline double round_to_multiple(double value, double quantum,
                                                       RoundingMode mode) {
  using enum RoundingMode;
  const bool is_symmetric = mode == toward_zero || mode == nearest_away;
  const double operand =
      is_symmetric ? std::abs(value) + (mode == nearest_away ? quantum / 2 : 0) : value;
  const double shifter = quantum * 0x1.8p52;  // its last bit has the weight `quantum`
  double result = (operand + shifter) - shifter;
  if (mode == up) {
    result += result < operand ? quantum : 0;
  } else if (mode != nearest_even) {
    result -= result > operand ? quantum : 0;
  }
  return std::copysign(result, value);
}

// Rounds to a floating-point type as IEEE 754 does.
double round_to_type(double value, const ElementType& type, RoundingMode mode);

}  // namespace clstrict
