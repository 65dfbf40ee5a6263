// Adapter for a host function in Python. server.py defines the messages.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "case/geometry.hpp"
#include "impl/adapters.hpp"
#include "impl/kernel/declarations.hpp"
#include "impl/python/process.hpp"
#include "impl/strict_proxy.hpp"
#include "json/bindings.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {

GEMMCHECK_JSON(StrictReport, kind, kind_name, kernel, file, line, message)

namespace {

// The result of importing the function.
struct PythonFunction {
  std::string input_error{};
  std::string setup_error{};
  std::string description{};
  std::vector<std::string> parameter_names{};  // after those of A and B
  std::vector<std::string> files{};

  bool has_parameter(std::string_view name) const {
    return std::ranges::contains(parameter_names, name);
  }
};

GEMMCHECK_JSON(PythonFunction, input_error, setup_error, description, parameter_names, files)

CapabilityDeclarations read_function_declarations(const PythonFunction& function,
                                                  const AdapterOptions& options) {
  const std::string source_name = "the description of " + options.file;
  DescriptionEntries entries = read_entries(TextFile(source_name, function.description));
  reject_kernel_keys(entries);
  if (entries.find_entry(DescriptionKey::type) == nullptr) {
    const SourceLocation location{"--type: column "};
    entries.push_back({.key = DescriptionKey::type,
                       .location = location,
                       .name = {},
                       .value = {options.types.empty() ? "s" : options.types, location}});
  }
  Capabilities defaults;
  defaults.interface.layouts = {MatrixLayout::row};
  defaults.interface.transa = defaults.interface.transb = {TransposeMode::n};
  defaults.interface.supports_empty_sizes = false;
  // The interpreter receives copies, so the kind of the original buffer has no effect.
  defaults.interface.buffers = {BufferMode::read_write};
  if (!function.has_parameter("alpha")) {
    defaults.interface.fixed_alpha = Scalar{.re = 1};
  }
  if (!function.has_parameter("beta") || !function.has_parameter("c")) {
    defaults.interface.fixed_beta = Scalar{};
  }
  CapabilityDeclarations declared = read_declarations(entries, defaults, options.overrides);
  GemmInterface& interface = declared.capabilities.interface;
  using enum FieldId;
  interface.fixed_fields = {lda, ldb, ldc, offa, offb, offc};
  // Blocks run along k.
  if (entries.find_entry(DescriptionKey::transb) == nullptr &&
      interface.layouts.front() == MatrixLayout::row &&
      std::ranges::any_of(interface.types, [](GemmType any) { return has_blocks(any.b_format); })) {
    interface.transb = {TransposeMode::t};
  }
  validate_and_constrain_types(declared.capabilities, entries);
  return declared;
}

// The name of the format in NumPy or in ml_dtypes. Blocks are passed as bytes.
std::string_view get_dtype_name(ElementFormat format) {
  switch (format) {
    case ElementFormat::s: return "float32";
    case ElementFormat::d: return "float64";
    case ElementFormat::c: return "complex64";
    case ElementFormat::z: return "complex128";
    case ElementFormat::h: return "float16";
    case ElementFormat::bf16: return "bfloat16";
    case ElementFormat::i8: return "int8";
    case ElementFormat::i32: return "int32";
    case ElementFormat::e4m3: return "float8_e4m3fn";
    case ElementFormat::e5m2: return "float8_e5m2";
  }
  return "uint8";
}

nlohmann::json describe_array(const Gemm& call, OperandRole role) {
  const OperandGeometry geometry = get_geometry(call, role);
  const bool is_raw = has_blocks(geometry.format);
  const Index length = geometry.get_line_length();
  return {{"name", to_string(role)},
          {"dtype", get_dtype_name(geometry.format)},
          {"shape", role == OperandRole::bias
                        ? std::vector{length}
                        : std::vector{geometry.get_line_count(),
                                      is_raw ? to_byte_count(geometry.format, length) : length}},
          {"is_transposed", geometry.lines_are_columns && !is_raw},
          {"is_conjugated",
           is_complex(geometry.format) && geometry.operand.transpose == TransposeMode::c}};
}

std::span<std::uint8_t> get_operand_bytes(const GemmInvocation& call, OperandRole role) {
  const OperandGeometry geometry = get_geometry(call, role);
  return {reinterpret_cast<std::uint8_t*>(call.memory[role].host) +
              to_byte_count(geometry.format, geometry.operand.offset),
          static_cast<std::size_t>(to_byte_count(geometry.format, geometry.get_span()))};
}

void forward_strict_records(const nlohmann::json& reply) {
  constexpr std::size_t kMaxPendingLaunches = 256;  // as in clstrict.h
  StrictProxy& proxy = get_strict_proxy();
  proxy.reports.append_range(reply.at("reports").get<std::vector<StrictReport>>());
  if (proxy.launches.size() < kMaxPendingLaunches) {
    proxy.launches.append_range(reply.at("launches").get<std::vector<LaunchCoverage>>());
  }
}

class PythonAdapter final : public GemmImplementation {
 public:
  explicit PythonAdapter(const AdapterOptions& options) : options_(options) {
    const std::size_t colon = options.file.rfind(':');
    if (colon == std::string::npos || colon + 1 == options.file.size()) {
      throw InputError(fmt::format("--impl: {} names no function; write python:FILE.py:FUNCTION",
                                   quote_text("python:" + options.file)));
    }
    file_ = options.file.substr(0, colon);
    function_name_ = options.file.substr(colon + 1);
    if (std::error_code ignored; !std::filesystem::is_regular_file(file_, ignored)) {
      throw InputError(fmt::format("--impl: {} is not a file", quote_text(file_)));
    }
  }

