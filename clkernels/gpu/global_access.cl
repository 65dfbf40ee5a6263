// Vectorized loads of A and B from global memory, in their storage type.
//
// The host defines ACCESS_WIDTH, the scalars per load instruction: VECTOR_WIDTH, or for a 16-bit
// type 4 or 8.

#define IS_16_BIT (IS_HALF || IS_BFLOAT)
#define ACCESS_ELEMENTS (ACCESS_WIDTH / COMPONENTS)
#define VECTORS_PER_ACCESS (ACCESS_WIDTH / VECTOR_WIDTH)

// An Access is moved by one instruction. GPU compilers split vloadn into scalar loads, as it
// promises no alignment, and NVIDIA's splits vloada_halfn too. It would also unpack a ushort4
// immediately, so that arithmetic could not hide the latency of the load.
#if !IS_16_BIT
typedef Vector StorageVector;
typedef Vector Access;
#else
// The first of two scalars is the lower half of a uint.
#define PACKED_4 uint2
#define PACKED_8 uint4
typedef PASTE(PACKED_, VECTOR_WIDTH) StorageVector;
typedef PASTE(PACKED_, ACCESS_WIDTH) Access;
#endif

typedef union {
  Access access;
  StorageVector vectors[VECTORS_PER_ACCESS];
#if IS_16_BIT
  uint pairs[ACCESS_WIDTH / 2];
#else
  Real scalars[ACCESS_WIDTH];
#endif
} AccessLanes;

// Whether every column of a matrix starts on a multiple of `width` scalars. `ld` is in scalars.
INLINE bool is_aligned(size_t address, ulong ld, uint width, size_t scalar_bytes) {
  return address % (width * scalar_bytes) == 0 && ld % width == 0;
}

INLINE Vector widen_vector(StorageVector stored) {
#if IS_HALF
  return PASTE(vloada_half, VECTOR_WIDTH)(0, (const half*)&stored);
#elif IS_BFLOAT && VECTOR_WIDTH == 8
  return convert_from_bfloat16(as_ushort8(stored));
#elif IS_BFLOAT
  // Oclgrind reports or crashes on the same vector if it is built lane by lane.
  return as_float4((stored.xxyy << (uint4)(16, 0, 16, 0)) & 0xFFFF0000U);
#else
  return stored;
#endif
}

// Loads the first `count` scalars one by one, and fills the rest with zeros.
INLINE Access load_scalars(const __global ElementAB* src, int count) {
  AccessLanes lanes;
#if IS_16_BIT
  const __global ushort* bits = (const __global ushort*)src;
#pragma unroll
  for (int i = 0; i < ACCESS_WIDTH; i += 2) {
    lanes.pairs[i / 2] = (i < count ? bits[i] : 0U) | (i + 1 < count ? bits[i + 1] : 0U) << 16;
  }
#else
#pragma unroll
  for (int i = 0; i < ACCESS_WIDTH; ++i) {
    lanes.scalars[i] = i < count ? src[i] : 0;
  }
#endif
  return lanes.access;
}

INLINE Access load_access(const __global ElementAB* src) {
  return *(const __global Access*)src;
}
