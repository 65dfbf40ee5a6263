// Anonymous memory whose pages are committed at their first access, so that its size costs nothing.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace clstrict {

// Below this size, an allocation is cheaper on the heap, and a fill is cheaper in place.
inline constexpr std::size_t kMinLazyBytes = std::size_t{64} << 20;

class MappedMemory {
 public:
  MappedMemory() = default;
  // The memory starts as zeros. Throws std::bad_alloc.
  explicit MappedMemory(std::size_t size);

  std::byte* get_data() const { return mapping_.get(); }
  std::size_t get_size() const { return mapping_.get_deleter().size; }

 private:
  struct Unmapper {
    void operator()(std::byte* data) const;
    std::size_t size;
  };

  std::unique_ptr<std::byte, Unmapper> mapping_;
};

// Repeats `pattern` over `range`, whose size is a multiple of the pattern's.
void fill_pattern(std::span<std::byte> range, std::span<const std::byte> pattern);

// The same for a `range` of a MappedMemory, and a `pattern` of up to 128 bytes whose size is a
// power of 2. A large range becomes copy-on-write mappings of one block, and so stays uncommitted.
void fill_pattern_lazily(std::span<std::byte> range, std::span<const std::byte> pattern);

}  // namespace clstrict
