// The epilogue: C = alpha accumulators + beta C, directly from registers.

// A work-item's first element of C, from which the matrix has `extent_m` rows and `extent_n`
// columns left. Either may be negative.
typedef struct {
  __global ElementC* first;
  ulong ld;  // in scalars
  int extent_m, extent_n;
} OutputTileRef;

// With `is_full`, the vector is aligned and inside C. Otherwise its first `count` scalars are
// inside.
INLINE Vector load_c_vector(const __global ElementC* src, int count, bool is_full) {
  if (is_full) {
#if IS_NARROW_C
    return widen_vector(*(const __global StorageVector*)src);
#else
    return *(const __global Vector*)src;
#endif
  }
  VectorLanes lanes;
#pragma unroll
  for (int i = 0; i < VECTOR_WIDTH; ++i) {
    lanes.scalars[i] = i < count ? LOAD_C(src + i) : 0;
  }
  return lanes.vector;
}

INLINE void store_c_vector(Vector value, int count, bool is_full, __global ElementC* dst) {
  if (is_full) {
#if !IS_NARROW_C
    *(__global Vector*)dst = value;
#elif IS_HALF
    StorageVector stored;
    PASTE(vstorea_half, VECTOR_WIDTH)(value, 0, (half*)&stored);
    *(__global StorageVector*)dst = stored;
#else
    *(__global Bfloat16Vector*)dst = convert_to_bfloat16(value);
#endif
    return;
  }
  const VectorLanes lanes = {value};
#pragma unroll
  for (int i = 0; i < VECTOR_WIDTH; ++i) {
    if (i < count) {
      store_c(lanes.scalars[i], dst + i);
    }
  }
}

// For accumulators[j][i].
INLINE void apply_vector_epilogue(Vector accumulator, int j, int i, bool is_full, Scalar alpha,
                                  Scalar beta, OutputTileRef c) {
  const int2 coordinate = get_accumulator_coordinate(j, i);
  const int count = coordinate.y < c.extent_n ? (c.extent_m - coordinate.x) * COMPONENTS : 0;
  __global ElementC* dst = c.first + coordinate.x * COMPONENTS + coordinate.y * c.ld;
  Vector result = scale_vector(alpha, accumulator);
  if (!is_zero(beta)) {
    result += scale_by_beta(beta, load_c_vector(dst, count, is_full));
  }
  store_c_vector(result, count, is_full, dst);
}

INLINE void apply_full_epilogue(Vector accumulators[][ACCUMULATOR_VECTORS], Scalar alpha,
                                Scalar beta, OutputTileRef c) {
#pragma unroll
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
#pragma unroll
    for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
      apply_vector_epilogue(accumulators[j][i], j, i, true, alpha, beta, c);
    }
  }
}

// Unrolled, the predicates would take longer to compile than the rest of the kernel. But a variable
// index would move the accumulators from registers to memory. So each iteration selects its column
// by a bit: NVIDIA's compiler turns a chain of tests for `j == other` back into an index.
INLINE void apply_predicated_epilogue(Vector accumulators[][ACCUMULATOR_VECTORS], Scalar alpha,
                                      Scalar beta, OutputTileRef c) {
#pragma unroll 1
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
    const int column_bit = 1 << j;
#pragma unroll
    for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
      Vector accumulator = accumulators[0][i];
#pragma unroll
      for (int other = 1; other < ACCUMULATOR_COLUMNS; ++other) {
        accumulator = (column_bit >> other & 1) != 0 ? accumulators[other][i] : accumulator;
      }
      apply_vector_epilogue(accumulator, j, i, false, alpha, beta, c);
    }
  }
}

INLINE void apply_epilogue(Vector accumulators[][ACCUMULATOR_VECTORS], Scalar alpha, Scalar beta,
                           WorkTile tile, MatrixLayout layout, __global ElementC* c) {
  arrange_accumulators(accumulators);
  const int2 thread = get_thread_coordinate();
  const OutputTileRef output = {
      c + get_offset(layout, tile.batch_index, tile.row + thread.x, tile.column + thread.y),
      layout.ld * COMPONENTS, tile.extent_m - thread.x, tile.extent_n - thread.y};
  if (tile.extent_m == TILE_M && tile.extent_n == TILE_N &&
      is_aligned((size_t)output.first, output.ld, VECTOR_WIDTH, sizeof(ElementC))) {
    apply_full_epilogue(accumulators, alpha, beta, output);
  } else {
    apply_predicated_epilogue(accumulators, alpha, beta, output);
  }
}
