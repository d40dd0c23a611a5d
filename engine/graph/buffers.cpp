#include "regraft/buffers.h"

#include <algorithm>
#include <unordered_set>

#include "engine/graph/dialect.h"
#include "engine/graph/ports.h"
#include "regraft/graph.h"

namespace regraft {
namespace {

/// Whether a fact, which is `True` for all operands, or one position, or a list, covers the
/// operand.
bool fact_covers(const Graph& graph, UseId use, Symbol fact) {
  const Datum positions = graph.fact(graph.user(use), fact);
  if (positions.is_none()) return false;
  if (positions.is_unknown()) return true;
  if (positions.is(Datum::Kind::Bool)) return positions.as_bool();
  const Datum position(graph.position(use));
  return positions.is(Datum::Kind::List) ? std::ranges::count(positions.as_list(), position) > 0
                                         : positions == position;
}

/// Whether buffers pass between the node and the graphs that it calls.
bool passes_buffers(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph.operands(node), [&](UseId use) { return may_view(graph, use); });
}

}  // namespace

bool is_reference(const Graph& graph, ValueId value) {
  const OpInfo* const op = graph.op_info(graph.op(graph.producer(value)));
  // No op has a list of outputs before a reference, so positions are those of the ports.
  const std::size_t position = graph.position(value);
  return op != nullptr && position < op->outputs.size() && op->outputs[position].ref;
}

bool takes_reference(const Graph& graph, UseId use) {
  const NodeId user = graph.user(use);
  const OpInfo* const op = graph.op_info(graph.op(user));
  if (op == nullptr || std::ranges::none_of(op->operands, &Port::ref)) return false;
  const auto ports = operand_ports(*op, graph.operands(user).size(), graph.attributes(user));
  const Port* const port = ports[graph.position(use)];
  return port != nullptr && port->ref;
}

bool may_view(const Graph& graph, UseId use) {
  static const Symbol kViews("views");
  const NodeId user = graph.user(use);
  if (graph.is_hidden(user)) return false;
  return graph.op_info(graph.op(user)) == nullptr || fact_covers(graph, use, kViews);
}

bool overwrites(const Graph& graph, UseId use) {
  static const Symbol kOverwrites("overwrites");
  return fact_covers(graph, use, kOverwrites);
}

OverwrittenValues::OverwrittenValues(const Graph& graph) : graph_(graph) {
  if (graph.buffers() == Buffers::Hidden) return;
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) note(node);
    if (graph.result(region)) note(graph.result(region));
  }
}

void OverwrittenValues::note(NodeId node) {
  for (const UseId use : graph_.operands(node)) note(use);
}

void OverwrittenValues::note(UseId use) {
  const ValueId value = graph_.value(use);
  if (!value) return;
  if (overwrites(graph_, use) || is_taken_over(use)) mark(value);
  if (!empty() && may_view(graph_, use)) {
    const IdRange<ValueId> outputs = graph_.outputs(graph_.user(use));
    if (std::ranges::any_of(outputs, [this](ValueId output) { return contains(output); })) {
      mark(value);
    }
    if (contains(value)) mark_all_of(graph_.user(use));
  }
  spread();
}

bool OverwrittenValues::is_taken_over(UseId use) const {
  const NodeId user = graph_.user(use);
  if (!graph_.is_result(user)) return false;
  if (graph_.buffers() != Buffers::Assigned) return false;
  const std::vector<Call> callers = graph_.callers(graph_.region(user));
  return callers.empty() || passes_buffers(graph_, callers.front().node);
}

void OverwrittenValues::mark(ValueId value) {
  if (!value || contains(value)) return;
  marks_.resize(graph_.value_limit());
  marks_[value.index()] = true;
  pending_.push_back(value);
}

// Which output is in which operand is not followed: the node is one buffer.
void OverwrittenValues::mark_all_of(NodeId node) {
  for (const UseId use : graph_.operands(node)) {
    if (may_view(graph_, use)) mark(graph_.value(use));
  }
  for (const ValueId output : graph_.outputs(node)) mark(output);
  for (const Call& call : graph_.calls(node)) {
    for (const NodeId parameter : graph_.parameters(call.region)) mark(graph_.output(parameter));
    for (const UseId use : graph_.operands(graph_.result(call.region))) mark(graph_.value(use));
  }
}

void OverwrittenValues::spread() {
  std::unordered_set<NodeId> done;
  const auto through = [&](NodeId node) {
    if (done.insert(node).second && passes_buffers(graph_, node)) mark_all_of(node);
  };
  const auto through_callers = [&](NodeId node) {
    for (const Call& call : graph_.callers(graph_.region(node))) through(call.node);
  };
  while (!pending_.empty()) {
    const ValueId value = pending_.back();
    pending_.pop_back();
    through(graph_.producer(value));
    if (graph_.is_parameter(graph_.producer(value))) through_callers(graph_.producer(value));
    for (const UseId use : graph_.uses(value)) {
      if (graph_.is_result(graph_.user(use))) through_callers(graph_.user(use));
      if (may_view(graph_, use)) through(graph_.user(use));
    }
  }
}

}  // namespace regraft
