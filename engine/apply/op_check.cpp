#include "engine/apply/op_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_meaning.h"
#include "engine/graph/ports.h"

namespace regraft {
namespace {

std::string in_operator_set(const Graph& graph, Symbol op) {
  const int version = GraphInternals(graph).dialect().version(op);
  return version == Dialect::kNewestVersion ? "" : fmt::format(" in opset {}", version);
}

/// What is missing or in excess; empty if nothing is.
std::string signature_fault(const OpInfo& op, const NodeSpec& spec) {
  if (!op.has_signature) return "";
  const std::size_t count = spec.operands.size();
  if (count < op.operands.size() && count < op.min_operands()) {
    return fmt::format("needs at least {} operands, not {}", op.min_operands(), count);
  }
  if (count > op.operands.size() && count > op.max_operands()) {
    return fmt::format("takes at most {} operands, not {}", op.max_operands(), count);
  }
  const auto ports = operand_ports(op, count, spec.attributes);
  for (std::size_t i = 0; i < count; ++i) {
    if (!spec.operands[i] && ports[i] != nullptr && !ports[i]->optional && !ports[i]->variadic) {
      return fmt::format("needs its operand '{}'", ports[i]->name.str());
    }
  }
  for (const AttributeInfo& attribute : op.attributes) {
    if (attribute.required && find(spec.attributes, attribute.name) == nullptr) {
      return fmt::format("needs the attribute '{}'", attribute.name.str());
    }
  }
  return "";
}

bool is_allowed(const OpInfo& op, const Port& port, DType dtype) {
  if (port.dtype != DType::Unknown) return dtype == port.dtype;
  const auto constraint =
      std::ranges::find(op.constraints, port.type_variable, &TypeConstraint::variable);
  return constraint == op.constraints.end() || constraint->allowed.empty() ||
         std::ranges::find(constraint->allowed, dtype) != constraint->allowed.end();
}

void check_element_types(const Graph& graph, const OpInfo& op, const NodeSpec& spec) {
  const auto ports = operand_ports(op, spec.operands.size(), spec.attributes);
  boost::container::small_vector<std::pair<Symbol, DType>, 4> variables;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (ports[i] == nullptr || !spec.operands[i]) continue;
    const Port& port = *ports[i];
    if (port.dtype == DType::Unknown && port.type_variable.empty()) continue;
    const DType dtype = graph.dtype(spec.operands[i]);
    if (dtype == DType::Unknown) continue;
    // An earlier operand of the same variable and element type has passed all that follows.
    const std::pair tie(port.type_variable, dtype);
    if (port.dtype == DType::Unknown && !variables.empty() && variables.back() == tie) continue;
    if (!is_allowed(op, port, dtype)) {
      throw Skip(fmt::format("{} does not take {} as '{}'{}", spec.op.str(), to_string(dtype),
                             port.name.str(), in_operator_set(graph, spec.op)));
    }
    // A variadic port may hold mixed types under one variable.
    if (port.variadic || port.type_variable.empty()) continue;
    for (const auto& [variable, earlier] : variables) {
      if (variable == port.type_variable && earlier != dtype) {
        throw Skip(fmt::format("{} cannot mix {} and {}", spec.op.str(), to_string(earlier),
                               to_string(dtype)));
      }
    }
    variables.emplace_back(port.type_variable, dtype);
  }
}

}  // namespace

void check_op_exists(const Graph& graph, Symbol op) {
  if (is_meaning_in_doubt(graph, op)) throw Skip(describe_doubt(graph, op));
  const GraphInternals internals(graph);
  if (graph.op_info(op) == nullptr && !internals.ops().versions(op).empty() &&
      !internals.dialect().is_beyond_table(op)) {
    throw Skip(fmt::format("there is no {}{}", op.str(), in_operator_set(graph, op)));
  }
}

void check_node(const Graph& graph, const NodeSpec& spec) {
  const GraphInternals internals(graph);
  const OpInfo* const op = graph.op_info(spec.op);
  if (op == nullptr) return;
  if (const std::string fault = signature_fault(*op, spec); !fault.empty()) {
    const auto fits = [&](const OpInfo& other) {
      return !other.removed && signature_fault(other, spec).empty();
    };
    if (std::ranges::none_of(internals.ops().versions(spec.op), fits)) {
      throw Error(fmt::format("{} {}", spec.op.str(), fault));
    }
    throw Skip(fmt::format("{} {}{}", spec.op.str(), fault, in_operator_set(graph, spec.op)));
  }
  check_element_types(graph, *op, spec);
}

void check_attribute(const Graph& graph, Symbol op, Symbol name, const Datum& value) {
  const OpInfo* const info = graph.op_info(op);
  if (info == nullptr || !info->has_signature) return;
  const AttributeInfo* const declared = info->find_attribute(name);
  if (value.is_none()) {
    if (declared != nullptr && declared->required) {
      throw Skip(fmt::format("{} needs the attribute '{}'", op.str(), name.str()));
    }
  } else if (declared == nullptr && !info->open_attributes && !name.str().starts_with('_')) {
    throw Skip(fmt::format("{} has no attribute '{}'{}", op.str(), name.str(),
                           in_operator_set(graph, op)));
  }
}

}  // namespace regraft
