#pragma once

#include <vector>

#include "ops/onnx/inference/typing.h"

namespace regraft::onnx {

/// The types of a graph as it is now. Those that the graph holds may date from before a rule
/// changed what it computes.
class Survey final : public Walk {
 public:
  Survey(const Graph& graph, const ModelFacts& model);

  /// For the main graph or a function.
  void cover(RegionId region);

  Type of(ValueId value) const override { return types_[value.index()]; }
  /// Whether the value follows from an op that only the model's author knows, or from a function's
  /// parameter, and from no node whose attributes were changed.
  bool is_beyond_inference(ValueId value) const;

 private:
  struct Marks {
    bool follows_foreign_op = false;
    bool follows_edit = false;
  };

  void record(ValueId value, Type type) override { types_[value.index()] = type; }
  std::optional<Inferred> infer(NodeId node) override;
  Marks inherited_marks(NodeId node) const;

  /// By value.
  std::vector<Type> types_;
  std::vector<Marks> marks_;
};

}  // namespace regraft::onnx
