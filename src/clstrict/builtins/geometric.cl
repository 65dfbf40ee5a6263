// The geometric functions. Lengths are computed on a double4, padded with zeros, and without
// intermediate overflow or underflow.

static double compute_length(double4 v) { return hypot(hypot(v.x, v.y), hypot(v.z, v.w)); }

// As the specification requires, an infinite lane counts as 1 and the finite lanes beside it as 0.
static double4 compute_unit_vector(double4 v) {
  if (compute_length(v) == 0) return v;
  const double scale = fmax(fmax(fabs(v.x), fabs(v.y)), fmax(fabs(v.z), fabs(v.w)));
  for (int lane = 0; lane < 4; ++lane) {
    v[lane] = __builtin_isinf(v[lane]) ? copysign(1.0, v[lane]) : v[lane] / scale;
  }
  return v / compute_length(v);
}

#define DEFINE_GEOMETRIC(T, n, lanes, sum)                                              \
  BUILTIN double4 pad_to_double4(T##n a) {                                              \
    T##4 padded = 0;                                                                    \
    padded.lanes = a;                                                                   \
    return __builtin_convertvector(padded, double4);                                    \
  }                                                                                     \
  BUILTIN T dot(T##n a, T##n b) { return sum; }                                         \
  BUILTIN T length(T##n a) { return compute_length(pad_to_double4(a)); }                \
  BUILTIN T distance(T##n a, T##n b) {                                                  \
    return compute_length(pad_to_double4(a) - pad_to_double4(b));                       \
  }                                                                                     \
  BUILTIN T##n normalize(T##n a) {                                                      \
    return __builtin_convertvector(compute_unit_vector(pad_to_double4(a)), T##4).lanes; \
  }                                                                                     \
  BUILTIN T fast_length(T##n a) { return length(a); }                                   \
  BUILTIN T fast_distance(T##n a, T##n b) { return distance(a, b); }                    \
  BUILTIN T##n fast_normalize(T##n a) { return normalize(a); }
#define DEFINE_GEOMETRIC_WIDTHS(T, ...)                                         \
  DEFINE_GEOMETRIC(T, , x, (a * b))                                             \
  DEFINE_GEOMETRIC(T, 2, xy, (a.x * b.x + a.y * b.y))                           \
  DEFINE_GEOMETRIC(T, 3, xyz, (a.x * b.x + a.y * b.y + a.z * b.z))              \
  DEFINE_GEOMETRIC(T, 4, xyzw, (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)) \
  BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }  \
  BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }
FOR_EACH_FLOAT(DEFINE_GEOMETRIC_WIDTHS, )
