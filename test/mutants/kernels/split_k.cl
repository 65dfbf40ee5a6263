// C += A B by split-K: each work-group takes TILE_K elements of k, and adds its sums to C
// atomically.
#define TILE_K 48

void add_atomically(volatile __global int* bits, float addend) {
  int expected, observed = *bits;
  do {
    expected = observed;
    observed = atomic_cmpxchg(bits, expected, as_int(as_float(expected) + addend));
  } while (observed != expected);
}

__kernel void sgemm(int m, int k, __global const float* a, int lda, __global const float* b,
                    int ldb, __global float* c, int ldc) {
  const int row = get_global_id(0), column = get_global_id(1), start = get_group_id(2) * TILE_K;
  if (row >= m) {
    return;
  }
  float sum = 0;
  for (int p = start; p < min(start + TILE_K, k); ++p) {
    sum += a[p * lda + row] * b[column * ldb + p];
  }
  add_atomically((volatile __global int*)&c[column * ldc + row], sum);
}
