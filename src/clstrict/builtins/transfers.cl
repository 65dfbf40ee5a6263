// vload, vstore and the asynchronous copies.

// An Unaligned vector needs only the alignment of its elements.
#define DEFINE_VLOAD_VSTORE(T, n)                                    \
  typedef T##n __attribute__((aligned(sizeof(T)))) Unaligned_##T##n; \
  BUILTIN T##n vload##n(size_t index, const T* source) {             \
    return *(const Unaligned_##T##n*)(source + index * n);           \
  }                                                                  \
  BUILTIN void vstore##n(T##n value, size_t index, T* destination) { \
    *(Unaligned_##T##n*)(destination + index * n) = value;           \
  }
FOR_EACH_TYPE(FOR_EACH_WIDTH, DEFINE_VLOAD_VSTORE)

#define DEFINE_VSTORE_HALF(T, mode)                                          \
  BUILTIN void vstore_half##mode(T value, size_t index, half* destination) { \
    destination[index] = convert_half##mode(value);                          \
  }
#define DEFINE_VSTORE_HALF_VECTOR(T, n, mode)                                       \
  BUILTIN half##n convert_half##n##mode(T##n);                                      \
  BUILTIN void vstore_half##n##mode(T##n value, size_t index, half* destination) {  \
    vstore##n(convert_half##n##mode(value), index, destination);                    \
  }                                                                                 \
  BUILTIN void vstorea_half##n##mode(T##n value, size_t index, half* destination) { \
    ((half##n*)destination)[index] = convert_half##n##mode(value);                  \
  }
#define FOR_EACH_ROUNDING_MODE(F, ...) \
  F(__VA_ARGS__, )                     \
  F(__VA_ARGS__, _rte) F(__VA_ARGS__, _rtz) F(__VA_ARGS__, _rtp) F(__VA_ARGS__, _rtn)
#define DEFINE_HALF_TRANSFERS(T, n)                                            \
  BUILTIN float##n vload_half##n(size_t index, const half* source) {           \
    return __builtin_convertvector(vload##n(index, source), float##n);         \
  }                                                                            \
  BUILTIN float##n vloada_half##n(size_t index, const half* source) {          \
    return __builtin_convertvector(((const half##n*)source)[index], float##n); \
  }                                                                            \
  FOR_EACH_ROUNDING_MODE(DEFINE_VSTORE_HALF_VECTOR, float, n)                  \
  FOR_EACH_ROUNDING_MODE(DEFINE_VSTORE_HALF_VECTOR, double, n)
BUILTIN float vload_half(size_t index, const half* source) { return source[index]; }
FOR_EACH_ROUNDING_MODE(DEFINE_VSTORE_HALF, float)
FOR_EACH_ROUNDING_MODE(DEFINE_VSTORE_HALF, double)
FOR_EACH_WIDTH(half, DEFINE_HALF_TRANSFERS)

// See runtime/async_copies.cpp.
event_t clstrict_begin_group_copy(void* destination, const void* source, size_t element_size,
                                  size_t count, size_t stride, event_t event);
void clstrict_wait_for_events(int count, event_t* events);

BUILTIN void wait_group_events(int count, event_t* events) {
  clstrict_wait_for_events(count, events);
}

#define DEFINE_ASYNC_COPY(T, n)                                                                \
  BUILTIN event_t async_work_group_strided_copy(T##n* destination, const T##n* source,         \
                                                size_t count, size_t stride, event_t event) {  \
    return clstrict_begin_group_copy(destination, source, sizeof(T##n), count, stride, event); \
  }                                                                                            \
  BUILTIN event_t async_work_group_copy(T##n* destination, const T##n* source, size_t count,   \
                                        event_t event) {                                       \
    return async_work_group_strided_copy(destination, source, count, 1, event);                \
  }                                                                                            \
  BUILTIN void prefetch(const T##n* source, size_t count) {}
FOR_EACH_TYPE(DEFINE_ASYNC_COPY, )
FOR_EACH_TYPE(FOR_EACH_WIDTH, DEFINE_ASYNC_COPY)
