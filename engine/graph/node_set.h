#pragma once

#include <cstdint>
#include <vector>

#include "regraft/ids.h"

namespace regraft {

/// A set of nodes, in the order of insertion, whose every operation is independent of the size of
/// the graph.
class NodeSet {
 public:
  bool contains(NodeId node) const {
    return node.index() < flags_.size() && flags_[node.index()] != 0;
  }

  /// False if it was there already.
  bool insert(NodeId node) {
    if (contains(node)) return false;
    if (node.index() >= flags_.size()) flags_.resize(2 * std::size_t{node.index()} + 1);
    flags_[node.index()] = 1;
    members_.push_back(node);
    return true;
  }

  void clear() {
    for (const NodeId node : members_) flags_[node.index()] = 0;
    members_.clear();
  }

  bool empty() const { return members_.empty(); }
  std::size_t size() const { return members_.size(); }
  /// An index stays valid while the set grows, which lets it serve as its own worklist.
  NodeId operator[](std::size_t index) const { return members_[index]; }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

 private:
  std::vector<std::uint8_t> flags_;
  std::vector<NodeId> members_;
};

}  // namespace regraft
