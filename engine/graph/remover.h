#pragma once

#include <unordered_map>
#include <vector>

#include "engine/graph/graph_editor.h"

namespace regraft {

/// Removes nodes for good, and with them whatever had no other use.
class Remover {
 public:
  explicit Remover(Graph& graph) : graph_(graph), editor_(graph) {}

  bool is_unused(NodeId node) const;
  /// Whether the node has no use and no other reason to stay.
  bool is_dead(NodeId node) const;
  /// Removes the node and its nested regions. Its users must be gone, or about to go.
  void remove(NodeId node);
  /// Notes that the node has lost a use.
  void release(NodeId node) { released_.push_back(node); }
  /// Removes the released nodes that are dead, and so on. Appends those that live on.
  void collect(std::vector<NodeId>& survivors);
  /// Frees the large tensors of the constants removed so far, which can then no longer be read.
  void drop_tensors() {
    for (const NodeId node : removed_leaves_) editor_.drop_large_tensors(node);
    removed_leaves_.clear();
  }

 private:
  [[gnu::noinline]] bool is_wide_node_unused(NodeId node) const;
  [[gnu::noinline]] void remove_nested(NodeId node);
  void disconnect(NodeId node);

  const Graph& graph_;
  GraphEditor editor_;
  std::vector<NodeId> released_;
  std::vector<NodeId> nested_;
  std::vector<NodeId> removed_leaves_;
  mutable std::unordered_map<NodeId, std::size_t> used_outputs_;
};

}  // namespace regraft
