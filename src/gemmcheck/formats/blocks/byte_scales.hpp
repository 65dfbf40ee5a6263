// The 8-bit scales of a block format: its e8m0 fields, and the byte fields that several elements
// share, such as the packed scales of GGUF's K formats.
#pragma once

#include "formats/blocks/definition.hpp"

namespace gemmcheck {

class ByteScale {
 public:
  // The format must outlive the result. An e8m0 is omitted if the elements cannot be made
  // proportional to it.
  static std::vector<ByteScale> find_all(const BlockFormat& format);

  const BlockField& get_field() const { return *field_; }
  bool is_exponent() const { return field_->type == FieldType::e8m0; }
  // The e8m0 code 255 is a NaN.
  int get_max_code() const { return is_exponent() ? 254 : 255; }

  // Fills `block` with random codes, and every entry of the field with the byte `code`. Where such
  // elements could overflow a float, the other codes are those of the smallest nonzero elements.
  void fill_block(std::span<std::byte> block, int code, std::uint64_t seed) const;

  // The elements of such a block are multiples of the quantum, up to the magnitude bound.
  double get_quantum(int code) const;
  double get_magnitude_bound(int code) const;

 private:
  ByteScale(const BlockFormat& format, const BlockField& field);

  void set_scales(std::span<std::byte> block, int code) const;
  double sample_magnitude_bound(int code) const;
  bool try_isolate_exponent();
  void find_minimal_fill();
  bool needs_minimal_fill(int code) const;

  const BlockFormat* format_;
  const BlockField* field_;
  int unit_code_ = 0;  // the e8m0 code of one scale unit
  // The scales of the terms that are not proportional to an e8m0.
  std::vector<const BlockField*> zeroed_fields_;
  // The repeated byte that gives the smallest nonzero elements, and their bound in quanta.
  std::optional<std::byte> minimal_fill_;
  double minimal_bound_ = 0;
};

}  // namespace gemmcheck
