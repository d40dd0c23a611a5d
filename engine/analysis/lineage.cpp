#include "engine/analysis/lineage.h"

#include <boost/range/iterator_range_core.hpp>

#include "engine/graph/search.h"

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
  const RegionView view(graph_, graph_.region(start));
  const auto inherit = [&](NodeId node) {
    Traits traits = own_traits(node);
    for (const Edge edge : boost::make_iterator_range(in_edges(node, view))) {
      traits |= known(source(edge, view));
    }
    traits_[node.index()] = traits;
  };
  visit_from(boost::make_reverse_graph(view), start,
             done_colors<NodeId>([this](NodeId node) { return known(node) != 0; }),
             at_event<boost::on_finish_vertex>(inherit));
  return known(start);
}

void Lineage::note_edge(NodeId source, NodeId target, Traits traits) {
  if (known(target) == 0) return;
  traits |= resolve(source);
  const auto is_done = [&](NodeId node) {
    return known(node) == 0 || (known(node) & traits) == traits;
  };
  visit_from(RegionView(graph_, graph_.region(target)), target, done_colors<NodeId>(is_done),
             at_event<boost::on_discover_vertex>([&](NodeId n) { traits_[n.index()] |= traits; }));
}

}  // namespace regraft
