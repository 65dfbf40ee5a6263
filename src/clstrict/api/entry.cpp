#include "api/entry.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "coverage.hpp"
#include "records.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

struct LockState {
  std::mutex lock;
  std::condition_variable_any events_changed;
  std::vector<std::function<void()>> callbacks;
};

void unlock_and_run_callbacks() {
  auto& state = get_singleton<LockState>();
  const auto pending_callbacks = std::exchange(state.callbacks, {});
  state.lock.unlock();
  for (const auto& callback : pending_callbacks) {
    callback();
  }
}

constexpr char kNoSourceMessage[] = CLSTRICT_NO_SOURCE_PREFIX
    "the strict device does not support native kernels, built-in kernels or SPIR-V";
constexpr char kUnsupportedFeatureMessage[] =
    "the host uses an OpenCL feature that the strict device does not support, such as separate "
    "linking, shared virtual memory, pipes or sub-devices";

// The loader does not check for null slots, so each unsupported call needs a stub.
template <const char* kMessage, class Result, class... Arguments>
void register_unsupported_stub(Result (*&slot)(Arguments...)) {
  slot = []([[maybe_unused]] Arguments... arguments) -> Result {
    const ApiLock guard;
    record_diagnostic({CLSTRICT_CANNOT_RUN, kMessage}, "");
    if constexpr (std::is_same_v<Result, cl_int>) {
      return CL_INVALID_OPERATION;
    } else {
      const auto set_status = [](auto argument) {
        if constexpr (std::is_same_v<decltype(argument), cl_int*>) {
          if (argument != nullptr) {
            *argument = CL_INVALID_OPERATION;
          }
        }
      };
      (set_status(arguments), ...);
      return Result();
    }
  };
}

template <const char* kMessage, class... Slots>
void register_unsupported_stubs(Slots&... slots) {
  (register_unsupported_stub<kMessage>(slots), ...);
}

template <auto kFunction, class... Arguments>
void* make_locked_entry_point(void (*)(Arguments...)) {
  return reinterpret_cast<void*>(
      +[](Arguments... arguments) { kEntryPoint<kFunction>(arguments...); });
}

void* find_extension_function(const char* name) {
  const std::pair<std::string_view, void*> functions[] = {
      {"clIcdGetPlatformIDsKHR", reinterpret_cast<void*>(get_dispatch_table()->clGetPlatformIDs)},
      {"clGetPlatformInfo", reinterpret_cast<void*>(get_dispatch_table()->clGetPlatformInfo)},
      {"clCreateCommandQueueWithPropertiesKHR",
       reinterpret_cast<void*>(get_dispatch_table()->clCreateCommandQueueWithProperties)},
      {"clGetKernelSubGroupInfoKHR",
       reinterpret_cast<void*>(get_dispatch_table()->clGetKernelSubGroupInfo)},
      {"clstrict_name_memory", reinterpret_cast<void*>(kEntryPoint<set_memory_name>)},
      {"clstrict_take_reports", make_locked_entry_point<drain_reports>(drain_reports)},
      {"clstrict_take_launches", make_locked_entry_point<drain_launches>(drain_launches)},
      {"clstrict_take_coverage", make_locked_entry_point<drain_coverage>(drain_coverage)},
      {"clstrict_list_lines", make_locked_entry_point<list_lines>(list_lines)},
      {"clstrict_set_schedule", make_locked_entry_point<set_schedule>(set_schedule)},
      {"clstrict_set_budget", make_locked_entry_point<set_budget>(set_budget)}};
  for (const auto& [function_name, function] : functions) {
    if (name != nullptr && name == function_name) {
      return function;
    }
  }
  return nullptr;
}

cl_icd_dispatch make_dispatch_table() {
  cl_icd_dispatch table{};
  for (const auto register_calls :
       {register_platform_calls, register_context_calls, register_memory_calls,
        register_queue_calls, register_transfer_calls, register_program_calls,
        register_kernel_calls, register_launch_calls}) {
    register_calls(table);
  }
  table.clGetExtensionFunctionAddress = find_extension_function;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return find_extension_function(name);
  };
  register_unsupported_stubs<kNoSourceMessage>(table.clEnqueueNativeKernel,
                                               table.clCreateProgramWithIL,
                                               table.clCreateProgramWithBuiltInKernels);
  register_unsupported_stubs<kUnsupportedFeatureMessage>(
      table.clCompileProgram, table.clLinkProgram, table.clSetProgramSpecializationConstant,
      table.clSetProgramReleaseCallback, table.clSVMAlloc, table.clSVMFree, table.clEnqueueSVMFree,
      table.clEnqueueSVMMemcpy, table.clEnqueueSVMMemFill, table.clEnqueueSVMMap,
      table.clEnqueueSVMUnmap, table.clEnqueueSVMMigrateMem, table.clSetKernelArgSVMPointer,
      table.clSetKernelExecInfo, table.clCreatePipe, table.clGetPipeInfo, table.clCreateSubDevices,
      table.clCreateImage3D, table.clSetCommandQueueProperty, table.clSetDefaultDeviceCommandQueue,
      table.clGetDeviceAndHostTimer, table.clGetHostTimer, table.clCreateFromGLBuffer,
      table.clCreateFromGLTexture);
  return table;
}

}  // namespace

void reject_call(const std::string& message, cl_int status) {
  record_diagnostic({CLSTRICT_CANNOT_RUN, message}, "");
  throw ApiError{status};
}

ApiLock::ApiLock() {
  get_singleton<LockState>().lock.lock();
}

ApiLock::~ApiLock() {
  unlock_and_run_callbacks();
}

void ApiLock::defer_callback(std::function<void()> callback) {
  get_singleton<LockState>().callbacks.push_back(std::move(callback));
}

// A pending callback may be what completes the awaited event.
void ApiLock::wait_for_events() {
  auto& state = get_singleton<LockState>();
  if (state.callbacks.empty()) {
    state.events_changed.wait(state.lock);
  } else {
    unlock_and_run_callbacks();
    state.lock.lock();
  }
}

void ApiLock::notify_event_change() {
  get_singleton<LockState>().events_changed.notify_all();
}

cl_int ApiLock::translate_current_exception() {
  try {
    throw;
  } catch (const ApiError& error) {
    return error.status;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const Diagnostic& diagnostic) {
    record_diagnostic(diagnostic, "");
  } catch (const std::exception& error) {
    record_diagnostic({CLSTRICT_CANNOT_RUN,
                       concat_strings({"internal error in the strict device: ", error.what()})},
                      "");
  }
  return CL_OUT_OF_RESOURCES;
}

void InfoWriter::write_bytes(const void* source, std::size_t count) const {
  require_condition(destination == nullptr || capacity >= count, CL_INVALID_VALUE);
  if (destination != nullptr && count > 0) {
    std::memcpy(destination, source, count);
  }
  if (size != nullptr) {
    *size = count;
  }
}

const cl_icd_dispatch* get_dispatch_table() {
  static const cl_icd_dispatch table = make_dispatch_table();
  return &table;
}

}  // namespace clstrict

// The only function that an ICD loader looks up by name.
extern "C" __attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(
    const char* name) {
  return clstrict::find_extension_function(name);
}
