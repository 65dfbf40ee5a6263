// PTX's moves, conversions and arithmetic. A register's bits above its type's are unspecified.
#include <compare>

#include "instructions/ptx_decoder.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

using SourceValues = std::array<std::uint64_t, 4>;
using ValueFunction = std::function<std::uint64_t(const SourceValues&)>;

// An instruction whose first operand is a function of the `source_count` others.
LaneOperation make_scalar_operation(const PtxStatement& statement, std::size_t source_count,
                                    ValueFunction compute_value) {
  statement.require_operand_count(source_count + 1);
  std::array<RegisterIndex, 4> sources{};
  for (std::size_t index = 0; index < source_count; ++index) {
    sources[index] = statement.get_scalar(index + 1);
  }
  return [destination = statement.get_scalar(0), sources,
          compute = std::move(compute_value)](LaneState& lane) {
    auto& registers = lane.registers;
    registers[destination] = compute({registers[sources[0]], registers[sources[1]],
                                      registers[sources[2]], registers[sources[3]]});
  };
}

// Either operand may be a vector, whose first register has the low bits.
LaneOperation decode_move(PtxStatement& statement, std::string_view) {
  const int bit_count = statement.take_type().bit_count;
  statement.require_operand_count(2);
  const auto get_parts = [&](std::size_t index) {
    return statement.get_vector(index, statement.get_operand(index).registers.size());
  };
  return [bit_count, destinations = get_parts(0), sources = get_parts(1)](LaneState& lane) {
    const std::size_t source_bits = std::max<std::size_t>(bit_count / sources.size(), 1);
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      value |= (lane.registers[sources[index]] & UINT64_MAX >> (64 - source_bits))
               << (index * source_bits % 64);
    }
    for (std::size_t index = 0; index < destinations.size(); ++index) {
      lane.registers[destinations[index]] = value >> (index * bit_count / destinations.size());
    }
  };
}

// A pointer is the same in every state space.
LaneOperation decode_address_conversion(PtxStatement& statement, std::string_view opcode) {
  statement.take_flag("to");
  statement.require_modifier("global shared shared::cta");
  return decode_move(statement, opcode);
}

RoundingMode get_rounding_mode(std::string_view modifier) {
  using enum RoundingMode;
  return modifier == "rna"            ? nearest_away
         : modifier.starts_with("rz") ? toward_zero
         : modifier.starts_with("rm") ? down
         : modifier.starts_with("rp") ? up
                                      : nearest_even;
}

struct ElementConversion {
  const ElementType *source, *destination;
  RoundingMode mode;
  bool rounds_to_integer, saturates;

  std::uint64_t convert_element(std::uint64_t bits) const {
    if (!source->is_float() && !destination->is_float() && !saturates) {
      return extend_bits(extend_bits(bits, *source), *destination);
    }
    double value = decode_element(bits, *source);
    if (rounds_to_integer && std::abs(value) < 0x1p51) {
      value = round_to_multiple(value, 1, mode);
    }
    if (destination->is_float()) {
      const double limit = destination->get_max_finite();
      return encode_element(
          round_to_type(saturates ? std::clamp(value, -limit, limit) : value, *destination, mode),
          *destination);
    }
    const auto max_value = static_cast<double>(destination->get_mask() >> destination->is_signed());
    const double min_value = destination->is_signed() ? -max_value - 1 : 0;
    return static_cast<std::int64_t>(std::isnan(value) ? 0
                                                       : std::clamp(value, min_value, max_value));
  }
};

// With two sources, the first gives the upper element of the result.
LaneOperation decode_conversion(PtxStatement& statement, std::string_view) {
  const PackedType destination = statement.take_packed_type(),
                   source = statement.take_packed_type();
  const std::string rounding = statement.take_modifier("rn rna rz rm rp rni rzi rmi rpi");
  const ElementConversion conversion{
      source.element, destination.element, get_rounding_mode(rounding), rounding.ends_with('i'),
      statement.take_flag(destination.element->is_float() ? "satfinite" : "sat")};
  const auto is_long = [](const ElementType* type) {
    return !type->is_float() && type->bit_count == 64;
  };
  if ((is_long(source.element) || is_long(destination.element)) &&
      (source.element->is_float() || destination.element->is_float() || conversion.saturates)) {
    statement.reject_instruction();
  }
  const bool has_two_sources = destination.element_count > source.element_count;
  return make_scalar_operation(
      statement, has_two_sources ? 2 : 1, [=](const SourceValues& values) -> std::uint64_t {
        if (destination.element_count == 1) {
          return conversion.convert_element(values[0]);
        }
        const int source_shift = has_two_sources ? 0 : source.element->bit_count;
        return conversion.convert_element(values[0] >> source_shift)
                   << destination.element->bit_count |
               conversion.convert_element(values[has_two_sources ? 1 : 0]);
      });
}

