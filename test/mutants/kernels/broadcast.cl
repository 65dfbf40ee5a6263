// C = A B. Each lane of a sub-group loads one element of B's column, and broadcasts it to the
// others. Sub-groups may have any size up to 64.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

__kernel void sgemm(int m, int k, __global const float* a, int lda, __global const float* b,
                    int ldb, __global float* c, int ldc) {
  const int row = get_global_id(0), column = get_group_id(1);
  const int lane = get_sub_group_local_id(), lane_count = get_sub_group_size();
  float sum = 0;
  for (int start = 0; start < k; start += lane_count) {
    const float b_value = b[column * ldb + min(start + lane, k - 1)];
    for (int p = 0; p < min(lane_count, k - start); ++p) {
      sum += a[(start + p) * lda + min(row, m - 1)] * sub_group_broadcast(b_value, p);
    }
  }
  if (row < m) {
    c[column * ldc + row] = sum;
  }
}
