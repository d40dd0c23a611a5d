#pragma once

#include <vector>

#include "formats/onnx/write/claims.h"
#include "formats/onnx/write/node_writer.h"
#include "formats/onnx/write/veil.h"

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

  void set_outputs_apart();
  Contents encode_contents(RegionId region);
  void add_initializer(Contents& contents, NodeId node);
  void add_declared_types(Contents& contents, NodeId node);
  void name_outputs(Contents& contents, RegionId region, std::uint32_t node_tag);
  Message encode_graph(RegionId region, Contents contents);
  Message encode_function(RegionId region, Contents contents);
  /// For a subgraph or a function that a rule has built.
  Message encode_new(RegionId region, Contents contents);
  void add_blank_interface(Message& message, const Contents& contents);
  /// The value that stands for an entry of the body's `input`; absent if it is gone.
  ValueId input_value(RegionId region, std::size_t entry, std::size_t& next_parameter) const;
  void add_input(Message& message, const Field& field, RegionId region, std::size_t position,
                 ValueId value);
  Claims::Role output_role(RegionId region, std::size_t position);
  /// Adds an entry of `value_info`, or as much of it as still holds.
  void add_description(Message& message, const Field& field, RegionId region,
                       Description description);

  const Graph& graph_;
  const Model& model_;
  TensorWriter& tensors_;
  Survey survey_;
  Claims claims_;
  Veils veils_;
  Names names_;
  NodeWriter nodes_;
};

}  // namespace regraft::onnx
