// Type and shape inference for the standard ONNX ops.
#pragma once

#include <vector>

#include "regraft/graph.h"

namespace regraft::onnx {

/// The types of the node's outputs, from its attributes and its operands' types and values. What
/// cannot be told for certain is unknown, also where the node is malformed.
std::vector<Type> infer_types(const Graph& graph, NodeId node);

/// `inferred`, with its gaps filled from the type that the file states for that value.
///
/// Inference has the last word because stated types go stale, and because exporters give one name
/// to unrelated dims of outputs and of subgraphs' inputs. Only the names in `value_info` are used.
Type fill_gaps(const Graph& graph, ValueId value, Type inferred, Type stated);

/// See `Dialect::shape_value`.
Datum shape_value(const Graph& graph, ValueId value);

}  // namespace regraft::onnx
