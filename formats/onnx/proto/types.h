// `TypeProto` and `ValueInfoProto`, to and from the engine's types.
#pragma once

#include <string_view>

#include "formats/onnx/proto/schema.h"
#include "regraft/type.h"

namespace regraft::onnx {

/// An opaque type, or one from a later ONNX, is unknown.
Type decode_type(std::string_view type_proto);
/// Throws `Error` if ONNX has no such type.
Message encode_type(Type type);
/// An unknown type is left out.
Message encode_value_info(std::string_view name, Type type);

/// Throws `Error` if ONNX has no such element type.
std::int32_t encode_dtype(DType dtype);

}  // namespace regraft::onnx
