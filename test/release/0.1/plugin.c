/* A plugin as a user wrote it for release 0.1, on that release's clgemm. It uses every member of
 * both headers' structs, so that none can move unnoticed. */
#include <clgemm.h>
#include <gemmcheck_plugin.h>

static clgemm_type type_of(char type) {
  return type == 's' ? CLGEMM_FLOAT : CLGEMM_COMPLEX_DOUBLE;
}

static clgemm_matrix matrix_of(const gemmcheck_matrix* x) {
  const clgemm_transpose transpose = x->transpose == 'n'   ? CLGEMM_NO_TRANSPOSE
                                     : x->transpose == 't' ? CLGEMM_TRANSPOSE
                                                           : CLGEMM_CONJUGATE_TRANSPOSE;
  return (clgemm_matrix){x->buffer, x->offset, x->ld, transpose, x->stride};
}

static int gemm(const gemmcheck_call* call) {
  const clgemm_problem problem = {type_of(call->type),
                                  call->row_major ? CLGEMM_ROW_MAJOR : CLGEMM_COLUMN_MAJOR,
                                  call->m,
                                  call->n,
                                  call->k,
                                  {call->alpha[0], call->alpha[1]},
                                  {call->beta[0], call->beta[1]},
                                  matrix_of(call->a),
                                  matrix_of(call->b),
                                  matrix_of(call->c),
                                  call->batch,
                                  call->path};
  return clgemm_enqueue(&problem, call->queue, call->wait_count, call->wait_list, call->event);
}

static void declare(cl_device_id device, char type, const gemmcheck_declarations* to) {
  clgemm_description description = {0};
  clgemm_describe(device, type_of(type), &description);
  for (size_t i = 0; i < description.path_count; ++i) {
    if (description.paths[i].automatic) {
      to->path(to->self, description.paths[i].name, 1);
    }
  }
  for (size_t i = 0; i < description.threshold_count; ++i) {
    const clgemm_threshold* threshold = &description.thresholds[i];
    to->threshold(to->self, threshold->below, threshold->above, threshold->path);
  }
}

const gemmcheck_plugin* gemmcheck_plugin_entry(void) {
  /* What follows the struct is no valid member of any later version of it. */
  static const struct {
    gemmcheck_plugin plugin;
    size_t beyond[4];
  } padded = {{GEMMCHECK_PLUGIN_VERSION, "written for 0.1", "sz",
               GEMMCHECK_BATCHES | GEMMCHECK_WAIT_LISTS | GEMMCHECK_VALIDATES | GEMMCHECK_CONTEXTS |
                   GEMMCHECK_THREADS | GEMMCHECK_OUT_OF_ORDER,
               gemm, declare, clgemm_release},
              {1, 1, 1, 1}};
  return &padded.plugin;
}
