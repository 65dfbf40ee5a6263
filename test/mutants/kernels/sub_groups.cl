// C = A B with k contiguous in both. A work-group of 64 shares the terms of two rows of one column.
// Each sub-group adds up its own terms. Sub-groups may have 16 work-items or more.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

__kernel void sgemm(int m, int k, __global const float* a, int lda, __global const float* b,
                    int ldb, __global float* c, int ldc) {
  __local float parts[2][4];
  const int item = get_local_id(0), row = 2 * get_group_id(1), column = get_group_id(2);
  for (int r = 0; r < 2 && row + r < m; ++r) {
    float sum = 0;
    for (int p = item; p < k; p += 64) {
      sum += a[(row + r) * lda + p] * b[column * ldb + p];
    }
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0) {
      parts[r][get_sub_group_id()] = sum;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 2 && row + item < m) {
    float total = 0;
    for (int part = 0; part < get_num_sub_groups(); ++part) {
      total += parts[item][part];
    }
    c[column * ldc + row + item] = total;
  }
}
