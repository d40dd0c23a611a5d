#pragma once

#include <map>
#include <span>

#include "formats/onnx/proto/attributes.h"
#include "formats/onnx/write/names.h"

namespace regraft::onnx {

/// Writes `NodeProto`s, each as it was read unless something in it has changed.
class NodeWriter {
 public:
  /// By position, the names that are read in place of operands. An empty one stands for none.
  using StandIns = std::span<const std::string_view>;

  NodeWriter(const Graph& graph, Names& names, TensorWriter& tensors,
             AttributeWriter::EncodeGraph encode_graph);

  // Each of these adds one node to `into` as field `tag`.

  void add(Message& into, std::uint32_t tag, NodeId node, StandIns stand_ins);
  void add_identity(Message& into, std::uint32_t tag, ValueId value, std::string_view output);
  /// An initializer as a Constant node.
  void add_constant(Message& into, std::uint32_t tag, NodeId initializer);

  /// The ops of the new nodes written since the last call, by name.
  std::map<std::string_view, Symbol> take_new_ops();

 private:
  bool is_untouched(NodeId node) const;
  void add_edges(Message& message, NodeId node, StandIns stand_ins);
  void add_source_fields(Message& message, NodeId node, bool with_attributes);
  void add_op_and_provenance(Message& message, NodeId node);
  Message renamed_sharding(NodeId node, std::string_view configuration);

  const Graph& graph_;
  Names& names_;
  TensorWriter& tensors_;
  AttributeWriter attributes_;
  std::unordered_set<Symbol> new_ops_;
};

}  // namespace regraft::onnx
