#pragma once

#include "regraft/graph.h"

namespace regraft::hlo {

/// The file's instruction that `node` is, is a copy of, or was built at with the same op; if any.
NodeId original_of(const Graph& graph, NodeId node);

/// Checks that the op has each of the node's attributes, and that each value is of the kind that
/// the op table gives. A fault is an `Error` if the rule spelt it out, and a `Skip` if the rule
/// copied it from the file.
void check_attributes(const Graph& graph, NodeId node);

}  // namespace regraft::hlo
