// What the front end must do to accept NVIDIA's inline assembly.
#pragma once

#include <string>
#include <string_view>

#include "profiles.hpp"

namespace clstrict {

// For SPIR, clang accepts any constraint for an input, but no register class other than "r" for an
// output. Returns whether `log` rejects one of NVIDIA's.
bool has_rejected_ptx_constraint(std::string_view log);

// Adds the alternative "r" to each of NVIDIA's constraints in a preprocessed program.
std::string add_register_constraints(std::string_view text);

// Throws a Diagnostic unless the profile's GPU compiles inline PTX.
void require_inline_ptx(const GpuProfile& profile);

}  // namespace clstrict
