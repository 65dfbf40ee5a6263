// Adapter for a library that implements gemmcheck_plugin.h.
#include <fmt/core.h>
#include <gemmcheck_plugin.h>

#include <algorithm>

#include "case/fields.hpp"
#include "impl/adapters.hpp"
#include "impl/c_arguments.hpp"
#include "impl/kernel/declarations.hpp"
#include "impl/library.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

bool uses_host_memory(const gemmcheck_plugin& plugin) {
  return plugin.version >= 4 && (plugin.promises & GEMMCHECK_HOST_MEMORY) != 0;
}

// A host function receives no buffer sizes, so it can validate only the lds.
std::vector<CallScenario> get_host_scenarios(unsigned promises) {
  using enum CallScenario;
  std::vector<CallScenario> scenarios{plain, reuse};
  if ((promises & GEMMCHECK_THREADS) != 0) {
    scenarios.insert(scenarios.end(), {threads, concurrent});
  }
  if ((promises & GEMMCHECK_VALIDATES) != 0) {
    scenarios.insert(scenarios.end(), {short_lda, short_ldb, short_ldc});
  }
  return scenarios;
}

const gemmcheck_plugin& load_plugin_entry(const SharedLibrary& library) {
  const auto make_error = [&](std::string_view cause) {
    return SetupError(fmt::format("{} {}", quote_text(library.get_file()), cause));
  };
  auto* const entry =
      library.find_symbol<decltype(gemmcheck_plugin_entry)>("gemmcheck_plugin_entry");
  if (entry == nullptr) {
    throw make_error("has no gemmcheck_plugin_entry; see gemmcheck_plugin.h");
  }
  const gemmcheck_plugin* const plugin = entry();
  if (plugin == nullptr) {
    throw make_error("returned NULL from gemmcheck_plugin_entry");
  }
  if (plugin->version < 1 || plugin->version > GEMMCHECK_PLUGIN_VERSION) {
    throw make_error(fmt::format("has plugin version {}; this gemmcheck supports versions 1 to {}",
                                 plugin->version, GEMMCHECK_PLUGIN_VERSION));
  }
  if (plugin->gemm == nullptr) {
    throw make_error("must set `gemm`");
  }
  if (uses_host_memory(*plugin) &&
      (plugin->promises & (GEMMCHECK_WAIT_LISTS | GEMMCHECK_CONTEXTS | GEMMCHECK_OUT_OF_ORDER |
                           GEMMCHECK_OPTIONAL_EVENT)) != 0) {
    throw make_error(
        "promises GEMMCHECK_HOST_MEMORY, which excludes GEMMCHECK_WAIT_LISTS, GEMMCHECK_CONTEXTS, "
        "GEMMCHECK_OUT_OF_ORDER and GEMMCHECK_OPTIONAL_EVENT");
  }
  return *plugin;
}

CapabilityDeclarations read_plugin_declarations(const SharedLibrary& library,
                                                const gemmcheck_plugin& plugin,
                                                const AdapterOptions& options) {
  auto* const get_description =
      library.find_symbol<decltype(gemmcheck_plugin_description)>("gemmcheck_plugin_description");
  const char* const text = get_description == nullptr ? nullptr : get_description();
  const DescriptionEntries entries =
      read_entries(TextFile("the description in " + options.file, text == nullptr ? "" : text));
  reject_kernel_keys(entries);
  const std::string_view letters = plugin.types == nullptr ? "" : plugin.types;
  if (letters.find_first_not_of("sdczh") != letters.npos ||
      (letters.empty() && entries.find_entry(DescriptionKey::type) == nullptr)) {
    throw SetupError(fmt::format(
        "{} must set `types` to some of the letters sdczh, or have `type` in its description",
        quote_text(options.file)));
  }
  Capabilities defaults;
  std::ranges::copy_if(kBlasTypes, std::back_inserter(defaults.interface.types),
                       [&](GemmType type) { return letters.contains(to_string(type)); });
  CapabilityDeclarations declared = read_declarations(entries, defaults, options.overrides);
  if (GemmInterface& interface = declared.capabilities.interface;
      plugin.version >= 4 && (plugin.promises & GEMMCHECK_EXPERTS) != 0 &&
      !interface.supports_experts()) {
    interface.scratch.push_back(make_expert_ids_spec());
  }
  validate_and_constrain_types(declared.capabilities, entries);
  return declared;
}

char get_type_character(GemmType type) {
  return std::ranges::contains(kBlasTypes, type) ? to_string(type)[0] : '\0';
}

gemmcheck_matrix make_plugin_matrix(const GemmInvocation& call, OperandRole role) {
  const OperandStorage& operand = call.get_operand(role);
  return {call.get_buffer(role),   to_size(operand.offset),         to_size(operand.ld),
          to_size(operand.stride), to_string(operand.transpose)[0], to_size(operand.stride2),
          call.memory[role].host};
}

