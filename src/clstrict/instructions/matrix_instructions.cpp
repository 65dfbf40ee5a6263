#include "instructions/matrix_instructions.hpp"

#include <utility>

#include "runtime/step_budget.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// So many products take about as long as a loop iteration.
constexpr std::size_t kProductsPerStep = 4;

constexpr std::string_view kWmmaShapes = "m16n16k16 m8n32k16 m32n8k16";

constexpr MatrixInstruction kMatrixInstructions[] = {
    {"mma", "m16n8k8 m16n8k16", "f16", "f16 f32", &kAmpereUnit},
    {"mma", "m16n8k8 m16n8k16", "bf16", "f32", &kAmpereUnit},
    {"mma", "m16n8k4 m16n8k8", "tf32", "f32", &kAmpereUnit},
    {"mma", "m8n8k4 m16n8k4 m16n8k8 m16n8k16", "f64", "f64", &kAmpereUnit},
    {"mma", "m8n8k16 m16n8k16 m16n8k32", "s8 u8", "s32", &kAmpereUnit},
    {"mma", "m8n8k32 m16n8k32 m16n8k64", "s4 u4", "s32", &kAmpereUnit},
    {"mma", "m16n8k16 m16n8k32", "e4m3 e5m2", "f16 f32", &kAdaFp8Unit},
    {"wmma", kWmmaShapes, "f16", "f16 f32", &kAmpereUnit},
    {"wmma", kWmmaShapes, "bf16", "f32", &kAmpereUnit},
    {"wmma", kWmmaShapes, "s8", "s32", &kAmpereUnit},
    {"wmma", kWmmaShapes, "u8", "s32", &kAmpereUnit},
    {"wmma", "m16n16k8", "tf32", "f32", &kAmpereUnit},
    {"wmma", "m8n8k4", "f64", "f64", &kAmpereUnit},
    {"intel", "k16", "f16", "f32", &kIntelXmxUnit},
    {"intel", "k16", "bf16", "f32", &kIntelXmxUnit},
    {"intel", "k8", "tf32", "f32", &kIntelXmxUnit},
    {"intel", "k32", "s8 u8", "s32", &kIntelXmxUnit},
    {"intel", "k64", "s4 u4", "s32", &kIntelXmxUnit}};

// `locate_element` maps a lane and an index in its fragment to a row and a column.
template <class LocateElement>
FragmentLayout make_layout(std::size_t row_count, std::size_t column_count, std::size_t lane_count,
                           LocateElement locate_element) {
  FragmentLayout layout{row_count, column_count,
                        std::max<std::size_t>(row_count * column_count / lane_count, 1)};
  for (std::size_t lane_id = 0; lane_id < lane_count; ++lane_id) {
    for (std::size_t index = 0; index < layout.elements_per_lane; ++index) {
      const auto [row, column] = locate_element(lane_id, index);
      layout.coordinates.push_back(
          {static_cast<std::uint8_t>(row), static_cast<std::uint8_t>(column)});
    }
  }
  return layout;
}

// NVIDIA's: the matrix is cut into tiles of 8 rows and 4 runs, in column-major order. Of each tile,
// lane l holds run l % 4 of row l / 4.
FragmentLayout make_warp_layout(std::size_t row_count, std::size_t column_count,
                                std::size_t run_length) {
  return make_layout(
      row_count, column_count, kWarpSize, [&](std::size_t lane_id, std::size_t index) {
        const std::size_t tile = index / run_length, tile_rows = row_count / 8;
        return std::pair(tile % tile_rows * 8 + lane_id / 4,
                         (tile / tile_rows * 4 + lane_id % 4) * run_length + index % run_length);
      });
}

// Calls `visit` with the lane, the index in its fragment and the index in the row-major matrix.
template <class Visit>
void for_each_element(const FragmentLayout& layout, std::span<LaneState* const> lanes,
                      Visit visit) {
  for (LaneState* lane : lanes) {
    for (std::size_t index = 0; const auto coordinate : layout.get_coordinates(lane->lane_id)) {
      if (layout.contains_element(coordinate)) {
        visit(*lane, index, coordinate.row * layout.column_count + coordinate.column);
      }
      ++index;
    }
  }
}

