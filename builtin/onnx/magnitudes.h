// How large values get, going by constants and shapes, if the model's inputs are of about 1.
#pragma once

#include <span>

#include "builtin/onnx/ranges.h"
#include "regraft/graph.h"

namespace regraft::builtin::onnx {

/// The largest finite element's, without its sign.
double magnitude_of(const Tensor& tensor);

/// That of the node's results. `known` has its operands', by value.
double result_magnitude(const Graph& graph, NodeId node, Role role, std::span<const double> known);

}  // namespace regraft::builtin::onnx