  std::string get_description() const override { return options_.file; }
  std::vector<std::string> get_files() const override { return load_function().function.files; }
  FormatDefinitions get_formats() const override { return load_function().declared.formats; }
  bool is_host_function() const override { return true; }

  Capabilities prepare_device(cl_device_id /*device*/, cl_context /*context*/) override {
    return load_function().declared.capabilities;
  }

  CallResult call_gemm(const GemmInvocation& call) override {
    const auto& [process, function, declared] = load_function();
    const StrictProxy& proxy = get_strict_proxy();
    nlohmann::json request{
        {"alpha", {call.alpha.re, call.alpha.im}}, {"beta", {call.beta.re, call.beta.im}},
        {"keywords", declared.parameters},         {"strict_library", proxy.library_path},
        {"step_budget", proxy.step_budget},        {"schedule", proxy.schedule}};
    request["keywords"]["options"] = declared.options.expand_for_case(call);
    request["keywords"]["activation"] = to_string(call.activation);
    std::vector<SerializedMessage> originals;
    for (const OperandRole role : call.get_roles()) {
      request["arrays"].push_back(describe_array(call, role));
      originals.emplace_back(std::from_range, get_operand_bytes(call, role));
    }
    process->send_message({std::from_range, request.dump()});
    for (const SerializedMessage& bytes : originals) {
      process->send_message(bytes);
    }

    const nlohmann::json reply = nlohmann::json::parse(process->receive_message());
    forward_strict_records(reply);
    if (reply.contains("summary")) {
      return {.status = 1, .message = reply.at("detail"), .summary = reply.at("summary")};
    }
    for (const auto& [role, original] : std::views::zip(call.get_roles(), originals)) {
      // A and B may share a buffer, so an unmodified input must not be written back.
      if (const SerializedMessage bytes = process->receive_message(); bytes != original) {
        std::ranges::copy(bytes | std::views::take(original.size()),
                          get_operand_bytes(call, role).begin());
      }
    }
    return {.seconds_without_copies = reply.at("seconds").get<double>()};
  }

  CSource generate_c_call(const GemmInvocation& /*call*/) override {
    throw InputError("a C reproducer cannot call a Python function; --save stores the operands");
  }

 private:
  struct LoadedFunction {
    std::unique_ptr<PythonProcess> process;
    PythonFunction function;
    CapabilityDeclarations declared;
  };

  // The import may create a context, so it is deferred until the device has been selected.
  const LoadedFunction& load_function() const {
    if (loaded_) {
      return *loaded_;
    }
    auto process = std::make_unique<PythonProcess>(file_, function_name_);
    const auto function = nlohmann::json::parse(process->receive_message()).get<PythonFunction>();
    if (!function.input_error.empty()) {
      throw InputError(function.input_error);
    }
    if (!function.setup_error.empty()) {
      throw SetupError(function.setup_error);
    }
    return loaded_.emplace(std::move(process), function,
                           read_function_declarations(function, options_));
  }

  AdapterOptions options_;
  std::string file_;
  std::string function_name_;
  mutable std::optional<LoadedFunction> loaded_;
};

}  // namespace

std::unique_ptr<GemmImplementation> load_python(const AdapterOptions& options) {
  return std::make_unique<PythonAdapter>(options);
}

}  // namespace gemmcheck
