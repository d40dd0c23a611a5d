#pragma once

#include <vector>

#include "engine/commit/journal.h"
#include "engine/graph/id_set.h"

namespace regraft {

/// Keeps each region's list in topological order as edges are added, which also finds cycles.
///
/// An edge that agrees with the order costs one comparison. For one that does not, either the
/// source's ancestors or the target's descendants between the two must move. Both are searched
/// with a doubling budget, so the cost is that of the smaller set.
class OrderKeeper {
 public:
  OrderKeeper(Graph& graph, Journal& journal) : graph_(graph), editor_(graph), journal_(journal) {}

  /// Makes room for an edge that is not linked yet. Throws `Skip` if it would close a cycle, or if
  /// `target` cannot see `source`.
  void admit(NodeId source, NodeId target);

 private:
  enum class Direction { Backward, Forward };

  /// Fills `found_` with what must move along with `start` to pass `goal`. False if over budget.
  bool search(Direction direction, NodeId start, NodeId goal, std::size_t budget);
  void move_found(NodeId before);
  [[noreturn]] void refuse_cycle(NodeId a, NodeId b) const;

  const Graph& graph_;
  GraphEditor editor_;
  Journal& journal_;
  NodeSet found_;
  std::vector<NodeId> scratch_;
};

}  // namespace regraft
