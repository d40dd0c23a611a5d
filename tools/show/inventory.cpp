#include "tools/show/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"

namespace regraft::tools {

std::vector<NodeId> all_nodes(const Graph& graph) {
  std::vector<NodeId> nodes;
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) nodes.push_back(node);
    nodes.push_back(graph.result(region));
  }
  return nodes;
}

std::vector<NodeId> inputs_of(const Graph& graph, RegionId region) {
  if (!graph.has_implicit_outputs(region)) {
    return {graph.parameters(region).begin(), graph.parameters(region).end()};
  }
  const Symbol fed("fed");
  std::vector<NodeId> inputs;
  for (const NodeId node : graph.nodes(region)) {
    if (graph.fact(node, fed) == Datum(true)) inputs.push_back(node);
  }
  std::ranges::stable_sort(inputs, {}, [&](NodeId node) { return graph.name(node); });
  return inputs;
}

std::string_view lasting_name(const Graph& graph, NodeId node) {
  const ValueId first = graph.output(node);
  return first && !graph.name(first).empty() ? graph.name(first) : graph.name(node);
}

std::string region_path(const Graph& graph, RegionId region) {
  if (region == graph.main_region()) return {};
  const NodeId owner = graph.owner(region);
  if (!owner) return fmt::format("/{}", graph.name(region));
  const std::span<const Call> held = graph.calls(owner);
  const auto call = std::ranges::find(held, region, &Call::region);
  const auto first = std::ranges::find(held, call->attribute, &Call::attribute);
  return fmt::format("{}/{}/{}/{}", region_path(graph, graph.region(owner)),
                     lasting_name(graph, owner), call->attribute.str(), call - first);
}

int opset_of(const Graph& graph) {
  const int version = GraphInternals(graph).dialect().version(Symbol());
  return version == Dialect::kNewestVersion ? 0 : version;
}

}  // namespace regraft::tools
