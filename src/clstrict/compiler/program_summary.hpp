// The instrumenter's output for a whole program.
#pragma once

#include <tuple>
#include <vector>

#include "compiler/metadata.hpp"

namespace clstrict {

struct ProgramSummary {
  std::vector<KernelSignature> kernels;
  // Whether the bitcode does not determine the alignment of some access: see type_alignments.hpp.
  bool has_ambiguous_alignment = false;
  bool has_inline_ptx = false;
};

inline auto get_fields(ProgramSummary& self) {
  return std::tie(self.kernels, self.has_ambiguous_alignment, self.has_inline_ptx);
}

}  // namespace clstrict
