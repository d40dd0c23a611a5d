// A GraphDef's interface lies in its nodes alone, so the edited one is written and read anew.

#include "formats/tf/interface.h"

#include <fmt/core.h>

#include <algorithm>
#include <locale>
#include <map>
#include <unordered_map>

#include "engine/graph/graph_internals.h"
#include "engine/graph/id_set.h"
#include "engine/graph/search.h"
#include "engine/support/source.h"
#include "formats/interface_names.h"
#include "formats/tf/model.h"
#include "formats/tf/proto/attributes.h"
#include "formats/tf/proto/wrapper.h"
#include "formats/tf/read/reader.h"
#include "regraft/characters.h"

namespace regraft::tf {
namespace {

bool is_input_op(const Graph& graph, NodeId node) {
  return !graph.fact(node, Symbol("fed")).is_none();
}

bool is_node_name(std::string_view name) {
  const auto may_follow = [](char c) {
    return std::isalnum(c, std::locale::classic()) ||
           std::string_view("_./>-").find(c) != std::string_view::npos;
  };
  return !name.empty() && std::ranges::all_of(name, may_follow) &&
         std::string_view("_/>-").find(name.front()) == std::string_view::npos;
}

/// By node: how many TensorFlow 1 loops are around its outputs.
std::vector<int> loop_depths(const Graph& graph) {
  std::vector<int> depths(graph.node_limit());
  std::vector<NodeId> inputs;
  for (const NodeId node : graph.nodes(graph.main_region())) {
    inputs.clear();
    GraphInternals(graph).append_predecessors(node, inputs);
    int& depth = depths[node.index()];
    for (const NodeId input : inputs) depth = std::max(depth, depths[input.index()]);
    const std::string_view op = graph.op(node).str();
    if (op == "Enter" || op == "RefEnter") ++depth;
    if (op == "Exit" || op == "RefExit") --depth;
  }
  return depths;
}

class InterfaceEditor {
 public:
  InterfaceEditor(const Graph& graph, const InterfaceEdits& edits,
                  std::span<const std::string> keep)
      : graph_(graph), body_(model_of(graph).bodies.front()), depths_(loop_depths(graph)) {
    for (const NodeId node : body_.nodes) nodes_.emplace(graph.name(node), node);
    for (const std::string& name : edits.inputs) feed(value_named(name));
    for (const std::string& name : edits.outputs) outputs_.push_back(output_named(name));
    for (const std::string& name : keep) outputs_.push_back(node_named(name));
    if (edits.outputs.empty()) {
      for (const Fetch& fetch : body_.fetches) {
        if (!edits.cuts() || !is_input_op(graph, fetch.node)) outputs_.push_back(fetch.node);
      }
    }
    find_needed(edits.cuts());
    name_placeholders();
    for (const auto& [name, dims] : edits.shapes) reshape(name, dims);
    rename(edits);
  }

  std::string encode() const {
    Message message;
    std::size_t next = 0;
    for (const Field& field : Fields(body_.bytes)) {
      if (!field.is(graph_def::kNode)) {
        message.add_field(field);
        continue;
      }
      const NodeId node = body_.nodes[next++];
      if (needed_.contains(node)) message.add_message(field.tag(), encode_node(node));
      for (const ValueId value : graph_.outputs(node)) {
        if (fed_.contains(value)) message.add_message(field.tag(), encode_placeholder(value));
        if (aliases_.contains(value)) message.add_message(field.tag(), encode_alias(value));
      }
    }
    check_message_size(message.size());
    return message.str();
  }

  std::vector<std::string> output_names() const {
    std::vector<std::string> names;
    for (const NodeId node : outputs_) {
      if (is_present(node)) names.emplace_back(final_name(graph_.name(node)));
    }
    for (const auto& [value, name] : aliases_) names.emplace_back(name);
    return names;
  }

