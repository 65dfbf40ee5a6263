// The sub-group functions that only the active lanes call: ballots, votes, and non-uniform and
// clustered reductions. All are built on the shuffle, which returns poison from an inactive lane.

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) {
  return ballot[lane / 32 % 4] >> lane % 32 & 1;
}
BUILTIN int sub_group_inverse_ballot(uint4 ballot) {
  return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id());
}

// The bits of the sub-group's lanes from `first` up to, but not including, `end`.
static uint4 make_lane_mask(uint first, uint end) {
  uint4 mask = 0;
  for (uint lane = first; lane < min(end, get_sub_group_size()); ++lane) {
    mask[lane / 32] |= 1U << lane % 32;
  }
  return mask;
}
#define DEFINE_LANE_MASK(name, first, end)          \
  BUILTIN uint4 get_sub_group_##name##_mask(void) { \
    const uint lane = get_sub_group_local_id();     \
    return make_lane_mask(first, end);              \
  }
DEFINE_LANE_MASK(eq, lane, lane + 1)
DEFINE_LANE_MASK(ge, lane, UINT_MAX)
DEFINE_LANE_MASK(gt, lane + 1, UINT_MAX)
DEFINE_LANE_MASK(le, 0, lane + 1)
DEFINE_LANE_MASK(lt, 0, lane)

static uint count_set_bits(uint4 mask) {
  return popcount(as_ulong(mask.lo)) + popcount(as_ulong(mask.hi));
}
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) {
  return count_set_bits(ballot & make_lane_mask(0, UINT_MAX));
}
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return count_set_bits(ballot & get_sub_group_le_mask());
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return count_set_bits(ballot & get_sub_group_lt_mask());
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) {
  const ulong2 bits = as_ulong2(ballot & make_lane_mask(0, UINT_MAX));
  return bits.lo != 0 ? ctz(bits.lo) : 64 + ctz(bits.hi);
}
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) {
  const ulong2 bits = as_ulong2(ballot & make_lane_mask(0, UINT_MAX));
  return bits.hi != 0 ? 127 - clz(bits.hi) : 63 - clz(bits.lo);
}

// Each lane starts with its neighbour. So unless all lanes are active, the first shuffle reads an
// inactive one, and the scheduler lets the lanes in an earlier branch reconverge first.
BUILTIN uint4 sub_group_ballot(int predicate) {
  const uint own_lane = get_sub_group_local_id(), size = get_sub_group_size();
  uint4 ballot = 0;
  for (uint distance = 1; distance <= size; ++distance) {
    const uint lane = (own_lane + distance) % size;
    ballot[lane / 32] |= (uint)(clstrict_shuffle(predicate != 0, lane) == 1) << lane % 32;
  }
  return ballot;
}
static uint get_first_active_lane(void) { return sub_group_ballot_find_lsb(sub_group_ballot(1)); }
BUILTIN int sub_group_elect(void) { return get_first_active_lane() == get_sub_group_local_id(); }
BUILTIN int sub_group_non_uniform_any(int predicate) {
  return count_set_bits(sub_group_ballot(predicate)) > 0;
}
BUILTIN int sub_group_non_uniform_all(int predicate) {
  return !sub_group_non_uniform_any(!predicate);
}

// Reduces the `operand` of the active lanes from `first` up to, but not including, `end`, in order.
#define DEFINE_ACTIVE_REDUCTION(T, name, identity, operand, combined)   \
  BUILTIN T reduce_active_##name(T value, uint first, uint end) {       \
    const uint4 active_lanes = sub_group_ballot(1);                     \
    T accumulator = identity;                                           \
    for (uint lane = 0; lane < get_sub_group_size(); ++lane) {          \
      if (!sub_group_ballot_bit_extract(active_lanes, lane)) continue;  \
      const T x = sub_group_shuffle(operand, lane);                     \
      if (lane >= first && lane < end) accumulator = combined;          \
    }                                                                   \
    return accumulator;                                                 \
  }                                                                     \
  BUILTIN T sub_group_non_uniform_reduce_##name(T x) {                  \
    return reduce_active_##name(x, 0, UINT_MAX);                        \
  }                                                                     \
  BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) {          \
    return reduce_active_##name(x, 0, get_sub_group_local_id() + 1);    \
  }                                                                     \
  BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) {          \
    return reduce_active_##name(x, 0, get_sub_group_local_id());        \
  }                                                                     \
  BUILTIN T sub_group_clustered_reduce_##name(T x, uint cluster_size) { \
    const uint first = get_sub_group_local_id() & -cluster_size;        \
    return reduce_active_##name(x, first, first + cluster_size);        \
  }

#define DEFINE_NON_UNIFORM_FUNCTIONS(T, S, U, min_value, max_value)                                \
  DEFINE_ACTIVE_REDUCTION(T, add, 0, value, accumulator + x)                                       \
  DEFINE_ACTIVE_REDUCTION(T, mul, 1, value, (accumulator * x))                                     \
  DEFINE_ACTIVE_REDUCTION(T, min, max_value, value, min(accumulator, x))                           \
  DEFINE_ACTIVE_REDUCTION(T, max, min_value, value, max(accumulator, x))                           \
  BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return sub_group_shuffle(x, lane); } \
  BUILTIN T sub_group_broadcast_first(T x) {                                                       \
    return sub_group_shuffle(x, get_first_active_lane());                                          \
  }                                                                                                \
  BUILTIN int sub_group_non_uniform_all_equal(T x) {                                               \
    return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));                           \
  }
FOR_EACH_TYPE_TRAITS(DEFINE_NON_UNIFORM_FUNCTIONS)
FOR_EACH_INTEGER(DEFINE_ACTIVE_REDUCTION, and, -1, value, (accumulator & x))
FOR_EACH_INTEGER(DEFINE_ACTIVE_REDUCTION, or, 0, value, accumulator | x)
FOR_EACH_INTEGER(DEFINE_ACTIVE_REDUCTION, xor, 0, value, accumulator ^ x)
DEFINE_ACTIVE_REDUCTION(int, logical_and, 1, value != 0, (accumulator & x))
DEFINE_ACTIVE_REDUCTION(int, logical_or, 0, value != 0, accumulator | x)
DEFINE_ACTIVE_REDUCTION(int, logical_xor, 0, value != 0, accumulator ^ x)
