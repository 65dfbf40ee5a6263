#include "instructions/intel_functions.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "addresses.hpp"
#include "instructions/matrix_instructions.hpp"
#include "runtime/segments.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr std::size_t kBlockIoLaneCount = 16;
// Of 32 rows and 4 blocks of bytes, or 32 rows and 2 blocks of 16-bit elements.
constexpr std::size_t kMaxBlockBytesPerLane = 128;
constexpr std::int64_t kMaxRegionExtent = 1 << 24;

[[noreturn]] void reject_function(const VendorCall& call) {
  throw Diagnostic{CLSTRICT_CANNOT_RUN,
                   "the strict device does not support this overload of " + call.text, call.line};
}

// Intel's i8 is PTX's s8.
const ElementType* find_intel_type(std::string name) {
  std::ranges::replace(name, 'i', 's');
  return find_element_type(name);
}

MatrixFragment make_intel_fragment(const VendorCall& call, const VendorOperand& operand,
                                   FragmentLayout layout, const ElementType* type) {
  if (layout.elements_per_lane * type->bit_count != operand.get_size() * 8) {
    reject_function(call);
  }
  MatrixFragment fragment{std::move(layout), type, static_cast<std::size_t>(64 / type->bit_count)};
  fragment.registers.resize(fragment.count_distinct_registers());
  std::ranges::iota(fragment.registers, operand.first_register);
  return fragment;
}

// intel_sub_group_A_B_matrix_mad_kK(a, b, accumulator). The accumulator has a component for each
// row. An `a` of 32-bit integers is the overload for sub-groups of 8.
LaneOperation decode_matrix_mad(const VendorCall& call) {
  const std::vector<std::string_view> words = split_string(call.text, '_');
  if (words.size() != 8 || call.operands.size() != 4) {
    reject_function(call);
  }
  const ElementType* a_type = find_intel_type(std::string(words[3]));
  const ElementType* b_type = find_intel_type(std::string(words[4]));
  if (a_type == nullptr || b_type == nullptr) {
    reject_function(call);
  }
  const ElementType* c_type = find_element_type(a_type->is_float() ? "f32" : "s32");
  const VendorOperand &d = call.operands[0], &a = call.operands[1], &b = call.operands[2],
                      &c = call.operands[3];
  const std::size_t m = c.component_count, k = parse_leading_integer(words[7].substr(1));
  const std::size_t n = a.component_bytes == 4 && a_type->name != "tf32" ? 8 : 16;
  const MatrixProduct product{{m, n, k}, a_type, b_type, c_type, c_type};
  const MatrixUnit* unit = find_matrix_unit("intel", words[7], product);
  if (unit == nullptr) {
    reject_function(call);
  }
  // GCC 16 destroys a nested aggregate twice if a later initializer of its parent throws.
  const CollectiveInstruction instruction{call.text, n};
  return MultiplyAccumulateOperation{
      instruction,
      unit,
      product,
      make_intel_fragment(call, a, make_row_major_layout(m, k, n), a_type),
      make_intel_fragment(call, b, make_column_layout(k, n), b_type),
      make_intel_fragment(call, c, make_column_layout(m, n), c_type),
      make_intel_fragment(call, d, make_column_layout(m, n), c_type)};
}

// The arguments of every 2D block function, each of which is in one register.
struct BlockArguments {
  explicit BlockArguments(const LaneState& lane)
      : base(lane.registers[0]),
        width(static_cast<std::int32_t>(lane.registers[1])),
        height(static_cast<std::int32_t>(lane.registers[2])),
        pitch(static_cast<std::int32_t>(lane.registers[3])),
        x(static_cast<std::int32_t>(lane.registers[4])),
        y(static_cast<std::int32_t>(lane.registers[4] >> 32)) {}

  std::uint64_t base;
  std::int64_t width, height, pitch;  // the width and the pitch are in bytes
  std::int64_t x, y;                  // in elements
};

struct BlockTransferOperation {
  enum class TransferKind : std::uint8_t { read, write, prefetch };

  CollectiveInstruction instruction;
  TransferKind kind;
  std::int64_t element_bytes;
  std::size_t block_count;  // the blocks are horizontally adjacent
  FragmentLayout layout;    // of one block

