// The atomics of OpenCL C 2.0, and those of 1.2, which are relaxed and have the device's scope.

// runtime/atomics.cpp has this enum too, in the same order.
enum AtomicOperation { LOAD, STORE, UPDATE, COMPARE_EXCHANGE, FAILED_EXCHANGE };
ulong clstrict_begin_atomic(const volatile void* address, size_t size);
void clstrict_end_atomic(volatile void* address, size_t size, ulong new_value,
                         enum AtomicOperation operation, memory_order order,
                         enum MemoryScope scope);

// The statements of an atomic on `address`. `value` may use `old`.
#define APPLY_ATOMIC(T, value, operation, order, scope)                   \
  const T old = T##_from_bits(clstrict_begin_atomic(address, sizeof(T))); \
  clstrict_end_atomic(address, sizeof(T), to_bits((T)(value)), operation, order, scope)

// Defines the three forms of a function of 2.0.
#define DEFINE_ORDERED_VARIANTS(T, Result, name, value, operation, ...)                 \
  BUILTIN Result name##_explicit(__VA_ARGS__, memory_order order, memory_scope scope) { \
    APPLY_ATOMIC(T, value, operation, order, convert_scope(scope));                     \
    return (Result)old;                                                                 \
  }                                                                                     \
  BUILTIN Result name##_explicit(__VA_ARGS__, memory_order order) {                     \
    APPLY_ATOMIC(T, value, operation, order, DEVICE_SCOPE);                             \
    return (Result)old;                                                                 \
  }                                                                                     \
  BUILTIN Result name(__VA_ARGS__) {                                                    \
    APPLY_ATOMIC(T, value, operation, memory_order_seq_cst, DEVICE_SCOPE);              \
    return (Result)old;                                                                 \
  }

#define DEFINE_READ_MODIFY_WRITE(T, name, ordered_name, value)                          \
  BUILTIN T atomic_##name(volatile T* address, T x) {                                   \
    APPLY_ATOMIC(T, value, UPDATE, memory_order_relaxed, DEVICE_SCOPE);                 \
    return old;                                                                         \
  }                                                                                     \
  BUILTIN T atom_##name(volatile T* address, T x) { return atomic_##name(address, x); } \
  DEFINE_ORDERED_VARIANTS(T, T, ordered_name, value, UPDATE, volatile atomic_##T* address, T x)
#define DEFINE_FETCH_OPERATION(T, name, value) \
  DEFINE_READ_MODIFY_WRITE(T, name, atomic_fetch_##name, value)

#define DEFINE_COMPARE_EXCHANGE(T, name)                                                           \
  BUILTIN bool name##_explicit(volatile atomic_##T* address, T* expected, T x, memory_order order, \
                               memory_order failure_order, memory_scope scope) {                   \
    const T expected_value = *expected;                                                            \
    const T old = compare_exchange((volatile T*)address, expected_value, x, order, failure_order,  \
                                   convert_scope(scope));                                          \
    if (to_bits(old) == to_bits(expected_value)) {                                                 \
      return true;                                                                                 \
    }                                                                                              \
    *expected = old;                                                                               \
    return false;                                                                                  \
  }                                                                                                \
  BUILTIN bool name##_explicit(volatile atomic_##T* address, T* expected, T x, memory_order order, \
                               memory_order failure_order) {                                       \
    return name##_explicit(address, expected, x, order, failure_order, memory_scope_device);       \
  }                                                                                                \
  BUILTIN bool name(volatile atomic_##T* address, T* expected, T x) {                              \
    return name##_explicit(address, expected, x, memory_order_seq_cst, memory_order_seq_cst);      \
  }

#define DEFINE_EXCHANGES(T)                                                                    \
  DEFINE_READ_MODIFY_WRITE(T, xchg, atomic_exchange, x)                                        \
  BUILTIN T compare_exchange(volatile T* address, T expected, T x, memory_order order,         \
                             memory_order failure_order, enum MemoryScope scope) {             \
    APPLY_ATOMIC(T, x, to_bits(old) == to_bits(expected) ? COMPARE_EXCHANGE : FAILED_EXCHANGE, \
                 to_bits(old) == to_bits(expected) ? order : failure_order, scope);            \
    return old;                                                                                \
  }                                                                                            \
  BUILTIN T atomic_cmpxchg(volatile T* address, T expected, T x) {                             \
    return compare_exchange(address, expected, x, memory_order_relaxed, memory_order_relaxed,  \
                            DEVICE_SCOPE);                                                     \
  }                                                                                            \
  BUILTIN T atom_cmpxchg(volatile T* address, T expected, T x) {                               \
    return atomic_cmpxchg(address, expected, x);                                               \
  }                                                                                            \
  DEFINE_COMPARE_EXCHANGE(T, atomic_compare_exchange_strong)                                   \
  DEFINE_COMPARE_EXCHANGE(T, atomic_compare_exchange_weak)                                     \
  BUILTIN void atomic_init(volatile atomic_##T* address, T x) { *(T*)address = x; }            \
  DEFINE_ORDERED_VARIANTS(T, T, atomic_load, old, LOAD, volatile atomic_##T* address)          \
  DEFINE_ORDERED_VARIANTS(T, void, atomic_store, x, STORE, volatile atomic_##T* address, T x)

#define DEFINE_INTEGER_ATOMICS(T)                                                 \
  DEFINE_EXCHANGES(T)                                                             \
  DEFINE_FETCH_OPERATION(T, add, old + x)                                         \
  DEFINE_FETCH_OPERATION(T, sub, old - x)                                         \
  DEFINE_FETCH_OPERATION(T, min, min(old, x))                                     \
  DEFINE_FETCH_OPERATION(T, max, max(old, x))                                     \
  DEFINE_FETCH_OPERATION(T, and, (old & x))                                       \
  DEFINE_FETCH_OPERATION(T, or, old | x)                                          \
  DEFINE_FETCH_OPERATION(T, xor, old ^ x)                                         \
  BUILTIN T atomic_inc(volatile T* address) { return atomic_add(address, (T)1); } \
  BUILTIN T atomic_dec(volatile T* address) { return atomic_sub(address, (T)1); } \
  BUILTIN T atom_inc(volatile T* address) { return atomic_inc(address); }         \
  BUILTIN T atom_dec(volatile T* address) { return atomic_dec(address); }

DEFINE_INTEGER_ATOMICS(int)
DEFINE_INTEGER_ATOMICS(uint)
DEFINE_INTEGER_ATOMICS(long)
DEFINE_INTEGER_ATOMICS(ulong)
DEFINE_EXCHANGES(float)
DEFINE_EXCHANGES(double)
