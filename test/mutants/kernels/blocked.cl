// C = A B, column-major, for any size. A work-item keeps 4 x 2 elements in registers. The tiles of
// A take turns, so that one barrier serves for a step of k.
__kernel void sgemm(int m, int n, int k, __global const float* a, int lda, __global const float* b,
                    int ldb, __global float* c, int ldc) {
  __local float4 a_tiles[2][4][8];
  const int i = get_local_id(0), j = get_local_id(1);
  const int row = 4 * get_global_id(0), column = 2 * get_global_id(1);
  float4 sums[2] = {(float4)(0), (float4)(0)};
  for (int start = 0, turn = 0; start < k; start += 4, turn = 1 - turn) {
    const int at = (start + j) * lda + row;
    if (start + j < k && row + 3 < m && at % 4 == 0) {
      a_tiles[turn][j][i] = *(__global const float4*)(a + at);
    } else {
      float four[4];
      for (int x = 0; x < 4; ++x) {
        four[x] = start + j < k && row + x < m ? a[at + x] : 0;
      }
      a_tiles[turn][j][i] = vload4(0, four);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = 0; y < 2 && column + y < n; ++y) {
      for (int p = 0; p < min(4, k - start); ++p) {
        sums[y] += a_tiles[turn][p][i] * b[(column + y) * ldb + start + p];
      }
    }
  }
  for (int y = 0; y < 2 && column + y < n; ++y) {
    __global float* to = c + (column + y) * ldc + row;
    if (row + 4 <= m) {
      vstore4(sums[y], 0, to);
    } else {
      for (int x = 0; row + x < m; ++x) {
        to[x] = ((float*)&sums[y])[x];
      }
    }
  }
}
