// C = A B on the matrix units of Intel's Arc B-series. A and B are row-major bfloat16, and C is
// floats. A sub-group computes 8 x 16 elements of C. A 2D block reads zeros outside its matrix, and
// writes nothing there, so partial tiles need no code.
__kernel __attribute__((intel_reqd_sub_group_size(16))) void bgemm(int m, int n, int k,
                                                                   __global ushort* a,
                                                                   __global ushort* b,
                                                                   __global float* c) {
  const int row = get_group_id(1) * 8, column = get_group_id(0) * 16;

  float8 sums = 0;
  for (int start = 0; start < k; start += 16) {
    short8 a_fragment;
    int8 b_fragment;
    intel_sub_group_2d_block_read_16b_8r16x1c(a, 2 * k, m, 2 * k, (int2)(start, row),
                                              (__private ushort*)&a_fragment);
    intel_sub_group_2d_block_read_transform_16b_16r16x1c(b, 2 * n, k, 2 * n, (int2)(column, start),
                                                         (__private uint*)&b_fragment);
    sums = intel_sub_group_bf16_bf16_matrix_mad_k16(a_fragment, b_fragment, sums);
  }
  intel_sub_group_2d_block_write_32b_8r16x1c(c, 4 * n, m, 4 * n, (int2)(column, row),
                                             (__private uint*)&sums);
}
