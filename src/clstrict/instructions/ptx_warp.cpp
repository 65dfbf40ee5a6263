// The PTX instructions that the lanes of a warp execute together.
#include <cstring>
#include <utility>

#include "addresses.hpp"
#include "instructions/matrix_instructions.hpp"
#include "instructions/ptx_address.hpp"
#include "instructions/ptx_decoder.hpp"
#include "runtime/segments.hpp"
#include "runtime/work_group.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// A row of ldmatrix, and the alignment of wmma's rows and columns.
constexpr std::size_t kMatrixRowBytes = 16;

CollectiveInstruction decode_collective(PtxStatement& statement, bool is_load) {
  statement.require_modifier("sync");
  statement.take_flag("aligned");
  return {statement.get_name(), kWarpSize, is_load};
}

std::string take_shape_name(PtxStatement& statement, std::string_view family) {
  for (const MatrixInstruction& row : get_matrix_instructions()) {
    if (std::string name = statement.take_modifier(row.family == family ? row.shapes : "");
        !name.empty()) {
      return name;
    }
  }
  statement.reject_instruction();
}

MatrixShape parse_shape(std::string_view name) {
  const auto parse_extent = [&](std::string_view letter) {
    return static_cast<std::size_t>(parse_leading_integer(get_suffix_after(name, letter)));
  };
  return {parse_extent("m"), parse_extent("n"), parse_extent("k")};
}

// The fragments of A and B in wmma have 8 registers of halves in every shape.
MatrixFragment decode_fragment(const PtxStatement& statement, std::size_t operand_index,
                               MatrixOperand operand, const MatrixShape& shape,
                               const ElementType& type) {
  MatrixFragment fragment = make_nvidia_fragment(operand, shape, type);
  const bool is_replicated = statement.get_name().starts_with("wmma") && type.name == "f16" &&
                             operand != MatrixOperand::accumulator;
  fragment.registers =
      statement.get_vector(operand_index, is_replicated ? 8 : fragment.count_distinct_registers());
  return fragment;
}

// The types are those of D, A, B and C, but wmma omits inputs of halves. Its layouts matter only to
// its loads.
LaneOperation decode_multiply(PtxStatement& statement, std::string_view family) {
  CollectiveInstruction instruction = decode_collective(statement, false);
  const std::string shape_name = take_shape_name(statement, family);
  const std::string a_layout = statement.require_modifier("row col");
  const std::string b_layout = statement.require_modifier("row col");
  MatrixProduct product{parse_shape(shape_name), nullptr, nullptr, nullptr, &statement.take_type()};
  product.a_type = &statement.take_type();
  if (family == "wmma" && has_word("f16 f32", product.a_type->name)) {
    product.c_type = product.a_type;
    product.a_type = product.b_type = find_element_type("f16");
  } else {
    product.b_type = &statement.take_type();
    product.c_type = &statement.take_type();
  }
  product.saturates = !product.d_type->is_float() && statement.take_flag("satfinite");
  statement.take_flag(product.d_type->name == "f64" ? "rn" : "");
  const MatrixUnit* unit = find_matrix_unit(family, shape_name, product);
  if (unit == nullptr || (family == "mma" && (a_layout != "row" || b_layout != "col"))) {
    statement.reject_instruction();
  }
  statement.require_operand_count(4);
  using enum MatrixOperand;
  return MultiplyAccumulateOperation{
      std::move(instruction),
      unit,
      product,
      decode_fragment(statement, 1, a, product.shape, *product.a_type),
      decode_fragment(statement, 2, b, product.shape, *product.b_type),
      decode_fragment(statement, 3, accumulator, product.shape, *product.c_type),
      decode_fragment(statement, 0, accumulator, product.shape, *product.d_type)};
}

// wmma.load and wmma.store. Each lane accesses the elements of its own fragment.
struct FragmentTransferOperation {
  CollectiveInstruction instruction;
  MatrixFragment fragment;
  PtxAddress address;
  std::optional<RegisterIndex> stride_register;  // in elements
  bool is_row_major, is_store;

