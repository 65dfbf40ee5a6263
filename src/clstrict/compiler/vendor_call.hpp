// An asm statement, or a call to one of Intel's matrix or 2D block functions, as the instrumenter
// describes it to instructions/.
#pragma once

#include <cstddef>
#include <string>
#include <tuple>
#include <vector>

#include "records.hpp"

namespace clstrict {

struct VendorOperand {
  std::size_t first_register;  // a register has 64 bits
  std::size_t component_bytes;
  std::size_t component_count;  // 1 for a scalar

  std::size_t get_size() const { return component_bytes * component_count; }
};

struct VendorCall {
  bool is_assembly = false;
  std::string text;                     // the assembly, or the function's name
  std::vector<VendorOperand> operands;  // the outputs come first
  std::size_t register_count = 0;
  SourceLine line;
};

inline auto get_fields(VendorCall& self) {
  return std::tie(self.is_assembly, self.text, self.operands, self.register_count, self.line);
}

}  // namespace clstrict
