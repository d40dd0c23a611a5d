// Passes that shrink a graph of any dialect.
#pragma once

#include "regraft/plugin.h"

namespace regraft::builtin {

/// Removes the nodes that no output and no side effect depends on. Parameters stay.
void eliminate_dead_code(Pass& pass);

/// Redirects the uses of each node that repeats an earlier one, in its graph or one around it.
void eliminate_common_subexpressions(Pass& pass);

void register_cleanup(Registry& registry);

}  // namespace regraft::builtin
