#include "formats/blocks/encoder.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

namespace gemmcheck {
namespace {

// An element's bit patterns are enumerated exhaustively, so only the lowest bits are used: one byte
// of private bits, and one byte of a packed scale.
constexpr std::size_t kMaxEnumeratedBits = 8;

void write_bits(std::byte* block, std::span<const Index> bits, unsigned pattern) {
  for (const Index bit : bits) {
    const auto mask = static_cast<std::byte>(1 << bit % CHAR_BIT);
    std::byte& byte = block[bit / CHAR_BIT];
    byte = pattern % 2 == 1 ? byte | mask : byte & ~mask;
    pattern /= 2;
  }
}

// The greatest common divisor of the values, signed so that the largest value gets a negative
// level, since the negative range is wider.
double compute_common_scale(std::span<const double> block, double max_level) {
  double divisor = 0;
  double max_value = 0;
  for (double value : block) {
    max_value = std::abs(value) > std::abs(max_value) ? value : max_value;
    while (value != 0 && std::isfinite(value)) {
      divisor = std::exchange(value, divisor == 0 ? 0 : std::fmod(divisor, value));
    }
  }
  return std::copysign(std::max(std::abs(divisor), std::abs(max_value) / max_level), -max_value);
}

}  // namespace

BlockEncoder::BlockEncoder(const BlockFormat& format) : format_(format) {
  // A format without scales is tried once, with a code field substituted for the scale field.
  const bool has_scales = std::ranges::any_of(format.get_fields(), &BlockField::is_scale);
  for (const double other_scale : {0, 1}) {
    for (const BlockField& field : format.get_fields()) {
      if (has_scales && !field.is_scale()) {
        continue;
      }
      scale_field_ = &field;
      other_scales_ = other_scale;
      const std::vector<BitIndices> element_bits = find_element_bits();
      std::vector<Index> use_counts(format.get_byte_count() * CHAR_BIT);
      for (const BitIndices& bits : element_bits) {
        std::ranges::for_each(bits, [&](Index bit) { ++use_counts[bit]; });
      }
      std::vector<BitIndices> shared_bits(format.get_element_count());
      private_bits_.assign(format.get_element_count(), {});
      for (Index i = 0; i < format.get_element_count(); ++i) {
        for (const Index bit : element_bits[i]) {
          if (BitIndices& list = (use_counts[bit] == 1 ? private_bits_ : shared_bits)[i];
              list.size() < kMaxEnumeratedBits) {
            list.push_back(bit);
          }
        }
      }
      assign_shared_bits(shared_bits);
      build_level_table();
      if (can_represent_ones() || !has_scales) {
        return;
      }
    }
  }
}

void BlockEncoder::set_scale(std::byte* block, double scale) const {
  format_.set_scales(block, [&](const BlockField& field) {
    return &field == scale_field_ ? scale : other_scales_;
  });
}

std::vector<BlockEncoder::BitIndices> BlockEncoder::find_element_bits() const {
  constexpr std::uint64_t kSampleCount = 8;  // so that a packed scale of 0 hides no bit
  std::vector<BitIndices> element_bits(format_.get_element_count());
  std::vector<std::byte> block(format_.get_byte_count());
  std::vector<double> before(format_.get_element_count());
  std::vector<double> after(format_.get_element_count());
  for (std::uint64_t sample = 0; sample < kSampleCount; ++sample) {
    fill_random_bytes(block, sample);
    set_scale(block.data(), 1);
    format_.decode_values(block.data(), before);
    for (const BlockField& field : format_.get_fields()) {
      const Index end = field.is_scale() ? 0 : (field.offset + field.get_byte_count()) * CHAR_BIT;
      for (Index bit = field.offset * CHAR_BIT; bit < end; ++bit) {
        const auto mask = static_cast<std::byte>(1 << bit % CHAR_BIT);
        block[bit / CHAR_BIT] ^= mask;
        format_.decode_values(block.data(), after);
        block[bit / CHAR_BIT] ^= mask;
        for (Index i = 0; i < format_.get_element_count(); ++i) {
          BitIndices& bits = element_bits[i];
          if (after[i] != before[i] && !std::ranges::binary_search(bits, bit)) {
            bits.insert(std::ranges::lower_bound(bits, bit), bit);
          }
        }
      }
    }
  }
  return element_bits;
}

void BlockEncoder::assign_shared_bits(const std::vector<BitIndices>& shared_bits) {
  template_block_.assign(format_.get_byte_count(), {});
  set_scale(template_block_.data(), 1);
  std::vector<bool> is_assigned(template_block_.size() * CHAR_BIT);
  std::vector<double> values(format_.get_element_count());
  for (Index i = 0; i < format_.get_element_count(); ++i) {
    BitIndices free_bits = private_bits_[i];
    for (const Index bit : shared_bits[i]) {
      if (!is_assigned[bit]) {
        is_assigned[bit] = true;
        free_bits.push_back(bit);
      }
    }
    values[i] = free_bits.size() == private_bits_[i].size() ? 1 : 0;
    for (unsigned pattern = 0; values[i] != 1 && pattern < 1U << free_bits.size(); ++pattern) {
      write_bits(template_block_.data(), free_bits, pattern);
      format_.decode_values(template_block_.data(), values);
    }
    if (values[i] != 1) {
      return;  // this scale field cannot represent ones
    }
  }
}

void BlockEncoder::build_level_table() {
  levels_.assign(format_.get_element_count(), {});
  std::vector<std::byte> block = template_block_;
  std::vector<double> values(format_.get_element_count());
  for (unsigned pattern = 0; pattern < 1U << kMaxEnumeratedBits; ++pattern) {
    for (const BitIndices& bits : private_bits_) {
      write_bits(block.data(), bits, pattern);
    }
    format_.decode_values(block.data(), values);
    for (Index i = 0; i < format_.get_element_count(); ++i) {
      if (pattern < 1U << private_bits_[i].size()) {
        levels_[i].push_back({std::isnan(values[i]) ? HUGE_VAL : values[i], pattern});
      }
    }
  }
  for (std::vector<QuantisationLevel>& levels : levels_) {
    std::ranges::stable_sort(levels, {}, &QuantisationLevel::value);
  }
}

bool BlockEncoder::has_level(double level) const {
  return std::ranges::all_of(levels_, [&](const std::vector<QuantisationLevel>& levels) {
    return std::ranges::contains(levels, level, &QuantisationLevel::value);
  });
}

bool BlockEncoder::quantise_values(std::span<const double> values, double scale,
                                   std::byte* block) const {
  std::ranges::copy(template_block_, block);
  set_scale(block, scale);
  bool is_exact = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double target = scale == 0 ? 0 : values[i] / scale;
    const std::vector<QuantisationLevel>& levels = levels_[i];
    auto level = std::ranges::lower_bound(levels.begin(), levels.end() - 1, target, {},
                                          &QuantisationLevel::value);
    if (level != levels.begin() && target - level[-1].value < level->value - target) {
      --level;
    }
    write_bits(block, private_bits_[i], level->pattern);
    is_exact = is_exact && level->value * scale == values[i];
  }
  return is_exact;
}

void BlockEncoder::encode_values(std::span<const double> values, std::byte* block) const {
  const double max_level = std::max({1.0, -levels_[0].front().value, levels_[0].back().value});
  const double scale = compute_common_scale(values, max_level);
  const bool is_signed = scale_field_->is_scale() && scale_field_->type != FieldType::e8m0;
  if (!is_signed || !quantise_values(values, scale, block)) {
    quantise_values(values,
                    !scale_field_->is_scale() ? 1
                    : is_signed               ? -scale
                                              : std::abs(scale),
                    block);
  }
  format_.set_sum(block, values);
}

}  // namespace gemmcheck
