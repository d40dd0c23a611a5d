#pragma once

#include "regraft/graph.h"

namespace regraft {

/// As much of the value's type as holds for every copy of its region. Inlining copies declared
/// types, and two calls or iterations agree only in the named dims of the model's inputs.
Type lasting_type(const Graph& graph, ValueId value);

}  // namespace regraft
