// A mixture-of-experts layer. Each token has `slots` products, and a router has chosen the expert
// of each. A work-item computes one element of C = A^T B, where A is that expert's weights.
__kernel void multiply_experts(__global const float* weights, int lda, long expert_stride,
                               __global const int* ids, __global const float* inputs,
                               long2 input_strides, __global float* c, int m, int n, int k,
                               int slots) {
  const int row = get_global_id(0), column = get_global_id(1), product = get_global_id(2);
  const int slot = product % slots, token = product / slots;
  const int expert = ids[slot + token * slots];
  weights += expert * expert_stride + row * lda;
  inputs += slot * input_strides.x + token * input_strides.y + column * k;
  float sum = 0;
  for (int i = 0; i < k; ++i) {
    sum += weights[i] * inputs[i];
  }
  c[((long)product * n + column) * m + row] = sum;
}
