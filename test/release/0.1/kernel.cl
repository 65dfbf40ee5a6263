// Takes every argument that a description of release 0.1 can name. Each work-item computes ROWS
// rows of one column of C.
#define AT(x, row, column, transposed) \
  x[off##x + (layout == (transposed) ? (column)*ld##x + (row) : (row)*ld##x + (column))]

kernel void gemm(long layout, long transa, long transb, long m, long n, long k, float alpha,
                 global const float* a, long offa, long lda, global const float* b, long offb,
                 long ldb, float beta, global float* c, long offc, long ldc, local float* spare) {
  const long column = get_global_id(0), first = get_global_id(1) * ROWS;
  for (long row = first; row < min(first + ROWS, m) && column < n; ++row) {
    float sum = 0;
    for (long p = 0; p < k && alpha != 0; ++p) {
      sum += AT(a, row, p, transa != 0) * AT(b, p, column, transb != 0);
    }
    AT(c, row, column, 0) = alpha * sum + (beta == 0 ? 0 : beta * AT(c, row, column, 0));
  }
}
