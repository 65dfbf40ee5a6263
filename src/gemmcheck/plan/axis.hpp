// The values of one field: a list of single values, ranges and size families, such as
// "1..33,64,prime". Ranges are stored unexpanded, so an oversized one is rejected without
// allocation.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "case/fields.hpp"

namespace gemmcheck {

// The upper bound of a size family: `max_size` if set, otherwise the family's own limit.
struct FamilyLimit {
  std::optional<Index> max_size;
  bool is_half_precision = false;
};

class GridAxis {
 public:
  GridAxis() = default;

  // Throws an InputError that names the field.
  GridAxis(const FieldDescriptor& field, std::string_view text, const FamilyLimit& limit = {});

  bool empty() const { return ranges_.empty(); }
  Index size() const { return empty() ? 0 : ranges_.back().end; }
  FieldValue operator[](Index index) const;

  // Whether `field` of `test_case` is on the axis. Treats 0 and -0 as equal.
  bool matches_case(const FieldDescriptor& field, const Case& test_case) const;

 private:
  struct ValueRange {
    FieldValue first;
    Index count;
    Index step;
    Index end;  // axis index one past the last value
  };

  void add_item(const FieldDescriptor& field, std::string_view item, const FamilyLimit& limit);
  void add_range(const FieldDescriptor& field, std::string_view item);
  void add_value_range(const FieldValue& first, Index count = 1, Index step = 1);

  std::vector<ValueRange> ranges_;
};

// One axis per field, by field index; empty for unspecified fields.
using GridAxes = std::array<GridAxis, kFieldCount>;

// Returns the defaults that `axes` imply for parsing a case file; see CaseRow::to_case().
FieldValues get_file_defaults(const GridAxes& axes);

// Whether `test_case` lies on the axis of `field`, or on all axes. An empty axis matches any case.
bool matches_axis(const GridAxes& axes, FieldId field, const Case& test_case);
bool matches_axes(const GridAxes& axes, const Case& test_case);

}  // namespace gemmcheck
