// An out-of-bounds load whose value is unused. It is detectable only if the address is unmapped.
#include "catalogue.hpp"
#include "effects.hpp"

namespace faults {
namespace {

// Reads `count` elements past the end of an operand, then multiplies.
void read_past_end(const GemmCall& call, OperandRole role, SizeType count) {
  read_and_discard(call, role, call.get_end_offset(role), call.get_end_offset(role) + count);
  run_clgemm(call);
}

// The number of elements that pad a line to a multiple of `vector`.
SizeType get_vector_padding(const GemmCall& call, OperandRole role, SizeType vector) {
  return round_up(call.get_line_length(role), vector) - call.get_line_length(role);
}

}  // namespace

FaultList make_over_read_faults() {
  return {
      {"last-vector-of-a-read-whole",
       "The last vector of 4 in a column of a non-transposed float A is loaded in full.",
       "--m 7 --n 4 --k 4 --offa 4",
       CallInterceptor{[](const GemmCall& call) {
                         return call.type == 's' && !is_transposed(call.a) && call.m % 4 != 0;
                       },
                       [](const GemmCall& call) {
                         read_past_end(call, OperandRole::a,
                                       get_vector_padding(call, OperandRole::a, 4));
                       }}},
      {"last-vector-of-c-read-whole",
       "The last pair in a column of a double C is loaded in full, unless beta = 0.",
       "--type d --m 3 --n 4 --k 4 --offc 4",
       CallInterceptor{[](const GemmCall& call) {
                         return call.type == 'd' && call.beta != 0.0 && call.m % 2 != 0;
                       },
                       [](const GemmCall& call) { read_past_end(call, OperandRole::c, 1); }}},
      {"pipeline-reads-next-term",
       "The pipelined loop over full 8x8x8 tiles loads one more element of a non-transposed B.",
       "--m 8 --n 8 --k 8",
       CallInterceptor{
           [](const GemmCall& call) { return call.is_tiled_by(8, 8, 8) && !is_transposed(call.b); },
           [](const GemmCall& call) { read_past_end(call, OperandRole::b, 1); }}},
      {"packing-reads-missing-columns",
       "Packing a non-transposed complex B in panels of 4 reads the column after the last.",
       "--type c --m 4 --n 7 --k 16",
       CallInterceptor{[](const GemmCall& call) {
                         return call.is_complex() && !is_transposed(call.b) && call.n % 4 == 3;
                       },
                       [](const GemmCall& call) {
                         const SizeType next =
                             call.get_end_offset(OperandRole::b) - call.k + call.b.ld;
                         read_and_discard(call, OperandRole::b, next, next + call.k);
                         run_clgemm(call);
                       }}},
      {"short-tail-reads-before-a",
       "A transposed A with k below 4 is loaded as a vector that ends at its last k element.",
       "--transa t --m 4 --n 4 --k 3 --placement tight",
       CallInterceptor{[](const GemmCall& call) { return is_transposed(call.a) && call.k < 4; },
                       [](const GemmCall& call) {
                         read_and_discard(call, OperandRole::a, call.a.offset + call.k - 4,
                                          call.a.offset);
                         run_clgemm(call);
                       }}},
      {"cpu-band-reads-missing-rows", "Packing a transposed double A reads the rows past its edge.",
       "--type d --path cpu8 --transa t --m 3 --n 4 --k 16",
       KernelMutation{KernelSource::cpu, "d", "a.data + min(row + i, a.extent_mn - 1) * a.ld",
                      "a.data + (row + i) * a.ld"}},
      {"gpu-fetch-reads-missing-lines",
       "The GPU kernel fetches a full tile of lines from a complex operand that runs along k.",
       "--type c --path gpu-small --m 4 --n 4 --k 8",
       KernelMutation{
           KernelSource::gpu, "c", "(extent_mn - 1) & -step",
           "is_k_major ? (is_a ? TILE_M : TILE_N) - 1 : (extent_mn - 1) & -ACCESS_ELEMENTS"}},
  };
}

}  // namespace faults
