// The part of `Application` that copies a set of nodes into a graph of their own, and removes them
// once a call of that graph has taken their place.

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <set>
#include <unordered_set>

#include "engine/apply/application.h"

namespace regraft {
namespace {

using Nodes = std::unordered_set<NodeId>;

/// The values from outside `inside` that its nodes read, each once.
std::vector<ValueId> outer_inputs(const Graph& graph, std::span<const NodeId> nodes,
                                  const Nodes& inside) {
  std::vector<ValueId> inputs;
  std::unordered_set<ValueId> seen;
  const auto note = [&](UseId use) {
    const ValueId value = graph.value(use);
    if (value && !inside.contains(graph.producer(value)) && seen.insert(value).second) {
      inputs.push_back(value);
    }
  };
  for (const NodeId node : nodes) {
    std::ranges::for_each(graph.operands(node), note);
    std::ranges::for_each(graph.captures(node), note);
  }
  return inputs;
}

std::vector<ValueId> outputs_read_outside(const Graph& graph, std::span<const NodeId> members,
                                          const Nodes& is_member) {
  std::vector<ValueId> outputs;
  for (const NodeId node : members) {
    const auto is_outside = [&](UseId use) {
      return !is_member.contains(graph.ancestor_in(graph.region(node), graph.user(use)));
    };
    for (const ValueId value : graph.outputs(node)) {
      if (std::ranges::any_of(graph.uses(value), is_outside)) outputs.push_back(value);
    }
  }
  return outputs;
}

}  // namespace

std::vector<NodeId> Application::in_graph_order(const Nodes& nodes) const {
  std::vector<NodeId> ordered(nodes.begin(), nodes.end());
  std::ranges::sort(ordered);
  for (const NodeId node : ordered) {
    if (is_draft(usable(node))) throw Error("a new node cannot be outlined; build it in a graph");
    if (graph().region(node) != graph().region(ordered.front())) {
      throw Skip(fmt::format("{} and {} are in different graphs", graph().label(ordered.front()),
                             graph().label(node)));
    }
    if (graph().is_parameter(node) || graph().is_result(node)) {
      throw Skip(fmt::format("{} is part of its graph's signature", graph().label(node)));
    }
  }
  std::ranges::sort(ordered, [this](NodeId a, NodeId b) { return graph().precedes(a, b); });
  return ordered;
}

Outline Application::outline(std::span<const NodeId> nodes, std::span<const NodeId> copied,
                             std::string_view name) {
  const Nodes is_member(nodes.begin(), nodes.end());
  Nodes inside = is_member;
  inside.insert(copied.begin(), copied.end());
  const std::vector<NodeId> all = in_graph_order(inside);
  std::vector<NodeId> members = all;
  std::erase_if(members, [&](NodeId node) { return !is_member.contains(node); });
  for (const NodeId node : all) {
    const Flow flow = graph().flow(node);
    if (flow == Flow::Choice || flow == Flow::Boundary || flow == Flow::Fed) {
      throw Skip(fmt::format("{} {}, so it cannot be outlined", graph().label(node),
                             flow == Flow::Fed ? "may be fed" : "decides what runs"));
    }
    if (!is_member.contains(node) && graph().has_side_effects(node)) {
      throw Skip(fmt::format("{} has side effects, so it cannot be copied", graph().label(node)));
    }
  }

  Outline made{.inputs = outer_inputs(graph(), all, inside),
               .outputs = outputs_read_outside(graph(), members, is_member)};
  std::vector<Type> types(made.inputs.size());
  std::ranges::transform(made.inputs, types.begin(), [this](ValueId v) { return graph().type(v); });
  const auto copy_nodes = [&](std::span<const ValueId> arguments) {
    ValueMap values;
    for (std::size_t i = 0; i < arguments.size(); ++i) values[made.inputs[i]] = arguments[i];
    std::unordered_map<NodeId, NodeId> copies;
    for (const NodeId node : all) {
      const NodeId copy = copies[node] = copy_node(node, region_, values);
      connect_copy(node, copy, values);
      for (const ControlId edge : graph().control_inputs(node)) {
        if (inside.contains(graph().source(edge))) depend(copies.at(graph().source(edge)), copy);
      }
      if (is_member.contains(node)) keep(copy);
      if (graph().flow(node) == Flow::Effect) edits_.add(edit::Effect{copy});
    }
    std::vector<ValueId> results = made.outputs;
    for (ValueId& result : results) result = values.at(result);
    return results;
  };
  made.graph = build_graph(types, copy_nodes, name);
  edits_.add(edit::Outlined{made.graph, Datum::list_of(members), Datum::list_of(all)});
  return made;
}

void Application::retire_outlined_nodes() {
  if (!outlined_.empty()) outlined_ = Nodes();
  if (!edits_.has<edit::Outlined>()) return;
  std::unordered_map<RegionId, NodeId> callers;
  std::vector<edit::Named> names;
  edits_.each<edit::Named>([&](edit::Named named) { names.push_back(named); });
  // A new graph may be named within another, which is named later.
  for (const edit::Named& named : boost::adaptors::reverse(names)) {
    const RegionId place = graph().region(named.draft);
    if (place == region_) callers.emplace(named.region, named.draft);
    if (callers.contains(place)) callers.emplace(named.region, callers.at(place));
  }
  std::unordered_set<ValueId> replaced;
  edits_.each<edit::ReplaceValue>([&](const edit::ReplaceValue& edit) {
    if (is_draft(graph().producer(edit.new_value))) replaced.insert(edit.old_value);
  });
  std::vector<edit::Outlined> outlines;
  edits_.each<edit::Outlined>([&](const edit::Outlined& edit) { outlines.push_back(edit); });

  for (const edit::Outlined& outline : outlines) {
    std::vector<NodeId> members;
    for (const Datum& member : outline.members.as_list()) members.push_back(member.as_node());
    const Nodes is_member(members.begin(), members.end());
    const std::vector<ValueId> outputs = outputs_read_outside(graph(), members, is_member);
    const auto caller = callers.find(outline.region);
    const auto is_replaced = [&](ValueId value) { return replaced.contains(value); };
    if (caller == callers.end() || !std::ranges::all_of(outputs, is_replaced)) continue;

    move_control_edges(outline.all.as_list(), is_member, caller->second);
    for (const NodeId member : members) edits_.add(edit::Erase{member});
    outlined_.insert(members.begin(), members.end());
  }
}

void Application::move_control_edges(const List& nodes, const Nodes& is_member, NodeId call) {
  std::set<NodeId> sources;
  std::set<NodeId> targets;
  for (const Datum& datum : nodes) {
    const NodeId node = datum.as_node();
    for (const ControlId edge : graph().control_inputs(node)) sources.insert(graph().source(edge));
    if (!is_member.contains(node)) continue;
    for (const ControlId edge : graph().control_uses(node)) targets.insert(graph().target(edge));
  }
  for (const NodeId source : sources) {
    if (!is_member.contains(source)) edits_.add(edit::Order{source, call});
  }
  for (const NodeId target : targets) {
    if (is_member.contains(target)) continue;
    // A graph names the effects that it promises, and only the root's name can pass to a new node.
    if (graph().is_result(target) && !graph().is_implicit_result(target)) {
      const auto is_promised = [&](ControlId edge) {
        return graph().source(edge) != root_ && is_member.contains(graph().source(edge));
      };
      if (std::ranges::any_of(graph().control_inputs(target), is_promised)) {
        throw Skip(fmt::format("would outline an effect that '{}' promises by name",
                               graph().name(graph().region(target))));
      }
    }
    edits_.add(edit::Order{call, target});
  }
}

}  // namespace regraft
