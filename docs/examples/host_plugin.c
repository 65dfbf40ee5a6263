/* A host function: it takes arrays in host memory, and makes all its OpenCL calls itself.
 *
 *   cc -shared -fPIC -I INCLUDE_DIRECTORY host_plugin.c -lOpenCL -o libhost.so
 *   gemmcheck run --impl plugin:./libhost.so */
#define CL_TARGET_OPENCL_VERSION 120
#include <gemmcheck_plugin.h>

static const char* source =
    "kernel void matmul(global const float* a, global const float* b, global float* c,\n"
    "                   ulong n, ulong k) {\n"
    "  const size_t i = get_global_id(1), j = get_global_id(0);\n"
    "  float sum = 0;\n"
    "  for (size_t p = 0; p < k; ++p) sum += a[i * k + p] * b[p * n + j];\n"
    "  c[i * n + j] = sum;\n"
    "}\n";

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

/* The device under test is the only one that the loader lists. */
static void open_device(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  kernel = clCreateKernel(program, "matmul", NULL);
}

static int gemm(const gemmcheck_call* call) {
  if (kernel == NULL) {
    open_device();
  }
  const size_t c_bytes = sizeof(float) * call->m * call->n;
  const cl_mem_flags input_flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
  cl_mem buffers[] = {
      clCreateBuffer(context, input_flags, sizeof(float) * call->m * call->k, call->a->host, NULL),
      clCreateBuffer(context, input_flags, sizeof(float) * call->k * call->n, call->b->host, NULL),
      clCreateBuffer(context, CL_MEM_WRITE_ONLY, c_bytes, NULL, NULL)};
  for (cl_uint i = 0; i < 3; ++i) {
    clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
  }
  clSetKernelArg(kernel, 3, sizeof(cl_ulong), &(cl_ulong){call->n});
  clSetKernelArg(kernel, 4, sizeof(cl_ulong), &(cl_ulong){call->k});
  const size_t global[] = {call->n, call->m};
  cl_int status = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL);
  if (status == CL_SUCCESS) {
    status =
        clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, c_bytes, call->c->host, 0, NULL, NULL);
  }
  for (cl_uint i = 0; i < 3; ++i) {
    clReleaseMemObject(buffers[i]);
  }
  return status;
}

const char* gemmcheck_plugin_description(void) {
  return "layout = row\n"
         "transa = n\n"
         "transb = n\n"
         "alpha = 1\n"
         "beta = 0\n"
         "plain = lda, ldb, ldc, offa, offb, offc\n"
         "require = m > 0 && n > 0 && k > 0\n";
}

const gemmcheck_plugin* gemmcheck_plugin_entry(void) {
  static const gemmcheck_plugin plugin = {.version = GEMMCHECK_PLUGIN_VERSION,
                                          .name = "host SGEMM",
                                          .types = "s",
                                          .promises = GEMMCHECK_HOST_MEMORY,
                                          .gemm = gemm};
  return &plugin;
}
