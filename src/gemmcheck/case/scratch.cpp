#include "case/scratch.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "case/geometry.hpp"
#include "formats/blocks/definition.hpp"

namespace gemmcheck {

std::optional<OperandRole> find_operand(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      kMatricesAndBias, [&](OperandRole role) { return boost::iequals(name, to_string(role)); });
  return found == kMatricesAndBias.end() ? std::nullopt : std::optional(*found);
}

ScratchSpec make_expert_ids_spec() {
  return {.name = std::string(kExpertIdsName),
          .pixel = PixelFormat::none,
          .backing_name = std::string(to_string(FieldId::experts))};
}

std::optional<OperandRole> ScratchSpec::get_operand_role() const {
  return find_operand(std::string_view(backing_name).substr(0, backing_name.find('.')));
}

const BlockField& ScratchSpec::get_block_field(GemmType type) const {
  return *std::ranges::find(
      get_format_info(type.get_format(get_operand_role().value())).block_format->get_fields(),
      name.substr(backing_name.size() + 1), &BlockField::name);
}

double ScratchSpec::get_byte_count(const Gemm& gemm) const {
  if (is_expert_ids()) {
    return sizeof(std::int32_t) * to_double(gemm.get_product_count());
  }
  if (is_plane()) {
    const OperandGeometry operand_geometry = get_geometry(gemm, get_operand_role().value());
    const Index block_count = operand_geometry.get_buffer_length() /
                              get_format_info(operand_geometry.format).block_length;
    return to_double(block_count) * to_double(get_block_field(gemm.type).get_byte_count());
  }
  if (is_view()) {
    return 0;
  }
  double size = to_double(get_pixel_bytes(pixel));
  for (const Expression* dimension : {&width, &height}) {
    const Index length = dimension->evaluate_integer(gemm);
    if (length < 0) {
      throw dimension->get_location().make_error(
          fmt::format("the size of {} is {} for m = {}, n = {}, k = {}; it must be 0 or more", name,
                      length, gemm.m, gemm.n, gemm.k));
    }
    size *= to_double(std::max<Index>(length, 1));  // since OpenCL has no empty memory
  }
  return size;
}

}  // namespace gemmcheck
