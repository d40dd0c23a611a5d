#pragma once

#include "regraft/graph.h"

namespace regraft::hlo {

/// Sees that the channel of each of the file's collectives has at most one heir. A computation that
/// was inlined at every call goes; then, of those that hold a copied channel, the original or else
/// the oldest keeps it, and the others get channels that the module does not have.
void separate_channels(Graph& graph);

}  // namespace regraft::hlo
