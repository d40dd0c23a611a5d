#pragma once

#include <vector>

#include "regraft/graph.h"

namespace regraft::builtin::onnx {

/// Places at the border of subgraphs that must all have one type.
struct Passage {
  std::vector<UseId> sources;
  std::vector<ValueId> values;
};

/// None unless the node is an If, a Loop or a Scan.
std::vector<Passage> passages_of(const Graph& graph, NodeId node);

}  // namespace regraft::builtin::onnx
