// The atomics that only forward to those of atomics.cl: on an atomic_flag, which is an atomic_int,
// and on an atomic_uintptr_t with a signed offset. The variadic arguments are the optional order
// and scope.

#define DEFINE_ATOMIC_ALIASES(suffix, parameters, ...)                                        \
  BUILTIN bool atomic_flag_test_and_set##suffix(volatile atomic_flag* flag parameters) {      \
    return atomic_exchange##suffix(flag, 1 __VA_ARGS__) != 0;                                 \
  }                                                                                           \
  BUILTIN void atomic_flag_clear##suffix(volatile atomic_flag* flag parameters) {             \
    atomic_store##suffix(flag, 0 __VA_ARGS__);                                                \
  }                                                                                           \
  BUILTIN ulong atomic_fetch_add##suffix(volatile atomic_ulong* address, long x parameters) { \
    return atomic_fetch_add##suffix(address, (ulong)x __VA_ARGS__);                           \
  }                                                                                           \
  BUILTIN ulong atomic_fetch_sub##suffix(volatile atomic_ulong* address, long x parameters) { \
    return atomic_fetch_sub##suffix(address, (ulong)x __VA_ARGS__);                           \
  }
#define ORDER_PARAMETER , memory_order order
#define ORDER_AND_SCOPE_PARAMETERS , memory_order order, memory_scope scope
DEFINE_ATOMIC_ALIASES(, , )
DEFINE_ATOMIC_ALIASES(_explicit, ORDER_PARAMETER, , order)
DEFINE_ATOMIC_ALIASES(_explicit, ORDER_AND_SCOPE_PARAMETERS, , order, scope)