  void operator()(LaneState& lane) const {
    const FragmentLayout& layout = fragment.layout;
    const std::size_t element_bytes = fragment.type->bit_count / 8;
    const std::size_t line_length = is_row_major ? layout.column_count : layout.row_count;
    const std::uint64_t base = address.resolve_pointer(lane);
    const std::uint64_t stride =
        stride_register ? lane.registers[*stride_register] & UINT32_MAX : line_length;
    if (const std::size_t alignment = std::min(kMatrixRowBytes, line_length * element_bytes);
        ((base | stride * element_bytes) & (alignment - 1)) != 0) {
      report_lane_finding(lane, CLSTRICT_MISALIGNED,
                          concat_strings({"executes ", instruction.name, " at byte ",
                                          static_cast<std::int64_t>(get_segment_offset(base)),
                                          " with a stride of ", stride * element_bytes,
                                          " bytes; both must be multiples of ", alignment}));
    }
    for (std::size_t index = 0; const auto [row, column] : layout.get_coordinates(lane.lane_id)) {
      const std::uint64_t pointer =
          base + (is_row_major ? row * stride + column : column * stride + row) * element_bytes;
      std::uint64_t bits = is_store ? fragment.get_element(lane, index) : 0;
      if (is_store) {
        clstrict_write(lane.location_id, pointer, element_bytes, 1,
                       reinterpret_cast<const std::byte*>(&bits));
      } else {
        std::memcpy(&bits, clstrict_read(lane.location_id, pointer, element_bytes, 1),
                    element_bytes);
        fragment.set_element(lane, index, bits);
      }
      ++index;
    }
    instruction.gather_lanes(lane, hash_arguments({base, stride}));
    const std::size_t distinct_count = fragment.count_distinct_registers();
    for (std::size_t index = distinct_count; index < fragment.registers.size(); ++index) {
      lane.registers[fragment.registers[index]] =
          lane.registers[fragment.registers[index - distinct_count]];
    }
  }
};

LaneOperation decode_wmma(PtxStatement& statement, std::string_view family) {
  const std::string action = statement.require_modifier("load store mma");
  if (action == "mma") {
    return decode_multiply(statement, family);
  }
  const bool is_store = action == "store";
  const std::string matrix = statement.require_modifier(is_store ? "d" : "a b c");
  const MatrixOperand operand = matrix == "a"   ? MatrixOperand::a
                                : matrix == "b" ? MatrixOperand::b
                                                : MatrixOperand::accumulator;
  const std::string shape_name = take_shape_name(statement, family);
  const ElementType& type = statement.take_type();
  if (std::ranges::none_of(get_matrix_instructions(), [&](const MatrixInstruction& row) {
        return row.family == family && has_word(row.shapes, shape_name) &&
               has_word(
                   operand == MatrixOperand::accumulator ? row.accumulator_types : row.input_types,
                   type.name);
      })) {
    statement.reject_instruction();
  }
  const bool has_stride = statement.count_operands() > 2;
  statement.require_operand_count(has_stride ? 3 : 2);
  return FragmentTransferOperation{
      decode_collective(statement, !is_store),
      decode_fragment(statement, is_store ? 1 : 0, operand, parse_shape(shape_name), type),
      PtxAddress(statement, is_store ? 0 : 1, statement.take_modifier(kStateSpaces)),
      has_stride ? std::optional(statement.get_scalar(2)) : std::nullopt,
      statement.require_modifier("row col") == "row",
      is_store};
}

