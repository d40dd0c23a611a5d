// Functions for rules that build graphs, or that move many nodes at once.
#pragma once

#include "regraft/plugin.h"

namespace regraft::builtin {

void register_graphs(Registry& registry);
void register_structure(Registry& registry);

}  // namespace regraft::builtin
