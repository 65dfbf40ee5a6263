#include "impl/implementation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/tunings.hpp"
#include "impl/adapters.hpp"
#include "impl/clblast_parameters.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

struct AdapterDescriptor {
  std::string_view kind;
  std::string_view file;  // the placeholder after the colon, for help; empty if none is allowed
  std::string_view default_file;
  std::unique_ptr<GemmImplementation> (*load)(const AdapterOptions&);

  std::string format_syntax() const {
    if (file.empty()) {
      return std::string(kind);
    }
    return default_file.empty() ? fmt::format("{}:{}", kind, file)
                                : fmt::format("{}[:{}]", kind, file);
  }
};

constexpr AdapterDescriptor kAdapters[] = {
    {"clgemm", "", "", load_clgemm},
    {"clblast", "LIB.so", "libclblast.so.1", load_clblast},
    {"clblas", "LIB.so", "", load_clblas},
    {"cublas", "LIB.so", kCublasLibrary, load_cublas},
    {"cblas", "LIB.so", "", load_cblas},
    {"openblas", "", "libopenblas.so.0", load_cblas},
    {"plugin", "LIB.so", "", load_plugin},
    {"kernel", "FILE.ini", "", load_kernel},
    {"python", "FILE.py:FUNCTION", "", load_python},
};

// For an --impl whose kind is unknown.
std::string get_implementation_hint(const std::string& name) {
  if (!name.contains(':') && name.ends_with(".ini")) {
    return fmt::format(" (did you mean kernel:{}?)", name);
  }
  if (name.ends_with(".cl")) {
    return "; `gemmcheck init FILE.cl` writes a kernel's .ini";
  }
  std::vector<std::string> kinds;
  std::ranges::transform(
      kAdapters, std::back_inserter(kinds),
      [](const AdapterDescriptor& adapter) { return std::string(adapter.kind); });
  return format_suggestion(name.substr(0, name.find(':')), kinds);
}

}  // namespace

std::string format_implementation_syntax() {
  std::string syntax;
  for (const AdapterDescriptor& adapter : kAdapters) {
    syntax += (syntax.empty() ? "" : ", ") + adapter.format_syntax();
  }
  return syntax;
}

bool accepts_override(std::string_view name, std::string_view text) {
  const std::string kind = normalize_name(name.substr(0, name.find(':')));
  const std::string_view first = text.substr(0, text.find('='));
  return is_tuner_file(text)   ? kind == "clblast"
         : first.contains('.') ? kind == "clgemm"
         : first.contains(':') ? kind == "clblast"
                               : kind == "kernel" || kind == "plugin" || kind == "python";
}

std::unique_ptr<GemmImplementation> load_implementation(const ImplementationSpec& choice) {
  const std::size_t colon = choice.name.find(':');
  const std::string file = colon == std::string::npos ? "" : choice.name.substr(colon + 1);
  const auto* adapter = std::ranges::find(kAdapters, normalize_name(choice.name.substr(0, colon)),
                                          &AdapterDescriptor::kind);
  if (adapter == std::end(kAdapters) ||
      (file.empty() ? !adapter->file.empty() && adapter->default_file.empty()
                    : adapter->file.empty())) {
    throw InputError(fmt::format(
        "--impl: {} is not one of {}{}", quote_text(choice.name), format_implementation_syntax(),
        adapter == std::end(kAdapters) ? get_implementation_hint(choice.name) : ""));
  }
  if (has_value_lists(choice.overrides)) {
    throw InputError("--override: only `gemmcheck run` takes several values for a parameter");
  }
  if (!choice.overrides.empty() && (adapter->load == load_clblas || adapter->load == load_cublas ||
                                    adapter->load == load_cblas)) {
    throw InputError(
        "--override sets parameters, so it needs --impl clgemm, clblast, a kernel or a plugin");
  }
  if (choice.integer_bits != 0 && adapter->load != load_cblas) {
    throw InputError("--integer-bits is for a CPU library, so it needs --impl cblas:LIB.so");
  }
  return adapter->load({file.empty() ? std::string(adapter->default_file) : file, choice.overrides,
                        choice.integer_bits, choice.types});
}

std::vector<CallScenario> get_contract_scenarios(const ApiContract& contract) {
  using enum CallScenario;
  std::vector<CallScenario> scenarios{plain, reuse, queued, leaks};
  if (contract.supports_null_event) {
    scenarios.push_back(no_event);
  }
  if (contract.supports_wait_lists) {
    scenarios.push_back(wait_list);
  }
  if (contract.supports_multiple_contexts) {
    scenarios.push_back(new_context);
  }
  if (contract.supports_multiple_contexts && contract.is_thread_safe) {
    scenarios.insert(scenarios.end(), {threads, concurrent});
  }
  if (contract.validates_arguments) {
    scenarios.insert(scenarios.end(), {short_lda, short_ldb, short_ldc, short_a, short_b, short_c});
  }
  return scenarios;
}

DispatchThreshold make_threshold(GemmType type, const std::size_t below[3],
                                 const std::size_t above[3], const char* path) {
  const auto make_shape = [](const std::size_t sizes[3]) {
    return Shape{static_cast<Index>(sizes[0]), static_cast<Index>(sizes[1]),
                 static_cast<Index>(sizes[2])};
  };
  return {type, make_shape(below), make_shape(above), path == nullptr ? "" : path};
}

}  // namespace gemmcheck
