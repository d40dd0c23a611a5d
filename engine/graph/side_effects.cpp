#include <algorithm>
#include <unordered_set>

#include "engine/graph/graph_tables.h"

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

/// Iterative, since chains of calls may be long and may recur.
bool region_has_effects(const Graph& graph, RegionId start,
                        std::unordered_map<RegionId, bool>& known) {
  if (const auto verdict = known.find(start); verdict != known.end()) return verdict->second;
  std::vector<RegionId> pending{start};
  std::unordered_set<RegionId> seen{start};
  while (!pending.empty()) {
    const RegionId region = pending.back();
    pending.pop_back();
    if (const auto verdict = known.find(region); verdict != known.end()) {
      if (verdict->second) return known[start] = true;
      continue;
    }
    for (const NodeId node : graph.nodes(region)) {
      if (has_own_effects(graph, node)) return known[start] = true;
      for (const Call& call : graph.calls(node)) {
        if (seen.insert(call.region).second) pending.push_back(call.region);
      }
    }
  }
  for (const RegionId region : seen) known[region] = false;
  return false;
}

}  // namespace

bool Graph::has_side_effects(NodeId node) const {
  return has_own_effects(*this, node) || std::ranges::any_of(calls(node), [this](const Call& call) {
           return region_has_effects(*this, call.region, tables_->region_has_effects);
         });
}

}  // namespace regraft
