#include <algorithm>
#include <unordered_set>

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

[[gnu::noinline]] bool region_has_effects(const Graph& graph, RegionId start,
                                          std::unordered_map<RegionId, bool>& known) {
  if (const auto verdict = known.find(start); verdict != known.end()) return verdict->second;
  bool found = false;
  std::unordered_set<RegionId> seen;
  const auto enter = at_event<boost::on_discover_vertex>([&](RegionId region) {
    seen.insert(region);
    const auto nodes = graph.nodes(region);
    found = std::any_of(nodes.begin(), nodes.end(),
                        [&](NodeId node) { return has_own_effects(graph, node); });
  });
  const auto recall = at_event<boost::on_examine_edge>([&](const Call& call) {
    if (const auto verdict = known.find(call.region); verdict != known.end()) {
      found |= verdict->second;
    }
  });
  // Nothing is entered after a find, so what finishes then is on the path to it.
  const auto finish = at_event<boost::on_finish_vertex>([&](RegionId region) {
    if (found) known[region] = true;
  });
  // A known region is not entered, since to list its calls takes a pass over its nodes.
  const auto is_done = [&](RegionId region) {
    return found || known.contains(region) || seen.contains(region);
  };
  visit_from(CallGraph(graph), start, done_colors<RegionId>(is_done),
             std::pair(enter, std::pair(recall, finish)));
  if (found) return true;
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
