#include "profiles.hpp"

#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kGiB = kKiB * kKiB * kKiB;

constexpr const char* kInt64AtomicExtensions =
    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

// Every profile but NVIDIA's has these.
constexpr const char* kCommonExtensions = "cl_khr_fp16 cl_khr_image2d_from_buffer cl_khr_subgroups";

constexpr const char* kBallotExtensions =
    "cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot";

// The remaining Khronos extensions that the device implements.
constexpr const char* kShuffleAndIntegerExtensions =
    "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle "
    "cl_khr_subgroup_shuffle_relative "
    "cl_khr_subgroup_clustered_reduce cl_khr_extended_bit_ops cl_khr_integer_dot_product";

constexpr const char* kIntelSubGroupExtensions =
    "cl_intel_subgroups cl_intel_subgroups_short cl_intel_subgroups_char cl_intel_subgroups_long "
    "cl_intel_subgroup_local_block_io cl_intel_required_subgroup_size";

constexpr const char* kIntelMatrixExtensions =
    "cl_intel_bfloat16_conversions cl_intel_subgroup_matrix_multiply_accumulate";

std::string make_extension_list(std::initializer_list<const char*> extension_groups) {
  std::string extensions =
      "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
      "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
      "cl_khr_local_int32_extended_atomics";
  for (const char* group : extension_groups) {
    extensions += concat_strings({" ", group});
  }
  return extensions;
}

