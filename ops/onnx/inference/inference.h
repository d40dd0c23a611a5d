// Type and shape inference. It starts from the model's inputs and constants, and believes no other
// shape that the file states.
#pragma once

#include <vector>

#include "ops/onnx/inference/typing.h"

namespace regraft::onnx {

/// The types of the node's outputs, from its attributes and its operands' types and values. What
/// cannot be told for certain is unknown. The node is not a parameter.
Inferred infer_node(const Typing& typing, NodeId node);
/// The types that a subgraph's inputs have each time that it runs.
std::vector<Type> infer_parameters(const Typing& typing, RegionId region);
/// See `Dialect::infer_types`.
std::vector<Type> infer_types(const Typing& typing, NodeId node);

/// Whether the node's op is neither ONNX's, in a version that is known here, nor onnxruntime's, nor
/// a function of the model.
bool is_foreign(const Graph& graph, NodeId node);

/// See `Dialect::shape_value`.
Datum shape_value(const Typing& typing, ValueId value);

}  // namespace regraft::onnx
