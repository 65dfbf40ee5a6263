#include "impl/kernel/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "impl/c_arguments.hpp"
#include "impl/kernel/limits.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

using ArgumentKind = KernelArgument::ArgumentKind;

// A kernel's declaration of one argument.
struct FormalArgument : ArgumentInfo {
  bool is_image() const {
    return type.starts_with("image") && type.ends_with("_t") &&
           type.find_first_of("123") == sizeof "image" - 1;
  }
  bool is_supported() const {
    return is_image()
               ? type == "image2d_t" || type == "image1d_buffer_t"
               : !is_one_of(type, "sampler_t|queue_t|clk_event_t") && !type.starts_with("pipe ");
  }
  bool is_passed_by_value() const {
    return address_space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !is_image();
  }
};

// Whether `pointer` definitely has a different precision from `format`. A typedef is opaque, and a
// buffer may be declared as vectors or bytes.
bool has_different_precision(ElementFormat format, std::string_view pointer) {
  const auto element = find_scalar_type(trim_whitespace(pointer.substr(0, pointer.find('*'))));
  return element && element->category == ScalarType::NumericCategory::floating_point &&
         element->component_count <= 2 &&
         (is_double(element->get_format()) != is_double(format) ||
          (element->get_format() == ElementFormat::h && format == ElementFormat::s));
}

// Describes what the description should pass for this argument. Empty if the argument matches.
std::string find_argument_mismatch(const KernelArgument& argument, const FormalArgument& formal,
                                   const Capabilities& capabilities) {
  const bool is_image =
      argument.kind == ArgumentKind::scratch &&
      capabilities.interface.scratch[argument.scratch_index].pixel != PixelFormat::none;
  if (formal.is_passed_by_value()) {
    return argument.kind == ArgumentKind::value ? "" : "a number";
  }
  if (formal.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    return argument.kind == ArgumentKind::local ? "" : "local(BYTES)";
  }
  if (formal.is_image()) {
    const bool expects_view = formal.type == "image1d_buffer_t";
    return is_image &&
                   capabilities.interface.scratch[argument.scratch_index].is_view() == expects_view
               ? ""
           : expects_view ? "a `view`, as in `view codes = a, uint`"
                          : "an `image`, which is an image2d_t";
  }
  if (argument.kind == ArgumentKind::value || argument.kind == ArgumentKind::local || is_image) {
    return "a buffer";
  }
  const GemmType type = capabilities.interface.types.front();
  return argument.kind == ArgumentKind::operand &&
                 has_different_precision(type.get_format(argument.role), formal.type)
             ? "another precision, since `type` is " + to_string(type)
             : "";
}

bool is_scalar(const ScalarComponent& number) {
  return std::holds_alternative<FieldId>(number);
}

// The short form has no casts. Its scalars have the GEMM's type, and its integers the width given
// by the key `integer`. Without cl_khr_fp16 a kernel cannot take a half, so the scalars of type h
// are floats.
ScalarType get_default_scalar_type(const KernelArgument& argument,
                                   const KernelDescription& description) {
  const NumberFormat& accumulator =
      get_format_info(description.capabilities.interface.types.front().get_accumulator_format());
  return is_scalar(argument.components.front())
             ? ScalarType{ScalarType::NumericCategory::floating_point,
                          to_size(accumulator.block_bytes / accumulator.component_count),
                          to_size(accumulator.component_count)}
             : ScalarType{ScalarType::NumericCategory::signed_integer,
                          description.has_64_bit_integers ? 8U : 4U};
}

