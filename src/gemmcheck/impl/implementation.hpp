// An implementation under test. An adapter only translates a call. It never validates arguments,
// returns early or synchronizes, since that would mask the corresponding bug in the implementation.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "case/case.hpp"
#include "case/target.hpp"
#include "impl/c_source.hpp"

namespace gemmcheck {

// A buffer, as a cl_mem for an OpenCL implementation and as a pointer for a host implementation.
struct MemoryHandle {
  cl_mem buffer = nullptr;
  std::byte* host = nullptr;
};

struct CallResult {
  int status = 0;            // implementation-defined; 0 is success
  std::string message{};     // the implementation's error message, if any
  cl_event event = nullptr;  // owned by the caller; null if the work is complete
  std::string kernels{};     // see Verdict::kernels
  // The device cannot run this case, through no fault of the implementation; `message` says why.
  bool exceeds_device_limits = false;
  std::string summary{};  // replaces the status in the verdict, if the error's cause is known
  // The duration of a synchronous call, if its adapter also had to copy the operands to a device.
  std::optional<double> seconds_without_copies{};
};

// One GEMM call, with its memory and its queue.
struct GemmInvocation : Gemm {
  OperandArray<MemoryHandle> memory;
  std::span<const cl_mem> scratch;  // in the order of GemmInterface::scratch
  PathName path;
  cl_command_queue queue;
  std::span<const cl_event> wait_list;
  bool requests_event = true;
  MemoryHandle expert_ids{};  // one of `scratch`; null in a call without experts

  // The event output argument for the implementation.
  cl_event* get_event_pointer(CallResult& result) const {
    return requests_event ? &result.event : nullptr;
  }
  cl_mem get_buffer(OperandRole role) const { return memory[role].buffer; }
  cl_uint get_wait_count() const { return static_cast<cl_uint>(wait_list.size()); }
  const cl_event* get_wait_events() const { return wait_list.empty() ? nullptr : wait_list.data(); }
};

class GemmImplementation {
 public:
  virtual ~GemmImplementation() = default;

  // For reports: the library's name, and its version if available.
  virtual std::string get_description() const = 0;

  // The files that contain the code and the settings. Their digest identifies the implementation.
  virtual std::vector<std::string> get_files() const = 0;

  // The block formats that loading the implementation has defined.
  virtual FormatDefinitions get_formats() const { return {}; }

  virtual bool needs_device() const { return true; }

  // A host function takes operands in host memory, and opens the device itself. prepare_device()
  // then receives no context.
  virtual bool is_host_function() const { return false; }

  // Only host code can distinguish a buffer from a sub-buffer.
  virtual bool has_host_code() const { return true; }

  // Whether the implementation's kernels avoid the PoCL bug of ComputeDevice::needs_serial_warmup.
  virtual bool overlaps_safely_on_pocl() const { return false; }

  // Called once, before any call. If `device` is null, returns the device-independent capabilities.
  // An adapter builds in `context` and creates no other: a GPU in an exclusive compute mode rejects
  // a second context.
  virtual Capabilities prepare_device(cl_device_id device, cl_context context) = 0;

  virtual CallResult call_gemm(const GemmInvocation& invocation) = 0;

  // Generates C source equivalent to call(). `invocation.memory` is null. Throws an InputError if
  // the reproducer would depend on gemmcheck.
  virtual CSource generate_c_call(const GemmInvocation& invocation) = 0;

  // No further call will use this context.
  virtual void release_context(cl_context /*context*/) {}
};

// Throws an InputError for an invalid `choice`, and a SetupError for a library that does not load.
std::unique_ptr<GemmImplementation> load_implementation(const ImplementationSpec& choice);

// Whether `text` has the --override syntax of the implementation that `name` selects.
bool accepts_override(std::string_view name, std::string_view text);

// PoCL recompiles a kernel for each work-group size. That makes the kernel faster, but a tier uses
// hundreds of sizes if the size depends on the case. Only the first call has an effect, and the
// user's environment takes precedence.
void set_work_group_specialization(bool is_enabled);

// "clgemm, clblast[:LIB.so], ..."
std::string format_implementation_syntax();

}  // namespace gemmcheck
