// Is prepended to every program, and declares the built-ins that clang does not. The macros of the
// device's extensions are already defined.

// For the instrumenter's type_alignments.cpp. aligned(1) changes no layout, but makes clang write a
// record's alignment to the debugging information, which otherwise does not show `packed`.
#define struct struct __attribute__((aligned(1)))
#define union union __attribute__((aligned(1)))
// Distinguishes a copy of bytes from the assignment of a struct, which requires its alignment.
#define __builtin_memcpy __builtin_memmove

#ifdef cl_khr_integer_dot_product
#define __opencl_c_integer_dot_product_input_4x8bit 1
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1
#endif

// clang declares the functions of sub-groups only from OpenCL C 2.0. Some drivers declare them for
// 1.2 too, and shipped kernels rely on that.
#if defined(cl_khr_subgroups) && !defined(__opencl_subgroup_builtins)
#define __opencl_subgroup_builtins 1
#endif

// For Arm's build option. The instrumenter looks for this variable, so a binary keeps the option.
#ifdef CLSTRICT_ALLOW_NON_UNIFORM_GROUPS
__constant char clstrict_allows_non_uniform_groups = 1;
#endif

#define CLSTRICT_CONVERGENT_OVERLOAD __attribute__((overloadable, convergent))
#define CLSTRICT_FOR_EACH_WIDTH(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8) F(T##16)
#define CLSTRICT_FOR_EACH_SIGN(F, T) F(T) F(u##T)

#ifdef cl_qcom_reqd_sub_group_size
// clang would drop Qualcomm's attribute. It keeps a section name, so the instrumenter reads the
// size from there.
#define qcom_reqd_sub_group_size(wave) section(wave)
#endif

#ifdef cl_qcom_subgroup_shuffle
#define CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM 0
#define CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM 4
#define CLK_SUB_GROUP_SHUFFLE_WIDTH_W8_QCOM 8
#define CLSTRICT_DECLARE_QCOM_SHUFFLES(T)                                            \
  CLSTRICT_CONVERGENT_OVERLOAD T qcom_sub_group_shuffle_xor(T, uint, uint, T);       \
  CLSTRICT_CONVERGENT_OVERLOAD T qcom_sub_group_shuffle_up(T, uint, uint, T);        \
  CLSTRICT_CONVERGENT_OVERLOAD T qcom_sub_group_shuffle_down(T, uint, uint, T);      \
  CLSTRICT_CONVERGENT_OVERLOAD T qcom_sub_group_shuffle_rotate_up(T, uint, uint, T); \
  CLSTRICT_CONVERGENT_OVERLOAD T qcom_sub_group_shuffle_rotate_down(T, uint, uint, T);
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_QCOM_SHUFFLES, char)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_QCOM_SHUFFLES, short)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_QCOM_SHUFFLES, int)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_QCOM_SHUFFLES, long)
CLSTRICT_DECLARE_QCOM_SHUFFLES(float)

// Qualcomm's newer compilers broadcast vectors, though no extension says so. These declarations
// hide clang's.
#define CLSTRICT_DECLARE_BROADCAST(T) CLSTRICT_CONVERGENT_OVERLOAD T sub_group_broadcast(T, uint);
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_BROADCAST, int)
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_BROADCAST, uint)
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_BROADCAST, float)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_BROADCAST, long)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CLSTRICT_DECLARE_QCOM_SHUFFLES(half)
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_BROADCAST, half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

// Every profile with cl_intel_subgroups also has its extensions for char, short, long and local
// memory.
#ifdef cl_intel_subgroups
#define CLSTRICT_DECLARE_SHUFFLES(T)                                       \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_shuffle(T, uint);         \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_shuffle_down(T, T, uint); \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_shuffle_up(T, T, uint);   \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_shuffle_xor(T, uint);
#define CLSTRICT_DECLARE_BROADCAST(T) \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_broadcast(T, uint);
#define CLSTRICT_DECLARE_SCANS(T, name)                                    \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_reduce_##name(T);         \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_scan_inclusive_##name(T); \
  CLSTRICT_CONVERGENT_OVERLOAD T intel_sub_group_scan_exclusive_##name(T);
#define CLSTRICT_DECLARE_NARROW_COLLECTIVES(T)           \
  CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_SHUFFLES, T)  \
  CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_BROADCAST, T) \
  CLSTRICT_DECLARE_SCANS(T, add) CLSTRICT_DECLARE_SCANS(T, min) CLSTRICT_DECLARE_SCANS(T, max)

