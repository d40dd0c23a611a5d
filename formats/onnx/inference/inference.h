// Type and shape inference for the standard ONNX ops.
#pragma once

#include <vector>

#include "regraft/graph.h"

namespace regraft::onnx {

/// The types of the node's outputs, from its attributes and its operands' types and constant
/// values. What cannot be told for certain is unknown, also where the node is malformed.
std::vector<Type> infer_types(const Graph& graph, NodeId node);

}  // namespace regraft::onnx