[[gnu::flatten]] void gather_matrix(const MatrixFragment& fragment,
                                    std::span<LaneState* const> lanes, MatrixValues& matrix) {
  const ElementType type = *fragment.type;
  for_each_element(fragment.layout, lanes,
                   [&](const LaneState& lane, std::size_t index, std::size_t matrix_index) {
                     matrix[matrix_index] = decode_element(fragment.get_element(lane, index), type);
                   });
}

}  // namespace

FragmentLayout transpose_layout(FragmentLayout layout) {
  std::swap(layout.row_count, layout.column_count);
  for (auto& [row, column] : layout.coordinates) {
    std::swap(row, column);
  }
  return layout;
}

FragmentLayout make_row_major_layout(std::size_t row_count, std::size_t column_count,
                                     std::size_t lane_count) {
  const std::size_t run_length = std::max<std::size_t>(column_count / lane_count, 1);
  return make_layout(
      row_count, column_count, lane_count, [&](std::size_t lane_id, std::size_t index) {
        const std::size_t offset =
            (index / run_length * lane_count + lane_id) * run_length + index % run_length;
        return std::pair(offset / column_count, offset % column_count);
      });
}

FragmentLayout make_column_layout(std::size_t row_count, std::size_t column_count) {
  return make_row_major_layout(row_count, column_count, column_count);
}

std::uint64_t MatrixFragment::get_element(const LaneState& lane, std::size_t index) const {
  return lane.registers[registers[index >> std::countr_zero(elements_per_register)]] >>
         (index & (elements_per_register - 1)) * type->bit_count;
}

void MatrixFragment::set_element(LaneState& lane, std::size_t index, std::uint64_t bits) const {
  std::uint64_t& value =
      lane.registers[registers[index >> std::countr_zero(elements_per_register)]];
  const std::size_t shift = (index & (elements_per_register - 1)) * type->bit_count;
  value = (shift == 0 ? 0 : value) | bits << shift;
}

MatrixFragment make_nvidia_fragment(MatrixOperand operand, const MatrixShape& shape,
                                    const ElementType& type) {
  const std::size_t elements_per_register = std::max(32 / type.bit_count, 1);
  return {operand == MatrixOperand::a ? make_warp_layout(shape.m, shape.k, elements_per_register)
          : operand == MatrixOperand::b
              ? transpose_layout(make_warp_layout(shape.n, shape.k, elements_per_register))
              : make_warp_layout(shape.m, shape.n, 2),
          &type, elements_per_register};
}

std::span<const MatrixInstruction> get_matrix_instructions() {
  return kMatrixInstructions;
}

const MatrixUnit* find_matrix_unit(std::string_view family, std::string_view shape_name,
                                   const MatrixProduct& product) {
  for (const MatrixInstruction& row : kMatrixInstructions) {
    if (row.family == family && has_word(row.shapes, shape_name) &&
        has_word(row.input_types, product.a_type->name) &&
        has_word(row.input_types, product.b_type->name) &&
        has_word(row.accumulator_types, product.c_type->name) &&
        has_word(row.accumulator_types, product.d_type->name)) {
      return row.unit;
    }
  }
  return nullptr;
}

void MultiplyAccumulateOperation::operator()(LaneState& lane) const {
  const std::span<LaneState* const> lanes = instruction.gather_lanes(lane);
  if (lanes.empty()) {
    return;
  }
  step_budget.add_steps(product.shape.m * product.shape.n * product.shape.k / kProductsPerStep);
  auto& matrices = get_singleton<std::array<MatrixValues, 3>>();
  gather_matrix(a, lanes, matrices[0]);
  gather_matrix(b, lanes, matrices[1]);
  gather_matrix(c, lanes, matrices[2]);
  multiply_accumulate(*unit, product, matrices[0], matrices[1], matrices[2]);
  for_each_element(
      d.layout, lanes, [&](LaneState& owner, std::size_t index, std::size_t matrix_index) {
        d.set_element(owner, index, encode_element(matrices[2][matrix_index], *d.type));
      });
}

}  // namespace clstrict
