// C = alpha op(A) B + beta C for a batch of row-major matrices. As in many vision libraries, lds
// and offsets count bytes.
#if TRANSPOSED
#define A(row, column) element(a, lda, column, row)
#else
#define A(row, column) element(a, lda, row, column)
#endif

typedef float real;

real element(__global const uchar* matrix, int ld, int row, int column) {
  return ((__global const real*)(matrix + row * ld))[column];
}

__kernel void sgemm(__global const uchar* a, ulong a_offset, int lda, int a_stride,
                    __global const real* b, __global real* c, int ldc, int3 sizes, real alpha,
                    real beta) {
  const int m = sizes.x, n = sizes.y, k = sizes.z;
  const int column = get_global_id(0), row = get_global_id(1), layer = get_global_id(2);
  if (column >= n) {
    return;
  }
  a += a_offset + (ulong)layer * a_stride;
  b += (ulong)layer * k * n;
  c += ((ulong)layer * m + row) * ldc + column;
  real sum = 0;
  for (int i = 0; i < k; i += 2) {
    sum += A(row, i) * b[i * n + column];
#ifdef ODD_K
    if (i + 1 == k) break;
#endif
    sum += A(row, i + 1) * b[(i + 1) * n + column];
  }
  *c = alpha * sum + beta * *c;
}
