// Asynchronous copies. A copy may happen at any time from its start to its wait, so for races both
// of its ranges are in use for all that time. The bytes themselves are copied at the start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "runtime/launch_state.hpp"

namespace clstrict {

// One contiguous part of a copy. Bytes of the destination beyond `source_size` become zero.
struct CopyRange {
  std::uint64_t destination, source;
  std::size_t size, source_size;
  std::size_t alignment;  // of both pointers
};

// The pending copies of one work-group. An `owner` is a work-item, or AccessRecord::kEntireGroup.
class AsyncCopies {
 public:
  // `token` must not be 0.
  void begin_copy(LocationId location_id, unsigned owner, std::uint32_t token,
                  const CopyRange& range);
  // The copies with these tokens become accesses of `owner`, made at the current time.
  void complete_copies(unsigned owner, std::uint32_t first_token, std::uint32_t last_token);
  // Reports a copy by the entire group that is still pending, and resets this object.
  void finish_group();

  // The highest token that `owner` has used: its count of events, or of commit groups.
  std::uint32_t& get_token_count(unsigned owner) { return token_counts_[owner]; }

 private:
  struct PendingCopy {
    LocationId location_id;
    CopyRange range;
  };

  std::map<std::uint64_t, std::vector<PendingCopy>> pending_copies_;  // by make_copy_id()
  std::map<unsigned, std::uint32_t> token_counts_;
  std::vector<std::byte> staging_bytes_;
};

// A copy by the current work-item alone, as PTX's cp.async. It joins the open commit group. Both
// pointers must be aligned to `size`.
void begin_item_copy(LocationId location_id, std::uint64_t destination, std::uint64_t source,
                     std::size_t size, std::size_t source_size);
void commit_item_copies();
// Completes the work-item's commit groups, except for the latest `pending_count`. Other work-items
// still need a barrier before they read the destinations.
void wait_for_item_copies(std::uint32_t pending_count);

}  // namespace clstrict
