/* The interface between gemmcheck and a GEMM of your own.
 *
 * Build a shared library that defines gemmcheck_plugin_entry(), and run
 *
 *   gemmcheck run --impl plugin:./libmine.so
 *
 * Later versions of this header only add members at the ends of these structs, and gemmcheck reads
 * a plugin by the version that it states, so a built plugin keeps working. */
#ifndef GEMMCHECK_PLUGIN_H
#define GEMMCHECK_PLUGIN_H

#include <CL/cl.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GEMMCHECK_PLUGIN_VERSION 1

/* Offsets, lds and strides count elements. */
typedef struct gemmcheck_matrix {
  cl_mem buffer;
  size_t offset;
  size_t ld;
  size_t stride;  /* between the matrices of a batch */
  char transpose; /* 'n', 't' or 'c'; always 'n' for C */
} gemmcheck_matrix;

/* C = alpha op(A) op(B) + beta C, where op(A) is m x k and op(B) is k x n. */
typedef struct gemmcheck_call {
  char type; /* 's', 'd', 'c', 'z' or 'h' */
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
   * says that the work is complete on return. */
  cl_event* event;
} gemmcheck_call;

/* What the plugin promises beyond the BLAS rules. Each promise is tested. */
enum {
  GEMMCHECK_BATCHES = 1 << 0,      /* strided batches */
  GEMMCHECK_WAIT_LISTS = 1 << 1,   /* the work waits for `wait_list` */
  GEMMCHECK_VALIDATES = 1 << 2,    /* too small an ld or buffer is refused */
  GEMMCHECK_CONTEXTS = 1 << 3,     /* calls may come from several contexts */
  GEMMCHECK_THREADS = 1 << 4,      /* and from several threads at once; needs CONTEXTS */
  GEMMCHECK_OUT_OF_ORDER = 1 << 5, /* the queue may be out of order */
  GEMMCHECK_SUMS_IN_HALF = 1 << 6  /* type 'h' accumulates in half, not float: a wider bound */
};

/* Takes a plugin's paths and thresholds, so that every tier reaches all its kernels. */
typedef struct gemmcheck_declarations {
  void* self; /* the first argument of both functions */
  /* `name` has at most 15 of a-z, 0-9 and '-'. `automatic` tells if it is ever taken unforced. */
  void (*path)(void* self, const char* name, int automatic);
  /* Two neighbouring column-major shapes (m, n, k) that are treated differently, when `path` is
   * forced or, if that is NULL, when none is. */
  void (*threshold)(void* self, const size_t below[3], const size_t above[3], const char* path);
} gemmcheck_declarations;

typedef struct gemmcheck_plugin {
  unsigned version; /* GEMMCHECK_PLUGIN_VERSION */
  const char* name;
  const char* types; /* such as "sd" */
  unsigned promises;
  /* Returns 0, or any other number to refuse the call. */
  int (*gemm)(const gemmcheck_call* call);

  /* These two may be NULL. */
  void (*declare)(cl_device_id device, char type, const gemmcheck_declarations* declarations);
  void (*release)(cl_context context); /* gemmcheck has finished with this context */
} gemmcheck_plugin;

__attribute__((visibility("default"))) const gemmcheck_plugin* gemmcheck_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* GEMMCHECK_PLUGIN_H */
