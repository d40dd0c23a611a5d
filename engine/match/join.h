#pragma once

#include "engine/callback.h"
#include "engine/match/bindings.h"
#include "regraft/graph.h"

namespace regraft {

/// Offers `visit` the nodes at which a further `match` could succeed, until it gives true.
///
/// They are found by walking use lists up from a value that is already bound. Only a pattern that
/// shares nothing but attributes with the earlier ones has to look at every node of `region`.
bool visit_join_candidates(const Graph& graph, const Bindings& bindings, const Pattern& pattern,
                           RegionId region, Callback<bool(NodeId)> visit);

}  // namespace regraft
