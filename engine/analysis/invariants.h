#pragma once

#include "regraft/graph.h"

namespace regraft {

/// Throws `std::logic_error`, naming the node, unless the graph's lists agree with each other and
/// every definition is live, in scope and before its uses. It takes linear time.
void check_invariants(const Graph& graph);

}  // namespace regraft
