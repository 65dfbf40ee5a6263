// The instruction layer for NVIDIA's matrix units from sm_80: mma.sync in half, bfloat16, double
// and complex double.
//
// A warp owns WARP_M x WARP_N of the tile. It computes the transposed product, with op(B) as the
// instruction's first operand (16 x MMA_K) and op(A) as its second (MMA_K x 8), because a lane's
// adjacent results are then adjacent in the column-major C.
//
// In local memory a k-tile keeps the type and the major order of its buffer. There is no padding:
// each line is XOR-swizzled, so that the lines which one load instruction reads cover all banks.
//
// The host defines
//   WARPS_M, WARPS_N            the warps of a group along m and n
//   A_IS_K_MAJOR, B_IS_K_MAJOR  0 or 1; they select the form of ldmatrix

#define WARP_M (TILE_M / WARPS_M)
#define WARP_N (TILE_N / WARPS_N)
#define ELEMENT_BYTES (16 / ACCESS_ELEMENTS)
#define MMA_K (IS_DOUBLE ? 4 : 16)
#define VECTOR_STRIDE (4 * VECTOR_ELEMENTS)  // the rows of one vector from each lane of a quad
#define ACCUMULATOR_VECTORS (WARP_M / VECTOR_STRIDE)
#define ACCUMULATOR_COLUMNS (WARP_N / 8)

typedef Access LocalVector;
#define LOCAL_TILE_SIZE(tile_mn) ((tile_mn) * TILE_K / ACCESS_ELEMENTS)

// A lane's part of 16 x MMA_K elements of an operand.
#if IS_COMPLEX
typedef double4 Fragment;
#elif IS_DOUBLE
typedef double2 Fragment;
#else
typedef uint4 Fragment;
#endif

typedef struct {
  Fragment a[WARP_M / 16], b[WARP_N / 16];
} Fragments;

INLINE uint get_lane(void) {
  return get_local_id(0) % 32;
}

INLINE int2 get_warp_coordinate(void) {
  const uint warp = get_local_id(0) / 32;
  return (int2)(warp % WARPS_M * WARP_M, warp / WARPS_M * WARP_N);
}

// The byte offset of element (mn, k) in a local k-tile. One phase of a load reads `unit` bytes from
// each of 128 / unit lines, so the swizzle repeats after that many lines.
INLINE uint get_swizzled_offset(bool is_k_major, int tile_mn, uint mn, uint k) {
  const uint unit = !IS_DOUBLE ? 16 : IS_COMPLEX && is_k_major ? 64 : 32;
  const uint line_bytes = (is_k_major ? TILE_K : tile_mn) * ELEMENT_BYTES;
  const uint line = is_k_major ? mn : k;
  const uint lines_per_bank_row = line_bytes < 128 ? 128 / line_bytes : 1;
  const uint swizzle = line % (128 / unit) / lines_per_bank_row * unit;
  return line * line_bytes + ((is_k_major ? k : mn) * ELEMENT_BYTES ^ swizzle);
}

// The address of element (mn + block_mn, k + block_k). The block's coordinates are constants, and
// multiples of the swizzle's period. Adding their lines last makes those an immediate offset.
INLINE const __local uchar* get_element_address(const __local LocalVector* tile, bool is_k_major,
                                                int tile_mn, uint mn, uint k, int block_mn,
                                                int block_k) {
  const uint offset = is_k_major ? get_swizzled_offset(true, tile_mn, mn, k + block_k)
                                 : get_swizzled_offset(false, tile_mn, mn + block_mn, k);
  return (const __local uchar*)tile + offset +
         (is_k_major ? block_mn * TILE_K : block_k * tile_mn) * ELEMENT_BYTES;
}

