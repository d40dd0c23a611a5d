#include "formats/onnx/write/body_writer.h"

#include <algorithm>
#include <unordered_set>

#include "engine/graph/graph_internals.h"

namespace regraft::onnx {
namespace {

bool is_output(const Graph& graph, ValueId value) {
  return std::ranges::any_of(graph.uses(value),
                             [&](UseId use) { return graph.is_result(graph.user(use)); });
}

}  // namespace

BodyWriter::BodyWriter(const Graph& graph, const Model& model, TensorWriter& tensors)
    : graph_(graph),
      model_(model),
      tensors_(tensors),
      survey_(graph, model),
      claims_(model, survey_),
      veils_(graph, model),
      names_(graph, model),
      nodes_(graph, names_, tensors, [this](RegionId region) { return encode(region); }) {}

Message BodyWriter::encode(RegionId region) {
  if (!graph_.owner(region)) survey_.cover(region);
  if (region == graph_.main_region()) set_outputs_apart();
  Contents contents = encode_contents(region);
  if (!GraphInternals(graph_).origin(region)) return encode_new(region, std::move(contents));
  return model_.body(graph_, region).is_function ? encode_function(region, std::move(contents))
                                                 : encode_graph(region, std::move(contents));
}

/// What an output states reaches the nodes that read it, unless an Identity stands between them.
void BodyWriter::set_outputs_apart() {
  const Body& main = model_.body(graph_, graph_.main_region());
  for (std::size_t i = 0; i < main.stated_results.size(); ++i) {
    const ValueId value = graph_.operand(graph_.result(graph_.main_region()), i);
    if (states_too_much(model_, main, i, survey_.of(value)) && is_read(graph_, value) &&
        !survey_.is_beyond_inference(value) && !graph_.is_parameter(graph_.producer(value))) {
      names_.set_apart(value);
    }
  }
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
      std::vector<std::string_view> veiled;
      if (const auto positions = veils_.operands_to_hide(node); !positions.empty()) {
        veiled = add_veils(contents.nodes, node_tag, survey_, node, positions, names_, tensors_);
      }
      nodes_.add(contents.nodes, node_tag, node, veiled);
      if (internals.is_new(node)) add_declared_types(contents, node);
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

/// What a rule said with `@type`, or the file of the node that this is a copy of, is all that later
/// tools can know of an op without a schema.
void BodyWriter::add_declared_types(Contents& contents, NodeId node) {
  if (graph_.op_info(graph_.op(node)) != nullptr && OpName::of(graph_.op(node)).domain.empty()) {
    return;
  }
  for (const ValueId value : graph_.outputs(node)) {
    const bool is_stated =
        graph_.has_declared_type(value) || !model_.stated_elements(graph_, value).is_unknown();
    if (!is_stated || is_output(graph_, value)) continue;
    const Type type = without_other_names(survey_.of(value), model_.input_dims);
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
    } else if ((i >= before.size() || value != before[i]) &&
               (graph_.region(producer) != region || graph_.is_parameter(producer) ||
                written.contains(name))) {
      name = names_.fresh(kIdentityOp.str());
    }
    if (written.insert(name).second && name != names_.of(value)) {
      nodes_.add_identity(contents.nodes, node_tag, value, name);
    }
    contents.outputs.push_back(name);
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
        if (const ValueId value = input_value(region, input, parameter)) {
          add_input(message, field, region, input, value);
        }
        ++input;
        break;
      case GraphField::Output:
        claims_.add(message, field, body.stated_results[output], contents.outputs[output],
                    graph_.operand(graph_.result(region), output), output_role(region, output));
        ++output;
        break;
      case GraphField::ValueInfo:
        add_description(message, field, region, body.descriptions[described++]);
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
      case FunctionField::OpsetImport:
        if (model_.is_upgraded) {
          add_current_import(message, field, body.opsets);
        } else {
          message.add_field(field);
        }
        break;
      case FunctionField::Output:
        message.add_string(field.tag(), contents.outputs[output++]);
        break;
      case FunctionField::ValueInfo:
        add_description(message, field, region, body.descriptions[described++]);
        break;
      default: tensors_.copy_field(message, Holder::Function, field);
    }
  }
  message.append(std::move(contents.nodes));
  return message;
}

