// DataType, TensorShapeProto and TensorProto.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/protobuf/message.h"
#include "regraft/tensor.h"

namespace regraft::tf {

/// A reference type gives the type that it refers to. Numbers that we do not know round-trip.
DType decode_dtype(std::uint64_t number);
/// Throws `Error` if TensorFlow has no such type.
std::int32_t encode_dtype(DType dtype);

/// Absent if the rank is unknown. An unknown size is -1.
using PartialShape = std::optional<Tensor::Shape>;
PartialShape decode_shape(std::string_view message);
std::string encode_shape(const PartialShape& shape);

/// Reads no elements. Absent if the message is no array of a definite shape.
std::optional<Tensor> decode_tensor(std::string_view message);
/// The message may borrow the tensor's bytes.
protobuf::Message encode_tensor(const Tensor& tensor);

}  // namespace regraft::tf
