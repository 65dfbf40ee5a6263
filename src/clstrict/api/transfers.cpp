// Reads, writes, copies, fills and maps. Each operates on a 3D region of bytes. A buffer range is a
// region with one row.
#include <algorithm>

#include "api/objects.hpp"

namespace clstrict {
namespace {

using Size3Pointer = const std::size_t*;

// A pitched 3D region of a buffer, an image or host memory.
struct PitchedRegion {
  IntrusivePtr<_cl_mem> owner;  // null for host memory
  std::byte* base;
  Size3 extent_bytes;  // the first is in bytes
  std::size_t row_pitch, slice_pitch;

  std::byte* get_row(std::size_t y, std::size_t z) const {
    return base + y * row_pitch + z * slice_pitch;
  }

  void mark_written() const {
    if (owner != nullptr) {
      owner->binding.state->is_written_by_host = true;
    }
  }
};

Size3 read_size3(Size3Pointer values) {
  require_condition(values != nullptr, CL_INVALID_VALUE);
  return {values[0], values[1], values[2]};
}

Size3 read_extent(Size3Pointer extent) {
  const Size3 extent_bytes = read_size3(extent);
  require_condition(std::ranges::count(extent_bytes, 0) == 0, CL_INVALID_VALUE);
  return extent_bytes;
}

// The byte offset of `origin`. A pitch of 0 is first replaced with that of a tightly packed region.
std::size_t resolve_offset(PitchedRegion& region, const Size3& origin) {
  region.row_pitch = region.row_pitch == 0 ? region.extent_bytes[0] : region.row_pitch;
  region.slice_pitch =
      region.slice_pitch == 0 ? region.extent_bytes[1] * region.row_pitch : region.slice_pitch;
  std::size_t row_offset = 0, slice_offset = 0, offset = 0;
  require_condition(region.row_pitch >= region.extent_bytes[0] &&
                        region.slice_pitch / region.extent_bytes[1] >= region.row_pitch &&
                        !__builtin_mul_overflow(origin[1], region.row_pitch, &row_offset) &&
                        !__builtin_mul_overflow(origin[2], region.slice_pitch, &slice_offset) &&
                        !__builtin_add_overflow(row_offset, slice_offset, &offset) &&
                        !__builtin_add_overflow(offset, origin[0], &offset),
                    CL_INVALID_VALUE);
  return offset;
}

PitchedRegion make_host_region(const void* host_pointer, const Size3& extent_bytes,
                               const Size3& origin = {}, std::size_t row_pitch = 0,
                               std::size_t slice_pitch = 0) {
  require_condition(host_pointer != nullptr, CL_INVALID_VALUE);
  PitchedRegion region{nullptr, static_cast<std::byte*>(const_cast<void*>(host_pointer)),
                       extent_bytes, row_pitch, slice_pitch};
  region.base += resolve_offset(region, origin);
  return region;
}

PitchedRegion make_device_region(cl_mem owner, const Size3& extent_bytes, const Size3& origin,
                                 std::size_t row_pitch = 0, std::size_t slice_pitch = 0) {
  PitchedRegion region{&validate_handle(owner), owner->get_host_address(), extent_bytes, row_pitch,
                       slice_pitch};
  const std::size_t start = resolve_offset(region, origin);
  const std::size_t span =
      resolve_offset(region, {extent_bytes[0], extent_bytes[1] - 1, extent_bytes[2] - 1});
  require_condition(start <= owner->binding.size && span <= owner->binding.size - start,
                    CL_INVALID_VALUE);
  region.base += start;
  return region;
}

PitchedRegion make_buffer_region(cl_mem buffer, std::size_t offset, std::size_t size) {
  return make_device_region(buffer, {size, 1, 1}, {offset, 0, 0});
}

PitchedRegion make_image_region(cl_mem image, Size3Pointer origin, Size3Pointer extent) {
  const ImageLayout& layout = validate_handle(image).get_image_layout();
  const auto [x, y, z] = read_size3(origin);
  const auto [width, height, depth] = read_extent(extent);
  require_condition(x <= layout.width && width <= layout.width - x && z == 0 && depth == 1,
                    CL_INVALID_VALUE);
  const std::size_t pixel = get_pixel_size(layout.format);
  return make_device_region(image, {width * pixel, height, 1}, {x * pixel, y, 0}, layout.row_pitch);
}

void validate_region_access(const PitchedRegion& region, cl_command_queue queue,
                            cl_mem_flags forbidden_flags) {
  if (region.owner != nullptr) {
    require_condition(region.owner->context == validate_handle(queue).context, CL_INVALID_CONTEXT);
    require_condition((region.owner->flags & forbidden_flags) == 0, CL_INVALID_OPERATION);
  }
}

constexpr cl_mem_flags kNoHostReads = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kNoHostWrites = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

void enqueue_copy(const EnqueueArguments& enqueue_arguments, const PitchedRegion& source_region,
                  const PitchedRegion& target_region) {
  validate_region_access(source_region, enqueue_arguments.queue,
                         target_region.owner == nullptr ? kNoHostReads : 0);
  validate_region_access(target_region, enqueue_arguments.queue,
                         source_region.owner == nullptr ? kNoHostWrites : 0);
  // [=] would capture const regions, and a move of the command would copy their references.
  enqueue_command(
      enqueue_arguments, [source_region = source_region, target_region = target_region] {
        target_region.mark_written();
        for (std::size_t z = 0;
             z < target_region.extent_bytes[2] && target_region.base != source_region.base; ++z) {
          for (std::size_t y = 0; y < target_region.extent_bytes[1]; ++y) {
            std::memmove(target_region.get_row(y, z), source_region.get_row(y, z),
                         target_region.extent_bytes[0]);
          }
        }
      });
}

void enqueue_fill(const EnqueueArguments& enqueue_arguments, const PitchedRegion& target_region,
                  const std::vector<std::byte>& pattern) {
  validate_region_access(target_region, enqueue_arguments.queue, 0);
  enqueue_command(enqueue_arguments, [target_region = target_region, pattern = pattern] {
    target_region.mark_written();
    const bool is_host_memory = (target_region.owner->flags & CL_MEM_USE_HOST_PTR) != 0;
    for (std::size_t y = 0; y < target_region.extent_bytes[1]; ++y) {
      (is_host_memory ? fill_pattern : fill_pattern_lazily)(
          {target_region.get_row(y, 0), target_region.extent_bytes[0]}, pattern);
    }
  });
}

void* enqueue_map(const EnqueueArguments& enqueue_arguments, const PitchedRegion& region,
                  cl_map_flags flags) {
  validate_region_access(region, enqueue_arguments.queue,
                         ((flags & CL_MAP_READ) != 0 ? kNoHostReads : 0) |
                             ((flags & ~cl_map_flags{CL_MAP_READ}) != 0 ? kNoHostWrites : 0));
  enqueue_command(enqueue_arguments, [region = region, flags] {
    const bool is_for_writing = flags != CL_MAP_READ;
    if (is_for_writing) {
      region.mark_written();
    }
    region.owner->binding.state->mapped_regions.push_back({region.base, region.extent_bytes[0],
                                                           region.extent_bytes[1], region.row_pitch,
                                                           is_for_writing});
  });
  ++region.owner->map_count;
  return region.base;
}

void read_buffer(const EnqueueArguments& enqueue_arguments, cl_mem buffer, cl_bool is_blocking,
                 std::size_t offset, std::size_t size, void* host_pointer) {
  enqueue_copy(enqueue_arguments.copy_with_blocking_flag(is_blocking),
               make_buffer_region(buffer, offset, size),
               make_host_region(host_pointer, {size, 1, 1}));
}

void write_buffer(const EnqueueArguments& enqueue_arguments, cl_mem buffer, cl_bool is_blocking,
                  std::size_t offset, std::size_t size, const void* host_pointer) {
  enqueue_copy(enqueue_arguments.copy_with_blocking_flag(is_blocking),
               make_host_region(host_pointer, {size, 1, 1}),
               make_buffer_region(buffer, offset, size));
}

void copy_buffer(const EnqueueArguments& enqueue_arguments, cl_mem source, cl_mem target,
                 std::size_t source_offset, std::size_t target_offset, std::size_t size) {
  const PitchedRegion source_region = make_buffer_region(source, source_offset, size);
  const PitchedRegion target_region = make_buffer_region(target, target_offset, size);
  require_condition(source_region.base + size <= target_region.base ||
                        target_region.base + size <= source_region.base,
                    CL_MEM_COPY_OVERLAP);
  enqueue_copy(enqueue_arguments, source_region, target_region);
}

void read_rectangle(const EnqueueArguments& enqueue_arguments, cl_mem buffer, cl_bool is_blocking,
                    Size3Pointer origin, Size3Pointer host_origin, Size3Pointer extent,
                    std::size_t row_pitch, std::size_t slice_pitch, std::size_t host_row_pitch,
                    std::size_t host_slice_pitch, void* host_pointer) {
  const Size3 extent_bytes = read_extent(extent);
  enqueue_copy(enqueue_arguments.copy_with_blocking_flag(is_blocking),
               make_device_region(buffer, extent_bytes, read_size3(origin), row_pitch, slice_pitch),
               make_host_region(host_pointer, extent_bytes, read_size3(host_origin), host_row_pitch,
                                host_slice_pitch));
}

void write_rectangle(const EnqueueArguments& enqueue_arguments, cl_mem buffer, cl_bool is_blocking,
                     Size3Pointer origin, Size3Pointer host_origin, Size3Pointer extent,
                     std::size_t row_pitch, std::size_t slice_pitch, std::size_t host_row_pitch,
                     std::size_t host_slice_pitch, const void* host_pointer) {
  const Size3 extent_bytes = read_extent(extent);
  enqueue_copy(
      enqueue_arguments.copy_with_blocking_flag(is_blocking),
      make_host_region(host_pointer, extent_bytes, read_size3(host_origin), host_row_pitch,
                       host_slice_pitch),
      make_device_region(buffer, extent_bytes, read_size3(origin), row_pitch, slice_pitch));
}

void copy_rectangle(const EnqueueArguments& enqueue_arguments, cl_mem source, cl_mem target,
                    Size3Pointer source_origin, Size3Pointer target_origin, Size3Pointer extent,
                    std::size_t source_row_pitch, std::size_t source_slice_pitch,
                    std::size_t target_row_pitch, std::size_t target_slice_pitch) {
  const Size3 extent_bytes = read_extent(extent);
  enqueue_copy(enqueue_arguments,
               make_device_region(source, extent_bytes, read_size3(source_origin), source_row_pitch,
                                  source_slice_pitch),
               make_device_region(target, extent_bytes, read_size3(target_origin), target_row_pitch,
                                  target_slice_pitch));
}

void fill_buffer(const EnqueueArguments& enqueue_arguments, cl_mem buffer, const void* pattern,
                 std::size_t pattern_size, std::size_t offset, std::size_t size) {
  require_condition(pattern != nullptr && pattern_size > 0 &&
                        sizeof(cl_long16) % pattern_size == 0 && offset % pattern_size == 0 &&
                        size % pattern_size == 0,
                    CL_INVALID_VALUE);
  const auto* bytes = static_cast<const std::byte*>(pattern);
  enqueue_fill(enqueue_arguments, make_buffer_region(buffer, offset, size),
               {bytes, bytes + pattern_size});
}

void* map_buffer(const EnqueueArguments& enqueue_arguments, cl_mem buffer, cl_bool is_blocking,
                 cl_map_flags flags, std::size_t offset, std::size_t size) {
  return enqueue_map(enqueue_arguments.copy_with_blocking_flag(is_blocking),
                     make_buffer_region(buffer, offset, size), flags);
}

void unmap_memory(const EnqueueArguments& enqueue_arguments, cl_mem buffer, void* pointer) {
  require_condition(validate_handle(buffer).map_count > 0, CL_INVALID_VALUE);
  enqueue_command(enqueue_arguments, [state = buffer->binding.state, pointer] {
    const auto region = std::ranges::find(state->mapped_regions, pointer, &MappedRegion::start);
    if (region != state->mapped_regions.end()) {
      state->mapped_regions.erase(region);
    }
  });
  --buffer->map_count;
}

void migrate_memory(const EnqueueArguments& enqueue_arguments, cl_uint, const cl_mem*,
                    cl_mem_migration_flags) {
  enqueue_command(enqueue_arguments, [] {});
}

void read_image(const EnqueueArguments& enqueue_arguments, cl_mem image, cl_bool is_blocking,
                Size3Pointer origin, Size3Pointer extent, std::size_t row_pitch, std::size_t,
                void* host_pointer) {
  const PitchedRegion pixels = make_image_region(image, origin, extent);
  enqueue_copy(enqueue_arguments.copy_with_blocking_flag(is_blocking), pixels,
               make_host_region(host_pointer, pixels.extent_bytes, {}, row_pitch));
}

void write_image(const EnqueueArguments& enqueue_arguments, cl_mem image, cl_bool is_blocking,
                 Size3Pointer origin, Size3Pointer extent, std::size_t row_pitch, std::size_t,
                 const void* host_pointer) {
  const PitchedRegion pixels = make_image_region(image, origin, extent);
  enqueue_copy(enqueue_arguments.copy_with_blocking_flag(is_blocking),
               make_host_region(host_pointer, pixels.extent_bytes, {}, row_pitch), pixels);
}

void copy_image(const EnqueueArguments& enqueue_arguments, cl_mem source, cl_mem target,
                Size3Pointer source_origin, Size3Pointer target_origin, Size3Pointer extent) {
  const PitchedRegion source_region = make_image_region(source, source_origin, extent);
  const PitchedRegion target_region = make_image_region(target, target_origin, extent);
  require_condition(source_region.extent_bytes == target_region.extent_bytes,
                    CL_IMAGE_FORMAT_MISMATCH);
  enqueue_copy(enqueue_arguments, source_region, target_region);
}

void copy_image_to_buffer(const EnqueueArguments& enqueue_arguments, cl_mem image, cl_mem buffer,
                          Size3Pointer origin, Size3Pointer extent, std::size_t offset) {
  const PitchedRegion pixels = make_image_region(image, origin, extent);
  enqueue_copy(enqueue_arguments, pixels,
               make_device_region(buffer, pixels.extent_bytes, {offset, 0, 0}));
}

void copy_buffer_to_image(const EnqueueArguments& enqueue_arguments, cl_mem buffer, cl_mem image,
                          std::size_t offset, Size3Pointer origin, Size3Pointer extent) {
  const PitchedRegion pixels = make_image_region(image, origin, extent);
  enqueue_copy(enqueue_arguments, make_device_region(buffer, pixels.extent_bytes, {offset, 0, 0}),
               pixels);
}

void fill_image(const EnqueueArguments& enqueue_arguments, cl_mem image, const void* fill_color,
                Size3Pointer origin, Size3Pointer extent) {
  const PitchedRegion pixels = make_image_region(image, origin, extent);
  require_condition(fill_color != nullptr, CL_INVALID_VALUE);
  RgbaBits color{};
  std::memcpy(color.data(), fill_color, sizeof color);
  std::vector<std::byte> pixel(get_pixel_size(image->get_image_layout().format));
  encode_pixel(image->get_image_layout().format, color, pixel.data());
  enqueue_fill(enqueue_arguments, pixels, pixel);
}

void* map_image(const EnqueueArguments& enqueue_arguments, cl_mem image, cl_bool is_blocking,
                cl_map_flags flags, Size3Pointer origin, Size3Pointer extent,
                std::size_t* row_pitch, std::size_t* slice_pitch) {
  const PitchedRegion region = make_image_region(image, origin, extent);
  require_condition(row_pitch != nullptr, CL_INVALID_VALUE);
  *row_pitch = region.row_pitch;
  if (slice_pitch != nullptr) {
    *slice_pitch = 0;
  }
  return enqueue_map(enqueue_arguments.copy_with_blocking_flag(is_blocking), region, flags);
}

}  // namespace

void register_transfer_calls(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer = kCommandEntryPoint<CL_COMMAND_READ_BUFFER, read_buffer>;
  table.clEnqueueWriteBuffer = kCommandEntryPoint<CL_COMMAND_WRITE_BUFFER, write_buffer>;
  table.clEnqueueCopyBuffer = kCommandEntryPoint<CL_COMMAND_COPY_BUFFER, copy_buffer>;
  table.clEnqueueReadBufferRect = kCommandEntryPoint<CL_COMMAND_READ_BUFFER_RECT, read_rectangle>;
  table.clEnqueueWriteBufferRect =
      kCommandEntryPoint<CL_COMMAND_WRITE_BUFFER_RECT, write_rectangle>;
  table.clEnqueueCopyBufferRect = kCommandEntryPoint<CL_COMMAND_COPY_BUFFER_RECT, copy_rectangle>;
  table.clEnqueueFillBuffer = kCommandEntryPoint<CL_COMMAND_FILL_BUFFER, fill_buffer>;
  table.clEnqueueMapBuffer = kCommandEntryPoint<CL_COMMAND_MAP_BUFFER, map_buffer>;
  table.clEnqueueUnmapMemObject = kCommandEntryPoint<CL_COMMAND_UNMAP_MEM_OBJECT, unmap_memory>;
  table.clEnqueueMigrateMemObjects =
      kCommandEntryPoint<CL_COMMAND_MIGRATE_MEM_OBJECTS, migrate_memory>;
  table.clEnqueueReadImage = kCommandEntryPoint<CL_COMMAND_READ_IMAGE, read_image>;
  table.clEnqueueWriteImage = kCommandEntryPoint<CL_COMMAND_WRITE_IMAGE, write_image>;
  table.clEnqueueCopyImage = kCommandEntryPoint<CL_COMMAND_COPY_IMAGE, copy_image>;
  table.clEnqueueCopyImageToBuffer =
      kCommandEntryPoint<CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy_image_to_buffer>;
  table.clEnqueueCopyBufferToImage =
      kCommandEntryPoint<CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy_buffer_to_image>;
  table.clEnqueueFillImage = kCommandEntryPoint<CL_COMMAND_FILL_IMAGE, fill_image>;
  table.clEnqueueMapImage = kCommandEntryPoint<CL_COMMAND_MAP_IMAGE, map_image>;
}

}  // namespace clstrict
