#include "formats/onnx/body_writer.h"

#include <algorithm>

#include "engine/graph_internals.h"
#include "formats/onnx/inference/inference.h"

namespace regraft::onnx {
namespace {

/// Adds a `ValueInfoProto` of the input, under `name`.
void add_value_info(Message& message, const Field& field, std::string_view name) {
  if (find_bytes(field.bytes(), ValueInfoField::Name) == name) {
    message.add_field(field);
  } else {
    message.add_message(field.tag(), with_string(field.bytes(), ValueInfoField::Name, name));
  }
}

bool is_output(const Graph& graph, ValueId value) {
  return std::ranges::any_of(graph.uses(value),
                             [&](UseId use) { return graph.is_result(graph.user(use)); });
}

}  // namespace

BodyWriter::BodyWriter(const Graph& graph, const Model& model, TensorWriter& tensors)
    : graph_(graph),
      model_(model),
      tensors_(tensors),
      names_(graph, model),
      nodes_(graph, names_, tensors, [this](RegionId region) { return encode(region); }) {}

Message BodyWriter::encode(RegionId region) {
  Contents contents = encode_contents(region);
  return model_.body(graph_, region).is_function ? encode_function(region, std::move(contents))
                                                 : encode_graph(region, std::move(contents));
}

BodyWriter::Contents BodyWriter::encode_contents(RegionId region) {
  const GraphInternals internals(graph_);
  const std::uint32_t node_tag = model_.body(graph_, region).is_function
                                     ? std::uint32_t{FunctionField::Node}
                                     : GraphField::Node;
  const bool takes_initializers = model_.takes_initializers(graph_, region);
  Contents contents;
  for (const NodeId node : graph_.nodes(region)) {
    model_.input->pass_over(internals.source(node));
    if (!graph_.is_hidden(node)) {
      nodes_.add(contents.nodes, node_tag, node);
      if (internals.is_new(node)) add_declared_types(contents, node);
      if (!stale_.empty() || internals.is_edited(node)) note_stale_types(node);
    } else if (graph_.op(node) != kInitializerOp) {
      if (!internals.source(node).empty()) add_initializer(contents, node);
    } else if (takes_initializers || !internals.is_new(node)) {
      add_initializer(contents, node);
    } else {
      nodes_.add_constant(contents.nodes, node_tag, node);
    }
  }
  name_outputs(contents, region, node_tag);
  return contents;
}

void BodyWriter::add_initializer(Contents& contents, NodeId node) {
  const GraphInternals internals(graph_);
  const ValueId value = graph_.output(node);
  const Field source(internals.source(node));
  const Holder holder =
      source.tag() == GraphField::SparseInitializer ? Holder::SparseTensor : Holder::Tensor;
  if (source.whole().empty()) {
    contents.initializers.add_message(GraphField::Initializer,
                                      tensors_.encode(*graph_.constant(value), names_.of(value)));
  } else if (internals.is_new(node) || names_.is_renamed(value)) {
    contents.initializers.add_message(source.tag(),
                                      tensors_.renamed(holder, source.bytes(), names_.of(value)));
  } else {
    tensors_.copy(contents.initializers, source.tag(), holder, source.bytes());
  }
  if (model_.lists_initializers() && internals.is_new(node)) {
    contents.listed.add_message(GraphField::Input,
                                encode_value_info(names_.of(value), graph_.type(value)));
  }
}

/// What a rule said with `@type` is all that later tools can know of an op without a schema.
void BodyWriter::add_declared_types(Contents& contents, NodeId node) {
  const GraphInternals internals(graph_);
  if (internals.op_info(graph_.op(node)) != nullptr && OpName::of(graph_.op(node)).domain.empty()) {
    return;
  }
  for (const ValueId value : graph_.outputs(node)) {
    if (!internals.has_declared_type(value) || is_output(graph_, value)) continue;
    const Type type = without_other_names(graph_.type(value), model_.input_dims);
    contents.value_infos.add_message(GraphField::ValueInfo,
                                     encode_value_info(names_.of(value), type));
  }
}

void BodyWriter::name_outputs(Contents& contents, RegionId region, std::uint32_t node_tag) {
  const NodeId result = graph_.result(region);
  const std::vector<ValueId>& before = model_.body(graph_, region).results;
  const bool is_main = region == graph_.main_region();
  std::unordered_set<std::string_view> written;
  for (std::size_t i = 0; i < graph_.operands(result).size(); ++i) {
    const ValueId value = graph_.operand(result, i);
    const NodeId producer = graph_.producer(value);
    std::string_view name = names_.of(value);
    if (is_main) {
      name = names_.of_result(i);
    } else if (value != before[i] && (graph_.region(producer) != region ||
                                      graph_.is_parameter(producer) || written.contains(name))) {
      name = names_.fresh(kIdentityOp.str());
    }
    if (written.insert(name).second && name != names_.of(value)) {
      nodes_.add_identity(contents.nodes, node_tag, value, name);
    }
    contents.outputs.push_back(name);
  }
}

/// A replacement keeps a value's type, but a changed attribute may alter all that follows.
void BodyWriter::note_stale_types(NodeId node) {
  const GraphInternals internals(graph_);
  std::vector<ValueId> read;
  for (const UseId use : graph_.operands(node)) read.push_back(graph_.value(use));
  internals.append_captures(node, read);
  for (const Call& call : graph_.calls(node)) {
    for (const UseId use : graph_.operands(graph_.result(call.region))) {
      read.push_back(graph_.value(use));
    }
  }
  const bool reads_stale =
      std::ranges::any_of(read, [&](ValueId value) { return stale_.contains(value); });
  if (!reads_stale && !internals.is_edited(node)) return;
  const std::vector<Type> types = reads_stale ? std::vector<Type>() : infer_types(graph_, node);
  for (std::size_t i = 0; i < graph_.outputs(node).size(); ++i) {
    const ValueId value = graph_.output(node, i);
    const bool is_confirmed =
        i < types.size() && types[i].has_rank() && types[i] == model_.stated_type(value).type;
    if (!is_confirmed) stale_.insert(value);
  }
}

Message BodyWriter::encode_graph(RegionId region, Contents contents) {
  const Body& body = model_.body(graph_, region);
  Message message = std::move(contents.nodes);
  message.append(std::move(contents.initializers));
  std::size_t input = 0;
  std::size_t parameter = 0;
  std::size_t output = 0;
  std::size_t described = 0;
  for (const Field& field : Fields(body.source)) {
    model_.input->pass_over(field.whole());
    switch (field.tag()) {
      case GraphField::Node:
      case GraphField::Initializer:
      case GraphField::SparseInitializer: break;
      case GraphField::Input:
        if (const ValueId value = input_value(region, input++, parameter)) {
          add_value_info(message, field, names_.of(value));
        }
        break;
      case GraphField::Output: add_value_info(message, field, contents.outputs[output++]); break;
      case GraphField::ValueInfo:
        if (is_described_still(region, body.described[described++])) message.add_field(field);
        break;
      default: message.add_field(field);
    }
  }
  if (model_.is_blank && region == graph_.main_region()) add_blank_interface(message, contents);
  message.append(std::move(contents.listed));
  message.append(std::move(contents.value_infos));
  return message;
}

Message BodyWriter::encode_function(RegionId region, Contents contents) {
  const Body& body = model_.body(graph_, region);
  Message message;
  std::size_t output = 0;
  std::size_t described = 0;
  for (const Field& field : Fields(body.source)) {
    switch (field.tag()) {
      case FunctionField::Node: break;
      case FunctionField::Output:
        message.add_string(field.tag(), contents.outputs[output++]);
        break;
      case FunctionField::ValueInfo:
        if (is_described_still(region, body.described[described++])) message.add_field(field);
        break;
      default: tensors_.copy_field(message, Holder::Function, field);
    }
  }
  message.append(std::move(contents.nodes));
  return message;
}

void BodyWriter::add_blank_interface(Message& message, const Contents& contents) {
  DimNames input_dims;
  for (const NodeId parameter : graph_.parameters(graph_.main_region())) {
    const ValueId value = graph_.output(parameter);
    for (const Dim dim : graph_.type(value).dims()) {
      if (dim.is_named()) input_dims.insert(dim.name());
    }
    message.add_message(GraphField::Input, encode_value_info(names_.of(value), graph_.type(value)));
  }
  for (std::size_t i = 0; i < contents.outputs.size(); ++i) {
    const Type type = graph_.type(graph_.operand(graph_.result(graph_.main_region()), i));
    message.add_message(
        GraphField::Output,
        encode_value_info(contents.outputs[i], without_other_names(type, input_dims)));
  }
}

ValueId BodyWriter::input_value(RegionId region, std::size_t entry,
                                std::size_t& next_parameter) const {
  const ValueId original = model_.body(graph_, region).inputs[entry];
  const NodeId node = graph_.producer(original);
  if (graph_.region(node) == region) return graph_.is_live(node) ? original : ValueId();
  // This region is a copy, with parameters of its own, and its initializers are Constant nodes.
  if (graph_.op(node) != kInputOp) return {};
  return graph_.output(graph_.parameters(region)[next_parameter++]);
}

bool BodyWriter::is_described_still(RegionId region, ValueId value) const {
  return value && GraphInternals(graph_).origin(region) == region &&
         graph_.is_live(graph_.producer(value)) && !names_.is_renamed(value) &&
         !stale_.contains(value);
}

}  // namespace regraft::onnx
