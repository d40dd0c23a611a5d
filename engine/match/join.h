#pragma once

#include "engine/apply/application.h"
#include "engine/match/bindings.h"
#include "engine/match/node_index.h"
#include "engine/support/callback.h"

namespace regraft {

/// Offers `visit` the nodes at which a further `match` could succeed, until it gives true.
///
/// They are found by walking use lists up from a value that is already bound. A pattern that shares
/// only data, such as an attribute, with the earlier ones is looked up in `index`.
bool visit_join_candidates(const Application& application, const Bindings& bindings,
                           const Pattern& pattern, NodeIndex& index, Callback<bool(NodeId)> visit);

}  // namespace regraft
