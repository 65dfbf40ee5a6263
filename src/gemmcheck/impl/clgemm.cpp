// Adapter for clgemm, through its public C API.
#include <clgemm.h>
#include <clstrict.h>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "impl/adapters.hpp"
#include "impl/c_arguments.hpp"
#include "impl/clgemm_tuning.hpp"
#include "impl/library.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

clgemm_type to_clgemm_enum(GemmType type) {
  return static_cast<clgemm_type>(std::ranges::find(kGpuBlasTypes, type) - kGpuBlasTypes.begin());
}

clgemm_transpose to_clgemm_enum(TransposeMode transpose) {
  switch (transpose) {
    case TransposeMode::n: return CLGEMM_NO_TRANSPOSE;
    case TransposeMode::t: return CLGEMM_TRANSPOSE;
    case TransposeMode::c: break;
  }
  return CLGEMM_CONJUGATE_TRANSPOSE;
}

clgemm_matrix make_clgemm_matrix(const GemmInvocation& call, OperandRole role) {
  const OperandStorage& operand = call.get_operand(role);
  return {call.get_buffer(role), to_size(operand.offset), to_size(operand.ld),
          to_clgemm_enum(operand.transpose), to_size(operand.stride)};
}

void add_paths(cl_device_id device, GemmType type, Capabilities& capabilities) {
  clgemm_description description{};
  if (clgemm_describe(device, to_clgemm_enum(type), &description) != CLGEMM_SUCCESS) {
    return;
  }
  for (const clgemm_path& path : std::span(description.paths, description.path_count)) {
    const auto kernels = split_string(path.kernels, ' ');
    capabilities.hints.paths.push_back(
        {type, path.name, path.automatic != 0, {kernels.begin(), kernels.end()}});
  }
  for (const auto& threshold : std::span(description.thresholds, description.threshold_count)) {
    capabilities.hints.thresholds.push_back(
        make_threshold(type, threshold.below, threshold.above, threshold.path));
  }
}

std::vector<TunableParameter> query_clgemm_parameters(cl_device_id device) {
  std::vector<TunableParameter> parameters;
  for (const GemmType type : kGpuBlasTypes) {
    const clgemm_parameter* first = nullptr;
    std::size_t count = 0;
    if (clgemm_describe_parameters(device, to_clgemm_enum(type), &first, &count) ==
        CLGEMM_INVALID_TUNING) {
      throw InputError(fmt::format("CLGEMM_TUNING: {}", clgemm_last_error()));
    }
    for (const clgemm_parameter& parameter : std::span(first, count)) {
      parameters.push_back({parameter.name,
                            static_cast<Index>(parameter.value),
                            static_cast<Index>(parameter.usual),
                            {parameter.choices, parameter.choices + parameter.choice_count},
                            type,
                            std::string(split_string(parameter.name, '.').at(1))});
    }
  }
  return parameters;
}

// A strict device emulates a GPU, so it has none of the CPU paths that a run may override.
std::vector<std::string> select_device_overrides(const std::vector<std::string>& overrides,
                                                 cl_device_id device) {
  const bool is_strict =
      clGetDeviceInfo(device, CLSTRICT_DEVICE_SHORT_NAME, 0, nullptr, nullptr) == CL_SUCCESS;
  std::vector<std::string> settings;
  for (const std::string& list : overrides) {
    for (const std::string_view setting : split_string(list, ',')) {
      if (!is_strict || !setting.contains(".cpu")) {
        settings.emplace_back(setting);
      }
    }
  }
  return settings;
}

class ClgemmAdapter final : public GemmImplementation {
 public:
  explicit ClgemmAdapter(std::vector<std::string> overrides) : overrides_(std::move(overrides)) {}

  std::string get_description() const override { return "clgemm"; }

  std::vector<std::string> get_files() const override {
    return {find_containing_library(reinterpret_cast<const void*>(clgemm_enqueue))};
  }

  bool overlaps_safely_on_pocl() const override { return true; }

