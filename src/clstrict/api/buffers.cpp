// Creates buffers, sub-buffers and images. All are stored in host memory, images in row-major
// order.
#include <algorithm>
#include <bit>

#include "addresses.hpp"
#include "api/objects.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags kHostAccess =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags kAllocationFlags = kHostPointerFlags | CL_MEM_ALLOC_HOST_PTR;

template <class Predicate>
bool is_supported_by_any_device(cl_context context, Predicate predicate) {
  return std::ranges::any_of(validate_handle(context).devices,
                             [&](cl_device_id device) { return predicate(device->profile); });
}

std::unique_ptr<_cl_mem> create_memory_object(cl_context context, cl_mem_flags flags) {
  require_condition(
      std::popcount(flags & kKernelAccess) <= 1 && std::popcount(flags & kHostAccess) <= 1 &&
          ((flags & CL_MEM_USE_HOST_PTR) == 0 || std::popcount(flags & kAllocationFlags) == 1),
      CL_INVALID_VALUE);
  auto memory_object = std::make_unique<_cl_mem>();
  memory_object->context = &validate_handle(context);
  memory_object->flags = flags;
  memory_object->binding.is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
  memory_object->binding.is_write_only = (flags & CL_MEM_WRITE_ONLY) != 0;
  return memory_object;
}

std::unique_ptr<_cl_mem> allocate_memory_object(cl_context context, cl_mem_flags flags,
                                                std::size_t size, void* host_pointer) {
  std::unique_ptr<_cl_mem> memory_object = create_memory_object(context, flags);
  require_condition(
      size > 0 &&
          is_supported_by_any_device(
              context, [&](const GpuProfile& profile) { return size <= profile.max_buffer_bytes; }),
      CL_INVALID_BUFFER_SIZE);
  require_condition((host_pointer != nullptr) == ((flags & kHostPointerFlags) != 0),
                    CL_INVALID_HOST_PTR);
  void* storage = host_pointer;
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) {
    if (size >= kMinLazyBytes) {
      memory_object->lazy_allocation = MappedMemory(size);
      storage = memory_object->lazy_allocation.get_data();
    } else {
      // The host may store vectors of any type in a mapped buffer.
      require_condition(posix_memalign(&storage, sizeof(cl_long16), size) == 0,
                        CL_MEM_OBJECT_ALLOCATION_FAILURE);
      memory_object->allocation.reset(storage);
    }
    if (host_pointer != nullptr) {
      std::memcpy(storage, host_pointer, size);
    } else {
      fill_pattern_lazily({static_cast<std::byte*>(storage), size}, std::array{std::byte{kPoison}});
    }
  }
  memory_object->binding.state = std::make_shared<StorageState>();
  memory_object->binding.state->is_written_by_host = host_pointer != nullptr;
  memory_object->binding.storage = static_cast<std::byte*>(storage);
  memory_object->binding.storage_size = memory_object->binding.size = size;
  return memory_object;
}

// A sub-buffer, or an image of a buffer. `flags` may restrict the parent's access, but not extend
// it.
std::unique_ptr<_cl_mem> create_view(cl_mem parent, cl_mem_flags flags, std::size_t origin,
                                     std::size_t size) {
  require_condition((flags & kAllocationFlags) == 0, CL_INVALID_VALUE);
  const cl_mem_flags parent_access = parent->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  require_condition(parent_access == 0 || (flags & kKernelAccess & ~parent_access) == 0,
                    CL_INVALID_VALUE);
  for (const cl_mem_flags flag_mask : {kKernelAccess, kHostAccess, kAllocationFlags}) {
    flags |= (flags & flag_mask) == 0 ? parent->flags & flag_mask : 0;
  }
  std::unique_ptr<_cl_mem> view = create_memory_object(parent->context.get(), flags);
  view->parent = parent;
  view->binding.state = parent->binding.state;
  view->binding.storage = parent->binding.storage;
  view->binding.storage_size = parent->binding.storage_size;
  view->binding.origin = parent->binding.origin + origin;
  view->binding.size = size;
  return view;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host_pointer) {
  return allocate_memory_object(context, flags, size, host_pointer).release();
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* create_info) {
  require_condition(
      validate_handle(parent).type == CL_MEM_OBJECT_BUFFER && parent->parent == nullptr,
      CL_INVALID_MEM_OBJECT);
  require_condition(type == CL_BUFFER_CREATE_TYPE_REGION && create_info != nullptr,
                    CL_INVALID_VALUE);
  const cl_buffer_region region = *static_cast<const cl_buffer_region*>(create_info);
  const std::size_t parent_size = parent->binding.size;
  require_condition(region.size > 0, CL_INVALID_BUFFER_SIZE);
  require_condition(region.origin <= parent_size && region.size <= parent_size - region.origin,
                    CL_INVALID_VALUE);
  require_condition(
      is_supported_by_any_device(
          parent->context.get(),
          [&](const GpuProfile& profile) { return region.origin % profile.buffer_alignment == 0; }),
      CL_MISALIGNED_SUB_BUFFER_OFFSET);
  return create_view(parent, flags, region.origin, region.size).release();
}

