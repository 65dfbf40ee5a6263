#include "impl/kernel/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "case/expression.hpp"
#include "case/geometry.hpp"
#include "case/strict_profiles.hpp"
#include "case/validate.hpp"
#include "formats/blocks/registry.hpp"
#include "impl/kernel/launch.hpp"
#include "impl/kernel/memories.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

template <typename Value>
std::vector<Value> parse_unique_values(const SourceText& list, Value (*parse)(std::string_view)) {
  std::vector<Value> values;
  for (const SourceText& item : list.split_items()) {
    if (const Value value = item.apply_parser(parse); !std::ranges::contains(values, value)) {
      values.push_back(value);
    }
  }
  return values;
}

// Parses `text` as one of `enumerators`.
template <NamedEnum Enum>
Enum parse_enum_subset(std::string_view text, const std::vector<Enum>& enumerators) {
  std::vector<std::string_view> names;
  std::ranges::transform(enumerators, std::back_inserter(names),
                         [](Enum enumerator) { return get_enum_names(enumerator); });
  return enumerators[parse_enum_index(text, names)];
}

FieldId parse_storage_field(std::string_view text) {
  using enum FieldId;
  return parse_enum_subset<FieldId>(
      text, {lda, ldb, ldc, offa, offb, offc, stridea, strideb, stridec, batch2, share, share2,
             stridea2, strideb2, stridec2});
}

ElementFormat parse_accumulator(std::string_view text) {
  return parse_enum_subset<ElementFormat>(
      text, {ElementFormat::h, ElementFormat::bf16, ElementFormat::s, ElementFormat::d,
             ElementFormat::i32});
}

bool parse_subnormal_mode(std::string_view text) {
  constexpr std::string_view kModeNames[] = {"keep", "flush"};
  return parse_enum_index(text, kModeNames) == 1;
}

ValueRange parse_range(const DescriptionEntry& entry, const ConstantMap& parameters) {
  const std::size_t dot = entry.name.text.find('.');
  const OperandRole role = entry.name.get_substring(0, dot).apply_parser([](std::string_view text) {
    return parse_enum_subset<OperandRole>(text, {OperandRole::a, OperandRole::b});
  });
  std::vector<Index> limits;
  for (const SourceText& item : entry.value.split_items(",")) {
    const Expression limit(item.text, item.location, parameters);
    if (!limit.get_variables().empty()) {
      throw item.location.make_error(
          fmt::format("range limit {} is not an integer constant", quote_text(item.text)));
    }
    limits.push_back(limit.evaluate_integer({}));
  }
  if (limits.size() != 2 || limits[0] > limits[1]) {
    throw entry.value.location.make_error(
        fmt::format("range {} is not MIN, MAX with MIN <= MAX, as in `range a = -127, 127`",
                    quote_text(entry.value.text)));
  }
  return {.role = role,
          .field = dot == std::string::npos ? "" : entry.name.text.substr(dot + 1),
          .min_value = limits[0],
          .max_value = limits[1]};
}

// Each range must be the only one of its name, and apply to some type.
void validate_ranges(const Capabilities& capabilities, const DescriptionEntries& entries) {
  const std::vector<ValueRange>& ranges = capabilities.numerics.ranges;
  auto range = ranges.begin();
  for (const DescriptionEntry& entry : entries) {
    if (entry.key != DescriptionKey::range) {
      continue;
    }
    if (std::ranges::contains(ranges.begin(), range, range->get_name(), &ValueRange::get_name)) {
      throw entry.name.location.make_error(
          fmt::format("the range of {} is given twice", range->get_name()));
    }
    if (constexpr Index kMaxPeak = Index{2} * kPeakValue;
        is_quantising(capabilities.numerics.input_rounding) && range->role == OperandRole::b &&
        std::min(-range->min_value, range->max_value) < kMaxPeak) {
      throw entry.value.location.make_error(
          fmt::format("the range of b is {0} to {1}; a B that is quantised is verified with values "
                      "from -{2} to {2}",
                      range->min_value, range->max_value, kMaxPeak));
    }
    bool is_used = false;
    for (const GemmType type : capabilities.interface.types) {
      if (range->applies_to(type)) {
        is_used = true;
        if (const auto reason = validate_range(*range, type)) {
          throw entry.value.location.make_error(*reason);
        }
      }
    }
    if (!is_used) {
      throw entry.name.location.make_error(fmt::format(
          "{} matches no type; name an input, as in `range a`, or a field of its block format, as "
          "in `range a.qs`",
          quote_text(entry.name.text)));
    }
    ++range;
  }
}

