// `AttributeProto`, to and from the engine's data.
#pragma once

#include <functional>
#include <string_view>

#include "formats/onnx/model.h"
#include "formats/onnx/proto/schema.h"
#include "formats/onnx/write/tensor_writer.h"

namespace regraft::onnx {

/// One of ONNX's attribute types.
struct AttributeKind {
  /// As op tables and ONNX's text form spell it.
  std::string_view name;
  /// `AttributeProto.type`.
  std::int32_t number;
  /// The field that holds the value.
  std::uint32_t field;
  /// The field that holds one element; the same as `field` unless this is a list.
  std::uint32_t element_field;

  bool is_list() const { return field != element_field; }

  // Each gives null if there is no such kind.
  static const AttributeKind* named(std::string_view name);
  static const AttributeKind* held_in(std::uint32_t field);
  static const AttributeKind* list_of(const AttributeKind& element);
};

/// The attributes in a `NodeProto`. One that a function's body takes by reference is unknown.
Attributes decode_attributes(const Graph& graph, const Model& model, NodeId node);

/// The attributes of a node of a function, with those that it takes by reference filled in from
/// `call` or from the function's defaults. Throws `Skip` if that cannot be done.
Attributes resolve_references(const Graph& graph, const Model& model, NodeId node, NodeId call);

/// `value` as the op stores that attribute. Throws `Error` if it cannot.
Datum convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value);

/// Writes attributes as they were read where it can.
class AttributeWriter {
 public:
  using EncodeGraph = std::function<Message(RegionId)>;

  AttributeWriter(const Graph& graph, TensorWriter& tensors, EncodeGraph encode_graph)
      : graph_(graph), tensors_(tensors), encode_graph_(std::move(encode_graph)) {}

  Message encode(Symbol op, const Attribute& attribute);

 private:
  void add_element(Message& message, const AttributeKind& kind, const Datum& element);

  const Graph& graph_;
  TensorWriter& tensors_;
  EncodeGraph encode_graph_;
};

}  // namespace regraft::onnx
