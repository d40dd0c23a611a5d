#pragma once

#include "regraft/graph.h"

namespace regraft::hlo {

/// Checks an instruction that a rule has built or edited, as XLA's parser and verifier would.
/// Throws `Skip` if it does not fit this module, and `Error` if it would fit none.
void verify_instruction(const Graph& graph, NodeId node);

}  // namespace regraft::hlo
