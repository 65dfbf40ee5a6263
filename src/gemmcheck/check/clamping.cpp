#include "check/clamping.hpp"

#include <algorithm>
#include <cmath>

#include "check/blocks.hpp"
#include "formats/blocks/definition.hpp"

namespace gemmcheck {
namespace {

// The nearest value toward zero that is a multiple of `unit` and, in a floating-point `format`,
// representable.
double truncate_limit(Index limit, ElementFormat format, double unit) {
  const double value = to_double(limit);
  const double step =
      limit != 0 && is_floating(format)
          ? std::max(unit, std::ldexp(get_precision(format).epsilon, std::ilogb(value)))
          : unit;
  return std::trunc(value / step) * step;
}

class RangeClamp {
 public:
  RangeClamp(const ValueRange& range, ElementFormat format, double unit = 1)
      : min_value_(truncate_limit(range.min_value, format, unit)),
        max_value_(truncate_limit(range.max_value, format, unit)) {}

  double operator()(double value) const {
    return std::clamp(min_value_ >= 0 ? std::abs(value) : value, min_value_, max_value_);
  }

 private:
  double min_value_;
  double max_value_;
};

void clamp_field(const BlockFormat& format, const BlockField& field, const ValueRange& range,
                 std::span<std::byte> blocks) {
  const bool is_real = field.is_scale() && field.type != FieldType::e8m0;
  std::vector<std::byte> unit_block(format.get_byte_count());
  format.set_scales(unit_block.data(), [](const BlockField&) { return 1; });
  const RangeClamp clamp(range, field.get_format(),
                         is_real ? field.get_scale(unit_block.data(), 0) : 1);
  std::vector<double> elements(format.get_element_count());
  for (; !blocks.empty(); blocks = blocks.subspan(format.get_byte_count())) {
    std::byte* const block = blocks.data();
    for (Index index = 0; index < field.count; ++index) {
      if (is_real) {
        field.set_scale(block, index, clamp(field.get_scale(block, index)));
      } else {
        field.set_code(block, index,
                       static_cast<Index>(clamp(to_double(field.get_code(block, index)))));
      }
    }
    // A block whose sum field would now round is replaced by zeros.
    format.decode_values(block, elements);
    if (!format.set_sum(block, elements)) {
      format.set_scales(block, [](const BlockField&) { return 0; });
    }
  }
}

}  // namespace

bool clamp_values(const Gemm& gemm, std::span<const ValueRange> ranges, GemmValues& values) {
  bool has_changed = false;
  for (const ValueRange& range : ranges) {
    const ElementFormat format = gemm.type.get_format(range.role);
    if (const BlockField* const field = range.find_field(gemm.type); field != nullptr) {
      encode_operand(gemm, range.role, values);
      const std::vector<std::byte> original = values.blocks[range.role];
      clamp_field(*get_format_info(format).block_format, *field, range, values.blocks[range.role]);
      if (values.blocks[range.role] != original) {
        has_changed = true;
        decode_operand(gemm, range.role, values);
      }
    } else if (range.applies_to(gemm.type)) {
      const RangeClamp clamp(range, format);
      DenseMatrix& matrix = values.get_operand(range.role);
      for (std::vector<double>* const part : {&matrix.re, &matrix.im}) {
        for (double& value : *part) {
          has_changed = has_changed || clamp(value) != value;
          value = clamp(value);
        }
      }
    }
  }
  return has_changed;
}

}  // namespace gemmcheck
