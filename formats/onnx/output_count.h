#pragma once

#include <cstddef>
#include <optional>

#include "regraft/rewriter.h"

namespace regraft::onnx {

/// The number of a new node's outputs, where more than the op's signature decides it.
std::optional<std::size_t> output_count(const Graph& graph, NodeId root, const NodeSpec& spec);

}  // namespace regraft::onnx
