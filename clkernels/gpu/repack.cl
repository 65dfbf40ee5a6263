// Copies a batch of misaligned matrices into a workspace in which every column is aligned.
//
// `src` has problem.batch matrices of problem.m x problem.n as stored, laid out by problem.a. `dst`
// is contiguous, with columns padded with zeros to problem.c.ld elements, a multiple of
// ACCESS_ELEMENTS. A work-item writes one access. The host defines THREAD_COUNT.

__kernel __attribute__((reqd_work_group_size(THREAD_COUNT, 1, 1))) void gemm(
    Problem problem, Scalar alpha, Scalar beta, const __global ElementAB* src,
    const __global ElementAB* unused, __global Access* dst) {
  const ulong index = GROUP_INDEX(problem) * THREAD_COUNT + get_local_id(0);
  ulong batch_index = index;
  const ulong row = divmod(&batch_index, problem.c.ld / ACCESS_ELEMENTS) * ACCESS_ELEMENTS;
  const ulong column = divmod(&batch_index, problem.n);
  if (batch_index < problem.batch) {
    dst[index] = load_scalars(src + get_offset(problem.a, batch_index, row, column),
                              min(sub_sat(problem.m, row), (ulong)ACCESS_ELEMENTS) * COMPONENTS);
  }
}
