/* A program as a user wrote it for release 0.2 of clgemm. It loads the tuning file that it is
 * given, and prints the statuses of a missing file and of that one, a parameter that the file
 * sets, and a product of bfloat16 into float. */
#include <clgemm.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** words) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  printf("%d ", clgemm_load_tuning(device, "missing"));
  printf("%d ", clgemm_load_tuning(device, words[count - 1]));
  const clgemm_parameter* parameters = NULL;
  size_t parameter_count = 0;
  clgemm_describe_parameters(device, CLGEMM_FLOAT, &parameters, &parameter_count);
  for (size_t i = 0; i < parameter_count; ++i) {
    const clgemm_parameter* one = &parameters[i];
    if (strcmp(one->name, "s.cpu4.depth") == 0) {
      printf("%zu %d ", one->value,
             one->usual != one->value && one->choices[one->choice_count - 1]);
    }
  }

  cl_ushort inputs[] = {0x3F80, 0x4000, 0x4040, 0x4080}; /* 1, 2, 3 and 4 */
  float result = 5;
  cl_mem both = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof inputs, inputs, NULL);
  cl_mem c = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof result, &result, NULL);
  clgemm_problem problem = {
      .type = CLGEMM_BFLOAT16_TO_FLOAT, .m = 1, .n = 1, .k = 2, .alpha = {2, 0}, .beta = {-1, 0}};
  problem.a = (clgemm_matrix){.buffer = both, .ld = 1};
  problem.b = (clgemm_matrix){.buffer = both, .offset = 2, .ld = 2};
  problem.c = (clgemm_matrix){.buffer = c, .ld = 1};
  const int status = clgemm_enqueue(&problem, queue, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, c, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
  printf("%d %g\n", status, result);
  clgemm_release(context);
  return 0;
}