  void operator()(LaneState& lane) const {
    const BlockArguments region(lane);
    if (!instruction
             .gather_lanes(lane, hash_arguments({region.base, lane.registers[1], lane.registers[2],
                                                 lane.registers[3], lane.registers[4]}))
             .empty()) {
      check_arguments(lane, region);
    }
    if (kind == TransferKind::prefetch) {
      return;
    }
    const std::uint64_t private_pointer = lane.registers[5];
    const std::size_t size = block_count * layout.elements_per_lane * element_bytes;
    std::array<std::byte, kMaxBlockBytesPerLane> bytes{};
    if (kind == TransferKind::write) {
      std::memcpy(bytes.data(),
                  clstrict_read(lane.location_id, private_pointer, size, element_bytes), size);
    }
    std::byte* element = bytes.data();
    for (std::size_t block = 0; block < block_count; ++block) {
      for (const MatrixCoordinate coordinate : layout.get_coordinates(lane.lane_id)) {
        if (layout.contains_element(coordinate)) {
          transfer_element(
              lane, region, region.y + coordinate.row,
              region.x + coordinate.column + static_cast<std::int64_t>(block * layout.column_count),
              element);
        } else {
          std::memset(element, kPoison, element_bytes);
        }
        element += element_bytes;
      }
    }
    if (kind == TransferKind::read) {
      clstrict_write(lane.location_id, private_pointer, size, element_bytes, bytes.data());
    }
  }

  // An element outside the region is read as 0, and is not written.
  void transfer_element(const LaneState& lane, const BlockArguments& region, std::int64_t row,
                        std::int64_t column, std::byte* element) const {
    if (row < 0 || row >= region.height || column < 0 || column * element_bytes >= region.width) {
      return;
    }
    const std::uint64_t pointer = region.base + row * region.pitch + column * element_bytes;
    if (kind == TransferKind::write) {
      clstrict_write(lane.location_id, pointer, element_bytes, 1, element);
    } else {
      std::memcpy(element, clstrict_read(lane.location_id, pointer, element_bytes, 1),
                  element_bytes);
    }
  }

  void check_arguments(const LaneState& lane, const BlockArguments& region) const {
    const auto report_argument = [&](clstrict_kind finding, const char* name, std::int64_t value,
                                     const std::string& requirement) {
      report_lane_finding(lane, finding,
                          concat_strings({"calls ", instruction.name, " with ", name, " ", value,
                                          ", which must be ", requirement}));
    };
    const auto check_multiple = [&](const char* name, std::int64_t value, std::int64_t divisor) {
      if (value % divisor != 0) {
        report_argument(CLSTRICT_MISALIGNED, name, value,
                        concat_strings({"a multiple of ", divisor}));
      }
    };
    const auto check_range = [&](const char* name, std::int64_t value, std::int64_t min_value,
                                 std::int64_t max_value) {
      if (value < min_value || value > max_value) {
        report_argument(CLSTRICT_OUT_OF_BOUNDS, name, value,
                        concat_strings({"from ", min_value, " to ", max_value}));
      }
    };
    check_multiple("the base address at byte",
                   static_cast<std::int64_t>(get_segment_offset(region.base)), 64);
    check_multiple("the width", region.width, 4);
    check_multiple("the pitch", region.pitch, 16);
    check_multiple("the x coordinate", region.x, 4 / element_bytes);
    check_range("the width", region.width, 64, kMaxRegionExtent);
    check_range("the height", region.height, 1, kMaxRegionExtent);
    check_range("the pitch", region.pitch, region.width, INT32_MAX);
  }
};

// intel_sub_group_2d_block_KIND[_transform|_transpose]_BITSb_ROWSrCOLUMNSxBLOCKSc
LaneOperation decode_block_transfer(const VendorCall& call) {
  using enum BlockTransferOperation::TransferKind;
  const std::vector<std::string_view> words = split_string(call.text, '_');
  if (words.size() < 8 || call.operands.size() != (words[5] == "prefetch" ? 5 : 6)) {
    reject_function(call);
  }
  const std::int64_t element_bytes = parse_leading_integer(words[words.size() - 2]) / 8;
  const std::int64_t row_count = parse_leading_integer(words.back());
  const std::int64_t column_count = parse_leading_integer(get_suffix_after(words.back(), "r"));
  const std::int64_t block_count = parse_leading_integer(get_suffix_after(words.back(), "x"));
  if (std::min({element_bytes, row_count, column_count, block_count}) < 1 || element_bytes > 4 ||
      std::cmp_greater(element_bytes * row_count * column_count * block_count,
                       kMaxBlockBytesPerLane * kBlockIoLaneCount)) {
    reject_function(call);
  }
  // The transform packs the adjacent rows of a column, so it only changes the type of the result.
  return BlockTransferOperation{
      {call.text, kBlockIoLaneCount},
      words[5] == "read"    ? read
      : words[5] == "write" ? write
                            : prefetch,
      element_bytes,
      static_cast<std::size_t>(block_count),
      words[6] == "transpose"
          ? transpose_layout(make_row_major_layout(column_count, row_count, kBlockIoLaneCount))
          : make_row_major_layout(row_count, column_count, kBlockIoLaneCount)};
}

}  // namespace

LaneOperation decode_intel_function(const VendorCall& call) {
  return contains_substring(call.text, "_2d_block_") ? decode_block_transfer(call)
                                                     : decode_matrix_mad(call);
}

}  // namespace clstrict
