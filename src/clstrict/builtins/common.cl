// The built-in functions of OpenCL C. These files are one translation unit, in the order that
// CMakeLists.txt gives, which the build compiles. Their accesses are checked like a kernel's, and
// reported at the calling line.
//
// Two rules keep them short. A pointer here is generic, and matches every address space. And a
// vector overload that has no definition is scalarized: it calls lane_NAME for each lane if that
// exists, and otherwise the scalar NAME. A function that is only declared is resolved in that way.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BUILTIN __attribute__((overloadable))

#define FOR_EACH_SIGNED(F, ...) \
  F(char, __VA_ARGS__) F(short, __VA_ARGS__) F(int, __VA_ARGS__) F(long, __VA_ARGS__)
#define FOR_EACH_UNSIGNED(F, ...) \
  F(uchar, __VA_ARGS__) F(ushort, __VA_ARGS__) F(uint, __VA_ARGS__) F(ulong, __VA_ARGS__)
#define FOR_EACH_INTEGER(F, ...) FOR_EACH_SIGNED(F, __VA_ARGS__) FOR_EACH_UNSIGNED(F, __VA_ARGS__)
#define FOR_EACH_FLOAT(F, ...) F(half, __VA_ARGS__) F(float, __VA_ARGS__) F(double, __VA_ARGS__)
#define FOR_EACH_TYPE(F, ...) FOR_EACH_INTEGER(F, __VA_ARGS__) FOR_EACH_FLOAT(F, __VA_ARGS__)
#define FOR_EACH_WIDTH(T, F) F(T, 2) F(T, 3) F(T, 4) F(T, 8) F(T, 16)

// Each type with the signed and the unsigned integer type of its size, and its minimum and maximum.
#define FOR_EACH_INTEGER_TRAITS(F)            \
  F(char, char, uchar, CHAR_MIN, CHAR_MAX)    \
  F(uchar, char, uchar, 0, UCHAR_MAX)         \
  F(short, short, ushort, SHRT_MIN, SHRT_MAX) \
  F(ushort, short, ushort, 0, USHRT_MAX)      \
  F(int, int, uint, INT_MIN, INT_MAX)         \
  F(uint, int, uint, 0, UINT_MAX)             \
  F(long, long, ulong, LONG_MIN, LONG_MAX)    \
  F(ulong, long, ulong, 0, ULONG_MAX)
#define FOR_EACH_FLOAT_TRAITS(F)              \
  F(half, short, ushort, -INFINITY, INFINITY) \
  F(float, int, uint, -INFINITY, INFINITY)    \
  F(double, long, ulong, -INFINITY, INFINITY)
#define FOR_EACH_TYPE_TRAITS(F) FOR_EACH_INTEGER_TRAITS(F) FOR_EACH_FLOAT_TRAITS(F)

// The runtime passes any scalar as the low bits of a ulong.
#define DEFINE_BIT_CASTS(T, S, U, min_value, max_value) \
  BUILTIN ulong to_bits(T x) { return as_##U(x); }      \
  BUILTIN T T##_from_bits(ulong bits) { return as_##T((U)bits); }
FOR_EACH_TYPE_TRAITS(DEFINE_BIT_CASTS)

// The runtime's functions. runtime/work_group.cpp and its header have both enums too, in the same
// order.
enum SyncScope { WORK_GROUP, SUB_GROUP };
enum WorkItemQuery {
  DIMENSIONS,
  GLOBAL_SIZE,
  GLOBAL_OFFSET,
  GROUP_COUNT,
  GROUP_ID,
  ENQUEUED_LOCAL_SIZE,
  LOCAL_SIZE,
  LOCAL_ID,
  LOCAL_LINEAR_ID,
  SUB_GROUP_SIZE
};

ulong clstrict_query_work_item(enum WorkItemQuery query, uint dimension);
// Waits for all work-items of `scope`, which must pass the same `fences` and `uniform_argument`.
// Returns 1 in the first one that continues.
uint clstrict_synchronize(enum SyncScope scope, uint fences, ulong uniform_argument,
                          ulong contribution);
// A work-item's contribution at the last synchronization point of `scope`.
ulong clstrict_get_contribution(enum SyncScope scope, ulong item_index);
void clstrict_set_contribution(enum SyncScope scope, ulong item_index, ulong contribution);
// Returns the contribution of `lane` of the sub-group.
ulong clstrict_shuffle(ulong contribution, uint lane);

// runtime/memory_model.hpp has this enum too, in the same order.
enum MemoryScope { WORK_ITEM_SCOPE, SUB_GROUP_SCOPE, WORK_GROUP_SCOPE, DEVICE_SCOPE };
BUILTIN enum MemoryScope convert_scope(memory_scope scope) {
  return scope == memory_scope_work_item    ? WORK_ITEM_SCOPE
         : scope == memory_scope_sub_group  ? SUB_GROUP_SCOPE
         : scope == memory_scope_work_group ? WORK_GROUP_SCOPE
                                            : DEVICE_SCOPE;
}
void clstrict_fence(uint fences, memory_order order, enum MemoryScope scope);
