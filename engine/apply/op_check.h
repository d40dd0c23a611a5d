// Keeps rules from making nodes that the model's operator set does not allow.
#pragma once

#include "regraft/rewriter.h"

namespace regraft {

/// Throws `Skip` if the op exists only in other operator sets, or its meaning is in doubt.
void check_op_exists(const Graph& graph, Symbol op);

/// Throws `Skip` if this model cannot hold the node, and `Error` if no version of the op could.
void check_node(const Graph& graph, const NodeSpec& spec);

/// Throws `Skip` unless the op can take this attribute, or for `None` do without it.
void check_attribute(const Graph& graph, Symbol op, Symbol name, const Datum& value);

}  // namespace regraft
