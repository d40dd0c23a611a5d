#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/onnx/model.h"

namespace regraft::onnx {

/// A `ValueInfoProto`'s name and encoded type.
struct ValueInfo {
  std::string_view name;
  std::string_view type;

  static ValueInfo parse(std::string_view value_info_proto);
};

/// Records in a model the types that its file states, and judges which can be taken at their word.
/// A value's first statement counts.
class StatedTypes {
 public:
  explicit StatedTypes(Model& model) : model_(model) {}

  /// These come before all others.
  void state_model_input(ValueId value, std::string_view type_proto);
  /// For the `value_info` of a node's output in the main graph.
  void state_intermediate(ValueId value, std::string_view type_proto);
  /// For the rest, which only fill the gaps that inference leaves: exporters give one name to
  /// unrelated dims of outputs and of subgraphs' inputs.
  void state(ValueId value, std::string_view type_proto);
  void finish(const Graph& graph);

 private:
  /// Whether some node's stated result lacks a dynamic dim that its operands have.
  bool loses_a_dim(const Graph& graph) const;
  void record(ValueId value, StatedType stated);

  Model& model_;
  /// Models repeat a few types many times, so each spelling is decoded once.
  std::unordered_map<std::string_view, StatedType> decoded_;
  std::vector<ValueId> model_inputs_;
  bool has_unnamed_input_dim_ = false;
};

}  // namespace regraft::onnx