// Lane 8 i + r reads row r of matrix i, and each matrix fills one register of every lane.
LaneOperation decode_load_matrices(PtxStatement& statement, std::string_view) {
  statement.require_modifier("m8n8");
  statement.require_modifier("b16");
  statement.take_flag("shared shared::cta");
  statement.require_operand_count(2);
  const std::size_t matrix_count = statement.require_modifier("x1 x2 x4")[1] - '0';
  FragmentLayout layout =
      make_nvidia_fragment(MatrixOperand::a, {8, 8, 8}, *find_element_type("b16")).layout;
  if (statement.take_flag("trans")) {
    layout = transpose_layout(std::move(layout));
  }
  return [instruction = decode_collective(statement, true), layout = std::move(layout),
          destinations = statement.get_vector(0, matrix_count),
          address = PtxAddress(statement, 1, "shared")](LaneState& lane) {
    if (lane.lane_id < destinations.size() * 8) {
      std::memcpy(lane.row.data(),
                  clstrict_read(lane.location_id, address.resolve_pointer(lane), kMatrixRowBytes,
                                kMatrixRowBytes),
                  kMatrixRowBytes);
    }
    const std::span<LaneState* const> lanes = instruction.gather_lanes(lane);
    for (LaneState* owner : lanes) {
      const auto pair = layout.get_coordinates(owner->lane_id);
      for (std::size_t matrix = 0; matrix < destinations.size(); ++matrix) {
        const auto get_element = [&](MatrixCoordinate coordinate) -> std::uint64_t {
          return lanes[matrix * 8 + coordinate.row]->row[coordinate.column];
        };
        owner->registers[destinations[matrix]] = get_element(pair[0]) | get_element(pair[1]) << 16;
      }
    }
  };
}

// shfl.sync.MODE.b32 result|is_in_range, value, lane, clamp_and_segment_mask, member_mask
struct ShuffleOperation {
  enum class ShuffleMode : std::uint8_t { up, down, butterfly, index };

  ShuffleMode mode;
  RegisterList destinations;
  std::array<RegisterIndex, 4> sources;

  void operator()(LaneState& lane) const {
    const auto lane_id = static_cast<int>(lane.lane_id);
    const auto operand = static_cast<int>(lane.registers[sources[1]] & 31);
    const auto clamp = static_cast<int>(lane.registers[sources[2]] & 31);
    const auto segment_mask = static_cast<int>(lane.registers[sources[2]] >> 8 & 31);
    const auto member_mask = static_cast<std::uint32_t>(lane.registers[sources[3]]);
    if ((member_mask >> lane_id & 1) == 0) {
      report_lane_finding(lane, CLSTRICT_DIVERGENCE,
                          concat_strings({"executes shfl.sync with the member mask ", member_mask,
                                          ", which lacks its lane ", lane_id}));
    }
    using enum ShuffleMode;
    const int segment_start = lane_id & segment_mask;
    const int bound = segment_start | (clamp & ~segment_mask);
    const int requested = mode == up          ? lane_id - operand
                          : mode == down      ? lane_id + operand
                          : mode == butterfly ? lane_id ^ operand
                                              : segment_start | (operand & ~segment_mask);
    const bool is_in_range = mode == up ? requested >= bound : requested <= bound;
    const int source_lane = is_in_range ? requested : lane_id;
    // Lanes meet by mode and mask, even at different instructions.
    const LocationId key = std::uint64_t{std::to_underlying(mode)} << 32 | member_mask;
    const std::uint64_t value = clstrict_shuffle(key, lane.registers[sources[0]], source_lane);
    lane.registers[destinations.back()] = is_in_range ? 1 : 0;
    lane.registers[destinations.front()] =
        (member_mask >> source_lane & 1) != 0 ? value : kPoisonedRegister;
  }
};

LaneOperation decode_shuffle(PtxStatement& statement, std::string_view) {
  using enum ShuffleOperation::ShuffleMode;
  statement.require_modifier("sync");
  statement.require_modifier("b32");
  statement.require_operand_count(5);
  const std::string mode = statement.require_modifier("up down bfly idx");
  return ShuffleOperation{mode == "up"     ? up
                          : mode == "down" ? down
                          : mode == "bfly" ? butterfly
                                           : index,
                          statement.get_operand(0).registers,
                          {statement.get_scalar(1), statement.get_scalar(2),
                           statement.get_scalar(3), statement.get_scalar(4)}};
}

constexpr PtxOpcode kWarpOpcodes[] = {{"mma", decode_multiply},
                                      {"wmma", decode_wmma},
                                      {"ldmatrix", decode_load_matrices},
                                      {"shfl", decode_shuffle}};

}  // namespace

std::span<const PtxOpcode> get_warp_opcodes() {
  return kWarpOpcodes;
}

}  // namespace clstrict
