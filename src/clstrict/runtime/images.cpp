// The runtime functions for builtins/images.cl. A pixel access is a checked access to its bytes, so
// an image can race with the buffer that it was created from.
#include <algorithm>
#include <bit>
#include <cstring>

#include "addresses.hpp"
#include "runtime/segments.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// Passed in a register, as a kernel's uint4 is.
using ColorVector = std::uint32_t __attribute__((vector_size(sizeof(RgbaBits))));

// A sampler's bits, as in clang's opencl-c-base.h.
constexpr std::uint64_t kAddressingBits = 0xE;
constexpr std::uint64_t kClampToEdge = 2;
constexpr std::uint64_t kClampToBorder = 4;
constexpr std::uint64_t kNormalisedOrLinear = 0x1 | 0x20;

constexpr RgbaBits kPoisonedColor{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};

const ImageLayout& get_image_layout(LocationId location_id, std::uint64_t image) {
  const MemoryBinding* binding = get_segment_index(image) < segment_table.segments.size()
                                     ? segment_table.segments[get_segment_index(image)].binding
                                     : nullptr;
  if (binding == nullptr || !binding->image) {
    report_diagnostic(CLSTRICT_OUT_OF_BOUNDS, location_id,
                      describe_current_item() + " uses an uninitialized image");
    abort_launch();
  }
  return *binding->image;
}

bool is_pixel_in_range(const ImageLayout& layout, std::size_t x, std::size_t y) {
  return x < layout.width && y < layout.height;
}

std::uint64_t get_pixel_address(std::uint64_t image, const ImageLayout& layout, int x, int y) {
  return image + y * layout.row_pitch + x * get_pixel_size(layout.format);
}

void report_out_of_range(LocationId location_id, std::uint64_t image, int x, int y, bool is_write) {
  if (try_mark_reported(CLSTRICT_IMAGE_RANGE, location_id)) {
    const ImageLayout& layout = get_image_layout(location_id, image);
    report_diagnostic(
        CLSTRICT_IMAGE_RANGE, location_id,
        concat_strings({describe_current_item(), is_write ? " writes" : " reads", " pixel (", x,
                        ", ", y, ") of ", segment_table.segments[get_segment_index(image)].name,
                        ", an image of ", layout.width, " x ", layout.height,
                        is_write ? "" : ", without a clamping sampler"}));
  }
}

int clamp_coordinate(int coordinate, std::size_t size) {
  return std::clamp(coordinate, 0, static_cast<int>(size) - 1);
}

}  // namespace

CLSTRICT_RUNTIME_EXPORT std::uint32_t clstrict_get_image_extent(LocationId location_id,
                                                                std::uint64_t image,
                                                                std::uint32_t dimension) {
  return dimension == 0 ? get_image_layout(location_id, image).width
                        : get_image_layout(location_id, image).height;
}

// The CLK_ constants of OpenCL C equal the CL_ constants of the API.
CLSTRICT_RUNTIME_EXPORT std::uint32_t clstrict_get_channel_order(LocationId location_id,
                                                                 std::uint64_t image) {
  return get_image_layout(location_id, image).format.image_channel_order;
}

CLSTRICT_RUNTIME_EXPORT std::uint32_t clstrict_get_channel_type(LocationId location_id,
                                                                std::uint64_t image) {
  return get_image_layout(location_id, image).format.image_channel_data_type;
}

// The specification leaves a read of the wrong type undefined. GPUs return the bits of 32-bit
// channels, which kernels rely on. Any other such read returns poison here.
CLSTRICT_RUNTIME_EXPORT ColorVector clstrict_read_pixel(LocationId location_id, std::uint64_t image,
                                                        std::uint64_t sampler, int x, int y,
                                                        ColorKind kind) {
  const ImageLayout& layout = get_image_layout(location_id, image);
  if ((sampler & kNormalisedOrLinear) != 0) {
    report_diagnostic(CLSTRICT_CANNOT_RUN, location_id,
                      "the strict device does not support samplers with CLK_FILTER_LINEAR or "
                      "CLK_NORMALIZED_COORDS_TRUE");
    abort_launch();
  }
  if ((sampler & kAddressingBits) == kClampToEdge) {
    x = clamp_coordinate(x, layout.width);
    y = clamp_coordinate(y, layout.height);
  }
  const std::array<std::byte, sizeof(RgbaBits)> border{};
  const std::byte* pixel = border.data();
  if (is_pixel_in_range(layout, x, y)) {
    pixel = clstrict_read(location_id, get_pixel_address(image, layout, x, y),
                          get_pixel_size(layout.format), 1);
  } else if ((sampler & kAddressingBits) != kClampToBorder) {
    report_out_of_range(location_id, image, x, y, false);
    return std::bit_cast<ColorVector>(kPoisonedColor);
  }
  const cl_channel_type type = layout.format.image_channel_data_type;
  const bool is_defined = kind == get_color_kind(layout.format) || type == CL_FLOAT ||
                          type == CL_SIGNED_INT32 || type == CL_UNSIGNED_INT32;
  return std::bit_cast<ColorVector>(is_defined ? decode_pixel(layout.format, pixel)
                                               : kPoisonedColor);
}

CLSTRICT_RUNTIME_EXPORT void clstrict_write_pixel(LocationId location_id, std::uint64_t image,
                                                  int x, int y, ColorVector color) {
  const ImageLayout& layout = get_image_layout(location_id, image);
  if (!is_pixel_in_range(layout, x, y)) {
    return report_out_of_range(location_id, image, x, y, true);
  }
  std::array<std::byte, sizeof(RgbaBits)> pixel{};
  encode_pixel(layout.format, std::bit_cast<RgbaBits>(color), pixel.data());
  clstrict_write(location_id, get_pixel_address(image, layout, x, y), get_pixel_size(layout.format),
                 1, pixel.data());
}

// Intel's block functions count x in bytes and convert nothing. Outside the image, a read repeats
// the nearest word of the edge and a write is dropped.
CLSTRICT_RUNTIME_EXPORT std::uint64_t clstrict_read_image_bytes(LocationId location_id,
                                                                std::uint64_t image, int x, int y,
                                                                std::uint32_t size) {
  const ImageLayout& layout = get_image_layout(location_id, image);
  const std::size_t row_bytes = layout.width * get_pixel_size(layout.format);
  const std::uint64_t row = get_pixel_address(image, layout, 0, clamp_coordinate(y, layout.height));
  const int start = clamp_coordinate(x, std::max<std::size_t>(row_bytes, size) - size + 1);
  std::uint64_t value = 0;
  std::memcpy(&value, clstrict_read(location_id, row + start, size, 1), size);
  return value;
}

CLSTRICT_RUNTIME_EXPORT void clstrict_write_image_bytes(LocationId location_id, std::uint64_t image,
                                                        int x, int y, std::uint32_t size,
                                                        std::uint64_t value) {
  const ImageLayout& layout = get_image_layout(location_id, image);
  if (x >= 0 && is_pixel_in_range(layout, (x + size - 1) / get_pixel_size(layout.format), y)) {
    clstrict_write(location_id, get_pixel_address(image, layout, 0, y) + x, size, 1,
                   reinterpret_cast<const std::byte*>(&value));
  }
}

}  // namespace clstrict
