#include "builtin/tf/guards.h"

#include <algorithm>
#include <optional>

namespace regraft::builtin {
namespace {

constexpr Guards::Guard kAlwaysLive = 0;

}  // namespace

Guards::Guards(const Graph& graph, RegionId region) : graph_(graph), of_node_(graph.node_limit()) {
  intern({});
  for (const NodeId node : graph.nodes(region)) of_node_[node.index()] = compute(node);
}

Guards::Guard Guards::compute(NodeId node) {
  const FlowOp op = flow_op(graph_, node);
  if (op == FlowOp::Exit && graph_.operand(node, 0)) {
    return of(graph_.producer(graph_.operand(node, 0)));
  }
  if (op == FlowOp::Merge) {
    std::optional<Guard> common;
    for (const UseId use : graph_.operands(node)) {
      const ValueId value = graph_.value(use);
      if (flow_op(graph_, graph_.producer(value)) == FlowOp::NextIteration) continue;
      common = common ? intersect(*common, through(value)) : through(value);
    }
    return common.value_or(kAlwaysLive);
  }
  Guard all = kAlwaysLive;
  for (const UseId use : graph_.operands(node)) all = unite(all, through(graph_.value(use)));
  for (const ControlId edge : graph_.control_inputs(node))
    all = unite(all, of(graph_.source(edge)));
  return all;
}

Guards::Guard Guards::through(ValueId value) {
  const NodeId node = graph_.producer(value);
  if (flow_op(graph_, node) != FlowOp::Switch) return of(node);
  const ValueId predicate = identities_.skip(graph_, graph_.operand(node, 1));
  return unite(of(node), intern({{predicate, graph_.position(value)}}));
}

Guards::Guard Guards::unite(Guard a, Guard b) {
  if (a == b || b == kAlwaysLive) return a;
  if (a == kAlwaysLive) return b;
  Choices either;
  std::ranges::set_union(*sets_[a], *sets_[b], std::back_inserter(either));
  return intern(std::move(either));
}

Guards::Guard Guards::intersect(Guard a, Guard b) {
  Choices both;
  std::ranges::set_intersection(*sets_[a], *sets_[b], std::back_inserter(both));
  return intern(std::move(both));
}

Guards::Guard Guards::intern(Choices choices) {
  const auto [entry, is_new] = numbers_.try_emplace(std::move(choices), sets_.size());
  if (is_new) sets_.push_back(&entry->first);
  return entry->second;
}

}  // namespace regraft::builtin
