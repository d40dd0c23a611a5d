#include "engine/run/callers_first.h"

#include <algorithm>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"

namespace regraft {

CallersFirst::CallersFirst(Graph& graph) : graph_(graph), region_limit_(graph.region_limit()) {
  const auto append_callers = [&](RegionId region, std::vector<RegionId>& callers) {
    for (const Call& call : graph.callers(region)) callers.push_back(graph.region(call.node));
  };
  SparseColors<RegionId> colors;
  std::vector<RegionId> scratch;
  for (const RegionId region : graph.regions()) {
    visit_from(unfolding(append_callers, scratch), region, boost::make_assoc_property_map(colors),
               at_event<boost::on_finish_vertex>([&](RegionId done) { regions_.push_back(done); }));
  }
  exported_.insert(graph.main_region());
  for (const RegionId region : GraphInternals(graph).dialect().exported_functions(graph)) {
    exported_.insert(region);
  }
}

bool CallersFirst::is_abandoned(RegionId region) {
  if (region.index() >= region_limit_) return false;
  while (!judged_.contains(region) && judged_.size() < regions_.size()) {
    const RegionId next = regions_[judged_.size()];
    judged_.insert(next);
    if (has_lost_callers(next)) abandoned_.insert(next);
  }
  return abandoned_.contains(region);
}

bool CallersFirst::has_lost_callers(RegionId region) const {
  return !exported_.contains(region) && GraphEditor(graph_).was_ever_called(region) &&
         std::ranges::all_of(graph_.callers(region), [this](const Call& call) {
           return abandoned_.contains(graph_.region(call.node));
         });
}

}  // namespace regraft
