// C = A B. A work-group computes TILE rows of one column, and copies B's column to local memory
// asynchronously, one k-tile at a time.
#define TILE 16
#define NO_EVENT 0

__kernel void sgemm(int m, int k, __global const float* a, int lda, __global const float* b,
                    int ldb, __global float* c, int ldc) {
  __local float b_tile[TILE];
  const int row = get_global_id(0), column = get_group_id(1);
  float sum = 0;
  for (int start = 0; start < k; start += TILE) {
    const int count = min(TILE, k - start);
    event_t copy = async_work_group_copy(b_tile, b + column * ldb + start, count, NO_EVENT);
    wait_group_events(1, &copy);
    for (int p = 0; p < count; ++p) {
      sum += a[(start + p) * lda + min(row, m - 1)] * b_tile[p];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m) {
    c[column * ldc + row] = sum;
  }
}
