// Functions that ask about nodes and edges.
#include <algorithm>
#include <string>

#include "builtin/core/core.h"
#include "regraft/edge_lists.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;

Datum consumer(const Graph& graph, const Datum& edge) {
  if (edge.is_unknown()) return edge;
  return edge.is(Kind::Control) ? graph.target(edge.as_control()) : graph.user(edge.as_use());
}

Datum producer(const Graph& graph, const Datum& datum) {
  switch (datum.kind()) {
    case Kind::Unknown:
    case Kind::Node: return datum;
    case Kind::Control: return graph.source(datum.as_control());
    case Kind::Use: return graph.producer(graph.value(datum.as_use()));
    default: return graph.producer(datum.as_value());
  }
}

Datum name(const Graph& graph, const Datum& datum) {
  if (datum.is_unknown()) return datum;
  if (datum.is(Kind::Function)) return datum.as_function().name;
  if (datum.is(Kind::Region)) return graph.name(datum.as_region());
  const NodeId node = producer(graph, datum).as_node();
  if (!graph.name(node).empty() || graph.outputs(node).empty()) return graph.name(node);
  return graph.name(graph.output(node));
}

Datum value_name(const Graph& graph, ValueId value) { return graph.label(value); }
Datum op(const Graph& graph, NodeId node) { return graph.op(node).str(); }
Datum attributes(const Graph& graph, NodeId node) { return graph.attributes(node); }

Datum device(const Graph& graph, const Datum& datum) {
  if (datum.is_unknown()) return datum;
  const bool is_edge = datum.is(Kind::Use) || datum.is(Kind::Control);
  return graph.device((is_edge ? consumer(graph, datum) : producer(graph, datum)).as_node()).str();
}

Datum position(const Graph& graph, const Datum& datum) {
  if (datum.is_unknown()) return datum;
  if (datum.is(Kind::Use)) return graph.position(datum.as_use());
  return datum.is(Kind::Node) ? 0 : graph.position(datum.as_value());
}

Datum inputs(const Graph& graph, NodeId node) {
  return operand_list(graph, node, 0, graph.operands(node).size());
}

/// Outputs that were only guessed are no edges of the user's graph.
Datum control_uses(const Graph& graph, NodeId node) {
  List edges;
  for (const ControlId edge : graph.control_uses(node)) {
    if (!graph.is_implicit_result(graph.target(edge))) edges.emplace_back(edge);
  }
  return edges;
}

/// The value itself, or all the outputs of a node.
IdRange<ValueId> values_of(const Graph& graph, const Datum& datum) {
  if (datum.is(Kind::Node)) return graph.outputs(datum.as_node());
  return {datum.as_value().index(), 1};
}

Datum users(const Graph& graph, const Datum& datum) {
  return datum.is_unknown() ? datum : user_list(graph, values_of(graph, datum));
}

Datum control_inputs(const Graph& graph, NodeId node) {
  List nodes;
  for (const ControlId edge : graph.control_inputs(node)) nodes.emplace_back(graph.source(edge));
  return nodes;
}

Datum control_users(const Graph& graph, NodeId node) {
  List nodes = control_uses(graph, node).as_list();
  for (Datum& edge : nodes) edge = consumer(graph, edge);
  return nodes;
}

Datum single_use(const Graph& graph, ValueId value) { return graph.uses(value).single(); }

Datum is_output(const Graph& graph, const Datum& datum) {
  if (datum.is_unknown()) return datum;
  for (const ValueId value : values_of(graph, datum)) {
    for (const UseId use : graph.uses(value)) {
      if (graph.is_result(graph.user(use))) return true;
    }
  }
  return datum.is(Kind::Node) &&
         std::ranges::any_of(graph.control_uses(datum.as_node()),
                             [&](ControlId edge) { return graph.is_result(graph.target(edge)); });
}

Datum has_side_effects(const Graph& graph, NodeId node) { return graph.has_side_effects(node); }

Datum has_tag(const Graph& graph, NodeId node, const std::string& tag) {
  static const Symbol kTags("tags");
  Datum tags = graph.fact(node, kTags);
  if (tags.is_unknown()) return tags;
  return !tags.is_none() && std::ranges::count(tags.as_list(), Datum(tag)) > 0;
}

Datum is_call(const Graph& graph, NodeId node) {
  const std::span<const Call> calls = graph.calls(node);
  return !calls.empty() && calls.front().region == graph.find_function(graph.op(node).str());
}

Datum rebuild(Context& context, NodeId node, const std::vector<std::optional<ValueId>>& operands,
              const std::optional<Attributes>& changes) {
  const Graph& graph = context.graph();
  NodeSpec spec{.op = graph.op(node), .attributes = graph.attributes(node)};
  for (const auto& operand : operands) spec.operands.push_back(operand.value_or(ValueId()));
  for (const Attribute& change : changes.value_or(Attributes())) {
    assign(spec.attributes, change.name, change.value);
  }
  spec.types.resize(graph.outputs(node).size());
  return context.build(std::move(spec));
}

}  // namespace

void register_nodes(Registry& registry) {
  registry.function("rebuild(n, operands, attrs)",
                    "Builds a node of n's op on these operands, with n's attributes but for these.",
                    rebuild);
  registry.function("name(n)", "The name of a node (else of its first output) or a function.",
                    name);
  registry.function("value_name(v)", "A value's own name, as ONNX gives it.", value_name);
  registry.function("op(n)", "A node's op, as text.", op);
  registry.function("has_tag(n, tag)", "Whether the op table lists a node's op under this tag.",
                    has_tag);
  registry.function("attrs(n)", "A dict of the attributes that are present.", attributes);
  registry.function("device(n)", "The device of a node, or of an edge's consumer.", device);
  registry.function("inputs(n)", "A node's operands; an omitted one is None.", inputs);
  registry.function("input_edges(n)", "The data edges into a node.", input_edge_list);
  registry.function("outputs(n)", "A node's outputs.", output_list);
  registry.function("producer(v)", "The node that a value or an edge comes from.", producer);
  registry.function("consumer(edge)", "The node that an edge goes to.", consumer);
  registry.function("position(v)", "Which output a value is, or which operand an edge is.",
                    position);
  registry.function("uses(v)", "The edges out of a value.", use_list);
  registry.function("users(v)", "The nodes that read a value, or any output of a node.", users);
  registry.function("single_use(v)", "Whether exactly one operand or graph output reads a value.",
                    single_use);
  registry.function("is_output(v)", "Whether a value, or any part of a node, is a graph's output.",
                    is_output);
  registry.function("control_inputs(n)", "The nodes with a control edge to this one.",
                    control_inputs);
  registry.function("control_users(n)", "The nodes with a control edge from this one.",
                    control_users);
  registry.function("control_uses(n)", "The control edges out of a node.", control_uses);
  registry.function("is_call(n)", "Whether a node calls the function that its op names.", is_call);
  registry.function("has_side_effects(n)", "Whether a node must run even if nothing reads it.",
                    has_side_effects);
}

}  // namespace regraft::builtin
