// Copies k-tiles from global to local memory with NVIDIA's cp.async, which bypasses the registers.
// Each k-tile is one group of copies.

#define IS_COPY_ASYNC 1

typedef int PendingCopy;  // unused: the hardware tracks the copies

// Copies the first `count` scalars, at least one, and fills the rest with zeros. A double is always
// aligned for a copy of its own.
INLINE void copy_partial_access(const __global ElementAB* src, int count, bool is_aligned,
                                __local LocalVector* dst) {
  if (!IS_DOUBLE || is_aligned) {
    copy_async_partial_16(dst, src, min(count, ACCESS_WIDTH) * sizeof(ElementAB));
  } else {
    copy_async_partial_8(dst, src, 8);
    copy_async_partial_8((__local uchar*)dst + 8, src + (count > 1), count > 1 ? 8 : 0);
  }
}

// With `is_full`, every access is aligned and inside the matrix. Otherwise `k_count` of the k-tile
// is inside.
INLINE void begin_copy(TileIterator* iterator, bool is_full, int k_count, __local LocalVector* tile,
                       PendingCopy* copy) {
  if (is_full) {
    FOR_EACH_ACCESS(i, iterator) {
      copy_async_16(get_local_access(iterator, i, tile), advance_access(iterator, i));
    }
  } else if (IS_DOUBLE || iterator->is_aligned) {
    FOR_EACH_ACCESS(i, iterator) {
      __local LocalVector* dst = get_local_access(iterator, i, tile);
      const __global ElementAB* src = advance_access(iterator, i);
      const int count = get_scalar_count(iterator, i, k_count);
      if (count > 0) {
        copy_partial_access(src, count, iterator->is_aligned, dst);
      } else {
        *dst = 0;
      }
    }
  } else {
    // cp.async cannot move 2 bytes. The host repacks a large misaligned operand instead.
    FOR_EACH_ACCESS(i, iterator) {
      *get_local_access(iterator, i, tile) =
          load_scalars(advance_access(iterator, i), get_scalar_count(iterator, i, k_count));
    }
  }
}

INLINE void end_copy(const TileIterator* iterator, const PendingCopy* copy,
                     __local LocalVector* tile) {}

INLINE void commit_copies(void) {
  commit_async_group();
}

// Waits for this work-item's part of the oldest k-tile in flight.
INLINE void wait_for_oldest_copies(void) {
  WAIT_FOR_ASYNC_GROUPS(STAGE_COUNT - 2);
}
