// The instruction layer for Intel's matrix units: DPAS in half and bfloat16, through
// cl_intel_subgroup_matrix_multiply_accumulate.
//
// A sub-group owns SUB_GROUP_M x SUB_GROUP_N of the tile. One instruction multiplies 8 x 16 of
// op(A) by 16 x SUB_GROUP_SIZE of op(B). Lane l holds column l of op(B) and of the result, and
// LANE_K consecutive columns of op(A).
//
// In local memory a lane's fragment is contiguous, so op(B) is K-major, and op(A) is MN-major in
// packs of LANE_K. An operand in the other order is transposed as it is stored.
//
// The host defines
//   SUB_GROUP_SIZE              the device's minimum, 8 or 16
//   SUB_GROUPS_M, SUB_GROUPS_N  the sub-groups of a work-group along m and n
//   VECTOR_WIDTH                8: Intel's compiler would copy narrower vectors for each
//   instruction

#define KERNEL_ATTRIBUTES __attribute__((intel_reqd_sub_group_size(SUB_GROUP_SIZE)))
#define SUB_GROUP_M (TILE_M / SUB_GROUPS_M)
#define SUB_GROUP_N (TILE_N / SUB_GROUPS_N)
#define MMA_K 16
#define LANE_K (MMA_K / SUB_GROUP_SIZE)
#define ACCUMULATOR_VECTORS (SUB_GROUP_M / VECTOR_ELEMENTS)
#define ACCUMULATOR_COLUMNS (SUB_GROUP_N / SUB_GROUP_SIZE)

#if IS_HALF
#define issue_dpas intel_sub_group_f16_f16_matrix_mad_k16
#else
#define issue_dpas intel_sub_group_bf16_bf16_matrix_mad_k16
#endif

typedef Access LocalVector;
// That of op(B), which has more padding than that of op(A).
#define LOCAL_TILE_SIZE(tile_mn) (((tile_mn) * (TILE_K + 9) + TILE_K * 8) / ACCESS_ELEMENTS)

typedef struct {
#if LANE_K == 1
  short8 a[ACCUMULATOR_VECTORS];
#else
  int8 a[ACCUMULATOR_VECTORS];
#endif
  int8 b[ACCUMULATOR_COLUMNS];
} Fragments;

// The index of element (mn, k) in a local k-tile. A vector of padding follows each line, for the
// loads, and another follows every 8 lines of op(B), for the transposing stores.
INLINE uint get_local_index(bool is_a, uint mn, uint k) {
  return is_a ? k / LANE_K * (TILE_M * LANE_K + 8) + mn * LANE_K + k % LANE_K
              : mn * (TILE_K + 8) + mn / 8 * 8 + k;
}

INLINE void store_local_access(const TileIterator* iterator, TileCoordinate coordinate,
                               Access access, __local LocalVector* tile) {
  const bool is_a = iterator->is_a, is_k_major = iterator->is_k_major;
  const uint first = get_local_index(is_a, coordinate.mn, coordinate.k);
  const AccessLanes lanes = {access};
  if (is_a ? !is_k_major && LANE_K == 1 : is_k_major) {
    tile[first / ACCESS_ELEMENTS] = access;
  } else if (is_k_major && LANE_K == 2) {
#pragma unroll
    for (int i = 0; i < ACCESS_ELEMENTS; i += 2) {
      ((__local uint*)tile)[(first + get_local_index(is_a, 0, i)) / 2] = lanes.pairs[i / 2];
    }
  } else {
#pragma unroll
    for (int i = 0; i < ACCESS_ELEMENTS; ++i) {
      const uint offset = get_local_index(is_a, is_k_major ? 0 : i, is_k_major ? i : 0);
      ((__local ushort*)tile)[first + offset] = (ushort)(lanes.pairs[i / 2] >> i % 2 * 16);
    }
  }
}

INLINE int2 get_thread_coordinate(void) {
  return (int2)(get_sub_group_id() % SUB_GROUPS_M * SUB_GROUP_M,
                get_sub_group_id() / SUB_GROUPS_M * SUB_GROUP_N + get_sub_group_local_id());
}

INLINE int2 get_accumulator_coordinate(int j, int i) {
  return (int2)(i * VECTOR_ELEMENTS, j * SUB_GROUP_SIZE);
}

INLINE void load_fragments(const __local LocalVector* a_tile, const __local LocalVector* b_tile,
                           const TileIterator* a_iterator, const TileIterator* b_iterator, int k,
                           Fragments* fragments) {
  const int2 thread = get_thread_coordinate();
  a_tile += get_local_index(true, thread.x, get_sub_group_local_id() * LANE_K) / ACCESS_ELEMENTS;
  b_tile += get_local_index(false, thread.y, 0) / ACCESS_ELEMENTS;
#pragma unroll
  for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
    const __local Access* src = a_tile + get_local_index(true, 8 * i, k) / ACCESS_ELEMENTS;
#if LANE_K == 1
    fragments->a[i] = as_short8(src[0]);
#else
    fragments->a[i] = as_int8((uint8)(src[0], src[1]));
#endif
  }
#pragma unroll
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
    const __local Access* src =
        b_tile + get_local_index(false, j * SUB_GROUP_SIZE, k) / ACCESS_ELEMENTS;
    fragments->b[j] = as_int8((uint8)(src[0], src[1]));
  }
}

INLINE void multiply_accumulate(const Fragments* fragments,
                                Vector accumulators[][ACCUMULATOR_VECTORS]) {
#pragma unroll
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
#pragma unroll
    for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
      accumulators[j][i] = issue_dpas(fragments->a[i], fragments->b[j], accumulators[j][i]);
    }
  }
}

// They are already vectors of consecutive rows.
INLINE void arrange_accumulators(Vector accumulators[][ACCUMULATOR_VECTORS]) {}
