#pragma once

#include "ops/onnx/dims/extent.h"
#include "ops/onnx/inference/typing.h"

namespace regraft::onnx {

/// False if `size` is a dim of the model's inputs, or a sum of them, and the model is sure to fail
/// when that is 0, so that no rewrite has to mind the case.
bool can_be_empty(const Typing& typing, Extent size);

}  // namespace regraft::onnx
