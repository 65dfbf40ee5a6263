// Sets of accesses that atomics pass between work-items. A set does the job of a vector clock, but
// is a node of a DAG, so that a union takes constant time even if thousands of work-items release
// to one counter. Only a membership test traverses the graph.
#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/memory_model.hpp"

namespace clstrict {

// The index of a node. 0 is the empty set.
using AccessSet = std::uint32_t;

// The accesses within one work-group that precede a work-item's release.
struct ReleasePoint {
  std::uint32_t group = 0;
  std::uint16_t item = 0, sub_group = 0;
  // The accesses of that work-item, sub-group and work-group before these times.
  std::uint32_t item_time = 0, sub_group_time = 0, group_time = 0;
};

class ReleaseGraph {
 public:
  AccessSet add_release(AccessSet base, const ReleasePoint& point);
  AccessSet add_union(AccessSet first, AccessSet second);
  // Whether `set` has `access`, which was made in `sub_group` of `group`.
  bool has_access(AccessSet set, AccessRecord access, std::uint32_t group, unsigned sub_group);

  std::size_t get_node_count() const { return nodes_.size(); }

 private:
  struct Node {
    std::array<AccessSet, 2> subsets;
    ReleasePoint point;
    std::uint32_t max_time;  // of `point` and of the subsets' points
    std::uint32_t traversal_id;
  };

  void visit_node(AccessSet set);

  std::vector<Node> nodes_ = std::vector<Node>(1);
  // The traversal from `root_`. It goes from later to earlier releases, and resumes at each test.
  AccessSet root_ = 0;
  std::uint32_t traversal_id_ = 0;
  std::priority_queue<std::pair<std::uint32_t, AccessSet>> frontier_;  // by max_time
  std::unordered_map<std::uint64_t, std::uint32_t> release_times_;     // by make_agent_key()
};

// Identifies the work-items that share `scope` with `item` of `sub_group` of `group`.
constexpr std::uint64_t make_agent_key(MemoryScope scope, std::uint64_t group, unsigned sub_group,
                                       unsigned item) {
  const std::uint64_t member = scope == kWorkItemScope   ? item
                               : scope == kSubGroupScope ? sub_group
                                                         : 0;
  return (scope == kDeviceScope ? 0 : group << 32) | member << 8 | scope;
}

}  // namespace clstrict
