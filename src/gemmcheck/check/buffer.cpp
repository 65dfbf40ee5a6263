#include "check/buffer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "formats/blocks/definition.hpp"

namespace gemmcheck {
namespace {

constexpr Index kMaxGuardLength = 8192;  // elements

// The number of elements checked on each side of a line, in a buffer that is mostly gaps.
Index get_guard_element_count(ElementFormat format) {
  return round_up(128, get_format_info(format).block_length);
}

// Calls `visit` with the buffer index of the first element of each line.
template <typename Visit>
void for_each_line(const OperandGeometry& geometry, Visit visit) {
  for (Index product = 0; product < geometry.matrix_count && !geometry.is_empty(); ++product) {
    for (Index line = 0; line < geometry.get_line_count(); ++line) {
      visit(geometry.get_line_offset(product, line));
    }
  }
}

// Whether stored lines match the columns of a DenseMatrix element for element, so that they can be
// copied without transposing or deinterleaving complex parts.
bool is_directly_copyable(const OperandGeometry& geometry) {
  return geometry.lines_are_columns && !is_complex(geometry.format);
}

// Stages up to kLineCount adjacent lines of an operand in storage order. This blocks the transpose:
// copying rows of a DenseMatrix one at a time would use only one value per cache line.
class TransposeBuffer {
 public:
  static constexpr Index kLineCount = 16;

  explicit TransposeBuffer(const OperandGeometry& geometry)
      : geometry_(geometry),
        part_count_(get_format_info(geometry.format).component_count),
        pitch_(part_count_ * geometry.get_line_length() + kLinePadding),
        values_(pitch_ * std::min(kLineCount, geometry.get_line_count())) {}

  std::span<double> get_line(Index index) {
    return std::span(values_).subspan(index * pitch_, part_count_ * geometry_.get_line_length());
  }

  // Calls visit(staged value, matrix value, conjugation sign) for each scalar of the `count` lines
  // that start at line `first`.
  template <typename Matrix, typename Visit>
  void for_each_element_pair(Matrix& matrix, Index product, Index first, Index count, Visit visit) {
    const Index length = geometry_.get_line_length();
    const bool by_columns = geometry_.lines_are_columns;
    const auto [rows, columns] = by_columns ? std::pair(length, count) : std::pair(count, length);
    const auto [row_step, column_step] =
        by_columns ? std::pair(part_count_, pitch_) : std::pair(pitch_, part_count_);
    const Index first_index =
        matrix.get_index(product, by_columns ? 0 : first, by_columns ? first : 0);
    for (Index part = 0; part < part_count_; ++part) {
      auto* const matrix_values = &(part == 0 ? matrix.re : matrix.im)[first_index];
      const double sign = part == 1 && geometry_.operand.transpose == TransposeMode::c ? -1 : 1;
      for (Index column = 0; column < columns; ++column) {
        for (Index row = 0; row < rows; ++row) {
          visit(values_[part + row * row_step + column * column_step],
                matrix_values[column * geometry_.row_count + row], sign);
        }
      }
    }
  }

 private:
  // Padding between lines, in doubles, so that power-of-two line lengths do not map all lines to
  // the same cache set.
  static constexpr Index kLinePadding = 8;

  const OperandGeometry& geometry_;
  Index part_count_;
  Index pitch_;
  std::vector<double> values_;
};

// Calls visit(product, first line, line count) for each group of lines that fits a TransposeBuffer.
template <typename Visit>
void for_each_line_group(const OperandGeometry& geometry, Visit visit) {
  for (Index product = 0; product < geometry.matrix_count && !geometry.is_empty(); ++product) {
    for (Index first = 0; first < geometry.get_line_count(); first += TransposeBuffer::kLineCount) {
      visit(product, first,
            std::min(TransposeBuffer::kLineCount, geometry.get_line_count() - first));
    }
  }
}

// Maps element indices to addresses in a buffer's windows, in amortised constant time. Indices
// increase within a matrix, but the next matrix of a batch may start at a lower index.
template <typename Windows>
class WindowCursor {
 public:
  WindowCursor(Windows& windows, ElementFormat format)
      : first_(windows.begin()), window_(first_), format_(format) {}

  auto* seek_element(Index element_index) {
    if (element_index < window_->start) {
      window_ =
          std::ranges::upper_bound(first_, window_, element_index, {}, &BufferWindow::start) - 1;
    }
    while (to_byte_count(format_, element_index - window_->start) >= std::ssize(window_->bytes)) {
      ++window_;
    }
    return &window_->bytes[to_byte_count(format_, element_index - window_->start)];
  }

