#pragma once

#include <memory>

#include "formats/format.h"

namespace regraft::onnx {

/// See `Format::edit_interface`.
void edit_interface(std::unique_ptr<Graph>& graph, const InterfaceEdits& edits,
                    const ReadOptions& options);

}  // namespace regraft::onnx
