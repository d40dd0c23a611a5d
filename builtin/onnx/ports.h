#pragma once

#include <algorithm>
#include <span>

#include "regraft/graph.h"
#include "regraft/op_info.h"

namespace regraft::builtin::onnx {

/// Null if the signature has no room there. In ONNX, only the last port can be variadic.
inline const Port* port_at(std::span<const Port> ports, std::size_t position) {
  if (position < ports.size()) return &ports[position];
  return !ports.empty() && ports.back().variadic ? &ports.back() : nullptr;
}

inline bool takes(const OpInfo& op, const Port& port, DType dtype) {
  if (port.dtype != DType::Unknown) return dtype == port.dtype;
  const auto found =
      std::ranges::find(op.constraints, port.type_variable, &TypeConstraint::variable);
  return found == op.constraints.end() || found->allowed.empty() ||
         std::ranges::count(found->allowed, dtype) != 0;
}

/// Whether the fact of that name lists the operand's position.
inline bool is_listed(const Graph& graph, UseId use, Symbol fact) {
  const Datum positions = graph.fact(graph.user(use), fact);
  return positions.is(Datum::Kind::List) &&
         std::ranges::count(positions.as_list(), Datum(graph.position(use))) != 0;
}

}  // namespace regraft::builtin::onnx
