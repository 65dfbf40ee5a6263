// Makes clang emit the alignment of the pointee type for each pointer cast. For
// `*(float4*)(array + i)`, clang emits the alignment that it can prove from the declaration of
// `array`. For `*(float4*)(1 ? (array + i) : 0)` it proves nothing, and emits that of float4.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/toolchain.hpp"

namespace clstrict {

// Like run_clang(), for a `text` that is known to compile. Runs clang three times: to expand
// macros, to locate the casts, and to compile the rewritten text.
ToolOutput compile_with_rewritten_casts(std::string_view flags, std::vector<std::string> arguments,
                                        std::string_view text, bool may_include);

// For compiling a preprocessed text, which already contains clang's default header.
inline constexpr std::string_view kPreprocessedInputFlags =
    " -cl-no-stdinc -Xclang -fdeclare-opencl-builtins -Wno-everything";

// Returns nothing if the preprocessor reports an error.
std::optional<std::string> preprocess_program(std::string_view flags,
                                              const std::vector<std::string>& arguments,
                                              std::string_view text, bool may_include);

}  // namespace clstrict
