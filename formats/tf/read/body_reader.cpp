#include "formats/tf/read/body_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/support/source.h"
#include "formats/tf/inference/partial_types.h"
#include "formats/tf/proto/attributes.h"
#include "formats/tf/signature.h"
#include "regraft/characters.h"
#include "regraft/limits.h"

namespace regraft::tf {
namespace {

std::uint32_t parse_index(std::string_view text) {
  const std::int32_t index = parse_whole<std::int32_t>(text).value_or(-1);
  if (index < 0) throw Error(fmt::format("'{}' is not an output's index", text));
  return index;
}

}  // namespace

BodyReader::BodyReader(Graph& graph, Model& model, Body& body, const Library& library)
    : graph_(graph),
      editor_(graph),
      model_(model),
      body_(body),
      library_(library),
      messages_(find_all_bytes(
          body.bytes, body.is_function ? Tag{function_def::kNode} : Tag{graph_def::kNode})),
      first_id_(graph.node_limit()) {}

void BodyReader::read_graph(const Wrapper& wrapper, std::span<const std::string> keep) {
  names_ = NameIndex(messages_.size());
  nodes_.reserve(messages_.size());
  for (const std::string_view message : messages_) scan_node(message);
  resolve_inputs();
  add_nodes();

  for (const std::string_view tensor : wrapper.mentioned) {
    if (Scanned* const node = find_mentioned(tensor)) node->is_required = true;
  }
  for (const std::string_view name : wrapper.constants) {
    if (Scanned* const node = find_mentioned(name)) node->is_saved_constant = true;
  }
  // These are outputs just as the unused nodes are, so a rule may still erase one.
  for (const std::string_view tensor : keep) {
    if (Scanned* const node = find_mentioned(tensor)) node->is_used = false;
  }
  for (const std::string_view tensor : wrapper.fed) {
    if (const Scanned* const node = find_mentioned(tensor))
      model_.fed.insert(id(node - nodes_.data()));
  }

  std::vector<ValueId> results;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i].is_used && !nodes_[i].is_required) continue;
    body_.fetches.push_back({.node = id(i),
                             .first_result = results.size(),
                             .required = nodes_[i].is_required,
                             .is_constant = nodes_[i].is_saved_constant});
    for (const ValueId output : graph_.outputs(id(i))) results.push_back(output);
  }
  const NodeId result = editor_.set_results(body_.region, results, true);
  for (Fetch& fetch : body_.fetches) {
    fetch.is_effect = graph_.outputs(fetch.node).empty();
    if (fetch.is_effect) editor_.add_control(fetch.node, result);
  }
  editor_.sort(body_.region);
}