// Each profile is modelled on one GPU, though memory sizes vary between boards. A profile lists
// only those of the GPU's extensions that the device implements, so that a host selects no
// unsupported code path.
std::vector<GpuProfile> make_profiles() {
  return {
      {.short_name = "strict",
       .platform = "clstrict",
       .name = "Strict GPU",
       .vendor = "clstrict",
       .vendor_id = 0,
       .version = "OpenCL 3.0 clstrict",
       .driver = CLSTRICT_VERSION,
       .compute_units = 8,
       .sub_group_sizes = {32},
       .max_group_size = 256,
       .max_required_group_size = 256,
       .max_item_sizes = {256, 256, 64},
       .has_non_uniform_groups = false,
       .local_bytes = 32 * kKiB,
       .max_buffer_bytes = kGiB,
       .extensions = make_extension_list({kInt64AtomicExtensions, kCommonExtensions,
                                          kBallotExtensions, kShuffleAndIntegerExtensions,
                                          "cl_khr_subgroup_rotate cl_khr_fp64"})},
      {.short_name = "strict:adreno",
       .platform = "QUALCOMM Snapdragon(TM)",
       .name = "QUALCOMM Adreno(TM) 750",
       .vendor = "QUALCOMM",
       .vendor_id = 0x5143,
       .version = "OpenCL 3.0 Adreno(TM) 750",
       .language = "OpenCL C 3.0 Adreno(TM) 750",
       .driver = "OpenCL 3.0 QUALCOMM build: commit unknown Compiler E031.45.02.06",
       .compute_units = 6,
       .sub_group_sizes = {64, 128},
       .max_group_size = 1024,
       .max_required_group_size = 1024,
       .max_item_sizes = {1024, 1024, 1024},
       .local_bytes = 32 * kKiB,
       .max_buffer_bytes = kGiB,
       .image_pitch_alignment = 64,
       .extensions = make_extension_list(
           {kCommonExtensions,
            "cl_khr_integer_dot_product cl_qcom_reqd_sub_group_size cl_qcom_subgroup_shuffle"}),
       .vendor_builtin_prefixes = "qcom_"},
      {.short_name = "strict:mali",
       .platform = "ARM Platform",
       .name = "Mali-G610 MC6 r0p0",
       .vendor = "ARM",
       .vendor_id = 0xa8670000,
       .version = "OpenCL 3.0 v1.r32p1-01eac0",
       .language = "OpenCL C 3.0 v1.r32p1-01eac0",
       .driver = "3.0",
       .compute_units = 6,
       .sub_group_sizes = {16},
       .max_group_size = 1024,
       .max_required_group_size = 1024,
       .max_item_sizes = {1024, 1024, 1024},
       .local_bytes = 32 * kKiB,
       .max_buffer_bytes = 2 * kGiB,
       .max_constant_bytes = 2 * kGiB,
       .max_constant_arguments = 128,
       .image_pitch_alignment = 64,
       .max_image_extent = 65536,
       .max_image_buffer_pixels = 65536,
       .extensions = make_extension_list(
           {kInt64AtomicExtensions, kCommonExtensions, kBallotExtensions,
            "cl_arm_non_uniform_work_group_size cl_arm_integer_dot_product_int8 "
            "cl_arm_integer_dot_product_accumulate_int8 "
            "cl_arm_integer_dot_product_accumulate_saturate_int8"}),
       .vendor_builtin_prefixes = "arm_"},
      {.short_name = "strict:intel",
       .platform = "Intel(R) OpenCL Graphics",
       .name = "Intel(R) Iris(R) Xe Graphics",
       .vendor = "Intel(R) Corporation",
       .vendor_id = 0x8086,
       .version = "OpenCL 3.0 NEO",
       .driver = "24.39.31294.12",
       .compute_units = 96,
       .sub_group_sizes = {16, 8, 32},
       .max_group_size = 512,
       .max_required_group_size = 512,
       .max_item_sizes = {512, 512, 512},
       .local_bytes = 64 * kKiB,
       .max_buffer_bytes = 4 * kGiB - 8 * kKiB,
       .max_constant_bytes = 4 * kGiB - 8 * kKiB,
       .max_parameter_bytes = 2048,
       .image_pitch_alignment = 4,
       .extensions =
           make_extension_list({kInt64AtomicExtensions, kCommonExtensions, kBallotExtensions,
                                kShuffleAndIntegerExtensions, kIntelSubGroupExtensions}),
       .vendor_builtin_prefixes = "intel_sub_group_media_block_ intel_sub_group_avc_ intel_get_"},
      {.short_name = "strict:nvidia",
       .platform = "NVIDIA CUDA",
       .name = "NVIDIA GeForce RTX 3060",
       .vendor = "NVIDIA Corporation",
       .vendor_id = 0x10de,
       .version = "OpenCL 3.0 CUDA",
       .driver = "550.54.14",
       .compute_units = 28,
       .sub_group_sizes = {32},
       .max_group_size = 1024,
       .max_required_group_size = 1024,
       .max_item_sizes = {1024, 1024, 64},
       .has_non_uniform_groups = false,
       .local_bytes = 48 * kKiB,
       .max_buffer_bytes = 3 * kGiB,
       .max_constant_arguments = 9,
       .max_parameter_bytes = 4352,
       .buffer_alignment = 512,
       .image_pitch_alignment = 0,
       .max_image_extent = 32768,
       .max_image_buffer_pixels = std::size_t{1} << 28,
       .has_inline_ptx = true,
       .extensions = make_extension_list(
           {kInt64AtomicExtensions,
            "cl_khr_fp64 cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll"}),
       .unlisted_extensions = "cl_khr_fp16",
       .vendor_macros = "__NV_CL_C_VERSION=__OPENCL_C_VERSION__",
       .vendor_builtin_prefixes = "__nv_ __nvvm_",
       .has_opencl_c_2_features = false},
      {.short_name = "strict:amd",
       .platform = "AMD Accelerated Parallel Processing",
       .name = "gfx908",
       .vendor = "Advanced Micro Devices, Inc.",
       .vendor_id = 0x1002,
       .version = "OpenCL 2.0 ",
       .language = "OpenCL C 2.0 ",
       .driver = "3602.0 (HSA1.1,LC)",
       .compute_units = 120,
       .sub_group_sizes = {64},
       .max_group_size = 256,
       .max_required_group_size = 1024,
       .max_item_sizes = {1024, 1024, 1024},
       .max_global_size = UINT32_MAX,
       .local_bytes = 64 * kKiB,
       .max_buffer_bytes = 4 * kGiB,
       .max_constant_bytes = 4 * kGiB,
       .image_pitch_alignment = 256,
       .extensions = make_extension_list({kInt64AtomicExtensions, kCommonExtensions,
                                          "cl_khr_fp64 cl_amd_device_attribute_query"}),
       .vendor_macros = "__AMD__=1 __AMDGPU__=1 __AMDGCN__=1 __GFX9__=1 __gfx908__=1",
       .vendor_builtin_prefixes = "amd_ __builtin_amdgcn_"},
      {.short_name = "strict:arc",
       .platform = "Intel(R) OpenCL Graphics",
       .name = "Intel(R) Arc(TM) B580 Graphics",
       .vendor = "Intel(R) Corporation",
       .vendor_id = 0x8086,
       .version = "OpenCL 3.0 NEO",
       .driver = "25.18.33578.6",
       .compute_units = 160,
       .sub_group_sizes = {16, 32},
       .max_group_size = 1024,
       .max_required_group_size = 1024,
       .max_item_sizes = {1024, 1024, 1024},
       .local_bytes = 128 * kKiB,
       .max_buffer_bytes = 11883724 * kKiB,
       .max_constant_bytes = 11883724 * kKiB,
       .max_parameter_bytes = 2048,
       .image_pitch_alignment = 4,
       .extensions = make_extension_list(
           {kInt64AtomicExtensions, kCommonExtensions, kBallotExtensions,
            kShuffleAndIntegerExtensions, kIntelSubGroupExtensions, kIntelMatrixExtensions,
            ("cl_khr_fp64 cl_intel_subgroup_buffer_prefetch cl_intel_subgroup_2d_block_io "
             "cl_intel_subgroup_matrix_multiply_accumulate_tf32")}),
       .vendor_macros = "CLSTRICT_MATRIX_SUB_GROUP_SIZE=16",
       .vendor_builtin_prefixes = "intel_ __builtin_IB_"},
      {.short_name = "strict:arc-a",
       .platform = "Intel(R) OpenCL Graphics",
       .name = "Intel(R) Arc(TM) A770 Graphics",
       .vendor = "Intel(R) Corporation",
       .vendor_id = 0x8086,
       .version = "OpenCL 3.0 NEO",
       .driver = "24.39.31294.12",
       .compute_units = 512,
       .sub_group_sizes = {8, 16, 32},
       .max_group_size = 1024,
       .max_required_group_size = 1024,
       .max_item_sizes = {1024, 1024, 1024},
       .local_bytes = 64 * kKiB,
       .max_buffer_bytes = 4 * kGiB - 8 * kKiB,
       .max_constant_bytes = 4 * kGiB - 8 * kKiB,
       .max_parameter_bytes = 2048,
       .image_pitch_alignment = 4,
       .extensions = make_extension_list({kInt64AtomicExtensions, kCommonExtensions,
                                          kBallotExtensions, kShuffleAndIntegerExtensions,
                                          kIntelSubGroupExtensions, kIntelMatrixExtensions}),
       .vendor_macros = "CLSTRICT_MATRIX_SUB_GROUP_SIZE=8",
       .vendor_builtin_prefixes =
           "intel_sub_group_media_block_ intel_get_ __builtin_IB_ "
           "intel_sub_group_f16_f16_split_ intel_sub_group_bf16_bf16_split_"},
  };
}

}  // namespace