#ifdef __opencl_c_read_write_images
#define CLSTRICT_IF_READ_WRITE_IMAGES(declaration) declaration
#else
#define CLSTRICT_IF_READ_WRITE_IMAGES(declaration)
#endif
#ifdef cl_intel_subgroup_buffer_prefetch
#define CLSTRICT_IF_BUFFER_PREFETCH(declaration) declaration
#else
#define CLSTRICT_IF_BUFFER_PREFETCH(declaration)
#endif
#define CLSTRICT_DECLARE_BLOCK_ACCESS(T, V, name)                                                 \
  CLSTRICT_CONVERGENT_OVERLOAD V intel_sub_group_block_read##name(const __global T*);             \
  CLSTRICT_CONVERGENT_OVERLOAD V intel_sub_group_block_read##name(const __local T*);              \
  CLSTRICT_CONVERGENT_OVERLOAD V intel_sub_group_block_read##name(__read_only image2d_t, int2);   \
  CLSTRICT_CONVERGENT_OVERLOAD void intel_sub_group_block_write##name(__global T*, V);            \
  CLSTRICT_CONVERGENT_OVERLOAD void intel_sub_group_block_write##name(__local T*, V);             \
  CLSTRICT_CONVERGENT_OVERLOAD void intel_sub_group_block_write##name(__write_only image2d_t,     \
                                                                      int2, V);                   \
  CLSTRICT_IF_READ_WRITE_IMAGES(                                                                  \
      CLSTRICT_CONVERGENT_OVERLOAD V intel_sub_group_block_read##name(__read_write image2d_t,     \
                                                                      int2);                      \
      CLSTRICT_CONVERGENT_OVERLOAD void intel_sub_group_block_write##name(__read_write image2d_t, \
                                                                          int2, V);)              \
  CLSTRICT_IF_BUFFER_PREFETCH(                                                                    \
      CLSTRICT_CONVERGENT_OVERLOAD void intel_sub_group_block_prefetch##name(const __global T*);)
#define CLSTRICT_DECLARE_BLOCK_ACCESSES(T, suffix)  \
  CLSTRICT_DECLARE_BLOCK_ACCESS(T, T, suffix)       \
  CLSTRICT_DECLARE_BLOCK_ACCESS(T, T##2, suffix##2) \
  CLSTRICT_DECLARE_BLOCK_ACCESS(T, T##4, suffix##4) \
  CLSTRICT_DECLARE_BLOCK_ACCESS(T, T##8, suffix##8)

CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_SHUFFLES, float)
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_SHUFFLES, int)
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_SHUFFLES, uint)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_NARROW_COLLECTIVES, char)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_NARROW_COLLECTIVES, short)
CLSTRICT_FOR_EACH_SIGN(CLSTRICT_DECLARE_SHUFFLES, long)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CLSTRICT_DECLARE_SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#if defined(cl_khr_fp64) && __OPENCL_C_VERSION__ >= CL_VERSION_1_2
CLSTRICT_DECLARE_SHUFFLES(double)
#endif
CLSTRICT_DECLARE_BLOCK_ACCESSES(uint, )
CLSTRICT_DECLARE_BLOCK_ACCESSES(uint, _ui)
CLSTRICT_DECLARE_BLOCK_ACCESSES(ushort, _us)
CLSTRICT_DECLARE_BLOCK_ACCESS(ushort, ushort16, _us16)
CLSTRICT_DECLARE_BLOCK_ACCESSES(uchar, _uc)
CLSTRICT_DECLARE_BLOCK_ACCESS(uchar, uchar16, _uc16)
CLSTRICT_DECLARE_BLOCK_ACCESSES(ulong, _ul)
CLSTRICT_DECLARE_BLOCK_ACCESS(ulong, ulong16, _ul16)
#endif

#ifdef cl_intel_bfloat16_conversions
#define CLSTRICT_DECLARE_BFLOAT16_CONVERSIONS(n)                                              \
  __attribute__((overloadable)) ushort##n intel_convert_bfloat16##n##_as_ushort##n(float##n); \
  __attribute__((overloadable)) float##n intel_convert_as_bfloat16##n##_float##n(ushort##n);
CLSTRICT_FOR_EACH_WIDTH(CLSTRICT_DECLARE_BFLOAT16_CONVERSIONS, )
#endif