std::string find_argument_mismatch(const KernelArgument& argument,
                                   const std::optional<ScalarType>& type,
                                   const KernelDescription& description) {
  if (!type) {
    return fmt::format(
        "a cast that states the type, as in (float2) {}; a struct of other "
        "members is not supported",
        argument.source_text.text);
  }
  const GemmType gemm_type = description.capabilities.interface.types.front();
  const bool is_real = type->category == ScalarType::NumericCategory::floating_point;
  const bool is_single_scalar =
      argument.components.size() == 1 && is_scalar(argument.components.front());
  // In the short form, a scalar passed for an integer, or the reverse, means that the arguments are
  // out of order.
  if (description.is_short_form && is_real != is_single_scalar && is_floating(gemm_type.c_format)) {
    return is_real ? "alpha or beta" : "an integer";
  }
  if (is_single_scalar && is_complex(gemm_type)) {
    return type->component_count == 2 ? ""
                                      : "a real number, since a complex scalar has two components";
  }
  if (argument.components.size() != type->component_count) {
    return fmt::format("{}, as in (int2)(m, n)",
                       format_count(static_cast<Index>(type->component_count), "number"));
  }
  const auto has_fraction = [](const ScalarComponent& number) {
    const double* const real = std::get_if<double>(&number);
    return real != nullptr && !(*real == std::trunc(*real) && std::abs(*real) <= INT32_MAX);
  };
  return !is_real && std::ranges::any_of(argument.components, has_fraction) ? "an integer" : "";
}

void validate_required_group_size(const KernelBinding& binding, const cl::Device& device) {
  const LaunchSpec& launch = binding.launch;
  const auto required = binding.kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  for (std::size_t index = 0; index < required.size() && required[0] != 0; ++index) {
    const Expression size = index < launch.group.size() ? launch.group[index] : Expression("1");
    if (launch.group.empty() ||
        (size.get_variables().empty() && to_size(size.evaluate_integer({})) != required[index])) {
      throw launch.kernel.location.make_error(
          fmt::format("{} has a reqd_work_group_size, so its work-group must be {}",
                      launch.kernel.text, join_strings(required, ", ")));
    }
  }
}

std::vector<long double> evaluate_components(const KernelArgument& argument, const Gemm& gemm) {
  std::vector<long double> values;
  for (const ScalarComponent& number : argument.components) {
    if (const auto* const expression = std::get_if<Expression>(&number)) {
      values.push_back(static_cast<long double>(expression->evaluate_integer(gemm)));
    } else if (const auto* const real = std::get_if<double>(&number)) {
      values.push_back(*real);
    } else {
      const Scalar scalar = std::get<FieldId>(number) == FieldId::alpha ? gemm.alpha : gemm.beta;
      values.push_back(scalar.re);
      if (argument.components.size() == 1) {
        values.push_back(scalar.im);
      }
    }
  }
  return values;
}

std::size_t evaluate_size(const Expression& size, const Gemm& gemm, Index min_value) {
  const Index value = size.evaluate_integer(gemm);
  if (value < min_value) {
    throw size.get_location().make_error(
        fmt::format("{} is {} for m = {}, n = {}, k = {}; it must be {} or more",
                    quote_text(size.get_text()), value, gemm.m, gemm.n, gemm.k, min_value));
  }
  return to_size(value);
}

std::vector<std::size_t> evaluate_sizes(const std::vector<Expression>& sizes, const Gemm& gemm,
                                        Index min_value) {
  std::vector<std::size_t> values;
  std::ranges::transform(sizes, std::back_inserter(values), [&](const Expression& size) {
    return evaluate_size(size, gemm, min_value);
  });
  return values;
}

std::size_t compute_local_bytes(const KernelArgument& argument, const Gemm& gemm) {
  return std::max<std::size_t>(
      evaluate_size(std::get<Expression>(argument.components.front()), gemm, 0), 1);
}

// The last two arguments of clSetKernelArg.
std::string format_c_kernel_argument(const KernelArgument& argument,
                                     const std::optional<ScalarType>& type, const Gemm& gemm) {
  if (type) {
    return type->format_c_value(evaluate_components(argument, gemm));
  }
  switch (argument.kind) {
    case ArgumentKind::local: return fmt::format("{}, NULL", compute_local_bytes(argument, gemm));
    case ArgumentKind::operand: return fmt::format("sizeof(cl_mem), &{}", to_string(argument.role));
    case ArgumentKind::scratch:
      return fmt::format("sizeof(cl_mem), &scratch[{}]", argument.scratch_index);
    default: return "sizeof(cl_mem), NULL";
  }
}

