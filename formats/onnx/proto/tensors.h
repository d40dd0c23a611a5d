// Reads `TensorProto` and `SparseTensorProto`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/onnx/proto/schema.h"
#include "regraft/tensor.h"

namespace regraft::onnx {

class ExternalData;

/// The field that holds elements of this type when they are not raw.
std::uint32_t list_field(DType dtype);

/// All that a `TensorProto` says short of its elements.
struct StoredTensor {
  explicit StoredTensor(std::string_view tensor_proto);

  /// 0 if the elements have no fixed size.
  std::uint64_t byte_size() const;

  std::string_view source;
  std::string_view name;
  DType dtype = DType::Unknown;
  Tensor::Shape shape;
  std::optional<std::string_view> raw_data;
  bool external = false;
  /// Whether the message holds only part of the tensor.
  bool segment = false;
};

/// The elements are read when first needed. Absent if we could not read them, as for an element
/// type from a later ONNX.
std::optional<Tensor> decode_tensor(std::string_view tensor_proto, ExternalData& external);
/// As a dense tensor.
std::optional<Tensor> decode_sparse_tensor(std::string_view sparse_proto, ExternalData& external);

/// Locates every external tensor in a message, which checks that its data is there.
void locate_tensors(Holder holder, std::string_view message, ExternalData& external);

}  // namespace regraft::onnx