void validate_entry_names(const DescriptionEntries& entries) {
  std::vector<std::string> used_names;
  for (const auto& [key, location, name, value] : entries) {
    if (!is_named_key(key) || key == DescriptionKey::slack || key == DescriptionKey::range) {
      continue;
    }
    if (name.text.empty() || TextScanner(name.text, {}).peek_word() != name.text ||
        std::isdigit(static_cast<unsigned char>(name.text[0])) != 0) {
      throw name.location.make_error(fmt::format(
          "expected `{} NAME = ...`, with a name of letters, digits and '_'", to_string(key)));
    }
    if (key == DescriptionKey::format) {
      continue;  // a format name appears only in types, so it may be int4
    }
    // Descriptions from releases without these fields may use their names for other purposes.
    const auto matches_name = [folded = normalize_name(name.text)](FieldId field) {
      return folded == to_string(field);
    };
    if ((is_reserved(name.text) && std::ranges::none_of(kGroupFields, matches_name) &&
         !matches_name(FieldId::experts)) ||
        is_launch_keyword(name.text) || std::ranges::contains(used_names, name.text)) {
      throw name.location.make_error(fmt::format(
          "{} is reserved or already defined; choose another name", quote_text(name.text)));
    }
    used_names.push_back(name.text);
  }
}

std::vector<TunableParameter> read_parameters(const DescriptionEntries& entries) {
  std::vector<TunableParameter> parameters;
  for (const DescriptionEntry& entry : entries) {
    if (entry.key != DescriptionKey::parameter) {
      continue;
    }
    TunableParameter& parameter = parameters.emplace_back(TunableParameter{entry.name.text});
    for (const SourceText& item : entry.value.split_items()) {
      const Expression number(item.text, item.location);
      if (!number.get_variables().empty()) {
        throw item.location.make_error(
            fmt::format("parameter value {} is not an integer constant, as in 32, 16, 64",
                        quote_text(item.text)));
      }
      parameter.choices.push_back(number.evaluate_integer({}));
    }
    parameter.value = parameter.default_value = parameter.choices.front();
  }
  return parameters;
}

FormatDefinitions define_formats(const DescriptionEntries& entries) {
  constexpr std::size_t kMaxFormatCount = 16;
  set_format_loader({});  // the description's names refer to no other implementation's formats
  FormatDefinitions formats;
  for (const auto& [key, location, name, value] : entries) {
    if (key != DescriptionKey::format) {
      continue;
    }
    const auto matches_name = [&own_name = name.text](const auto& other) {
      return is_one_of(own_name, other.first);
    };
    if (is_reserved_format_name(name.text) || std::ranges::any_of(formats, matches_name)) {
      throw name.location.make_error(
          fmt::format("format {} is already defined; choose another name", quote_text(name.text)));
    }
    if (formats.size() == kMaxFormatCount) {
      throw location.make_error(
          fmt::format("the format count exceeds the maximum of {}", kMaxFormatCount));
    }
    define_format(name.text, value.text, value.location);
    formats[name.text] = value.text;
  }
  return formats;
}

// A parameter of the same name takes precedence, as in descriptions of earlier releases.
ConstantMap add_sub_group_size(ConstantMap constants, const Capabilities& capabilities) {
  constexpr Index kSizeWithoutDevice = 32;
  const Index size = capabilities.hints.sub_group_size;
  constants.try_emplace(std::string(kSubGroupSizeName), size == 0 ? kSizeWithoutDevice : size);
  return constants;
}

