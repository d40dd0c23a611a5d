// ONNX's `TensorProto.DataType`, to and from the engine's element types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "regraft/type.h"

namespace regraft::onnx {

/// A number from a later ONNX gets an element type of its own, "onnx27", and so survives a copy.
/// Numbers below 1 give `DType::Unknown`.
DType dtype_from_number(std::int64_t number);
/// Absent if ONNX has no such element type.
std::optional<std::int32_t> dtype_number(DType dtype);
/// The element type that ONNX's text form spells `name`: "float", "int64".
std::optional<DType> dtype_from_text(std::string_view name);

}  // namespace regraft::onnx
