#include "tools/refute/sketch.h"

#include <fmt/core.h>

#include <algorithm>

namespace regraft::refute {

using NodeKind = Sketch::Node::Kind;

Assembly::Assembly(const Format& format, const Program& program, std::optional<int> opset)
    : graph_(format.create({program.ops}, opset)), state_(*graph_), application_(state_, *graph_) {
  application_.begin(NodeId());
}

std::vector<Type> Assembly::infer(const Sketch::Node& node) {
  const bool is_free = node.kind == NodeKind::Input && !node.data;
  nodes_.push_back(is_free ? build_input(node.name, node.actual.front()) : build(node));
  std::vector<Type> types;
  for (const ValueId value : graph_->outputs(nodes_.back())) types.push_back(graph_->type(value));
  return types;
}

const Graph& Assembly::complete(const Sketch& sketch) {
  // The nodes of computations are no drafts, so they must be there before an application begins.
  for (const Sketch::Node& node : sketch.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.value.is(Datum::Kind::Function)) computation(attribute.value);
    }
  }
  application_.close();
  application_.begin(NodeId());

  nodes_.resize(sketch.nodes.size());
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const Sketch::Node& node = sketch.nodes[i];
    if (node.kind != NodeKind::Input) continue;
    application_.keep(nodes_[i] = build_input(node.name, node.stated.front()));
    commit();
    GraphEditor(*graph_).add_parameter(nodes_[i]);
  }
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!nodes_[i]) application_.keep(nodes_[i] = build(sketch.nodes[i]));
  }
  commit();
  std::vector<ValueId> outputs;
  for (const auto [node, output] : sketch.outputs) {
    outputs.push_back(graph_->output(nodes_[node], output));
  }
  GraphEditor(*graph_).set_results(graph_->main_region(), outputs,
                                   GraphInternals(*graph_).dialect().has_implicit_outputs());
  return *graph_;
}

void Assembly::commit() {
  if (!Committer(*graph_, application_).commit()) application_.abandon();
  application_.begin(NodeId());
}

NodeId Assembly::build_input(const std::string& name, Type type) {
  const Dialect& dialect = GraphInternals(*graph_).dialect();
  return application_.build_special(dialect.parameter_node(name, type, input_count_++));
}

NodeId Assembly::build(const Sketch::Node& node) {
  if (node.data) return graph_->producer(application_.constant(*node.data));
  NodeSpec spec{.op = node.op, .attributes = node.attributes, .types = node.stated};
  for (const std::optional<Sketch::Value>& operand : node.operands) {
    spec.operands.push_back(operand ? graph_->output(nodes_[operand->node], operand->output)
                                    : ValueId());
  }
  for (Attribute& attribute : spec.attributes) {
    if (attribute.value.is(Datum::Kind::Function)) attribute.value = computation(attribute.value);
  }
  return application_.build(std::move(spec));
}

RegionId Assembly::computation(const Datum& function) {
  for (const auto& [earlier, region] : computations_) {
    if (earlier == function) return region;
  }
  const FunctionRef& body = function.as_function();
  if (body.attributes.size() != 2) throw Skip("a trial has no library of functions");
  GraphEditor editor(*graph_);
  const RegionId region = editor.add_region(editor.store(fmt::format("f{}", computations_.size())));
  editor.declare_function(region);

  std::vector<ValueId> operands;
  const List& types = body.attributes[0].value.as_list();
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Type type = types[i].as_type();
    const NodeSpec spec = GraphInternals(*graph_).dialect().parameter_node("", type, i).spec;
    const NodeId parameter = editor.add_node(region, {.op = spec.op});
    editor.set_attributes(parameter, spec.attributes);
    editor.declare_type(operands.emplace_back(graph_->output(parameter)), type);
    editor.add_parameter(parameter);
  }
  const std::size_t count = operands.size();
  const NodeId root = editor.add_node(region, {.op = Symbol(body.name), .operand_count = count});
  editor.set_attributes(root, body.attributes[1].value.as_dict());
  for (std::size_t i = 0; i < count; ++i)
    editor.set_operand(graph_->operands(root)[i], operands[i]);
  editor.set_results(region, std::vector{graph_->output(root)});
  return computations_.emplace_back(function, region).second;
}

}  // namespace regraft::refute