cl_mem get_memory_object(const KernelArgument& argument, const GemmInvocation& call) {
  return argument.kind == ArgumentKind::operand   ? call.get_buffer(argument.role)
         : argument.kind == ArgumentKind::scratch ? call.scratch[argument.scratch_index]
                                                  : nullptr;
}

void set_argument(KernelBinding& binding, cl_uint index, const GemmInvocation& call) {
  const KernelArgument& argument = binding.launch.arguments[index];
  cl::Kernel& kernel = binding.kernel;
  if (const std::optional<ScalarType>& type = binding.types[index]) {
    const std::vector<std::byte> bytes = type->encode_value(evaluate_components(argument, call));
    kernel.setArg(index, bytes.size(), bytes.data());
  } else if (argument.kind == ArgumentKind::local) {
    kernel.setArg(index, cl::Local(compute_local_bytes(argument, call)));
  } else {
    cl_mem memory = get_memory_object(argument, call);
    kernel.setArg(index, sizeof(cl_mem), &memory);
  }
}

}  // namespace

CallResult KernelBinding::enqueue_launch(const GemmInvocation& call,
                                         std::span<const cl_event> wait_list) {
  const std::vector<std::size_t> global = evaluate_sizes(launch.global, call, 0);
  if (std::ranges::contains(global, 0)) {
    return {};
  }
  const std::vector<std::size_t> group = evaluate_sizes(launch.group, call, 1);
  const auto device = cl::CommandQueue(call.queue, true).getInfo<CL_QUEUE_DEVICE>();
  for (const cl_uint index : constant_indices) {
    const KernelArgument& argument = launch.arguments[index];
    if (auto reason = check_constant_buffer(argument, get_memory_object(argument, call), device)) {
      return {.status = CL_OUT_OF_RESOURCES, .message = *reason, .exceeds_device_limits = true};
    }
  }
  for (cl_uint index = 0; index < launch.arguments.size(); ++index) {
    try {
      set_argument(*this, index, call);
    } catch (const cl::Error& error) {
      const SourceText& source_text = launch.arguments[index].source_text;
      throw source_text.location.make_error(
          fmt::format("`{}` does not have the size of argument {} of {} (OpenCL error {})",
                      source_text.text, index + 1, launch.kernel.text, error.err()));
    }
  }
  // Checked before the launch, since PoCL accepts it and then aborts.
  if (auto excess = check_local_memory(*this, device)) {
    return {.status = CL_OUT_OF_RESOURCES, .summary = *excess};
  }
  cl_event event = nullptr;
  const cl_int status =
      clEnqueueNDRangeKernel(call.queue, kernel(), global.size(), nullptr, global.data(),
                             group.empty() ? nullptr : group.data(), wait_list.size(),
                             wait_list.empty() ? nullptr : wait_list.data(), &event);
  if (status == CL_SUCCESS) {
    return {.event = event};
  }
  if (auto excess = check_launch_sizes(*this, global, group, device)) {
    return {.status = status, .summary = *excess};
  }
  // A global size that is not a multiple of the group size is reported only after the driver has
  // rejected it, since OpenCL 2.0 allows non-uniform work-groups.
  for (std::size_t index = 0; index < group.size() && status == CL_INVALID_WORK_GROUP_SIZE;
       ++index) {
    if (global[index] % group[index] != 0) {
      throw launch.global[index].get_location().make_error(fmt::format(
          "for m = {0}, n = {1}, k = {2} the global size is {3}, which is not a multiple of the "
          "group size {4}; "
          "write round_up({5}, {6}), or `require = {5} % {6} == 0`",
          call.m, call.n, call.k, global[index], group[index], launch.global[index].get_text(),
          launch.group[index].substitute_into("{}").get_text()));
    }
  }
  return {.status = status,
          .message = "the status is the OpenCL error of clEnqueueNDRangeKernel, for " +
                     launch.kernel.text};
}

