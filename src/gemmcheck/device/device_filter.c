/* An OpenCL layer that hides all devices but one from a host function. The loader finds it through
 * OPENCL_LAYERS. While GEMMCHECK_ONLY_DEVICE is unset, the layer has no effect.
 *
 * That variable is "INDEX PLATFORM/DEVICE", where INDEX counts the earlier devices with the same
 * two names. Loaders order the platforms differently, and a Python package may bundle its own.
 * Without the names, INDEX counts all devices. */
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

enum { kMaxHandleCount = 256, kMaxNameLength = 1024 };

static const cl_icd_dispatch* next_layer;
static cl_icd_dispatch dispatch;

/* `is_filtering` with a null `device` means that no device matches. */
typedef struct {
  int is_filtering;
  cl_platform_id platform;
  cl_device_id device;
  cl_device_type type;
} Selection;

static int has_names(cl_platform_id platform, cl_device_id device, const char* names) {
  char text[2 * kMaxNameLength] = "";
  next_layer->clGetPlatformInfo(platform, CL_PLATFORM_NAME, kMaxNameLength, text, NULL);
  const size_t length = strlen(text);
  text[length] = '/';
  next_layer->clGetDeviceInfo(device, CL_DEVICE_NAME, kMaxNameLength, text + length + 1, NULL);
  return strcmp(text, names) == 0;
}

static Selection find_selection(void) {
  const char* const variable = getenv("GEMMCHECK_ONLY_DEVICE");
  Selection selection = {.is_filtering = variable != NULL};
  if (variable == NULL) {
    return selection;
  }
  char* names = NULL;
  long remaining_count = strtol(variable, &names, 10);
  cl_platform_id platforms[kMaxHandleCount] = {0};
  next_layer->clGetPlatformIDs(kMaxHandleCount - 1, platforms, NULL);
  for (const cl_platform_id* platform = platforms; *platform != NULL; ++platform) {
    cl_device_id devices[kMaxHandleCount] = {0};
    next_layer->clGetDeviceIDs(*platform, CL_DEVICE_TYPE_ALL, kMaxHandleCount - 1, devices, NULL);
    for (const cl_device_id* device = devices; *device != NULL; ++device) {
      if ((*names == '\0' || has_names(*platform, *device, names + 1)) && remaining_count-- == 0) {
        selection.platform = *platform;
        selection.device = *device;
        next_layer->clGetDeviceInfo(*device, CL_DEVICE_TYPE, sizeof selection.type, &selection.type,
                                    NULL);
        selection.type |= CL_DEVICE_TYPE_DEFAULT;
      }
    }
  }
  return selection;
}

static cl_int get_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  const cl_int status = next_layer->clGetPlatformIDs(capacity, platforms, count);
  const Selection selection = find_selection();
  if (status != CL_SUCCESS || !selection.is_filtering) {
    return status;
  }
  for (cl_uint index = 0; platforms != NULL && index < capacity; ++index) {
    platforms[index] = index == 0 ? selection.platform : NULL;
  }
  if (count != NULL) {
    *count = selection.device != NULL;
  }
  return selection.device != NULL ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                          cl_device_id* devices, cl_uint* count) {
  const Selection selection = find_selection();
  if (!selection.is_filtering) {
    return next_layer->clGetDeviceIDs(platform, type, capacity, devices, count);
  }
  if (devices == NULL ? count == NULL : capacity == 0) {
    return CL_INVALID_VALUE;
  }
  const int is_found =
      (platform == NULL || platform == selection.platform) && (type & selection.type) != 0;
  if (is_found && devices != NULL) {
    devices[0] = selection.device;
  }
  if (count != NULL) {
    *count = is_found;
  }
  return is_found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_context create_context(const cl_context_properties* properties, cl_device_type type,
                                 void (*notify)(const char*, const void*, size_t, void*),
                                 void* user_data, cl_int* status) {
  const Selection selection = find_selection();
  if (!selection.is_filtering) {
    return next_layer->clCreateContextFromType(properties, type, notify, user_data, status);
  }
  if ((type & selection.type) != 0) {
    return next_layer->clCreateContext(properties, 1, &selection.device, notify, user_data, status);
  }
  if (status != NULL) {
    *status = CL_DEVICE_NOT_FOUND;
  }
  return NULL;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION ||
      (param_value != NULL && param_value_size < sizeof(cl_layer_api_version))) {
    return CL_INVALID_VALUE;
  }
  if (param_value != NULL) {
    *(cl_layer_api_version*)param_value = CL_LAYER_API_VERSION_100;
  }
  if (param_value_size_ret != NULL) {
    *param_value_size_ret = sizeof(cl_layer_api_version);
  }
  return CL_SUCCESS;
}

/* The loader forwards each function that is null in `dispatch`. */
cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  const cl_uint own_entry_count = sizeof dispatch / sizeof(void*);
  next_layer = target_dispatch;
  dispatch.clGetPlatformIDs = get_platforms;
  dispatch.clGetDeviceIDs = get_devices;
  dispatch.clCreateContextFromType = create_context;
  *num_entries_ret = num_entries < own_entry_count ? num_entries : own_entry_count;
  *layer_dispatch_ret = &dispatch;
  return CL_SUCCESS;
}

/* Recent loaders require these two. */
cl_int clInitLayerWithProperties(cl_uint entry_count, const cl_icd_dispatch* target,
                                 cl_uint* layer_entry_count, const cl_icd_dispatch** layer,
                                 const void* properties) {
  (void)properties;
  return clInitLayer(entry_count, target, layer_entry_count, layer);
}

cl_int clDeinitLayer(void) {
  return CL_SUCCESS;
}
