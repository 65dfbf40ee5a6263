// convert_T, with saturation and the four rounding modes.

// The exact sign of rounded - x. A double represents every value except those of 64-bit integers.
#define DEFINE_ERROR_SIGN(S, ...) \
  BUILTIN int get_rounding_error_sign(double rounded, S x) { return (rounded > x) - (rounded < x); }
#define DEFINE_INT64_ERROR_SIGN(S, min_value, limit)                                              \
  BUILTIN int get_rounding_error_sign(double rounded, S x) {                                      \
    return rounded >= limit ? 1 : rounded < min_value ? -1 : ((S)rounded > x) - ((S)rounded < x); \
  }
FOR_EACH_FLOAT(DEFINE_ERROR_SIGN, )
DEFINE_ERROR_SIGN(int)
DEFINE_ERROR_SIGN(uint)
DEFINE_INT64_ERROR_SIGN(long, -0x1p63, 0x1p63)
DEFINE_INT64_ERROR_SIGN(ulong, 0, 0x1p64)

// A directed rounding gives the nearest value or its neighbour. Values of one sign are ordered as
// their bits are, so incrementing the bits increases the magnitude by one ulp.
#define DEFINE_FLOAT_CONVERSION(S, T, Bits)                         \
  BUILTIN T convert_##T(S x) { return x; }                          \
  BUILTIN T convert_##T##_rte(S x) { return x; }                    \
  BUILTIN T convert_##T##_rtp(S x) {                                \
    return get_rounding_error_sign((T)x, x) < 0                     \
               ? as_##T((Bits)(as_##Bits((T)x) + (x < 0 ? -1 : 1))) \
               : (T)x;                                              \
  }                                                                 \
  BUILTIN T convert_##T##_rtn(S x) {                                \
    return get_rounding_error_sign((T)x, x) > 0                     \
               ? as_##T((Bits)(as_##Bits((T)x) + (x < 0 ? 1 : -1))) \
               : (T)x;                                              \
  }                                                                 \
  BUILTIN T convert_##T##_rtz(S x) { return x < 0 ? convert_##T##_rtp(x) : convert_##T##_rtn(x); }
#define DEFINE_FLOAT_CONVERSIONS(T, S, U, min_value, max_value) \
  FOR_EACH_TYPE(DEFINE_FLOAT_CONVERSION, T, S)
FOR_EACH_FLOAT_TRAITS(DEFINE_FLOAT_CONVERSIONS)

// GPUs saturate a floating-point value even without _sat, and convert a NaN to 0.
#define DEFINE_ROUNDED_CONVERSION(S, T, mode, round)                                   \
  BUILTIN T convert_##T##_sat##mode(S x) { return saturate_to_##T(round((double)x)); } \
  BUILTIN T convert_##T##mode(S x) { return convert_##T##_sat##mode(x); }
#define DEFINE_FLOAT_TO_INTEGER(S, T)          \
  DEFINE_ROUNDED_CONVERSION(S, T, , trunc)     \
  DEFINE_ROUNDED_CONVERSION(S, T, _rtz, trunc) \
  DEFINE_ROUNDED_CONVERSION(S, T, _rte, rint)  \
  DEFINE_ROUNDED_CONVERSION(S, T, _rtp, ceil)  \
  DEFINE_ROUNDED_CONVERSION(S, T, _rtn, floor)

// The rounding mode has no effect between integer types.
#define DEFINE_ROUNDING_VARIANT(S, T, mode)      \
  BUILTIN T convert_##T##mode(S x) { return x; } \
  BUILTIN T convert_##T##_sat##mode(S x) { return convert_##T##_sat(x); }
#define DEFINE_INTEGER_TO_INTEGER(S, T, min_value, max_value)                \
  BUILTIN T convert_##T(S x) { return x; }                                   \
  BUILTIN T convert_##T##_sat(S x) {                                         \
    return x < 0                  ? ((long)x < min_value ? min_value : (T)x) \
           : (ulong)x > max_value ? max_value                                \
                                  : (T)x;                                    \
  }                                                                          \
  DEFINE_ROUNDING_VARIANT(S, T, _rte)                                        \
  DEFINE_ROUNDING_VARIANT(S, T, _rtz)                                        \
  DEFINE_ROUNDING_VARIANT(S, T, _rtp) DEFINE_ROUNDING_VARIANT(S, T, _rtn)

#define DEFINE_INTEGER_CONVERSIONS(T, S, U, min_value, max_value) \
  BUILTIN T saturate_to_##T(double x) {                           \
    return x != x                   ? 0                           \
           : x <= (double)min_value ? min_value                   \
           : x >= (double)max_value ? max_value                   \
                                    : (T)x;                       \
  }                                                               \
  FOR_EACH_FLOAT(DEFINE_FLOAT_TO_INTEGER, T)                      \
  FOR_EACH_INTEGER(DEFINE_INTEGER_TO_INTEGER, T, min_value, max_value)
FOR_EACH_INTEGER_TRAITS(DEFINE_INTEGER_CONVERSIONS)

// cl_intel_bfloat16_conversions. Narrowing rounds to nearest even, and keeps a NaN.
BUILTIN ushort intel_convert_bfloat16_as_ushort(float x) {
  const uint bits = as_uint(x);
  return x != x ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
BUILTIN float intel_convert_as_bfloat16_float(ushort x) { return as_float((uint)x << 16); }
#define DEFINE_BFLOAT16_CONVERSIONS(T, n)                              \
  BUILTIN ushort##n intel_convert_bfloat16_as_ushort(T##n);            \
  BUILTIN T##n intel_convert_as_bfloat16_float(ushort##n);             \
  BUILTIN ushort##n intel_convert_bfloat16##n##_as_ushort##n(T##n x) { \
    return intel_convert_bfloat16_as_ushort(x);                        \
  }                                                                    \
  BUILTIN T##n intel_convert_as_bfloat16##n##_float##n(ushort##n x) {  \
    return intel_convert_as_bfloat16_float(x);                         \
  }
FOR_EACH_WIDTH(float, DEFINE_BFLOAT16_CONVERSIONS)
