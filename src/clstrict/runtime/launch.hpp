// The runtime executes a launch on one thread: each work-item on a fiber, until it must
// synchronize. One launch runs at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/executable.hpp"
#include "runtime/pixels.hpp"

namespace clstrict {

using Size3 = std::array<std::size_t, 3>;

struct NdRange {
  unsigned dimensions = 1;
  Size3 offset{0, 0, 0};
  Size3 global{1, 1, 1};
  Size3 local{1, 1, 1};
  std::size_t sub_group_size = 1;  // a power of 2
};

struct MappedRegion {
  bool has_byte(const std::byte* byte) const {
    const auto offset = static_cast<std::size_t>(byte - start);
    return row_size > 0 && offset / row_pitch < row_count && offset % row_pitch < row_size;
  }

  const std::byte* start;
  std::size_t row_size, row_count, row_pitch;
  bool is_for_writing;
};

// What commands have done to any part of an allocation.
struct StorageState {
  bool is_written_by_host = false;    // or by a copy or a fill
  bool is_written_by_kernel = false;  // or passed to an earlier launch that could write it
  std::vector<MappedRegion> mapped_regions;
};

// A buffer or an image, as a range of the allocation that owns its bytes.
struct MemoryBinding {
  std::string name;  // empty unless the host set one
  std::byte* storage;
  std::size_t storage_size;
  std::size_t origin;
  std::size_t size;
  bool is_read_only;
  std::optional<ImageLayout> image;
  bool is_write_only;
  std::shared_ptr<StorageState> state;
};

struct ArgumentBinding {
  std::vector<std::byte> value;  // of a scalar, a vector, a struct or a sampler
  std::size_t local_bytes = 0;
  std::optional<MemoryBinding> memory;  // none for a null pointer
};

struct KernelLaunch {
  KernelExecutable& executable;
  const KernelSignature& kernel;
  NdRange range;
  std::vector<ArgumentBinding> arguments;
  std::uint64_t budget;  // in steps
  std::uint64_t schedule_seed;
};

// Records the launch's diagnostics. Returns false after CLSTRICT_CANNOT_RUN or CLSTRICT_TOO_LARGE.
bool run_launch(const KernelLaunch& launch);

}  // namespace clstrict