void BodyReader::read_function(const Wrapper& wrapper) {
  const OpInfo signature = decode_op_def(graph_, find_bytes(body_.bytes, function_def::kSignature));
  names_ = NameIndex(signature.operands.size() + messages_.size());
  for (const Port& argument : signature.operands) {
    add_scanned({.init = {.op = Symbol("_Arg"), .name = argument.name.str(), .hidden = true}});
  }
  for (const std::string_view message : messages_) scan_node(message);
  resolve_inputs();

  std::unordered_map<std::string_view, std::string_view> returned;
  for (const std::string_view bytes : find_all_bytes(body_.bytes, function_def::kRet)) {
    const MapEntry entry(bytes);
    returned[entry.key] = entry.value;
  }
  const std::size_t first_result = inputs_.size();
  for (const Port& output : signature.outputs) {
    const std::size_t before = inputs_.size();
    const auto text = returned.find(output.name.str());
    if (text != returned.end()) resolve_result(output, text->second);
    if (inputs_.size() != before + 1 || inputs_.back().slot == kControl) {
      throw Error(fmt::format("`ret` must give one tensor for the output '{}'", output.name.str()));
    }
  }
  add_nodes();
  declare_arguments(signature);

  std::vector<ValueId> results(signature.outputs.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = value(inputs_[first_result + i]);
  const NodeId result = editor_.set_results(body_.region, results);
  const auto require = [&](std::uint32_t index) {
    if (nodes_[index].init.hidden || std::exchange(nodes_[index].is_required, true)) return;
    editor_.add_control(id(index), result);
    body_.fetches.push_back({.node = id(index), .is_effect = true, .required = true});
  };
  for (const std::string_view entry : find_all_bytes(body_.bytes, function_def::kControlRet)) {
    require(find_node(MapEntry(entry).value));
  }
  if (const auto found = wrapper.captured.find(signature.name.str());
      found != wrapper.captured.end()) {
    for (const std::string_view tensor : found->second) {
      if (const auto index = names_.find(node_name_in(tensor))) require(*index);
    }
  }
  editor_.sort(body_.region);
}

void BodyReader::scan_node(std::string_view message) {
  Scanned node{.init = {.source = message},
               .first_input = static_cast<std::uint32_t>(input_texts_.size())};
  // Neighbours are mostly on one device, and comparing is cheaper than interning.
  const Symbol likely_device = nodes_.empty() ? Symbol() : nodes_.back().init.device;
  for (const Field& field : Fields(message)) {
    if (field.is(node_def::kName)) node.init.name = field.bytes();
    if (field.is(node_def::kOp)) node.init.op = Symbol(field.bytes());
    if (field.is(node_def::kInput)) input_texts_.push_back(field.bytes());
    if (field.is(node_def::kDevice)) {
      node.init.device =
          field.bytes() == likely_device.str() ? likely_device : Symbol(field.bytes());
    }
  }
  if (node.init.name.empty()) throw Error(fmt::format("node {} has no name", nodes_.size()));
  if (node.init.op.empty()) throw Error(fmt::format("node '{}' has no op", node.init.name));
  node.input_count = input_texts_.size() - node.first_input;
  try {
    count_outputs(node);
  } catch (const Error& error) {
    throw Error(fmt::format("node '{}': {}", node.init.name, error.what()));
  }
  add_scanned(node);
}

void BodyReader::add_scanned(const Scanned& node) {
  if (!names_.insert(node.init.name)) {
    throw Error(fmt::format("two nodes are named '{}'", node.init.name));
  }
  nodes_.push_back(node);
}

void BodyReader::count_outputs(Scanned& node) {
  const OpInfo* const signature = model_.signature(graph_, node.init.op);
  if (signature == nullptr) return;
  const AttributeLookup lookup = [&](Symbol name) {
    return decode_attribute(graph_, node.init.source, name.str());
  };
  node.first_port = port_ends_.size();
  std::size_t count = 0;
  for (const Port& port : signature->outputs) {
    const std::optional<std::size_t> length = port_length(*signature, port, lookup);
    if (!length) return;
    port_ends_.push_back(count += *length);
  }
  node.signature = signature;
  node.init.output_count = 0;
  add_outputs(node, count);
}

void BodyReader::add_outputs(Scanned& node, std::size_t count) {
  // A few bytes can claim any number of outputs.
  const std::size_t most = limits::kListSize + model_.bytes.size();
  output_total_ += count;
  if (graph_.value_limit() + output_total_ > most) {
    throw Error(fmt::format("the nodes have more outputs than the limit of {}", most));
  }
  node.init.output_count += count;
}

void BodyReader::resolve_inputs() {
  inputs_.reserve(input_texts_.size());
  for (Scanned& node : nodes_) {
    const auto texts = std::span(input_texts_).subspan(node.first_input, node.input_count);
    node.first_input = inputs_.size();
    for (const std::string_view text : texts) {
      try {
        resolve(text);
      } catch (const Error& error) {
        throw Error(fmt::format("input '{}' of node '{}': {}", text, node.init.name, error.what()));
      }
    }
    node.input_count = inputs_.size() - node.first_input;
    node.init.operand_count = std::count_if(inputs_.begin() + node.first_input, inputs_.end(),
                                            [](Input input) { return input.slot != kControl; });
  }
}

void BodyReader::resolve(std::string_view text) {
  const bool is_control = text.starts_with('^');
  const std::size_t colon = is_control ? text.size() : std::min(text.find(':'), text.size());
  const std::uint32_t node = find_node(text.substr(is_control ? 1 : 0, colon));
  const bool is_bare = colon == text.size();
  nodes_[node].is_used = true;
  if (is_control) {
    inputs_.push_back({node, kControl});
  } else if (!body_.is_function) {
    resolve_index(node, is_bare ? "0" : text.substr(colon + 1));
  } else if (nodes_[node].init.hidden && is_bare) {
    inputs_.push_back({node, 0});
  } else if (nodes_[node].signature != nullptr) {
    resolve_port(node, is_bare ? "" : text.substr(colon + 1));
  } else {
    resolve_unexplained(node, text);
  }
}

void BodyReader::resolve_result(const Port& output, std::string_view text) {
  const std::size_t colon = text.find(':');
  if (!output.variadic || colon == std::string_view::npos) return resolve(text);
  // A result that is a list counts as one value.
  resolve_unexplained(find_node(text.substr(0, colon)), text);
}

void BodyReader::resolve_index(std::uint32_t node, std::string_view index) {
  Scanned& source = nodes_[node];
  const std::uint32_t slot = parse_index(index);
  if (slot >= source.init.output_count) {
    if (source.signature != nullptr) {
      throw Error(fmt::format("'{}' is a {} with {} outputs", source.init.name,
                              source.init.op.str(), source.init.output_count));
    }
    add_outputs(source, slot + 1 - source.init.output_count);
  }
  inputs_.push_back({node, slot});
}

void BodyReader::resolve_port(std::uint32_t node, std::string_view port_and_index) {
  const Scanned& source = nodes_[node];
  const std::size_t colon = port_and_index.find(':');
  const std::string_view name = port_and_index.substr(0, colon);
  const std::vector<Port>& ports = source.signature->outputs;
  const auto port = std::ranges::find(ports, Symbol(name), &Port::name);
  if (port == ports.end()) {
    throw Error(fmt::format("{} has no output named '{}'", source.init.op.str(), name));
  }
  const std::size_t position = source.first_port + (port - ports.begin());
  const std::uint32_t begin = port == ports.begin() ? 0 : port_ends_[position - 1];
  const std::uint32_t length = port_ends_[position] - begin;
  if (colon == std::string_view::npos) {
    if (inputs_.size() + length > limits::kListSize + body_.bytes.size()) {
      throw Error(fmt::format("the lists expand past the limit of {} inputs", limits::kListSize));
    }
    for (std::uint32_t i = 0; i < length; ++i) inputs_.push_back({node, begin + i});
    return;
  }
  const std::uint32_t index = parse_index(port_and_index.substr(colon + 1));
  if (index >= length) throw Error(fmt::format("'{}' has {} tensors", name, length));
  inputs_.push_back({node, begin + index});
}

void BodyReader::resolve_unexplained(std::uint32_t node, std::string_view text) {
  Scanned& source = nodes_[node];
  const auto [entry, is_new] = unexplained_.try_emplace(text);
  if (is_new) {
    // The first spelling gets the output that such a node is assumed to have.
    if (source.init.hidden || source.signature != nullptr || source.has_unexplained) {
      add_outputs(source, 1);
    }
    source.has_unexplained = true;
    entry->second = {node, static_cast<std::uint32_t>(source.init.output_count - 1)};
  }
  inputs_.push_back(entry->second);
}

std::uint32_t BodyReader::find_node(std::string_view name) const {
  if (const auto node = names_.find(name)) return *node;
  throw Error(fmt::format("there is no node '{}'{}", name, suggest(name, names_.names())));
}

BodyReader::Scanned* BodyReader::find_mentioned(std::string_view tensor) {
  const auto node = names_.find(node_name_in(tensor));
  return node ? &nodes_[*node] : nullptr;
}

void BodyReader::add_nodes() {
  if (!body_.is_function) {
    editor_.reserve(first_id_ + nodes_.size() + 1, graph_.value_limit() + output_total_,
                    inputs_.size());
  }
  for (const Scanned& node : nodes_) editor_.add_node(body_.region, node.init);
  const std::size_t argument_count = nodes_.size() - messages_.size();
  body_.nodes = {first_id_ + argument_count, messages_.size()};

  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const Scanned& node = nodes_[i];
    auto operand = graph_.operands(id(i)).begin();
    for (const Input input : std::span(inputs_).subspan(node.first_input, node.input_count)) {
      if (input.slot == kControl) {
        editor_.add_control(id(input.node), id(i));
      } else {
        editor_.set_operand(*operand++, value(input));
      }
    }
    if (!library_.empty()) add_calls(id(i), node.init);
  }
  for (const auto& [text, input] : unexplained_) {
    model_.output_suffixes[value(input)] = text.substr(nodes_[input.node].init.name.size());
  }
}

