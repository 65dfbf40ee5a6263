// Floating-point functions. Most call the host's in double, so a half or a float result is almost
// always correctly rounded. That includes the native_ and half_ functions, which a GPU only
// approximates.

#define DEFINE_UNARY(T, name, value) \
  BUILTIN T name(T argument) {       \
    const double x = argument;       \
    return value;                    \
  }
#define DEFINE_BINARY(T, name, value)   \
  BUILTIN T name(T first, T second) {   \
    const double x = first, y = second; \
    return value;                       \
  }
#define DEFINE_LIBM_UNARY(name) FOR_EACH_FLOAT(DEFINE_UNARY, name, __builtin_##name(x))
#define DEFINE_LIBM_BINARY(name) FOR_EACH_FLOAT(DEFINE_BINARY, name, __builtin_##name(x, y))
#define FOR_EACH_OF_4(F, a, b, c, d) F(a) F(b) F(c) F(d)

FOR_EACH_OF_4(DEFINE_LIBM_UNARY, sin, cos, tan, asin)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, acos, atan, sinh, cosh)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, tanh, asinh, acosh, atanh)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, exp, exp2, expm1, logb)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, log, log2, log10, log1p)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, erf, erfc, lgamma, tgamma)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, ceil, floor, rint, round)
FOR_EACH_OF_4(DEFINE_LIBM_UNARY, trunc, fabs, sqrt, cbrt)
FOR_EACH_OF_4(DEFINE_LIBM_BINARY, fmax, fmin, fdim, copysign)
FOR_EACH_OF_4(DEFINE_LIBM_BINARY, fmod, remainder, hypot, atan2)
DEFINE_LIBM_BINARY(pow)

FOR_EACH_FLOAT(DEFINE_UNARY, exp10, __builtin_pow(10, x))
FOR_EACH_FLOAT(DEFINE_UNARY, rsqrt, 1 / __builtin_sqrt(x))
FOR_EACH_FLOAT(DEFINE_UNARY, degrees, x / M_PI * 180)
FOR_EACH_FLOAT(DEFINE_UNARY, radians, x / 180 * M_PI)
FOR_EACH_FLOAT(DEFINE_UNARY, sign, x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0)
FOR_EACH_FLOAT(DEFINE_UNARY, asinpi, asin(x) / M_PI)
FOR_EACH_FLOAT(DEFINE_UNARY, acospi, acos(x) / M_PI)
FOR_EACH_FLOAT(DEFINE_UNARY, atanpi, atan(x) / M_PI)
FOR_EACH_FLOAT(DEFINE_BINARY, atan2pi, atan2(x, y) / M_PI)
FOR_EACH_FLOAT(DEFINE_BINARY, step, y < x ? 0 : 1)
FOR_EACH_FLOAT(DEFINE_BINARY, maxmag, fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y))
FOR_EACH_FLOAT(DEFINE_BINARY, minmag, fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y))
// max and min are written as the specification defines them, so they keep a NaN in x.
FOR_EACH_FLOAT(DEFINE_BINARY, max, x < y ? y : x)
FOR_EACH_FLOAT(DEFINE_BINARY, min, y < x ? y : x)

// The argument reductions of these two are exact, unlike a multiplication by pi.
static double compute_sinpi(double x) {
  const double reduced = remainder(x, 2.0);
  const double folded = fabs(reduced) > 0.5 ? copysign(1.0, reduced) - reduced : reduced;
  return folded == 0 ? copysign(0.0, x) : sin(M_PI * folded);
}
static double compute_cospi(double x) {
  const double reduced = fabs(remainder(x, 2.0));
  return reduced < 0.25 ? cos(M_PI * reduced) : sin(M_PI * (0.5 - reduced));
}
FOR_EACH_FLOAT(DEFINE_UNARY, sinpi, compute_sinpi(x))
FOR_EACH_FLOAT(DEFINE_UNARY, cospi, compute_cospi(x))
FOR_EACH_FLOAT(DEFINE_UNARY, tanpi, compute_sinpi(x) / compute_cospi(x))

// powr is a NaN exactly where exp(y * log(x)) is, such as for 0 ^ 0.
FOR_EACH_FLOAT(DEFINE_BINARY, powr, __builtin_isnan(y* log(x)) ? NAN : pow(fabs(x), y))

// The logarithm of x amplifies the rounding error of 1 / n, so that error is compensated.
static double compute_rootn(double x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
  const double exponent = 1.0 / n, exponent_error = __builtin_fma(-exponent, n, 1) / n;
  double root = pow(fabs(x), exponent);
  if (root > 0 && root < INFINITY) root += root * (exponent_error * log(fabs(x)));
  return n % 2 == 0 ? root : copysign(root, x);
}

