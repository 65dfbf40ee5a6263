#include "plan/scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// A complete SHORT tier has over 1000 distinct shapes.
constexpr std::size_t kMaxCountedShapes = 200;
constexpr std::size_t kMaxListedConditions = 8;

// Returns an ld relative to its minimum, a stride relative to packed, and other fields unchanged.
FieldValue get_normalized_value(const FieldDescriptor& field, const Case& test_case) {
  const FieldValue value = field.get(test_case);
  return !field.get_padding_base
             ? value
             : RelativePadding{field.is_default(test_case)
                                   ? 0
                                   : std::get<Index>(value) - field.get_padding_base(test_case)};
}

std::string describe_conditions(const Capabilities& capabilities, const Case& any_case) {
  const auto can_vary = [&](FieldId variable) {
    return variable == FieldId::layout   ? capabilities.interface.layouts.size() > 1
           : variable == FieldId::transa ? capabilities.interface.transa.size() > 1
           : variable == FieldId::transb ? capabilities.interface.transb.size() > 1
                                         : capabilities.interface.can_vary_field(variable);
  };
  std::vector<std::string> texts;
  for (const Expression& condition : capabilities.interface.conditions) {
    // Omit integer-range conditions, which the kernel's signature already implies.
    const bool is_integer_limit =
        std::ranges::any_of(condition.evaluate_subexpressions(any_case), [](Index value) {
          return value == INT32_MAX || value == Index{UINT32_MAX} || value == INT64_MAX;
        });
    // Omit conditions on fields with only one value, such as those from a block format.
    if (!is_integer_limit && std::ranges::any_of(condition.get_variables(), can_vary) &&
        !std::ranges::contains(texts, format_condition(condition))) {
      texts.push_back(format_condition(condition));
    }
  }
  if (const std::size_t count = texts.size(); count > kMaxListedConditions) {
    texts.resize(kMaxListedConditions);
    texts.back() = fmt::format("{} more conditions", count - kMaxListedConditions + 1);
  }
  return join_strings(texts, ", ");
}

std::string describe_declarations(const NumericTraits& numerics) {
  std::vector<std::string> words;
  const auto add_if = [&](bool is_declared, std::string_view key, std::string_view value) {
    if (is_declared) {
      words.push_back(fmt::format("{} = {}", key, value));
    }
  };
  add_if(numerics.accumulator.has_value(), "accumulate",
         to_string(numerics.accumulator.value_or(ElementFormat::s)));
  add_if(numerics.input_rounding != InputRounding::none, "inputs",
         to_string(numerics.input_rounding));
  add_if(numerics.zero_scalars != ZeroScalarPolicy::skip, "zero-scalars",
         to_string(numerics.zero_scalars));
  add_if(numerics.non_finite == NonFinitePolicy::undefined, "non-finite", "undefined");
  add_if(numerics.flushes_subnormals, "subnormals", "flush");
  add_if(numerics.rounding != RoundingMode::nearest, "rounding", to_string(numerics.rounding));
  for (const ValueRange& range : numerics.ranges) {
    words.push_back(
        fmt::format("{} <= {} <= {}", range.min_value, range.get_name(), range.max_value));
  }
  return join_strings(words, ", ");
}

std::string format_labeled_line(std::string_view label, std::vector<std::string> parts) {
  std::erase(parts, "");
  return parts.empty() ? "" : fmt::format("{}: {}\n", label, join_strings(parts, "; "));
}

}  // namespace

