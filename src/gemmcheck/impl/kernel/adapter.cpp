// Adapter for OpenCL kernels without host code, launched according to an .ini description.
#include <fmt/format.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "case/constraint_solver.hpp"
#include "impl/adapters.hpp"
#include "impl/kernel/binding.hpp"
#include "impl/kernel/limits.hpp"
#include "impl/kernel/source_text.hpp"
#include "impl/kernel/sub_groups.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

bool has_constant_group_size(const LaunchSpec& launch) {
  return !launch.group.empty() && std::ranges::all_of(launch.group, [](const Expression& size) {
    return size.get_variables().empty();
  });
}

class KernelAdapter final : public GemmImplementation {
 public:
  explicit KernelAdapter(const AdapterOptions& options)
      : path_(options.file),
        file_(TextFile::read_from_path(path_)),
        overrides_(options.overrides),
        description_(read_description(file_, overrides_)) {
    for (const LaunchSpec& launch : description_.launches) {
      const auto [program, is_new] = programs_.try_emplace(
          launch.sources.text, launch.sources, std::filesystem::path(path_).parent_path());
      std::ranges::copy_if(
          program->second.get_paths(), std::back_inserter(sources_),
          [&](const std::string& path) { return !std::ranges::contains(sources_, path); });
    }
    if (!std::ranges::all_of(description_.launches, has_constant_group_size)) {
      set_work_group_specialization(false);
    }
  }

  std::string get_description() const override {
    std::vector<std::string> names;
    for (const LaunchSpec& launch : description_.launches) {
      if (!std::ranges::contains(names, launch.kernel.text)) {
        names.push_back(launch.kernel.text);
      }
    }
    std::string text =
        fmt::format("{} in {}", join_strings(names, ", "), join_strings(sources_, ", "));
    for (const auto& [name, value] : description_.parameters) {
      if (std::ranges::contains(description_.capabilities.hints.parameters, name,
                                &TunableParameter::name)) {
        text += fmt::format(", {}={}", name, value);
      }
    }
    return text;
  }

  std::vector<std::string> get_files() const override {
    std::vector<std::string> paths =
        add_included_headers(sources_, description_.options.get_literal_text());
    paths.push_back(path_);
    return paths;
  }

  bool has_host_code() const override { return false; }
  FormatDefinitions get_formats() const override { return description_.formats; }

  // Builds once here, so that a description error is reported once instead of failing every case.
  Capabilities prepare_device(cl_device_id id, cl_context context) override {
    if (id == nullptr) {
      return description_.capabilities;
    }
    const cl::Context device_context(context, true);
    try {
      if (file_.get_content().contains(kSubGroupSizeName)) {
        resolve_sub_group_size(device_context);
      }
      Capabilities capabilities = description_.capabilities;
      add_kernel_limits(capabilities, bind_sample_launches(device_context), cl::Device(id, true));
      return capabilities;
    } catch (const KernelBuildError& error) {
      throw KernelBuildError(error.what(), select_strict_device(programs_));
    }
  }

  // Each launch waits for the one before it, since the queue may be out of order.
  CallResult call_gemm(const GemmInvocation& call) override {
    cl::Event last_event;
    for (KernelBinding& binding : get_bindings(call)) {
      CallResult response = binding.enqueue_launch(
          call,
          last_event() == nullptr ? call.wait_list : std::span<const cl_event>(&last_event(), 1));
      if (response.status != CL_SUCCESS) {
        return response;
      }
      last_event = response.event == nullptr ? last_event : cl::Event(response.event);
    }
    return {.event = std::exchange(last_event(), nullptr)};
  }

  CSource generate_c_call(const GemmInvocation& call) override {
    CSource source{"", "  cl_program program;\n  cl_kernel kernel;\n"};
    const ProgramSources* current_sources = nullptr;
    for (const KernelBinding& binding : get_bindings(call)) {
      const auto program = programs_.find(binding.launch.sources.text);
      if (std::exchange(current_sources, &program->second) != &program->second) {
        source.statements += fmt::format(
            "  program = clCreateProgramWithSource(context, 1, &sources[{}], NULL, NULL);\n"
            "  check_status(clBuildProgram(program, 1, &device, {}, NULL, NULL));\n",
            std::distance(programs_.begin(), program),
            format_c_string(
                current_sources->add_include_options(description_.options.expand_for_case(call))));
      }
      source.statements += binding.generate_c_launch(call) + "  check_status(clFinish(queue));\n";
    }
    source.declarations = "static const char* sources[] = {";
    for (const auto& [names, sources] : programs_) {
      for (std::string_view remaining = sources.get_text(); !remaining.empty();) {
        const std::string_view line =
            remaining.substr(0, std::min(remaining.find('\n'), remaining.size() - 1) + 1);
        source.declarations += "\n    " + format_c_string(line);
        remaining.remove_prefix(line.size());
      }
      source.declarations += ',';
    }
    source.declarations += "\n};\n";
    return source;
  }

 private:
  std::vector<KernelBinding> bind_sample_launches(const cl::Context& context) {
    constexpr Index kSampleSize = 64;  // a multiple of most kernels' tile sizes
    const Case sample = make_simplest_case(description_.capabilities, kSampleSize);
    return bind_launches(description_, programs_, context,
                         description_.options.expand_for_case(sample));
  }

  // The build options may use the size, so the kernels are first built for the device's default. A
  // kernel that then has another size requires that one.
  void resolve_sub_group_size(const cl::Context& context) {
    const Index default_size = query_default_sub_group_size(context);
    description_ = read_description(file_, overrides_, default_size);
    Index size = default_size;
    for (const KernelBinding& binding : bind_sample_launches(context)) {
      size = size == default_size ? query_sub_group_size(binding.kernel, context) : size;
    }
    description_ = read_description(file_, overrides_, size);
  }

  std::vector<KernelBinding>& get_bindings(const GemmInvocation& call) {
    const auto context = cl::CommandQueue(call.queue, true).getInfo<CL_QUEUE_CONTEXT>();
    if (context() != context_()) {
      builds_.clear();
      context_ = context;
    }
    const std::string options = description_.options.expand_for_case(call);
    if (!builds_.contains(options)) {
      builds_.emplace(options, bind_launches(description_, programs_, context, options));
    }
    return builds_.at(options);
  }

  std::string path_;
  TextFile file_;
  std::vector<std::string> overrides_;
  KernelDescription description_;
  ProgramMap programs_;
  std::vector<std::string> sources_;  // the paths of all programs
  cl::Context context_;
  std::map<std::string, std::vector<KernelBinding>> builds_;  // keyed by build options
};

}  // namespace

void set_work_group_specialization(bool is_enabled) {
  setenv("POCL_WORK_GROUP_SPECIALIZATION", is_enabled ? "1" : "0", 0);
}

std::unique_ptr<GemmImplementation> load_kernel(const AdapterOptions& options) {
  if (options.file.ends_with(".cl")) {
    throw InputError(fmt::format(
        "--impl kernel: expects an .ini file that describes the kernel launch; `gemmcheck init {}` "
        "generates one",
        options.file));
  }
  return std::make_unique<KernelAdapter>(options);
}

}  // namespace gemmcheck