void collect_declarations(const gemmcheck_plugin& plugin, cl_device_id device, GemmType type,
                          Capabilities& capabilities) {
  struct DeclarationSink {
    GemmType type;
    Capabilities& capabilities;
  } sink{type, capabilities};
  const std::string type_name = to_string(type);
  const gemmcheck_declarations declarations{
      &sink,
      [](void* self, const char* name, int automatic) {
        DeclarationSink& destination = *static_cast<DeclarationSink*>(self);
        destination.capabilities.hints.paths.push_back(
            {destination.type, name, automatic != 0, {}});
      },
      [](void* self, const std::size_t below[3], const std::size_t above[3], const char* path) {
        DeclarationSink& destination = *static_cast<DeclarationSink*>(self);
        destination.capabilities.hints.thresholds.push_back(
            make_threshold(destination.type, below, above, path));
      },
      type_name.c_str()};
  plugin.declare(device, get_type_character(type), &declarations);
}

class PluginAdapter final : public GemmImplementation {
 public:
  explicit PluginAdapter(const AdapterOptions& options)
      : library_(options.file),
        plugin_(load_plugin_entry(library_)),
        declared_(read_plugin_declarations(library_, plugin_, options)) {
    for (const auto& [name, value] : declared_.parameters) {
      parameters_.push_back({name.c_str(), value});
    }
  }

  std::string get_description() const override {
    return plugin_.name == nullptr ? library_.get_file() : plugin_.name;
  }

  // gemmcheck has already loaded clgemm, so it is not among the dependencies that are loaded with
  // the plugin.
  std::vector<std::string> get_files() const override {
    std::vector<std::string> paths = library_.get_files();
    if (const void* const clgemm_symbol = library_.find_symbol<void>("clgemm_enqueue")) {
      paths.push_back(find_containing_library(clgemm_symbol));
    }
    return paths;
  }

  FormatDefinitions get_formats() const override { return declared_.formats; }

  bool is_host_function() const override { return uses_host_memory(plugin_); }

  Capabilities prepare_device(cl_device_id device, cl_context /*context*/) override {
    const auto has_capability = [&](unsigned flag) { return (plugin_.promises & flag) != 0; };
    Capabilities capabilities = declared_.capabilities;
    for (const GemmType type : capabilities.interface.types) {
      if (plugin_.declare != nullptr && device != nullptr) {
        collect_declarations(plugin_, device, type, capabilities);
      }
    }
    for (const KernelPath& path : capabilities.hints.paths) {
      get_field(FieldId::path).parse(path.name);  // rejects a name that is invalid for --path
    }
    capabilities.interface.supports_grouped_batches =
        plugin_.version >= 3 && has_capability(GEMMCHECK_GROUPS);
    capabilities.interface.batched_types =
        has_capability(GEMMCHECK_BATCHES) || capabilities.interface.supports_grouped_batches
            ? capabilities.interface.types
            : std::vector<GemmType>();
    capabilities.interface.scenarios =
        is_host_function() ? get_host_scenarios(plugin_.promises)
                           : get_contract_scenarios(
                                 {.supports_wait_lists = has_capability(GEMMCHECK_WAIT_LISTS),
                                  .validates_arguments = has_capability(GEMMCHECK_VALIDATES),
                                  .supports_multiple_contexts = has_capability(GEMMCHECK_CONTEXTS),
                                  .is_thread_safe = has_capability(GEMMCHECK_THREADS),
                                  .supports_null_event = has_capability(GEMMCHECK_OPTIONAL_EVENT)});
    capabilities.interface.supports_out_of_order = has_capability(GEMMCHECK_OUT_OF_ORDER);
    capabilities.numerics.half_accumulator =
        has_capability(GEMMCHECK_SUMS_IN_HALF) ? ElementFormat::h : ElementFormat::s;
    return capabilities;
  }

