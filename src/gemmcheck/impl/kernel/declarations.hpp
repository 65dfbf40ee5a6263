// The description keys that declare an implementation's supported cases and numerics. They are
// shared by kernel .ini files, plugin descriptions and command-line flags. See
// docs/descriptions.md.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "case/capabilities.hpp"
#include "impl/kernel/build_options.hpp"

namespace gemmcheck {

// The name in expressions of PlannerHints::sub_group_size.
inline constexpr std::string_view kSubGroupSizeName = "sub_group_size";

struct CapabilityDeclarations {
  Capabilities capabilities;
  ConstantMap parameters{};  // with overrides applied, and kSubGroupSizeName
  BuildOptions options{};
  FormatDefinitions formats{};
};

// `defaults` supplies the values of absent keys. Each override is "NAME=VALUE,...". Source and
// launch keys are ignored.
CapabilityDeclarations read_declarations(const DescriptionEntries& entries, Capabilities defaults,
                                         std::span<const std::string> overrides);

// Throws an InputError for a key about sources or launches, which host code provides itself.
void reject_kernel_keys(const DescriptionEntries& entries);

// Rejects a type for which no valid case exists, and adds the conditions of block formats. The
// layouts and transposes must already be set.
void validate_and_constrain_types(Capabilities& capabilities, const DescriptionEntries& entries);

// Applies flags such as --require. Each flag is the name of a key, with its value.
void apply_declaration_flags(Capabilities& capabilities,
                             std::span<const std::pair<std::string, std::string>> flags);

// Parses `count` positive integers, as in "16, 8" or "16x8".
std::vector<Index> parse_positive_integers(const SourceText& value, std::size_t count);

}  // namespace gemmcheck