void RunScope::add_executed_case(const Case& test_case) {
  const Case called = apply_base_offsets(test_case);
  if (case_count_++ == 0) {
    first_ = called;
    for (std::size_t index = 0; index < get_field_index(FieldId::data); ++index) {
      const FieldDescriptor& field = get_fields()[index];
      // Do not list epilogue or group fields as fixed if the implementation does not support them.
      const bool is_known = field.column_set == ColumnSet::basic || !field.is_default(test_case) ||
                            (field.column_set == ColumnSet::grouped &&
                             capabilities_.interface.supports_grouped_batches);
      if (field.kind != FieldDescriptor::ValueKind::size && is_known) {
        fixed_field_indices_.push_back(index);
      }
    }
  }
  std::erase_if(fixed_field_indices_, [&](std::size_t index) {
    return get_normalized_value(get_fields()[index], called) !=
           get_normalized_value(get_fields()[index], first_);
  });
  min_shape_ = {std::min(min_shape_.m, test_case.m), std::min(min_shape_.n, test_case.n),
                std::min(min_shape_.k, test_case.k)};
  max_shape_ = {std::max(max_shape_.m, test_case.m), std::max(max_shape_.n, test_case.n),
                std::max(max_shape_.k, test_case.k)};
  if (shapes_.size() <= kMaxCountedShapes) {
    shapes_.insert({test_case.m, test_case.n, test_case.k});
  }
  variants_.insert(capabilities_.hints.get_variant(called));
}

std::string RunScope::describe_fixed_fields() const {
  const auto is_always_one = [&](FieldId count) {
    return get_variable_value(first_, count) == 1 &&
           (std::ranges::contains(fixed_field_indices_, get_field_index(count)) ||
            (count == FieldId::batch2 && !capabilities_.interface.supports_grouped_batches));
  };
  // Omit the shares and strides of a batch dimension whose count is always 1.
  const auto is_irrelevant = [&](FieldId id) {
    if (capabilities_.interface.requires_experts() &&
        (id == FieldId::stridea || id == FieldId::stridea2 || id == FieldId::share ||
         id == FieldId::share2)) {
      return id != FieldId::stridea;
    }
    return id == FieldId::share ? is_always_one(FieldId::batch)
           : std::ranges::contains(kStrides, id)
               ? is_always_one(FieldId::batch) && is_always_one(FieldId::batch2)
               : (id == FieldId::share2 || std::ranges::contains(kStrides2, id)) &&
                     is_always_one(FieldId::batch2);
  };
  std::vector<std::string> words;
  for (const std::size_t index : fixed_field_indices_) {
    if (is_irrelevant(static_cast<FieldId>(index))) {
      continue;
    }
    const FieldDescriptor& field = get_fields()[index];
    const FieldValue value = get_normalized_value(field, first_);
    const auto* const padding = std::get_if<RelativePadding>(&value);
    words.push_back(padding == nullptr
                        ? fmt::format("{} {}", field.name, field.format_value(first_))
                        : fmt::format("{} {:+}", field.name, padding->amount));
  }
  return join_strings(words, ", ");
}

std::string RunScope::describe_scope(VariantCount variants) const {
  if (case_count_ < 2) {
    return "";
  }
  const auto format_range = [](Index min_size, Index max_size) {
    return min_size == max_size ? std::to_string(min_size)
                                : fmt::format("{}..{}", min_size, max_size);
  };
  const Index built = std::ssize(variants_);
  const std::string total_text = variants.found == 0
                                     ? ""
                                     : fmt::format(" of {}{}", std::max(built, variants.found),
                                                   variants.is_exhaustive ? "" : " or more");
  return format_labeled_line(
             "covered", {fmt::format("m {}, n {}, k {}", format_range(min_shape_.m, max_shape_.m),
                                     format_range(min_shape_.n, max_shape_.n),
                                     format_range(min_shape_.k, max_shape_.k)),
                         shapes_.size() > kMaxCountedShapes
                             ? ""
                             : format_count(std::ssize(shapes_), "distinct shape"),
                         capabilities_.hints.build_options.empty()
                             ? ""
                             : fmt::format("{}{} variants built", built, total_text)}) +
         format_labeled_line("only with",
                             {describe_conditions(capabilities_, first_), describe_fixed_fields(),
                              describe_declarations(capabilities_.numerics)});
}

}  // namespace gemmcheck
