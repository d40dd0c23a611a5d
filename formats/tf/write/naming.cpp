#include "formats/tf/write/naming.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_internals.h"
#include "formats/tf/proto/messages.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

/// Names must match `[A-Za-z0-9.][A-Za-z0-9_./>-]*`.
std::string make_valid(std::string name) {
  const auto may_lead = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
  };
  name.erase(name.begin(), std::ranges::find_if(name, may_lead));
  for (char& c : name) {
    if (!may_lead(c) && c != '/' && c != '>' && c != '-') c = '_';
  }
  return name.empty() ? "node" : name;
}

}  // namespace

Naming::Naming(const Graph& graph, const Body& body, std::span<const NodeId> new_nodes)
    : graph_(graph), body_(body) {
  names_.reserve(new_nodes.size());
  for (const NodeId node : body.nodes) {
    if (graph.is_live(node) && graph.name(node) != original_name(node)) names_[node] = {};
  }
  const GraphInternals internals(graph);
  for (const ControlId edge : graph.control_inputs(graph.result(body.region))) {
    const NodeId node = graph.source(edge);
    effects_.try_emplace(internals.is_new(node) ? internals.origin(node) : node, node);
  }
  for (const Fetch& fetch : body.fetches) hand_on(fetch);

  std::vector<NodeId> vacated;
  for (const NodeId node : body.nodes) {
    if (!graph.is_live(node) || names_.contains(node)) vacated.push_back(node);
  }
  if (vacated.empty() && new_nodes.empty()) return;

  const std::span<const NodeId> arguments = graph.parameters(body.region);
  taken_ = NameIndex(arguments.size() + 2 * body.nodes.size() + new_nodes.size());
  for (const NodeId node : arguments) {
    if (graph.is_hidden(node)) taken_.insert(graph.name(node));
  }
  for (const NodeId node : body.nodes) {
    if (graph.is_live(node)) taken_.insert(of(node));
  }
  for (const Alias& alias : aliases_) taken_.insert(alias.name);
  for (const NodeId node : new_nodes) {
    if (names_.contains(node)) taken_.insert(of(node));
  }

  for (const NodeId node : vacated) {
    if (!graph.is_live(node)) continue;
    names_[node] = claim(std::string(graph.name(node)));
    renamed_.push_back(node);
  }
  for (const NodeId node : new_nodes) {
    if (!names_.contains(node) && !graph.name(node).empty()) {
      names_[node] = claim(std::string(graph.name(node)));
    }
  }
  // Taken last: a rule may ask for a vacant name, but no node gets one by chance.
  for (const NodeId node : vacated) {
    const std::string_view name = original_name(node);
    if (taken_.insert(name)) retired_[name] = graph.is_live(node) ? of(node) : "";
  }
  for (const NodeId node : new_nodes) {
    if (!names_.contains(node)) names_[node] = claim(invent(node));
  }
}

std::string_view Naming::of(NodeId node) const {
  const auto found = names_.find(node);
  return found != names_.end() ? found->second : graph_.name(node);
}

std::string_view Naming::original_name(NodeId node) const {
  const GraphInternals internals(graph_);
  if (!internals.is_edited(node)) return graph_.name(node);
  return find_bytes(internals.source(node), node_def::kName);
}

void Naming::hand_on(const Fetch& fetch) {
  const NodeId old = fetch.node;
  const std::string_view name = original_name(old);
  std::vector<ValueId> values(fetch.is_effect ? 0 : graph_.outputs(old).size());
  NodeId heir = fetch.is_effect ? effects_[old] : NodeId();
  bool is_replaced = heir && heir != old;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = graph_.operand(graph_.result(body_.region), fetch.first_result + i);
    if (!values[i]) continue;
    heir = graph_.producer(values[i]);
    is_replaced |= values[i] != graph_.output(old, i);
  }

  if (graph_.is_live(old)) {
    // The name of a placeholder or a variable is how it is written to, whatever now reads it.
    const bool is_source = (graph_.operands(old).empty() && graph_.has_side_effects(old)) ||
                           model_of(graph_).fed.contains(old);
    if (is_source || !is_replaced) {
      if (!fetch.required || graph_.name(old) == name) return;
      throw Error(fmt::format("the rules renamed '{}', which is needed by that name", name));
    }
    names_[old] = {};
  }
  if (!heir) {
    if (!fetch.required) return;
    throw Error(fmt::format("the rules removed '{}', which is needed by that name", name));
  }
  if (can_inherit(heir, values)) {
    names_[heir] = name;
    return;
  }
  // An output that was dropped still needs its position filled.
  std::ranges::replace(values, ValueId(), graph_.output(heir));
  aliases_.push_back({name, std::move(values), heir});
}

bool Naming::can_inherit(NodeId heir, std::span<const ValueId> values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] && values[i] != graph_.output(heir, i)) return false;
  }
  return GraphInternals(graph_).is_new(heir) && !names_.contains(heir);
}

std::string_view Naming::claim(std::string base) {
  std::string& name = storage_.emplace_back(make_valid(std::move(base)));
  if (taken_.insert(name)) return name;
  const std::string stem = name;
  std::size_t& suffix = next_suffix_[stem];
  do {
    name = fmt::format("{}_{}", stem, ++suffix);
  } while (!taken_.insert(name));
  return name;
}

std::string Naming::invent(NodeId node) const {
  const NodeId origin = GraphInternals(graph_).origin(node);
  const std::string op = make_valid(std::string(graph_.op(node).str()));
  return origin ? fmt::format("{}/{}", graph_.name(origin), op) : op;
}

}  // namespace regraft::tf
