// What differs between two graphs whose nodes have kept their names, as rewriting leaves them.
#pragma once

#include <string>
#include <vector>

#include "regraft/graph.h"

namespace regraft::tools {

struct Change {
  /// Absent for a node that was added.
  NodeId before;
  /// Absent for a node that was removed.
  NodeId after;
  /// For a node in both graphs, what differs: "operands", "device", an attribute's name.
  std::vector<std::string> aspects;
};

struct Changes {
  /// Those removed, then the others, each in its graph's order. Result nodes are among them.
  std::vector<Change> nodes;
  /// For each node of one graph, by index, the same node in the other; absent if there is none.
  std::vector<NodeId> successors;
  std::vector<NodeId> predecessors;
};

Changes changes_between(const Graph& before, const Graph& after);

}  // namespace regraft::tools
