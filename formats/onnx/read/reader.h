#pragma once

#include "formats/format.h"

namespace regraft::onnx {

/// Reads a binary `ModelProto`. See `Format::read`.
std::unique_ptr<Graph> read(std::shared_ptr<const Input> input, const ReadOptions& options);

/// See `Format::create`.
std::unique_ptr<Graph> create(const ReadOptions& options, std::optional<int> opset);

}  // namespace regraft::onnx
