#include "formats/tf/anchors.h"

#include <algorithm>

#include "engine/graph/dialect.h"
#include "regraft/graph.h"

namespace regraft::tf {
namespace {

/// Whether the node is `op`, or its form for references.
bool is(const Graph& graph, NodeId node, std::string_view op) {
  std::string_view name = graph.op(node).str();
  if (name.starts_with("Ref")) name.remove_prefix(3);
  return name == op;
}

bool is_switch(const Graph& graph, NodeId node) {
  return is(graph, node, "Switch") || is(graph, node, "_SwitchN");
}

/// Calls `visit(source, value)` for each input but a loop's back edge.
template <class Visit>
void for_each_input(const Graph& graph, NodeId node, const Visit& visit) {
  for (const UseId use : graph.operands(node)) {
    const ValueId value = graph.value(use);
    if (value && !graph.is_back_edge(graph.producer(value), node)) {
      visit(graph.producer(value), value);
    }
  }
  for (const ControlId edge : graph.control_inputs(node)) {
    if (!graph.is_back_edge(graph.source(edge), node)) visit(graph.source(edge), ValueId());
  }
}

}  // namespace

NodeId Anchors::find(Context& context) {
  const Graph& graph = context.graph();
  const NodeId root = context.root();
  if (!root) return {};
  resolve(graph, root);
  const Input input = deepest_input(graph, root);
  if (input.nesting == Nesting{}) return {};
  const bool is_fed = graph.flow(input.node) == Flow::Fed;
  if (!input.value || !(is_fed || is_switch(graph, input.node))) return input.node;
  // A control edge from a Switch is live whichever way it goes, and one from a fed node runs it.
  return context.build({.op = Symbol("Identity"), .operands = {input.value}});
}

void Anchors::resolve(const Graph& graph, NodeId root) {
  known_.resize(std::max(known_.size(), graph.node_limit()));
  for (std::vector<NodeId> pending = {root}; !pending.empty();) {
    const NodeId node = pending.back();
    const std::size_t waiting = pending.size();
    if (!known_[node.index()]) {
      for_each_input(graph, node, [&](NodeId source, ValueId /*value*/) {
        if (!known_[source.index()]) pending.push_back(source);
      });
      if (pending.size() > waiting) continue;
      known_[node.index()] = nesting_after(graph, node);
    }
    pending.pop_back();
  }
}

Anchors::Input Anchors::deepest_input(const Graph& graph, NodeId node) const {
  Input deepest;
  for_each_input(graph, node, [&](NodeId source, ValueId value) {
    Nesting nesting = known_[source.index()].value_or(Nesting{});
    if (value && is_switch(graph, source)) ++nesting.branches;
    if (nesting > deepest.nesting) deepest = {source, value, nesting};
  });
  return deepest;
}

Anchors::Nesting Anchors::nesting_after(const Graph& graph, NodeId node) const {
  Nesting nesting = deepest_input(graph, node).nesting;
  const auto is_forward = [&](UseId use) {
    return !graph.value(use) || !graph.is_back_edge(graph.producer(graph.value(use)), node);
  };
  const bool is_merge = is(graph, node, "Merge") || is(graph, node, "_XlaMerge");
  const IdRange<UseId> operands = graph.operands(node);
  const bool joins_branches = is_merge && std::all_of(operands.begin(), operands.end(), is_forward);
  const bool is_exit = is(graph, node, "Exit");
  if (is(graph, node, "Enter")) ++nesting.loops;
  if (is_exit) nesting.loops = std::max(0, nesting.loops - 1);
  if (is_exit || joins_branches) nesting.branches = std::max(0, nesting.branches - 1);
  return nesting;
}

}  // namespace regraft::tf
