#include "formats/blocks/evaluation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "expression/evaluator.hpp"
#include "expression/parser.hpp"

namespace gemmcheck {
namespace {

constexpr int kE8m0Bias = 127;

constexpr Index get_byte_width(FieldType type) {
  using enum FieldType;
  return type == e8m0 || type == u8 || type == i8  ? 1
         : type == s || type == u32 || type == i32 ? 4
                                                   : 2;
}

template <typename Storage>
Index load_integer(const std::byte* source) {
  Storage stored;
  std::memcpy(&stored, source, sizeof stored);
  return stored;  // NOLINT(bugprone-signed-char-misuse): an i8 is a number
}

// An error matters only if the result depends on it, and not in the unselected branch of ?:. So
// an error propagates as a sentinel value: kFirstErrorCode plus the index of the failed node.
constexpr Index kFirstErrorCode = std::numeric_limits<Index>::min();

constexpr bool is_error_code(Index value) {
  return value < kFirstErrorCode + Index{kMaxExpressionNodes};
}

}  // namespace

Index BlockField::get_byte_count() const {
  return count * get_byte_width(type);
}

ElementFormat BlockField::get_format() const {
  return type == FieldType::h      ? ElementFormat::h
         : type == FieldType::bf16 ? ElementFormat::bf16
         : type == FieldType::s    ? ElementFormat::s
                                   : ElementFormat::i8;
}

Index BlockField::get_code(const std::byte* block, Index index) const {
  const std::byte* const source = block + offset + index * get_byte_width(type);
  switch (type) {
    case FieldType::i8: return load_integer<std::int8_t>(source);
    case FieldType::u16: return load_integer<std::uint16_t>(source);
    case FieldType::i16: return load_integer<std::int16_t>(source);
    case FieldType::u32: return load_integer<std::uint32_t>(source);
    case FieldType::i32: return load_integer<std::int32_t>(source);
    default: return load_integer<std::uint8_t>(source);
  }
}

void BlockField::set_code(std::byte* block, Index index, Index code) const {
  std::memcpy(block + offset + index * get_byte_width(type), &code, get_byte_width(type));
}

double BlockField::get_scale(const std::byte* block, Index index) const {
  if (type == FieldType::e8m0) {
    const auto exponent = static_cast<int>(get_code(block, index));
    return exponent == UINT8_MAX ? std::nan("") : std::ldexp(1.0, exponent - kE8m0Bias);
  }
  double value = 0;
  load_values(get_format(), block + offset + index * get_byte_width(type), {&value, 1});
  return value;
}

void BlockField::set_scale(std::byte* block, Index index, double scale) const {
  std::byte* const destination = block + offset + index * get_byte_width(type);
  if (type == FieldType::e8m0) {
    *destination =
        static_cast<std::byte>(std::clamp(std::ilogb(scale), -kE8m0Bias, kE8m0Bias) + kE8m0Bias);
  } else {
    store_values(get_format(), {&scale, 1}, destination);
  }
}

// The evaluation of all nodes for one block.
class BlockEvaluator::EvaluationPass {
 public:
  // A real value, and a bound on its magnitude without cancellation.
  struct BoundedReal {
    double value;
    double magnitude_bound;
  };

  EvaluationPass(const BlockEvaluator& evaluator, const std::byte* block,
                 const SourceLocation* location)
      : evaluator_(evaluator), block_(block), location_(location) {
    codes_.resize(std::max(codes_.size(), evaluator.nodes_.size() * evaluator.element_count_));
    reals_.resize(codes_.size());
  }

  const Index* get_codes(std::size_t node) const {
    return evaluator_.constant_rows_[node].empty() ? &codes_[node * evaluator_.element_count_]
                                                   : evaluator_.constant_rows_[node].data();
  }

