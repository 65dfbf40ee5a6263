// The collective functions of sub-groups and work-groups. None of them is a fence.

// Reduces the contributions of the first `count` of `size` work-items, in order. The first
// work-item that continues replaces all contributions by their inclusive scan.
#define DEFINE_REDUCTION(T, name, identity, combined)                                          \
  BUILTIN T reduce_##name(enum SyncScope scope, T contribution, uint size, uint count) {       \
    if (clstrict_synchronize(scope, 0, 0, to_bits(contribution))) {                            \
      T accumulator = contribution;                                                            \
      for (uint item_index = 0; item_index < size; ++item_index) {                             \
        const T x = T##_from_bits(clstrict_get_contribution(scope, item_index));               \
        accumulator = item_index == 0 ? x : combined;                                          \
        clstrict_set_contribution(scope, item_index, to_bits(accumulator));                    \
      }                                                                                        \
    }                                                                                          \
    return count == 0 ? identity : T##_from_bits(clstrict_get_contribution(scope, count - 1)); \
  }                                                                                            \
  DEFINE_SCANS(T, name, sub_group, SUB_GROUP, get_sub_group_size(), get_sub_group_local_id())  \
  DEFINE_SCANS(T, name, intel_sub_group, SUB_GROUP, get_sub_group_size(),                      \
               get_sub_group_local_id())                                                       \
  DEFINE_SCANS(T, name, work_group, WORK_GROUP, get_group_item_count(), get_local_linear_id())
#define DEFINE_SCANS(T, name, prefix, scope, size, id)                                            \
  BUILTIN T prefix##_reduce_##name(T x) { return reduce_##name(scope, x, size, size); }           \
  BUILTIN T prefix##_scan_inclusive_##name(T x) { return reduce_##name(scope, x, size, id + 1); } \
  BUILTIN T prefix##_scan_exclusive_##name(T x) { return reduce_##name(scope, x, size, id); }

#define DEFINE_COLLECTIVES(T, S, U, min_value, max_value)                                          \
  DEFINE_REDUCTION(T, add, 0, accumulator + x)                                                     \
  DEFINE_REDUCTION(T, min, max_value, min(accumulator, x))                                         \
  DEFINE_REDUCTION(T, max, min_value, max(accumulator, x))                                         \
  BUILTIN T broadcast_value(enum SyncScope scope, T x, size_t item_index) {                        \
    clstrict_synchronize(scope, 0, item_index, to_bits(x));                                        \
    return T##_from_bits(clstrict_get_contribution(scope, item_index));                            \
  }                                                                                                \
  BUILTIN T sub_group_broadcast(T x, uint lane) { return broadcast_value(SUB_GROUP, x, lane); }    \
  BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) {                              \
    return broadcast_value(WORK_GROUP, x, (k * get_local_size(1) + j) * get_local_size(0) + i);    \
  }                                                                                                \
  BUILTIN T work_group_broadcast(T x, size_t i, size_t j) {                                        \
    return work_group_broadcast(x, i, j, 0);                                                       \
  }                                                                                                \
  BUILTIN T work_group_broadcast(T x, size_t i) { return work_group_broadcast(x, i, 0, 0); }       \
  BUILTIN T sub_group_shuffle(T x, uint lane) {                                                    \
    return T##_from_bits(clstrict_shuffle(to_bits(x), lane));                                      \
  }                                                                                                \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) {                                                \
    return sub_group_shuffle(x, get_sub_group_local_id() ^ mask);                                  \
  }                                                                                                \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) {                                                \
    return sub_group_shuffle(x, get_sub_group_local_id() - delta);                                 \
  }                                                                                                \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) {                                              \
    return sub_group_shuffle(x, get_sub_group_local_id() + delta);                                 \
  }                                                                                                \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster_size) {                        \
    const uint lane = get_sub_group_local_id(), mask = cluster_size - 1;                           \
    return sub_group_shuffle(x, (lane & ~mask) | ((lane + delta) & mask));                         \
  }                                                                                                \
  BUILTIN T sub_group_rotate(T x, int delta) {                                                     \
    return sub_group_clustered_rotate(x, delta, get_max_sub_group_size());                         \
  }                                                                                                \
  BUILTIN T intel_sub_group_broadcast(T x, uint lane) { return sub_group_broadcast(x, lane); }     \
  BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return sub_group_shuffle(x, lane); }         \
  BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle_xor(x, mask); } \
  BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                          \
    const uint lane = get_sub_group_local_id() + delta, size = get_max_sub_group_size();           \
    const T from_current = sub_group_shuffle(current, lane),                                       \
            from_next = sub_group_shuffle(next, lane - size);                                      \
    return lane < size ? from_current : from_next;                                                 \
  }                                                                                                \
  BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                        \
    return intel_sub_group_shuffle_down(previous, current, get_max_sub_group_size() - delta);      \
  }
FOR_EACH_TYPE_TRAITS(DEFINE_COLLECTIVES)

// cl_qcom_subgroup_shuffle. Lanes exchange values within clusters of `width` lanes, or of the whole
// sub-group if `width` is 0. `source` is an expression of the lane's index in its cluster. The
// second shuffle tests whether the source lane is active: an inactive lane gives poison, not 0.
#define DEFINE_QCOM_SHUFFLE(T, name, source)                                               \
  BUILTIN T qcom_sub_group_shuffle_##name(T x, uint offset, uint width, T default_value) { \
    const uint size = width != 0 ? width : get_max_sub_group_size();                       \
    const uint index = get_sub_group_local_id() % size, source_index = source;             \
    const uint lane =                                                                      \
        source_index < size ? get_sub_group_local_id() - index + source_index : UINT_MAX;  \
    const T other = sub_group_shuffle(x, lane);                                            \
    return sub_group_shuffle(0, lane) == 0 ? other : default_value;                        \
  }
FOR_EACH_TYPE(DEFINE_QCOM_SHUFFLE, xor, index ^ offset)
FOR_EACH_TYPE(DEFINE_QCOM_SHUFFLE, up, index - offset)
FOR_EACH_TYPE(DEFINE_QCOM_SHUFFLE, down, index + offset)
FOR_EACH_TYPE(DEFINE_QCOM_SHUFFLE, rotate_up, (index - offset) % size)
FOR_EACH_TYPE(DEFINE_QCOM_SHUFFLE, rotate_down, (index + offset) % size)

BUILTIN int sub_group_all(int x) { return sub_group_reduce_min(x != 0); }
BUILTIN int sub_group_any(int x) { return sub_group_reduce_max(x != 0); }
BUILTIN int work_group_all(int x) { return work_group_reduce_min(x != 0); }
BUILTIN int work_group_any(int x) { return work_group_reduce_max(x != 0); }
