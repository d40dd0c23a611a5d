#pragma once

#include <unordered_set>
#include <vector>

#include "formats/onnx/node_writer.h"

namespace regraft::onnx {

/// Writes a region that rules have changed as a `GraphProto` or a `FunctionProto`.
class BodyWriter {
 public:
  BodyWriter(const Graph& graph, const Model& model, TensorWriter& tensors);

  Message encode(RegionId region);
  NodeWriter& nodes() { return nodes_; }

 private:
  /// A region's nodes and what they add to its other fields.
  struct Contents {
    Message nodes;
    Message initializers;
    /// The inputs that IR version 3 wants for new initializers.
    Message listed;
    Message value_infos;
    std::vector<std::string_view> outputs;
  };

  Contents encode_contents(RegionId region);
  void add_initializer(Contents& contents, NodeId node);
  void add_declared_types(Contents& contents, NodeId node);
  void name_outputs(Contents& contents, RegionId region, std::uint32_t node_tag);
  void note_stale_types(NodeId node);
  Message encode_graph(RegionId region, Contents contents);
  Message encode_function(RegionId region, Contents contents);
  void add_blank_interface(Message& message, const Contents& contents);
  /// The value that stands for an entry of the body's `input`; absent if it is gone.
  ValueId input_value(RegionId region, std::size_t entry, std::size_t& next_parameter) const;
  bool is_described_still(RegionId region, ValueId value) const;

  const Graph& graph_;
  const Model& model_;
  TensorWriter& tensors_;
  Names names_;
  NodeWriter nodes_;
  /// Values whose types an edit of an attribute may have changed.
  std::unordered_set<ValueId> stale_;
};

}  // namespace regraft::onnx