// The product of two narrower floats is exact in a double. The sum is rounded to odd, so that
// rounding it again is correct.
double add_product(double left, double right, double addend, const ElementType& type) {
  if (type.bit_count == 64) {
    return std::fma(left, right, addend);
  }
  const double product = left * right, sum = product + addend;
  const double error = (product - (sum - (sum - product))) + (addend - (sum - product));
  const bool is_even = (std::bit_cast<std::uint64_t>(sum) & 1) == 0;
  return round_to_type(std::isfinite(sum) && error != 0 && is_even
                           ? std::nextafter(sum, std::copysign(HUGE_VAL, error))
                           : sum,
                       type, RoundingMode::nearest_even);
}

LaneOperation decode_float_arithmetic(PtxStatement& statement, std::string_view opcode,
                                      PackedType packed_type) {
  statement.take_flag("rn");
  const bool is_product = opcode == "mul", is_fused = opcode == "fma" || opcode == "mad";
  const double sign = opcode == "sub" ? -1 : 1;
  return make_scalar_operation(statement, is_fused ? 3 : 2, [=](const SourceValues& values) {
    const ElementType& type = *packed_type.element;
    std::uint64_t result = 0;
    for (int index = 0; index < packed_type.element_count; ++index) {
      const int shift = index * type.bit_count;
      const double first = decode_element(values[0] >> shift, type);
      const double second = decode_element(values[1] >> shift, type);
      const double third = is_fused ? decode_element(values[2] >> shift, type) : -0.0;
      result |= encode_element(is_product || is_fused ? add_product(first, second, third, type)
                                                      : add_product(second, sign, first, type),
                               type)
                << shift;
    }
    return result;
  });
}

LaneOperation decode_arithmetic(PtxStatement& statement, std::string_view opcode) {
  const PackedType packed_type = statement.take_packed_type();
  const ElementType& type = *packed_type.element;
  if (type.is_float()) {
    return decode_float_arithmetic(statement, opcode, packed_type);
  }
  if (packed_type.element_count != 1 || opcode == "fma") {
    statement.reject_instruction();
  }
  if (opcode == "add" || opcode == "sub") {
    return make_scalar_operation(statement, 2, [&type, negates = opcode == "sub"](const auto& v) {
      return extend_bits(negates ? v[0] - v[1] : v[0] + v[1], type);
    });
  }
  const std::string part = statement.require_modifier(type.bit_count == 64 ? "lo" : "lo hi wide");
  const bool has_addend = opcode == "mad";
  return make_scalar_operation(
      statement, has_addend ? 3 : 2,
      [&type, has_addend, shift = part == "hi" ? type.bit_count : 0,
       is_wide = part == "wide"](const SourceValues& values) {
        const std::uint64_t result =
            (extend_bits(values[0], type) * extend_bits(values[1], type) >> shift) +
            (has_addend ? values[2] : 0);
        return is_wide ? result : extend_bits(result, type);
      });
}

// Reads `length` bits from bit `start`. A signed field is extended with its last bit in the value.
std::uint64_t extract_field(const SourceValues& values, const ElementType& type) {
  const std::uint64_t value = extend_bits(values[0], type);
  const int start = static_cast<int>(values[1] & 0xFF), length = static_cast<int>(values[2] & 0xFF);
  const int end = std::min(start + length, type.bit_count);
  if (length == 0 || (start >= end && !type.is_signed())) {
    return 0;
  }
  const int first = std::min(start, end - 1);
  return extend_bits(value >> first, {"", type.kind, end - first});
}

// Each nibble of the selector picks a byte of the two sources, or replicates its sign bit.
std::uint64_t permute_bytes(const SourceValues& values, const ElementType&) {
  const std::uint64_t bytes = values[1] << 32 | (values[0] & UINT32_MAX);
  std::uint64_t result = 0;
  for (int index = 0; index < 4; ++index) {
    const std::uint64_t selector = values[2] >> 4 * index,
                        byte = bytes >> 8 * (selector & 7) & 0xFF;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * index;
  }
  return result;
}

// The last source is the truth table, indexed by the bits of the others.
std::uint64_t apply_truth_table(const SourceValues& values, const ElementType&) {
  std::uint64_t result = 0;
  for (int row = 0; row < 8; ++row) {
    const auto match_bit = [&](int index) {
      return (row >> (2 - index) & 1) != 0 ? values[index] : ~values[index];
    };
    result |= (values[3] >> row & 1) != 0 ? match_bit(0) & match_bit(1) & match_bit(2) : 0;
  }
  return result;
}

