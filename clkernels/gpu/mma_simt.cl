// The instruction layer for any GPU: scalar multiply-adds, as an outer product per k index.
//
//                          <--------- TILE_N --------->
//                        ^ +--+--+--+--+--+--+--+--+
//                 TILE_K | |  |##|  |  |  |##|  |  |   a k-tile of op(B)
//                        v +--+--+--+--+--+--+--+--+
//            <- TILE_K ->
//          ^ +---------+   +-----------------------+
//          | |#########|   |   ##          ##      |   ## is one work-item's accumulators: a vector
//   TILE_M | |         |   |                       |   of rows in every THREADS_M, and a vector of
//          | |#########|   |   ##          ##      |   columns in every THREADS_N
//          v +---------+   +-----------------------+
//        a k-tile of op(A)        a tile of C
//
// In local memory a k-tile is MN-major and has the accumulator type, so each element is converted
// once. One vector of padding follows each k index. With 16-byte vectors and TILE_K = 8, it puts
// the transposing stores of a K-major operand in different banks.
//
// The host defines THREADS_M and THREADS_N, the work-items of a group along m and n.

#define MMA_K 1
#define ACCUMULATOR_VECTORS (TILE_M / THREADS_M / VECTOR_ELEMENTS)
#define ACCUMULATOR_COLUMNS (TILE_N / THREADS_N)
#define B_VECTORS (ACCUMULATOR_COLUMNS / VECTOR_ELEMENTS)

typedef Vector LocalVector;
#define LOCAL_PITCH(tile_mn) ((tile_mn) / VECTOR_ELEMENTS + 1)
#define LOCAL_TILE_SIZE(tile_mn) (TILE_K * LOCAL_PITCH(tile_mn))

typedef struct {
  Vector a[ACCUMULATOR_VECTORS], b[B_VECTORS];
} Fragments;

// The work-item's (m, n) index. 32 consecutive work-items form an 8 x 4 block of 2 x 2 quads:
// NVIDIA's local memory serves 16-byte loads at twice the rate if pairs in a quad share an address.
INLINE uint2 get_thread_index(void) {
  const uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
  const uint warps_m = THREADS_M / 8;
  return (uint2)(warp % warps_m * 8 + lane / 4 % 4 * 2 + lane % 2,
                 warp / warps_m * 4 + lane / 16 * 2 + lane / 2 % 2);
}

INLINE void store_local_access(const TileIterator* iterator, TileCoordinate coordinate,
                               Access access, __local LocalVector* tile) {
  const VectorLanes value = {conjugate_if(iterator->conjugated, widen_vector(access))};
  const int pitch = LOCAL_PITCH(iterator->tile_mn) * VECTOR_ELEMENTS;
  __local ElementAccumulator* dst =
      (__local ElementAccumulator*)tile + (coordinate.k * pitch + coordinate.mn);
  if (iterator->is_k_major) {
#pragma unroll
    for (int i = 0; i < VECTOR_ELEMENTS; ++i) {
      dst[i * pitch] = value.elements[i];
    }
  } else {
    *(__local Vector*)dst = value.vector;
  }
}

INLINE void load_fragments(const __local LocalVector* a_tile, const __local LocalVector* b_tile,
                           const TileIterator* a_iterator, const TileIterator* b_iterator, int k,
                           Fragments* fragments) {
  const __local Vector* a = a_tile + get_thread_index().x + k * LOCAL_PITCH(TILE_M);
  const __local Vector* b = b_tile + get_thread_index().y + k * LOCAL_PITCH(TILE_N);
#pragma unroll
  for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
    fragments->a[i] = a[i * THREADS_M];
  }
#pragma unroll
  for (int j = 0; j < B_VECTORS; ++j) {
    fragments->b[j] = b[j * THREADS_N];
  }
}

INLINE void multiply_accumulate(const Fragments* fragments,
                                Vector accumulators[][ACCUMULATOR_VECTORS]) {
#pragma unroll
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
    const VectorLanes b = {fragments->b[j / VECTOR_ELEMENTS]};
#pragma unroll
    for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
      accumulators[j][i] =
          multiply_add_vector(fragments->a[i], b.elements[j % VECTOR_ELEMENTS], accumulators[j][i]);
    }
  }
}

// They are already vectors of consecutive rows.
INLINE void arrange_accumulators(Vector accumulators[][ACCUMULATOR_VECTORS]) {}

INLINE int2 get_thread_coordinate(void) {
  return as_int2(get_thread_index() * VECTOR_ELEMENTS);
}

INLINE int2 get_accumulator_coordinate(int j, int i) {
  return (int2)(i * THREADS_M * VECTOR_ELEMENTS,
                j / VECTOR_ELEMENTS * THREADS_N * VECTOR_ELEMENTS + j % VECTOR_ELEMENTS);
}
