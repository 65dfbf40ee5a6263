"""A host function in PyOpenCL: gemmcheck run --impl python:kernels.py:matmul"""

import functools
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from numpy.typing import NDArray

TILE = 8
SOURCE = """
kernel void matmul(global const float* a, global const float* b, global float* c,
                   uint m, uint n, uint k) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const size_t x = get_local_id(0), y = get_local_id(1);
  const size_t j = get_global_id(0), i = get_global_id(1);
  float sum = 0;
  for (size_t p = 0; p < k; p += TILE) {
    a_tile[y][x] = i < m && p + x < k ? a[i * k + p + x] : 0;
    b_tile[y][x] = j < n && p + y < k ? b[(p + y) * n + j] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int q = 0; q < TILE; ++q) sum += a_tile[y][q] * b_tile[q][x];
    barrier(CLK_LOCAL_MEM_FENCE);  // before the tiles are overwritten
  }
  if (i < m && j < n) c[i * n + j] = sum;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


@functools.cache
def build_kernel(source: str) -> cl.Kernel:
    return cl.Kernel(cl.Program(context, source).build([f"-DTILE={TILE}"]), "matmul")


def round_up(size: int) -> int:
    return (size + TILE - 1) // TILE * TILE


def matmul(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    (m, k), n = a.shape, b.shape[1]
    arrays = [cl_array.to_device(queue, a), cl_array.to_device(queue, b)]
    c = cl_array.empty(queue, (m, n), np.float32)
    arguments: list[Any] = [x.data for x in (*arrays, c)] + [np.uint32(size) for size in (m, n, k)]
    build_kernel(SOURCE)(queue, (round_up(n), round_up(m)), (TILE, TILE), *arguments)
    return c.get()
