/* A plugin as a user wrote it for release 0.2. It uses every member that version 2 of the header
 * added, so that none can move unnoticed, and it decodes the bytes of each format by itself. It
 * computes on the host, and keeps A's numbers in its scratch buffer. */
#include <gemmcheck_plugin.h>
#include <stdio.h>
#include <string.h>

static float from_half(const unsigned char* bytes) {
  const int bits = bytes[0] | bytes[1] << 8, exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31  ? (fraction == 0 ? CL_INFINITY : CL_NAN)
                     : exponent == 0 ? (float)fraction * 0x1p-24F
                                     : (float)(1024 + fraction) * 0x1p-25F * (float)(1 << exponent);
  return bits >> 15 ? -size : size;
}

/* `format` starts with the format's name. */
static float load(const char* format, const unsigned char* bytes, size_t i) {
  if (strncmp(format, "q4_0", 4) == 0) {
    const unsigned char* block = bytes + i / 32 * 18;
    return from_half(block) * (float)((block[2 + i % 16] >> i % 32 / 16 * 4 & 15) - 8);
  }
  if (strncmp(format, "q8_0", 4) == 0) {
    const unsigned char* block = bytes + i / 32 * 34;
    return from_half(block) * (float)(signed char)block[2 + i % 32];
  }
  return format[0] == 'h'   ? from_half(bytes + 2 * i)
         : format[0] == 'i' ? (float)(signed char)bytes[i]
                            : ((const float*)bytes)[i];
}

static void multiply(const gemmcheck_call* call, void* memory[]) {
  const char* b_format = strchr(call->type_name, ':') + 1;
  const int is_integer = call->type_name[0] == 'i';
  float* a = memory[3];
  for (size_t i = 0; i < call->m * call->k; ++i) {
    a[i] = load(call->type_name, memory[0], i / call->k * call->a->ld + i % call->k);
  }
  for (size_t i = 0; i < call->m * call->n; ++i) {
    const size_t row = i / call->n, column = i % call->n;
    const size_t at = call->bias_length == 'm' ? row : column;
    double sum = 0;
    if (call->bias != NULL) {
      sum = is_integer ? (double)((cl_int*)memory[4])[at] : (double)((float*)memory[4])[at];
    }
    for (size_t p = 0; p < call->k; ++p) {
      sum += (double)a[row * call->k + p] * load(b_format, memory[1], column * call->b->ld + p);
    }
    sum = call->relu && sum < 0 ? 0 : sum;
    if (is_integer) {
      ((cl_int*)memory[2])[i] = (cl_int)sum;
    } else {
      ((float*)memory[2])[i] = (float)sum;
    }
  }
}

static int gemm(const gemmcheck_call* call) {
  char options[32];
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling)
  snprintf(options, sizeof options, "-DSTEP=%d", (int)call->parameters[1].value);
  if (call->type != 0 || call->parameter_count != 2 ||
      strcmp(call->parameters[0].name, "lanes") != 0 || strcmp(call->options, options) != 0) {
    return 1;
  }
  const cl_mem buffers[] = {call->a->buffer, call->b->buffer, call->c->buffer, call->scratch[0],
                            call->bias};
  void* memory[5] = {NULL};
  const int count = call->bias == NULL ? 4 : 5;
  for (int i = 0; i < count; ++i) {
    size_t bytes = 0;
    clGetMemObjectInfo(buffers[i], CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    const cl_map_flags flags = i == 2 || i == 3 ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
    memory[i] =
        clEnqueueMapBuffer(call->queue, buffers[i], CL_TRUE, flags, 0, bytes, 0, NULL, NULL, NULL);
  }
  multiply(call, memory);
  for (int i = 0; i < count; ++i) {
    clEnqueueUnmapMemObject(call->queue, buffers[i], memory[i], 0, NULL, NULL);
  }
  return clEnqueueMarkerWithWaitList(call->queue, 0, NULL, call->event);
}

static void declare(cl_device_id device, char type, const gemmcheck_declarations* to) {
  if (device != NULL && type == 0 && strcmp(to->type_name, "i8:i8:i32") == 0) {
    to->path(to->self, "bytes", 1);
  }
}

const gemmcheck_plugin* gemmcheck_plugin_entry(void) {
  /* What follows the struct is no valid member of any later version of it. */
  static const struct {
    gemmcheck_plugin plugin;
    size_t beyond[4];
  } padded = {{GEMMCHECK_PLUGIN_VERSION, "written for 0.2", NULL, GEMMCHECK_OPTIONAL_EVENT, gemm,
               declare, NULL},
              {1, 1, 1, 1}};
  return &padded.plugin;
}

const char* gemmcheck_plugin_description(void) {
  return "type = h:s:s, i8:i8:i32, q4_0:s:s, q8_0:q8_0:s\n"
         "layout = row\n"
         "transa = n\n"
         "transb = t\n"
         "alpha = 1\n"
         "beta = 0\n"
         "bias = none, m, n\n"
         "activation = none, relu\n"
         "plain = ldc, offa, offb, offc\n"
         "parameter step = 2, 16\n"
         "parameter lanes = 8\n"
         "options = -DSTEP={step}\n"
         "buffer numbers = 4 * m * k\n"
         "require = m > 0 && n > 0 && k > 0 && k % step == 0\n";
}
