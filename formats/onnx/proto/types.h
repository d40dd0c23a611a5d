// `TypeProto` and `ValueInfoProto`, to and from the engine's types.
#pragma once

#include <functional>
#include <string_view>
#include <unordered_set>

#include "formats/onnx/proto/schema.h"
#include "regraft/type.h"

namespace regraft::onnx {

using DimNames = std::unordered_set<Symbol>;

/// An opaque type, or one from a later ONNX, is unknown.
Type decode_type(std::string_view type_proto);
/// Throws `Error` if ONNX has no such type.
Message encode_type(Type type);
/// An unknown type is left out.
Message encode_value_info(std::string_view name, Type type);

/// Throws `Error` if ONNX has no such element type.
std::int32_t encode_dtype(DType dtype);

// These also reach the tensors in a sequence, a map or an optional.

/// `type` with the chosen dims made unknown.
Type without_dims(Type type, const std::function<bool(Dim)>& is_dropped);
/// `type` with every named dim that is not among `kept` made unknown.
Type without_other_names(Type type, const DimNames& kept);
Type without_shape(Type type);
/// What is true of a value that has either type.
Type common_type(Type a, Type b);
/// `type`, with the element types that it lacks taken from `shapeless`.
Type with_elements_of(Type type, Type shapeless);

}  // namespace regraft::onnx