ImageLayout validate_image_layout(cl_context context, const cl_image_format* format,
                                  const cl_image_desc* descriptor) {
  require_condition(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  require_condition(descriptor != nullptr, CL_INVALID_IMAGE_DESCRIPTOR);
  const cl_mem_object_type type = descriptor->image_type;
  const bool is_2d = type == CL_MEM_OBJECT_IMAGE2D;
  if (get_pixel_size(*format) == 0 ||
      (!is_2d && type != CL_MEM_OBJECT_IMAGE1D && type != CL_MEM_OBJECT_IMAGE1D_BUFFER)) {
    reject_call(
        "the strict device supports only images of 1 or 2 dimensions, in CL_R, CL_RG or CL_RGBA",
        CL_IMAGE_FORMAT_NOT_SUPPORTED);
  }
  ImageLayout layout{*format, descriptor->image_width, is_2d ? descriptor->image_height : 1, 0};
  const auto is_within_limits = [&](const GpuProfile& profile) {
    return type == CL_MEM_OBJECT_IMAGE1D_BUFFER
               ? layout.width <= profile.max_image_buffer_pixels
               : std::max(layout.width, layout.height) <= profile.max_image_extent;
  };
  require_condition(layout.width > 0 && layout.height > 0 &&
                        is_supported_by_any_device(context, is_within_limits),
                    CL_INVALID_IMAGE_SIZE);
  const std::size_t row_bytes = layout.width * get_pixel_size(*format);
  layout.row_pitch =
      is_2d && descriptor->image_row_pitch != 0 ? descriptor->image_row_pitch : row_bytes;
  require_condition(layout.row_pitch >= row_bytes &&
                        layout.row_pitch % get_pixel_size(*format) == 0 &&
                        layout.row_pitch <= SIZE_MAX / layout.height,
                    CL_INVALID_IMAGE_DESCRIPTOR);
  return layout;
}

// For a 2D image of a buffer.
void validate_pitch_alignment(cl_context context, const ImageLayout& layout) {
  const std::size_t pitch = layout.row_pitch / get_pixel_size(layout.format);
  for (cl_device_id device : context->devices) {
    const GpuProfile& profile = device->profile;
    if (profile.image_pitch_alignment > 0 && pitch % profile.image_pitch_alignment != 0) {
      reject_call(concat_strings({"the row pitch of a 2D image of a buffer is ", pitch,
                                  " pixels, but CL_DEVICE_IMAGE_PITCH_ALIGNMENT is ",
                                  profile.image_pitch_alignment, " on ", profile.short_name}),
                  CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    }
  }
  require_condition(
      is_supported_by_any_device(
          context, [](const GpuProfile& profile) { return profile.image_pitch_alignment > 0; }),
      CL_INVALID_IMAGE_DESCRIPTOR);
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* descriptor, void* host_pointer) {
  const ImageLayout layout = validate_image_layout(context, format, descriptor);
  const std::size_t size = layout.row_pitch * layout.height;
  cl_mem buffer = descriptor->buffer;
  std::unique_ptr<_cl_mem> image;
  if (buffer != nullptr || descriptor->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    require_condition(buffer != nullptr && validate_handle(buffer).context == context,
                      CL_INVALID_IMAGE_DESCRIPTOR);
    require_condition(size <= buffer->binding.size, CL_INVALID_IMAGE_SIZE);
    if (descriptor->image_type == CL_MEM_OBJECT_IMAGE2D) {
      validate_pitch_alignment(context, layout);
    }
    image = create_view(buffer, flags, 0, size);
  } else {
    image = allocate_memory_object(context, flags, size, host_pointer);
  }
  image->type = descriptor->image_type;
  image->binding.image = layout;
  return image.release();
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       std::size_t width, std::size_t height, std::size_t row_pitch,
                       void* host_pointer) {
  cl_image_desc descriptor{};
  descriptor.image_type = CL_MEM_OBJECT_IMAGE2D;
  descriptor.image_width = width;
  descriptor.image_height = height;
  descriptor.image_row_pitch = row_pitch;
  return create_image(context, flags, format, &descriptor, host_pointer);
}

cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties* properties,
                                     cl_mem_flags flags, std::size_t size, void* host_pointer) {
  require_condition(properties == nullptr || *properties == 0, CL_INVALID_PROPERTY);
  return create_buffer(context, flags, size, host_pointer);
}

cl_mem create_image_with_properties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, const cl_image_format* format,
                                    const cl_image_desc* descriptor, void* host_pointer) {
  require_condition(properties == nullptr || *properties == 0, CL_INVALID_PROPERTY);
  return create_image(context, flags, format, descriptor, host_pointer);
}

