#pragma once

#include "ops/onnx/inference/typing.h"

namespace regraft::onnx {

/// False if `name` is a dim of the model's inputs and the model is sure to fail when that is 0, so
/// that no rewrite has to mind the case.
bool can_be_empty(const Typing& typing, Symbol name);

}  // namespace regraft::onnx
