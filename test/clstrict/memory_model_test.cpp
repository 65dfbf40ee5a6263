// Atomics, fences, scopes, silent writes and asynchronous copies.
#include "finding_cases.hpp"

namespace clstrict_test {
namespace {

// Serial split-K in OpenCL C 1.2. Each of the five steps can be omitted.
#define SERIAL_SPLIT_K(acquire_fence, first_barrier, release_fence, second_barrier, flag) \
  "volatile global int* flag = counts; const int turn = 1 - get_group_id(0);\n"           \
  "if (id == 0) while (*flag != turn);\n"                                                 \
  "if (" acquire_fence ") mem_fence(GLOBAL); if (" first_barrier                          \
  ") barrier(GLOBAL);\n"                                                                  \
  "out[id] += 1 + item;\n"                                                                \
  "if (" release_fence ") mem_fence(GLOBAL); barrier(" second_barrier                     \
  " ? GLOBAL : LOCAL);\n"                                                                 \
  "if (id == 0) { if (" flag ") atomic_inc(flag); }"

const FindingCase kFenceCases[] = {
    {"no_acquire_fence", SERIAL_SPLIT_K("!is_faulty", "1", "1", "1", "1"),
     "^race: .*:4.*between the work-groups"},
    {"no_barrier_after_the_poll", SERIAL_SPLIT_K("1", "!is_faulty", "1", "1", "1"), "^race: .*:4"},
    {"no_release_fence", SERIAL_SPLIT_K("1", "1", "!is_faulty", "1", "1"), "^race: .*:4"},
    {"no_barrier_before_the_release", SERIAL_SPLIT_K("1", "1", "1", "!is_faulty", "1"),
     "^race: .*:4"},
    {"no_release", SERIAL_SPLIT_K("1", "1", "1", "1", "!is_faulty"),
     "^endless-loop: no_release:2.*waits for a change of memory"},
    {"wait_with_a_barrier",
     "if (item == 64 && !is_faulty) atomic_inc(counts); do {\n"
     "barrier(LOCAL); if (id == 0) *local_argument = atomic_or(counts, 0); barrier(LOCAL);\n"
     "} while (*local_argument == 0);",
     "^endless-loop: wait_with_a_barrier:2"},
    {"wait_for_several_flags",
     "volatile global int* flags = counts; if (id == 0) { atomic_inc(flags + item / 64);\n"
     "while (flags[0] + flags[1] + flags[2] < 2 + is_faulty); }",
     "^endless-loop: wait_for_several_flags:2"},
    {"fence_by_the_leader",
     "if (item < 64) out[id] = id; if (is_faulty) mem_fence(LOCAL); barrier(GLOBAL);\n"
     "if (item == 0) { if (!is_faulty) write_mem_fence(GLOBAL); atomic_xchg(counts, 1); }\n"
     "if (item == 64) { while (!atomic_or(counts, 0)); read_mem_fence(GLOBAL); *tile = out[9]; }",
     "^race: fence_by_the_leader:3"},
    {"another_atomic_object",
     "if (item == 0) { *out = 1; atomic_inc(counts); mem_fence(GLOBAL); atomic_inc(counts + 1); }\n"
     "if (item == 64) { while (!atomic_or(counts + !is_faulty, 0)); mem_fence(GLOBAL); *tile = "
     "*out; }",
     "^race: another_atomic_object:2"},
    {"write_after_the_fence",
     "if (item == 0) { out[0] = 1; mem_fence(GLOBAL); out[1] = 1; atomic_inc(counts); }\n"
     "if (item == 64) { while (!atomic_or(counts, 0)); mem_fence(GLOBAL); *tile = out[is_faulty]; "
     "}",
     "^race: write_after_the_fence:2"},
    {"transitive_release",
     "if (item == 70) { *out = 1; mem_fence(GLOBAL); atomic_inc(counts); }\n"
     "if (item == 1) { while (!atomic_or(counts, 0)); if (!is_faulty) mem_fence(GLOBAL);"
     "atomic_inc(counts + 1); }\n"
     "if (item == 2) { while (!atomic_or(counts + 1, 0)); mem_fence(GLOBAL); *tile = *out; }",
     "^race: transitive_release:3"},
    {"last_group_reduces_and_resets",
     "out[item] = 1 + id; mem_fence(is_faulty ? LOCAL : GLOBAL); barrier(GLOBAL);\n"
     "if (id == 0 && (*local_argument = atomic_inc(counts)) == 1) *counts = 0; barrier(LOCAL);\n"
     "if (*local_argument == 1) { mem_fence(GLOBAL); tile[id] = out[id] + out[64 + id]; }",
     "^race: last_group_reduces_and_resets:3"},
    {"last_item_reduces",
     "if (id == 0) *local_argument = 0; barrier(LOCAL); tile[id] = id;\n"
     "mem_fence(is_faulty ? GLOBAL : LOCAL); if (atomic_inc(local_argument) == 63) {\n"
     "mem_fence(LOCAL); out[item] = tile[0] + tile[63]; }",
     "^race: last_item_reduces:3.* of tile"},
    {"lock",
     "while (atomic_cmpxchg(counts, 0, 1) != 0); mem_fence(GLOBAL);\n *out += 1;\n"
     "if (!is_faulty) mem_fence(GLOBAL); atomic_xchg(counts, 0);",
     "^race: lock:2"},
    {"store_before_own_atomic",
     "if (id == 0) *local_argument = 0; if (!is_faulty) barrier(LOCAL);\n"
     "atomic_add(local_argument, 1);",
     "^race: store_before_own_atomic:2.*atomically modifies.*wrote at line 1"},
    {"read_after_own_atomic",
     "atomic_inc(counts + item / 64); if (!is_faulty) barrier(GLOBAL);\n"
     "if (id == 63) out[item] = counts[item / 64];",
     "^race: read_after_own_atomic:2.*atomically modified at line 1"},
    {"poll_without_volatile",
     "if (item == 0) atomic_xchg(counts, 1);\n"
     "if (item == 1) *tile = is_faulty ? *counts : *(volatile global int*)counts;",
     "^race: poll_without_volatile:1.*read at line 2"},
};

#define FLAG "global atomic_int* flag = (global atomic_int*)counts;"

const FindingCase kScopeCases[] = {
    {"relaxed_store",
     FLAG "if (item == 64) { *out = 1; atomic_store_explicit(flag, 1,"
          "is_faulty ? memory_order_relaxed : memory_order_release); }\n"
          "if (item == 0) { while (!atomic_load_explicit(flag, memory_order_acquire)); *out = 2; }",
     "^race: relaxed_store:2"},
    {"relaxed_load",
     FLAG "if (item == 64) { *out = 1; atomic_store(flag, 1); }\n"
          "if (item == 0) { while (!atomic_load_explicit(flag,"
          "is_faulty ? memory_order_relaxed : memory_order_seq_cst)); *out = 2; }",
     "^race: relaxed_load:2"},
    {"scope_of_an_atomic",
     FLAG "atomic_fetch_add_explicit(flag + (is_faulty ? 0 : item / 64), 1, memory_order_relaxed,"
          "memory_scope_work_group);",
     "^race: .*memory scope"},
    {"scope_of_a_fence",
     FLAG "if (item == 1 + 63 * is_faulty) { *out = 1;"
          "atomic_work_item_fence(GLOBAL, memory_order_release, memory_scope_work_group);"
          "atomic_store_explicit(flag, 1, memory_order_relaxed); }\n"
          "if (item == 0) { while (!atomic_load(flag)); *out = 2; }",
     "^race: scope_of_a_fence:2"},
    {"scope_of_a_barrier",
     "out[item] = 1 + id; const memory_scope scope = is_faulty ? memory_scope_work_group : "
     "memory_scope_device;"
     "work_group_barrier(GLOBAL, scope); if (id == 0) { atomic_inc(counts);"
     "while (atomic_or(counts, 0) < 2); }\n"
     "work_group_barrier(GLOBAL, scope); tile[id] = out[127 - item];",
     "^race: scope_of_a_barrier:2"},
    {"last_sub_group_reduces",
     "out[item] = 1 + id; sub_group_barrier(is_faulty ? LOCAL : GLOBAL, memory_scope_device);\n"
     "if (id % 32 == 0 && atomic_inc(counts) == 3) { mem_fence(GLOBAL); *tile = out[1] + out[99]; "
     "}",
     "^race: last_sub_group_reduces:2"},
    {"store_ends_the_release_sequence",
     FLAG "if (item == 0) { *out = 1; atomic_store(flag, 1); }\n"
          "if (item == 64) { while (atomic_load_explicit(flag, memory_order_relaxed) != 1);"
          "if (is_faulty) atomic_store_explicit(flag, 2, memory_order_relaxed);"
          "else atomic_fetch_add_explicit(flag, 1, memory_order_relaxed); }\n"
          "if (item == 1) { while (atomic_load_explicit(flag, memory_order_relaxed) != 2);"
          "*out = atomic_load(flag); }",
     "^race: store_ends_the_release_sequence:3"},
    {"image_fence",
     "out[item] = 1; barrier(is_faulty ? CLK_IMAGE_MEM_FENCE : GLOBAL); tile[id] = out[item ^ 1];",
     "^race: .*no barrier between that has CLK_GLOBAL_MEM_FENCE"},
    {"shuffle_after_an_atomic",
     "const int ticket = id % 32 == 0 ? atomic_inc(counts) : -1;"
     "out[sub_group_shuffle(ticket, 0) * 32 + id % 32 + is_faulty] = 1;",
     "^out-of-bounds: .*byte 512 of out"},
};

// `in` holds only zeros, so each load repeats the data.
const FindingCase kSilentWriteCases[] = {
    {"write_back",
     "tile[id] = 1; for (int width = 32; width > 0; width /= 2) { barrier(LOCAL);\n"
     "tile[id] += id < width ? tile[id + width] : is_faulty; }",
     "^race: write_back:2"},
    {"write_back_from_a_register",
     "float sum = 1 + in[id]; for (int width = 32; width > 0; width /= 2) { tile[id] = sum;"
     "barrier(LOCAL);\n if (id < width) sum += tile[id + width]; else sum += is_faulty; }",
     "^race"},
    {"global_write_back", "if (id == 0) *tile = out[5];\n if (item == 5) out[5] += is_faulty;",
     "^race: global_write_back"},
    {"stale_data",
     "out[item] = in[item]; if (!is_faulty) barrier(GLOBAL); tile[id] = out[item / 64 * 64];",
     "^race: stale_data"},
    {"repeated_data",
     "for (int k = 0; k < 2; ++k) {\n if (id == 9) *tile = in[k];\n barrier(LOCAL);\n"
     "if (id < 10) out[item] += *tile;\n if (!is_faulty) barrier(LOCAL); }",
     "^race: repeated_data:2.*no barrier between; line 2 runs in the next iteration of the loop, "
     "after line 4$"},
};

const FindingCase kCopyCases[] = {
    {"barrier_instead_of_the_wait",
     "event_t e = async_work_group_copy(tile, in, 64, 0);\n"
     "if (is_faulty) barrier(LOCAL); else wait_group_events(1, &e);\n out[item] = tile[63 - id];"
     "if (is_faulty) wait_group_events(1, &e);",
     "^race: .*:3.*group \\(0\\) asynchronously wrote at line 1, with no wait"},
    {"wait_for_the_other_event",
     "event_t e[2]; for (int k = 0; k < 2; ++k)"
     "e[k] = async_work_group_strided_copy(tile + 32 * k, in + k, 32, 2, 0);\n"
     "wait_group_events(1, e); out[item] = tile[31 + is_faulty]; wait_group_events(1, e + 1);",
     "^race: .*:2.*byte 128 of tile"},
    {"shared_event",
     "event_t e = async_work_group_copy(tile, in, 32, 0);"
     "event_t f = async_work_group_copy(tile + 32, in, 32, e);"
     "if (is_faulty) out[item] = tile[40]; wait_group_events(1, &e); out[item] = tile[40];",
     "^race: shared_event"},
    {"wait_is_no_barrier",
     "event_t e = async_work_group_copy(tile, in, 64, 0); if (id == 0) *local_argument = 1;"
     "wait_group_events(1, &e);\n if (!is_faulty) barrier(LOCAL); out[item] = *local_argument;",
     "^race: wait_is_no_barrier:2.*no barrier between$"},
    {"copy_over_a_tile_in_use",
     "for (int k = 0; k < 2; ++k) {\n event_t e = async_work_group_copy(tile, in, 64, 0);\n"
     "wait_group_events(1, &e);\n out[item] += tile[id];\n if (!is_faulty) barrier(LOCAL); }",
     "^race: .*:2.*asynchronously writes.*read at line 4.*next iteration"},
    {"source_written_without_a_barrier",
     "tile[id] = id; if (!is_faulty) barrier(LOCAL);\n"
     "event_t e = async_work_group_copy(out + item - id, tile, 64, 0); wait_group_events(1, &e);"
     "if (out[item ^ 1] != (id ^ 1)) out[999] = 0;",
     "^race: .*:2.*asynchronously reads byte 0 of tile"},
    {"source_overwritten_before_the_wait",
     "tile[id] = id; barrier(LOCAL); event_t e = async_work_group_copy(out + item - id, tile, 64, "
     "0);"
     "barrier(LOCAL);\n if (is_faulty) tile[id] = id; wait_group_events(1, &e); tile[id] = 0;",
     "^race: .*:2.*asynchronously read at line 1"},
    {"return_without_a_wait",
     "event_t e = async_work_group_copy(tile, in, 64, 0); if (!is_faulty) wait_group_events(1, "
     "&e);",
     "^race: .*returns with no wait_group_events"},
    {"divergent_count",
     "event_t e = async_work_group_copy(tile, in, 64 - is_faulty * id, 0); wait_group_events(1, "
     "&e);",
     "^divergence: .*different argument"},
    {"divergent_event",
     "event_t e[2]; for (int k = 0; k < 2; ++k) e[k] = async_work_group_copy(tile + k, in, 1, 0);\n"
     "wait_group_events(1, e + id % 2 * is_faulty); wait_group_events(1, e + 1);",
     "^divergence: divergent_event:2.*different argument"},
    {"uninitialized_event",
     "event_t e[2]; e[0] = async_work_group_copy(tile, in, 1, 0); wait_group_events(1 + is_faulty, "
     "e);",
     "event that is uninitialized"},
    {"copy_out_of_bounds",
     "event_t e = async_work_group_copy(tile, in + 64, 64 + is_faulty, 0); wait_group_events(1, "
     "&e);",
     "^out-of-bounds: .*asynchronously reads 4 bytes at byte 512 of in"},
};

TEST(MemoryModel, FencesOrderAccessesThroughOneAtomicObject) {
  check_finding_cases(kFenceCases, "", true);
}

TEST(MemoryModel, HonoursOrdersAndScopes) {
  check_finding_cases(kScopeCases, "-cl-std=CL3.0", true);
}

TEST(MemoryModel, OnlyWriteBacksAreSilent) {
  check_finding_cases(kSilentWriteCases, "", true);
}

TEST(MemoryModel, AsynchronousCopiesLastUntilTheirWait) {
  check_finding_cases(kCopyCases, "", true);
}

}  // namespace
}  // namespace clstrict_test