void get_supported_image_formats(cl_context context, cl_mem_flags, cl_mem_object_type,
                                 cl_uint capacity, cl_image_format* formats, cl_uint* count) {
  validate_handle(context);
  const std::vector<cl_image_format> supported_formats = get_supported_formats();
  std::copy_n(supported_formats.begin(),
              formats == nullptr ? 0 : std::min<std::size_t>(capacity, supported_formats.size()),
              formats);
  if (count != nullptr) {
    *count = supported_formats.size();
  }
}

void get_memory_info(const InfoWriter& writer, cl_mem buffer, cl_mem_info name) {
  const MemoryBinding& binding = validate_handle(buffer).binding;
  switch (name) {
    case CL_MEM_TYPE: return writer.write_value<cl_mem_object_type>(buffer->type);
    case CL_MEM_FLAGS: return writer.write_value<cl_mem_flags>(buffer->flags);
    case CL_MEM_SIZE: return writer.write_value<std::size_t>(binding.size);
    case CL_MEM_HOST_PTR:
      return writer.write_value<void*>(
          (buffer->flags & CL_MEM_USE_HOST_PTR) != 0 ? buffer->get_host_address() : nullptr);
    case CL_MEM_MAP_COUNT: return writer.write_value<cl_uint>(buffer->map_count);
    case CL_MEM_REFERENCE_COUNT: return writer.write_value<cl_uint>(buffer->reference_count);
    case CL_MEM_CONTEXT: return writer.write_value<cl_context>(buffer->context.get());
    case CL_MEM_ASSOCIATED_MEMOBJECT: return writer.write_value<cl_mem>(buffer->parent.get());
    case CL_MEM_OFFSET: return writer.write_value<std::size_t>(binding.image ? 0 : binding.origin);
    case CL_MEM_USES_SVM_POINTER: return writer.write_value<cl_bool>(CL_FALSE);
    default: throw ApiError{CL_INVALID_VALUE};
  }
}

void get_image_info(const InfoWriter& writer, cl_mem image, cl_image_info name) {
  const ImageLayout& layout = validate_handle(image).get_image_layout();
  switch (name) {
    case CL_IMAGE_FORMAT: return writer.write_value<cl_image_format>(layout.format);
    case CL_IMAGE_ELEMENT_SIZE:
      return writer.write_value<std::size_t>(get_pixel_size(layout.format));
    case CL_IMAGE_ROW_PITCH: return writer.write_value<std::size_t>(layout.row_pitch);
    case CL_IMAGE_WIDTH: return writer.write_value<std::size_t>(layout.width);
    case CL_IMAGE_HEIGHT:
      return writer.write_value<std::size_t>(image->type == CL_MEM_OBJECT_IMAGE2D ? layout.height
                                                                                  : 0);
    case CL_IMAGE_SLICE_PITCH:
    case CL_IMAGE_DEPTH:
    case CL_IMAGE_ARRAY_SIZE: return writer.write_value<std::size_t>(0);
    case CL_IMAGE_BUFFER: return writer.write_value<cl_mem>(image->parent.get());
    default: throw ApiError{CL_INVALID_VALUE};
  }
}

}  // namespace

void set_memory_name(cl_mem buffer, const char* name) {
  require_condition(name != nullptr, CL_INVALID_VALUE);
  validate_handle(buffer).binding.name = name;
}

void register_memory_calls(cl_icd_dispatch& table) {
  table.clCreateBuffer = kEntryPoint<create_buffer>;
  table.clCreateBufferWithProperties = kEntryPoint<create_buffer_with_properties>;
  table.clCreateSubBuffer = kEntryPoint<create_sub_buffer>;
  table.clCreateImage = kEntryPoint<create_image>;
  table.clCreateImage2D = kEntryPoint<create_image_2d>;
  table.clCreateImageWithProperties = kEntryPoint<create_image_with_properties>;
  table.clGetSupportedImageFormats = kEntryPoint<get_supported_image_formats>;
  table.clRetainMemObject = kEntryPoint<retain_object<_cl_mem>>;
  table.clReleaseMemObject = kEntryPoint<release_object<_cl_mem>>;
  table.clGetMemObjectInfo = kQueryEntryPoint<get_memory_info>;
  table.clGetImageInfo = kQueryEntryPoint<get_image_info>;
  table.clSetMemObjectDestructorCallback = kEntryPoint<add_destructor_callback<_cl_mem>>;
}

}  // namespace clstrict
