#include "formats/onnx/interface/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "engine/graph/graph_editor.h"
#include "engine/support/source.h"
#include "formats/onnx/stated_types.h"
#include "regraft/error.h"

namespace regraft::onnx {

Signature::Signature(Graph& graph, Model& model, std::span<const std::string> keep)
    : graph_(graph), model_(model) {
  for (const NodeId node : graph.nodes(graph.main_region())) {
    for (const ValueId value : graph.outputs(node)) values_[graph.name(value)] = value;
  }
  values_.erase("");

  const Body& body = model.body(graph, graph.main_region());
  auto description = body.descriptions.begin();
  for (const Field& field : Fields(body.source)) {
    model.input->pass_over(field.whole());
    if (field.tag() == GraphField::Input) {
      const ValueId value = body.inputs[inputs.size() + listed.size()];
      const Entry entry{value, decode_type(ValueInfo::parse(field.bytes()).type), field.bytes()};
      (graph.is_parameter(graph.producer(value)) ? inputs : listed).push_back(entry);
    } else if (field.tag() == GraphField::Output) {
      const std::size_t i = outputs.size();
      outputs.push_back({body.results[i], body.stated_results[i], field.bytes()});
    } else if (field.tag() == GraphField::ValueInfo) {
      const auto [value, type] = *description++;
      if (value) descriptions.push_back({value, type, field.bytes()});
    } else if (field.tag() == GraphField::Quantization) {
      annotations.push_back(read_annotation(field.bytes()));
    }
  }

  std::unordered_set<ValueId> annotated;
  for (const Annotation& annotation : annotations) {
    annotated.insert(annotation.values.begin(), annotation.values.end());
  }
  for (const ValueId value : std::span(body.results).subspan(outputs.size())) {
    if (!annotated.contains(value)) kept.push_back(value);
  }
  for (const std::string& name : keep) {
    if (const ValueId value = find(name)) kept.push_back(value);
  }
}

Signature::Annotation Signature::read_annotation(std::string_view source) const {
  Annotation annotation{source, {find(find_bytes(source, QuantizationField::TensorName))}};
  for (const Field& part : Fields(source)) {
    if (part.tag() != QuantizationField::Parameter) continue;
    annotation.values.push_back(find(MapEntry(part.bytes()).value));
  }
  return annotation;
}

ValueId Signature::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? ValueId() : found->second;
}

ValueId Signature::value_named(std::string_view name) const {
  if (const ValueId value = find(name)) return value;
  std::vector<std::string_view> names;
  for (const RegionId region : graph_.regions()) {
    const bool is_main = region == graph_.main_region();
    for (const NodeId node : graph_.nodes(region)) {
      if (is_main && !name.empty() && graph_.name(node) == name && graph_.output(node)) {
        throw Error(fmt::format("'{}' is a node and no value; did you mean its output '{}'?", name,
                                graph_.name(graph_.output(node))));
      }
      for (const ValueId value : graph_.outputs(node)) {
        if (is_main) {
          names.push_back(graph_.name(value));
        } else if (graph_.name(value) == name) {
          throw Error(fmt::format("'{}' lies in the {} '{}', and not in the main graph", name,
                                  graph_.owner(region) ? "subgraph" : "function",
                                  graph_.name(region)));
        }
      }
    }
  }
  throw Error(fmt::format("no value is named '{}'{}", name, suggest(name, names)));
}

void Signature::substitute(ValueId value, ValueId heir) {
  values_[graph_.name(value)] = heir;
  for (Entry& output : outputs) {
    if (output.value == value) output.value = heir;
  }
  for (Annotation& annotation : annotations) std::ranges::replace(annotation.values, value, heir);
  std::ranges::replace(kept, value, heir);
}

