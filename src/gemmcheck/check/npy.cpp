#include "check/npy.hpp"

#include <fmt/format.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>

#include "case/geometry.hpp"
#include "check/reference.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

static_assert(std::endian::native == std::endian::little);

// Format 1.0: a magic string, the header's length, and a Python dictionary padded to 64 bytes.
std::string make_npy_header(std::string_view dtype, const std::vector<Index>& shape) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 dtype, join_strings(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr Index kPrefixSize = 10;
  text.resize(round_up(kPrefixSize + std::ssize(text) + 1, 64) - kPrefixSize, ' ');
  text.back() = '\n';
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

// Saves an array of matrices. `write_matrix` receives an index in [0, matrix_count).
void save_matrices(const std::string& directory, std::string_view name, std::string_view dtype,
                   std::vector<Index> shape, Index matrix_count, const Gemm& gemm, OperandRole role,
                   const std::function<void(std::ostream&, Index)>& write_matrix) {
  const bool is_indexed = gemm.is_indexed(role);
  if (is_indexed) {
    shape.insert(shape.begin(), gemm.experts);
  } else if (matrix_count > 1) {
    shape.insert(shape.begin(), gemm.batch);
    shape.insert(shape.begin(), gemm.batch2 > 1 ? 1 : 0, gemm.batch2);
  }
  std::error_code ignored_error;  // a failure is reported by the write below
  std::filesystem::create_directories(directory, ignored_error);
  const auto path = std::filesystem::path(directory) / fmt::format("{}.npy", name);
  std::ofstream file(path, std::ios::binary);
  file << make_npy_header(dtype, shape);
  const BatchBroadcast sharing = get_geometry(gemm, role).broadcast;
  for (Index product = 0;
       product < (matrix_count == 1 || is_indexed ? matrix_count : gemm.get_product_count());
       ++product) {
    write_matrix(file, matrix_count == 1 ? 0 : sharing.get_matrix_index(product));
  }
  if (!file.flush()) {
    throw InputError(
        fmt::format("cannot write {}: {}", quote_text(path.string()), std::strerror(errno)));
  }
}

void save_blocks(const std::string& directory, const GemmWorkload& workload, OperandRole role) {
  const OperandGeometry geometry = get_geometry(workload.logical_call, role);
  const std::vector<std::byte> bytes =
      workload.buffers[workload.logical_call.buffers[role]].load_bytes(geometry);
  const Index line = to_byte_count(geometry.format, geometry.get_line_length());
  const Index size = geometry.get_line_count() * line;
  save_matrices(directory, fmt::format("raw_{}", to_string(role)), "|u1",
                {geometry.get_line_count(), line}, geometry.matrix_count, workload.logical_call,
                role, [&](std::ostream& file, Index matrix) {
                  file.write(reinterpret_cast<const char*>(bytes.data()) + matrix * size, size);
                });
}

}  // namespace

void save_npy(const std::string& directory, std::string_view name, const DenseMatrix& matrix,
              const Gemm& gemm, OperandRole role) {
  const bool complex = is_complex(gemm.type);
  const auto write_matrix = [&](std::ostream& file, Index matrix_index) {
    for (Index row = 0; row < matrix.rows; ++row) {
      for (Index column = 0; column < matrix.columns; ++column) {
        const Complex value = matrix.at(matrix.get_index(matrix_index, row, column));
        file.write(reinterpret_cast<const char*>(&value), complex ? sizeof value : sizeof(double));
      }
    }
  };
  save_matrices(directory, name, complex ? "<c16" : "<f8", {matrix.rows, matrix.columns},
                matrix.matrix_count, gemm, role, write_matrix);
}

void save_operands(const std::string& directory, const GemmWorkload& workload) {
  const Gemm& gemm = workload.logical_call;
  const OperandScaling& scaling = workload.scaling;
  for (const OperandRole role : gemm.get_roles()) {
    save_npy(directory, to_string(role),
             scaling.scale_operand(role, workload.values.get_operand(role)), gemm, role);
    if (has_blocks(gemm.type.get_format(role)) || is_fp8(gemm.type.get_format(role))) {
      save_blocks(directory, workload, role);
    }
  }
  if (const std::span ids = workload.values.expert_ids; !ids.empty()) {
    save_matrices(directory, kExpertIdsName, "<i4", {}, std::ssize(ids), gemm, OperandRole::c,
                  [&](std::ostream& file, Index product) {
                    file.write(reinterpret_cast<const char*>(&ids[product]), sizeof ids[product]);
                  });
  }
  save_npy(directory, "expected",
           scaling.scale_operand(OperandRole::c, compute_reference(workload.values)), gemm,
           OperandRole::c);
}

}  // namespace gemmcheck
