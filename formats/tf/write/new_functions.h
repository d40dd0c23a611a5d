// Writes the library functions that rules have built.
#pragma once

#include <span>
#include <vector>

#include "formats/tf/model.h"
#include "formats/tf/proto/messages.h"

namespace regraft::tf {

/// The entries that a GraphDef's library gains: the new functions that `bodies`, which are the
/// GraphDef and its own functions, have come to need.
Message encode_new_functions(const Graph& graph, std::span<const Body> bodies);

}  // namespace regraft::tf
