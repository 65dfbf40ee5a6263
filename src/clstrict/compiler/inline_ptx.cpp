#include "compiler/inline_ptx.hpp"

#include <algorithm>

#include "records.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// For 16-bit and 64-bit integers, floats and doubles.
constexpr std::string_view kRegisterClasses = "hlfd";

}  // namespace

bool has_rejected_ptx_constraint(std::string_view log) {
  const std::string_view constraint =
      get_prefix_before(get_suffix_after(log, "invalid output constraint '"), "'");
  return !constraint.empty() && kRegisterClasses.contains(constraint.back());
}

// Only in an asm statement can a parenthesis follow a string literal.
std::string add_register_constraints(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '"' && index > 1 && kRegisterClasses.contains(text[index - 1]) &&
        std::string_view("\"=+&").contains(text[index - 2])) {
      const std::size_t next = text.find_first_not_of(" \t\n", index + 1);
      result += next != std::string_view::npos && text[next] == '(' ? "r" : "";
    }
    result += text[index];
  }
  return result;
}

void require_inline_ptx(const GpuProfile& profile) {
  if (!profile.has_inline_ptx) {
    throw Diagnostic{
        CLSTRICT_CANNOT_RUN,
        concat_strings(
            {"the program has inline PTX, which ", profile.short_name,
             " does not support; it requires ",
             std::ranges::find(get_profiles(), true, &GpuProfile::has_inline_ptx)->short_name})};
  }
}

}  // namespace clstrict
