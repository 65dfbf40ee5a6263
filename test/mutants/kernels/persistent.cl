// C = A B in a persistent kernel: a fixed number of work-groups loop over the 8 x 8 tiles of C.
// A tile is computed transposed, and stored through local memory.
#define TILE 8

__kernel void sgemm(int m, int n, int k, int tile_count_m, int tile_count, __global const float* a,
                    int lda, __global const float* b, int ldb, __global float* c, int ldc) {
  __local float c_tile[TILE][TILE];
  const int x = get_local_id(0), y = get_local_id(1);
  for (int tile = get_group_id(0); tile < tile_count; tile += get_num_groups(0)) {
    const int row = tile % tile_count_m * TILE, column = tile / tile_count_m * TILE;
    float sum = 0;
    for (int p = 0; p < k; ++p) {
      sum += a[p * lda + min(row + y, m - 1)] * b[min(column + x, n - 1) * ldb + p];
    }
    c_tile[x][y] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row + x < m && column + y < n) {
      c[(column + y) * ldc + row + x] = c_tile[y][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
