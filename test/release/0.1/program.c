/* A program as a user wrote it for release 0.1 of clgemm. It prints a product, and the status of a
 * call that must be refused. */
#include <clgemm.h>
#include <stdio.h>

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  /* A is 1 x 2, B is 2 x 1 and C is 1 x 1, in that order. */
  float numbers[] = {1, 2, 3, 4, 5};
  cl_mem all = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
  clgemm_problem problem = {.m = 1, .n = 1, .k = 2, .alpha = {2, 0}, .beta = {-1, 0}};
  problem.a = (clgemm_matrix){.buffer = all, .ld = 2, .transpose = CLGEMM_TRANSPOSE};
  problem.b = (clgemm_matrix){.buffer = all, .offset = 2, .ld = 2};
  problem.c = (clgemm_matrix){.buffer = all, .offset = 4, .ld = 1};
  const int status = clgemm_enqueue(&problem, queue, 0, NULL, NULL);
  const int names_kernels = clgemm_last_kernels()[0] != '\0';
  clEnqueueReadBuffer(queue, all, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);

  problem.b.ld = 1;
  const int refusal = clgemm_enqueue(&problem, queue, 0, NULL, NULL);
  const int says_why = clgemm_last_error()[0] != '\0';
  printf("%d %d %g %d %d\n", status, names_kernels, numbers[4], refusal, says_why);
  clgemm_release(context);
  return 0;
}
