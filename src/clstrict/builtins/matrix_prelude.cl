// Declares Intel's matrix and 2D block functions. instructions/intel_functions.cpp implements them.

#define CLSTRICT_VENDOR_FUNCTION __attribute__((overloadable, convergent))

#ifdef cl_intel_subgroup_matrix_multiply_accumulate
// A has one component for each row: an int in sub-groups of 8, and a short in sub-groups of 16.
#define CLSTRICT_DECLARE_MAD(name, A, B, C)                            \
  CLSTRICT_VENDOR_FUNCTION C intel_sub_group_##name(A, B, C);          \
  CLSTRICT_VENDOR_FUNCTION C##2 intel_sub_group_##name(A##2, B, C##2); \
  CLSTRICT_VENDOR_FUNCTION C##4 intel_sub_group_##name(A##4, B, C##4); \
  CLSTRICT_VENDOR_FUNCTION C##8 intel_sub_group_##name(A##8, B, C##8);
#define CLSTRICT_DECLARE_INTEGER_MADS(bits, k, S, U)                      \
  CLSTRICT_DECLARE_MAD(i##bits##_i##bits##_matrix_mad_##k, S, int8, int)  \
  CLSTRICT_DECLARE_MAD(i##bits##_u##bits##_matrix_mad_##k, S, uint8, int) \
  CLSTRICT_DECLARE_MAD(u##bits##_i##bits##_matrix_mad_##k, U, int8, int)  \
  CLSTRICT_DECLARE_MAD(u##bits##_u##bits##_matrix_mad_##k, U, uint8, int)
#define CLSTRICT_DECLARE_MADS(S, U)                            \
  CLSTRICT_DECLARE_INTEGER_MADS(8, k32, S, U)                  \
  CLSTRICT_DECLARE_INTEGER_MADS(4, k64, S, U)                  \
  CLSTRICT_DECLARE_MAD(f16_f16_matrix_mad_k16, S, int8, float) \
  CLSTRICT_DECLARE_MAD(bf16_bf16_matrix_mad_k16, S, int8, float)
#if CLSTRICT_MATRIX_SUB_GROUP_SIZE == 8
CLSTRICT_DECLARE_MADS(int, uint)
#else
CLSTRICT_DECLARE_MADS(short, ushort)
// These have 16-bit accumulators. A kernel that calls one is reported as not checked.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CLSTRICT_DECLARE_MAD(f16_f16_matrix_mad_k16, short, int8, half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
CLSTRICT_DECLARE_MAD(bf16_bf16_matrix_mad_k16, short, int8, short)
#endif
#endif

#ifdef cl_intel_subgroup_matrix_multiply_accumulate_tf32
CLSTRICT_VENDOR_FUNCTION float intel_sub_group_tf32_tf32_matrix_mad_k8(float, float8, float);
CLSTRICT_VENDOR_FUNCTION float2 intel_sub_group_tf32_tf32_matrix_mad_k8(float, float8, float2);
CLSTRICT_VENDOR_FUNCTION float4 intel_sub_group_tf32_tf32_matrix_mad_k8(float2, float8, float4);
CLSTRICT_VENDOR_FUNCTION float8 intel_sub_group_tf32_tf32_matrix_mad_k8(float4, float8, float8);
#define CLSTRICT_DECLARE_TF32_CONVERSION(n) \
  __attribute__((overloadable)) float##n intel_convert_tfloat32##n##_as_float##n(float##n);
CLSTRICT_DECLARE_TF32_CONVERSION()
CLSTRICT_DECLARE_TF32_CONVERSION(2)
CLSTRICT_DECLARE_TF32_CONVERSION(3)
CLSTRICT_DECLARE_TF32_CONVERSION(4)
CLSTRICT_DECLARE_TF32_CONVERSION(8)
CLSTRICT_DECLARE_TF32_CONVERSION(16)
#endif

#ifdef cl_intel_subgroup_2d_block_io
// `name` ends with the bits of an element, and `columns` has the width and the number of blocks.
#define CLSTRICT_DECLARE_BLOCK(name, rows, columns, ...)                              \
  CLSTRICT_VENDOR_FUNCTION void intel_sub_group_2d_block_##name##_##rows##r##columns( \
      __global void*, int, int, int, __VA_ARGS__);
#define CLSTRICT_DECLARE_BLOCKS_1_TO_4(name, ...) \
  CLSTRICT_DECLARE_BLOCK(name, 1, __VA_ARGS__)    \
  CLSTRICT_DECLARE_BLOCK(name, 2, __VA_ARGS__) CLSTRICT_DECLARE_BLOCK(name, 4, __VA_ARGS__)
#define CLSTRICT_DECLARE_BLOCKS_16_TO_32(name, ...) \
  CLSTRICT_DECLARE_BLOCK(name, 16, __VA_ARGS__) CLSTRICT_DECLARE_BLOCK(name, 32, __VA_ARGS__)
#define CLSTRICT_DECLARE_BLOCKS_8_TO_32(name, ...) \
  CLSTRICT_DECLARE_BLOCK(name, 8, __VA_ARGS__) CLSTRICT_DECLARE_BLOCKS_16_TO_32(name, __VA_ARGS__)
#define CLSTRICT_DECLARE_BLOCK_READS(bits, columns, T)                      \
  CLSTRICT_DECLARE_BLOCKS_1_TO_4(read_##bits, columns, int2, __private T*)  \
  CLSTRICT_DECLARE_BLOCKS_8_TO_32(read_##bits, columns, int2, __private T*) \
  CLSTRICT_DECLARE_BLOCKS_1_TO_4(prefetch_##bits, columns, int2)            \
  CLSTRICT_DECLARE_BLOCKS_8_TO_32(prefetch_##bits, columns, int2)
#define CLSTRICT_DECLARE_BLOCK_WRITES(bits, columns, T)                     \
  CLSTRICT_DECLARE_BLOCKS_1_TO_4(write_##bits, columns, int2, __private T*) \
  CLSTRICT_DECLARE_BLOCK(write_##bits, 8, columns, int2, __private T*)

CLSTRICT_DECLARE_BLOCK_READS(8b, 32x1c, ushort)
CLSTRICT_DECLARE_BLOCK_READS(8b, 32x2c, ushort)
CLSTRICT_DECLARE_BLOCK_READS(16b, 16x1c, ushort)
CLSTRICT_DECLARE_BLOCK_READS(16b, 16x2c, ushort)
CLSTRICT_DECLARE_BLOCK_READS(32b, 8x1c, uint)
CLSTRICT_DECLARE_BLOCK_READS(32b, 8x2c, uint)
CLSTRICT_DECLARE_BLOCK_READS(32b, 16x1c, uint)
CLSTRICT_DECLARE_BLOCKS_8_TO_32(read_8b, 16x4c, int2, __private uchar*)
CLSTRICT_DECLARE_BLOCKS_8_TO_32(prefetch_8b, 16x4c, int2)
CLSTRICT_DECLARE_BLOCK(prefetch_8b, 32, 16x1c, int2)
CLSTRICT_DECLARE_BLOCK(prefetch_8b, 32, 16x2c, int2)
CLSTRICT_DECLARE_BLOCK(read_transform_8b, 32, 16x1c, int2, __private uint*)
CLSTRICT_DECLARE_BLOCK(read_transform_8b, 32, 16x2c, int2, __private uint*)
CLSTRICT_DECLARE_BLOCK(read_transform_8b, 32, 16x4c, int2, __private uint*)
CLSTRICT_DECLARE_BLOCKS_16_TO_32(read_transform_16b, 16x1c, int2, __private uint*)
CLSTRICT_DECLARE_BLOCKS_16_TO_32(read_transform_16b, 16x2c, int2, __private uint*)
CLSTRICT_DECLARE_BLOCKS_16_TO_32(read_transpose_32b, 8x1c, int2, __private uint*)
CLSTRICT_DECLARE_BLOCK_WRITES(8b, 16x1c, uchar)
CLSTRICT_DECLARE_BLOCK_WRITES(8b, 32x1c, ushort)
CLSTRICT_DECLARE_BLOCK_WRITES(16b, 16x1c, ushort)
CLSTRICT_DECLARE_BLOCK_WRITES(32b, 16x1c, uint)
#endif
