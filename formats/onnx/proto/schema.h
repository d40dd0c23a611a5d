// The field numbers of ONNX's messages. Fields that are only ever copied are left out.
#pragma once

#include <cstdint>
#include <optional>

#include "formats/protobuf/message.h"

namespace regraft::onnx {

using protobuf::Field;
using protobuf::Fields;
using protobuf::find_bytes;
using protobuf::MapEntry;
using protobuf::Message;
using protobuf::with_string;

// clang-format off
struct ModelField {
  enum : std::uint32_t {
    IrVersion = 1, ProducerName = 2, ProducerVersion = 3, Domain = 4, ModelVersion = 5,
    DocString = 6, Graph = 7, OpsetImport = 8, Metadata = 14, TrainingInfo = 20, Function = 25,
  };
};
struct OpsetField { enum : std::uint32_t { Domain = 1, Version = 2 }; };
struct TrainingField {
  enum : std::uint32_t { Initialization = 1, Algorithm = 2, InitialBinding = 3, UpdateBinding = 4 };
};
struct GraphField {
  enum : std::uint32_t {
    Node = 1, Name = 2, Initializer = 5, Input = 11, Output = 12, ValueInfo = 13,
    Quantization = 14, SparseInitializer = 15,
  };
};
struct QuantizationField { enum : std::uint32_t { TensorName = 1, Parameter = 2 }; };
struct FunctionField {
  enum : std::uint32_t {
    Name = 1, Input = 4, Output = 5, AttributeName = 6, Node = 7, DocString = 8, OpsetImport = 9,
    Domain = 10, AttributeDefault = 11, ValueInfo = 12, Overload = 13,
  };
};
struct NodeField {
  enum : std::uint32_t {
    Input = 1, Output = 2, Name = 3, OpType = 4, Attribute = 5, DocString = 6, Domain = 7,
    Overload = 8, Metadata = 9, DeviceConfiguration = 10,
  };
};
struct DeviceConfigurationField { enum : std::uint32_t { Sharding = 2 }; };
struct ShardingField { enum : std::uint32_t { TensorName = 1 }; };
struct AttributeField {
  enum : std::uint32_t {
    Name = 1, Float = 2, Int = 3, String = 4, Tensor = 5, Graph = 6, Floats = 7, Ints = 8,
    Strings = 9, Tensors = 10, Graphs = 11, Type = 14, Types = 15, Kind = 20, Reference = 21,
    SparseTensor = 22, SparseTensors = 23,
  };
};
struct ValueInfoField { enum : std::uint32_t { Name = 1, Type = 2 }; };
struct TypeField {
  enum : std::uint32_t { Tensor = 1, Sequence = 4, Map = 5, SparseTensor = 8, Optional = 9 };
};
/// Of each message that a `TypeProto` may hold.
struct TypePartField { enum : std::uint32_t { Element = 1, Shape = 2, Key = 1, Value = 2 }; };
struct ShapeField { enum : std::uint32_t { Dim = 1 }; };
struct DimField { enum : std::uint32_t { Size = 1, Name = 2 }; };
struct TensorField {
  enum : std::uint32_t {
    Dims = 1, DataType = 2, Segment = 3, FloatData = 4, Int32Data = 5, StringData = 6,
    Int64Data = 7, Name = 8, RawData = 9, DoubleData = 10, Uint64Data = 11, ExternalData = 13,
    DataLocation = 14,
  };
};
struct SparseField { enum : std::uint32_t { Values = 1, Indices = 2, Dims = 3 }; };
// clang-format on

/// `TensorProto.data_location` of a tensor whose bytes lie in another file.
inline constexpr std::int64_t kExternalLocation = 1;

/// The messages in which a tensor can stand, at any depth.
enum class Holder : std::uint8_t {
  // clang-format off
  Model, Training, Function, Graph, Node, Attribute, SparseTensor, Tensor,
  // clang-format on
};

/// What a field of `holder` is, if it can lead to a tensor.
std::optional<Holder> inner_holder(Holder holder, std::uint32_t tag);

}  // namespace regraft::onnx
