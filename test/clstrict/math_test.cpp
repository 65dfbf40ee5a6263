// The floating-point built-ins, on seeded random inputs and on special values.
#include <CL/cl_half.h>

#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <sstream>

#include "host.hpp"

namespace clstrict_test {
namespace {

// The operands are x, y and z of type T, and an int n. `whole` is a T and `exponent` an int, for
// output parameters.
const char* const kLaneWiseExpressions[] = {"acos(x)",
                                            "acosh(x)",
                                            "acospi(x)",
                                            "asin(x)",
                                            "asinh(x)",
                                            "asinpi(x)",
                                            "atan(x)",
                                            "atan2(x, y)",
                                            "atan2pi(x, y)",
                                            "atanh(x)",
                                            "atanpi(x)",
                                            "cbrt(x)",
                                            "ceil(x)",
                                            "copysign(x, y)",
                                            "cos(x)",
                                            "cosh(x)",
                                            "cospi(x)",
                                            "erf(x)",
                                            "erfc(x)",
                                            "exp(x)",
                                            "exp2(x)",
                                            "exp10(x)",
                                            "expm1(x)",
                                            "fabs(x)",
                                            "fdim(x, y)",
                                            "floor(x)",
                                            "fma(x, y, z)",
                                            "fmax(x, y)",
                                            "fmin(x, y)",
                                            "fmod(x, y)",
                                            "hypot(x, y)",
                                            "ldexp(x, n)",
                                            "log(x)",
                                            "log2(x)",
                                            "log10(x)",
                                            "log1p(x)",
                                            "logb(x)",
                                            "maxmag(x, y)",
                                            "minmag(x, y)",
                                            "pow(x, y)",
                                            "pown(x, n)",
                                            "powr(x, y)",
                                            "remainder(x, y)",
                                            "rint(x)",
                                            "rootn(x, n)",
                                            "round(x)",
                                            "rsqrt(x)",
                                            "sin(x)",
                                            "sinh(x)",
                                            "sinpi(x)",
                                            "sqrt(x)",
                                            "tan(x)",
                                            "tanh(x)",
                                            "tanpi(x)",
                                            "tgamma(x)",
                                            "trunc(x)",
                                            "degrees(x)",
                                            "radians(x)",
                                            "sign(x)",
                                            "step(x, y)",
                                            "lgamma(fabs(x) + 3)",
                                            "lgamma_r(fabs(x) + 3, &exponent)",
                                            "smoothstep((T)-9, (T)9, x)",
                                            "frexp(x, &exponent)",
                                            "(frexp(x, &exponent), CONVERT(exponent))",
                                            "modf(x, &whole)",
                                            "(modf(x, &whole), whole)",
                                            "fract(x, &whole)",
                                            "(fract(x, &whole), whole)",
                                            "sincos(x, &whole)",
                                            "(sincos(x, &whole), whole)",
                                            "remquo(x, y, &exponent)",
                                            "(remquo(x, y, &exponent), CONVERT(exponent % 8))",
                                            "CONVERT(ilogb(x))"};

const char* const kGeometricExpressions[] = {"length((T4)(x, y, z, x))",
                                             "length((T3)(x, y, z))",
                                             "length(x)",
                                             "distance((T2)(x, y), (T2)(z, x))",
                                             "normalize((T4)(x, y, z, x)).y",
                                             "normalize((T3)(x, y, z)).z",
                                             "normalize(x)",
                                             "cross((T3)(x, 0, 2), (T3)(0, y, 0)).z",
                                             "cross((T4)(x, 0, y, z), (T4)(0, y, 0, z)).x",
                                             "cross((T4)(x, y, 0, z), (T4)(0, y, z, z)).y",
                                             "cross((T4)x, (T4)y).w"};

constexpr std::size_t kMathSampleCount = 256;

// Exact in a half, so that every type has the same operands: x, y, z and n of each sample.
std::vector<float> generate_operands() {
  std::mt19937 random(5);
  std::vector<float> operands;
  for (std::size_t index = 0; index < 4 * kMathSampleCount; ++index) {
    const int mantissa = static_cast<int>(random() % 2048) * 2 - 2047;
    const int small_integer = mantissa / 256;
    operands.push_back(index % 4 == 3 ? static_cast<float>(small_integer)
                                      : std::ldexp(static_cast<float>(mantissa),
                                                   -7 - static_cast<int>(random() % 7)));
  }
  return operands;
}

// The results by sample and expression. If `width` is not empty, the operands are vectors, of which
// only the last lane has the sample's values.
std::vector<double> evaluate_math(const OpenClTestContext& host,
                                  std::span<const char* const> expressions, const std::string& type,
                                  const std::string& width = "") {
  const std::string vector_type = type + width;
  std::ostringstream source;
  source << (type == "half" ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" : "") << "typedef "
         << vector_type << " T; typedef int" << width << " I;\n"
         << "typedef " << type << "2 T2; typedef " << type << "3 T3; typedef " << type << "4 T4;\n"
         << "#define CONVERT convert_" << vector_type << "\n#define LANE "
         << (width.empty() ? "" : "[" + width + " - 1]") << R"(
    kernel void evaluate(global const float4* operands, global double* out) {
      const float4 sample = operands[get_global_id(0)];
      T x = 1, y = 1, z = 1, whole;
      I n = 1, exponent;
      x LANE = sample.x, y LANE = sample.y, z LANE = sample.z, n LANE = sample.w;
      out += get_global_id(0) * )"
         << expressions.size() << ";\n";
  for (const char* expression : expressions) {
    source << "*out++ = " << expression << " LANE;\n";
  }
  const cl::Buffer out =
      host.create_buffer(std::vector<double>(kMathSampleCount * expressions.size()));
  EXPECT_EQ(host.launch_kernel(host.build_program(source.str() + "}"), "evaluate", kMathSampleCount,
                               1, host.create_buffer(generate_operands()), out),
            CL_SUCCESS);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  return host.read_buffer<double>(out);
}

void expect_near_results(std::span<const char* const> expressions,
                         const std::vector<double>& actual, const std::vector<double>& expected,
                         double relative_error, double absolute_error) {
  for (std::size_t column = 0; column < expressions.size(); ++column) {
    for (std::size_t index = column; index < actual.size(); index += expressions.size()) {
      const double error = std::abs(actual[index] - expected[index]);
      if (actual[index] != expected[index] &&
          !(std::isnan(actual[index]) && std::isnan(expected[index])) &&
          !(std::isfinite(error) &&
            error <= relative_error * std::abs(expected[index]) + absolute_error)) {
        ADD_FAILURE() << expressions[column] << " is " << actual[index] << ", not "
                      << expected[index] << ", in sample " << index / expressions.size();
        break;
      }
    }
  }
}

std::vector<const char*> get_all_math_expressions() {
  std::vector<const char*> expressions(std::from_range, kLaneWiseExpressions);
  expressions.append_range(kGeometricExpressions);
  return expressions;
}

// The specification's loosest bound for these functions is 16 ulp.
TEST(Math, DoublesMatchTheSystemRuntime) {
  const std::vector<const char*> expressions = get_all_math_expressions();
  expect_near_results(
      expressions, evaluate_math(OpenClTestContext(), expressions, "double"),
      evaluate_math(OpenClTestContext(cl::Device::getDefault()), expressions, "double"),
      16 * 0x1p-52, 0);
}

TEST(Math, NarrowTypesMatchRoundedDoubles) {
  const OpenClTestContext host;
  const std::vector<const char*> expressions = get_all_math_expressions();
  std::vector<double> expected = evaluate_math(host, expressions, "double");
  for (double& value : expected) {
    value = static_cast<float>(value);
  }
  expect_near_results(expressions, evaluate_math(host, expressions, "float"), expected, 0x1p-23,
                      0x1p-149);
  for (double& value : expected) {
    value = cl_half_to_float(cl_half_from_double(value, CL_HALF_RTE));
  }
  expect_near_results(expressions, evaluate_math(host, expressions, "half"), expected, 0x1p-9,
                      0x1p-24);
}

TEST(Math, VectorLanesMatchScalars) {
  const OpenClTestContext host;
  expect_near_results(kLaneWiseExpressions, evaluate_math(host, kLaneWiseExpressions, "float", "3"),
                      evaluate_math(host, kLaneWiseExpressions, "float"), 0, 0);
}

// From the specification's section on edge cases. The sign of a zero is compared too.
TEST(Math, SpecialValuesMatchTheSpecification) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const std::pair<const char*, double> cases[] = {
      {"acospi(1.f)", 0},
      {"acospi(2.f)", kNan},
      {"asinpi(-0.f)", -0.0},
      {"atanpi(-INFINITY)", -0.5},
      {"atan2pi(-0.f, -0.f)", -1},
      {"atan2pi(INFINITY, -INFINITY)", 0.75},
      {"cospi(2.5f)", 0},
      {"cospi(0x1p60)", 1},
      {"cospi(INFINITY)", kNan},
      {"sinpi(3.f)", 0},
      {"sinpi(-4.f)", -0.0},
      {"sinpi(0x1p51 + 0.5)", 1},
      {"tanpi(3.f)", -0.0},
      {"tanpi(-2.f)", -0.0},
      {"tanpi(2.5f)", kInfinity},
      {"tanpi(1.5f)", -kInfinity},
      {"exp10(-INFINITY)", 0},
      {"pown(NAN, 0)", 1},
      {"pown(-0.f, -3)", -kInfinity},
      {"powr(0.f, 0.f)", kNan},
      {"powr(INFINITY, 0.f)", kNan},
      {"powr(1.f, INFINITY)", kNan},
      {"powr(-0.f, -1.f)", kInfinity},
      {"powr(1.f, NAN)", kNan},
      {"powr(-1.f, 2.f)", kNan},
      {"rootn(-0.f, -3)", -kInfinity},
      {"rootn(-0.f, 2)", 0},
      {"rootn(-8.f, 3)", -2},
      {"rootn(-1.f, 2)", kNan},
      {"rootn(2.f, 0)", kNan},
      {"rootn(0x1p999, 3)", 0x1p333},
      {"ilogb(0.f)", INT32_MIN},
      {"ilogb(NAN)", INT32_MAX},
      {"ilogb(0x1p-24h)", -24},
      {"nextafter(0.h, -1.h)", -0x1p-24},
      {"nextafter(-1.f, 0.f)", -0x1.fffffep-1},
      {"nextafter(1.0, 2.0)", 1 + 0x1p-52},
      {"nextafter(HALF_MAX, (half)INFINITY)", kInfinity},
      {"nextafter(-0x1p-149f, 1.f)", -0.0},
      {"nextafter(1.f, NAN)", kNan},
      {"frexp(-INFINITY, &exponent)", -kInfinity},
      {"(frexp(NAN, &exponent), exponent)", 0},
      {"frexp(-0.f, &exponent)", -0.0},
      {"(frexp(0x1p-1074, &exponent), exponent)", -1073},
      {"fract(-0x1p-60f, &whole)", 0x1.fffffep-1},
      {"fract(-0.f, &whole)", -0.0},
      {"fract(-INFINITY, &whole)", -0.0},
      {"fract(NAN, &whole)", kNan},
      {"modf(-INFINITY, &whole)", -0.0},
      {"modf(-3.f, &whole)", -0.0},
      {"(remquo(-1000.f, 3.f, &exponent), exponent)", -333 % 128},
      {"(remquo(1.f, 0.f, &exponent), exponent)", 0},
      {"(remquo(DBL_MAX, 0x1p1023, &exponent), exponent)", 2},
      {"(lgamma_r(-0.5f, &exponent), exponent)", -1},
      {"(lgamma_r(-1.5f, &exponent), exponent)", 1},
      {"(lgamma_r(-2.f, &exponent), exponent)", 0},
      {"length((float2)(0x3p100f, 0x4p100f))", 0x5p100},
      {"length((double2)(0x3p-900, 0x4p-900))", 0x5p-900},
      {"normalize((float2)(0, -0.f)).y", -0.0},
      {"normalize((float3)(7, -INFINITY, 1)).y", -1},
      {"normalize((float2)(0, NAN)).x", kNan},
      {"normalize((double4)DBL_MAX).x", 0.5},
      {"fast_distance((float2)(4, 5), (float2)1)", 5},
      {"fast_normalize((float4)3).z", 0.5},
      {"mad_sat(LONG_MAX, 2L, LONG_MIN) - LONG_MAX", -1},
      {"mad_sat(LONG_MIN, 1L, -1L) == LONG_MIN", 1},
      {"mad_sat(1L << 32, 1L << 31, 0L) == LONG_MAX", 1},
      {"mad_sat(-3L, 5L, 20L)", 5},
      {"mad_sat(1UL << 32, 1UL << 32, 0UL) == ULONG_MAX", 1},
      {"mad_sat(3UL, 5UL, 1UL)", 16},
      {"bitfield_insert(0xFFFF, 0x12, 4U, 4U)", 0xFF2F},
      {"bitfield_extract_signed(0xE0U, 4U, 4U)", -2},
      {"bitfield_extract_unsigned((char)-2, 1U, 7U)", 127},
      {"bit_reverse((ushort2)6).y", 0x6000},
      {"intel_convert_bfloat16_as_ushort(0x1.01p0f)", 0x3F80},
      {"intel_convert_bfloat162_as_ushort2(0x1.03p0f).y", 0x3F82},
      {"intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(NAN))", kNan}};
  std::string source =
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "kernel void evaluate(global double* out) { int exponent; float whole;\n";
  for (const auto& [expression, expected] : cases) {
    source += std::string("*out++ = ") + expression + ";\n";
  }
  const OpenClTestContext host(get_strict_device("strict:arc"));
  const cl::Buffer out = host.create_buffer(std::vector<double>(std::size(cases)));
  host.launch_kernel(host.build_program(source + "}"), "evaluate", 1, 1, out);
  const std::vector<double> actual = host.read_buffer<double>(out);
  EXPECT_THAT(drain_reports(), testing::IsEmpty());
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const auto [expression, expected] = cases[index];
    EXPECT_TRUE(std::isnan(expected) ? std::isnan(actual[index])
                                     : actual[index] == expected &&
                                           std::signbit(actual[index]) == std::signbit(expected))
        << expression << " is " << actual[index] << ", not " << expected;
  }
}

TEST(Math, OutputParametersAreCheckedAccesses) {
  const OpenClTestContext host;
  const cl::Program program = host.build_program(R"(
    kernel void past_end(global int* out) { frexp((float4)1, (global int4*)out + 1); }
    kernel void misaligned(global float* out) { sincos((float2)1, (global float2*)(out + 1)); }
    kernel void racing(global int* out) { local float whole; modf(get_local_id(0) + 0.5f, &whole); })");
  const cl::Buffer out = host.create_buffer(std::vector<int>(4));
  host.launch_kernel(program, "past_end", 1, 1, out);
  EXPECT_THAT(drain_reports(), has_one_report("^out-of-bounds: <source>:2"));
  host.launch_kernel(program, "misaligned", 1, 1, out);
  EXPECT_THAT(drain_reports(), has_one_report("^misaligned: <source>:3"));
  host.launch_kernel(program, "racing", 2, 2, out);
  EXPECT_THAT(drain_reports(), has_one_report("^race: <source>:4"));
}

}  // namespace
}  // namespace clstrict_test
