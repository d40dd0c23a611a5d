#include "engine/analysis/lineage.h"

#include <algorithm>
#include <iterator>

#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"

namespace regraft {

Lineage::Traits Lineage::own_traits(NodeId node) const {
  const Flow flow = graph_.flow(node);
  if (flow == Flow::Choice || flow == Flow::Boundary) return kResolved | kMatters | kMayBeDead;
  const bool waits = flow == Flow::Effect || !graph_.control_inputs(node).empty();
  return waits ? kResolved | kMatters : kResolved;
}

void Lineage::append_sources(NodeId node, std::vector<NodeId>& sources) const {
  GraphInternals(graph_).append_predecessors(node, sources);
  if (!graph_.is_parameter(node)) return;
  for (const Call& call : graph_.callers(graph_.region(node))) {
    if (GraphInternals(graph_).is_lazy_call(call.node)) sources.push_back(call.node);
  }
}

void Lineage::append_targets(NodeId node, std::vector<NodeId>& targets) const {
  GraphInternals(graph_).append_successors(node, targets);
  if (!GraphInternals(graph_).is_lazy_call(node)) return;
  for (const Call& call : graph_.calls(node)) {
    std::ranges::copy(graph_.parameters(call.region), std::back_inserter(targets));
  }
}

Lineage::Traits Lineage::resolve(NodeId start) {
  if (known(start) != 0) return known(start);
  traits_.resize(graph_.node_limit());
  // Only a function that calls itself finds a node that is not finished, and assumes the worst.
  const auto enter = [&](NodeId node) { traits_[node.index()] = kResolved | kMatters; };
  std::vector<NodeId> sources;
  const auto inherit = [&](NodeId node) {
    sources.clear();
    append_sources(node, sources);
    // A function's nodes are in no branch of their own for being called from one.
    const Traits passed = graph_.is_parameter(node) ? kMatters : kMatters | kMayBeDead;
    Traits traits = own_traits(node);
    for (const NodeId source : sources) traits |= known(source) & passed;
    traits_[node.index()] = traits;
  };
  const auto expand = [this](NodeId node, std::vector<NodeId>& to) { append_sources(node, to); };
  visit_from(unfolding(expand, scratch_), start,
             done_colors<NodeId>([this](NodeId node) { return known(node) != 0; }),
             std::pair(at_event<boost::on_discover_vertex>(enter),
                       at_event<boost::on_finish_vertex>(inherit)));
  return known(start);
}

void Lineage::spread(NodeId start, Traits traits) {
  const auto lacking = [&](NodeId node) -> Traits {
    const bool is_beside = graph_.region(node) == graph_.region(start);
    return known(node) == 0 ? 0 : (is_beside ? traits : traits & kMatters) & ~known(node);
  };
  const auto expand = [this](NodeId node, std::vector<NodeId>& to) { append_targets(node, to); };
  const auto add = [&](NodeId node) { traits_[node.index()] |= lacking(node); };
  visit_from(unfolding(expand, scratch_), start,
             done_colors<NodeId>([&](NodeId node) { return lacking(node) == 0; }),
             at_event<boost::on_discover_vertex>(add));
}

void Lineage::note_edge(NodeId source, NodeId target, Traits traits) {
  if (known(target) != 0) spread(target, traits | resolve(source));
}

void Lineage::note_calls(NodeId node) {
  if (!GraphInternals(graph_).is_lazy_call(node)) return;
  for (const Call& call : graph_.calls(node)) {
    for (const NodeId parameter : graph_.parameters(call.region)) {
      if (known(parameter) != 0) spread(parameter, resolve(node) & kMatters);
    }
  }
}

}  // namespace regraft