const std::vector<GpuProfile>& get_profiles() {
  static const auto* const instance = new std::vector<GpuProfile>(make_profiles());
  return *instance;
}

bool GpuProfile::has_extension(std::string_view extension) const {
  return has_word(extensions, extension);
}

unsigned GpuProfile::get_major_version() const {
  return parse_leading_integer(get_suffix_after(version, " "));
}

std::string get_language_features(const GpuProfile& profile, bool is_opencl_c_2) {
  const auto get_if_listed = [&](const char* extension, const char* features) {
    return profile.has_extension(extension) ? features : "";
  };
  return concat_strings(
      {"__opencl_c_int64 __opencl_c_images",
       profile.has_opencl_c_2_features || is_opencl_c_2
           ? " __opencl_c_read_write_images __opencl_c_generic_address_space "
             "__opencl_c_work_group_collective_functions __opencl_c_atomic_order_acq_rel "
             "__opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device "
             "__opencl_c_atomic_scope_all_devices __opencl_c_program_scope_global_variables"
           : "",
       // These only let a program build: their built-ins have no definitions.
       is_opencl_c_2 ? " __opencl_c_pipes __opencl_c_device_enqueue __opencl_c_3d_image_writes "
                       "cl_khr_3d_image_writes cl_khr_depth_images"
                     : "",
       get_if_listed("cl_khr_subgroups", " __opencl_c_subgroups"),
       get_if_listed("cl_khr_fp64", " __opencl_c_fp64"),
       get_if_listed("cl_khr_integer_dot_product",
                     " __opencl_c_integer_dot_product_input_4x8bit "
                     "__opencl_c_integer_dot_product_input_4x8bit_packed")});
}

}  // namespace clstrict
