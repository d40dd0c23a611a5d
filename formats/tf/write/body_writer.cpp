#include "formats/tf/write/body_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/tf/proto/attributes.h"
#include "formats/tf/signature.h"

namespace regraft::tf {
namespace {

constexpr std::string_view kColocations = "_class";
constexpr std::string_view kColocationPrefix = "loc:@";

/// The position among the file's nodes before which a new node goes.
std::size_t place_of(const Graph& graph, const Body& body, NodeId node) {
  const NodeId origin = GraphInternals(graph).origin(node);
  const std::size_t first = body.nodes[0].index();
  if (!origin || origin.index() < first) return body.nodes.size();
  // A root that stays comes first, since new nodes may read it.
  const bool follows = graph.is_live(origin) && graph.region(origin) == graph.region(node) &&
                       graph.precedes(origin, node);
  return std::min(origin.index() - first + (follows ? 1 : 0), body.nodes.size());
}

std::vector<NodeId> find_new_nodes(const Graph& graph, const Body& body) {
  std::vector<NodeId> nodes;
  for (const NodeId node : graph.nodes(body.region)) {
    if (GraphInternals(graph).is_new(node) && !graph.is_hidden(node)) nodes.push_back(node);
  }
  std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return place_of(graph, body, node); });
  return nodes;
}

}  // namespace

BodyWriter::BodyWriter(const Graph& graph, const Body& body)
    : graph_(graph),
      internals_(graph),
      model_(model_of(graph)),
      body_(body),
      node_field_(body.is_function ? Tag{function_def::kNode} : Tag{graph_def::kNode}),
      new_nodes_(find_new_nodes(graph, body)),
      naming_(graph, body, new_nodes_) {
  for (const NodeId node : naming_.renamed()) {
    reads_renamed_.insert(node);
    for (const ControlId edge : graph.control_uses(node)) reads_renamed_.insert(graph.target(edge));
    for (const ValueId value : graph.outputs(node)) {
      for (const UseId use : graph.uses(value)) reads_renamed_.insert(graph.user(use));
    }
  }
}

void BodyWriter::write_next(const Field& field, Message& message) {
  for (; next_new_ < new_nodes_.size(); ++next_new_) {
    if (place_of(graph_, body_, new_nodes_[next_new_]) != next_old_) break;
    write_new(new_nodes_[next_new_], message);
  }
  const NodeId node = body_.nodes[next_old_++];
  if (graph_.is_live(node)) write_old(node, field, message);
}

void BodyWriter::write_remaining(Message& message) {
  for (const NodeId node : std::span(new_nodes_).subspan(next_new_)) write_new(node, message);
  for (const Alias& alias : naming_.aliases()) write_alias(alias, message);
}

void BodyWriter::write_old(NodeId node, const Field& field, Message& message) {
  const bool is_edited = internals_.is_edited(node) || is_colocated(node);
  if (!is_edited && !internals_.is_rewired(node) && !reads_renamed_.contains(node)) {
    return message.add_field(field);
  }
  node_.add_string(node_def::kName, naming_.of(node));
  node_.add_string(node_def::kOp, graph_.op(node).str());
  write_inputs(node, find_all_bytes(field.bytes(), node_def::kInput));
  if (!graph_.device(node).empty()) node_.add_string(node_def::kDevice, graph_.device(node).str());
  if (is_edited) write_attributes(graph_.op(node), graph_.attributes(node));
  const Tag last_written = is_edited ? node_def::kAttr : node_def::kDevice;
  for (const Field& rest : Fields(field.bytes())) {
    if (rest.tag() > last_written || rest.wire() != Wire::Delimited) node_.add_field(rest);
  }
  message.add_message(node_field_, std::exchange(node_, {}));
}

void BodyWriter::write_new(NodeId node, Message& message) {
  node_.add_string(node_def::kName, naming_.of(node));
  node_.add_string(node_def::kOp, graph_.op(node).str());
  write_inputs(node, {});
  if (!graph_.device(node).empty()) node_.add_string(node_def::kDevice, graph_.device(node).str());
  write_attributes(graph_.op(node), graph_.attributes(node));
  if (const NodeId origin = internals_.origin(node)) {
    const std::string_view info = find_bytes(internals_.source(origin), node_def::kDebugInfo);
    if (!info.empty()) node_.add_string(node_def::kDebugInfo, info);
  }
  message.add_message(node_field_, std::exchange(node_, {}));
}

