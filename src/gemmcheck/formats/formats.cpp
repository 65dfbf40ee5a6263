#include "formats/formats.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "formats/blocks/registry.hpp"
#include "support/vectorised.hpp"

namespace gemmcheck {
namespace {

struct Float16Element {
  cl_half bits;

  Float16Element() = default;
  // Test data is nearly always representable as a half. Shifting its bits is then several times
  // faster than rounding.
  explicit Float16Element(double value) {
    constexpr int kDroppedBits = 52 - 10;
    constexpr std::uint64_t kBiasDifference = std::uint64_t{1023 - 15} << 10;
    const PrecisionTraits limits = get_precision(ElementFormat::h);
    const double magnitude = std::abs(value);
    const auto magnitude_bits = std::bit_cast<std::uint64_t>(magnitude);
    const bool is_half = magnitude >= limits.min_normal && magnitude <= limits.max_value &&
                         std::countr_zero(magnitude_bits) >= kDroppedBits;
    const auto sign = static_cast<cl_half>(std::bit_cast<std::uint64_t>(value) >> 63 << 15);
    bits = is_half ? sign | static_cast<cl_half>((magnitude_bits >> kDroppedBits) - kBiasDifference)
                   : cl_half_from_double(value, CL_HALF_RTE);
  }
  explicit operator double() const { return cl_half_to_float(bits); }
};

// The upper half of a float.
struct Bfloat16Element {
  std::uint16_t bits;

  Bfloat16Element() = default;
  explicit Bfloat16Element(double value) {
    constexpr int kMantissaBits = 8;
    // As for Float16Element, most numbers need no rounding.
    if (std::countr_zero(std::bit_cast<std::uint64_t>(value)) < 53 - kMantissaBits) {
      int exponent = 0;
      const double fraction = std::frexp(value, &exponent);
      value =
          std::ldexp(std::nearbyint(std::ldexp(fraction, kMantissaBits)), exponent - kMantissaBits);
    }
    bits = std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16;
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

// Rounds to nearest even. The code after the maximum is Inf in e5m2 and NaN in e4m3, and a value
// that overflows gets that code.
template <ElementFormat Format>
struct Float8Element {
  static constexpr PrecisionTraits kLimits = get_precision(Format);
  static constexpr bool kHasInfinity = Format == ElementFormat::e5m2;
  static constexpr int kFractionBits = kHasInfinity ? 2 : 3;
  static constexpr int kDroppedBits = 52 - kFractionBits;
  static constexpr std::uint64_t kMinNormalCode = 1 << kFractionBits;
  static constexpr std::uint64_t kBiasDifference =
      (std::bit_cast<std::uint64_t>(kLimits.min_normal) >> kDroppedBits) - kMinNormalCode;
  static constexpr std::uint64_t kOverflowCode = kHasInfinity ? 0x7C : 0x7F;
  static constexpr std::uint64_t kNanCode = kHasInfinity ? 0x7E : 0x7F;
  static constexpr double kMinSubnormal = kLimits.min_normal * kLimits.epsilon;

  std::uint8_t bits;

  Float8Element() = default;
  explicit Float8Element(double value) {
    const double magnitude = std::abs(value);
    auto code = std::bit_cast<std::uint64_t>(magnitude);
    code += (std::uint64_t{1} << (kDroppedBits - 1)) - 1 + (code >> kDroppedBits & 1);
    code = std::isnan(value) ? kNanCode
           : magnitude < kLimits.min_normal
               ? static_cast<std::uint64_t>(std::nearbyint(magnitude / kMinSubnormal))
               : std::min((code >> kDroppedBits) - kBiasDifference, kOverflowCode);
    bits = static_cast<std::uint8_t>(code | (std::signbit(value) ? 0x80 : 0));
  }
  explicit operator double() const {
    const std::uint64_t code = bits & 0x7F;
    const double magnitude =
        code < kMinNormalCode  ? static_cast<double>(code) * kMinSubnormal
        : code < kOverflowCode ? std::bit_cast<double>((code + kBiasDifference) << kDroppedBits)
        : code == kOverflowCode && kHasInfinity ? std::numeric_limits<double>::infinity()
                                                : std::numeric_limits<double>::quiet_NaN();
    return bits == code ? magnitude : -magnitude;
  }
};

template <typename Bits>
struct IntegerElement {
  Bits bits;

  IntegerElement() = default;
  explicit IntegerElement(double value)
      : bits(static_cast<Bits>(
            std::fmin(std::fmax(std::nearbyint(value), std::numeric_limits<Bits>::min()),
                      std::numeric_limits<Bits>::max()))) {}
  explicit operator double() const { return bits; }
};

template <typename Storage>
GEMMCHECK_VECTORISED void store_elements(std::span<const double> values, std::byte* destination) {
  for (const double value : values) {
    const auto stored = static_cast<Storage>(value);
    std::memcpy(destination, &stored, sizeof stored);
    destination += sizeof stored;
  }
}

template <typename Storage>
GEMMCHECK_VECTORISED void load_elements(const std::byte* source, std::span<double> values) {
  for (double& value : values) {
    Storage stored;
    std::memcpy(&stored, source, sizeof stored);
    value = static_cast<double>(stored);
    source += sizeof stored;
  }
}

}  // namespace

const ElementCodec kHalfCodec{store_elements<Float16Element>, load_elements<Float16Element>};
const ElementCodec kFloatCodec{store_elements<float>, load_elements<float>};
const ElementCodec kDoubleCodec{store_elements<double>, load_elements<double>};
const ElementCodec kBfloatCodec{store_elements<Bfloat16Element>, load_elements<Bfloat16Element>};
const ElementCodec kInt8Codec{store_elements<IntegerElement<std::int8_t>>,
                              load_elements<IntegerElement<std::int8_t>>};
const ElementCodec kInt32Codec{store_elements<IntegerElement<std::int32_t>>,
                               load_elements<IntegerElement<std::int32_t>>};
const ElementCodec kE4m3Codec{store_elements<Float8Element<ElementFormat::e4m3>>,
                              load_elements<Float8Element<ElementFormat::e4m3>>};
const ElementCodec kE5m2Codec{store_elements<Float8Element<ElementFormat::e5m2>>,
                              load_elements<Float8Element<ElementFormat::e5m2>>};

bool has_half_components(ElementFormat format) {
  return format == ElementFormat::h ||
         (has_blocks(format) && get_format_info(format).block_format->has_half_scales());
}

void store_values(ElementFormat format, std::span<const double> values, std::byte* destination) {
  const NumberFormat& stored = get_format_info(format);
  if (stored.block_format == nullptr) {
    return stored.codec->store(values, destination);
  }
  for (; !values.empty();
       values = values.subspan(stored.block_length), destination += stored.block_bytes) {
    get_encoder(format).encode_values(values.first(stored.block_length), destination);
  }
}

void load_values(ElementFormat format, const std::byte* source, std::span<double> values) {
  const NumberFormat& stored = get_format_info(format);
  if (stored.block_format == nullptr) {
    return stored.codec->load(source, values);
  }
  for (; !values.empty();
       values = values.subspan(stored.block_length), source += stored.block_bytes) {
    stored.block_format->decode_values(source, values.first(stored.block_length));
  }
}

double round_to_format(ElementFormat format, double value) {
  std::array<std::byte, sizeof value> stored{};
  get_format_info(format).codec->store({&value, 1}, stored.data());
  get_format_info(format).codec->load(stored.data(), {&value, 1});
  return value;
}

}  // namespace gemmcheck
