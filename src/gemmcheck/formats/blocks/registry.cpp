#include "formats/blocks/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "support/strings.hpp"

namespace gemmcheck {
namespace {

struct BuiltInFormat {
  std::string_view name;
  std::string text;
  IntegerRange integer_range{};  // see is_generated_as_bytes()
};

// GGUF's layouts and field names.
std::vector<BuiltInFormat> make_gguf_formats() {
  // The low nibbles hold the first half of a block of 32, and the high ones the second.
  const std::string nibble = "(qs[i % 16] >> i / 16 * 4 & 15)";
  const std::string five_bits = "(" + nibble + " | (qh[i / 8] >> i % 8 & 1) << 4)";
  // In the K formats, 32 consecutive bytes hold the same bits of several groups of 32 elements.
  const auto make_two_bit_code = [](const char* field) {
    return fmt::format("({}[i / 128 * 32 + i % 32] >> i / 32 % 4 * 2 & 3)", field);
  };
  const std::string k_nibble = "(qs[i / 64 * 32 + i % 32] >> i / 32 % 2 * 4 & 15)";
  // 8 scales and 8 minima of 6 bits. The last 4 of each have their high bits above the first 4.
  const auto make_affine_value = [](const std::string& code) {
    return "value(d * (i < 128 ? scales[i / 32] & 63"
           " : scales[i / 32 + 4] & 15 | scales[i / 32 - 4] >> 6 << 4) * " +
           code +
           " - dmin * (i < 128 ? scales[i / 32 + 4] & 63"
           " : scales[i / 32 + 4] >> 4 | scales[i / 32] >> 6 << 4))";
  };
  // clang-format off
  return {
    {"q1_0", "block(128) fields(d: h, qs: u8[16]) value(d * (2 * (qs[i / 8] >> i % 8 & 1) - 1))"},
    {"q4_0", "block(32) fields(d: h, qs: u8[16]) value(d * (" + nibble + " - 8))", {-8, 7}},
    {"q4_1", "block(32) fields(d: h, m: h, qs: u8[16]) value(d * " + nibble + " + m)"},
    {"q5_0", "block(32) fields(d: h, qh: u8[4], qs: u8[16]) value(d * (" + five_bits + " - 16))"},
    {"q5_1", "block(32) fields(d: h, m: h, qh: u8[4], qs: u8[16]) value(d * " + five_bits + " + m)"},
    // A quantiser never writes the code -128, so only data generated as bytes contains it.
    {"q8_0", "block(32) fields(d: h, qs: i8[32]) value(d * qs[i])", {-127, 127}},
    {"q8_1", "block(32) fields(d: h, s: h, qs: i8[32]) value(d * qs[i]) sum(s)"},
    {"q2_k", "block(256) fields(scales: u8[16], qs: u8[64], d: h, dmin: h) "
             "value(d * (scales[i / 16] & 15) * " + make_two_bit_code("qs") + " - dmin * (scales[i / 16] >> 4))"},
    {"q3_k", "block(256) fields(hmask: u8[32], qs: u8[64], scales: u8[12], d: h) "
             "value(d * ((scales[i / 16 % 8] >> i / 128 * 4 & 15"
             " | (scales[8 + i / 16 % 4] >> i / 64 * 2 & 3) << 4) - 32)"
             " * ((" + make_two_bit_code("qs") + " | (hmask[i % 32] >> i / 32 & 1) << 2) - 4))"},
    {"q4_k", "block(256) fields(d: h, dmin: h, scales: u8[12], qs: u8[128]) " + make_affine_value(k_nibble)},
    {"q5_k", "block(256) fields(d: h, dmin: h, scales: u8[12], qh: u8[32], qs: u8[128]) " +
             make_affine_value("(" + k_nibble + " | (qh[i % 32] >> i / 32 & 1) << 4)")},
    {"q6_k", "block(256) fields(ql: u8[128], qh: u8[64], scales: i8[16], d: h) "
             "value(d * scales[i / 16] * ((ql[i / 128 * 64 + i % 64] >> i / 64 % 2 * 4 & 15"
             " | " + make_two_bit_code("qh") + " << 4) - 32))"},
    {"iq4_nl", "block(32) fields(d: h, qs: u8[16]) value(d * pick(" + nibble + ", "
               "-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113))"},
    {"mxfp4", "block(32) fields(e: e8m0, qs: u8[16]) value(0.5 * e * pick(" + nibble + ", "
              "0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12))"},
  };
  // clang-format on
}

// A pattern that makes each scale a NaN where possible. A half NaN suffices if all scales are
// aligned halves. kAnyNan is a NaN in every aligned half, bfloat16 and float, and large in an e8m0.
PoisonPattern select_poison(const BlockFormat& block_format) {
  constexpr PoisonPattern kAnyNan{0xFFE0, 2};
  const bool has_only_halves = std::ranges::all_of(
      block_format.get_fields(),
      [](const BlockField& field) { return !field.is_scale() || field.type == FieldType::h; });
  return has_only_halves ? get_format_info(ElementFormat::h).poison : kAnyNan;
}

// Parsing a definition takes a few milliseconds, and building an encoder longer, so both are
// initialised lazily.
class RegisteredFormat {
 public:
  RegisteredFormat(std::string name, std::string text, IntegerRange integer_range,
                   SourceLocation location)
      : name_(std::move(name)),
        text_(std::move(text)),
        integer_range_(integer_range),
        location_(std::move(location)) {}

  const std::string& get_name() const { return name_; }
  const std::string& get_text() const { return text_; }

