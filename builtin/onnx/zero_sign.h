#pragma once

#include "regraft/graph.h"

namespace regraft::builtin::onnx {

/// Whether turning a -0.0 in `value` into 0.0, or back, could change a result by more than the sign
/// of a zero, as it does in `1 / value`. True when in doubt.
bool shows_zero_sign(const Graph& graph, ValueId value);

}  // namespace regraft::builtin::onnx
