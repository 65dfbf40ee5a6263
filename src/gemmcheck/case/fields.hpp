// The table of a Case's fields. Flags, case lines, CSV columns, journal records, test names and the
// shrinker are all derived from it, so a new field is a member of Case, a FieldId and an entry in
// fields.cpp.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "case/field_id.hpp"
#include "case/literals.hpp"
#include "case/validate.hpp"

namespace gemmcheck {

// "+N": N above the minimum ld, or above the stride of a packed batch.
struct RelativePadding {
  Index amount;
  bool operator==(const RelativePadding&) const = default;
};

// The field's default, which may depend on the fields before it in the table.
using DefaultValue = std::monostate;

// The value of an enum is held as an Index.
using FieldValue = std::variant<DefaultValue, Index, RelativePadding, Scalar, PathName, GemmType>;

// The column sets of CSV output. Scripts may index columns, so a later set appears only in a table
// whose cases need it, and then after the other columns.
enum class ColumnSet : std::uint8_t { basic, extended, grouped, scheduled, experts };

struct FieldDescriptor {
  enum class ValueKind { type, enumeration, size, integer, scalar, path_name };

  std::string_view name{};
  std::string_view aliases;  // other names of the field's CSV column, separated by '|'
  std::string help;
  ValueKind kind;
  std::function<FieldValue(std::string_view)> parse;
  std::function<FieldValue(const Case&)> get;  // never DefaultValue or RelativePadding
  std::function<void(Case&, const FieldValue&)> set;
  EnumNames enum_names{};                                // for ValueKind::enumeration
  std::function<Index(const Case&)> get_padding_base{};  // set if the field accepts RelativePadding
  std::vector<FieldValue> shrink_order{};   // enum values from simplest to most complex, if ordered
  bool is_always_shown = false;             // in case lines, even at its default
  ColumnSet column_set = ColumnSet::basic;  // the first set that has the field
  // If given with a tier, the field overrides every case instead of filtering the cases.
  bool is_override = false;

  std::string format_value(const Case& test_case) const;
  bool is_default(const Case& test_case) const;
};

inline constexpr std::size_t kFieldCount = kEnumCount<FieldId>;

const std::array<FieldDescriptor, kFieldCount>& get_fields();

// The index of the field with this name or alias, compared after normalize_name().
std::optional<std::size_t> find_field(std::string_view name);

constexpr std::size_t get_field_index(FieldId field) {
  return std::to_underlying(field);
}

const FieldDescriptor& get_field(FieldId field);

// Returns the case with `field` set to `value`. Each dependent ld and stride keeps its padding, and
// each share still divides its batch count. The result may fail validation.
Case set_field(Case test_case, FieldId field, const FieldValue& value);

// A value for each field, by field index.
using FieldValues = std::array<FieldValue, kFieldCount>;

// Returns `settings` with each non-default value of `overlay` substituted.
FieldValues apply_overlay(FieldValues settings, const FieldValues& overlay);

// The case that `settings` describes, which may fail validation.
Case resolve_case(const FieldValues& settings);

// The field values that resolve to `test_case`, using defaults and paddings where possible, so that
// the lds and strides adapt when a size changes.
FieldValues get_relative_values(const Case& test_case);

// Equal for equal cases, on every machine.
std::uint64_t hash_case(const Case& test_case);

}  // namespace gemmcheck
