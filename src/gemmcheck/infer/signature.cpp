#include "infer/signature.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "device/device.hpp"
#include "impl/kernel/program.hpp"
#include "support/strings.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSignature::SignatureArgument, name, is_pointer, is_local,
                                   is_const, format, component_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSignature, kernel, arguments, required_group_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceAnalysis, text, macros, kernels)

namespace {

// Tutorials often define the tile size in host code. Each upper-case identifier that the compiler
// reports as undeclared is added to `macros` and defined in `options`.
BuiltProgram compile_with_macros(ProgramSources& sources, const cl::Context& context,
                                 std::string& options, std::vector<std::string>& macros) {
  static const std::regex undeclared_pattern("undeclared identifier '([A-Z][A-Z0-9_]*)'");
  std::optional<InputError> first_error;
  while (true) {
    try {
      return sources.compile_program(context, options);
    } catch (const MacroOverrideError&) {
      throw;
    } catch (const InputError& error) {
      first_error = first_error.value_or(error);
      std::cmatch found;
      if (!std::regex_search(error.what(), found, undeclared_pattern) ||
          std::ranges::contains(macros, found.str(1))) {
        throw KernelBuildError(
            fmt::format("{}\nDefine any missing macros with --options, as in --options=-DT=float.",
                        trim_whitespace(first_error->what())),
            select_strict_device({{"", sources}}));
      }
      macros.push_back(found.str(1));
      options += fmt::format(" -D{}={}", macros.back(), kDefaultTileSize);
    }
  }
}

SourceAnalysis analyze_in_process(ProgramSources& sources, std::string options,
                                  const cl::Device& device) {
  const cl::Context context(device);
  SourceAnalysis analysis{sources.get_text(), {}, {}};
  std::vector<cl::Kernel> kernels;
  BuiltProgram built = compile_with_macros(sources, context, options, analysis.macros);
  built.program.createKernels(&kernels);
  for (const cl::Kernel& kernel : kernels) {
    KernelSignature& signature = analysis.kernels.emplace_back();
    signature.kernel = kernel.getInfo<CL_KERNEL_FUNCTION_NAME>();
    const auto group = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    signature.required_group_size.assign(group.begin(),
                                         group[0] == 0 ? group.begin() : group.end());
    for (const auto& [type, name, space, is_const] : built.get_argument_info(kernel)) {
      KernelSignature::SignatureArgument& argument = signature.arguments.emplace_back(
          KernelSignature::SignatureArgument{name, space != CL_KERNEL_ARG_ADDRESS_PRIVATE,
                                             space == CL_KERNEL_ARG_ADDRESS_LOCAL, is_const});
      if (const auto element =
              sources.resolve_typedef(type.substr(0, type.find('*')), context, options)) {
        const bool is_short =
            element->bytes == 2 && argument.is_pointer && is_integer(element->get_format());
        argument.format = to_string(element->bytes == 1 ? ElementFormat::i8
                                    : is_short          ? ElementFormat::bf16
                                                        : element->get_format());
        argument.component_count = element->component_count;
      }
    }
  }
  return analysis;
}

}  // namespace

SourceAnalysis analyze_sources(const std::string& sources, const std::string& options,
                               const std::string& device) {
  constexpr double kCompileTimeoutSeconds = 300;
  ProgramSources loaded_sources({sources, {"file, column "}}, "");
  const auto analysis = compute_in_child(kCompileTimeoutSeconds, [&] {
    try {
      return analyze_in_process(loaded_sources, options,
                                cl::Device(select_device(find_devices(), device).id, true));
    } catch (const cl::Error& error) {
      throw SetupError(fmt::format("{} failed with OpenCL error {}", error.what(), error.err()));
    }
  });
  if (!analysis) {
    throw SetupError(fmt::format("the compiler crashed or exceeded the timeout of {} s on {}",
                                 kCompileTimeoutSeconds, sources));
  }
  return *analysis;
}

}  // namespace gemmcheck
