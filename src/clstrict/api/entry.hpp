// The boundary between the host and the library. Behind it, an API call is a function that runs
// under the library's global lock, throws an ApiError, and returns the object that it creates.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "opencl.hpp"

namespace clstrict {

struct ApiError {
  cl_int status;
};

inline void require_condition(bool condition, cl_int status) {
  if (!condition) {
    throw ApiError{status};
  }
}

// Records `message` as CLSTRICT_CANNOT_RUN, and fails the call with `status`.
[[noreturn]] void reject_call(const std::string& message, cl_int status);

// Holds the library's lock for one API call. Its destructor runs the host's pending callbacks.
class ApiLock {
 public:
  ApiLock();
  ApiLock(const ApiLock&) = delete;
  ApiLock& operator=(const ApiLock&) = delete;
  ~ApiLock();

  // A callback may call OpenCL, so it is deferred until the lock is released.
  static void defer_callback(std::function<void()> callback);
  // Releases the lock until another thread has changed an event's status.
  static void wait_for_events();
  static void notify_event_change();
  // The status for the exception that is being handled.
  static cl_int translate_current_exception();
};

template <auto kFunction>
struct EntryPoint;

template <class... Arguments, void (*kFunction)(Arguments...)>
struct EntryPoint<kFunction> {
  static cl_int invoke_entry_point(Arguments... arguments) {
    const ApiLock guard;
    try {
      kFunction(arguments...);
      return CL_SUCCESS;
    } catch (...) {
      return ApiLock::translate_current_exception();
    }
  }
};

template <class Object, class... Arguments, Object* (*kFunction)(Arguments...)>
struct EntryPoint<kFunction> {
  static Object* invoke_entry_point(Arguments... arguments, cl_int* status) {
    const ApiLock guard;
    cl_int ignored_status = CL_SUCCESS;
    cl_int& result = status != nullptr ? *status : ignored_status;
    try {
      result = CL_SUCCESS;
      return kFunction(arguments...);
    } catch (...) {
      result = ApiLock::translate_current_exception();
      return nullptr;
    }
  }
};

template <auto kFunction>
inline constexpr auto kEntryPoint = &EntryPoint<kFunction>::invoke_entry_point;

// The last three arguments of every clGet...Info.
struct InfoWriter {
  std::size_t capacity;
  void* destination;
  std::size_t* size;

  void write_bytes(const void* source, std::size_t count) const;
  void write_string(const std::string& text) const { write_bytes(text.c_str(), text.size() + 1); }

  // The type is never deduced, since it must be the one that the specification gives.
  template <class T>
  void write_value(std::type_identity_t<T> value) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
    write_bytes(static_cast<const void*>(&value), sizeof(T));
  }
  template <class T>
  void write_array(const std::vector<T>& values) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    write_bytes(static_cast<const void*>(values.data()), values.size() * sizeof(T));
  }
};

template <auto kFunction>
struct QueryEntryPoint;

template <class... Arguments, void (*kFunction)(const InfoWriter&, Arguments...)>
struct QueryEntryPoint<kFunction> {
  static void invoke_query(Arguments... arguments, std::size_t capacity, void* destination,
                           std::size_t* size) {
    kFunction({capacity, destination, size}, arguments...);
  }
};

// The entry point of a clGet...Info, from a function that takes the InfoWriter first.
template <auto kFunction>
inline constexpr auto kQueryEntryPoint = kEntryPoint<QueryEntryPoint<kFunction>::invoke_query>;

// Copies a zero-terminated property list, including the terminator. Empty if `properties` is null.
template <class T>
std::vector<T> copy_properties(const T* properties) {
  const T* end = properties;
  for (; end != nullptr && *end != 0; end += 2) {
  }
  return properties == nullptr ? std::vector<T>() : std::vector<T>(properties, end + 1);
}

const cl_icd_dispatch* get_dispatch_table();

// Each file of api/ registers its own entry points in the dispatch table.
void register_platform_calls(cl_icd_dispatch& table);
void register_context_calls(cl_icd_dispatch& table);
void register_memory_calls(cl_icd_dispatch& table);
void register_queue_calls(cl_icd_dispatch& table);
void register_transfer_calls(cl_icd_dispatch& table);
void register_program_calls(cl_icd_dispatch& table);
void register_kernel_calls(cl_icd_dispatch& table);
void register_launch_calls(cl_icd_dispatch& table);

// The functions of clstrict.h that are not in records.hpp.
void set_memory_name(cl_mem buffer, const char* name);
void set_budget(cl_ulong steps);
void set_schedule(cl_ulong seed);

}  // namespace clstrict
