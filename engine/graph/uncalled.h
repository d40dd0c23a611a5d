// Removes the computations and functions that nothing calls.
#pragma once

#include "engine/support/callback.h"
#include "regraft/graph.h"

namespace regraft {

/// Removes each function that no chain of calls reaches from a main graph, from a function that the
/// dialect exports, or from one that `stays`. False if there is none.
bool remove_uncalled_functions(Graph& graph, Callback<bool(RegionId)> stays);

/// As above, but a function of the file that never had a caller stays.
void remove_abandoned_functions(Graph& graph);

}  // namespace regraft
