#pragma once

#include "engine/graph/dialect.h"
#include "formats/tf/anchors.h"
#include "formats/tf/inference/inference.h"
#include "formats/tf/model.h"

namespace regraft::tf {

class TfDialect final : public Dialect {
 public:
  Model& model() { return model_; }
  const Model& model() const { return model_; }

  std::string_view name() const override { return "tf"; }

  Attributes decode_attributes(const Graph& graph, NodeId node) const override;
  std::optional<Type> declared_type(const Graph& graph, ValueId value) const override;
  std::vector<Type> infer_types(const Graph& graph, NodeId node) const override;
  bool needs_operand_types(const Graph& graph, NodeId node) const override;
  DType own_dtype(const Graph& graph, ValueId value) const override;
  std::optional<Tensor> constant(const Graph& graph, ValueId value) const override;
  Datum shape_value(const Graph& graph, ValueId value) const override;
  std::optional<bool> has_side_effects(const Graph& graph, NodeId node) const override;
  bool is_back_edge(Symbol from_op, Symbol to_op) const override;
  Datum module_attribute(std::string_view key) const override;
  bool has_flow() const override { return true; }
  Flow flow(const Graph& graph, NodeId node) const override;
  bool is_lazy_call(const Graph& graph, NodeId node) const override;
  Buffers buffers() const override { return Buffers::Visible; }

  void complete(const Graph& graph, NodeId root, NodeSpec& spec) const override;
  Datum convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) const override;
  void verify(const Graph& graph, NodeId node) const override;
  Attributes inlined_attributes(const Graph& graph, NodeId original, NodeId root) const override;
  SpecialNode constant_node(const Graph& graph, RegionId region,
                            const Tensor& tensor) const override;
  SpecialNode parameter_node(std::string_view name, Type type, std::size_t index) const override;
  NodeId anchor(Context& context) const override { return anchors_.find(context); }
  bool has_control_edges() const override { return true; }
  bool has_devices() const override { return true; }
  bool has_implicit_outputs() const override { return true; }

  bool can_be_output(const Graph& graph, UseId result, ValueId value) const override;
  Symbol identity_op() const override { return Symbol("Identity"); }
  Symbol copy_op() const override { return Symbol("DeepCopy"); }
  Symbol barrier_op() const override { return Symbol("NoOp"); }

  SpecialNode argument_node(Type type, std::size_t index) const override;
  std::string function_name(std::string_view stem, std::size_t number) const override;
  void add_function(const Graph& graph, RegionId function) override;
  Attributes moved_attributes(const Graph& graph, NodeId original, NodeId root) const override;
  std::vector<RegionId> exported_functions(const Graph& graph) const override;

 private:
  Model model_;
  mutable Anchors anchors_;
  mutable Inference inference_{model_};
};

}  // namespace regraft::tf
