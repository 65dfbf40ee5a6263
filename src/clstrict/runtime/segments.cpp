#include "runtime/segments.hpp"

#include <algorithm>
#include <cstring>

#include "addresses.hpp"
#include "runtime/undefined_contents.hpp"
#include "string_utils.hpp"

namespace clstrict {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a global keeps the fast path short
SegmentTable segment_table;

std::uint64_t SegmentTable::add_segment(MemorySegment segment) {
  segment.fast_path_size =
      segment.binding != nullptr && has_undefined_contents(*segment.binding) ? 0 : segment.size;
  segment.address = get_segment_address(segment_count++, segment.alignment);
  return segments.emplace_back(std::move(segment)).address;
}

std::uint64_t SegmentTable::add_local_segment(const std::string& name, std::size_t size,
                                              std::uint32_t alignment) {
  return add_segment({.size = size,
                      .address_space = AddressSpace::local,
                      .memory_kind = kLocalMemory,
                      .alignment = alignment,
                      .name = name});
}

// A buffer that is passed twice is one segment, so that the two pointers compare equal.
std::uint64_t SegmentTable::add_buffer_segment(const KernelParameter& parameter,
                                               const MemoryBinding& binding,
                                               std::uint32_t alignment) {
  MemorySegment segment{
      .bytes = binding.storage + binding.origin,
      .size = binding.size,
      .origin = binding.origin,
      .address_space = parameter.address_space,
      .memory_kind = binding.image ? kImageMemory : kGlobalMemory,
      .is_writable = !binding.is_read_only && parameter.address_space != AddressSpace::constant,
      .alignment = alignment,
      .binding = &binding,
      .name = binding.name.empty() ? parameter.name : binding.name};
  const auto alias = std::ranges::find_if(segments, [&](const MemorySegment& other) {
    return other.bytes == segment.bytes && other.size == segment.size &&
           other.is_writable == segment.is_writable && !binding.image && !other.binding->image;
  });
  if (alias == segments.end()) {
    return add_segment(std::move(segment));
  }
  alias->name += alias->name == segment.name ? "" : " or " + segment.name;
  return alias->address;
}

void SegmentTable::enable_race_detection(const MemoryBinding& binding) {
  // The host may have created buffers of different sizes over one host pointer.
  std::size_t size = 0;
  for (const MemorySegment& segment : segments) {
    size = std::max(size, segment.binding != nullptr && segment.binding->storage == binding.storage
                              ? segment.binding->storage_size
                              : 0);
  }
  ShadowMemory::ShadowPage* shadow =
      shadows_.try_emplace(binding.storage, size).first->second.get_pages();
  for (MemorySegment& segment : segments) {
    if (segment.binding != nullptr && segment.binding->storage == binding.storage) {
      segment.shadow = shadow;
    }
  }
}

const std::byte* SegmentTable::bind_arguments(const KernelLaunch& launch) {
  *this = {};
  add_segment({});
  const std::vector<VariableMetadata>& variables = launch.executable.get_metadata().variables;
  for (std::size_t index = 0; index < variables.size(); ++index) {
    const auto& [name, address_space, size, is_non_escaping, alignment] = variables[index];
    if (address_space == AddressSpace::local) {
      add_local_segment(name, size, alignment);
    } else if (address_space == AddressSpace::constant) {
      add_segment({.bytes = launch.executable.get_constant_data(index),
                   .size = size,
                   .address_space = address_space,
                   .is_writable = false,
                   .alignment = alignment,
                   .name = name});
    } else if (address_space == AddressSpace::global) {
      MemoryBinding& binding = global_variables_.emplace_back(
          name, launch.executable.get_global_data(index), size, 0, size);
      binding.state = std::make_shared<StorageState>();
      binding.state->is_written_by_host = true;
      KernelParameter parameter{};
      parameter.address_space = address_space;
      add_buffer_segment(parameter, binding, alignment);
      enable_race_detection(binding);
    } else {
      add_segment({.size = size,
                   .origin = frame_bytes,
                   .address_space = address_space,
                   .alignment = alignment,
                   .name = name});
      frame_bytes += is_non_escaping ? 0 : size;
    }
  }

  arguments_.resize(launch.arguments.size() * kArgumentSlotBytes);
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    const KernelParameter& parameter = launch.kernel.parameters[index];
    const ArgumentBinding& argument = launch.arguments[index];
    std::uint64_t pointer = 0;
    if (parameter.kind == KernelParameter::ParameterKind::local) {
      pointer = add_local_segment(parameter.name, argument.local_bytes, parameter.alignment);
    } else if (parameter.kind == KernelParameter::ParameterKind::structure) {
      pointer = add_segment({.bytes = struct_arguments_.emplace_back(argument.value).data(),
                             .size = argument.value.size(),
                             .address_space = AddressSpace::constant,
                             .is_writable = false,
                             .name = parameter.name});
    } else if (argument.memory) {
      pointer = add_buffer_segment(parameter, *argument.memory);
    }
    std::byte* slot = &arguments_[index * kArgumentSlotBytes];
    std::memcpy(slot, &pointer, sizeof pointer);
    if (pointer == 0) {
      std::ranges::copy(argument.value, slot);
    }
  }

  // Memory that is only read needs no race detection. If a kernel casts `const` away, detection
  // starts at its first write.
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    const KernelParameter& parameter = launch.kernel.parameters[index];
    const std::optional<MemoryBinding>& binding = launch.arguments[index].memory;
    if (binding && !binding->is_read_only && !has_word(parameter.qualifiers, "const") &&
        parameter.access != "read_only") {
      enable_race_detection(*binding);
    }
  }
  return arguments_.data();
}

std::uint64_t SegmentTable::widen_local_address(std::uint64_t address) const {
  constexpr std::uint32_t kMaxOffset = 1 << (kLocalOffsetBits - 1);
  for (std::size_t index = static_cast<std::uint32_t>(address + kMaxOffset) >> kLocalOffsetBits;
       index < segment_count; index += 1 << (32 - kLocalOffsetBits)) {
    if (segments[index].address_space == AddressSpace::local) {
      const std::uint64_t base = segments[index].address;
      return base + static_cast<std::int32_t>(address - base);
    }
  }
  return 0;
}

void SegmentTable::start_group(std::size_t slot) {
  if (slot == local_memories_.size()) {
    std::vector<LocalVariable>& variables = local_memories_.emplace_back();
    for (std::size_t index = 0; index < segments.size(); ++index) {
      if (const std::size_t size = segments[index].size;
          segments[index].address_space == AddressSpace::local) {
        variables.push_back(
            {index, std::vector<std::byte>(std::max<std::size_t>(size, 1)), ShadowMemory(size)});
      }
    }
  }
  for (LocalVariable& variable : local_memories_[slot]) {
    std::memset(variable.bytes.data(), kPoison, variable.bytes.size());
  }
}

void SegmentTable::end_launch() const {
  for (const MemorySegment& segment : segments) {
    if (segment.binding != nullptr && segment.shadow != nullptr) {
      segment.binding->state->is_written_by_kernel = true;
    }
  }
}

void SegmentTable::switch_to_group(std::size_t slot) {
  for (auto& [segment_index, bytes, shadow] : local_memories_[slot]) {
    segments[segment_index].bytes = bytes.data();
    segments[segment_index].shadow = shadow.get_pages();
  }
}

}  // namespace clstrict
