// C = alpha A B + beta C, column-major, for any size. The tiles hold zeros beyond the matrices.
__kernel void sgemm(int m, int n, int k, float alpha, __global const float* a, int lda,
                    __global const float* b, int ldb, float beta, __global float* c, int ldc) {
  __local float a_tile[TILE][TILE];
  __local float b_tile[TILE][TILE + 1];
  const int row = get_global_id(0), column = get_global_id(1);
  const int i = get_local_id(0), j = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < k && alpha != 0; start += TILE) {
    a_tile[j][i] = row < m && start + j < k ? a[(start + j) * lda + row] : 0;
    b_tile[j][i] = column < n && start + i < k ? b[column * ldb + start + i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int p = 0; p < TILE; ++p) {
      sum += a_tile[p][i] * b_tile[j][p];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row >= m || column >= n) {
    return;
  }
  c += column * ldc + row;
  *c = beta == 0 ? alpha * sum : alpha * sum + beta * *c;
}
