#include "device/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "case/strict_profiles.hpp"
#include "check/diagnose.hpp"
#include "check/npy.hpp"
#include "device/crash.hpp"
#include "device/fixture.hpp"
#include "device/oclgrind.hpp"
#include "device/only_device.hpp"
#include "device/strict.hpp"
#include "impl/clgemm_tuning.hpp"
#include "impl/kernel/declarations.hpp"
#include "impl/kernel/sub_groups.hpp"
#include "support/errors.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// The device of a host function's operands.
const ComputeDevice kHostDevice{};

ComputeDevice open_device(const TargetConfig& setup, bool is_host_function) {
  try {
    if (is_host_function) {
      set_work_group_specialization(false);
      return open_as_only_device(setup.device);
    }
    // The strict devices need no other driver, and loading one takes tens of milliseconds.
    return select_device(std::ranges::contains(kStrictProfiles, setup.device)
                             ? find_strict_devices()
                             : find_devices(),
                         setup.device);
  } catch (const SetupError&) {
    if (!setup.is_device_optional) {
      throw;
    }
    return {};
  }
}

// A missing driver compiler, or a limitation of the strict device, must not be reported as an error
// in the user's kernel.
Capabilities prepare_implementation(GemmImplementation& implementation, const ComputeDevice& device,
                                    const DeviceBackend& backend) {
  const cl::Context context = backend.get_context();
  try {
    return implementation.prepare_device(device.id, context());
  } catch (const std::exception&) {
    if (!device.strict_name.empty()) {
      if (const auto cause = get_strict_skip_cause(apply_strict_reports({}))) {
        throw SetupError(*cause);
      }
    } else if (context() != nullptr) {
      require_compiler(context());
    }
    throw;
  }
}

void apply_host_memory_limits(GemmInterface& interface) {
  if (const auto declared =
          std::ranges::find_if_not(interface.scratch, &ScratchSpec::is_expert_ids);
      declared != interface.scratch.end()) {
    throw InputError(fmt::format(
        "a host function allocates its own device memory, so its description cannot declare {}",
        quote_text(declared->name)));
  }
  std::erase(interface.buffers, BufferMode::sub);
}

void apply_device_limits(Capabilities& capabilities, const ComputeDevice& device) {
  capabilities.limits.max_buffer_bytes =
      std::min(capabilities.limits.max_buffer_bytes, device.max_buffer_bytes);
  capabilities.limits.max_image_width = device.max_image_width;
  capabilities.limits.max_image_height = device.max_image_height;
  capabilities.limits.max_view_pixels = device.max_view_pixels;
  capabilities.interface.supports_out_of_order =
      capabilities.interface.supports_out_of_order && device.has_out_of_order;
  capabilities.numerics.flushes_subnormals |=
      device.flushes_half_subnormals &&
      capabilities.get_arithmetic(GemmType::h).accumulator == ElementFormat::h;
  capabilities.numerics.flushes_float_subnormals |= device.flushes_float_subnormals;
  if (!device.simulator.empty()) {
    apply_oclgrind_limits(capabilities);
  }
  for (const GemmType type : capabilities.interface.types) {
    if (!device.has_double && requires_fp64(type)) {
      capabilities.interface.unavailable_types[type] = "the device has no double precision";
    }
  }
}

}  // namespace

WorkloadChecker::WorkloadChecker(const TargetConfig& setup)
    : setup_(setup), implementation_(load_implementation(setup.implementation)) {
  install_crash_handler();
  const bool is_host_function = implementation_->is_host_function();
  try {
    if (implementation_->needs_device()) {
      device_ = open_device(setup, is_host_function);
    }
    if (!device_.strict_name.empty()) {
      set_default_strict_budget();
      ignore_foreign_clgemm_tuning(device_.id);
    }
    std::unique_ptr<DeviceBackend> backend =
        create_backend(is_host_function ? kHostDevice : device_);
    Capabilities capabilities = prepare_implementation(*implementation_, device_, *backend);
    target_ = {{implementation_->get_description(), device_.name, device_.platform, device_.driver,
                device_.simulator, hash_files(implementation_->get_files()),
                implementation_->get_formats()},
               std::move(capabilities)};
    target_.is_strict = !device_.strict_name.empty();
    target_.is_cpu = device_.kind == "CPU";
    target_.is_host_function = is_host_function;
    if (is_host_function) {
      apply_host_memory_limits(target_.capabilities.interface);
    }
    if (Index& size = target_.capabilities.hints.sub_group_size;
        size == 0 && device_.id != nullptr &&
        std::ranges::any_of(setup.implementation.declarations, [](const auto& flag) {
          return flag.second.contains(kSubGroupSizeName);
        })) {
      size = query_default_sub_group_size(
          is_host_function ? cl::Context(cl::Device(device_.id, true)) : backend->get_context());
    }
    apply_declaration_flags(target_.capabilities, setup.implementation.declarations);
    apply_device_limits(target_.capabilities, device_);
    fixture_ = std::make_unique<WorkloadFixture>(*implementation_, target_.capabilities,
                                                 setup_.tolerance, std::move(backend));
  } catch (KernelBuildError& error) {
    Capabilities declared = implementation_->prepare_device(nullptr, nullptr);
    apply_declaration_flags(declared, setup.implementation.declarations);
    if (!declared.hints.target_profiles.empty()) {
      error.suggested_device = declared.hints.target_profiles.front();
    }
    throw;
  } catch (const cl::Error& error) {
    throw SetupError(fmt::format("cannot open the device: {} failed with OpenCL error {}",
                                 error.what(), error.err()));
  }
}

