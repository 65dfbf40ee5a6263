#include "impl/kernel/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr std::string_view kIntegerTypeNames[] = {"int|uint", "long|ulong"};
constexpr std::string_view kDimensionOrderNames[] = {"m n|m,n", "n m|n,m"};

const DescriptionEntry& require_entry(const DescriptionEntries& entries, DescriptionKey key,
                                      const TextFile& file) {
  const DescriptionEntry* const entry = entries.find_entry(key);
  if (entry == nullptr) {
    throw InputError(fmt::format("{}: the key `{}` is missing", file.get_name(), to_string(key)));
  }
  return *entry;
}

// An ambiguous inference by `init` could mask a bug, so the user must resolve each one first.
void reject_unresolved_ambiguities(const DescriptionEntries& entries) {
  std::string questions;
  for (const DescriptionEntry& entry : entries) {
    if (entry.key == DescriptionKey::question) {
      questions += fmt::format("\n{} {}", entry.location.prefix, entry.value.text);
    }
  }
  if (!questions.empty()) {
    throw InputError(
        "the description has open questions. For each, edit the file to match the kernel's "
        "intended "
        "behaviour, and then delete the `question` line." +
        questions);
  }
}

bool parse_binary_choice(const DescriptionEntry* entry, EnumNames choices) {
  return entry != nullptr && entry->value.apply_parser([&](std::string_view text) {
    return parse_enum_index(text, choices);
  }) == 1;
}

// The short form accepts the loose spellings of keys, such as ld_a, and the number syntax of
// tables.
SourceText normalize_argument(SourceText argument, const ConstantMap& parameters) {
  const std::string folded = normalize_name(argument.text);
  if (folded.starts_with("local:")) {
    const SourceText bytes = argument.get_substring(argument.text.find(':') + 1);
    argument.text = fmt::format(
        "local({})", bytes.apply_parser([](std::string_view text) { return parse_integer(text); }));
  } else if (std::ranges::contains(get_variable_names(), folded) &&
             !argument.text.starts_with('-') && !parameters.contains(argument.text)) {
    argument.text = folded;
  }
  return argument;
}

// A two-dimensional launch with a work-group for each tile of C.
LaunchSpec read_short_form(const DescriptionEntries& entries, CapabilityDeclarations& declared,
                           const TextFile& file) {
  LaunchSpec launch{require_entry(entries, DescriptionKey::kernel, file).value};
  for (const SourceText& item :
       require_entry(entries, DescriptionKey::arguments, file).value.split_items()) {
    launch.arguments.push_back(parse_kernel_argument(normalize_argument(item, declared.parameters),
                                                     declared.parameters, declared.capabilities));
  }
  const DescriptionEntry* const group = entries.find_entry(DescriptionKey::work_group);
  const DescriptionEntry* const tile = entries.find_entry(DescriptionKey::tile);
  const std::vector<Index> items =
      group == nullptr ? std::vector<Index>{1, 1} : parse_positive_integers(group->value, 2);
  const std::vector<Index> elements =
      tile == nullptr ? items : parse_positive_integers(tile->value, 2);
  const std::string_view sizes =
      parse_binary_choice(entries.find_entry(DescriptionKey::dimensions), kDimensionOrderNames)
          ? "nm"
          : "mn";
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    launch.global.emplace_back(
        fmt::format("ceil_div({}, {}) * {}", sizes[index], elements[index], items[index]),
        launch.kernel.location);
    if (group != nullptr) {
      launch.group.emplace_back(std::to_string(items[index]), group->value.location);
    }
  }
  return launch;
}

std::vector<LaunchSpec> read_launches(const DescriptionEntries& entries,
                                      CapabilityDeclarations& declared) {
  std::vector<LaunchSpec> launches;
  for (const DescriptionEntry& entry : entries) {
    if (std::ranges::contains(kShortFormKeys, entry.key)) {
      throw entry.location.make_error(fmt::format(
          "`launch` and `{}` are mutually exclusive; keep one of them", to_string(entry.key)));
    }
    if (entry.key == DescriptionKey::launch) {
      launches.push_back(parse_launch(entry.value, declared.parameters, declared.capabilities));
    }
  }
  return launches;
}

