// The JSON forms of cases, targets and verdicts, for journals and for the worker's protocol.
#pragma once

#include <nlohmann/json.hpp>

#include "case/launch_coverage.hpp"
#include "case/target.hpp"
#include "check/verdict.hpp"

// Writes every member of a struct under its name, and reads those that are there. The list must
// name every member, or the binding does not compile.
#define GEMMCHECK_JSON(Struct, ...)                                      \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Struct, __VA_ARGS__)   \
  [[maybe_unused]] inline void name_every_member(const Struct& object) { \
    [[maybe_unused]] const auto& [__VA_ARGS__] = object;                 \
  }

// Enums are written as their names, and an empty optional as null.
template <gemmcheck::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& output, Enum value) { output = gemmcheck::to_string(value); }
  static void from_json(const json& input, Enum& value) {
    value = gemmcheck::parse_enum<Enum>(input.get_ref<const std::string&>());
  }
};

template <typename Content>
struct nlohmann::adl_serializer<std::optional<Content>> {
  static void to_json(json& output, const std::optional<Content>& value) {
    output = value ? json(*value) : json();
  }
  static void from_json(const json& input, std::optional<Content>& value) {
    value = input.is_null() ? std::nullopt : std::optional(input.get<Content>());
  }
};

namespace gemmcheck {

// The values of the case's fields in order. That is faster than a case line, but only this build
// can read it, so it must not be stored in a file.
void to_json(nlohmann::json& output, const Case& test_case);
void from_json(const nlohmann::json& input, Case& test_case);

void to_json(nlohmann::json& output, const TargetIdentity& identity);
void from_json(const nlohmann::json& input, TargetIdentity& identity);

// For the worker's protocol only, as a Case is.
void to_json(nlohmann::json& output, const LoadedTarget& target);
void from_json(const nlohmann::json& input, LoadedTarget& target);
void to_json(nlohmann::json& output, const LaunchCoverage& launch);
void from_json(const nlohmann::json& input, LaunchCoverage& launch);

// Members with default values are omitted, so a passing verdict is small.
void to_json(nlohmann::json& output, const Verdict& verdict);
void from_json(const nlohmann::json& input, Verdict& verdict);

}  // namespace gemmcheck
