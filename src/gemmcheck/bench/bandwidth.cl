// Reads a buffer once. Each work-group reads a contiguous range, LOAD_COUNT vectors per work-item.
__kernel void read_buffer(__global uint4* buffer) {
  __global uint4* first =
      buffer + get_group_id(0) * get_local_size(0) * LOAD_COUNT + get_local_id(0);
  uint4 bits = 0;
#pragma unroll 8
  for (int i = 0; i < LOAD_COUNT; ++i) {
    bits |= first[i * get_local_size(0)];
  }
  // Never true, since the host fills the buffer with ones. It keeps the loads from being removed.
  if (all(bits == (uint4)0)) {
    *first = 1;
  }
}
