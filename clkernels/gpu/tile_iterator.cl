// The predicated tile iterator: which parts of an operand's k-tiles a work-item loads.
//
// Both operands are treated alike. A k-tile is TILE_K x tile_mn elements, where tile_mn is TILE_M
// for op(A) and TILE_N for op(B). An operand is K-major if its buffer is contiguous along k, and
// otherwise MN-major. Consecutive work-items take consecutive accesses of the buffer, so loads
// coalesce.
//
// An access beyond the last row of op(A) or column of op(B) is redirected to one inside.
// It only feeds accumulators that the epilogue discards, so such tiles need no predicate. Elements
// beyond k must be zeros.
//
// The host defines TILE_K and THREAD_COUNT, which divides the accesses of a k-tile and is a
// multiple of those in one of its contiguous lines. It defines WRAPS_ACCESSES for copies that
// bypass the L1 cache, which would serialize if many were redirected to one address.

#define ACCESS_COUNT(tile_mn) ((tile_mn) * TILE_K / ACCESS_ELEMENTS / THREAD_COUNT)
#define MAX_ACCESS_COUNT ACCESS_COUNT(TILE_M > TILE_N ? TILE_M : TILE_N)

// Unrolls over a work-item's accesses. The bound is a constant even before inlining.
#define FOR_EACH_ACCESS(i, iterator)                      \
  _Pragma("unroll") for (int i = 0; i < MAX_ACCESS_COUNT; \
                         ++i) if (i < ACCESS_COUNT((iterator)->tile_mn))

typedef struct {
  int mn, k;
} TileCoordinate;

typedef struct {
  const __global ElementAB* src[MAX_ACCESS_COUNT];  // the work-item's accesses in the next k-tile
  ulong k_tile_stride;  // in bytes, which saves a shift in each addition
  int tile_mn;
  int mn_scalar_count;  // of an MN-major access, the scalars inside the matrix
  bool is_a, is_k_major, conjugated;
  bool is_aligned;     // whether every access is aligned
  bool is_vectorized;  // whether, in a full k-tile, every access is also complete
} TileIterator;

// The first element of access `index` of this work-item.
INLINE TileCoordinate get_access_coordinate(const TileIterator* iterator, int index) {
  const uint thread = get_local_id(0);
  const uint accesses_k = TILE_K / ACCESS_ELEMENTS;
  const uint accesses_mn = iterator->tile_mn / ACCESS_ELEMENTS;
  const TileCoordinate k_major = {thread / accesses_k + index * (THREAD_COUNT / accesses_k),
                                  thread % accesses_k * ACCESS_ELEMENTS};
  const TileCoordinate mn_major = {thread % accesses_mn * ACCESS_ELEMENTS,
                                   thread / accesses_mn + index * (THREAD_COUNT / accesses_mn)};
  const TileCoordinate coordinate = {iterator->is_k_major ? k_major.mn : mn_major.mn,
                                     iterator->is_k_major ? k_major.k : mn_major.k};
  return coordinate;
}

// The row of op(A) or column of op(B) that an access at `mn` reads. Accesses are `step` apart, and
// the last one inside the matrix is at `last_mn`.
INLINE int redirect_access(int mn, int last_mn, int step) {
#ifdef WRAPS_ACCESSES
  return (uint)mn % (uint)(last_mn + step);
#else
  return min(mn, last_mn);
#endif
}

// `first` is the first element of the first k-tile, of which `extent_mn` rows of op(A) or columns
// of op(B) lie inside the matrix.
INLINE void initialize_iterator(TileIterator* iterator, const __global ElementAB* first,
                                MatrixLayout matrix, bool is_a, bool is_k_major, int extent_mn) {
  const ulong ld = matrix.ld * COMPONENTS;
  const ulong stride_mn = is_k_major ? ld : COMPONENTS;
  const ulong stride_k = is_k_major ? COMPONENTS : ld;
  const int step = is_k_major ? 1 : ACCESS_ELEMENTS;
  const int last_mn = (extent_mn - 1) & -step;
  iterator->k_tile_stride = TILE_K * stride_k * sizeof(ElementAB);
  iterator->tile_mn = is_a ? TILE_M : TILE_N;
  iterator->is_a = is_a;
  iterator->is_k_major = is_k_major;
  iterator->conjugated = matrix.conjugated;
  iterator->is_aligned = is_aligned((size_t)first, ld, ACCESS_WIDTH, sizeof(ElementAB));
  iterator->is_vectorized =
      iterator->is_aligned && (is_k_major || extent_mn % ACCESS_ELEMENTS == 0);
  iterator->mn_scalar_count =
      (extent_mn - redirect_access(get_access_coordinate(iterator, 0).mn, last_mn, step)) *
      COMPONENTS;
  FOR_EACH_ACCESS(i, iterator) {
    const TileCoordinate coordinate = get_access_coordinate(iterator, i);
    iterator->src[i] =
        first + redirect_access(coordinate.mn, last_mn, step) * stride_mn + coordinate.k * stride_k;
  }
}

// The scalars of access `index` that may be read, if `k_count` of the k-tile lie inside the matrix.
// It is not clamped to [0, ACCESS_WIDTH].
INLINE int get_scalar_count(const TileIterator* iterator, int index, int k_count) {
  const int k_remaining = k_count - get_access_coordinate(iterator, index).k;
  return iterator->is_k_major ? k_remaining * COMPONENTS
         : k_remaining > 0    ? iterator->mn_scalar_count
                              : 0;
}

INLINE const __global ElementAB* post_increment(const __global ElementAB** pointer, ulong bytes) {
  const __global ElementAB* previous = *pointer;
  *pointer = (const __global ElementAB*)((const __global uchar*)previous + bytes);
  return previous;
}

INLINE void advance_iterator(TileIterator* iterator) {
  FOR_EACH_ACCESS(i, iterator) {
    post_increment(&iterator->src[i], iterator->k_tile_stride);
  }
}

// Returns the address of access `index` in the next k-tile. Call it once for each access, in order.
// It replaces advance_iterator() in copy_async.cl, where the major order is a constant. In
// copy_sync.cl, it would lower the SIMD width on Intel's GPUs.
INLINE const __global ElementAB* advance_access(TileIterator* iterator, int index) {
  // An MN-major operand's accesses are equidistant, also across k-tiles, so one pointer visits all.
  // That saves registers and additions.
  if (!iterator->is_k_major) {
    return post_increment(&iterator->src[0],
                          iterator->k_tile_stride / ACCESS_COUNT(iterator->tile_mn));
  }
  return post_increment(&iterator->src[index], iterator->k_tile_stride);
}