  BoundedReal get_bounded_real(std::size_t node, Index i) const {
    if (evaluator_.nodes_[node].is_scaled) {
      return reals_[node * evaluator_.element_count_ + i];
    }
    const Index code = get_codes(node)[i];
    return is_error_code(code) ? handle_error(code, i)
                               : BoundedReal{to_double(code), std::abs(to_double(code))};
  }

  void evaluate_codes(std::size_t node_index) {
    using enum ExpressionOperation;
    const ExpressionNode& node = evaluator_.nodes_[node_index];
    const auto [first, second, third] = node.operands;
    const Index* const x = get_codes(first);
    const Index* const y = get_codes(second);
    const Index* const z = get_codes(third);
    const Index error_code = kFirstErrorCode + static_cast<Index>(node_index);
    const auto fill_row = [&](auto value) {
      Index* const out = &codes_[node_index * evaluator_.element_count_];
      for (Index i = 0; i < evaluator_.element_count_; ++i) {
        out[i] = value(i);
      }
    };
    const auto map_first_operand = [&](auto value) {
      fill_row([&](Index i) -> Index { return is_error_code(x[i]) ? x[i] : value(x[i], i); });
    };
    const auto get_truth_value = [&](Index i) -> Index {
      return is_error_code(y[i]) ? y[i] : Index{y[i] != 0};
    };
    switch (node.operation) {
      case integer: return fill_row([&](Index) { return node.integer; });
      case element: return fill_row([](Index i) { return i; });
      case negate: return map_first_operand([](Index operand, Index) { return -operand; });
      case logical_not: return map_first_operand([](Index operand, Index) { return operand == 0; });
      case complement: return map_first_operand([](Index operand, Index) { return ~operand; });
      case logical_and:
        return map_first_operand(
            [&](Index operand, Index i) { return operand != 0 ? get_truth_value(i) : 0; });
      case logical_or:
        return map_first_operand(
            [&](Index operand, Index i) { return operand != 0 ? 1 : get_truth_value(i); });
      case conditional:
        return map_first_operand(
            [&](Index operand, Index i) { return operand != 0 ? y[i] : z[i]; });
      case field:
        return map_first_operand(
            [&, &block_field = evaluator_.fields_[node.integer]](Index index, Index) {
              return index >= 0 && index < block_field.count ? block_field.get_code(block_, index)
                                                             : error_code;
            });
      case pick:
        return map_first_operand([&, table = &evaluator_.nodes_[second]](Index index, Index) {
          return index >= 0 && index < node.integer ? table[index].integer : error_code;
        });
      default:
        return map_first_operand([&](Index operand, Index i) {
          const Index result =
              is_error_code(y[i])
                  ? error_code
                  : apply_binary_operation(node.operation, operand, y[i]).value_or(error_code);
          return is_error_code(y[i]) ? y[i] : is_error_code(result) ? error_code : result;
        });
    }
  }

  void evaluate_reals(std::size_t node_index) {
    using Opcode = ExpressionOperation;
    const ExpressionNode& node = evaluator_.nodes_[node_index];
    BoundedReal* const out = &reals_[node_index * evaluator_.element_count_];
    for (Index i = 0; i < evaluator_.element_count_; ++i) {
      if (node.operation == Opcode::real) {
        out[i] = {node.real, std::abs(node.real)};
      } else if (node.operation == Opcode::field) {
        const Index* const indices = get_codes(node.operands[0]);
        out[i] = i > 0 && indices[i] == indices[i - 1] ? out[i - 1]
                                                       : read_scale(node_index, indices[i], i);
      } else {
        const bool is_unary = node.operation == Opcode::negate;
        const BoundedReal left =
            is_unary ? BoundedReal{0, 0} : get_bounded_real(node.operands[0], i);
        const BoundedReal right = get_bounded_real(node.operands[is_unary ? 0 : 1], i);
        out[i] =
            node.operation == Opcode::multiply
                ? BoundedReal{left.value * right.value,
                              left.magnitude_bound * right.magnitude_bound}
                : BoundedReal{left.value + (node.operation == Opcode::add ? 1 : -1) * right.value,
                              left.magnitude_bound + right.magnitude_bound};
      }
    }
  }

