#include <algorithm>

#include "engine/graph/graph_tables.h"

#include "engine/graph/search.h"

namespace regraft {
namespace {

/// Leaves aside the regions that the node calls.
bool has_own_effects(const Graph& graph, NodeId node) {
  if (graph.is_hidden(node)) return false;
  const GraphInternals internals(graph);
  if (const auto verdict = internals.dialect().has_side_effects(graph, node)) return *verdict;
  const OpInfo* const info = graph.op_info(graph.op(node));
  return info == nullptr || !info->pure;
}

bool region_has_effects(const Graph& graph, RegionId start,
                        std::unordered_map<RegionId, bool>& known) {
  if (const auto verdict = known.find(start); verdict != known.end()) return verdict->second;
  bool found = false;
  const auto is_settled = [&](RegionId region, const CallGraph& /*calls*/) {
    if (const auto verdict = known.find(region); verdict != known.end()) {
      found |= verdict->second;
      return true;
    }
    const auto nodes = graph.nodes(region);
    return found = found || std::any_of(nodes.begin(), nodes.end(),
                                        [&](NodeId node) { return has_own_effects(graph, node); });
  };
  SparseColors<RegionId> reached;
  boost::depth_first_visit(CallGraph(graph), start, boost::default_dfs_visitor(),
                           boost::make_assoc_property_map(reached), is_settled);
  if (found) return known[start] = true;
  for (const auto& [region, color] : reached) known[region] = false;
  return false;
}

}  // namespace

bool Graph::has_side_effects(NodeId node) const {
  return has_own_effects(*this, node) || std::ranges::any_of(calls(node), [this](const Call& call) {
           return region_has_effects(*this, call.region, tables_->region_has_effects);
         });
}

}  // namespace regraft
