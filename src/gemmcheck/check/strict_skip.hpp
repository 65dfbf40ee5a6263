// The verdict of a case that the strict device could not check. Journals store it as a skip whose
// summary has a fixed prefix, which is therefore part of their format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "check/verdict.hpp"

namespace gemmcheck {

inline constexpr std::string_view kStrictSkipPrefix = "not checked on the strict device: ";

// `cause` is one line without sizes, so that it is the same for many cases.
inline Verdict make_strict_skip_verdict(std::string_view cause) {
  return {.outcome = TestOutcome::skip, .summary = std::string(kStrictSkipPrefix).append(cause)};
}

// The `cause` of a verdict from make_strict_skip_verdict(); nullopt for any other verdict.
inline std::optional<std::string> get_strict_skip_cause(const Verdict& verdict) {
  return verdict.outcome == TestOutcome::skip && verdict.summary.starts_with(kStrictSkipPrefix)
             ? std::optional(verdict.summary.substr(kStrictSkipPrefix.size()))
             : std::nullopt;
}

}  // namespace gemmcheck