std::uint64_t shift_right(const SourceValues& values, const ElementType& type) {
  return extract_field({values[0], std::min<std::uint32_t>(values[1], 0xFF), 0xFF}, type);
}

struct BitOperation {
  std::string_view opcode;
  std::size_t source_count;
  std::uint64_t (*compute_bits)(const SourceValues& values, const ElementType& type);
};

constexpr BitOperation kBitOperations[] = {
    {"and", 2, [](const SourceValues& v, const ElementType&) { return v[0] & v[1]; }},
    {"or", 2, [](const SourceValues& v, const ElementType&) { return v[0] | v[1]; }},
    {"xor", 2, [](const SourceValues& v, const ElementType&) { return v[0] ^ v[1]; }},
    {"not", 1, [](const SourceValues& v, const ElementType&) { return ~v[0]; }},
    {"selp", 3, [](const SourceValues& v, const ElementType&) { return v[(~v[2] & 1)]; }},
    {"shl", 2,
     [](const SourceValues& v, const ElementType&) {
       return (v[1] & UINT32_MAX) < 64 ? v[0] << (v[1] & 63) : 0;
     }},
    {"shr", 2, shift_right},
    {"bfe", 3, extract_field},
    {"prmt", 3, permute_bytes},
    {"lop3", 4, apply_truth_table}};

LaneOperation decode_bit_operation(PtxStatement& statement, std::string_view opcode) {
  const BitOperation& operation = *std::ranges::find(kBitOperations, opcode, &BitOperation::opcode);
  return make_scalar_operation(statement, operation.source_count,
                               [&operation, &type = statement.take_type()](const auto& values) {
                                 return extend_bits(operation.compute_bits(values, type), type);
                               });
}

// The modifiers that end in `u` are also true for a NaN.
LaneOperation decode_comparison(PtxStatement& statement, std::string_view) {
  const ElementType& type = statement.take_type();
  const std::string relation =
      statement.require_modifier(type.is_float() ? "eq ne lt le gt ge equ neu ltu leu gtu geu"
                                                 : "eq ne lt le gt ge lo ls hi hs");
  const std::string ordered = relation.substr(0, 2);
  const bool if_less = has_word("ne lt le lo ls", ordered),
             if_equal = has_word("eq le ge ls hs", ordered);
  const bool if_greater = has_word("ne gt ge hi hs", ordered), if_nan = relation.ends_with('u');
  return make_scalar_operation(statement, 2, [=, &type](const SourceValues& values) {
    const std::uint64_t left = extend_bits(values[0], type), right = extend_bits(values[1], type);
    const std::partial_ordering order =
        type.is_float()    ? decode_element(left, type) <=> decode_element(right, type)
        : type.is_signed() ? static_cast<std::int64_t>(left) <=> static_cast<std::int64_t>(right)
                           : left <=> right;
    return std::is_lt(order)   ? if_less
           : std::is_gt(order) ? if_greater
           : std::is_eq(order) ? if_equal
                               : if_nan;
  });
}

// dp4a multiplies four pairs of bytes. dp2a multiplies two 16-bit elements by two of the bytes.
LaneOperation decode_dot_product(PtxStatement& statement, std::string_view opcode) {
  const int term_count = opcode == "dp4a" ? 4 : 2;
  const int first_bit = term_count == 2 && statement.require_modifier("lo hi") == "hi" ? 16 : 0;
  const ElementType left{"", statement.take_type().kind, 32 / term_count};
  const ElementType right{"", statement.take_type().kind, 8};
  return make_scalar_operation(statement, 3, [=](const SourceValues& values) {
    std::uint64_t sum = values[2];
    for (int term = 0; term < term_count; ++term) {
      sum += extend_bits(values[0] >> term * left.bit_count, left) *
             extend_bits(values[1] >> (first_bit + term * 8), right);
    }
    return sum & UINT32_MAX;
  });
}

constexpr PtxOpcode kArithmeticOpcodes[] = {
    {"mov", decode_move},
    {"cvta", decode_address_conversion},
    {"cvt", decode_conversion},
    {"add sub mul mad fma", decode_arithmetic},
    {"and or xor not selp shl shr bfe prmt lop3", decode_bit_operation},
    {"setp", decode_comparison},
    {"dp4a dp2a", decode_dot_product}};

}  // namespace

std::span<const PtxOpcode> get_arithmetic_opcodes() {
  return kArithmeticOpcodes;
}

}  // namespace clstrict
