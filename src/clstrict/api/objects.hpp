// The objects behind OpenCL's handles. One reference count covers the host's references and the
// library's, so an object that the host leaks shows in the count of its context.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "api/entry.hpp"
#include "mapped_memory.hpp"
#include "profiles.hpp"
#include "runtime/launch.hpp"

namespace clstrict {

// The loader reads the dispatch table from the start of an object, so none has virtual functions.
struct IcdObject {
  const cl_icd_dispatch* dispatch = get_dispatch_table();
};

template <class T, cl_int kInvalid>
struct RefCounted : IcdObject {
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): aggregate initialization calls it
  RefCounted() { get_singleton<std::set<const RefCounted*>>().insert(this); }
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;
  ~RefCounted() { get_singleton<std::set<const RefCounted*>>().erase(this); }

  static bool is_alive(T* handle) {
    return get_singleton<std::set<const RefCounted*>>().contains(handle);
  }
  static T& resolve_handle(T* handle) {
    require_condition(is_alive(handle), kInvalid);
    return *handle;
  }

  cl_uint reference_count = 1;
};

// Fails the call unless `handle` refers to a live object.
template <class T>
T& validate_handle(T* handle) {
  return T::resolve_handle(handle);
}

template <class T>
void retain_object(T* handle) {
  ++validate_handle(handle).reference_count;
}

template <class T>
void release_object(T* handle) {
  if (--validate_handle(handle).reference_count == 0) {
    delete handle;
  }
}

// For an API call that only validates its handle.
template <class T>
void check_handle(T* handle) {
  validate_handle(handle);
}

// A reference held by the library. Boost finds the two functions below by argument-dependent
// lookup.
template <class T>
using IntrusivePtr = boost::intrusive_ptr<T>;

template <class T>
void intrusive_ptr_add_ref(T* handle) {
  retain_object(handle);
}

// The object is already destroyed if the host over-released it.
template <class T>
void intrusive_ptr_release(T* handle) {
  if (T::is_alive(handle)) {
    release_object(handle);
  }
}

// An object's destructor callbacks. They run after its destruction, in reverse order of
// registration.
struct DestructorCallbacks {
  ~DestructorCallbacks() {
    for (; !callbacks.empty(); callbacks.pop_back()) {
      ApiLock::defer_callback(std::move(callbacks.back()));
    }
  }
  std::vector<std::function<void()>> callbacks;
};

template <class T>
void add_destructor_callback(T* handle, void (*callback)(T*, void*), void* user_data) {
  require_condition(callback != nullptr, CL_INVALID_VALUE);
  validate_handle(handle).destructor_callbacks.callbacks.emplace_back(
      [=] { callback(handle, user_data); });
}

// A program as it was built for one device.
struct DeviceBuild {
  cl_build_status status = CL_BUILD_NONE;
  std::string options, log;
  std::string bitcode;         // empty until the program is built, or loaded from a binary
  cl_ulong source_digest = 0;  // of the source and the options; a binary retains it
  std::vector<KernelSignature> kernels;
  GlobalVariableMap global_variables;
  std::map<std::string, KernelExecutable> executables;  // of the kernels that have been launched
};

// The arguments that every clEnqueue call has, and the type of its command.
struct EnqueueArguments {
  cl_command_queue queue;
  cl_command_type type;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;
  bool is_blocking = false;

  EnqueueArguments copy_with_blocking_flag(cl_bool is_blocking_call) const {
    return {queue, type, wait_count, wait_list, event, is_blocking_call != 0};
  }
};

template <cl_command_type kType, auto kFunction>
struct CommandEntryPoint;

template <cl_command_type kType, class Result, class... Arguments,
          Result (*kFunction)(const EnqueueArguments&, Arguments...)>
struct CommandEntryPoint<kType, kFunction> {
  static Result invoke_command(cl_command_queue queue, Arguments... arguments, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
    return kFunction({queue, kType, wait_count, wait_list, event}, arguments...);
  }
};

// The entry point of a clEnqueue call, from a function that takes the EnqueueArguments first.
template <cl_command_type kType, auto kFunction>
inline constexpr auto kCommandEntryPoint =
    kEntryPoint<CommandEntryPoint<kType, kFunction>::invoke_command>;

// Runs `action` now, or as soon as the events in the wait list are complete.
void enqueue_command(const EnqueueArguments& enqueue_arguments, std::function<void()> action);

