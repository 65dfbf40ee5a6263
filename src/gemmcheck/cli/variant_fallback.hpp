// Fallback to the strict device when the default device builds a kernel's first variant, but not a
// later one.
#pragma once

#include <functional>

#include "session/session.hpp"

namespace gemmcheck {

// Returns run_session() of a Session with `options`. If that throws a KernelBuildError before any
// case has failed, calls it again on the first strict device that builds the variant.
int run_with_variant_fallback(SessionOptions options,
                              const std::function<int(Session&)>& run_session);

}  // namespace gemmcheck
