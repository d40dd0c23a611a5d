// What an instruction takes over from the one whose place it takes.
#pragma once

#include "engine/graph/dialect.h"

namespace regraft::hlo {

/// See `Dialect::inherited_attributes`.
Attributes inheritance(const Graph& graph, NodeId node, NodeId replaced, Succession succession);

/// The attributes of a computation's instruction, as its copy needs them in the place of `call`.
Attributes attributes_at_call(const Graph& graph, NodeId node, NodeId call);

}  // namespace regraft::hlo