// Where access `index` of this work-item goes.
INLINE __local LocalVector* get_local_access(const TileIterator* iterator, int index,
                                             __local LocalVector* tile) {
  const TileCoordinate first = get_access_coordinate(iterator, 0);
  const TileCoordinate access = get_access_coordinate(iterator, index);
  const int block_mn = (access.mn - first.mn) / 8 * 8, block_k = (access.k - first.k) / 8 * 8;
  return (__local LocalVector*)get_element_address(tile, iterator->is_k_major, iterator->tile_mn,
                                                   access.mn - block_mn, access.k - block_k,
                                                   block_mn, block_k);
}

#if IS_DOUBLE

// Lane l holds elements (l / 4, l % 4) and (l / 4 + 8, l % 4).
INLINE Fragment load_fragment(const __local LocalVector* tile, bool is_a, int block_mn,
                              int block_k) {
  const bool is_k_major = is_a ? A_IS_K_MAJOR : B_IS_K_MAJOR;
  const int tile_mn = is_a ? TILE_M : TILE_N;
  const uint mn = (is_a ? get_warp_coordinate().x : get_warp_coordinate().y) + get_lane() / 4;
  const uint k = get_lane() % 4;
  return (Fragment)(*(const __local ElementAccumulator*)get_element_address(
                        tile, is_k_major, tile_mn, mn, k, block_mn, block_k),
                    *(const __local ElementAccumulator*)get_element_address(
                        tile, is_k_major, tile_mn, mn, k, block_mn + 8, block_k));
}

#if IS_COMPLEX

// Flips the sign bits on the integer units, since the double-precision units are the bottleneck.
INLINE Fragment conjugate_fragment_if(bool conjugated, Fragment fragment) {
  const ulong sign_bit = (ulong)conjugated << 63;
  return as_double4(as_ulong4(fragment) ^ (ulong4)(0, sign_bit, 0, sign_bit));
}

// Accumulates 8 rows as four real products. `left` and `right` point at the lane's two rows.
INLINE void multiply_complex_block(double2 a, Fragment b, Vector* left, Vector* right) {
  const double2 b_real = (double2)(b.x, b.z), b_imaginary = (double2)(b.y, b.w);
  double4 real = (double4)(left[0].x, left[1].x, right[0].x, right[1].x);
  double4 imaginary = (double4)(left[0].y, left[1].y, right[0].y, right[1].y);
  real = issue_mma(b_real, a.x, real);
  imaginary = issue_mma(b_real, a.y, imaginary);
  real = issue_mma(b_imaginary, -a.y, real);
  imaginary = issue_mma(b_imaginary, a.x, imaginary);
  left[0] = (Vector)(real.x, imaginary.x);
  left[1] = (Vector)(real.y, imaginary.y);
  right[0] = (Vector)(real.z, imaginary.z);
  right[1] = (Vector)(real.w, imaginary.w);
}

// Accumulates block `i` of 16 rows, in the lane's column (`left`) and 8 columns further (`right`).
INLINE void multiply_fragments(Fragment a, Fragment b, int i, Vector* left, Vector* right) {
  multiply_complex_block(a.lo, b, left + 4 * i, right + 4 * i);
  multiply_complex_block(a.hi, b, left + 4 * i + 2, right + 4 * i + 2);
}

#else

// Accumulates block `i` of 16 rows, in the lane's column (`left`) and 8 columns further (`right`).
INLINE void multiply_fragments(Fragment a, Fragment b, int i, Vector* left, Vector* right) {
  const double4 upper = issue_mma(b, a.x, (double4)(left[2 * i], right[2 * i]));
  const double4 lower = issue_mma(b, a.y, (double4)(left[2 * i + 1], right[2 * i + 1]));
  left[2 * i] = upper.lo;
  left[2 * i + 1] = lower.lo;
  right[2 * i] = upper.hi;
  right[2 * i + 1] = lower.hi;
}

#endif

// They are already vectors of consecutive rows.
INLINE void arrange_accumulators(Vector accumulators[][ACCUMULATOR_VECTORS]) {}

#define QUAD_ROW(lane) ((lane) % 4 * 2)