 private:
  /// The Placeholder that takes a value's place.
  struct Feed {
    Type type;
    /// Before any renaming.
    std::string name;
  };

  NodeId node_named(std::string_view tensor) const {
    const std::string_view name = node_name_in(tensor);
    if (const auto found = nodes_.find(name); found != nodes_.end()) return found->second;
    std::vector<std::string_view> names;
    for (const NodeId node : body_.nodes) names.push_back(graph_.name(node));
    throw Error(fmt::format("no node is named '{}'{}", name, suggest(name, names)));
  }

  ValueId value_named(std::string_view tensor) const {
    const NodeId node = node_named(tensor);
    const std::size_t colon = tensor.find(':');
    const auto position =
        parse_whole<std::size_t>(colon == std::string_view::npos ? "0" : tensor.substr(colon + 1));
    if (!position || !graph_.output(node, *position)) {
      throw Error(fmt::format("there is no tensor '{}': the outputs of '{}' number {}", tensor,
                              graph_.name(node), graph_.outputs(node).size()));
    }
    refuse_in_loop(node);
    return graph_.output(node, *position);
  }

  NodeId output_named(std::string_view tensor) const {
    const NodeId node = node_named(tensor);
    if (tensor.find(':') != std::string_view::npos) value_named(tensor);
    refuse_in_loop(node);
    return node;
  }

  void refuse_in_loop(NodeId node) const {
    if (depths_[node.index()] <= 0) return;
    throw Error(fmt::format("cannot cut at '{}', which lies in a loop", graph_.name(node)));
  }

  void feed(ValueId value) {
    const NodeId node = graph_.producer(value);
    if (is_input_op(graph_, node) && graph_.operands(node).empty()) {
      chosen_inputs_.push_back(node);
    } else if (graph_.type(value).dtype() == DType::Unknown) {
      throw Error(
          fmt::format("cannot cut at '{}': its element type is unknown", graph_.label(value)));
    } else {
      fed_[value].type = graph_.type(value);
    }
  }

  /// As in a session, what waits for a node that is fed, or fetches it, does not make it run.
  bool is_fed(NodeId node) const { return fed_.contains(graph_.output(node)); }
  /// Whether the result has a node of its name.
  bool is_present(NodeId node) const { return needed_.contains(node) || is_fed(node); }

  void find_needed(bool cuts) {
    for (const NodeId node : body_.nodes) {
      if (!cuts) needed_.insert(node);
    }
    for (const NodeId node : chosen_inputs_) needed_.insert(node);
    for (const NodeId node : outputs_) {
      if (!is_fed(node)) needed_.insert(node);
    }
    std::vector<NodeId> scratch;
    close_over(needed_, scratch, [&](NodeId node, std::vector<NodeId>& inputs) {
      for (const UseId use : graph_.operands(node)) {
        if (!fed_.contains(graph_.value(use))) inputs.push_back(graph_.producer(graph_.value(use)));
      }
      for (const ControlId edge : graph_.control_inputs(node)) {
        if (!is_fed(graph_.source(edge))) inputs.push_back(graph_.source(edge));
      }
    });
  }

  void name_placeholders() {
    for (auto& [value, feed] : fed_) {
      const NodeId node = graph_.producer(value);
      feed.name = graph_.name(node);
      if (graph_.position(value) == 0 && !needed_.contains(node)) continue;
      feed.name += fmt::format("_{}", graph_.position(value));
      while (nodes_.contains(feed.name)) feed.name += '_';
    }
  }

  /// The name of the Placeholder for a tensor that is fed; else that of its node.
  std::string_view name_of_end(std::string_view tensor) const {
    const NodeId node = node_named(tensor);
    if (!graph_.output(node)) return graph_.name(node);
    const auto feed = fed_.find(value_named(tensor));
    return feed != fed_.end() ? std::string_view(feed->second.name) : graph_.name(node);
  }