template <typename... Arguments>
bool is_passed_by_any_launch(const KernelDescription& kernel, const Arguments&... arguments) {
  return std::ranges::any_of(kernel.launches, [&](const LaunchSpec& launch) {
    return launch.passes_argument(arguments...);
  });
}

bool is_field_passed(const KernelDescription& kernel, FieldId variable) {
  const Capabilities& capabilities = kernel.capabilities;
  return is_passed_by_any_launch(kernel, variable) ||
         std::ranges::any_of(capabilities.hints.build_options,
                             [&](const Expression& input) { return input.has_variable(variable); });
}

// Validates constraints between keys, which may appear in any order.
void validate_key_consistency(const KernelDescription& kernel, const DescriptionEntries& entries) {
  const Capabilities& capabilities = kernel.capabilities;
  const auto reject_if = [&](bool is_invalid, DescriptionKey key, std::string_view message) {
    if (const DescriptionEntry* const entry = entries.find_entry(key);
        is_invalid && entry != nullptr) {
      throw entry->value.location.make_error(message);
    }
  };
  const DescriptionKey launch =
      kernel.is_short_form ? DescriptionKey::arguments : DescriptionKey::launch;
  for (const OperandRole role : kMatrices) {
    reject_if(!is_passed_by_any_launch(kernel, role, capabilities.interface.scratch), launch,
              fmt::format("no argument passes {}; a, b and c are all required",
                          normalize_name(to_string(role))));
  }
  reject_if(is_field_passed(kernel, FieldId::experts) && !capabilities.interface.supports_experts(),
            launch, "`experts` is used, but no argument passes expert_ids");
  const bool has_bias = capabilities.interface.biases != std::vector{BiasMode::none};
  const bool passes_bias =
      is_passed_by_any_launch(kernel, OperandRole::bias, capabilities.interface.scratch);
  reject_if(has_bias && !passes_bias, DescriptionKey::bias,
            "no launch has `bias` among its arguments");
  reject_if(passes_bias && !has_bias, launch,
            "`bias` is passed, so its length is needed: `bias = m` or `bias = n`");

  for (const auto& [key, count] :
       {std::pair{DescriptionKey::type, capabilities.interface.types.size()},
        {DescriptionKey::bias, capabilities.interface.biases.size()},
        {DescriptionKey::activation, capabilities.interface.activations.size()}}) {
    reject_if(count > 1, key,
              fmt::format("a kernel has a single {}; write one file for each", to_string(key)));
  }
  for (const auto& [key, variable, count] :
       {std::tuple{DescriptionKey::layout, FieldId::layout, capabilities.interface.layouts.size()},
        {DescriptionKey::transa, FieldId::transa, capabilities.interface.transa.size()},
        {DescriptionKey::transb, FieldId::transb, capabilities.interface.transb.size()}}) {
    reject_if(count > 1 && !is_field_passed(kernel, variable), key,
              fmt::format("{0} has several values, so the arguments or the options must pass {0}",
                          to_string(key)));
  }
}