 private:
  BoundedReal read_scale(std::size_t node, Index index, Index i) const {
    const BlockField& field = evaluator_.fields_[evaluator_.nodes_[node].integer];
    if (index < 0 || index >= field.count) {
      return handle_error(is_error_code(index) ? index : kFirstErrorCode + static_cast<Index>(node),
                          i);
    }
    const double value = field.get_scale(block_, index);
    return {value, std::abs(value)};
  }

  BoundedReal handle_error(Index error_code, Index i) const {
    if (location_ == nullptr) {
      return {std::nan(""), std::nan("")};
    }
    const ExpressionNode& node = evaluator_.nodes_[error_code - kFirstErrorCode];
    const bool is_field = node.operation == ExpressionOperation::field;
    throw location_->add_offset(node.operator_offset)
        .make_error(
            is_field || node.operation == ExpressionOperation::pick
                ? fmt::format(
                      "for i = {} the index can be {}; it must be from 0 to {}", i,
                      get_codes(node.operands[0])[i],
                      (is_field ? evaluator_.fields_[node.integer].count : node.integer) - 1)
                : fmt::format(
                      "for i = {}: {}", i,
                      describe_arithmetic_error(node.operation, get_codes(node.operands[1])[i])));
  }

  const BlockEvaluator& evaluator_;
  const std::byte* block_;
  const SourceLocation* location_;
  // One row per node. The buffers are reused across blocks and formats.
  std::vector<Index>& codes_ = get_thread_buffer<Index>();
  std::vector<BoundedReal>& reals_ = get_thread_buffer<BoundedReal>();

  template <typename Element>
  static std::vector<Element>& get_thread_buffer() {
    thread_local std::vector<Element> rows;
    return rows;
  }
};

BlockEvaluator::BlockEvaluator(std::vector<ExpressionNode> nodes, std::vector<BlockField> fields,
                               Index element_count)
    : nodes_(std::move(nodes)),
      fields_(std::move(fields)),
      element_count_(element_count),
      constant_rows_(nodes_.size()) {
  using enum ExpressionOperation;
  EvaluationPass pass(*this, nullptr, nullptr);
  for (std::size_t node_index = 0; node_index < nodes_.size(); ++node_index) {
    const ExpressionNode& node = nodes_[node_index];
    const ExpressionOperation operation = node.operation;
    const std::size_t operand_count =
        operation == integer || operation == element                                 ? 0
        : operation == negate || operation == logical_not || operation == complement ? 1
        : operation == conditional                                                   ? 3
                                                                                     : 2;
    if (!node.is_scaled && operation != field &&
        std::ranges::none_of(
            std::span(node.operands).first(operand_count),
            [&](std::size_t operand) { return constant_rows_[operand].empty(); })) {
      pass.evaluate_codes(node_index);
      const Index* const values = pass.get_codes(node_index);
      constant_rows_[node_index].assign(values, values + element_count_);
    }
  }
}

double BlockEvaluator::evaluate_block(const std::byte* block, std::span<double> values,
                                      const SourceLocation* location) const {
  EvaluationPass pass(*this, block, location);
  for (std::size_t node_index = 0; node_index < nodes_.size(); ++node_index) {
    if (nodes_[node_index].is_scaled) {
      pass.evaluate_reals(node_index);
    } else if (constant_rows_[node_index].empty()) {
      pass.evaluate_codes(node_index);
    }
  }
  double magnitude_bound = 0;
  for (Index i = 0; i < element_count_; ++i) {
    const EvaluationPass::BoundedReal element = pass.get_bounded_real(nodes_.size() - 1, i);
    values[i] = element.value;
    magnitude_bound = std::isnan(element.magnitude_bound)
                          ? HUGE_VAL
                          : std::max(magnitude_bound, element.magnitude_bound);
  }
  return magnitude_bound;
}

}  // namespace gemmcheck
