#include "regraft/buffers.h"

#include <algorithm>
#include <unordered_set>

#include "engine/graph/dialect.h"
#include "engine/graph/ports.h"
#include "engine/graph/search.h"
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

/// Which output is in which operand is not followed: the node is one buffer.
void append_buffers_of(const Graph& graph, NodeId node, std::vector<ValueId>& values) {
  for (const UseId use : graph.operands(node)) {
    if (may_view(graph, use)) values.push_back(graph.value(use));
  }
  for (const ValueId output : graph.outputs(node)) values.push_back(output);
  for (const Call& call : graph.calls(node)) {
    for (const NodeId input : graph.parameters(call.region)) values.push_back(graph.output(input));
    for (const UseId use : graph.operands(graph.result(call.region))) {
      values.push_back(graph.value(use));
    }
  }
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
  if (overwrites(graph_, use) || is_taken_over(use)) spread_from(value);
  if (empty() || !may_view(graph_, use)) return;
  const IdRange<ValueId> outputs = graph_.outputs(graph_.user(use));
  if (std::ranges::any_of(outputs, [this](ValueId output) { return contains(output); })) {
    spread_from(value);
  } else if (contains(value) && !outputs.empty()) {
    spread_from(outputs[0]);
  }
}

bool OverwrittenValues::is_taken_over(UseId use) const {
  const NodeId user = graph_.user(use);
  if (!graph_.is_result(user)) return false;
  if (graph_.buffers() != Buffers::Assigned) return false;
  const std::vector<Call> callers = graph_.callers(graph_.region(user));
  return callers.empty() || passes_buffers(graph_, callers.front().node);
}

void OverwrittenValues::spread_from(ValueId start) {
  if (contains(start)) return;
  marks_.resize(graph_.value_limit());
  std::unordered_set<NodeId> passed;
  const auto append_sharers = [&](ValueId value, std::vector<ValueId>& sharers) {
    const auto through = [&](NodeId node) {
      if (passed.insert(node).second && passes_buffers(graph_, node)) {
        append_buffers_of(graph_, node, sharers);
      }
    };
    const auto through_callers = [&](NodeId node) {
      for (const Call& call : graph_.callers(graph_.region(node))) through(call.node);
    };
    through(graph_.producer(value));
    if (graph_.is_parameter(graph_.producer(value))) through_callers(graph_.producer(value));
    for (const UseId use : graph_.uses(value)) {
      if (graph_.is_result(graph_.user(use))) through_callers(graph_.user(use));
      if (may_view(graph_, use)) through(graph_.user(use));
    }
  };
  std::vector<ValueId> scratch;
  visit_from(unfolding(append_sharers, scratch), start,
             done_colors<ValueId>([this](ValueId value) { return !value || contains(value); }),
             at_event<boost::on_discover_vertex>([this](ValueId v) { marks_[v.index()] = true; }));
}

}  // namespace regraft
