#include "formats/blocks/byte_scales.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

namespace gemmcheck {

ByteScale::ByteScale(const BlockFormat& format, const BlockField& field)
    : format_(&format), field_(&field) {
  std::vector<std::byte> block(format.get_byte_count());
  format.set_scales(block.data(), [](const BlockField&) { return 1; });
  unit_code_ = std::to_integer<int>(block[field.offset]);
}

std::vector<ByteScale> ByteScale::find_all(const BlockFormat& format) {
  std::vector<ByteScale> scales;
  for (const BlockField& field : format.get_fields()) {
    ByteScale scale(format, field);
    // An array with a bit or more for each element holds the elements' own codes.
    const bool is_shared_byte =
        field.get_byte_count() == field.count &&
        (field.count == 1 || field.count * CHAR_BIT < format.get_element_count());
    if (scale.is_exponent() ? scale.try_isolate_exponent() : is_shared_byte) {
      scales.push_back(std::move(scale));
    }
  }
  return scales;
}

void ByteScale::set_scales(std::span<std::byte> block, int code) const {
  const double other_scale = is_exponent() ? 1 : format_->get_normalising_scale();
  format_->set_scales(block.data(), [&](const BlockField& field) {
    return std::ranges::contains(zeroed_fields_, &field) ? 0 : other_scale;
  });
  std::ranges::fill(block.subspan(field_->offset, field_->count), static_cast<std::byte>(code));
}

double ByteScale::sample_magnitude_bound(int code) const {
  constexpr std::uint64_t kSampleCount = 8;
  std::vector<std::byte> block(format_->get_byte_count());
  std::vector<double> values(format_->get_element_count());
  double bound = 0;
  for (std::uint64_t sample = 0; sample < kSampleCount; ++sample) {
    fill_random_bytes(block, sample);
    set_scales(block, code);
    bound = std::max(bound, format_->decode_values(block.data(), values));
  }
  return bound;
}

// Zeroes each other scale unless the elements would vanish with it. Returns whether the elements
// are then proportional to this scale.
bool ByteScale::try_isolate_exponent() {
  for (const BlockField& other : format_->get_fields()) {
    if (other.is_scale() && &other != field_) {
      zeroed_fields_.push_back(&other);
      if (sample_magnitude_bound(unit_code_) < 1) {
        zeroed_fields_.pop_back();
      }
    }
  }
  find_minimal_fill();
  const double bound = sample_magnitude_bound(unit_code_);
  return bound >= 1 && sample_magnitude_bound(unit_code_ + 1) == 2 * bound;
}

void ByteScale::find_minimal_fill() {
  std::vector<std::byte> block(format_->get_byte_count());
  std::vector<double> values(format_->get_element_count());
  for (int fill = 0; fill <= UCHAR_MAX; ++fill) {
    std::ranges::fill(block, static_cast<std::byte>(fill));
    set_scales(block, unit_code_);
    const double bound = format_->decode_values(block.data(), values);
    if (bound >= 1 && !std::ranges::contains(values, 0) &&
        (!minimal_fill_ || bound < minimal_bound_)) {
      minimal_fill_ = static_cast<std::byte>(fill);
      minimal_bound_ = bound;
    }
  }
}

bool ByteScale::needs_minimal_fill(int code) const {
  constexpr double kMaxRandomBound = 0x1p116;  // a kernel may sum a block before it scales the sum
  return minimal_fill_ && format_->get_magnitude_bound(1) * get_quantum(code) > kMaxRandomBound;
}

void ByteScale::fill_block(std::span<std::byte> block, int code, std::uint64_t seed) const {
  if (needs_minimal_fill(code)) {
    std::ranges::fill(block, minimal_fill_.value_or(std::byte{}));
  } else {
    fill_random_bytes(block, seed);
  }
  set_scales(block, code);
}

double ByteScale::get_quantum(int code) const {
  return is_exponent() ? std::ldexp(1.0, code - unit_code_)
                       : format_->get_magnitude_bound(format_->get_normalising_scale()) /
                             format_->get_magnitude_bound(1);
}

double ByteScale::get_magnitude_bound(int code) const {
  return get_quantum(code) *
         (needs_minimal_fill(code) ? minimal_bound_ : format_->get_magnitude_bound(1));
}

}  // namespace gemmcheck