void apply_entry(const DescriptionEntry& entry, const ConstantMap& parameters,
                 Capabilities& capabilities) {
  const SourceText& value = entry.value;
  NumericTraits& numerics = capabilities.numerics;
  const auto parse_value_expression = [&] {
    return Expression(value.text, value.location, parameters);
  };
  switch (entry.key) {
    case DescriptionKey::require:
      std::ranges::copy(parse_value_expression().get_conjuncts(),
                        std::back_inserter(capabilities.interface.conditions));
      break;
    case DescriptionKey::multiples: {
      const std::vector<Index> numbers = parse_positive_integers(value, 3);
      for (std::size_t index = 0; index < kSizes.size(); ++index) {
        if (numbers[index] > 1) {
          capabilities.interface.conditions.emplace_back(
              fmt::format("{} % {} == 0", to_string(kSizes[index]), numbers[index]),
              value.location);
        }
      }
      break;
    }
    case DescriptionKey::targets:
      capabilities.hints.target_profiles = parse_unique_values(value, parse_target_profile);
      break;
    case DescriptionKey::plain:
      capabilities.interface.fixed_fields = parse_unique_values(value, parse_storage_field);
      break;
    case DescriptionKey::type:
      capabilities.interface.types = parse_unique_values(value, parse_type);
      break;
    case DescriptionKey::layout:
      capabilities.interface.layouts = parse_unique_values(value, parse_enum<MatrixLayout>);
      break;
    case DescriptionKey::transa:
      capabilities.interface.transa = parse_unique_values(value, parse_enum<TransposeMode>);
      break;
    case DescriptionKey::transb:
      capabilities.interface.transb = parse_unique_values(value, parse_enum<TransposeMode>);
      break;
    case DescriptionKey::alpha:
      capabilities.interface.fixed_alpha = value.apply_parser(parse_scalar);
      break;
    case DescriptionKey::beta:
      capabilities.interface.fixed_beta = value.apply_parser(parse_scalar);
      break;
    case DescriptionKey::bias:
      capabilities.interface.biases = parse_unique_values(value, parse_enum<BiasMode>);
      break;
    case DescriptionKey::activation:
      capabilities.interface.activations =
          parse_unique_values(value, parse_enum<ActivationFunction>);
      break;
    case DescriptionKey::zero_scalars:
      numerics.zero_scalars = value.apply_parser(parse_enum<ZeroScalarPolicy>);
      break;
    case DescriptionKey::subnormals:
      numerics.flushes_subnormals = value.apply_parser(parse_subnormal_mode);
      break;
    case DescriptionKey::accumulate:
      numerics.accumulator = value.apply_parser(parse_accumulator);
      break;
    case DescriptionKey::inputs:
      numerics.input_rounding = value.apply_parser(parse_enum<InputRounding>);
      break;
    case DescriptionKey::non_finite:
      numerics.non_finite = value.apply_parser(parse_enum<NonFinitePolicy>);
      break;
    case DescriptionKey::rounding:
      numerics.rounding = value.apply_parser(parse_enum<RoundingMode>);
      break;
    case DescriptionKey::range: numerics.ranges.push_back(parse_range(entry, parameters)); break;
    default: break;
  }
}

// Returns a validation error if `type` is invalid for every supported layout and transpose pair.
std::optional<ValidationError> validate_type(const Capabilities& capabilities, GemmType type) {
  Case test_case;
  test_case.type = type;
  test_case.alpha = capabilities.interface.fixed_alpha.value_or(Scalar{});
  test_case.beta = capabilities.interface.fixed_beta.value_or(Scalar{});
  test_case.bias = capabilities.interface.biases.back();
  test_case.activation = std::ranges::min(
      capabilities.interface.activations, {},
      [](ActivationFunction activation) { return activation != ActivationFunction::none; });
  test_case.data = is_integer(type.c_format) ? DataKind::sparse : DataKind::real;
  test_case.a.ld = get_format_info(type.a_format).block_length;
  test_case.b.ld = get_format_info(type.b_format).block_length;
  std::optional<ValidationError> error;
  for (const MatrixLayout layout : capabilities.interface.layouts) {
    for (const TransposeMode transa : capabilities.interface.transa) {
      for (const TransposeMode transb : capabilities.interface.transb) {
        std::tie(test_case.layout, test_case.a.transpose, test_case.b.transpose) =
            std::tie(layout, transa, transb);
        error = validate_case(test_case);
        if (!error) {
          return std::nullopt;
        }
      }
    }
  }
  return error;
}

// Expresses a block format's constraints as ordinary conditions, which the planner satisfies.
void add_block_alignment_conditions(Capabilities& capabilities, GemmType type,
                                    const SourceLocation& location) {
  for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
    const Index block = get_format_info(type.get_format(role)).block_length;
    if (block == 1) {
      continue;
    }
    std::vector<std::string> rules{role == OperandRole::a ? "(layout == col) == (transa != n)"
                                                          : "(layout == col) == (transb == n)"};
    for (const FieldId variable :
         {FieldId::k, get_operand_field(kLds, role), get_operand_field(kOffsets, role),
          get_operand_field(kStrides, role), get_operand_field(kStrides2, role)}) {
      rules.push_back(fmt::format("{} % {} == 0", to_string(variable), block));
    }
    const std::string type_guard = capabilities.interface.types.size() > 1
                                       ? fmt::format("type != {} || ", to_string(type))
                                       : "";
    for (const std::string& rule : rules) {
      capabilities.interface.conditions.emplace_back(type_guard + rule, location);
    }
  }
}

}  // namespace

