#pragma once

#include "formats/onnx/interface/signature.h"
#include "regraft/interface_edits.h"

namespace regraft::onnx {

/// Makes the chosen values inputs and outputs, and removes all that no output needs.
void cut(Signature& signature, const InterfaceEdits& edits);

}  // namespace regraft::onnx
