// An operator set newer than the op table may have changed any op, so rules that name one must
// declare it.
#pragma once

#include <string>

#include "regraft/graph.h"

namespace regraft {

/// Whether no rule may match or build the op by its name.
bool is_meaning_in_doubt(const Graph& graph, Symbol op);

/// Why not, and what to do about it.
std::string describe_doubt(const Graph& graph, Symbol op);

}  // namespace regraft