  const NumberFormat& get_number_format() {
    std::call_once(info_once_, [&] {
      const BlockFormat& block_format = block_format_.emplace(text_, location_);
      // 7-bit integers times a scale.
      const PrecisionTraits& scale_precision =
          kFormats[block_format.has_float_range_scales() ? ElementFormat::bf16 : ElementFormat::h]
              .precision;
      const PrecisionTraits precision{0x1p-6, scale_precision.min_normal,
                                      scale_precision.max_value};
      info_ = {name_,
               block_format.get_byte_count(),
               block_format.get_element_count(),
               1,
               ElementFormat::s,
               precision,
               select_poison(block_format),
               nullptr,
               FormatKind::blocks,
               integer_range_,
               &block_format};
    });
    return info_;
  }

  const BlockEncoder& get_encoder() {
    std::call_once(encoder_once_, [&] { encoder_.emplace(*get_number_format().block_format); });
    return *encoder_;
  }

  std::span<const ByteScale> get_byte_scales() {
    std::call_once(byte_scales_once_,
                   [&] { byte_scales_ = ByteScale::find_all(*get_number_format().block_format); });
    return byte_scales_;
  }

 private:
  std::string name_;
  std::string text_;
  IntegerRange integer_range_;
  SourceLocation location_;
  std::once_flag info_once_;
  std::once_flag encoder_once_;
  std::once_flag byte_scales_once_;
  std::optional<BlockFormat> block_format_;
  NumberFormat info_{};
  std::optional<BlockEncoder> encoder_;
  std::vector<ByteScale> byte_scales_;
};

struct FormatRegistry {
  std::vector<std::unique_ptr<RegisteredFormat>> formats;
  std::size_t built_in_count;
  std::function<void()> load_definitions;

  FormatRegistry() {
    for (BuiltInFormat& built_in : make_gguf_formats()) {
      formats.push_back(
          std::make_unique<RegisteredFormat>(std::string(built_in.name), std::move(built_in.text),
                                             built_in.integer_range, SourceLocation()));
    }
    built_in_count = formats.size();
  }

  // Returns formats.size() if `name` is not registered.
  std::size_t find_index(std::string_view name) const {
    const auto has_name = [&](const auto& entry) { return is_one_of(name, entry->get_name()); };
    return std::ranges::find_if(formats, has_name) - formats.begin();
  }

  RegisteredFormat& operator[](ElementFormat format) const {
    return *formats[std::to_underlying(format) - kFormats.size()];
  }
};

FormatRegistry& get_format_registry() {
  static FormatRegistry instance;
  return instance;
}

std::optional<ElementFormat> find_scalar_format(std::string_view name) {
  return find_enum_index(name, kEnumNames<ElementFormat>).transform([](std::size_t index) {
    return static_cast<ElementFormat>(index);
  });
}

}  // namespace

const NumberFormat& get_block_format_info(ElementFormat format) {
  return get_format_registry()[format].get_number_format();
}

const BlockEncoder& get_encoder(ElementFormat format) {
  return get_format_registry()[format].get_encoder();
}

std::span<const ByteScale> get_byte_scales(ElementFormat format) {
  return get_format_registry()[format].get_byte_scales();
}

bool is_reserved_format_name(std::string_view name) {
  const std::optional<ElementFormat> scalar_format = find_scalar_format(name);
  return (scalar_format && !is_fp8(*scalar_format)) ||
         get_format_registry().find_index(name) < get_format_registry().built_in_count;
}

void define_format(const std::string& name, std::string_view text, const SourceLocation& location) {
  constexpr std::size_t kMaxFormats = 200;  // so that a ElementFormat stays one byte
  auto& formats = get_format_registry().formats;
  const std::size_t index = get_format_registry().find_index(name);
  if (is_reserved_format_name(name) || index == kMaxFormats) {
    throw location.make_error(
        index == kMaxFormats
            ? fmt::format("the format count exceeds the maximum of {}", kMaxFormats)
            : fmt::format("{} is built in", quote_text(name)));
  }
  if (index < formats.size() && formats[index]->get_text() == text &&
      formats[index]->get_name() == name) {
    return;
  }
  auto entry =
      std::make_unique<RegisteredFormat>(name, std::string(text), IntegerRange{}, location);
  entry->get_number_format();  // reports an invalid definition eagerly
  formats.resize(std::max(formats.size(), index + 1));
  formats[index] = std::move(entry);
}

void set_format_loader(std::function<void()> load_definitions) {
  get_format_registry().load_definitions = std::move(load_definitions);
}

std::optional<ElementFormat> find_format(std::string_view name) {
  const std::optional<ElementFormat> scalar_format = find_scalar_format(name);
  if (scalar_format && !is_fp8(*scalar_format)) {
    return scalar_format;
  }
  FormatRegistry& registry = get_format_registry();
  if (registry.find_index(name) == registry.formats.size() && registry.load_definitions) {
    std::exchange(registry.load_definitions, nullptr)();
  }
  const std::size_t index = registry.find_index(name);
  return index < registry.formats.size()
             ? std::optional(static_cast<ElementFormat>(kFormats.size() + index))
             : scalar_format;
}

ElementFormat parse_format(std::string_view name) {
  if (const std::optional<ElementFormat> format = find_format(name)) {
    return *format;
  }
  const std::vector<std::string> names = get_format_names();
  throw InputError(fmt::format("{} is not one of {}{}", quote_text(name), join_strings(names, ", "),
                               format_suggestion(name, names)));
}

std::vector<std::string> get_format_names() {
  std::vector<std::string> names = get_canonical_names(kEnumNames<ElementFormat>);
  for (const auto& entry : get_format_registry().formats) {
    names.push_back(entry->get_name());
  }
  return names;
}

}  // namespace gemmcheck