  CallResult call_gemm(const GemmInvocation& call) override {
    const std::array matrices{make_plugin_matrix(call, OperandRole::a),
                              make_plugin_matrix(call, OperandRole::b),
                              make_plugin_matrix(call, OperandRole::c)};
    const std::string type_name = to_string(call.type);
    const std::string options = declared_.options.expand_for_case(call);
    const bool has_bias = call.bias != BiasMode::none;
    CallResult response;
    const gemmcheck_call arguments{
        .type = get_type_character(call.type),
        .row_major = call.layout == MatrixLayout::row ? 1 : 0,
        .m = to_size(call.m),
        .n = to_size(call.n),
        .k = to_size(call.k),
        .batch = to_size(call.batch),
        .alpha = {call.alpha.re, call.alpha.im},
        .beta = {call.beta.re, call.beta.im},
        .a = &matrices[0],
        .b = &matrices[1],
        .c = &matrices[2],
        .path = call.path.empty() ? nullptr : call.path.c_str(),
        .queue = call.queue,
        .wait_count = call.get_wait_count(),
        .wait_list = call.get_wait_events(),
        .event = is_host_function() ? nullptr : call.get_event_pointer(response),
        .type_name = type_name.c_str(),
        .bias = has_bias ? call.get_buffer(OperandRole::bias) : nullptr,
        .bias_length = has_bias ? to_string(call.bias)[0] : '\0',
        .relu = call.activation == ActivationFunction::relu ? 1 : 0,
        .scratch = call.scratch.data(),
        .options = options.c_str(),
        .parameter_count = parameters_.size(),
        .parameters = parameters_.data(),
        .batch2 = to_size(call.batch2),
        .share = to_size(call.share),
        .share2 = to_size(call.share2),
        .host_bias = has_bias ? call.memory[OperandRole::bias].host : nullptr,
        .experts = to_size(call.experts),
        .expert_ids = call.expert_ids.buffer,
        .host_expert_ids =
            is_host_function() ? reinterpret_cast<const cl_int*>(call.expert_ids.host) : nullptr,
    };
    response.status = plugin_.gemm(&arguments);
    return response;
  }

  CSource generate_c_call(const GemmInvocation& call) override {
    std::string text = fmt::format(
        "  const gemmcheck_call call = {{\n"
        "      .type = {}, .type_name = {}, .row_major = {:d}, .path = {},\n"
        "      .m = {}, .n = {}, .k = {}, .batch = {}, .alpha = {{{}, {}}}, .beta = {{{}, {}}},\n"
        "      .queue = {}, .event = {}, .relu = {:d}, .options = {},\n",
        get_type_character(call.type) == '\0' ? "0"
                                              : fmt::format("'{}'", get_type_character(call.type)),
        format_c_string(to_string(call.type)), call.layout == MatrixLayout::row,
        call.path.empty() ? "NULL" : format_c_string(call.path.to_string_view()), call.m, call.n,
        call.k, call.batch, format_c_number(call.alpha.re), format_c_number(call.alpha.im),
        format_c_number(call.beta.re), format_c_number(call.beta.im),
        is_host_function() ? "NULL" : "queue",
        format_c_event(call.requests_event && !is_host_function()),
        call.activation == ActivationFunction::relu,
        format_c_string(declared_.options.expand_for_case(call)));
    for (const OperandRole role : kMatrices) {
      const gemmcheck_matrix matrix = make_plugin_matrix(call, role);
      text += fmt::format(
          "      .{0} = &(gemmcheck_matrix){{.{6} = {0}, .offset = {1}, .ld = {2}, .stride = {3}, "
          ".transpose = '{4}', .stride2 = {5}}},\n",
          to_string(role), matrix.offset, matrix.ld, matrix.stride, matrix.transpose,
          matrix.stride2, is_host_function() ? "host" : "buffer");
    }
    text += fmt::format("      .batch2 = {}, .share = {}, .share2 = {},\n", call.batch2, call.share,
                        call.share2);
    if (call.experts > 0) {
      text += fmt::format("      .experts = {}, .{}expert_ids = expert_ids,\n", call.experts,
                          is_host_function() ? "host_" : "");
    }
    if (call.bias != BiasMode::none) {
      text += fmt::format("      .{} = bias, .bias_length = '{}',\n",
                          is_host_function() ? "host_bias" : "bias", to_string(call.bias));
    }
    text += declared_.capabilities.interface.scratch.empty() || is_host_function()
                ? ""
                : "      .scratch = scratch,\n";
    if (!parameters_.empty()) {
      text += fmt::format("      .parameter_count = {}, .parameters = (gemmcheck_parameter[]){{",
                          parameters_.size());
      for (const auto& [name, value] : parameters_) {
        text += fmt::format("{{{}, {}}}, ", format_c_string(name), value);
      }
      text += "},\n";
    }
    return {"#include <gemmcheck_plugin.h>\n",
            text + "  };\n  status = gemmcheck_plugin_entry()->gemm(&call);\n",
            {find_containing_library(library_.find_symbol<void>("gemmcheck_plugin_entry"))}};
  }

  void release_context(cl_context context) override {
    if (plugin_.release != nullptr) {
      plugin_.release(context);
    }
  }

 private:
  SharedLibrary library_;
  const gemmcheck_plugin& plugin_;
  CapabilityDeclarations declared_;
  std::vector<gemmcheck_parameter> parameters_;
};

}  // namespace

std::unique_ptr<GemmImplementation> load_plugin(const AdapterOptions& options) {
  return std::make_unique<PluginAdapter>(options);
}

}  // namespace gemmcheck
