/* The interface between gemmcheck and a GEMM of your own.
 *
 * Build a shared library that defines gemmcheck_plugin_entry(), and run
 *
 *   gemmcheck run --impl plugin:./libmine.so
 *
 * Later versions of this header only add functions and append struct members. gemmcheck reads a
 * plugin according to its declared version, so a compiled plugin remains compatible. */
#ifndef GEMMCHECK_PLUGIN_H
#define GEMMCHECK_PLUGIN_H

#include <CL/cl.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GEMMCHECK_PLUGIN_VERSION 4

/* Offsets, lds and strides count elements. */
typedef struct gemmcheck_matrix {
  cl_mem buffer;
  size_t offset;
  size_t ld;
  size_t stride;  /* between the matrices of a batch */
  char transpose; /* 'n', 't' or 'c'; always 'n' for C */

  /* Since version 3. */
  size_t stride2; /* between the matrices along batch2 */

  /* Since version 4. With GEMMCHECK_HOST_MEMORY, the start of the buffer; `offset` still applies.
   */
  void* host;
} gemmcheck_matrix;

typedef struct gemmcheck_parameter {
  const char* name;
  cl_long value;
} gemmcheck_parameter;

/* C = activation(alpha op(A) op(B) + beta C + bias), where op(A) is m x k and op(B) is k x n. */
typedef struct gemmcheck_call {
  char type; /* 's', 'd', 'c', 'z' or 'h'; 0 for any other type: see `type_name` */
  int row_major;
  size_t m, n, k;
  size_t batch;             /* 1 without GEMMCHECK_BATCHES */
  double alpha[2], beta[2]; /* real and imaginary parts, exact in the type */
  const gemmcheck_matrix *a, *b, *c;
  const char* path; /* a declared path to force, or NULL */
  cl_command_queue queue;
  cl_uint wait_count; /* 0 without GEMMCHECK_WAIT_LISTS */
  const cl_event* wait_list;
  /* Receives an event that completes after all the work; gemmcheck releases it. Leaving it NULL
   * indicates that the work is complete on return. */
  cl_event* event;

  /* Since version 2. Each has its default value unless the description enables it. */
  const char* type_name; /* in --type syntax: "s", "bf16", "h:s:s", "e4m3:e5m2:s" */
  cl_mem bias;           /* a vector in C's format, shared by the entire batch; or NULL */
  char bias_length;      /* 'm' for one element per row of C, 'n' per column; or 0 */
  int relu;
  const cl_mem* scratch; /* the buffers, images and views, in declaration order */
  const char* options;   /* with its expressions evaluated */
  size_t parameter_count;
  const gemmcheck_parameter* parameters; /* sorted by name */

  /* Since version 3. All are 1 without GEMMCHECK_GROUPS. For p < batch and q < batch2:
   *
   *   A of product (p, q) is at   offset + p / share * stride + q / share2 * stride2
   *   B and C are at              offset + p * stride + q * stride2 */
  size_t batch2, share, share2;

  /* Since version 4. */
  const void* host_bias; /* replaces `bias` with GEMMCHECK_HOST_MEMORY */
  /* 0 and NULL without GEMMCHECK_EXPERTS, and in a call without experts. Otherwise A holds
   * `experts` matrices, and
   *
   *   A of product (p, q) is at   offset + expert_ids[p + q * batch] * stride */
  size_t experts;
  cl_mem expert_ids;             /* of cl_int */
  const cl_int* host_expert_ids; /* replaces `expert_ids` with GEMMCHECK_HOST_MEMORY */
} gemmcheck_call;

/* Capability flags: guarantees beyond the BLAS specification. Each declared flag is tested. */
enum {
  GEMMCHECK_BATCHES = 1 << 0,      /* strided batches */
  GEMMCHECK_WAIT_LISTS = 1 << 1,   /* the work waits for `wait_list` */
  GEMMCHECK_VALIDATES = 1 << 2,    /* an undersized ld or buffer is rejected */
  GEMMCHECK_CONTEXTS = 1 << 3,     /* calls may come from several contexts */
  GEMMCHECK_THREADS = 1 << 4,      /* and from concurrent threads; requires CONTEXTS */
  GEMMCHECK_OUT_OF_ORDER = 1 << 5, /* the queue may be out of order */
  GEMMCHECK_SUMS_IN_HALF = 1 << 6, /* type 'h' accumulates in half, not float: a wider bound */
  /* Since version 2. */
  GEMMCHECK_OPTIONAL_EVENT = 1 << 7, /* `event` may be NULL; the caller then waits for the queue */
  /* Since version 3. */
  GEMMCHECK_GROUPS = 1 << 8, /* batches with batch2, share and share2; `plain` may exclude some */
  /* Since version 4. A host function: the operands are in host memory, and C is complete on return.
   * Every cl_mem, `queue` and `event` are NULL. The plugin makes its own OpenCL calls, though not
   * while it loads, and finds the device under test as its only one. It excludes the flags about
   * queues, events and contexts; THREADS then needs no CONTEXTS. */
  GEMMCHECK_HOST_MEMORY = 1 << 9,
  GEMMCHECK_EXPERTS = 1 << 10 /* calls with experts; `require = experts > 0` excludes the others */
};

/* Receives a plugin's paths and thresholds, so that every tier covers all its kernels. */
typedef struct gemmcheck_declarations {
  void* self; /* the first argument of both functions */
  /* `name` is at most 15 of a-z, 0-9 and '-'. `automatic`: whether it is ever selected unforced. */
  void (*path)(void* self, const char* name, int automatic);
  /* Two adjacent column-major shapes (m, n, k) that are dispatched differently when `path` is
   * forced or, if `path` is NULL, when no path is forced. */
  void (*threshold)(void* self, const size_t below[3], const size_t above[3], const char* path);

  /* Since version 2. */
  const char* type_name; /* as in gemmcheck_call */
} gemmcheck_declarations;

typedef struct gemmcheck_plugin {
  unsigned version; /* GEMMCHECK_PLUGIN_VERSION */
  const char* name;
  const char* types; /* such as "sd"; may be NULL if the description has `type` */
  unsigned promises;
  /* Returns 0, or a nonzero status to reject the call. */
  int (*gemm)(const gemmcheck_call* call);

  /* These two may be NULL. */
  void (*declare)(cl_device_id device, char type, const gemmcheck_declarations* declarations);
  void (*release)(cl_context context); /* gemmcheck has finished with this context */
} gemmcheck_plugin;

__attribute__((visibility("default"))) const gemmcheck_plugin* gemmcheck_plugin_entry(void);

/* Since version 2, and optional. Returns lines in the syntax of a kernel's .ini file,
 * without sources and launches:
 *
 *   "type = h:s:s, bf16:bf16:s\n"
 *   "layout = row\n"
 *   "require = k % 4 == 0\n" */
__attribute__((visibility("default"))) const char* gemmcheck_plugin_description(void);

#ifdef __cplusplus
}
#endif

#endif /* GEMMCHECK_PLUGIN_H */
