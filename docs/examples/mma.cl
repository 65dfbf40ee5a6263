// C = A B^T on NVIDIA's matrix units, from sm_80. A and B are row-major halves, and C is floats.
// A work-group of two warps computes 32 x 32 elements of C, and double-buffers its k-tiles.
#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))

// Each work-item starts a copy of 8 halves. Those outside the matrix are filled with zeros.
void copy_tile_async(__local ushort tile[][16], __global const ushort* matrix, int row_count, int k,
                     int first_row, int start) {
  const int row = get_local_id(0) / 2, column = get_local_id(0) % 2 * 8;
  const bool is_inside = first_row + row < row_count && start + column < k;
  __global const ushort* source =
      is_inside ? &matrix[(first_row + row) * k + start + column] : matrix;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(LOCAL_ADDRESS(&tile[row][column])), "l"(source), "r"(is_inside ? 16 : 0)
               : "memory");
}

__kernel void hgemm(int m, int n, int k, __global const ushort* a, __global const ushort* b,
                    __global float* c) {
  __local ushort a_tiles[2][32][16] __attribute__((aligned(16)));
  __local ushort b_tiles[2][32][16] __attribute__((aligned(16)));
  const int warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
  const int first_row = get_group_id(0) * 32, first_column = get_group_id(1) * 32;

  float sums[4][4] = {{0}};
  copy_tile_async(a_tiles[0], a, m, k, first_row, 0);
  copy_tile_async(b_tiles[0], b, n, k, first_column, 0);
  for (int start = 0, stage = 0; start < k; start += 16, stage ^= 1) {
    asm volatile("cp.async.wait_all;" : : : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    copy_tile_async(a_tiles[stage ^ 1], a, m, k, first_row, start + 16);
    copy_tile_async(b_tiles[stage ^ 1], b, n, k, first_column, start + 16);

    uint a0, a1, a2, a3, b0, b1;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a0), "=r"(a1), "=r"(a2), "=r"(a3)
                 : "r"(LOCAL_ADDRESS(&a_tiles[stage][warp * 16 + lane % 16][lane / 16 * 8]))
                 : "memory");
    for (int j = 0; j < 4; ++j) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                   : "=r"(b0), "=r"(b1)
                   : "r"(LOCAL_ADDRESS(&b_tiles[stage][j * 8 + lane % 8][lane / 8 % 2 * 8]))
                   : "memory");
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
          : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
    }
  }

  for (int j = 0; j < 4; ++j) {
    for (int i = 0; i < 4; ++i) {
      const int row = first_row + warp * 16 + lane / 4 + i / 2 * 8;
      const int column = first_column + j * 8 + lane % 4 * 2 + i % 2;
      if (row < m && column < n) {
        c[row * n + column] = sums[j][i];
      }
    }
  }
}