void BodyReader::add_calls(NodeId node, const NodeInit& init) {
  const auto add = [&](std::string_view attribute, std::string_view function) {
    const auto found = library_.find(function);
    if (found != library_.end()) editor_.add_call(node, Symbol(attribute), found->second);
  };
  add("op", init.op.str());
  for (const Field& field : Fields(init.source)) {
    if (!field.is(node_def::kAttr)) continue;
    const MapEntry entry(field.bytes());
    for (const std::string_view function : named_functions(entry.value)) add(entry.key, function);
  }
}

void BodyReader::declare_arguments(const OpInfo& signature) {
  constexpr Tag kAttrOfArgAttrs = 1;
  List shapes(signature.operands.size());
  for (const std::string_view entry : find_all_bytes(body_.bytes, function_def::kArgAttr)) {
    const std::uint64_t index = find_integer(entry, MapEntry::kKey);
    const Attributes attributes =
        decode_attributes(graph_, find_bytes(entry, MapEntry::kValue), kAttrOfArgAttrs);
    const Datum* const hint = find(attributes, Symbol("_output_shapes"));
    if (index < shapes.size() && hint != nullptr && hint->is(Datum::Kind::List) &&
        hint->as_list().size() == 1) {
      shapes[index] = hint->as_list().front();
    }
  }
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    editor_.add_parameter(id(i));
    editor_.declare_type(graph_.output(id(i)), tensor_type(signature.operands[i].dtype, shapes[i]));
  }
}

}  // namespace regraft::tf
