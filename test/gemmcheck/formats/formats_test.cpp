// Tests the invariants of every entry in the format table.
#include "formats/formats.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include <bit>
#include <tuple>

namespace gemmcheck {
namespace {

TEST(Formats, MatchDeclaredPrecisionAndRange) {
  for (const ElementFormat format : kEnumValues<ElementFormat>) {
    EXPECT_EQ(parse_format(to_string(format)), format);
    if (!is_floating(format)) {
      continue;
    }
    const auto [epsilon, smallest, largest] = get_precision(format);
    for (const double number : {1 + epsilon, smallest, -largest}) {
      EXPECT_EQ(round_to_format(format, number), number) << to_string(format);
    }
    EXPECT_EQ(round_to_format(format, 1 + epsilon / 4), 1) << to_string(format);
    EXPECT_EQ(std::fpclassify(round_to_format(format, largest * (1 + epsilon))),
              format == ElementFormat::e4m3 ? FP_NAN : FP_INFINITE)
        << to_string(format);
  }
}

TEST(Formats, BlockLayoutMatchesGguf) {
  std::array<std::byte, 34> bytes{std::byte{0x00}, std::byte{0x38}};  // the scale is 0.5
  std::array<double, 32> numbers{};
  bytes[2 + 3] = std::byte{0xF1};
  load_values(parse_format("q8_0"), bytes.data(), numbers);
  EXPECT_EQ(numbers[3], -7.5);
  EXPECT_EQ(numbers[19], 0);
  load_values(parse_format("q4_0"), bytes.data(), numbers);
  EXPECT_EQ(numbers[3], -3.5);
  EXPECT_EQ(numbers[19], 3.5);
  EXPECT_EQ(numbers[4], -4);
}

TEST(Formats, HalfConversionMatchesIeee754) {
  constexpr unsigned kInfinity = 0x7C00;
  double previous = 0;
  for (unsigned bits = 1; bits < kInfinity; ++bits) {
    const auto exponent = static_cast<int>(bits >> 10);
    const double number =
        std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    std::array<std::byte, 2> bytes{};
    get_format_info(ElementFormat::h).codec->store({&number, 1}, bytes.data());
    ASSERT_EQ(std::bit_cast<std::uint16_t>(bytes), bits);
    ASSERT_EQ(round_to_format(ElementFormat::h, -number), -number);
    ASSERT_EQ(round_to_format(ElementFormat::h, (previous + number) / 2),
              bits % 2 == 0 ? number : previous);
    previous = number;
  }
}

TEST(Formats, Fp8ConversionMatchesOcpSpecification) {
  for (const auto& [format, fraction_bits, bias, max_code] :
       {std::tuple(ElementFormat::e4m3, 3, 7, 0x7E), {ElementFormat::e5m2, 2, 15, 0x7B}}) {
    const auto decode_byte = [&](int code) {
      const auto byte = static_cast<std::byte>(code);
      double value = 0;
      load_values(format, &byte, {&value, 1});
      return value;
    };
    const int hidden_bit = 1 << fraction_bits;
    double previous = 0;
    for (int code = 1; code <= max_code; ++code) {
      const double expected = std::ldexp(code % hidden_bit + (code < hidden_bit ? 0 : hidden_bit),
                                         std::max(code / hidden_bit, 1) - bias - fraction_bits);
      ASSERT_EQ(decode_byte(code), expected) << code;
      ASSERT_EQ(decode_byte(code + 0x80), -expected) << code;
      ASSERT_EQ(round_to_format(format, -expected), -expected);
      ASSERT_EQ(round_to_format(format, (previous + expected) / 2),
                code % 2 == 0 ? expected : previous);
      previous = expected;
    }
    EXPECT_EQ(previous, get_precision(format).max_value);
    for (int code = max_code + 1; code < 0x80; ++code) {
      EXPECT_EQ(std::fpclassify(decode_byte(code)), code == 0x7C ? FP_INFINITE : FP_NAN) << code;
    }
    EXPECT_TRUE(std::isnan(round_to_format(format, NAN)));
    EXPECT_TRUE(std::signbit(round_to_format(format, -0.0)));
  }
}

TEST(Formats, Bfloat16IsUpper16BitsOfFloat) {
  const double number = -2.5;
  std::array<std::byte, 2> bytes{};
  get_format_info(ElementFormat::bf16).codec->store({&number, 1}, bytes.data());
  EXPECT_EQ(bytes, (std::array{std::byte{0x20}, std::byte{0xC0}}));
}

}  // namespace
}  // namespace gemmcheck
