// Saves a workload for NumPy, where `alpha * a @ b + beta * c` should give `expected`.
#pragma once

#include <string>

#include "check/workload.hpp"

namespace gemmcheck {

// Writes `matrix`, operand `role` of `gemm`, to DIRECTORY/NAME.npy as float64 or complex128. The
// leading axes are batch2 and batch, and a shared A is repeated for each product. A matrix that is
// broadcast to the entire batch has neither axis, and experts have an axis of their own instead.
// Creates `directory` if needed. Throws an InputError if the file cannot be written.
void save_npy(const std::string& directory, std::string_view name, const DenseMatrix& matrix,
              const Gemm& gemm, OperandRole role);

// Writes a.npy (op(A)), b.npy (op(B)), c.npy, expected.npy and, if there is a bias, bias.npy. A
// block-format input is also saved as raw_a.npy or raw_b.npy, in GGUF tensor layout: one row of
// bytes per row of op(A) or column of op(B). With experts, expert_ids.npy has the batch's axes.
void save_operands(const std::string& directory, const GemmWorkload& workload);

}  // namespace gemmcheck
