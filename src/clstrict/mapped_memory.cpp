#include "mapped_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <new>

namespace clstrict {
namespace {

// A multiple of every page size.
constexpr std::size_t kBlockAlignment = std::size_t{1} << 16;
// Filling this many bytes takes about as long as one mapping.
constexpr double kBytesPerMappingCost = 8192;

// Returns whether all of `range`, a multiple of `block_size`, now maps one block of the pattern.
bool try_map_blocks(std::span<std::byte> range, std::size_t block_size,
                    std::span<const std::byte> pattern) {
  const int file = memfd_create("clstrict-fill", MFD_CLOEXEC);
  if (file < 0) {
    return false;
  }
  const auto map_block = [&](std::size_t offset, int sharing) {
    return mmap(&range[offset], block_size, PROT_READ | PROT_WRITE,
                sharing | MAP_FIXED | MAP_NORESERVE, file, 0) != MAP_FAILED;
  };
  bool is_mapped = ftruncate(file, static_cast<off_t>(block_size)) == 0 && map_block(0, MAP_SHARED);
  if (is_mapped) {
    fill_pattern(range.first(block_size), pattern);
  }
  for (std::size_t offset = 0; is_mapped && offset < range.size(); offset += block_size) {
    is_mapped = map_block(offset, MAP_PRIVATE);
  }
  close(file);
  return is_mapped;
}

}  // namespace

MappedMemory::MappedMemory(std::size_t size) {
  void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    throw std::bad_alloc();
  }
  mapping_ = {static_cast<std::byte*>(mapping), Unmapper{size}};
  madvise(mapping, size, MADV_NOHUGEPAGE);  // accesses are sparse
}

void MappedMemory::Unmapper::operator()(std::byte* data) const {
  munmap(data, size);
}

void fill_pattern(std::span<std::byte> range, std::span<const std::byte> pattern) {
  if (range.empty()) {
    return;
  }
  std::ranges::copy(pattern, range.begin());
  for (std::size_t filled_size = pattern.size(); filled_size < range.size(); filled_size *= 2) {
    std::memcpy(&range[filled_size], range.data(),
                std::min(filled_size, range.size() - filled_size));
  }
}

void fill_pattern_lazily(std::span<std::byte> range, std::span<const std::byte> pattern) {
  const std::size_t head_size = -reinterpret_cast<std::uintptr_t>(range.data()) % kBlockAlignment;
  if (range.size() < kMinLazyBytes || head_size % pattern.size() != 0) {
    return fill_pattern(range, pattern);
  }
  const std::size_t block_size = std::bit_ceil(static_cast<std::size_t>(
      std::sqrt(static_cast<double>(range.size()) * kBytesPerMappingCost)));
  const std::size_t body_size = (range.size() - head_size) / block_size * block_size;
  if (!try_map_blocks(range.subspan(head_size, body_size), block_size, pattern)) {
    throw std::bad_alloc();
  }
  fill_pattern(range.first(head_size), pattern);
  fill_pattern(range.subspan(head_size + body_size), pattern);
}

}  // namespace clstrict
