#include "plan/factors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "case/geometry.hpp"

namespace gemmcheck {
namespace {

using NamedConditions = std::vector<NamedCondition>;

// Complexity costs, in increasing order. A categorical condition, such as a transpose, costs 0.
constexpr int kZeroComplexity = 1;
constexpr int kTileComplexity = 2;
constexpr int kSizePairComplexity = 4;
constexpr int kNumberPairComplexity = 5;

// Tile sizes and vector widths of public kernels.
constexpr std::array<Index, 15> kTileModuli{2,  3,  4,  6,  8,   12,  16, 24,
                                            32, 48, 64, 96, 128, 256, 512};

void append_conditions(NamedConditions& destination, const NamedConditions& source,
                       bool is_in_covering_array, bool is_reported) {
  for (NamedCondition condition : source) {
    condition.is_in_covering_array = is_in_covering_array;
    condition.is_reported = is_reported;
    destination.push_back(condition);
  }
}

NamedConditions make_covering_conditions(const NamedConditions& conditions) {
  NamedConditions result;
  append_conditions(result, conditions, true, true);
  return result;
}

template <typename Item, typename Key>
Index find_item_index(const std::vector<Item>& items, const Key& item) {
  return std::find(items.begin(), items.end(), item) - items.begin();
}

CoverageFactor make_numeric_factor(FieldId variable) {
  using enum ComparisonOperator;
  NamedConditions result;
  if (std::ranges::contains(kSizes, variable)) {
    append_conditions(result, {{equal, 0}, {equal, 1}, {less, 8}}, true, true);
    append_conditions(result, {{equal, 1, 8}, {equal, 7, 8}}, false, true);
    append_conditions(result,
                      {{equal, 1, 2},
                       {not_equal, 0, 8},
                       {equal, 0, 8},
                       {equal, 0, 32},
                       {equal, 0, 64},
                       {equal, 0, 128}},
                      true, true);
    // Not reported, since a report already gives the range of each size.
    append_conditions(result,
                      {{greater_equal, 32},
                       {greater_equal, 64},
                       {greater_equal, 128},
                       {greater_equal, 256},
                       {greater_equal, 1024}},
                      true, false);
  } else if (std::ranges::contains(kLds, variable)) {
    append_conditions(result, {{not_equal, 0, 4}}, true, false);
  } else if (std::ranges::contains(kOffsets, variable)) {
    result = make_covering_conditions({{equal, 0}, {greater, 0}, {not_equal, 0, 4}});
  } else if (variable == FieldId::batch) {
    result = make_covering_conditions({{equal, 1}, {greater, 1}});
  } else if (std::ranges::contains(kBatchCounts, variable) || variable == FieldId::experts) {
    result = make_covering_conditions({{greater, 1}});
  }
  result.push_back({equal, std::ranges::contains(kBatchCounts, variable) ? 1 : 0, 0, "", false,
                    false, kZeroComplexity});
  for (const Index tile : kTileModuli) {
    result.push_back({equal, 0, tile, "", false, false, kTileComplexity});
  }
  return {std::string(to_string(variable)),
          [variable](const Case& test_case) { return get_variable_value(test_case, variable); },
          result, true};
}

// For conditions such as "m < n" or "lda == k". The factor's value is left - right.
CoverageFactor make_comparison_factor(FieldId left, FieldId right) {
  using enum ComparisonOperator;
  const std::string word(to_string(right));
  NamedConditions result{{equal, 0, 0, word, false, false, kNumberPairComplexity}};
  if (std::ranges::contains(kSizes, left)) {
    result = {{equal, 0, 0, word, right == FieldId::n, true, kSizePairComplexity},
              {less, 0, 0, word, false, true, kSizePairComplexity},
              {greater, 0, 0, word, false, true, kSizePairComplexity}};
  }
  return {std::string(to_string(left)),
          [=](const Case& test_case) {
            return get_variable_value(test_case, left) - get_variable_value(test_case, right);
          },
          result};
}

// The factor's value is an index into `words`.
CoverageFactor make_categorical_factor(std::string_view name,
                                       std::function<Index(const Case&)> value,
                                       const std::vector<std::string>& words,
                                       bool is_in_covering_array) {
  CoverageFactor factor{std::string(name), std::move(value)};
  const bool is_variable = std::ranges::contains(get_variable_names(), name);
  for (const std::string& word : words) {
    factor.conditions.push_back({ComparisonOperator::equal, std::ssize(factor.conditions), 0, word,
                                 is_in_covering_array, true,
                                 is_variable ? std::optional(0) : std::nullopt});
  }
  return factor;
}

void add_storage_factors(std::vector<CoverageFactor>& factors, OperandRole role) {
  using enum ComparisonOperator;
  const auto get_padding = [role](const Case& test_case) {
    return test_case.get_operand(role).ld - get_geometry(test_case, role).get_min_ld();
  };
  factors.push_back(
      {std::string(to_string(get_operand_field(kLds, role))), get_padding,
       make_covering_conditions({{equal, 0, 0, "minimal"}, {greater, 0, 0, "minimal"}})});
  enum StrideClass : std::uint8_t { packed, spaced, broadcast, interleaved, overlapping };
  const auto classify_stride = [role](const Case& test_case) -> Index {
    const OperandGeometry shape = get_geometry(test_case, role);
    const Index stride = shape.operand.stride;
    if (!test_case.has_stride(role) || stride >= shape.get_span()) {
      return stride > shape.get_packed_stride() ? spaced : packed;
    }
    return stride == 0 ? broadcast : shape.is_interleaved() ? interleaved : overlapping;
  };
  NamedConditions result = make_covering_conditions({{equal, spaced, 0, "spaced"}});
  append_conditions(result, {{greater, spaced, 0, "spaced"}}, true,
                    false);  // any of the three below
  append_conditions(result,
                    {{equal, broadcast, 0, "broadcast"},
                     {equal, interleaved, 0, "interleaved"},
                     {equal, overlapping, 0, "overlapping"}},
                    false, true);
  factors.push_back(
      {std::string(to_string(get_operand_field(kStrides, role))), classify_stride, result});
}

void add_batch_group_factors(std::vector<CoverageFactor>& factors) {
  using enum FieldId;
  for (const auto& [left, right] :
       {std::pair{batch, share}, {batch2, share2}, {share, share2}, {batch, batch2}}) {
    factors.push_back(make_comparison_factor(left, right));
  }
  for (const OperandRole role : kMatrices) {
    // Negative if the second batch dimension is broadcast, or nested in the first or in a matrix.
    const auto get_padding = [role](const Case& test_case) {
      return !test_case.has_stride2(role) ? 0
                                          : test_case.get_operand(role).stride2 -
                                                get_geometry(test_case, role).get_packed_stride2();
    };
    factors.push_back({std::string(to_string(get_operand_field(kStrides2, role))), get_padding,
                       make_covering_conditions({{ComparisonOperator::greater, 0, 0, "packed"},
                                                 {ComparisonOperator::less, 0, 0, "packed"}})});
  }
}

void add_scalar_factors(std::vector<CoverageFactor>& factors, const std::string& name,
                        Scalar Gemm::* member) {
  using enum ComparisonOperator;
  constexpr Index kNeither = 2;
  const auto classify_zero_or_one = [member](const Case& test_case) -> Index {
    const Scalar scalar = test_case.*member;
    return scalar.is_zero() ? 0 : scalar.re == 1 && scalar.im == 0 ? 1 : kNeither;
  };
  factors.push_back({name,
                     classify_zero_or_one,
                     {{equal, 0, 0, "", true, true, 0},
                      {equal, 1, 0, "", true, true, 0},
                      {not_equal, 1, 0, "", true}}});
  enum ScalarClass : std::uint8_t {
    real,
    minus_zero,
    minus_one,
    inexact,
    imaginary,
    one_plus_imaginary
  };
  const auto classify_scalar = [member](const Case& test_case) -> Index {
    constexpr double kExactParts = 16;  // the scalars of exact data are multiples of 1/16
    const auto [re, im] = test_case.*member;
    if (std::fmod(re * kExactParts, 1) != 0 || std::fmod(im * kExactParts, 1) != 0) {
      return inexact;
    }
    if (im != 0) {
      return re == 0 ? imaginary : re == 1 ? one_plus_imaginary : real;
    }
    return re == 0 && std::signbit(re) ? minus_zero : re == -1 ? minus_one : real;
  };
  append_conditions(factors.emplace_back(CoverageFactor{name, classify_scalar}).conditions,
                    {{equal, minus_zero, 0, "-0"},
                     {equal, minus_one, 0, "-1"},
                     {equal, inexact, 0, "inexact"},
                     {equal, imaginary, 0, "imaginary"},
                     {equal, one_plus_imaginary, 0, "1+xi"}},
                    false, true);
}

CoverageFactor make_field_factor(const FieldDescriptor& field) {
  // Nearly every case has the first value of these fields, so covering that value adds nothing.
  constexpr std::string_view kRarelySetFields[] = {"scenario", "special", "queue", "bias",
                                                   "activation"};
  CoverageFactor factor = make_categorical_factor(
      field.name, [&field](const Case& test_case) { return std::get<Index>(field.get(test_case)); },
      get_canonical_names(field.enum_names), true);
  factor.conditions.front().is_in_covering_array =
      !std::ranges::contains(kRarelySetFields, field.name);
  factor.is_prioritized = field.name == "scenario";
  return factor;
}

void add_type_and_path_factors(std::vector<CoverageFactor>& factors, const FactorLevels& levels) {
  std::vector<std::string> types;
  std::ranges::transform(levels.types, std::back_inserter(types),
                         [](GemmType type) { return to_string(type); });
  std::vector<std::string> paths = levels.paths;
  std::ranges::replace(paths, std::string(), std::string("auto"));
  const auto type = [result = levels.types](const Case& test_case) {
    return find_item_index(result, test_case.type);
  };
  const auto path = [result = levels.paths](const Case& test_case) {
    return find_item_index(result, test_case.path.to_string_view());
  };
  factors.push_back(make_categorical_factor("type", type, types, true));
  // Each path has its own covering array, so path conditions are not part of the array.
  factors.push_back(make_categorical_factor("path", path, paths, false));
  const auto get_combined_index = [=, count = std::ssize(paths) + 1](const Case& test_case) {
    return type(test_case) * count + path(test_case);
  };
  factors.push_back(
      {.name = "path of each type", .get_value = get_combined_index, .is_prioritized = true});
}

template <typename Number>
CoverageFactor make_magnitude_factor(std::string_view name, Number number) {
  const auto get_magnitude = [number](const Case& test_case) {
    return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(number(test_case))));
  };
  return {.name = fmt::format("magnitude of {}", name),
          .get_value = get_magnitude,
          .is_prioritized = true};
}

}  // namespace

