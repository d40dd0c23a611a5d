// The passes of this folder. `register_onnx` describes them.
#pragma once

#include <vector>

#include "regraft/rewriter.h"

namespace regraft::builtin::onnx {

void fold_constants(Pass& pass);
void lift_constants(Pass& pass);
void share_shape_values(Pass& pass);

/// See `Dialect::shape_value`.
Datum shape_value(const Graph& graph, ValueId value);

/// Calls `visit` for each op that the graph has now and still has when its turn comes: operands
/// first, and the nodes of a subgraph after all of those around it.
template <class Visit>
void for_each_op(const Graph& graph, Visit visit) {
  std::vector<NodeId> ops;
  ops.reserve(graph.node_count());
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) {
      if (!graph.is_hidden(node)) ops.push_back(node);
    }
  }
  for (const NodeId node : ops) {
    if (graph.is_live(node)) visit(node);
  }
}

}  // namespace regraft::builtin::onnx
