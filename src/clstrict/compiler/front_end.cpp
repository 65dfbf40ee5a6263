#include "compiler/front_end.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/cast_rewriter.hpp"
#include "compiler/inline_ptx.hpp"
#include "compiler/program_summary.hpp"
#include "compiler/serialization.hpp"
#include "compiler/toolchain.hpp"
#include "records.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// Is prepended to every program.
constexpr const char* kPrelude =
#include "prelude.inc"
    ;

// Without -fgnu89-inline, a function that is only `inline` would be undefined at -O0, though GPU
// compilers define it. -fasm enables the keyword `asm`, as NVIDIA's compiler does. LLVM's passes
// are disabled because even -O0 runs an inliner.
constexpr std::string_view kFrontEndFlags =
    "-x cl -target spir64 -O0 -c -emit-llvm -fdiscard-value-names -fgnu89-inline -fasm "
    "-Xclang -disable-llvm-passes -fno-crash-diagnostics -Qunused-arguments";

// The debugging information names lines and variables. The warnings that are turned off would fail
// a valid program under -Werror: they are about SPIR or vendors' hints, or are newer than GPU
// compilers. Those compilers only warn about incompatible pointer types and an implicit `int`.
constexpr std::string_view kProgramFlags =
    "-cl-std=CL1.2 -g -fdebug-compilation-dir=. -cl-kernel-arg-info -Wno-spir-compat "
    "-Wno-unknown-attributes -Wno-ignored-pragmas -Wno-default-const-init-unsafe "
    "-Wno-error=incompatible-pointer-types -Wno-error=implicit-int";

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Splits at whitespace outside double quotes.
std::vector<std::string> split_options(std::string_view options) {
  std::vector<std::string> tokens(1);
  bool is_quoted = false;
  for (const char character : options) {
    if (character == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || std::isspace(static_cast<unsigned char>(character)) == 0) {
      tokens.back() += character;
    } else {
      tokens.emplace_back();
    }
  }
  std::erase(tokens, "");
  return tokens;
}

// Forwards to clang only the options that change a program's semantics. Those that allow
// optimisations are dropped, since a compiler that may assume there is no NaN could fold the poison
// away. Returns the first invalid option, or an empty string.
std::string translate_options(std::vector<std::string>& arguments, std::string_view options,
                              const GpuProfile& profile) {
  const std::vector<std::string> tokens = split_options(options);
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::string& token = tokens[index];
    if (has_word("-D -U -I", token)) {
      if (++index == tokens.size()) {
        return token;
      }
      arguments.push_back(token + tokens[index]);
    } else if (has_word("-D -U -I", token.substr(0, 2)) ||
               has_word("-w -Werror -cl-single-precision-constant -cl-uniform-work-group-size "
                        "-cl-std=CL1.0 -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0",
                        token)) {
      arguments.push_back(token);
    } else if (token == "-cl-fast-relaxed-math") {
      arguments.emplace_back("-D__FAST_RELAXED_MATH__");
    } else if (token == "-cl-arm-non-uniform-work-group-size") {
      if (!profile.has_extension("cl_arm_non_uniform_work_group_size")) {
        return token;
      }
      arguments.emplace_back("-DCLSTRICT_ALLOW_NON_UNIFORM_GROUPS");
    } else if (token.starts_with("-cl-std=CLC++")) {
      throw Diagnostic{CLSTRICT_CANNOT_RUN, "the strict device does not support C++ for OpenCL"};
    } else if (token.starts_with("-cl-std=") ||
               !(has_word("-cl- -qco -nv- -fno -ffa", token.substr(0, 4)) ||
                 has_word("-g -O0 -O1 -O2 -O3", token))) {
      return token;
    }
  }
  return "";
}

// The arguments that give clang the profile's extensions and features, and its version.
std::vector<std::string> make_profile_arguments(const GpuProfile& profile, bool is_opencl_c_2) {
  std::string extension_flag = "-cl-ext=-all";
  const std::string names = concat_strings({profile.extensions, " ", profile.unlisted_extensions,
                                            " ", get_language_features(profile, is_opencl_c_2)});
  for (const std::string_view name : split_string(names, ' ')) {
    extension_flag += concat_strings({",+", name});
  }
  std::vector<std::string> arguments{
      "-Xclang", extension_flag,
      concat_strings({"-D__OPENCL_VERSION__=", profile.get_major_version() * 100})};
  if (profile.has_opencl_c_2_features) {
    arguments.push_back(
        concat_strings({"-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=", kMaxGlobalVariableBytes}));
  }
  for (const std::string_view macro : split_string(profile.vendor_macros, ' ')) {
    arguments.push_back(concat_strings({"-D", macro}));
  }
  return arguments;
}

// clang defines the macros of only the extensions that it knows, and declares the built-ins of
// those that have a macro. So an unlisted cl_khr_fp16 gives half arithmetic, but no half built-ins,
// as NVIDIA's compiler does.
std::string make_extension_macros(const GpuProfile& profile) {
  std::string text;
  for (const std::string_view extension : split_string(profile.extensions, ' ')) {
    text += concat_strings({"#define ", extension, " 1\n"});
  }
  for (const std::string_view extension : split_string(profile.unlisted_extensions, ' ')) {
    text += concat_strings({"#undef ", extension, "\n"});
  }
  return text;
}