NamedCondition NamedCondition::make_negation() const {
  NamedCondition other = *this;
  other.comparator = static_cast<ComparisonOperator>(static_cast<unsigned>(comparator) ^ 1U);
  return other;
}

std::string NamedCondition::to_string(std::string_view factor) const {
  constexpr std::array kOperatorSymbols{"==", "!=", "<", ">=", ">", "<="};
  return fmt::format("{}{} {} {}", factor, modulus == 0 ? "" : fmt::format(" % {}", modulus),
                     kOperatorSymbols.at(static_cast<std::size_t>(comparator)),
                     format_right_operand());
}

FactorLevels::FactorLevels(const Capabilities& capabilities)
    : types(capabilities.interface.types),
      paths{""},
      has_groups(capabilities.interface.supports_grouped_batches),
      has_experts(capabilities.interface.supports_experts()) {
  for (const KernelPath& path : capabilities.hints.paths) {
    add_type_and_path(path.type, path.name);
  }
}

void FactorLevels::add_type_and_path(GemmType type, std::string_view path) {
  if (find_item_index(types, type) == std::ssize(types)) {
    types.push_back(type);
  }
  if (find_item_index(paths, path) == std::ssize(paths)) {
    paths.emplace_back(path);
  }
}

std::vector<CoverageFactor> make_factors(const FactorLevels& levels) {
  using enum FieldId;
  std::vector<CoverageFactor> factors;
  for (const FieldId variable : kVariables) {
    if (const Gemm any; find_integer_member(any, variable) != nullptr &&
                        (levels.has_groups || !std::ranges::contains(kGroupFields, variable)) &&
                        (levels.has_experts || variable != experts)) {
      factors.push_back(make_numeric_factor(variable));
    }
  }
  constexpr std::pair<FieldId, FieldId> kCompared[] = {
      {m, n},   {m, k},   {n, k},     {lda, m},   {lda, k},   {ldb, k},    {ldb, n},
      {ldc, m}, {ldc, n}, {lda, ldb}, {lda, ldc}, {ldb, ldc}, {offa, offb}};
  for (const auto& [left, right] : kCompared) {
    factors.push_back(make_comparison_factor(left, right));
  }
  for (const OperandRole role : kMatrices) {
    add_storage_factors(factors, role);
  }
  if (levels.has_groups) {
    add_batch_group_factors(factors);
  }
  add_scalar_factors(factors, "alpha", &Gemm::alpha);
  add_scalar_factors(factors, "beta", &Gemm::beta);
  for (const FieldDescriptor& field : get_fields()) {
    if (field.kind == FieldDescriptor::ValueKind::enumeration) {
      factors.push_back(make_field_factor(field));
    }
  }
  add_type_and_path_factors(factors, levels);
  for (const FieldId variable : {m, n, k, lda, ldb, ldc, offa, offb, offc}) {
    factors.push_back(make_magnitude_factor(to_string(variable), [=](const Case& test_case) {
      return get_variable_value(test_case, variable);
    }));
  }
  factors.push_back(make_magnitude_factor("the least size", [](const Case& test_case) {
    return std::min({test_case.m, test_case.n, test_case.k});
  }));
  return factors;
}

}  // namespace gemmcheck