 private:
  std::ranges::iterator_t<Windows> first_;
  std::ranges::iterator_t<Windows> window_;
  ElementFormat format_;
};

using IndexInterval = std::pair<Index, Index>;

// Returns the sorted, merged intervals of a buffer that are poisoned and checked. They always
// include index 0, where a kernel that ignores an offset would write.
std::vector<IndexInterval> compute_checked_intervals(std::span<const OperandGeometry> operands,
                                                     Index length) {
  const Index margin = get_guard_element_count(operands.front().format);
  std::vector<IndexInterval> intervals{{0, margin}};
  for (const OperandGeometry& geometry : operands) {
    if (!geometry.is_sparse_buffer()) {
      intervals.emplace_back(0, geometry.get_buffer_length());
      continue;
    }
    const std::size_t first = intervals.size();
    for_each_line(geometry, [&](Index start) {
      const Index end = start + geometry.get_line_length() + margin;
      if (intervals.size() > first && start - margin >= intervals.back().first &&
          start - margin <= intervals.back().second) {
        intervals.back().second = std::max(intervals.back().second, end);
      } else {
        intervals.emplace_back(start - margin, end);
      }
    });
  }
  std::ranges::sort(intervals);
  std::vector<IndexInterval> merged;
  for (const auto& [start, end] : intervals) {
    if (merged.empty() || start > merged.back().second + kMaxCoalescedGap) {
      merged.emplace_back(std::max<Index>(start, 0), 0);
    }
    merged.back().second = std::min(std::max(merged.back().second, end), length);
  }
  return merged;
}

// Compares NaN payloads, ignoring the sign and the quiet bit, which arithmetic may change.
bool have_same_nan_payload(Complex left, Complex right) {
  const auto get_payload = [](Complex nan) {
    return std::bit_cast<std::uint64_t>(nan.real()) % (std::uint64_t{1} << 51);
  };
  return std::isnan(left.real()) && std::isnan(right.real()) &&
         get_payload(left) == get_payload(right);
}

}  // namespace

ByteVector::ByteVector(const ByteVector& other) : vector(other.size()) {
  std::copy_n(other.begin(), other.size(), begin());
}

ByteVector& ByteVector::operator=(ByteVector other) noexcept {
  swap(other);
  return *this;
}

ByteVector::~ByteVector() = default;

ByteVector make_poison(ElementFormat format, std::size_t tag, Index element_count) {
  const PoisonPattern pattern = get_format_info(format).poison;
  // A tag makes an 8-bit float finite, which only copy_with_alternate_poison() needs.
  const std::uint64_t bits = pattern.bits + (is_fp8(format) && tag <= kGuardTag ? 0 : tag);
  // Eight bytes of the pattern, little-endian.
  std::uint64_t word = 0;
  for (Index byte = 0; byte < Index{sizeof word}; byte += pattern.byte_count) {
    word |= bits << (8 * byte);
  }
  const Index size = to_byte_count(format, element_count);
  ByteVector bytes(round_up(size, sizeof word));
  std::fill_n(reinterpret_cast<std::uint64_t*>(bytes.data()), bytes.size() / sizeof word, word);
  bytes.resize(size);
  return bytes;
}

bool is_poison(ElementFormat format, std::size_t tag, Complex value) {
  const Index block = get_format_info(format).block_length;
  const HostBuffer sample{format, block, 0, {{0, make_poison(format, tag, block)}}};
  return !is_fp8(format) && have_same_nan_payload(value, sample.get_element(0));
}

ByteVector make_scratch_poison(Index bytes) {
  constexpr std::array kHalfNan{std::byte{0xF9}, std::byte{0x7F}};
  ByteVector filled(bytes);
  for (Index index = 0; index < bytes; ++index) {
    filled[index] = kHalfNan[index % 2];
  }
  return filled;
}

bool is_scratch_poison(Complex value) {
  return std::ranges::any_of(
      std::array{ElementFormat::s, ElementFormat::d, ElementFormat::h}, [&](ElementFormat format) {
        return have_same_nan_payload(
            value,
            HostBuffer{format, 1, 0, {{0, make_scratch_poison(sizeof(double))}}}.get_element(0));
      });
}

HostBuffer HostBuffer::create_operand_buffer(std::size_t tag,
                                             std::span<const OperandGeometry> operands) {
  const ElementFormat format = operands.front().format;
  HostBuffer buffer{format, 0, 0, {}};
  for (const OperandGeometry& geometry : operands) {
    buffer.length = std::max(buffer.length, geometry.get_buffer_length());
    // An out-of-bounds line would start within ld elements of the end.
    buffer.guard_length =
        std::max(buffer.guard_length,
                 std::min(geometry.operand.ld + get_guard_element_count(format),
                          round_up(kMaxGuardLength, get_format_info(format).block_length)));
  }
  for (const auto& [start, end] : compute_checked_intervals(operands, buffer.length)) {
    buffer.windows.push_back({start, make_poison(format, tag, end - start)});
  }
  return buffer;
}

HostBuffer HostBuffer::clone_uninitialized() const {
  HostBuffer other{format, length, guard_length, {}, operand_extents, guard_tag};
  other.windows.reserve(windows.size());
  for (const BufferWindow& window : windows) {
    other.windows.push_back({window.start, ByteVector(window.bytes.size())});
  }
  return other;
}

std::optional<Index> HostBuffer::find_first_difference(const HostBuffer& before) const {
  for (std::size_t index = 0; index < windows.size(); ++index) {
    const auto& [start, current] = windows[index];
    const ByteVector& old = before.windows[index].bytes;
    if (std::memcmp(old.data(), current.data(), old.size()) != 0) {
      return start +
             to_element_count(format, std::ranges::mismatch(old, current).in1 - old.begin());
    }
  }
  return std::nullopt;
}

const std::byte* HostBuffer::find_element_bytes(Index element_index) const {
  const auto next = std::ranges::upper_bound(windows, element_index, {}, &BufferWindow::start);
  if (next == windows.begin()) {
    return nullptr;
  }
  const BufferWindow& window = next[-1];
  const Index byte = to_byte_count(format, element_index - window.start);
  return byte < std::ssize(window.bytes) ? &window.bytes[byte] : nullptr;
}

Complex HostBuffer::get_element(Index element_index) const {
  const std::byte* const bytes = find_element_bytes(element_index);
  if (bytes == nullptr) {
    return std::nan("");
  }
  const NumberFormat& stored = get_format_info(format);
  if (!has_blocks(format)) {
    std::array<double, 2> parts{};
    stored.codec->load(bytes, std::span(parts).first(stored.component_count));
    return {parts[0], parts[1]};
  }
  // Callers iterate along k and read the same block repeatedly, so cache the last decoded block.
  thread_local std::map<std::string, std::pair<std::vector<std::byte>, std::vector<double>>>
      block_cache;
  auto& [cached_bytes, numbers] = block_cache[stored.block_format->get_text()];
  if (!std::ranges::equal(cached_bytes, std::span(bytes, stored.block_bytes))) {
    cached_bytes.assign(bytes, bytes + stored.block_bytes);
    numbers.resize(stored.block_length);
    load_values(format, bytes, numbers);
  }
  return numbers[element_index % stored.block_length];
}

void HostBuffer::store_matrix(const OperandGeometry& geometry, const DenseMatrix& matrix) {
  WindowCursor cursor(windows, format);
  if (is_directly_copyable(geometry)) {
    Index next = 0;
    return for_each_line(geometry, [&](Index start) {
      store_values(format,
                   std::span(matrix.re).subspan(geometry.row_count * next++, geometry.row_count),
                   cursor.seek_element(start));
    });
  }
  TransposeBuffer transpose_buffer(geometry);
  for_each_line_group(geometry, [&](Index product, Index first, Index count) {
    transpose_buffer.for_each_element_pair(
        matrix, product, first, count, [](double& buffer_value, double matrix_value, double sign) {
          buffer_value = sign * matrix_value;
        });
    for (Index index = 0; index < count; ++index) {
      store_values(format, transpose_buffer.get_line(index),
                   cursor.seek_element(geometry.get_line_offset(product, first + index)));
    }
  });
}

void HostBuffer::store_matrix(const OperandGeometry& geometry, std::span<const std::byte> lines) {
  const Index bytes = to_byte_count(format, geometry.get_line_length());
  WindowCursor cursor(windows, format);
  for_each_line(geometry, [&](Index start) {
    std::ranges::copy(lines.first(bytes), cursor.seek_element(start));
    lines = lines.subspan(bytes);
  });
}

std::vector<std::byte> HostBuffer::load_bytes(const OperandGeometry& geometry) const {
  std::vector<std::byte> lines;
  for_each_line(geometry, [&](Index start) {
    lines.insert(lines.end(), find_element_bytes(start),
                 find_element_bytes(start) + to_byte_count(format, geometry.get_line_length()));
  });
  return lines;
}

DenseMatrix HostBuffer::load_matrix(const OperandGeometry& geometry) const {
  DenseMatrix matrix = DenseMatrix::make_zeros(geometry.row_count, geometry.column_count,
                                               geometry.matrix_count, is_complex(format));
  WindowCursor cursor(windows, format);
  if (is_directly_copyable(geometry)) {
    Index next = 0;
    for_each_line(geometry, [&](Index start) {
      load_values(format, cursor.seek_element(start),
                  std::span(matrix.re).subspan(geometry.row_count * next++, geometry.row_count));
    });
    return matrix;
  }
  TransposeBuffer transpose_buffer(geometry);
  for_each_line_group(geometry, [&](Index product, Index first, Index count) {
    for (Index index = 0; index < count; ++index) {
      load_values(format, cursor.seek_element(geometry.get_line_offset(product, first + index)),
                  transpose_buffer.get_line(index));
    }
    transpose_buffer.for_each_element_pair(
        matrix, product, first, count, [](double buffer_value, double& matrix_value, double sign) {
          matrix_value = sign * buffer_value;
        });
  });
  return matrix;
}

void HostBuffer::copy_operand(const OperandGeometry& geometry, const HostBuffer& from) {
  const Index bytes = to_byte_count(format, geometry.get_line_length());
  WindowCursor source(from.windows, format);
  WindowCursor target(windows, format);
  for_each_line(geometry, [&](Index start) {
    std::copy_n(source.seek_element(start), bytes, target.seek_element(start));
  });
}

}  // namespace gemmcheck
