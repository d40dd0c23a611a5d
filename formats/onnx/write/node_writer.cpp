#include "formats/onnx/write/node_writer.h"

#include <algorithm>

#include "engine/graph/graph_internals.h"

namespace regraft::onnx {
namespace {

bool holds_subgraphs(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph.calls(node),
                             [&](const Call& call) { return bool(graph.owner(call.region)); });
}

/// The value that now stands where the node's source has `name`.
ValueId value_in_place_of(const Graph& graph, NodeId node, std::string_view name) {
  std::size_t operand = 0;
  std::size_t output = 0;
  for (const Field& field : Fields(GraphInternals(graph).source(node))) {
    ValueId value;
    if (field.tag() == NodeField::Input) value = graph.operand(node, operand++);
    if (field.tag() == NodeField::Output) value = graph.output(node, output++);
    if (value && field.bytes() == name) return value;
  }
  return {};
}

}  // namespace

NodeWriter::NodeWriter(const Graph& graph, Names& names, TensorWriter& tensors,
                       AttributeWriter::EncodeGraph encode_graph)
    : graph_(graph),
      names_(names),
      tensors_(tensors),
      attributes_(graph, tensors, std::move(encode_graph)) {}

void NodeWriter::add(Message& into, std::uint32_t tag, NodeId node, StandIns stand_ins) {
  const GraphInternals internals(graph_);
  if (stand_ins.empty() && is_untouched(node)) {
    tensors_.copy(into, tag, Holder::Node, internals.source(node));
    return;
  }
  if (internals.is_new(node)) new_ops_.insert(graph_.op(node));
  const bool keeps_attributes =
      !internals.is_new(node) && !internals.is_edited(node) && !holds_subgraphs(graph_, node);
  Message message;
  add_edges(message, node, stand_ins);
  if (const std::string_view name = names_.take(node); !name.empty()) {
    message.add_string(NodeField::Name, name);
  }
  if (internals.source(node).empty()) {
    add_op_and_provenance(message, node);
  } else {
    add_source_fields(message, node, keeps_attributes);
  }
  if (!keeps_attributes) {
    for (const Attribute& attribute : graph_.attributes(node)) {
      message.add_message(NodeField::Attribute, attributes_.encode(graph_.op(node), attribute));
    }
  }
  into.add_message(tag, std::move(message));
}

void NodeWriter::add_identity(Message& into, std::uint32_t tag, ValueId value,
                              std::string_view output) {
  new_ops_.insert(kIdentityOp);
  Message message;
  message.add_string(NodeField::Input, names_.of(value));
  message.add_string(NodeField::Output, output);
  message.add_string(NodeField::OpType, kIdentityOp.str());
  into.add_message(tag, std::move(message));
}

void NodeWriter::add_constant(Message& into, std::uint32_t tag, NodeId initializer) {
  new_ops_.insert(kConstantOp);
  Message message;
  message.add_string(NodeField::Output, names_.of(graph_.output(initializer)));
  message.add_string(NodeField::OpType, kConstantOp.str());
  for (const Attribute& attribute : graph_.attributes(initializer)) {
    message.add_message(NodeField::Attribute,
                        attributes_.encode(kConstantOp, {kValueAttribute, attribute.value}));
  }
  into.add_message(tag, std::move(message));
}

std::map<std::string_view, Symbol> NodeWriter::take_new_ops() {
  std::map<std::string_view, Symbol> ops;
  for (const Symbol op : new_ops_) ops.emplace(op.str(), op);
  new_ops_.clear();
  return ops;
}

bool NodeWriter::is_untouched(NodeId node) const {
  const GraphInternals internals(graph_);
  if (internals.is_new(node) || internals.is_rewired(node) || internals.is_edited(node) ||
      holds_subgraphs(graph_, node)) {
    return false;
  }
  const auto reads_renamed = [&](UseId use) {
    return graph_.value(use) && names_.is_renamed(graph_.value(use));
  };
  const auto needs_new_name = [&](ValueId value) {
    return names_.is_renamed(value) || (graph_.name(value).empty() && !graph_.uses(value).empty());
  };
  return std::ranges::none_of(graph_.operands(node), reads_renamed) &&
         std::ranges::none_of(graph_.outputs(node), needs_new_name);
}

void NodeWriter::add_edges(Message& message, NodeId node, StandIns stand_ins) {
  for (const UseId use : graph_.operands(node)) {
    if (const std::size_t i = graph_.position(use); i < stand_ins.size() && !stand_ins[i].empty()) {
      message.add_string(NodeField::Input, stand_ins[i]);
      continue;
    }
    const ValueId value = graph_.value(use);
    message.add_string(NodeField::Input, value ? names_.of(value) : "");
  }
  // An output that the source omits stays omitted unless it has come to be used.
  std::size_t position = 0;
  for (const Field& field : Fields(GraphInternals(graph_).source(node))) {
    if (field.tag() != NodeField::Output) continue;
    const ValueId value = graph_.output(node, position++);
    const bool is_omitted = field.bytes().empty() && graph_.uses(value).empty();
    message.add_string(NodeField::Output, is_omitted ? "" : names_.of(value));
  }
  for (; position < graph_.outputs(node).size(); ++position) {
    message.add_string(NodeField::Output, names_.of(graph_.output(node, position)));
  }
}

void NodeWriter::add_source_fields(Message& message, NodeId node, bool with_attributes) {
  for (const Field& field : Fields(GraphInternals(graph_).source(node))) {
    switch (field.tag()) {
      case NodeField::Input:
      case NodeField::Output:
      case NodeField::Name: break;
      case NodeField::Attribute:
        if (with_attributes) tensors_.copy_field(message, Holder::Node, field);
        break;
      case NodeField::DeviceConfiguration:
        message.add_message(field.tag(), renamed_sharding(node, field.bytes()));
        break;
      default: message.add_field(field);
    }
  }
}

void NodeWriter::add_op_and_provenance(Message& message, NodeId node) {
  const OpName op = OpName::of(graph_.op(node));
  message.add_string(NodeField::OpType, op.type);
  if (!op.domain.empty()) message.add_string(NodeField::Domain, op.domain);
  if (!op.overload.empty()) message.add_string(NodeField::Overload, op.overload);

  const GraphInternals internals(graph_);
  const NodeId origin = internals.origin(node);
  if (!origin || graph_.is_hidden(origin)) return;
  for (const Field& field : Fields(internals.source(origin))) {
    if (field.tag() == NodeField::DocString || field.tag() == NodeField::Metadata) {
      message.add_field(field);
    }
  }
}

Message NodeWriter::renamed_sharding(NodeId node, std::string_view configuration) {
  Message message;
  for (const Field& field : Fields(configuration)) {
    const ValueId value =
        field.tag() == DeviceConfigurationField::Sharding
            ? value_in_place_of(graph_, node, find_bytes(field.bytes(), ShardingField::TensorName))
            : ValueId();
    if (value) {
      message.add_message(field.tag(),
                          with_string(field.bytes(), ShardingField::TensorName, names_.of(value)));
    } else {
      message.add_field(field);
    }
  }
  return message;
}

}  // namespace regraft::onnx
