// The tiled GEMM for GPUs. A work-group owns a tile of C, and keeps it in registers.
//
// A program joins these layers, of which only the instruction and the copy have alternatives:
//
//   tile_scheduler.cl            the work-group's tile and range of k
//   tile_iterator.cl             a work-item's accesses to A and B, and their predicates
//   mma_*.cl                     the instruction: SIMT, NVIDIA's mma.sync or Intel's DPAS
//   copy_sync.cl, copy_async.cl  the copy from global to local memory
//   mainloop.cl                  the pipeline over k
//   epilogue.cl                  the update of C
//
// An instruction layer defines
//   MMA_K                         the k of one step
//   LocalVector, LOCAL_TILE_SIZE  the type and length of a k-tile in local memory
//   store_local_access            its layout, for copy_sync.cl
//   get_local_access              or the same, for copy_async.cl
//   Fragments, load_fragments     a work-item's operands for one step
//   multiply_accumulate           one step, into Vector[ACCUMULATOR_COLUMNS][ACCUMULATOR_VECTORS]
//   arrange_accumulators          makes each Vector consecutive rows of one column of C
//   get_thread_coordinate         the (row, column) in the tile of a work-item's first accumulator
//   get_accumulator_coordinate    the (row, column) of any other, relative to that
//   KERNEL_ATTRIBUTES             optionally

// The host may fix the operands' major orders when it builds the program.
#ifndef A_IS_K_MAJOR
#define A_IS_K_MAJOR (problem.a.transposed)
#define B_IS_K_MAJOR (!problem.b.transposed)
#endif

#ifndef KERNEL_ATTRIBUTES
#define KERNEL_ATTRIBUTES
#endif

__kernel __attribute__((reqd_work_group_size(THREAD_COUNT, 1, 1))) KERNEL_ATTRIBUTES void gemm(
    Problem problem, Scalar alpha, Scalar beta, const __global ElementAB* a,
    const __global ElementAB* b, __global ElementC* c) {
  // cp.async runs at half speed unless the array starts on a row of banks.
  __local LocalVector stages[STAGE_COUNT * STAGE_SIZE]
      __attribute__((aligned(IS_COPY_ASYNC ? 128 : sizeof(LocalVector))));

  const WorkTile tile = get_work_tile(&problem);
  TileLoader loader;
  initialize_iterator(&loader.a, a + get_op_offset(problem.a, tile.batch_index, tile.row, 0),
                      problem.a, true, A_IS_K_MAJOR, tile.extent_m);
  initialize_iterator(&loader.b, b + get_op_offset(problem.b, tile.batch_index, 0, tile.column),
                      problem.b, false, B_IS_K_MAJOR, tile.extent_n);
  Vector accumulators[ACCUMULATOR_COLUMNS][ACCUMULATOR_VECTORS];
#pragma unroll
  for (int j = 0; j < ACCUMULATOR_COLUMNS; ++j) {
#pragma unroll
    for (int i = 0; i < ACCUMULATOR_VECTORS; ++i) {
      accumulators[j][i] = 0;
    }
  }
  run_mainloop(&loader, tile.extent_k, stages, accumulators);
  apply_epilogue(accumulators, alpha, beta, tile, problem.c, c);
}