#define DEFINE_NATIVE_UNARY(name) \
  DEFINE_UNARY(float, native_##name, name(x)) DEFINE_UNARY(float, half_##name, name(x))
#define DEFINE_NATIVE_BINARY(name, value) \
  DEFINE_BINARY(float, native_##name, value) DEFINE_BINARY(float, half_##name, value)
BUILTIN double recip(double x) { return 1 / x; }
FOR_EACH_OF_4(DEFINE_NATIVE_UNARY, exp, exp2, exp10, recip)
FOR_EACH_OF_4(DEFINE_NATIVE_UNARY, log, log2, log10, rsqrt)
FOR_EACH_OF_4(DEFINE_NATIVE_UNARY, sin, cos, tan, sqrt)
DEFINE_NATIVE_BINARY(divide, x / y)
DEFINE_NATIVE_BINARY(powr, powr(x, y))

BUILTIN half fma(half a, half b, half c) { return __builtin_fma(a, b, c); }
BUILTIN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILTIN double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

#define DEFINE_MAD(T, n) \
  BUILTIN T##n mad(T##n a, T##n b, T##n c) { return a * b + c; }
#define DEFINE_COMMON_MATH(T, S, U, ...)                                                         \
  DEFINE_MAD(T, )                                                                                \
  FOR_EACH_WIDTH(T, DEFINE_MAD)                                                                  \
  BUILTIN T clamp(T x, T min_value, T max_value) { return fmin(fmax(x, min_value), max_value); } \
  BUILTIN T mix(T x, T y, T weight) { return x + (y - x) * weight; }                             \
  BUILTIN T smoothstep(T low, T high, T x) {                                                     \
    const double t = fmin(fmax(((double)x - low) / ((double)high - low), 0.0), 1.0);             \
    return t * t * (3 - 2 * t);                                                                  \
  }                                                                                              \
  BUILTIN T ldexp(T x, int exponent) { return __builtin_ldexp(x, exponent); }                    \
  BUILTIN T pown(T x, int exponent) { return __builtin_pow(x, exponent); }                       \
  BUILTIN T rootn(T x, int n) { return compute_rootn(x, n); }                                    \
  BUILTIN int ilogb(T x) {                                                                       \
    return x == 0 ? FP_ILOGB0 : __builtin_isfinite(x) ? (int)logb(x) : INT_MAX;                  \
  }                                                                                              \
  BUILTIN T nextafter(T x, T y) {                                                                \
    return x != x || y != y ? x + y                                                              \
           : x == y         ? y                                                                  \
           : x == 0         ? copysign(as_##T((U)1), y)                                          \
                            : as_##T((U)(as_##U(x) + ((x < y) == (x > 0) ? 1 : -1)));            \
  }
FOR_EACH_FLOAT_TRAITS(DEFINE_COMMON_MATH)

// The functions with an output parameter. Each of the two results is a function without pointers,
// which can be scalarized, and the second is stored with one checked access.

// Returns the low 7 bits of the quotient, with its sign. The C library guarantees only 3.
static int compute_remquo_quotient(double x, double y) {
  const double divisor = fabs(y), dividend = fmod(fabs(x), 128 * divisor);
  const double quotient = rint(dividend / divisor - remainder(dividend, divisor) / divisor);
  return quotient != quotient ? 0 : (x < 0) == (y < 0) ? (int)quotient % 128 : -(int)quotient % 128;
}

#define DEFINE_PARTIAL_RESULTS(T, ...)                                                   \
  BUILTIN int get_frexp_exponent(T x) {                                                  \
    return x != 0 && __builtin_isfinite(x) ? ilogb(x) + 1 : 0;                           \
  }                                                                                      \
  BUILTIN T get_frexp_mantissa(T x) { return ldexp(x, -get_frexp_exponent(x)); }         \
  BUILTIN T get_modf_fraction(T x) {                                                     \
    return copysign(__builtin_isinf(x) ? (T)0 : x - trunc(x), x);                        \
  }                                                                                      \
  BUILTIN T get_fract_fraction(T x) {                                                    \
    return x == 0 || !__builtin_isfinite(x) ? get_modf_fraction(x)                       \
                                            : fmin(x - floor(x), nextafter((T)1, (T)0)); \
  }                                                                                      \
  BUILTIN int get_gamma_sign(T x) {                                                      \
    return x > 0 ? 1 : x != x || x == floor(x) ? 0 : fmod(floor(x), (T)2) == 0 ? 1 : -1; \
  }                                                                                      \
  BUILTIN int get_remquo_quotient(T x, T y) { return compute_remquo_quotient(x, y); }
FOR_EACH_FLOAT(DEFINE_PARTIAL_RESULTS, )

#define DEFINE_WITH_OUTPUT(V, name, get_result, Output, get_output) \
  BUILTIN V get_result(V);                                          \
  BUILTIN Output get_output(V);                                     \
  BUILTIN V name(V x, Output* output) {                             \
    *output = get_output(x);                                        \
    return get_result(x);                                           \
  }
#define DEFINE_OUTPUT_FUNCTIONS(T, n)                                             \
  DEFINE_WITH_OUTPUT(T##n, frexp, get_frexp_mantissa, int##n, get_frexp_exponent) \
  DEFINE_WITH_OUTPUT(T##n, modf, get_modf_fraction, T##n, trunc)                  \
  DEFINE_WITH_OUTPUT(T##n, fract, get_fract_fraction, T##n, floor)                \
  DEFINE_WITH_OUTPUT(T##n, sincos, sin, T##n, cos)                                \
  DEFINE_WITH_OUTPUT(T##n, lgamma_r, lgamma, int##n, get_gamma_sign)              \
  BUILTIN T##n remainder(T##n, T##n);                                             \
  BUILTIN int##n get_remquo_quotient(T##n, T##n);                                 \
  BUILTIN T##n remquo(T##n x, T##n y, int##n* quotient) {                         \
    *quotient = get_remquo_quotient(x, y);                                        \
    return remainder(x, y);                                                       \
  }
FOR_EACH_FLOAT(DEFINE_OUTPUT_FUNCTIONS, )
FOR_EACH_FLOAT(FOR_EACH_WIDTH, DEFINE_OUTPUT_FUNCTIONS)
