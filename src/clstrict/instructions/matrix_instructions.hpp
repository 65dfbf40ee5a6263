// The matrix instructions of NVIDIA and Intel, and how each distributes its operands among lanes.
#pragma once

#include <string_view>
#include <vector>

#include "instructions/multiply_accumulate.hpp"
#include "instructions/routine.hpp"

namespace clstrict {

struct MatrixCoordinate {
  std::uint8_t row, column;
};

// The elements of a matrix that each lane holds.
struct FragmentLayout {
  std::size_t row_count, column_count;
  std::size_t elements_per_lane;
  // Lane by lane. An element outside the matrix is unused.
  std::vector<MatrixCoordinate> coordinates = {};

  std::span<const MatrixCoordinate> get_coordinates(std::size_t lane_id) const {
    return std::span(coordinates).subspan(lane_id * elements_per_lane, elements_per_lane);
  }
  bool contains_element(MatrixCoordinate coordinate) const {
    return coordinate.row < row_count && coordinate.column < column_count;
  }
};

FragmentLayout transpose_layout(FragmentLayout layout);

// Intel's: the rows are concatenated, and distributed to the lanes in turn. If a row is longer than
// the sub-group, a lane takes several adjacent elements.
FragmentLayout make_row_major_layout(std::size_t row_count, std::size_t column_count,
                                     std::size_t lane_count);
// Intel's: each lane holds one column.
FragmentLayout make_column_layout(std::size_t row_count, std::size_t column_count);

// One operand of an instruction. Its elements are packed into registers, from the low bits up.
struct MatrixFragment {
  FragmentLayout layout;
  const ElementType* type;
  std::size_t elements_per_register;  // a power of 2
  RegisterList registers = {};

  // Without those that repeat earlier ones, as wmma's fragments of halves do.
  std::size_t count_distinct_registers() const {
    return (layout.elements_per_lane + elements_per_register - 1) / elements_per_register;
  }
  // The bits above the element's are unspecified.
  std::uint64_t get_element(const LaneState& lane, std::size_t index) const;
  // A register's elements must be set in ascending order.
  void set_element(LaneState& lane, std::size_t index, std::uint64_t bits) const;
};

enum class MatrixOperand : std::uint8_t { a, b, accumulator };

// Has no registers yet.
MatrixFragment make_nvidia_fragment(MatrixOperand operand, const MatrixShape& shape,
                                    const ElementType& type);

// A row of the table of instructions. Each string but `family` is a list of alternatives.
struct MatrixInstruction {
  std::string_view family;  // "mma", "wmma" or "intel"
  std::string_view shapes;  // Intel's names give only k
  std::string_view input_types;
  std::string_view accumulator_types;
  const MatrixUnit* unit;
};

std::span<const MatrixInstruction> get_matrix_instructions();

// The unit that computes `product`, or null if the family has no such instruction.
const MatrixUnit* find_matrix_unit(std::string_view family, std::string_view shape_name,
                                   const MatrixProduct& product);

// The LaneOperation of every multiply-accumulate instruction.
struct MultiplyAccumulateOperation {
  CollectiveInstruction instruction;
  const MatrixUnit* unit;
  MatrixProduct product;
  MatrixFragment a, b, c, d;

  void operator()(LaneState& lane) const;
};

}  // namespace clstrict
