// The platform, its devices, and their queries.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <deque>

#include "api/objects.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// Values that no profile specifies. They are typical of GPUs.
constexpr cl_ulong kGlobalMemoryToMaxAllocationRatio = 4;
constexpr cl_device_fp_config kIeeeFpConfig = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_FMA |
                                              CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |
                                              CL_FP_ROUND_TO_INF;
constexpr cl_ulong kMinAtomicCapabilities =
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
constexpr cl_ulong kOpenClC2AtomicCapabilities =
    kMinAtomicCapabilities | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |
    CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

struct PlatformState {
  PlatformState() {
    const std::string requested_device = get_environment_variable("CLSTRICT_DEVICE");
    std::string known_names;
    for (const GpuProfile& profile : get_profiles()) {
      known_names.append(known_names.empty() ? "" : ", ").append(profile.short_name);
      if (requested_device.empty() || requested_device == profile.short_name) {
        devices.push_back({{}, profile});
      }
    }
    if (devices.empty()) {
      std::fprintf(stderr, "clstrict: CLSTRICT_DEVICE=%s is not one of %s\n",
                   requested_device.c_str(), known_names.c_str());
    }
  }

  _cl_platform_id handle;
  std::deque<_cl_device_id> devices;
};

void write_name_versions(const InfoWriter& writer, std::string_view names) {
  std::vector<cl_name_version> versions;
  for (const std::string_view name : split_string(names, ' ')) {
    versions.push_back({CL_MAKE_VERSION(1, 0, 0), {}});
    name.copy(versions.back().name, sizeof versions.back().name - 1);
  }
  writer.write_array(versions);
}

template <class Handle>
void write_handles(const std::vector<Handle>& available, cl_uint capacity, Handle* handles,
                   cl_uint* count) {
  require_condition(handles != nullptr ? capacity > 0 : count != nullptr, CL_INVALID_VALUE);
  if (handles != nullptr) {
    std::copy_n(available.begin(), std::min<std::size_t>(capacity, available.size()), handles);
  }
  if (count != nullptr) {
    *count = available.size();
  }
}

void get_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  write_handles({get_platform()}, capacity, platforms, count);
}

void get_devices(cl_platform_id, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                 cl_uint* count) {
  const std::vector<cl_device_id> matching_devices = get_devices_of_type(type);
  write_handles(matching_devices, capacity, devices, count);
  require_condition(!matching_devices.empty(), CL_DEVICE_NOT_FOUND);
}

