// Functions of integers, and the dot products of packed bytes.

#define BIT_WIDTH(T) (8 * (int)sizeof(T))

BUILTIN ulong mul_hi(ulong a, ulong b) {
  const ulong a_low = (uint)a, b_low = (uint)b;
  const ulong middle = (a >> 32) * b_low + (a_low * b_low >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + (uint)middle) >> 32);
}
BUILTIN long mul_hi(long a, long b) {
  return mul_hi((ulong)a, (ulong)b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

// `Accumulator` can represent a * b + c for any values of T, and `Widened` has twice the bits of T.
#define DEFINE_WIDENING_FUNCTIONS(T, U, Widened, Accumulator, min_value, max_value)           \
  BUILTIN T mul_hi(T a, T b) { return (Accumulator)a * b >> BIT_WIDTH(T); }                   \
  BUILTIN Widened upsample(T high, U low) { return (Accumulator)high << BIT_WIDTH(T) | low; } \
  BUILTIN T mad_sat(T a, T b, T c) {                                                          \
    const Accumulator sum = (Accumulator)a * b + c;                                           \
    return sum < min_value ? min_value : sum > max_value ? max_value : sum;                   \
  }
DEFINE_WIDENING_FUNCTIONS(char, uchar, short, long, CHAR_MIN, CHAR_MAX)
DEFINE_WIDENING_FUNCTIONS(uchar, uchar, ushort, ulong, 0, UCHAR_MAX)
DEFINE_WIDENING_FUNCTIONS(short, ushort, int, long, SHRT_MIN, SHRT_MAX)
DEFINE_WIDENING_FUNCTIONS(ushort, ushort, uint, ulong, 0, USHRT_MAX)
DEFINE_WIDENING_FUNCTIONS(int, uint, long, long, INT_MIN, INT_MAX)
DEFINE_WIDENING_FUNCTIONS(uint, uint, ulong, ulong, 0, UINT_MAX)

#define DEFINE_INTEGER_FUNCTIONS(T, S, U, min_value, max_value)                                   \
  BUILTIN T max(T a, T b) { return a < b ? b : a; }                                               \
  BUILTIN T min(T a, T b) { return b < a ? b : a; }                                               \
  BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                          \
  BUILTIN U abs(T x) { return x < 0 ? -x : x; }                                                   \
  BUILTIN U abs_diff(T a, T b) { return a < b ? b - a : a - b; }                                  \
  BUILTIN T hadd(T a, T b) { return (a >> 1) + (b >> 1) + (a & b & 1); }                          \
  BUILTIN T rhadd(T a, T b) { return (a >> 1) + (b >> 1) + ((a | b) & 1); }                       \
  BUILTIN T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; }                                    \
  BUILTIN T popcount(T x) { return __builtin_popcountl((U)x); }                                   \
  BUILTIN T ctz(T x) { return x == 0 ? BIT_WIDTH(T) : __builtin_ctzl(x); }                        \
  BUILTIN T clz(T x) { return x == 0 ? BIT_WIDTH(T) : __builtin_clzl((U)x) - 64 + BIT_WIDTH(T); } \
  BUILTIN T rotate(T x, T shift) {                                                                \
    return (U)x << (shift & (BIT_WIDTH(T) - 1)) | (U)x >> (-shift & (BIT_WIDTH(T) - 1));          \
  }                                                                                               \
  BUILTIN T add_sat(T a, T b) {                                                                   \
    return b > 0 && a > max_value - b   ? max_value                                               \
           : b < 0 && a < min_value - b ? min_value                                               \
                                        : a + b;                                                  \
  }                                                                                               \
  BUILTIN T sub_sat(T a, T b) {                                                                   \
    return b < 0 && a > max_value + b   ? max_value                                               \
           : b > 0 && a < min_value + b ? min_value                                               \
                                        : a - b;                                                  \
  }
FOR_EACH_INTEGER_TRAITS(DEFINE_INTEGER_FUNCTIONS)

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c) {
  return mul_hi(a, b) != 0 ? ULONG_MAX : add_sat(a * b, c);
}
// The 128-bit sum fits a long if its high half is the sign extension of its low half.
BUILTIN long mad_sat(long a, long b, long c) {
  const ulong low = (ulong)a * b + c;
  const long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
  return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}

// cl_khr_extended_bit_ops.
static ulong make_low_bit_mask(uint count) { return count < 64 ? (1UL << count) - 1 : ULONG_MAX; }
#define DEFINE_BIT_OPERATIONS(T, S, U, ...)                                              \
  BUILTIN T bitfield_insert(T base, T bits, uint offset, uint count) {                   \
    return base ^ ((base ^ (ulong)bits << offset) & make_low_bit_mask(count) << offset); \
  }                                                                                      \
  BUILTIN U bitfield_extract_unsigned(T base, uint offset, uint count) {                 \
    return (ulong)(U)base >> offset & make_low_bit_mask(count);                          \
  }                                                                                      \
  BUILTIN S bitfield_extract_signed(T base, uint offset, uint count) {                   \
    return count == 0 ? 0 : (long)base << (64 - offset - count) >> (64 - count);         \
  }                                                                                      \
  BUILTIN T bit_reverse(T x) { return __builtin_bitreverse64(x) >> (64 - BIT_WIDTH(T)); }
FOR_EACH_INTEGER_TRAITS(DEFINE_BIT_OPERATIONS)

// Like AMD's and NVIDIA's instructions, these use only the low 24 bits of each factor.
#define DEFINE_MUL24(T)                                               \
  BUILTIN T mul24(T a, T b) { return (a << 8 >> 8) * (b << 8 >> 8); } \
  BUILTIN T mad24(T a, T b, T c) { return mul24(a, b) + c; }
DEFINE_MUL24(int)
DEFINE_MUL24(uint)

#define DEFINE_INT8_DOT(Sum, A, B, signs)                                                         \
  BUILTIN Sum dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }             \
  BUILTIN Sum dot_acc_sat(A a, B b, Sum sum) { return add_sat(dot(a, b), sum); }                  \
  BUILTIN Sum dot_4x8packed_##signs##_##Sum(uint a, uint b) { return dot(as_##A(a), as_##B(b)); } \
  BUILTIN Sum dot_acc_sat_4x8packed_##signs##_##Sum(uint a, uint b, Sum sum) {                    \
    return dot_acc_sat(as_##A(a), as_##B(b), sum);                                                \
  }
DEFINE_INT8_DOT(uint, uchar4, uchar4, uu)
DEFINE_INT8_DOT(int, char4, char4, ss)
DEFINE_INT8_DOT(int, uchar4, char4, us)
DEFINE_INT8_DOT(int, char4, uchar4, su)

#define DEFINE_ARM_DOT(Sum, V)                                           \
  BUILTIN Sum arm_dot(V a, V b) { return dot(a, b); }                    \
  BUILTIN Sum arm_dot_acc(V a, V b, Sum sum) { return dot(a, b) + sum; } \
  BUILTIN Sum arm_dot_acc_sat(V a, V b, Sum sum) { return dot_acc_sat(a, b, sum); }
DEFINE_ARM_DOT(uint, uchar4)
DEFINE_ARM_DOT(int, char4)
