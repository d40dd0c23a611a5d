#include "formats/onnx/model.h"

#include <algorithm>

#include "engine/graph/graph_internals.h"

namespace regraft::onnx {

const Body& Model::body(const Graph& graph, RegionId region) const {
  return bodies[GraphInternals(graph).origin(region).index()];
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
