#include "instructions/element_types.hpp"

#include <limits>

namespace clstrict {
namespace {

constexpr auto kUnsigned = ElementType::TypeKind::unsigned_integer;
constexpr auto kSigned = ElementType::TypeKind::signed_integer;
constexpr auto kFloat = ElementType::TypeKind::floating_point;

constexpr ElementType kElementTypes[] = {
    {"pred", kUnsigned, 1},      {"u4", kUnsigned, 4},
    {"s4", kSigned, 4},          {"b8", kUnsigned, 8},
    {"u8", kUnsigned, 8},        {"s8", kSigned, 8},
    {"b16", kUnsigned, 16},      {"u16", kUnsigned, 16},
    {"s16", kSigned, 16},        {"b32", kUnsigned, 32},
    {"u32", kUnsigned, 32},      {"s32", kSigned, 32},
    {"b64", kUnsigned, 64},      {"u64", kUnsigned, 64},
    {"s64", kSigned, 64},        {"e5m2", kFloat, 8, 5, 2},
    {"f16", kFloat, 16, 5, 10},  {"bf16", kFloat, 16, 8, 7},
    {"tf32", kFloat, 32, 8, 10}, {"f32", kFloat, 32, 8, 23},
    {"f64", kFloat, 64, 11, 52}, {"e4m3", kFloat, 8, 4, 3, false}};

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double make_power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

int get_exponent_bias(const ElementType& type) {
  return (1 << (type.exponent_bits - 1)) - 1;
}

int get_ignored_bit_count(const ElementType& type) {
  return type.bit_count - 1 - type.exponent_bits - type.fraction_bits;
}

// The encoding of the smallest magnitude that is not finite, without the ignored bits.
std::uint64_t get_first_special_encoding(const ElementType& type) {
  const std::uint64_t end = std::uint64_t{1} << (type.exponent_bits + type.fraction_bits);
  return end - (type.has_infinity ? std::uint64_t{1} << type.fraction_bits : 1);
}

}  // namespace

double ElementType::get_min_normal() const {
  return make_power_of_two(1 - get_exponent_bias(*this));
}

double ElementType::get_max_finite() const {
  return decode_element((get_first_special_encoding(*this) - 1) << get_ignored_bit_count(*this),
                        *this);
}

const ElementType* find_element_type(std::string_view name) {
  const auto* type = std::ranges::find(kElementTypes, name, &ElementType::name);
  return type == std::end(kElementTypes) ? nullptr : type;
}

double decode_element(std::uint64_t bits, const ElementType& type) {
  if (!type.is_float()) {
    return static_cast<double>(static_cast<std::int64_t>(extend_bits(bits, type)));
  }
  if (type.bit_count == 64) {
    return std::bit_cast<double>(bits);
  }
  const auto encoding =
      static_cast<std::int64_t>((bits & type.get_mask() >> 1) >> get_ignored_bit_count(type));
  const auto first_special = static_cast<std::int64_t>(get_first_special_encoding(type));
  const std::int64_t exponent = std::max<std::int64_t>(encoding >> type.fraction_bits, 1);
  const double magnitude =
      encoding < first_special
          ? static_cast<double>(encoding - ((exponent - 1) << type.fraction_bits)) *
                make_power_of_two(static_cast<int>(exponent) - get_exponent_bias(type) -
                                  type.fraction_bits)
      : encoding == first_special && type.has_infinity ? kInfinity
                                                       : std::numeric_limits<double>::quiet_NaN();
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) |
                               bits >> (type.bit_count - 1) << 63);
}

std::uint64_t encode_element(double value, const ElementType& type) {
  if (!type.is_float()) {
    return static_cast<std::int64_t>(value) & type.get_mask();
  }
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if (type.bit_count == 64) {
    return bits;
  }
  if (std::isnan(value)) {
    return type.get_mask() >> 1;
  }
  const int bias = get_exponent_bias(type);
  const int exponent = std::max(static_cast<int>(bits >> 52 & 0x7FF) - 1023, 1 - bias);
  const std::uint64_t encoding =
      std::isinf(value)
          ? get_first_special_encoding(type)
          : (static_cast<std::int64_t>(exponent + bias - 1) << type.fraction_bits) +
                static_cast<std::int64_t>(std::abs(value) *
                                          make_power_of_two(type.fraction_bits - exponent));
  return bits >> 63 << (type.bit_count - 1) | encoding << get_ignored_bit_count(type);
}

double round_to_type(double value, const ElementType& type, RoundingMode mode) {
  if (type.bit_count == 64 || !std::isfinite(value)) {
    return value;
  }
  const double quantum =
      get_exponent_scale(value, type.get_min_normal()) * make_power_of_two(-type.fraction_bits);
  const double result = round_to_multiple(value, quantum, mode);
  if (std::abs(result) <= type.get_max_finite()) {
    return result;
  }
  const bool stays_finite = mode == RoundingMode::toward_zero ||
                            mode == (value > 0 ? RoundingMode::down : RoundingMode::up);
  return std::copysign(stays_finite ? type.get_max_finite() : kInfinity, value);
}

}  // namespace clstrict
