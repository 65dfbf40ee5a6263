// C = A B, column-major, with m, n and k multiples of TILE. Each work-group stages one tile of A
// and one of B in local memory at a time.
__kernel void sgemm(int m, int n, int k, __global const float* a, __global const float* b,
                    __global float* c) {
  __local float a_tile[TILE][TILE];
  __local float b_tile[TILE][TILE];
  const int row = get_global_id(0), column = get_global_id(1);
  const int i = get_local_id(0), j = get_local_id(1);

  float sum = 0;
  for (int start = 0; start < k; start += TILE) {
    a_tile[j][i] = a[(start + j) * m + row];
    b_tile[j][i] = b[column * k + start + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int p = 0; p < TILE; ++p) {
      sum += a_tile[p][i] * b_tile[j][p];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[column * m + row] = sum;
}
