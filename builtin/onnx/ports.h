#pragma once

#include <algorithm>
#include <span>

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

}  // namespace regraft::builtin::onnx
