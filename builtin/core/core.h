// The functions that the rule language gives every dialect.
#pragma once

#include "regraft/plugin.h"

namespace regraft::builtin {

void register_lists(Registry& registry);
void register_reductions(Registry& registry);
void register_numbers(Registry& registry);
void register_strings(Registry& registry);
void register_formatting(Registry& registry);
void register_types(Registry& registry);
void register_tensors(Registry& registry);
void register_nodes(Registry& registry);
void register_context(Registry& registry);

/// The region that a graph attribute, a function attribute or a function's name stands for.
RegionId region_of(const Graph& graph, const Datum& subgraph);

}  // namespace regraft::builtin
