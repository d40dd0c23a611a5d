#pragma once

#include "engine/graph/versioned_dialect.h"
#include "formats/onnx/model.h"

namespace regraft::onnx {

class OnnxDialect final : public VersionedDialect {
 public:
  explicit OnnxDialect(std::shared_ptr<const Input> input) : model_(std::move(input)) {}

  Model& model() { return model_; }
  static const Model& model_of(const Graph& graph);

  std::string_view name() const override { return "onnx"; }

  Attributes decode_attributes(const Graph& graph, NodeId node) const override;
  std::optional<std::string_view> attribute_text(const Graph& graph, NodeId node) const override;
  std::optional<Type> declared_type(const Graph& graph, ValueId value) const override;
  std::vector<Type> infer_types(const Graph& graph, NodeId node) const override;
  std::optional<Tensor> constant(const Graph& graph, ValueId value) const override;
  Datum shape_value(const Graph& graph, ValueId value) const override;
  int version(Symbol op) const override;
  void raise_version(Graph& graph, int version) override;
  bool is_beyond_table(Symbol op) const override;
  bool tolerates_malformed_nodes() const override { return true; }
  std::optional<bool> has_side_effects(const Graph& graph, NodeId node) const override;
  Datum module_attribute(std::string_view key) const override;

  void complete(const Graph& graph, NodeId root, NodeSpec& spec) const override;
  Datum convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) const override;
  Attributes inlined_attributes(const Graph& graph, NodeId original, NodeId root) const override;
  SpecialNode constant_node(const Graph& graph, RegionId region,
                            const Tensor& tensor) const override;
  SpecialNode parameter_node(std::string_view name, Type type, std::size_t index) const override;
  bool nests_graphs() const override { return true; }
  std::string function_name(std::string_view stem, std::size_t number) const override;
  std::vector<RegionId> exported_functions(const Graph& graph) const override;
  void verify(const Graph& graph, NodeId node) const override;
  bool has_control_edges() const override { return false; }
  bool has_devices() const override { return false; }

  bool can_be_output(const Graph& graph, UseId result, ValueId value) const override;
  Symbol identity_op() const override { return kIdentityOp; }

 private:
  /// For an input, an initializer or a Constant.
  [[gnu::noinline]] std::optional<Type> leaf_type(const Graph& graph, ValueId value) const;
  void check_function_opset(const Graph& graph, NodeId within, Symbol op) const;

  Model model_;
};

}  // namespace regraft::onnx