std::vector<Index> parse_positive_integers(const SourceText& value, std::size_t count) {
  std::vector<Index> numbers;
  for (const SourceText& item : value.split_items(", \txX")) {
    numbers.push_back(
        item.apply_parser([](std::string_view text) { return parse_integer(text, 1 << 16); }));
  }
  if (numbers.size() != count || std::ranges::contains(numbers, 0)) {
    throw value.location.make_error(
        fmt::format("{} is not {} positive integers", quote_text(value.text), count));
  }
  return numbers;
}

CapabilityDeclarations read_declarations(const DescriptionEntries& entries, Capabilities defaults,
                                         std::span<const std::string> overrides) {
  validate_entry_names(entries);
  CapabilityDeclarations declared{std::move(defaults)};
  Capabilities& capabilities = declared.capabilities;
  declared.formats = define_formats(entries);
  capabilities.hints.parameters = read_parameters(entries);
  apply_overrides(capabilities.hints.parameters, overrides);
  for (const TunableParameter& parameter : capabilities.hints.parameters) {
    declared.parameters[parameter.name] = parameter.value;
  }
  // A plugin's description has no launch, and so no kernel with a sub-group size.
  if (entries.find_entry(DescriptionKey::launch) != nullptr ||
      entries.find_entry(DescriptionKey::kernel) != nullptr) {
    declared.parameters = add_sub_group_size(std::move(declared.parameters), capabilities);
  }
  for (const DescriptionEntry& entry : entries) {
    apply_entry(entry, declared.parameters, capabilities);
  }
  read_memory_entries(entries, declared.parameters, capabilities);
  if (const DescriptionEntry* const options = entries.find_entry(DescriptionKey::options)) {
    using enum BuildOptions::BraceMode;
    declared.options = {
        options->value, declared.parameters,
        entries.find_entry(DescriptionKey::kernel) != nullptr ? keep_literal : parse_all};
    capabilities.hints.build_options = declared.options.get_inputs();
    capabilities.numerics.flushes_float_subnormals =
        options->value.text.contains("-cl-denorms-are-zero");
  }
  return declared;
}

void reject_kernel_keys(const DescriptionEntries& entries) {
  for (const DescriptionEntry& entry : entries) {
    if (entry.key == DescriptionKey::source || entry.key == DescriptionKey::launch ||
        entry.key == DescriptionKey::integer || std::ranges::contains(kShortFormKeys, entry.key)) {
      throw entry.location.make_error(fmt::format(
          "`{}` is not allowed: a plugin launches its own kernels, as does a Python function",
          to_string(entry.key)));
    }
  }
}

void validate_and_constrain_types(Capabilities& capabilities, const DescriptionEntries& entries) {
  const auto find_location = [&](std::string_view key) {
    for (const std::string_view name : {key, to_string(DescriptionKey::type)}) {
      for (const DescriptionEntry& entry : entries) {
        if (to_string(entry.key) == name) {
          return entry.value.location;
        }
      }
    }
    return SourceLocation{};
  };
  validate_ranges(capabilities, entries);
  for (const GemmType type : capabilities.interface.types) {
    if (const auto error = validate_type(capabilities, type)) {
      throw find_location(error->field).make_error(error->message);
    }
    if (is_quantising(capabilities.numerics.input_rounding) &&
        (!is_floating(type.b_format) || is_fp8(type.b_format) || is_complex(type))) {
      throw find_location("inputs").make_error(
          fmt::format("only real floating point of 16 or more bits can be quantised, and `type` "
                      "says that B is {}",
                      to_string(type.b_format)));
    }
    add_block_alignment_conditions(capabilities, type, find_location("type"));
  }
}

void apply_declaration_flags(Capabilities& capabilities,
                             std::span<const std::pair<std::string, std::string>> flags) {
  const auto original_count = std::ssize(capabilities.interface.conditions);
  for (const auto& [name, value] : flags) {
    const SourceLocation location{fmt::format("--{}: column ", name)};
    apply_entry({parse_enum<DescriptionKey>(name), location, {}, {value, location}},
                add_sub_group_size({}, capabilities), capabilities);
  }
  // The flags' conditions are evaluated first, so that they can guard a division in the others.
  std::ranges::rotate(capabilities.interface.conditions,
                      capabilities.interface.conditions.begin() + original_count);
}

}  // namespace gemmcheck
