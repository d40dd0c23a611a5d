#include "formats/onnx/write/abandoned.h"

#include <vector>

#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"

namespace regraft::onnx {
namespace {

using Ops = std::unordered_set<Symbol>;

Ops ops_of_file(const Graph& graph) {
  Ops ops;
  for (std::size_t i = 0; i < graph.node_limit(); ++i) {
    const NodeId node(i);
    if (!graph.is_hidden(node) && !GraphInternals(graph).is_new(node)) ops.insert(graph.op(node));
  }
  return ops;
}

/// The ops in these regions, in their subgraphs, and in the functions that they name.
Ops ops_reached(const Graph& graph, const std::vector<RegionId>& roots) {
  Ops ops;
  // The call graph lacks the edge to a function that is named like a standard op, which stays too.
  const auto gather = [&](RegionId region, std::vector<RegionId>& next) {
    for (const NodeId node : graph.nodes(region)) {
      if (graph.is_hidden(node)) continue;
      for (const Call& call : graph.calls(node)) next.push_back(call.region);
      if (!ops.insert(graph.op(node)).second) continue;
      if (const RegionId function = graph.find_function(graph.op(node).str())) {
        next.push_back(function);
      }
    }
  };
  SparseColors<RegionId> colors;
  std::vector<RegionId> scratch;
  for (const RegionId root : roots) {
    visit_from(unfolding(gather, scratch), root, boost::make_assoc_property_map(colors));
  }
  return ops;
}

}  // namespace

Abandoned find_abandoned(const Graph& graph, const Model& model) {
  const bool has_candidates = !model.functions.empty() || model.opsets.size() > 1;
  if (graph.revision() == 0 || !has_candidates || model.has_opaque_graphs) return {};

  const Ops before = ops_of_file(graph);
  std::vector<RegionId> roots{graph.main_region()};
  for (const RegionId function : model.functions) {
    if (graph.is_live(function) && !before.contains(Symbol(graph.name(function))))
      roots.push_back(function);
  }
  const Ops after = ops_reached(graph, roots);

  Abandoned abandoned;
  for (const Symbol op : before) {
    if (after.contains(op)) continue;
    if (const RegionId function = graph.find_function(op.str())) {
      abandoned.functions.insert(function);
    }
    abandoned.domains.insert(OpName::of(op).domain);
  }
  for (const Symbol op : after) abandoned.domains.erase(OpName::of(op).domain);
  for (const RegionId root : roots) {
    abandoned.domains.erase(OpName::of(Symbol(graph.name(root))).domain);
  }
  abandoned.domains.erase("");
  // A model must import something.
  if (abandoned.domains.size() >= model.opsets.size()) abandoned.domains.clear();
  return abandoned;
}

}  // namespace regraft::onnx