void BodyWriter::write_alias(const Alias& alias, Message& message) {
  const std::size_t count = alias.values.size();
  const Symbol op(count == 0 ? "NoOp" : count == 1 ? "Identity" : "IdentityN");
  node_.add_string(node_def::kName, alias.name);
  node_.add_string(node_def::kOp, op.str());
  List dtypes;
  for (const ValueId value : alias.values) {
    node_.add_string(node_def::kInput, spell(value));
    if (dtypes.emplace_back(graph_.dtype(value)).is_unknown()) {
      throw Error(fmt::format("cannot keep the name '{}': the element type of '{}' is unknown",
                              alias.name, spell(value)));
    }
  }
  if (count == 0) node_.add_string(node_def::kInput, fmt::format("^{}", naming_.of(alias.after)));
  const Symbol device = graph_.device(alias.after);
  if (!device.empty()) node_.add_string(node_def::kDevice, device.str());
  if (count != 0) write_attributes(op, {{Symbol("T"), count == 1 ? dtypes[0] : Datum(dtypes)}});
  message.add_message(node_field_, std::exchange(node_, {}));
}

void BodyWriter::write_inputs(NodeId node, std::span<const std::string_view> spelt) {
  for (const UseId use : graph_.operands(node)) {
    std::string input = spell(graph_.value(use));
    const std::string_view before =
        graph_.position(use) < spelt.size() ? spelt[graph_.position(use)] : "";
    // "n:0" is another spelling of "n".
    if (before.starts_with(input) && before.substr(input.size()) == ":0") input = before;
    node_.add_string(node_def::kInput, input);
  }
  for (const ControlId edge : graph_.control_inputs(node)) {
    node_.add_string(node_def::kInput, fmt::format("^{}", naming_.of(graph_.source(edge))));
  }
}

void BodyWriter::write_attributes(Symbol op, const Attributes& attributes) {
  Attributes sorted = attributes;
  std::ranges::sort(sorted, {}, [](const Attribute& entry) { return entry.name.str(); });
  for (Attribute& entry : sorted) {
    if (entry.name.str() == kColocations) entry.value = follow_colocations(entry.value);
    if (entry.value.is_none()) continue;
    const Symbol kind =
        entry.value.spelling() ? Symbol() : model_.attribute_kind(graph_, op, entry.name);
    add_attribute(graph_, entry, kind, node_def::kAttr, node_);
  }
}

bool BodyWriter::is_colocated(NodeId node) const {
  if (naming_.retired().empty()) return false;
  const Datum groups = decode_attribute(graph_, internals_.source(node), kColocations);
  return follow_colocations(groups) != groups;
}

Datum BodyWriter::follow_colocations(const Datum& groups) const {
  if (!groups.is(Datum::Kind::List)) return groups;
  List followed;
  for (const Datum& group : groups.as_list()) {
    const std::string_view text =
        group.is(Datum::Kind::String) ? group.as_string() : std::string_view();
    const auto retired = text.starts_with(kColocationPrefix)
                             ? naming_.retired().find(text.substr(kColocationPrefix.size()))
                             : naming_.retired().end();
    if (retired == naming_.retired().end()) {
      followed.push_back(group);
    } else if (!retired->second.empty()) {
      followed.emplace_back(fmt::format("{}{}", kColocationPrefix, retired->second));
    }
  }
  if (followed == groups.as_list()) return groups;
  return followed.empty() ? Datum() : Datum(followed);
}

std::string BodyWriter::spell(ValueId value) const {
  if (!value) throw Error("a TensorFlow node cannot omit an input");
  std::string text(naming_.of(graph_.producer(value)));
  if (body_.is_function) return text += port_suffix(value);
  if (graph_.position(value) != 0) text += fmt::format(":{}", graph_.position(value));
  return text;
}

std::string BodyWriter::port_suffix(ValueId value) const {
  if (const auto spelt = model_.output_suffixes.find(value);
      spelt != model_.output_suffixes.end()) {
    return std::string(spelt->second);
  }
  const NodeId node = graph_.producer(value);
  if (graph_.is_hidden(node)) return {};
  if (const OpInfo* const op = model_.signature(graph_, graph_.op(node))) {
    const AttributeLookup lookup = [&](Symbol name) { return graph_.attribute(node, name); };
    std::size_t index = graph_.position(value);
    for (const Port& port : op->outputs) {
      const std::size_t length = port_length(*op, port, lookup).value_or(SIZE_MAX);
      if (index < length) return fmt::format(":{}:{}", port.name.str(), index);
      index -= length;
    }
  }
  throw Error(fmt::format(
      "function '{0}' must name an output of {1}; declare it, as in `op {1}(x: T) -> (y: T)`",
      graph_.name(body_.region), graph_.op(node).str()));
}

}  // namespace regraft::tf
