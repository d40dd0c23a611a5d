// XLA's shape inference. It types new instructions and those written without a shape, and it is
// what instructions are checked against.
#pragma once

#include "regraft/graph.h"

namespace regraft::hlo {

/// The type that the instruction has, given these attributes and the type that is stated for it,
/// which may be unknown. The result is unknown for an unknown op, for operands of unknown types,
/// and where it takes a stated type to tell. Throws `Skip` if the operands and attributes do not
/// fit each other, and `Error` if no operands could.
Type infer_type(const Graph& graph, NodeId node, const Attributes& attributes, Type stated);

/// Whether the op is one whose operands and attributes we can judge.
bool has_shape_rule(Symbol op);
/// Whether it is no opcode of its own but, like `SliceStart`, short for a half of `async-start`.
bool is_wrapper(Symbol op);

}  // namespace regraft::hlo
