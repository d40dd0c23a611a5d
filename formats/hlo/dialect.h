#pragma once

#include <string>
#include <unordered_map>

#include "engine/graph/dialect.h"
#include "formats/hlo/module.h"

namespace regraft::hlo {

/// The attributes that stand for what a parameter and a constant have in place of operands.
inline constexpr std::string_view kParameterNumber = "parameter_number";
inline constexpr std::string_view kLiteral = "literal";

/// The attribute that an instruction with this opcode has in place of operands, if any.
std::string_view payload_key(std::string_view opcode);

class HloDialect final : public Dialect {
 public:
  Module& module() { return module_; }
  static const Module& module_of(const Graph& graph);

  std::string_view name() const override { return "hlo"; }

  Attributes decode_attributes(const Graph& graph, NodeId node) const override;
  std::vector<Type> infer_types(const Graph& graph, NodeId node) const override;
  std::optional<Tensor> constant(const Graph& graph, ValueId value) const override;
  std::optional<bool> has_side_effects(const Graph& graph, NodeId node) const override;
  bool ops_name_functions() const override { return false; }
  Datum module_attribute(std::string_view key) const override;

  void complete(const Graph& graph, NodeId root, NodeSpec& spec) const override;
  Datum convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) const override;
  void verify(const Graph& graph, NodeId node) const override;
  SpecialNode constant_node(const Graph& graph, RegionId region,
                            const Tensor& tensor) const override;
  SpecialNode parameter_node(std::string_view name, Type type, std::size_t index) const override;
  Symbol tuple_op() const override { return Symbol("Tuple"); }
  std::string function_name(std::string_view stem, std::size_t number) const override;
  Attributes moved_attributes(const Graph& graph, NodeId original, NodeId /*root*/) const override {
    return graph.attributes(original);
  }
  bool has_inherited_attributes() const override { return true; }
  Attributes inherited_attributes(const Graph& graph, NodeId node, NodeId replaced,
                                  Succession succession) const override;
  Attributes inlined_attributes(const Graph& graph, NodeId original, NodeId root) const override;
  Buffers buffers() const override;
  bool is_bookkeeping(Symbol attribute) const override;
  Symbol copy_op() const override { return Symbol("Copy"); }
  void tidy(Graph& graph) override;
  bool has_control_edges() const override { return true; }

 private:
  Datum decode(const Graph& graph, const AttributeText& attribute) const;
  Datum decode_payload(const InstructionText& instruction) const;

  Module module_;
  /// By spelling. Thousands of collectives share a few, each of which may name every device.
  mutable std::unordered_map<std::string_view, Datum> replica_groups_;
};

}  // namespace regraft::hlo
