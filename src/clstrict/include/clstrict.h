/* clstrict is an OpenCL device that runs kernels on the host under a GPU's rules: docs/strict.md.
 *
 * A host program needs this header only to read what the device found. There is nothing to link:
 * each function comes from clGetExtensionFunctionAddressForPlatform, under the name of its type
 * without "_fn". All state belongs to the process, not to a context. A callback must not call
 * OpenCL, and the strings that it is given last only until it returns.
 */
#ifndef CLSTRICT_H
#define CLSTRICT_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For clGetDeviceInfo: the string "strict", or one such as "strict:mali". Any other device answers
 * CL_INVALID_VALUE. The number spells "strc", far outside the ranges that Khronos hands out. */
#define CLSTRICT_DEVICE_SHORT_NAME 0x73747263

typedef enum {
  /* Findings: the kernel is wrong. The launch returns CL_SUCCESS, and may have been cut short. */
  CLSTRICT_RACE,
  CLSTRICT_DIVERGENCE, /* a barrier or sub-group function that not every work-item reaches alike */
  CLSTRICT_OUT_OF_BOUNDS, /* also with the kind_name "uninitialized" */
  CLSTRICT_MISALIGNED,
  CLSTRICT_READ_ONLY, /* also with the kind_name "write-only" */
  CLSTRICT_IMAGE_RANGE,
  CLSTRICT_ENDLESS_LOOP,
  CLSTRICT_STACK_OVERFLOW,
  /* No findings: the kernel was not checked. The call that asked for it returns an error. */
  CLSTRICT_CANNOT_RUN,
  CLSTRICT_TOO_LARGE
} clstrict_kind;

#define CLSTRICT_IS_FINDING(kind) ((kind) < CLSTRICT_CANNOT_RUN)

/* The start of the message of a CLSTRICT_CANNOT_RUN, if the host supplied a program without source:
 * another device's binary, SPIR-V, or a built-in or native kernel. */
#define CLSTRICT_NO_SOURCE_PREFIX "no OpenCL C source: "

typedef struct {
  clstrict_kind kind;
  const char* kind_name; /* as in the log: "race", "out-of-bounds", "cannot-run" and so on */
  const char* kernel;    /* empty if the report is not about one kernel */
  const char* file;      /* as #line or #include gives it, else "<source>"; empty if line is 0 */
  int line;
  const char* message; /* one line, which starts with the file, the line and the kernel */
} clstrict_report;

typedef struct {
  const char* file;
  int line;
  int is_reached;
} clstrict_line;

/* A scalar comparison, a case of a switch, or a branch on another value. */
typedef struct {
  int was_false, was_true; /* in any work-item */
  /* The integer operands when it was last false, or else when it was last true. Otherwise 0. */
  cl_long left, right;
  cl_long modulus; /* N if an operand is x % N or x & (N - 1), and otherwise 0 */
} clstrict_condition;

typedef struct {
  cl_long trip_count;      /* the most back edges in one execution; -1 if it was not reached */
  cl_long condition_index; /* of the first condition at its head, or -1 */
  int is_cooperative;      /* it has a barrier, a group function or a store to local memory */
} clstrict_loop;

/* The control flow of one launch. Launches with one code_digest have the same conditions and loops.
 * A loop with a constant upper bound and no barrier or group function is omitted. */
typedef struct {
  cl_ulong code_digest;  /* of the compiled kernel: equal on devices that preprocess it alike */
  size_t sub_group_size; /* 0 if the kernel calls no sub-group function */
  size_t global_size[3], local_size[3];
  cl_ulong cost; /* a deterministic estimate of the nanoseconds that the launch took */
  const clstrict_condition* conditions;
  size_t condition_count;
  const clstrict_loop* loops;
  size_t loop_count;
  cl_ulong source_digest; /* of the program's source and build options */
} clstrict_coverage;

/* Reports will call the buffer or image by this name, not by that of the kernel's parameter. A
 * sub-buffer or an image with no name of its own has its buffer's. */
typedef cl_int (*clstrict_name_memory_fn)(cl_mem memory, const char* name);

/* Hands over the reports since the last call: one for each kind, kernel and line, 64 at most. */
typedef void (*clstrict_take_reports_fn)(void (*take)(const clstrict_report*, void* user),
                                         void* user);

/* Hands over the work-groups of each of the first 4,096 launches since the last call, or the
 * work-items where the host left the size of a group to the device. */
typedef void (*clstrict_take_launches_fn)(void (*take)(const size_t* groups, void* user),
                                          void* user);

/* Hands over the coverage of each of the first 256 launches that ran since the last call. */
typedef void (*clstrict_take_coverage_fn)(void (*take)(const clstrict_coverage*, void* user),
                                          void* user);

/* Lists, by file and line, the lines with code in every kernel that has run and in the functions
 * that it calls. A line is reached once any kernel has reached it. */
typedef void (*clstrict_list_lines_fn)(void (*take)(const clstrict_line*, void* user), void* user);

/* A launch that needs more steps than this is CLSTRICT_TOO_LARGE. 0 restores the default. */
typedef void (*clstrict_set_budget_fn)(cl_ulong steps);

/* Selects the order in which later launches run their work-groups and work-items. 0, the default,
 * is ascending, and 1 is descending. Any other seed gives pseudo-random orders and interleavings,
 * which are the same on every machine. While it is 0, the variable CLSTRICT_SCHEDULE applies. */
typedef void (*clstrict_set_schedule_fn)(cl_ulong seed);

#ifdef __cplusplus
}
#endif

#endif
