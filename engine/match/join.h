#pragma once

#include <map>
#include <utility>
#include <vector>

#include "engine/callback.h"
#include "engine/match/bindings.h"
#include "regraft/graph.h"

namespace regraft {

/// Finds the nodes at which a further `match` could succeed.
///
/// They are found by walking use lists up from a value that is already bound. A pattern that shares
/// only data, such as an attribute, with the earlier ones is offered the nodes that have its op.
class JoinFinder {
 public:
  using Visit = Callback<bool(NodeId)>;

  JoinFinder(const Graph& graph, const Bindings& bindings) : graph_(graph), bindings_(bindings) {}

  /// Offers candidates until `visit` gives true. Nodes from `first_draft` on are not yet committed.
  bool find(const Pattern& pattern, RegionId region, std::size_t first_draft, Visit visit);

 private:
  bool visit_by_op(const Pattern& pattern, RegionId region, Visit visit) const;

  const Graph& graph_;
  const Bindings& bindings_;
  /// By the ids of a region and an op, neither of which a node ever changes.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<NodeId>> nodes_;
  std::size_t indexed_ = 0;
};

}  // namespace regraft
