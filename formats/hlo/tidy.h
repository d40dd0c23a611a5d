#pragma once

#include "formats/hlo/module.h"
#include "regraft/graph.h"

namespace regraft::hlo {

/// Restores what XLA's verifier asks of computations that rules have changed or given new callers:
/// a fusion has its own, and uses all of it.
void tidy_computations(Graph& graph, Module& module);

}  // namespace regraft::hlo
