#include <algorithm>

#include "builtin/cleanup/cleanup.h"

namespace regraft::builtin {
namespace {

bool is_dead(const Graph& graph, NodeId node) {
  const auto is_unread = [&](ValueId value) { return graph.uses(value).empty(); };
  return std::ranges::all_of(graph.outputs(node), is_unread) && graph.control_uses(node).empty() &&
         !graph.is_parameter(node) && !graph.has_side_effects(node);
}

}  // namespace

// One sweep is enough: the engine removes whatever loses its last use with an erased node.
void eliminate_dead_code(Pass& pass) {
  const Graph& graph = pass.graph();
  std::vector<NodeId> dead;
  for (const RegionId region : graph.regions()) {
    std::ranges::copy_if(graph.nodes(region), std::back_inserter(dead),
                         [&](NodeId node) { return is_dead(graph, node); });
  }
  for (const NodeId node : dead) {
    // It may have gone with the node that holds its graph.
    if (graph.is_live(node)) pass.apply(node, [&](Rewriter& rewriter) { rewriter.erase(node); });
  }
}

}  // namespace regraft::builtin