  Capabilities prepare_device(cl_device_id device, cl_context /*context*/) override {
    Capabilities capabilities;
    capabilities.interface.types =
        capabilities.interface.batched_types = {kGpuBlasTypes.begin(), kGpuBlasTypes.end()};
    capabilities.interface.scenarios = get_contract_scenarios({.supports_wait_lists = true,
                                                               .validates_arguments = true,
                                                               .supports_multiple_contexts = true,
                                                               .is_thread_safe = true});
    capabilities.interface.supports_out_of_order = true;
    if (device == nullptr) {
      return capabilities;
    }
    capabilities.hints.parameters = query_clgemm_parameters(device);
    if (!overrides_.empty()) {
      apply_overrides(capabilities.hints.parameters, select_device_overrides(overrides_, device));
      load_clgemm_tuning(device, capabilities.hints.parameters);
    }
    for (const GemmType type : kGpuBlasTypes) {
      add_paths(device, type, capabilities);
    }
    return capabilities;
  }

  CallResult call_gemm(const GemmInvocation& call) override {
    const clgemm_problem problem{
        .type = to_clgemm_enum(call.type),
        .layout = call.layout == MatrixLayout::row ? CLGEMM_ROW_MAJOR : CLGEMM_COLUMN_MAJOR,
        .m = to_size(call.m),
        .n = to_size(call.n),
        .k = to_size(call.k),
        .alpha = {call.alpha.re, call.alpha.im},
        .beta = {call.beta.re, call.beta.im},
        .a = make_clgemm_matrix(call, OperandRole::a),
        .b = make_clgemm_matrix(call, OperandRole::b),
        .c = make_clgemm_matrix(call, OperandRole::c),
        .batch = to_size(call.batch),
        .path = call.path.empty() ? nullptr : call.path.c_str(),
    };
    CallResult response;
    response.status = clgemm_enqueue(&problem, call.queue, call.get_wait_count(),
                                     call.get_wait_events(), call.get_event_pointer(response));
    response.message = clgemm_last_error();
    response.kernels = clgemm_last_kernels();
    // Only a path that the library has listed is ever forced.
    response.exceeds_device_limits = response.status == CLGEMM_INVALID_PATH && !call.path.empty();
    // C is correct after a fallback, but the kernel that should have run is wrong on this device.
    if (const std::string_view reason = clgemm_last_fallback();
        response.status == CLGEMM_SUCCESS && reason.contains("failed its self-check: element")) {
      response.status = CLGEMM_BUILD_FAILED;
      response.message = reason;
    }
    return response;
  }

  CSource generate_c_call(const GemmInvocation& call) override {
    std::string text = fmt::format(
        "  const clgemm_problem problem = {{\n"
        "      .type = {}, .layout = {}, .m = {}, .n = {}, .k = {}, .batch = {},\n"
        "      .alpha = {{{}, {}}}, .beta = {{{}, {}}}, .path = {},\n",
        static_cast<int>(to_clgemm_enum(call.type)),
        call.layout == MatrixLayout::row ? "CLGEMM_ROW_MAJOR" : "CLGEMM_COLUMN_MAJOR", call.m,
        call.n, call.k, call.batch, format_c_number(call.alpha.re), format_c_number(call.alpha.im),
        format_c_number(call.beta.re), format_c_number(call.beta.im),
        call.path.empty() ? "NULL" : format_c_string(call.path.to_string_view()));
    for (const OperandRole role : kMatrices) {
      const OperandStorage& operand = call.get_operand(role);
      text += fmt::format(
          "      .{0} = {{{0}, .offset = {1}, .ld = {2}, .transpose = {3}, .stride = {4}}},\n",
          to_string(role), operand.offset, operand.ld,
          static_cast<int>(to_clgemm_enum(operand.transpose)), operand.stride);
    }
    if (!overrides_.empty()) {
      throw InputError(
          "a reproducer cannot apply --override for clgemm; set CLGEMM_TUNING for both gemmcheck "
          "and the reproducer");
    }
    return {"#include <clgemm.h>\n",
            text + fmt::format("  }};\n  status = clgemm_enqueue(&problem, queue, 0, NULL, {});\n",
                               format_c_event(call.requests_event)),
            {get_files().front()}};
  }

  void release_context(cl_context context) override { clgemm_release(context); }

 private:
  std::vector<std::string> overrides_;
};

}  // namespace

std::unique_ptr<GemmImplementation> load_clgemm(const AdapterOptions& options) {
  return std::make_unique<ClgemmAdapter>(options.overrides);
}

}  // namespace gemmcheck
