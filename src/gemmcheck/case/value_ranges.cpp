#include "case/value_ranges.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/directed_data.hpp"
#include "case/geometry.hpp"
#include "formats/blocks/byte_scales.hpp"

namespace gemmcheck {
namespace {

bool contains_value(const ValueRange& range, double value) {
  return to_double(range.min_value) <= value && value <= to_double(range.max_value);
}

// The magnitude that must be preserved with both signs, since such values cancel or must survive
// quantisation. Returns 0 if any value may be clamped, or if the data adapts to the range, as
// rounding data does.
double get_required_magnitude(const Case& test_case, OperandRole role) {
  if (test_case.data == DataKind::wide) {
    return role == OperandRole::a && find_exact_magnitude(test_case, test_case.data)
               ? compute_magnitudes(test_case).cancelling
               : 0;
  }
  const bool is_structured =
      test_case.data == DataKind::runs
          ? is_floating(test_case.type.get_format(role))
          : test_case.data == DataKind::scales ||
                (test_case.data == DataKind::peaks && role == OperandRole::b);
  if (!is_structured) {
    return 0;
  }
  const MagnitudeBounds magnitudes = compute_magnitudes(test_case);
  return role == OperandRole::a ? magnitudes.a : magnitudes.b;
}

bool contains_swept_codes(const Case& test_case, const ValueRange& range, const BlockField& field) {
  const ScaleSweep sweep = get_scale_sweep(test_case);
  for (Index line = 0; line < kSweptCodeCount; ++line) {
    const int code = sweep.get_code(line);
    if (sweep.role == range.role && &sweep.scale->get_field() == &field &&
        !contains_value(range,
                        field.type == FieldType::i8 && code > INT8_MAX ? code - 256 : code)) {
      return false;
    }
  }
  return true;
}

bool survives_clamping(const Case& test_case, const ValueRange& range) {
  const BlockField* const field = range.find_field(test_case.type);
  const bool is_real =
      field == nullptr ? is_floating(test_case.type.get_format(range.role)) : field->is_scale();
  // Scaling, NaN and Inf are applied after clamping, and one input may overwrite the other.
  const bool is_rescaled =
      test_case.scale != ScaleMode::none && test_case.scale != ScaleMode::subnormal;
  if (has_overlapping_inputs(test_case) ||
      (is_real && (is_rescaled || test_case.special != SpecialValue::none))) {
    return false;
  }
  if (field != nullptr) {
    return test_case.data != DataKind::scales || contains_swept_codes(test_case, range, *field);
  }
  const double magnitude = get_required_magnitude(test_case, range.role);
  return contains_value(range, -magnitude) && contains_value(range, magnitude);
}

}  // namespace

std::string ValueRange::get_name() const {
  return fmt::format("{}{}{}", to_string(role), field.empty() ? "" : ".", field);
}

const BlockField* ValueRange::find_field(GemmType type) const {
  const BlockFormat* const format = get_format_info(type.get_format(role)).block_format;
  if (format == nullptr) {
    return nullptr;
  }
  const auto found = std::ranges::find(format->get_fields(), field, &BlockField::name);
  return found == format->get_fields().end() ? nullptr : &*found;
}

bool ValueRange::applies_to(GemmType type) const {
  return field.empty() ? !has_blocks(type.get_format(role)) : find_field(type) != nullptr;
}

std::optional<std::string> validate_range(const ValueRange& range, GemmType type) {
  std::vector<double> required_values{0, 1};
  if (const BlockField* const field = range.find_field(type); field != nullptr) {
    const BlockFormat& format = *get_format_info(type.get_format(range.role)).block_format;
    std::vector<std::byte> block(format.get_byte_count());
    format.set_scales(block.data(), [](const BlockField&) { return 1; });
    if (field->type == FieldType::e8m0) {
      required_values = {to_double(field->get_code(block.data(), 0))};
    } else if (field->is_scale()) {
      required_values = {0, field->get_scale(block.data(), 0)};
    } else {
      required_values.clear();
    }
  }
  for (const double value : required_values) {
    if (!contains_value(range, value)) {
      return fmt::format("the range of {} is {} to {}; it must contain {}, which exact data needs",
                         range.get_name(), range.min_value, range.max_value, value);
    }
  }
  return std::nullopt;
}

std::optional<std::string> check_range_support(const Case& test_case,
                                               std::span<const ValueRange> ranges) {
  for (const ValueRange& range : ranges) {
    if (range.applies_to(test_case.type) && !survives_clamping(test_case, range)) {
      return fmt::format("this data cannot be limited to the range of {}", range.get_name());
    }
  }
  return std::nullopt;
}

}  // namespace gemmcheck
