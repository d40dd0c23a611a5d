#include "engine/graph/uncalled.h"

#include <algorithm>
#include <vector>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/id_set.h"
#include "engine/graph/remover.h"
#include "engine/graph/search.h"

namespace regraft {

bool remove_uncalled_functions(Graph& graph, Callback<bool(RegionId)> stays) {
  std::vector<RegionId> regions = graph.regions();
  // From the lists of callers, since `CallGraph` would take a pass over all nodes.
  std::vector<std::vector<RegionId>> callees(graph.region_limit());
  IdSet<RegionId> reached;
  for (const RegionId region : regions) {
    for (const Call& call : graph.callers(region)) {
      callees[graph.region(call.node).index()].push_back(region);
    }
    const bool is_main = region == graph.main_region() || graph.name(region).empty();
    if (!graph.owner(region) && (is_main || stays(region))) reached.insert(region);
  }
  std::vector<RegionId> scratch;
  const auto drop_reached = [&] {
    close_over(reached, scratch, [&](RegionId region, std::vector<RegionId>& next) {
      next = callees[region.index()];
    });
    std::erase_if(regions, [&](RegionId id) { return graph.owner(id) || reached.contains(id); });
  };
  drop_reached();
  if (regions.empty()) return false;
  for (const RegionId region : GraphInternals(graph).dialect().exported_functions(graph)) {
    reached.insert(region);
  }
  drop_reached();

  Remover remover(graph);
  for (const RegionId region : regions) {
    for (const NodeId node : graph.nodes(region).to_vector()) remover.remove(node);
    GraphEditor(graph).remove_function(region);
  }
  return !regions.empty();
}

void remove_abandoned_functions(Graph& graph) {
  remove_uncalled_functions(graph, [&](RegionId region) {
    return GraphInternals(graph).origin(region) && !GraphEditor(graph).was_ever_called(region);
  });
}

}  // namespace regraft
