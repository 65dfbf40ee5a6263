// Decodes the text of an asm statement as PTX: instructions, predicates, and scopes with their own
// registers. There are no labels or branches.
#pragma once

#include <span>
#include <string_view>

#include "instructions/ptx_statement.hpp"

namespace clstrict {

// Throws a Diagnostic for what it cannot decode.
VendorRoutine decode_ptx(const VendorCall& call);

struct PtxOpcode {
  std::string_view names;  // a list of alternatives
  LaneOperation (*decode_statement)(PtxStatement& statement, std::string_view opcode);
};

// ptx_arithmetic.cpp: the instructions on one work-item's registers.
std::span<const PtxOpcode> get_arithmetic_opcodes();
// ptx_memory.cpp: loads, stores, asynchronous copies and barriers.
std::span<const PtxOpcode> get_memory_opcodes();
// ptx_warp.cpp: the instructions that the lanes of a warp execute together.
std::span<const PtxOpcode> get_warp_opcodes();

}  // namespace clstrict
