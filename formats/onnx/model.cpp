#include "formats/onnx/model.h"

#include <algorithm>

#include "engine/graph/graph_internals.h"

namespace regraft::onnx {

Type Model::stated_elements(const Graph& graph, ValueId value) const {
  const GraphInternals internals(graph);
  const NodeId node = graph.producer(value);
  // The file describes the node as it was.
  if (internals.is_edited(node)) return {};
  if (!internals.is_new(node)) return stated_type(value);
  const NodeId origin = internals.origin(node);
  const std::string_view source = internals.source(node);
  const bool is_copy = origin && !source.empty() && !internals.is_edited(origin) &&
                       source.data() == internals.source(origin).data();
  return is_copy ? stated_type(graph.output(origin, graph.position(value))) : Type();
}

Type Model::stated_input(const Graph& graph, RegionId region, std::size_t position) const {
  const std::vector<Type>& types = body(graph, region).stated_inputs;
  return position < types.size() ? types[position] : Type();
}

Type Model::stated_result(const Graph& graph, RegionId region, std::size_t position) const {
  const std::vector<Type>& types = body(graph, region).stated_results;
  return position < types.size() ? types[position] : Type();
}

const Body& Model::body(const Graph& graph, RegionId region) const {
  static const Body kNewGraph;
  static const Body kNewFunction{.is_function = true};
  if (const RegionId origin = GraphInternals(graph).origin(region)) return bodies[origin.index()];
  return graph.is_live(region) && !graph.owner(region) ? kNewFunction : kNewGraph;
}

bool Model::takes_initializers(const Graph& graph, RegionId region) const {
  // Listing an initializer as an input would change a subgraph's signature.
  return lists_initializers() ? region == graph.main_region() : !body(graph, region).is_function;
}

bool is_read(const Graph& graph, ValueId value) {
  return std::ranges::any_of(graph.uses(value),
                             [&](UseId use) { return !graph.is_result(graph.user(use)); });
}

RegionId outermost_region(const Graph& graph, RegionId region) {
  while (const NodeId owner = graph.owner(region)) region = graph.region(owner);
  return region;
}

}  // namespace regraft::onnx
