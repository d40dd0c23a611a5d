// XLA's shape inference. It types new instructions and those written without a shape, and it is
// what instructions are checked against.
#pragma once

#include "regraft/graph.h"

namespace regraft::hlo {

/// The instruction's type, as XLA's parser infers it. It is unknown for an unknown op, for operands
/// of unknown types, and where it takes a stated type to tell. Throws `Skip` if the operands and
/// attributes do not fit each other, and `Error` if no operands could.
Type infer_type(const Graph& graph, NodeId node);

/// As above, but unknown where that throws.
Type type_if_valid(const Graph& graph, NodeId node);

/// For a test's graph, which may leave out types and hold an invalid instruction on purpose.
Type sketch_type(const Graph& graph, NodeId node);

/// As `infer_type`, but as strictly as XLA's verifier, and given the type that is stated, if any.
Type verified_type(const Graph& graph, NodeId node, const Attributes& attributes, Type stated);

/// For a broadcast with no shape, XLA's parser takes `dimensions` for the sizes of new ones.
Type infer_broadcast(const Graph& graph, NodeId node);

/// Whether the op is one whose operands and attributes we can judge.
bool has_shape_rule(Symbol op);
/// Whether it is no opcode of its own but, like `SliceStart`, short for a half of `async-start`.
bool is_wrapper(Symbol op);

}  // namespace regraft::hlo
