#pragma once

#include <string>
#include <string_view>

namespace regraft::onnx::text {

/// Turns ONNX's text form, as `onnx.parser` reads it, into a binary `ModelProto`. The header may be
/// left out. Throws `SourceError`.
std::string parse_model(std::string_view file, std::string_view text);

}  // namespace regraft::onnx::text
