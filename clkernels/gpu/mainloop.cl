// The mainloop: a software pipeline over the k-tiles, with one barrier for each.
//
// Local memory is a ring of STAGE_COUNT stages, each a k-tile of op(A) and one of op(B). While
// k-tile t is multiplied, in steps of MMA_K, k-tile t + STAGE_COUNT - 1 is copied into the stage
// that k-tile t - 1 had. The k-tiles after the last are filled with zeros by plain stores and never
// multiplied, so no copy is in flight at the end.
//
// The host defines STAGE_COUNT and two switches, each 0 or 1:
//   PREFETCH_STEPS       Fragments are loaded one step ahead, into a second set of registers. The
//                        barrier then precedes a k-tile's last step: all reads of its stage are
//                        complete, and the next k-tile's first fragments load during that step.
//   HAS_VECTORIZED_LOOP  The k-tiles that need no predicate get a loop of their own. Its copies
//                        interleave with the arithmetic, but the program takes longer to compile.

#define STEP_COUNT (TILE_K / MMA_K)  // even, so that every k-tile starts in the same registers
// A copy that holds no registers starts as soon as the barrier frees its stage, one step earlier.
#define COPIES_EARLY (PREFETCH_STEPS && IS_COPY_ASYNC)
#define COPY_DISTANCE (STAGE_COUNT - 1 + COPIES_EARLY)  // in k-tiles
#define B_TILE_OFFSET LOCAL_TILE_SIZE(TILE_M)
#define STAGE_SIZE (B_TILE_OFFSET + LOCAL_TILE_SIZE(TILE_N))
#define LAST_STAGE ((STAGE_COUNT - 1) * STAGE_SIZE)

// AMD's compiler sinks the arithmetic below the branches of end_stage(), so that all fragments of a
// k-tile are live at once, in twice the registers. A condition that always holds prevents that.
#ifdef __AMDGCN__
#define NEEDS_SINK_GUARD 1
#else
#define NEEDS_SINK_GUARD 0
#endif

typedef struct {
  TileIterator a, b;
  PendingCopy a_copy, b_copy;
  uint full_tile_count;  // k / TILE_K
  int k_remainder;
} TileLoader;

typedef struct {
  uint read_offset, write_offset;  // of two stages
  Fragments fragments[2];
} PipelineState;

// With `is_vectorized`, the k-tile is loaded without predicates.
INLINE void begin_stage(TileLoader* loader, uint k_tile, bool is_vectorized,
                        __local LocalVector* stage) {
  if (is_vectorized) {
    begin_copy(&loader->a, true, TILE_K, stage, &loader->a_copy);
    begin_copy(&loader->b, true, TILE_K, stage + B_TILE_OFFSET, &loader->b_copy);
  } else {
    const int k_count = k_tile < loader->full_tile_count    ? TILE_K
                        : k_tile == loader->full_tile_count ? loader->k_remainder
                                                            : 0;
    begin_copy(&loader->a, false, k_count, stage, &loader->a_copy);
    begin_copy(&loader->b, false, k_count, stage + B_TILE_OFFSET, &loader->b_copy);
  }
#if !IS_COPY_ASYNC
  advance_iterator(&loader->a);
  advance_iterator(&loader->b);
#endif
}

INLINE void end_stage(const TileLoader* loader, __local LocalVector* stage) {
  end_copy(&loader->a, &loader->a_copy, stage);
  end_copy(&loader->b, &loader->b_copy, stage + B_TILE_OFFSET);
  commit_copies();
}

// Makes the oldest stage in flight visible to the work-group.
INLINE void wait_for_stage(void) {
  wait_for_oldest_copies();
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load_step(const TileLoader* loader, const __local LocalVector* stages, int step,
                      PipelineState* state) {
  const __local LocalVector* stage = stages + state->read_offset;
  load_fragments(stage, stage + B_TILE_OFFSET, &loader->a, &loader->b, step * MMA_K,
                 &state->fragments[step % 2]);
}

// Multiplies k-tile `k_tile`. `is_vectorized` applies to the k-tile that is copied meanwhile.
INLINE void run_mainloop_iteration(TileLoader* loader, uint k_tile, bool is_vectorized,
                                   __local LocalVector* stages, PipelineState* state,
                                   Vector accumulators[][ACCUMULATOR_VECTORS]) {
#if !COPIES_EARLY
  begin_stage(loader, k_tile + COPY_DISTANCE, is_vectorized, stages + state->write_offset);
#endif
  if (!NEEDS_SINK_GUARD || k_tile <= loader->full_tile_count) {
#pragma unroll
    for (int step = PREFETCH_STEPS; step < STEP_COUNT; ++step) {
      load_step(loader, stages, step, state);
      multiply_accumulate(&state->fragments[(step - PREFETCH_STEPS) % 2], accumulators);
    }
  }
  end_stage(loader, stages + state->write_offset);
  wait_for_stage();
  state->write_offset = state->read_offset;
  state->read_offset = state->read_offset == LAST_STAGE ? 0 : state->read_offset + STAGE_SIZE;
#if PREFETCH_STEPS
  load_step(loader, stages, 0, state);
#if COPIES_EARLY
  begin_stage(loader, k_tile + COPY_DISTANCE, is_vectorized, stages + state->write_offset);
#endif
  multiply_accumulate(&state->fragments[1], accumulators);
#endif
}

// `loader` has its iterators initialized.
INLINE void run_mainloop(TileLoader* loader, ulong k, __local LocalVector* stages,
                         Vector accumulators[][ACCUMULATOR_VECTORS]) {
  const uint k_tile_count = (k + TILE_K - 1) / TILE_K;
  loader->full_tile_count = k / TILE_K;
  loader->k_remainder = k % TILE_K;
  // The leading k-tiles that need no predicate.
  const uint vectorized_tile_count =
      loader->a.is_vectorized && loader->b.is_vectorized ? loader->full_tile_count : 0;

#pragma unroll 1
  for (uint k_tile = 0; k_tile < COPY_DISTANCE; ++k_tile) {
    begin_stage(loader, k_tile, k_tile < vectorized_tile_count, stages + k_tile * STAGE_SIZE);
    if (k_tile < STAGE_COUNT - 1) {
      end_stage(loader, stages + k_tile * STAGE_SIZE);
    }
  }
  wait_for_stage();
  PipelineState state;
  state.read_offset = 0;
  state.write_offset = LAST_STAGE;
#if PREFETCH_STEPS
  load_step(loader, stages, 0, &state);
#endif

  uint k_tile = 0;
#if HAS_VECTORIZED_LOOP
#pragma unroll 1
  for (; k_tile + COPY_DISTANCE < vectorized_tile_count; ++k_tile) {
    run_mainloop_iteration(loader, k_tile, true, stages, &state, accumulators);
  }
#endif
#pragma unroll 1
  for (; k_tile < k_tile_count; ++k_tile) {
    const bool is_vectorized =
        !HAS_VECTORIZED_LOOP && k_tile + COPY_DISTANCE < vectorized_tile_count;
    run_mainloop_iteration(loader, k_tile, is_vectorized, stages, &state, accumulators);
  }
}