WorkloadChecker::~WorkloadChecker() {
  fixture_->release_context();
}

void WorkloadChecker::adapt_workload(GemmWorkload& workload) const {
  const Capabilities& capabilities = target_.capabilities;
  store_unread_operands(workload, capabilities.numerics);
  if (workload.exact &&
      !capabilities.get_arithmetic(workload.logical_call.type)
           .preserves_exactness({workload.logical_call, workload.options}, *workload.exact)) {
    workload.exact.reset();
  }
  // On a GPU, only a sub-buffer can have a poisoned redzone before its start.
  if (ExecutionOptions& options = workload.options; device_.lacks_bounds_checking() &&
                                                    !implementation_->has_host_code() &&
                                                    options.buffers == BufferMode::read_write) {
    options.buffers = BufferMode::sub;
  }
  for (GemmWorkload& auxiliary : workload.auxiliary_workloads) {
    adapt_workload(auxiliary);
  }
}

Verdict WorkloadChecker::run_scenario_repetitions(const GemmWorkload& workload) {
  Verdict verdict;
  Index run_count = 0;
  while (run_count < setup_.repeat_count && !verdict.has_failed()) {
    verdict = run_scenario(*fixture_, workload);
    ++run_count;
  }
  if (verdict.has_failed() && run_count > 1) {
    verdict.detail += fmt::format("{}in run {} of {}", verdict.detail.empty() ? "" : "; ",
                                  run_count, setup_.repeat_count);
  }
  return verdict;
}

// Integers and 8-bit floats have no NaN payload that identifies an out-of-bounds read in C. Such a
// read is detected as a wrong result that changes with the poison value.
bool WorkloadChecker::depends_on_poison(const GemmWorkload& workload, const Verdict& verdict) {
  const GemmType type = workload.logical_call.type;
  return verdict.outcome == TestOutcome::wrong && verdict.cause.empty() &&
         (is_integer(type.a_format) || is_integer(type.b_format) || is_fp8(type.a_format) ||
          is_fp8(type.b_format)) &&
         workload.options.scenario == CallScenario::plain &&
         run_scenario(*fixture_, copy_with_alternate_poison(workload)).samples != verdict.samples &&
         run_scenario(*fixture_, workload).samples == verdict.samples;
}

Verdict WorkloadChecker::call_and_wait(const GemmWorkload& workload) {
  fixture_->allocate_buffers(workload);
  const SubmissionResult submission = fixture_->submit_calls(workload);
  fixture_->get_backend().finish_queues();
  return submission.status == 0 ? Verdict() : submission.to_error_verdict();
}

DenseMatrix WorkloadChecker::download_result(const GemmWorkload& workload) {
  HostBuffer result =
      workload.buffers[workload.logical_call.buffers[OperandRole::c]].clone_uninitialized();
  fixture_->download_output(workload, result);
  return result.load_matrix(get_geometry(workload.logical_call, OperandRole::c));
}

void WorkloadChecker::release_buffers() {
  fixture_->release_buffers();
}

Verdict WorkloadChecker::check_workload(GemmWorkload& workload, const std::string& npy_directory) {
  if (!device_.strict_name.empty()) {
    set_strict_schedule(workload.options.schedule);
  } else if (workload.options.schedule != 0) {
    return {.outcome = TestOutcome::skip, .summary = "--schedule needs --device strict"};
  }
  adapt_workload(workload);
  // Save the operands first, so that they exist even if the call crashes.
  if (!npy_directory.empty()) {
    save_operands(npy_directory, workload);
  }
  const Verdict result = run_with_error_capture([&] {
    Verdict verdict = run_scenario_repetitions(workload);
    if (verdict.outcome == TestOutcome::error && device_.id != nullptr &&
        !target_.is_host_function && device_.strict_name.empty() &&
        !std::exchange(has_checked_compiler_, true)) {
      require_compiler(fixture_->get_backend().get_context()());
    }
    if (!npy_directory.empty() && workload.options.scenario == CallScenario::plain) {
      save_npy(npy_directory, "actual", download_result(workload), workload.logical_call,
               OperandRole::c);
    }
    if (depends_on_poison(workload, verdict)) {
      verdict.cause = kOutOfBoundsReadCause;
    }
    return verdict;
  });
  return device_.strict_name.empty() ? result : apply_strict_reports(result);
}

Verdict WorkloadChecker::run_with_error_capture(const std::function<Verdict()>& operation) {
  install_crash_handler();
  try {
    return operation();
  } catch (const cl::Error& error) {
    is_context_invalid_ = true;
    // An allocation can fail even though its size is within the limit that the device reports.
    if (error.err() == CL_OUT_OF_HOST_MEMORY) {
      throw std::bad_alloc();
    }
    if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      return {.outcome = TestOutcome::skip, .summary = "the device is out of memory"};
    }
    return {.outcome = TestOutcome::error,
            .summary = fmt::format("{} failed with OpenCL error {}", error.what(), error.err())};
  }
}

}  // namespace gemmcheck