  void reshape(std::string_view tensor, std::span<const Dim> dims) {
    const ValueId value = value_named(tensor);
    if (!fed_.contains(value) && !is_input_op(graph_, graph_.producer(value))) {
      throw Error(fmt::format("'{}' is no input, so its shape cannot be set", tensor));
    }
    const Type old = graph_.type(value);
    const Type type = Type::tensor(old.dtype(), dims);
    if (provably_different(old, type)) {
      throw Error(fmt::format("the input '{}' is {}, and cannot be {}", tensor, to_string(old),
                              to_string(type)));
    }
    for (std::size_t i = 0; i < old.dims().size(); ++i) {
      widens_ |= old.dims()[i].is_static() && !dims[i].is_static();
    }
    if (fed_.contains(value)) {
      fed_[value].type = type;
    } else {
      shapes_[graph_.producer(value)] = type;
    }
  }

  void rename(const InterfaceEdits& edits) {
    std::vector<std::string_view> ends;
    for (const auto& [value, feed] : fed_) ends.emplace_back(feed.name);
    for (const NodeId node : needed_) {
      if (is_input_op(graph_, node)) ends.push_back(graph_.name(node));
    }
    for (const NodeId node : outputs_) ends.push_back(graph_.name(node));
    for (const auto& [tensor, name] : edits.renames) {
      const std::string_view old =
          nodes_.contains(node_name_in(tensor)) ? name_of_end(tensor) : tensor;
      if (std::ranges::count(ends, old) == 0) {
        throw Error(fmt::format("no input or output is named '{}'{}", tensor, offer(old, ends)));
      }
      if (!is_node_name(name)) throw Error(fmt::format("'{}' is no valid name for a node", name));
      const bool has_position = tensor.find(':') != std::string::npos;
      const ValueId value = has_position ? value_named(tensor) : ValueId();
      if (value && graph_.position(value) > 0 && !fed_.contains(value)) {
        aliases_[value] = name;
      } else {
        renames_[old] = name;
      }
    }
    for (const auto& [tensor, name] : edits.renames) {
      const auto holder = nodes_.find(name);
      const bool is_held = std::ranges::count(ends, name) != 0 ||
                           (holder != nodes_.end() && needed_.contains(holder->second));
      if (is_held && !renames_.contains(name)) {
        throw Error(fmt::format("cannot rename to '{}': that name is taken", name));
      }
    }
  }

  std::string_view final_name(std::string_view name) const {
    const auto found = renames_.find(name);
    return found == renames_.end() ? name : found->second;
  }

  /// `text` is what the file has for a node's input.
  std::string spell_input(std::string_view text, ValueId value) const {
    if (text.starts_with('^')) value = graph_.output(nodes_.at(node_name_in(text)));
    const std::string_view mark = text.starts_with('^') ? "^" : "";
    const auto feed = fed_.find(value);
    if (feed != fed_.end()) return fmt::format("{}{}", mark, final_name(feed->second.name));
    const std::string_view name = node_name_in(text);
    return fmt::format("{}{}{}", mark, final_name(name), text.substr(mark.size() + name.size()));
  }

  /// Without those with nodes that are gone.
  List colocations(NodeId node) const {
    constexpr std::string_view kPrefix = "loc:@";
    const Datum stated = graph_.attribute(node, Symbol("_class"));
    List groups;
    for (const Datum& group : stated.is(Datum::Kind::List) ? stated.as_list() : List()) {
      const bool names_node =
          group.is(Datum::Kind::String) && group.as_string().starts_with(kPrefix);
      const auto other =
          names_node ? nodes_.find(group.as_string().substr(kPrefix.size())) : nodes_.end();
      if (other == nodes_.end()) {
        groups.push_back(group);
      } else if (needed_.contains(other->second)) {
        groups.emplace_back(fmt::format("{}{}", kPrefix, final_name(other->first)));
      }
    }
    return groups;
  }

