// The scores of grouped-query attention: C = A^T B for each head of each sequence. A holds the
// keys, and `share` query heads use one key head. `share2` sequences have one prompt, and
// so the same keys. Each work-item computes ROWS rows of one column.
__kernel void scores(__global const float* keys, int4 of_keys, __global const float* queries,
                     int4 of_queries, __global float* c, int4 of_c, int m, int k, int heads,
                     int share, int share2) {
  // Each int4 is an offset, and the strides of a line, a head and a sequence.
  const int column = get_global_id(1);
  const long head = get_global_id(2) % heads, sequence = get_global_id(2) / heads;
  keys += of_keys.x + head / share * of_keys.z + sequence / share2 * of_keys.w;
  queries += of_queries.x + column * of_queries.y + head * of_queries.z + sequence * of_queries.w;
  c += of_c.x + column * of_c.y + head * of_c.z + sequence * of_c.w;
  const int first = get_global_id(0) * ROWS;
  for (int row = first; row < min(first + ROWS, m); ++row) {
    float sum = 0;
    for (int i = 0; i < k; ++i) {
      sum += keys[row * of_keys.y + i] * queries[i];
    }
    c[row] = sum;
  }
}
