#include "device/scratch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/blocks/definition.hpp"

namespace gemmcheck {
namespace {

// The poisoned redzone on each side of scratch memory and planes: one typical page.
constexpr Index kRedzoneBytes = 4096;

// A call without experts does not get this buffer, but OpenCL has no empty buffers.
HostBuffer store_expert_ids(const GemmWorkload& workload) {
  std::vector<std::int32_t> ids = workload.values.expert_ids;
  ids.resize(std::max<std::size_t>(ids.size(), 1));
  const auto bytes = std::as_bytes(std::span(ids));
  return {.format = ElementFormat::i32,
          .length = std::ssize(ids),
          .guard_length = to_element_count(ElementFormat::i32, kRedzoneBytes),
          .windows = {{.start = 0, .bytes = ByteVector(bytes.begin(), bytes.end())}},
          .operand_extents = {
              {.name = std::string(kExpertIdsName), .start = 0, .end = std::ssize(ids)}}};
}

// Gathers one field of every block in the operand's buffer, including padding, into a plane. The
// plane thus has the operand's poisoned padding, and an ld or an offset counts blocks in both.
HostBuffer gather_plane(const ScratchSpec& plane, const GemmWorkload& workload) {
  if (plane.is_expert_ids()) {
    return store_expert_ids(workload);
  }
  const HostBuffer& blocks =
      workload.buffers[workload.logical_call.buffers[plane.get_operand_role().value()]];
  const NumberFormat& format = get_format_info(blocks.format);
  const BlockField& field = plane.get_block_field(workload.logical_call.type);
  const auto get_plane_index = [&](Index element) {
    return to_element_count(field.get_format(),
                            element / format.block_length * field.get_byte_count());
  };
  const Index length = get_plane_index(blocks.length);
  const std::string name =
      plane.name + (field.get_format() == ElementFormat::i8 ? " (of bytes)" : "");
  HostBuffer gathered{field.get_format(),  length,          kRedzoneBytes, {},
                      {{name, 0, length}}, blocks.guard_tag};
  for (const BufferWindow& window : blocks.windows) {
    const Index count = std::ssize(window.bytes) / format.block_bytes;
    ByteVector bytes(count * field.get_byte_count());
    for (Index index = 0; index < count; ++index) {
      std::copy_n(&window.bytes[index * format.block_bytes + field.offset], field.get_byte_count(),
                  &bytes[index * field.get_byte_count()]);
    }
    gathered.windows.push_back({get_plane_index(window.start), std::move(bytes)});
  }
  return gathered;
}

BufferDescriptor find_buffer_descriptor(std::string_view name, const Capabilities& capabilities,
                                        const GemmWorkload& workload) {
  BufferDescriptor descriptor{
      .tail_padding = capabilities.interface.get_tail_padding(name, workload.logical_call)};
  for (const WorkloadCall& call : workload.calls) {
    descriptor.tail_padding =
        std::max(descriptor.tail_padding, capabilities.interface.get_tail_padding(name, call));
  }
  descriptor.has_view = std::ranges::any_of(
      capabilities.interface.scratch,
      [&](const ScratchSpec& other) { return other.is_view() && other.backing_name == name; });
  return descriptor;
}

Index count_pixels(const ScratchSpec& view, const Capabilities& capabilities,
                   const GemmWorkload& workload) {
  // An operand or a plane is sized for the entire workload, and a scratch buffer for its largest
  // call.
  Index pixel_count = view.get_operand_role()
                          ? capabilities.interface.get_pixel_count(view, workload.logical_call)
                          : 0;
  for (const WorkloadCall& call : workload.calls) {
    pixel_count = std::max(pixel_count, capabilities.interface.get_pixel_count(view, call));
  }
  return pixel_count;
}

}  // namespace

std::pair<HostBuffer, BufferDescriptor> make_scratch_buffer(const ScratchSpec& scratch,
                                                            const Capabilities& capabilities,
                                                            const GemmWorkload& workload) {
  BufferDescriptor descriptor = find_buffer_descriptor(scratch.name, capabilities, workload);
  descriptor.pixel = scratch.pixel;
  descriptor.width = descriptor.height = 1;
  if (scratch.is_plane()) {
    return {gather_plane(scratch, workload), descriptor};
  }
  for (const WorkloadCall& call : workload.calls) {
    descriptor.width = std::max(descriptor.width, scratch.width.evaluate_integer(call));
    descriptor.height = std::max(descriptor.height, scratch.height.evaluate_integer(call));
  }
  const Index bytes = descriptor.width * descriptor.height * get_pixel_bytes(scratch.pixel);
  const OperandExtent occupant{scratch.name + " (of bytes)", 0, bytes};
  return {
      HostBuffer{
          ElementFormat::i8, bytes, kRedzoneBytes, {{0, make_scratch_poison(bytes)}}, {occupant}},
      descriptor};
}

BufferDescriptor get_buffer_descriptor(std::size_t buffer, const Capabilities& capabilities,
                                       const GemmWorkload& workload) {
  // Operands that have tail padding or a view never share a buffer.
  for (const OperandRole role : workload.logical_call.get_roles()) {
    if (workload.logical_call.buffers[role] == buffer) {
      return find_buffer_descriptor(to_string(role), capabilities, workload);
    }
  }
  return {};
}

std::size_t find_backing_memory(const ScratchSpec& view, const Capabilities& capabilities,
                                const GemmWorkload& workload) {
  const std::optional<OperandRole> role = find_operand(view.backing_name);
  return role
             ? workload.logical_call.buffers[*role]
             : workload.buffers.size() + (std::ranges::find(capabilities.interface.scratch,
                                                            view.backing_name, &ScratchSpec::name) -
                                          capabilities.interface.scratch.begin());
}

ScratchMemory::ScratchMemory(DeviceBackend& backend, const Capabilities& capabilities)
    : backend_(backend), capabilities_(capabilities) {
  for (std::size_t count = 0; count < capabilities.interface.scratch.size(); ++count) {
    storages_.emplace_back(backend);
  }
}

void ScratchMemory::release_allocations() {
  views_.clear();
  std::ranges::for_each(storages_, &BufferStorage::release_storage);
  contents_.clear();
  previous_planes_.clear();
  handles_.clear();
}

void ScratchMemory::allocate_buffers(const GemmWorkload& workload,
                                     const std::deque<BufferStorage>& operands) {
  const std::vector<ScratchSpec>& requested = capabilities_.interface.scratch;
  contents_.resize(requested.size());
  handles_.resize(requested.size());
  for (std::size_t index = 0; index < requested.size(); ++index) {
    if (!requested[index].is_view()) {
      BufferDescriptor descriptor;
      std::tie(contents_[index], descriptor) =
          make_scratch_buffer(requested[index], capabilities_, workload);
      storages_[index].allocate_storage(contents_[index], workload.options,
                                        BufferAccess::read_write, false, descriptor);
      handles_[index] = storages_[index].get_memory().buffer;
    }
  }
  for (std::size_t index = 0; index < requested.size(); ++index) {
    if (const ScratchSpec& view = requested[index]; view.is_view()) {
      const std::size_t backing_index = find_backing_memory(view, capabilities_, workload);
      const std::size_t count = workload.buffers.size();
      cl_mem buffer = backing_index < count ? operands[backing_index].get_memory().buffer
                                            : handles_[backing_index - count];
      const Index pixel_count = count_pixels(view, capabilities_, workload);
      // Without flags, a view inherits the access flags of its buffer.
      views_.push_back(cl::Image1DBuffer(backend_.get_context(), 0, get_image_format(view.pixel),
                                         pixel_count, cl::Buffer(buffer, true)));
      handles_[index] = views_.back()();
    }
  }
}

void ScratchMemory::upload_scratch_data(const GemmWorkload& workload, QueueRole role) {
  for (std::size_t index = 0; index < contents_.size(); ++index) {
    const ScratchSpec& scratch = capabilities_.interface.scratch[index];
    if (scratch.is_plane()) {
      previous_planes_.push_back(std::exchange(contents_[index], gather_plane(scratch, workload)));
    }
    if (!scratch.is_view()) {
      storages_[index].upload_contents(contents_[index], role);
    }
  }
}

MemoryHandle ScratchMemory::get_expert_ids() const {
  const std::vector<ScratchSpec>& scratch = capabilities_.interface.scratch;
  return storages_.at(std::ranges::find_if(scratch, &ScratchSpec::is_expert_ids) - scratch.begin())
      .get_memory();
}

Verdict ScratchMemory::verify_unmodified() {
  for (std::size_t index = 0; index < contents_.size(); ++index) {
    const ScratchSpec& scratch = capabilities_.interface.scratch[index];
    const HostBuffer& before = contents_[index];
    if (scratch.is_view()) {
      continue;
    }
    // For scratch memory, only the redzones are read back.
    HostBuffer after = scratch.is_plane() ? before.clone_uninitialized() : HostBuffer();
    storages_[index].download_contents(after);
    backend_.finish_queues();
    const std::optional<Index> out_of_bounds = storages_[index].find_out_of_bounds_write();
    if (const std::optional<Index> element_index =
            out_of_bounds ? out_of_bounds : after.find_first_difference(before)) {
      return {.outcome = TestOutcome::stray_write,
              .summary = fmt::format("a write {} {}",
                                     !out_of_bounds       ? "to"
                                     : *element_index < 0 ? "before"
                                                          : "after",
                                     scratch.name),
              .detail = fmt::format("first at byte {} of {}",
                                    to_byte_count(before.format, *element_index),
                                    to_byte_count(before.format, before.length))};
    }
  }
  return {};
}

}  // namespace gemmcheck
