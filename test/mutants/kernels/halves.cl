// C = A B for half weights A, with k contiguous in both. Eight work-items share the terms of one
// element, by vectors where a row is long and aligned, and add their sums as a tree.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__kernel void hgemm(int k, __global const half* a, int lda, __global const float* b, int ldb,
                    __global float* c, int ldc) {
  __local float parts[8];
  const int lane = get_local_id(0), row = get_group_id(1), column = get_group_id(2);
  a += row * lda;
  b += column * ldb;
  const int vectors = k >= 128 && lda % 4 == 0 && ldb % 4 == 0 ? k / 4 : 0;
  float sum = 0;
  for (int v = lane; v < vectors; v += 8) {
    sum += dot(convert_float4(((__global const half4*)a)[v]), ((__global const float4*)b)[v]);
  }
  for (int p = 4 * vectors + lane; p < k; p += 8) {
    sum += a[p] * b[p];
  }
  parts[lane] = sum;
  for (int width = 4; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < width) {
      parts[lane] += parts[lane + width];
    }
  }
  if (lane == 0) {
    c[column * ldc + row] = parts[0];
  }
}
