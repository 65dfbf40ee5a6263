// Finds the array subscripts of an access, such as i and j in `tile[i][j]` or `block->values[i]`.
// Such an index can overrun its row or its member, and still stay inside the variable.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/instrumenter/llvm_api.hpp"

namespace clstrict {

struct ArraySubscript {
  IrValue index;
  std::uint64_t length;
};

// For an access of `size` bytes at `pointer`. It omits the first subscript of a variable, which the
// variable's bounds cover, and stops at pointer arithmetic or a cast to a wider type, with which a
// kernel addresses an array as flat memory.
std::vector<ArraySubscript> find_subscripts(IrModule program, IrValue pointer, std::uint64_t size);

}  // namespace clstrict
