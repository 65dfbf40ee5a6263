// A description's sources. The sources of one launch are compiled as one program.
#pragma once

#include <CL/opencl.hpp>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "impl/kernel/binaries.hpp"
#include "impl/kernel/entries.hpp"
#include "impl/kernel/scalar_type.hpp"
#include "support/errors.hpp"

namespace gemmcheck {

inline constexpr std::string_view kMissingExtensionsPrefix = "This device lacks ";

class ProgramSources {
 public:
  // `names` is a comma-separated list of paths, each relative to `directory`.
  ProgramSources(const SourceText& names, const std::filesystem::path& directory);

  const std::vector<std::string>& get_paths() const { return paths_; }
  const std::string& get_text() const { return text_; }

  // Returns `options` with an -I option for the directory of each source.
  std::string add_include_options(const std::string& options) const;

  // `context` has one device. Throws a KernelBuildError with the start of the compiler's log.
  BuiltProgram compile_program(const cl::Context& context, const std::string& options);

  // Appends a line with kMissingExtensionsPrefix, if the sources name extensions that the device of
  // `context` lacks.
  KernelBuildError make_build_error(std::string_view message, const cl::Context& context) const;

  // The scalar type that `name` denotes in these sources, or nullopt if it is not numeric. Drivers
  // report a typedef by its own name, so a probe kernel determines the underlying type.
  std::optional<ScalarType> resolve_typedef(const std::string& name, const cl::Context& context,
                                            const std::string& options);

 private:
  BuiltProgram build_program(const cl::Context& context, const std::string& options,
                             const std::string& extra_source) const;

  std::vector<std::string> paths_;
  std::string text_;
  // The last compiled program, reused by the next launch with these sources. The context is
  // retained, since Intel's runtime invalidates a released context even if its programs exist.
  struct {
    cl::Context context;
    std::string options;
    BuiltProgram program;
  } last_build_;
  // The results of resolve_typedef(), keyed by name and options.
  std::map<std::pair<std::string, std::string>, std::optional<ScalarType>> typedefs_;
};

// Keyed by the text of LaunchSpec::sources.
using ProgramMap = std::map<std::string, ProgramSources>;

// The strict device that emulates the programs' target GPU: the only vendor whose sub-group size
// attribute occurs in every program that has such an attribute. Empty if there is none.
std::string select_strict_device(const ProgramMap& programs);

}  // namespace gemmcheck
