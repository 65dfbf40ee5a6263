#include "plan/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "plan/families.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

bool is_numeric(const FieldDescriptor& field) {
  return field.kind == FieldDescriptor::ValueKind::size ||
         field.kind == FieldDescriptor::ValueKind::integer;
}

Index get_numeric_field_value(const FieldValue& value) {
  const auto* padding = std::get_if<RelativePadding>(&value);
  return padding != nullptr ? padding->amount : std::get<Index>(value);
}

const SizeFamily& parse_family(std::string_view name) {
  if (const SizeFamily* family = find_family(name)) {
    return *family;
  }
  std::string names;
  for (const SizeFamily& family : get_size_families()) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", family.name);
  }
  throw InputError(fmt::format("{} is not a number, a range such as 1..33, or a size family ({})",
                               quote_text(name), names));
}

std::vector<Index> get_family_values(const SizeFamily& family, const FieldDescriptor& field,
                                     const FamilyLimit& limit) {
  if (field.kind == FieldDescriptor::ValueKind::size) {
    return family.list_sizes(
        limit.max_size.value_or(limit.is_half_precision ? family.half_limit : family.limit));
  }
  const auto id = parse_enum<FieldId>(field.name);
  const bool is_count = std::ranges::contains(kBatchCounts, id) || id == FieldId::experts;
  return field.get_padding_base ? family.paddings : is_count ? family.batches : family.offsets;
}

}  // namespace

GridAxis::GridAxis(const FieldDescriptor& field, std::string_view text, const FamilyLimit& limit) {
  const auto add_items = [&] {
    for (const std::string_view item : split_string(text, ',')) {
      add_item(field, item, limit);
    }
    if (empty()) {
      throw InputError(fmt::format("{} has no size up to --max-size", quote_text(text)));
    }
  };
  add_error_context(add_items, "--{}", field.name);
}

void GridAxis::add_item(const FieldDescriptor& field, std::string_view item,
                        const FamilyLimit& limit) {
  const bool is_word = !item.empty() && std::isalpha(static_cast<unsigned char>(item[0])) != 0;
  if (is_numeric(field) && is_word && field.name != "seed") {
    for (const Index value : get_family_values(parse_family(item), field, limit)) {
      add_value_range(field.get_padding_base ? FieldValue(RelativePadding{value}) : value);
    }
  } else if (is_numeric(field) && item.contains("..")) {
    add_range(field, item);
  } else {
    add_value_range(field.parse(item));
  }
}

void GridAxis::add_range(const FieldDescriptor& field, std::string_view item) {
  const std::size_t dots = item.find("..");
  const std::size_t colon = item.find(':', dots);
  const FieldValue first = field.parse(trim_whitespace(item.substr(0, dots)));
  const FieldValue last = field.parse(trim_whitespace(item.substr(0, colon).substr(dots + 2)));
  const Index step =
      colon == item.npos ? 1 : parse_integer(trim_whitespace(item.substr(colon + 1)));
  if (get_numeric_field_value(last) < get_numeric_field_value(first) || step == 0 ||
      first.index() != last.index()) {
    throw InputError(fmt::format("{} is not an ascending range such as 1..33, 0..256:16{}",
                                 quote_text(item), field.get_padding_base ? " or +0..+3" : ""));
  }
  const Index steps = (get_numeric_field_value(last) - get_numeric_field_value(first)) / step;
  if (steps > kMaxIndex - size()) {
    throw InputError(fmt::format("{} has more than 2^48 values", quote_text(item)));
  }
  add_value_range(first, steps + 1, step);
}

void GridAxis::add_value_range(const FieldValue& first, Index count, Index step) {
  ranges_.push_back({first, count, step, size() + count});
}

FieldValue GridAxis::operator[](Index index) const {
  const ValueRange& range = *std::ranges::upper_bound(ranges_, index, {}, &ValueRange::end);
  if (range.count == 1) {
    return range.first;
  }
  const Index value =
      get_numeric_field_value(range.first) + (index - (range.end - range.count)) * range.step;
  return std::holds_alternative<RelativePadding>(range.first) ? FieldValue(RelativePadding{value})
                                                              : value;
}

bool GridAxis::matches_case(const FieldDescriptor& field, const Case& test_case) const {
  const FieldValue value = field.get(test_case);
  return std::ranges::any_of(ranges_, [&](const ValueRange& range) {
    if (const auto* scalar = std::get_if<Scalar>(&value)) {
      const auto& expected = std::get<Scalar>(range.first);
      return scalar->re == expected.re && scalar->im == expected.im;
    }
    if (!is_numeric(field)) {
      return value == range.first;
    }
    const Index base = std::holds_alternative<RelativePadding>(range.first)
                           ? field.get_padding_base(test_case)
                           : 0;
    const Index distance =
        get_numeric_field_value(value) - base - get_numeric_field_value(range.first);
    return distance >= 0 && distance % range.step == 0 && distance / range.step < range.count;
  });
}

FieldValues get_file_defaults(const GridAxes& axes) {
  FieldValues settings;
  for (const FieldId id : {FieldId::layout, FieldId::transa, FieldId::transb, FieldId::batch,
                           FieldId::batch2, FieldId::share, FieldId::share2, FieldId::experts}) {
    // A flag with several values does not say which one the file was written for, so only a single
    // value is used.
    const std::size_t index = get_field_index(id);
    if (const GridAxis& axis = axes[index]; axis.size() == 1) {
      settings[index] = axis[0];
    }
  }
  return settings;
}

bool matches_axis(const GridAxes& axes, FieldId field, const Case& test_case) {
  const GridAxis& axis = axes[get_field_index(field)];
  return axis.empty() || axis.matches_case(get_field(field), test_case);
}

bool matches_axes(const GridAxes& axes, const Case& test_case) {
  return std::ranges::all_of(kEnumValues<FieldId>,
                             [&](FieldId field) { return matches_axis(axes, field, test_case); });
}

}  // namespace gemmcheck
