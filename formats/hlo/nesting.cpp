#include "formats/hlo/nesting.h"

#include <algorithm>

#include "engine/graph/graph_internals.h"

namespace regraft::hlo {

Nesting::Nesting(const Graph& graph, const Module& module,
                 const std::function<bool(NodeId)>& keeps_text) {
  // Those in which a nest is taken apart, though their own instructions may be untouched.
  std::unordered_set<RegionId> disturbed;
  const auto is_intact = [&](NodeId node) { return graph.is_live(node) && keeps_text(node); };
  // Nothing else can refer to what has no name.
  const auto can_stay_nested = [&](NodeId node) {
    return is_intact(node) && graph.uses(graph.output(node)).to_vector().size() == 1 &&
           graph.control_uses(node).empty();
  };
  const auto can_stay_inline = [&](RegionId region) {
    return !GraphInternals(graph).is_changed(region) && !disturbed.contains(region) &&
           graph.callers(region).size() == 1;
  };

  for (const Nest& nest : module.nests) {
    if (is_intact(nest.outer) && std::ranges::all_of(nest.operands, can_stay_nested) &&
        std::ranges::all_of(nest.computations, can_stay_inline)) {
      nested_.insert(nest.operands.begin(), nest.operands.end());
      inline_.insert(nest.computations.begin(), nest.computations.end());
    } else {
      apart_.insert(nest.outer);
      apart_.insert(nest.operands.begin(), nest.operands.end());
      disturbed.insert(graph.region(nest.outer));
    }
  }
}

}  // namespace regraft::hlo
