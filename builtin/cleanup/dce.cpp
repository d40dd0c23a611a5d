#include <algorithm>

#include "builtin/cleanup/cleanup.h"

namespace regraft::builtin {
namespace {

/// What the results and the side effects of each graph need. A nested graph counts only if the node
/// that holds it is needed, and so do the outer values that it reads.
class Liveness {
 public:
  explicit Liveness(const Graph& graph) : graph_(graph), needed_(graph.node_limit()) {
    for (const RegionId region : graph.regions()) {
      if (!graph.owner(region)) enter(region);
    }
    while (!pending_.empty()) {
      const NodeId node = pending_.back();
      pending_.pop_back();
      need_inputs_of(node);
    }
  }

  bool is_needed(NodeId node) const { return needed_[node.index()]; }
  /// The graphs that stay, a nested one after the graph around it.
  const std::vector<RegionId>& regions() const { return regions_; }

 private:
  void enter(RegionId region) {
    regions_.push_back(region);
    need(graph_.result(region));
    for (const NodeId node : graph_.nodes(region)) {
      if (graph_.is_parameter(node) || graph_.has_side_effects(node)) need(node);
    }
  }

  void need(NodeId node) {
    if (is_needed(node)) return;
    needed_[node.index()] = true;
    pending_.push_back(node);
  }

  void need_inputs_of(NodeId node) {
    for (const UseId use : graph_.operands(node)) {
      if (const ValueId value = graph_.value(use)) need(graph_.producer(value));
    }
    for (const ControlId edge : graph_.control_inputs(node)) need(graph_.source(edge));
    for (const Call& call : graph_.calls(node)) {
      if (graph_.owner(call.region) == node) enter(call.region);
    }
  }

  const Graph& graph_;
  std::vector<bool> needed_;
  std::vector<NodeId> pending_;
  std::vector<RegionId> regions_;
};

bool is_read(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph.outputs(node),
                             [&](ValueId value) { return !graph.uses(value).empty(); });
}

void sweep(Pass& pass, const Liveness& liveness, RegionId region) {
  const Graph& graph = pass.graph();
  std::vector<NodeId> dead;
  for (const NodeId node : graph.nodes(region)) {
    if (!liveness.is_needed(node)) dead.push_back(node);
  }
  std::ranges::reverse(dead);
  for (const NodeId node : dead) {
    if (graph.is_live(node) && !is_read(graph, node)) {
      pass.apply(node, [&](Rewriter& rewriter) { rewriter.erase(node); });
    }
  }
  // What is left are loops, whose nodes read each other, and their inputs. They go together.
  std::erase_if(dead, [&](NodeId node) { return !graph.is_live(node); });
  if (dead.empty()) return;
  pass.apply(dead.front(), [&](Rewriter& rewriter) {
    for (const NodeId node : dead) rewriter.erase(node);
  });
}

}  // namespace

void eliminate_dead_code(Pass& pass) {
  const Liveness liveness(pass.graph());
  // Inner graphs first: their dead nodes may be all that reads an outer one.
  std::for_each(liveness.regions().rbegin(), liveness.regions().rend(),
                [&](RegionId region) { sweep(pass, liveness, region); });
}

}  // namespace regraft::builtin
