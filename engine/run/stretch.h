#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "regraft/graph.h"

namespace regraft {

/// A few nodes that stand together, moving through the graph from its inputs to its outputs.
///
/// Where the steps of a fixpoint take turns along a chain, as when each folded condition lets one
/// If go, a round over the whole graph gets one link further. Settling each stretch before the next
/// does the chain in one pass.
class Stretch {
 public:
  explicit Stretch(const Graph& graph);

  /// Operands first, and a subgraph's nodes before its owner. Empty at the end of the graph.
  std::span<const NodeId> nodes() const { return nodes_; }
  /// After edits: takes in the new nodes and what they read, and drops those that are gone.
  void refresh();
  void advance();

 private:
  /// Puts `nodes_` in order, and makes them as many as they should be.
  void arrange();

  const Graph& graph_;
  std::vector<NodeId> nodes_;
  /// The nodes still to come, last first.
  std::vector<NodeId> ahead_;
  /// Nodes from this index on are new.
  std::size_t node_limit_;
};

}  // namespace regraft