// A field that is passed to the kernel varies, unless a key fixes it. Others keep their defaults.
void derive_capabilities_from_arguments(KernelDescription& kernel,
                                        const DescriptionEntries& entries) {
  Capabilities& capabilities = kernel.capabilities;
  const auto is_unconstrained = [&](DescriptionKey key, FieldId variable) {
    return entries.find_entry(key) == nullptr && is_field_passed(kernel, variable);
  };
  // A real-valued kernel may test `transa == 1`, and not expect a conjugate transpose.
  const std::span transposes(kEnumValues<TransposeMode>.data(),
                             is_complex(capabilities.interface.types.front()) ? 3 : 2);
  if (is_unconstrained(DescriptionKey::layout, FieldId::layout)) {
    capabilities.interface.layouts = {MatrixLayout::col, MatrixLayout::row};
  }
  if (is_unconstrained(DescriptionKey::transa, FieldId::transa)) {
    capabilities.interface.transa.assign(transposes.begin(), transposes.end());
  }
  if (is_unconstrained(DescriptionKey::transb, FieldId::transb)) {
    capabilities.interface.transb.assign(transposes.begin(), transposes.end());
  }
  for (const auto& fields : {kLds, kOffsets, kStrides}) {
    std::ranges::copy_if(fields, std::back_inserter(capabilities.interface.fixed_fields),
                         [&](FieldId variable) { return !is_field_passed(kernel, variable); });
  }
  const auto is_passed = [&](FieldId variable) { return is_field_passed(kernel, variable); };
  capabilities.interface.supports_grouped_batches = std::ranges::any_of(kGroupFields, is_passed);
  if (capabilities.interface.supports_grouped_batches) {
    std::ranges::remove_copy_if(kBatchCounts,
                                std::back_inserter(capabilities.interface.fixed_fields), is_passed);
    std::ranges::remove_copy_if(kStrides2, std::back_inserter(capabilities.interface.fixed_fields),
                                is_passed);
  }
  if (is_passed(FieldId::batch) || capabilities.interface.can_vary_field(FieldId::batch2)) {
    capabilities.interface.batched_types = capabilities.interface.types;
  }
  if (capabilities.interface.supports_experts()) {
    // First, so that it guards a division in the other conditions.
    capabilities.interface.conditions.emplace(capabilities.interface.conditions.begin(),
                                              "experts > 0");
  }
  if (!is_field_passed(kernel, FieldId::alpha)) {
    capabilities.interface.fixed_alpha = capabilities.interface.fixed_alpha.value_or(Scalar{1, 0});
  }
  if (!is_field_passed(kernel, FieldId::beta)) {
    capabilities.interface.fixed_beta = capabilities.interface.fixed_beta.value_or(Scalar{});
  }
  if (!kernel.has_64_bit_integers) {
    // add_kernel_limits() replaces these with the limits of the kernel's signature.
    capabilities.limits.max_matrix_length = INT_MAX;
    for (const FieldId variable : kVariables) {
      if (const Gemm any; find_integer_member(any, variable) != nullptr && is_passed(variable)) {
        capabilities.limits.max_arguments[variable] = INT_MAX;
      }
    }
  }
}

}  // namespace

KernelDescription read_description(const TextFile& file, std::span<const std::string> overrides,
                                   Index sub_group_size) {
  const DescriptionEntries entries = read_entries(file);
  reject_unresolved_ambiguities(entries);
  const Capabilities defaults{.interface = {.types = {GemmType::s},
                                            .layouts = {MatrixLayout::col},
                                            .transa = {TransposeMode::n},
                                            .supports_empty_sizes = false,
                                            .supports_out_of_order = true},
                              .hints = {.sub_group_size = sub_group_size}};
  KernelDescription kernel{read_declarations(entries, defaults, overrides)};
  kernel.has_64_bit_integers =
      parse_binary_choice(entries.find_entry(DescriptionKey::integer), kIntegerTypeNames);
  kernel.is_short_form = entries.find_entry(DescriptionKey::launch) == nullptr;
  if (entries.find_entry(DescriptionKey::kernel) == nullptr &&
      entries.find_entry(DescriptionKey::arguments) == nullptr) {
    require_entry(entries, DescriptionKey::launch, file);
  }
  kernel.launches = kernel.is_short_form ? std::vector{read_short_form(entries, kernel, file)}
                                         : read_launches(entries, kernel);
  for (LaunchSpec& launch : kernel.launches) {
    kernel.capabilities.hints.global_sizes.push_back(launch.global);
    if (launch.sources.text.empty()) {
      launch.sources = require_entry(entries, DescriptionKey::source, file).value;
    }
  }
  validate_key_consistency(kernel, entries);
  derive_capabilities_from_arguments(kernel, entries);
  validate_and_constrain_types(kernel.capabilities, entries);
  return kernel;
}

}  // namespace gemmcheck
