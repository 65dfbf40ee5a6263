// Runs one matrix instruction on matrices that the host holds. The kernels index their fragments
// with the formulas of the vendors' manuals, and so are independent of the device's layouts.
#pragma once

#include <string>
#include <vector>

#include "host.hpp"

namespace clstrict_test {

// Row-major. Each value is representable in the operand's type, and in a float.
struct MatrixOperands {
  std::vector<float> a, b, c;
};

// One instruction of a MatrixProgram.
struct MatrixKernel {
  std::string name;  // for the test's messages
  int m, n, k;
  // Statements that compute D from `a`, `b` and `c`, which point to floats, and store it in `d`.
  // They can use `lane`, M, N, K, and the functions of matrix_host.cpp.
  std::string body;
};

// Compiles all instructions into one kernel, which takes far less time than one kernel for each.
class MatrixProgram {
 public:
  MatrixProgram(const std::string& device, int lane_count, std::vector<MatrixKernel> kernels);

  // Fails the test if there is a report.
  std::vector<float> multiply_matrices(std::size_t kernel_index,
                                       const MatrixOperands& operands) const;
  // Element (0, 0) of a product whose other rows and columns are zero.
  float compute_dot_product(std::size_t kernel_index, const std::vector<float>& row,
                            const std::vector<float>& column, float accumulator) const;
  // Expects each instruction to give the exact product of seeded integers from 0 to 7.
  void expect_exact_products() const;

 private:
  OpenClTestContext host_;
  int lane_count_;
  std::vector<MatrixKernel> kernels_;
  cl::Program program_;
};

// Joins `count` copies of `pattern` with commas. Each # becomes the index, starting at `first`.
std::string repeat_pattern(const std::string& pattern, int count, int first = 0);

}  // namespace clstrict_test
