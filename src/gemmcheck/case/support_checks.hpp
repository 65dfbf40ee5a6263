// Decides whether an implementation supports a case.
#pragma once

#include <optional>
#include <string>

#include "case/capabilities.hpp"

namespace gemmcheck {

// Returns the reason if the interface cannot express the case. A reason contains no sizes, so that
// cases can be grouped by reason.
std::optional<std::string> check_support(const Case& test_case, const Capabilities& capabilities);

// The text of a condition, with the value of each device limit that it names. Such a limit is a
// constant whose name starts with CL_ or DEVICE_.
std::string format_condition(const Expression& condition);

// As check_support(), but also reports a type that is unavailable on this device.
std::optional<std::string> get_skip_reason(const Case& test_case, const Capabilities& capabilities);

}  // namespace gemmcheck