  void add(Message& message, std::string_view name, Datum value, std::string_view kind) const {
    add_attribute(graph_, {Symbol(name), std::move(value)}, Symbol(kind), node_def::kAttr, message);
  }

  Message encode_node(NodeId node) const {
    const auto shape = shapes_.find(node);
    const bool is_reshaped = shape != shapes_.end();
    Message message;
    std::size_t operand = 0;
    for (const Field& field : Fields(GraphInternals(graph_).source(node))) {
      const std::string_view key = field.is(node_def::kAttr) ? MapEntry(field.bytes()).key : "";
      if (field.is(node_def::kName)) {
        message.add_string(field.tag(), final_name(field.bytes()));
      } else if (field.is(node_def::kInput)) {
        const bool is_data = !field.bytes().starts_with('^');
        const ValueId value = is_data ? graph_.operand(node, operand++) : ValueId();
        message.add_string(field.tag(), spell_input(field.bytes(), value));
      } else if (key == "_class") {
        if (List groups = colocations(node); !groups.empty()) {
          add(message, key, std::move(groups), "strings");
        }
      } else if (!(key == "shape" && is_reshaped) &&
                 !(key == "_output_shapes" && (is_reshaped || widens_))) {
        message.add_field(field);
      }
    }
    if (is_reshaped) add(message, "shape", shape_datum(shape->second), "shape");
    return message;
  }

  Message encode_placeholder(ValueId value) const {
    const Feed& feed = fed_.at(value);
    Message message;
    message.add_string(node_def::kName, final_name(feed.name));
    message.add_string(node_def::kOp, "Placeholder");
    const Symbol device = graph_.device(graph_.producer(value));
    if (!device.empty()) message.add_string(node_def::kDevice, device.str());
    add(message, "dtype", feed.type.dtype(), "type");
    add(message, "shape", shape_datum(feed.type), "shape");
    return message;
  }

  Message encode_alias(ValueId value) const {
    const std::string_view source = final_name(graph_.name(graph_.producer(value)));
    const DType dtype = graph_.dtype(value);
    if (dtype == DType::Unknown) {
      throw Error(
          fmt::format("cannot rename '{}': its element type is unknown", graph_.label(value)));
    }
    Message message;
    message.add_string(node_def::kName, aliases_.at(value));
    message.add_string(node_def::kOp, "Identity");
    message.add_string(node_def::kInput, fmt::format("{}:{}", source, graph_.position(value)));
    add(message, "T", dtype, "type");
    return message;
  }

  const Graph& graph_;
  const Body& body_;
  std::vector<int> depths_;
  std::unordered_map<std::string_view, NodeId> nodes_;
  std::map<ValueId, Feed> fed_;
  /// The Placeholders that stay even if nothing reads them.
  std::vector<NodeId> chosen_inputs_;
  std::vector<NodeId> outputs_;
  NodeSet needed_;
  std::unordered_map<NodeId, Type> shapes_;
  /// Whether a fixed size has become dynamic, so that the shapes which nodes state may be false.
  bool widens_ = false;
  std::map<std::string_view, std::string_view> renames_;
  /// A node's name is that of its first output, so a later one gets its name from an Identity.
  std::map<ValueId, std::string_view> aliases_;
};

}  // namespace

void edit_interface(std::unique_ptr<Graph>& graph, const InterfaceEdits& edits,
                    const ReadOptions& options) {
  const Model& model = model_of(*graph);
  if (!edits.dims.empty()) {
    throw Error("TensorFlow graphs have no named dims; set an input's shape instead");
  }
  if (model.container != Container::GraphDef) {
    throw Error(fmt::format(
        "a {}'s signatures and saver rely on its interface; convert it to a .pb and edit that",
        message_name(model.container)));
  }
  const InterfaceEditor editor(*graph, edits, options.keep);
  graph = read_model(Input::from_memory(model.input->name(), editor.encode()), Container::GraphDef,
                     false, {options.ops, editor.output_names()});
}

}  // namespace regraft::tf
