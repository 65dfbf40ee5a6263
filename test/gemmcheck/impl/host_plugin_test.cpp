// Plugins that promise GEMMCHECK_HOST_MEMORY. test/python/ has the tests of the Python binding.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/program.hpp"

namespace gemmcheck::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// Builds the example after the sed script `edit`, and runs `command`, in which $IMPL selects it.
ProcessResult run_host_plugin(const std::string& edit, const std::string& command) {
  return run_program(fmt::format(
      R"(sed '{}' "$SOURCE"/docs/examples/host_plugin.c >host.c && )"
      R"(export CPATH="$SOURCE"/src/gemmcheck/include IMPL="--impl plugin:./libhost.so" && )"
      "cc -shared -fPIC -include stdio.h -include stdlib.h host.c -lOpenCL -o libhost.so && {}",
      edit, command));
}

// A sed script that makes `statement` the first one of gemm().
std::string insert_host_statement(const std::string& statement) {
  return fmt::format("/^static int gemm/a {}", statement);
}

TEST(HostPlugin, ExamplePassesOnTheDeviceAndInTheStrictPass) {
  const ProcessResult output = run_host_plugin("", "gemmcheck run $IMPL --lean");
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_THAT(output.out, ContainsRegex("strict pass: [0-9]+ cases; passed on strict, "));
}

TEST(HostPlugin, SeesOnlyTheDeviceUnderTest) {
  const std::string print_devices = insert_host_statement(
      "cl_uint platforms = 0, devices = 0; cl_platform_id p; cl_device_id d; char name[256];"
      "clGetPlatformIDs(1, &p, &platforms); clGetDeviceIDs(p, CL_DEVICE_TYPE_ALL, 1, &d, &devices);"
      "cl_context_properties list[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)p, 0};"
      "cl_context all = clCreateContextFromType(list, CL_DEVICE_TYPE_ALL, 0, 0, 0);"
      "if (clGetContextInfo(all, CL_CONTEXT_DEVICES, sizeof d, &d, 0)) abort();"
      "clGetDeviceInfo(d, CL_DEVICE_NAME, 256, name, 0);"
      R"(printf("sees %u, %u, %s\\n", platforms, devices, name); return 1;)");
  for (const auto& [selector, name] : {std::pair("0", "basic"),
                                       {"1", "pthread"},
                                       {"pthread", "pthread"},
                                       {"strict:mali", "Mali"}}) {
    const ProcessResult output = run_host_plugin(
        print_devices, fmt::format("POCL_DEVICES='basic pthread' gemmcheck case $IMPL --device {} "
                                   "--m 1 --n 1 --k 1",
                                   selector));
    EXPECT_THAT(output.out, HasSubstr(fmt::format("sees 1, 1, {}", name))) << output;
  }
}

TEST(HostPlugin, DroppedTailIsShrunkAndReproduced) {
  const std::string edit = "s/p < k;/p < (k < 4 ? k : k \\/ 4 * 4);/";
  const ProcessResult output =
      run_host_plugin(edit, "gemmcheck run $IMPL --max-size 40 --fail-fast");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("--m 1 --n 1 --k 5 "));
  for (const auto& [k, status] : {std::pair(5, 1), {8, 0}}) {
    const ProcessResult reproducer = run_host_plugin(
        edit, fmt::format("gemmcheck case $IMPL --m 2 --n 2 --k {} --no-strict --reproducer r.c; "
                          "cc r.c ./libhost.so -lm || exit 9; ./a.out",
                          k));
    EXPECT_EQ(reproducer.status, status) << reproducer;
  }
}

TEST(HostPlugin, StrictPassFindsAnOutOfBoundsRead) {
  const ProcessResult output = run_host_plugin(
      "s/float sum = 0;/float sum = a[i * k + k] == 12345;/", "gemmcheck run $IMPL --lean");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("out-of-bounds at line 4 in matmul"));
}

TEST(HostPlugin, HostAccessPastAnOperandIsACrash) {
  const ProcessResult output =
      run_host_plugin(insert_host_statement("((volatile float*)call->a->host)[call->m * call->k];"),
                      "gemmcheck case $IMPL --m 4 --n 4 --k 4");
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, HasSubstr("a read past the end of A"));
}

TEST(HostPlugin, FunctionWithoutALaunchHasNoStrictPass) {
  const std::string edit = insert_host_statement(
      "const float *a = call->a->host, *b = call->b->host; float* c = call->c->host;"
      "for (size_t i = 0; i < call->m * call->n; ++i) { c[i] = 0; for (size_t p = 0; p < call->k; "
      "++p)"
      " c[i] += a[i / call->n * call->k + p] * b[p * call->n + i % call->n]; } return 0;");
  for (const std::string flags : {"--lean", "--device strict --m 2 --n 2 --k 2"}) {
    const ProcessResult output = run_host_plugin(edit, "gemmcheck run $IMPL " + flags);
    EXPECT_EQ(output.status, 3) << output;
    EXPECT_THAT(output.out, HasSubstr("the function launched no kernel in type s"));
  }
  EXPECT_EQ(run_host_plugin(edit, "gemmcheck run $IMPL --lean --no-strict").status, 0);
}

TEST(HostPlugin, InvalidDeclarationsAreRejected) {
  const std::vector<std::tuple<std::string, int, std::string>> errors{
      {"s/= GEMMCHECK_HOST_MEMORY/& | GEMMCHECK_WAIT_LISTS/", 3, "excludes GEMMCHECK_WAIT_LISTS"},
      {"s/transa = n/buffer sums = 4 * m/", 2, "cannot declare 'sums'"},
      {"/^const gemmcheck_plugin. gemmcheck_plugin_entry/a open_device();", 3,
       "must not call OpenCL while it loads"}};
  for (const auto& [edit, status, message] : errors) {
    const ProcessResult output =
        run_host_plugin(edit, "POCL_DEVICES='basic pthread' gemmcheck run $IMPL --lean");
    EXPECT_EQ(output.status, status) << output;
    EXPECT_THAT(output.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace gemmcheck::test
