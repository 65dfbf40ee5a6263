#include "case/validate.hpp"

#include <fmt/core.h>

#include <cmath>

#include "case/directed_data.hpp"
#include "case/exactness.hpp"
#include "case/field_id.hpp"
#include "case/geometry.hpp"
#include "case/literals.hpp"
#include "formats/blocks/definition.hpp"

namespace gemmcheck {
namespace {

std::optional<ValidationError> validate_operand(const Case& test_case, OperandRole role) {
  const OperandGeometry operand_geometry = get_geometry(test_case, role);
  const OperandStorage& operand = operand_geometry.operand;
  const auto make_field_name = [&](const char* prefix) {
    return fmt::format("{}{}", prefix, to_string(role));
  };
  if (operand.ld < operand_geometry.get_min_ld()) {
    return ValidationError{
        make_field_name("ld"),
        fmt::format("{} is {}, below the minimum of {} for m = {}, n = {}, k = {}; "
                    "write +N for N above the minimum",
                    make_field_name("ld"), operand.ld, operand_geometry.get_min_ld(), test_case.m,
                    test_case.n, test_case.k)};
  }
  if (const Index block_length = get_format_info(operand_geometry.format).block_length;
      block_length > 1) {
    if (operand_geometry.lines_are_columns != (role == OperandRole::b)) {
      return ValidationError{
          make_field_name("trans"),
          fmt::format("{} is {}, so k must be contiguous in it; that needs {} {} in this layout",
                      get_symbol(role), to_string(operand_geometry.format),
                      make_field_name("trans"), operand.transpose == TransposeMode::n ? "t" : "n")};
    }
    for (const auto& [name, value] : {std::pair{std::string("k"), test_case.k},
                                      {make_field_name("ld"), operand.ld},
                                      {make_field_name("off"), operand.offset},
                                      {make_field_name("stride"), operand.stride},
                                      {make_field_name("stride") + "2", operand.stride2}}) {
      if (value % block_length != 0) {
        return ValidationError{
            name, fmt::format("{} is {}; {} is {}, so it must be a multiple of {}", name, value,
                              get_symbol(role), to_string(operand_geometry.format), block_length)};
      }
    }
  }
  const double length = to_double(operand.offset) +
                        to_double(operand.ld) * to_double(operand_geometry.get_line_count()) +
                        to_double(operand.stride) * to_double(operand_geometry.matrix_count1 - 1) +
                        to_double(operand.stride2) * to_double(operand_geometry.matrix_count2 - 1);
  if (length > to_double(kMaxIndex)) {
    return ValidationError{
        make_field_name("ld"),
        fmt::format("{} would span {:.3g} elements; the limit is 2^48", get_symbol(role), length)};
  }
  if (role != OperandRole::c || operand_geometry.has_disjoint_matrices()) {
    return std::nullopt;
  }
  if (test_case.batch > 1 && operand.stride < operand_geometry.get_span() &&
      !operand_geometry.is_interleaved()) {
    return ValidationError{
        "stridec",
        fmt::format("stridec is {}, so the results of the batch may overlap; it must be at least "
                    "{}, or at least {} with an ldc that holds one line of each product",
                    operand.stride, operand_geometry.get_span(),
                    operand_geometry.get_line_length())};
  }
  return ValidationError{
      "stridec2",
      fmt::format(
          "stridec2 is {}, so the results of the batch may overlap; of ldc, stridec and stridec2, "
          "each must be at least the extent that the smaller ones cover, as stridec2 = {} is",
          operand.stride2, operand_geometry.get_packed_stride2())};
}

std::optional<ValidationError> validate_batch(const Case& test_case) {
  for (const FieldId count : kBatchCounts) {
    if (get_variable_value(test_case, count) < 1) {
      return ValidationError{std::string(to_string(count)),
                             fmt::format("{} is 0; it must be at least 1", to_string(count))};
    }
  }
  for (const auto& [share, count] :
       {std::pair{FieldId::share, FieldId::batch}, {FieldId::share2, FieldId::batch2}}) {
    if (get_variable_value(test_case, share) > 1 &&
        get_variable_value(test_case, count) % get_variable_value(test_case, share) != 0) {
      return ValidationError{std::string(to_string(share)),
                             fmt::format("{} is {}; it must divide {}, which is {}",
                                         to_string(share), get_variable_value(test_case, share),
                                         to_string(count), get_variable_value(test_case, count))};
    }
  }
  if (test_case.get_product_count() > kMaxIndex) {
    return ValidationError{"batch2",
                           fmt::format("batch = {} times batch2 = {} exceeds the limit of 2^48",
                                       test_case.batch, test_case.batch2)};
  }
  return std::nullopt;
}

// The experts that no product uses hold poison, so they must not overlap anything.
std::optional<ValidationError> validate_experts(const Case& test_case) {
  for (const auto& [field, default_value] :
       {std::pair{FieldId::share, 1}, {FieldId::share2, 1}, {FieldId::stridea2, 0}}) {
    if (const Index value = get_variable_value(test_case, field); value != default_value) {
      return ValidationError{
          std::string(to_string(field)),
          fmt::format("{} is {}; with experts, the ids select the matrix of A, so it must be {}",
                      to_string(field), value, default_value)};
    }
  }
  const OperandGeometry a = get_geometry(test_case, OperandRole::a);
  if (!a.has_disjoint_matrices()) {
    return ValidationError{
        "stridea",
        fmt::format("stridea is {}, so the {} experts may overlap; it must be at least {}, or at "
                    "least {} with an lda that holds one line of each expert",
                    test_case.a.stride, test_case.experts, a.get_span(), a.get_line_length())};
  }
  if (test_case.placement == MemoryPlacement::aliased ||
      test_case.placement == MemoryPlacement::blocks) {
    return ValidationError{
        "placement", fmt::format("placement is {}, but B must not overlap the experts; use shared",
                                 to_string(test_case.placement))};
  }
  return std::nullopt;
}

std::optional<ValidationError> validate_scalar(GemmType type, const char* field, Scalar scalar) {
  if (scalar.im != 0 && !is_complex(type)) {
    return ValidationError{
        field, fmt::format("{} is {}, but only types c and z have an imaginary part", field,
                           format_scalar(scalar))};
  }
  if (is_integer(type.c_format) && scalar.re != std::trunc(scalar.re)) {
    return ValidationError{field, fmt::format("{} is {}; for an integer C it must be an integer",
                                              field, format_scalar(scalar))};
  }
  const PrecisionTraits limits = get_precision(type.get_scalar_format());
  for (const double part : {std::abs(scalar.re), std::abs(scalar.im)}) {
    if (part != 0 && (part < limits.min_normal || part > limits.max_value)) {
      return ValidationError{
          field, fmt::format("{} is {}; in this type it must be 0, or from {:.3g} to {:.5g} in "
                             "magnitude",
                             field, format_scalar(scalar), limits.min_normal, limits.max_value)};
    }
  }
  return std::nullopt;
}

std::optional<ValidationError> validate_data(const Case& test_case) {
  if (is_directed(test_case.data)) {
    return validate_directed_data(test_case).transform(
        [](const std::string& reason) { return ValidationError{"data", reason}; });
  }
  if (test_case.data == DataKind::wide && has_blocks(test_case.type)) {
    return ValidationError{"data",
                           "data is wide, which a block format cannot represent; use codes data"};
  }
  if (test_case.data == DataKind::codes && !has_blocks(test_case.type)) {
    return ValidationError{"data", "codes data needs a block format, such as q4_0"};
  }
  const bool has_byte_generated_input = is_generated_as_bytes(test_case.type.a_format) ||
                                        is_generated_as_bytes(test_case.type.b_format);
  if (test_case.data == DataKind::one_sign && has_byte_generated_input) {
    return ValidationError{
        "data",
        "data is one-sign, which blocks generated as bytes cannot represent; use codes data"};
  }
  if (test_case.data == DataKind::peaks &&
      (!is_floating(test_case.type.b_format) || is_fp8(test_case.type.b_format) ||
       is_complex(test_case.type))) {
    return ValidationError{"data", "peaks data needs a real floating-point B of 16 or more bits"};
  }
  if (const ElementFormat sparse_format =
          test_case.type.get_format(get_sparse_input(test_case, test_case.data));
      is_sparse(test_case.data) && is_generated_as_bytes(sparse_format) &&
      !get_format_info(sparse_format).block_format->can_represent_zeros()) {
    return ValidationError{"data", "sparse data needs an A or a B that can represent zeros"};
  }
  if (test_case.scale == ScaleMode::subnormal && !find_subnormal_input(test_case)) {
    return ValidationError{"scale",
                           "subnormal data needs halves, as elements or as block scales, and a "
                           "non-integer A or B that is not an 8-bit float"};
  }
  if (test_case.data != DataKind::real && !find_exact_magnitude(test_case, test_case.data)) {
    return ValidationError{
        "data", fmt::format("{} data is infeasible with k = {}, alpha = {} and beta = "
                            "{}: sums would round in this type; use real or sparse data",
                            to_string(test_case.data), test_case.k, format_scalar(test_case.alpha),
                            format_scalar(test_case.beta))};
  }
  if (test_case.scale != ScaleMode::none && !compute_exact_range(test_case)) {
    return ValidationError{"scale", "only data that gives an exact result can be scaled"};
  }
  if ((is_sparse(test_case.data) || test_case.data == DataKind::wide ||
       test_case.scale != ScaleMode::none) &&
      has_overlapping_inputs(test_case)) {
    return ValidationError{"data", "inputs that overlap cannot hold sparse, wide or scaled data"};
  }
  if (is_integer(test_case.type.c_format)) {
    return compute_exact_range(test_case)
               ? std::nullopt
               : std::optional(ValidationError{"data",
                                               "an integer C needs exact or sparse data, "
                                               "and scalars with which it cannot overflow"});
  }
  // The factor of 2 leaves headroom for rounding.
  Gemm dense_gemm = test_case;
  dense_gemm.k = compute_term_count(test_case, test_case);
  if ((test_case.data == DataKind::real || is_sparse(test_case.data)) &&
      2 * compute_result_bound(dense_gemm, compute_magnitudes(test_case)) >
          get_precision(test_case.type.c_format).max_value) {
    return ValidationError{
        "alpha",
        fmt::format("with k = {}, alpha = {} and beta = {} the result could "
                    "overflow this type; use smaller values",
                    test_case.k, format_scalar(test_case.alpha), format_scalar(test_case.beta))};
  }
  return std::nullopt;
}

std::optional<ValidationError> validate_placement(const Case& test_case) {
  for (const OperandRole role : kMatrices) {
    if (is_in_buffer_of_a(test_case.placement, role) &&
        test_case.type.get_format(role) != test_case.type.a_format) {
      return ValidationError{"placement", "only operands of one format can share a buffer"};
    }
    if (test_case.placement == MemoryPlacement::blocks && role != OperandRole::c &&
        !are_disjoint(get_geometry(test_case, role), get_geometry(test_case, OperandRole::c))) {
      return ValidationError{
          "offc", fmt::format("C may overlap {}; as blocks of one matrix, one must end "
                              "before the other starts, or they must have the same ld and "
                              "occupy different ranges of it",
                              get_symbol(role))};
    }
  }
  return std::nullopt;
}

std::optional<ValidationError> validate_scenario(const Case& test_case) {
  if (must_be_rejected(test_case.scenario) && !test_case.reads_inputs()) {
    return ValidationError{"scenario", "a short-* scenario needs m, n, k and alpha other than 0"};
  }
  if (has_undersized_buffer(test_case.scenario) &&
      (is_in_buffer_of_a(test_case.placement, OperandRole::b) ||
       get_geometry(test_case, get_undersized_argument(test_case.scenario)->role)
               .get_buffer_length() <
           2 * get_format_info(
                   test_case.type.get_format(get_undersized_argument(test_case.scenario)->role))
                   .block_length)) {
    return ValidationError{
        "scenario",
        "a short-a, short-b or short-c scenario needs a separate buffer of at least two elements"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<ValidationError> validate_case(const Case& test_case) {
  if (auto validation_error = validate_batch(test_case)) {
    return validation_error;
  }
  for (const OperandRole role : kMatrices) {
    if (auto validation_error = validate_operand(test_case, role)) {
      return validation_error;
    }
  }
  if (auto validation_error = test_case.experts > 0 ? validate_experts(test_case) : std::nullopt) {
    return validation_error;
  }
  if (auto validation_error = validate_scalar(test_case.type, "alpha", test_case.alpha)) {
    return validation_error;
  }
  if (auto validation_error = validate_scalar(test_case.type, "beta", test_case.beta)) {
    return validation_error;
  }
  if (test_case.activation != ActivationFunction::none && is_complex(test_case.type)) {
    return ValidationError{"activation", "an activation needs a real type"};
  }
  if (auto validation_error = validate_placement(test_case)) {
    return validation_error;
  }
  if (auto validation_error = validate_data(test_case)) {
    return validation_error;
  }
  return validate_scenario(test_case);
}

}  // namespace gemmcheck
