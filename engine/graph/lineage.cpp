#include "engine/graph/lineage.h"

#include <algorithm>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"

namespace regraft {

Lineage::Traits Lineage::own_traits(NodeId node) const {
  const Flow flow = graph_.flow(node);
  if (flow == Flow::Choice || flow == Flow::Boundary) return kResolved | kMatters | kMayBeDead;
  const bool waits = flow == Flow::Effect || !graph_.control_inputs(node).empty();
  return waits ? kResolved | kMatters : kResolved;
}

Lineage::Traits Lineage::resolve(NodeId start) {
  if (known(start) != 0) return known(start);
  traits_.resize(graph_.node_limit());
  pending_ = {start};
  while (!pending_.empty()) {
    const NodeId node = pending_.back();
    const std::size_t waiting = pending_.size();
    if (known(node) == 0) {
      GraphInternals(graph_).append_predecessors(node, pending_);
      Traits inherited = 0;
      const auto is_resolved = [&](NodeId source) {
        inherited |= known(source);
        return known(source) != 0;
      };
      pending_.erase(std::remove_if(pending_.begin() + waiting, pending_.end(), is_resolved),
                     pending_.end());
      if (pending_.size() > waiting) continue;
      traits_[node.index()] = own_traits(node) | inherited;
    }
    pending_.pop_back();
  }
  return known(start);
}

void Lineage::note_edge(NodeId source, NodeId target, Traits traits) {
  if (known(target) == 0) return;
  traits |= resolve(source);
  pending_ = {target};
  while (!pending_.empty()) {
    const NodeId node = pending_.back();
    pending_.pop_back();
    if (known(node) == 0 || (known(node) & traits) == traits) continue;
    traits_[node.index()] |= traits;
    GraphInternals(graph_).append_successors(node, pending_);
  }
}

}  // namespace regraft