std::string KernelBinding::generate_c_launch(const Gemm& gemm) const {
  const std::vector<std::size_t> global = evaluate_sizes(launch.global, gemm, 0);
  if (std::ranges::contains(global, 0)) {
    return "";
  }
  const auto format_c_array = [](const std::vector<std::size_t>& sizes) {
    return sizes.empty() ? "NULL" : fmt::format("(size_t[]){{{}}}", join_strings(sizes, ", "));
  };
  std::string text =
      fmt::format("  kernel = clCreateKernel(program, {}, &status);\n  check_status(status);\n",
                  format_c_string(launch.kernel.text));
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    text += fmt::format("  check_status(clSetKernelArg(kernel, {}, {}));\n", index,
                        format_c_kernel_argument(launch.arguments[index], types[index], gemm));
  }
  return text + fmt::format(
                    "  check_status(clEnqueueNDRangeKernel(queue, kernel, {}, NULL, {}, {}, 0, "
                    "NULL, NULL));\n",
                    global.size(), format_c_array(global),
                    format_c_array(evaluate_sizes(launch.group, gemm, 1)));
}

std::vector<KernelBinding> bind_launches(const KernelDescription& description, ProgramMap& programs,
                                         const cl::Context& context, const std::string& options) {
  std::vector<KernelBinding> bindings;
  for (const LaunchSpec& launch : description.launches) {
    ProgramSources& sources = programs.at(launch.sources.text);
    const BuiltProgram built = sources.compile_program(context, options);
    const std::string names = built.program.getInfo<CL_PROGRAM_KERNEL_NAMES>();
    const auto& [name, location] = launch.kernel;
    if (!std::ranges::contains(split_string(names, ';'), name)) {
      // The kernel may be in a conditional block for another device.
      const InputError error = location.make_error(fmt::format(
          "{} has no kernel {}; it has {}", join_strings(sources.get_paths(), ", "),
          quote_text(name), join_strings(split_string(names.empty() ? "none" : names, ';'), ", ")));
      throw sources.make_build_error(error.what(), context);
    }
    KernelBinding& binding =
        bindings.emplace_back(KernelBinding{launch, {built.program, name.c_str()}});
    const std::vector<ArgumentInfo> declared = built.get_argument_info(binding.kernel);
    const auto count = static_cast<cl_uint>(declared.size());
    if (count != launch.arguments.size()) {
      throw location.make_error(fmt::format("{} takes {}, but is given {}", name,
                                            format_count(count, "argument"),
                                            launch.arguments.size()));
    }
    for (cl_uint index = 0; index < count; ++index) {
      const KernelArgument& argument = launch.arguments[index];
      const FormalArgument formal{declared[index]};
      if (!formal.is_supported()) {
        throw argument.source_text.location.make_error(fmt::format(
            "argument {} of {} is `{} {}`, and that type is not supported; a description can pass "
            "numbers, buffers, local memory, an image2d_t and an image1d_buffer_t",
            index + 1, name, formal.type, formal.name));
      }
      std::string expected = find_argument_mismatch(argument, formal, description.capabilities);
      std::optional<ScalarType>& type = binding.types.emplace_back();
      if (formal.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
        binding.constant_indices.push_back(index);
      }
      if (expected.empty() && formal.is_passed_by_value()) {
        // The kernel's declared type takes precedence. A cast applies only if a typedef or a struct
        // hides that type.
        type = find_scalar_type(formal.type);
        type = type            ? type
               : argument.cast ? argument.cast
                               : sources.resolve_typedef(formal.type, context, options);
        type = !type && description.is_short_form ? get_default_scalar_type(argument, description)
                                                  : type;
        expected = find_argument_mismatch(argument, type, description);
      }
      if (!expected.empty()) {
        throw argument.source_text.location.make_error(
            fmt::format("argument {} of {} is `{} {}`, but is given `{}`; it needs {}", index + 1,
                        name, formal.type, formal.name, argument.source_text.text, expected));
      }
    }
    validate_required_group_size(binding, context.getInfo<CL_CONTEXT_DEVICES>().front());
  }
  return bindings;
}

}  // namespace gemmcheck
