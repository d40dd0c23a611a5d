#pragma once

#include "formats/io/output.h"
#include "regraft/graph.h"

namespace regraft::onnx {

/// Writes a binary `ModelProto`. See `Format::write`.
void write(const Graph& graph, Output& output);

}  // namespace regraft::onnx
