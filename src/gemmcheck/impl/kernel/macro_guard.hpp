// Detects a source that redefines or undefines the macro of a -D option. The compiler would accept
// it, and a run would then report on a tuning that was never built.
//
// The device's own preprocessor decides, since only it knows which branches of an #if are active.
// Pragmas before the source make it report each such directive, and its log gives the location.
#pragma once

#include "impl/kernel/binaries.hpp"

namespace gemmcheck {

// As build_cached_program(), but throws a MacroOverrideError if the source undefines a macro that
// `options` define, or gives it another definition. `source` must start with a #line directive.
BuiltProgram build_with_macro_guard(const cl::Context& context, const std::string& source,
                                    const std::string& options);

}  // namespace gemmcheck