#else

// Four 8 x 8 matrices, each addressed by 8 lanes. They are ordered as mma.sync takes its registers:
// k first for op(A), and n first for op(B).
INLINE Fragment load_fragment(const __local LocalVector* tile, bool is_a, int block_mn,
                              int block_k) {
  const bool is_k_major = is_a ? A_IS_K_MAJOR : B_IS_K_MAJOR;
  const uint line = get_lane() % 8, minor = get_lane() & 8, major = get_lane() / 16 * 8;
  const uint mn = is_a ? get_warp_coordinate().x + major : get_warp_coordinate().y + minor;
  const uint k = is_a ? minor : major;
  return load_matrices(
      get_element_address(tile, is_k_major, is_a ? TILE_M : TILE_N, mn + (is_k_major ? line : 0),
                          k + (is_k_major ? 0 : line), block_mn, block_k),
      !is_k_major);
}

// Accumulates block `i` of 16 rows, in the lane's column (`left`) and 8 columns further (`right`).
INLINE void multiply_fragments(Fragment a, Fragment b, int i, Vector* left, Vector* right) {
  const float4 upper = issue_mma(b, a.lo, (float4)(left[i].lo, right[i].lo));
  const float4 lower = issue_mma(b, a.hi, (float4)(left[i].hi, right[i].hi));
  left[i] = (Vector)(upper.lo, lower.lo);
  right[i] = (Vector)(upper.hi, lower.hi);
}

// A vector holds two pairs of rows, 8 rows apart. Neighboring lanes swap one pair, so that each has
// 4 consecutive rows, and a quad stores complete 32-byte sectors.
INLINE void arrange_accumulators(Vector accumulators[][ACCUMULATOR_VECTORS]) {
  const bool is_odd = get_lane() % 2 != 0;
#pragma unroll
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
#pragma unroll
    for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
      const Vector own = accumulators[j][i];
      const float2 sent = is_odd ? own.lo : own.hi;
      const float2 received =
          (float2)(exchange_with_neighbor(sent.x), exchange_with_neighbor(sent.y));
      accumulators[j][i] = is_odd ? (Vector)(received, own.hi) : (Vector)(own.lo, received);
    }
  }
}

#define QUAD_ROW(lane) ((lane) % 2 * 8 + ((lane) & 2) * 2)

#endif

#if !IS_COMPLEX
#define conjugate_fragment_if(conjugated, fragment) (fragment)
#endif

INLINE void load_fragments(const __local LocalVector* a_tile, const __local LocalVector* b_tile,
                           const TileIterator* a, const TileIterator* b, int k,
                           Fragments* fragments) {
#pragma unroll
  for (int i = 0; i < WARP_M / 16; ++i) {
    fragments->a[i] = conjugate_fragment_if(a->conjugated, load_fragment(a_tile, true, 16 * i, k));
  }
#pragma unroll
  for (int j = 0; j < WARP_N / 16; ++j) {
    fragments->b[j] = conjugate_fragment_if(b->conjugated, load_fragment(b_tile, false, 16 * j, k));
  }
}

INLINE void multiply_accumulate(const Fragments* fragments,
                                Vector accumulators[][ACCUMULATOR_VECTORS]) {
#pragma unroll
  for (int j = 0; j < WARP_N / 16; ++j) {
#pragma unroll
    for (int i = 0; i < WARP_M / 16; ++i) {
      multiply_fragments(fragments->a[i], fragments->b[j], i, accumulators[2 * j],
                         accumulators[2 * j + 1]);
    }
  }
}

INLINE int2 get_thread_coordinate(void) {
  return get_warp_coordinate() + (int2)(QUAD_ROW(get_lane()), get_lane() / 4);
}

INLINE int2 get_accumulator_coordinate(int j, int i) {
  return (int2)(IS_COMPLEX ? i / 2 * 8 + i % 2 : i * VECTOR_STRIDE, j * 8);
}
