// Images of one or two dimensions. The runtime identifies an image by its segment, and a sampler by
// its bits.

// runtime/pixels.hpp has the same enum.
enum ColorKind { FLOATING_POINT, SIGNED_INTEGER, UNSIGNED_INTEGER };
uint clstrict_get_image_extent(ulong image, uint dimension);
uint clstrict_get_channel_order(ulong image);
uint clstrict_get_channel_type(ulong image);
uint4 clstrict_read_pixel(ulong image, ulong sampler, int x, int y, enum ColorKind kind);
void clstrict_write_pixel(ulong image, int x, int y, uint4 color);

// The instrumenter replaces a call of get_handle() by the bits of its argument.
#define DECLARE_GET_HANDLE(access)                   \
  BUILTIN ulong get_handle(access image1d_buffer_t); \
  BUILTIN ulong get_handle(access image1d_t);        \
  BUILTIN ulong get_handle(access image2d_t);
DECLARE_GET_HANDLE(read_only)
DECLARE_GET_HANDLE(write_only)
DECLARE_GET_HANDLE(read_write)
BUILTIN ulong get_handle(sampler_t);

// clang calls this for each sampler that a program writes as a constant.
__constant void* __translate_sampler_initializer(uint bits) {
  return (__constant void*)(ulong)bits;
}

BUILTIN int2 to_pixel_coordinate(int x) { return (int2)(x, 0); }
BUILTIN int2 to_pixel_coordinate(int2 coordinate) { return coordinate; }
BUILTIN int2 to_pixel_coordinate(float x) { return (int2)(convert_int_rtn(x), 0); }
BUILTIN int2 to_pixel_coordinate(float2 coordinate) {
  return (int2)(convert_int_rtn(coordinate.x), convert_int_rtn(coordinate.y));
}

// A half is passed to and from the runtime as a float. Kernels store quantized codes in half
// images, so a NaN must keep its payload, which a conversion would change. A float has 13 more
// mantissa bits.
static half4 decode_color_h(uint4 bits) {
  const ushort4 nan = __builtin_convertvector(bits >> 16 & 0x8000 | bits >> 13 & 0x7FFF, ushort4);
  half4 color = __builtin_convertvector(as_float4(bits), half4);
  for (int i = 0; i < 4; ++i) {
    if (color[i] != color[i] && (nan[i] & 0x3FF) != 0) color[i] = as_half(nan[i]);
  }
  return color;
}
static uint4 encode_color_h(half4 color) {
  const uint4 half_bits = __builtin_convertvector(as_ushort4(color), uint4);
  uint4 bits = as_uint4(__builtin_convertvector(color, float4));
  for (int i = 0; i < 4; ++i) {
    if (color[i] != color[i]) bits[i] = half_bits[i] >> 15 << 31 | 0x7F800000 | half_bits[i] << 13;
  }
  return bits;
}
#define decode_color_f as_float4
#define decode_color_i as_int4
#define decode_color_ui as_uint4
#define encode_color_f as_uint4
#define encode_color_i as_uint4
#define encode_color_ui as_uint4

#define DEFINE_READ_IMAGE(suffix, T, kind, sampler, ...)                          \
  BUILTIN T read_image##suffix(__VA_ARGS__) {                                     \
    const int2 pixel = to_pixel_coordinate(coordinate);                           \
    return decode_color_##suffix(                                                 \
        clstrict_read_pixel(get_handle(image), sampler, pixel.x, pixel.y, kind)); \
  }
#define DEFINE_WRITE_IMAGE(suffix, T, ...)                                                   \
  BUILTIN void write_image##suffix(__VA_ARGS__, T color) {                                   \
    const int2 pixel = to_pixel_coordinate(coordinate);                                      \
    clstrict_write_pixel(get_handle(image), pixel.x, pixel.y, encode_color_##suffix(color)); \
  }
#define DEFINE_SAMPLERLESS_ACCESS(suffix, T, kind, Image, Coordinate)                  \
  DEFINE_READ_IMAGE(suffix, T, kind, 0, read_only Image image, Coordinate coordinate)  \
  DEFINE_READ_IMAGE(suffix, T, kind, 0, read_write Image image, Coordinate coordinate) \
  DEFINE_WRITE_IMAGE(suffix, T, write_only Image image, Coordinate coordinate)         \
  DEFINE_WRITE_IMAGE(suffix, T, read_write Image image, Coordinate coordinate)
#define DEFINE_SAMPLED_READ(suffix, T, kind, Image, Coordinate)                  \
  DEFINE_READ_IMAGE(suffix, T, kind, get_handle(sampler), read_only Image image, \
                    sampler_t sampler, Coordinate coordinate)
#define DEFINE_IMAGE_ACCESS(...)                                \
  DEFINE_SAMPLERLESS_ACCESS(__VA_ARGS__, image1d_buffer_t, int) \
  DEFINE_SAMPLERLESS_ACCESS(__VA_ARGS__, image1d_t, int)        \
  DEFINE_SAMPLERLESS_ACCESS(__VA_ARGS__, image2d_t, int2)       \
  DEFINE_SAMPLED_READ(__VA_ARGS__, image1d_t, int)              \
  DEFINE_SAMPLED_READ(__VA_ARGS__, image1d_t, float)            \
  DEFINE_SAMPLED_READ(__VA_ARGS__, image2d_t, int2)             \
  DEFINE_SAMPLED_READ(__VA_ARGS__, image2d_t, float2)
DEFINE_IMAGE_ACCESS(f, float4, FLOATING_POINT)
DEFINE_IMAGE_ACCESS(h, half4, FLOATING_POINT)
DEFINE_IMAGE_ACCESS(i, int4, SIGNED_INTEGER)
DEFINE_IMAGE_ACCESS(ui, uint4, UNSIGNED_INTEGER)

#define DEFINE_EXTENT_QUERY(name, Image, dimension) \
  BUILTIN int name(Image image) { return clstrict_get_image_extent(get_handle(image), dimension); }
#define DEFINE_FORMAT_QUERIES(Image)                      \
  BUILTIN int get_image_channel_order(Image image) {      \
    return clstrict_get_channel_order(get_handle(image)); \
  }                                                       \
  BUILTIN int get_image_channel_data_type(Image image) {  \
    return clstrict_get_channel_type(get_handle(image));  \
  }
#define DEFINE_EXTENT_QUERIES(access)                               \
  DEFINE_EXTENT_QUERY(get_image_width, access image1d_buffer_t, 0)  \
  DEFINE_EXTENT_QUERY(get_image_width, access image1d_t, 0)         \
  DEFINE_EXTENT_QUERY(get_image_width, access image2d_t, 0)         \
  DEFINE_EXTENT_QUERY(get_image_height, access image2d_t, 1)        \
  DEFINE_FORMAT_QUERIES(access image1d_buffer_t)                    \
  DEFINE_FORMAT_QUERIES(access image1d_t)                           \
  DEFINE_FORMAT_QUERIES(access image2d_t)                           \
  BUILTIN int2 get_image_dim(access image2d_t image) {              \
    return (int2)(get_image_width(image), get_image_height(image)); \
  }
DEFINE_EXTENT_QUERIES(read_only)
DEFINE_EXTENT_QUERIES(write_only)
DEFINE_EXTENT_QUERIES(read_write)
