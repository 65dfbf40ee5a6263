// Intel's conversion of a float to tf32, which rounds to nearest even.

BUILTIN float intel_convert_tfloat32_as_float(float x) {
  const uint bits = as_uint(x);
  return x != x ? NAN : as_float((bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFu);
}

#define DEFINE_TF32_CONVERSION(T, n)                             \
  BUILTIN T##n intel_convert_tfloat32##n##_as_float##n(T##n x) { \
    for (int lane = 0; lane < n; ++lane) {                       \
      x[lane] = intel_convert_tfloat32_as_float(x[lane]);        \
    }                                                            \
    return x;                                                    \
  }
FOR_EACH_WIDTH(float, DEFINE_TF32_CONVERSION)