bool has_vendor_prefix(std::string_view name, const GpuProfile& profile) {
  return std::ranges::any_of(split_string(profile.vendor_builtin_prefixes, ' '),
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// Whether the absence of `name` is a limitation of the device, and not an error in the program. The
// default profile, which emulates no vendor, does not rule out any vendor's names.
bool is_unsupported_builtin(std::string_view name, std::string_view source,
                            const GpuProfile& profile) {
  const auto supports_builtin = [&](const GpuProfile& gpu) {
    return has_vendor_prefix(name, gpu) ||
           (has_vendor_prefix("qcom_", gpu) &&
            (name.ends_with("_QCOM") ||
             (name.ends_with("32") && contains_substring(source, "cl_qcom_extra_vector_types"))));
  };
  return profile.vendor_id == 0 ? std::ranges::any_of(get_profiles(), supports_builtin)
                                : supports_builtin(profile);
}

// For each unsupported built-in that clang's `log` names, the line of its first error.
using BuiltinErrors = std::map<std::string, std::string>;

void collect_unsupported_builtins(BuiltinErrors& errors, std::string_view log,
                                  std::string_view source, const GpuProfile& profile) {
  for (const std::string_view line : split_string(log, '\n')) {
    const std::string_view error = get_suffix_after(line, "error: ");
    const std::string_view name = get_prefix_before(get_suffix_after(error, "'"), "'");
    if ((contains_substring(error, "undeclared") || contains_substring(error, "unknown")) &&
        is_unsupported_builtin(name, source, profile)) {
      errors.emplace(name, line);
    }
  }
}

// Declares the GPU's unsupported functions, so that a program that names one builds. They have no
// definitions, so the instrumenter rejects the kernels that call them. An int converts implicitly
// to any scalar or vector.
std::string declare_unsupported_builtins(const BuiltinErrors& errors, const GpuProfile& profile) {
  std::string text;
  for (const auto& [name, error] : errors) {
    if (has_vendor_prefix(name, profile)) {
      text += concat_strings({"int ", name, "(void);\n#define ", name, "(...) ", name, "()\n"});
    }
  }
  return text;
}

// Intel's compiler rejects a sub-group size that the GPU does not have. Returns the build log.
std::string check_sub_group_sizes(const std::vector<KernelSignature>& kernels,
                                  const GpuProfile& profile) {
  std::string log, supported_sizes;
  for (const std::size_t size : profile.sub_group_sizes) {
    supported_sizes += concat_strings({supported_sizes.empty() ? "" : ", ", size});
  }
  for (const KernelSignature& kernel : kernels) {
    if (profile.has_extension("cl_intel_required_subgroup_size") &&
        kernel.required_sub_group_size != 0 &&
        !std::ranges::contains(profile.sub_group_sizes, kernel.required_sub_group_size)) {
      log += concat_strings({kernel.line.file, ":", kernel.line.number, ": error: kernel ",
                             kernel.name, " requires a sub-group size of ",
                             kernel.required_sub_group_size,
                             "; CL_DEVICE_SUB_GROUP_SIZES_INTEL has ", supported_sizes, "\n"});
    }
  }
  return log;
}

ProgramSummary read_program_summary(std::string_view bitcode) {
  return deserialize_value<ProgramSummary>(run_instrumenter({"summary"}, bitcode));
}

}  // namespace

CompileResult compile_program(std::string_view source, std::string_view options,
                              const GpuProfile& profile) {
  std::vector<std::string> arguments =
      make_profile_arguments(profile, contains_substring(options, "-cl-std=CL2.0"));
  if (const std::string invalid_option = translate_options(arguments, options, profile);
      !invalid_option.empty()) {
    return {CL_INVALID_BUILD_OPTIONS, "",
            concat_strings({"invalid build option: ", invalid_option, "\n"})};
  }
  arguments.emplace_back("-");
  source.remove_prefix(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const bool may_include = contains_substring(source, "include");

  // clang stops after 20 errors, so each attempt may reveal more unsupported built-ins.
  BuiltinErrors builtin_errors;
  std::string declarations, text, flags;
  ToolOutput compiled;
  for (bool has_new_declarations = true; has_new_declarations;) {
    text = concat_strings({make_extension_macros(profile), kPrelude, declarations,
                           "#line 1 \"<source>\"\n", source, "\n"});
    flags = concat_strings({kFrontEndFlags, " ", kProgramFlags});
    compiled = run_clang(flags, arguments, text, may_include);
    if (has_rejected_ptx_constraint(compiled.log)) {
      require_inline_ptx(profile);
      if (const auto preprocessed = preprocess_program(flags, arguments, text, may_include)) {
        text = add_register_constraints(*preprocessed);
        flags += kPreprocessedInputFlags;
        compiled = run_clang(flags, arguments, text, false);
      }
    }
    collect_unsupported_builtins(builtin_errors, compiled.log, source, profile);
    const std::string previous_declarations =
        std::exchange(declarations, declare_unsupported_builtins(builtin_errors, profile));
    has_new_declarations = declarations != previous_declarations;
  }
  if (compiled.bytes.empty() && !builtin_errors.empty()) {
    const auto& [name, error] = *builtin_errors.begin();
    throw Diagnostic{CLSTRICT_CANNOT_RUN, concat_strings({"this strict device does not support ",
                                                          name, " (", error, ")"})};
  }
  if (compiled.bytes.empty()) {
    return {CL_BUILD_PROGRAM_FAILURE, "", compiled.log};
  }
  const ProgramSummary summary = read_program_summary(compiled.bytes);
  if (summary.has_inline_ptx) {
    require_inline_ptx(profile);
  }
  if (const std::string log = check_sub_group_sizes(summary.kernels, profile); !log.empty()) {
    return {CL_BUILD_PROGRAM_FAILURE, "", compiled.log + log};
  }
  if (summary.has_ambiguous_alignment) {
    compiled.bytes = compile_with_rewritten_casts(flags, arguments, text, may_include).bytes;
  }
  return {CL_SUCCESS, compiled.bytes, compiled.log};
}

std::vector<KernelSignature> read_kernel_signatures(std::string_view bitcode) {
  return read_program_summary(bitcode).kernels;
}

}  // namespace clstrict
