#include "triage/reproducer/memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/fixture.hpp"
#include "support/strings.hpp"

namespace gemmcheck::reproducer {
namespace {

// An entry of the program's `poison_regions`, with the shortest repeating pattern of `poison`.
std::string format_poison_region(std::size_t memory_index, Index start, Index size,
                                 const ByteVector& poison, bool may_change = false) {
  std::size_t period = 1;
  while (period < poison.size() &&
         !std::equal(&poison[period], std::to_address(poison.end()), poison.data())) {
    ++period;
  }
  std::string pattern;
  for (const std::byte byte : std::span(poison).first(period)) {
    pattern += fmt::format("\\x{:02x}", std::to_integer<int>(byte));
  }
  return size == 0 ? ""
                   : fmt::format("    {{&memory[{}], {}, {}, \"{}\", {}, {:d}}},\n", memory_index,
                                 start, size, pattern, period, may_change);
}

std::string generate_image_format(PixelFormat pixel) {
  const cl::ImageFormat format = get_image_format(pixel);
  return fmt::format("&(cl_image_format){{{:#x}, {:#x}}} /* {} */", format.image_channel_order,
                     format.image_channel_data_type, to_string(pixel));
}

std::string generate_image_creation(std::size_t index, const BufferDescriptor& form) {
  return fmt::format(
      "  buffers[{0}] = clCreateImage(context, CL_MEM_USE_HOST_PTR, {1},\n"
      "      &(cl_image_desc){{CL_MEM_OBJECT_IMAGE2D, {2}, {3}}}, memory[{0}].data, &status);\n"
      "  check_status(status);\n",
      index, generate_image_format(form.pixel), form.width, form.height);
}

std::string generate_buffer_creation(std::size_t index, Index origin, BufferAccess access) {
  const std::string size_suffix = origin == 0 ? "" : fmt::format(" + {}", origin);
  const std::string pointer_suffix = origin == 0 ? "" : fmt::format(" - {}", origin);
  std::string text = fmt::format(
      "  buffers[{0}] = clCreateBuffer(context, CL_MEM_USE_HOST_PTR{1}, memory[{0}].size{2}, "
      "memory[{0}].data{3}, &status);\n",
      index,
      access == BufferAccess::read    ? " | CL_MEM_READ_ONLY"
      : access == BufferAccess::write ? " | CL_MEM_WRITE_ONLY"
                                      : "",
      size_suffix, pointer_suffix);
  if (origin != 0) {
    text += fmt::format(
        "  buffers[{0}] = clCreateSubBuffer(buffers[{0}], 0, CL_BUFFER_CREATE_TYPE_REGION,\n"
        "      &(cl_buffer_region){{{1}, memory[{0}].size}}, &status);\n",
        index, origin);
  }
  return text + "  check_status(status);\n";
}

void add_allocation(MemorySource& text, const ComputeDevice& device, const GemmWorkload& workload,
                    const HostBuffer& buffer, const BufferDescriptor& form, BufferAccess access,
                    bool is_scratch = false) {
  constexpr Index kSampleBlocks = 64;  // enough for several periods of any poison pattern
  const std::size_t index = text.is_mapped.size();
  const bool is_image = form.is_image();
  const AllocationLayout site = compute_allocation_layout(buffer, workload.options, device, form);
  const Index bytes = to_byte_count(buffer.format, buffer.length);
  std::vector<std::string> names;
  std::ranges::transform(buffer.operand_extents, std::back_inserter(names), &OperandExtent::name);
  text.allocations += fmt::format("    {{{}, {}, {}}},  // {}\n", site.page_bytes, site.start,
                                  bytes + site.padding, join_strings(names, ", "));

  const Index sample_length = kSampleBlocks * get_format_info(buffer.format).block_length;
  const ByteVector interior_poison = is_scratch ? make_scratch_poison(sample_length)
                                                : make_poison(buffer.format, index, sample_length);
  const ByteVector guard_poison = make_poison(buffer.format, buffer.guard_tag, sample_length);
  text.poison_regions +=
      format_poison_region(index, -site.redzone_before, site.redzone_before, guard_poison);
  for (const BufferWindow& window : buffer.windows) {
    text.poison_regions +=
        format_poison_region(index, to_byte_count(buffer.format, window.start),
                             std::ssize(window.bytes), interior_poison, is_scratch);
  }
  text.poison_regions += format_poison_region(index, bytes, site.redzone_after, guard_poison);

  text.is_mapped.push_back(is_image ? 0 : 1);
  text.buffers += is_image ? generate_image_creation(index, form)
                           : generate_buffer_creation(index, site.origin, access);
  if (access == BufferAccess::read && device.shares_host_memory) {
    text.protections += fmt::format(
        "  mprotect(memory[{0}].data - memory[{0}].start, memory[{0}].pages, PROT_READ);\n", index);
  }
}

// Returns the statements that create `view`.
std::string add_view(MemorySource& text, const GemmWorkload& workload, const ScratchSpec& view,
                     const Capabilities& capabilities) {
  text.allocations +=
      fmt::format("    {{0, 0, 0}},  // {}, a view of {}\n", view.name, view.backing_name);
  text.is_mapped.push_back(0);
  return fmt::format(
      "  buffers[{}] = clCreateImage(context, 0, {},\n"
      "      &(cl_image_desc){{CL_MEM_OBJECT_IMAGE1D_BUFFER, {}, .buffer = buffers[{}]}}, NULL, "
      "&status);\n"
      "  check_status(status);\n",
      text.is_mapped.size() - 1, generate_image_format(view.pixel),
      capabilities.interface.get_pixel_count(view, workload.logical_call),
      find_backing_memory(view, capabilities, workload));
}

}  // namespace

MemorySource generate_memory_source(WorkloadChecker& checker, const GemmWorkload& workload,
                                    NumberLists& lists) {
  const Capabilities& capabilities = checker.get_target().capabilities;
  const ComputeDevice& device = checker.get_fixture().get_backend().get_device();
  MemorySource text;
  for (std::size_t index = 0; index < workload.buffers.size(); ++index) {
    add_allocation(text, device, workload, workload.buffers[index],
                   get_buffer_descriptor(index, capabilities, workload),
                   checker.get_fixture().get_buffer_access(workload, index));
  }
  std::string views;  // created after all buffers
  for (const ScratchSpec& scratch : capabilities.interface.scratch) {
    if (scratch.is_view()) {
      views += add_view(text, workload, scratch, capabilities);
      continue;
    }
    const auto [contents, form] = make_scratch_buffer(scratch, capabilities, workload);
    if (scratch.is_plane()) {
      text.planes += lists.add_plane(text.is_mapped.size(), scratch.name, contents);
    }
    add_allocation(text, device, workload, contents, form, BufferAccess::read_write,
                   !scratch.is_plane());
  }
  text.buffers += views;
  return text;
}

}  // namespace gemmcheck::reproducer
