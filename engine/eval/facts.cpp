// Evaluates the facts that op declarations state.

#include "engine/eval/evaluator.h"
#include "engine/graph/ports.h"
#include "engine/program/session_state.h"
#include "engine/support/scoped.h"
#include "regraft/graph.h"

namespace regraft {
namespace {

/// As `Fact` lays them out.
List fact_arguments(const Graph& graph, NodeId node, const OpInfo& op) {
  List arguments;
  arguments.reserve(1 + op.operands.size() + op.attributes.size());
  arguments.emplace_back(node);

  const auto ports = operand_ports(op, graph.operands(node).size(), graph.attributes(node));
  std::size_t position = 0;
  const auto is_next = [&](const Port& port) {
    return position < ports.size() && ports[position] == &port;
  };
  for (const Port& port : op.operands) {
    if (port.variadic) {
      List values;
      while (is_next(port)) values.emplace_back(graph.operand(node, position++));
      arguments.emplace_back(std::move(values));
    } else {
      arguments.emplace_back(is_next(port) ? graph.operand(node, position++) : ValueId());
    }
  }
  for (const AttributeInfo& attribute : op.attributes) {
    arguments.push_back(graph.attribute(node, attribute.name));
  }
  return arguments;
}

}  // namespace

Datum Graph::fact(NodeId node, Symbol name) const {
  const OpInfo* const info = is_hidden(node) ? nullptr : op_info(op(node));
  const Fact* const stated = info != nullptr ? info->find_fact(name) : nullptr;
  if (stated == nullptr) return {};
  const Function& function = *stated->function;
  if (function.body.kind == Expr::Kind::Literal) return function.body.value;
  if (const Slot first_attribute = 1 + info->operands.size(), slot = function.body.slot;
      function.body.kind == Expr::Kind::Variable && slot >= first_attribute &&
      slot < function.parameter_count && slot - first_attribute < info->attributes.size()) {
    return attribute(node, info->attributes[slot - first_attribute].name);
  }

  // A fact may ask for the types of other nodes, and so for their facts.
  static thread_local std::size_t nesting = 0;
  if (nesting >= limits::kNesting) return Datum::unknown();
  const Scoped nested(nesting, nesting + 1);

  List arguments = fact_arguments(*this, node, *info);
  arguments.resize(function.parameter_count);
  SessionState state(*this);
  Session session(state);
  return Evaluator({.session = &session}).call(function, arguments);
}

}  // namespace regraft
