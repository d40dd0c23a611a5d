#pragma once

#include "regraft/graph.h"

namespace regraft::tf {

/// The attributes of a function's node, as its copy needs them in the place of `call`.
Attributes attributes_at_call(const Graph& graph, NodeId node, NodeId call);

/// As `attributes_at_call`, for a copy in a new function, where no node of the caller can be named.
Attributes attributes_in_function(const Graph& graph, NodeId node, NodeId call);

}  // namespace regraft::tf
