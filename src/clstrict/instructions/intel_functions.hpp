// The functions of cl_intel_subgroup_matrix_multiply_accumulate, of its tf32 form, and of
// cl_intel_subgroup_2d_block_io. builtins/matrix_prelude.cl declares them, and their names give
// their types and shapes.
#pragma once

#include "instructions/routine.hpp"

namespace clstrict {

// Throws a Diagnostic if the function is not supported.
LaneOperation decode_intel_function(const VendorCall& call);

}  // namespace clstrict
