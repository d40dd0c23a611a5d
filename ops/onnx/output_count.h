#pragma once

#include <cstddef>
#include <optional>

#include "regraft/rewriter.h"

namespace regraft::onnx {

/// The number of a new node's outputs, where more than the op's signature decides it. `of_like` is
/// that of a node of the same op, if it stands in for one.
std::optional<std::size_t> output_count(const Graph& graph, const NodeSpec& spec,
                                        std::optional<std::size_t> of_like);

}  // namespace regraft::onnx