std::vector<cl_device_id> get_devices_of_type(cl_device_type type);
cl_platform_id get_platform();

}  // namespace clstrict

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's headers choose these names.

struct _cl_platform_id : clstrict::IcdObject {};

struct _cl_device_id : clstrict::IcdObject {
  static _cl_device_id& resolve_handle(cl_device_id handle);

  const clstrict::GpuProfile& profile;
};

struct _cl_context : clstrict::RefCounted<_cl_context, CL_INVALID_CONTEXT> {
  bool has_device(cl_device_id device) const;

  std::vector<cl_device_id> devices;
  std::vector<cl_context_properties> properties;
  clstrict::DestructorCallbacks destructor_callbacks;
};

struct _cl_command_queue : clstrict::RefCounted<_cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  clstrict::IntrusivePtr<_cl_context> context;
  cl_device_id device = nullptr;
  cl_command_queue_properties properties = 0;
  std::vector<cl_queue_properties> property_list;
};

struct _cl_event : clstrict::RefCounted<_cl_event, CL_INVALID_EVENT> {
  clstrict::IntrusivePtr<_cl_context> context;
  clstrict::IntrusivePtr<_cl_command_queue> queue;  // null for a user event
  cl_command_type type = CL_COMMAND_USER;
  cl_int status = CL_SUBMITTED;
  cl_ulong queued_time = 0, start_time = 0, end_time = 0;  // in nanoseconds
  std::vector<std::function<void(cl_int)>> callbacks;
};

struct _cl_mem : clstrict::RefCounted<_cl_mem, CL_INVALID_MEM_OBJECT> {
  // Fails the call unless this is an image.
  const clstrict::ImageLayout& get_image_layout() const {
    if (!binding.image) {
      throw clstrict::ApiError{CL_INVALID_MEM_OBJECT};
    }
    return *binding.image;
  }
  std::byte* get_host_address() const { return binding.storage + binding.origin; }

  clstrict::IntrusivePtr<_cl_context> context;
  clstrict::IntrusivePtr<_cl_mem> parent;
  clstrict::DestructorCallbacks destructor_callbacks;
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  clstrict::MemoryBinding binding{};
  std::unique_ptr<void, void (*)(void*)> allocation{nullptr, std::free};
  clstrict::MappedMemory lazy_allocation;  // instead, for a large buffer
  cl_uint map_count = 0;
};

struct _cl_sampler : clstrict::RefCounted<_cl_sampler, CL_INVALID_SAMPLER> {
  clstrict::IntrusivePtr<_cl_context> context;
  cl_bool is_normalised = CL_FALSE;
  cl_addressing_mode addressing = CL_ADDRESS_NONE;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

struct _cl_program : clstrict::RefCounted<_cl_program, CL_INVALID_PROGRAM> {
  // The first build that succeeded.
  const clstrict::DeviceBuild& get_first_build() const;

  clstrict::IntrusivePtr<_cl_context> context;
  std::vector<cl_device_id> devices;
  std::optional<std::string> source;  // none if the program came from binaries
  // A kernel shares ownership of the builds that it was created from, so a rebuild does not affect
  // it.
  std::map<cl_device_id, std::shared_ptr<clstrict::DeviceBuild>> builds;
};

struct _cl_kernel : clstrict::RefCounted<_cl_kernel, CL_INVALID_KERNEL> {
  struct ArgumentSlot {
    bool is_set = false;
    clstrict::ArgumentBinding argument;  // without its memory binding, which is set at launch
    cl_mem memory = nullptr;             // not retained, as the specification says
  };

  // Validates `device`, which may be null if the program was built for only one device.
  cl_device_id resolve_device(cl_device_id device) const;
  const clstrict::KernelSignature& get_signature(cl_device_id device) const;
  const clstrict::KernelSignature& get_first_signature() const {
    return get_signature(builds.begin()->first);
  }
  std::size_t get_local_bytes(cl_device_id device) const;
  std::size_t get_max_group_size(cl_device_id device) const;
  std::size_t get_sub_group_size(cl_device_id device) const;

  clstrict::IntrusivePtr<_cl_program> program;
  std::map<cl_device_id, std::shared_ptr<clstrict::DeviceBuild>> builds;
  std::string name;
  std::vector<ArgumentSlot> argument_slots;
};

// NOLINTEND(bugprone-reserved-identifier)