Message BodyWriter::encode_new(RegionId region, Contents contents) {
  const OpName name = OpName::of(Symbol(graph_.name(region)));
  Message message = std::move(contents.nodes);
  if (!graph_.owner(region)) {
    message.add_string(FunctionField::Name, name.type);
    message.add_string(FunctionField::Domain, name.domain);
    for (const NodeId parameter : graph_.parameters(region)) {
      message.add_string(FunctionField::Input, names_.of(graph_.output(parameter)));
    }
    for (const std::string_view output : contents.outputs) {
      message.add_string(FunctionField::Output, output);
    }
    return message;
  }
  const auto describe = [&](std::uint32_t tag, std::string_view text, Type type) {
    message.add_message(tag, encode_value_info(text, without_other_names(type, model_.input_dims)));
  };
  message.add_string(GraphField::Name, name.type);
  message.append(std::move(contents.initializers));
  for (const NodeId parameter : graph_.parameters(region)) {
    const ValueId value = graph_.output(parameter);
    describe(GraphField::Input, names_.of(value), graph_.type(value));
  }
  for (std::size_t i = 0; i < contents.outputs.size(); ++i) {
    describe(GraphField::Output, contents.outputs[i],
             survey_.of(graph_.operand(graph_.result(region), i)));
  }
  message.append(std::move(contents.value_infos));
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
  // From IR version 4 on, listing a constant would let the caller override it.
  if (graph_.op(node) != kInputOp && !model_.lists_initializers()) return {};
  if (graph_.region(node) == region) return graph_.is_live(node) ? original : ValueId();
  // This region is a copy, with parameters of its own, and its initializers are Constant nodes.
  if (graph_.op(node) != kInputOp) return {};
  return graph_.output(graph_.parameters(region)[next_parameter++]);
}

void BodyWriter::add_input(Message& message, const Field& field, RegionId region,
                           std::size_t position, ValueId value) {
  const NodeId owner = graph_.owner(region);
  const bool is_loop = owner && graph_.op(owner) == kLoopOp;
  // A runtime makes a Loop's counter and condition as they are stated.
  if (!owner || (is_loop && position < kLoopControls)) {
    return add_value_info(message, field, names_.of(value));
  }
  claims_.add(message, field, model_.stated_input(graph_, region, position), names_.of(value),
              value, is_loop ? Claims::Role::Hint : Claims::Role::Interface);
}

// onnxruntime shapes the results of a Scan, and those that a Loop stacks, by the body's outputs.
Claims::Role BodyWriter::output_role(RegionId region, std::size_t position) {
  if (const NodeId owner = graph_.owner(region)) {
    const bool is_state =
        graph_.op(owner) == kLoopOp && position > 0 && position + 1 < graph_.operands(owner).size();
    return is_state || graph_.op(owner) == kIfOp ? Claims::Role::Hint : Claims::Role::Interface;
  }
  // An output that nodes have come to read loses the names that it shares with unrelated dims.
  const ValueId value = graph_.operand(graph_.result(region), position);
  const bool is_newly_read = !model_.body(graph_, region).is_result_read[position] &&
                             is_read(graph_, value) &&
                             names_.of(value) == names_.of_result(position);
  return is_newly_read ? Claims::Role::Hint : Claims::Role::Interface;
}

void BodyWriter::add_description(Message& message, const Field& field, RegionId region,
                                 Description description) {
  const auto [value, stated] = description;
  if (!value || GraphInternals(graph_).origin(region) != region) return;
  const NodeId node = graph_.producer(value);
  if (!graph_.is_live(node) || names_.is_renamed(value)) return;
  if (stated == survey_.of(value)) return message.add_field(field);
  // Of other ops, a runtime may need at least the element type.
  if (claims_.is_false(stated, value) && OpName::of(graph_.op(node)).domain.empty()) return;
  claims_.add(message, field, stated, find_bytes(field.bytes(), ValueInfoField::Name), value,
              Claims::Role::Hint);
}

}  // namespace regraft::onnx