void Signature::retype() {
  std::vector<ValueId> values;
  std::vector<std::string> types;
  for (const Entry& input : inputs) {
    values.push_back(input.value);
    types.push_back(encode_type(input.type).str());
    if (input.value.index() < model_.stated_types.size()) {
      model_.stated_types[input.value.index()] = {};
    }
  }
  std::vector<ValueInfo> infos;
  infos.reserve(types.size());
  for (const std::string& type : types) infos.push_back({.type = type});
  model_.input_dims.clear();
  model_.memory() = {};
  StatedTypes(model_).state_model_inputs(values, infos);
  GraphEditor editor(graph_);
  for (std::size_t i = 0; i < graph_.value_limit(); ++i) editor.forget_declared_type(ValueId(i));
}

Message Signature::encode(const Entry& entry) const {
  const std::string_view name = graph_.name(entry.value);
  if (!entry.source.empty() && decode_type(ValueInfo::parse(entry.source).type) == entry.type) {
    return with_string(entry.source, ValueInfoField::Name, name);
  }
  Message info = encode_value_info(name, entry.type);
  for (const Field& part : Fields(entry.source)) {
    if (part.tag() != ValueInfoField::Name && part.tag() != ValueInfoField::Type) {
      info.add_field(part);
    }
  }
  return info;
}

Message Signature::encode(const Annotation& annotation) const {
  Message message;
  auto parameter = annotation.values.begin();
  for (const Field& part : Fields(annotation.source)) {
    if (part.tag() == QuantizationField::TensorName && annotation.values.front()) {
      message.add_string(part.tag(), graph_.name(annotation.values.front()));
    } else if (part.tag() == QuantizationField::Parameter && *++parameter) {
      message.add_message(part.tag(),
                          with_string(part.bytes(), MapEntry::kValue, graph_.name(*parameter)));
    } else {
      message.add_field(part);
    }
  }
  return message;
}

// The writer takes nodes and initializers from the graph, so this has none.
Message Signature::encode_graph() const {
  Message message;
  for (const Field& field : Fields(model_.body(graph_, graph_.main_region()).source)) {
    model_.input->pass_over(field.whole());
    switch (field.tag()) {
      case GraphField::Node:
      case GraphField::Initializer:
      case GraphField::SparseInitializer:
      case GraphField::Input:
      case GraphField::Output:
      case GraphField::ValueInfo:
      case GraphField::Quantization: break;
      default: message.add_field(field);
    }
  }
  const auto add = [&](std::uint32_t tag, const auto& parts) {
    for (const auto& part : parts) message.add_message(tag, encode(part));
  };
  add(GraphField::Input, inputs);
  add(GraphField::Input, listed);
  add(GraphField::Output, outputs);
  add(GraphField::ValueInfo, descriptions);
  add(GraphField::Quantization, annotations);
  return message;
}

void Signature::commit_results(Body& body) {
  body.results.clear();
  body.stated_results.clear();
  for (const Entry& output : outputs) {
    body.results.push_back(output.value);
    body.stated_results.push_back(output.type);
  }
  std::unordered_set<ValueId> present(body.results.begin(), body.results.end());
  const auto add = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) {
      if (value && present.insert(value).second) body.results.push_back(value);
    }
  };
  add(kept);
  for (const Annotation& annotation : annotations) add(annotation.values);

  GraphEditor editor(graph_);
  const NodeId former = graph_.result(graph_.main_region());
  for (const UseId use : graph_.operands(former)) editor.set_operand(use, {});
  editor.set_live(former, false);
  editor.set_results(graph_.main_region(), body.results);
  body.is_result_read.clear();
  for (const ValueId result : body.results) body.is_result_read.push_back(is_read(graph_, result));
}

void Signature::commit() {
  GraphEditor editor(graph_);
  const std::string_view source = editor.store(encode_graph().str());
  Body& body = model_.bodies[graph_.main_region().index()];
  body.source = source;
  body.inputs.clear();
  for (const Entry& input : inputs) body.inputs.push_back(input.value);
  for (const Entry& constant : listed) body.inputs.push_back(constant.value);
  body.descriptions.clear();
  for (const Entry& entry : descriptions) body.descriptions.push_back({entry.value, entry.type});
  commit_results(body);
  editor.mark_changed(graph_.main_region());
  editor.advance_revision();
}

}  // namespace regraft::onnx