// With a single device, the platform also emulates that GPU's platform.
void get_platform_info(const InfoWriter& writer, cl_platform_id, cl_platform_info name) {
  const auto& devices = get_singleton<PlatformState>().devices;
  const GpuProfile& profile =
      devices.size() == 1 ? devices.front().profile : get_profiles().front();
  switch (name) {
    case CL_PLATFORM_PROFILE: return writer.write_string("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return writer.write_string("OpenCL 3.0 clstrict " CLSTRICT_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
      return writer.write_value<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME: return writer.write_string(profile.platform);
    case CL_PLATFORM_VENDOR: return writer.write_string(profile.vendor);
    case CL_PLATFORM_EXTENSIONS: return writer.write_string("cl_khr_icd");
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return write_name_versions(writer, "cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return writer.write_string("CLSTRICT");
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return writer.write_value<cl_ulong>(0);
    default: throw ApiError{CL_INVALID_VALUE};
  }
}

// The queries whose result is one integer.
using IntegerProperties = std::vector<std::pair<cl_device_info, cl_ulong>>;

IntegerProperties get_uint_properties(const GpuProfile& profile) {
  const bool has_half = profile.has_extension("cl_khr_fp16");
  const bool has_double = profile.has_extension("cl_khr_fp64");
  const std::size_t min_sub_group_size = std::ranges::min(profile.sub_group_sizes);
  IntegerProperties properties{
      {CL_DEVICE_VENDOR_ID, profile.vendor_id},
      {CL_DEVICE_NUMERIC_VERSION, CL_MAKE_VERSION(profile.get_major_version(), 0, 0)},
      {CL_DEVICE_MAX_COMPUTE_UNITS, profile.compute_units},
      {CL_DEVICE_MAX_CLOCK_FREQUENCY, 1000},
      {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3},
      {CL_DEVICE_MAX_NUM_SUB_GROUPS,
       profile.has_extension("cl_khr_subgroups") ? profile.max_group_size / min_sub_group_size : 0},
      {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, profile.has_opencl_c_2_features},
      {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, profile.has_opencl_c_2_features},
      {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, profile.image_pitch_alignment},
      {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, profile.image_pitch_alignment > 0},
      {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, profile.has_non_uniform_groups},
      {CL_DEVICE_ADDRESS_BITS, 64},
      {CL_DEVICE_MEM_BASE_ADDR_ALIGN, profile.buffer_alignment * CHAR_BIT},
      {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, sizeof(cl_long16)},
      {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE},
      {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 64},
      {CL_DEVICE_LOCAL_MEM_TYPE, CL_LOCAL},
      {CL_DEVICE_MAX_CONSTANT_ARGS, profile.max_constant_arguments},
      {CL_DEVICE_MAX_SAMPLERS, 16},
      {CL_DEVICE_MAX_READ_IMAGE_ARGS, 128},
      {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 64},
      {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, profile.has_opencl_c_2_features ? 64 : 0},
      {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, has_half},
      {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, has_half},
      {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, has_double},
      {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, has_double}};
  for (const cl_device_info name :
       {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_ENDIAN_LITTLE,
        CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_REFERENCE_COUNT, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT}) {
    properties.emplace_back(name, 1);
  }
  for (const cl_device_info name :
       {CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_ERROR_CORRECTION_SUPPORT,
        CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PIPE_SUPPORT,
        CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_ON_DEVICE_EVENTS,
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
        CL_DEVICE_PIPE_MAX_PACKET_SIZE, CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
        CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT}) {
    properties.emplace_back(name, 0);
  }
  if (profile.has_extension("cl_nv_device_attribute_query")) {
    properties.insert(properties.end(), {{CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 8},
                                         {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 6},
                                         {CL_DEVICE_WARP_SIZE_NV, min_sub_group_size},
                                         {CL_DEVICE_REGISTERS_PER_BLOCK_NV, 65536},
                                         {CL_DEVICE_GPU_OVERLAP_NV, CL_TRUE},
                                         {CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, CL_FALSE},
                                         {CL_DEVICE_INTEGRATED_MEMORY_NV, CL_FALSE}});
  }
  if (profile.has_extension("cl_amd_device_attribute_query")) {
    properties.insert(properties.end(),
                      {{CL_DEVICE_WAVEFRONT_WIDTH_AMD, min_sub_group_size},
                       {CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, 4},
                       {CL_DEVICE_SIMD_WIDTH_AMD, 16},
                       {CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD, 1},
                       {CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD, profile.local_bytes},
                       {CL_DEVICE_LOCAL_MEM_BANKS_AMD, 32},
                       {CL_DEVICE_GFXIP_MAJOR_AMD, 9},
                       {CL_DEVICE_GFXIP_MINOR_AMD, 0}});
  }
  return properties;
}

IntegerProperties get_ulong_properties(const GpuProfile& profile) {
  const auto get_fp_config = [&](const char* extension) {
    return profile.has_extension(extension) ? kIeeeFpConfig : 0;
  };
  const cl_ulong atomic_capabilities =
      profile.has_opencl_c_2_features ? kOpenClC2AtomicCapabilities : kMinAtomicCapabilities;
  IntegerProperties properties{
      {CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},
      {CL_DEVICE_MAX_WORK_GROUP_SIZE, profile.max_group_size},
      {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, profile.sub_group_sizes.front()},
      {CL_DEVICE_LOCAL_MEM_SIZE, profile.local_bytes},
      {CL_DEVICE_MAX_MEM_ALLOC_SIZE, profile.max_buffer_bytes},
      {CL_DEVICE_GLOBAL_MEM_SIZE, kGlobalMemoryToMaxAllocationRatio * profile.max_buffer_bytes},
      {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 1 << 20},
      {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, profile.max_constant_bytes},
      {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
       profile.has_opencl_c_2_features ? kMaxGlobalVariableBytes : 0},
      {CL_DEVICE_MAX_PARAMETER_SIZE, profile.max_parameter_bytes},
      {CL_DEVICE_PRINTF_BUFFER_SIZE, 1 << 20},
      {CL_DEVICE_IMAGE2D_MAX_WIDTH, profile.max_image_extent},
      {CL_DEVICE_IMAGE2D_MAX_HEIGHT, profile.max_image_extent},
      {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, profile.max_image_buffer_pixels},
      {CL_DEVICE_SINGLE_FP_CONFIG, kIeeeFpConfig},
      {CL_DEVICE_HALF_FP_CONFIG, get_fp_config("cl_khr_fp16")},
      {CL_DEVICE_DOUBLE_FP_CONFIG, get_fp_config("cl_khr_fp64")},
      {CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL},
      {CL_DEVICE_QUEUE_PROPERTIES,
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE},
      {CL_DEVICE_PROFILING_TIMER_RESOLUTION, 1},
      {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomic_capabilities},
      {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, atomic_capabilities | CL_DEVICE_ATOMIC_ORDER_ACQ_REL}};
  for (const cl_device_info name :
       {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH,
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_SVM_CAPABILITIES,
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
        CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PARTITION_PROPERTIES,
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN, CL_DEVICE_PARTITION_TYPE,
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE}) {
    properties.emplace_back(name, 0);
  }
  if (profile.has_extension("cl_khr_integer_dot_product")) {
    properties.emplace_back(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
                            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
  }
  return properties;
}

void write_integer_property(const InfoWriter& writer, const GpuProfile& profile,
                            cl_device_info name) {
  for (const auto& [property_name, value] : get_uint_properties(profile)) {
    if (property_name == name) {
      return writer.write_value<cl_uint>(value);
    }
  }
  for (const auto& [property_name, value] : get_ulong_properties(profile)) {
    if (property_name == name) {
      return writer.write_value<cl_ulong>(value);
    }
  }
  throw ApiError{CL_INVALID_VALUE};
}

void get_device_info(const InfoWriter& writer, cl_device_id device, cl_device_info name) {
  const GpuProfile& profile = validate_handle(device).profile;
  switch (name) {
    case CLSTRICT_DEVICE_SHORT_NAME: return writer.write_string(profile.short_name);
    case CL_DEVICE_NAME: return writer.write_string(profile.name);
    case CL_DEVICE_VENDOR: return writer.write_string(profile.vendor);
    case CL_DEVICE_VERSION: return writer.write_string(profile.version);
    case CL_DRIVER_VERSION: return writer.write_string(profile.driver);
    case CL_DEVICE_PROFILE: return writer.write_string("FULL_PROFILE");
    case CL_DEVICE_PLATFORM: return writer.write_value<cl_platform_id>(get_platform());
    case CL_DEVICE_EXTENSIONS: return writer.write_string(profile.extensions);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return write_name_versions(writer, profile.extensions);
    case CL_DEVICE_OPENCL_C_FEATURES:
      return write_name_versions(writer, get_language_features(profile));
    case CL_DEVICE_OPENCL_C_VERSION: return writer.write_string(profile.language);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return writer.write_array<cl_name_version>({{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                                  {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                                  {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                                  {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}});
    case CL_DEVICE_BUILT_IN_KERNELS:
    case CL_DEVICE_IL_VERSION: return writer.write_string("");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
    case CL_DEVICE_ILS_WITH_VERSION: return write_name_versions(writer, "");
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
      return writer.write_string("v0000-01-01-00");  // none
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return writer.write_value<Size3>(profile.max_item_sizes);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL: {
      require_condition(profile.has_extension("cl_intel_required_subgroup_size"), CL_INVALID_VALUE);
      std::vector<std::size_t> sizes = profile.sub_group_sizes;
      std::ranges::sort(sizes);
      return writer.write_array(sizes);
    }
    case CL_DEVICE_BOARD_NAME_AMD:
      require_condition(profile.has_extension("cl_amd_device_attribute_query"), CL_INVALID_VALUE);
      return writer.write_string("AMD Instinct MI100");
    default: return write_integer_property(writer, profile, name);
  }
}

}  // namespace

cl_platform_id get_platform() {
  return &get_singleton<PlatformState>().handle;
}

std::vector<cl_device_id> get_devices_of_type(cl_device_type type) {
  std::vector<cl_device_id> matching_devices;
  for (_cl_device_id& device : get_singleton<PlatformState>().devices) {
    if ((type & CL_DEVICE_TYPE_GPU) != 0 ||
        ((type & CL_DEVICE_TYPE_DEFAULT) != 0 && matching_devices.empty())) {
      matching_devices.push_back(&device);
    }
  }
  return matching_devices;
}

void register_platform_calls(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = kEntryPoint<get_platforms>;
  table.clGetPlatformInfo = kQueryEntryPoint<get_platform_info>;
  table.clGetDeviceIDs = kEntryPoint<get_devices>;
  table.clGetDeviceInfo = kQueryEntryPoint<get_device_info>;
  // A root device has no reference count.
  table.clRetainDevice = table.clReleaseDevice = kEntryPoint<check_handle<_cl_device_id>>;
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
  table.clUnloadPlatformCompiler = [](cl_platform_id) { return CL_SUCCESS; };
}

}  // namespace clstrict

_cl_device_id& _cl_device_id::resolve_handle(cl_device_id handle) {
  clstrict::require_condition(
      std::ranges::count(clstrict::get_devices_of_type(CL_DEVICE_TYPE_ALL), handle) > 0,
      CL_INVALID_DEVICE);
  return *handle;
}
