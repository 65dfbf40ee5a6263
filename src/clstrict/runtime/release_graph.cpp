#include "runtime/release_graph.hpp"

#include <algorithm>

namespace clstrict {

AccessSet ReleaseGraph::add_release(AccessSet base, const ReleasePoint& point) {
  nodes_.push_back({{base, 0}, point, std::max(nodes_[base].max_time, point.item_time), 0});
  return nodes_.size() - 1;
}

AccessSet ReleaseGraph::add_union(AccessSet first, AccessSet second) {
  const auto [older, newer] = std::minmax(first, second);
  if (older == 0 || older == newer || std::ranges::contains(nodes_[newer].subsets, older)) {
    return newer;
  }
  if (nodes_.back().subsets != std::array{older, newer}) {
    nodes_.push_back(
        {{older, newer}, {}, std::max(nodes_[older].max_time, nodes_[newer].max_time), 0});
  }
  return nodes_.size() - 1;
}

void ReleaseGraph::visit_node(AccessSet set) {
  if (set != 0 && std::exchange(nodes_[set].traversal_id, traversal_id_) != traversal_id_) {
    frontier_.emplace(nodes_[set].max_time, set);
  }
}

bool ReleaseGraph::has_access(AccessSet set, AccessRecord access, std::uint32_t group,
                              unsigned sub_group) {
  if (set == 0) {
    return false;
  }
  if (set != root_) {
    root_ = set;
    ++traversal_id_;
    frontier_ = {};
    release_times_ = decltype(release_times_)();
    visit_node(set);
  }
  const auto is_released = [&](MemoryScope scope) {
    const auto entry =
        release_times_.find(make_agent_key(scope, group, sub_group, access.get_item()));
    return entry != release_times_.end() && access.time < entry->second;
  };
  while (!std::ranges::any_of(std::array{kWorkGroupScope, kSubGroupScope, kWorkItemScope},
                              is_released)) {
    if (frontier_.empty() || frontier_.top().first <= access.time) {
      return false;
    }
    const Node& node = nodes_[frontier_.top().second];
    frontier_.pop();
    const auto add_time = [&](MemoryScope scope, unsigned item, std::uint32_t time) {
      if (time > 0) {
        std::uint32_t& release_time =
            release_times_[make_agent_key(scope, node.point.group, node.point.sub_group, item)];
        release_time = std::max(release_time, time);
      }
    };
    add_time(kWorkGroupScope, 0, node.point.group_time);
    add_time(kSubGroupScope, 0, node.point.sub_group_time);
    add_time(kWorkItemScope, node.point.item, node.point.item_time);
    // Every work-item waits for a copy by the entire group, and so may release it.
    add_time(kWorkItemScope, AccessRecord::kEntireGroup, node.point.item_time);
    std::ranges::for_each(node.subsets, [&](AccessSet subset) { visit_node(subset); });
  }
  return true;
}

}  // namespace clstrict
